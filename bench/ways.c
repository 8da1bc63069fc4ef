/* The library's other ways of moving data: creations, images, and runs of medium transfers. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 5, IMAGE_SIDE = 8192 };

static const size_t origin[3] = {0}, region[3] = {IMAGE_SIDE, IMAGE_SIDE, 1};

struct sender {
    const struct connection *connection;
    bool library;
    char *host;
    cl_kernel kernel;
    cl_mem object;
    size_t piece_bytes;
    uint64_t seed;
};

static void fill(void *state)
{
    static uint64_t next_seed = 1;
    struct sender *sender = state;
    pattern_fill(sender->host, HEADLINE_BYTES, sender->seed = next_seed++);
}

/* Over other data, so that a read that does nothing fails. */
static void verify_buffer(void *state)
{
    const struct sender *sender = state;
    pattern_fill(sender->host, HEADLINE_BYTES, 0);
    plain_transfer(sender->connection, FY_READ, sender->object, HEADLINE_BYTES, sender->host);
    VERIFY(pattern_matches(sender->host, HEADLINE_BYTES, sender->seed));
}

/* A driver may leave the bytes on the host until a kernel needs them. */
static void create_and_launch(void *state)
{
    struct sender *sender = state;
    const struct connection *connection = sender->connection;
    if (sender->library)
        OK(ferry_upload(connection->link, 0, HEADLINE_BYTES, sender->host, &sender->object));
    else
        sender->object = clCreateBuffer(connection->context, CL_MEM_COPY_HOST_PTR, HEADLINE_BYTES,
                                        sender->host, NULL);
    enqueue_add_one(connection->queue, sender->kernel, sender->object, sizeof(cl_uint4));
    OK(clFinish(connection->queue));
}

static void verify_and_release(void *state)
{
    const struct sender *sender = state;
    verify_buffer(state);
    OK(clReleaseMemObject(sender->object));
}

static void write_image(void *state)
{
    const struct sender *sender = state;
    const struct connection *connection = sender->connection;
    if (sender->library)
        OK(ferry_write_image(connection->link, sender->object, CL_TRUE, origin, region, 0, 0,
                             sender->host, 0, NULL, NULL));
    else
        OK(clEnqueueWriteImage(connection->queue, sender->object, CL_TRUE, origin, region, 0, 0,
                               sender->host, 0, NULL, NULL));
    OK(clFinish(connection->queue));
}

static void verify_image(void *state)
{
    const struct sender *sender = state;
    pattern_fill(sender->host, HEADLINE_BYTES, 0);
    OK(ferry_read_image(sender->connection->link, sender->object, CL_TRUE, origin, region, 0, 0,
                        sender->host, 0, NULL, NULL));
    VERIFY(pattern_matches(sender->host, HEADLINE_BYTES, sender->seed));
}

static void write_pieces(void *state)
{
    const struct sender *sender = state;
    const struct connection *connection = sender->connection;
    for (size_t at = 0; at < HEADLINE_BYTES; at += sender->piece_bytes) {
        if (sender->library)
            OK(ferry_write(connection->link, sender->object, CL_FALSE, at, sender->piece_bytes,
                           sender->host + at, 0, NULL, NULL));
        else
            OK(clEnqueueWriteBuffer(connection->queue, sender->object, CL_FALSE, at,
                                    sender->piece_bytes, sender->host + at, 0, NULL, NULL));
    }
    OK(clFinish(connection->queue));
}

static void compare(const char *title, struct sender plain, void (*run)(void *),
                    void (*verify)(void *), double target)
{
    struct sender ours = plain;
    ours.library = true;
    struct variant variants[] = {{"plain call", &plain, fill, run, verify},
                                 {"library", &ours, fill, run, verify}};
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    printf("\n256 MiB, %s\n", title);
    for (size_t i = 0; i < FY_COUNT(variants); i++)
        print_variant(&variants[i], HEADLINE_BYTES);
    print_ratio(&variants[1], &variants[0], target);
}

void bench_ways(struct bench *bench)
{
    const struct connection *connection = &bench->connection;
    struct sender sender = {
        .connection = connection,
        .host = bench_allocate(HEADLINE_BYTES),
        .kernel = bench_kernel(connection, "kernel void k(volatile global uint *a) { *a = *a; }"),
    };
    compare("as a new buffer, with a launch", sender, create_and_launch, verify_and_release, 25);
    OK(clReleaseKernel(sender.kernel));

    sender.object = clCreateImage(
        connection->context, CL_MEM_READ_WRITE, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
        &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, IMAGE_SIDE, IMAGE_SIDE}, NULL, NULL);
    if (sender.object) {
        compare("into an image", sender, write_image, verify_image, 0);
        OK(clReleaseMemObject(sender.object));
    } else {
        puts("\nInto an image: skipped, since the device has none so large");
    }

    sender.object = bench_buffer(connection, HEADLINE_BYTES);
    sender.piece_bytes = FY_MIB;
    compare("in writes of 1 MiB", sender, write_pieces, verify_buffer, 2);
    sender.piece_bytes = 256 * FY_KIB;
    compare("in writes of 256 KiB", sender, write_pieces, verify_buffer, 0);
    OK(clReleaseMemObject(sender.object));
    free(sender.host);
}
