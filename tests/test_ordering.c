/* Staged transfers keep the order and the events of the calls that they replace. */
#include "support.h"

#include <sys/mman.h>
#include <unistd.h>

#define SIZE (2 * FY_MIB + 5)

struct scene {
    struct connection connection;
    ferry_link *link;
    cl_mem buffer;
    unsigned char *host; /* pattern 2; the buffer has pattern 1 */
};

static struct scene open_scene(cl_command_queue_properties properties)
{
    struct scene scene = {
        open_on(first_device, properties, &(ferry_link_params){.path = FERRY_PATH_STAGED})};
    scene.link = scene.connection.link;
    scene.buffer = new_buffer(&scene.connection, SIZE, 1);
    scene.host = new_pattern(SIZE, 2);
    return scene;
}

static void close_scene(struct scene *scene)
{
    if (scene->buffer)
        OK(clReleaseMemObject(scene->buffer));
    connection_close(&scene->connection);
    free(scene->host);
}

static void nothing_moves_before_the_wait_list_is_complete(void **state)
{
    (void)state;
    struct scene scene = open_scene(0);
    cl_event gate = new_user_event(&scene.connection);
    cl_event read;
    OK(ferry_read(scene.link, scene.buffer, CL_FALSE, 0, SIZE, scene.host, 1, &gate, &read));
    let_things_run();
    assert_true(event_status(read) > CL_COMPLETE);
    assert_int_equal(stats_of(scene.link).transfers[FERRY_PATH_STAGED], 0);
    set_and_release(gate, CL_COMPLETE);
    wait_and_release(read);
    assert_true(pattern_matches(scene.host, SIZE, 1));
    assert_int_equal(ferry_link_last_path(scene.link),
                     gates_at_once(scene.link) ? FERRY_PATH_STAGED : FERRY_PATH_PLAIN);
    close_scene(&scene);
}

static void assert_event_is(struct scene *scene, cl_event event, cl_command_type wanted)
{
    cl_command_type type;
    cl_command_queue queue;
    cl_ulong queued;
    cl_ulong ended;
    OK(clWaitForEvents(1, &event));
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_QUEUED, sizeof queued, &queued, NULL));
    OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof ended, &ended, NULL));
    assert_int_equal(type, wanted);
    assert_ptr_equal(queue, scene->connection.queue);
    assert_true(queued <= ended);
    OK(clReleaseEvent(event));
}

static void events_have_the_callers_command_type_and_queue(void **state)
{
    (void)state;
    struct scene scene = open_scene(CL_QUEUE_PROFILING_ENABLE);
    const size_t origin[3] = {0};
    const size_t extent[3] = {1000, 100, 2};
    cl_event event;
    for (cl_bool blocking = CL_FALSE; blocking <= CL_TRUE; blocking++) {
        OK(ferry_write(scene.link, scene.buffer, blocking, 0, SIZE, scene.host, 0, NULL, &event));
        assert_event_is(&scene, event, CL_COMMAND_WRITE_BUFFER);
        OK(ferry_read(scene.link, scene.buffer, blocking, 0, SIZE, scene.host, 0, NULL, &event));
        assert_event_is(&scene, event, CL_COMMAND_READ_BUFFER);
        OK(ferry_write_rect(scene.link, scene.buffer, blocking, origin, origin, extent, 0, 0, 0, 0,
                            scene.host, 0, NULL, &event));
        assert_event_is(&scene, event, CL_COMMAND_WRITE_BUFFER_RECT);
        OK(ferry_read_rect(scene.link, scene.buffer, blocking, origin, origin, extent, 0, 0, 0, 0,
                           scene.host, 0, NULL, &event));
        assert_event_is(&scene, event, CL_COMMAND_READ_BUFFER_RECT);
    }
    close_scene(&scene);
}

static bool plain_calls_overtake(struct scene *scene, cl_mem other)
{
    cl_event probe;
    OK(clEnqueueWriteBuffer(scene->connection.queue, other, CL_FALSE, 0, 1, scene->host, 0, NULL,
                            &probe));
    OK(clFlush(scene->connection.queue));
    for (int i = 0; i < 10 && event_status(probe) != CL_COMPLETE; i++)
        let_things_run();
    bool overtook = event_status(probe) == CL_COMPLETE;
    if (overtook)
        OK(clWaitForEvents(1, &probe));
    OK(clReleaseEvent(probe));
    return overtook;
}

