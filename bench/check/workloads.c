/* usage: check_workloads NAME COUNT
 * Plain OpenCL work on the first device, for run.sh to time with and without the checker. Each
 * verifies its result, and prints its seconds or its microseconds per command or call. */
#include "example.h"

#include <pthread.h>
#include <string.h>
#include <sys/resource.h>

enum { BATCH = 100, THREADS = 8 };

static const char source[] =
    "kernel void add(global uint *values, uint amount) { values[get_global_id(0)] += amount; }";

static struct gpu gpu;

static void expect(bool right)
{
    if (!right) {
        fputs("wrong result\n", stderr);
        exit(EXIT_FAILURE);
    }
}

static cl_mem new_counter(void)
{
    cl_int status;
    cl_mem counter =
        clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, sizeof(cl_uint), &(cl_uint){1}, &status);
    CL(status);
    return counter;
}

static cl_uint increase_of(cl_mem counter)
{
    cl_uint value;
    CL(clEnqueueReadBuffer(gpu.queue, counter, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    CL(clReleaseMemObject(counter));
    return value - 1;
}

static void add(cl_command_queue queue, cl_kernel kernel, cl_mem values, size_t count,
                cl_event *event)
{
    CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &values));
    CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, event));
}

/* It has been launched once, so that no compiling is timed. */
static cl_kernel new_kernel(size_t items)
{
    cl_kernel kernel = build_kernel(&gpu, source, "add");
    cl_uint *zeros = allocate(items * sizeof *zeros);
    cl_mem scratch =
        clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, items * sizeof *zeros, zeros, NULL);
    CL(clSetKernelArg(kernel, 1, sizeof(cl_uint), &(cl_uint){1}));
    add(gpu.queue, kernel, scratch, items, NULL);
    CL(clFinish(gpu.queue));
    CL(clReleaseMemObject(scratch));
    free(zeros);
    return kernel;
}

static void launches(size_t count)
{
    cl_kernel kernel = new_kernel(1);
    cl_mem counter = new_counter();
    double start = seconds_now();
    for (size_t i = 1; i <= count; i++) {
        add(gpu.queue, kernel, counter, 1, NULL);
        if (i % BATCH == 0)
            CL(clFinish(gpu.queue));
    }
    expect(increase_of(counter) == count);
    printf("%.4f\n", seconds_now() - start);
}

/* What any tracer must ask of the driver. */
static void profiled_launches(size_t count)
{
    static const cl_profiling_info times[] = {CL_PROFILING_COMMAND_QUEUED,
                                              CL_PROFILING_COMMAND_START, CL_PROFILING_COMMAND_END};
    gpu.queue = clCreateCommandQueue(gpu.context, gpu.device, CL_QUEUE_PROFILING_ENABLE, NULL);
    cl_kernel kernel = new_kernel(1);
    cl_mem counter = new_counter();
    double start = seconds_now();
    for (size_t batch = 0; batch < count / BATCH; batch++) {
        cl_event events[BATCH];
        for (size_t i = 0; i < BATCH; i++)
            add(gpu.queue, kernel, counter, 1, &events[i]);
        CL(clFinish(gpu.queue));
        for (size_t i = 0; i < BATCH; i++) {
            for (size_t time = 0; time < sizeof times / sizeof *times; time++)
                CL(clGetEventProfilingInfo(events[i], times[time], sizeof(cl_ulong), &(cl_ulong){0},
                                           NULL));
            CL(clReleaseEvent(events[i]));
        }
    }
    expect(increase_of(counter) == count / BATCH * BATCH);
    printf("%.4f\n", seconds_now() - start);
}

