/* cl_intel_unified_shared_memory. Host and shared allocations are modelled as fine-grain SVM, and
 * device allocations as coarse-grain SVM that is never mapped. */
#include "check/intercept/extensions.h"

static void *allocated(enum ck_runner outer, void *pointer, enum ck_usm kind, cl_context context,
                       size_t size, cl_int status, cl_int *status_out)
{
    cl_mem_flags flags =
        kind == CK_USM_DEVICE ? 0 : CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS;
    if (pointer)
        ck_svm_allocated(context, pointer, size, flags, kind);
    return ck_leave_made(outer, pointer, status, status_out);
}

static void *CL_API_CALL allocate_on_host(cl_context context, const cl_ulong *properties,
                                          size_t size, cl_uint alignment, cl_int *status_out)
{
    enum ck_runner outer = CK_ENTER("clHostMemAllocINTEL", {context, CK_KIND_CONTEXT});
    cl_int status = CL_SUCCESS;
    *ck_this_thread()->runner = CK_DRIVER_ALLOCATING;
    void *pointer =
        CK_REAL(allocate_on_host, context)(context, properties, size, alignment, &status);
    return allocated(outer, pointer, CK_USM_HOST, context, size, status, status_out);
}

#define ALLOCATOR(wrapper, name, kind)                                                             \
    static void *CL_API_CALL wrapper(cl_context context, cl_device_id device,                      \
                                     const cl_ulong *properties, size_t size, cl_uint alignment,   \
                                     cl_int *status_out)                                           \
    {                                                                                              \
        enum ck_runner outer = CK_ENTER(name, {context, CK_KIND_CONTEXT});                         \
        cl_int status = CL_SUCCESS;                                                                \
        *ck_this_thread()->runner = CK_DRIVER_ALLOCATING;                                          \
        void *pointer =                                                                            \
            CK_REAL(wrapper, context)(context, device, properties, size, alignment, &status);      \
        return allocated(outer, pointer, kind, context, size, status, status_out);                 \
    }

ALLOCATOR(allocate_on_device, "clDeviceMemAllocINTEL", CK_USM_DEVICE)
ALLOCATOR(allocate_shared, "clSharedMemAllocINTEL", CK_USM_SHARED)

/* Returns the allocation with a ck_ref, if the free `waits` for its commands. */
static struct ck_memory *record_free(cl_context context, void *pointer, bool waits)
{
    ck_lock();
    struct ck_svm_free call = {(uintptr_t)pointer, ck_object_live(context, CK_KIND_CONTEXT),
                               waits ? CK_FREES_WHEN_IDLE : CK_FREES_NOW};
    ck_describe_svm_free(&call);
    struct ck_memory *memory = call.svm && waits ? ck_ref(call.svm->memory) : NULL;
    if (call.svm)
        ck_svm_free(call.svm, ck_here());
    ck_unlock();
    return memory;
}

static cl_int CL_API_CALL free_now(cl_context context, void *pointer)
{
    enum ck_runner outer = CK_ENTER("clMemFreeINTEL", {context, CK_KIND_CONTEXT});
    record_free(context, pointer, false);
    return ck_leave_with(outer, CK_REAL(free_now, context)(context, pointer));
}

static cl_int CL_API_CALL free_when_idle(cl_context context, void *pointer)
{
    enum ck_runner outer = CK_ENTER("clMemBlockingFreeINTEL", {context, CK_KIND_CONTEXT});
    ck_may_block();
    struct ck_memory *memory = record_free(context, pointer, true);
    cl_int status = CK_REAL(free_when_idle, context)(context, pointer);
    ck_lock();
    if (memory)
        ck_memory_deleted(memory);
    ck_unref(memory);
    ck_unlock();
    return ck_leave_with(outer, status);
}

static cl_int CL_API_CALL set_argument(cl_kernel kernel, cl_uint index, const void *pointer)
{
    enum ck_runner outer = CK_ENTER("clSetKernelArgMemPointerINTEL", {kernel, CK_KIND_KERNEL});
    return ck_leave_with(
        outer, ck_set_pointer_argument(CK_REAL(set_argument, kernel), kernel, index, pointer));
}

