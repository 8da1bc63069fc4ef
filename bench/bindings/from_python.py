"""The Python package against PyOpenCL alone, and against the C library's own calls.

usage: from_python.py LIBCLFERRY_SO; PYOPENCL_CTX chooses the device
"""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import pyopencl as cl
import pyopencl.array

import clferry

WORDS, LAUNCHES, BATCH, REPEATS = 64 << 20, 10_000, 100, 9


def medians(variants: list[Callable[[], object]], verify: Callable[[object], bool]) -> list[float]:
    """Of interleaved runs in rotating order, after one to warm up."""
    times: list[list[float]] = [[] for _ in variants]
    for repeat in range(REPEATS + 1):
        for turn in range(len(variants)):
            index = (turn + repeat) % len(variants)
            start = time.perf_counter()
            result = variants[index]()
            times[index].append(time.perf_counter() - start)
            if not verify(result):
                sys.exit("a result is wrong")
            del result  # or the next one would pay for freeing it
    return [statistics.median(own[1:]) for own in times]


def round_trips(queue: cl.CommandQueue, library: ctypes.CDLL) -> None:
    values = np.arange(1, WORDS + 1, dtype=np.uint32)
    link = ctypes.c_void_p()
    library.ferry_link_create(ctypes.c_void_p(queue.int_ptr), None, ctypes.byref(link))

    def with_c() -> object:
        buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, values.nbytes)
        result = np.empty_like(values)
        for call, host in [(library.ferry_write, values), (library.ferry_read, result)]:
            call(link, ctypes.c_void_p(buffer.int_ptr), 1, ctypes.c_size_t(0),
                 ctypes.c_size_t(host.nbytes), ctypes.c_void_p(host.ctypes.data), 0, None, None)
        return result

    plain, ours, in_c = medians(
        [
            lambda: cl.array.to_device(queue, values).get(),
            lambda: clferry.get(clferry.to_device(queue, values)),
            with_c,
        ],
        lambda result: np.array_equal(np.asarray(result), values),
    )
    library.ferry_link_destroy(link)
    print(f"256 MiB to the device and back: {ours * 1e3:.0f} ms; {plain / ours:.2f} times the "
          f"speed of PyOpenCL (GPU target 4), {in_c / ours:.2f} of the C library's (target 0.95)")


def launches(queue: cl.CommandQueue) -> None:
    source = "kernel void k(global uint *count, uint step) { *count += step; }"
    kernel = cl.Program(queue.context, source).build().k
    kernel.set_scalar_arg_dtypes([None, np.uint32])  # PyOpenCL's fastest way to launch
    plain = cl.array.zeros(queue, 1, np.uint32)
    buffer, coherent, step = plain.data, clferry.CoherentArray(1, np.uint32), np.uint32(1)

    def with_pyopencl() -> object:
        for _ in range(LAUNCHES // BATCH):
            for _ in range(BATCH):
                kernel(queue, (1,), None, buffer, step)
            queue.finish()
        return plain.get()[0]

    def with_clferry() -> object:
        for _ in range(LAUNCHES // BATCH):
            for _ in range(BATCH):
                clferry.launch(queue, kernel, (1,), None, clferry.InOut(coherent), step)
            queue.finish()
        return coherent.get()[0]

    totals = iter(LAUNCHES * (1 + run // 2) for run in range(2 * REPEATS + 2))
    theirs, ours = medians([with_pyopencl, with_clferry], lambda count: count == next(totals))
    print(f"A tiny launch: {ours / LAUNCHES * 1e6:.1f} us; {ours / theirs:.2f} times PyOpenCL's "
          "(target at most 1.2)")


if __name__ == "__main__":
    on = cl.CommandQueue(cl.create_some_context(interactive=False))
    print(on.device.name)
    round_trips(on, ctypes.CDLL(sys.argv[1]))
    launches(on)
