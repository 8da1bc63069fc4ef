/* A loader like the CUDA toolkit's: no layers, versioned symbols, few functions, an entry point
 * that it does not export, and its driver from OCL_ICD_FILENAMES. */
#include "layer/calls.h"
#include "layer/objects.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch *dispatch_of(const void *object)
{
    return *(const cl_icd_dispatch *const *)object;
}

cl_int clGetPlatformIDs(cl_uint capacity, cl_platform_id *platforms, cl_uint *count)
{
    static clIcdGetPlatformIDsKHR_fn list;
    if (!list) {
        void *driver = dlopen(getenv("OCL_ICD_FILENAMES"), RTLD_NOW);
        if (!driver)
            return CL_PLATFORM_NOT_FOUND_KHR;
        void *(*find)(const char *) =
            FY_AS_FUNCTION(void *(*)(const char *), dlsym(driver, "clGetExtensionFunctionAddress"));
        list = FY_AS_FUNCTION(clIcdGetPlatformIDsKHR_fn, find("clIcdGetPlatformIDsKHR"));
    }
    return list(capacity, platforms, count);
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size, void *value,
                         size_t *size_out)
{
    return dispatch_of(platform)->clGetPlatformInfo(platform, name, size, value, size_out);
}

cl_int clGetGLObjectInfo(cl_mem memory, cl_gl_object_type *type, cl_GLuint *name)
{
    return memory ? dispatch_of(memory)->clGetGLObjectInfo(memory, type, name)
                  : CL_INVALID_MEM_OBJECT;
}

cl_int clRetainDeviceEXT(cl_device_id device)
{
    return device ? dispatch_of(device)->clRetainDeviceEXT(device) : CL_INVALID_DEVICE;
}

void *clGetExtensionFunctionAddress(const char *name)
{
    if (strcmp(name, "clGetGLObjectInfo") == 0)
        return FY_AS_ADDRESS(clGetGLObjectInfo);
    return strcmp(name, "clRetainDeviceEXT") == 0 ? FY_AS_ADDRESS(clRetainDeviceEXT) : NULL;
}

void *clGetExtensionFunctionAddressForPlatform(cl_platform_id platform, const char *name)
{
    (void)platform;
    return clGetExtensionFunctionAddress(name);
}