static void transfers(size_t rounds)
{
    enum { VALUES = 16 << 20, BYTES = VALUES * sizeof(cl_uint) };
    cl_kernel kernel = new_kernel(VALUES);
    cl_uint *data[2] = {allocate(BYTES), allocate(BYTES)};
    for (cl_uint i = 0; i < VALUES; i++)
        data[0][i] = data[1][i] = i + 1;
    cl_mem values = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, BYTES, data[0], NULL);
    double start = seconds_now();
    for (size_t i = 0; i < rounds; i++) {
        CL(clEnqueueWriteBuffer(gpu.queue, values, CL_FALSE, 0, BYTES, data[i % 2], 0, NULL, NULL));
        add(gpu.queue, kernel, values, VALUES, NULL);
        CL(clEnqueueReadBuffer(gpu.queue, values, CL_FALSE, 0, BYTES, data[1 - i % 2], 0, NULL,
                               NULL));
        CL(clFinish(gpu.queue));
    }
    printf("%.4f\n", seconds_now() - start);
    for (cl_uint i = 0; i < VALUES; i++)
        expect(data[rounds % 2][i] == i + 1 + rounds);
}

/* Launches with events, transfers and new buffers. Prints the time and the peak MiB of its first
 * and last tenth. */
static void endurance(size_t count)
{
    cl_kernel kernel = new_kernel(1);
    cl_uint total = 0;
    for (int tenth = 0; tenth < 10; tenth++) {
        double start = seconds_now();
        for (size_t batch = 0; batch < count / 10 / BATCH; batch++) {
            cl_mem counter = new_counter();
            cl_uint value;
            for (int i = 0; i < BATCH - 2; i++) {
                cl_event done;
                add(gpu.queue, kernel, counter, 1, &done);
                CL(clReleaseEvent(done));
            }
            CL(clEnqueueReadBuffer(gpu.queue, counter, CL_FALSE, 0, sizeof value, &value, 0, NULL,
                                   NULL));
            total += increase_of(counter);
            expect(value == BATCH - 1);
        }
        struct rusage usage;
        getrusage(RUSAGE_SELF, &usage);
        if (tenth == 0 || tenth == 9)
            printf("%.3f %.1f%c", (seconds_now() - start) * 1e7 / (double)count,
                   (double)usage.ru_maxrss / 1024, tenth ? '\n' : ' ');
    }
    expect(total == count / BATCH * (BATCH - 2));
}

enum { SCALING_COMMANDS = 320000 };

static void buffers(size_t count)
{
    cl_kernel kernel = new_kernel(1);
    cl_mem *counters = allocate(count * sizeof(cl_mem));
    for (size_t i = 0; i < count; i++) {
        counters[i] = new_counter();
        add(gpu.queue, kernel, counters[i], 1, NULL);
        if (i % BATCH == 0)
            CL(clFinish(gpu.queue));
    }
    CL(clFinish(gpu.queue));
    double start = seconds_now();
    for (size_t i = 1; i <= SCALING_COMMANDS; i++) {
        add(gpu.queue, kernel, counters[i * 7919 % count], 1, NULL);
        if (i % BATCH == 0)
            CL(clFinish(gpu.queue));
    }
    printf("%.3f\n", (seconds_now() - start) * 1e6 / SCALING_COMMANDS);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += increase_of(counters[i]);
    expect(total == SCALING_COMMANDS + count);
    free(counters);
}

/* Of all threads. Unlike the wall clock, it leaves out other processes. */
static double cpu_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

/* Each launch waits for a user event of its own, and all are unset at once. */
static void user_events(size_t count)
{
    enum { CALLS_EACH = 4 };
    cl_kernel kernel = new_kernel(1);
    cl_mem counter = new_counter();
    cl_event *events = allocate(count * sizeof(cl_event));
    CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &counter));
    double start = cpu_seconds();
    for (size_t i = 0; i < count; i++) {
        events[i] = clCreateUserEvent(gpu.context, NULL);
        CL(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &(size_t){1}, NULL, 1, &events[i],
                                  NULL));
    }
    for (size_t i = 0; i < count; i++)
        CL(clSetUserEventStatus(events[i], CL_COMPLETE));
    CL(clFinish(gpu.queue));
    for (size_t i = 0; i < count; i++)
        CL(clReleaseEvent(events[i]));
    printf("%.3f\n", (cpu_seconds() - start) * 1e6 / (double)count / CALLS_EACH);
    expect(increase_of(counter) == count);
    free(events);
}

