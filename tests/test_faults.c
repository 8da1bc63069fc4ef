/* Every driver call of a transfer fails in turn. The result is the right bytes or an error that
 * reaches the caller, with no hang and no leak. */
#include "faulty_driver.h"
#include "lib/transfer/link.h"

#include <stdio.h>

#define SIZE (2 * FY_MIB + 3)

enum operation { WRITE, READ, COPY, OPERATIONS };

struct attempt {
    struct connection near, far;
    cl_mem buffer, far_buffer;
    unsigned char *host;
};

static cl_int start(struct attempt *attempt, enum operation operation, cl_bool blocking,
                    cl_event *event)
{
    ferry_link *link = attempt->near.link;
    if (operation == WRITE)
        return ferry_write(link, attempt->buffer, blocking, 0, SIZE, attempt->host, 0, NULL, event);
    if (operation == READ)
        return ferry_read(link, attempt->buffer, blocking, 0, SIZE, attempt->host, 0, NULL, event);
    return ferry_copy(attempt->far.link, attempt->far_buffer, link, attempt->buffer, blocking, 0, 0,
                      SIZE, 0, NULL, event);
}

static void assert_arrived(struct attempt *attempt, enum operation operation)
{
    if (operation == READ)
        assert_true(pattern_matches(attempt->host, SIZE, 1));
    else
        assert_buffer_has_pattern(&attempt->near, attempt->buffer, SIZE,
                                  operation == WRITE ? 2 : 3);
}

/* Returns whether the operation failed. */
static bool try_once(struct attempt *attempt, enum operation operation, cl_bool blocking)
{
    cl_event event = NULL;
    cl_int status = start(attempt, operation, blocking, &event);
    assert_true((status == CL_SUCCESS) == (event != NULL));
    if (event) {
        bool event_failed = clWaitForEvents(1, &event) != CL_SUCCESS;
        status = ferry_link_finish(attempt->near.link);
        /* A command that is the driver's own fails its event and nothing else. */
        if (event_failed && status == CL_SUCCESS &&
            ferry_link_last_path(attempt->near.link) == FERRY_PATH_PLAIN)
            status = fy_check(event_status(event), "the plain call");
        assert_int_equal(event_failed, status != CL_SUCCESS);
        attempt->near.link->cl->clReleaseEvent(event);
    }
    if (status != CL_SUCCESS) {
        FAILS(status, CL_OUT_OF_RESOURCES, "CL_OUT_OF_RESOURCES");
        clFinish(attempt->near.queue);
    }
    clFinish(attempt->far.queue);
    return status != CL_SUCCESS;
}

static struct attempt open_attempt(ferry_path path)
{
    const struct fy_driver *driver = faulty_driver();
    ferry_link_params params = {.path = path, .staging_budget_bytes = FY_MIB};
    struct attempt attempt = {open_with(driver, first_device, &params),
                              open_with(driver, second_device, &params)};
    attempt.far_buffer = new_buffer(&attempt.far, SIZE, 3);
    return attempt;
}

static void close_attempt(struct attempt *attempt)
{
    OK(clReleaseMemObject(attempt->far_buffer));
    connection_close(&attempt->near);
    connection_close(&attempt->far);
    assert_int_equal(faults.references, 0);
}

/* Returns how many of the faults were failures for the caller. */
static size_t walk(atomic_long *countdown, ferry_path path, enum operation operation,
                   cl_bool blocking)
{
    bool recovers = queue_survives_failure(first_device) && queue_survives_failure(second_device);
    struct attempt attempt = open_attempt(path);
    size_t failures = 0;
    for (long nth = 1, struck = true; struck; nth++) {
        attempt.buffer = new_buffer(&attempt.near, SIZE, 1);
        attempt.host = new_pattern(SIZE, 2);
        OK(ferry_link_trim(attempt.near.link));
        *countdown = nth;
        bool failed = try_once(&attempt, operation, blocking);
        struck = atomic_exchange(countdown, 0) <= 0;
        assert_true(struck || !failed);
        failures += failed;
        if (failed && recovers)
            assert_false(try_once(&attempt, operation, blocking));
        if (!failed || recovers)
            assert_arrived(&attempt, operation);
        OK(clReleaseMemObject(attempt.buffer));
        free(attempt.host);
        if (failed && !recovers) {
            close_attempt(&attempt);
            attempt = open_attempt(path);
        }
    }
    close_attempt(&attempt);
    return failures;
}

