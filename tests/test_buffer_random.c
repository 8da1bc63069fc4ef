/* Random acquires over three contexts and several threads, against plain byte arrays. Nothing but
 * the holds guards the models, so a lapse in their exclusion shows too. */
#include "buffers.h"
#include "lib/buffer/buffer.h"

#include <pthread.h>

enum { LINKS = 4, BUFFERS = 3, MOST_THREADS = 3, STEPS = 250, UNCHECKED_READS = 4 };

#define SIZE (2 * FY_MIB + 4321)

struct setting {
    size_t threads;
    uint64_t buffer_flags;
    ferry_link_params link_params;
};

struct world {
    struct connection connections[LINKS];
    ferry_buffer *buffers[BUFFERS];
    unsigned char *models[BUFFERS];
    bool may_share;
};

/* A device's read, checked some steps later so that the program keeps running ahead. */
struct pending_read {
    cl_event event;
    unsigned char *got, *wanted;
    size_t size;
};

struct actor {
    struct world *world;
    struct random random;
    cl_kernel kernels[LINKS];
    struct pending_read reads[UNCHECKED_READS];
    size_t read_count;
    size_t done, wrong;
    struct fy_failure failure;
};

struct use {
    ferry_buffer *buffer;
    unsigned char *model; /* of the range */
    ferry_access access;
    size_t offset, size;
};

static void check_read(struct actor *actor, struct pending_read *read)
{
    if (!read->event)
        return;
    fy_failure_keep(&actor->failure, clWaitForEvents(1, &read->event));
    clReleaseEvent(read->event);
    actor->wrong += memcmp(read->got, read->wanted, read->size) != 0;
    free(read->got);
    free(read->wanted);
    read->event = NULL;
}

static void update_model(const struct use *use, unsigned char *bytes, unsigned char fill)
{
    if (use->access == FERRY_ACCESS_OVERWRITE)
        memset(bytes, fill, use->size);
    for (size_t i = 0; use->access == FERRY_ACCESS_WRITE && i < use->size; i++)
        bytes[i]++;
}

/* ThreadSanitizer's, and null without it. */
__attribute__((weak)) void AnnotateIgnoreReadsBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreReadsEnd(const char *file, int line);

/* A device that shares the host's memory may fetch a range while the host reads it, and PoCL then
 * copies those bytes onto themselves. */
static bool host_is_wrong(const struct world *world, const struct use *use, const void *host)
{
    bool excused = AnnotateIgnoreReadsBegin && world->may_share && use->access == FERRY_ACCESS_READ;
    if (excused)
        AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
    bool wrong = memcmp(host, use->model, use->size) != 0;
    if (excused)
        AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
    return wrong;
}

static cl_int use_on_host(struct actor *actor, const struct use *use)
{
    ferry_hold hold;
    FY_TRY(ferry_buffer_acquire_host(use->buffer, use->access, use->offset, use->size, &hold));
    if (use->access != FERRY_ACCESS_OVERWRITE)
        actor->wrong += host_is_wrong(actor->world, use, hold.host);
    unsigned char fill = random_below(&actor->random, 256);
    update_model(use, hold.host, fill);
    update_model(use, use->model, fill);
    return ferry_buffer_release(&hold, NULL);
}

static cl_int enqueue_use(struct actor *actor, const struct use *use, size_t link, cl_mem mem,
                          cl_event *done)
{
    cl_command_queue queue = actor->world->connections[link].queue;
    unsigned char fill = random_below(&actor->random, 256);
    update_model(use, use->model, fill);
    if (use->access == FERRY_ACCESS_OVERWRITE)
        return clEnqueueFillBuffer(queue, mem, &fill, 1, use->offset, use->size, 0, NULL, done);
    if (use->access == FERRY_ACCESS_WRITE)
        return enqueue_increment(queue, actor->kernels[link], mem, use->offset, use->size, 0, NULL,
                                 done);

    struct pending_read *read = &actor->reads[actor->read_count++ % UNCHECKED_READS];
    check_read(actor, read);
    *read = (struct pending_read){NULL, allocate(use->size), allocate(use->size), use->size};
    memcpy(read->wanted, use->model, use->size);
    FY_TRY(clEnqueueReadBuffer(queue, mem, CL_FALSE, use->offset, use->size, read->got, 0, NULL,
                               done));
    read->event = *done;
    return clRetainEvent(*done);
}

static cl_int use_on_link(struct actor *actor, const struct use *use, size_t link)
{
    ferry_hold hold;
    cl_event done;
    FY_TRY(ferry_buffer_acquire(use->buffer, actor->world->connections[link].link, use->access,
                                use->offset, use->size, &hold, NULL));
    if (random_below(&actor->random, 12) == 0)
        return ferry_buffer_cancel(&hold);
    FY_TRY(enqueue_use(actor, use, link, hold.mem, &done));
    cl_int status = ferry_buffer_release(&hold, random_below(&actor->random, 2) ? done : NULL);
    clReleaseEvent(done);
    return status;
}

