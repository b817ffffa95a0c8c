"""What the three tasks share: their settings, and the information in one series of stimuli."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from percept_utils import checks
from percept_utils.experiments.definition import Condition, Instrument, Measurement, seed_for
from percept_utils.metrics.layer_information import REPLICATES, UNITS, measure_layers
from percept_utils.networks import Network
from percept_utils.stimuli.context import Task

#: The columns that name a configuration. With `context`, they name a condition.
CONFIGURATION = ["size", "jitter", "location"]
NETWORKS = {"smoke": "vgg16", "quick": "vgg16", "paper": "vgg19"}
_DECIMALS = 7  # of a bit; it keeps round-off out of comparisons, and the tables small


@dataclass(frozen=True)
class Grid:
    sizes: tuple[float, ...]  # px
    jitters: tuple[float, ...]  # sixteenths of the size
    samples: int = 500  # images a condition
    units: int = UNITS  # sampled from each layer that has more
    layers: tuple[str, ...] = ()  # by default, every stage

    def __post_init__(self) -> None:
        checks.distinct_numbers("sizes", self.sizes, 4, 100)
        checks.distinct_numbers("jitters", self.jitters, 0, 100)
        checks.whole_number("samples", self.samples, 8, 5000)
        checks.whole_number("units", self.units, REPLICATES, 10**9)

    def conditions(
        self, locations: tuple[str, ...], contexts: dict[str, dict[str, Any]]
    ) -> list[Condition]:
        """Every configuration in every context, which is named with its stimulus's arguments."""
        if not locations or len(set(locations)) < len(locations):
            raise ValueError(f"locations needs at least one value and no repeats, not {locations}.")
        shared = {"samples": self.samples, "units": self.units, "layers": self.layers}
        places = itertools.product(map(float, self.sizes), map(float, self.jitters), locations)
        return [
            dict(zip(CONFIGURATION, place, strict=True), context=name, arguments=own, **shared)
            for place in places
            for name, own in contexts.items()
        ]


def task_of(draw: Callable[..., Task], condition: Condition, seed: int) -> Task:
    """The seed leaves out the context, so that easy and hard stimuli are jittered alike."""
    place = {key: condition[key] for key in CONFIGURATION}
    seed = seed_for(seed, *place.values())
    return draw(**place, **condition["arguments"], count=condition["samples"], seed=seed)


def checked(draw: Callable[..., Task], conditions: list[Condition], seed: int) -> list[Condition]:
    """Refuse a pattern that does not fit now, and not hours into the run."""
    for condition in conditions:
        task_of(draw, condition, seed)
    return conditions


def instrument_for(draw: Callable[..., Task], network: Network) -> Instrument:
    def measure(condition: Condition, seed: int) -> Measurement:
        stimuli, labels = task_of(draw, condition, seed)
        layers, parts = measure_layers(
            network, stimuli, labels, condition["layers"] or None, condition["units"]
        )
        replicates = pd.DataFrame([parts]).add_prefix("part_")
        tables = {"layers": layers.round(_DECIMALS), "replicates": replicates.round(_DECIMALS)}
        for table in tables.values():
            for position, key in enumerate([*CONFIGURATION, "context"]):
                table.insert(position, key, condition[key])
        return Measurement(tables, len(stimuli))

    return measure
