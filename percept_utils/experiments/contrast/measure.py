"""Eq. 4 over a grid of contrasts and frequencies."""

from dataclasses import dataclass

from percept_utils import checks
from percept_utils.experiments.definition import Condition, Instrument, Measurement, seed_for
from percept_utils.metrics.change import ChangeMeter
from percept_utils.networks import Network
from percept_utils.stimuli.gratings import grating, random_gratings


def _over_128(*levels: int) -> tuple[float, ...]:
    return tuple(level / 128 for level in levels)


@dataclass(frozen=True)
class Settings:
    contrasts: tuple[float, ...] = _over_128(1, 2, 3, 4, 6, 8, 11, 16, 23, 33, 46, 64, 92, 128)
    frequencies: tuple[float, ...] = (1, 1.75, 3.5, 7, 14, 28, 56, 75)  # cycles an image
    repeats: int = 250  # gratings a cell
    layers: tuple[str, ...] = ()  # by default, the image and every stage

    def __post_init__(self) -> None:
        checks.distinct_numbers("contrasts", self.contrasts, 1e-5, 1)
        checks.distinct_numbers("frequencies", self.frequencies, 0.01, 112)
        checks.whole_number("repeats", self.repeats, 1, 100_000)


SCALES = {
    "smoke": Settings(_over_128(1, 4, 23, 128), frequencies=(1, 7, 75), repeats=2),
    "quick": Settings(_over_128(1, 2, 4, 8, 23, 64, 128), repeats=12),
    "paper": Settings(),
}
NETWORKS = {"smoke": "vgg16", "quick": "vgg16", "paper": "vgg19"}


def conditions(settings: Settings, seed: int) -> list[Condition]:
    shared = {"repeats": settings.repeats, "layers": settings.layers}
    return [
        {"contrast": float(contrast), "frequency": float(frequency), **shared}
        for contrast in sorted(settings.contrasts)
        for frequency in sorted(settings.frequencies)
    ]


def instrument(settings: Settings, network: Network) -> Instrument:
    meter = ChangeMeter(network, grating(0, 0), settings.layers or network.stages)

    def measure(cell: Condition, seed: int) -> Measurement:
        where = cell["contrast"], cell["frequency"]
        table = meter(random_gratings(*where, cell["repeats"], seed_for(seed, *where)))
        table.insert(0, "frequency", cell["frequency"])
        table.insert(0, "contrast", cell["contrast"])
        return Measurement({"response": table}, cell["repeats"])

    return measure
