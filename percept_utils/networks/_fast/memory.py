"""Large tensors in memory that is used again, since Linux is slow to hand out fresh pages."""

import math
import weakref

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

_SMALL = 2**18  # values, which the system's allocator serves well
_ALIGNMENT = 16  # values; as in torch's own memory, so that round-off cannot depend on the address
_MOST_IDLE_BLOCKS, _MOST_IDLE_BYTES = 16, 2**29
_idle: dict[int, NDArray[np.float32]] = {}  # by id, oldest first


def empty(*shape: int) -> Tensor:
    """Its memory is used again only when nothing refers to it, not even a view."""
    size = math.prod(shape)
    if size < _SMALL:
        return torch.empty(shape, dtype=torch.float32, device="cpu")
    block = _take(size)
    values = block[:size].reshape(shape)
    weakref.finalize(values, _give_back, block).atexit = False
    return torch.from_numpy(values)


def zeros(count: int, channels: int, height: int, width: int) -> Tensor:
    """Laid out with channels last."""
    return empty(count, height, width, channels).zero_().permute(0, 3, 1, 2)


def _take(size: int) -> NDArray[np.float32]:
    for block in sorted(_idle.values(), key=len):
        if size <= len(block) <= 2 * size and _idle.pop(id(block), None) is block:
            return block
    fresh = np.empty(size + _ALIGNMENT, np.float32)  # NumPy, unlike torch, asks for huge pages
    return fresh[-fresh.ctypes.data // fresh.itemsize % _ALIGNMENT :][:size]


def _give_back(block: NDArray[np.float32]) -> None:
    _idle[id(block)] = block
    kept = 0
    for newer, other in enumerate(reversed(list(_idle.values()))):
        kept += other.nbytes
        if newer >= _MOST_IDLE_BLOCKS or kept > _MOST_IDLE_BYTES:
            _idle.pop(id(other), None)
