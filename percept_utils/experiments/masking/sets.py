"""The sets of maskers, each with its target and its levels.

The paper's target has random phase, so Eq. 2 averages over targets on one masker. The human sets
have fixed targets. There, each repeat draws a new masker, and Eq. 2 is taken for each draw alone,
as in the paper's variant without augmentation.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from percept_utils import images
from percept_utils.datasets import masking as data
from percept_utils.experiments.definition import seed_for
from percept_utils.images import Image
from percept_utils.stimuli import masked_patches as patches
from percept_utils.stimuli import masked_patterns as patterns
from percept_utils.stimuli.noise import log_gabor_noise

Items = dict[str, dict[str, Any]]  # by name, the arguments of the set's `draw`

OWN = "patches"  # the set of a user's files
_NOISES = ("none", "white", "pink1", "pink2", "narrow0.5", "narrow3", "narrow9")
_EDGE_WIDTHS = (0.048, 0.15, 0.95)  # deg
_PATCHES_A_PHOTOGRAPH = 5


class Masked(NamedTuple):
    masker: Image
    contrast: float  # the masker's, RMS
    with_target: Callable[[float, int], Image]  # from a level and a repeat
    region: Any = ...  # of the target


@dataclass(frozen=True)
class Set:
    items: Callable[[int], Items]  # from the run's seed
    draw: Callable[..., Masked]  # from a seed and an item's arguments
    levels: tuple[int, ...]  # dB
    repeated: str | None  # "target", "masker", or None if nothing is random


def _every_5_db(low: int, high: int) -> tuple[int, ...]:
    return tuple(range(low, high + 1, 5))


def _rms_contrast(image: Image) -> float:
    grey = images.grey(image)
    return float(grey.std() / grey.mean())


def patch_of(file: Path, place: tuple[float, float] | None = None) -> Image:
    """A file as it is, or a grey patch from a `place` in it, given as shares of the way across."""
    image = images.load(file)
    if place is None:
        return image[..., 0] if (image == image[..., :1]).all() else image
    top, left = (np.multiply(place, np.subtract(image.shape[:2], patches.PATCH))).astype(int)
    return images.grey(image[top : top + patches.PATCH, left : left + patches.PATCH])


def _on_patch(seed: int, **source: Any) -> Masked:
    patch = patch_of(**source)

    def with_target(level: float, repeat: int) -> Image:
        return patches.add_noise(patch, log_gabor_noise(seed=seed_for(seed, repeat)), level)

    return Masked(patch, _rms_contrast(patch[patches.CENTRE]), with_target, patches.CENTRE)


def _kodak_patches(seed: int) -> Items:
    random = np.random.default_rng(seed)
    return {
        f"kodak{number:02d}_{index + 1}": {"file": file, "place": random.random(2).tolist()}
        for index, (number, file) in product(range(_PATCHES_A_PHOTOGRAPH), data.kodak().items())
    }


def _on_pattern(masker: np.ndarray, contrast: float, target: np.ndarray) -> Masked:
    def with_target(level: float, _: int) -> Image:
        return patterns.on_display(masker + 10 ** (level / 20) * target)

    return Masked(patterns.on_display(masker), contrast, with_target)


def edge_name(noise: str, width: float) -> str:
    return f"{noise}, {width:g} deg"


def _edges(_: int) -> Items:
    pairs = product(_NOISES, _EDGE_WIDTHS)
    return {edge_name(noise, width): {"noise": noise, "width": width} for noise, width in pairs}


def _edge_in_noise(seed: int, noise: str, width: float) -> Masked:
    polarity, side = np.random.default_rng(seed).choice([-1, 1], 2)
    edge = polarity * patterns.cornsweet_edge(width, 0.5 * side)
    if noise == "none":
        return _on_pattern(np.zeros_like(edge), 0, edge)
    return _on_pattern(0.2 * patterns.masking_noise(noise, seed), 0.2, edge)


def _gratings(_: int) -> Items:
    return {
        f"{row.orientation} deg, {row.masker:.0f} dB" if np.isfinite(row.masker) else "none": {
            "orientation": row.orientation,
            "contrast": 10 ** (row.masker / 20),
        }
        for row in data.foley().itertuples()
    }


def _gabor_on_grating(_: int, orientation: float, contrast: float) -> Masked:
    masker = contrast * patterns.bars(2, orientation)
    return _on_pattern(masker, contrast / np.sqrt(2), patterns.gabor(2, 0.5))


def _noise_levels(_: int) -> Items:
    maskers = data.gegenfurtner_kiper()["masker"]
    return {f"{masker:.0f} dB": {"contrast": 10 ** (masker / 20)} for masker in maskers}


def _gabor_in_noise(seed: int, contrast: float) -> Masked:
    masker = contrast * patterns.masking_noise("lowpass12", seed)
    return _on_pattern(masker, contrast, patterns.gabor(1.2, 0.8))


def raid_name(number: int) -> str:
    return f"kodak{number:02d}"


def _raid_photographs(_: int) -> Items:
    centres = data.raid_centres()
    return {raid_name(n): {"file": file, "centre": centres[n]} for n, file in data.kodak().items()}


def _noise_on_photograph(seed: int, file: Path, centre: list[int]) -> Masked:
    rows, columns = (slice(c - patches.RAID_RADIUS, c + patches.RAID_RADIUS) for c in centre)
    crop = images.load(file)[rows, columns]
    square = np.s_[54:-54, 54:-54]  # the largest inside the window
    return Masked(
        patches.raid_window(crop),
        _rms_contrast(crop[square]),
        lambda level, _: patches.raid_window(crop, level, seed),
        square,
    )


# As in the paper, levels are 5 dB apart, and span the thresholds that they are to predict.
SETS = {
    OWN: Set(lambda _: {}, _on_patch, _every_5_db(-40, 25), "target"),
    "kodak": Set(_kodak_patches, _on_patch, _every_5_db(-40, 25), "target"),
    "edges_in_noise": Set(_edges, _edge_in_noise, _every_5_db(-60, -30), "masker"),
    "foley": Set(_gratings, _gabor_on_grating, _every_5_db(-40, -15), None),
    "gegenfurtner_kiper": Set(_noise_levels, _gabor_in_noise, _every_5_db(-40, -10), "masker"),
    "raid": Set(
        _raid_photographs,
        _noise_on_photograph,
        tuple(-psnr for psnr in data.RAID_PSNR.values()),
        "masker",
    ),
}
