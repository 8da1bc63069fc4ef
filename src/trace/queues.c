/* Every queue gets profiling, and a program that did not ask for it does not see it. */
#include "trace/trace.h"

#include "base/quirks.h"

#include <stdlib.h>

enum { TEXT_BYTES = 256 };

static struct tr_queue *queues;
static uint32_t queue_count;

void tr_queues_forget(void)
{
    queues = NULL;
    queue_count = 0;
}

static struct tr_queue *find(cl_command_queue handle)
{
    struct tr_queue *queue;
    HASH_FIND_PTR(queues, &handle, queue);
    return queue;
}

/* The times of a device that will not say what it is are not trusted. */
static struct fy_quirks quirks_of(cl_device_id device)
{
    struct fy_quirks quirks = {.invents_times = true};
    fy_quirks_read(tr_below.clGetDeviceInfo, tr_below.clGetPlatformInfo, device, &quirks);
    return quirks;
}

static bool has_times(cl_device_id device)
{
    return !quirks_of(device).invents_times;
}

struct description {
    char name[TEXT_BYTES], version[TEXT_BYTES], driver[TEXT_BYTES];
    char identity[4 * TEXT_BYTES]; /* as the keys of the tuning cache begin */
    cl_command_queue_properties properties;
    struct fy_quirks quirks;
};

static bool describe(cl_command_queue handle, struct description *found)
{
    cl_device_id device;
    if (tr_below.clGetCommandQueueInfo(handle, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device,
                                       NULL) ||
        tr_below.clGetCommandQueueInfo(handle, CL_QUEUE_PROPERTIES, sizeof found->properties,
                                       &found->properties, NULL))
        return false;
    tr_below.clGetDeviceInfo(device, CL_DEVICE_NAME, TEXT_BYTES - 1, found->name, NULL);
    tr_below.clGetDeviceInfo(device, CL_DEVICE_VERSION, TEXT_BYTES - 1, found->version, NULL);
    tr_below.clGetDeviceInfo(device, CL_DRIVER_VERSION, TEXT_BYTES - 1, found->driver, NULL);
    found->quirks = quirks_of(device);
    char *end = stpcpy(stpcpy(found->identity, found->name), " | ");
    end = stpcpy(stpcpy(end, found->version), " | driver ");
    stpcpy(stpcpy(end, found->driver), " | ");
    return true;
}

static void sweep_at_exit(void)
{
    tr_sweep(true);
}

/* Late, so that it runs before the driver's own handlers. */
static void register_sweep(void)
{
    atexit(sweep_at_exit);
}

/* Takes over `given`. */
static struct tr_queue *adopt(cl_command_queue handle, bool hides_profiling,
                              cl_queue_properties *given, size_t given_bytes)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct description *found = CK_NEW(struct description);
    struct tr_queue *queue = NULL;
    if (handle && describe(handle, found)) {
        pthread_once(&once, register_sweep);
        pthread_mutex_lock(&tr_lock);
        queue = find(handle);
        if (!queue) {
            queue = ck_copy(&(struct tr_queue){handle}, sizeof *queue);
            HASH_ADD_PTR(queues, handle, queue);
        }
        queue->number = ++queue_count;
        queue->references = 1;
        queue->is_in_order = !(found->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
        queue->has_times = !found->quirks.invents_times;
        queue->hides_profiling = hides_profiling;
        cl_queue_properties *earlier = queue->given;
        queue->given = given;
        queue->given_bytes = given_bytes;
        given = earlier;
        tr_write_text(TR_QUEUE, queue->number,
                      (queue->is_in_order ? TR_IS_IN_ORDER : 0) |
                          (found->quirks.pins_afresh ? TR_PINS_AFRESH : 0),
                      found->name, found->identity);
        pthread_mutex_unlock(&tr_lock);
    }
    ck_free(given);
    ck_free(found);
    return queue;
}

struct tr_queue *tr_queue_of(cl_command_queue handle)
{
    pthread_mutex_lock(&tr_lock);
    struct tr_queue *queue = find(handle);
    bool is_known = queue && queue->references;
    pthread_mutex_unlock(&tr_lock);
    /* An extension has made it. */
    return is_known ? queue : adopt(handle, false, NULL, 0);
}

static cl_command_queue CL_API_CALL create(cl_context context, cl_device_id device,
                                           cl_command_queue_properties properties,
                                           cl_int *status_out)
{
    cl_command_queue handle = NULL;
    if (!(properties & CL_QUEUE_PROFILING_ENABLE) && has_times(device))
        handle = tr_below.clCreateCommandQueue(context, device,
                                               properties | CL_QUEUE_PROFILING_ENABLE, status_out);
    bool hides = handle;
    if (!handle)
        handle = tr_below.clCreateCommandQueue(context, device, properties, status_out);
    adopt(handle, hides, NULL, 0);
    return handle;
}

