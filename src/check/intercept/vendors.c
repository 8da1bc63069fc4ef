/* Extension functions that do what a core function does. */
#include "check/intercept/extensions.h"

static cl_mem CL_API_CALL create_buffer_nv(cl_context context, cl_mem_flags flags,
                                           cl_bitfield nv_flags, size_t size, void *host,
                                           cl_int *status_out)
{
    enum ck_runner outer = CK_ENTER("clCreateBufferNV", {context, CK_KIND_CONTEXT});
    cl_int status = CL_SUCCESS;
    struct ck_memory_request request = {context, flags, host, size};
    ck_memory_requested(&request);
    cl_mem buffer =
        CK_REAL(create_buffer_nv, context)(context, flags, nv_flags, size, host, &status);
    return ck_leave_made(outer, ck_memory_created(&request, buffer), status, status_out);
}

static cl_command_queue CL_API_CALL create_queue(cl_context context, cl_device_id device,
                                                 const cl_queue_properties *properties,
                                                 cl_int *status_out)
{
    enum ck_runner outer =
        CK_ENTER("clCreateCommandQueueWithPropertiesKHR", {context, CK_KIND_CONTEXT});
    cl_int status = CL_SUCCESS;
    ck_may_block();
    cl_command_queue queue = CK_REAL(create_queue, context)(context, device, properties, &status);
    return ck_leave_made(outer, ck_queue_created(queue, context, device, properties), status,
                         status_out);
}

#define HANDOVER(wrapper, name, gives_back)                                                        \
    static cl_int CL_API_CALL wrapper(cl_command_queue queue, cl_uint count,                       \
                                      const cl_mem *objects, CK_WAITS)                             \
    {                                                                                              \
        enum ck_runner outer = CK_ENTER(name, {queue, CK_KIND_QUEUE});                             \
        struct ck_enqueue handover;                                                                \
        ck_start_handover(&handover, queue, gives_back, wait_count, waits, event);                 \
        cl_int status = CK_REAL(wrapper, queue)(queue, count, objects, wait_count, waits, event);  \
        return ck_leave_with(outer, ck_enqueue_finish(&handover, status));                         \
    }

HANDOVER(acquire_external, "clEnqueueAcquireExternalMemObjectsKHR", false)
HANDOVER(release_external, "clEnqueueReleaseExternalMemObjectsKHR", true)

const struct ck_extension ck_vendor_functions[] = {
    {"clCreateBufferNV", (ck_function)create_buffer_nv},
    {"clCreateCommandQueueWithPropertiesKHR", (ck_function)create_queue},
    {"clEnqueueAcquireExternalMemObjectsKHR", (ck_function)acquire_external},
    {"clEnqueueReleaseExternalMemObjectsKHR", (ck_function)release_external},
    {NULL},
};
