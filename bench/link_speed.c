/* Large transfers against the ceiling. */
#include "bench.h"
#include "lib/transfer/link.h"
#include "lib/transfer/workers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REPEATS = 9, ALLOCATIONS = 4 };

/* Fresh, filled allocations. Each waits for three others to be filled before it is used, so that
 * it is not in the CPU's cache. */
struct rotation {
    void *blocks[ALLOCATIONS];
    uint64_t seeds[ALLOCATIONS];
    uint64_t turn;
};

enum host_memory { ROTATING, UNTOUCHED, FIXED };

struct mover {
    const struct connection *connection;
    enum fy_direction direction;
    bool library;
    enum host_memory memory;
    struct rotation *rotation;
    cl_mem buffer;
    void *witness;
    void *host;
    uint64_t seed; /* of the data that is to arrive */
};

static void rotate(struct rotation *rotation)
{
    size_t slot = rotation->turn++ % ALLOCATIONS;
    free(rotation->blocks[slot]);
    rotation->blocks[slot] = bench_allocate(HEADLINE_BYTES);
    rotation->seeds[slot] = rotation->turn;
    pattern_fill(rotation->blocks[slot], HEADLINE_BYTES, rotation->turn);
}

static void prepare_move(void *state)
{
    static uint64_t next_seed = 1000000;
    struct mover *mover = state;
    mover->seed = next_seed++;
    if (mover->memory == FIXED && mover->direction == FY_WRITE)
        pattern_fill(mover->host, HEADLINE_BYTES, mover->seed);
    if (mover->memory == UNTOUCHED)
        mover->host = bench_allocate(HEADLINE_BYTES);
    if (mover->memory == ROTATING) {
        rotate(mover->rotation);
        size_t oldest = mover->rotation->turn % ALLOCATIONS;
        mover->host = mover->rotation->blocks[oldest];
        if (mover->direction == FY_WRITE)
            mover->seed = mover->rotation->seeds[oldest];
    }
    if (mover->direction == FY_READ) {
        pattern_fill(mover->witness, HEADLINE_BYTES, mover->seed);
        plain_transfer(mover->connection, FY_WRITE, mover->buffer, HEADLINE_BYTES, mover->witness);
    }
}

static void run_move(void *state)
{
    struct mover *mover = state;
    ferry_link *link = mover->connection->link;
    if (!mover->library)
        plain_transfer(mover->connection, mover->direction, mover->buffer, HEADLINE_BYTES,
                       mover->host);
    else if (mover->direction == FY_WRITE)
        OK(ferry_write(link, mover->buffer, CL_TRUE, 0, HEADLINE_BYTES, mover->host, 0, NULL,
                       NULL));
    else
        OK(ferry_read(link, mover->buffer, CL_TRUE, 0, HEADLINE_BYTES, mover->host, 0, NULL, NULL));
    OK(clFinish(mover->connection->queue));
}

static void verify_move(void *state)
{
    struct mover *mover = state;
    if (mover->direction == FY_WRITE)
        plain_transfer(mover->connection, FY_READ, mover->buffer, HEADLINE_BYTES, mover->witness);
    VERIFY(pattern_matches(mover->direction == FY_WRITE ? mover->witness : mover->host,
                           HEADLINE_BYTES, mover->seed));
    if (mover->memory == UNTOUCHED)
        free(mover->host);
}

static struct variant enter(const char *name, struct mover *mover)
{
    return (struct variant){name, mover, prepare_move, run_move, verify_move};
}

/* Filling an allocation leaves a large cache full of lines that the next transfer must first write
 * back. Reading two others gets that done beforehand. */
static void prepare_with_clean_caches(void *state)
{
    struct mover *mover = state;
    const struct rotation *rotation = mover->rotation;
    prepare_move(mover);
    for (size_t age = 2; age <= 3; age++) {
        size_t slot = (rotation->turn - age) % ALLOCATIONS;
        VERIFY(pattern_matches(rotation->blocks[slot], HEADLINE_BYTES, rotation->seeds[slot]));
    }
}

/* The CPU's half of a staged write by itself, to show when the host's memory is the limit. */
static void run_host_copy(void *state)
{
    struct mover *mover = state;
    struct fy_region all = fy_region_linear(0, HEADLINE_BYTES);
    fy_workers_copy(mover->connection->link->config.threads,
                    (struct fy_cursor){mover->witness, all}, (struct fy_cursor){mover->host, all},
                    HEADLINE_BYTES);
}

static void verify_host_copy(void *state)
{
    struct mover *mover = state;
    VERIFY(pattern_matches(mover->witness, HEADLINE_BYTES, mover->seed));
}

