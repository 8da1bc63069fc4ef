/* Random programs of transfers and kernels on every path, against plain byte arrays. */
#include "lib/transfer/link.h"
#include "support.h"

#include <sys/mman.h>

enum { STEPS = 120, MOST_WAITS = 4 };

#define SPACE (5 * FY_MIB + 123)

/* Host and device memory, each with a model that runs every step at once. */
struct world {
    struct connection connection;
    struct random random;
    bool in_order;
    cl_kernel kernel;
    cl_mem buffer;
    unsigned char *host;
    unsigned char *host_model, *buffer_model;
    cl_event gate;   /* unset, and holding up the steps since it was made; or NULL */
    cl_event latest; /* of the previous step */
    size_t transfers;
    bool writes_must_wait;
    bool with_rectangles;
};

struct waits {
    cl_event events[MOST_WAITS];
    cl_uint count;
};

static struct waits next_waits(struct world *world)
{
    struct waits waits = {0};
    if (world->latest && (!world->in_order || random_below(&world->random, 2)))
        waits.events[waits.count++] = world->latest;
    if (!world->gate && random_below(&world->random, 8) == 0) {
        world->gate = new_user_event(&world->connection);
        waits.events[waits.count++] = world->gate;
    }
    return waits;
}

static void open_gate(struct world *world)
{
    if (!world->gate)
        return;
    OK(clSetUserEventStatus(world->gate, CL_COMPLETE));
    OK(clReleaseEvent(world->gate));
    world->gate = NULL;
}

static void set_latest(struct world *world, cl_event event)
{
    if (world->latest)
        OK(clReleaseEvent(world->latest));
    world->latest = event;
}

struct shape {
    size_t origin[3];
    size_t row_pitch, slice_pitch;
};

static size_t address_of(const struct shape *shape, size_t y, size_t z)
{
    return (shape->origin[2] + z) * shape->slice_pitch + (shape->origin[1] + y) * shape->row_pitch +
           shape->origin[0];
}

static struct shape random_shape(struct random *random, const size_t extent[3])
{
    for (;;) {
        struct shape shape;
        shape.row_pitch = extent[0] + random_below(random, 2) * random_below(random, 70);
        shape.slice_pitch = shape.row_pitch * (extent[1] + random_below(random, 2));
        shape.origin[0] = random_below(random, shape.row_pitch - extent[0] + 1);
        shape.origin[1] = random_below(random, 2);
        shape.origin[2] = random_below(random, 2);
        if (address_of(&shape, extent[1], extent[2]) <= SPACE)
            return shape;
    }
}

static void move_in_model(struct world *world, bool writing, size_t offset, size_t host_offset,
                          size_t size)
{
    if (writing)
        memcpy(world->buffer_model + offset, world->host_model + host_offset, size);
    else
        memcpy(world->host_model + host_offset, world->buffer_model + offset, size);
}

static void move_rect(struct world *world, bool writing, cl_bool blocking, struct waits *waits,
                      cl_event *event)
{
    struct random *random = &world->random;
    size_t extent[3];
    extent[2] = 1 + random_below(random, 2) * random_below(random, 9);
    extent[1] = random_size(random, 200);
    extent[0] = random_size(random, SPACE / (extent[1] + 1) / (extent[2] + 1));
    struct shape far = random_shape(random, extent);
    struct shape near = random_shape(random, extent);
    const cl_event *list = waits->count ? waits->events : NULL;
    if (writing)
        OK(ferry_write_rect(world->connection.link, world->buffer, blocking, far.origin,
                            near.origin, extent, far.row_pitch, far.slice_pitch, near.row_pitch,
                            near.slice_pitch, world->host, waits->count, list, event));
    else
        OK(ferry_read_rect(world->connection.link, world->buffer, blocking, far.origin, near.origin,
                           extent, far.row_pitch, far.slice_pitch, near.row_pitch, near.slice_pitch,
                           world->host, waits->count, list, event));
    for (size_t z = 0; z < extent[2]; z++) {
        for (size_t y = 0; y < extent[1]; y++)
            move_in_model(world, writing, address_of(&far, y, z), address_of(&near, y, z),
                          extent[0]);
    }
}

static void move_linear(struct world *world, bool writing, cl_bool blocking, struct waits *waits,
                        cl_event *event)
{
    ferry_link *link = world->connection.link;
    size_t size = random_below(&world->random, 8) ? random_size(&world->random, SPACE) : SPACE;
    size_t offset = random_below(&world->random, SPACE - size + 1);
    size_t host_offset = random_below(&world->random, SPACE - size + 1);
    unsigned char *host = world->host + host_offset;
    const cl_event *list = waits->count ? waits->events : NULL;
    if (writing)
        OK(ferry_write(link, world->buffer, blocking, offset, size, host, waits->count, list,
                       event));
    else
        OK(ferry_read(link, world->buffer, blocking, offset, size, host, waits->count, list,
                      event));
    move_in_model(world, writing, offset, host_offset, size);
}

