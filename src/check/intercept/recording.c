/* Recording commands into a command buffer. */
#include "check/intercept/extensions.h"

#include "check/core/model/extensions.h"
#include "check/intercept/kernels.h"

struct recording {
    struct ck_enqueue enqueue;
    struct ck_command_buffer *buffer;
    cl_uint count;
    const cl_uint *sync_points;
};

CK_TAKES_LOCK static void lock_and_begin(struct recording *recording, enum ck_action action,
                                         void *handle)
{
    ck_lock();
    recording->buffer = ck_ref(ck_object_live(handle, CK_KIND_COMMAND_BUFFER));
    const struct ck_object *queue = recording->buffer ? recording->buffer->object.parent : NULL;
    cl_command_queue queue_handle = queue ? (cl_command_queue)queue->handle : NULL;
    ck_unlock();
    ck_lock_and_open_enqueue(&recording->enqueue, action, queue_handle, false, 0, NULL, NULL);
    recording->enqueue.command.is_template = true;
    recording->enqueue.command.gathers &= recording->count == 0;
}

static void find_predecessors(const struct recording *recording, struct ck_recorded *recorded)
{
    const struct ck_command_buffer *buffer = recording->buffer;
    recorded->after = ck_alloc(recording->count * sizeof *recorded->after);
    for (cl_uint i = 0; recording->sync_points && i < recording->count; i++) {
        unsigned index = buffer->count;
        while (index-- > 0 && !(buffer->commands[index].has_sync_point &&
                                buffer->commands[index].sync_point == recording->sync_points[i]))
            continue;
        if (index < buffer->count)
            recorded->after[recorded->after_count++] = index;
    }
}

static cl_int end(struct recording *recording, cl_int status, const cl_uint *sync_point)
{
    struct ck_command *command = &recording->enqueue.command;
    ck_lock();
    if (recording->enqueue.command.is_refused)
        ck_command_forget_uses(command);
    ck_states_free(&command->states);
    ck_clock_free(&command->clock);
    ck_unref(command->queue);
    command->queue = NULL;
    if (status == CL_SUCCESS && recording->buffer &&
        ck_object_is_alive(&recording->buffer->object)) {
        struct ck_recorded recorded = {*command, sync_point ? *sync_point : 0, sync_point};
        find_predecessors(recording, &recorded);
        ck_command_buffer_add(recording->buffer, &recorded);
    } else {
        ck_command_clear(command);
    }
    ck_unref(recording->buffer);
    ck_unlock();
    return status;
}

#define LIST(...) __VA_ARGS__
#define NOTHING(...)

