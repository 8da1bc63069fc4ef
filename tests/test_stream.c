#include "base/error.h"
#include "faulty_driver.h"

enum { LINKS = 2, GROUP = 32, ITEMS = 1500001 };

#define BUDGET (4 * FY_MIB)

/* Three bytes in and four out, so that chunks must keep to whole items. */
static const char source[] =
    "kernel void k(global const uchar *in, global uint *out, uint first, uint count) {"
    "    size_t i = get_global_id(0);"
    "    if (i >= count) return;"
    "    out[i] = (in[3 * i] | in[3 * i + 1] << 8 | in[3 * i + 2] << 16) + first + i;"
    "}";

struct job {
    struct connection connections[LINKS];
    ferry_link *links[LINKS];
    cl_kernel kernels[LINKS];
    unsigned char *input;
    cl_uint *output;
    size_t chunks[LINKS];
    size_t next_item[LINKS];
    size_t most_resident;
    size_t failing_item;
};

static cl_int widen(void *user_data, const ferry_chunk *chunk)
{
    struct job *job = user_data;
    size_t link = chunk->link_index;
    assert_true(chunk->first_item >= job->next_item[link]);
    job->next_item[link] = chunk->first_item + chunk->item_count;
    job->chunks[link]++;
    job->most_resident = fy_max(job->most_resident, stats_of(job->links[link]).resident_bytes);
    if (chunk->first_item >= job->failing_item)
        return CL_INVALID_KERNEL;
    cl_uint first = (cl_uint)chunk->first_item;
    FY_TRY(clSetKernelArg(job->kernels[link], 0, sizeof(cl_mem), &chunk->input));
    FY_TRY(clSetKernelArg(job->kernels[link], 1, sizeof(cl_mem), &chunk->output));
    FY_TRY(clSetKernelArg(job->kernels[link], 2, sizeof first, &first));
    FY_TRY(clSetKernelArg(job->kernels[link], 3, sizeof(cl_uint), &(cl_uint){chunk->item_count}));
    /* One work-group size, so that PoCL compiles the kernel once. */
    return clEnqueueNDRangeKernel(chunk->queue, job->kernels[link], 1, NULL,
                                  &(size_t){fy_round_up(chunk->item_count, GROUP)},
                                  &(size_t){GROUP}, 0, NULL, NULL);
}

static void open_job(struct job *job, ferry_path path)
{
    const struct fy_driver *driver = faulty_driver();
    ferry_link_params params = {.path = path, .device_budget_bytes = BUDGET};
    *job = (struct job){
        .connections = {open_with(driver, first_device, &params),
                        open_with(driver, second_device, &params)},
        .input = new_pattern(3 * ITEMS, 1),
        .output = (cl_uint *)allocate(4 * ITEMS),
        .failing_item = SIZE_MAX,
    };
    for (size_t i = 0; i < LINKS; i++) {
        job->links[i] = job->connections[i].link;
        OK(connection_build_kernel(&job->connections[i], source, &job->kernels[i]));
    }
}

static void close_job(struct job *job)
{
    for (size_t i = 0; i < LINKS; i++) {
        OK(clReleaseKernel(job->kernels[i]));
        close_with_nothing_resident(&job->connections[i]);
    }
    assert_int_equal(faults.references, 0);
    free(job->input);
    free(job->output);
}

static ferry_stream_params params_of(struct job *job, size_t link_count)
{
    memset(job->next_item, 0, sizeof job->next_item);
    return (ferry_stream_params){
        .links = job->links,
        .link_count = link_count,
        .item_count = ITEMS,
        .input = job->input,
        .input_item_bytes = 3,
        .output = job->output,
        .output_item_bytes = 4,
        .process = widen,
        .user_data = job,
    };
}

