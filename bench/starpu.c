/* Against StarPU: an array that the host and a kernel change in turn, and a product by tiles. */
#include "product.h"

#include <stdio.h>

#ifndef HAVE_STARPU

void bench_starpu(struct bench *bench)
{
    (void)bench;
    puts("\nAgainst StarPU: skipped, since this build found no StarPU 1.3 (libstarpu-dev)");
}

void bench_starpu_tiles(struct bench *bench)
{
    bench_starpu(bench);
}

#else

#include <starpu.h>
#include <stdlib.h>

enum { REPEATS = 9 };

struct side {
    size_t bytes;
    cl_kernel kernel;
    cl_uint *words;
    cl_uint rounds;
    starpu_data_handle_t handle;
    ferry_buffer *buffer;
    ferry_link *link;
};

static void run_codelet(void *buffers[], void *state)
{
    const struct side *side = state;
    cl_command_queue queue;
    starpu_opencl_get_current_queue(&queue);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps handles as integers.
    enqueue_add_one(queue, side->kernel, (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]),
                    side->bytes);
    OK(clFinish(queue));
}

static void round_with_starpu(void *state)
{
    static struct starpu_codelet codelet = {
        .opencl_funcs = {run_codelet}, .nbuffers = 1, .modes = {STARPU_RW}};
    struct side *side = state;
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelet;
    task->cl_arg = side;
    task->handles[0] = side->handle;
    VERIFY(starpu_task_submit(task) == 0);
    VERIFY(starpu_data_acquire(side->handle, STARPU_RW) == 0);
    starpu_data_release(side->handle);
    side->rounds++;
}

static void round_with_library(void *state)
{
    struct side *side = state;
    ferry_hold hold;
    OK(FERRY_LAUNCH(side->link, side->kernel, ADD_ONE_ITEMS(side->bytes),
                    ferry_inout(side->buffer)));
    OK(ferry_buffer_acquire_host(side->buffer, FERRY_ACCESS_WRITE, 0, side->bytes, &hold));
    OK(ferry_buffer_release(&hold, NULL));
    side->rounds++;
}

/* StarPU's idle threads spin, which would take cores from the library's turn. */
static void wake_starpu(void *state)
{
    (void)state;
    starpu_resume();
}

static void rest_starpu(void *state)
{
    (void)state;
    starpu_pause();
}

/* Each gets an array from the allocator that it recommends. */
static void compare(struct side theirs, struct side ours, size_t bytes, double target)
{
    theirs.bytes = ours.bytes = bytes;
    VERIFY(starpu_malloc((void **)&theirs.words, bytes) == 0);
    words_fill(theirs.words, bytes);
    starpu_vector_data_register(&theirs.handle, STARPU_MAIN_RAM, (uintptr_t)theirs.words,
                                (uint32_t)(bytes / sizeof(cl_uint)), sizeof(cl_uint));
    ours.buffer = coherent_words(bytes, 0);
    struct variant variants[] = {{"StarPU", &theirs, wake_starpu, round_with_starpu, rest_starpu},
                                 {"coherent buffer", &ours, NULL, round_with_library}};
    starpu_pause();
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    starpu_resume();
    starpu_data_unregister(theirs.handle);
    VERIFY(words_match(theirs.words, bytes, theirs.rounds));
    verify_coherent_words(ours.buffer, bytes, ours.rounds);

    printf("\n%s from the host through a kernel and back\n", size_text(bytes).text);
    for (size_t i = 0; i < FY_COUNT(variants); i++)
        print_variant(&variants[i], bytes);
    print_ratio(&variants[1], &variants[0], target);
    starpu_free_flags(theirs.words, bytes, STARPU_MALLOC_PINNED);
    OK(ferry_buffer_destroy(ours.buffer));
}

struct with_handles {
    struct product product;
    starpu_data_handle_t handles[PRODUCT_MATRICES];
};

static void run_product_codelet(void *buffers[], void *product)
{
    cl_command_queue queue;
    cl_mem mems[PRODUCT_MATRICES];
    cl_uint offsets[PRODUCT_MATRICES];
    cl_uint pitches[PRODUCT_MATRICES];
    starpu_opencl_get_current_queue(&queue);
    for (size_t i = 0; i < PRODUCT_MATRICES; i++) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps handles as integers.
        mems[i] = (cl_mem)STARPU_MATRIX_GET_DEV_HANDLE(buffers[i]);
        offsets[i] = STARPU_MATRIX_GET_OFFSET(buffers[i]) / sizeof(float);
        pitches[i] = STARPU_MATRIX_GET_LD(buffers[i]);
    }
    product_enqueue(product, queue, mems, offsets, pitches);
}

static void step_with_starpu(struct product *product, size_t row, size_t column, size_t k)
{
    static struct starpu_codelet codelet = {.opencl_funcs = {run_product_codelet},
                                            .opencl_flags = {STARPU_OPENCL_ASYNC},
                                            .nbuffers = PRODUCT_MATRICES,
                                            .modes = {STARPU_R, STARPU_R, STARPU_RW}};
    const starpu_data_handle_t *handles = ((struct with_handles *)product)->handles;
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelet;
    task->cl_arg = product;
    task->handles[0] = starpu_data_get_sub_data(handles[0], 2, (unsigned)row, (unsigned)k);
    task->handles[1] = starpu_data_get_sub_data(handles[1], 2, (unsigned)k, (unsigned)column);
    task->handles[2] = starpu_data_get_sub_data(handles[2], 2, (unsigned)row, (unsigned)column);
    VERIFY(starpu_task_submit(task) == 0);
}