static void compare_memories(struct mover plain, void *pooled_host, void *registered_host)
{
    struct mover tuned = plain;
    tuned.library = true;
    struct mover pooled = tuned;
    pooled.memory = FIXED;
    pooled.host = pooled_host;
    struct mover registered = pooled;
    registered.host = registered_host;
    struct ceiling ceiling;
    struct variant variants[] = {
        ceiling_open(&ceiling, plain.connection, plain.direction),
        enter("plain call, malloc memory", &plain),
        enter("library, malloc memory", &tuned),
        enter("library, pooled memory", &pooled),
        enter("library, registered memory", &registered),
        {"library, malloc memory, caches clean", &tuned, prepare_with_clean_caches, run_move,
         verify_move},
        {"host to host on the same threads", &plain, prepare_move, run_host_copy, verify_host_copy},
    };
    size_t count = FY_COUNT(variants) - (plain.direction == FY_READ ? 2 : 0);
    compare_variants(variants, count, REPEATS);
    ceiling_close(&ceiling);

    printf("\n256 MiB, %s\n", plain.direction == FY_WRITE ? "host to device" : "device to host");
    for (size_t i = 0; i < count; i++)
        print_variant(&variants[i], HEADLINE_BYTES);
    print_ratio(&variants[2], &variants[0], 0.80);
    print_ratio(&variants[3], &variants[0], 0.97);
    print_ratio(&variants[4], &variants[0], 0.97);
    if (plain.direction == FY_WRITE)
        print_ratio(&variants[5], &variants[0], 0);
}

void bench_link_speed(struct bench *bench)
{
    ferry_link *link = bench->connection.link;
    struct rotation rotation = {0};
    for (size_t i = 0; i < ALLOCATIONS; i++)
        rotate(&rotation);
    struct mover mover = {
        .connection = &bench->connection,
        .memory = ROTATING,
        .rotation = &rotation,
        .buffer = bench_buffer(&bench->connection, HEADLINE_BYTES),
        .witness = bench_allocate(HEADLINE_BYTES),
    };
    void *pooled;
    void *registered = bench_allocate(HEADLINE_BYTES);
    OK(ferry_host_alloc(link, HEADLINE_BYTES, &pooled));
    OK(ferry_host_register(link, registered, HEADLINE_BYTES));
    for (mover.direction = 0; mover.direction < FY_DIRECTIONS; mover.direction++)
        compare_memories(mover, pooled, registered);

    OK(ferry_host_unregister(link, registered));
    free(registered);
    free(mover.witness);
    OK(clReleaseMemObject(mover.buffer));
    for (size_t i = 0; i < ALLOCATIONS; i++)
        free(rotation.blocks[i]);
}

void bench_untouched_pages(struct bench *bench)
{
    struct mover plain = {
        .connection = &bench->connection,
        .direction = FY_READ,
        .memory = UNTOUCHED,
        .buffer = bench_buffer(&bench->connection, HEADLINE_BYTES),
        .witness = bench_allocate(HEADLINE_BYTES),
    };
    struct mover tuned = plain;
    tuned.library = true;
    struct variant variants[] = {enter("plain call", &plain), enter("library", &tuned)};
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    puts("\n256 MiB read into pages never touched");
    print_variant(&variants[0], HEADLINE_BYTES);
    print_variant(&variants[1], HEADLINE_BYTES);
    print_ratio(&variants[1], &variants[0], 4);
    free(plain.witness);
    OK(clReleaseMemObject(plain.buffer));
}

struct copier {
    const struct connection *from, *to;
    cl_mem source, destination;
    void *host;
    uint64_t seed;
};

static void prepare_copy(void *state)
{
    struct copier *copier = state;
    pattern_fill(copier->host, HEADLINE_BYTES, ++copier->seed);
    plain_transfer(copier->from, FY_WRITE, copier->source, HEADLINE_BYTES, copier->host);
}

static void run_plain_copy(void *state)
{
    struct copier *copier = state;
    plain_transfer(copier->from, FY_READ, copier->source, HEADLINE_BYTES, copier->host);
    plain_transfer(copier->to, FY_WRITE, copier->destination, HEADLINE_BYTES, copier->host);
}

static void run_ferry_copy(void *state)
{
    struct copier *copier = state;
    OK(ferry_copy(copier->from->link, copier->source, copier->to->link, copier->destination,
                  CL_TRUE, 0, 0, HEADLINE_BYTES, 0, NULL, NULL));
}

static void verify_copy(void *state)
{
    struct copier *copier = state;
    memset(copier->host, 0, HEADLINE_BYTES);
    plain_transfer(copier->to, FY_READ, copier->destination, HEADLINE_BYTES, copier->host);
    VERIFY(pattern_matches(copier->host, HEADLINE_BYTES, copier->seed));
}

void bench_context_copy(struct bench *bench)
{
    struct connection other;
    OK(connection_open(bench->device, 0, &uncached, &other));
    struct copier copier = {
        .from = &bench->connection,
        .to = &other,
        .source = bench_buffer(&bench->connection, HEADLINE_BYTES),
        .destination = bench_buffer(&other, HEADLINE_BYTES),
        .host = bench_allocate(HEADLINE_BYTES),
    };
    struct ceiling ceiling;
    struct variant variants[] = {
        ceiling_open(&ceiling, &bench->connection, FY_WRITE),
        {"plain read, then write", &copier, prepare_copy, run_plain_copy, verify_copy},
        {"ferry_copy", &copier, prepare_copy, run_ferry_copy, verify_copy},
    };
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    ceiling_close(&ceiling);
    puts("\n256 MiB from one context to another");
    for (size_t i = 0; i < FY_COUNT(variants); i++)
        print_variant(&variants[i], HEADLINE_BYTES);
    print_ratio(&variants[2], &variants[0], 0.85);

    free(copier.host);
    OK(clReleaseMemObject(copier.source));
    OK(clReleaseMemObject(copier.destination));
    connection_close(&other);
}
