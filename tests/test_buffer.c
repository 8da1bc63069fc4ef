/* Coherent buffers: what moves, what blocks, what is refused, and what is kept. */
#include "buffers.h"
#include "lib/transfer/link.h"

#define SIZE (3 * FY_MIB)

struct scene {
    struct connection a, b;
    cl_kernel on_a, on_b;
    ferry_buffer *buffer;
    unsigned char *model;
};

static struct scene open_scene(uint64_t flags, ferry_link_params params)
{
    struct scene scene = {.b = open_on(second_device, 0, &params)};
    params.name = "left";
    scene.a = open_on(first_device, 0, &params);
    scene.on_a = new_increment_kernel(&scene.a);
    scene.on_b = new_increment_kernel(&scene.b);
    scene.buffer = new_coherent(SIZE, 1, flags);
    scene.model = new_pattern(SIZE, 1);
    return scene;
}

static struct scene open_separate(void)
{
    return open_scene(FERRY_BUFFER_NO_ZERO_COPY, (ferry_link_params){0});
}

static void close_scene(struct scene *scene)
{
    assert_on_host(scene->buffer, scene->model, SIZE);
    OK(ferry_buffer_destroy(scene->buffer));
    assert_int_equal(stats_of(scene->b.link).resident_bytes, 0);
    OK(clReleaseKernel(scene->on_a));
    OK(clReleaseKernel(scene->on_b));
    connection_close(&scene->a);
    connection_close(&scene->b);
    free(scene->model);
}

static void change_on_host(struct scene *scene, size_t offset, size_t size)
{
    ferry_hold hold;
    OK(ferry_buffer_acquire_host(scene->buffer, FERRY_ACCESS_OVERWRITE, offset, size, &hold));
    pattern_fill(hold.host, size, offset + 5);
    pattern_fill(scene->model + offset, size, offset + 5);
    OK(ferry_buffer_release(&hold, NULL));
}

static void only_stale_bytes_move(void **state)
{
    (void)state;
    struct scene s = open_separate();
    increment_on(&s.a, s.on_a, s.buffer, 100, 1000, s.model);
    assert_int_equal(bytes_moved(s.buffer, NULL, s.a.link), 1000);
    assert_on_link(&s.a, s.buffer, s.model, SIZE);
    assert_on_link(&s.a, s.buffer, s.model, SIZE);
    assert_int_equal(bytes_moved(s.buffer, NULL, s.a.link), SIZE);

    assert_on_link(&s.b, s.buffer, s.model, SIZE);
    assert_int_equal(bytes_moved(s.buffer, s.a.link, s.b.link), 1000);
    assert_int_equal(bytes_moved(s.buffer, NULL, s.b.link), SIZE - 1000);

    for (size_t i = 0; i < 600; i++)
        change_on_host(&s, 500 + i * 5000, 7);
    assert_on_link(&s.a, s.buffer, s.model, SIZE);
    assert_int_equal(bytes_moved(s.buffer, NULL, s.a.link), SIZE + 600 * 7);

    assert_on_host(s.buffer, s.model, SIZE);
    ferry_buffer_stats stats = buffer_stats(s.buffer);
    assert_int_equal(stats.device_to_host_bytes, 1000 - 7);
    assert_int_equal(stats.device_to_device_bytes, 1000);
    assert_int_equal(stats.device_copies, 2);
    close_scene(&s);
}

static void overwriting_fetches_nothing_and_cancelling_keeps_everything(void **state)
{
    (void)state;
    struct scene s = open_separate();
    ferry_hold hold;
    increment_on(&s.b, s.on_b, s.buffer, 0, SIZE / 2, s.model);
    OK(ferry_buffer_acquire(s.buffer, s.a.link, FERRY_ACCESS_OVERWRITE, 0, FERRY_TO_END, &hold,
                            NULL));
    OK(ferry_buffer_cancel(&hold));
    OK(ferry_buffer_acquire(s.buffer, s.a.link, FERRY_ACCESS_OVERWRITE, 16, 64, &hold, NULL));
    OK(clEnqueueFillBuffer(s.a.queue, hold.mem, "x", 1, 16, 64, 0, NULL, NULL));
    OK(ferry_buffer_release(&hold, NULL));
    memset(s.model + 16, 'x', 64);
    assert_int_equal(
        bytes_moved(s.buffer, NULL, s.a.link) + bytes_moved(s.buffer, s.b.link, s.a.link), 0);
    close_scene(&s);
}

