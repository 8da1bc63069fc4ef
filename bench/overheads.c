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

struct busy_queue {
    const struct connection *connection;
    cl_kernel slow;
    cl_mem sink, buffer;
    void *host;
};

static void time_return(const struct busy_queue *busy, enum fy_direction direction, size_t bytes)
{
    ferry_link *link = busy->connection->link;
    struct timing returned[3];
    struct timing finished[FY_COUNT(returned)];
    for (size_t i = 0; i < FY_COUNT(returned); i++) {
        occupy_queue(busy->connection, busy->slow, busy->sink);
        struct timing start = stopwatch_start();
        if (direction == FY_WRITE)
            OK(ferry_write(link, busy->buffer, CL_FALSE, 0, bytes, busy->host, 0, NULL, NULL));
        else
            OK(ferry_read(link, busy->buffer, CL_FALSE, 0, bytes, busy->host, 0, NULL, NULL));
        returned[i] = stopwatch_stop(start);
        OK(ferry_link_finish(link));
        finished[i] = stopwatch_stop(start);
    }
    printf("  behind a kernel, a non-blocking %s of %s (%s) returns after %.3f of %.1f ms\n",
           fy_direction_name(direction), size_text(bytes).text,
           ferry_path_name(ferry_link_last_path(link)),
           timing_median(returned, FY_COUNT(returned)).seconds * 1e3,
           timing_median(finished, FY_COUNT(finished)).seconds * 1e3);
}

static void time_returns(const struct connection *connection, cl_mem buffer, void *host)
{
    static const size_t sizes[] = {64 * FY_KIB, 256 * FY_KIB, FY_MIB, 3 * FY_MIB, HEADLINE_BYTES};
    struct busy_queue busy = {connection,
                              bench_kernel(connection,
                                           "kernel void k(global uint *out) {"
                                           "    uint x = 1;"
                                           "    for (uint i = 0; i < 10000000; i++) x = x * x + i;"
                                           "    *out = x;"
                                           "}"),
                              bench_buffer(connection, sizeof(cl_uint)), buffer, host};
    for (enum fy_direction direction = 0; direction < FY_DIRECTIONS; direction++) {
        for (size_t i = 0; i < FY_COUNT(sizes); i++)
            time_return(&busy, direction, sizes[i]);
    }
    OK(clReleaseKernel(busy.slow));
    OK(clReleaseMemObject(busy.sink));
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