static void step(struct world *world)
{
    struct random *random = &world->random;
    bool writing = random_below(random, 2);
    if (writing && world->writes_must_wait) {
        open_gate(world);
        OK(ferry_link_finish(world->connection.link));
    }
    struct waits waits = next_waits(world);
    cl_event event = NULL;
    cl_event *wanted = !world->in_order || random_below(random, 2) ? &event : NULL;
    cl_bool blocking = !world->gate && random_below(random, 3) == 0;
    size_t kind = random_below(random, 5);
    if (kind == 0) {
        size_t size = random_size(random, SPACE / 4);
        size_t offset = random_below(random, SPACE - size + 1);
        OK(enqueue_increment(world->connection.queue, world->kernel, world->buffer, offset, size,
                             waits.count, waits.count ? waits.events : NULL, wanted));
        for (size_t i = 0; i < size; i++)
            world->buffer_model[offset + i]++;
    } else {
        (kind > 2 && world->with_rectangles ? move_rect : move_linear)(world, writing, blocking,
                                                                       &waits, wanted);
        world->transfers++;
        /* Every step depends on the one before, so a blocking call has finished them all. */
        if (blocking)
            assert_same_bytes(world->host, world->host_model, SPACE);
    }
    set_latest(world, event);
    if (random_below(random, 4) == 0)
        open_gate(world);
}

/* Some drivers take the source of a small write when it is enqueued, even if an earlier read has
 * yet to fill it: NVIDIA 580 for ordinary memory, and Intel 2026.2 for blocking writes. */
static bool driver_takes_sources_early(const struct connection *connection, cl_bool blocking)
{
    enum { SMALL = 64 };
    size_t size = blocking ? SPACE : SMALL;
    bool early = false;
    cl_mem from = new_buffer(connection, size, 1);
    cl_mem to = new_buffer(connection, SMALL, 2);
    cl_command_queue queue = clCreateCommandQueue(connection->context, first_device->id, 0, NULL);
    for (int i = 0; i < 5; i++) {
        unsigned char *bytes = allocate(size);
        unsigned char *last = bytes + size - SMALL;
        OK(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, size, bytes, 0, NULL, NULL));
        OK(clEnqueueWriteBuffer(queue, to, blocking, 0, SMALL, last, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(queue, to, CL_TRUE, 0, SMALL, last, 0, NULL, NULL));
        early |= !pattern_matches(bytes, size, 1);
        free(bytes);
    }
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseMemObject(from));
    OK(clReleaseMemObject(to));
    return early;
}

/* Transfers that go to the driver's own call inherit its faults, which are not ours to test. */
static void avoid_driver_faults(struct world *world, bool host_is_pinned)
{
    world->writes_must_wait =
        driver_takes_sources_early(&world->connection, CL_TRUE) ||
        (!host_is_pinned && driver_takes_sources_early(&world->connection, CL_FALSE));
    if (world->writes_must_wait)
        print_message("skipping writes from memory that a read has yet to fill: a driver fault\n");
}

static void run_program(ferry_link_params params, cl_command_queue_properties properties)
{
    params.staging_budget_bytes = properties ? 3 * FY_MIB : FY_MIB; /* so that the ring wraps */
    struct world world = {
        .connection = open_on(first_device, properties, &params),
        .random = random_start((uint64_t)params.path * 16 + properties * 8 + params.flags),
        .in_order = !properties,
        .with_rectangles = params.path != FERRY_PATH_IN_PLACE,
        .host = new_pattern(SPACE, 1),
        .host_model = new_pattern(SPACE, 1),
        .buffer_model = new_pattern(SPACE, 2),
    };
    ferry_link *link = world.connection.link;
    world.kernel = new_increment_kernel(&world.connection);
    world.buffer = new_buffer(&world.connection, SPACE, 2);
    bool pinned = params.path == FERRY_PATH_PINNED;
    if (params.path <= FERRY_PATH_PLAIN || pinned || !gates_at_once(link))
        avoid_driver_faults(&world, pinned);
    if (pinned)
        OK(ferry_host_register(link, world.host, SPACE));
    for (size_t i = 0; i < STEPS; i++)
        step(&world);
    open_gate(&world);
    set_latest(&world, NULL);
    OK(ferry_link_finish(link));
    assert_same_bytes(world.host, world.host_model, SPACE);
    assert_buffer_equals(&world.connection, world.buffer, world.buffer_model, SPACE);

    ferry_link_stats stats = stats_of(link);
    /* Without a gate, those behind the program's user events take the plain call. */
    if (params.path > FERRY_PATH_PLAIN && !pinned && !gates_at_once(link))
        assert_in_range(stats.transfers[params.path], 1, world.transfers - 1);
    else if (pinned && link->quirks.cannot_pin)
        assert_int_equal(stats.transfers[FERRY_PATH_PLAIN], world.transfers);
    else if (params.path != FERRY_PATH_AUTO)
        assert_int_equal(stats.transfers[params.path], world.transfers);
    assert_in_range(stats.staging_bytes, 0, params.staging_budget_bytes);

    OK(clReleaseKernel(world.kernel));
    OK(clReleaseMemObject(world.buffer));
    connection_close(&world.connection);
    free(world.host);
    free(world.host_model);
    free(world.buffer_model);
}