static void acquiring_on_a_link_does_not_wait_for_the_writer(void **state)
{
    (void)state;
    require_gates(second_device);
    struct scene s = open_separate();
    ferry_hold hold;
    cl_event gate = new_user_event(&s.a);
    cl_event written;
    cl_event ready;
    OK(ferry_buffer_acquire(s.buffer, s.a.link, FERRY_ACCESS_WRITE, 0, SIZE, &hold, NULL));
    OK(enqueue_increment(s.a.queue, s.on_a, hold.mem, 0, SIZE, 1, &gate, &written));
    OK(ferry_buffer_release(&hold, written));
    OK(clReleaseEvent(written));
    for (size_t i = 0; i < SIZE; i++)
        s.model[i]++;

    OK(ferry_buffer_acquire(s.buffer, s.b.link, FERRY_ACCESS_READ, 0, SIZE, &hold, &ready));
    OK(ferry_buffer_prefetch(s.buffer, NULL, 0, SIZE));
    let_things_run();
    assert_true(event_status(ready) > CL_COMPLETE);
    set_and_release(gate, CL_COMPLETE);
    wait_and_release(ready);
    assert_buffer_equals(&s.b, hold.mem, s.model, SIZE);
    OK(ferry_buffer_release(&hold, NULL));
    close_scene(&s);
}

/* Nothing tells the host to wait here but the device's unfinished read of the same memory. */
static void the_host_does_not_overwrite_what_a_device_has_yet_to_read(void **state)
{
    (void)state;
    struct scene s = open_scene(0, (ferry_link_params){0});
    unsigned char *seen = allocate(SIZE);
    for (size_t round = 0; round < 4; round++) {
        ferry_hold hold;
        cl_event read;
        unsigned char *before = memcpy(allocate(SIZE), s.model, SIZE);
        OK(ferry_buffer_acquire(s.buffer, s.a.link, FERRY_ACCESS_READ, 0, SIZE, &hold, NULL));
        OK(clEnqueueReadBuffer(s.a.queue, hold.mem, CL_FALSE, 0, SIZE, seen, 0, NULL, &read));
        OK(ferry_buffer_release(&hold, round % 2 ? read : NULL));
        change_on_host(&s, round, SIZE - round);
        wait_and_release(read);
        assert_same_bytes(seen, before, SIZE);
        free(before);
    }
    free(seen);
    close_scene(&s);
}