static void a_held_transfer_does_not_hold_others_out_of_order(void **state)
{
    (void)state;
    struct scene scene = open_scene(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_mem other = new_buffer(&scene.connection, SIZE, 3);
    cl_event gate = new_user_event(&scene.connection);
    OK(ferry_write(scene.link, scene.buffer, CL_FALSE, 0, SIZE, scene.host, 1, &gate, NULL));
    bool can_overtake = plain_calls_overtake(&scene, other);
    if (can_overtake) {
        cl_event written;
        OK(ferry_write(scene.link, other, CL_FALSE, 0, SIZE, scene.host, 0, NULL, &written));
        wait_and_release(written);
    }
    set_and_release(gate, CL_COMPLETE);
    OK(clFinish(scene.connection.queue));
    assert_buffer_has_pattern(&scene.connection, scene.buffer, SIZE, 2);
    if (can_overtake)
        assert_buffer_has_pattern(&scene.connection, other, SIZE, 2);
    OK(clReleaseMemObject(other));
    close_scene(&scene);
    if (!can_overtake)
        skip();
}

static void barriers_order_transfers_out_of_order(void **state)
{
    (void)state;
    struct scene scene = open_scene(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    unsigned char *back = allocate(SIZE);
    cl_event gate = new_user_event(&scene.connection);
    OK(ferry_write(scene.link, scene.buffer, CL_FALSE, 0, SIZE, scene.host, 1, &gate, NULL));
    OK(clEnqueueBarrierWithWaitList(scene.connection.queue, 0, NULL, NULL));
    OK(ferry_read(scene.link, scene.buffer, CL_FALSE, 0, SIZE, back, 0, NULL, NULL));
    let_things_run();
    set_and_release(gate, CL_COMPLETE);
    OK(clFinish(scene.connection.queue));
    assert_true(pattern_matches(back, SIZE, 2));
    free(back);
    close_scene(&scene);
}

static void a_write_takes_its_source_after_the_barrier(void **state)
{
    (void)state;
    struct scene scene = open_scene(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_command_queue queue = scene.connection.queue;
    cl_mem other = new_buffer(&scene.connection, SIZE, 3);
    cl_event gate = new_user_event(&scene.connection);
    OK(clEnqueueReadBuffer(queue, other, CL_FALSE, 0, SIZE, scene.host, 1, &gate, NULL));
    OK(clEnqueueBarrierWithWaitList(queue, 0, NULL, NULL));
    OK(ferry_write(scene.link, scene.buffer, CL_FALSE, 0, SIZE, scene.host, 0, NULL, NULL));
    let_things_run();
    set_and_release(gate, CL_COMPLETE);
    OK(clFinish(queue));
    assert_buffer_has_pattern(&scene.connection, scene.buffer, SIZE, 3);
    OK(clReleaseMemObject(other));
    close_scene(&scene);
}

/* clFinish must still wait after the library has flushed the queue. */
static void finishing_the_queue_covers_what_the_library_flushed(void **state)
{
    (void)state;
    struct scene scene = open_scene(0);
    cl_mem pooled;
    OK(ferry_mem_alloc(scene.link, 1, &pooled));
    OK(ferry_read(scene.link, scene.buffer, CL_FALSE, 0, SIZE, scene.host, 0, NULL, NULL));
    OK(ferry_mem_free(scene.link, pooled, 0, NULL));
    OK(clFinish(scene.connection.queue));
    assert_true(pattern_matches(scene.host, SIZE, 1));
    close_scene(&scene);
}

static void another_queue_can_wait_for_a_transfer(void **state)
{
    (void)state;
    struct scene scene = open_scene(0);
    cl_command_queue other =
        clCreateCommandQueue(scene.connection.context, first_device->id, 0, NULL);
    unsigned char *back = allocate(SIZE);
    cl_event written;
    OK(ferry_write(scene.link, scene.buffer, CL_FALSE, 0, SIZE, scene.host, 0, NULL, &written));
    OK(clFlush(scene.connection.queue));
    OK(clEnqueueReadBuffer(other, scene.buffer, CL_TRUE, 0, SIZE, back, 1, &written, NULL));
    assert_true(pattern_matches(back, SIZE, 2));
    wait_and_release(written);
    OK(clReleaseCommandQueue(other));
    free(back);
    close_scene(&scene);
}

static void the_buffer_may_be_released_and_the_link_destroyed_at_once(void **state)
{
    (void)state;
    struct scene scene = open_scene(0);
    OK(ferry_read(scene.link, scene.buffer, CL_FALSE, 0, SIZE, scene.host, 0, NULL, NULL));
    OK(clReleaseMemObject(scene.buffer));
    scene.buffer = NULL;
    ferry_link_destroy(scene.link);
    scene.connection.link = NULL;
    OK(clFinish(scene.connection.queue));
    assert_true(pattern_matches(scene.host, SIZE, 1));
    close_scene(&scene);
}

static void finishing_the_queue_still_waits_after_the_link_is_destroyed(void **state)
{
    (void)state;
    struct scene scene = open_scene(0);
    cl_kernel kernel = new_increment_kernel(&scene.connection);
    cl_event last = NULL;
    for (int i = 0; i < 20; i++)
        OK(enqueue_increment(scene.connection.queue, kernel, scene.buffer, 0, SIZE, 0, NULL,
                             i == 19 ? &last : NULL));
    ferry_link_destroy(scene.link);
    scene.connection.link = NULL;
    OK(clFinish(scene.connection.queue));
    assert_int_equal(event_status(last), CL_COMPLETE);
    OK(clReleaseEvent(last));
    OK(clReleaseKernel(kernel));
    close_scene(&scene);
}

/* The destination is a file, whose bytes can be looked at without using the failed command's
 * memory. */
static void a_failed_wait_list_fails_the_transfer(void **state)
{
    (void)state;
    struct scene scene = open_scene(0);
    int file = memfd_create("destination", 0);
    assert_int_equal(write(file, scene.host, SIZE), SIZE);
    void *destination = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    cl_event gate = new_user_event(&scene.connection);
    cl_event read;
    OK(ferry_read(scene.link, scene.buffer, CL_FALSE, 0, SIZE, destination, 1, &gate, &read));
    OK(clSetUserEventStatus(gate, CL_OUT_OF_RESOURCES));
    assert_int_equal(clWaitForEvents(1, &read), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    /* Otherwise it was the driver's own command, which fails its event and nothing else. */
    if (gates_at_once(scene.link))
        FAILS(ferry_link_finish(scene.link), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
              "had to come first");
    assert_int_equal(pread(file, scene.host, SIZE, 0), SIZE);
    assert_true(pattern_matches(scene.host, SIZE, 2));
    munmap(destination, SIZE);
    close(file);

    FAILS(ferry_read(scene.link, scene.buffer, CL_TRUE, 0, SIZE, scene.host, 1, &gate, NULL),
          CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "has failed");
    assert_true(ferry_link_finish(scene.link) == CL_SUCCESS ||
                !queue_survives_failure(first_device));
    OK(clReleaseEvent(gate));
    OK(clReleaseEvent(read));
    close_scene(&scene);
}

static void a_context_of_several_devices_is_never_gated(void **state)
{
    (void)state;
    cl_device_id devices[2];
    cl_uint count = 0;
    OK(clGetDeviceIDs(first_device->platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    if (count < 2)
        skip();
    struct connection one = {.context = clCreateContext(NULL, 2, devices, NULL, NULL, NULL)};
    one.queue = clCreateCommandQueue(one.context, devices[0], 0, NULL);
    cl_command_queue other = clCreateCommandQueue(one.context, devices[1], 0, NULL);
    OK(ferry_link_create(one.queue, &(ferry_link_params){.path = FERRY_PATH_STAGED}, &one.link));
    cl_mem buffer = new_buffer(&one, SIZE, 1);
    unsigned char *back = allocate(SIZE);
    for (cl_bool blocking = CL_FALSE; blocking <= CL_TRUE; blocking++) {
        unsigned char *host = new_pattern(SIZE, 2 + blocking);
        cl_event gate = new_user_event(&one);
        cl_event written;
        OK(ferry_write(one.link, buffer, blocking, 0, SIZE, host, !blocking,
                       blocking ? NULL : &gate, &written));
        set_and_release(gate, CL_COMPLETE);
        OK(clFlush(one.queue));
        OK(clEnqueueReadBuffer(other, buffer, CL_TRUE, 0, SIZE, back, 1, &written, NULL));
        assert_same_bytes(back, host, SIZE);
        assert_int_equal(ferry_link_last_path(one.link),
                         blocking ? FERRY_PATH_STAGED : FERRY_PATH_PLAIN);
        wait_and_release(written);
        free(host);
    }
    free(back);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(other));
    connection_close(&one);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_moves_before_the_wait_list_is_complete),
        cmocka_unit_test(events_have_the_callers_command_type_and_queue),
        cmocka_unit_test(a_held_transfer_does_not_hold_others_out_of_order),
        cmocka_unit_test(a_write_takes_its_source_after_the_barrier),
        cmocka_unit_test(barriers_order_transfers_out_of_order),
        cmocka_unit_test(finishing_the_queue_covers_what_the_library_flushed),
        cmocka_unit_test(another_queue_can_wait_for_a_transfer),
        cmocka_unit_test(the_buffer_may_be_released_and_the_link_destroyed_at_once),
        cmocka_unit_test(finishing_the_queue_still_waits_after_the_link_is_destroyed),
        cmocka_unit_test(a_failed_wait_list_fails_the_transfer),
        cmocka_unit_test(a_context_of_several_devices_is_never_gated),
    };
    return RUN_BOTH_WAYS(tests);
}
