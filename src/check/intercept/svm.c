/* Allocating, freeing, copying, filling and migrating SVM. */
#include "check/intercept/enqueue.h"

#include "check/intercept/callbacks.h"

/* Small allocations are kept from the driver for a while after their free. Their addresses are then
 * not reused, so a later use is certainly wrong, and can be watched for. */
enum { WITHHELD_ALLOCATIONS = 16, WITHHELD_BYTES = 1 << 20 };

static struct ck_memory *withheld[WITHHELD_ALLOCATIONS];

/* With the lock, which it gives up meanwhile. */
static void hand_back(struct ck_memory **slot)
{
    struct ck_memory *memory = *slot;
    *slot = NULL;
    ck_watch_stop(memory);
    memory->svm->withheld = false;
    cl_context context = (cl_context)memory->object.context->handle;
    void *pointer = ck_pointer(memory->host);
    ck_drop(memory);
    ck_unlock();
    ck_driver.clSVMFree(context, pointer);
    ck_lock();
}

void ck_free_withheld(cl_context context)
{
    ck_lock();
    for (unsigned i = 0; i < WITHHELD_ALLOCATIONS; i++) {
        while (withheld[i] && (!context || withheld[i]->object.context->handle == context))
            hand_back(&withheld[i]);
    }
    ck_unlock();
}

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
    ck_watch_new_memory(memory);
    ck_unlock();
}

static void *CL_API_CALL allocate(cl_context context, cl_svm_mem_flags flags, size_t size,
                                  cl_uint alignment)
{
    *ck_this_thread()->runner = CK_DRIVER_ALLOCATING;
    void *pointer = ck_driver.clSVMAlloc(context, flags, size, alignment);
    if (!pointer) {
        ck_free_withheld(NULL);
        pointer = ck_driver.clSVMAlloc(context, flags, size, alignment);
    }
    if (pointer) {
        ck_svm_allocated(context, pointer, size, flags, CK_NOT_USM);
    } else {
        ck_lock();
        ck_judge_failed_allocation(ck_here());
        ck_unlock();
    }
    return pointer;
}

static void withhold(struct ck_svm *svm)
{
    static unsigned count;
    struct ck_memory *memory = ck_hold(svm->memory);
    struct ck_memory **slot = &withheld[count++ % WITHHELD_ALLOCATIONS];
    svm->withheld = true;
    ck_watch_new_memory(memory);
    while (*slot)
        hand_back(slot);
    *slot = memory;
}

static void CL_API_CALL free_now(cl_context handle, void *pointer)
{
    bool is_withheld = false;
    ck_lock();
    const struct ck_object *context = ck_object_live(handle, CK_KIND_CONTEXT);
    struct ck_svm *svm = pointer ? ck_judge_svm_free((uintptr_t)pointer, context, ck_here()) : NULL;
    if (svm) {
        ck_judge_svm_in_flight(svm, ck_here());
        is_withheld = ck_is_watching() && context && context->references &&
                      context == svm->memory->object.context && !ck_this_thread()->callback &&
                      svm->memory->view.extent.end <= WITHHELD_BYTES;
        ck_svm_free(svm, ck_here());
        if (is_withheld)
            withhold(svm);
    } else if ((svm = ck_svm_at((uintptr_t)pointer))) {
        is_withheld = svm->withheld;
        ck_watch_stop(svm->memory);
    }
    ck_unlock();
    if (!is_withheld)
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
    ck_enqueue_open(&freeing, CK_ACTION_FREE, queue, false, wait_count, waits, event);
    struct ck_command *command = &freeing.command;
    for (cl_uint i = 0; !run && pointers && i < count; i++) {
        const struct ck_svm *svm =
            pointers[i] ? ck_judge_svm_free((uintptr_t)pointers[i], command->queue->object.context,
                                            ck_here())
                        : NULL;
        if (svm)
            ck_command_use(command, ck_use_of(svm->memory, ck_region_of(svm->memory->view.extent),
                                              CK_NEVER, CK_NEVER));
    }
    if (callback) {
        freeing.runs_host_code = true;
        *callback = (struct free_callback){{ck_here()}, .run = run, .user = user};
        ck_clock_join(&callback->before, &command->clock);
    }
    ck_enqueue_start(&freeing);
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
    struct ck_span span = {address, address + fy_min(size, UINTPTR_MAX - address)};
    const struct ck_svm *svm =
        pointer && size ? ck_judge_svm_range(&enqueue->command, span, must_be_svm) : NULL;
    if (!svm)
        return NULL;
    struct fy_region bytes =
        fy_region_linear(address - svm->range.begin, fy_min(span.end, svm->range.end) - address);
    return ck_command_use(&enqueue->command, ck_use_of(svm->memory, bytes, reads, writes));
}

static void add_side(struct ck_enqueue *transfer, const void *pointer, size_t size, bool stores,
                     bool must_be_svm)
{
    const struct ck_use *use =
        ck_enqueue_use_svm(transfer, pointer, size, stores ? CK_NEVER : CK_SURELY,
                           stores ? CK_SURELY : CK_NEVER, must_be_svm);
    /* The host may not touch coarse-grain memory anyway. */
    if (use ? !ck_is_fine_grain(use->memory)
            : ck_svm_at((uintptr_t)pointer) && ck_svm_at((uintptr_t)pointer)->withheld)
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
    ck_enqueue_open(&transfer, CK_ACTION_TRANSFER, queue, blocking, wait_count, waits, event);
    ck_describe_svm_copy(&transfer, to, from, size);
    ck_enqueue_start(&transfer);
    return ck_enqueue_finish(&transfer,
                             ck_driver.clEnqueueSVMMemcpy(queue, blocking, to, from, size,
                                                          wait_count, waits, transfer.event));
}

static cl_int CL_API_CALL fill(cl_command_queue queue, void *pointer, const void *pattern,
                               size_t pattern_size, size_t size, CK_WAITS)
{
    struct ck_enqueue transfer;
    ck_enqueue_open(&transfer, CK_ACTION_TRANSFER, queue, false, wait_count, waits, event);
    ck_describe_svm_fill(&transfer, pointer, size);
    ck_enqueue_start(&transfer);
    return ck_enqueue_finish(
        &transfer, ck_driver.clEnqueueSVMMemFill(queue, pointer, pattern, pattern_size, size,
                                                 wait_count, waits, transfer.event));
}

static cl_int CL_API_CALL migrate(cl_command_queue queue, cl_uint count, const void **pointers,
                                  const size_t *sizes, cl_mem_migration_flags flags, CK_WAITS)
{
    struct ck_enqueue move;
    ck_enqueue_open(&move, CK_ACTION_MIGRATE, queue, false, wait_count, waits, event);
    move.command.discards = flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    for (cl_uint i = 0; pointers && i < count; i++) {
        bool whole = !sizes || !sizes[i];
        struct ck_use *use = ck_enqueue_use_svm(&move, pointers[i], whole ? 1 : sizes[i], CK_SURELY,
                                                move.command.discards ? CK_SURELY : CK_NEVER, true);
        if (use && whole)
            use->bytes = ck_region_of(use->view.extent);
    }
    ck_enqueue_start(&move);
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
