"""The places in a model where it is read."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Stage:
    """The output, or the input, of one call of a module."""

    name: str
    kind: str  # data, conv (before its ReLU), relu, pool, block, fc, prob or filter
    module: nn.Module
    at_input: bool = False
    call: int = 0  # a module may run several times in one pass


@dataclass
class Reading:
    """A hook that changes nothing, and keeps no view of what it sees."""

    stage: Stage
    visit: Callable[[Stage, Tensor], None]
    calls: int = 0

    def __call__(self, _: nn.Module, inputs: tuple[Tensor, ...], output: Any = None) -> None:
        if self.calls == self.stage.call:
            self.visit(self.stage, inputs[0] if self.stage.at_input else first_tensor(output))
        self.calls += 1


@contextmanager
def reading(stages: Iterable[Stage], visit: Callable[[Stage, Tensor], None]) -> Iterator[None]:
    """Show each stage to `visit` during one pass, before an in-place operation can change it."""
    with ExitStack() as hooks:
        for stage in stages:
            if stage.at_input:
                hooks.enter_context(stage.module.register_forward_pre_hook(Reading(stage, visit)))
            else:
                hooks.enter_context(stage.module.register_forward_hook(Reading(stage, visit)))
        yield


def first_tensor(output: Any) -> Any:
    """The layers of transformers return a tuple or a dict that starts with their activations."""
    while isinstance(output, tuple | dict) and output:
        output = next(iter(output.values() if isinstance(output, dict) else output))
    return output


_KINDS = {
    "conv": ("Conv2d", "BatchNorm"),
    "relu": ("ReLU", "GELU", "SiLU", "ELU", "Hardswish", "Tanh", "Sigmoid"),
    "pool": ("Pool",),
    "fc": ("Linear",),
}


def kind_of(module: nn.Module) -> str:
    name = type(module).__name__
    return next((kind for kind, words in _KINDS.items() if any(w in name for w in words)), "block")


def discover(model: nn.Module, example: Tensor) -> tuple[list[Stage], Tensor]:
    """The non-branch stages of any model, named after its modules, and its output for `example`.

    A stage is a layer that all information passes through, so not one inside a residual block.
    A convolution is read after its batch norm. The later calls of a module get `#2`, `#3`...
    """
    seen: dict[Any, Stage] = {}  # by autograd node, in the order of computation
    calls: Counter[nn.Module] = Counter()
    names = {module: name for name, module in model.named_modules()}

    def note(module: nn.Module, inputs: tuple[Any, ...], output: Any) -> None:
        call = calls[module]
        calls[module] += 1
        output = first_tensor(output)
        if not isinstance(output, Tensor) or isinstance(module, nn.Flatten | nn.Dropout):
            return
        if isinstance(module, nn.BatchNorm2d) and inputs:
            before = seen.get(inputs[0].grad_fn)
            if before and isinstance(before.module, nn.Conv2d):
                del seen[inputs[0].grad_fn]
        name = (names[module] or "output") + (f"#{call + 1}" if call else "")
        seen.setdefault(output.grad_fn, Stage(name, kind_of(module), module, call=call))

    with ExitStack() as hooks, torch.enable_grad():
        for module in names:
            hooks.enter_context(module.register_forward_hook(note))
        output = model(example.requires_grad_().clone())
    if not isinstance(output, Tensor) or output.grad_fn is None:
        raise ValueError("A network must return one tensor that is differentiable in the image.")
    bottlenecks = _bottlenecks(output.grad_fn)
    return [stage for node, stage in seen.items() if node in bottlenecks], output.detach()


def _bottlenecks(last: Any) -> set[Any]:
    """The autograd nodes that no path goes around. Parameters are frozen, so they add no path."""
    users: Counter[Any] = Counter()
    stack = [last]
    while stack:
        for source in _sources(stack.pop()):
            users[source] += 1
            if users[source] == 1:
                stack.append(source)
    found, ready, open_nodes = set(), [last], {last}
    while ready:
        node = ready.pop()
        open_nodes.remove(node)
        if not open_nodes:
            found.add(node)
        for source in _sources(node):
            open_nodes.add(source)
            users[source] -= 1
            if users[source] == 0:
                ready.append(source)
    return found


def _sources(node: Any) -> list[Any]:
    return [source for source, _ in node.next_functions if source is not None]
