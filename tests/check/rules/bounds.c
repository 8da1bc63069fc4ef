/* Kernels that use only some elements of their arguments, and hosts that use the others. */
#include "scenario.h"

#define ADD_BELOW                                                                                  \
    "kernel void k(global int *a, int n) { int i = get_global_id(0); if (i < n) a[i]++; }"
#define INTERIOR                                                                                   \
    "kernel void k(global int *a) { int i = get_global_id(0); if (i > 0 && i < 1023) a[i] = -1; }"

static cl_kernel add_below(int n)
{
    cl_kernel k = build(ADD_BELOW);
    ARG(k, 1, n);
    return k;
}

static void add_in_buffer(cl_mem mem, int n)
{
    cl_kernel k = add_below(n);
    ARG(k, 0, mem);
    RUN(k); // BUG
}

static int *shared(void)
{
    return counting_svm(CL_MEM_SVM_FINE_GRAIN_BUFFER);
}

SCENARIO(stale_below_the_bound, "error hostptr-stale-read", "read_past_the_bound")
{
    int *host = numbers(N);
    add_in_buffer(wrap(host), bug ? N : N - 24);
    FINISH(q);
    EXPECT(host[N - 1] == N - 1 || bug); // BUG
}

SCENARIO(stale_interior, "error hostptr-stale-read", "read_of_the_border")
{
    int *host = numbers(N);
    LAUNCH(INTERIOR, wrap(host));
    FINISH(q);
    EXPECT(host[bug] == 0 || bug); // BUG
    EXPECT(host[N - 1] == N - 1);
}

SCENARIO(one_undefined_element, "error undefined-contents-used", "bound_of_zero")
{
    add_in_buffer(blank(), bug);
}

SCENARIO(launch_wholly_past_the_bound, "legal")
{
    cl_mem mem = blank();
    cl_kernel k = add_below(N / 2);
    SEVENS(mem, .size = HALF);
    ARG(k, 0, mem);
    size_t half = N / 2;
    OK(clEnqueueNDRangeKernel(q, k, 1, &half, &half, NULL, 0, NULL, NULL));
    VERIFY_BUFFER(mem, N / 2, 7);
}

SCENARIO(count_given_as_size, "warning undefined-contents-used --kernel-checks=bounds",
         "rest_is_past_the_bound")
{
    cl_mem mem = blank();
    WRITE(mem, numbers(N), .size = N);
    add_in_buffer(mem, bug ? N : N / 4);
}

SCENARIO(padding_is_computed_on, "legal")
{
    cl_mem mem = blank();
    WRITE(mem, numbers(N), .size = BYTES - 100);
    LAUNCH(ADD_ONE, mem);
    VERIFY_BUFFER(mem, N - 25, i + 1);
}

SCENARIO(store_amid_a_kernels_input, "error svm-race", "store_past_a_kernels_input")
{
    int *in = shared();
    LAUNCH(TWICE, in, shared(), .svm = true, .size = bug ? BYTES : HALF);
    in[700] = 0; // BUG
}

SCENARIO(border_stored_under_a_kernel, "legal")
{
    int *svm = shared();
    LAUNCH(INTERIOR, svm, .svm = true);
    svm[0] = svm[N - 1] = -1;
    FINISH(q);
    VERIFY(svm, N, -1);
}

SCENARIO(other_lane_stored_under_a_kernel, "legal")
{
    int *svm = shared();
    LAUNCH("kernel void k(global int2 *a) { a[get_global_id(0)].y = -1; }", svm, .svm = true,
           .size = HALF);
    for (int i = 0; i < N; i += 2)
        svm[i] = -1;
    FINISH(q);
    VERIFY(svm, N, -1);
}

SCENARIO(odd_bytes_stored_under_a_kernel, "legal")
{
    int *svm = shared();
    LAUNCH("kernel void k(global char *a) { a[2 * get_global_id(0)] = -1; }", svm, .svm = true,
           .size = 2 * (size_t)BYTES);
    for (int i = 1; i < BYTES; i += 2)
        ((signed char *)svm)[i] = -1;
    FINISH(q);
    VERIFY(svm, N, -1);
}

SCENARIO(load_beside_a_mapping_of_svm, "error svm-coarse-unmapped-access",
         "load_within_a_mapping_of_svm")
{
    enum { SIZE = 1 << 20 };
    int *svm = SVM(0, SIZE);
    SVM_SEVENS(svm, .size = SIZE);
    SVM_MAP(CL_MAP_READ, svm, .size = bug ? SIZE / 4 : SIZE);
    EXPECT(svm[SIZE / 8] == 7); // BUG
    SVM_UNMAP(svm);
}