static bool is_laid_over_host_memory(const struct connection *connection, ferry_buffer *buffer)
{
    ferry_hold hold;
    cl_mem_flags flags;
    OK(ferry_buffer_acquire(buffer, connection->link, FERRY_ACCESS_READ, 0, 1, &hold, NULL));
    OK(clGetMemObjectInfo(hold.mem, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    OK(ferry_buffer_release(&hold, NULL));
    return flags & CL_MEM_USE_HOST_PTR;
}

static void one_context_at_most_works_in_the_hosts_memory(void **state)
{
    (void)state;
    struct scene s = open_scene(0, (ferry_link_params){0});
    bool shares = s.a.link->device->shares_host_memory;
    increment_on(&s.a, s.on_a, s.buffer, 0, SIZE, s.model);
    assert_on_host(s.buffer, s.model, SIZE);
    ferry_buffer_stats stats = buffer_stats(s.buffer);
    assert_int_equal(stats.host_to_device_bytes + stats.device_to_host_bytes,
                     shares ? 0 : 2 * SIZE);
    assert_int_equal(is_laid_over_host_memory(&s.a, s.buffer), shares);
    assert_int_equal(is_laid_over_host_memory(&s.b, s.buffer),
                     !shares && s.b.link->device->shares_host_memory);

    /* The host and a kernel may work on different ranges at once, shared memory or not. */
    ferry_hold hold;
    OK(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_WRITE, 0, 100, &hold));
    increment_on(&s.a, s.on_a, s.buffer, 100, SIZE - 100, s.model);
    memset(hold.host, 7, 100);
    memset(s.model, 7, 100);
    OK(ferry_buffer_release(&hold, NULL));
    assert_on_link(&s.b, s.buffer, s.model, SIZE);
    close_scene(&s);
}

static void a_retained_object_outlives_its_buffer(void **state)
{
    (void)state;
    struct scene s = open_scene(0, (ferry_link_params){0});
    ferry_buffer *buffer = new_coherent(SIZE, 2, 0);
    ferry_hold hold;
    OK(ferry_buffer_acquire(buffer, s.a.link, FERRY_ACCESS_READ, 0, FERRY_TO_END, &hold, NULL));
    cl_mem kept = hold.mem;
    OK(clRetainMemObject(kept));
    OK(ferry_buffer_release(&hold, NULL));
    OK(ferry_buffer_destroy(buffer));
    assert_buffer_has_pattern(&s.a, kept, SIZE, 2);
    OK(clReleaseMemObject(kept));
    close_scene(&s);
}

static void adopted_memory_is_current_after_destroying(void **state)
{
    (void)state;
    struct scene s = open_separate();
    unsigned char *block = aligned_alloc(FY_PAGE_BYTES, SIZE + FY_PAGE_BYTES);
    const size_t alignments[] = {0, 4};
    for (size_t i = 0; i < FY_COUNT(alignments); i++) {
        ferry_buffer *adopted;
        ferry_buffer *twice;
        unsigned char *memory = block + 4;
        unsigned char *model = new_pattern(SIZE, 2);
        pattern_fill(memory, SIZE, 2);
        ferry_buffer_params params = {.name = "mine", .kernel_alignment_bytes = alignments[i]};
        OK(ferry_buffer_adopt(memory, SIZE, &params, &adopted));
        FAILS(ferry_buffer_adopt(memory + 10, 1, NULL, &twice), CL_INVALID_OPERATION,
              "buffer \"mine\"");
        increment_on(&s.a, s.on_a, adopted, 1, SIZE - 2, model);
        assert_int_equal(is_laid_over_host_memory(&s.a, adopted),
                         alignments[i] && s.a.link->device->shares_host_memory);
        increment_on(&s.b, s.on_b, adopted, 0, 50, model);
        OK(ferry_buffer_destroy(adopted));
        assert_same_bytes(memory, model, SIZE);
        free(model);
    }
    free(block);
    close_scene(&s);
}

static void prefetch_moves_early_and_invalidate_not_at_all(void **state)
{
    (void)state;
    struct scene s = open_separate();
    OK(ferry_buffer_prefetch(s.buffer, s.a.link, 0, FERRY_TO_END));
    assert_int_equal(bytes_moved(s.buffer, NULL, s.a.link), SIZE);
    increment_on(&s.a, s.on_a, s.buffer, 0, 1000, s.model);
    increment_on(&s.a, s.on_a, s.buffer, 1000, 500, NULL);
    assert_int_equal(bytes_moved(s.buffer, NULL, s.a.link), SIZE);

    OK(ferry_buffer_invalidate(s.buffer, 1000, FERRY_TO_END));
    assert_on_host(s.buffer, s.model, SIZE);
    assert_int_equal(bytes_moved(s.buffer, s.a.link, NULL), 1000);
    assert_on_link(&s.a, s.buffer, s.model, SIZE);
    close_scene(&s);
}

static void misuse_names_the_buffer_and_the_holder(void **state)
{
    (void)state;
    struct scene s = open_separate();
    ferry_hold reader;
    ferry_hold other;
    OK(ferry_buffer_acquire(s.buffer, s.a.link, FERRY_ACCESS_READ, 10, 20, &reader, NULL));
    FAILS(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_WRITE, 29, 2, &other),
          CL_INVALID_OPERATION,
          "buffer \"data\": the host cannot acquire bytes 29-30 for writing: link \"left\"");
    FAILS(ferry_buffer_invalidate(s.buffer, 0, 11), CL_INVALID_OPERATION,
          "holds bytes 10-29 for reading, acquired on this thread");
    FAILS(ferry_buffer_destroy(s.buffer), CL_INVALID_OPERATION,
          "cannot be destroyed: link \"left\"");
    FAILS(ferry_link_try_destroy(s.a.link), CL_INVALID_OPERATION,
          "buffer \"data\": cannot close the link");
    OK(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_READ, 0, 20, &other));
    OK(ferry_buffer_release(&other, NULL));
    FAILS(ferry_buffer_release(&other, NULL), CL_INVALID_VALUE, "released already");

    cl_event foreign = new_user_event(&s.b);
    OK(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_WRITE, 30, 1, &other));
    FAILS(ferry_buffer_prefetch(s.buffer, s.b.link, 0, 31), CL_INVALID_OPERATION, "the host holds");
    FAILS(ferry_buffer_release(&reader, foreign), CL_INVALID_CONTEXT, "link \"left\"");
    FAILS(ferry_buffer_release(&other, foreign), CL_INVALID_VALUE, "host hold");
    set_and_release(foreign, CL_COMPLETE);
    OK(ferry_buffer_release(&reader, NULL));
    OK(ferry_buffer_release(&other, NULL));

    FAILS(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_READ, 1, SIZE, &other), CL_INVALID_VALUE,
          "buffer \"data\": 3145728 bytes at offset 1 pass the end");
    FAILS(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_READ, SIZE, FERRY_TO_END, &other),
          CL_INVALID_VALUE, "past the end");
    FAILS(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_READ, 0, 0, &other), CL_INVALID_VALUE,
          "empty");
    FAILS(ferry_buffer_acquire_host(s.buffer, 0, 0, 1, &other), CL_INVALID_VALUE, "ferry_access");
    FAILS(ferry_buffer_create(0, NULL, &s.buffer), CL_INVALID_BUFFER_SIZE, "0 bytes");
    FAILS(ferry_buffer_release(&(ferry_hold){0}, NULL), CL_INVALID_VALUE, "never acquired");
    close_scene(&s);
}

