"""What adding a target to an image changes in a network: by level, by kernel, and by place."""

from collections.abc import Iterable
from itertools import product

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.nn import functional

from percept_utils import images
from percept_utils.metrics.change import LayerSums
from percept_utils.networks.batches import Stimuli
from percept_utils.networks.network import Network
from percept_utils.networks.units import by_unit

_TILE, _OVERLAP = 224, 56  # px


def change_by_group(
    network: Network, stimuli: Stimuli, size: int, layers: Iterable[str] | None = None
) -> tuple[pd.DataFrame, dict[str, NDArray]]:
    """Eq. 2 for `stimuli` that are a reference, followed by groups of `size` images.

    The table has a row per layer and group. `change` and `absolute_change` are as in
    `mean_change`; `l2_change` takes the root mean square over units, and `first_change` uses only
    the group's first image. Beside it is each kernel's `change`, averaged over the groups.
    """
    if size < 1 or len(stimuli) <= size or (len(stimuli) - 1) % size:
        raise ValueError(f"{len(stimuli)} images are not a reference and groups of {size}.")
    found = network.reduce(stimuli, lambda: _Groups(size), layers)
    groups = (len(stimuli) - 1) // size
    table = pd.DataFrame(row for rows in found.rows.values() for row in rows)
    return table, {layer: total.cpu().numpy() / groups for layer, total in found.kernels.items()}


class _Groups:
    def __init__(self, size: int) -> None:
        self.size = size
        self.sums: dict[str, LayerSums] = {}
        self.rows: dict[str, list[dict[str, object]]] = {}
        self.kernels: dict[str, Tensor] = {}

    def add(self, layer: str, first: int, values: Tensor) -> None:
        channels = values.shape[1] if values.ndim == 4 else 0
        waiting, done = by_unit(values), first - 1
        if first == 0:
            self.sums[layer], self.rows[layer] = LayerSums(waiting[0].clone()), []
            waiting, done = waiting[1:], 0
        while len(waiting):
            part = waiting[: self.size - done % self.size]
            self.sums[layer].add(done % self.size, part)
            waiting, done = waiting[len(part) :], done + len(part)
            if done % self.size == 0:
                self._close(layer, channels)

    def _close(self, layer: str, channels: int) -> None:
        sums, rows = self.sums[layer], self.rows[layer]
        totals = sums.total.abs_()
        by_kernel = totals.view(-1, channels or 1).mean(0) / self.size
        rows.append(
            {
                "layer": layer,
                "group": len(rows),
                "change": by_kernel.mean().item(),
                "l2_change": totals.square_().mean().sqrt().item() / self.size,
                "absolute_change": float(np.mean(sums.absolute)),
                "first_change": sums.absolute[0],
            }
        )
        if channels:
            self.kernels[layer] = self.kernels.get(layer, 0) + by_kernel


def change_map(
    network: Network, reference: ArrayLike, changed: ArrayLike, layers: Iterable[str] | None = None
) -> NDArray[np.float32]:
    """H x W: the absolute change at each place, averaged over channels and then over stages.

    Only stages that have places count. An image of any size is read in overlapping tiles of 224 px.
    """
    pair = [images.colour(images.check(image)) for image in (reference, changed)]
    if pair[0].shape != pair[1].shape:
        raise ValueError(f"The images differ in size: {pair[0].shape} and {pair[1].shape}.")
    height, width = pair[0].shape[:2]
    margins = [(0, max(_TILE - side, 0)) for side in (height, width)]
    pair = [np.pad(image, [*margins, (0, 0)], "symmetric") for image in pair]
    spatial = [
        name
        for name, values in network.activations([pair[0][:_TILE, :_TILE]], layers).items()
        if values.ndim == 4 and values.shape[2] > 1
    ]
    if not spatial:
        raise ValueError(f"None of these layers of {network.name} is laid out like the image.")
    total, weights = np.zeros((2, *pair[0].shape[:2]), np.float32)
    ramp = np.minimum(np.arange(1, _TILE + 1), np.arange(_TILE, 0, -1)).clip(max=_OVERLAP)
    weight = np.outer(ramp, ramp).astype(np.float32) ** 2  # a tile's edge sees padding, not image
    starts = ([*range(0, side - _TILE, _TILE - _OVERLAP), side - _TILE] for side in total.shape)
    for top, left in product(*starts):
        tile = np.s_[top : top + _TILE, left : left + _TILE]
        found = network.reduce([image[tile] for image in pair], _Places, spatial)
        total[tile] += weight * found.total.cpu().numpy() / len(spatial)
        weights[tile] += weight
    return (total / weights)[:height, :width]


class _Places:
    def __init__(self) -> None:
        self.references: dict[str, Tensor] = {}
        self.total = torch.zeros(_TILE, _TILE)

    def add(self, layer: str, first: int, values: Tensor) -> None:
        if first + len(values) == 1:  # the two images come in separate batches
            self.references[layer] = values[0].clone()
            return
        change = (values[-1] - self.references.pop(layer, values[0])).abs_().mean(0)
        enlarged = functional.interpolate(change[None, None], _TILE, mode="bilinear")
        self.total += enlarged[0, 0].cpu()
