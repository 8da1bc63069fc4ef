/* Pinned host memory, the buffer pool, and their budgets. */
#include "faulty_driver.h"
#include "lib/transfer/link.h"

#define SIZE (2 * FY_MIB)

/* Returns the path that both legs took. */
static ferry_path round_trip(const struct connection *connection, void *host, size_t size)
{
    cl_mem buffer = new_buffer(connection, size, 1);
    pattern_fill(host, size, 2);
    OK(ferry_write(connection->link, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
    ferry_path path = ferry_link_last_path(connection->link);
    memset(host, 0, size);
    OK(ferry_read(connection->link, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
    assert_true(pattern_matches(host, size, 2));
    assert_int_equal(ferry_link_last_path(connection->link), path);
    OK(clReleaseMemObject(buffer));
    return path;
}

/* What counts as pinned of so many bytes, and the path that they take. */
static size_t if_pinned(const struct connection *connection, size_t bytes)
{
    return connection->link->quirks.cannot_pin ? 0 : bytes;
}

static ferry_path pinned_path(const struct connection *connection)
{
    return if_pinned(connection, 1) ? FERRY_PATH_PINNED : FERRY_PATH_PLAIN;
}

static void pinned_blocks_are_reused_and_trimmed(void **state)
{
    (void)state;
    struct connection connection = open_on(first_device, 0, NULL);
    struct connection other = open_on(first_device, 0, NULL);
    void *first;
    void *second;
    OK(ferry_host_alloc(connection.link, SIZE - 9, &first));
    assert_int_equal(round_trip(&connection, first, SIZE - 9), pinned_path(&connection));
    ferry_path elsewhere = round_trip(&other, (char *)first + 3, 100);
    if (other.link->quirks.pins_for_one_context)
        assert_int_not_equal(elsewhere, FERRY_PATH_PINNED);
    else
        assert_int_equal(elsewhere, pinned_path(&connection));
    FAILS(ferry_host_free(other.link, first), CL_INVALID_VALUE, "not from ferry_host_alloc");
    FAILS(ferry_host_unregister(connection.link, first), CL_INVALID_VALUE, "not registered");
    OK(ferry_host_free(connection.link, first));
    FAILS(ferry_host_free(connection.link, first), CL_INVALID_VALUE, "given back already");
    assert_int_equal(stats_of(connection.link).pinned_idle_bytes, if_pinned(&connection, SIZE));

    OK(ferry_host_alloc(connection.link, SIZE, &second));
    assert_ptr_equal(first, second);
    OK(ferry_link_trim(connection.link));
    assert_int_equal(stats_of(connection.link).pinned_bytes, if_pinned(&connection, SIZE));
    OK(ferry_host_free(connection.link, second));
    OK(ferry_link_trim(connection.link));
    assert_int_equal(stats_of(connection.link).pinned_bytes, 0);
    FAILS(ferry_host_alloc(connection.link, 0, &first), CL_INVALID_BUFFER_SIZE, "0 bytes");
    FAILS(ferry_host_alloc(connection.link, SIZE_MAX, &first), CL_INVALID_BUFFER_SIZE, "bytes");
    connection_close(&other);
    connection_close(&connection);
}

static void registered_memory_is_pinned_until_unregistered(void **state)
{
    (void)state;
    struct connection connection = open_on(first_device, 0, NULL);
    unsigned char *memory = new_pattern(SIZE, 5);
    OK(ferry_host_register(connection.link, memory + 1, 1000));
    assert_true(pattern_matches(memory, SIZE, 5));
    FAILS(ferry_host_register(connection.link, memory + 1000, 10), CL_INVALID_OPERATION,
          "which are registered");
    assert_int_equal(round_trip(&connection, memory + 1, 1000), pinned_path(&connection));
    assert_int_equal(round_trip(&connection, memory + 1, 1001), FERRY_PATH_PLAIN);
    FAILS(ferry_host_free(connection.link, memory + 1), CL_INVALID_VALUE, "ferry_host_alloc");
    OK(ferry_host_unregister(connection.link, memory + 1));
    assert_true(pattern_matches(memory + 1, 1001, 2));
    assert_int_equal(round_trip(&connection, memory + 1, 1000), FERRY_PATH_PLAIN);
    assert_int_equal(stats_of(connection.link).pinned_bytes, 0);
    connection_close(&connection);
    free(memory);
}

static void past_the_pinned_budget_memory_is_ordinary(void **state)
{
    (void)state;
    struct connection connection =
        open_on(first_device, 0, &(ferry_link_params){.pinned_budget_bytes = SIZE});
    void *pinned;
    void *ordinary;
    static char own[100];
    OK(ferry_host_alloc(connection.link, SIZE, &pinned));
    OK(ferry_host_alloc(connection.link, 5000, &ordinary));
    assert_int_equal(round_trip(&connection, ordinary, 5000), FERRY_PATH_PLAIN);
    FAILS(ferry_host_register(connection.link, own, sizeof own), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "budget of 2097152");
    assert_int_equal(stats_of(connection.link).pin_failures, 3 - if_pinned(&connection, 1));

    OK(ferry_host_free(connection.link, pinned));
    OK(ferry_host_register(connection.link, own, sizeof own));
    assert_int_equal(stats_of(connection.link).pinned_bytes, if_pinned(&connection, sizeof own));
    connection_close(&connection);
}

static void when_pinning_fails_transfers_take_the_plain_call(void **state)
{
    (void)state;
    const struct fy_driver *driver = faulty_driver();
    faults.refuse_pinning = true;
    struct connection connection = open_with(driver, first_device, NULL);
    void *host;
    OK(ferry_host_alloc(connection.link, SIZE, &host));
    OK(ferry_link_set_path(connection.link, FERRY_PATH_STAGED));
    assert_int_equal(round_trip(&connection, host, SIZE), FERRY_PATH_PLAIN);
    assert_int_equal(stats_of(connection.link).fallbacks, 2);
    assert_int_equal(stats_of(connection.link).staging_bytes, 0);
    connection_close(&connection);
    assert_int_equal(faults.references, 0);
}

static void links_share_a_devices_staging_budget(void **state)
{
    (void)state;
    ferry_link_params params = {.path = FERRY_PATH_STAGED, .staging_budget_bytes = FY_MIB};
    struct connection first = open_on(first_device, 0, &params);
    struct connection second = open_on(first_device, 0, &params);
    params.staging_budget_bytes = 1;
    struct connection without = open_on(first_device, 0, &params);
    unsigned char *host = allocate(SIZE);
    assert_int_equal(round_trip(&without, host, SIZE), FERRY_PATH_PLAIN);
    assert_int_equal(round_trip(&first, host, SIZE), FERRY_PATH_STAGED);
    assert_int_equal(round_trip(&second, host, SIZE), second.link->quirks.pins_for_one_context
                                                          ? FERRY_PATH_PLAIN
                                                          : FERRY_PATH_STAGED);
    assert_int_equal(stats_of(second.link).staging_bytes, FY_MIB);
    connection_close(&first);
    assert_int_equal(stats_of(second.link).staging_bytes, 0);
    assert_int_equal(round_trip(&second, host, SIZE), FERRY_PATH_STAGED);
    OK(ferry_link_trim(second.link));
    assert_int_equal(stats_of(second.link).staging_bytes, 0);
    connection_close(&second);
    connection_close(&without);
    free(host);
}

static void a_buffer_is_reused_only_after_every_queue_that_used_it(void **state)
{
    (void)state;
    struct connection connection = open_on(first_device, 0, NULL);
    cl_command_queue queues[] = {
        connection.queue, clCreateCommandQueue(connection.context, first_device->id, 0, NULL)};
    for (size_t busy = 0; busy < 2; busy++) {
        cl_mem used;
        cl_mem other;
        cl_event gate = new_user_event(&connection);
        OK(ferry_mem_alloc(connection.link, SIZE, &used));
        OK(clEnqueueFillBuffer(queues[busy], used, "x", 1, 0, SIZE, 1, &gate, NULL));
        OK(ferry_mem_free(connection.link, used, 1, &queues[1]));
        OK(clFinish(queues[1 - busy]));
        OK(ferry_mem_alloc(connection.link, SIZE, &other));
        assert_ptr_not_equal(other, used);

        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        wait_and_release(gate);
        OK(clFinish(queues[busy]));
        OK(ferry_mem_alloc(connection.link, SIZE - 1, &other));
        assert_ptr_equal(other, used);
    }
    ferry_link_stats stats = stats_of(connection.link);
    assert_int_equal(stats.pool_hits, 2);
    assert_int_equal(stats.pool_misses, 4);
    assert_int_equal(stats.pool_bytes, 4 * SIZE);
    OK(clReleaseCommandQueue(queues[1]));
    connection_close(&connection);
}

static void the_pool_keeps_to_its_budget_and_yields_under_pressure(void **state)
{
    (void)state;
    struct connection connection =
        open_with(faulty_driver(), first_device, &(ferry_link_params){.pool_budget_bytes = SIZE});
    faults.device_memory_bytes = 2 * SIZE;
    ferry_link *link = connection.link;
    cl_mem buffers[2];
    for (size_t i = 0; i < 2; i++)
        OK(ferry_mem_alloc(link, SIZE, &buffers[i]));
    FAILS(ferry_mem_alloc(link, 1, &buffers[0]), CL_MEM_OBJECT_ALLOCATION_FAILURE,
          "clCreateBuffer");
    for (size_t i = 0; i < 2; i++)
        OK(ferry_mem_free(link, buffers[i], 0, NULL));
    FAILS(ferry_mem_free(link, buffers[0], 0, NULL), CL_INVALID_MEM_OBJECT, "freed already");
    assert_int_equal(stats_of(link).pool_bytes, SIZE);

    OK(ferry_mem_alloc(link, 2 * SIZE, &buffers[0]));
    assert_int_equal(stats_of(link).pool_idle_bytes, 0);
    FAILS(ferry_mem_alloc(link, 0, &buffers[1]), CL_INVALID_BUFFER_SIZE, "0 bytes");
    FAILS(ferry_mem_free(link, buffers[0], 1, NULL), CL_INVALID_COMMAND_QUEUE, "is NULL");
    connection_close(&connection);
    assert_int_equal(faults.references, 0);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pinned_blocks_are_reused_and_trimmed),
        cmocka_unit_test(registered_memory_is_pinned_until_unregistered),
        cmocka_unit_test(past_the_pinned_budget_memory_is_ordinary),
        cmocka_unit_test(when_pinning_fails_transfers_take_the_plain_call),
        cmocka_unit_test(links_share_a_devices_staging_budget),
        cmocka_unit_test(a_buffer_is_reused_only_after_every_queue_that_used_it),
        cmocka_unit_test(the_pool_keeps_to_its_budget_and_yields_under_pressure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
