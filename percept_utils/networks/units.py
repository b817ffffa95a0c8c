"""A layer's units, numbered with channels varying fastest."""

from typing import Any

import torch
from torch import Tensor

from percept_utils.networks.boxes import Box
from percept_utils.networks.patches import Patched


def by_unit(values: Tensor) -> Tensor:
    """N x units: free of copying for channels-last activations."""
    values = values.dense() if isinstance(values, Patched) else values
    return (values.permute(0, 2, 3, 1) if values.ndim == 4 else values).reshape(len(values), -1)


def pick(values: Tensor, units: Tensor) -> Tensor:
    """`by_unit(values)[:, units]`, without laying out all the other units."""
    if not isinstance(values, Patched):
        if values.ndim == 4 and values.is_contiguous():
            channels, places = values.shape[1], values.shape[2] * values.shape[3]
            return values.flatten(1).index_select(1, units % channels * places + units // channels)
        return by_unit(values).index_select(1, units)
    _, channels, _, width = values.shape
    rows, columns = values.box
    row, column = units // channels // width - rows.start, units // channels % width - columns.start
    inside = (row >= 0) & (row < rows.size) & (column >= 0) & (column < columns.size)
    in_patch = ((row * columns.size + column) * channels + units % channels)[inside]
    picked = pick(values.background, units).repeat(len(values), 1)
    return picked.index_copy_(1, torch.nonzero(inside)[:, 0], pick(values.patch, in_patch))


def varying_part(values: Tensor) -> tuple[Any, Tensor]:
    """The index of the part of an image's values that can differ within its set, and that part."""
    if isinstance(values, Patched):
        return values.box.within(Box.whole(values.shape)), values.patch
    return ..., values


def one_image(values: Tensor) -> Tensor:
    """The layer's values for some image of the batch or of its set, at no cost."""
    return values.background if isinstance(values, Patched) else values[:1]
