/* The library is legal and right whoever else uses its queue, or its memory. */
#include "buffers.h"
#include "faulty_driver.h"
#include "lib/transfer/link.h"

#include <unistd.h>

#define SIZE (4 * FY_MIB)

struct scene {
    struct connection a, b;
    cl_kernel kernel; /* of a */
    cl_mem on_a, on_b;
    unsigned char *host;
    atomic_bool stop;
    atomic_uint rounds, wrong;
    ferry_buffer *buffer;
};

static void open_scene(struct scene *scene)
{
    ferry_link_params params = {.path = FERRY_PATH_STAGED};
    const struct fy_driver *driver = faulty_driver();
    *scene = (struct scene){open_with(driver, first_device, &params),
                            open_with(driver, second_device, &params)};
    scene->kernel = new_increment_kernel(&scene->a);
    scene->on_a = new_buffer(&scene->a, SIZE, 1);
    scene->on_b = new_buffer(&scene->b, SIZE, 2);
    scene->host = new_pattern(SIZE, 1);
}

static void close_scene(struct scene *scene)
{
    OK(clFinish(scene->a.queue));
    OK(clFinish(scene->b.queue));
    OK(ferry_buffer_destroy(scene->buffer));
    OK(clReleaseKernel(scene->kernel));
    OK(clReleaseMemObject(scene->on_a));
    OK(clReleaseMemObject(scene->on_b));
    connection_close(&scene->a);
    connection_close(&scene->b);
    free(scene->host);
    assert_int_equal(faults.references, 0);
}

/* Adds 8 to the first link's buffer, and to the model. */
static void keep_busy(struct scene *scene, unsigned char *model)
{
    for (size_t i = 0; i < 8; i++)
        OK(enqueue_increment(scene->a.queue, scene->kernel, scene->on_a, 0, SIZE, 0, NULL, NULL));
    for (size_t i = 0; i < SIZE; i++)
        model[i] += 8;
}

static void only_a_link_that_allows_it_is_gated(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s);
    unsigned char *model = new_pattern(SIZE, 1);
    keep_busy(&s, model);
    OK(ferry_read(s.a.link, s.on_a, CL_FALSE, 0, SIZE, s.host, 0, NULL, NULL));
    OK(ferry_link_finish(s.a.link));
    assert_same_bytes(s.host, model, SIZE);
    keep_busy(&s, s.host);
    OK(ferry_write(s.a.link, s.on_a, CL_FALSE, 0, SIZE, s.host, 0, NULL, NULL));
    memcpy(model, s.host, SIZE);
    keep_busy(&s, model);
    OK(ferry_copy(s.a.link, s.on_a, s.b.link, s.on_b, CL_FALSE, 0, 0, SIZE, 0, NULL, NULL));
    assert_buffer_equals(&s.b, s.on_b, model, SIZE);

    for (uint64_t flags = 0; flags <= FERRY_BUFFER_NO_ZERO_COPY; flags++) {
        ferry_buffer *buffer = new_coherent(SIZE, 3, flags);
        pattern_fill(model, SIZE, 3);
        for (size_t round = 0; round < 4; round++) {
            increment_on(&s.a, s.kernel, buffer, 0, SIZE, model);
            if (round % 2)
                OK(ferry_buffer_prefetch(buffer, s.b.link, 0, SIZE));
            assert_on_link(&s.b, buffer, model, SIZE);
        }
        OK(ferry_buffer_destroy(buffer));
    }
    assert_int_equal(faults.gated_commands > 0, gates_at_once(s.a.link) || gates_at_once(s.b.link));
    free(model);
    close_scene(&s);
}

static void *peek_at_both_halves(void *argument)
{
    struct scene *s = argument;
    cl_mem ends = clCreateBuffer(s->a.context, 0, 2, NULL, NULL);
    for (unsigned char bytes[2]; !s->stop; s->rounds++) {
        const size_t zero[3] = {0};
        cl_event read;
        OK(clEnqueueCopyBufferRect(s->a.queue, s->on_a, ends, (size_t[]){100, 0, 0}, zero,
                                   (size_t[]){1, 2, 1}, SIZE / 2, 0, 1, 0, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(s->a.queue, ends, CL_FALSE, 0, 2, bytes, 0, NULL, &read));
        wait_and_release(read);
        s->wrong += bytes[0] != bytes[1];
    }
    OK(clReleaseMemObject(ends));
    return NULL;
}

static void *keep_filling(void *argument)
{
    struct scene *s = argument;
    for (unsigned char value = 0; !s->stop; value++, s->rounds++) {
        cl_event filled;
        OK(clEnqueueFillBuffer(s->a.queue, s->on_a, &value, 1, 0, SIZE, 0, NULL, &filled));
        wait_and_release(filled);
    }
    return NULL;
}

static pthread_t start_beside(struct scene *scene, void *(*body)(void *))
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, body, scene), 0);
    while (scene->rounds == 0)
        usleep(100);
    return thread;
}

