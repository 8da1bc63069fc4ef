/* Streams with several ports, halos, sources and sinks, against plain arrays. */
#include "base/error.h"
#include "faulty_driver.h"

enum { LINKS = 2, INPUTS = 2, OUTPUTS = 2, ROUNDS = 40, MOST_ITEMS = 3000, WORK_ITEMS = 64 };

static const size_t input_bytes[INPUTS] = {3, 1};
static const size_t output_bytes[OUTPUTS] = {4, 1};

/* The first output weighs each byte of the first input's window by its place. */
static const char kernel_source[] =
    "kernel void k(global const uchar *a, global const uchar *b, global uint *sums,"
    "              global uchar *ends, uint count, uint halo) {"
    "    for (uint i = get_global_id(0); i < count; i += get_global_size(0)) {"
    "        uint sum = 0;"
    "        for (uint j = 0; j < 3 * (2 * halo + 1); j++) sum += a[3 * i + j] * (j + 1);"
    "        sums[i] = sum;"
    "        ends[i] = b[i] + 2 * b[i + 2 * halo];"
    "    }"
    "}";

/* The bytes of a port, which a source gives and a sink takes until `failing_at`. */
struct pipe {
    unsigned char *bytes;
    size_t size, position, failing_at;
    struct random random;
    unsigned misuses; /* calls after a failure or the end, and bytes that do not fit */
    bool is_over;
};

struct job {
    struct connection connections[LINKS];
    ferry_link *links[LINKS];
    cl_kernel kernels[LINKS];
    size_t items;
    struct pipe in[INPUTS], out[OUTPUTS];
    ferry_input_port inputs[INPUTS];
    ferry_output_port outputs[OUTPUTS];
    ferry_ports_params params;
    size_t failing_item;
};

static cl_int give(void *user_data, void *bytes, size_t capacity, size_t *size)
{
    struct pipe *pipe = user_data;
    pipe->misuses += pipe->is_over || capacity == 0;
    size_t left = fy_min(pipe->size, pipe->failing_at) - pipe->position;
    *size = fy_min(left, random_size(&pipe->random, capacity));
    memcpy(bytes, pipe->bytes + pipe->position, *size);
    pipe->is_over = left == 0;
    pipe->position += *size;
    return pipe->is_over && pipe->position == pipe->failing_at ? CL_INVALID_BINARY : CL_SUCCESS;
}

static cl_int take(void *user_data, const void *bytes, size_t size)
{
    struct pipe *pipe = user_data;
    pipe->misuses += pipe->is_over || size == 0 || pipe->position + size > pipe->size;
    pipe->is_over = pipe->position + size > fy_min(pipe->size, pipe->failing_at);
    if (pipe->is_over)
        return CL_INVALID_SAMPLER;
    memcpy(pipe->bytes + pipe->position, bytes, size);
    pipe->position += size;
    return CL_SUCCESS;
}

static cl_int process(void *user_data, const ferry_chunk *chunk)
{
    const struct job *job = user_data;
    size_t halo = job->params.halo_items;
    size_t end = chunk->first_item + chunk->item_count;
    if (end > job->failing_item || chunk->items_before != fy_min(halo, chunk->first_item) ||
        chunk->items_after != fy_min(halo, job->items - end))
        return CL_INVALID_KERNEL;
    cl_kernel kernel = job->kernels[chunk->link_index];
    for (cl_uint i = 0; i < INPUTS + OUTPUTS; i++)
        FY_TRY(clSetKernelArg(kernel, i, sizeof(cl_mem),
                              i < INPUTS ? &chunk->inputs[i] : &chunk->outputs[i - INPUTS]));
    FY_TRY(clSetKernelArg(kernel, 4, sizeof(cl_uint), &(cl_uint){chunk->item_count}));
    FY_TRY(clSetKernelArg(kernel, 5, sizeof(cl_uint), &(cl_uint){halo}));
    return clEnqueueNDRangeKernel(chunk->queue, kernel, 1, NULL, &(size_t){WORK_ITEMS},
                                  &(size_t){WORK_ITEMS}, 0, NULL, NULL);
}

