"""Fast equivalents of PyOpenCL's transfers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyopencl as cl
import pyopencl.array
from numpy.typing import NDArray

from .links import Link, address_of, link_of
from .memory import plain_dtype

BUFFERS = (cl.Buffer, cl._cl.PooledBuffer)
OF_PYOPENCL = (cl.MemoryObjectHolder, cl.SVMPointer, cl.array.Array)


def addresses_of(events: Sequence[cl.Event] | None) -> list[int]:
    return [address_of(event, cl.Event, "what is waited for") for event in events or ()]


def has_bytes(host: Any) -> bool:
    if isinstance(host, OF_PYOPENCL):
        return False
    if isinstance(host, (np.ndarray, np.generic)):
        plain_dtype(host.dtype)
        return host.nbytes > 0
    return memoryview(host).nbytes > 0


def enqueue_copy(
    queue: Link | cl.CommandQueue,
    dest: Any,
    src: Any,
    *,
    src_queue: Link | cl.CommandQueue | None = None,
    **options: Any,
) -> cl.Event:
    """As pyopencl.enqueue_copy, which is given the rectangles, the images and SVM.

    With `src_queue` it copies between buffers of any two contexts. The host's array of a copy that
    does not block is kept alive, whatever becomes of the event.
    """
    link = link_of(queue)
    if src_queue is not None:
        return copy_across(link, dest, link_of(src_queue), src, **options)
    is_write = isinstance(dest, BUFFERS)
    device, host, offset = (dest, src, "dst_offset") if is_write else (src, dest, "src_offset")
    if not (
        isinstance(device, BUFFERS)
        and has_bytes(host)
        and options.keys() <= {offset, "is_blocking", "wait_for"}
    ):
        return cl.enqueue_copy(link.queue, dest, src, **options)
    event = link.native.transfer(
        is_write,
        device.int_ptr,
        host,
        options.get(offset, 0),
        options.get("is_blocking", True),
        addresses_of(options.get("wait_for")),
    )
    return cl.Event.from_int_ptr(event, retain=False)


def copy_across(
    link: Link,
    dest: cl.Buffer,
    src_link: Link,
    src: cl.Buffer,
    byte_count: int | None = None,
    dst_offset: int = 0,
    src_offset: int = 0,
    wait_for: Sequence[cl.Event] | None = None,
) -> cl.Event:
    to, source = address_of(dest, BUFFERS, "dest"), address_of(src, BUFFERS, "src")
    if byte_count is None:
        byte_count = max(min(dest.size - dst_offset, src.size - src_offset), 0)
    event = link.native.copy(
        to, dst_offset, src_link.native, source, src_offset, byte_count, addresses_of(wait_for)
    )
    return cl.Event.from_int_ptr(event, retain=False)


def to_device(
    queue: Link | cl.CommandQueue,
    ary: NDArray[Any],
    allocator: Callable[[int], Any] | None = None,
    async_: bool = False,
) -> cl.array.Array:
    """As pyopencl.array.to_device. An array that is strided is packed first."""
    link = link_of(queue)
    host = np.asarray(ary)
    plain_dtype(host.dtype)
    if not host.flags.forc:
        host = np.ascontiguousarray(host)
    # The caller's own queue object, which has the link for later calls.
    own = link.queue if queue is link else queue
    order = "C" if host.flags.c_contiguous else "F"
    array = cl.array.Array(own, host.shape, host.dtype, order, allocator)
    if host.size:
        array.add_event(enqueue_copy(link, array.base_data, host, is_blocking=not async_))
    return array


def get(
    array: cl.array.Array,
    queue: Link | cl.CommandQueue | None = None,
    ary: NDArray[Any] | None = None,
) -> NDArray[Any]:
    """As pyopencl.array.Array.get. `ary` may be strided, but needs the same shape and type."""
    if queue is None and array.queue is None:
        raise ValueError("the array has no queue, so one must be given")
    if not array.flags.forc:
        raise ValueError(f"the device's array is strided, by {array.strides}; get all of it")
    if ary is not None and (ary.shape, ary.dtype) != (array.shape, array.dtype):
        raise ValueError(
            f"the device has {array.shape} of {array.dtype}, but ary is {ary.shape} of {ary.dtype}"
        )
    if ary is not None and not ary.flags.writeable:
        raise ValueError("ary is read-only")
    in_rows = array.flags.c_contiguous
    if ary is not None and (ary.flags.c_contiguous if in_rows else ary.flags.f_contiguous):
        host = ary
    else:
        host = np.empty(array.shape, array.dtype, "C" if in_rows else "F")
    if host.size:
        queue = array.queue if queue is None else queue
        enqueue_copy(queue, host, array.base_data, src_offset=array.offset, wait_for=array.events)
    if ary is None or ary is host:
        return host
    ary[...] = host
    return ary
