/* Giving a twin what its kernel was given, with the extents of the objects and a log. */
#include "check/detect/twin/twins.h"

#include "check/core/model/blind_spots.h"
#include "check/core/model/device_addresses.h"
#include "check/core/support/own_stack.h"

enum { MOST_LISTED = 1 << 16 };

CK_LOCKED static void place_in_svm(struct ck_given *given)
{
    uintptr_t address = given->argument.address;
    const struct ck_svm *svm = ck_live_svm_at(address);
    /* A pointer may stand just past its allocation, where another may begin. */
    const struct ck_svm *below = ck_live_svm_at(address - 1);
    if (!svm && !ck_svm_at(address) && !ck_blind_spots.allocations)
        svm = below;
    if (!svm) {
        given->extent = (struct ck_extent){address, UINT64_MAX};
        return;
    }
    uintptr_t begin = below ? below->range.begin : svm->range.begin;
    given->label = svm->memory->view.label;
    given->extent = (struct ck_extent){address - begin, svm->range.end - begin};
    given->foreign_bytes = svm->range.begin - begin;
}

CK_LOCKED static void place_in_buffer(struct ck_given *given, const struct ck_kernel *kernel)
{
    uintptr_t address = given->argument.address;
    struct ck_addressed target = ck_device_address_find(kernel->object.context, address);
    given->extent = (struct ck_extent){address, UINT64_MAX};
    if (!target.buffer)
        return;
    given->label = target.buffer->view.label;
    given->extent = (struct ck_extent){target.offset, fy_span_bytes(target.buffer->view.extent)};
}

CK_LOCKED static bool copy_argument(struct ck_given *given, const struct ck_kernel *kernel,
                                    unsigned index, enum ck_twin_parameter parameter)
{
    const struct ck_argument *argument = &kernel->arguments[index];
    const struct ck_param_facts *param = &kernel->signature->params[index];
    *given = (struct ck_given){*argument, .name = param->name, .type = param->type};
    given->argument.object = NULL;
    given->argument.value = argument->value ? ck_copy(argument->value, argument->size) : NULL;
    switch (argument->kind) {
    case CK_ARGUMENT_OBJECT:
        given->handle = argument->object->handle;
        if (argument->object->class->kind == CK_KIND_MEMORY)
            given->label = ((struct ck_memory *)argument->object)->view.label;
        return ck_object_is_alive(argument->object);
    case CK_ARGUMENT_SVM:
        place_in_svm(given);
        return true;
    case CK_ARGUMENT_DEVICE_ADDRESS:
        place_in_buffer(given, kernel);
        return true;
    case CK_ARGUMENT_NOTHING:
        given->extent.bytes = parameter == CK_TWIN_LOCAL ? argument->size : 0;
        return !argument->address;
    case CK_ARGUMENT_VALUE:
        return parameter == CK_TWIN_PLAIN || parameter == CK_TWIN_LOCAL ||
               (argument->size == sizeof(cl_mem) && argument->value && !*(cl_mem *)argument->value);
    default:
        return false;
    }
}

CK_LOCKED static void list_allocations(struct ck_checked_launch *launch,
                                       const struct ck_command *command)
{
    const struct ck_object *context = command->kernel->object.context;
    size_t most = fy_min(ck_svm_allocations.count, MOST_LISTED);
    launch->listed = ck_alloc(most * sizeof *launch->listed);
    launch->is_list_partial = most < ck_svm_allocations.count || ck_blind_spots.allocations ||
                              command->kernel->declared[CK_DECLARED_ON_DEVICE].count;
    for (unsigned i = 0; command->queue->system_svm && i < command->use_count; i++)
        launch->is_list_partial |= command->uses[i].memory->wrapper != NULL;
    uintptr_t from = 0;
    for (const struct ck_svm *svm;
         launch->listed_count < most &&
         (svm = ck_ranges_first(&ck_svm_allocations, from, UINTPTR_MAX));) {
        from = svm->range.end;
        /* Memory that the driver has back may be anything by now. */
        if (svm->freed.stack ? !svm->is_quarantined : svm->memory->object.context != context)
            continue;
        bool is_allowed = svm->reached == command->launch || command->reaches_all[svm->usm];
        launch->listed[launch->listed_count++] =
            (struct ck_listed){svm->memory->view.label,
                               {svm->range.begin, svm->range.end},
                               svm->freed,
                               svm->freed.stack || !is_allowed,
                               svm->usm};
    }
}

