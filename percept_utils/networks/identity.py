"""What decides a module's output besides its state dict: its attributes and, if a user's, its code.

The cache is keyed on this, so telling equal modules apart is the lesser error.
"""

import functools
import gc
import hashlib
import logging
import re
import sys
from collections.abc import Iterable
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

_LIBRARIES = {"numpy", "percept_utils", "timm", "torch", "torchvision", *sys.stdlib_module_names}
_PLAIN = (bool, int, float, complex, str, bytes, type(None))
_WRAPPERS = (CellType, MethodType, classmethod, functools.partial, property, staticmethod)


class Memo(dict[Any, Any]):
    """What a module computes on first use, and so no part of its fingerprint."""


def fingerprint(model: nn.Module) -> str:
    """A hash of all that the model refers to, free of memory addresses."""
    digest = hashlib.sha256()
    # Each object is kept, so that no other can take its id.
    seen: dict[int, tuple[int, object]] = {
        id(tensor): (0, tensor) for tensor in model.state_dict(keep_vars=True).values()
    }
    waiting: list[object] = [model]
    while waiting:
        token = value = waiting.pop()
        if id(value) in seen and not isinstance(value, tuple):  # equal tuples may be one object
            token = ("again", seen[id(value)][0])
        elif type(value) not in _PLAIN:
            seen[id(value)] = len(seen), value
            waiting += (parts := list(_parts(value)))
            token = (type(value).__name__, len(parts))
        digest.update(f"{token!r},".encode())
    return digest.hexdigest()


def _parts(value: Any) -> Iterable[object]:
    if isinstance(value, Tensor):
        flat = value.detach().cpu().to_dense().flatten().contiguous()
        return tuple(value.shape), str(value.dtype), flat.view(torch.uint8).numpy()
    if isinstance(value, np.ndarray):
        return value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).digest()
    if isinstance(value, dict | list | tuple):
        return value.items() if isinstance(value, dict) else value
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, _WRAPPERS):
        return gc.get_referents(value)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, value.co_consts
    if isinstance(value, FunctionType):
        defaults = value.__defaults__, value.__kwdefaults__
        return value.__code__, defaults, value.__closure__, _globals_of(value)
    if isinstance(value, type):
        return _class_parts(value)
    if isinstance(value, ModuleType):
        return [value.__name__]
    if isinstance(value, logging.Logger) or not hasattr(value, "__dict__"):
        return [re.sub(r" at 0x\w+", "", repr(value))]
    return type(value), _attributes(value)


def _class_parts(kind: type) -> Iterable[object]:
    if kind.__module__.partition(".")[0] in _LIBRARIES:
        return [kind.__qualname__]
    # Bytecode stands for its code, since a class that was typed into a notebook has no file.
    own = {k: v for k, v in vars(kind).items() if callable(v) or not k.startswith("__")}
    return kind.__qualname__, kind.__bases__, own


def _attributes(value: Any) -> dict[str, object]:
    attributes = {k: v for k, v in vars(value).items() if not isinstance(v, Memo)}
    if isinstance(value, nn.Module):
        for name, hooks in vars(value).items():
            if name.startswith("_") and "_hooks" in name and isinstance(hooks, dict):
                attributes[name] = list(hooks.values())  # their keys count up in a process
    return attributes


def _globals_of(function: FunctionType) -> list[object]:
    """The constants and helpers that it names, in its own file or in the user's other files."""
    names = sorted(_names_in(function.__code__))
    found: list[object] = []
    spaces = [function.__globals__]
    for space in spaces:
        for value in [space[name] for name in names if name in space and _is_users(space)]:
            found.append(value)
            if isinstance(value, ModuleType) and all(vars(value) is not s for s in spaces):
                spaces.append(vars(value))
    return found


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(part) for part in code.co_consts if isinstance(part, CodeType))
    return set(code.co_names).union(*inner)


def _is_users(space: dict[str, Any]) -> bool:
    """Whether a module's namespace is that of a script or notebook, and not of a library."""
    is_installed = re.search("(site|dist)-packages", space.get("__file__") or "")
    return not is_installed and space.get("__name__", "").partition(".")[0] not in _LIBRARIES