/* Such a call takes the plain path if its turn is late, and the fault may then strike that. */
static bool may_be_late(cl_bool blocking)
{
    struct connection connection = open_on(first_device, 0, NULL);
    bool is_gated = gates_at_once(connection.link);
    connection_close(&connection);
    return !blocking && !is_gated;
}

/* Inside the call, a read or write falls back on the plain path. */
static void assert_failures(size_t failures, size_t least, enum operation operation,
                            cl_bool blocking)
{
    if (blocking && operation != COPY)
        assert_int_equal(failures, 0);
    else if (operation == COPY || !may_be_late(blocking))
        assert_true(failures >= least);
}

static void refused_calls_end_in_success_or_an_error(void **state)
{
    (void)state;
    for (enum operation operation = 0; operation < OPERATIONS; operation++) {
        for (cl_bool blocking = CL_FALSE; blocking <= CL_TRUE; blocking++) {
            assert_failures(walk(&faults.refuse_call, FERRY_PATH_STAGED, operation, blocking), 1,
                            operation, blocking);
            /* A map that is refused has moved nothing, so the plain call takes over. */
            size_t failures = walk(&faults.refuse_call, FERRY_PATH_MAP, operation, blocking);
            assert_true(failures == 0 || operation == COPY || may_be_late(blocking));
        }
    }
}

static void failed_commands_reach_the_callers_event(void **state)
{
    (void)state;
    for (enum operation operation = 0; operation < OPERATIONS; operation++) {
        for (cl_bool blocking = CL_FALSE; blocking <= CL_TRUE; blocking++)
            assert_failures(walk(&faults.fail_command, FERRY_PATH_STAGED, operation, blocking), 2,
                            operation, blocking);
    }
}

static void a_link_that_cannot_be_made_leaks_nothing(void **state)
{
    (void)state;
    struct connection connection = open_on(first_device, 0, NULL);
    size_t failures = 0;
    for (long nth = 1, struck = true; struck; nth++) {
        const struct fy_driver *driver = faulty_driver();
        ferry_link *link = NULL;
        faults.refuse_call = nth;
        failures += fy_link_create(driver, connection.queue, NULL, &link) != CL_SUCCESS;
        struck = atomic_exchange(&faults.refuse_call, 0) <= 0;
        ferry_link_destroy(link);
        assert_int_equal(faults.references, 0);
    }
    assert_true(failures > 0);
    connection_close(&connection);
}

static atomic_long failing_query;

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    return --failing_query == 0 ? CL_OUT_OF_HOST_MEMORY
                                : clGetDeviceInfo(device, name, size, value, size_out);
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
                                void *value, size_t *size_out)
{
    return --failing_query == 0 ? CL_OUT_OF_HOST_MEMORY
                                : clGetPlatformInfo(platform, name, size, value, size_out);
}

static void a_failed_query_is_never_taken_for_an_answer(void **state)
{
    (void)state;
    struct fy_driver driver = fy_loader;
    driver.clGetDeviceInfo = get_device_info;
    driver.clGetPlatformInfo = get_platform_info;
    struct connection connection = open_on(first_device, 0, NULL);
    ferry_link *link = NULL;
    for (long nth = 1; !link; nth++) {
        failing_query = nth;
        cl_int status = fy_link_create(&driver, connection.queue, NULL, &link);
        if (failing_query <= 0)
            FAILS(status, CL_OUT_OF_HOST_MEMORY, "CL_OUT_OF_HOST_MEMORY");
        else
            assert_true(status == CL_SUCCESS && nth > 1);
    }
    ferry_link_destroy(link);
    connection_close(&connection);
}

static void a_failed_measurement_leaves_the_plain_call(void **state)
{
    (void)state;
    struct connection connection = open_with(faulty_driver(), first_device, NULL);
    cl_mem buffer = new_buffer(&connection, SIZE, 1);
    unsigned char *host = new_pattern(SIZE, 2);
    faults.device_memory_bytes = 1;
    OK(ferry_write(connection.link, buffer, CL_TRUE, 0, SIZE, host, 0, NULL, NULL));
    assert_int_equal(ferry_link_last_path(connection.link), FERRY_PATH_PLAIN);
    assert_buffer_has_pattern(&connection, buffer, SIZE, 2);
    FAILS(ferry_link_tune(connection.link), CL_MEM_OBJECT_ALLOCATION_FAILURE, "clCreateBuffer");
    OK(clReleaseMemObject(buffer));
    connection_close(&connection);
    assert_int_equal(faults.references, 0);
    free(host);
}