static void in_order(void **state)
{
    run_program(*(ferry_link_params *)*state, 0);
}

static void out_of_order(void **state)
{
    run_program(*(ferry_link_params *)*state, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static void a_buffers_own_storage_takes_the_zero_copy_path(void **state)
{
    (void)state;
    struct connection connection =
        open_on(first_device, 0, &(ferry_link_params){.path = FERRY_PATH_STAGED});
    struct random random = random_start(99);
    unsigned char *storage = new_pattern(SPACE, 1);
    unsigned char *model = new_pattern(SPACE, 1);
    cl_kernel kernel = new_increment_kernel(&connection);
    cl_mem buffer = clCreateBuffer(connection.context, CL_MEM_USE_HOST_PTR, SPACE, storage, NULL);
    for (uint64_t round = 0; round < 10; round++) {
        size_t size = random_size(&random, SPACE);
        size_t offset = random_below(&random, SPACE - size + 1);
        pattern_fill(storage + offset, size, round);
        pattern_fill(model + offset, size, round);
        for (size_t i = 0; i < size; i++)
            model[offset + i]++;
        OK(ferry_write(connection.link, buffer, round % 2, offset, size, storage + offset, 0, NULL,
                       NULL));
        OK(enqueue_increment(connection.queue, kernel, buffer, offset, size, 0, NULL, NULL));
        OK(ferry_read(connection.link, buffer, CL_TRUE, offset, size, storage + offset, 0, NULL,
                      NULL));
        assert_same_bytes(storage, model, SPACE);
    }
    assert_int_equal(stats_of(connection.link).transfers[FERRY_PATH_ZERO_COPY], 20);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(buffer));
    connection_close(&connection);
    free(storage);
    free(model);
}

static const ferry_path helped_paths[] = {FERRY_PATH_MAP, FERRY_PATH_IN_PLACE, FERRY_PATH_STAGED};

static void rectangles_of_sub_buffers_work(void **state)
{
    (void)state;
    enum { WIDTH = 1024, ROWS = 64, PITCH = 4096 };
    struct connection connection =
        open_on(first_device, 0, &(ferry_link_params){.path = FERRY_PATH_STAGED});
    const cl_buffer_region part = {FY_MIB, FY_MIB};
    const size_t origin[3] = {0};
    const size_t extent[3] = {WIDTH, ROWS, 1};
    unsigned char *source = new_pattern(SPACE, 1);
    unsigned char *wanted = new_pattern(SPACE, 2);
    for (size_t row = 0; row < ROWS; row++)
        memcpy(wanted + part.origin + row * PITCH, source + row * WIDTH, WIDTH);
    cl_mem parent = new_buffer(&connection, SPACE, 2);
    cl_mem child = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, NULL);
    OK(ferry_write_rect(connection.link, child, CL_TRUE, origin, origin, extent, PITCH, 0, 0, 0,
                        source, 0, NULL, NULL));
    assert_buffer_equals(&connection, parent, wanted, SPACE);
    OK(clReleaseMemObject(child));
    OK(clReleaseMemObject(parent));
    connection_close(&connection);
    free(source);
    free(wanted);
}

static void sub_buffers_and_read_only_sources_work(void **state)
{
    (void)state;
    struct connection connection = open_on(first_device, 0, NULL);
    const cl_buffer_region part = {FY_MIB, 2 * FY_MIB + 1};
    unsigned char *source =
        mmap(NULL, part.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pattern_fill(source, part.size, 1);
    assert_int_equal(mprotect(source, part.size, PROT_READ), 0);
    for (size_t i = 0; i < FY_COUNT(helped_paths); i++) {
        unsigned char *wanted = new_pattern(SPACE, 2);
        memcpy(wanted + part.origin, source, part.size);
        cl_mem parent = new_buffer(&connection, SPACE, 2);
        cl_mem child = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &part, NULL);
        OK(ferry_link_set_path(connection.link, helped_paths[i]));
        OK(ferry_write(connection.link, child, CL_FALSE, 0, part.size, source, 0, NULL, NULL));
        assert_buffer_equals(&connection, parent, wanted, SPACE);
        OK(clReleaseMemObject(child));
        OK(clReleaseMemObject(parent));
        free(wanted);
    }
    connection_close(&connection);
    munmap(source, part.size);
}

