/* A failed transfer or kernel leaves the last good copy, and never passes for success. */
#include "buffers.h"
#include "faulty_driver.h"

#define SIZE (2 * FY_MIB + 9)

struct scene {
    struct connection a, b;
    cl_kernel on_a, on_b;
    ferry_buffer *buffer;
    unsigned char *model;
};

/* Only the first link has the newest bytes. */
static void renew_buffer(struct scene *scene)
{
    OK(ferry_buffer_destroy(scene->buffer));
    scene->buffer = new_coherent(SIZE, 1, FERRY_BUFFER_NO_ZERO_COPY);
    pattern_fill(scene->model, SIZE, 1);
    increment_on(&scene->a, scene->on_a, scene->buffer, 0, SIZE, scene->model);
    OK(ferry_link_finish(scene->a.link));
}

static struct scene open_scene(void)
{
    const struct fy_driver *driver = faulty_driver();
    ferry_link_params params = {.path = FERRY_PATH_STAGED, .staging_budget_bytes = 2 * FY_MIB};
    struct scene scene = {open_with(driver, first_device, &params),
                          open_with(driver, second_device, &params), .model = allocate(SIZE)};
    scene.on_a = new_increment_kernel(&scene.a);
    scene.on_b = new_increment_kernel(&scene.b);
    renew_buffer(&scene);
    return scene;
}

static void close_scene(struct scene *scene)
{
    assert_on_host(scene->buffer, scene->model, SIZE);
    OK(ferry_buffer_destroy(scene->buffer));
    OK(clReleaseKernel(scene->on_a));
    OK(clReleaseKernel(scene->on_b));
    connection_close(&scene->a);
    connection_close(&scene->b);
    free(scene->model);
    assert_int_equal(faults.references, 0);
}

static void a_failed_download_can_be_tried_again(void **state)
{
    (void)state;
    struct scene s = open_scene();
    ferry_hold hold;
    faults.fail_command = 2;
    FAILS(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_WRITE, 0, SIZE, &hold),
          CL_OUT_OF_RESOURCES, "buffer \"data\": ");
    close_scene(&s);
}

static void a_failed_prefetch_costs_only_another_move(void **state)
{
    (void)state;
    struct scene s = open_scene();
    faults.fail_command = 2;
    OK(ferry_buffer_prefetch(s.buffer, s.b.link, 0, SIZE));
    FAILS(ferry_link_finish(s.b.link), CL_OUT_OF_RESOURCES, "ended with");
    assert_on_link(&s.b, s.buffer, s.model, SIZE);
    assert_int_equal(buffer_stats(s.buffer).failures, 1);
    close_scene(&s);
}

/* Holds the first link's queue, so that what follows is scheduled before anything fails. */
static cl_event hold_up_source(struct scene *scene)
{
    cl_event gate = new_user_event(&scene->a);
    OK(clEnqueueMarkerWithWaitList(scene->a.queue, 1, &gate, NULL));
    increment_on(&scene->a, scene->on_a, scene->buffer, 0, SIZE, scene->model);
    return gate;
}

static void a_write_whose_input_never_came_is_undone_and_reported(void **state)
{
    (void)state;
    require_gates(second_device);
    struct scene s = open_scene();
    ferry_hold hold;
    cl_event ready;
    cl_event gate = hold_up_source(&s);
    OK(ferry_buffer_acquire(s.buffer, s.b.link, FERRY_ACCESS_WRITE, 0, SIZE, &hold, &ready));
    OK(ferry_buffer_release(&hold, NULL));
    faults.fail_command = 3;
    set_and_release(gate, CL_COMPLETE);
    assert_int_equal(clWaitForEvents(1, &ready), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    faulty_driver()->clReleaseEvent(ready);

    FAILS(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_READ, 0, 1, &hold),
          CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "buffer \"data\": a write within bytes 0-");
    close_scene(&s);
}

