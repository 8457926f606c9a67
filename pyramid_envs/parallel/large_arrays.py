"""Large arrays in memory that earlier ones have finished with.

The allocator hands large blocks back to the system, and fresh pages can cost more than the work
that fills them. A block is reused only once its array and every view of it are gone.
"""

import math
import weakref
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pyramid_envs.parallel.hardware import total_memory

LARGE = 2**20  # bytes; for less, the bookkeeping costs more than it saves
MOST_IDLE = 2**30  # bytes kept, and at most a sixteenth of the memory
MOST_BLOCKS = 64

# By their ids, oldest first. Any thread or collection may add one, so each step on it is atomic.
_idle: dict[int, NDArray[np.uint8]] = {}


def reused_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """`np.empty`, for an array that may be large and is made again and again."""
    size = int(math.prod(shape)) * np.dtype(dtype).itemsize
    if size < LARGE:
        return np.empty(shape, dtype)
    step = 1 << size.bit_length() - 3  # so that sizes within about a fifth share their blocks
    block = _take(-(-size // step) * step)
    lent = np.frombuffer(block.data, np.uint8, size)  # every view has this as its base
    weakref.finalize(lent, _keep, block)
    return lent.view(dtype).reshape(shape)


def converted(array: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """`array.astype(dtype, copy=False)`, in reused memory."""
    if array.dtype == dtype:
        return array
    result = reused_empty(array.shape, dtype)
    result[...] = array
    return result


def _take(size: int) -> NDArray[np.uint8]:
    for key, block in reversed(_idle.copy().items()):
        if block.size == size and _idle.pop(key, None) is not None:
            return block
    return np.empty(size, np.uint8)


def _keep(block: NDArray[np.uint8]) -> None:
    _idle[id(block)] = block
    room = min(MOST_IDLE, total_memory() / 16)
    for newer, (key, kept) in enumerate(reversed(_idle.copy().items())):
        if kept.size > room or newer >= MOST_BLOCKS:
            _idle.pop(key, None)
        else:
            room -= kept.size
