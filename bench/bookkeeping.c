/* What coherence costs when nothing needs to move. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

enum { HOLDS = 100000, LAUNCHES = 100, SMALL_BYTES = 4096, ARGS = 3, REPEATS = 15 };

struct holder {
    ferry_buffer *buffer;
    ferry_link *link;
};

static void hold_repeatedly(void *state)
{
    const struct holder *holder = state;
    for (size_t i = 0; i < HOLDS; i++) {
        ferry_hold hold;
        if (holder->link)
            OK(ferry_buffer_acquire(holder->buffer, holder->link, FERRY_ACCESS_WRITE, 0,
                                    SMALL_BYTES, &hold, NULL));
        else
            OK(ferry_buffer_acquire_host(holder->buffer, FERRY_ACCESS_WRITE, 0, SMALL_BYTES,
                                         &hold));
        OK(ferry_buffer_release(&hold, NULL));
    }
}

static void time_holds(const struct connection *connection)
{
    struct holder host = {coherent_words(SMALL_BYTES, 0)};
    struct holder device = {coherent_words(SMALL_BYTES, 0), connection->link};
    struct variant variants[] = {{"on the host", &host, NULL, hold_repeatedly},
                                 {"on a link", &device, NULL, hold_repeatedly}};
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    puts("\nAcquire and release where the data already is");
    for (size_t i = 0; i < FY_COUNT(variants); i++) {
        ferry_buffer *buffer = ((struct holder *)variants[i].state)->buffer;
        verify_coherent_words(buffer, SMALL_BYTES, 0);
        OK(ferry_buffer_destroy(buffer));
        print_per_operation(&variants[i], HOLDS);
        print_limit("nanoseconds", variants[i].median.seconds * 1e9 / HOLDS, 300);
    }
}

struct launcher {
    const struct connection *connection;
    cl_kernel kernel;
    ferry_buffer *buffers[ARGS];
    cl_mem plain[ARGS];
    cl_uint launches;
};

static void launch_raw(void *state)
{
    struct launcher *launcher = state;
    for (size_t i = 0; i < LAUNCHES; i++) {
        for (cl_uint arg = 0; arg < ARGS; arg++)
            OK(clSetKernelArg(launcher->kernel, arg, sizeof(cl_mem), &launcher->plain[arg]));
        OK(clEnqueueNDRangeKernel(launcher->connection->queue, launcher->kernel, 1, NULL,
                                  &(size_t){ADD_ONE_ITEMS(SMALL_BYTES)}, NULL, 0, NULL, NULL));
    }
    OK(clFinish(launcher->connection->queue));
}

static void launch_helped(void *state)
{
    struct launcher *launcher = state;
    ferry_buffer **buffers = launcher->buffers;
    for (size_t i = 0; i < LAUNCHES; i++)
        OK(FERRY_LAUNCH(launcher->connection->link, launcher->kernel, ADD_ONE_ITEMS(SMALL_BYTES),
                        ferry_in(buffers[0]), ferry_in(buffers[1]), ferry_inout(buffers[2])));
    OK(clFinish(launcher->connection->queue));
    launcher->launches += LAUNCHES;
}

static void time_launches(const struct connection *connection)
{
    struct launcher launcher = {
        connection,
        bench_kernel(connection,
                     "kernel void k(global const uint4 *a, global const uint4 *b, global uint4 *c)"
                     "{ size_t i = get_global_id(0); c[i] += a[i] - b[i] + 1; }")};
    cl_uint words[SMALL_BYTES / sizeof(cl_uint)];
    words_fill(words, SMALL_BYTES);
    for (size_t i = 0; i < ARGS; i++) {
        launcher.buffers[i] = coherent_words(SMALL_BYTES, 0);
        launcher.plain[i] = bench_buffer(connection, SMALL_BYTES);
        plain_transfer(connection, FY_WRITE, launcher.plain[i], SMALL_BYTES, words);
    }
    struct variant variants[] = {{"raw calls", &launcher, NULL, launch_raw},
                                 {"ferry_launch", &launcher, NULL, launch_helped}};
    compare_variants(variants, FY_COUNT(variants), 201);
    plain_transfer(connection, FY_READ, launcher.plain[2], SMALL_BYTES, words);
    VERIFY(words_match(words, SMALL_BYTES, launcher.launches));
    verify_coherent_words(launcher.buffers[2], SMALL_BYTES, launcher.launches);

    puts("\nA small launch on three buffers, finishing every hundredth");
    for (size_t i = 0; i < FY_COUNT(variants); i++)
        print_per_operation(&variants[i], LAUNCHES);
    print_limit("times the raw calls", variants[1].median.seconds / variants[0].median.seconds,
                1.1);
    for (size_t i = 0; i < ARGS; i++) {
        OK(ferry_buffer_destroy(launcher.buffers[i]));
        OK(clReleaseMemObject(launcher.plain[i]));
    }
    OK(clReleaseKernel(launcher.kernel));
}

enum { STRIDE_BYTES = 64, SCATTERING_PRIME = 48271 };

struct scatterer {
    const struct connection *connection;
    size_t ranges;
    ferry_buffer *buffer;
    cl_uint stamp;
};

/* In a scattered order, which is the hard one for the CPU's cache. */
static void dirty_ranges(void *state)
{
    struct scatterer *scatterer = state;
    scatterer->stamp++;
    for (size_t i = 0; i < scatterer->ranges; i++) {
        ferry_hold hold;
        size_t range = i * SCATTERING_PRIME % scatterer->ranges;
        OK(ferry_buffer_acquire_host(scatterer->buffer, FERRY_ACCESS_WRITE, range * STRIDE_BYTES,
                                     sizeof(cl_uint), &hold));
        *(cl_uint *)hold.host = scatterer->stamp + (cl_uint)range;
        OK(ferry_buffer_release(&hold, NULL));
    }
}

