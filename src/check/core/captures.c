#include "check/core/captures.h"

#include "check/core/model/blind_spots.h"
#include "check/core/model/svm.h"

bool ck_may_capture(const struct ck_enqueue *launch)
{
    return ck_may_await(launch) && TAILQ_EMPTY(&ck_parked_commands) && !ck_blind_spots.order &&
           launch->command.queue->object.context;
}

bool ck_capture_describe(const struct ck_kernel *kernel, unsigned index, struct ck_capture *capture)
{
    const struct ck_argument *argument = &kernel->arguments[index];
    *capture = (struct ck_capture){index, kernel->signature->params[index], .size = argument->size};
    const struct ck_svm *svm =
        argument->kind == CK_ARGUMENT_SVM ? ck_live_svm_at(argument->address) : NULL;
    if (svm) {
        capture->memory = svm->memory;
        capture->svm = argument->address;
        capture->size = svm->range.end - argument->address;
    } else if (argument->kind == CK_ARGUMENT_OBJECT && ck_object_is_alive(argument->object) &&
               (capture->memory = ck_memory_find((cl_mem)argument->object->handle))) {
        const struct ck_image_layout *image = &capture->memory->image;
        capture->size = capture->memory->view.type == CK_IMAGE
                            ? image->pixel * image->size[0] * image->size[1] * image->size[2]
                            : fy_span_bytes(capture->memory->view.extent);
    }
    return capture->memory || argument->kind == CK_ARGUMENT_VALUE;
}

void ck_captures_add(struct ck_captures *captures, struct ck_enqueue *launch,
                     struct ck_capture capture)
{
    if (!ck_ref(capture.memory))
        capture.data[CK_BEFORE] =
            ck_copy(launch->command.kernel->arguments[capture.index].value, capture.size);
    captures->at = ck_resize(captures->at, (captures->count + 1) * sizeof capture);
    captures->at[captures->count++] = capture;
    launch->wants_event = true;
}

static void *read_contents(cl_command_queue queue, const struct ck_capture *capture)
{
    static const size_t origin[3];
    void *data = ck_resize(NULL, capture->size);
    cl_mem handle = (cl_mem)capture->memory->object.handle;
    cl_int status;
    if (capture->svm)
        status = ck_driver.clEnqueueSVMMemcpy(queue, CL_TRUE, data, ck_pointer(capture->svm),
                                              capture->size, 0, NULL, NULL);
    else if (capture->memory->view.type == CK_IMAGE)
        status = ck_driver.clEnqueueReadImage(
            queue, handle, CL_TRUE, origin, capture->memory->image.size, 0, 0, data, 0, NULL, NULL);
    else
        status = ck_driver.clEnqueueReadBuffer(queue, handle, CL_TRUE, 0, capture->size, data, 0,
                                               NULL, NULL);
    if (status == CL_SUCCESS)
        return data;
    ck_free(data);
    return NULL;
}

static void read_all(struct ck_captures *captures, enum ck_capture_time time)
{
    for (struct ck_capture *at = captures->at; at < captures->at + captures->count; at++) {
        if (at->memory)
            at->data[time] = read_contents(captures->queue, at);
    }
}

bool ck_capture_before_unlocking(struct ck_captures *captures, struct ck_enqueue *launch)
{
    if (!captures->count || !ck_await_predecessors_unlocking(launch, captures->patience))
        return false;
    for (struct ck_capture *at = captures->at; at < captures->at + captures->count; at++) {
        if (at->memory && !ck_is_used_elsewhere(at->memory->root, launch))
            at->commands = at->memory->root->commands;
    }
    const struct ck_queue *queue = launch->command.queue;
    ck_unlock();
    captures->queue = ck_driver.clCreateCommandQueue((cl_context)queue->object.context->handle,
                                                     (cl_device_id)queue->device, 0, NULL);
    if (captures->queue)
        read_all(captures, CK_BEFORE);
    ck_lock();
    return captures->queue;
}

bool ck_capture_after_unlocking(struct ck_captures *captures, struct ck_enqueue *launch)
{
    if (!captures->queue)
        return false;
    bool ended = launch->is_accepted && ck_await_command_unlocking(launch, captures->patience);
    ck_unlock();
    if (ended)
        read_all(captures, CK_AFTER);
    ck_driver.clReleaseCommandQueue(captures->queue);
    ck_lock();
    return ended;
}

void ck_captures_finalise(void *captures)
{
    const struct ck_captures *all = captures;
    for (const struct ck_capture *at = all->at; at < all->at + all->count; at++) {
        ck_unref(at->memory);
        ck_free(at->data[CK_BEFORE]);
        ck_free(at->data[CK_AFTER]);
    }
    ck_free(all->at);
}
