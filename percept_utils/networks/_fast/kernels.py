"""The operations that dominate a pass on the CPU, computed faster than by torch's own.

Each takes the arguments of the torch operation, and falls back on it where there is no gain.
"""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.weak import WeakIdKeyDictionary

from percept_utils.networks._fast import memory

_TILE, _WINDOW = 4, 6  # px a side of the outputs computed together, and of the inputs they see
_POINTS = (0, 5 / 8, -5 / 8, 3 / 2, -3 / 2)  # near-reciprocal pairs keep round-off near torch's
_FEWEST_CHANNELS = 128  # with fewer, the transforms cost what the products save
_MOST_WASTE = 1.7  # the area of whole tiles over that of the output
_TILES_AT_ONCE = 256
_LARGE = 2**21  # values of an output
_filters = WeakIdKeyDictionary()
_INSTRUCTIONS = torch.backends.cpu.get_cpu_capability()
# oneDNN's matrix product, which torch.compile also calls, has twice the speed of MKL's on AMD.
HAS_ONEDNN = _INSTRUCTIONS.startswith("AVX") and all(
    hasattr(torch.ops.mkldnn, name)
    for name in ("_linear_pointwise", "_reorder_linear_weight", "_convolution_pointwise_")
)
# Without AVX-512 the two are level, and one batched product spares 36 calls.
_PACKS_FILTERS = HAS_ONEDNN and _INSTRUCTIONS == "AVX512"


def conv2d(values: Tensor, weight: Tensor, bias: Tensor | None, *options: Any) -> Tensor:
    stride, padding, dilation, groups = options
    if not is_cpu_inference(values) or values.ndim != 4 or isinstance(padding, str):
        return functional.conv2d(values, weight, bias, *options)
    reach = np.multiply(dilation, np.subtract(weight.shape[2:], 1)) + 1
    size = (np.multiply(padding, 2) + values.shape[2:] - reach) // stride + 1
    if (
        weight.shape[2:] == (3, 3)
        and min(weight.shape[:2]) >= _FEWEST_CHANNELS
        and {*stride, *dilation, groups} == {1}
        and set(padding) in ({0}, {1})
        and size.min() > 0
        and np.prod(size + -size % _TILE) <= _MOST_WASTE * size.prod()
    ):
        return _winograd(values, weight, bias, padding[0])
    if not HAS_ONEDNN:
        return functional.conv2d(values, weight, bias, *options)
    arguments = values, weight, bias, padding, stride, dilation, groups
    if size.min() <= 0 or len(values) * len(weight) * size.prod() < _LARGE:
        return torch.mkldnn_convolution(*arguments)  # which torch may pass over on one thread
    return add_conv2d(memory.zeros(len(values), len(weight), *size), *arguments)


def add_conv2d(output: Tensor, *arguments: Any) -> Tensor:
    """Only this form of oneDNN's convolution can write into memory of ours."""
    add_to = torch.ops.mkldnn._convolution_pointwise_.binary
    return add_to(output, *arguments, "add", None, None, [], None)


def scale_and_shift(norm: Any) -> tuple[Tensor, Tensor]:
    """What a batch norm with stored statistics does to each channel."""
    scale = norm.weight / torch.sqrt(norm.running_var + norm.eps)
    return scale, norm.bias - norm.running_mean * scale


def max_pool2d(values: Tensor, *options: Any) -> Tensor:
    """torch also finds where each maximum lies, which takes nine times as long."""
    kernel, stride, padding, dilation, ceil_mode = options
    geometry = [set(np.ravel(option)) for option in (kernel, stride, padding, dilation)]
    is_plain = values.ndim == 4 and geometry == [{2}, {2}, {0}, {1}] and not ceil_mode
    if is_plain and is_cpu_inference(values):
        windows = values.unfold(2, 2, 2).unfold(3, 2, 2)
        largest = torch.maximum(windows[..., 0, 0], windows[..., 0, 1])
        return largest.clamp_min_(windows[..., 1, 0]).clamp_min_(windows[..., 1, 1])
    return functional.max_pool2d(values, *options)


