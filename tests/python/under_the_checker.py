"""What plugin.sh runs under `clferry check pytest`."""

import numpy as np
import pyopencl as cl
import pytest


def fill(queue, build, items):
    kernel = build(queue, "kernel void fill(global int *a) { a[get_global_id(0)] = 1; }")
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, 4 * 8)
    kernel(queue, (items,), (1,), buffer)
    result = np.empty(8, np.int32)
    cl.enqueue_copy(queue, result, buffer)
    assert result.all()


def test_without_opencl():
    pass


@pytest.mark.parametrize("items", [8, 9, 10, 8], ids=["first", "second", "repeated", "last"])
def test_fill(queue, build, items):
    fill(queue, build, items)


def test_that_fails_anyway(queue, build):
    fill(queue, build, 9)
    assert not "by itself"


@pytest.fixture
def overrun_at_the_end(queue, build):
    yield
    fill(queue, build, 9)


def test_teardown(overrun_at_the_end):
    pass
