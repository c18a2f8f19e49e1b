"""Thread-local work buffers. They are reused because page faults cost more than a sweep."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

_CACHE_LINE_BYTES = 64
_thread_buffers = threading.local()


@dataclass(slots=True)
class _Buffer:
    """An allocation, and the view of it that was last requested."""

    memory: NDArray[np.uint8]
    shape: tuple[int, ...]
    dtype: type
    view: NDArray[Any]


def get_buffer(name: Hashable, shape: tuple[int, ...], dtype: type = np.float64) -> NDArray[Any]:
    """Return an uninitialized array of `shape` and `dtype`, aligned to a cache line.

    The array is valid until the calling thread requests the same `name` again.
    """
    buffers: dict[Any, _Buffer] = _thread_buffers.__dict__
    buffer = buffers.get(name)
    if buffer is not None and buffer.shape == shape and buffer.dtype is dtype:
        return buffer.view
    byte_count = prod(shape) * np.dtype(dtype).itemsize
    if buffer is None or byte_count >= len(buffer.memory):
        unaligned = np.empty(byte_count * 5 // 4 + 2 * _CACHE_LINE_BYTES, np.uint8)
        memory = unaligned[-unaligned.ctypes.data % _CACHE_LINE_BYTES :]
    else:
        memory = buffer.memory
    view: NDArray[Any] = np.ndarray(shape, dtype, memory)
    buffers[name] = _Buffer(memory, shape, dtype, view)
    return view


def release_buffers() -> None:
    """Free the calling thread's buffers."""
    _thread_buffers.__dict__.clear()
