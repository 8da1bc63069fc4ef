#include "faulty_driver.h"

#include "lib/transfer/link.h"

struct faults faults;

static atomic_size_t device_memory_used;

static bool strikes(atomic_long *countdown)
{
    return atomic_fetch_sub(countdown, 1) == 1;
}

static void *refused(cl_int *status, cl_int code)
{
    if (status)
        *status = code;
    return NULL;
}

static void *counted(void *object)
{
    faults.references += object != NULL;
    return object;
}

static cl_int counted_event(cl_int status, const cl_event *event)
{
    faults.references += status == CL_SUCCESS && event;
    return status;
}

static bool is_refused(cl_uint count, const cl_event *waits)
{
    for (cl_uint i = 0; i < count; i++)
        faults.gated_commands += fy_is_unset_user_event(&fy_loader, waits[i]);
    faults.commands_of_other_threads += gettid() != getpid();
    return strikes(&faults.refuse_call);
}

#define ENQUEUE(call) (is_refused(count, waits) ? CL_OUT_OF_RESOURCES : counted_event(call, event))

static bool ends_badly(atomic_long *countdown, cl_command_queue queue, cl_event *event)
{
    if (!event || !strikes(countdown))
        return false;
    cl_context context;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    *event = counted(clCreateUserEvent(context, NULL));
    clSetUserEventStatus(*event, CL_OUT_OF_RESOURCES);
    return true;
}

static bool command_fails(cl_command_queue queue, size_t size, cl_event *event)
{
    return size > 1 && ends_badly(&faults.fail_command, queue, event);
}

static size_t device_bytes(cl_mem buffer)
{
    size_t size = 0;
    cl_mem_flags flags = 0;
    clGetMemObjectInfo(buffer, CL_MEM_SIZE, sizeof size, &size, NULL);
    clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL);
    return flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR) ? 0 : size;
}

/* The buffers that count against device_memory_bytes, with the library's references to each. */
static pthread_mutex_t tracked_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    cl_mem buffer;
    long references;
} tracked[64];

static void track(cl_mem buffer, long change, bool is_new)
{
    pthread_mutex_lock(&tracked_lock);
    for (size_t i = 0; i < FY_COUNT(tracked); i++) {
        if (tracked[i].buffer != (is_new ? NULL : buffer))
            continue;
        tracked[i].references += change;
        tracked[i].buffer = tracked[i].references > 0 ? buffer : NULL;
        if (is_new)
            device_memory_used += device_bytes(buffer);
        else if (!tracked[i].buffer)
            device_memory_used -= device_bytes(buffer);
        break;
    }
    pthread_mutex_unlock(&tracked_lock);
}

static cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void *host,
                            cl_int *status)
{
    bool pinning = flags & (CL_MEM_ALLOC_HOST_PTR | CL_MEM_USE_HOST_PTR);
    size_t limit = faults.device_memory_bytes;
    if (strikes(&faults.refuse_call))
        return refused(status, CL_OUT_OF_RESOURCES);
    if (pinning ? faults.refuse_pinning : limit > 0 && device_memory_used + size > limit)
        return refused(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    cl_mem buffer = counted(clCreateBuffer(context, flags, size, host, status));
    if (buffer && limit > 0)
        track(buffer, 1, true);
    return buffer;
}

static cl_command_queue create_queue(cl_context context, cl_device_id device,
                                     cl_command_queue_properties properties, cl_int *status)
{
    if (strikes(&faults.refuse_call))
        return refused(status, CL_OUT_OF_RESOURCES);
    return counted(clCreateCommandQueue(context, device, properties, status));
}

static cl_event create_user_event(cl_context context, cl_int *status)
{
    if (strikes(&faults.refuse_call))
        return refused(status, CL_OUT_OF_RESOURCES);
    return counted(clCreateUserEvent(context, status));
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint count, const cl_event *waits,
                        cl_event *event, cl_int *status)
{
    if (strikes(&faults.refuse_call))
        return refused(status, CL_MAP_FAILURE);
    void *mapped = clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count, waits,
                                      event, status);
    faults.references += mapped && event;
    return mapped;
}

/* Never refused: OpenCL has no other way to end a mapping. */
static cl_int unmap(cl_command_queue queue, cl_mem buffer, void *mapped, cl_uint count,
                    const cl_event *waits, cl_event *event)
{
    return counted_event(clEnqueueUnmapMemObject(queue, buffer, mapped, count, waits, event),
                         event);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *host, cl_uint count, const cl_event *waits,
                           cl_event *event)
{
    if (command_fails(queue, size, event))
        return CL_SUCCESS;
    return ENQUEUE(
        clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, count, waits, event));
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *host, cl_uint count, const cl_event *waits,
                          cl_event *event)
{
    if (command_fails(queue, size, event))
        return CL_SUCCESS;
    return ENQUEUE(
        clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, count, waits, event));
}

#define RECTANGLE(wrapper, call, host_type)                                                        \
    static cl_int wrapper(cl_command_queue queue, cl_mem buffer, cl_bool blocking,                 \
                          const size_t *origin, const size_t *host_origin, const size_t *region,   \
                          size_t row, size_t slice, size_t host_row, size_t host_slice,            \
                          host_type host, cl_uint count, const cl_event *waits, cl_event *event)   \
    {                                                                                              \
        if (command_fails(queue, region[0] * region[1] * region[2], event))                        \
            return CL_SUCCESS;                                                                     \
        return ENQUEUE(call(queue, buffer, blocking, origin, host_origin, region, row, slice,      \
                            host_row, host_slice, host, count, waits, event));                     \
    }

