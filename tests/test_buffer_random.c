/* Random acquires over three contexts and several threads, against plain byte arrays. Nothing but
 * the holds guards the models, so a lapse in their exclusion shows too. */
#include "boxes.h"
#include "lib/buffer/buffer.h"

#include <pthread.h>

enum { LINKS = 4, BUFFERS = 3, MOST_THREADS = 3, STEPS = 250, UNCHECKED_READS = 4 };

#define SIZE (2 * FY_MIB + 4321)

/* Each but the last has padding, and the first rows long enough for the fast paths. */
static const ferry_shape shapes[BUFFERS] = {
    {4, {400, 180}, 1664}, {3, {20, 17, 15}, 61, 61 * 18}, {8, {5000}}};

struct setting {
    size_t threads;
    uint64_t buffer_flags;
    ferry_link_params link_params;
    bool is_shaped; /* and so used by boxes and tiles */
};

struct world {
    struct connection connections[LINKS];
    struct grid grids[BUFFERS];
    bool may_share, is_shaped;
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
    struct grid *grid;
    ferry_access access;
    enum { RANGE, BOX, TILE } kind;
    ferry_box box;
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

static struct fy_region region_of(const struct use *use, bool in_tile)
{
    return box_region(&use->grid->shape, &use->box, in_tile);
}

/* Returns what is to happen to the buffer's bytes too. */
static int change_model(struct actor *actor, const struct use *use)
{
    int fill = (int)random_below(&actor->random, 256);
    fill = use->access == FERRY_ACCESS_OVERWRITE ? fill : INCREMENT;
    change_region(use->grid->model, region_of(use, false), fill);
    return fill;
}

static cl_int acquire(const struct use *use, ferry_link *link, ferry_hold *hold)
{
    ferry_buffer *buffer = use->grid->buffer;
    size_t offset = use->box.origin[0];
    size_t size = use->box.extent[0];
    if (use->kind == RANGE && link)
        return ferry_buffer_acquire(buffer, link, use->access, offset, size, hold, NULL);
    if (use->kind == RANGE)
        return ferry_buffer_acquire_host(buffer, use->access, offset, size, hold);
    return (use->kind == TILE ? ferry_buffer_acquire_tile : ferry_buffer_acquire_box)(
        buffer, link, use->access, &use->box, hold, NULL);
}

static cl_int prefetch(const struct use *use, ferry_link *link)
{
    ferry_buffer *buffer = use->grid->buffer;
    if (use->kind == RANGE)
        return ferry_buffer_prefetch(buffer, link, use->box.origin[0], use->box.extent[0]);
    return (use->kind == TILE ? ferry_buffer_prefetch_tile
                              : ferry_buffer_prefetch_box)(buffer, link, &use->box);
}

/* ThreadSanitizer's, and null without it. */
__attribute__((weak)) void AnnotateIgnoreReadsBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreReadsEnd(const char *file, int line);

/* A device that shares the host's memory may fetch a range while the host reads it, and PoCL then
 * copies those bytes onto themselves. */
static bool host_is_wrong(const struct world *world, const struct use *use,
                          const unsigned char *array)
{
    ferry_box reach = box_with_halo(&use->grid->shape, &use->box);
    struct fy_region region = box_region(&use->grid->shape, &reach, false);
    bool only_reads = use->access == FERRY_ACCESS_READ || use->box.halo[0] || use->box.halo[1] ||
                      use->box.halo[2];
    bool excused = AnnotateIgnoreReadsBegin && world->may_share && only_reads;
    if (excused)
        AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
    bool wrong = false;
    for (size_t position = 0; position < fy_region_bytes(&region); position += region.width) {
        size_t offset = fy_region_box(&region, position, region.width).offset;
        wrong |= memcmp(array + offset, use->grid->model + offset, region.width) != 0;
    }
    if (excused)
        AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
    return wrong;
}

static cl_int use_on_host(struct actor *actor, const struct use *use)
{
    ferry_hold hold;
    FY_TRY(acquire(use, NULL, &hold));
    struct fy_region region = region_of(use, false);
    unsigned char *array = (unsigned char *)hold.host - region.offset;
    if (use->access != FERRY_ACCESS_OVERWRITE)
        actor->wrong += host_is_wrong(actor->world, use, array);
    if (use->access != FERRY_ACCESS_READ)
        change_region(array, region, change_model(actor, use));
    return ferry_buffer_release(&hold, NULL);
}

static cl_int enqueue_read(struct actor *actor, const struct use *use, cl_command_queue queue,
                           cl_mem mem, cl_event *done)
{
    struct pending_read *read = &actor->reads[actor->read_count++ % UNCHECKED_READS];
    check_read(actor, read);
    const ferry_shape *shape = &use->grid->shape;
    ferry_box box = use->kind == TILE ? use->box : box_with_halo(shape, &use->box);
    read->wanted = cut_tile(shape, use->grid->model, &box, &read->size);
    read->got = allocate(read->size);
    if (use->kind == BOX)
        FY_TRY(clEnqueueReadBufferRect(
            queue, mem, CL_FALSE,
            (size_t[]){box.origin[0] * shape->element_bytes, box.origin[1], box.origin[2]},
            (size_t[3]){0},
            (size_t[]){box.extent[0] * shape->element_bytes, box.extent[1], box.extent[2]},
            shape->row_pitch, shape->slice_pitch, 0, 0, read->got, 0, NULL, done));
    else
        FY_TRY(clEnqueueReadBuffer(queue, mem, CL_FALSE, use->kind == TILE ? 0 : box.origin[0],
                                   read->size, read->got, 0, NULL, done));
    read->event = *done;
    return clRetainEvent(*done);
}

static cl_int enqueue_use(struct actor *actor, const struct use *use, size_t link, cl_mem mem,
                          cl_event *done)
{
    cl_command_queue queue = actor->world->connections[link].queue;
    if (use->access == FERRY_ACCESS_READ)
        return enqueue_read(actor, use, queue, mem, done);
    int fill = change_model(actor, use);
    struct fy_region region = region_of(use, use->kind == TILE);
    cl_kernel kernel = actor->kernels[link];
    if (use->kind == RANGE && fill == INCREMENT)
        return enqueue_increment(queue, kernel, mem, region.offset, region.width, 0, NULL, done);
    if (use->kind == RANGE)
        return clEnqueueFillBuffer(queue, mem, &(unsigned char){fill}, 1, region.offset,
                                   region.width, 0, NULL, done);
    FY_TRY(clSetKernelArg(kernel, 0, sizeof(cl_mem), &mem));
    FY_TRY(clSetKernelArg(kernel, 1, sizeof region, &region));
    FY_TRY(clSetKernelArg(kernel, 2, sizeof fill, &fill));
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){INCREMENT_ITEMS}, NULL, 0, NULL,
                                  done);
}

