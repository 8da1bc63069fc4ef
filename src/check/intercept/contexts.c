/* Creating contexts, queues and samplers. */
#include "check/intercept/calls.h"

static const struct ck_class context_class = {CK_KIND_CONTEXT, "context",
                                              sizeof(struct ck_context)};
static const struct ck_class sampler_class = {CK_KIND_SAMPLER, "sampler", sizeof(struct ck_object)};

/* A driver that does not say who it is gets the care of one that is not known. */
static struct fy_quirks quirks_of(cl_device_id device)
{
    struct fy_quirks quirks;
    if (fy_quirks_read(ck_driver.clGetDeviceInfo, ck_driver.clGetPlatformInfo, device, &quirks))
        quirks = (struct fy_quirks){.flush_hides_commands = true, .waiting_locks_queue = true};
    return quirks;
}

static cl_context context_created(cl_context handle)
{
    if (!handle)
        return NULL;
    size_t size = 0;
    cl_platform_id platform = NULL;
    ck_driver.clGetContextInfo(handle, CL_CONTEXT_DEVICES, 0, NULL, &size);
    cl_device_id *devices = ck_alloc(size);
    if (size && ck_driver.clGetContextInfo(handle, CL_CONTEXT_DEVICES, size, devices, NULL))
        size = 0;
    if (size)
        ck_driver.clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                                  NULL);
    struct fy_quirks of_all = {.guards_are_safe = size};
    for (size_t i = 0; i < size / sizeof(cl_device_id); i++)
        of_all.guards_are_safe &= quirks_of(devices[i]).guards_are_safe;
    ck_free(devices);
    ck_lock();
    struct ck_context *context = ck_object_create(&context_class, handle, NULL, ck_here());
    context->platform = platform;
    CK_TELL(driver_met, (&of_all));
    ck_unlock();
    return handle;
}

static cl_context CL_API_CALL create_context(const cl_context_properties *properties, cl_uint count,
                                             const cl_device_id *devices,
                                             fy_context_notify callback, void *user,
                                             cl_int *status_out)
{
    ck_may_block();
    return context_created(
        ck_driver.clCreateContext(properties, count, devices, callback, user, status_out));
}

static cl_context CL_API_CALL create_context_from_type(const cl_context_properties *properties,
                                                       cl_device_type type,
                                                       fy_context_notify callback, void *user,
                                                       cl_int *status_out)
{
    ck_may_block();
    return context_created(
        ck_driver.clCreateContextFromType(properties, type, callback, user, status_out));
}

cl_command_queue ck_queue_created(cl_command_queue handle, cl_context context, cl_device_id device,
                                  const cl_queue_properties *properties)
{
    if (!handle)
        return NULL;
    cl_queue_properties bits = 0;
    for (; properties && properties[0]; properties += 2)
        bits = properties[0] == CL_QUEUE_PROPERTIES ? properties[1] : bits;
    cl_device_svm_capabilities svm = 0;
    ck_driver.clGetDeviceInfo(device, CL_DEVICE_SVM_CAPABILITIES, sizeof svm, &svm, NULL);
    struct fy_quirks quirks = quirks_of(device);
    ck_lock();
    struct ck_queue *queue = ck_object_create(&ck_queue_class, handle,
                                              ck_object_live(context, CK_KIND_CONTEXT), ck_here());
    queue->order.in_order = !(bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    queue->device = device;
    queue->quirks = quirks;
    queue->system_svm = svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
    ck_unlock();
    return handle;
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 cl_command_queue_properties bits,
                                                 cl_int *status_out)
{
    ck_may_block();
    return ck_queue_created(ck_driver.clCreateCommandQueue(context, device, bits, status_out),
                            context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, bits, 0});
}

static cl_command_queue CL_API_CALL
create_queue_with_properties(cl_context context, cl_device_id device,
                             const cl_queue_properties *properties, cl_int *status_out)
{
    ck_may_block();
    return ck_queue_created(
        ck_driver.clCreateCommandQueueWithProperties(context, device, properties, status_out),
        context, device, properties);
}

static cl_int CL_API_CALL set_queue_property(cl_command_queue handle,
                                             cl_command_queue_properties bits, cl_bool enable,
                                             cl_command_queue_properties *old)
{
    cl_int status = ck_driver.clSetCommandQueueProperty(handle, bits, enable, old);
    ck_lock();
    struct ck_queue *queue = ck_object_live(handle, CK_KIND_QUEUE);
    if (queue && status == CL_SUCCESS && (bits & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)) {
        /* OpenCL 1.0 finishes the queue to make the change. */
        ck_learn(&queue->order.all, CK_WAITED);
        queue->order.in_order = !enable;
    }
    ck_unlock();
    return status;
}

static cl_sampler CL_API_CALL create_sampler(cl_context context, cl_bool normalised,
                                             cl_addressing_mode addressing, cl_filter_mode filter,
                                             cl_int *status_out)
{
    return ck_created(
        &sampler_class,
        ck_driver.clCreateSampler(context, normalised, addressing, filter, status_out), context);
}

static cl_sampler CL_API_CALL create_sampler_with_properties(
    cl_context context, const cl_sampler_properties *properties, cl_int *status_out)
{
    return ck_created(&sampler_class,
                      ck_driver.clCreateSamplerWithProperties(context, properties, status_out),
                      context);
}

void ck_hook_contexts(cl_icd_dispatch *hooks)
{
    hooks->clCreateContext = create_context;
    hooks->clCreateContextFromType = create_context_from_type;
    hooks->clCreateCommandQueue = create_queue;
    hooks->clCreateCommandQueueWithProperties = create_queue_with_properties;
    hooks->clSetCommandQueueProperty = set_queue_property;
    hooks->clCreateSampler = create_sampler;
    hooks->clCreateSamplerWithProperties = create_sampler_with_properties;
}
