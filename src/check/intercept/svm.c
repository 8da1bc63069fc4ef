/* Allocating, freeing, copying, filling and migrating SVM. */
#include "check/intercept/enqueue.h"

#include "check/core/callbacks.h"

void ck_svm_allocated(cl_context context, void *pointer, size_t size, cl_mem_flags flags,
                      enum ck_usm usm)
{
    ck_lock();
    struct ck_svm *svm = ck_svm_create(ck_object_live(context, CK_KIND_CONTEXT), (uintptr_t)pointer,
                                       size, flags, ck_here());
    struct ck_memory *memory = svm->memory;
    svm->usm = usm;
    if (usm)
        memory->view.label.noun = memory->object.label.noun = "USM allocation";
    /* It can be written without any command naming it. */
    if (usm || ck_is_fine_grain(memory))
        ck_spans_add(&memory->defined, memory->view.extent, CK_ROUND_UP);
    CK_TELL(memory_created, (memory, NULL));
    ck_unlock();
}

static void *CL_API_CALL allocate(cl_context context, cl_svm_mem_flags flags, size_t size,
                                  cl_uint alignment)
{
    *ck_this_thread()->runner = CK_DRIVER_ALLOCATING;
    void *pointer = ck_driver.clSVMAlloc(context, flags, size, alignment);
    if (!pointer) {
        ck_lock();
        CK_TELL_UNLOCKING(svm_exhausted_unlocking, ());
        ck_unlock();
        pointer = ck_driver.clSVMAlloc(context, flags, size, alignment);
    }
    if (pointer) {
        ck_svm_allocated(context, pointer, size, flags, CK_NOT_USM);
    } else {
        ck_lock();
        CK_TELL(call_failed, (CL_MEM_OBJECT_ALLOCATION_FAILURE, NULL, NULL));
        ck_unlock();
    }
    return pointer;
}

void ck_describe_svm_free(struct ck_svm_free *call)
{
    if (!call->address)
        return;
    if (!ck_svm_cannot_free(call->address, call->context))
        call->svm = ck_svm_at(call->address);
    CK_TELL(svm_freeing, (call));
}

static void CL_API_CALL free_now(cl_context handle, void *pointer)
{
    ck_lock();
    struct ck_svm_free call = {(uintptr_t)pointer, ck_object_live(handle, CK_KIND_CONTEXT),
                               CK_FREES_NOW};
    ck_describe_svm_free(&call);
    if (call.svm)
        ck_svm_free(call.svm, ck_here());
    CK_TELL_UNLOCKING(svm_freed_unlocking, (&call));
    ck_unlock();
    if (!call.is_put_off)
        ck_driver.clSVMFree(handle, pointer);
}

struct free_callback {
    struct ck_callback callback;
    struct ck_clock before;
    fy_svm_free_callback run;
    void *user;
};

static void forget_callback(struct free_callback *callback)
{
    ck_lock();
    ck_clock_free(&callback->before);
    ck_unlock();
    ck_free(callback);
}

static void CL_CALLBACK run_free_callback(cl_command_queue queue, cl_uint count, void *pointers[],
                                          void *data)
{
    struct free_callback *callback = data;
    struct ck_callback_frame frame = ck_callback_enter(&callback->callback);
    ck_lock();
    ck_learn(&callback->before, CK_WAITED);
    ck_unlock();
    ck_lend(&queue);
    callback->run(queue, count, pointers, callback->user);
    ck_callback_leave(frame);
    forget_callback(callback);
}

/* With a callback, it is that which frees the memory, or whatever else the pointers stand for. */
static cl_int CL_API_CALL free_later(cl_command_queue queue, cl_uint count, void **pointers,
                                     fy_svm_free_callback run, void *user, CK_WAITS)
{
    struct ck_enqueue freeing;
    struct free_callback *callback = run ? CK_NEW(struct free_callback) : NULL;
    ck_lock_and_open_enqueue(&freeing, CK_ACTION_FREE, queue, false, wait_count, waits, event);
    struct ck_command *command = &freeing.command;
    for (cl_uint i = 0; !run && pointers && i < count; i++) {
        struct ck_svm_free call = {(uintptr_t)pointers[i], command->queue->object.context,
                                   CK_FREES_IN_QUEUE};
        ck_describe_svm_free(&call);
        const struct ck_svm *svm = call.svm;
        if (svm)
            ck_command_use(command, ck_use_of(svm->memory, ck_region_of(svm->memory->view.extent),
                                              CK_NEVER, CK_NEVER));
    }
    if (callback) {
        freeing.command.runs_host_code = true;
        *callback = (struct free_callback){{ck_here()}, .run = run, .user = user};
        ck_clock_join(&callback->before, &command->clock);
    }
    ck_enqueue_start_and_unlock(&freeing);
    cl_int status =
        ck_driver.clEnqueueSVMFree(queue, count, pointers, run ? run_free_callback : NULL,
                                   run ? callback : user, wait_count, waits, freeing.event);
    if (callback && status != CL_SUCCESS)
        forget_callback(callback);
    return ck_enqueue_finish(&freeing, status);
}

