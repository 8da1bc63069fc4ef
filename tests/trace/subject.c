/* The traced program of the tests. Each argument is an act, and the tests find a line by its label.
 */
#include "common.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

enum { MIB = 1 << 20, THREADS = 4, LAUNCHES_EACH = 700 };

static cl_kernel kernel;

static void launch(cl_command_queue queue, cl_uint wait_count, const cl_event *waits,
                   cl_event *event)
{
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){N}, NULL, wait_count, waits,
                              event));
}

static void work(void)
{
    static int data[MIB];
    FILL(data, MIB, i + 1);
    cl_mem first = BUFFER(CL_MEM_COPY_HOST_PTR, sizeof data, data);
    cl_mem second = BUFFER(0, MIB, NULL);
    cl_buffer_region region = {0, BYTES};
    cl_mem part =
        NOT_NULL(clCreateSubBuffer(first, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL));
    OK(clEnqueueWriteBuffer(q, first, CL_FALSE, 0, sizeof data, data, 0, 0, 0)); /* line: write */
    OK(clEnqueueCopyBuffer(q, first, second, 0, 0, MIB, 0, NULL, NULL));
    OK(clReleaseMemObject(first));
    ARG(kernel, 0, part);
    launch(q, 0, NULL, NULL);
    int *mapped =
        NOT_NULL(clEnqueueMapBuffer(q, part, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL));
    VERIFY(mapped, N, i + 2);
    OK(clEnqueueUnmapMemObject(q, part, mapped, 0, NULL, NULL));
    EXPECT(clEnqueueReadBuffer(q, second, CL_TRUE, MIB, 1, data, 0, NULL, NULL) ==
           CL_INVALID_VALUE);
    OK(clFinish(q));
    OK(clReleaseMemObject(second));
    OK(clReleaseMemObject(part));
}

static void print_view_of(cl_command_queue queue)
{
    cl_event event;
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){N}, NULL, 0, NULL, &event));
    OK(clFinish(queue));
    cl_command_queue_properties flags;
    cl_queue_properties list[8] = {0};
    size_t bytes = 0;
    cl_ulong time;
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof flags, &flags, NULL));
    cl_int status =
        clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, sizeof list, list, &bytes);
    OK(clReleaseCommandQueue(queue));
    printf("flags %lu; list %d, %zu: %lu %lu; times %d\n", flags, status, bytes, list[0], list[1],
           clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof time, &time, NULL));
    OK(clReleaseEvent(event));
}

/* What could give the trace away. */
static void view(void)
{
    cl_mem values = counting_buffer(N);
    ARG(kernel, 0, values);
    const cl_queue_properties lists[][3] = {
        {0}, {CL_QUEUE_PROPERTIES, 0}, {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE}};
    print_view_of(NOT_NULL(clCreateCommandQueue(ctx, dev, 0, NULL)));
    print_view_of(NOT_NULL(clCreateCommandQueue(ctx, dev, CL_QUEUE_PROFILING_ENABLE, NULL)));
    print_view_of(NOT_NULL(clCreateCommandQueueWithProperties(ctx, dev, NULL, NULL)));
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        print_view_of(NOT_NULL(clCreateCommandQueueWithProperties(ctx, dev, lists[i], NULL)));
    cl_int status;
    EXPECT(!clCreateCommandQueue(ctx, dev, 1 << 20, &status));
    printf("refusal %d; next descriptor %d\n", status, dup(STDIN_FILENO));
    OK(clReleaseMemObject(values));
}

static void *launch_many(void *queue)
{
    for (int i = 0; i < LAUNCHES_EACH; i++) {
        launch(queue, 0, NULL, NULL);
        if (i % 300 == 0)
            OK(clFinish(queue));
    }
    OK(clFinish(queue));
    return NULL;
}

