"""Pinned arrays and pooled buffers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np
import pyopencl as cl
from numpy.typing import DTypeLike, NDArray

from .links import Link, link_of


def plain_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    result = np.dtype(dtype)
    if result.hasobject:
        raise TypeError(f"a device cannot use the Python objects in arrays of {result}")
    return result


def layout_of(
    shape: SupportsIndex | Sequence[SupportsIndex], dtype: DTypeLike
) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """The shape and the type that NumPy would give such an array."""
    element = plain_dtype(dtype)
    return (*np.broadcast_shapes(shape), *element.shape), element.base


def pinned_empty(
    queue: Link | cl.CommandQueue,
    shape: SupportsIndex | Sequence[SupportsIndex],
    dtype: DTypeLike = float,
    order: Literal["C", "F"] = "C",
) -> NDArray[Any]:
    """As numpy.empty, in memory that moves to and from the device with no copy on the CPU."""
    sides, element = layout_of(shape, dtype)
    memory = link_of(queue).native.allocate_pinned(max(math.prod(sides) * element.itemsize, 1))
    return np.ndarray(sides, element, memory, order=order)


class PooledAllocator:
    """An allocator for pyopencl.array. It reuses memory once no command of any queue needs it."""

    def __init__(self, queue: Link | cl.CommandQueue) -> None:
        self.link = link_of(queue)

    def __call__(self, size: int) -> cl.Buffer | None:
        if size == 0:
            return None
        return cl.Buffer.from_int_ptr(self.link.native.allocate_pooled(size), retain=False)
