/* Which SVM pointers a kernel or a command may be given, and when they may be freed. */
#include "scenario.h"

/* Adds one to the ints that the first word of `table` points to. */
#define FOLLOW                                                                                     \
    "kernel void k(global const ulong *table)"                                                     \
    "{ ((global int *)table[0])[get_global_id(0)] += 1; }"
#define FOLLOW_MEMBER                                                                              \
    "struct job { long step; ulong data; };"                                                       \
    "kernel void k(struct job j) { ((global int *)j.data)[get_global_id(0)] += j.step; }"
#define FOLLOW_INTEGER "kernel void k(ulong data) { ((global int *)data)[get_global_id(0)] += 1; }"
#define UNDECLARED "error|warning svm-indirect-undeclared"

static void declare(cl_kernel k, void *pointer)
{
    OK(clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof pointer, &pointer));
}

/* A FOLLOW kernel whose argument is another allocation, which points to `data`. */
static cl_kernel following(void *data)
{
    int *table = counting_svm(0);
    SVM_COPY(&data, table, .size = sizeof data);
    cl_kernel k = build(FOLLOW);
    OK(clSetKernelArgSVMPointer(k, 0, table));
    return k;
}

SCENARIO(pointer_in_struct, UNDECLARED, "pointer_in_struct_declared")
{
    int *data = counting_svm(0);
    cl_kernel k = build(FOLLOW_MEMBER);
    cl_ulong job[] = {1, (uintptr_t)data};
    ARG(k, 0, job);
    if (!bug)
        declare(k, data);
    RUN(k); // BUG
    VERIFY_SVM(data, i + 1);
}

SCENARIO(pointer_as_integer, UNDECLARED, "interior_pointer_declares_it_all")
{
    int *data = counting_svm(0);
    cl_kernel k = build(FOLLOW_INTEGER);
    cl_ulong address = (uintptr_t)data;
    ARG(k, 0, address);
    if (!bug)
        declare(k, data + N - 1);
    RUN(k); // BUG
    VERIFY_SVM(data, i + 1);
}

SCENARIO(pointer_in_other_allocation, UNDECLARED)
{
    RUN(following(counting_svm(0))); // BUG
}

SCENARIO(pointer_in_a_buffer, UNDECLARED)
{
    int *data = counting_svm(0);
    LAUNCH(FOLLOW, BUFFER(CL_MEM_COPY_HOST_PTR, sizeof data, &data)); // BUG
}

SCENARIO(second_list_replaces_the_first, UNDECLARED, "list_copied_by_clone")
{
    int *data = counting_svm(0);
    cl_kernel k = following(data);
    declare(k, data);
    if (bug)
        declare(k, counting_svm(0));
    else
        k = clCloneKernel(k, NULL);
    need(k != NULL, "clCloneKernel");
    RUN(k); // BUG
    VERIFY_SVM(data, i + 1);
}

SCENARIO(link_within_the_argument, "legal")
{
    int *table = counting_svm(0), *data = table + N / 2, result[N / 2];
    SVM_COPY(&data, table, .size = sizeof data);
    LAUNCH(FOLLOW, table, .svm = true, .size = HALF);
    SVM_COPY(data, result, .size = HALF);
    VERIFY(result, N / 2, N / 2 + i + 1);
}

SCENARIO(pointer_carried_but_never_followed, "legal|warning svm-indirect-undeclared")
{
    int *carried = counting_svm(0), *from = counting_svm(0), *to = counting_svm(0), *back = NULL;
    SVM_COPY(&carried, from, .size = sizeof carried);
    LAUNCH(COPY_INT4, from, to, .svm = true, .size = sizeof(int));
    SVM_COPY(to, &back, .size = sizeof back);
    EXPECT(back == carried);
}

SCENARIO(pointer_carried_by_a_binary, "warning svm-indirect-undeclared")
{
    cl_ulong job[] = {1, (uintptr_t)counting_svm(0)};
    cl_kernel k = from_binary(FOLLOW_MEMBER);
    ARG(k, 0, job);
    RUN(k); // BUG
}

