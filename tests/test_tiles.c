/* Shapes, boxes and tiles: what moves, what conflicts, and what a device must have room for. */
#include "boxes.h"
#include "lib/transfer/link.h"

enum { SIDE = 64, HALF = SIDE / 2, ROW_BYTES = SIDE * 4, STEPS = 10 };

static const ferry_shape square = {4, {SIDE, SIDE}};

struct scene {
    struct connection connections[2];
    ferry_link *links[2];
    cl_kernel kernels[2];
    struct grid grid;
};

static struct scene open_scene(ferry_shape shape, size_t budget_bytes)
{
    struct scene s = {.grid = grid_open(shape, 1, FERRY_BUFFER_NO_ZERO_COPY)};
    for (size_t i = 0; i < 2; i++) {
        s.connections[i] = open_on(i ? second_device : first_device, 0,
                                   &(ferry_link_params){.name = i ? "right" : "left",
                                                        .device_budget_bytes = budget_bytes});
        s.links[i] = s.connections[i].link;
        s.kernels[i] = new_change_kernel(&s.connections[i]);
    }
    return s;
}

static void close_scene(struct scene *s)
{
    grid_close(&s->grid);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(s->connections[i].link ? stats_of(s->links[i]).resident_bytes : 0, 0);
        OK(clReleaseKernel(s->kernels[i]));
        connection_close(&s->connections[i]);
    }
}

static uint64_t all_moved(const struct scene *s)
{
    ferry_buffer_stats stats = buffer_stats(s->grid.buffer);
    return stats.host_to_device_bytes + stats.device_to_host_bytes + stats.device_to_device_bytes;
}

static void of_a_split_by_columns_only_halos_move(void **state)
{
    (void)state;
    for (int is_tile = 0; is_tile < 2; is_tile++) {
        struct scene s = open_scene(square, 0);
        for (size_t step = 0; step < STEPS; step++) {
            uint64_t before = all_moved(&s);
            for (size_t i = 0; i < 2; i++)
                OK(change_on(s.links[i], s.kernels[i], &s.grid,
                             (ferry_box){{i * HALF, 0}, {HALF, SIDE}, {1, 0}}, is_tile, INCREMENT));
            assert_int_equal(all_moved(&s) - before, (step ? 0 : SIDE * ROW_BYTES) + 2 * SIDE * 4);
        }
        assert_int_equal(buffer_stats(s.grid.buffer).device_bytes,
                         2 * SIDE * (is_tile ? (HALF + 2) * 4 : ROW_BYTES));
        close_scene(&s);
    }
}

static void a_tile_is_compact_and_has_zeros_beyond_the_edges(void **state)
{
    (void)state;
    enum { TILE_BYTES = 6 * 7 * 4 * 3 };
    struct scene s = open_scene((ferry_shape){3, {10, 9, 8}, 37, 37 * 11}, TILE_BYTES);
    /* With room for one, each gets the memory of the last. */
    const size_t origins[][3] = {{3, 3, 3}, {0, 0, 0}, {6, 6, 6}, {3, 3, 3}, {6, 0, 3}};
    for (size_t i = 0; i < FY_COUNT(origins); i++) {
        ferry_box box = {{origins[i][0], origins[i][1], origins[i][2]}, {4, 3, 2}, {1, 2, 1}};
        OK(change_on(s.links[0], s.kernels[0], &s.grid, box, true, INCREMENT));
        assert_tile(&s.connections[0], &s.grid, box);
    }
    assert_int_equal(buffer_stats(s.grid.buffer).evictions, FY_COUNT(origins) - 1);
    close_scene(&s);
}

