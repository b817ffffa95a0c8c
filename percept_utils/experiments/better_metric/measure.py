"""Crowded contrast for each pair of letters, at every point of a grid of its two parameters."""

from dataclasses import dataclass

import pandas as pd

from percept_utils import checks
from percept_utils.datasets import letters
from percept_utils.experiments.definition import Condition, Instrument, Measurement
from percept_utils.metrics.distances.crowded import Band


@dataclass(frozen=True)
class Settings:
    frequencies: tuple[float, ...] = (2, 2.5, 3.2, 4, 5, 6.3, 8)  # c/deg, a third octave apart
    exponents: tuple[float, ...] = tuple(tenths / 10 for tenths in range(11))
    pairs: int = letters.MOST_PAIRS  # in each cell at each amplitude

    def __post_init__(self) -> None:
        checks.distinct_numbers("frequencies", self.frequencies, 0.25, 14)
        checks.distinct_numbers("exponents", self.exponents, 0, 3)
        checks.whole_number("pairs", self.pairs, 1, letters.MOST_PAIRS)


SCALES = {"smoke": Settings((2, 4), (0, 0.6), pairs=1), "quick": Settings(), "paper": Settings()}


def conditions(settings: Settings, seed: int) -> list[Condition]:
    grid = {"frequencies": sorted(settings.frequencies), "exponents": sorted(settings.exponents)}
    files = letters.letter_files(settings.pairs)
    return [{"image": name, "pair": pair, **grid} for name, pair in files.items()]


def instrument(settings: Settings, network: None) -> Instrument:
    def measure(condition: Condition, seed: int) -> Measurement:
        reference, distorted = map(letters.target_of, condition["pair"])
        rows = []
        for frequency in condition["frequencies"]:
            band = Band(reference, letters.VIEWING, frequency)
            change = band.change(distorted)
            rows += [
                (condition["image"], float(frequency), float(power), band.distance(change, power))
                for power in condition["exponents"]
            ]
        grid = pd.DataFrame(rows, columns=["image", "frequency", "exponent", "value"])
        return Measurement({"_grid": grid}, 1)

    return measure
