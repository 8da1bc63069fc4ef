#include "layer/handshake.h"

#include "base/numbers.h"

#include <string.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                           void *param_value, size_t *param_value_size_ret)
{
    static const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    enum { LAYER_NAME = 0x4241 };
    size_t size = param_name == LAYER_NAME ? strlen(fy_layer_name) + 1 : sizeof version;
    if ((param_name != LAYER_NAME && param_name != CL_LAYER_API_VERSION) ||
        (param_value && param_value_size < size))
        return CL_INVALID_VALUE;
    if (param_value)
        memcpy(param_value, param_name == LAYER_NAME ? (const void *)fy_layer_name : &version,
               size);
    if (param_value_size_ret)
        *param_value_size_ret = size;
    return CL_SUCCESS;
}

static cl_int start(cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
                    const cl_icd_dispatch **table_out)
{
    static bool started;
    /* A second loader in the process would have its calls sent to the first one's drivers. */
    if (!target || !count_out || !table_out || started)
        return CL_INVALID_VALUE;
    started = true;
    cl_icd_dispatch below = {0};
    *count_out = (cl_uint)fy_min(count, sizeof below / sizeof(void *));
    memcpy(&below, target, *count_out * sizeof(void *));
    *table_out = fy_layer_start(&below);
    return CL_SUCCESS;
}

EXPORTED cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                                        cl_uint *num_entries_ret,
                                        const cl_icd_dispatch **layer_dispatch_ret)
{
    return start(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

/* Newer loaders call only these two, which older headers do not declare. */
EXPORTED cl_int CL_API_CALL start_with_properties(
    cl_uint count, const cl_icd_dispatch *target, cl_uint *count_out,
    const cl_icd_dispatch **table_out, const void *properties) __asm__("clInitLayerWithProperties");
EXPORTED cl_int CL_API_CALL stop(void) __asm__("clDeinitLayer");

cl_int CL_API_CALL start_with_properties(cl_uint count, const cl_icd_dispatch *target,
                                         cl_uint *count_out, const cl_icd_dispatch **table_out,
                                         const void *properties)
{
    (void)properties;
    return start(count, target, count_out, table_out);
}

/* A layer of ours is never unloaded, so its threads, handlers and callbacks stay valid. */
cl_int CL_API_CALL stop(void)
{
    return CL_SUCCESS;
}