static void run_and_verify(struct job *job, size_t link_count)
{
    ferry_stream_params params = params_of(job, link_count);
    memset(job->output, 0, 4 * ITEMS);
    OK(ferry_stream_run(&params));
    size_t wrong = 0;
    for (cl_uint i = 0; i < ITEMS; i++) {
        const unsigned char *in = job->input + 3 * i;
        wrong += job->output[i] != (cl_uint)(in[0] | in[1] << 8 | in[2] << 16) + i;
    }
    assert_int_equal(wrong, 0);
    assert_in_range(job->most_resident, 1, BUDGET);
}

static void more_data_than_the_budget_flows_through_one_link_or_two(void **state)
{
    (void)state;
    const ferry_path paths[] = {FERRY_PATH_AUTO, FERRY_PATH_STAGED};
    for (size_t i = 0; i < FY_COUNT(paths); i++) {
        struct job job;
        open_job(&job, paths[i]);
        run_and_verify(&job, 1);
        assert_true(job.chunks[0] > 3 && job.chunks[1] == 0);
        run_and_verify(&job, 2);
        assert_true(job.chunks[1] > 0);
        close_job(&job);
    }
}

static cl_int copy_through(void *user_data, const ferry_chunk *chunk)
{
    *(size_t *)user_data += chunk->item_count;
    if (!chunk->output)
        return CL_SUCCESS;
    if (!chunk->input)
        return clEnqueueFillBuffer(chunk->queue, chunk->output, "z", 1, 0, chunk->item_count, 0,
                                   NULL, NULL);
    return clEnqueueCopyBuffer(chunk->queue, chunk->input, chunk->output, 0, 0, chunk->item_count,
                               0, NULL, NULL);
}

static void streams_may_be_in_place_or_one_way(void **state)
{
    (void)state;
    struct job job;
    open_job(&job, FERRY_PATH_AUTO);
    size_t seen = 0;
    ferry_stream_params params = {0,         job.links, LINKS,  ITEMS,        job.input, 1,
                                  job.input, 1,         100003, copy_through, &seen};
    OK(ferry_stream_run(&params));
    params.output = NULL;
    OK(ferry_stream_run(&params));
    assert_true(pattern_matches(job.input, ITEMS, 1));
    params.input = NULL;
    params.output = job.input;
    OK(ferry_stream_run(&params));
    assert_int_equal(strspn((char *)job.input, "z"), ITEMS);
    params.item_count = 0;
    OK(ferry_stream_run(&params));
    assert_int_equal(seen, 3 * ITEMS);
    close_job(&job);
}

static void a_failure_stops_the_stream_and_leaves_the_links_usable(void **state)
{
    (void)state;
    struct job job;
    open_job(&job, FERRY_PATH_PLAIN);
    ferry_stream_params params = params_of(&job, LINKS);
    job.failing_item = ITEMS / 2;
    FAILS(ferry_stream_run(&params), CL_INVALID_KERNEL, "function returned CL_INVALID_KERNEL");
    job.failing_item = SIZE_MAX;
    for (long nth = 1; nth < 8; nth++) {
        params = params_of(&job, LINKS);
        faults.fail_command = nth;
        FAILS(ferry_stream_run(&params), CL_OUT_OF_RESOURCES, "CL_OUT_OF_RESOURCES");
    }
    run_and_verify(&job, LINKS);

    params.output = job.input + 1;
    FAILS(ferry_stream_run(&params), CL_MEM_COPY_OVERLAP, "overlaps");
    params.output_item_bytes = 0;
    FAILS(ferry_stream_run(&params), CL_INVALID_VALUE, "output_item_bytes is 0");
    params = params_of(&job, 1);
    params.chunk_items = ITEMS;
    FAILS(ferry_stream_run(&params), CL_MEM_OBJECT_ALLOCATION_FAILURE, "budget");
    FAILS(ferry_stream_run(NULL), CL_INVALID_VALUE, "at least one link");
    close_job(&job);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(more_data_than_the_budget_flows_through_one_link_or_two),
        cmocka_unit_test(streams_may_be_in_place_or_one_way),
        cmocka_unit_test(a_failure_stops_the_stream_and_leaves_the_links_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
