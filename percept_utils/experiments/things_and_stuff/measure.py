"""CE and SC of every image in two folders."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from percept_utils import checks, images
from percept_utils.datasets.photographs import stand_ins
from percept_utils.experiments.definition import Condition, Instrument, Measurement
from percept_utils.metrics.lgn import CHANNELS, lgn_statistics

KINDS = ("things", "stuff")
SIZE = 350  # px a side
FOLDS = 5  # of the cross-validation, and so the fewest images of a kind


@dataclass(frozen=True)
class Settings:
    things: str | None = None  # folders of images; by default, the stand-ins
    stuff: str | None = None
    images: int = 600  # of each kind at most, drawn at random
    selected: int = 60  # scenes, and textures, at most
    permutations: int = 1000

    def __post_init__(self) -> None:
        if (self.things is None) != (self.stuff is None):
            raise ValueError("Give a folder for both things and stuff, or for neither.")
        checks.whole_number("images", self.images, FOLDS, 50_000)
        checks.whole_number("selected", self.selected, 1, 50_000)
        checks.whole_number("permutations", self.permutations, 20, 100_000)


SCALES = {
    "smoke": Settings(images=6, permutations=20),
    "quick": Settings(images=100, permutations=500),
    "paper": Settings(),
}


def files(kind: str, folder: str | None) -> dict[str, Path]:
    """The images of one kind, by the names that the tables give them."""
    return stand_ins(kind) if folder is None else images.by_name(folder)


def conditions(settings: Settings, seed: int) -> list[Condition]:
    chosen: list[Condition] = []
    for kind in KINDS:
        found = list(files(kind, getattr(settings, kind)).items())
        if len(found) < FOLDS:
            raise ValueError(f"The folder of {kind} has {len(found)} images; {FOLDS} are needed.")
        picks = np.sort(np.random.default_rng(seed).permutation(len(found))[: settings.images])
        chosen += [{"kind": kind, "image": found[i][0], "file": found[i][1]} for i in picks]
    if len({condition["file"].resolve() for condition in chosen}) < len(chosen):
        raise ValueError("The folders of things and stuff overlap. Each image needs one kind.")
    return chosen


def instrument(settings: Settings, network: None) -> Instrument:
    def measure(condition: Condition, seed: int) -> Measurement:
        found = lgn_statistics(images.load(condition["file"], SIZE))
        table = pd.DataFrame(
            {
                "kind": condition["kind"],
                "image": condition["image"],
                "channel": CHANNELS,
                "contrast_energy": found.contrast_energy,
                "spatial_coherence": found.spatial_coherence,
            }
        )
        return Measurement({"statistics": table}, 1)

    return measure