static void boxes_conflict_only_where_they_meet(void **state)
{
    (void)state;
    struct scene s = open_scene(square, 0);
    ferry_buffer *buffer = s.grid.buffer;
    ferry_hold holds[3];
    ferry_box left = {{0, 0}, {8, 16}};
    ferry_box right = {{8, 0}, {8, 16}};
    OK(ferry_buffer_acquire_box(buffer, s.links[0], FERRY_ACCESS_READ, &left, &holds[0], NULL));
    OK(ferry_buffer_acquire_box(buffer, s.links[0], FERRY_ACCESS_WRITE, &right, &holds[1], NULL));
    ferry_box below = {{8, 16}, {8, 4}, {0, 1}};
    FAILS(ferry_buffer_acquire_tile(buffer, s.links[1], FERRY_ACCESS_READ, &below, &holds[2], NULL),
          CL_INVALID_OPERATION,
          "cannot acquire elements (8-15, 16-19) and a halo for reading: link \"left\"");
    assert_non_null(strstr(ferry_last_error(), "buffer \"grid\": link \"right\""));
    assert_non_null(strstr(ferry_last_error(), "holds elements (8-15, 0-15) for writing"));

    /* An overwrite reads no halo. */
    OK(ferry_buffer_acquire_box(buffer, NULL, FERRY_ACCESS_OVERWRITE, &below, &holds[2], NULL));
    assert_ptr_equal(holds[2].host, s.grid.memory + 16 * ROW_BYTES + 8 * 4);
    for (size_t i = 0; i < FY_COUNT(holds); i++)
        OK(ferry_buffer_cancel(&holds[i]));
    close_scene(&s);
}

static void an_array_may_be_many_times_the_budget(void **state)
{
    (void)state;
    enum { TILE = 8, TILE_BYTES = (TILE + 2) * (TILE + 2) * 4, BUDGET = 5 * TILE_BYTES };
    struct scene s = open_scene(square, BUDGET);
    ferry_hold hold;
    FAILS(ferry_buffer_acquire(s.grid.buffer, s.links[0], FERRY_ACCESS_READ, 0, 1, &hold, NULL),
          CL_MEM_OBJECT_ALLOCATION_FAILURE, "budget");
    for (size_t i = 0; i < 2 * SIDE * SIDE / TILE / TILE; i++) {
        size_t link = i / 3 % 2;
        ferry_box box = {{i * TILE % SIDE, i * TILE / SIDE * TILE % SIDE}, {TILE, TILE}, {1, 1}};
        OK(change_on(s.links[link], s.kernels[link], &s.grid, box, true, INCREMENT));
        assert_in_range(stats_of(s.links[link]).resident_bytes, TILE_BYTES, BUDGET);
    }
    close_scene(&s);
}

static void a_tile_that_is_in_use_outlasts_finished_results(void **state)
{
    (void)state;
    struct scene s = open_scene(square, 3 * ROW_BYTES);
    for (size_t y = 1; y < 12; y++) {
        assert_tile(&s.connections[0], &s.grid, (ferry_box){{0, 0}, {SIDE, 1}});
        OK(change_on(s.links[0], s.kernels[0], &s.grid, (ferry_box){{0, y}, {SIDE, 1}}, true, 7));
    }
    assert_int_equal(buffer_stats(s.grid.buffer).host_to_device_bytes, ROW_BYTES);
    close_scene(&s);
}

static void a_result_that_is_being_summed_outlasts_its_inputs(void **state)
{
    (void)state;
    struct scene s = open_scene(square, 4 * ROW_BYTES);
    struct grid inputs = grid_open(square, 2, FERRY_BUFFER_NO_ZERO_COPY);
    for (size_t y = 0; y < 12; y++) {
        if (y % 4 == 0)
            OK(change_on(s.links[0], s.kernels[0], &s.grid, (ferry_box){{0, 0}, {SIDE, 1}}, true,
                         INCREMENT));
        assert_tile(&s.connections[0], &inputs, (ferry_box){{0, y}, {SIDE, 1}});
    }
    assert_int_equal(buffer_stats(s.grid.buffer).evictions, 0);
    assert_int_equal(buffer_stats(inputs.buffer).evictions, 9);
    grid_close(&inputs);
    close_scene(&s);
}