static void send_ranges(void *state)
{
    struct scatterer *scatterer = state;
    OK(ferry_buffer_prefetch(scatterer->buffer, scatterer->connection->link, 0, FERRY_TO_END));
    OK(ferry_link_finish(scatterer->connection->link));
}

static void verify_ranges(void *state)
{
    struct scatterer *scatterer = state;
    size_t bytes = scatterer->ranges * STRIDE_BYTES;
    cl_uint *words = bench_allocate(bytes);
    ferry_hold hold;
    OK(ferry_buffer_acquire(scatterer->buffer, scatterer->connection->link, FERRY_ACCESS_READ, 0,
                            bytes, &hold, NULL));
    plain_transfer(scatterer->connection, FY_READ, hold.mem, bytes, words);
    OK(ferry_buffer_release(&hold, NULL));
    for (size_t range = 0; range < scatterer->ranges; range++)
        VERIFY(words[range * STRIDE_BYTES / sizeof(cl_uint)] == scatterer->stamp + range);
    free(words);
}

static void time_ranges(const struct connection *connection)
{
    struct scatterer few = {connection, 10000};
    struct scatterer many = {connection, 100000};
    few.buffer = coherent_words(few.ranges * STRIDE_BYTES, FERRY_BUFFER_NO_ZERO_COPY);
    many.buffer = coherent_words(many.ranges * STRIDE_BYTES, FERRY_BUFFER_NO_ZERO_COPY);
    struct variant variants[] = {
        {"making one of 10,000 dirty", &few, NULL, dirty_ranges, verify_ranges},
        {"making one of 100,000 dirty", &many, NULL, dirty_ranges, verify_ranges},
        {"sending one of 10,000", &few, dirty_ranges, send_ranges, verify_ranges},
        {"sending one of 100,000", &many, dirty_ranges, send_ranges, verify_ranges},
    };
    compare_variants(variants, FY_COUNT(variants), 3);
    puts("\nDisjoint dirty ranges");
    for (size_t i = 0; i < FY_COUNT(variants); i += 2) {
        print_per_operation(&variants[i], few.ranges);
        print_per_operation(&variants[i + 1], many.ranges);
        print_limit("times the cost at 10,000",
                    variants[i + 1].median.seconds / variants[i].median.seconds / 10, 2);
    }
    OK(ferry_buffer_destroy(few.buffer));
    OK(ferry_buffer_destroy(many.buffer));
}

void bench_bookkeeping(struct bench *bench)
{
    time_holds(&bench->connection);
    time_launches(&bench->connection);
    time_ranges(&bench->connection);
}