bool ck_copy_arguments(struct ck_checked_launch *launch, const struct ck_command *command)
{
    const struct ck_kernel *kernel = command->kernel;
    const struct ck_twin_text *text = launch->twin->text;
    launch->given = ck_alloc(text->parameter_count * sizeof *launch->given);
    if (ck_blind_spots.arguments || text->parameter_count != kernel->signature->count)
        return false;
    for (unsigned i = 0; i < text->parameter_count; i++) {
        if (!copy_argument(&launch->given[i], kernel, i, text->parameters[i]))
            return false;
    }
    for (unsigned i = 0; i < CK_DECLARED_LISTS; i++) {
        launch->declared[i].count = kernel->declared[i].count;
        if (kernel->declared[i].count)
            launch->declared[i].at =
                ck_copy(kernel->declared[i].at, kernel->declared[i].count * sizeof(uintptr_t));
    }
    memcpy(launch->reaches_all, kernel->reaches_all, sizeof launch->reaches_all);
    if (text->looks_up)
        list_allocations(launch, command);
    return true;
}

void ck_forget_arguments(struct ck_checked_launch *launch)
{
    for (size_t i = 0; i < launch->twin->text->parameter_count; i++)
        ck_free(launch->given[i].argument.value);
    for (unsigned i = 0; i < CK_DECLARED_LISTS; i++)
        ck_free(launch->declared[i].at);
    ck_free(launch->given);
    ck_free(launch->listed);
}

static cl_int give(cl_kernel kernel, cl_uint index, const struct ck_given *given,
                   enum ck_twin_parameter parameter)
{
    const struct ck_argument *argument = &given->argument;
    if (argument->kind == CK_ARGUMENT_SVM)
        return argument->setter.of_pointer(kernel, index, ck_pointer(argument->address));
    if (argument->kind == CK_ARGUMENT_DEVICE_ADDRESS)
        return argument->setter.of_address(kernel, index, argument->address);
    if (argument->kind == CK_ARGUMENT_VALUE || parameter == CK_TWIN_LOCAL)
        return ck_driver.clSetKernelArg(kernel, index, argument->size, argument->value);
    return ck_driver.clSetKernelArg(kernel, index, sizeof given->handle, &given->handle);
}

static cl_int measure_image(struct ck_given *given)
{
    static const cl_image_info names[] = {CL_IMAGE_WIDTH, CL_IMAGE_HEIGHT, CL_IMAGE_DEPTH,
                                          CL_IMAGE_ARRAY_SIZE};
    size_t *pixels = given->pixels;
    size_t count = 0;
    pixels[1] = pixels[2] = 1;
    cl_mem_object_type type = 0;
    cl_int status =
        ck_driver.clGetMemObjectInfo((cl_mem)given->handle, CL_MEM_TYPE, sizeof type, &type, NULL);
    bool is_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
    bool is_3d = type == CL_MEM_OBJECT_IMAGE3D;
    const bool has[] = {
        true, is_3d || type == CL_MEM_OBJECT_IMAGE2D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY, is_3d,
        is_array};
    for (size_t i = 0; i < FY_COUNT(names) && !status; i++) {
        if (has[i])
            status = ck_driver.clGetImageInfo((cl_mem)given->handle, names[i], sizeof *pixels,
                                              &pixels[count++], NULL);
    }
    given->extent = (struct ck_extent){pixels[0], pixels[1] | pixels[2] << CK_PIXEL_BITS};
    return status;
}

static cl_int measure(struct ck_given *given, enum ck_twin_parameter parameter)
{
    if (!given->handle)
        return CL_SUCCESS;
    if (parameter == CK_TWIN_IMAGE)
        return measure_image(given);
    if (parameter != CK_TWIN_SAMPLER) {
        size_t size = 0;
        cl_int status = ck_driver.clGetMemObjectInfo((cl_mem)given->handle, CL_MEM_SIZE,
                                                     sizeof size, &size, NULL);
        given->extent.bytes = size;
        return status;
    }
    cl_addressing_mode mode = CL_ADDRESS_CLAMP;
    cl_bool is_normalised = CL_TRUE;
    cl_sampler sampler = (cl_sampler)given->handle;
    ck_driver.clGetSamplerInfo(sampler, CL_SAMPLER_ADDRESSING_MODE, sizeof mode, &mode, NULL);
    ck_driver.clGetSamplerInfo(sampler, CL_SAMPLER_NORMALIZED_COORDS, sizeof is_normalised,
                               &is_normalised, NULL);
    given->extent.bytes = mode != CL_ADDRESS_NONE || is_normalised;
    return CL_SUCCESS;
}

