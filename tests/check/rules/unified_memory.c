/* cl_intel_unified_shared_memory. */
#include "extensions.h"

enum { INDIRECT_SHARED_ACCESS = 0x4202, USM_POINTERS = 0x4203 };

#define ALLOCATION cl_ulong *, size_t, cl_uint, cl_int *
#define FOLLOW                                                                                     \
    "kernel void k(global ulong *table) { ((global int *)table[0])[get_global_id(0)] += 1; }"

static void copy(cl_command_queue queue, bool blocking, void *to, const void *from, size_t size)
{
    OK(CALL(cl_int, clEnqueueMemcpyINTEL,
            (cl_command_queue, cl_bool, void *, const void *, size_t, WAITS))(
        queue, blocking, to, from, size, 0, NULL, NULL));
}

static int *on_device(void)
{
    int *data =
        NOT_NULL(CALL(void *, clDeviceMemAllocINTEL,
                      (cl_context, cl_device_id, ALLOCATION))(ctx, dev, NULL, BYTES, 0, NULL));
    copy(q, true, data, numbers(N), BYTES);
    return data;
}

static int *shared(void)
{
    int *data =
        NOT_NULL(CALL(void *, clSharedMemAllocINTEL,
                      (cl_context, cl_device_id, ALLOCATION))(ctx, dev, NULL, BYTES, 0, NULL));
    FILL(data, N, i);
    return data;
}

static cl_kernel kernel_on(const char *source, void *pointer)
{
    cl_kernel k = build(source);
    OK(CALL(cl_int, clSetKernelArgMemPointerINTEL, (cl_kernel, cl_uint, void *))(k, 0, pointer));
    return k;
}

static cl_kernel following(int *data)
{
    int *table = shared();
    memcpy(table, &data, sizeof data);
    return kernel_on(FOLLOW, table);
}

#define FREE(pointer) OK(CALL(cl_int, clMemFreeINTEL, (cl_context, void *))(ctx, pointer))

SCENARIO(freed_under_a_kernel, "error usm-free-in-flight", "freed_after_a_wait")
{
    int *data = on_device();
    RUN(kernel_on(ADD_ONE, data));
    OK(bug ? clFlush(q) : clFinish(q));
    FREE(data); // BUG
}

SCENARIO(blocking_free_waits, "legal extension-not-modelled")
{
    int *data = on_device();
    RUN(kernel_on(ADD_ONE, data));
    FLUSH(q);
    OK(CALL(cl_int, clMemBlockingFreeINTEL, (cl_context, void *))(ctx, data));
}

SCENARIO(freed_under_indirect_access, "error usm-free-in-flight",
         "other_kind_freed_under_indirect_access")
{
    int *unrelated = bug ? shared() : on_device();
    cl_kernel k = following(shared());
    OK(clSetKernelExecInfo(k, INDIRECT_SHARED_ACCESS, sizeof(cl_bool), &(cl_bool){CL_TRUE}));
    RUN(k);
    FREE(unrelated); // BUG
}

SCENARIO(pointer_not_listed, "error usm-indirect-undeclared", "pointer_listed")
{
    int *data = shared();
    cl_kernel k = following(data);
    if (!bug)
        OK(clSetKernelExecInfo(k, USM_POINTERS, sizeof data, &data));
    cl_int status = clEnqueueNDRangeKernel(q, k, 1, NULL, &(size_t){N}, NULL, 0, NULL, NULL); // BUG
    need(status == CL_SUCCESS, "a driver that accepts such a list");
    FINISH(q);
    VERIFY(data, N, i + 1);
}

SCENARIO(pointer_covered_by_a_flag, "legal")
{
    int *data = shared();
    cl_kernel k = following(data);
    OK(clSetKernelExecInfo(k, INDIRECT_SHARED_ACCESS, sizeof(cl_bool), &(cl_bool){CL_TRUE}));
    RUN(k);
    FINISH(q);
    VERIFY(data, N, i + 1);
}

SCENARIO(host_touches_device_memory, "error usm-bad-access", "device_memory_copied")
{
    int *data = on_device();
    int *result = zeros();
    RUN(kernel_on(ADD_ONE, data));
    copy(q, true, result, data, BYTES);
    VERIFY(bug ? data : result, N, i + 1); // BUG
}

SCENARIO(host_reads_under_a_kernel, "error usm-bad-access", "shared_memory_needs_no_map")
{
    int *data = shared();
    RUN(kernel_on(ADD_ONE, data));
    OK(bug ? clFlush(q) : clFinish(q));
    VERIFY(data, N, i + 1); // BUG
}

SCENARIO(copied_in_another_context, "error usm-bad-access")
{
    cl_context other;
    copy(foreign_queue(&other), true, zeros(), on_device(), BYTES); // BUG
}

SCENARIO(copy_not_waited_for, "error read-dest-in-flight", "copy_waited_for")
{
    int *result = zeros();
    copy(q, false, result, on_device(), BYTES);
    OK(bug ? clFlush(q) : clFinish(q));
    VERIFY(result, N, i); // BUG
}

SCENARIO(copy_races_with_a_kernel, "error unordered-commands")
{
    int *data = on_device();
    RUN(kernel_on(ADD_ONE, data), .on = second_queue());
    copy(q, true, zeros(), data, BYTES); // BUG
}
