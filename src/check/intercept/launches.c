/* Launching kernels. */
#include "check/intercept/kernels.h"

#include "check/core/model/blind_spots.h"

bool ck_may_signal(const struct ck_command *command)
{
    for (unsigned i = 0; command->kernel && i < command->use_count; i++) {
        const struct ck_use *use = &command->uses[i];
        if (ck_is_fine_grain(use->memory) && (use->memory->root->flags & CL_MEM_SVM_ATOMICS) &&
            use->atomics >= CK_ATOMICS_UNKNOWN)
            return true;
    }
    return false;
}

bool ck_may_touch_unknown(const struct ck_command *command, const struct ck_queue *queue)
{
    const struct ck_kernel *kernel = command->kernel;
    if (!kernel)
        return false;
    const struct ck_param_facts *indirect = &kernel->signature->indirect;
    bool system_svm = queue->system_svm && !kernel->system_svm_refused;
    bool unknown = ck_blind_spots.arguments ||
                   memchr(command->reaches_all, true, sizeof command->reaches_all) ||
                   (system_svm && indirect->writes >= CK_SOMETIMES && !command->use_count);
    for (unsigned i = 0; i < kernel->signature->count; i++)
        unknown |= kernel->arguments[i].kind == CK_ARGUMENT_SVM &&
                   !ck_svm_at(kernel->arguments[i].address);
    return unknown;
}

void ck_describe_launch(struct ck_enqueue *launch, cl_kernel handle, cl_uint dimensions,
                        const size_t *offset, const size_t *global, const size_t *local)
{
    struct ck_command *command = &launch->command;
    const struct ck_thread *thread = ck_this_thread();
    struct ck_kernel *kernel = ck_object_live(handle, CK_KIND_KERNEL);
    bool is_empty = !global || dimensions == 0;
    for (cl_uint i = 0; !is_empty && i < fy_min(dimensions, 3); i++)
        is_empty = global[i] == 0;
    if (!kernel || is_empty)
        return;
    struct ck_ndrange range = {dimensions, .global = {1, 1, 1}, .local = {1, 1, 1}};
    for (cl_uint i = 0; i < fy_min(dimensions, CK_DIMENSIONS); i++) {
        range.offset[i] = offset ? offset[i] : 0;
        range.global[i] = global[i];
        range.local[i] = local ? local[i] : 0;
    }
    ck_command_launch(command, kernel, &range);
    for (unsigned i = 0; i < kernel->signature->count; i++) {
        if (kernel->arguments[i].kind == CK_ARGUMENT_UNSET && !thread->failure)
            ck_explain_failure(
                "%s has not been set",
                ck_argument_text(kernel->signature->name, i, kernel->signature->params[i].name)
                    .text);
    }
    launch->command.reveals_progress = ck_may_signal(command);
    launch->command.touches_unknown = ck_may_touch_unknown(command, command->queue);
}

static cl_int CL_API_CALL launch_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                                       const size_t *offset, const size_t *global,
                                       const size_t *local, CK_WAITS)
{
    struct ck_enqueue launch;
    ck_lock_and_open_enqueue(&launch, CK_ACTION_LAUNCH, queue, false, wait_count, waits, event);
    ck_describe_launch(&launch, kernel, dimensions, offset, global, local);
    ck_enqueue_start_and_unlock(&launch);
    if (launch.substitute &&
        ck_driver.clEnqueueNDRangeKernel(queue, launch.substitute, dimensions, offset, global,
                                         local, wait_count, waits, launch.event) == CL_SUCCESS)
        return ck_enqueue_finish(&launch, CL_SUCCESS);
    launch.substitute = NULL;
    return ck_enqueue_finish(
        &launch, ck_driver.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local,
                                                  wait_count, waits, launch.event));
}

static cl_int CL_API_CALL launch_task(cl_command_queue queue, cl_kernel kernel, CK_WAITS)
{
    struct ck_enqueue launch;
    ck_lock_and_open_enqueue(&launch, CK_ACTION_LAUNCH, queue, false, wait_count, waits, event);
    ck_describe_launch(&launch, kernel, 1, NULL, &(size_t){1}, &(size_t){1});
    ck_enqueue_start_and_unlock(&launch);
    if (launch.substitute && ck_driver.clEnqueueTask(queue, launch.substitute, wait_count, waits,
                                                     launch.event) == CL_SUCCESS)
        return ck_enqueue_finish(&launch, CL_SUCCESS);
    launch.substitute = NULL;
    return ck_enqueue_finish(
        &launch, ck_driver.clEnqueueTask(queue, kernel, wait_count, waits, launch.event));
}

static cl_int CL_API_CALL launch_native(cl_command_queue queue, fy_native_function function,
                                        void *arguments, size_t size, cl_uint count,
                                        const cl_mem *objects, const void **places, CK_WAITS)
{
    struct ck_enqueue launch;
    ck_lock_and_open_enqueue(&launch, CK_ACTION_LAUNCH, queue, false, wait_count, waits, event);
    for (cl_uint i = 0; objects && i < count; i++) {
        struct ck_use *use = ck_enqueue_use_whole(&launch, objects[i], CK_UNKNOWN, CK_UNKNOWN);
        if (use)
            use->precision = CK_SOMEWHERE;
    }
    launch.command.reveals_progress = launch.command.runs_host_code = true;
    ck_enqueue_start_and_unlock(&launch);
    return ck_enqueue_finish(
        &launch, ck_driver.clEnqueueNativeKernel(queue, function, arguments, size, count, objects,
                                                 places, wait_count, waits, launch.event));
}

void ck_hook_launches(cl_icd_dispatch *hooks)
{
    hooks->clEnqueueNDRangeKernel = launch_range;
    hooks->clEnqueueTask = launch_task;
    hooks->clEnqueueNativeKernel = launch_native;
}
