"""Where is the line? Easy in a shape, and hard among the same lines rearranged (§8.4.3)."""

from dataclasses import dataclass
from typing import Any

from percept_utils.experiments.context import measuring
from percept_utils.experiments.context.layout_files import read_accuracies, read_layouts
from percept_utils.experiments.definition import Condition, Instrument
from percept_utils.networks import Network
from percept_utils.stimuli.context import Task, shape
from percept_utils.stimuli.layouts import LAYOUTS, TARGETS


@dataclass(frozen=True)
class Settings(measuring.Grid):
    sizes: tuple[float, ...] = (9, 15.1, 22.7)
    jitters: tuple[float, ...] = (1, 2, 5, 10, 15)
    layouts: str | None = None  # a file of your own lines
    accuracies: str | None = None  # a file of people's accuracy with each layout


SCALES = {
    "smoke": Settings((9,), (5,), samples=16),
    "quick": Settings((9, 15.1), (2, 10), samples=64),
    "paper": Settings(),
}
NETWORKS = measuring.NETWORKS


def conditions(settings: Settings, seed: int) -> list[Condition]:
    layouts = dict(LAYOUTS) if settings.layouts is None else read_layouts(settings.layouts)
    targets = layouts.pop("target", TARGETS)
    if settings.accuracies is not None:
        read_accuracies(settings.accuracies, layouts)
    contexts = {name: {"layout": lines, "targets": targets} for name, lines in layouts.items()}
    return measuring.checked(_at_centre, settings.conditions(("centre",), contexts), seed)


def instrument(settings: Settings, network: Network) -> Instrument:
    return measuring.instrument_for(_at_centre, network)


def _at_centre(location: str, **arguments: Any) -> Task:
    return shape(**arguments)