static void stop_beside(struct scene *scene, pthread_t thread)
{
    scene->stop = true;
    pthread_join(thread, NULL);
    assert_int_equal(scene->wrong, 0);
}

static void await(const struct connection *connection, cl_event event)
{
    OK(clWaitForEvents(1, &event));
    connection->link->cl->clReleaseEvent(event);
}

enum { ROUNDS = 24 };

static void another_thread_sees_all_of_a_write_or_none(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s);
    memset(s.host, 0, SIZE);
    OK(ferry_write(s.a.link, s.on_a, CL_TRUE, 0, SIZE, s.host, 0, NULL, NULL));
    pthread_t thread = start_beside(&s, peek_at_both_halves);
    for (int round = 1; round <= ROUNDS; round++) {
        cl_event done;
        memset(s.host, round, SIZE);
        if (round % 3) {
            OK(ferry_write(s.a.link, s.on_a, round % 2, 0, SIZE, s.host, 0, NULL, &done));
        } else {
            OK(ferry_write(s.b.link, s.on_b, CL_TRUE, 0, SIZE, s.host, 0, NULL, NULL));
            OK(ferry_copy(s.b.link, s.on_b, s.a.link, s.on_a, round % 2, 0, 0, SIZE, 0, NULL,
                          &done));
        }
        await(&s.a, done);
    }
    stop_beside(&s, thread);
    assert_true(stats_of(s.a.link).transfers[FERRY_PATH_STAGED] >= ROUNDS / 3);
    close_scene(&s);
}

static void a_read_sees_all_of_another_threads_write_or_none(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s);
    pthread_t thread = start_beside(&s, keep_filling);
    for (int round = 1; round <= ROUNDS; round++) {
        cl_event done;
        if (round % 3 == 0)
            OK(ferry_copy(s.a.link, s.on_a, s.b.link, s.on_b, round % 2, 0, 0, SIZE, 0, NULL,
                          NULL));
        const struct connection *side = round % 3 ? &s.a : &s.b;
        OK(ferry_read(side->link, round % 3 ? s.on_a : s.on_b, round % 2, 0, SIZE, s.host, 0, NULL,
                      &done));
        await(side, done);
        s.wrong += memcmp(s.host, s.host + 1, SIZE - 1) != 0;
    }
    stop_beside(&s, thread);
    assert_true(stats_of(s.a.link).transfers[FERRY_PATH_STAGED] >= ROUNDS / 3);
    close_scene(&s);
}

static cl_event late_copy_gate;

static cl_int copy_late(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                        size_t to_offset, size_t size, cl_uint count, const cl_event *waits,
                        cl_event *event)
{
    assert_int_equal(count, 1);
    return clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, 2,
                               (cl_event[]){waits[0], late_copy_gate}, event);
}

/* As if another thread had put a command in just before the read's own copy. */
static void a_read_whose_copy_is_late_returns_and_ends_after_it(void **state)
{
    (void)state;
    struct fy_driver driver = fy_loader;
    driver.clEnqueueCopyBuffer = copy_late;
    struct connection connection =
        open_on(first_device, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, NULL);
    ferry_link *link;
    ferry_link_params params = {.flags = FERRY_LINK_NO_GATING, .path = FERRY_PATH_STAGED};
    OK(fy_link_create(&driver, connection.queue, &params, &link));
    const size_t size = FY_MIB;
    cl_mem buffer = new_buffer(&connection, size, 1);
    unsigned char *host = allocate(size);
    cl_event read;
    late_copy_gate = new_user_event(&connection);
    OK(ferry_read(link, buffer, CL_FALSE, 0, size, host, 0, NULL, &read));
    OK(clFlush(connection.queue));
    let_things_run();
    /* If even its turn was late, there is no copy. */
    assert_true(event_status(read) > CL_COMPLETE || link->scratch_pool.idle_bytes == 0);
    set_and_release(late_copy_gate, CL_COMPLETE);
    wait_and_release(read);
    assert_true(pattern_matches(host, size, 1));
    ferry_link_destroy(link);
    OK(clReleaseMemObject(buffer));
    connection_close(&connection);
    free(host);
}