/* Disjoint parts of one buffer are all mapped for writing at once. */
static void maps(size_t count)
{
    enum { CALLS_EACH = 2, PART = 16 };
    size_t size = count * PART * sizeof(cl_uint);
    cl_uint *values = memset(allocate(size), 1, size);
    cl_uint **views = allocate(count * sizeof *views);
    cl_mem buffer = clCreateBuffer(gpu.context, CL_MEM_COPY_HOST_PTR, size, values, NULL);
    double start = cpu_seconds();
    for (size_t i = 0; i < count; i++) {
        cl_int status;
        views[i] = clEnqueueMapBuffer(gpu.queue, buffer, CL_TRUE, CL_MAP_WRITE, i * (size / count),
                                      size / count, 0, NULL, NULL, &status);
        CL(status);
        *views[i] = (cl_uint)i;
    }
    for (size_t i = 0; i < count; i++)
        CL(clEnqueueUnmapMemObject(gpu.queue, buffer, views[i], 0, NULL, NULL));
    CL(clFinish(gpu.queue));
    printf("%.3f\n", (cpu_seconds() - start) * 1e6 / (double)count / CALLS_EACH);
    CL(clEnqueueReadBuffer(gpu.queue, buffer, CL_TRUE, 0, size, values, 0, NULL, NULL));
    for (size_t i = 0; i < count; i++)
        expect(values[i * PART] == i);
    CL(clReleaseMemObject(buffer));
    free(views);
    free(values);
}

struct worker {
    pthread_t thread;
    cl_kernel kernel;
    size_t count;
    cl_command_queue *queues;
    cl_mem *counters;
};

static void *work(void *argument)
{
    const struct worker *worker = argument;
    for (size_t i = 1; i <= SCALING_COMMANDS / THREADS; i++) {
        add(worker->queues[i % worker->count], worker->kernel, worker->counters[i % worker->count],
            1, NULL);
        for (size_t queue = 0; i % BATCH == 0 && queue < worker->count; queue++)
            CL(clFinish(worker->queues[queue]));
    }
    return NULL;
}

static void queues(size_t count)
{
    cl_command_queue *all = allocate(count * sizeof(cl_command_queue));
    cl_mem *counters = allocate(count * sizeof(cl_mem));
    struct worker workers[THREADS];
    for (size_t i = 0; i < count; i++) {
        all[i] = clCreateCommandQueue(gpu.context, gpu.device, 0, NULL);
        counters[i] = new_counter();
    }
    size_t each = count / THREADS;
    for (size_t i = 0; i < THREADS; i++)
        workers[i] = (struct worker){0, new_kernel(1), each, all + i * each, counters + i * each};
    double start = seconds_now();
    for (size_t i = 0; i < THREADS; i++)
        expect(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    printf("%.3f\n", (seconds_now() - start) * 1e6 / SCALING_COMMANDS);
    size_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += increase_of(counters[i]);
    expect(total == SCALING_COMMANDS);
    free(counters);
    free(all);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(size_t count);
    } workloads[] = {{"launches", launches},       {"transfers", transfers},
                     {"endurance", endurance},     {"buffers", buffers},
                     {"user-events", user_events}, {"maps", maps},
                     {"queues", queues},           {"profiled-launches", profiled_launches}};
    size_t count = argc == 3 ? strtoul(argv[2], NULL, 10) : 0;
    for (size_t i = 0; count >= THREADS && i < sizeof workloads / sizeof *workloads; i++) {
        if (strcmp(argv[1], workloads[i].name) == 0) {
            gpu = open_gpu(0);
            workloads[i].run(count);
            return EXIT_SUCCESS;
        }
    }
    fputs("usage: check_workloads launches|profiled-launches|transfers|endurance|buffers|queues|"
          "user-events|maps COUNT\n",
          stderr);
    return 2;
}
