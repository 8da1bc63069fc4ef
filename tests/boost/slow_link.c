/* A layer that makes a CPU device look like a GPU whose driver is slow with ordinary memory. With
 * SLOW_LINK_STAGING in the environment it is slow with mapped memory instead, and with
 * SLOW_LINK_OFF with neither. */
#include "slow_link.h"

#include "base/numbers.h"
#include "layer/handshake.h"

#include <stdlib.h>

const char fy_layer_name[] = "slow link";

static cl_icd_dispatch next;
static const char *_Atomic ring;
static _Atomic size_t ring_bytes;

static void delay(const void *host, size_t size)
{
    if (getenv("SLOW_LINK_OFF"))
        return;
    bool is_mapped = (uintptr_t)host - (uintptr_t)ring < ring_bytes;
    uint64_t ns = is_mapped == (getenv("SLOW_LINK_STAGING") != NULL) ? size * SLOW_NS_PER_BYTE : 0;
    nanosleep(&(struct timespec){(time_t)(ns / FY_NS_PER_S), (long)(ns % FY_NS_PER_S)}, NULL);
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t size,
                                          void *value, size_t *size_out)
{
    cl_int status = next.clGetDeviceInfo(device, name, size, value, size_out);
    if (status == CL_SUCCESS && value && name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = CL_FALSE;
    return status;
}

static void *CL_API_CALL map(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                             cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                             const cl_event *waits, cl_event *event, cl_int *status)
{
    void *mapped = next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, wait_count,
                                           waits, event, status);
    ring = mapped;
    ring_bytes = size;
    return mapped;
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                       size_t offset, size_t size, const void *host,
                                       cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    if (blocking || getenv("SLOW_LINK_STAGING"))
        delay(host, size);
    return next.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, wait_count, waits,
                                     event);
}

const cl_icd_dispatch *fy_layer_start(const cl_icd_dispatch *below)
{
    static cl_icd_dispatch hooks;
    hooks = next = *below;
    hooks.clGetDeviceInfo = get_device_info;
    hooks.clEnqueueMapBuffer = map;
    hooks.clEnqueueWriteBuffer = write_buffer;
    return &hooks;
}
