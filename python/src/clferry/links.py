"""A link joins the library to a command queue."""

from __future__ import annotations

import pyopencl as cl

from . import _native


class Link:
    """Needed only for its options: a queue serves wherever a link does, and gets one by itself."""

    def __init__(
        self,
        queue: cl.CommandQueue,
        *,
        name: str | None = None,
        path: str = "auto",
        device_budget: int = 0,
    ) -> None:
        address = address_of(queue, cl.CommandQueue, "the queue")
        self.native = _native.Link(address, name, path, device_budget)
        # An object of its own, so that a queue which keeps its link is in no cycle.
        self.queue: cl.CommandQueue = cl.CommandQueue.from_int_ptr(address)

    def finish(self) -> None:
        """Waits for the queue, and raises the error of a transfer that failed in the background."""
        self.native.finish()

    def trim(self) -> None:
        """Gives back idle pinned memory and pooled buffers."""
        self.native.trim()

    def stats(self) -> dict[str, int]:
        return self.native.stats()


def address_of(handle: object, kind: type | tuple[type, ...], role: str) -> int:
    """Any object with an int_ptr would do for the library, and crash it."""
    if not isinstance(handle, kind):
        wanted = kind[0] if isinstance(kind, tuple) else kind
        raise TypeError(f"{role} must be a pyopencl.{wanted.__name__}, not {type(handle).__name__}")
    address: int = handle.int_ptr  # type: ignore[attr-defined]
    return address


def link_of(queue: Link | cl.CommandQueue) -> Link:
    if isinstance(queue, Link):
        return queue
    link: Link | None = getattr(queue, "_clferry_link", None)
    if link is None:
        link = queue._clferry_link = Link(queue)
    return link