static void an_eviction_waits_for_no_later_command(void **state)
{
    (void)state;
    struct scene s = open_scene(square, 2 * ROW_BYTES);
    const struct connection *connection = &s.connections[0];
    /* There no wait ends while the queue has a command behind a user event. */
    if (connection->link->quirks.waiting_locks_queue) {
        close_scene(&s);
        skip();
    }
    for (size_t y = 0; y < 3; y++)
        assert_tile(connection, &s.grid, (ferry_box){{0, y}, {SIDE, 1}});
    /* One tile last served a hold, and the other a launch that found it valid. */
    assert_tile(connection, &s.grid, (ferry_box){{0, 1}, {SIDE, 1}});
    for (size_t i = 0; i < 2; i++)
        OK(change_on(s.links[0], s.kernels[0], &s.grid, (ferry_box){{0, 2}, {SIDE, 1}}, true,
                     INCREMENT));
    cl_event later = new_user_event(connection);
    OK(clEnqueueBarrierWithWaitList(connection->queue, 1, &later, NULL));
    ferry_hold holds[2];
    for (size_t i = 0; i < 2; i++)
        OK(ferry_buffer_acquire_tile(s.grid.buffer, s.links[0], FERRY_ACCESS_OVERWRITE,
                                     &(ferry_box){{0, 3 + i}, {SIDE, 1}}, &holds[i], NULL));
    assert_int_equal(buffer_stats(s.grid.buffer).evictions, 3);
    OK(clSetUserEventStatus(later, CL_COMPLETE));
    for (size_t i = 0; i < 2; i++)
        OK(ferry_buffer_cancel(&holds[i]));
    OK(clReleaseEvent(later));
    close_scene(&s);
}

static void a_prefetched_tile_does_not_move_again(void **state)
{
    (void)state;
    struct scene s = open_scene(square, 0);
    ferry_box box = {{4, 4}, {8, 8}, {1, 1}};
    OK(ferry_buffer_prefetch_tile(s.grid.buffer, s.links[0], &box));
    assert_int_equal(all_moved(&s), 10 * 10 * 4);
    OK(change_on(s.links[0], s.kernels[0], &s.grid, box, true, INCREMENT));
    assert_int_equal(all_moved(&s), 10 * 10 * 4);
    OK(ferry_buffer_prefetch_box(s.grid.buffer, NULL, &box));
    assert_int_equal(buffer_stats(s.grid.buffer).device_to_host_bytes, 8 * 8 * 4);
    close_scene(&s);
}

static void a_window_may_slide_over_its_own_past(void **state)
{
    (void)state;
    struct scene s = open_scene((ferry_shape){1, {400}}, 0);
    for (size_t x = 0; x < 150; x++)
        OK(change_on(s.links[0], s.kernels[0], &s.grid, (ferry_box){{x}, {200}}, true, INCREMENT));
    assert_int_equal(buffer_stats(s.grid.buffer).host_to_device_bytes, 200 + 149);
    assert_tile(&s.connections[1], &s.grid, (ferry_box){{0}, {399}});
    close_scene(&s);
}

static void closing_a_link_saves_all_its_tiles(void **state)
{
    (void)state;
    struct scene s = open_scene(square, 0);
    for (size_t i = 0; i < 150; i++)
        OK(change_on(s.links[0], s.kernels[0], &s.grid,
                     (ferry_box){{i % 16 * 4, i / 16 * 4}, {4, 3}}, true, (int)i));
    OK(ferry_link_try_destroy(s.links[0]));
    s.connections[0].link = NULL;
    assert_int_equal(buffer_stats(s.grid.buffer).device_copies, 0);
    close_scene(&s);
}