static int open_job(void **state)
{
    static struct job job;
    const struct fy_driver *driver = faulty_driver();
    for (size_t i = 0; i < LINKS; i++) {
        job.connections[i] = open_with(driver, i ? second_device : first_device, NULL);
        job.links[i] = job.connections[i].link;
        OK(connection_build_kernel(&job.connections[i], kernel_source, &job.kernels[i]));
    }
    for (size_t i = 0; i < INPUTS; i++)
        job.in[i].bytes = new_pattern(MOST_ITEMS * input_bytes[i], i + 1);
    for (size_t i = 0; i < OUTPUTS; i++)
        job.out[i].bytes = allocate(MOST_ITEMS * output_bytes[i]);
    *state = &job;
    return 0;
}

static int close_job(void **state)
{
    struct job *job = *state;
    for (size_t i = 0; i < LINKS; i++) {
        OK(clReleaseKernel(job->kernels[i]));
        close_with_nothing_resident(&job->connections[i]);
    }
    assert_int_equal(faults.references, 0);
    for (size_t i = 0; i < INPUTS; i++)
        free(job->in[i].bytes);
    for (size_t i = 0; i < OUTPUTS; i++)
        free(job->out[i].bytes);
    return 0;
}

/* `in_memory` has a bit for each port. With none, the stream is not told its length. */
static void prepare(struct job *job, size_t items, size_t chunk_items, size_t halo,
                    unsigned in_memory)
{
    job->items = items;
    job->failing_item = SIZE_MAX;
    job->params = (ferry_ports_params){
        0,           job->links,  LINKS,        in_memory ? items : FERRY_UNTIL_END,
        job->inputs, INPUTS,      job->outputs, OUTPUTS,
        halo,        chunk_items, process,      job};
    for (size_t i = 0; i < INPUTS; i++, in_memory >>= 1) {
        struct pipe *pipe = &job->in[i];
        *pipe = (struct pipe){pipe->bytes, items * input_bytes[i], 0, SIZE_MAX,
                              random_start(items + i)};
        job->inputs[i] = in_memory & 1 ? (ferry_input_port){input_bytes[i], pipe->bytes}
                                       : (ferry_input_port){input_bytes[i], NULL, give, pipe};
    }
    for (size_t i = 0; i < OUTPUTS; i++, in_memory >>= 1) {
        struct pipe *pipe = &job->out[i];
        *pipe = (struct pipe){pipe->bytes, items * output_bytes[i], 0, SIZE_MAX};
        memset(pipe->bytes, 0, pipe->size);
        job->outputs[i] = in_memory & 1 ? (ferry_output_port){output_bytes[i], pipe->bytes}
                                        : (ferry_output_port){output_bytes[i], NULL, take, pipe};
    }
}

/* Zero outside the stream, since a negative position wraps round. */
static unsigned byte_at(const struct job *job, size_t input, size_t position)
{
    return position < job->items * input_bytes[input] ? job->in[input].bytes[position] : 0;
}

/* Every output has the first results, and all that a sink acknowledged is right. */
static void assert_results(const struct job *job, size_t done)
{
    size_t halo = job->params.halo_items;
    size_t counts[OUTPUTS];
    for (size_t i = 0; i < OUTPUTS; i++) {
        counts[i] = job->outputs[i].sink ? job->out[i].position / output_bytes[i] : done;
        assert_true(counts[i] >= done);
        assert_int_equal(job->out[i].misuses + job->in[i].misuses, 0);
    }
    for (size_t i = 0; i < counts[0]; i++) {
        cl_uint sum = 0;
        for (size_t j = 0; j < 3 * (2 * halo + 1); j++)
            sum += byte_at(job, 0, 3 * (i - halo) + j) * (j + 1);
        assert_int_equal(((const cl_uint *)job->out[0].bytes)[i], sum);
    }
    for (size_t i = 0; i < counts[1]; i++)
        assert_int_equal(job->out[1].bytes[i],
                         (byte_at(job, 1, i - halo) + 2 * byte_at(job, 1, i + halo)) % 256);
}

static void any_ports_chunks_and_halos_give_the_same_results(void **state)
{
    struct job *job = *state;
    struct random random = random_start(1);
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t chunk = random_size(&random, 200);
        size_t items =
            chunk * random_below(&random, 13) + (round % 3 ? random_below(&random, chunk) : 0);
        size_t halo = round % 4 ? random_size(&random, fy_min(3 * chunk, 40)) : 0;
        prepare(job, items, round % 10 == 9 ? 0 : chunk, halo,
                round % 2 ? random_below(&random, 16) : 0);
        job->params.link_count = 1 + random_below(&random, LINKS);
        size_t done;
        OK(ferry_stream_run_ports(&job->params, &done));
        assert_int_equal(done, items);
        assert_results(job, done);
    }
}

