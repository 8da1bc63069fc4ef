"""Smooths a signal that comes from a generator in pieces of any length, in bounded memory."""

import sys
from collections.abc import Iterator

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

import clferry

SOURCE = """
kernel void smooth(global const float *in, global float *out, int window)
{
    float sum = 0;
    for (int i = 0; i < window; i++)
        sum += in[get_global_id(0) + i];
    out[get_global_id(0)] = sum / window;
}
"""
HALO, WINDOW = 4, 9


def signal() -> Iterator[NDArray[np.float32]]:
    chance = np.random.default_rng(1)
    for _ in range(20):
        yield chance.random(int(chance.integers(200_000)), np.float32)


def main() -> int:
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    kernel = cl.Program(queue.context, SOURCE).build().smooth

    def smooth(chunk: clferry.Chunk) -> None:
        arguments = (*chunk.inputs, *chunk.outputs, np.int32(WINDOW))
        kernel(chunk.queue, (chunk.item_count,), None, *arguments)

    pieces = clferry.stream(queue, smooth, [signal()], [np.float32], halo=HALO, chunk_items=1 << 18)
    result = np.concatenate([piece for (piece,) in pieces])

    wanted = np.convolve(np.concatenate(list(signal())), np.full(WINDOW, 1 / WINDOW), "same")
    is_right = np.allclose(result, wanted, atol=1e-5)
    print(f"{result.size} samples; NumPy's result", "agrees." if is_right else "DIFFERS.")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