static cl_int step(struct actor *actor)
{
    struct random *random = &actor->random;
    size_t which = random_below(random, BUFFERS);
    struct use use = {actor->world->buffers[which]};
    use.access = FERRY_ACCESS_READ + random_below(random, 3);
    use.size = random_below(random, 16) ? random_size(random, SIZE) : SIZE;
    use.offset = random_below(random, SIZE - use.size + 1);
    use.model = actor->world->models[which] + use.offset;
    size_t link = random_below(random, LINKS + 1);
    if (random_below(random, 8) == 0)
        return ferry_buffer_prefetch(use.buffer,
                                     link < LINKS ? actor->world->connections[link].link : NULL,
                                     use.offset, use.size);
    return link < LINKS ? use_on_link(actor, &use, link) : use_on_host(actor, &use);
}

static void *act(void *argument)
{
    struct actor *actor = argument;
    while (actor->done < STEPS && actor->failure.status == CL_SUCCESS) {
        cl_int status = step(actor);
        /* Another thread holds the range, or every copy that could be evicted. */
        bool in_the_way =
            (status == CL_INVALID_OPERATION && strstr(ferry_last_error(), "another thread")) ||
            (status == CL_MEM_OBJECT_ALLOCATION_FAILURE && strstr(ferry_last_error(), "budget"));
        if (!in_the_way)
            fy_failure_keep(&actor->failure, status);
        actor->done += !in_the_way;
        actor->wrong += !fy_buffer_is_valid(actor->world->buffers[actor->done % BUFFERS]) ||
                        !fy_link_is_valid(actor->world->connections[actor->done % LINKS].link);
    }
    for (size_t i = 0; i < UNCHECKED_READS; i++)
        check_read(actor, &actor->reads[i]);
    return NULL;
}

static void run_actors(struct world *world, size_t count, uint64_t stream)
{
    struct actor actors[MOST_THREADS];
    pthread_t threads[MOST_THREADS];
    for (size_t i = 0; i < count; i++) {
        actors[i] = (struct actor){world, random_start(stream + i)};
        for (size_t link = 0; link < LINKS; link++)
            actors[i].kernels[link] = new_increment_kernel(&world->connections[link]);
    }
    for (size_t i = 0; i < count; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, act, &actors[i]), 0);
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < count; i++) {
        OK(fy_failure_report(&actors[i].failure));
        assert_int_equal(actors[i].wrong, 0);
        for (size_t link = 0; link < LINKS; link++) {
            OK(ferry_link_finish(world->connections[link].link));
            OK(clReleaseKernel(actors[i].kernels[link]));
        }
    }
}

static void random_acquires(void **state)
{
    static uint64_t stream;
    const struct setting *setting = *state;
    struct world world = {{open_on(first_device, 0, &setting->link_params),
                           open_on(second_device, 0, &setting->link_params),
                           open_on(first_device, 0, &setting->link_params)}};
    world.may_share = !(setting->buffer_flags & FERRY_BUFFER_NO_ZERO_COPY);
    world.connections[3] =
        open_beside(&world.connections[0],
                    setting->threads > 1
                        ? 0
                        : first_device->queue_properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (size_t i = 0; i < BUFFERS; i++) {
        world.buffers[i] = new_coherent(SIZE, i, setting->buffer_flags);
        world.models[i] = new_pattern(SIZE, i);
    }
    run_actors(&world, setting->threads, stream += MOST_THREADS);

    /* Closing the links leaves everything to the host. */
    for (size_t link = 0; link < LINKS; link++) {
        OK(ferry_link_finish(world.connections[link].link));
        OK(ferry_link_try_destroy(world.connections[link].link));
        world.connections[link].link = NULL;
    }
    uint64_t evictions = 0;
    for (size_t i = 0; i < BUFFERS; i++) {
        assert_on_host(world.buffers[i], world.models[i], SIZE);
        evictions += buffer_stats(world.buffers[i]).evictions;
        OK(ferry_buffer_destroy(world.buffers[i]));
        free(world.models[i]);
    }
    /* Which buffers gave way depends on how the threads were scheduled. */
    assert_true(!setting->link_params.device_budget_bytes || evictions > 0);
    for (size_t link = 0; link < LINKS; link++)
        connection_close(&world.connections[link]);
}

#define SETTING(name, ...)                                                                         \
    {                                                                                              \
        name, random_acquires, NULL, NULL, &(struct setting)                                       \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        SETTING("one_thread", 1),
        SETTING("one_thread_separate_copies", 1, FERRY_BUFFER_NO_ZERO_COPY),
        SETTING("threads", MOST_THREADS),
        SETTING("threads_staged", MOST_THREADS, FERRY_BUFFER_NO_ZERO_COPY,
                {.path = FERRY_PATH_STAGED, .staging_budget_bytes = FY_MIB}),
        SETTING("one_thread_gated", 1, FERRY_BUFFER_NO_ZERO_COPY,
                {.flags = FERRY_LINK_ALLOW_GATING}),
        SETTING("threads_gated", MOST_THREADS, 0, {.flags = FERRY_LINK_ALLOW_GATING}),
        SETTING("threads_without_gating", MOST_THREADS, 0, {.flags = FERRY_LINK_NO_GATING}),
        SETTING("threads_under_pressure", MOST_THREADS, FERRY_BUFFER_NO_ZERO_COPY,
                {.device_budget_bytes = 4 * SIZE}),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
