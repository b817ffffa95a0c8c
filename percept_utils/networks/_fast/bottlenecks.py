"""A ResNet's groups of bottleneck blocks on the CPU, with less arithmetic and less copying.

Each block adds straight onto its input. An image that leads pass after pass, as a grey reference
does, is not convolved again. A group that was hooked or rebuilt runs as timm wrote it.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import torch
from torch import Tensor, nn
from torch.nn.modules import module as every_module

from percept_utils.networks._fast import kernels, memory
from percept_utils.networks.stages import Reading

_BRANCH, _SHORTCUT = [nn.Conv2d, nn.BatchNorm2d, nn.ReLU] * 3, [nn.Conv2d, nn.BatchNorm2d]


class _Leader(NamedTuple):
    """The first image of a group's last pass."""

    values: Tensor
    weights: list[Tensor]  # copies, since only their values show every kind of edit
    sums: list[Tensor]  # of each block so far, before its ReLU


_leaders: WeakKeyDictionary[nn.Module, _Leader] = WeakKeyDictionary()


class _Bottlenecks(nn.Sequential):
    as_built: Any = None

    def forward(self: Any, values: Tensor) -> Tensor:
        is_usual = values.ndim == 4 and kernels.is_cpu_inference(values)
        is_hooked = every_module._global_forward_hooks or every_module._global_forward_pre_hooks
        if not is_usual or is_hooked or _description(self) != self.as_built:
            return super().forward(values)
        sums = _sums_for(self, values)
        for number, block in enumerate(self):
            known = int(number < len(sums or ()))
            inner = block.act1(block.bn1(block.conv1(values[known:])))
            inner = block.act2(block.bn2(block.conv2(inner)))
            if number == 0:
                entering = values
                values = memory.zeros(len(values), len(block.conv3.weight), *inner.shape[2:])
                _add_onto(values[known:], entering[known:], *list(block.downsample)[-2:])
            _add_onto(values[known:], inner, block.conv3, block.bn3)
            if sums and known:
                values[0] = sums[number]
            elif sums is not None:
                sums.append(values[0].clone())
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


def _sums_for(group: nn.Module, values: Tensor) -> list[Tensor] | None:
    """What is known of the first image, to be added to. None unless it also led the last pass."""
    if len(values) == 1:
        return None
    last = _leaders.get(group)
    if last is None or not torch.equal(last.values, values[0]):
        _leaders[group] = _Leader(values[0].clone(), [], [])
        return None
    weights = [*group.parameters(), *group.buffers()]
    if not (last.weights and all(map(torch.equal, weights, last.weights))):
        _leaders[group] = _Leader(last.values, [weight.clone() for weight in weights], [])
    return _leaders[group].sums


def _add_onto(output: Tensor, values: Tensor, conv: Any, norm: nn.Module) -> None:
    scale, shift = kernels.scale_and_shift(norm)
    options = conv.padding, conv.stride, conv.dilation, conv.groups
    kernels.add_conv2d(output, values, conv.weight * scale.view(-1, 1, 1, 1), shift, *options)
