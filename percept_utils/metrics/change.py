"""How far stimuli move each layer from its response to a reference (Dekel, Eqs. 2 and 4)."""

import math
from collections.abc import Iterable

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from percept_utils.networks.batches import Stimuli
from percept_utils.networks.network import Network
from percept_utils.networks.units import by_unit

_GROUPS = 10  # of stimuli, for the jackknife
_PROBE_UNITS = 8192  # of a layer, on which its standard error and noise floor are estimated
_CPU_CHUNK = 2**17  # units handled at once, so that each is fetched from memory only once


def mean_change(
    network: Network, reference: ArrayLike, stimuli: Stimuli, layers: Iterable[str] | None = None
) -> pd.DataFrame:
    """A row per layer. With d = activation - the reference's, and means over units outermost:

    - `change`: `mean |mean over stimuli of d|`, the paper's order; `change_se` by jackknife.
    - `noise_floor`: what `change` would be if only sampling noise were left, from split halves.
    - `absolute_change`: `mean of mean over stimuli of |d|`, the other order; `absolute_change_se`.
    """
    return ChangeMeter(network, reference, layers)(stimuli)


class ChangeMeter:
    """`mean_change` for many sets of stimuli, with the reference read once."""

    def __init__(
        self, network: Network, reference: ArrayLike, layers: Iterable[str] | None = None
    ) -> None:
        self.network = network
        self.layers = [stage.name for stage in network.select(layers)]
        self.size = np.shape(reference)[:2]
        self.sums = network.reduce([reference], _Reference, self.layers).sums

    def __call__(self, stimuli: Stimuli) -> pd.DataFrame:
        if len(stimuli) and np.shape(stimuli[0])[:2] != self.size:
            raise ValueError(
                f"The reference is {self.size}, but a stimulus {np.shape(stimuli[0])}."
            )
        self.network.reduce(stimuli, lambda: self, self.layers)
        return pd.DataFrame(
            {"layer": layer, "kind": self.network.stages[layer].kind, **sums.summary()}
            for layer, sums in self.sums.items()
        )

    def add(self, layer: str, first: int, values: Tensor) -> None:
        self.sums[layer].add(first, by_unit(values))


class _Reference:
    def __init__(self) -> None:
        self.sums: dict[str, _LayerSums] = {}

    def add(self, layer: str, first: int, values: Tensor) -> None:
        self.sums[layer] = _LayerSums(by_unit(values)[0].clone())


class _LayerSums:
    """Running sums for one layer. Their memory is reused: stimulus 0 starts them afresh."""

    def __init__(self, reference: Tensor) -> None:
        units = len(reference)
        probe = np.random.default_rng(0).choice(units, min(units, _PROBE_UNITS), replace=False)
        self.reference = reference
        self.chunk = _CPU_CHUNK if reference.device.type == "cpu" else units
        self.probe = torch.from_numpy(np.sort(probe)).to(reference.device)
        self.total = torch.zeros_like(reference)
        self.group_totals = reference.new_zeros(_GROUPS, len(probe))
        self.absolute: list[float] = []  # one mean for each stimulus

    def add(self, first: int, values: Tensor) -> None:
        if first == 0:
            self.total.zero_()
            self.group_totals.zero_()
            self.absolute = []
        partial_sums = []
        parts = (tensor.split(self.chunk, -1) for tensor in (values, self.reference, self.total))
        for part, reference, total in zip(*parts, strict=True):
            difference = part - reference
            total += difference.sum(0)
            partial_sums.append(difference.abs_().sum(1))
        self.absolute += (torch.stack(partial_sums).double().sum(0) / values.shape[1]).tolist()
        probed = values.index_select(1, self.probe) - self.reference[self.probe]
        for index, row in enumerate(probed, start=first):
            self.group_totals[index % _GROUPS] += row

    def summary(self) -> dict[str, float]:
        count = len(self.absolute)
        change_se = noise_floor = absolute_se = math.nan
        if count > 1:
            sizes = np.bincount(np.arange(count) % _GROUPS)
            totals = self.group_totals[: len(sizes)].cpu().numpy().astype(float)
            left_out = np.abs(totals.sum(0) - totals).mean(1) / (count - sizes)
            change_se = math.sqrt((len(sizes) - 1) * left_out.var())
            even, odd = sizes[::2].sum(), sizes[1::2].sum()
            halves = totals[::2].sum(0) / even - totals[1::2].sum(0) / odd
            noise_floor = np.abs(halves).mean() * math.sqrt(even * odd) / count
            absolute_se = np.std(self.absolute, ddof=1) / math.sqrt(count)
        return {
            "change": self.total.abs().mean().item() / count,
            "change_se": change_se,
            "noise_floor": noise_floor,
            "absolute_change": float(np.mean(self.absolute)),
            "absolute_change_se": absolute_se,
        }