enum { HELD_BYTES = 4096 };

static void *launch_under_one_hold(void *argument)
{
    struct scene *s = argument;
    ferry_hold hold;
    OK(ferry_buffer_acquire(s->buffer, s->a.link, FERRY_ACCESS_WRITE, 0, HELD_BYTES, &hold, NULL));
    for (; !s->stop; s->rounds++) {
        cl_event done;
        OK(enqueue_increment(s->a.queue, s->kernel, hold.mem, 0, HELD_BYTES, 0, NULL, &done));
        if (s->rounds % 4 == 0)
            OK(clWaitForEvents(1, &done));
        OK(clReleaseEvent(done));
    }
    OK(ferry_buffer_release(&hold, NULL));
    return NULL;
}

/* Under the checker, this shows whether a move overlaps the holder's kernels. */
static void bytes_move_beside_a_hold_that_stays_open(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s);
    s.buffer = new_coherent(SIZE, 1, FERRY_BUFFER_NO_ZERO_COPY);
    cl_kernel on_a = new_increment_kernel(&s.a);
    cl_kernel on_b = new_increment_kernel(&s.b);
    pthread_t thread = start_beside(&s, launch_under_one_hold);
    const size_t size = 100 * FY_KIB;
    for (size_t round = 0; round < ROUNDS; round++) {
        increment_on(&s.a, on_a, s.buffer, HELD_BYTES, size, s.host);
        if (round % 2)
            increment_on(&s.b, on_b, s.buffer, HELD_BYTES, size, s.host);
        if (round % 3)
            continue;
        ferry_hold hold;
        OK(ferry_buffer_acquire_host(s.buffer, FERRY_ACCESS_WRITE, HELD_BYTES, size, &hold));
        s.wrong += memcmp(hold.host, s.host + HELD_BYTES, size) != 0;
        OK(ferry_buffer_release(&hold, NULL));
    }
    stop_beside(&s, thread);
    for (size_t i = 0; i < HELD_BYTES; i++)
        s.host[i] += s.rounds;
    assert_on_host(s.buffer, s.host, SIZE);
    OK(clReleaseKernel(on_a));
    OK(clReleaseKernel(on_b));
    close_scene(&s);
}

static void a_copy_that_two_queues_read_is_not_moved_into(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s);
    struct connection beside = {s.a.context,
                                clCreateCommandQueue(s.a.context, first_device->id, 0, NULL)};
    OK(fy_link_create(s.a.link->cl, beside.queue, NULL, &beside.link));
    s.buffer = new_coherent(SIZE, 1, FERRY_BUFFER_NO_ZERO_COPY);
    ferry_hold holds[2];
    OK(ferry_buffer_acquire(s.buffer, s.a.link, FERRY_ACCESS_READ, 0, 10, &holds[0], NULL));
    OK(ferry_buffer_acquire(s.buffer, beside.link, FERRY_ACCESS_READ, 0, 20, &holds[1], NULL));
    assert_int_equal(buffer_stats(s.buffer).device_copies, 1);
    assert_on_link(&s.a, s.buffer, s.host, SIZE);
    assert_int_equal(buffer_stats(s.buffer).device_copies, 2);
    for (size_t i = 0; i < 2; i++)
        OK(ferry_buffer_release(&holds[i], NULL));
    ferry_link_destroy(beside.link);
    OK(clReleaseCommandQueue(beside.queue));
    close_scene(&s);
}

