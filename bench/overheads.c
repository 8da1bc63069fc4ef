/* What the library costs beside moving bytes. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A kernel that keeps the queue busy for a while, so that a call that waits for it shows. */
static void occupy_queue(const struct connection *connection, cl_kernel kernel, cl_mem buffer)
{
    OK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    OK(clEnqueueNDRangeKernel(connection->queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL,
                              NULL));
    OK(clFlush(connection->queue));
}

static void time_returns(const struct connection *connection, cl_mem buffer, void *host)
{
    cl_mem sink = bench_buffer(connection, sizeof(cl_uint));
    cl_kernel slow =
        bench_kernel(connection, "kernel void k(global uint *out) {"
                                 "    uint x = 1;"
                                 "    for (uint i = 0; i < 20000000; i++) x = x * x + i;"
                                 "    *out = x;"
                                 "}");
    for (enum fy_direction direction = 0; direction < FY_DIRECTIONS; direction++) {
        struct timing returned[5];
        struct timing finished[FY_COUNT(returned)];
        for (size_t i = 0; i < FY_COUNT(returned); i++) {
            occupy_queue(connection, slow, sink);
            struct timing start = stopwatch_start();
            if (direction == FY_WRITE)
                OK(ferry_write(connection->link, buffer, CL_FALSE, 0, HEADLINE_BYTES, host, 0, NULL,
                               NULL));
            else
                OK(ferry_read(connection->link, buffer, CL_FALSE, 0, HEADLINE_BYTES, host, 0, NULL,
                              NULL));
            returned[i] = stopwatch_stop(start);
            OK(ferry_link_finish(connection->link));
            finished[i] = stopwatch_stop(start);
        }
        printf("  a non-blocking %s behind a kernel returns after %.3f of %.1f ms\n",
               fy_direction_name(direction),
               timing_median(returned, FY_COUNT(returned)).seconds * 1e3,
               timing_median(finished, FY_COUNT(finished)).seconds * 1e3);
    }
    OK(clReleaseKernel(slow));
    OK(clReleaseMemObject(sink));
}

void bench_overheads(struct bench *bench)
{
    const struct connection *connection = &bench->connection;
    cl_mem buffer = bench_buffer(connection, HEADLINE_BYTES);
    void *host = bench_allocate(HEADLINE_BYTES);
    pattern_fill(host, HEADLINE_BYTES, 1);
    OK(ferry_write(connection->link, buffer, CL_TRUE, 0, HEADLINE_BYTES, host, 0, NULL, NULL));

    ferry_link_stats stats = {.struct_size = sizeof stats};
    OK(ferry_link_get_stats(connection->link, &stats));
    puts("\nOverheads");
    print_limit("ms of tuning on first use", (double)stats.tuning_ns / 1e6, 300);
    time_returns(connection, buffer, host);
    VERIFY(pattern_matches(host, HEADLINE_BYTES, 1));
    OK(ferry_link_get_stats(connection->link, &stats));
    printf("  staging memory after 256 MiB transfers: %s\n", size_text(stats.staging_bytes).text);

    /* A driver's own thread may spin for a while after a user event. */
    for (int second = 1; second <= 2; second++) {
        struct timing start = stopwatch_start();
        sleep(1);
        printf("  CPU time of the whole process in idle second %d: %.1f ms\n", second,
               stopwatch_stop(start).cpu_seconds * 1e3);
    }
    free(host);
    OK(clReleaseMemObject(buffer));
}
