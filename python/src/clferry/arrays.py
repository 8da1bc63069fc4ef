"""Coherent arrays: one array, usable from the host and from any queue of any context."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, Literal, SupportsIndex

import numpy as np
import pyopencl as cl
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from .links import Link, link_of
from .memory import layout_of

Access = Literal["read", "write", "overwrite"]
ACCESSES = {"read": 1, "write": 2, "overwrite": 3}


def sides_of(values: Sequence[int]) -> list[int]:
    """NumPy's last axis is the library's first."""
    return [*reversed(values), 0, 0, 0][:3]


def span_of(index: Any, span: range) -> range:
    if not isinstance(index, slice):
        first = span[operator.index(index)]
        return range(first, first + 1)
    if span[index].step != 1:
        raise IndexError(f"a box has no gaps, but {index} has a step")
    return span[index]


class Box:
    """Part of a coherent array, made by slicing it."""

    def __init__(
        self,
        array: _native.Part,
        dtype: np.dtype[Any],
        strides: Sequence[int],
        spans: Sequence[range],
        axes: Sequence[int],
        halo: Sequence[int] = (),
        is_tile: bool = False,
    ) -> None:
        self.dtype = dtype
        self.shape = tuple(len(spans[axis]) for axis in axes)
        self._strides = strides
        self._spans = spans
        self._axes = axes  # of the array, that no whole number has indexed
        origin, extent = [span.start for span in spans], [len(span) for span in spans]
        if 0 in extent:
            raise IndexError(f"the box of {tuple(extent)} elements is empty")
        self.native = array.narrowed(sides_of(origin), sides_of(extent), sides_of(halo), is_tile)

    # Making one costs a tenth of a tiny launch.
    @cached_property
    def reading(self) -> _native.Use:
        return self.native.use(ACCESSES["read"])

    @cached_property
    def writing(self) -> _native.Use:
        return self.native.use(ACCESSES["write"])

    @cached_property
    def overwriting(self) -> _native.Use:
        return self.native.use(ACCESSES["overwrite"])

    def __getitem__(self, key: Any) -> Box:
        indices = list(key) if isinstance(key, tuple) else [key]
        places = [place for place, index in enumerate(indices) if index is ...] or [len(indices)]
        before, after = indices[: places[0]], indices[places[0] + 1:]
        missing = len(self._axes) - len(before) - len(after)
        if missing < 0:
            raise IndexError(f"{key} has too many indices for the shape {self.shape}")
        spans, axes = list(self._spans), []
        for axis, index in zip(self._axes, before + [slice(None)] * missing + after):
            spans[axis] = span_of(index, spans[axis])
            axes += [axis] if isinstance(index, slice) else []
        return Box(self.native, self.dtype, self._strides, spans, axes)

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        self[key].set(values)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("only host() gives a coherent array with no copy")
        return np.asarray(self.get(), dtype)

    def with_halo(self, halo: int | Sequence[int]) -> Box:
        """For a device that also reads so many elements around it, along each axis."""
        return self._for_device(halo, False)

    def tile(self, halo: int | Sequence[int] = 0) -> Box:
        """The same, but a device has only those elements, packed. Beyond the array they are 0."""
        return self._for_device(halo, True)

    def _for_device(self, halo: int | Sequence[int], is_tile: bool) -> Box:
        sides = [0] * len(self._spans)
        for axis, side in zip(self._axes, np.broadcast_to(halo, len(self._axes))):
            if side < 0:
                raise ValueError(f"the halo {halo} is negative")
            sides[axis] = operator.index(side)
        return Box(self.native, self.dtype, self._strides, self._spans, self._axes, sides, is_tile)

    def _hold(self, access: Access, link: _native.Link | None) -> _native.Hold:
        if access not in ACCESSES:
            raise ValueError(f"the access is {access!r}; expected read, write or overwrite")
        return _native.Hold(self.native.use(ACCESSES[access]), link)

    @contextmanager
    def _in_place(self, access: Access) -> Iterator[NDArray[Any]]:
        hold = self._hold(access, None)
        was_used = False
        try:
            strides = [self._strides[axis] for axis in self._axes]
            size = sum((side - 1) * stride for side, stride in zip(self.shape, strides))
            memory = hold.memory(size + self.dtype.itemsize)
            yield np.ndarray(self.shape, self.dtype, memory, strides=strides)
            was_used = True
        finally:
            hold.end(was_used)

    @contextmanager
    def host(self, access: Access = "read") -> Iterator[NDArray[Any]]:
        """Holds it for the block, and gives it as a NumPy array.

        What is to be written is a copy, which is stored if the block ends without an exception. So
        no view of it can change the array afterwards.
        """
        with self._in_place(access) as view:
            if access == "read":
                yield view
                return
            values = view.copy() if access == "write" else np.zeros(view.shape, view.dtype)
            yield values
            view[...] = values

    @contextmanager
    def device(self, queue: Link | cl.CommandQueue, access: Access = "read") -> Iterator[cl.Buffer]:
        """Holds it for the commands that the block puts on the queue.

        The buffer has the whole array, unless this is a tile.
        """
        hold = self._hold(access, link_of(queue).native)
        try:
            yield cl.Buffer.from_int_ptr(hold.mem())
        except BaseException:
            # Bytes that were not fetched must not pass for the result.
            hold.end(access != "overwrite")
            raise
        hold.end(True)

    def get(self) -> NDArray[Any]:
        with self._in_place("read") as view:
            return view.copy()

    def set(self, values: ArrayLike) -> None:
        """As NumPy's assignment, with its broadcasting."""
        converted = np.broadcast_to(np.asarray(values, self.dtype), self.shape)
        with self._in_place("overwrite") as view:
            view[...] = converted

    def prefetch(self, queue: Link | cl.CommandQueue | None = None) -> None:
        """Starts moving it to the queue's device, or to the host."""
        self.native.prefetch(None if queue is None else link_of(queue).native)


class CoherentArray(Box):
    """Zeros, in one to three dimensions. Only stale elements ever move."""

    def __init__(
        self,
        shape: SupportsIndex | Sequence[SupportsIndex],
        dtype: DTypeLike = float,
        *,
        name: str | None = None,
    ) -> None:
        sides, element = layout_of(shape, dtype)
        if not 1 <= len(sides) <= 3 or 0 in sides:
            raise ValueError(f"a coherent array has 1 to 3 sides that are not 0, unlike {sides}")
        strides = [element.itemsize]
        for side in sides[:0:-1]:
            strides.insert(0, strides[0] * side)
        array = _native.Part(element.itemsize, sides_of(sides), name)
        super().__init__(array, element, strides, [range(n) for n in sides], range(len(sides)))

    @classmethod
    def from_numpy(cls, values: ArrayLike, *, name: str | None = None) -> CoherentArray:
        """With a copy of the values."""
        given = np.asarray(values)
        array = cls(given.shape, given.dtype, name=name)
        array.set(given)
        return array

    def stats(self) -> dict[str, int | str]:
        return self.native.stats()
