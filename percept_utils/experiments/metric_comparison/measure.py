"""Every metric, for each pair of letters and for the Eidolons of each of the pilot's cells."""

from dataclasses import dataclass
from itertools import product

import pandas as pd

from percept_utils import checks
from percept_utils.datasets import letters
from percept_utils.experiments.definition import Condition, Instrument, Measurement
from percept_utils.experiments.distortion_metrics import eidolons
from percept_utils.experiments.metric_comparison import sets
from percept_utils.metrics.distances import catalogue
from percept_utils.tables import significant

_DRAWS = 3  # Eidolons of a true image in each cell; the ones that were shown are not known


@dataclass(frozen=True)
class Settings:
    sets: tuple[str, ...] = (sets.LETTERS, sets.PILOT)
    metrics: tuple[catalogue.Metric, ...] = ()  # by default, all that apply to each set
    pairs: int = letters.MOST_PAIRS  # of letters, in each cell at each amplitude
    images: int = 20  # stand-ins for each of the pilot's image conditions
    pilot_images: str | None = None  # a folder of the true ones, in place of stand-ins

    def __post_init__(self) -> None:
        for name in self.sets or [""]:
            checks.one_of("set", name, [sets.LETTERS, sets.PILOT])
        checks.whole_number("pairs", self.pairs, 1, letters.MOST_PAIRS)
        checks.whole_number("images", self.images, 1, 10_000)
        catalogue.by_name(self.metrics)
        if self.pilot_images is not None and sets.PILOT not in self.sets:
            raise ValueError(f"pilot_images needs {sets.PILOT!r} among the sets.")


_FAST = ("mse", "spectrum", "spectrum_normalised", "ps_euclidean", "ps_euclidean_normalised")
SCALES = {
    "smoke": Settings((sets.LETTERS,), _FAST[:3], pairs=1),
    "quick": Settings(metrics=_FAST, pairs=3, images=3),
    "paper": Settings(),
}


def conditions(settings: Settings, seed: int) -> list[Condition]:
    chosen: list[Condition] = []
    if sets.LETTERS in settings.sets:
        # The letters are grey, and the fitted metric has seen most of them.
        left_out = {*catalogue.COLOUR, catalogue.FITTED}
        metrics = settings.metrics or [name for name in catalogue.names() if name not in left_out]
        files = letters.letter_files(settings.pairs)
        chosen += [{"image": name, "pair": files[name], "metrics": metrics} for name in files]
    if sets.PILOT in settings.sets:
        shared = {"variant": eidolons.AS_SHOWN, "metrics": settings.metrics or catalogue.names()}
        chosen += [source | shared for source in _pilot_sources(settings, seed)]
    return chosen


def _pilot_sources(settings: Settings, seed: int) -> list[Condition]:
    def cells(shown: pd.DataFrame, draws: int) -> list[tuple[float, float, int]]:
        levels = sorted(set(map(tuple, shown[["grain", "intensity"]].to_numpy(float).tolist())))
        return [(*level, draw) for level, draw in product(levels, range(draws))]

    trials = sets.pilot_trials()
    if settings.pilot_images is None:
        return [
            source | {"cells": cells(shown, 1)}
            for kind, shown in trials.groupby("image_condition")
            for source in eidolons.sources(kind, None, settings.images, seed)
        ]
    files = sets.true_images(settings.pilot_images, sorted(set(trials["image"])))
    return [
        {"image_condition": kind, "image": name, "file": files[name], "cells": cells(shown, _DRAWS)}
        for (kind, name), shown in trials.groupby(["image_condition", "image"])
    ]


def instrument(settings: Settings, network: None) -> Instrument:
    def measure(condition: Condition, seed: int) -> Measurement:
        if "cells" in condition:
            values = eidolons.metrics_of(condition, seed).drop(columns="variant")
            return Measurement({"pilot_values": values}, len(values))
        reference, distorted = map(letters.target_of, condition["pair"])
        values = significant(
            catalogue.distance_table(condition["metrics"], reference, [distorted], letters.VIEWING)
        )
        values.insert(0, "image", condition["image"])
        return Measurement({"letter_values": values}, 1)

    return measure
