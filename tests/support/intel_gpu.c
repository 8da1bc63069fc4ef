/* A layer that makes a CPU device behave as the source of Intel's GPU driver reads. INTEL_GPU is:
 *
 *   xe2         A read or write of ordinary memory with no wait list is done at once. It waits for
 *               what was submitted, and so overtakes what waits for a user event.
 *   integrated  Memory that one context has mapped is refused in any other.
 *   nameless    The same, under the real driver's name, as one that no table knows. */
#include "base/numbers.h"
#include "layer/handshake.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char fy_layer_name[] = "Intel GPU stand-in";

static cl_icd_dispatch next;
static bool is_xe2;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct mapping {
    cl_context context;
    const char *begin;
    size_t size;
} mappings[256];

/* A queue behind an unset user event, and a marker for what it had before. */
static struct blockage {
    cl_command_queue queue;
    cl_event user_event, submitted;
} blockages[256];

static cl_int answer(const void *fact, size_t bytes, size_t size, void *value, size_t *size_out)
{
    if (value && size < bytes)
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, fact, bytes);
    if (size_out)
        *size_out = bytes;
    return CL_SUCCESS;
}

#define ANSWER(fact) answer(&(fact), sizeof(fact), size, value, size_out)

static cl_int CL_API_CALL get_platform_info(cl_platform_id platform, cl_platform_info name,
                                            size_t size, void *value, size_t *size_out)
{
    if (name == CL_PLATFORM_NAME)
        return ANSWER("Intel(R) OpenCL Graphics");
    return next.clGetPlatformInfo(platform, name, size, value, size_out);
}

static cl_int CL_API_CALL get_device_info(cl_device_id device, cl_device_info name, size_t size,
                                          void *value, size_t *size_out)
{
    const cl_device_type type = CL_DEVICE_TYPE_GPU;
    const cl_bool unified = !is_xe2;
    switch (name) {
    case CL_DEVICE_TYPE:
        return ANSWER(type);
    case CL_DEVICE_VENDOR:
        return ANSWER("Intel(R) Corporation");
    case CL_DEVICE_HOST_UNIFIED_MEMORY:
        return ANSWER(unified);
    default:
        return next.clGetDeviceInfo(device, name, size, value, size_out);
    }
}

static cl_context context_of(cl_command_queue queue)
{
    cl_context context = NULL;
    next.clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    return context;
}

/* NULL for ordinary memory. */
static cl_context owner_of(const void *host)
{
    cl_context owner = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < FY_COUNT(mappings); i++) {
        if ((uintptr_t)host - (uintptr_t)mappings[i].begin < mappings[i].size)
            owner = mappings[i].context;
    }
    pthread_mutex_unlock(&lock);
    return owner;
}

static void replace_mapping(const void *begin, struct mapping replacement)
{
    size_t i = 0;
    pthread_mutex_lock(&lock);
    while (i < FY_COUNT(mappings) && mappings[i].begin != begin)
        i++;
    if (i < FY_COUNT(mappings))
        mappings[i] = replacement;
    else if (!begin)
        abort();
    pthread_mutex_unlock(&lock);
}

static void *CL_API_CALL map(cl_command_queue queue, cl_mem buffer, cl_bool blocking,
                             cl_map_flags flags, size_t offset, size_t size, cl_uint count,
                             const cl_event *waits, cl_event *event, cl_int *status)
{
    void *mapped = next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count,
                                           waits, event, status);
    cl_mem_flags kind = 0;
    next.clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof kind, &kind, NULL);
    if (mapped && !(kind & CL_MEM_USE_HOST_PTR))
        replace_mapping(NULL, (struct mapping){context_of(queue), mapped, size});
    return mapped;
}

static cl_int CL_API_CALL unmap(cl_command_queue queue, cl_mem buffer, void *mapped, cl_uint count,
                                const cl_event *waits, cl_event *event)
{
    if (mapped)
        replace_mapping(mapped, (struct mapping){0});
    return next.clEnqueueUnmapMemObject(queue, buffer, mapped, count, waits, event);
}

