/* A whole job: host memory through a light kernel and back. */
#include "bench.h"

#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 3 };

#define TOTAL_BYTES (4 * FY_GIB)
#define PLAIN_CHUNK_BYTES (64 * FY_MIB)

struct job {
    const struct connection *connection;
    cl_kernel kernel;
    char *input, *output;
    cl_uint added;
};

static cl_int launch(struct job *job, cl_mem input, cl_mem output, size_t items)
{
    return FERRY_LAUNCH(job->connection->link, job->kernel, items,
                        ferry_value(&input, sizeof(cl_mem)), ferry_value(&output, sizeof(cl_mem)),
                        FERRY_VALUE(job->added));
}

static void run_plain(void *state)
{
    struct job *job = state;
    cl_mem input = bench_buffer(job->connection, PLAIN_CHUNK_BYTES);
    cl_mem output = bench_buffer(job->connection, PLAIN_CHUNK_BYTES);
    job->added++;
    for (size_t at = 0; at < TOTAL_BYTES; at += PLAIN_CHUNK_BYTES) {
        plain_transfer(job->connection, FY_WRITE, input, PLAIN_CHUNK_BYTES, job->input + at);
        OK(launch(job, input, output, ADD_ONE_ITEMS(PLAIN_CHUNK_BYTES)));
        plain_transfer(job->connection, FY_READ, output, PLAIN_CHUNK_BYTES, job->output + at);
    }
    OK(clReleaseMemObject(input));
    OK(clReleaseMemObject(output));
}

static cl_int process(void *job, const ferry_chunk *chunk)
{
    return launch(job, chunk->input, chunk->output, chunk->item_count);
}

static void run_stream(void *state)
{
    struct job *job = state;
    job->added++;
    OK(ferry_stream_run(&(ferry_stream_params){
        .links = &job->connection->link,
        .link_count = 1,
        .item_count = ADD_ONE_ITEMS(TOTAL_BYTES),
        .input = job->input,
        .input_item_bytes = sizeof(cl_uint4),
        .output = job->output,
        .output_item_bytes = sizeof(cl_uint4),
        .process = process,
        .user_data = job,
    }));
}

static void verify(void *state)
{
    struct job *job = state;
    VERIFY(words_match(job->output, TOTAL_BYTES, job->added));
}

void bench_stream(struct bench *bench)
{
    struct job job = {
        .connection = &bench->connection,
        .kernel =
            bench_kernel(&bench->connection,
                         "kernel void k(global const uint4 *in, global uint4 *out, uint added)"
                         "{ out[get_global_id(0)] = in[get_global_id(0)] + added; }"),
        .input = bench_allocate(TOTAL_BYTES),
        .output = bench_allocate(TOTAL_BYTES),
    };
    words_fill(job.input, TOTAL_BYTES);
    struct variant variants[] = {{"ferry_stream_run", &job, NULL, run_stream, verify},
                                 {"plain write, launch, read", &job, NULL, run_plain, verify}};
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    puts("\n4 GiB of malloc memory through a light kernel and back");
    print_variant(&variants[1], TOTAL_BYTES);
    print_variant(&variants[0], TOTAL_BYTES);
    print_ratio(&variants[0], &variants[1], 4);
    OK(clReleaseKernel(job.kernel));
    free(job.input);
    free(job.output);
}