static void a_range_of_a_shaped_array_keeps_the_rest_of_its_rows(void **state)
{
    (void)state;
    struct scene s = open_scene((ferry_shape){2, {10, 6}, 32}, 0);
    OK(change_on(s.links[0], s.kernels[0], &s.grid, (ferry_box){{0, 0}, {10, 6}}, false, 9));
    ferry_hold hold;
    OK(ferry_buffer_acquire_host(s.grid.buffer, FERRY_ACCESS_OVERWRITE, 32 + 5, 32, &hold));
    memset(hold.host, 3, 32);
    memset(s.grid.model + 32 + 5, 3, 32);
    OK(ferry_buffer_release(&hold, NULL));
    FAILS(ferry_buffer_acquire_host(s.grid.buffer, FERRY_ACCESS_READ, 20, 12, &hold),
          CL_INVALID_VALUE, "all padding");
    close_scene(&s);
}

static void a_device_allocates_the_padding_of_the_last_slice(void **state)
{
    (void)state;
    struct connection connection = open_on(first_device, 0, NULL);
    ferry_buffer *buffer;
    ferry_hold hold;
    size_t bytes;
    OK(ferry_buffer_create_shaped(&(ferry_shape){2, {10, 6, 2}, 32, 256},
                                  &(ferry_buffer_params){.flags = FERRY_BUFFER_NO_ZERO_COPY},
                                  &buffer));
    OK(ferry_buffer_acquire(buffer, connection.link, FERRY_ACCESS_OVERWRITE, 0, FERRY_TO_END, &hold,
                            NULL));
    OK(clGetMemObjectInfo(hold.mem, CL_MEM_SIZE, sizeof bytes, &bytes, NULL));
    assert_int_equal(bytes, 512);
    OK(ferry_buffer_release(&hold, NULL));
    OK(ferry_buffer_destroy(buffer));
    close_with_nothing_resident(&connection);
}

static void bad_shapes_and_boxes_are_named(void **state)
{
    (void)state;
    const struct {
        ferry_shape shape;
        cl_int status;
        const char *text;
    } shapes[] = {
        {{0, {4}}, CL_INVALID_BUFFER_SIZE, "of 0 bytes is empty"},
        {{1, {4, 0, 4}}, CL_INVALID_BUFFER_SIZE, "4 x 0 x 4 elements"},
        {{8, {SIZE_MAX / 4}}, CL_INVALID_BUFFER_SIZE, "too large"},
        {{1, {1 << 30, 1 << 30, 1 << 30}}, CL_INVALID_BUFFER_SIZE, "too large"},
        {{4, {4, 4}, 15}, CL_INVALID_VALUE, "row_pitch is 15, less than a row of 16"},
        {{4, {4, 4, 4}, 16, 48}, CL_INVALID_VALUE, "slice_pitch is 48"},
        {{4, {4, 4, 4}, 16, 65}, CL_INVALID_VALUE, "4 whole rows"},
    };
    ferry_buffer *buffer;
    for (size_t i = 0; i < FY_COUNT(shapes); i++)
        FAILS(ferry_buffer_create_shaped(&shapes[i].shape, NULL, &buffer), shapes[i].status,
              shapes[i].text);
    FAILS(ferry_buffer_create_shaped(NULL, NULL, &buffer), CL_INVALID_VALUE, "shape is NULL");

    struct scene s = open_scene(square, 0);
    ferry_shape shape;
    OK(ferry_buffer_get_shape(s.grid.buffer, &shape));
    assert_memory_equal(&shape, &s.grid.shape, sizeof shape);
    const struct {
        ferry_box box;
        cl_int status;
        const char *text;
    } boxes[] = {
        {{{60, 0}, {5, 1}}, CL_INVALID_VALUE, "5 elements from 60 along x, where the array has 64"},
        {{{0, SIZE_MAX}, {1, 2}}, CL_INVALID_VALUE, "along y"},
        {{{0, 0, 1}, {1, 1}}, CL_INVALID_VALUE, "along z, where the array has 1"},
        {{{0, 0}, {4}}, CL_INVALID_VALUE, "4 x 0 x 0 elements is empty"},
        {{{0, 0}, {1, 1}, {SIZE_MAX / 2}}, CL_INVALID_BUFFER_SIZE, "too large"},
    };
    ferry_hold hold;
    for (size_t i = 0; i < FY_COUNT(boxes); i++)
        FAILS(ferry_buffer_acquire_tile(s.grid.buffer, s.links[0], FERRY_ACCESS_READ, &boxes[i].box,
                                        &hold, NULL),
              boxes[i].status, boxes[i].text);
    FAILS(ferry_buffer_prefetch_box(s.grid.buffer, NULL, NULL), CL_INVALID_VALUE, "box is NULL");
    FAILS(ferry_buffer_prefetch_tile(s.grid.buffer, NULL, &(ferry_box){{0}, {1, 1}}),
          CL_INVALID_COMMAND_QUEUE, "link is NULL");
    close_scene(&s);
}

