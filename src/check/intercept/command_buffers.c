/* Creating and submitting command buffers. */
#include "check/intercept/command_buffers.h"

#include "check/model/model.h"

enum { FLAGS_PROPERTY = 0x1293, SIMULTANEOUS_USE = 1 << 0, MUTABLE = 1 << 1 };

/* The driver retains what a command names itself, but not a kernel's arguments. */
static bool is_retained(const struct ck_command *command, const struct ck_use *use)
{
    return !command->kernel && use->view.type != CK_SVM;
}

static void forget_commands(struct ck_object *object)
{
    struct ck_command_buffer *buffer = (struct ck_command_buffer *)object;
    while (buffer->count) {
        struct ck_recorded *recorded = &buffer->commands[--buffer->count];
        for (unsigned i = 0; i < recorded->command.use_count; i++) {
            if (is_retained(&recorded->command, &recorded->command.uses[i]))
                ck_object_remove_dependent(&recorded->command.uses[i].memory->object);
        }
        ck_command_clear(&recorded->command);
        ck_free(recorded->after);
    }
    ck_free(buffer->commands);
    buffer->commands = NULL;
}

static const struct ck_class buffer_class = {CK_KIND_COMMAND_BUFFER, "command buffer",
                                             sizeof(struct ck_command_buffer), forget_commands,
                                             forget_commands};

void ck_command_buffer_add(struct ck_command_buffer *buffer, const struct ck_recorded *recorded)
{
    if ((buffer->count & (buffer->count - 1)) == 0)
        buffer->commands =
            ck_resize(buffer->commands, fy_max(1, 2 * (size_t)buffer->count) * sizeof *recorded);
    buffer->commands[buffer->count++] = *recorded;
    for (unsigned i = 0; i < recorded->command.use_count; i++) {
        if (is_retained(&recorded->command, &recorded->command.uses[i]))
            ck_object_add_dependent(&recorded->command.uses[i].memory->object);
    }
}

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
        struct ck_command_buffer *buffer =
            ck_object_create(&buffer_class, handle, queue ? &queue->object : NULL, ck_here());
        buffer->in_order = !queue || queue->lane.in_order;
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
    struct ck_command_buffer *buffer = ck_hold(ck_object_live(handle, CK_KIND_COMMAND_BUFFER));
    if (buffer && buffer->finalising.thread)
        ck_judge_finalising_twice(&buffer->object.label, ck_here(), buffer->finalising.place);
    if (buffer)
        buffer->finalising = (struct ck_occupant){ck_this_thread()->number, ck_here()};
    ck_unlock();
    cl_int status = CK_REAL(finalise, handle)(handle);
    ck_lock();
    if (buffer)
        buffer->finalising.thread = 0;
    ck_drop(buffer);
    ck_unlock();
    return ck_leave_with(outer, status);
}

static cl_int CL_API_CALL retain(void *handle)
{
    enum ck_runner outer = CK_ENTER("clRetainCommandBufferKHR", {handle, CK_KIND_COMMAND_BUFFER});
    ck_retain(handle, CK_KIND_COMMAND_BUFFER);
    return ck_leave_with(outer, CK_REAL(retain, handle)(handle));
}

/* Returns whether all that its commands use is still there. */
static bool judge_arguments(const struct ck_command_buffer *buffer, bool submits)
{
    for (unsigned i = 0; i < buffer->count; i++) {
        const struct ck_command *command = &buffer->commands[i].command;
        for (unsigned j = 0; j < command->use_count; j++) {
            const struct ck_use *use = &command->uses[j];
            if (!ck_object_is_alive(&use->memory->object) &&
                (submits || use->view.type != CK_SVM)) {
                ck_judge_recorded_argument(command, use, ck_here(), submits);
                return false;
            }
        }
    }
    return true;
}

static cl_int CL_API_CALL release(void *handle)
{
    enum ck_runner outer = CK_ENTER("clReleaseCommandBufferKHR", {handle, CK_KIND_COMMAND_BUFFER});
    ck_lock();
    const struct ck_command_buffer *buffer = ck_object_live(handle, CK_KIND_COMMAND_BUFFER);
    if (buffer && buffer->object.references == 1)
        judge_arguments(buffer, false);
    ck_unlock();
    ck_release(handle, CK_KIND_COMMAND_BUFFER);
    return ck_leave_with(outer, CK_REAL(release, handle)(handle));
}

struct submission {
    struct ck_enqueue enqueue;
    struct ck_command_buffer *buffer;
};

