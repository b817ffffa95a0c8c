"""A ResNet's groups of bottleneck blocks on the CPU, with less arithmetic and less copying.

Each block adds straight onto its input, and the response to a blank reference is remembered.
A group that was hooked or rebuilt runs as timm wrote it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.modules import module as every_module

from percept_utils.networks._fast import kernels, memory
from percept_utils.networks.stages import Reading

_BRANCH, _SHORTCUT = [nn.Conv2d, nn.BatchNorm2d, nn.ReLU] * 3, [nn.Conv2d, nn.BatchNorm2d]


class _Response(NamedTuple):
    causes: list[Tensor]  # copies of the input and the weights: only values show every edit
    sums: list[Tensor]  # of each block, before its ReLU


_responses: WeakKeyDictionary[nn.Module, _Response] = WeakKeyDictionary()
_has_blank = ContextVar("has_blank", default=False)


@contextmanager
def passing(pictures: list[NDArray]) -> Iterator[None]:
    """If the first of these alone is blank, it goes apart, whether or not it is remembered.

    Round-off depends on a batch's size, and a resumed run must match the one that it continues.
    """
    blanks = ((picture == picture[0, 0]).all() for picture in pictures)
    token = _has_blank.set(len(pictures) > 1 and next(blanks) and not any(blanks))
    try:
        yield
    finally:
        _has_blank.reset(token)


class _Bottlenecks(nn.Sequential):
    as_built: Any = None

    def forward(self: Any, values: Tensor) -> Tensor:
        is_usual = values.ndim == 4 and kernels.is_cpu_inference(values)
        is_hooked = every_module._global_forward_hooks or every_module._global_forward_pre_hooks
        if not is_usual or is_hooked or _description(self) != self.as_built:
            return super().forward(values)
        blank = _sums_for(self, values[:1]) if _has_blank.get() and len(values) > 1 else []
        for number, block in enumerate(self):
            values = _sum_of(block, values, start=1 if blank else 0)
            if blank:
                values[:1] = blank[number]
            values = block.act3(values)
        return values


def install(model: nn.Module) -> None:
    """Make the plain groups of a model that we built run this way, and give it our kernels."""
    groups: list[Any] = list(filter(_is_plain_group, model.modules())) if kernels.HAS_ONEDNN else []
    kernels.install(model)
    for group in groups:
        group.__class__ = _Bottlenecks
        group.as_built = _description(group)


def _is_plain_group(module: nn.Module) -> bool:
    if type(module) is not nn.Sequential:
        return False
    kinds = [type(part) for part in module.modules() if not list(part.children())]
    expected = _BRANCH + _SHORTCUT + _BRANCH * (len(module) - 1)
    return [kind for kind in kinds if kind is not nn.Identity] == expected


def _description(group: nn.Module) -> list[Any]:
    """Everything that decides what its blocks do, apart from the weights' values."""
    found: list[Any] = [name for name, _ in (*group.named_parameters(), *group.named_buffers())]
    for name, part in list(group.named_modules())[1:]:
        hooks = [*part._forward_pre_hooks.values(), *part._forward_hooks.values()]
        if name.endswith("act3"):
            hooks = [hook for hook in hooks if not isinstance(hook, Reading)]
        forward = vars(part).get("forward", type(part).forward)
        found.append((name, forward, part.training, part.extra_repr(), hooks))
    return found


def _sums_for(group: Any, image: Tensor) -> list[Tensor]:
    causes, last = [image, *group.parameters(), *group.buffers()], _responses.get(group)
    if last is None or not all(map(torch.equal, causes, last.causes)):
        sums: list[Tensor] = []
        for block in group:
            sums.append(_sum_of(block, sums[-1].relu() if sums else image))
        _responses[group] = _Response([cause.clone() for cause in causes], sums)
    return _responses[group].sums


def _sum_of(block: Any, values: Tensor, start: int = 0) -> Tensor:
    """Branch plus shortcut, for the images from `start` on. Without a projection, in place."""
    inner = block.act1(block.bn1(block.conv1(values[start:])))
    inner = block.act2(block.bn2(block.conv2(inner)))
    total = values
    if block.downsample is not None:
        total = memory.zeros(len(values), len(block.conv3.weight), *inner.shape[2:])
        _add_onto(total[start:], values[start:], *list(block.downsample)[-2:])
    _add_onto(total[start:], inner, block.conv3, block.bn3)
    return total


def _add_onto(output: Tensor, values: Tensor, conv: Any, norm: nn.Module) -> None:
    scale, shift = kernels.scale_and_shift(norm)
    options = conv.padding, conv.stride, conv.dilation, conv.groups
    kernels.add_conv2d(output, values, conv.weight * scale.view(-1, 1, 1, 1), shift, *options)
