/* A kernel whose source does not say which elements it uses. */
#ifndef TEST_KERNELS_LISTED_H
#define TEST_KERNELS_LISTED_H

#include "scenario.h"

#define STORE_LISTED                                                                               \
    "kernel void k(global int *a, global const int *list)"                                         \
    "{ int at = list[get_global_id(0)]; if (at >= 0) a[at] = 7; }"

/* `step` times 0, 1, 2, ... while that is below `end`, and then -1. */
static inline cl_mem list_of(int step, int end)
{
    int *list = numbers(N);
    FILL(list, N, step * i < end ? step * i : -1);
    return BUFFER(CL_MEM_COPY_HOST_PTR, BYTES, list);
}

#endif
