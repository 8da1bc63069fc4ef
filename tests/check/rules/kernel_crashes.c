/* Kernels that end the process, on drivers that run them inside it. */
#include "scenario.h"

static void need_cpu(void)
{
    cl_device_type type = 0;
    OK(clGetDeviceInfo(dev, CL_DEVICE_TYPE, sizeof type, &type, NULL));
    need(type & CL_DEVICE_TYPE_CPU, "a CPU device");
}

#define STORE_FAR "kernel void k(global int *a) { a[((long)a[1] << 40) + 1] = 7; }"

SCENARIO(unchecked_store_far_away, "error kernel-crashed --kernels=none", "unchecked_store_nearby")
{
    need_cpu();
    cl_mem mem = counting();
    if (!bug)
        WRITE(mem, zeros());
    LAUNCH(STORE_FAR, mem, .size = sizeof(int)); // BUG
    FINISH(q);
}

SCENARIO(crash_behind_a_gate, "error kernel-crashed --kernels=none", "no_crash_behind_a_gate")
{
    need_cpu();
    cl_mem mem = counting();
    cl_event gate = new_gate();
    if (!bug)
        WRITE(mem, zeros());
    LAUNCH(STORE_FAR, mem, .size = sizeof(int), .after = gate); // BUG
    OPEN(gate);
    FINISH(q);
}