static cl_int CL_API_CALL copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                               size_t size, CK_WAITS)
{
    enum ck_runner outer = CK_ENTER("clEnqueueMemcpyINTEL", {queue, CK_KIND_QUEUE});
    struct ck_enqueue transfer;
    ck_lock_and_open_enqueue(&transfer, CK_ACTION_TRANSFER, queue, blocking, wait_count, waits,
                             event);
    ck_describe_svm_copy(&transfer, to, from, size);
    ck_enqueue_start_and_unlock(&transfer);
    cl_int status =
        CK_REAL(copy, queue)(queue, blocking, to, from, size, wait_count, waits, transfer.event);
    return ck_leave_with(outer, ck_enqueue_finish(&transfer, status));
}

CK_UNLOCKED static void start_fill(struct ck_enqueue *transfer, cl_command_queue queue,
                                   void *pointer, size_t size, CK_WAITS)
{
    ck_lock_and_open_enqueue(transfer, CK_ACTION_TRANSFER, queue, false, wait_count, waits, event);
    ck_describe_svm_fill(transfer, pointer, size);
    ck_enqueue_start_and_unlock(transfer);
}

static cl_int CL_API_CALL fill(cl_command_queue queue, void *pointer, const void *pattern,
                               size_t pattern_size, size_t size, CK_WAITS)
{
    enum ck_runner outer = CK_ENTER("clEnqueueMemFillINTEL", {queue, CK_KIND_QUEUE});
    struct ck_enqueue transfer;
    start_fill(&transfer, queue, pointer, size, wait_count, waits, event);
    cl_int status = CK_REAL(fill, queue)(queue, pointer, pattern, pattern_size, size, wait_count,
                                         waits, transfer.event);
    return ck_leave_with(outer, ck_enqueue_finish(&transfer, status));
}

static cl_int CL_API_CALL fill_bytes(cl_command_queue queue, void *pointer, cl_int value,
                                     size_t size, CK_WAITS)
{
    enum ck_runner outer = CK_ENTER("clEnqueueMemsetINTEL", {queue, CK_KIND_QUEUE});
    struct ck_enqueue transfer;
    start_fill(&transfer, queue, pointer, size, wait_count, waits, event);
    cl_int status =
        CK_REAL(fill_bytes, queue)(queue, pointer, value, size, wait_count, waits, transfer.event);
    return ck_leave_with(outer, ck_enqueue_finish(&transfer, status));
}

/* Both are hints, which only take their place in the order. */
#define HINT(wrapper, name, type)                                                                  \
    static cl_int CL_API_CALL wrapper(cl_command_queue queue, const void *pointer, size_t size,    \
                                      type hint, CK_WAITS)                                         \
    {                                                                                              \
        enum ck_runner outer = CK_ENTER(name, {queue, CK_KIND_QUEUE});                             \
        struct ck_enqueue command;                                                                 \
        ck_start_handover(&command, queue, false, wait_count, waits, event);                       \
        cl_int status =                                                                            \
            CK_REAL(wrapper, queue)(queue, pointer, size, hint, wait_count, waits, event);         \
        return ck_leave_with(outer, ck_enqueue_finish(&command, status));                          \
    }

HINT(advise, "clEnqueueMemAdviseINTEL", cl_uint)
HINT(migrate, "clEnqueueMigrateMemINTEL", cl_mem_migration_flags)

const struct ck_extension ck_usm_functions[] = {
    {"clHostMemAllocINTEL", (ck_function)allocate_on_host},
    {"clDeviceMemAllocINTEL", (ck_function)allocate_on_device},
    {"clSharedMemAllocINTEL", (ck_function)allocate_shared},
    {"clMemFreeINTEL", (ck_function)free_now},
    {"clMemBlockingFreeINTEL", (ck_function)free_when_idle},
    {"clSetKernelArgMemPointerINTEL", (ck_function)set_argument},
    {"clEnqueueMemcpyINTEL", (ck_function)copy},
    {"clEnqueueMemFillINTEL", (ck_function)fill},
    {"clEnqueueMemsetINTEL", (ck_function)fill_bytes},
    {"clEnqueueMemAdviseINTEL", (ck_function)advise},
    {"clEnqueueMigrateMemINTEL", (ck_function)migrate},
    {NULL},
};
