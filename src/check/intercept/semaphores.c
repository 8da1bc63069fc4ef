/* cl_khr_semaphore. Its types are spelt out here, since they differ between versions of the
 * headers. */
#include "check/intercept/extensions.h"

#include "check/core/model/extensions.h"

enum { SEMAPHORE_TYPE = 0x203D, BINARY = 1 };

static void *CL_API_CALL create(cl_context context, const cl_ulong *properties, cl_int *status_out)
{
    enum ck_runner outer =
        CK_ENTER("clCreateSemaphoreWithPropertiesKHR", {context, CK_KIND_CONTEXT});
    cl_int status = CL_SUCCESS;
    void *handle = ck_created(&ck_semaphore_class,
                              CK_REAL(create, context)(context, properties, &status), context);
    ck_lock();
    struct ck_semaphore *semaphore = ck_object_live(handle, CK_KIND_SEMAPHORE);
    if (semaphore && properties)
        semaphore->is_private =
            properties[0] == SEMAPHORE_TYPE && properties[1] == BINARY && !properties[2];
    ck_unlock();
    return ck_leave_made(outer, handle, status, status_out);
}

static cl_int CL_API_CALL retain(void *handle)
{
    enum ck_runner outer = CK_ENTER("clRetainSemaphoreKHR", {handle, CK_KIND_SEMAPHORE});
    ck_retain(handle, CK_KIND_SEMAPHORE);
    return ck_leave_with(outer, CK_REAL(retain, handle)(handle));
}

static cl_int CL_API_CALL release(void *handle)
{
    enum ck_runner outer = CK_ENTER("clReleaseSemaphoreKHR", {handle, CK_KIND_SEMAPHORE});
    ck_release(handle, CK_KIND_SEMAPHORE);
    return ck_leave_with(outer, CK_REAL(release, handle)(handle));
}

struct operation {
    struct ck_enqueue enqueue;
    struct ck_extension_operands operands;
};

CK_LOCKED static void describe(struct operation *operation, const struct ck_semaphore *semaphore)
{
    struct ck_enqueue *enqueue = &operation->enqueue;
    bool is_private = semaphore && semaphore->is_private;
    if (operation->operands.signals) {
        enqueue->command.reveals_progress |= !is_private;
    } else if (semaphore && semaphore->signalled) {
        ck_clock_join(&enqueue->command.clock, &semaphore->clock);
    } else {
        /* Whatever signals it is outside OpenCL, or has yet to be enqueued. */
        enqueue->command.follows_unknown = true;
        ck_clock_add_everything(&enqueue->command.clock);
        ck_lose_order("a wait for a semaphore that no earlier command signals");
    }
}

static void start(struct operation *operation, cl_command_queue queue, CK_WAITS)
{
    ck_lock_and_open_enqueue(&operation->enqueue, CK_ACTION_OTHER, queue, false, wait_count, waits,
                             event);
    operation->enqueue.command.extension = &operation->operands;
    for (cl_uint i = 0; i < operation->operands.semaphore_count; i++) {
        ck_check_handle(operation->operands.semaphores[i], CK_KIND_SEMAPHORE);
        describe(operation, ck_object_live(operation->operands.semaphores[i], CK_KIND_SEMAPHORE));
    }
    ck_enqueue_start_and_unlock(&operation->enqueue);
}

#define OPERATION(wrapper, name, is_signal)                                                        \
    static cl_int CL_API_CALL wrapper(cl_command_queue queue, cl_uint count, void *const *handles, \
                                      const cl_ulong *payloads, CK_WAITS)                          \
    {                                                                                              \
        enum ck_runner outer = CK_ENTER(name, {queue, CK_KIND_QUEUE});                             \
        struct operation operation = {                                                             \
            .operands = {NULL, handles, handles ? count : 0, (is_signal)}};                        \
        start(&operation, queue, wait_count, waits, event);                                        \
        cl_int status =                                                                            \
            CK_REAL(wrapper, queue)(queue, count, handles, payloads, wait_count, waits, event);    \
        return ck_leave_with(outer, ck_enqueue_finish(&operation.enqueue, status));                \
    }

OPERATION(enqueue_signal, "clEnqueueSignalSemaphoresKHR", true)
OPERATION(enqueue_wait, "clEnqueueWaitSemaphoresKHR", false)

const struct ck_extension ck_semaphore_functions[] = {
    {"clCreateSemaphoreWithPropertiesKHR", (ck_function)create},
    {"clRetainSemaphoreKHR", (ck_function)retain},
    {"clReleaseSemaphoreKHR", (ck_function)release},
    {"clEnqueueSignalSemaphoresKHR", (ck_function)enqueue_signal},
    {"clEnqueueWaitSemaphoresKHR", (ck_function)enqueue_wait},
    {NULL},
};
