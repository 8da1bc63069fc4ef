/* cl_khr_semaphore. Its types are spelt out here, since they differ between versions of the
 * headers. */
#include "check/intercept/extensions.h"

enum { SEMAPHORE_TYPE = 0x203D, BINARY = 1 };

struct semaphore {
    struct ck_object object;
    bool is_private; /* binary, and shared with no other interface */
    bool signalled;
    struct ck_origin last;
    struct ck_clock clock; /* of the last signal */
};

static void forget_signal(struct ck_object *object)
{
    ck_clock_free(&((struct semaphore *)object)->clock);
}

static const struct ck_class semaphore_class = {CK_KIND_SEMAPHORE, "semaphore",
                                                sizeof(struct semaphore), NULL, forget_signal};

static void *CL_API_CALL create(cl_context context, const cl_ulong *properties, cl_int *status_out)
{
    enum ck_runner outer =
        CK_ENTER("clCreateSemaphoreWithPropertiesKHR", {context, CK_KIND_CONTEXT});
    cl_int status = CL_SUCCESS;
    void *handle = ck_created(&semaphore_class,
                              CK_REAL(create, context)(context, properties, &status), context);
    ck_lock();
    struct semaphore *semaphore = ck_object_live(handle, CK_KIND_SEMAPHORE);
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
    bool signals;
    cl_uint count;
    void *const *handles;
};

static void record(struct ck_enqueue *enqueue)
{
    const struct operation *operation = CK_OWNER(enqueue, struct operation, enqueue);
    for (cl_uint i = 0; i < operation->count; i++) {
        struct semaphore *semaphore = ck_object_live(operation->handles[i], CK_KIND_SEMAPHORE);
        if (!semaphore)
            continue;
        semaphore->signalled = operation->signals;
        semaphore->last = enqueue->command.origin;
        if (operation->signals)
            ck_clock_join(&semaphore->clock, &enqueue->command.clock);
    }
}

static void describe(struct operation *operation, const struct semaphore *semaphore)
{
    struct ck_enqueue *enqueue = &operation->enqueue;
    bool is_private = semaphore && semaphore->is_private;
    if (is_private && semaphore->last.place.stack && semaphore->signalled == operation->signals)
        ck_judge_semaphore(&semaphore->object.label, operation->signals, &enqueue->command.origin,
                           &semaphore->last);
    if (operation->signals) {
        enqueue->reveals_progress |= !is_private;
    } else if (semaphore && semaphore->signalled) {
        ck_clock_join(&enqueue->command.clock, &semaphore->clock);
    } else {
        /* Whatever signals it is outside OpenCL, or has yet to be enqueued. */
        enqueue->follows_unknown = true;
        ck_clock_add_everything(&enqueue->command.clock);
        ck_lose_order("a wait for a semaphore that no earlier command signals");
    }
}

static void start(struct operation *operation, cl_command_queue queue, CK_WAITS)
{
    ck_enqueue_open(&operation->enqueue, CK_ACTION_OTHER, queue, false, wait_count, waits, event);
    operation->enqueue.placed = record;
    for (cl_uint i = 0; i < operation->count; i++) {
        ck_check_handle(operation->handles[i], CK_KIND_SEMAPHORE);
        describe(operation, ck_object_live(operation->handles[i], CK_KIND_SEMAPHORE));
    }
    ck_enqueue_start(&operation->enqueue);
}

#define OPERATION(wrapper, name, is_signal)                                                        \
    static cl_int CL_API_CALL wrapper(cl_command_queue queue, cl_uint count, void *const *handles, \
                                      const cl_ulong *payloads, CK_WAITS)                          \
    {                                                                                              \
        enum ck_runner outer = CK_ENTER(name, {queue, CK_KIND_QUEUE});                             \
        struct operation operation = {                                                             \
            .signals = (is_signal), .count = handles ? count : 0, .handles = handles};             \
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
