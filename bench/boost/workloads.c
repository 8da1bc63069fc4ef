/* usage: boost_workloads DEVICE large|small|ways|arrays */
#include "workloads.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE_REPEATS = 5, SMALL_REPEATS = 15, SMALL_BATCH = 100, IMAGE_SIDE = 4096 };

struct connection cl;

void require(bool condition, const char *what)
{
    if (condition)
        return;
    fprintf(stderr, "boost_workloads: failed: %s\n", what);
    exit(EXIT_FAILURE);
}

static void transfer(cl_mem memory, bool is_image, bool up, cl_bool blocking, size_t bytes,
                     void *host)
{
    static const size_t origin[3] = {0};
    static const size_t region[3] = {IMAGE_SIDE, IMAGE_SIDE, 1};
    if (is_image && up)
        MUST(clEnqueueWriteImage(cl.queue, memory, blocking, origin, region, 0, 0, host, 0, NULL,
                                 NULL));
    else if (is_image)
        MUST(clEnqueueReadImage(cl.queue, memory, blocking, origin, region, 0, 0, host, 0, NULL,
                                NULL));
    else if (up)
        MUST(clEnqueueWriteBuffer(cl.queue, memory, blocking, 0, bytes, host, 0, NULL, NULL));
    else
        MUST(clEnqueueReadBuffer(cl.queue, memory, blocking, 0, bytes, host, 0, NULL, NULL));
    MUST(clFinish(cl.queue));
}

/* Every round trip carries new data, from one block of malloc memory to another. */
static void round_trips(const char *name, cl_mem memory, bool is_image, cl_bool blocking,
                        size_t bytes)
{
    static uint64_t seed;
    void *blocks[2] = {malloc(bytes), malloc(bytes)};
    require(memory && blocks[0] && blocks[1], "allocating");
    memset(blocks[1], 1, bytes);
    struct timing times[2][LARGE_REPEATS];
    for (size_t i = 0; i < LARGE_REPEATS; i++) {
        pattern_fill(blocks[0], bytes, ++seed);
        for (size_t way = 0; way < 2; way++) {
            struct timing start = stopwatch_start();
            transfer(memory, is_image, way == 0, blocking, bytes, blocks[way]);
            times[way][i] = stopwatch_stop(start);
        }
        require(pattern_matches(blocks[1], bytes, seed), "comparing the data");
    }
    for (size_t way = 0; way < 2; way++) {
        printf("%.9f %s %s\n", timing_median(times[way], LARGE_REPEATS).seconds, name,
               way == 0 ? "up" : "down");
        free(blocks[way]);
    }
    MUST(clReleaseMemObject(memory));
}

cl_mem new_buffer(size_t bytes)
{
    return clCreateBuffer(cl.context, CL_MEM_READ_WRITE, bytes, NULL, NULL);
}

static void large(void)
{
    round_trips("256 MiB", new_buffer(256 * FY_MIB), false, CL_TRUE, 256 * FY_MIB);
    round_trips("64 MiB non-blocking", new_buffer(64 * FY_MIB), false, CL_FALSE, 64 * FY_MIB);
    round_trips("8 MiB", new_buffer(8 * FY_MIB), false, CL_TRUE, 8 * FY_MIB);
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, IMAGE_SIDE, IMAGE_SIDE};
    cl_mem image = clCreateImage(cl.context, CL_MEM_READ_WRITE, &format, &desc, NULL, NULL);
    if (image)
        round_trips("64 MiB image", image, true, CL_TRUE, (size_t)4 * IMAGE_SIDE * IMAGE_SIDE);
}

static void small_round_trips(size_t bytes)
{
    static char blocks[2][64 * FY_KIB];
    cl_mem buffer = new_buffer(bytes);
    struct timing times[SMALL_REPEATS];
    for (size_t i = 0; i < SMALL_REPEATS; i++) {
        pattern_fill(blocks[0], bytes, i);
        struct timing start = stopwatch_start();
        for (size_t j = 0; j < (size_t)2 * SMALL_BATCH; j++)
            transfer(buffer, false, j % 2 == 0, CL_TRUE, bytes, blocks[j % 2]);
        times[i] = stopwatch_stop(start);
        require(pattern_matches(blocks[1], bytes, i), "comparing the data");
    }
    printf("%.9f %s up and down\n", timing_median(times, SMALL_REPEATS).seconds / SMALL_BATCH,
           size_text(bytes).text);
    MUST(clReleaseMemObject(buffer));
}

static void launches(const char *name, size_t between_waits)
{
    cl_kernel kernel;
    cl_uint count = 1;
    cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, sizeof count, &count, NULL);
    MUST(connection_build_kernel(&cl, "kernel void k(global uint *n) { ++*n; }", &kernel));
    MUST(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    struct timing times[SMALL_REPEATS];
    for (size_t i = 0; i < SMALL_REPEATS; i++) {
        struct timing start = stopwatch_start();
        for (size_t j = 1; j <= SMALL_BATCH; j++) {
            MUST(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL,
                                        NULL));
            if (j % between_waits == 0)
                MUST(clFinish(cl.queue));
        }
        times[i] = stopwatch_stop(start);
    }
    transfer(buffer, false, false, CL_TRUE, sizeof count, &count);
    require(count == 1 + SMALL_REPEATS * SMALL_BATCH, "counting the launches");
    printf("%.9f %s\n", timing_median(times, SMALL_REPEATS).seconds / SMALL_BATCH, name);
    MUST(clReleaseKernel(kernel));
    MUST(clReleaseMemObject(buffer));
}

static void small(void)
{
    small_round_trips(64);
    small_round_trips(64 * FY_KIB);
    launches("launch and finish", 1);
    launches("launch, 100 to a finish", SMALL_BATCH);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } workloads[] = {{"large", large}, {"small", small}, {"ways", ways}, {"arrays", arrays}};
    static struct device_list list;
    void (*run)(void) = NULL;
    for (size_t i = 0; argc == 3 && i < FY_COUNT(workloads); i++)
        if (strcmp(argv[2], workloads[i].name) == 0)
            run = workloads[i].run;
    require(run, "usage: boost_workloads DEVICE large|small|ways|arrays");
    devices_find(&list);
    const struct device *device = devices_pick(&list, *argv[1] ? argv[1] : NULL);
    require(device, "finding the device");
    cl.context = clCreateContext(NULL, 1, &device->id, NULL, NULL, NULL);
    cl.queue = clCreateCommandQueue(cl.context, device->id, 0, NULL);
    require(cl.queue, "making a queue");
    run();
    MUST(clReleaseCommandQueue(cl.queue));
    MUST(clReleaseContext(cl.context));
    return EXIT_SUCCESS;
}