static void expect_stop(struct job *job, cl_int status, const char *text, size_t items)
{
    size_t done;
    FAILS(ferry_stream_run_ports(&job->params, &done), status, text);
    assert_int_equal(done, items);
    assert_results(job, done);
}

static void what_came_before_a_failure_is_finished(void **state)
{
    struct job *job = *state;
    for (size_t at = 395; at < 412; at += 2) {
        prepare(job, 1000, 100, 5, 0);
        job->in[0].failing_at = 3 * at + 1;
        expect_stop(job, CL_INVALID_BINARY, "the source of input 0 returned CL_INVALID_BINARY",
                    at - 5);
    }
    prepare(job, 1000, 100, 5, 0);
    job->out[1].failing_at = 450;
    expect_stop(job, CL_INVALID_SAMPLER,
                "sink of output 1 returned CL_INVALID_SAMPLER (-41) for "
                "items 400-499",
                400);
    prepare(job, 1000, 100, 5, 1 << INPUTS);
    job->failing_item = 450;
    expect_stop(job, CL_INVALID_KERNEL, "the stream's function returned", 400);

    for (long nth = 1; nth < 24; nth += 3) {
        size_t done;
        prepare(job, 1000, 100, 5, 0);
        job->params.link_count = 1; /* a second would take it for a refusal of pinned memory */
        faults.fail_command = nth;
        FAILS(ferry_stream_run_ports(&job->params, &done), CL_OUT_OF_RESOURCES,
              "CL_OUT_OF_RESOURCES");
        assert_true(done < 1000 && done % 100 == 0);
        assert_results(job, done);
    }
}

static void sources_must_end_where_they_should(void **state)
{
    struct job *job = *state;
    prepare(job, 1000, 100, 0, 0);
    job->in[0].size = 3 * 250 + 2;
    expect_stop(job, CL_INVALID_VALUE, "ended 2 bytes into item 250, which needs 3", 250);
    prepare(job, 1000, 100, 0, 1);
    job->in[1].size = 730;
    expect_stop(job, CL_INVALID_VALUE, "input 1 of the stream ended after 730 of 1000 items", 730);
    for (size_t items = 299; items <= 301; items++) {
        prepare(job, 1000, 100, 0, 0);
        job->in[1].size = items;
        expect_stop(job, CL_INVALID_VALUE, "but input 0 has more", items);
    }
    /* With a count, it takes no byte more. */
    prepare(job, 1000, 100, 7, 0);
    job->items = job->params.item_count = 555;
    OK(ferry_stream_run_ports(&job->params, NULL));
    assert_int_equal(job->in[0].position, 3 * 555);
    assert_results(job, 555);
}

static void bad_ports_are_named(void **state)
{
    struct job *job = *state;
    prepare(job, 100, 10, 1, 15);
    job->outputs[1].memory = job->in[1].bytes;
    expect_stop(job, CL_MEM_COPY_OVERLAP, "would replace the next chunk's halo", 0);
    job->outputs[1].memory = job->out[0].bytes + 8;
    expect_stop(job, CL_MEM_COPY_OVERLAP, "overlaps the output", 0);
    job->outputs[1].memory = NULL;
    expect_stop(job, CL_INVALID_VALUE, "output 1 must have either memory or a function", 0);
    job->params.item_count = FERRY_UNTIL_END;
    expect_stop(job, CL_INVALID_VALUE, "input 0 has memory, so the stream needs an item count", 0);
    prepare(job, 100, 10, SIZE_MAX / 2, 0);
    expect_stop(job, CL_INVALID_VALUE, "are too large", 0);
    job->params.input_count = 0;
    expect_stop(job, CL_INVALID_VALUE, "no input needs an item count", 0);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ports_chunks_and_halos_give_the_same_results),
        cmocka_unit_test(what_came_before_a_failure_is_finished),
        cmocka_unit_test(sources_must_end_where_they_should),
        cmocka_unit_test(bad_ports_are_named),
    };
    return cmocka_run_group_tests(tests, open_job, close_job);
}
