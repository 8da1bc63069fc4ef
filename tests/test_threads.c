/* Many callers at once, and the library's own threads. */
#include "base/system.h"
#include "lib/transfer/link.h"
#include "support.h"

#include <glob.h>
#include <sched.h>
#include <stdio.h>

enum { CALLERS = 6, ROUNDS = 12 };

#define SIZE (3 * FY_MIB)

struct caller {
    const struct connection *connection;
    uint64_t number;
    cl_int status;
    size_t wrong;
};

static cl_int round_trip(struct caller *caller, struct random *random, uint64_t seed)
{
    ferry_link *link = caller->connection->link;
    size_t size = random_size(random, SIZE);
    void *source = NULL;
    unsigned char *back = allocate(size);
    cl_mem buffer = NULL;
    cl_event written = NULL;
    cl_int status = ferry_host_alloc(link, size, &source);
    status = status ? status : ferry_mem_alloc(link, size, &buffer);
    if (status == CL_SUCCESS) {
        pattern_fill(source, size, seed);
        status = ferry_write(link, buffer, seed % 2, 0, size, source, 0, NULL, &written);
    }
    if (status == CL_SUCCESS) {
        status = ferry_read(link, buffer, CL_TRUE, 0, size, back, 1, &written, NULL);
        clReleaseEvent(written);
    }
    caller->wrong += !pattern_matches(back, size, seed);
    free(back);
    status = status ? status : ferry_mem_free(link, buffer, 0, NULL);
    return status ? status : ferry_host_free(link, source);
}

static void *call_repeatedly(void *argument)
{
    struct caller *caller = argument;
    struct random random = random_start(caller->number);
    for (uint64_t round = 0; round < ROUNDS && caller->status == CL_SUCCESS; round++)
        caller->status = round_trip(caller, &random, caller->number * ROUNDS + round);
    return NULL;
}

static void share_one_link(ferry_path path, cl_command_queue_properties properties)
{
    /* With this pinned budget some sources are pinned and some are ordinary memory. */
    ferry_link_params params = {.path = path, .pinned_budget_bytes = SIZE};
    struct connection connection = open_on(first_device, properties, &params);
    struct caller callers[CALLERS];
    pthread_t threads[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        callers[i] = (struct caller){&connection, i};
        assert_int_equal(pthread_create(&threads[i], NULL, call_repeatedly, &callers[i]), 0);
    }
    for (size_t i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < CALLERS; i++) {
        OK(callers[i].status);
        assert_int_equal(callers[i].wrong, 0);
    }
    assert_in_range(stats_of(connection.link).staging_bytes, 0, 128 * FY_MIB);
    connection_close(&connection);
}

enum { MAPPED_BYTES = 4096, MAPS = 2000 };

struct mapper {
    ferry_link *link;
    cl_mem buffer;
    size_t wrong;
};

static void *map_repeatedly(void *argument)
{
    struct mapper *mapper = argument;
    cl_command_queue queue = mapper->link->side_queues[FY_READ];
    for (size_t i = 0; i < MAPS && !mapper->wrong; i++) {
        char *bytes;
        mapper->wrong += fy_map(mapper->link, queue, mapper->buffer, CL_MAP_READ, 0, MAPPED_BYTES,
                                &bytes) != CL_SUCCESS ||
                         !pattern_matches(bytes, MAPPED_BYTES, 1) ||
                         fy_unmap(mapper->link, queue, mapper->buffer, bytes) != CL_SUCCESS;
    }
    return NULL;
}

/* As two moves from one copy of a coherent buffer do. */
static void threads_map_the_same_bytes(void **state)
{
    (void)state;
    if (!(first_device->type & CL_DEVICE_TYPE_CPU) || strstr(first_device->version, "pocl-remote"))
        skip();
    struct connection connection = open_on(first_device, 0, NULL);
    cl_mem buffer = new_buffer(&connection, MAPPED_BYTES, 1);
    struct mapper mappers[CALLERS];
    pthread_t threads[CALLERS];
    for (size_t i = 0; i < CALLERS; i++) {
        mappers[i] = (struct mapper){connection.link, buffer};
        assert_int_equal(pthread_create(&threads[i], NULL, map_repeatedly, &mappers[i]), 0);
    }
    for (size_t i = 0; i < CALLERS; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < CALLERS; i++)
        assert_int_equal(mappers[i].wrong, 0);
    OK(clReleaseMemObject(buffer));
    connection_close(&connection);
}

