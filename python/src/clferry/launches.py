"""Launching a kernel on coherent arrays."""

from __future__ import annotations

import struct
from collections.abc import Sequence

import numpy as np
import pyopencl as cl
import pyopencl.array

from . import _native
from .arrays import Box
from .links import Link, address_of, link_of
from .memory import plain_dtype


def In(box: Box) -> _native.Use:
    """The kernel only reads it."""
    return box.reading


def InOut(box: Box) -> _native.Use:
    """The kernel reads and writes it, or writes only some of it."""
    return box.writing


def Out(box: Box) -> _native.Use:
    """The kernel writes every element, and reads none that it has not written."""
    return box.overwriting


def convert(argument: object, index: int) -> bytes | int:
    """The bytes of a value, or the size of local memory."""
    if isinstance(argument, cl.array.Array):
        argument = argument.data
    if isinstance(argument, (cl.MemoryObjectHolder, cl.Sampler)):
        return struct.pack("P", argument.int_ptr)
    if isinstance(argument, cl.LocalMemory):
        return int(argument.size)
    if isinstance(argument, (np.generic, np.ndarray)) and argument.ndim == 0:
        plain_dtype(argument.dtype)
        return argument.tobytes()
    if isinstance(argument, bytes):
        return argument
    if argument is None:
        return struct.pack("P", 0)
    if isinstance(argument, Box):
        advice = "wrap it in In, Out or InOut"
    elif isinstance(argument, (int, float)):
        advice = "give it the kernel's type, as with numpy.int32"
    else:
        advice = "a kernel takes coherent arrays, buffers, images, samplers and NumPy's scalars"
    raise TypeError(f"argument {index} is of type {type(argument).__name__}: {advice}")


def launch(
    queue: Link | cl.CommandQueue,
    kernel: cl.Kernel,
    global_size: Sequence[int],
    local_size: Sequence[int] | None,
    *args: object,
    global_offset: Sequence[int] | None = None,
) -> cl.Event:
    """As calling the kernel, with In, Out and InOut among its arguments."""
    event = _native.launch(
        link_of(queue).native,
        address_of(kernel, cl.Kernel, "the kernel"),
        global_size,
        local_size,
        global_offset,
        args,
        convert,
    )
    return cl.Event.from_int_ptr(event, False)