static void a_buffer_that_the_host_cannot_read_is_written(void **state)
{
    (void)state;
    struct connection connection =
        open_on(first_device, 0, &(ferry_link_params){.flags = FERRY_LINK_ALLOW_GATING});
    cl_mem hidden = clCreateBuffer(connection.context, CL_MEM_HOST_WRITE_ONLY, SPACE, NULL, NULL);
    cl_mem visible = new_buffer(&connection, SPACE, 0);
    for (size_t i = 0; i < FY_COUNT(helped_paths); i++) {
        unsigned char *source = new_pattern(SPACE, i + 1);
        OK(ferry_link_set_path(connection.link, helped_paths[i]));
        OK(ferry_write(connection.link, hidden, !gates_at_once(connection.link), 0, SPACE, source,
                       0, NULL, NULL));
        OK(clEnqueueCopyBuffer(connection.queue, hidden, visible, 0, 0, SPACE, 0, NULL, NULL));
        assert_buffer_equals(&connection, visible, source, SPACE);
        assert_int_equal(ferry_link_last_path(connection.link), helped_paths[i]);
        free(source);
    }
    OK(clReleaseMemObject(hidden));
    OK(clReleaseMemObject(visible));
    connection_close(&connection);
}

static void a_transfer_many_times_the_default_ring_arrives(void **state)
{
    (void)state;
    const size_t size = 150 * FY_MIB + 7;
    struct connection connection =
        open_on(first_device, 0, &(ferry_link_params){.path = FERRY_PATH_STAGED});
    cl_mem buffer = clCreateBuffer(connection.context, 0, size, NULL, NULL);
    unsigned char *host = new_pattern(size, 1);
    OK(ferry_write(connection.link, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
    assert_buffer_equals(&connection, buffer, host, size);
    memset(host, 0, size);
    OK(ferry_read(connection.link, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
    assert_true(pattern_matches(host, size, 1));
    assert_int_equal(stats_of(connection.link).bytes[FERRY_PATH_STAGED], 2 * size);
    assert_int_equal(stats_of(connection.link).staging_bytes, 32 * FY_MIB);
    OK(clReleaseMemObject(buffer));
    connection_close(&connection);
    free(host);
}

#define BOTH_ORDERS(name, ...)                                                                     \
    {name "_in_order", in_order, NULL, NULL, &(ferry_link_params){__VA_ARGS__}},                   \
    {                                                                                              \
        name "_out_of_order", out_of_order, NULL, NULL, &(ferry_link_params)                       \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        BOTH_ORDERS("tuned", .path = FERRY_PATH_AUTO, .flags = FERRY_LINK_ALLOW_IN_PLACE),
        BOTH_ORDERS("plain", .path = FERRY_PATH_PLAIN),
        BOTH_ORDERS("map", .path = FERRY_PATH_MAP),
        BOTH_ORDERS("map_gated", .path = FERRY_PATH_MAP, .flags = FERRY_LINK_ALLOW_GATING),
        BOTH_ORDERS("pinned", .path = FERRY_PATH_PINNED),
        BOTH_ORDERS("in_place", .path = FERRY_PATH_IN_PLACE),
        BOTH_ORDERS("in_place_gated", .path = FERRY_PATH_IN_PLACE,
                    .flags = FERRY_LINK_ALLOW_GATING),
        BOTH_ORDERS("staged", .path = FERRY_PATH_STAGED),
        BOTH_ORDERS("staged_gated", .path = FERRY_PATH_STAGED, .flags = FERRY_LINK_ALLOW_GATING),
        BOTH_ORDERS("staged_on_one_thread", .path = FERRY_PATH_STAGED, .max_threads = 1,
                    .flags = FERRY_LINK_ALLOW_GATING),
        BOTH_ORDERS("tuned_gated", .path = FERRY_PATH_AUTO, .flags = FERRY_LINK_ALLOW_GATING),
        cmocka_unit_test(a_buffers_own_storage_takes_the_zero_copy_path),
        cmocka_unit_test(rectangles_of_sub_buffers_work),
        cmocka_unit_test(sub_buffers_and_read_only_sources_work),
        cmocka_unit_test(a_buffer_that_the_host_cannot_read_is_written),
        cmocka_unit_test(a_transfer_many_times_the_default_ring_arrives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
