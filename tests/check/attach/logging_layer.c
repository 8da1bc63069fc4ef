/* A layer that names some of the calls that it sees, on standard error. */
#include "layer/calls.h"

#include <stdio.h>

#ifdef ONLY_WITH_PROPERTIES
cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *next, cl_uint *own_count,
                                 const cl_icd_dispatch **own, const cl_properties *properties);
cl_int clDeinitLayer(void);
#endif

static const cl_icd_dispatch *target;

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
                                void *value, size_t *size_out)
{
    fputs(NAME ":info\n", stderr);
    return target->clGetPlatformInfo(platform, name, size, value, size_out);
}

static cl_int get_gl_object_info(cl_mem memory, cl_gl_object_type *type, cl_GLuint *name)
{
    fputs(NAME ":gl\n", stderr);
    return target->clGetGLObjectInfo(memory, type, name);
}

static cl_int retain_device(cl_device_id device)
{
    fputs(NAME ":retain\n", stderr);
    return target->clRetainDeviceEXT(device);
}

/* Lies past the entries that the layer owns up to, and so must not be called. */
static void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    fputs(NAME ":past-the-end\n", stderr);
    return target->clSVMAlloc(context, flags, size, alignment);
}

static const cl_icd_dispatch table = {.clGetPlatformInfo = get_platform_info,
                                      .clGetGLObjectInfo = get_gl_object_info,
                                      .clRetainDeviceEXT = retain_device,
                                      .clSVMAlloc = svm_alloc};

cl_int clGetLayerInfo(cl_layer_info name, size_t size, void *value, size_t *size_out)
{
    if (name != CL_LAYER_API_VERSION || (value && size < sizeof(cl_layer_api_version)))
        return CL_INVALID_VALUE;
    if (value)
        *(cl_layer_api_version *)value = CL_LAYER_API_VERSION_100;
    if (size_out)
        *size_out = sizeof(cl_layer_api_version);
    return CL_SUCCESS;
}

static cl_int start(cl_uint count, const cl_icd_dispatch *next, cl_uint *own_count,
                    const cl_icd_dispatch **own)
{
    fputs(NAME ":init\n", stderr);
    target = next;
    *own = &table;
    *own_count = offsetof(cl_icd_dispatch, clSVMAlloc) / sizeof(void *);
    return count > *own_count ? CL_SUCCESS : CL_INVALID_VALUE;
}

#ifdef ONLY_WITH_PROPERTIES
cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *next, cl_uint *own_count,
                                 const cl_icd_dispatch **own, const cl_properties *properties)
{
    (void)properties;
    return start(count, next, own_count, own);
}

cl_int clDeinitLayer(void)
{
    fputs(NAME ":deinit\n", stderr);
    return CL_SUCCESS;
}
#else
cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *next, cl_uint *own_count,
                   const cl_icd_dispatch **own)
{
    return start(count, next, own_count, own);
}
#endif
