"""Mutual information, averaged over the units of each layer of a network (Dekel, §4)."""

import functools
import zlib
from collections.abc import Iterable

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from percept_utils import checks
from percept_utils.metrics import information
from percept_utils.networks.batches import Stimuli
from percept_utils.networks.network import MAX_KEPT_BYTES, Network
from percept_utils.networks.units import one_image, pick

UNITS = 4096
REPLICATES = 16


def information_by_layer(
    network: Network,
    stimuli: Stimuli,
    labels: ArrayLike,
    layers: Iterable[str] | None = None,
    units: int = UNITS,
) -> pd.DataFrame:
    """A row per layer: mean `information` in bits, and its mean under `shuffled` labels.

    A layer with more than `units` units is sampled, and `se` is the standard error that this
    adds. The sample depends only on the layer, so any two sets of stimuli use the same units.
    """
    return measure_layers(network, stimuli, labels, layers, units)[0]


def measure_layers(
    network: Network, stimuli: Stimuli, labels: ArrayLike, layers: Iterable[str] | None, units: int
) -> tuple[pd.DataFrame, NDArray]:
    """That table, and the mean over layers as each of 16 disjoint parts of the samples gives it.

    Differences between two sets of stimuli, part by part, give the error of their difference.
    """
    checks.whole_number("units", units, REPLICATES, 10**9)
    if np.shape(labels) != (len(stimuli),):
        raise ValueError(f"{len(stimuli)} stimuli need as many labels, not {np.shape(labels)}.")
    stages = network.select(layers)
    names = [stage.name for stage in stages]
    sampler = network.reduce(stimuli, lambda: _Sampler(len(stimuli), units), names)
    rows, replicates = [], []
    for stage in stages:
        values = sampler.kept.pop(stage.name).numpy()
        size, largest = sampler.extents[stage.name]
        if stage.kind == "prob":  # the same bins, but a small probability is not round-off
            values, largest = np.log(values.clip(min=np.finfo(np.float32).tiny)), 0
        tolerance = information.TOLERANCE * max(largest, -float(values.min()), float(values.max()))
        counts = information.count(values, labels, tolerance=tolerance)
        bits = information.bits(counts)
        unsampled = np.sqrt(1 - len(bits) / size)
        rows.append(
            {
                "layer": stage.name,
                "information": bits.mean(),
                "shuffled": information.shuffled_bits(counts).mean(),
                "se": unsampled * bits.std() / np.sqrt(max(len(bits) - 1, 1)),
            }
        )
        parts = np.zeros(REPLICATES)
        if unsampled:
            part = np.random.default_rng(size).permutation(len(bits)) % REPLICATES
            parts = np.bincount(part, bits - bits.mean()) / np.bincount(part)
        replicates.append(bits.mean() + unsampled * parts)
    return pd.DataFrame(rows), np.mean(replicates, axis=0)


@functools.lru_cache(maxsize=512)
def _sample_of(layer: str, size: int, units: int) -> NDArray[np.int64]:
    random = np.random.default_rng(zlib.crc32(layer.encode()))
    return np.sort(random.choice(size, units, replace=False)) if size > units else np.arange(size)


class _Sampler:
    def __init__(self, count: int, units: int) -> None:
        self.count, self.units = count, units
        self.kept: dict[str, Tensor] = {}
        self.extents: dict[str, tuple[int, float]] = {}  # units, and their largest magnitude

    def add(self, layer: str, first: int, values: Tensor) -> None:
        size = values.shape[1:].numel()
        if first == 0:
            wanted = self.count * min(size, self.units)
            if 4 * (wanted + sum(map(Tensor.numel, self.kept.values()))) > MAX_KEPT_BYTES:
                raise ValueError(
                    f"These units need more than {MAX_KEPT_BYTES >> 30} GB. Ask for fewer."
                )
            self.kept[layer] = torch.empty(self.count, min(size, self.units))
            example = one_image(values)
            self.extents[layer] = size, max(-example.min().item(), example.max().item())
        chosen = torch.from_numpy(_sample_of(layer, size, self.units)).to(values.device)
        self.kept[layer][first : first + len(values)] = pick(values, chosen)