/* For ck_free. NULL if it has profiling already, or is for a queue on the device. */
static cl_queue_properties *with_profiling(const cl_queue_properties *given, size_t count)
{
    cl_queue_properties *list = ck_alloc((count + 3) * sizeof *list);
    size_t flags = count;
    for (size_t i = 0; i < count; i++) {
        list[i] = given[i];
        flags = i % 2 == 0 && given[i] == CL_QUEUE_PROPERTIES ? i : flags;
    }
    if (list[flags + 1] & (CL_QUEUE_PROFILING_ENABLE | CL_QUEUE_ON_DEVICE)) {
        ck_free(list);
        return NULL;
    }
    list[flags] = CL_QUEUE_PROPERTIES;
    list[flags + 1] |= CL_QUEUE_PROFILING_ENABLE;
    return list;
}

/* Drivers differ on whether a list with no properties is given back. */
static size_t bytes_of_empty_list(cl_context context, cl_device_id device,
                                  const cl_queue_properties *empty)
{
    size_t bytes = sizeof *empty;
    cl_command_queue sample =
        tr_below.clCreateCommandQueueWithProperties(context, device, empty, NULL);
    if (sample) {
        tr_below.clGetCommandQueueInfo(sample, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &bytes);
        tr_below.clReleaseCommandQueue(sample);
    }
    return bytes ? sizeof *empty : 0;
}

static cl_command_queue CL_API_CALL create_with_properties(cl_context context, cl_device_id device,
                                                           const cl_queue_properties *given,
                                                           cl_int *status_out)
{
    size_t count = 0;
    while (given && given[count])
        count += 2;
    cl_queue_properties *list = has_times(device) ? with_profiling(given, count) : NULL;
    cl_command_queue handle =
        list ? tr_below.clCreateCommandQueueWithProperties(context, device, list, status_out)
             : NULL;
    ck_free(list);
    bool hides = handle;
    if (!handle)
        handle = tr_below.clCreateCommandQueueWithProperties(context, device, given, status_out);
    size_t bytes = given ? (count + 1) * sizeof *given : 0;
    if (hides && given && count == 0)
        bytes = bytes_of_empty_list(context, device, given);
    adopt(handle, hides, given ? ck_copy(given, bytes) : CK_NEW(cl_queue_properties), bytes);
    return handle;
}

/* A copy, which hides nothing if the queue is not known. */
static struct tr_queue look_up(cl_command_queue handle, int change_of_references)
{
    pthread_mutex_lock(&tr_lock);
    struct tr_queue *queue = find(handle);
    if (queue && queue->references)
        queue->references += (uint32_t)change_of_references;
    struct tr_queue copy = queue ? *queue : (struct tr_queue){0};
    pthread_mutex_unlock(&tr_lock);
    return copy;
}

static cl_int CL_API_CALL retain(cl_command_queue handle)
{
    look_up(handle, 1);
    return tr_below.clRetainCommandQueue(handle);
}

static cl_int CL_API_CALL release(cl_command_queue handle)
{
    if (look_up(handle, -1).references == 0)
        tr_sweep(true);
    return tr_below.clReleaseCommandQueue(handle);
}

static cl_int CL_API_CALL get_info(cl_command_queue handle, cl_command_queue_info name, size_t size,
                                   void *value, size_t *size_out)
{
    struct tr_queue queue = look_up(handle, 0);
    bool hides = queue.hides_profiling && queue.references;
    if (hides && name == CL_QUEUE_PROPERTIES_ARRAY && queue.given &&
        tr_below.clGetCommandQueueInfo(handle, name, 0, NULL, &(size_t){0}) == CL_SUCCESS) {
        if (value && size < queue.given_bytes)
            return CL_INVALID_VALUE;
        if (value)
            memcpy(value, queue.given, queue.given_bytes);
        if (size_out)
            *size_out = queue.given_bytes;
        return CL_SUCCESS;
    }
    /* Events count as references on some drivers. */
    if (name == CL_QUEUE_REFERENCE_COUNT)
        tr_sweep(true);
    cl_int status = tr_below.clGetCommandQueueInfo(handle, name, size, value, size_out);
    if (hides && name == CL_QUEUE_PROPERTIES && value && status == CL_SUCCESS) {
        cl_command_queue_properties properties;
        memcpy(&properties, value, sizeof properties);
        properties &= ~(cl_command_queue_properties)CL_QUEUE_PROFILING_ENABLE;
        memcpy(value, &properties, sizeof properties);
    }
    return status;
}

static cl_int CL_API_CALL get_profiling_info(cl_event event, cl_profiling_info name, size_t size,
                                             void *value, size_t *size_out)
{
    cl_command_queue handle = NULL;
    tr_below.clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &handle, NULL);
    if (look_up(handle, 0).hides_profiling)
        return CL_PROFILING_INFO_NOT_AVAILABLE;
    return tr_below.clGetEventProfilingInfo(event, name, size, value, size_out);
}

void tr_hook_queues(cl_icd_dispatch *hooks)
{
    hooks->clCreateCommandQueue = create;
    hooks->clCreateCommandQueueWithProperties = create_with_properties;
    hooks->clRetainCommandQueue = retain;
    hooks->clReleaseCommandQueue = release;
    hooks->clGetCommandQueueInfo = get_info;
    hooks->clGetEventProfilingInfo = get_profiling_info;
}