static void links_of_one_context_share_a_copy_unless_both_hold_it_to_write(void **state)
{
    (void)state;
    struct scene s = open_separate();
    struct connection beside = open_beside(&s.a, 0);
    increment_on(&s.a, s.on_a, s.buffer, 0, SIZE, s.model);
    increment_on(&beside, s.on_a, s.buffer, 0, SIZE, s.model);
    assert_int_equal(buffer_stats(s.buffer).device_copies, 1);
    assert_int_equal(buffer_stats(s.buffer).device_to_device_bytes, 0);

    ferry_hold first;
    OK(ferry_buffer_acquire(s.buffer, s.a.link, FERRY_ACCESS_WRITE, 0, 10, &first, NULL));
    increment_on(&beside, s.on_a, s.buffer, 10, 90, s.model);
    OK(ferry_buffer_release(&first, NULL));
    assert_int_equal(buffer_stats(s.buffer).device_copies, 2);
    assert_int_equal(buffer_stats(s.buffer).device_to_device_bytes, 90);

    connection_close(&beside);
    assert_on_link(&s.a, s.buffer, s.model, SIZE);
    assert_int_equal(buffer_stats(s.buffer).device_to_host_bytes, 0);
    close_scene(&s);
}

static void closing_a_link_saves_what_only_it_holds(void **state)
{
    (void)state;
    for (uint64_t flags = 0; flags <= FERRY_BUFFER_NO_ZERO_COPY; flags++) {
        struct scene s = open_scene(flags, (ferry_link_params){0});
        increment_on(&s.a, s.on_a, s.buffer, 0, 3000, s.model);
        increment_on(&s.b, s.on_b, s.buffer, 2000, 5000, s.model);
        OK(ferry_link_try_destroy(s.a.link));
        s.a.link = NULL;
        if (flags)
            assert_int_equal(buffer_stats(s.buffer).device_to_host_bytes, 2000);
        assert_on_link(&s.b, s.buffer, s.model, SIZE);
        close_scene(&s);
    }
}