SCENARIO(heap_pointer_as_argument, "error svm-system-pointer")
{
    need_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    need(!has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM), "a device without system SVM");
    LAUNCH(ADD_ONE, numbers(N), .svm = true); // BUG
}

SCENARIO(heap_pointer_followed, "warning svm-system-pointer", "heap_pointer_with_system_svm")
{
    need_svm(bug ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
    int *data = numbers(N);
    cl_kernel k = following(data);
    if (bug && has_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM))
        OK(clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, sizeof(cl_bool),
                               &(cl_bool){CL_FALSE}));
    RUN(k); // BUG
    if (!bug)
        LAUNCH(ADD_ONE, data, .svm = true);
    FINISH(q);
    VERIFY(data, N, i + 2);
}

SCENARIO(freed_under_a_kernel, "error svm-free-in-flight", "freed_after_finish")
{
    int *svm = counting_svm(0);
    LAUNCH(ADD_ONE, svm, .svm = true);
    OK(bug ? clFlush(q) : clFinish(q));
    clSVMFree(ctx, svm); // BUG
}

SCENARIO(freed_under_indirect_use, "error|warning svm-free-in-flight")
{
    int *data = counting_svm(0);
    cl_kernel k = following(data);
    declare(k, data);
    RUN(k);
    clSVMFree(ctx, data); // BUG
}

SCENARIO(freed_by_unordered_command, "error svm-free-in-flight", "freed_by_ordered_command")
{
    cl_command_queue queue = bug ? second_queue() : q;
    void *svm = counting_svm(0);
    SVM_SEVENS(svm);
    OK(clEnqueueSVMFree(queue, 1, &svm, NULL, NULL, 0, NULL, NULL)); // BUG
    explicit_bzero(&svm, sizeof svm); /* the array is the caller's again at once */
}

static atomic_bool freed;

static void CL_CALLBACK free_when_done(cl_event event, cl_int status, void *svm)
{
    (void)event, (void)status;
    clSVMFree(ctx, svm);
    freed = true;
}

SCENARIO(freed_in_the_last_users_callback, "legal")
{
    int *svm = counting_svm(0);
    cl_event filled;
    SVM_SEVENS(svm, .event = &filled);
    WHEN_DONE(filled, free_when_done, svm);
    FLUSH(q);
    await(&freed);
}

SCENARIO(freed_before_its_buffer, "error svm-free-before-buffer", "buffer_released_first")
{
    int *svm = counting_svm(0);
    cl_mem mem = wrap(svm);
    VERIFY_BUFFER(mem, N, i);
    if (!bug)
        RELEASE(mem);
    clSVMFree(ctx, svm); // BUG
}

SCENARIO(interior_pointer_freed, "error svm-bad-free", "null_freed")
{
    int *svm = counting_svm(0);
    clSVMFree(ctx, bug ? svm + 32 : NULL); // BUG
}

SCENARIO(heap_pointer_freed, "error svm-bad-free")
{
    need_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    clSVMFree(ctx, numbers(N)); // BUG
}

SCENARIO(freed_twice, "error svm-bad-free|svm-use-after-free")
{
    int *svm = counting_svm(0);
    clSVMFree(ctx, svm);
    clSVMFree(ctx, svm); // BUG
}

SCENARIO(freed_with_another_context, "error svm-bad-free|svm-wrong-context")
{
    cl_context context;
    foreign_queue(&context);
    clSVMFree(context, counting_svm(0)); // BUG
}

SCENARIO(addresses_reissued, "legal")
{
    for (int round = 0; round < 50; round++) {
        int *svm = counting_svm(0);
        VERIFY_SVM(svm, i);
        clSVMFree(ctx, svm);
    }
}

static void CL_CALLBACK free_listed(cl_command_queue queue, cl_uint count, void **list, void *svm)
{
    (void)queue;
    EXPECT(count == 1);
    if (svm)
        clSVMFree(ctx, list[0]);
    else
        free(list[0]);
    freed = true;
}