static void product_with_starpu(void *state)
{
    struct starpu_data_filter rows = {.filter_func = starpu_matrix_filter_vertical_block,
                                      .nchildren = PRODUCT_TILES};
    struct starpu_data_filter columns = {.filter_func = starpu_matrix_filter_block,
                                         .nchildren = PRODUCT_TILES};
    struct product *product = state;
    struct with_handles job = {*product};
    uint32_t side = (uint32_t)product->side;
    for (size_t i = 0; i < PRODUCT_MATRICES; i++) {
        starpu_matrix_data_register(&job.handles[i], STARPU_MAIN_RAM,
                                    (uintptr_t)product->matrices[i], side, side, side,
                                    sizeof(float));
        starpu_data_map_filters(job.handles[i], 2, &rows, &columns);
    }
    product_each_step(&job.product, step_with_starpu);
    starpu_task_wait_for_all();
    for (size_t i = 0; i < PRODUCT_MATRICES; i++) {
        starpu_data_unpartition(job.handles[i], STARPU_MAIN_RAM);
        starpu_data_unregister(job.handles[i]);
    }
    *product = job.product;
}

static void rest_and_verify(void *product)
{
    starpu_pause();
    product_verify(product);
}

static void compare_products(struct bench *bench, const struct connection *connection)
{
    struct product theirs = product_for(bench, connection);
    struct product ours = product_for(bench, &bench->connection);
    size_t bytes = product_matrix_bytes(&ours);
    for (size_t i = 0; i < PRODUCT_MATRICES; i++) {
        VERIFY(starpu_malloc((void **)&theirs.matrices[i], bytes) == 0);
        ours.matrices[i] = bench_allocate(bytes);
    }
    product_fill(&theirs);
    product_fill(&ours);
    struct variant variants[] = {
        {"StarPU, with partitions", &theirs, wake_starpu, product_with_starpu, rest_and_verify},
        {"coherent buffers, by tiles", &ours, NULL, product_with_library, product_verify}};
    starpu_pause();
    compare_variants(variants, FY_COUNT(variants),
                     bench->device->type & CL_DEVICE_TYPE_CPU ? REPEATS / 2 + 1 : 1);
    starpu_resume();
    printf("\nA product of matrices of %s each\n", size_text(bytes).text);
    for (size_t i = 0; i < FY_COUNT(variants); i++)
        print_per_operation(&variants[i], PRODUCT_TILES * PRODUCT_TILES * PRODUCT_TILES);
    print_ratio(&variants[1], &variants[0], 1.5);
    for (size_t i = 0; i < PRODUCT_MATRICES; i++) {
        starpu_free_flags(theirs.matrices[i], bytes, STARPU_MALLOC_PINNED);
        free(ours.matrices[i]);
    }
    OK(clReleaseKernel(theirs.kernel));
    OK(clReleaseKernel(ours.kernel));
}

static void compare_rounds(struct bench *bench, const struct connection *theirs)
{
    struct side sides[] = {{.kernel = bench_kernel(theirs, ADD_ONE_SOURCE)},
                           {.kernel = bench_kernel(&bench->connection, ADD_ONE_SOURCE),
                            .link = bench->connection.link}};
    compare(sides[0], sides[1], 16 * FY_MIB, 0);
    compare(sides[0], sides[1], HEADLINE_BYTES, 3);
    OK(clReleaseKernel(sides[0].kernel));
    OK(clReleaseKernel(sides[1].kernel));
}

static void with_starpu(struct bench *bench,
                        void (*run)(struct bench *bench, const struct connection *theirs))
{
    bool on_cpu = bench->device->type & CL_DEVICE_TYPE_CPU;
    setenv("STARPU_SILENT", "1", 0);
    setenv("STARPU_OPENCL_ONLY_ON_CPUS", on_cpu ? "1" : "0", 1);
    struct starpu_conf conf;
    starpu_conf_init(&conf);
    conf.ncpus = conf.ncuda = 0;
    conf.nopencl = 1;
    if (starpu_init(&conf) != 0) {
        puts("\nAgainst StarPU: skipped, since it found no device");
        return;
    }
    struct connection theirs = {0};
    cl_device_id device;
    int worker = starpu_worker_get_devid(starpu_worker_get_by_type(STARPU_OPENCL_WORKER, 0));
    starpu_opencl_get_device(worker, &device);
    starpu_opencl_get_context(worker, &theirs.context);
    if (device == bench->device->id)
        run(bench, &theirs);
    else
        puts("\nAgainst StarPU: skipped, since it chose another device");
    starpu_shutdown();
}

void bench_starpu(struct bench *bench)
{
    with_starpu(bench, compare_rounds);
}

void bench_starpu_tiles(struct bench *bench)
{
    with_starpu(bench, compare_products);
}

#endif