static void under_pressure_clean_copies_go_first_and_dirty_ones_are_saved(void **state)
{
    (void)state;
    struct scene s =
        open_scene(FERRY_BUFFER_NO_ZERO_COPY, (ferry_link_params){.device_budget_bytes = 2 * SIZE});
    ferry_buffer *clean = new_coherent(SIZE, 2, FERRY_BUFFER_NO_ZERO_COPY);
    ferry_buffer *third = new_coherent(SIZE, 3, FERRY_BUFFER_NO_ZERO_COPY);
    ferry_buffer *huge = new_coherent(2 * SIZE + 1, 4, FERRY_BUFFER_NO_ZERO_COPY);
    ferry_hold holds[3];
    increment_on(&s.a, s.on_a, s.buffer, 5, 1000, s.model);
    OK(ferry_buffer_prefetch(clean, s.a.link, 0, SIZE));
    OK(ferry_buffer_acquire(third, s.a.link, FERRY_ACCESS_READ, 0, SIZE, &holds[0], NULL));
    assert_int_equal(buffer_stats(clean).evictions, 1);
    assert_int_equal(buffer_stats(s.buffer).evictions, 0);

    OK(ferry_buffer_acquire(clean, s.a.link, FERRY_ACCESS_READ, 0, SIZE, &holds[1], NULL));
    assert_int_equal(buffer_stats(s.buffer).evictions, 1);
    assert_int_equal(buffer_stats(s.buffer).device_to_host_bytes, 1000);
    assert_int_equal(stats_of(s.a.link).resident_bytes, 2 * SIZE);
    assert_buffer_has_pattern(&s.a, holds[1].mem, SIZE, 2);

    FAILS(ferry_buffer_acquire(s.buffer, s.a.link, FERRY_ACCESS_READ, 0, 1, &holds[2], NULL),
          CL_MEM_OBJECT_ALLOCATION_FAILURE, "do not fit the budget of 6291456 on link \"left\"");
    for (size_t i = 0; i < 2; i++)
        OK(ferry_buffer_release(&holds[i], NULL));
    FAILS(ferry_buffer_prefetch(huge, s.a.link, 0, 1), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "one buffer");
    assert_int_equal(stats_of(s.a.link).resident_bytes, 2 * SIZE);
    OK(ferry_buffer_destroy(clean));
    OK(ferry_buffer_destroy(third));
    OK(ferry_buffer_destroy(huge));
    close_scene(&s);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_stale_bytes_move),
        cmocka_unit_test(overwriting_fetches_nothing_and_cancelling_keeps_everything),
        cmocka_unit_test(acquiring_on_a_link_does_not_wait_for_the_writer),
        cmocka_unit_test(the_host_does_not_overwrite_what_a_device_has_yet_to_read),
        cmocka_unit_test(one_context_at_most_works_in_the_hosts_memory),
        cmocka_unit_test(a_retained_object_outlives_its_buffer),
        cmocka_unit_test(adopted_memory_is_current_after_destroying),
        cmocka_unit_test(prefetch_moves_early_and_invalidate_not_at_all),
        cmocka_unit_test(misuse_names_the_buffer_and_the_holder),
        cmocka_unit_test(links_of_one_context_share_a_copy_unless_both_hold_it_to_write),
        cmocka_unit_test(closing_a_link_saves_what_only_it_holds),
        cmocka_unit_test(under_pressure_clean_copies_go_first_and_dirty_ones_are_saved),
    };
    return RUN_BOTH_WAYS(tests);
}