static void results_computed_from_a_failed_input_are_not_handed_out(void **state)
{
    (void)state;
    require_gates(second_device);
    struct scene s = open_scene();
    ferry_buffer *result = new_coherent(100, 2, FERRY_BUFFER_NO_ZERO_COPY);
    ferry_hold hold;
    increment_on(&s.b, s.on_b, result, 0, 100, NULL);
    OK(ferry_link_finish(s.b.link));
    cl_event ready;
    cl_event gate = hold_up_source(&s);
    OK(ferry_buffer_acquire(s.buffer, s.b.link, FERRY_ACCESS_READ, 0, SIZE, &hold, &ready));
    OK(ferry_buffer_release(&hold, NULL));
    faults.fail_command = 1;
    set_and_release(gate, CL_COMPLETE);
    assert_int_not_equal(clWaitForEvents(1, &ready), CL_SUCCESS);
    faulty_driver()->clReleaseEvent(ready);

    FAILS(ferry_buffer_acquire_host(result, FERRY_ACCESS_READ, 0, 100, &hold),
          CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "ferry_link_finish");
    FAILS(ferry_link_finish(s.b.link), CL_OUT_OF_RESOURCES, "ended with");
    OK(ferry_buffer_acquire_host(result, FERRY_ACCESS_READ, 0, 100, &hold));
    OK(ferry_buffer_release(&hold, NULL));
    OK(ferry_buffer_destroy(result));
    close_scene(&s);
}

static void a_failed_kernel_leaves_the_copy_that_it_replaced(void **state)
{
    (void)state;
    struct scene s = open_scene();
    ferry_hold hold;
    cl_event kernel = new_user_event(&s.b);
    OK(ferry_buffer_acquire(s.buffer, s.b.link, FERRY_ACCESS_OVERWRITE, 10, 90, &hold, NULL));
    OK(ferry_buffer_release(&hold, kernel));
    set_and_release(kernel, CL_OUT_OF_RESOURCES);
    FAILS(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_READ, 0, SIZE, &hold),
          CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "was lost");
    close_scene(&s);
}

static void a_link_that_cannot_save_stays_open(void **state)
{
    (void)state;
    struct scene s = open_scene();
    faults.fail_command = 1;
    FAILS(ferry_link_try_destroy(s.a.link), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
          "could not be saved");
    OK(ferry_link_try_destroy(s.a.link));
    s.a.link = NULL;
    close_scene(&s);
}

static void when_the_driver_refuses_memory_copies_are_evicted(void **state)
{
    (void)state;
    struct scene s = open_scene();
    faults.device_memory_bytes = SIZE;
    renew_buffer(&s);
    ferry_buffer *other = new_coherent(SIZE, 1, FERRY_BUFFER_NO_ZERO_COPY);
    increment_on(&s.a, s.on_a, other, 0, 1, NULL);
    assert_int_equal(buffer_stats(s.buffer).evictions, 1);
    OK(ferry_buffer_destroy(other));
    close_scene(&s);
}

static void every_refused_call_keeps_the_data(void **state)
{
    (void)state;
    struct scene s = open_scene();
    size_t failures = 0;
    for (long nth = 1, struck = true; struck; nth++) {
        ferry_hold hold;
        renew_buffer(&s);
        faults.refuse_call = nth;
        cl_int status =
            ferry_buffer_acquire(s.buffer, s.b.link, FERRY_ACCESS_READ, 0, SIZE, &hold, NULL);
        if (status == CL_SUCCESS)
            OK(ferry_buffer_release(&hold, NULL));
        failures += (ferry_link_finish(s.b.link) != CL_SUCCESS) || status != CL_SUCCESS;
        struck = atomic_exchange(&faults.refuse_call, 0) <= 0;
        assert_on_link(&s.b, s.buffer, s.model, SIZE);
    }
    /* The two gates, and the barrier behind one. Every other call has a way back. */
    assert_true(failures >= 2U + gates_at_once(s.b.link));
    close_scene(&s);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_download_can_be_tried_again),
        cmocka_unit_test(a_failed_prefetch_costs_only_another_move),
        cmocka_unit_test(a_write_whose_input_never_came_is_undone_and_reported),
        cmocka_unit_test(results_computed_from_a_failed_input_are_not_handed_out),
        cmocka_unit_test(a_failed_kernel_leaves_the_copy_that_it_replaced),
        cmocka_unit_test(a_link_that_cannot_save_stays_open),
        cmocka_unit_test(when_the_driver_refuses_memory_copies_are_evicted),
        cmocka_unit_test(every_refused_call_keeps_the_data),
    };
    return RUN_BOTH_WAYS(tests);
}
