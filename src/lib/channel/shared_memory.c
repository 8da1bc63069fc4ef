/* The two kinds of memory that a running kernel can share with the host. */
#include "lib/channel/channel.h"

#include <stdlib.h>
#include <string.h>

/* From cl_nv_create_buffer, which the Khronos headers lack. */
enum { MEM_LOCATION_HOST_NV = 1 };
typedef cl_mem(CL_API_CALL *create_buffer_nv)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *,
                                              cl_int *);

static cl_int check_svm(const ferry_channel *channel, const char **options)
{
    const struct fy_device *device = channel->link->device;
    const cl_device_svm_capabilities svm = CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS;
    if ((device->svm & svm) != svm)
        return FY_FAIL(CL_INVALID_OPERATION, "the device has no fine-grain SVM with atomics");
    *options = "-DFERRY_SVM_ATOMICS -cl-std=CL2.0";
    if (strncmp(device->version, "OpenCL 2.", strlen("OpenCL 2.")) == 0)
        return CL_SUCCESS;

    const cl_bitfield needed = CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    cl_bitfield atomics;
    FY_TRY(FY_CALL(channel->cl, clGetDeviceInfo, device->id, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES,
                   sizeof atomics, &atomics, NULL));
    if ((atomics & needed) != needed)
        return FY_FAIL(CL_INVALID_OPERATION,
                       "the device has no release and acquire atomics whose scope has the host");
    /* PoCL 3.1 reports the scope, but leaves out the macro that declares it. */
    *options = "-DFERRY_SVM_ATOMICS -cl-std=CL3.0 -D__opencl_c_atomic_scope_all_devices=1";
    return CL_SUCCESS;
}

static cl_int check_nvidia(const ferry_channel *channel, const char **options)
{
    cl_device_id device = channel->link->device->id;
    size_t bytes;
    FY_TRY(FY_CALL(channel->cl, clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS, 0, NULL, &bytes));
    char *extensions = calloc(bytes + 1, 1);
    if (!extensions)
        return FY_OUT_OF_MEMORY();
    cl_int status = FY_CALL(channel->cl, clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS, bytes,
                            extensions, NULL);
    bool found = strstr(extensions, "cl_nv_create_buffer");
    free(extensions);
    FY_TRY(status);
    *options = "-DFERRY_NVIDIA_HOST";
    return found ? CL_SUCCESS
                 : FY_FAIL(CL_INVALID_OPERATION, "the device lacks cl_nv_create_buffer");
}

cl_int fy_shared_check(const ferry_channel *channel, const char **build_options)
{
    return channel->way.backend == FERRY_BACKEND_SVM_ATOMICS ? check_svm(channel, build_options)
                                                             : check_nvidia(channel, build_options);
}

static cl_int open_nvidia(ferry_channel *channel, size_t bytes, char **memory)
{
    ferry_link *link = channel->link;
    void *address = channel->cl->clGetExtensionFunctionAddressForPlatform(link->device->platform,
                                                                          "clCreateBufferNV");
    if (!address)
        return FY_FAIL(CL_INVALID_OPERATION, "the driver has no clCreateBufferNV");
    create_buffer_nv create;
    memcpy(&create, &address, sizeof create);
    cl_int status;
    cl_mem buffer =
        create(link->context, CL_MEM_READ_WRITE, MEM_LOCATION_HOST_NV, bytes, NULL, &status);
    FY_TRY(fy_check(status, "clCreateBufferNV"));
    channel->way.persistent.buffer = buffer;
    return fy_map(link, channel->way.queue, buffer, CL_MAP_READ | CL_MAP_WRITE, 0, bytes, memory);
}

cl_int fy_shared_open(ferry_channel *channel)
{
    const size_t control_bytes = FY_CONTROL_WORDS * sizeof(uint32_t);
    size_t bytes = control_bytes + fy_rings_bytes(channel);
    char *memory = NULL;
    if (channel->way.backend == FERRY_BACKEND_NVIDIA_HOST)
        FY_TRY(open_nvidia(channel, bytes, &memory));
    else
        memory = channel->cl->clSVMAlloc(
            channel->link->context,
            CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, bytes, 0);
    if (!memory)
        return FY_FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE, "%zu bytes of shared memory were refused",
                       bytes);
    memset(memory, 0, bytes);
    channel->way.persistent.words = (_Atomic uint32_t *)memory;
    fy_rings_place(channel, memory + control_bytes);
    return CL_SUCCESS;
}

cl_int fy_shared_set_argument(ferry_channel *channel)
{
    const struct fy_persistent *shared = &channel->way.persistent;
    if (shared->buffer)
        return FY_CALL(channel->cl, clSetKernelArg, channel->way.kernel, 0, sizeof(cl_mem),
                       &shared->buffer);
    return FY_CALL(channel->cl, clSetKernelArgSVMPointer, channel->way.kernel, 0,
                   (void *)shared->words);
}

void fy_shared_close(ferry_channel *channel)
{
    const struct fy_persistent *shared = &channel->way.persistent;
    if (shared->buffer && shared->words)
        fy_unmap(channel->link, channel->way.queue, shared->buffer, (void *)shared->words);
    if (shared->buffer)
        channel->cl->clReleaseMemObject(shared->buffer);
    else if (shared->words)
        channel->cl->clSVMFree(channel->link->context, (void *)shared->words);
}
