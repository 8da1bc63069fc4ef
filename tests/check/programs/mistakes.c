/* Mistakes that real programs make, where no scenario of ../rules has the same one. */
#include "scenario.h"

SCENARIO(gated_kernel_released, "error release-with-user-event-pending", "kernel_kept_until_open")
{
    cl_mem mem = counting();
    cl_kernel k = build(ADD_ONE);
    cl_event gate = new_gate();
    ARG(k, 0, mem);
    RUN(k, .after = gate);
    if (!bug)
        OPEN(gate);
    OK(clReleaseKernel(k)); // BUG
    if (bug)
        OPEN(gate);
    VERIFY_BUFFER(mem, N, i + 1);
}

SCENARIO(freed_under_an_unmap, "warning svm-free-in-flight", "freed_after_the_unmap_ended")
{
    int *svm = counting_svm(0);
    SVM_MAP(CL_MAP_READ, svm);
    VERIFY(svm, N, i);
    SVM_UNMAP(svm);
    OK(bug ? clFlush(q) : clFinish(q));
    clSVMFree(ctx, svm); // BUG
}

static void read_over_local(void)
{
    int local[N], *result = zeros();
    FILL(local, N, i);
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, BYTES, local); // BUG
    READ(mem, result);
    VERIFY(result, N, i);
    if (!bug)
        RELEASE(mem);
}

SCENARIO(leaked_over_local, "warning hostptr-freed-early", "released_before_return")
{
    void (*volatile not_inlined)(void) = read_over_local;
    not_inlined();
    FINISH(q);
}

SCENARIO(scalar_one_byte_too_long, "warning struct-layout", "scalar_of_its_own_size")
{
    cl_kernel k = build("kernel void k(global int *a, int value) { *a = value; }");
    cl_int value[2] = {7};
    cl_int status = clSetKernelArg(k, 1, sizeof *value + bug, value); // BUG
    EXPECT(bug || status == CL_SUCCESS);
}