/* As on rusticl 22.3 when another thread flushes the queue in the middle of the call. */
static cl_int hasty_read(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                         size_t size, void *host, cl_uint count, const cl_event *waits,
                         cl_event *event)
{
    (void)blocking;
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, offset, size, host, count, waits, event));
    return clFlush(queue);
}

static void *hasty_map(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                       size_t offset, size_t size, cl_uint count, const cl_event *waits,
                       cl_event *event, cl_int *status)
{
    (void)blocking;
    void *mapped = clEnqueueMapBuffer(queue, buffer, CL_FALSE, flags, offset, size, count, waits,
                                      event, status);
    OK(clFlush(queue));
    return mapped;
}

static cl_int name_rusticl(cl_platform_id platform, cl_platform_info what, size_t size, void *value,
                           size_t *size_out)
{
    if (what != CL_PLATFORM_NAME)
        return clGetPlatformInfo(platform, what, size, value, size_out);
    snprintf(value, size, "rusticl");
    return CL_SUCCESS;
}

static cl_int version_22(cl_device_id device, cl_device_info what, size_t size, void *value,
                         size_t *size_out)
{
    if (what != CL_DRIVER_VERSION)
        return clGetDeviceInfo(device, what, size, value, size_out);
    snprintf(value, size, "22.3.6");
    return CL_SUCCESS;
}

static void *open_later(void *gate)
{
    let_things_run();
    clSetUserEventStatus(gate, CL_COMPLETE);
    return NULL;
}

static void blocking_calls_wait_though_the_driver_does_not(void **state)
{
    (void)state;
    static struct fy_driver hasty;
    hasty = fy_loader;
    hasty.clEnqueueReadBuffer = hasty_read;
    hasty.clEnqueueMapBuffer = hasty_map;
    hasty.clFinish = clFlush;
    hasty.clGetPlatformInfo = name_rusticl;
    hasty.clGetDeviceInfo = version_22;
    struct connection connection =
        open_with(&hasty, first_device, &(ferry_link_params){.path = FERRY_PATH_PLAIN});
    ferry_link *link = connection.link;
    cl_mem buffer = new_buffer(&connection, SIZE, 1);
    void *host = allocate(SIZE);
    enum { READING, MAPPING, FINISHING, CALLS };
    for (int call = 0; call < CALLS; call++) {
        cl_event gate = clCreateUserEvent(connection.context, NULL);
        cl_event held;
        pthread_t opener;
        char *mapped = NULL;
        OK(clEnqueueMarkerWithWaitList(connection.queue, 1, &gate, &held));
        assert_int_equal(pthread_create(&opener, NULL, open_later, gate), 0);
        OK(call == READING   ? ferry_read(link, buffer, CL_TRUE, 0, SIZE, host, 1, &held, NULL)
           : call == MAPPING ? fy_map(link, connection.queue, buffer, CL_MAP_READ, 0, SIZE, &mapped)
                             : ferry_link_finish(link));
        assert_int_equal(fy_event_status(&fy_loader, gate), CL_COMPLETE);
        assert_true(pattern_matches(mapped ? mapped : host, SIZE, 1));
        pthread_join(opener, NULL);
        if (mapped)
            OK(fy_unmap(link, connection.queue, buffer, mapped));
        OK(clReleaseEvent(held));
        OK(clReleaseEvent(gate));
    }
    OK(clReleaseMemObject(buffer));
    connection_close(&connection);
    free(host);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refused_calls_end_in_success_or_an_error),
        cmocka_unit_test(failed_commands_reach_the_callers_event),
        cmocka_unit_test(a_link_that_cannot_be_made_leaks_nothing),
        cmocka_unit_test(a_failed_query_is_never_taken_for_an_answer),
        cmocka_unit_test(a_failed_measurement_leaves_the_plain_call),
        cmocka_unit_test(blocking_calls_wait_though_the_driver_does_not),
    };
    return RUN_BOTH_WAYS(tests);
}