static void assert_copied_because(struct connection *connection, ferry_buffer *buffer,
                                  const char *text)
{
    OK(ferry_buffer_prefetch(buffer, connection->link, 0, FERRY_TO_END));
    ferry_buffer_stats stats = buffer_stats(buffer);
    assert_int_equal(stats.device_copies, *text != '\0');
    if (*text ? !strstr(stats.why_copied, text) : *stats.why_copied)
        fail_msg("the reason is \"%s\"", stats.why_copied);
}

static void the_statistics_say_why_memory_was_not_shared(void **state)
{
    (void)state;
    struct connection first = open_on(first_device, 0, &(ferry_link_params){.name = "first"});
    if (!first.link->device->shares_host_memory) {
        connection_close(&first);
        skip();
    }
    struct connection second = open_on(first_device, 0, NULL);
    struct grid grid = grid_open(square, 1, 0);
    assert_copied_because(&first, grid.buffer, "");
    assert_copied_because(&second, grid.buffer, "link \"first\"");
    OK(ferry_buffer_destroy(grid.buffer));

    OK(ferry_buffer_adopt(grid.memory + 16, 1024, NULL, &grid.buffer));
    assert_copied_because(&first, grid.buffer, "aligned to 16 bytes");
    OK(ferry_buffer_destroy(grid.buffer));
    OK(ferry_buffer_adopt(grid.memory + 16, 1024,
                          &(ferry_buffer_params){.kernel_alignment_bytes = 16}, &grid.buffer));
    assert_copied_because(&first, grid.buffer, "");
    grid_close(&grid);

    grid = grid_open(square, 1, FERRY_BUFFER_NO_ZERO_COPY);
    assert_copied_because(&first, grid.buffer, "FERRY_BUFFER_NO_ZERO_COPY");
    grid_close(&grid);
    connection_close(&first);
    connection_close(&second);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(of_a_split_by_columns_only_halos_move),
        cmocka_unit_test(a_tile_is_compact_and_has_zeros_beyond_the_edges),
        cmocka_unit_test(boxes_conflict_only_where_they_meet),
        cmocka_unit_test(an_array_may_be_many_times_the_budget),
        cmocka_unit_test(a_tile_that_is_in_use_outlasts_finished_results),
        cmocka_unit_test(a_result_that_is_being_summed_outlasts_its_inputs),
        cmocka_unit_test(an_eviction_waits_for_no_later_command),
        cmocka_unit_test(a_prefetched_tile_does_not_move_again),
        cmocka_unit_test(a_window_may_slide_over_its_own_past),
        cmocka_unit_test(closing_a_link_saves_all_its_tiles),
        cmocka_unit_test(a_range_of_a_shaped_array_keeps_the_rest_of_its_rows),
        cmocka_unit_test(a_device_allocates_the_padding_of_the_last_slice),
        cmocka_unit_test(bad_shapes_and_boxes_are_named),
        cmocka_unit_test(the_statistics_say_why_memory_was_not_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
