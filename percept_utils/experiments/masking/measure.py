"""Eq. 2 at every level, for each masker and image scale."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy import fft

from percept_utils import checks, images
from percept_utils.experiments.definition import Condition, Instrument, Measurement, seed_for
from percept_utils.experiments.masking.patch_files import read_patches
from percept_utils.experiments.masking.sets import OWN, SETS, Masked
from percept_utils.metrics.masking import change_by_group
from percept_utils.networks import Network
from percept_utils.stimuli.masked_patches import SIDES, at_scale
from percept_utils.stimuli.series import Series

HUMAN_SETS = ("edges_in_noise", "foley", "gegenfurtner_kiper", "raid")
_KERNEL_KINDS = ("conv", "block", "filter")


@dataclass(frozen=True)
class Settings:
    patches: str | None = None  # a folder of your own, in place of `sets`
    thresholds: str | None = None  # a file of their thresholds
    sets: tuple[str, ...] = (*HUMAN_SETS, "kodak")
    kodak_patches: int = 120
    items: int | None = None  # the first so many maskers of each set; by default, all
    scales: tuple[int, ...] = (100, 66, 50)  # percent; the first gives the headline
    levels: tuple[float, ...] = ()  # dB, on patches; by default, the paper's
    repeats: int = 10
    layers: tuple[str, ...] = ()  # by default, the image and every stage

    def __post_init__(self) -> None:
        if self.thresholds is not None and self.patches is None:
            raise ValueError("thresholds needs the folder of patches that they belong to.")
        for name in self.sets or [""]:
            checks.one_of("set", name, [*HUMAN_SETS, "kodak"])
        checks.distinct_numbers("scales", self.scales, 50, 100)
        for scale in self.scales:
            checks.one_of("image scale", str(scale), list(map(str, SIDES)))
        checks.distinct_numbers("levels", self.levels or [0], -100, 60)
        checks.whole_number("kodak_patches", self.kodak_patches, 1, 120)
        checks.whole_number("items", 1 if self.items is None else self.items, 1, 10**6)
        checks.whole_number("repeats", self.repeats, 1, 1000)


SCALES = {
    "smoke": Settings(sets=("foley",), items=5, scales=(100,), repeats=1),
    "quick": Settings(sets=HUMAN_SETS[1:], scales=(100,), repeats=2),
    "paper": Settings(),
}
NETWORKS = {"smoke": "vgg16", "quick": "vgg16", "paper": "vgg19"}


def conditions(settings: Settings, seed: int) -> list[Condition]:
    if settings.patches is not None:
        found = {OWN: read_patches(settings.patches, settings.thresholds)}
    else:
        found = {name: SETS[name].items(seed) for name in settings.sets}
    chosen = []
    for name, items in found.items():
        own_levels = settings.levels if SETS[name].repeated == "target" else ()
        shared = {
            "levels": sorted(map(float, own_levels or SETS[name].levels)),
            "repeats": settings.repeats if SETS[name].repeated else 1,
            "layers": settings.layers,
        }
        kept = list(items)[: settings.kodak_patches if name == "kodak" else None][: settings.items]
        chosen += [
            {"set": name, "item": item, "scale": scale, "stimulus": items[item], **shared}
            for item, scale in product(kept, settings.scales)
        ]
    return chosen


def draws_of(condition: Condition, seed: int) -> list[Masked]:
    """A set's maskers share their random numbers, so that chance adds nothing between them."""
    kind = SETS[condition["set"]]
    count = condition["repeats"] if kind.repeated == "masker" else 1
    return [kind.draw(seed_for(seed, draw), **condition["stimulus"]) for draw in range(count)]


def _series(masked: Masked, levels: list[float], targets: int, scale: int) -> Series:
    def draw(index: int) -> images.Image:
        level, repeat = divmod(index - 1, targets)
        return at_scale(
            masked.with_target(levels[level], repeat) if index else masked.masker, scale
        )

    return Series(1 + len(levels) * targets, draw)


def image_statistics(masked: Masked, level: float) -> dict[str, float]:
    """The baselines of Table 1, over the target's region, and the share of it that is clipped."""
    clean, noisy = masked.masker[masked.region], masked.with_target(level, 0)[masked.region]
    before, after = (np.abs(fft.rfft2(images.grey(i), norm="ortho")) for i in (clean, noisy))
    power = max(np.mean((noisy - clean) ** 2, dtype=float), 1e-30)
    return {
        "level": level,
        "snr": float(10 * np.log10(np.mean(clean**2, dtype=float) / power)),
        "spectral_change": float(np.abs(after - before).mean()),
        "rms_contrast": masked.contrast,
        "mean_value": float(images.grey(clean).mean()),
        "clipped": float(np.mean(((noisy <= 0) | (noisy >= 1)) & (noisy != clean))),
    }


def instrument(settings: Settings, network: Network) -> Instrument:
    stages = {stage.name: stage.kind for stage in network.select(settings.layers or network.stages)}

    def measure(condition: Condition, seed: int) -> Measurement:
        levels, draws = condition["levels"], draws_of(condition, seed)
        targets = condition["repeats"] // len(draws)
        series = [_series(masked, levels, targets, condition["scale"]) for masked in draws]
        changes, kernels = zip(
            *(change_by_group(network, one, targets, stages) for one in series), strict=True
        )
        table = pd.concat(changes).groupby(["layer", "group"], sort=False, as_index=False).mean()
        table.insert(1, "level", np.take(levels, table.pop("group")))
        statistics = pd.DataFrame(image_statistics(m, level) for m in draws for level in levels)
        tables = {"levels": table, "statistics": statistics.groupby("level", as_index=False).mean()}
        by_kernel = {
            layer: np.mean([draw[layer] for draw in kernels], axis=0)
            for layer in kernels[0]
            if stages[layer] in _KERNEL_KINDS
        }
        for each in tables.values():
            for position, key in enumerate(["set", "item", "scale"]):
                each.insert(position, key, condition[key])
        # A row for each stage, and then the stages' kernels one after another, without labels.
        counts = [len(by_kernel.get(layer, [])) for layer in stages]
        tables["_stages"] = pd.DataFrame({"layer": list(stages), "kernels": counts})
        tables["_kernels"] = pd.DataFrame({"change": np.concatenate([[], *by_kernel.values()])})
        return Measurement(tables, sum(map(len, series)))

    return measure
