import itertools
import os
import subprocess
import sys
import threading

import numpy as np
import pytest

import clferry

SOURCE = """
kernel void k(global const int2 *pairs, global const uchar *bytes, global int2 *sums,
              global uchar *same) {
    size_t i = get_global_id(0);
    sums[i] = pairs[i] + pairs[i + 2];
    same[i] = bytes[i + 1];
}"""
PAIRS = np.arange(1, 2001, dtype=np.int32).reshape(1000, 2)
BYTES = np.arange(1000).astype(np.uint8)
OUTPUTS = [(np.int32, 2), np.uint8]


@pytest.fixture
def run(queue, other_queue, build):
    kernels = [build(queue, SOURCE), build(other_queue, SOURCE)]

    def process(chunk):
        kernel = kernels[chunk.queue_index]
        kernel(chunk.queue, (chunk.item_count,), (1,), *chunk.inputs, *chunk.outputs)

    return lambda *inputs: clferry.stream(
        [queue, other_queue], process, inputs, OUTPUTS, halo=1, chunk_items=64
    )


def assert_results(chunks, count):
    sums, same = (np.concatenate(arrays) for arrays in zip(*chunks))
    padded = np.pad(PAIRS, ((1, 1), (0, 0)))
    assert np.array_equal(sums, (padded[:-2] + padded[2:])[:count])
    assert np.array_equal(same, BYTES[:count])


def test_inputs_may_come_in_any_pieces(run):
    pieces = np.split(np.asfortranarray(PAIRS), [0, 1, 1, 70, 500])
    assert_results(list(run(iter(pieces), BYTES)), 1000)
    assert list(run([], [])) == []


def test_an_exception_comes_after_the_results_before_it(run):
    def failing():
        yield PAIRS[:300]
        raise KeyError("the disk is gone")

    chunks = []
    with pytest.raises(KeyError, match="the disk is gone"):
        for chunk in run(failing(), BYTES):
            chunks.append(chunk)
    assert_results(chunks, 299)
    with pytest.raises(clferry.Error, match="ended after 999 items, but input 0 has more"):
        list(run(PAIRS, BYTES[1:]))
    with pytest.raises(ValueError, match="and now are"):
        list(run([PAIRS[:5], PAIRS[5:].astype(float)], BYTES))


def test_an_endless_stream_stops_when_it_is_dropped(run):
    threads = threading.active_count()
    chunks = run(itertools.repeat(PAIRS), itertools.repeat(BYTES))
    assert_results(list(itertools.islice(chunks, 3)), 3 * 64)
    del chunks
    assert threading.active_count() == threads


def test_the_interpreter_may_end_in_the_middle_of_everything(queue):
    script = f"""
import itertools, numpy as np, pyopencl as cl, clferry
platform = next(p for p in cl.get_platforms() if p.name == {queue.device.platform.name!r})
queue = cl.CommandQueue(cl.Context(platform.get_devices()[:1]))
def process(chunk):
    cl.enqueue_copy(chunk.queue, chunk.outputs[0], chunk.inputs[0])
chunks = clferry.stream(queue, process, [itertools.repeat(np.ones(99))], [float], chunk_items=99)
cycle = [clferry.pinned_empty(queue, 4), clferry.CoherentArray(4).device(queue), chunks]
cycle += [cycle, cycle[1].__enter__(), clferry.to_device(queue, np.ones(4), async_=True)]
print(next(chunks)[0].sum())
"""
    # Khronos's loader cuts OCL_ICD_FILENAMES short in place, but Python has a copy.
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=os.environ
    )
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, "99.0\n", "")
