import gc
import itertools
import random

import numpy as np
import pyopencl as cl
import pytest

import clferry
from clferry import In, InOut, Out

ADD = "kernel void k(global int *a, int n) { a[get_global_id(0)] += n; }"
ROWS_AROUND = """
kernel void k(global const int *in, global int *out, local int *unused, global int *absent) {
    size_t x = get_global_id(0), y = get_global_id(1), width = get_global_size(0);
    out[y * width + x] = in[y * width + x] + in[(y + 2) * width + x] + !!absent;
}"""


def random_index(chance, side):
    first = chance.randrange(side)
    return chance.choice([first, first - side, slice(first, chance.randint(first + 1, side + 1))])


@pytest.mark.parametrize("shape", [(40,), (7, 9), (4, 5, 6)])
def test_slices_on_two_contexts_agree_with_numpy(queue, other_queue, build, shape):
    chance = random.Random(1)
    kernels = {place: build(place, ADD) for place in (queue, other_queue)}
    model = np.arange(np.prod(shape), dtype=np.int32).reshape(shape)
    array = clferry.CoherentArray.from_numpy(model)
    for step in range(60):
        key = tuple(random_index(chance, side) for side in shape[: chance.randint(1, len(shape))])
        key = (..., key[0]) if step % 7 == 0 else key
        assert np.array_equal(array[key].get(), model[key])
        if step % 3:
            place = chance.choice([queue, other_queue])
            for _ in range(chance.randint(1, 2)):
                clferry.launch(place, kernels[place], (model[key].size,), (1,),
                               InOut(array[key].tile()), np.int32(step))
                model[key] += step
        else:
            array[key] = model[key] = step
    assert np.array_equal(array, model)


def test_a_tile_has_its_halo_and_zeros_beyond(queue, build):
    values = np.arange(1, 49, dtype=np.int32).reshape(6, 8)
    grid = clferry.CoherentArray.from_numpy(values)
    left = grid[:, :4]
    event = clferry.launch(queue, build(queue, ROWS_AROUND), (4, 6), None, In(left.tile((1, 0))),
                           Out(left.tile()), cl.LocalMemory(16), None)
    assert isinstance(event, cl.Event)
    assert grid.stats()["host_to_device_bytes"] == values.nbytes // 2
    padded = np.pad(values[:, :4], ((1, 1), (0, 0)))
    values[:, :4] = padded[:-2] + padded[2:]
    assert np.array_equal(grid.get(), values)


def test_blocks_hold_the_array_and_conflict_by_name(queue):
    array = clferry.CoherentArray((4, 4), np.int32, name="grid")
    with array[1].tile().device(queue, "overwrite") as row:
        cl.enqueue_fill_buffer(queue, row, np.int32(7), 0, row.size)
        with pytest.raises(clferry.Error, match=r'"grid": the host cannot .* \(0-3, 1-1\)'):
            array.get()
        with array[2:, 1].host("write") as column:
            column += 5
    with array.host() as view:
        assert view.tolist() == [[0] * 4, [7] * 4, [0, 5, 0, 0], [0, 5, 0, 0]]
        with pytest.raises(ValueError):
            view.flags.writeable = True


def test_an_exception_leaves_the_array_as_it_was(queue):
    array = clferry.CoherentArray.from_numpy([1, 2, 3])
    with pytest.raises(ZeroDivisionError), array.host("write") as values:
        values[:] = 9
        raise ZeroDivisionError
    with pytest.raises(ZeroDivisionError), array.tile(1).device(queue, "overwrite"):
        raise ZeroDivisionError
    with pytest.raises(ValueError):
        array[:] = [4, 5]
    assert array.get().tolist() == [1, 2, 3]


def test_views_that_outlive_their_block_change_nothing(queue, build):
    array = clferry.CoherentArray(8, np.int32)
    with array.host("overwrite") as values:
        values[:] = 1
        part, raw = values[2:], memoryview(values)
    part[:] = raw[0] = 100
    clferry.launch(queue, build(queue, ADD), (8,), None, InOut(array), np.int32(1))
    assert array.get().tolist() == [2] * 8


def test_objects_may_go_in_any_order(queue, build):
    kernel = build(queue, ADD)
    for order in itertools.permutations(["link", "array", "view", "buffer"]):
        link, array = clferry.Link(queue), clferry.CoherentArray(4096, np.int32)
        clferry.launch(link, kernel, (4096,), (1,), InOut(array), np.int32(3))
        with array.host() as view, array.device(link) as buffer:
            kept = {"link": link, "array": array, "view": view, "buffer": buffer}
        del link, array, view, buffer
        for name in order:
            del kept[name]
            gc.collect(0)
            assert "view" not in kept or kept["view"][-1] == 3
            if "buffer" in kept:
                last = np.zeros(1, np.int32)
                cl.enqueue_copy(queue, last, kept["buffer"], src_offset=4 * 4095)
                assert last[0] == 3


def test_a_sub_buffer_outlives_its_array(queue):
    array = clferry.CoherentArray.from_numpy(np.arange(1, 4097, dtype=np.int32))
    with array.device(queue) as buffer:
        part = buffer.get_sub_region(0, 16)
    del array, buffer
    gc.collect()
    values = np.zeros(4, np.int32)
    cl.enqueue_copy(queue, values, part)
    assert values.tolist() == [1, 2, 3, 4]


def test_mistakes_are_refused_by_name(queue, build):
    array, kernel = clferry.CoherentArray((4, 4), np.int32), build(queue, ADD)

    def launch(*arguments, size=(4,), group=None):
        return lambda: clferry.launch(queue, kernel, size, group, *arguments)

    for error, text, call in [
        (TypeError, "argument 0 .* In, Out or InOut", launch(array, np.int32(1))),
        (TypeError, "argument 1 .* numpy.int32", launch(In(array), 1)),
        (TypeError, "ndarray", launch(np.zeros(4), np.int32(1))),
        (clferry.Error, "takes 2 arguments", launch(In(array))),
        (clferry.Error, "no work-items", launch(In(array), np.int32(1), size=(4, 0))),
        (ValueError, "negative", launch(size=(-4,))),
        (ValueError, "same dimensions", launch(group=(1, 1))),
        (IndexError, "step", lambda: array[::2]),
        (IndexError, "out of range", lambda: array[4]),
        (IndexError, "empty", lambda: array[2:2]),
        (IndexError, "too many", lambda: array[1][1, 1]),
        (ValueError, "negative", lambda: array.tile(-1)),
        (ValueError, "expected read", lambda: array.host("rw").__enter__()),
        (ValueError, "1 to 3", lambda: clferry.CoherentArray((2, 2, 2, 2))),
        (TypeError, "Python objects", lambda: clferry.CoherentArray(2, object)),
    ]:
        with pytest.raises(error, match=text):
            call()
