"""What adding a target to an image changes in a network: by level, by kernel, and by place."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.nn import functional

from percept_utils import images
from percept_utils.networks.batches import Stimuli
from percept_utils.networks.network import Network
from percept_utils.networks.units import one_image, varying_part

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
    found = network.reduce(stimuli, lambda: _Groups(size), layers).layers
    table = pd.DataFrame(
        {"layer": name, "group": group, **row}
        for name, layer in found.items()
        for group, row in enumerate(layer.rows)
    )
    return table, {
        name: layer.kernels.cpu().numpy() / len(layer.rows)
        for name, layer in found.items()
        if layer.reference.ndim == 3
    }


class _Groups:
    def __init__(self, size: int) -> None:
        self.size = size
        self.layers: dict[str, _Layer] = {}

    def add(self, layer: str, first: int, values: Tensor) -> None:
        # Outside the part that varies, every image equals the first, which is the reference.
        where, parts = varying_part(values)
        if first == 0:
            reference = one_image(values)[0].clone()
            reference[where], parts = parts[0], parts[1:]
            self.layers[layer] = _Layer(reference, self.size)
        for part in parts:
            self.layers[layer].add(where, part)


class _Layer:
    def __init__(self, reference: Tensor, size: int) -> None:
        self.reference, self.size = reference, size
        self.total = torch.zeros_like(reference)
        self.absolute: list[Tensor] = []  # for each image of the open group
        self.rows: list[dict[str, float]] = []
        self.kernels = reference.new_zeros(len(reference) if reference.ndim == 3 else 1)

    def add(self, where: Any, part: Tensor) -> None:
        difference = part - self.reference[where]
        self.total[where].add_(difference)
        self.absolute.append(difference.abs_().sum() / self.total.numel())
        if len(self.absolute) == self.size:
            self._close_group()

    def _close_group(self) -> None:
        totals = self.total.abs_()
        by_kernel = (totals.mean((1, 2)) if totals.ndim == 3 else totals.mean()) / self.size
        self.rows.append(
            {
                "change": by_kernel.mean().item(),
                "l2_change": totals.square_().mean().sqrt().item() / self.size,
                "absolute_change": torch.stack(self.absolute).mean().item(),
                "first_change": self.absolute[0].item(),
            }
        )
        self.kernels += by_kernel
        self.total.zero_()
        self.absolute = []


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
