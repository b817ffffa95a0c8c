"""Every metric, for each image at each reach and grain."""

from dataclasses import dataclass
from itertools import product

from percept_utils import checks
from percept_utils.experiments.definition import Condition, Instrument, Measurement
from percept_utils.experiments.distortion_metrics import eidolons
from percept_utils.metrics.distances.catalogue import TABLE_1, Metric, by_name, names


@dataclass(frozen=True)
class Settings:
    scenes: str | None = None  # folders of images; by default, the stand-ins
    textures: str | None = None
    images: int = 60  # of each type at most, drawn at random
    variant_images: int = 6  # of those, also measured with other interpolation and no aperture
    reaches: tuple[float, ...] = (1, 2, 3, 4, 8)
    grains: tuple[float, ...] = (1, 3, 5, 7, 10)
    metrics: tuple[Metric, ...] = ()  # by default, all

    def __post_init__(self) -> None:
        if (self.scenes is None) != (self.textures is None):
            raise ValueError("Give a folder for both scenes and textures, or for neither.")
        checks.whole_number("images", self.images, 1, 10_000)
        checks.whole_number("variant_images", self.variant_images, 0, 10_000)
        checks.distinct_numbers("reaches", self.reaches, 0, 100)
        checks.distinct_numbers("grains", self.grains, 0.1, 100)
        by_name(self.metrics)


_WITHOUT_EXTRAS = tuple(name for name in TABLE_1 if name != "fovvideovdp")
SCALES = {
    "smoke": Settings(None, None, 1, 1, (2, 4), (3, 10), ("mse", "spectrum", "ssim")),
    "quick": Settings(images=3, variant_images=0, metrics=_WITHOUT_EXTRAS),
    "paper": Settings(),
}


def conditions(settings: Settings, seed: int) -> list[Condition]:
    cells = list(product(sorted(settings.grains), sorted(settings.reaches), [0]))
    shared = {"cells": cells, "metrics": settings.metrics or names()}
    return [
        source | {"variant": variant, **shared}
        for kind in eidolons.TYPES
        for sources in [eidolons.sources(kind, getattr(settings, kind), settings.images, seed)]
        for variant in eidolons.VARIANTS
        for source in sources[: None if variant == eidolons.AS_SHOWN else settings.variant_images]
    ]


def instrument(settings: Settings, network: None) -> Instrument:
    def measure(condition: Condition, seed: int) -> Measurement:
        values = eidolons.metrics_of(condition, seed)
        return Measurement({"values": values}, len(values))

    return measure
