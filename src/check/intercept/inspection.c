/* Reading a launch's arguments before and after it: to save them, or to see which of them a kernel
 * without source writes. */
#include "check/intercept/kernels.h"

#include "check/intercept/callbacks.h"
#include "check/intercept/waits.h"
#include "check/model/model.h"
#include "check/report/options.h"

#include <fnmatch.h>
#include <stdio.h>
#include <unistd.h>

enum { OBSERVED_LAUNCHES = 2, OBSERVED_BYTES = 256 << 10, DUMPED_LAUNCHES = 100 };

static bool can_observe(const struct ck_memory *memory)
{
    const struct ck_mapping *mapping = ck_mappings_live(memory->root);
    /* The host may change fine-grain memory meanwhile. */
    return memory->view.type != CK_IMAGE && !ck_is_fine_grain(memory) &&
           !(mapping && ck_map_writes(mapping->flags));
}

static void plan_argument(struct ck_inspection *inspection, const struct ck_kernel *kernel,
                          unsigned index)
{
    const struct ck_argument *argument = &kernel->arguments[index];
    struct ck_capture capture = {index, kernel->signature->params[index]};
    const struct ck_svm *svm =
        argument->kind == CK_ARGUMENT_SVM ? ck_live_svm_at(argument->address) : NULL;
    if (svm) {
        capture.memory = svm->memory;
        capture.svm = argument->address;
        capture.size = svm->range.end - argument->address;
    } else if (argument->kind == CK_ARGUMENT_OBJECT && ck_object_is_alive(argument->object) &&
               (capture.memory = ck_memory_find((cl_mem)argument->object->handle))) {
        const struct ck_image_layout *image = &capture.memory->image;
        capture.size = capture.memory->view.type == CK_IMAGE
                           ? image->pixel * image->size[0] * image->size[1] * image->size[2]
                           : capture.memory->view.extent.end - capture.memory->view.extent.begin;
    } else if (argument->kind == CK_ARGUMENT_VALUE && inspection->dumps) {
        capture.size = argument->size;
        capture.data = ck_copy(argument->value, argument->size);
    } else {
        return;
    }
    if (!inspection->dumps) {
        if (capture.param.writes != CK_UNKNOWN || !can_observe(capture.memory))
            return;
        capture.size = fy_min(capture.size, OBSERVED_BYTES);
    }
    ck_hold(capture.memory);
    inspection->captures =
        ck_resize(inspection->captures, (inspection->count + 1) * sizeof capture);
    inspection->captures[inspection->count++] = capture;
}

void ck_inspection_plan(struct ck_inspection *inspection, struct ck_enqueue *launch)
{
    static unsigned dumped;
    const struct ck_kernel *kernel = launch->command.kernel;
    struct ck_signature *signature = kernel->signature;
    bool wanted =
        ck_options.dump_kernel && fnmatch(ck_options.dump_kernel, signature->name, 0) == 0;
    bool unknown =
        !signature->from_source && signature->observations < OBSERVED_LAUNCHES && ck_options.watch;
    if (!wanted && !unknown)
        return;
    bool possible = ck_may_settle(launch) && TAILQ_EMPTY(&ck_gated_commands) &&
                    !ck_blind_spots.order && launch->command.queue->object.context;
    inspection->dump_number = dumped += wanted;
    if (wanted && (dumped == DUMPED_LAUNCHES + 1 || (!possible && dumped <= DUMPED_LAUNCHES)))
        dprintf(STDERR_FILENO, "clferry: launch %u of %s is not saved: %s\n", dumped,
                signature->name,
                possible ? "only the first 100 are" : "it may be waiting for the host");
    inspection->dumps = possible && wanted && dumped <= DUMPED_LAUNCHES;
    inspection->observes = possible && unknown;
    for (unsigned i = 0; i < launch->command.use_count; i++)
        inspection->observes &= !ck_is_fine_grain(launch->command.uses[i].memory);
    signature->observations += inspection->observes;
    for (unsigned i = 0; (inspection->dumps || inspection->observes) && i < signature->count; i++)
        plan_argument(inspection, kernel, i);
    launch->needs_event = inspection->count;
    if (inspection->count)
        ck_note_hastened(&launch->command.clock);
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

static bool settle(const struct ck_inspection *inspection, const struct ck_enqueue *launch,
                   cl_event event)
{
    return ck_settle(launch->queue, event, inspection->dumps ? NULL : &launch->step);
}

void ck_inspect_before(struct ck_inspection *inspection, struct ck_enqueue *launch)
{
    const struct ck_command *command = &launch->command;
    cl_event ready;
    if (ck_driver.clEnqueueMarkerWithWaitList(launch->queue, launch->wait_count, launch->waits,
                                              &ready) != CL_SUCCESS)
        return;
    bool settled = settle(inspection, launch, ready);
    ck_driver.clReleaseEvent(ready);
    if (!settled)
        return;
    inspection->own_queue =
        ck_driver.clCreateCommandQueue((cl_context)command->queue->object.context->handle,
                                       (cl_device_id)command->queue->device, 0, NULL);
    ck_lock();
    ck_learn(&command->clock, CK_ENDED);
    for (unsigned i = 0; i < inspection->count; i++) {
        const struct ck_memory *memory = inspection->captures[i].memory;
        /* Otherwise a change may be another command's. */
        if (memory && can_observe(memory) && !ck_is_used_elsewhere(memory->root, &launch->step))
            inspection->captures[i].commands = memory->root->commands;
    }
    ck_unlock();
    for (unsigned i = 0; inspection->own_queue && i < inspection->count; i++) {
        struct ck_capture *capture = &inspection->captures[i];
        if (capture->memory)
            capture->data = read_contents(inspection->own_queue, capture);
        if (inspection->dumps)
            ck_dump(capture, command->origin.kernel, inspection->dump_number, "before");
    }
}

static void note_write(struct ck_command *command, const struct ck_capture *capture)
{
    struct ck_use *written = NULL;
    for (unsigned i = 0; i < command->use_count; i++) {
        struct ck_use *use = &command->uses[i];
        if (use->argument == (int)capture->index)
            written = use;
        else if (use->memory->root == capture->memory->root)
            return; /* it is not known through which */
    }
    if (!written || capture->commands != capture->memory->root->commands)
        return;
    written->writes = CK_SURELY;
    command->kernel->signature->params[capture->index].writes = CK_SOMETIMES;
    ck_judge_access_flags(&(struct ck_command){
        .origin = command->origin, .uses = written, .use_count = 1, .kernel = command->kernel});
}

void ck_inspect_after(struct ck_inspection *inspection, struct ck_enqueue *launch, cl_int status)
{
    bool ended =
        inspection->own_queue && status == CL_SUCCESS && settle(inspection, launch, *launch->event);
    for (struct ck_capture *capture = inspection->captures;
         capture < inspection->captures + inspection->count; capture++) {
        struct ck_capture after = *capture;
        after.data =
            ended && capture->memory ? read_contents(inspection->own_queue, capture) : NULL;
        if (ended && capture->memory && inspection->dumps)
            ck_dump(&after, launch->command.origin.kernel, inspection->dump_number, "after");
        bool changed =
            after.data && capture->data && memcmp(after.data, capture->data, capture->size) != 0;
        ck_lock();
        if (changed && inspection->observes && capture->param.writes == CK_UNKNOWN)
            note_write(&launch->command, capture);
        ck_drop(capture->memory);
        ck_unlock();
        ck_free(after.data);
        ck_free(capture->data);
    }
    ck_free(inspection->captures);
    if (inspection->own_queue)
        ck_driver.clReleaseCommandQueue(inspection->own_queue);
}