/* The kernel has no buffer, so launches may overlap. One queue is held up all the while. */
static void threads(void)
{
    cl_kernel adding = kernel;
    kernel = build("kernel void k(void) {}");
    cl_event gate = NOT_NULL(clCreateUserEvent(ctx, NULL));
    launch(q, 1, &gate, NULL);
    pthread_t all[THREADS];
    cl_command_queue queues[THREADS];
    for (int i = 0; i < THREADS; i++) {
        queues[i] = new_queue(i % 2 ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
        OK(pthread_create(&all[i], NULL, launch_many, queues[i]));
    }
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(all[i], NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(q));
    for (int i = 0; i < THREADS; i++)
        OK(clReleaseCommandQueue(queues[i]));
    OK(clReleaseEvent(gate));
    OK(clReleaseKernel(kernel));
    kernel = adding;
}

/* More records than a chunk has, so that the tracer must open its spool again. */
static void without_descriptors(void)
{
    enum { LIMIT = 64, FILLS = 4000 };
    cl_mem buffer = BUFFER(0, BYTES, NULL);
    struct rlimit limit;
    OK(getrlimit(RLIMIT_NOFILE, &limit));
    OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, limit.rlim_max}));
    while (dup(STDERR_FILENO) >= 0)
        continue;
    for (int i = 1; i <= FILLS; i++)
        OK(clEnqueueFillBuffer(q, buffer, &i, sizeof i, 0, BYTES, 0, NULL, NULL));
    VERIFY_BUFFER(buffer, N, FILLS);
    OK(setrlimit(RLIMIT_NOFILE, &limit));
    OK(clReleaseMemObject(buffer));
}

static void uploads(void)
{
    enum { UPLOAD_BYTES = 16 * MIB, UPLOADS = 64 };
    char *data = memset(NOT_NULL(malloc(UPLOAD_BYTES)), 7, UPLOAD_BYTES);
    cl_mem buffer = BUFFER(0, UPLOAD_BYTES, NULL);
    for (int i = 0; i < UPLOADS; i++)
        OK(clEnqueueWriteBuffer(q, buffer, CL_TRUE, 0, UPLOAD_BYTES, data, 0, NULL, NULL));
    VERIFY_BUFFER(buffer, N, 0x07070707);
    OK(clReleaseMemObject(buffer));
    free(data);
}

static void creations(void)
{
    enum { CREATED_BYTES = 64 * MIB, CREATIONS = 4 };
    char *data = memset(NOT_NULL(malloc(CREATED_BYTES)), 7, CREATED_BYTES);
    for (int made = 0; made < CREATIONS; made++) {
        cl_mem buffer = BUFFER(CL_MEM_COPY_HOST_PTR, CREATED_BYTES, data);
        VERIFY_BUFFER(buffer, N, 0x07070707);
        OK(clReleaseMemObject(buffer));
    }
    free(data);
}

static void CL_CALLBACK post(cl_mem buffer, void *semaphore)
{
    (void)buffer;
    sem_post(semaphore);
}

/* It waits for the buffer's end with no call that would let the tracer act. */
static void destructor(void)
{
    static sem_t deleted;
    OK(sem_init(&deleted, 0, 0));
    cl_mem buffer = BUFFER(0, MIB, NULL);
    OK(clSetMemObjectDestructorCallback(buffer, post, &deleted));
    OK(clEnqueueFillBuffer(q, buffer, &(int){7}, sizeof(int), 0, MIB, 0, NULL, NULL));
    OK(clReleaseMemObject(buffer));
    OK(clFlush(q));
    printf("destructor %d\n", sem_timedwait(&deleted, &(struct timespec){time(NULL) + 5}));
    OK(clFinish(q));
}

static void split(void)
{
    fflush(stdout);
    if (fork() == 0)
        _exit(clGetDeviceInfo(dev, CL_DEVICE_TYPE, 0, NULL, &(size_t){0}));
    wait(NULL);
}

static void die(void)
{
    raise(SIGKILL);
}

/* Until the test kills it. */
static void hang(void)
{
    cl_event never = NOT_NULL(clCreateUserEvent(ctx, NULL));
    printf("%d\n", getpid());
    fflush(stdout);
    clWaitForEvents(1, &never);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } acts[] = {{"work", work},
                {"view", view},
                {"threads", threads},
                {"uploads", uploads},
                {"creations", creations},
                {"fork", split},
                {"die", die},
                {"hang", hang},
                {"destructor", destructor},
                {"exhaust", without_descriptors}};
    open_device();
    kernel = build(ADD_ONE);
    for (int i = 1; i < argc; i++) {
        for (size_t act = 0; act < sizeof acts / sizeof *acts; act++) {
            if (strcmp(argv[i], acts[act].name) == 0)
                acts[act].run();
        }
    }
    OK(clReleaseKernel(kernel));
    OK(clReleaseCommandQueue(q));
    OK(clReleaseContext(ctx));
    return verdict();
}