/* `parameters` and `arguments` each end with a comma. `describe` adds the uses to `command`. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists */
#define WRAPPER(wrapper, name, action, properties, parameters, arguments, describe)                \
    static cl_int CL_API_CALL wrapper(                                                             \
        void *handle, cl_command_queue queue,                                                      \
        properties(const cl_ulong *extra, ) LIST parameters cl_uint count,                         \
        const cl_uint *sync_points, cl_uint *sync_point, void *mutable)                            \
    {                                                                                              \
        enum ck_runner outer = CK_ENTER(name, {handle, CK_KIND_COMMAND_BUFFER});                   \
        struct recording recording = {.count = count, .sync_points = sync_points};                 \
        struct ck_enqueue *command = &recording.enqueue;                                           \
        lock_and_begin(&recording, action, handle);                                                \
        describe;                                                                                  \
        CK_TELL(command_described, (&command->command));                                           \
        ck_unlock();                                                                               \
        cl_int status =                                                                            \
            CK_REAL(wrapper, handle)(handle, queue, properties(extra, ) LIST arguments count,      \
                                     sync_points, sync_point, mutable);                            \
        return ck_leave_with(outer, end(&recording, status, sync_point));                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* Revision 0.9.5 gave every command the list of properties that only kernels had. */
#define RECORDER(wrapper, name, action, ...)                                                       \
    WRAPPER(wrapper, name, action, LIST, __VA_ARGS__)                                              \
    WRAPPER(older_##wrapper, name, action, NOTHING, __VA_ARGS__)
#define TRANSFER(wrapper, name, ...) RECORDER(wrapper, name, CK_ACTION_TRANSFER, __VA_ARGS__)

/* clang-format off */
RECORDER(barrier, "clCommandBarrierWithWaitListKHR", CK_ACTION_BARRIER, (), (), (void)command)
TRANSFER(copy, "clCommandCopyBufferKHR",
    (cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size,),
    (from, to, from_offset, to_offset, size,),
    ck_describe_copy(command, from, fy_region_linear(from_offset, size), to,
                     fy_region_linear(to_offset, size)))
TRANSFER(copy_rect, "clCommandCopyBufferRectKHR",
    (cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
     const size_t *region, size_t from_row, size_t from_slice, size_t to_row, size_t to_slice,),
    (from, to, from_origin, to_origin, region, from_row, from_slice, to_row, to_slice,),
    ck_describe_copy(command, from, ck_rect(from_origin, region, from_row, from_slice), to,
                     ck_rect(to_origin, region, to_row, to_slice)))
TRANSFER(copy_to_image, "clCommandCopyBufferToImageKHR",
    (cl_mem buffer, cl_mem image, size_t offset, const size_t *origin, const size_t *region,),
    (buffer, image, offset, origin, region,),
    ck_describe_mixed_copy(command, image, origin, region, buffer, offset, false))
TRANSFER(copy_to_buffer, "clCommandCopyImageToBufferKHR",
    (cl_mem image, cl_mem buffer, const size_t *origin, const size_t *region, size_t offset,),
    (image, buffer, origin, region, offset,),
    ck_describe_mixed_copy(command, image, origin, region, buffer, offset, true))
TRANSFER(copy_image, "clCommandCopyImageKHR",
    (cl_mem from, cl_mem to, const size_t *from_origin, const size_t *to_origin,
     const size_t *region,),
    (from, to, from_origin, to_origin, region,),
    ck_describe_image_copy(command, from, from_origin, to, to_origin, region))
TRANSFER(fill, "clCommandFillBufferKHR",
    (cl_mem buffer, const void *pattern, size_t pattern_size, size_t offset, size_t size,),
    (buffer, pattern, pattern_size, offset, size,),
    ck_enqueue_use(command, buffer, fy_region_linear(offset, size), CK_NEVER, CK_SURELY))
TRANSFER(fill_image, "clCommandFillImageKHR",
    (cl_mem image, const void *colour, const size_t *origin, const size_t *region,),
    (image, colour, origin, region,),
    ck_enqueue_use_pixels(command, image, origin, region, CK_NEVER, CK_SURELY))
TRANSFER(copy_svm, "clCommandSVMMemcpyKHR",
    (void *to, const void *from, size_t size,),
    (to, from, size,),
    ck_describe_svm_copy(command, to, from, size))
TRANSFER(fill_svm, "clCommandSVMMemFillKHR",
    (void *pointer, const void *pattern, size_t pattern_size, size_t size,),
    (pointer, pattern, pattern_size, size,),
    ck_describe_svm_fill(command, pointer, size))
/* clang-format on */

static cl_int CL_API_CALL launch(void *handle, cl_command_queue queue, const cl_ulong *extra,
                                 cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                                 const size_t *global, const size_t *local, cl_uint count,
                                 const cl_uint *sync_points, cl_uint *sync_point, void *mutable)
{
    enum ck_runner outer = CK_ENTER("clCommandNDRangeKernelKHR", {handle, CK_KIND_COMMAND_BUFFER});
    struct recording recording = {.count = count, .sync_points = sync_points};
    struct ck_enqueue *command = &recording.enqueue;
    lock_and_begin(&recording, CK_ACTION_LAUNCH, handle);
    ck_describe_launch(command, kernel, dimensions, offset, global, local);
    CK_TELL(command_described, (&command->command));
    /* The arguments of a mutable one may be changed later, and another queue has another device. */
    struct ck_command_buffer *fixed_in = mutable || queue ? NULL : recording.buffer;
    CK_TELL_UNLOCKING(before_recording_unlocking, (command, fixed_in));
    ck_unlock();
    __typeof__(launch) *real = CK_REAL(launch, handle);
    cl_int status = CL_SUCCESS;
    if (command->substitute && real(handle, queue, extra, command->substitute, dimensions, offset,
                                    global, local, count, sync_points, sync_point, mutable))
        command->substitute = NULL;
    if (!command->substitute)
        status = real(handle, queue, extra, kernel, dimensions, offset, global, local, count,
                      sync_points, sync_point, mutable);
    command->is_accepted = status == CL_SUCCESS;
    ck_lock();
    CK_TELL_UNLOCKING(recording_returned_unlocking, (command, fixed_in));
    ck_unlock();
    return ck_leave_with(outer, end(&recording, status, sync_point));
}

#define BOTH(wrapper) (ck_function)(wrapper), (ck_function)older_##wrapper

const struct ck_extension ck_recording_functions[] = {
    {"clCommandBarrierWithWaitListKHR", BOTH(barrier)},
    {"clCommandCopyBufferKHR", BOTH(copy)},
    {"clCommandCopyBufferRectKHR", BOTH(copy_rect)},
    {"clCommandCopyBufferToImageKHR", BOTH(copy_to_image)},
    {"clCommandCopyImageToBufferKHR", BOTH(copy_to_buffer)},
    {"clCommandCopyImageKHR", BOTH(copy_image)},
    {"clCommandFillBufferKHR", BOTH(fill)},
    {"clCommandFillImageKHR", BOTH(fill_image)},
    {"clCommandSVMMemcpyKHR", BOTH(copy_svm)},
    {"clCommandSVMMemFillKHR", BOTH(fill_svm)},
    {"clCommandNDRangeKernelKHR", (ck_function)launch},
    {NULL},
};
