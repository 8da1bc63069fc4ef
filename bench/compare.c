#include "base/error.h"
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void bench_require(cl_int status, const char *what)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "failed with %s: %s\n%s\n", fy_status_name(status), what, ferry_last_error());
    exit(EXIT_FAILURE);
}

void *bench_allocate(size_t bytes)
{
    void *memory = malloc(bytes);
    if (!memory) {
        fprintf(stderr, "cannot allocate %zu bytes\n", bytes);
        exit(EXIT_FAILURE);
    }
    return memory;
}

cl_mem bench_buffer(const struct connection *connection, size_t bytes)
{
    cl_int status;
    cl_mem buffer = clCreateBuffer(connection->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    OK(status);
    return buffer;
}

cl_kernel bench_kernel(const struct connection *connection, const char *source)
{
    cl_kernel kernel;
    OK(connection_build_kernel(connection, source, &kernel));
    return kernel;
}

void plain_transfer(const struct connection *connection, enum fy_direction direction, cl_mem buffer,
                    size_t bytes, void *host)
{
    if (direction == FY_WRITE)
        OK(clEnqueueWriteBuffer(connection->queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
    else
        OK(clEnqueueReadBuffer(connection->queue, buffer, CL_TRUE, 0, bytes, host, 0, NULL, NULL));
    OK(clFinish(connection->queue));
}

struct timing time_variant(const struct variant *variant)
{
    if (variant->before)
        variant->before(variant->state);
    struct timing start = stopwatch_start();
    variant->run(variant->state);
    struct timing timing = stopwatch_stop(start);
    if (variant->after)
        variant->after(variant->state);
    return timing;
}

void compare_variants(struct variant *variants, size_t count, size_t repeats)
{
    struct timing *samples = bench_allocate(count * repeats * sizeof *samples);
    for (size_t i = 0; i < count; i++)
        time_variant(&variants[i]);
    for (size_t repeat = 0; repeat < repeats; repeat++) {
        for (size_t turn = 0; turn < count; turn++) {
            size_t i = (turn + repeat) % count;
            samples[i * repeats + repeat] = time_variant(&variants[i]);
        }
    }
    for (size_t i = 0; i < count; i++)
        variants[i].median = timing_median(&samples[i * repeats], repeats);
    free(samples);
}

void print_variant(const struct variant *variant, size_t bytes)
{
    printf("  %-40s %9.1f GB/s   CPU %9.1f ms\n", variant->name,
           timing_gb_per_s(variant->median, bytes), variant->median.cpu_seconds * 1e3);
}

void print_per_operation(const struct variant *variant, size_t operations)
{
    printf("  %-40s %9.3f us     CPU %9.3f us\n", variant->name,
           variant->median.seconds * 1e6 / (double)operations,
           variant->median.cpu_seconds * 1e6 / (double)operations);
}

void print_ratio(const struct variant *variant, const struct variant *baseline, double target)
{
    double ratio = baseline->median.seconds / variant->median.seconds;
    printf("  => %s: %.2fx %s", variant->name, ratio, baseline->name);
    if (target > 0)
        printf(" (GPU target %.2f: %s)", target, ratio >= target ? "met" : "not met");
    putchar('\n');
}

void print_limit(const char *unit, double figure, double most)
{
    printf("  => %.2f %s (target at most %g: %s)\n", figure, unit, most,
           figure <= most ? "met" : "not met");
}

static void run_ceiling(void *state)
{
    struct ceiling *ceiling = state;
    plain_transfer(ceiling->connection, ceiling->direction, ceiling->buffer, HEADLINE_BYTES,
                   ceiling->host);
}

struct variant ceiling_open(struct ceiling *ceiling, const struct connection *connection,
                            enum fy_direction direction)
{
    cl_int status;
    *ceiling = (struct ceiling){connection, direction};
    ceiling->buffer = bench_buffer(connection, HEADLINE_BYTES);
    ceiling->pinned =
        clCreateBuffer(connection->context, CL_MEM_ALLOC_HOST_PTR, HEADLINE_BYTES, NULL, &status);
    OK(status);
    ceiling->host =
        clEnqueueMapBuffer(connection->queue, ceiling->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE,
                           0, HEADLINE_BYTES, 0, NULL, NULL, &status);
    OK(status);
    pattern_fill(ceiling->host, HEADLINE_BYTES, 1);
    if (direction == FY_READ) {
        plain_transfer(connection, FY_WRITE, ceiling->buffer, HEADLINE_BYTES, ceiling->host);
        memset(ceiling->host, 0, HEADLINE_BYTES);
    }
    return (struct variant){"the pinned ceiling", ceiling, NULL, run_ceiling};
}

void ceiling_close(struct ceiling *ceiling)
{
    cl_command_queue queue = ceiling->connection->queue;
    if (ceiling->direction == FY_WRITE) {
        memset(ceiling->host, 0, HEADLINE_BYTES);
        plain_transfer(ceiling->connection, FY_READ, ceiling->buffer, HEADLINE_BYTES,
                       ceiling->host);
    }
    VERIFY(pattern_matches(ceiling->host, HEADLINE_BYTES, 1));
    OK(clEnqueueUnmapMemObject(queue, ceiling->pinned, ceiling->host, 0, NULL, NULL));
    OK(clFinish(queue));
    OK(clReleaseMemObject(ceiling->pinned));
    OK(clReleaseMemObject(ceiling->buffer));
}
