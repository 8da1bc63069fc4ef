/* Against StarPU: the host changes an array, a kernel rewrites it, and the host gets it back. */
#include "bench.h"

#include <stdio.h>

#ifndef HAVE_STARPU

void bench_starpu(struct bench *bench)
{
    (void)bench;
    puts("\nAgainst StarPU: skipped, since this build found no StarPU 1.3 (libstarpu-dev)");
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

void bench_starpu(struct bench *bench)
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
    if (device == bench->device->id) {
        struct side sides[] = {{.kernel = bench_kernel(&theirs, ADD_ONE_SOURCE)},
                               {.kernel = bench_kernel(&bench->connection, ADD_ONE_SOURCE),
                                .link = bench->connection.link}};
        compare(sides[0], sides[1], 16 * FY_MIB, 0);
        compare(sides[0], sides[1], HEADLINE_BYTES, 3);
        OK(clReleaseKernel(sides[0].kernel));
        OK(clReleaseKernel(sides[1].kernel));
    } else {
        puts("\nAgainst StarPU: skipped, since it chose another device");
    }
    starpu_shutdown();
}

#endif
