/* ferry_copy within a context, between contexts and between platforms. */
#include "support.h"

#include <pthread.h>

enum { STEPS = 60 };

#define SPACE (6 * FY_MIB + 77)

struct side {
    struct connection connection;
    cl_mem buffer;
    cl_kernel kernel;
    unsigned char *model;
};

static void fill_side(struct side *side, uint64_t seed)
{
    side->buffer = new_buffer(&side->connection, SPACE, seed);
    side->kernel = new_increment_kernel(&side->connection);
    side->model = new_pattern(SPACE, seed);
}

static void open_sides(struct side sides[2], const ferry_link_params *params)
{
    sides[0].connection = open_on(first_device, 0, params);
    sides[1].connection = open_on(second_device, 0, params);
    fill_side(&sides[0], 1);
    fill_side(&sides[1], 2);
}

static void verify_and_close(struct side sides[2])
{
    for (size_t i = 0; i < 2; i++) {
        OK(ferry_link_finish(sides[i].connection.link));
        assert_buffer_equals(&sides[i].connection, sides[i].buffer, sides[i].model, SPACE);
    }
    for (size_t i = 0; i < 2; i++) {
        OK(clReleaseKernel(sides[i].kernel));
        OK(clReleaseMemObject(sides[i].buffer));
        connection_close(&sides[i].connection);
        free(sides[i].model);
    }
}

/* Nothing but the order of the two queues holds the steps together. */
static void run_program(struct side sides[2], struct random random)
{
    uint64_t copied = 0;
    for (size_t step = 0; step < STEPS; step++) {
        size_t turn = random_below(&random, 2);
        struct side *from = turn ? &sides[1] : &sides[0];
        struct side *to = turn ? &sides[0] : &sides[1];
        size_t size = random_below(&random, 6) ? random_size(&random, SPACE) : SPACE;
        size_t from_offset = random_below(&random, SPACE - size + 1);
        size_t to_offset = random_below(&random, SPACE - size + 1);
        cl_event event = NULL;
        OK(ferry_copy(from->connection.link, from->buffer, to->connection.link, to->buffer,
                      random_below(&random, 4) == 0, from_offset, to_offset, size, 0, NULL,
                      step % 5 ? NULL : &event));
        memcpy(to->model + to_offset, from->model + from_offset, size);
        copied += size;

        size = fy_min(size, FY_MIB);
        OK(enqueue_increment(from->connection.queue, from->kernel, from->buffer, from_offset, size,
                             0, NULL, NULL));
        for (size_t i = 0; i < size; i++)
            from->model[from_offset + i]++;
        if (event)
            wait_and_release(event);
    }
    for (size_t i = 0; i < 2; i++)
        OK(ferry_link_finish(sides[i].connection.link));
    assert_int_equal(stats_of(sides[0].connection.link).copied_bytes +
                         stats_of(sides[1].connection.link).copied_bytes,
                     copied);
    verify_and_close(sides);
}

static void between_contexts(void **state)
{
    const ferry_link_params *params = *state;
    struct side sides[2];
    open_sides(sides, params);
    run_program(sides, random_start(params->path + 8 * params->flags));
}

static void between_queues_of_one_context(void **state)
{
    (void)state;
    struct side sides[2] = {{open_on(first_device, 0, NULL)}};
    sides[1].connection = open_beside(&sides[0].connection, 0);
    fill_side(&sides[0], 1);
    fill_side(&sides[1], 2);
    run_program(sides, random_start(100));
}

static void it_waits_for_events_of_both_contexts(void **state)
{
    (void)state;
    require_gates(second_device);
    struct side sides[2];
    open_sides(sides, NULL);
    for (size_t last = 0; last < 2; last++) {
        cl_event waits[] = {new_user_event(&sides[0].connection),
                            new_user_event(&sides[1].connection)};
        cl_event copied;
        OK(ferry_copy(sides[0].connection.link, sides[0].buffer, sides[1].connection.link,
                      sides[1].buffer, CL_FALSE, 0, 0, SPACE, 2, waits, &copied));
        OK(clSetUserEventStatus(waits[1 - last], CL_COMPLETE));
        let_things_run();
        assert_true(event_status(copied) > CL_COMPLETE);
        OK(clSetUserEventStatus(waits[last], CL_COMPLETE));
        wait_and_release(copied);
        wait_and_release(waits[0]);
        wait_and_release(waits[1]);
    }
    memcpy(sides[1].model, sides[0].model, SPACE);
    verify_and_close(sides);
}

struct crossing {
    struct side *from, *to;
    size_t offset;
    cl_int status;
};

static void *copy_repeatedly(void *argument)
{
    struct crossing *crossing = argument;
    for (size_t i = 0; i < 100 && crossing->status == CL_SUCCESS; i++)
        crossing->status =
            ferry_copy(crossing->from->connection.link, crossing->from->buffer,
                       crossing->to->connection.link, crossing->to->buffer, i % 3 == 0,
                       crossing->offset, crossing->offset, 1000, 0, NULL, NULL);
    return NULL;
}

static void opposite_copies_from_two_threads_do_not_deadlock(void **state)
{
    (void)state;
    struct side sides[2];
    open_sides(sides, NULL);
    struct crossing there = {&sides[0], &sides[1], 0};
    struct crossing back = {&sides[1], &sides[0], 1000};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, copy_repeatedly, &there), 0);
    copy_repeatedly(&back);
    pthread_join(thread, NULL);
    OK(there.status);
    OK(back.status);
    memcpy(sides[1].model, sides[0].model, 1000);
    memcpy(sides[0].model + 1000, sides[1].model + 1000, 1000);
    verify_and_close(sides);
}

#define BETWEEN_CONTEXTS(name, ...)                                                                \
    {                                                                                              \
        "between_contexts_" name, between_contexts, NULL, NULL, &(ferry_link_params)               \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        BETWEEN_CONTEXTS("tuned", .path = FERRY_PATH_AUTO),
        BETWEEN_CONTEXTS("staged", .path = FERRY_PATH_STAGED, .staging_budget_bytes = FY_MIB),
        BETWEEN_CONTEXTS("mapped", .path = FERRY_PATH_MAP),
        BETWEEN_CONTEXTS("unpinned", .path = FERRY_PATH_PLAIN),
        BETWEEN_CONTEXTS("without_gating", .flags = FERRY_LINK_NO_GATING),
        cmocka_unit_test(between_queues_of_one_context),
        cmocka_unit_test(it_waits_for_events_of_both_contexts),
        cmocka_unit_test(opposite_copies_from_two_threads_do_not_deadlock),
    };
    return RUN_BOTH_WAYS(tests);
}