static void threads_share_an_in_order_link(void **state)
{
    (void)state;
    share_one_link(FERRY_PATH_AUTO, 0);
    share_one_link(FERRY_PATH_STAGED, 0);
}

static void threads_share_an_out_of_order_link(void **state)
{
    (void)state;
    share_one_link(FERRY_PATH_STAGED, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

struct census {
    size_t copiers, runners;
    unsigned long wakeups;
};

static struct census take_census(void)
{
    struct census census = {0};
    glob_t tasks;
    assert_int_equal(glob("/proc/self/task/*/status", 0, NULL, &tasks), 0);
    for (size_t i = 0; i < tasks.gl_pathc; i++) {
        char text[8192] = {0};
        FILE *file = fopen(tasks.gl_pathv[i], "r");
        if (!file)
            continue;
        bool has_text = fread(text, 1, sizeof text - 1, file) > 0;
        fclose(file);
        if (!has_text || !strstr(text, "\tclferry-"))
            continue;
        census.copiers += strstr(text, "clferry-copy") != NULL;
        census.runners += strstr(text, "clferry-run") != NULL;
        for (const char *at = text; (at = strstr(at, "ctxt_switches:")); at++)
            census.wakeups += strtoul(strchr(at, ':') + 1, NULL, 10);
        census.wakeups += strstr(text, "State:\tS") ? 0 : (unsigned long)fy_now_ns();
    }
    globfree(&tasks);
    return census;
}

static struct connection open_and_work(void)
{
    const size_t size = 16 * FY_MIB;
    struct connection connection =
        open_on(first_device, 0, &(ferry_link_params){.path = FERRY_PATH_STAGED});
    cl_mem buffer = new_buffer(&connection, size, 1);
    unsigned char *host = new_pattern(size, 2);
    OK(ferry_write(connection.link, buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
    /* The one call that is sure to need a runner, on every driver. */
    ferry_buffer *coherent;
    OK(ferry_buffer_create(FY_KIB, NULL, &coherent));
    OK(ferry_buffer_prefetch(coherent, connection.link, 0, FERRY_TO_END));
    OK(ferry_buffer_destroy(coherent));
    assert_buffer_has_pattern(&connection, buffer, size, 2);
    OK(clReleaseMemObject(buffer));
    free(host);
    return connection;
}

static void idle_threads_sleep_and_end_with_the_last_link(void **state)
{
    (void)state;
    struct connection connection = open_and_work();
    struct census before;
    struct census after = take_census();
    int tries = 0;
    do {
        before = after;
        let_things_run();
        after = take_census();
    } while (after.wakeups != before.wakeups && ++tries < 100);
    assert_int_equal(after.wakeups, before.wakeups);
    assert_int_equal(after.copiers, fy_min(fy_usable_cores(), 16) - 1);
    assert_in_range(after.runners, 1, fy_usable_cores());

    connection_close(&connection);
    for (tries = 0; tries < 100 && after.copiers + after.runners > 0; tries++) {
        let_things_run();
        after = take_census();
    }
    assert_int_equal(after.copiers + after.runners, 0);
}

static void one_core_gets_no_copying_threads(void **state)
{
    (void)state;
    cpu_set_t all;
    cpu_set_t one;
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    struct connection connection = open_and_work();
    struct census census = take_census();
    connection_close(&connection);
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    assert_int_equal(census.copiers, 0);
    assert_int_equal(census.runners, 1);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_an_in_order_link),
        cmocka_unit_test(threads_share_an_out_of_order_link),
        cmocka_unit_test(threads_map_the_same_bytes),
        cmocka_unit_test(idle_threads_sleep_and_end_with_the_last_link),
        cmocka_unit_test(one_core_gets_no_copying_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