RECTANGLE(write_rect, clEnqueueWriteBufferRect, const void *)
RECTANGLE(read_rect, clEnqueueReadBufferRect, void *)

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size, cl_uint count, const cl_event *waits,
                          cl_event *event)
{
    return ENQUEUE(
        clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, count, waits, event));
}

static cl_int copy_rect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t *from_origin,
                        const size_t *to_origin, const size_t *region, size_t from_row,
                        size_t from_slice, size_t to_row, size_t to_slice, cl_uint count,
                        const cl_event *waits, cl_event *event)
{
    return ENQUEUE(clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin, region,
                                           from_row, from_slice, to_row, to_slice, count, waits,
                                           event));
}

static cl_int fill(cl_command_queue queue, cl_mem buffer, const void *pattern, size_t pattern_size,
                   size_t offset, size_t size, cl_uint count, const cl_event *waits,
                   cl_event *event)
{
    return ENQUEUE(clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, count,
                                       waits, event));
}

static cl_int marker(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event)
{
    return ENQUEUE(clEnqueueMarkerWithWaitList(queue, count, waits, event));
}

static cl_int barrier(cl_command_queue queue, cl_uint count, const cl_event *waits, cl_event *event)
{
    return ENQUEUE(clEnqueueBarrierWithWaitList(queue, count, waits, event));
}

static cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                     const size_t *offset, const size_t *global, const size_t *local, cl_uint count,
                     const cl_event *waits, cl_event *event)
{
    if (ends_badly(&faults.fail_launch, queue, event))
        return CL_SUCCESS;
    cl_event gate = faults.launch_gate;
    if (gate && count == 0) {
        count = 1;
        waits = &gate;
    }
    return ENQUEUE(clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count,
                                          waits, event));
}

static void *svm_alloc(cl_context context, cl_svm_mem_flags flags, size_t size, cl_uint alignment)
{
    return strikes(&faults.refuse_call) ? NULL
                                        : counted(clSVMAlloc(context, flags, size, alignment));
}

static void svm_free(cl_context context, void *memory)
{
    faults.references--;
    clSVMFree(context, memory);
}

static cl_int svm_map(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void *memory,
                      size_t size, cl_uint count, const cl_event *waits, cl_event *event)
{
    return ENQUEUE(clEnqueueSVMMap(queue, blocking, flags, memory, size, count, waits, event));
}

#define COUNTING(wrapper, call, type, change)                                                      \
    static cl_int wrapper(type object)                                                             \
    {                                                                                              \
        faults.references += (change);                                                             \
        return call(object);                                                                       \
    }

COUNTING(retain_event, clRetainEvent, cl_event, 1)
COUNTING(release_event, clReleaseEvent, cl_event, -1)
COUNTING(retain_queue, clRetainCommandQueue, cl_command_queue, 1)
COUNTING(release_queue, clReleaseCommandQueue, cl_command_queue, -1)

static cl_int retain_buffer(cl_mem buffer)
{
    faults.references++;
    track(buffer, 1, false);
    return clRetainMemObject(buffer);
}

static cl_int release_buffer(cl_mem buffer)
{
    faults.references--;
    track(buffer, -1, false);
    return clReleaseMemObject(buffer);
}

const struct fy_driver *faulty_driver(void)
{
    static struct fy_driver driver;
    faults.refuse_call = 0;
    faults.gated_commands = faults.commands_of_other_threads = 0;
    faults.fail_command = 0;
    faults.fail_launch = 0;
    faults.launch_gate = NULL;
    faults.refuse_pinning = false;
    faults.device_memory_bytes = 0;
    if (driver.now_ns)
        return &driver;
    driver = fy_loader;
    driver.clCreateBuffer = create_buffer;
    driver.clCreateCommandQueue = create_queue;
    driver.clCreateUserEvent = create_user_event;
    driver.clEnqueueMapBuffer = map_buffer;
    driver.clEnqueueUnmapMemObject = unmap;
    driver.clEnqueueWriteBuffer = write_buffer;
    driver.clEnqueueReadBuffer = read_buffer;
    driver.clEnqueueWriteBufferRect = write_rect;
    driver.clEnqueueReadBufferRect = read_rect;
    driver.clEnqueueCopyBuffer = copy_buffer;
    driver.clEnqueueCopyBufferRect = copy_rect;
    driver.clEnqueueFillBuffer = fill;
    driver.clEnqueueMarkerWithWaitList = marker;
    driver.clEnqueueBarrierWithWaitList = barrier;
    driver.clEnqueueNDRangeKernel = launch;
    driver.clSVMAlloc = svm_alloc;
    driver.clSVMFree = svm_free;
    driver.clEnqueueSVMMap = svm_map;
    driver.clRetainEvent = retain_event;
    driver.clReleaseEvent = release_event;
    driver.clRetainCommandQueue = retain_queue;
    driver.clReleaseCommandQueue = release_queue;
    driver.clRetainMemObject = retain_buffer;
    driver.clReleaseMemObject = release_buffer;
    return &driver;
}

struct connection open_with(const struct fy_driver *driver, const struct device *device,
                            const ferry_link_params *params)
{
    struct connection connection = open_on(device, 0, NULL);
    ferry_link_destroy(connection.link);
    OK(fy_link_create(driver, connection.queue, params, &connection.link));
    return connection;
}