static bool is_unset_user_event(cl_event event)
{
    cl_command_type type = 0;
    cl_int status = CL_COMPLETE;
    next.clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    next.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL);
    return type == CL_COMMAND_USER && status > CL_COMPLETE;
}

static bool is_in_order(cl_command_queue queue)
{
    cl_command_queue_properties properties = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    next.clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
    return !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static void note_waits(cl_command_queue queue, cl_uint count, const cl_event *waits)
{
    pthread_mutex_lock(&lock);
    for (cl_uint i = 0; is_xe2 && waits && i < count; i++) {
        if (!waits[i] || !is_unset_user_event(waits[i]) || !is_in_order(queue))
            continue;
        struct blockage *vacant = NULL;
        bool is_blocked = false;
        for (size_t j = 0; j < FY_COUNT(blockages); j++) {
            is_blocked |= blockages[j].queue == queue;
            vacant = blockages[j].queue ? vacant : &blockages[j];
        }
        if (!vacant)
            abort();
        *vacant = (struct blockage){queue, waits[i]};
        if (!is_blocked)
            next.clEnqueueMarkerWithWaitList(queue, 0, NULL, &vacant->submitted);
    }
    pthread_mutex_unlock(&lock);
}

/* PoCL 3.1 crashes if a command fails just as the one before it ends. The marker is ours, so we
 * must not bring that about. It may be held up by another queue, hence the limit. */
static void let_marker_end(cl_event marker)
{
    enum { MOST_PAUSES = 200, PAUSE_US = 2000 };
    cl_int status = CL_QUEUED;
    for (int i = 0; i < MOST_PAUSES && status > CL_COMPLETE; i++) {
        next.clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                            NULL);
        usleep(PAUSE_US);
    }
}

static cl_int CL_API_CALL set_user_event(cl_event event, cl_int status)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < FY_COUNT(blockages); i++) {
        if (blockages[i].user_event != event)
            continue;
        if (blockages[i].submitted && status < 0)
            let_marker_end(blockages[i].submitted);
        if (blockages[i].submitted)
            next.clReleaseEvent(blockages[i].submitted);
        blockages[i] = (struct blockage){0};
    }
    cl_int result = next.clSetUserEventStatus(event, status);
    pthread_mutex_unlock(&lock);
    return result;
}

/* A new queue on which the transfer overtakes, or NULL if it takes its turn. */
static cl_command_queue overtaking_queue(cl_command_queue queue, const void *host, cl_uint count)
{
    if (count > 0 || owner_of(host))
        return NULL;
    cl_command_queue other = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < FY_COUNT(blockages); i++) {
        if (blockages[i].queue != queue)
            continue;
        cl_device_id device;
        next.clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL);
        other = other ? other : next.clCreateCommandQueue(context_of(queue), device, 0, NULL);
        if (blockages[i].submitted)
            next.clEnqueueBarrierWithWaitList(other, 1, &blockages[i].submitted, NULL);
    }
    pthread_mutex_unlock(&lock);
    return other;
}

static bool is_refused(cl_command_queue queue, const void *host)
{
    cl_context owner = is_xe2 ? NULL : owner_of(host);
    return owner && owner != context_of(queue);
}

#define UNWRAP(...) __VA_ARGS__

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and lists */
#define TRANSFER(name, pointer, parameters, arguments)                                             \
    static cl_int CL_API_CALL on_##name(cl_command_queue queue, cl_mem buffer, cl_bool blocking,   \
                                        UNWRAP parameters, pointer host, cl_uint count,            \
                                        const cl_event *waits, cl_event *event)                    \
    {                                                                                              \
        if (is_refused(queue, host))                                                               \
            return CL_OUT_OF_RESOURCES;                                                            \
        note_waits(queue, count, waits);                                                           \
        cl_command_queue other = overtaking_queue(queue, host, count);                             \
        cl_int status = next.name(other ? other : queue, buffer, blocking || other,                \
                                  UNWRAP arguments, host, count, waits, event);                    \
        if (other)                                                                                 \
            next.clReleaseCommandQueue(other);                                                     \
        return status;                                                                             \
    }
