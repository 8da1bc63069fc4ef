import gc
import threading
import weakref

import numpy as np
import pyopencl as cl
import pyopencl.array
import pytest

import clferry

VALUES = np.arange(1, 61, dtype=np.int32).reshape(6, 10)


def read_only(values):
    view = values.view()
    view.flags.writeable = False
    return view


@pytest.mark.parametrize(
    "values",
    [
        VALUES, VALUES.T, VALUES[::2, 1:], VALUES[::-1], read_only(VALUES), VALUES[:0],
        np.array(2.5), VALUES.view("i4,f4"), VALUES.view("M8[s]"),
    ],
    ids="rows columns strided reversed read-only empty scalar records dates".split(),
)
def test_any_array_goes_there_and_back(queue, values):
    array = clferry.to_device(queue, values)
    assert isinstance(array, cl.array.Array)
    result = clferry.get(array)
    assert (result.shape, result.dtype) == (values.shape, values.dtype)
    assert np.array_equal(result, values)
    if values.dtype == np.int32:
        assert np.array_equal(array.get(), values)


def test_large_arrays_take_the_path_of_the_link(queue):
    link = clferry.Link(queue, path="staged")
    values = np.arange(3 << 18, dtype=np.int32)
    assert np.array_equal(clferry.get(clferry.to_device(link, values), link), values)
    assert link.stats()["staged_bytes_moved"] == 2 * values.nbytes


def test_get_takes_part_of_an_array_and_fills_a_strided_one(queue):
    array = clferry.to_device(queue, VALUES)
    into = np.zeros((4, 20), np.int32)
    assert clferry.get(array[2:], ary=into[:, ::2]).base is into
    assert np.array_equal(into[:, ::2], VALUES[2:]) and not into[:, 1::2].any()


def test_what_cannot_work_is_refused_by_name(queue):
    array, fixed = clferry.to_device(queue, VALUES), read_only(VALUES)
    for error, text, call in [
        (ValueError, "read-only", lambda: clferry.get(array, ary=fixed)),
        (ValueError, r"ary is \(10, 6\)", lambda: clferry.get(array, ary=VALUES.T.copy())),
        (ValueError, "strided", lambda: clferry.get(array[:, 1:])),
        (ValueError, "read-only", lambda: clferry.enqueue_copy(queue, fixed, array.data)),
        (ValueError, "contiguous", lambda: clferry.enqueue_copy(queue, array.data, VALUES[:, ::2])),
        (TypeError, "Python objects", lambda: clferry.to_device(queue, VALUES.astype(object))),
        (TypeError, "objects", lambda: clferry.enqueue_copy(queue, np.empty(2, "O"), array.data)),
        (TypeError, "CommandQueue, not Context", lambda: clferry.to_device(queue.context, VALUES)),
        (ValueError, "no path", lambda: clferry.Link(queue, path="quick")),
    ]:
        with pytest.raises(error, match=text):
            call()
    with pytest.raises(clferry.Error, match="240 bytes at offset 4 pass the end") as raised:
        clferry.enqueue_copy(queue, array.data, VALUES, dst_offset=4)
    assert raised.value.code == cl.status_code.INVALID_VALUE


def test_copies_between_contexts_and_of_images(queue, other_queue):
    near = clferry.to_device(queue, VALUES)
    far = cl.array.empty(other_queue, 50, np.int32)
    clferry.enqueue_copy(other_queue, far.data, near.data, src_queue=queue, src_offset=40).wait()
    assert np.array_equal(far.get(), VALUES[1:].ravel())

    pixels = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
    make_image = getattr(cl, "create_image", cl.Image)
    image = make_image(queue.context, cl.mem_flags.READ_WRITE, pixels, shape=(10, 6))
    result = np.empty_like(VALUES)
    clferry.enqueue_copy(queue, image, VALUES, origin=(0, 0), region=(10, 6))
    clferry.enqueue_copy(queue, result, image, origin=(0, 0), region=(10, 6))
    assert np.array_equal(result, VALUES)


def test_a_transfer_keeps_its_array_until_it_ends(queue):
    link = clferry.Link(queue)
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE, VALUES.nbytes)
    gate = cl.UserEvent(queue.context)
    values = VALUES.copy()
    alive = weakref.ref(values)
    event = clferry.enqueue_copy(link, buffer, values, is_blocking=False, wait_for=[gate])
    del values
    gc.collect()
    was_kept = alive() is not None
    gate.set_status(cl.command_execution_status.COMPLETE)
    del event
    link.finish()
    assert was_kept and alive() is None
    result = bytearray(VALUES.nbytes)
    clferry.enqueue_copy(link, result, buffer)
    assert result == VALUES.tobytes()


def test_other_threads_run_while_it_waits(queue):
    array = clferry.to_device(queue, VALUES)
    gate = cl.UserEvent(queue.context)
    array.add_event(gate)
    opener = threading.Timer(0.05, gate.set_status, [cl.command_execution_status.COMPLETE])
    opener.start()
    assert np.array_equal(clferry.get(array), VALUES)
    opener.join()


def test_pinned_memory_outlives_its_link(queue):
    link = clferry.Link(queue)
    pinned = clferry.pinned_empty(link, VALUES.shape, np.int32)
    pinned[...] = VALUES
    array = clferry.to_device(link, pinned)
    moved = link.stats()["pinned_bytes_moved"]
    assert moved == (0 if queue.device.platform.name == "rusticl" else VALUES.nbytes)
    row = pinned[3]
    del link, pinned
    gc.collect()
    row += 1
    assert np.array_equal(row, clferry.get(array, queue)[3] + 1)


def test_the_pool_reuses_only_what_no_queue_needs(queue):
    pool = clferry.PooledAllocator(queue)
    beside = cl.CommandQueue(queue.context)
    first = clferry.to_device(queue, VALUES, pool)
    assert np.array_equal(first.get(), VALUES)
    gate = cl.UserEvent(queue.context)
    second = cl.array.empty(queue, VALUES.shape, np.int32, allocator=pool)
    result = np.zeros_like(VALUES)
    read = cl.enqueue_copy(beside, result, first.data, wait_for=[gate], is_blocking=False)
    gate.set_status(cl.command_execution_status.COMPLETE)
    del first
    for _ in range(20):
        second = clferry.to_device(queue, -VALUES, pool)
        queue.finish()
    read.wait()
    assert np.array_equal(result, VALUES) and np.array_equal(second.get(), -VALUES)
    assert pool.link.stats()["pool_hits"] > 0
    assert cl.array.empty(queue, 0, np.int32, allocator=pool).size == 0
