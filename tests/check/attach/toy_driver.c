/* A driver with one platform and no device. It is linked without -Bsymbolic, and uses its own
 * exported functions in its dispatch table, in calls, and in a constructor. */
#include "layer/calls.h"
#include "layer/objects.h"

#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch table = {.clGetPlatformInfo = clGetPlatformInfo,
                                      .clGetDeviceIDs = clGetDeviceIDs};
static const cl_icd_dispatch *the_platform = &table;

/* Through a variable, which no compiler may bind to the definition below. */
static __typeof__(&clGetPlatformInfo) volatile own_get_info = clGetPlatformInfo;

static bool knows_its_name(void)
{
    return own_get_info((cl_platform_id)&the_platform, CL_PLATFORM_NAME, 0, NULL, NULL) ==
           CL_SUCCESS;
}

cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    if (capacity)
        platforms[0] = (cl_platform_id)&the_platform;
    if (count)
        *count = 1;
    return knows_its_name() ? CL_SUCCESS : CL_INVALID_PLATFORM;
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    return clIcdGetPlatformIDsKHR(capacity, platforms, count);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                      cl_device_id *devices, cl_uint *count)
{
    (void)platform, (void)type, (void)capacity, (void)devices;
    if (count)
        *count = 0;
    return CL_DEVICE_NOT_FOUND;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value,
                         size_t *size_out)
{
    const char *text = name == CL_PLATFORM_EXTENSIONS ? "cl_khr_icd" : "Toy";
    size_t needed = strlen(text) + 1;
    if (platform != (cl_platform_id)&the_platform || (value && size < needed))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, text, needed);
    if (size_out)
        *size_out = needed;
    return CL_SUCCESS;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clGetPlatformInfo") == 0)
        return FY_AS_ADDRESS(clGetPlatformInfo);
    return strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? FY_AS_ADDRESS(clIcdGetPlatformIDsKHR)
                                                       : NULL;
}

__attribute__((constructor)) static void start(void)
{
    if (getenv("TOY_CALLS_ITSELF_EARLY") && !knows_its_name())
        abort();
}