static void a_link_with_open_holds_is_destroyed_with_the_last(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s);
    s.buffer = new_coherent(SIZE, 1, FERRY_BUFFER_NO_ZERO_COPY);
    increment_on(&s.a, s.kernel, s.buffer, 0, SIZE, s.host);
    ferry_hold holds[2];
    for (size_t i = 0; i < 2; i++)
        OK(ferry_buffer_acquire(s.buffer, s.a.link, FERRY_ACCESS_READ, 0, SIZE, &holds[i], NULL));
    ferry_link_destroy(s.a.link);
    s.a.link = NULL;
    OK(ferry_buffer_cancel(&holds[0]));
    assert_buffer_equals(&s.a, holds[1].mem, s.host, SIZE);
    assert_int_equal(buffer_stats(s.buffer).device_copies, 1);
    OK(ferry_buffer_release(&holds[1], NULL));
    assert_int_equal(buffer_stats(s.buffer).device_copies, 0);
    assert_on_host(s.buffer, s.host, SIZE);
    close_scene(&s);
}

static void the_librarys_read_waits_where_a_plain_one_overtakes(void **state)
{
    (void)state;
    const char *stand_in = getenv("INTEL_GPU");
    if (!stand_in || strcmp(stand_in, "xe2") != 0)
        skip();
    struct scene s;
    open_scene(&s);
    assert_true(s.a.link->quirks.ignores_gates);
    cl_event later = new_user_event(&s.a);
    OK(enqueue_increment(s.a.queue, s.kernel, s.on_a, 0, SIZE, 1, &later, NULL));
    assert_buffer_has_pattern(&s.a, s.on_a, SIZE, 1);
    OK(ferry_read(s.a.link, s.on_a, CL_FALSE, 0, 1, s.host + 1, 0, NULL, NULL));
    set_and_release(later, CL_COMPLETE);
    OK(clFinish(s.a.queue));
    assert_int_equal(s.host[1], (unsigned char)(s.host[0] + 1));
    close_scene(&s);
}

/* The program sets its event only after the calls, so none may wait for it for ever. */
static void a_user_event_of_the_program_causes_no_deadlock(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s);
    if (s.a.link->quirks.runs_commands_on_callers) {
        close_scene(&s);
        skip();
        return;
    }
    s.buffer = new_coherent(SIZE, 1, FERRY_BUFFER_NO_ZERO_COPY);
    cl_event later = new_user_event(&s.a);
    OK(clEnqueueBarrierWithWaitList(s.a.queue, 1, &later, NULL));
    /* The second uploads behind the first. */
    increment_on(&s.a, s.kernel, s.buffer, 0, SIZE / 2, s.host);
    increment_on(&s.a, s.kernel, s.buffer, 0, SIZE, s.host);
    assert_int_equal(faults.gated_commands > 0, gates_at_once(s.a.link));

    ferry_hold hold;
    cl_int status =
        ferry_buffer_acquire(s.buffer, s.b.link, FERRY_ACCESS_READ, 0, SIZE, &hold, NULL);
    if (s.b.link->quirks.ignores_gates) {
        FAILS(status, CL_INVALID_OPERATION, "set the user event");
        assert_int_equal(faults.gated_commands, 0);
    } else {
        OK(status);
        OK(ferry_buffer_release(&hold, NULL));
        OK(ferry_copy(s.a.link, s.on_a, s.b.link, s.on_b, CL_FALSE, 0, 0, SIZE, 0, NULL, NULL));
    }
    set_and_release(later, CL_COMPLETE);
    assert_on_link(&s.b, s.buffer, s.host, SIZE);
    assert_buffer_has_pattern(&s.b, s.on_b, SIZE, status == CL_SUCCESS ? 1 : 2);
    close_scene(&s);
}

/* NVIDIA takes the source of a small write too early, and so does a stand-in for it. */
static void an_upload_beside_a_hold_waits_for_its_source(void **state)
{
    (void)state;
    enum { PART = 1000 };
    struct connection writer = open_on(first_device, 0, NULL);
    struct connection readers[] = {open_on(second_device, 0, NULL), open_beside(&writer, 0)};
    cl_kernel kernel = new_increment_kernel(&writer);
    cl_mem ballast = new_buffer(&writer, SIZE, 1);
    for (const struct connection *reader = readers; reader < readers + 2; reader++) {
        ferry_buffer *buffer = new_coherent(3 * PART, 1, FERRY_BUFFER_NO_ZERO_COPY);
        unsigned char *model = new_pattern(3 * PART, 1);
        increment_on(&writer, kernel, buffer, 0, PART, model);
        ferry_hold holds[2];
        for (size_t i = 0; i < 2; i++)
            OK(ferry_buffer_acquire(buffer, i ? reader->link : writer.link, FERRY_ACCESS_WRITE,
                                    (i + 1) * PART, PART, &holds[i], NULL));
        for (size_t i = 0; i < 16; i++)
            OK(enqueue_increment(writer.queue, kernel, ballast, 0, SIZE, 0, NULL, NULL));
        assert_on_link(reader, buffer, model, PART);
        for (size_t i = 0; i < 2; i++)
            OK(ferry_buffer_release(&holds[i], NULL));
        OK(ferry_buffer_destroy(buffer));
        free(model);
    }
    OK(clFinish(writer.queue));
    OK(clReleaseMemObject(ballast));
    OK(clReleaseKernel(kernel));
    connection_close(&readers[1]);
    connection_close(&readers[0]);
    connection_close(&writer);
}

