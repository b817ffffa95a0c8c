"""Which letter is it? Easy alone, and hard among four flankers (§8.4.2)."""

from dataclasses import dataclass, replace

from percept_utils.experiments.context import measuring
from percept_utils.experiments.definition import Condition, Instrument
from percept_utils.networks import Network
from percept_utils.stimuli.context import LOCATIONS, crowding


@dataclass(frozen=True)
class Settings(measuring.Grid):
    sizes: tuple[float, ...] = (15.1, 20.6, 32.4)
    jitters: tuple[float, ...] = (1, 2, 3)
    locations: tuple[str, ...] = LOCATIONS
    #: Further flanker spacings, in font sizes, for each size at the centre, with the last jitter.
    spacings: tuple[float, ...] = (1.25, 1.5, 2, 2.5, 3)


SCALES = {
    "smoke": Settings((15.1,), (3,), samples=24, locations=("centre",), spacings=(2,)),
    "quick": Settings(samples=96, locations=("centre",), spacings=(1.5, 2, 3)),
    "paper": Settings(),
}
NETWORKS = measuring.NETWORKS


def conditions(settings: Settings, seed: int) -> list[Condition]:
    grid = settings.conditions(settings.locations, {"easy": {}, "hard": {"spacing": 1}})
    spacings = {f"spacing {s}": {"spacing": s} for s in settings.spacings if s != 1}
    last_jitter = replace(settings, jitters=settings.jitters[-1:])
    sweep = last_jitter.conditions(("centre",), spacings) if "centre" in settings.locations else []
    return measuring.checked(crowding, grid + sweep, seed)


def instrument(settings: Settings, network: Network) -> Instrument:
    return measuring.instrument_for(crowding, network)