struct ck_use *ck_enqueue_use_svm(struct ck_enqueue *enqueue, const void *pointer, size_t size,
                                  enum ck_certainty reads, enum ck_certainty writes,
                                  bool must_be_svm)
{
    uintptr_t address = (uintptr_t)pointer;
    struct fy_span span = {address, address + fy_min(size, UINTPTR_MAX - address)};
    if (!pointer || !size)
        return NULL;
    CK_TELL(svm_named, (&enqueue->command, span, must_be_svm));
    const struct ck_svm *svm = ck_live_svm_at(address);
    if (!svm)
        return NULL;
    struct fy_region bytes =
        fy_region_linear(address - svm->range.begin, fy_min(span.end, svm->range.end) - address);
    return ck_command_use(&enqueue->command, ck_use_of(svm->memory, bytes, reads, writes));
}

CK_LOCKED static void add_side(struct ck_enqueue *transfer, const void *pointer, size_t size,
                               bool stores, bool must_be_svm)
{
    const struct ck_use *use =
        ck_enqueue_use_svm(transfer, pointer, size, stores ? CK_NEVER : CK_SURELY,
                           stores ? CK_SURELY : CK_NEVER, must_be_svm);
    /* The host may not touch coarse-grain memory anyway. */
    if (use ? !ck_is_fine_grain(use->memory)
            : ck_svm_at((uintptr_t)pointer) && ck_svm_at((uintptr_t)pointer)->is_quarantined)
        return;
    struct ck_host_side *side = ck_enqueue_host(
        transfer, pointer, fy_region_linear(0, use ? use->bytes.width : size), stores);
    if (side)
        side->is_a_use = use;
}

void ck_describe_svm_copy(struct ck_enqueue *transfer, void *to, const void *from, size_t size)
{
    add_side(transfer, from, size, false, false);
    add_side(transfer, to, size, true, false);
}

void ck_describe_svm_fill(struct ck_enqueue *transfer, void *pointer, size_t size)
{
    add_side(transfer, pointer, size, true, true);
}

static cl_int CL_API_CALL copy(cl_command_queue queue, cl_bool blocking, void *to, const void *from,
                               size_t size, CK_WAITS)
{
    struct ck_enqueue transfer;
    ck_lock_and_open_enqueue(&transfer, CK_ACTION_TRANSFER, queue, blocking, wait_count, waits,
                             event);
    ck_describe_svm_copy(&transfer, to, from, size);
    ck_enqueue_start_and_unlock(&transfer);
    return ck_enqueue_finish(&transfer,
                             ck_driver.clEnqueueSVMMemcpy(queue, blocking, to, from, size,
                                                          wait_count, waits, transfer.event));
}

static cl_int CL_API_CALL fill(cl_command_queue queue, void *pointer, const void *pattern,
                               size_t pattern_size, size_t size, CK_WAITS)
{
    struct ck_enqueue transfer;
    ck_lock_and_open_enqueue(&transfer, CK_ACTION_TRANSFER, queue, false, wait_count, waits, event);
    ck_describe_svm_fill(&transfer, pointer, size);
    ck_enqueue_start_and_unlock(&transfer);
    return ck_enqueue_finish(
        &transfer, ck_driver.clEnqueueSVMMemFill(queue, pointer, pattern, pattern_size, size,
                                                 wait_count, waits, transfer.event));
}

static cl_int CL_API_CALL migrate(cl_command_queue queue, cl_uint count, const void **pointers,
                                  const size_t *sizes, cl_mem_migration_flags flags, CK_WAITS)
{
    struct ck_enqueue move;
    ck_lock_and_open_enqueue(&move, CK_ACTION_MIGRATE, queue, false, wait_count, waits, event);
    move.command.discards = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    for (cl_uint i = 0; pointers && i < count; i++) {
        bool whole = !sizes || !sizes[i];
        struct ck_use *use = ck_enqueue_use_svm(&move, pointers[i], whole ? 1 : sizes[i], CK_SURELY,
                                                move.command.discards ? CK_SURELY : CK_NEVER, true);
        if (use && whole)
            use->bytes = ck_region_of(use->view.extent);
    }
    ck_enqueue_start_and_unlock(&move);
    return ck_enqueue_finish(&move,
                             ck_driver.clEnqueueSVMMigrateMem(queue, count, pointers, sizes, flags,
                                                              wait_count, waits, move.event));
}

void ck_hook_svm(cl_icd_dispatch *hooks)
{
    hooks->clSVMAlloc = allocate;
    hooks->clSVMFree = free_now;
    hooks->clEnqueueSVMFree = free_later;
    hooks->clEnqueueSVMMemcpy = copy;
    hooks->clEnqueueSVMMemFill = fill;
    hooks->clEnqueueSVMMigrateMem = migrate;
}
