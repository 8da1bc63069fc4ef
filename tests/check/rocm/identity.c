/* The answers of ROCm for a discrete card. */
#include "stand_in.h"

#include <string.h>

static const char vendor[] = "Advanced Micro Devices, Inc.";

static cl_int answer(const void *ours, size_t our_size, size_t size, void *value, size_t *size_out)
{
    if (value && size < our_size)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, ours, our_size);
    if (size_out)
        *size_out = our_size;
    return CL_SUCCESS;
}

#define ANSWER(object) answer(&(object), sizeof(object), size, value, size_out)

static cl_int CL_API_CALL platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
                                        void *value, size_t *size_out)
{
    switch (name) {
    case CL_PLATFORM_NAME:
        return ANSWER("AMD Accelerated Parallel Processing");
    case CL_PLATFORM_VENDOR:
        return ANSWER(vendor);
    case CL_PLATFORM_VERSION:
        return ANSWER("OpenCL 2.1 AMD-APP (3452.0)");
    case CL_PLATFORM_EXTENSIONS:
        return ANSWER("cl_khr_icd cl_amd_event_callback ");
    case CL_PLATFORM_ICD_SUFFIX_KHR:
        return ANSWER("AMD");
    default:
        return driver.clGetPlatformInfo(platform, name, size, value, size_out);
    }
}

static cl_int CL_API_CALL device_info(cl_device_id device, cl_device_info name, size_t size,
                                      void *value, size_t *size_out)
{
    switch (name) {
    case CL_DEVICE_NAME:
        return ANSWER("gfx900:xnack-");
    case CL_DEVICE_VENDOR:
        return ANSWER(vendor);
    case CL_DEVICE_VENDOR_ID:
        return ANSWER((cl_uint){0x1002});
    case CL_DEVICE_TYPE:
        return ANSWER((cl_device_type){CL_DEVICE_TYPE_GPU});
    case CL_DEVICE_VERSION:
        return ANSWER("OpenCL 2.0 ");
    case CL_DEVICE_OPENCL_C_VERSION:
        return ANSWER("OpenCL C 2.0 ");
    case CL_DRIVER_VERSION:
        return ANSWER("3452.0 (HSA1.1,LC)");
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER((cl_bool){CL_FALSE});
    default:
        return driver.clGetDeviceInfo(device, name, size, value, size_out);
    }
}

static cl_device_type real_type(cl_device_type type)
{
    if (type & (CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_DEFAULT))
        return CL_DEVICE_TYPE_CPU;
    return CL_DEVICE_TYPE_GPU; /* of which PoCL has none */
}

static cl_int CL_API_CALL device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                                     cl_device_id *devices, cl_uint *count)
{
    return driver.clGetDeviceIDs(platform, real_type(type), capacity, devices, count);
}

static cl_context CL_API_CALL context_from_type(const cl_context_properties *properties,
                                                cl_device_type type, fy_context_notify notify,
                                                void *user, cl_int *status)
{
    return driver.clCreateContextFromType(properties, real_type(type), notify, user, status);
}

void add_identity(cl_icd_dispatch *layer)
{
    layer->clGetPlatformInfo = platform_info;
    layer->clGetDeviceInfo = device_info;
    layer->clGetDeviceIDs = device_ids;
    layer->clCreateContextFromType = context_from_type;
}
