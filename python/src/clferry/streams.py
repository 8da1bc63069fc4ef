"""Streams over iterators. The library runs on a thread of ours, and calls back from its own."""

from __future__ import annotations

import atexit
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from queue import Empty, Queue
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from .links import Link, link_of
from .memory import plain_dtype

CHUNKS_AHEAD = 2


@dataclass(frozen=True)
class Chunk:
    """Each input has the halo, the items and the halo. Each output is to get the items' results."""

    queue: cl.CommandQueue
    queue_index: int
    first_item: int
    item_count: int
    inputs: list[cl.Buffer]
    outputs: list[cl.Buffer]


class Source:
    """The bytes of arrays whose first axis counts items."""

    def __init__(self, arrays: Iterable[ArrayLike]) -> None:
        self._arrays = iter([arrays] if isinstance(arrays, np.ndarray) else arrays)
        self._rest = memoryview(b"")
        self.item: np.dtype[Any] | None = None

    def item_bytes(self) -> int:
        return 1 if self.item is None else self.item.itemsize

    def advance(self) -> bool:
        for given in self._arrays:
            array = np.ascontiguousarray(given)
            item = np.dtype((plain_dtype(array.dtype), array.shape[1:]))
            if self.item is not None and item != self.item:
                raise ValueError(f"the items of an input were {self.item}, and now are {item}")
            self.item = item
            self._rest = array.reshape(-1).view(np.uint8).data
            if self._rest:
                return True
        return False

    def __call__(self, room: memoryview) -> int:
        with room:
            size = min(len(room), len(self._rest)) if self._rest or self.advance() else 0
            room[:size] = self._rest[:size]
        self._rest = self._rest[size:]
        return size


class Sink:
    def __init__(self, item: DTypeLike) -> None:
        self.item = plain_dtype(item)
        self.results: Queue[NDArray[Any] | None] = Queue(CHUNKS_AHEAD)

    def __call__(self, given: memoryview) -> int:
        result = None
        try:
            with given:
                result = np.frombuffer(bytearray(given), self.item)
        finally:
            self.results.put(result)
        return 0


class Run(threading.Thread):
    def __init__(
        self,
        links: list[Link],
        process: Callable[[Chunk], object],
        sources: list[Source],
        sinks: list[Sink],
        sizes: tuple[int, int],
    ) -> None:
        super().__init__(name="clferry stream", daemon=True)
        self._links, self._process, self._sources, self._sinks = links, process, sources, sinks
        self._sizes = sizes
        self._is_stopping = False
        self.failure: BaseException | None = None

    def _guarded(self, function: Callable[..., int]) -> Callable[..., int | None]:
        def call(*arguments: object) -> int | None:
            try:
                return None if self._is_stopping else function(*arguments)
            except BaseException as failure:
                self.failure = self.failure or failure
                return None

        return call

    def _process_chunk(self, index: int, first: int, count: int, *mems: list[int]) -> int:
        inputs, outputs = ([cl.Buffer.from_int_ptr(mem) for mem in side] for side in mems)
        self._process(Chunk(self._links[index].queue, index, first, count, inputs, outputs))
        return 0

    def run(self) -> None:
        try:
            _native.run_stream(
                [link.native for link in self._links],
                [(source.item_bytes(), self._guarded(source)) for source in self._sources],
                [(sink.item.itemsize, self._guarded(sink)) for sink in self._sinks],
                *self._sizes,
                self._guarded(self._process_chunk),
            )
        except BaseException as failure:
            self.failure = self.failure or failure
        for sink in self._sinks:
            sink.results.put(None)

    def stop(self) -> None:
        self._is_stopping = True
        while self.is_alive():
            for sink in self._sinks:
                try:
                    sink.results.get_nowait()
                except Empty:
                    pass
            self.join(0.001)


def stream(
    queues: Link | cl.CommandQueue | Sequence[Link | cl.CommandQueue],
    process: Callable[[Chunk], object],
    inputs: Sequence[Iterable[ArrayLike]],
    outputs: Sequence[DTypeLike],
    *,
    halo: int = 0,
    chunk_items: int = 0,
) -> Generator[tuple[NDArray[Any], ...], None, None]:
    """Passes items through kernels, and yields the results in order, with an array for each output.

    An input is an array, or yields arrays of any length. An output is the type of an item, such as
    (numpy.float32, 640) for rows. `process` enqueues a chunk's kernels. It and the inputs run on
    other threads. Their exception is raised here, after the results of what came before it.
    """
    if isinstance(inputs, np.ndarray) or not isinstance(inputs, Sequence):
        raise TypeError("inputs must be a list, with an array or an iterable for each input")
    if halo < 0 or chunk_items < 0:
        raise ValueError("halo and chunk_items cannot be negative")
    links = [link_of(queue) for queue in (queues if isinstance(queues, Sequence) else [queues])]
    sources, sinks = [Source(arrays) for arrays in inputs], [Sink(item) for item in outputs]
    for source in sources:
        source.advance()
    run = Run(links, process, sources, sinks, (halo, chunk_items))
    run.start()
    # Its threads must not outlive the interpreter, even if this generator is never closed.
    atexit.register(run.stop)
    try:
        if not sinks:
            run.join()
        while sinks:
            results = []
            for sink in sinks:
                if (result := sink.results.get()) is None:
                    break
                results.append(result)
            if len(results) < len(sinks):
                break
            yield tuple(results)
    finally:
        run.stop()
        atexit.unregister(run.stop)
    if run.failure is not None:
        raise run.failure
