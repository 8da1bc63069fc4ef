/* The buffer pool against clCreateBuffer, each in a context of its own. */
#include "bench.h"

#include <stdio.h>

enum { VALUES = 1024, SMALL_BYTES = VALUES * sizeof(cl_uint), LAUNCHES = 100, REPEATS = 15 };

struct launcher {
    struct connection connection;
    cl_kernel kernel;
    size_t bytes;
    cl_uint stamp;
};

static cl_mem get_buffer(struct launcher *launcher)
{
    cl_mem buffer;
    if (!launcher->connection.link)
        return bench_buffer(&launcher->connection, launcher->bytes);
    OK(ferry_mem_alloc(launcher->connection.link, launcher->bytes, &buffer));
    return buffer;
}

static void launch_once(struct launcher *launcher, bool verify)
{
    cl_command_queue queue = launcher->connection.queue;
    cl_mem buffer = get_buffer(launcher);
    launcher->stamp++;
    OK(clSetKernelArg(launcher->kernel, 0, sizeof(cl_mem), &buffer));
    OK(clSetKernelArg(launcher->kernel, 1, sizeof(cl_uint), &launcher->stamp));
    OK(clEnqueueNDRangeKernel(queue, launcher->kernel, 1, NULL, &(size_t){VALUES}, NULL, 0, NULL,
                              NULL));
    OK(clFinish(queue));
    if (verify) {
        cl_uint values[VALUES];
        plain_transfer(&launcher->connection, FY_READ, buffer, sizeof values, values);
        for (cl_uint i = 0; i < VALUES; i++)
            VERIFY(values[i] == launcher->stamp + i);
    }
    if (launcher->connection.link)
        OK(ferry_mem_free(launcher->connection.link, buffer, 0, NULL));
    else
        OK(clReleaseMemObject(buffer));
}

/* Also pays for the GPU's switch between the two contexts, outside the timing. */
static void launch_and_verify(void *state)
{
    launch_once(state, true);
}

static void launch_many(void *state)
{
    for (size_t i = 0; i < LAUNCHES; i++)
        launch_once(state, false);
}

static void compare(struct launcher launchers[2], size_t bytes, const char *title, double target)
{
    launchers[0].bytes = launchers[1].bytes = bytes;
    struct variant variants[] = {
        {"clCreateBuffer", &launchers[0], launch_and_verify, launch_many, launch_and_verify},
        {"ferry_mem_alloc", &launchers[1], launch_and_verify, launch_many, launch_and_verify},
    };
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    printf("\nGet a buffer, launch, finish, release: %s\n", title);
    for (size_t i = 0; i < FY_COUNT(variants); i++)
        print_per_operation(&variants[i], LAUNCHES);
    print_ratio(&variants[1], &variants[0], target);
}

void bench_pool(struct bench *bench)
{
    struct launcher launchers[2] = {0};
    for (size_t i = 0; i < 2; i++) {
        OK(connection_open(bench->device, 0, &uncached, &launchers[i].connection));
        launchers[i].kernel = bench_kernel(&launchers[i].connection,
                                           "kernel void k(global uint *out, uint stamp)"
                                           "{ out[get_global_id(0)] = stamp + get_global_id(0); }");
    }
    ferry_link_destroy(launchers[0].connection.link);
    launchers[0].connection.link = NULL;

    compare(launchers, SMALL_BYTES, "4 KiB", 3);
    compare(launchers, 16 * FY_MIB, "16 MiB", 3);

    /* A driver may carve small buffers from a block that a neighbour keeps alive. */
    cl_mem neighbour = bench_buffer(&launchers[0].connection, SMALL_BYTES);
    plain_transfer(&launchers[0].connection, FY_WRITE, neighbour, 1, "x");
    compare(launchers, SMALL_BYTES, "4 KiB, while another small buffer lives", 3);
    OK(clReleaseMemObject(neighbour));
    for (size_t i = 0; i < 2; i++) {
        OK(clReleaseKernel(launchers[i].kernel));
        connection_close(&launchers[i].connection);
    }
}
