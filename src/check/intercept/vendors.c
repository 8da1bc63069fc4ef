/* Extension functions that do what a core function does. */
#include "check/intercept/extensions.h"

#include "check/core/model/device_addresses.h"
#include "check/intercept/kernels.h"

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

/* Of cl_ext_buffer_device_address, which older headers lack. */
enum { DEVICE_PRIVATE_ADDRESS = 0x5000, DEVICE_ADDRESS = 0x5001 };

bool ck_properties_are_modelled(const cl_mem_properties *properties)
{
    while (properties && *properties == DEVICE_PRIVATE_ADDRESS)
        properties += 2;
    return !properties || !*properties;
}

cl_mem ck_note_device_addresses(cl_mem handle, const cl_mem_properties *properties)
{
    size_t size = 0;
    if (!handle || !properties || *properties != DEVICE_PRIVATE_ADDRESS || !properties[1] ||
        ck_driver.clGetMemObjectInfo(handle, DEVICE_ADDRESS, 0, NULL, &size) != CL_SUCCESS)
        return handle;
    cl_ulong *addresses = ck_alloc(size); /* one for each device of the context */
    ck_driver.clGetMemObjectInfo(handle, DEVICE_ADDRESS, size, addresses, NULL);
    ck_lock();
    struct ck_memory *buffer = ck_memory_find(handle);
    for (size_t i = 0; buffer && i < size / sizeof *addresses && addresses[i]; i++) {
        buffer->root->has_device_address = true;
        ck_device_address_add(buffer, (uintptr_t)addresses[i]);
    }
    ck_unlock();
    ck_free(addresses);
    return handle;
}

static cl_int CL_API_CALL set_device_address(cl_kernel kernel, cl_uint index, cl_ulong address)
{
    enum ck_runner outer = CK_ENTER("clSetKernelArgDevicePointerEXT", {kernel, CK_KIND_KERNEL});
    return ck_leave_with(outer, ck_set_device_address_argument(CK_REAL(set_device_address, kernel),
                                                               kernel, index, address));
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
    {"clSetKernelArgDevicePointerEXT", (ck_function)set_device_address},
    {NULL},
};
