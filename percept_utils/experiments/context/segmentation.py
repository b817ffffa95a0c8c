"""Is the target a row or a column? Easy with three diagonal lines, and hard with two (§8.4.1)."""

from dataclasses import dataclass

from percept_utils.experiments.context import measuring
from percept_utils.experiments.definition import Condition, Instrument
from percept_utils.networks import Network
from percept_utils.stimuli.context import LOCATIONS, segmentation


@dataclass(frozen=True)
class Settings(measuring.Grid):
    sizes: tuple[float, ...] = (9, 12.3, 19.4)
    jitters: tuple[float, ...] = (1, 2, 3)
    locations: tuple[str, ...] = LOCATIONS


SCALES = {
    "smoke": Settings((19.4,), (1,), samples=16, locations=("centre",)),
    "quick": Settings(jitters=(1, 3), samples=48, locations=("centre",)),
    "paper": Settings(),
}
NETWORKS = measuring.NETWORKS


def conditions(settings: Settings, seed: int) -> list[Condition]:
    contexts = {"easy": {"hard": False}, "hard": {"hard": True}}
    return measuring.checked(segmentation, settings.conditions(settings.locations, contexts), seed)


def instrument(settings: Settings, network: Network) -> Instrument:
    return measuring.instrument_for(segmentation, network)