def linear(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if HAS_ONEDNN and is_cpu_inference(values) and values.is_contiguous():
        return torch.ops.mkldnn._linear_pointwise(values, weight, bias, "none", [], "")
    return functional.linear(values, weight, bias)


FASTER = {torch.ops.aten.conv2d.default: conv2d, torch.ops.aten.max_pool2d.default: max_pool2d}


class _Conv2d(nn.Conv2d):
    def forward(self, values: Tensor) -> Tensor:
        if self.padding_mode != "zeros":
            return super().forward(values)
        options = self.stride, self.padding, self.dilation, self.groups
        output: Any = conv2d(values, self.weight, self.bias, *options)
        output.is_unseen = not self._forward_hooks
        return output


class _BatchNorm2d(nn.BatchNorm2d):
    """Overwrites a convolution's output, unless a hook may have kept it.

    That saves most of what folding the two would, and leaves no copy of the weights to go stale.
    """

    def forward(self: Any, values: Tensor) -> Tensor:
        is_unseen = getattr(values, "is_unseen", False) and not self._forward_pre_hooks
        is_fixed = self.affine and self.running_var is not None and not self.training
        if not (is_unseen and is_fixed and is_cpu_inference(values)):
            return super().forward(values)
        values.is_unseen = False  # type: ignore[attr-defined]
        scale, shift = scale_and_shift(self)
        return torch.addcmul(shift[:, None, None], values, scale[:, None, None], out=values)


class _MaxPool2d(nn.MaxPool2d):
    def forward(self, values: Tensor) -> Tensor:
        options = self.kernel_size, self.stride, self.padding, self.dilation, self.ceil_mode
        return max_pool2d(values, *options)


class _Linear(nn.Linear):
    def forward(self, values: Tensor) -> Tensor:
        return linear(values, self.weight, self.bias)


def install(model: nn.Module) -> None:
    """Make the layers of a model that we built use these, in place."""
    faster = {kind.__base__: kind for kind in (_Conv2d, _BatchNorm2d, _MaxPool2d, _Linear)}
    for module in model.modules():
        module.__class__ = faster.get(type(module), type(module))


def is_cpu_inference(values: Tensor) -> bool:
    return (
        type(values) is Tensor
        and values.is_cpu
        and values.dtype == torch.float32
        and torch.is_inference_mode_enabled()
        and (values.ndim != 4 or values.is_contiguous(memory_format=torch.channels_last))
    )


def _winograd(values: Tensor, weight: Tensor, bias: Tensor | None, padding: int) -> Tensor:
    """Winograd's convolution: 36 products for each 4 x 4 outputs, in place of 144."""
    _, to_points, to_outputs = _transforms(values.dtype)
    filters = _transformed(weight)
    height, width = (side + 2 * padding - 2 for side in values.shape[2:])
    rows, columns = -(-height // _TILE), -(-width // _TILE)
    margins = 0, 0, padding, padding + -width % _TILE, padding, padding + -height % _TILE
    output = memory.empty(len(values), rows, _TILE, columns, _TILE, len(weight))
    offset = values.new_zeros(len(weight)) if bias is None else bias
    images, strip = (max(_TILES_AT_ONCE // tiles, 1) for tiles in (rows * columns, columns))
    for group, targets in zip(values.split(images), output.split(images), strict=True):
        padded = functional.pad(group.permute(0, 2, 3, 1), margins)
        windows = padded.unfold(1, _WINDOW, _TILE).unfold(2, _WINDOW, _TILE)
        for part, target in zip(windows.split(strip, 1), targets.split(strip, 1), strict=True):
            points = _along_both(to_points, part.permute(4, 5, 0, 1, 2, 3))
            by_point = points.view(_WINDOW**2, -1, weight.shape[1])
            products = memory.empty(*by_point.shape[:2], len(weight))
            if isinstance(filters, Tensor):
                torch.bmm(by_point, filters.mT, out=products)
            else:
                torch.stack(list(map(linear, by_point, filters)), out=products)
            tiles = _along_both(to_outputs, products).view(_TILE, _TILE, *part.shape[:3], -1)
            torch.add(tiles.permute(2, 3, 0, 4, 1, 5), offset, out=target)
    whole = output.view(len(values), rows * _TILE, columns * _TILE, -1)
    return whole[:, :height, :width].contiguous().permute(0, 3, 1, 2)


def _transformed(weight: Tensor) -> Tensor | list[Tensor]:
    """A matrix for each point, kept with a copy of the weights, since a user may edit those."""
    if weight not in _filters or not torch.equal(_filters[weight][0], weight):
        filters = _along_both(_transforms(weight.dtype)[0], weight.permute(2, 3, 0, 1))
        matrices: Any = filters.view(_WINDOW**2, len(weight), -1)
        if _PACKS_FILTERS:
            matrices = [
                torch.ops.mkldnn._reorder_linear_weight(m, _TILES_AT_ONCE) for m in matrices
            ]
        _filters[weight] = weight.clone(), matrices
    return _filters[weight][1]


def _along_both(matrix: Tensor, squares: Tensor) -> Tensor:
    """Multiply the rows, and then the columns, of squares that span the leading axes."""
    after, before = matrix.shape
    count = squares.numel() // before**2
    if not squares.is_contiguous():
        squares = memory.empty(*squares.shape).copy_(squares)
    half = torch.mm(matrix, squares.view(before, -1), out=memory.empty(after, before * count))
    whole = memory.empty(after, after, count)
    return torch.bmm(matrix.expand(after, -1, -1), half.view(after, before, count), out=whole)


@functools.cache
def _transforms(dtype: torch.dtype) -> list[Tensor]:
    """For filters, inputs and outputs: polynomials at five points and at infinity."""

    def evaluation(terms: int) -> np.ndarray:
        return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])

    matrices = evaluation(3), np.linalg.inv(evaluation(_WINDOW)).T, evaluation(_TILE).T
    return [torch.tensor(matrix, dtype=dtype) for matrix in matrices]