SCENARIO(enqueued_free_with_a_callback, "legal")
{
    void *svm = counting_svm(0);
    OK(clEnqueueSVMFree(q, 1, &svm, free_listed, svm, 0, NULL, NULL));
    FINISH(q);
    await(&freed);
}

SCENARIO(system_pointer_freed_by_a_callback, "legal")
{
    need_svm(CL_DEVICE_SVM_FINE_GRAIN_SYSTEM);
    void *memory = numbers(N);
    OK(clEnqueueSVMFree(q, 1, &memory, free_listed, NULL, 0, NULL, NULL));
    FINISH(q);
    await(&freed);
}

SCENARIO(filled_after_free, "error svm-use-after-free")
{
    int *svm = counting_svm(0);
    clSVMFree(ctx, svm);
    SVM_SEVENS(svm); // BUG
}

SCENARIO(argument_freed_before_launch, "error svm-use-after-free")
{
    int *svm = counting_svm(0);
    cl_kernel k = build(ADD_ONE);
    OK(clSetKernelArgSVMPointer(k, 0, svm));
    clSVMFree(ctx, svm);
    RUN(k); // BUG
}

SCENARIO(loaded_after_free, "error svm-use-after-free")
{
    int *svm = counting_svm(0);
    SVM_MAP(CL_MAP_READ, svm);
    SVM_UNMAP(svm);
    FINISH(q);
    clSVMFree(ctx, svm);
    VERIFY(svm, N, i); // BUG
}

static cl_command_queue stranger(void)
{
    cl_context context;
    return foreign_queue(&context);
}

SCENARIO(copied_by_another_context, "error svm-wrong-context", "host_memory_on_both_sides")
{
    need_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    int *result = zeros();
    SVM_COPY(bug ? counting_svm(0) : numbers(N), result, .on = stranger()); // BUG
    VERIFY(result, N, i);
}

SCENARIO(filled_by_another_context, "error svm-wrong-context")
{
    SVM_SEVENS(counting_svm(0), .on = stranger()); // BUG
}

SCENARIO(mapped_by_another_context, "error svm-wrong-context")
{
    SVM_MAP(CL_MAP_READ, counting_svm(0), .on = stranger()); // BUG
}

SCENARIO(unmapped_by_another_context, "error svm-wrong-context")
{
    int *svm = counting_svm(0);
    SVM_MAP(CL_MAP_READ, svm);
    SVM_UNMAP(svm, .on = stranger()); // BUG
}

SCENARIO(copy_runs_past_the_end, "error svm-bad-range", "interior_range_copied")
{
    int *result = zeros();
    SVM_COPY(counting_svm(0) + N / 2, result, .size = bug ? HALF + 4 : HALF); // BUG
    VERIFY(result, N / 2, N / 2 + i);
}

SCENARIO(fill_runs_past_the_end, "error svm-bad-range")
{
    SVM_SEVENS(counting_svm(0) + 1); // BUG
}

SCENARIO(map_runs_past_the_end, "error svm-bad-range", "interior_range_mapped")
{
    int *upper = counting_svm(0) + N / 2;
    SVM_MAP(CL_MAP_READ, upper, .size = bug ? BYTES : HALF); // BUG
    VERIFY(upper, N / 2, N / 2 + i);
    SVM_UNMAP(upper);
}

SCENARIO(unmap_of_what_was_not_mapped, "error svm-bad-range")
{
    SVM_UNMAP(counting_svm(0)); // BUG
}

SCENARIO(argument_misaligned, "error|warning svm-arg-misaligned", "aligned_interior_argument")
{
    int *in = counting_svm(0), *out = counting_svm(0);
    LAUNCH(COPY_INT4, in + (bug ? 1 : 4), out, .svm = true, .size = sizeof(int)); // BUG
    VERIFY_SVM(out, i < 4 ? i + 4 : i);
}
