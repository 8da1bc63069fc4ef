/* A layer with a fault of NVIDIA's: a small write from ordinary memory takes its source when it is
 * enqueued, even if an earlier command has yet to fill it. */
#include "layer/handshake.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_EARLY_BYTES = 32 << 10 };

const char fy_layer_name[] = "early writes";

struct range {
    const char *begin;
    size_t size;
    struct range *older;
};

static cl_icd_dispatch next;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct range *mappings, *copies; /* never forgotten */

static void remember(struct range **list, const void *begin, size_t size)
{
    struct range *range = malloc(sizeof *range);
    if (!range)
        abort();
    pthread_mutex_lock(&lock);
    *range = (struct range){begin, size, *list};
    *list = range;
    pthread_mutex_unlock(&lock);
}

static bool was_mapped(const void *host)
{
    pthread_mutex_lock(&lock);
    const struct range *range = mappings;
    while (range && (uintptr_t)host - (uintptr_t)range->begin >= range->size)
        range = range->older;
    pthread_mutex_unlock(&lock);
    return range;
}

static void *CL_API_CALL map(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                             cl_map_flags flags, size_t offset, size_t size, cl_uint wait_count,
                             const cl_event *waits, cl_event *event, cl_int *status)
{
    void *mapped = next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, wait_count,
                                           waits, event, status);
    if (mapped)
        remember(&mappings, mapped, size);
    return mapped;
}

static cl_int CL_API_CALL write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                                       size_t offset, size_t size, const void *host,
                                       cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    if (!blocking && host && size > 0 && size <= MOST_EARLY_BYTES && !was_mapped(host)) {
        void *copy = malloc(size);
        if (!copy)
            abort();
        host = memcpy(copy, host, size);
        remember(&copies, copy, size);
    }
    return next.clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, wait_count, waits,
                                     event);
}

/* A device with that fault has memory of its own. */
static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t size,
                                          void *value, size_t *size_out)
{
    cl_int status = next.clGetDeviceInfo(device, name, size, value, size_out);
    if (status == CL_SUCCESS && value && name == CL_DEVICE_HOST_UNIFIED_MEMORY)
        *(cl_bool *)value = CL_FALSE;
    return status;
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
