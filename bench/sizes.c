/* The library against the plain call at every size, where it must never lose. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const double target = 0.95;

struct mover {
    const struct connection *connection;
    enum fy_direction direction;
    cl_bool blocking;
    size_t bytes;
    cl_mem buffer;
    void *host;
};

static void run_plain(void *state)
{
    const struct mover *mover = state;
    cl_command_queue queue = mover->connection->queue;
    if (mover->direction == FY_WRITE)
        OK(clEnqueueWriteBuffer(queue, mover->buffer, mover->blocking, 0, mover->bytes, mover->host,
                                0, NULL, NULL));
    else
        OK(clEnqueueReadBuffer(queue, mover->buffer, mover->blocking, 0, mover->bytes, mover->host,
                               0, NULL, NULL));
    OK(clFinish(queue));
}

static void run_library(void *state)
{
    const struct mover *mover = state;
    ferry_link *link = mover->connection->link;
    if (mover->direction == FY_WRITE)
        OK(ferry_write(link, mover->buffer, mover->blocking, 0, mover->bytes, mover->host, 0, NULL,
                       NULL));
    else
        OK(ferry_read(link, mover->buffer, mover->blocking, 0, mover->bytes, mover->host, 0, NULL,
                      NULL));
    OK(clFinish(mover->connection->queue));
}

/* The library makes one leg of a round trip and the plain call the other. */
static void verify(struct mover *mover, uint64_t seed)
{
    pattern_fill(mover->host, mover->bytes, seed);
    for (enum fy_direction leg = FY_WRITE; leg <= FY_READ; leg++) {
        if (leg == FY_READ)
            memset(mover->host, 0, mover->bytes);
        if (leg == mover->direction)
            run_library(mover);
        else
            plain_transfer(mover->connection, leg, mover->buffer, mover->bytes, mover->host);
    }
    VERIFY(pattern_matches(mover->host, mover->bytes, seed));
}

/* Prints a cell and returns the ratio. */
static double compare(struct mover *mover)
{
    verify(mover, mover->bytes + 2 * (size_t)mover->direction + mover->blocking);
    struct variant variants[] = {{"plain", mover, NULL, run_plain},
                                 {"library", mover, NULL, run_library}};
    compare_variants(variants, FY_COUNT(variants), fy_clamp(FY_GIB / mover->bytes, 5, 2001) | 1);
    double ratio = variants[0].median.seconds / variants[1].median.seconds;
    printf(" %5.2fx %6.2f %5.1f %-6s", ratio, timing_gb_per_s(variants[1].median, mover->bytes),
           variants[1].median.cpu_seconds / variants[1].median.seconds,
           ferry_path_name(ferry_link_last_path(mover->connection->link)));
    return ratio;
}

void bench_sizes(struct bench *bench)
{
    static const size_t sizes[] = {64,          4 * FY_KIB,  64 * FY_KIB,  512 * FY_KIB,
                                   FY_MIB,      2 * FY_MIB,  4 * FY_MIB,   8 * FY_MIB,
                                   16 * FY_MIB, 64 * FY_MIB, 256 * FY_MIB, FY_GIB};
    puts("\nEvery size, malloc memory: speed against the plain call, GB/s, cores busy, path");
    printf("  %-9s%-27s%-27s%-27s%s\n", "", "write, blocking", "write, non-blocking",
           "read, blocking", "read, non-blocking");
    double worst = 1e9;
    for (size_t i = 0; i < FY_COUNT(sizes) && sizes[i] <= bench->device->max_buffer_bytes; i++) {
        struct mover mover = {
            .connection = &bench->connection,
            .bytes = sizes[i],
            .buffer = bench_buffer(&bench->connection, sizes[i]),
            .host = bench_allocate(sizes[i]),
        };
        printf("  %-7s", size_text(sizes[i]).text);
        for (unsigned column = 0; column < 4; column++) {
            mover.direction = column < 2 ? FY_WRITE : FY_READ;
            mover.blocking = column % 2 == 0;
            double ratio = compare(&mover);
            worst = ratio < worst ? ratio : worst;
        }
        putchar('\n');
        free(mover.host);
        OK(clReleaseMemObject(mover.buffer));
    }
    printf("  => worst: %.2fx the plain call (target %.2f: %s)\n", worst, target,
           worst >= target ? "met" : "not met");
}
