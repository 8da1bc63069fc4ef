"""Heat spreads over a plate whose left and right halves are on two contexts.

Each context has only its tile, and gets one column of the other's as a halo. There is no code for
that exchange. The arithmetic is in integers, so NumPy's result must match exactly.
"""

import sys

import numpy as np
import pyopencl as cl

import clferry

SOURCE = """
kernel void spread(global const int *now, global int *next)
{
    int pitch = get_global_size(0) + 2;
    int at = (get_global_id(1) + 1) * pitch + get_global_id(0) + 1;
    next[at] = (now[at - 1] + now[at + 1] + now[at - pitch] + now[at + pitch]) / 4;
}
"""
SIDE, HALF, STEPS = 128, 64, 40


def main() -> int:
    plate = np.zeros((SIDE, SIDE), np.int32)
    plate[40:80, 50:70] = 1 << 24
    now = clferry.CoherentArray.from_numpy(plate)
    following = clferry.CoherentArray(plate.shape, plate.dtype)
    queues = [cl.CommandQueue(cl.create_some_context(interactive=False)) for _ in range(2)]
    kernels = [cl.Program(queue.context, SOURCE).build().spread for queue in queues]

    for _ in range(STEPS):
        for queue, kernel, half in zip(queues, kernels, [np.s_[:, :HALF], np.s_[:, HALF:]]):
            clferry.launch(
                queue,
                kernel,
                (HALF, SIDE),
                None,
                clferry.In(now[half].tile(halo=1)),
                clferry.Out(following[half].tile(halo=1)),
            )
        now, following = following, now
        around = np.pad(plate, 1)
        plate = (around[1:-1, :-2] + around[1:-1, 2:] + around[:-2, 1:-1] + around[2:, 1:-1]) // 4

    with now.host() as result:
        is_right = np.array_equal(result, plate)
    print(now.stats()["device_to_device_bytes"], "bytes of a plate went between the contexts.")
    print("NumPy's result", "agrees." if is_right else "DIFFERS.")
    return 0 if is_right else 1


if __name__ == "__main__":
    sys.exit(main())
