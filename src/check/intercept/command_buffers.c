/* Creating and submitting command buffers. */
#include "check/intercept/extensions.h"

#include "check/core/model/extensions.h"

enum { FLAGS_PROPERTY = 0x1293, SIMULTANEOUS_USE = 1 << 0, MUTABLE = 1 << 1 };

static void *CL_API_CALL create(cl_uint count, const cl_command_queue *queues,
                                const cl_ulong *properties, cl_int *status_out)
{
    cl_command_queue first = count && queues ? queues[0] : NULL;
    enum ck_runner outer = CK_ENTER("clCreateCommandBufferKHR", {first, CK_KIND_QUEUE});
    cl_int status = CL_SUCCESS;
    void *handle = CK_REAL(create, first)(count, queues, properties, &status);
    cl_ulong flags = 0;
    for (; handle && properties && properties[0]; properties += 2)
        flags = properties[0] == FLAGS_PROPERTY ? properties[1] : flags;
    ck_lock();
    struct ck_queue *queue = ck_object_live(first, CK_KIND_QUEUE);
    if (handle) {
        struct ck_command_buffer *buffer = ck_object_create(
            &ck_command_buffer_class, handle, queue ? &queue->object : NULL, ck_here());
        buffer->creator = ck_thread.number;
        buffer->in_order = !queue || queue->order.in_order;
        buffer->allows_simultaneous_use = flags & SIMULTANEOUS_USE;
    }
    if (handle && (count > 1 || (flags & MUTABLE)))
        ck_lose_order("a command buffer that is mutable or has several queues");
    ck_unlock();
    return ck_leave_made(outer, handle, status, status_out);
}

static cl_int CL_API_CALL finalise(void *handle)
{
    enum ck_runner outer = CK_ENTER("clFinalizeCommandBufferKHR", {handle, CK_KIND_COMMAND_BUFFER});
    ck_lock();
    struct ck_command_buffer *buffer = ck_ref(ck_object_live(handle, CK_KIND_COMMAND_BUFFER));
    if (buffer)
        CK_TELL_UNLOCKING(object_entered_unlocking, (&buffer->object));
    ck_unlock();
    cl_int status = CK_REAL(finalise, handle)(handle);
    ck_lock();
    if (buffer)
        CK_TELL(object_left, (&buffer->object));
    ck_unref(buffer);
    ck_unlock();
    return ck_leave_with(outer, status);
}

static cl_int CL_API_CALL retain(void *handle)
{
    enum ck_runner outer = CK_ENTER("clRetainCommandBufferKHR", {handle, CK_KIND_COMMAND_BUFFER});
    ck_retain(handle, CK_KIND_COMMAND_BUFFER);
    return ck_leave_with(outer, CK_REAL(retain, handle)(handle));
}

static cl_int CL_API_CALL release(void *handle)
{
    enum ck_runner outer = CK_ENTER("clReleaseCommandBufferKHR", {handle, CK_KIND_COMMAND_BUFFER});
    ck_release(handle, CK_KIND_COMMAND_BUFFER);
    return ck_leave_with(outer, CK_REAL(release, handle)(handle));
}

CK_LOCKED static struct ck_command instance_of(const struct ck_command *recorded,
                                               const struct ck_command *submission)
{
    struct ck_command command = *recorded;
    command.origin = submission->origin;
    command.origin.recorded = recorded->origin.place.stack;
    command.origin.kernel = recorded->origin.kernel;
    command.origin.action = recorded->origin.action;
    command.queue = ck_ref(submission->queue);
    command.failed = submission->failed;
    command.is_template = false;
    command.uses = NULL;
    command.use_count = 0;
    ck_ref(command.kernel);
    for (unsigned i = 0; i < recorded->use_count; i++)
        ck_command_use(&command, recorded->uses[i]);
    ck_clock_join(&command.clock, &submission->clock);
    return command;
}

/* The recorded commands have an order of their own, and the submission then follows them all. */
void ck_replay_command_buffer(struct ck_command *submission)
{
    const struct ck_command_buffer *buffer = submission->extension->submitted;
    const struct ck_command *gone;
    if (ck_command_buffer_find_gone(buffer, true, &gone))
        return;
    struct ck_queue_order *order = &submission->queue->replay_order;
    struct ck_clock *clocks = ck_alloc(buffer->count * sizeof *clocks);
    order->in_order = buffer->in_order;
    for (unsigned i = 0; i < buffer->count; i++) {
        const struct ck_recorded *recorded = &buffer->commands[i];
        struct ck_command command = instance_of(&recorded->command, submission);
        for (unsigned j = 0; j < recorded->after_count; j++)
            ck_clock_join(&command.clock, &clocks[recorded->after[j]]);
        ck_command_place_in(&command, order);
        ck_clock_join(&clocks[i], &command.clock);
        ck_submit_recorded(&command);
    }
    ck_clock_join(&submission->clock, &order->all);
    ck_queue_order_free(order);
    for (unsigned i = 0; i < buffer->count; i++)
        ck_clock_free(&clocks[i]);
    ck_free(clocks);
}

CK_LOCKED static void describe_submission(struct ck_enqueue *enqueue,
                                          struct ck_command_buffer *buffer)
{
    const struct ck_command *gone;
    if (ck_command_buffer_find_gone(buffer, true, &gone))
        return;
    /* So that detectors can make way for them, and look at their memory afterwards. */
    for (unsigned i = 0; i < buffer->count; i++) {
        struct ck_command *command = &buffer->commands[i].command;
        for (unsigned j = 0; j < command->use_count; j++)
            ck_command_use(&enqueue->command, command->uses[j]);
        enqueue->command.reveals_progress |= ck_may_signal(command);
        enqueue->command.touches_unknown |=
            command->host_count || ck_may_touch_unknown(command, enqueue->command.queue);
    }
}

static cl_int CL_API_CALL submit(cl_uint count, cl_command_queue *queues, void *handle, CK_WAITS)
{
    enum ck_runner outer = CK_ENTER("clEnqueueCommandBufferKHR", {handle, CK_KIND_COMMAND_BUFFER});
    struct ck_enqueue submission;
    ck_lock();
    struct ck_command_buffer *buffer = ck_ref(ck_object_live(handle, CK_KIND_COMMAND_BUFFER));
    const struct ck_object *own = buffer ? buffer->object.parent : NULL;
    cl_command_queue queue = own ? (cl_command_queue)own->handle : NULL;
    if (!ck_object_find(handle))
        ck_lose_order("a command buffer whose recording was not seen");
    ck_unlock();
    queue = count && queues ? queues[0] : queue;
    ck_lock_and_open_enqueue(&submission, CK_ACTION_OTHER, queue, false, wait_count, waits, event);
    struct ck_extension_operands operands = {buffer};
    submission.command.extension = &operands;
    if (buffer)
        describe_submission(&submission, buffer);
    ck_enqueue_start_and_unlock(&submission);
    cl_int status =
        CK_REAL(submit, handle)(count, queues, handle, wait_count, waits, submission.event);
    ck_enqueue_finish(&submission, status);
    ck_lock();
    ck_unref(buffer);
    ck_unlock();
    return ck_leave_with(outer, status);
}

const struct ck_extension ck_command_buffer_functions[] = {
    {"clCreateCommandBufferKHR", (ck_function)create},
    {"clFinalizeCommandBufferKHR", (ck_function)finalise},
    {"clRetainCommandBufferKHR", (ck_function)retain},
    {"clReleaseCommandBufferKHR", (ck_function)release},
    {"clEnqueueCommandBufferKHR", (ck_function)submit},
    {NULL},
};