static void one_contexts_pinned_memory_serves_another(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s);
    void *pinned;
    OK(ferry_link_set_path(s.b.link, FERRY_PATH_PLAIN));
    OK(ferry_host_alloc(s.a.link, SIZE, &pinned));
    for (cl_bool blocking = CL_FALSE; blocking <= CL_TRUE; blocking++) {
        cl_event done;
        pattern_fill(pinned, SIZE, 5 + blocking);
        OK(ferry_write(s.b.link, s.on_b, blocking, 0, SIZE, pinned, 0, NULL, NULL));
        assert_buffer_has_pattern(&s.b, s.on_b, SIZE, 5 + blocking);
        memset(pinned, 0, SIZE);
        OK(ferry_read(s.b.link, s.on_b, blocking, 0, SIZE, pinned, 0, NULL, &done));
        await(&s.b, done);
        assert_true(pattern_matches(pinned, SIZE, 5 + blocking));
    }
    OK(ferry_buffer_adopt(pinned, SIZE, NULL, &s.buffer));
    cl_kernel kernel = new_increment_kernel(&s.b);
    memcpy(s.host, pinned, SIZE);
    increment_on(&s.b, kernel, s.buffer, 0, 100, s.host);
    increment_on(&s.b, kernel, s.buffer, 0, SIZE, s.host);
    assert_on_host(s.buffer, s.host, SIZE);
    OK(clReleaseKernel(kernel));
    close_scene(&s);
}

/* A device that runs commands on its callers hangs if a thread of the library's joins in. */
static void a_prefetch_may_be_under_way_during_an_acquire(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s);
    const size_t size = 256 * FY_KIB;
    ferry_buffer *buffers[] = {new_coherent(size, 1, 0), new_coherent(size, 1, 0)};
    unsigned char *models[] = {new_pattern(size, 1), new_pattern(size, 1)};
    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < 2; i++)
            increment_on(&s.a, s.kernel, buffers[i], 0, size, models[i]);
        OK(ferry_buffer_prefetch(buffers[0], s.b.link, 0, size));
        for (size_t i = 2; i-- > 0;)
            assert_on_link(&s.b, buffers[i], models[i], size);
    }
    assert_int_equal(faults.commands_of_other_threads == 0,
                     s.a.link->quirks.runs_commands_on_callers);
    for (size_t i = 0; i < 2; i++) {
        OK(ferry_buffer_destroy(buffers[i]));
        free(models[i]);
    }
    close_scene(&s);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_link_that_allows_it_is_gated),
        cmocka_unit_test(another_thread_sees_all_of_a_write_or_none),
        cmocka_unit_test(a_read_sees_all_of_another_threads_write_or_none),
        cmocka_unit_test(a_read_whose_copy_is_late_returns_and_ends_after_it),
        cmocka_unit_test(bytes_move_beside_a_hold_that_stays_open),
        cmocka_unit_test(a_copy_that_two_queues_read_is_not_moved_into),
        cmocka_unit_test(a_link_with_open_holds_is_destroyed_with_the_last),
        cmocka_unit_test(the_librarys_read_waits_where_a_plain_one_overtakes),
        cmocka_unit_test(a_user_event_of_the_program_causes_no_deadlock),
        cmocka_unit_test(an_upload_beside_a_hold_waits_for_its_source),
        cmocka_unit_test(one_contexts_pinned_memory_serves_another),
        cmocka_unit_test(a_prefetch_may_be_under_way_during_an_acquire),
    };
    return RUN_BOTH_WAYS(tests);
}
