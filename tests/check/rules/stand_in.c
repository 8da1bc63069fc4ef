/* A layer that gives a real driver the extensions that no CPU driver has, by means of its core
 * functions, and the habits of other drivers. It lies below the checker, which cannot tell it from
 * the driver. */
#include "stand_in.h"
#include "layer/calls.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WAITS cl_uint count, const cl_event *waits, cl_event *event

static cl_icd_dispatch driver, layer;

struct semaphore {
    cl_event signal;
};

static struct semaphore *create_semaphore(cl_context context, const cl_ulong *properties,
                                          cl_int *status)
{
    (void)context, (void)properties;
    if (status)
        *status = CL_SUCCESS;
    return calloc(1, sizeof(struct semaphore));
}

static cl_int release_semaphore(struct semaphore *semaphore)
{
    free(semaphore);
    return CL_SUCCESS;
}

/* Both take one semaphore and no events. */
static cl_int signal_semaphore(cl_command_queue queue, cl_uint count, struct semaphore **semaphores)
{
    (void)count;
    return driver.clEnqueueMarkerWithWaitList(queue, 0, NULL, &semaphores[0]->signal);
}

static cl_int wait_for_semaphore(cl_command_queue queue, cl_uint count,
                                 struct semaphore **semaphores)
{
    return driver.clEnqueueMarkerWithWaitList(queue, count, &semaphores[0]->signal, NULL);
}

static cl_mem create_buffer_nv(cl_context context, cl_mem_flags flags, cl_bitfield nv_flags,
                               size_t size, void *host, cl_int *status)
{
    (void)nv_flags;
    return driver.clCreateBuffer(context, flags, size, host, status);
}

/* The name of the GL buffer is its size, and it holds ones. */
static cl_mem CL_API_CALL from_gl(cl_context context, cl_mem_flags flags, cl_GLuint size,
                                  cl_int *status)
{
    int *ones = malloc(size);
    for (size_t i = 0; ones && i < size / sizeof *ones; i++)
        ones[i] = 1;
    cl_mem buffer =
        driver.clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, size, ones, status);
    free(ones);
    return buffer;
}

static cl_int CL_API_CALL hand_over(cl_command_queue queue, cl_uint object_count,
                                    const cl_mem *objects, WAITS)
{
    (void)object_count, (void)objects;
    return driver.clEnqueueMarkerWithWaitList(queue, count, waits, event);
}

/* Stricter than PoCL 6.0, which crashes only if an unmap has an event and its map had none. */
static cl_int CL_API_CALL unmap_svm(cl_command_queue queue, void *pointer, WAITS)
{
    return event ? CL_INVALID_OPERATION
                 : driver.clEnqueueSVMUnmap(queue, pointer, count, waits, NULL);
}

/* A fill with a lingering pattern clears that once it is enqueued, and is then slow to return. */
static cl_int CL_API_CALL fill(cl_command_queue queue, cl_mem buffer, const void *pattern,
                               size_t pattern_size, size_t offset, size_t size, WAITS)
{
    cl_int status = driver.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size,
                                               count, waits, event);
    atomic_int *word = (atomic_int *)pattern;
    if (pattern_size == sizeof *word && *word == LINGERING_PATTERN) {
        *word = 0;
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    }
    return status;
}

static void *CL_API_CALL look_up(cl_platform_id platform, const char *name)
{
    typedef void (*function)(void);
    const struct {
        const char *name;
        function address;
    } offered[] = {
        {"clCreateSemaphoreWithPropertiesKHR", (function)create_semaphore},
        {"clReleaseSemaphoreKHR", (function)release_semaphore},
        {"clEnqueueSignalSemaphoresKHR", (function)signal_semaphore},
        {"clEnqueueWaitSemaphoresKHR", (function)wait_for_semaphore},
        {"clCreateBufferNV", (function)create_buffer_nv},
        {"clCreateCommandQueueWithPropertiesKHR",
         (function)driver.clCreateCommandQueueWithProperties},
        {"clEnqueueCopyStandIn", (function)driver.clEnqueueCopyBuffer},
        {"clSetKernelArgStandIn", (function)driver.clSetKernelArg},
        {"clImportStandIn", (function)driver.clCreateBuffer},
        {"clGetGlFinishStandIn", (function)driver.clFinish},
    };
    void *found = driver.clGetExtensionFunctionAddressForPlatform(platform, name);
    for (size_t i = 0; i < sizeof offered / sizeof *offered; i++) {
        if (strcmp(name, offered[i].name) == 0)
            memcpy(&found, &offered[i].address, sizeof found);
    }
    return found;
}

cl_int CL_API_CALL clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                  void *param_value, size_t *param_value_size_ret)
{
    cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (param_name != CL_LAYER_API_VERSION || param_value_size < sizeof version)
        return CL_INVALID_VALUE;
    memcpy(param_value, &version, sizeof version);
    if (param_value_size_ret)
        *param_value_size_ret = sizeof version;
    return CL_SUCCESS;
}

cl_int CL_API_CALL clInitLayer(cl_uint num_entries, const cl_icd_dispatch *target_dispatch,
                               cl_uint *num_entries_ret, const cl_icd_dispatch **layer_dispatch_ret)
{
    size_t size = num_entries * sizeof(void *);
    size = size < sizeof driver ? size : sizeof driver;
    memcpy(&driver, target_dispatch, size);
    layer.clGetExtensionFunctionAddressForPlatform = look_up;
    layer.clEnqueueFillBuffer = fill;
    layer.clEnqueueSVMUnmap = unmap_svm;
    layer.clCreateFromGLBuffer = from_gl;
    layer.clEnqueueAcquireGLObjects = layer.clEnqueueReleaseGLObjects = hand_over;
    *num_entries_ret = (cl_uint)(size / sizeof(void *));
    *layer_dispatch_ret = &layer;
    return CL_SUCCESS;
}