static cl_mem create_log(const struct ck_checked_launch *launch)
{
    size_t rooms_end = sizeof(struct ck_log) + 2 * launch->twin->text->global_room;
    struct ck_list_head head = {launch->is_list_partial, launch->listed_count};
    size_t size = rooms_end + sizeof head + head.count * sizeof(struct ck_listed_allocation);
    char *contents = ck_alloc(size);
    struct ck_listed_allocation *table = mempcpy(contents + rooms_end, &head, sizeof head);
    for (size_t i = 0; i < launch->listed_count; i++) {
        const struct ck_listed *listed = &launch->listed[i];
        uint64_t mark = (uint64_t)listed->is_forbidden << CK_FORBIDDEN_BIT;
        table[i] =
            (struct ck_listed_allocation){listed->span.begin, fy_span_bytes(listed->span) | mark};
    }
    cl_mem log =
        ck_driver.clCreateBuffer(launch->twin->context, CL_MEM_COPY_HOST_PTR, size, contents, NULL);
    ck_free(contents);
    return log;
}

static bool declare(const struct ck_checked_launch *launch)
{
    static const cl_bool yes = CL_TRUE;
    cl_int status = CL_SUCCESS;
    for (unsigned i = 0; i < CK_DECLARED_LISTS && !status; i++) {
        if (launch->declared[i].count)
            status = ck_driver.clSetKernelExecInfo(launch->kernel, ck_declaring_names[i],
                                                   launch->declared[i].count * sizeof(uintptr_t),
                                                   launch->declared[i].at);
    }
    for (unsigned kind = CK_USM_HOST; kind < CK_USM_KINDS && !status; kind++) {
        if (launch->reaches_all[kind])
            status = ck_driver.clSetKernelExecInfo(
                launch->kernel, CK_FIRST_INDIRECT_FLAG + kind - CK_USM_HOST, sizeof yes, &yes);
    }
    return status == CL_SUCCESS;
}

static size_t preferred_multiple(cl_kernel kernel, cl_device_id device)
{
    size_t multiple = 0;
    ck_driver.clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE,
                                       sizeof multiple, &multiple, NULL);
    return multiple;
}

struct making {
    struct ck_checked_launch *launch;
    cl_kernel original;
    cl_command_queue own_queue;
    bool is_made;
};

static void make(void *data)
{
    struct making *making = data;
    struct ck_checked_launch *launch = making->launch;
    const struct ck_twin *twin = launch->twin;
    /* One for each launch, so that threads share no arguments. */
    cl_kernel kernel = launch->kernel = ck_driver.clCreateKernel(twin->program, twin->name, NULL);
    launch->log = launch->log ? launch->log : create_log(launch);
    if (!kernel || !launch->log ||
        (twin->text->is_deep &&
         !ck_create_shadow(&launch->shadow, twin->context, making->own_queue)))
        return;
    /* The program may have asked how wide the original's sub-groups are. */
    if (twin->text->uses_sub_groups && preferred_multiple(kernel, twin->device) !=
                                           preferred_multiple(making->original, twin->device))
        return;
    cl_uint count = (cl_uint)twin->text->parameter_count;
    cl_uint next = count;
    cl_int status = ck_driver.clSetKernelArg(kernel, next++, sizeof(cl_mem), &launch->log);
    if (!status && twin->text->is_deep)
        status = ck_driver.clSetKernelArg(kernel, next++, sizeof(cl_mem), &launch->shadow.buffer);
    for (cl_uint i = 0; i < count && !status; i++) {
        struct ck_given *given = &launch->given[i];
        enum ck_twin_parameter parameter = twin->text->parameters[i];
        status = give(kernel, i, given, parameter);
        if (!status && parameter != CK_TWIN_PLAIN && !(status = measure(given, parameter)))
            status = ck_driver.clSetKernelArg(kernel, next++, sizeof given->extent, &given->extent);
    }
    making->is_made = !status && declare(launch);
}

bool ck_make_kernel(struct ck_checked_launch *launch, cl_kernel original,
                    cl_command_queue own_queue)
{
    struct making making = {launch, original, own_queue};
    ck_on_own_stack(make, &making);
    return making.is_made;
}