#define LINEAR(name, pointer) TRANSFER(name, pointer, (size_t offset, size_t size), (offset, size))
#define RECT(name, pointer)                                                                        \
    TRANSFER(name, pointer,                                                                        \
             (const size_t *origin, const size_t *host_origin, const size_t *region, size_t row,   \
              size_t slice, size_t host_row, size_t host_slice),                                   \
             (origin, host_origin, region, row, slice, host_row, host_slice))
#define COMMAND(name, parameters, arguments)                                                       \
    static cl_int CL_API_CALL on_##name(UNWRAP parameters, cl_uint count, const cl_event *waits,   \
                                        cl_event *event)                                           \
    {                                                                                              \
        note_waits(queue, count, waits);                                                           \
        return next.name(UNWRAP arguments, count, waits, event);                                   \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

LINEAR(clEnqueueReadBuffer, void *)
LINEAR(clEnqueueWriteBuffer, const void *)
RECT(clEnqueueReadBufferRect, void *)
RECT(clEnqueueWriteBufferRect, const void *)
COMMAND(clEnqueueMarkerWithWaitList, (cl_command_queue queue), (queue))
COMMAND(clEnqueueBarrierWithWaitList, (cl_command_queue queue), (queue))
COMMAND(clEnqueueCopyBuffer,
        (cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset,
         size_t size),
        (queue, from, to, from_offset, to_offset, size))
COMMAND(clEnqueueNDRangeKernel,
        (cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
         const size_t *global, const size_t *local),
        (queue, kernel, dimensions, offset, global, local))

/* Out of order, a barrier of PoCL 3.1 cancels the previous one. Under another name the library
 * cannot know that, so the marker that mends it is put in here. */
static cl_int CL_API_CALL sound_barrier(cl_command_queue queue, cl_uint count,
                                        const cl_event *waits, cl_event *event)
{
    if (count == 0 || is_in_order(queue))
        return on_clEnqueueBarrierWithWaitList(queue, count, waits, event);
    cl_event marker;
    cl_int status = next.clEnqueueMarkerWithWaitList(queue, count, waits, &marker);
    if (status != CL_SUCCESS)
        return status;
    status = next.clEnqueueBarrierWithWaitList(queue, 1, &marker, event);
    next.clReleaseEvent(marker);
    return status;
}

const cl_icd_dispatch *fy_layer_start(const cl_icd_dispatch *below)
{
    static cl_icd_dispatch hooks;
    const char *kind = getenv("INTEL_GPU");
    if (!kind) {
        fputs("INTEL_GPU must be xe2, integrated or nameless\n", stderr);
        abort();
    }
    hooks = next = *below;
    is_xe2 = strcmp(kind, "xe2") == 0;
    hooks.clEnqueueMapBuffer = map;
    hooks.clEnqueueUnmapMemObject = unmap;
    hooks.clSetUserEventStatus = set_user_event;
#define HOOK(name) hooks.name = on_##name
    HOOK(clEnqueueReadBuffer);
    HOOK(clEnqueueWriteBuffer);
    HOOK(clEnqueueReadBufferRect);
    HOOK(clEnqueueWriteBufferRect);
    HOOK(clEnqueueMarkerWithWaitList);
    HOOK(clEnqueueBarrierWithWaitList);
    HOOK(clEnqueueCopyBuffer);
    HOOK(clEnqueueNDRangeKernel);
    if (strcmp(kind, "nameless") != 0) {
        hooks.clGetPlatformInfo = get_platform_info;
        hooks.clGetDeviceInfo = get_device_info;
        hooks.clEnqueueBarrierWithWaitList = sound_barrier;
    }
    return &hooks;
}