static cl_int use_on_link(struct actor *actor, const struct use *use, size_t link)
{
    ferry_hold hold;
    cl_event done;
    FY_TRY(acquire(use, actor->world->connections[link].link, &hold));
    if (random_below(&actor->random, 12) == 0)
        return ferry_buffer_cancel(&hold);
    FY_TRY(enqueue_use(actor, use, link, hold.mem, &done));
    cl_int status = ferry_buffer_release(&hold, random_below(&actor->random, 2) ? done : NULL);
    clReleaseEvent(done);
    return status;
}

/* Half of the tiles are of a grid, so that they are used again. */
static ferry_box random_box(struct random *random, const ferry_shape *shape, int kind)
{
    ferry_box box = {0};
    bool is_of_grid = kind == TILE && random_below(random, 2);
    bool is_whole = random_below(random, 16) == 0;
    for (size_t axis = 0; axis < 3 && shape->extent[axis]; axis++) {
        size_t all = shape->extent[axis];
        box.extent[axis] = is_whole ? all : random_size(random, all);
        box.origin[axis] = random_below(random, all - box.extent[axis] + 1);
        box.halo[axis] = kind == RANGE ? 0 : random_below(random, 3);
        if (is_of_grid) {
            box.extent[axis] = all / 2;
            box.origin[axis] = random_below(random, 2) * (all / 2);
            box.halo[axis] = 1;
        }
    }
    return box;
}

static cl_int step(struct actor *actor)
{
    struct random *random = &actor->random;
    struct use use = {&actor->world->grids[random_below(random, BUFFERS)]};
    use.access = FERRY_ACCESS_READ + random_below(random, 3);
    size_t link = random_below(random, LINKS + 1);
    if (actor->world->is_shaped)
        use.kind = link < LINKS && random_below(random, 3) ? TILE : BOX;
    use.box = random_box(random, &use.grid->shape, (int)use.kind);
    if (random_below(random, 8) == 0)
        return prefetch(&use, link < LINKS ? actor->world->connections[link].link : NULL);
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
        actor->wrong += !fy_buffer_is_valid(actor->world->grids[actor->done % BUFFERS].buffer) ||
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
            actors[i].kernels[link] = (world->is_shaped ? new_change_kernel : new_increment_kernel)(
                &world->connections[link]);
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
    world.is_shaped = setting->is_shaped;
    world.connections[3] =
        open_beside(&world.connections[0],
                    setting->threads > 1
                        ? 0
                        : first_device->queue_properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    for (size_t i = 0; i < BUFFERS; i++) {
        if (world.is_shaped)
            world.grids[i] = grid_open(shapes[i], i, setting->buffer_flags);
        else
            world.grids[i] = (struct grid){new_coherent(SIZE, i, setting->buffer_flags),
                                           {1, {SIZE}, SIZE, SIZE},
                                           SIZE,
                                           NULL,
                                           new_pattern(SIZE, i)};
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
        struct grid *grid = &world.grids[i];
        assert_on_host(grid->buffer, grid->model, grid->size);
        evictions += buffer_stats(grid->buffer).evictions;
        OK(ferry_buffer_destroy(grid->buffer));
        free(grid->memory);
        free(grid->model);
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
        SETTING("tiles", 1, .is_shaped = true),
        SETTING("tiles_threads", MOST_THREADS, .is_shaped = true),
        SETTING("tiles_staged", 1, FERRY_BUFFER_NO_ZERO_COPY,
                {.path = FERRY_PATH_STAGED, .staging_budget_bytes = FY_MIB}, true),
        SETTING("tiles_gated", MOST_THREADS, FERRY_BUFFER_NO_ZERO_COPY,
                {.flags = FERRY_LINK_ALLOW_GATING}, true),
        SETTING("tiles_under_pressure", MOST_THREADS, FERRY_BUFFER_NO_ZERO_COPY,
                {.device_budget_bytes = FY_MIB}, true),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