static struct ck_command instance_of(const struct ck_command *recorded,
                                     const struct ck_command *submission)
{
    struct ck_command command = *recorded;
    command.origin = submission->origin;
    command.origin.recorded = recorded->origin.place.stack;
    command.origin.kernel = recorded->origin.kernel;
    command.origin.action = recorded->origin.action;
    command.queue = ck_hold(submission->queue);
    command.failed = submission->failed;
    command.uses = NULL;
    command.use_count = 0;
    ck_hold(command.kernel);
    for (unsigned i = 0; i < recorded->use_count; i++)
        ck_command_use(&command, recorded->uses[i]);
    ck_clock_join(&command.clock, &submission->clock);
    return command;
}

/* The recorded commands run in a lane of their own, and the submission then follows them all. */
static void replay(struct ck_enqueue *enqueue)
{
    const struct ck_command_buffer *buffer = CK_OWNER(enqueue, struct submission, enqueue)->buffer;
    struct ck_lane *lane = &enqueue->command.queue->replay_lane;
    struct ck_clock *clocks = ck_alloc(buffer->count * sizeof *clocks);
    lane->in_order = buffer->in_order;
    for (unsigned i = 0; i < buffer->count; i++) {
        const struct ck_recorded *recorded = &buffer->commands[i];
        struct ck_command command = instance_of(&recorded->command, &enqueue->command);
        for (unsigned j = 0; j < recorded->after_count; j++)
            ck_clock_join(&command.clock, &clocks[recorded->after[j]]);
        ck_command_place_in(&command, lane);
        ck_clock_join(&clocks[i], &command.clock);
        ck_submit_recorded(&command);
    }
    ck_clock_join(&enqueue->command.clock, &lane->all);
    ck_lane_free(lane);
    for (unsigned i = 0; i < buffer->count; i++)
        ck_clock_free(&clocks[i]);
    ck_free(clocks);
}

static void note_submission(struct ck_enqueue *enqueue)
{
    CK_OWNER(enqueue, struct submission, enqueue)->buffer->submitted = enqueue->command.origin;
}

static void describe_submission(struct submission *submission)
{
    struct ck_command_buffer *buffer = submission->buffer;
    struct ck_enqueue *enqueue = &submission->enqueue;
    if (!buffer->allows_simultaneous_use && !ck_clock_is_gated(&enqueue->command.clock) &&
        !ck_precedes(buffer->submitted.moment, &enqueue->command.clock))
        ck_judge_simultaneous_use(&buffer->object.label, &enqueue->command.origin,
                                  &buffer->submitted);
    enqueue->placed = note_submission;
    if (!judge_arguments(buffer, true))
        return;
    enqueue->expand = replay;
    /* So that the watcher makes way for them, and looks at their memory afterwards. */
    for (unsigned i = 0; i < buffer->count; i++) {
        struct ck_command *command = &buffer->commands[i].command;
        for (unsigned j = 0; j < command->use_count; j++)
            ck_command_use(&enqueue->command, command->uses[j]);
        enqueue->reveals_progress |= ck_may_signal(command);
        enqueue->touches_unknown |=
            command->host_count || ck_may_touch_unknown(command, enqueue->command.queue);
    }
}

static cl_int CL_API_CALL submit(cl_uint count, cl_command_queue *queues, void *handle, CK_WAITS)
{
    enum ck_runner outer = CK_ENTER("clEnqueueCommandBufferKHR", {handle, CK_KIND_COMMAND_BUFFER});
    struct submission submission;
    ck_lock();
    submission.buffer = ck_hold(ck_object_live(handle, CK_KIND_COMMAND_BUFFER));
    const struct ck_object *own = submission.buffer ? submission.buffer->object.parent : NULL;
    cl_command_queue queue = own ? (cl_command_queue)own->handle : NULL;
    if (!ck_object_find(handle))
        ck_lose_order("a command buffer whose recording was not seen");
    ck_unlock();
    queue = count && queues ? queues[0] : queue;
    ck_enqueue_open(&submission.enqueue, CK_ACTION_OTHER, queue, false, wait_count, waits, event);
    if (submission.buffer)
        describe_submission(&submission);
    ck_enqueue_start(&submission.enqueue);
    cl_int status =
        CK_REAL(submit, handle)(count, queues, handle, wait_count, waits, submission.enqueue.event);
    ck_enqueue_finish(&submission.enqueue, status);
    ck_lock();
    ck_drop(submission.buffer);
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
