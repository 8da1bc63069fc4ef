/* The tuner on simulated drivers. The real driver moves the bytes; only the clock is made up, so
 * the outcome does not depend on this machine. */
#include "faulty_driver.h"
#include "lib/transfer/link.h"
#include "lib/transfer/tuning_cache.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>

#define LARGE (40 * FY_MIB)

/* In GB/s, which is bytes per nanosecond. */
struct speeds {
    double pageable, pinned, mapped, in_place;
};

/* Pins the caller's memory by itself, as AMD's driver does, so that staging only adds a copy. */
static const struct speeds plain_wins = {50, 40, 10, 30};
static const struct speeds staging_wins = {8, 50, 8, 10};
static const struct speeds in_place_wins = {8, 20, 8, 50};
static const struct speeds slow_network = {0.12, 0.12, 0.12, 0.12};

static struct speeds speeds;
static double device_copy_speed;
/* So many plain writes of this size take thirty times as long. */
static size_t outlier_bytes;
static atomic_int outliers;
static _Atomic uint64_t clock_ns;
static _Atomic uintptr_t ring_begin, ring_end;

static uint64_t read_clock(void)
{
    return clock_ns;
}

static void spend(size_t bytes, double speed)
{
    clock_ns += 10 * FY_NS_PER_US + (uint64_t)((double)bytes / speed);
}

static void spend_on_transfer(size_t bytes, const void *host)
{
    bool pinned = ring_begin <= (uintptr_t)host && (uintptr_t)host < ring_end;
    spend(bytes, pinned ? speeds.pinned : speeds.pageable);
}

static cl_int write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                           size_t size, const void *host, cl_uint count, const cl_event *waits,
                           cl_event *event)
{
    spend_on_transfer(blocking && size == outlier_bytes && outliers-- > 0 ? 30 * size : size, host);
    return clEnqueueWriteBuffer(queue, buffer, blocking, offset, size, host, count, waits, event);
}

static cl_int read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset,
                          size_t size, void *host, cl_uint count, const cl_event *waits,
                          cl_event *event)
{
    spend_on_transfer(size, host);
    return clEnqueueReadBuffer(queue, buffer, blocking, offset, size, host, count, waits, event);
}

static cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset,
                          size_t to_offset, size_t size, cl_uint count, const cl_event *waits,
                          cl_event *event)
{
    cl_mem_flags kinds[2];
    clGetMemObjectInfo(from, CL_MEM_FLAGS, sizeof *kinds, &kinds[0], NULL);
    clGetMemObjectInfo(to, CL_MEM_FLAGS, sizeof *kinds, &kinds[1], NULL);
    spend(size, (kinds[0] | kinds[1]) & CL_MEM_USE_HOST_PTR ? speeds.in_place : device_copy_speed);
    return clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, count, waits, event);
}

static void *map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags,
                        size_t offset, size_t size, cl_uint count, const cl_event *waits,
                        cl_event *event, cl_int *status)
{
    void *mapped = clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, count, waits,
                                      event, status);
    cl_mem_flags kind;
    clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof kind, &kind, NULL);
    if (kind & CL_MEM_ALLOC_HOST_PTR && size >= FY_MIB) {
        ring_begin = (uintptr_t)mapped;
        ring_end = ring_begin + size;
    } else if (!(kind & CL_MEM_USE_HOST_PTR)) {
        spend(size, speeds.mapped);
    }
    return mapped;
}

/* The allocator may hand its addresses out again. */
static cl_int unmap(cl_command_queue queue, cl_mem buffer, void *mapped, cl_uint count,
                    const cl_event *waits, cl_event *event)
{
    if ((uintptr_t)mapped == ring_begin)
        ring_begin = ring_end = 0;
    return clEnqueueUnmapMemObject(queue, buffer, mapped, count, waits, event);
}

static struct connection simulate(struct speeds simulated, const ferry_link_params *params)
{
    static struct fy_driver driver;
    speeds = simulated;
    ring_begin = ring_end = 0;
    device_copy_speed = 1000;
    outliers = 0;
    driver = fy_loader;
    driver.now_ns = read_clock;
    driver.clEnqueueWriteBuffer = write_buffer;
    driver.clEnqueueReadBuffer = read_buffer;
    driver.clEnqueueCopyBuffer = copy_buffer;
    driver.clEnqueueMapBuffer = map_buffer;
    driver.clEnqueueUnmapMemObject = unmap;
    return open_with(&driver, first_device, params);
}

static ferry_path path_for(const struct connection *connection, size_t size, cl_bool blocking)
{
    cl_mem buffer = new_buffer(connection, size, 1);
    unsigned char *host = new_pattern(size, 2);
    OK(ferry_write(connection->link, buffer, blocking, 0, size, host, 0, NULL, NULL));
    assert_buffer_has_pattern(connection, buffer, size, 2);
    OK(clReleaseMemObject(buffer));
    free(host);
    return ferry_link_last_path(connection->link);
}

static void the_plain_call_is_kept_where_it_wins(void **state)
{
    (void)state;
    struct connection connection = simulate(plain_wins, NULL);
    for (size_t size = 2 * FY_MIB; size <= LARGE; size = 3 * size + 1)
        assert_int_equal(path_for(&connection, size, size % 2), FERRY_PATH_PLAIN);
    ferry_link_stats stats = stats_of(connection.link);
    assert_true(stats.tuning_ns > 0);
    assert_int_equal(stats.staging_bytes, 0);
    connection_close(&connection);
}

static void staging_is_chosen_where_it_wins_and_small_transfers_never_tune(void **state)
{
    (void)state;
    struct connection connection =
        simulate(staging_wins, &(ferry_link_params){.flags = FERRY_LINK_ALLOW_GATING});
    assert_int_equal(path_for(&connection, 2 * FY_MIB - 1, CL_TRUE), FERRY_PATH_PLAIN);
    assert_int_equal(stats_of(connection.link).tuning_ns, 0);
    assert_int_equal(path_for(&connection, LARGE, !gates_at_once(connection.link)),
                     FERRY_PATH_STAGED);
    uint64_t tuning_ns = stats_of(connection.link).tuning_ns;
    assert_int_equal(path_for(&connection, LARGE, CL_TRUE), FERRY_PATH_STAGED);
    assert_int_equal(stats_of(connection.link).tuning_ns, tuning_ns);
    connection_close(&connection);
}

static void pinning_in_place_needs_permission(void **state)
{
    (void)state;
    struct connection connection = simulate(in_place_wins, NULL);
    assert_int_equal(path_for(&connection, LARGE, CL_TRUE), FERRY_PATH_STAGED);
    connection_close(&connection);
    connection = simulate(in_place_wins, &(ferry_link_params){.flags = FERRY_LINK_ALLOW_IN_PLACE});
    assert_int_equal(path_for(&connection, LARGE, CL_TRUE), FERRY_PATH_IN_PLACE);
    connection_close(&connection);
}

static void only_whole_buffers_are_mapped_by_choice(void **state)
{
    (void)state;
    struct connection connection = simulate((struct speeds){8, 8, 50, 8}, NULL);
    assert_int_equal(path_for(&connection, LARGE, CL_TRUE), FERRY_PATH_MAP);
    cl_mem buffer = new_buffer(&connection, LARGE, 1);
    unsigned char *host = allocate(LARGE);
    OK(ferry_read(connection.link, buffer, CL_TRUE, 0, LARGE - 1, host, 0, NULL, NULL));
    assert_int_equal(ferry_link_last_path(connection.link), FERRY_PATH_PLAIN);
    OK(clReleaseMemObject(buffer));
    connection_close(&connection);
    free(host);
}

static void a_slow_device_is_measured_within_the_time_limit(void **state)
{
    (void)state;
    struct connection connection = simulate(slow_network, NULL);
    OK(ferry_link_tune(connection.link));
    assert_in_range(stats_of(connection.link).tuning_ns, 1, 300 * FY_NS_PER_MS);
    connection_close(&connection);
}

static void the_device_copy_counts_against_a_path(void **state)
{
    (void)state;
    struct connection connection = simulate(staging_wins, NULL);
    device_copy_speed = staging_wins.pageable;
    assert_int_equal(path_for(&connection, LARGE, CL_TRUE), FERRY_PATH_PLAIN);
    connection_close(&connection);
}

static void an_outlier_is_measured_again_or_forgotten(void **state)
{
    (void)state;
    const int lengths[] = {5, 1000};
    for (size_t i = 0; i < FY_COUNT(lengths); i++) {
        struct connection connection = simulate(plain_wins, NULL);
        outlier_bytes = 8 * FY_MIB;
        outliers = lengths[i];
        OK(ferry_link_tune(connection.link));
        outliers = 0;
        const struct fy_costs *costs = &connection.link->costs;
        assert_true(fy_costs_are_plausible(costs));
        assert_int_equal(costs->ns[FY_WRITE][FERRY_PATH_PLAIN][2] != 0, i == 0);
        assert_int_equal(path_for(&connection, outlier_bytes, CL_TRUE), FERRY_PATH_PLAIN);
        connection_close(&connection);
    }
}

/* Returns how many transfers it took. */
static size_t transfer_until(const struct connection *connection, ferry_path wanted)
{
    enum { MOST = 30 };
    size_t count = 1;
    while (path_for(connection, 8 * FY_MIB, CL_TRUE) != wanted)
        assert_true(count++ < MOST);
    return count;
}

static void figures_that_transfers_keep_contradicting_are_replaced(void **state)
{
    (void)state;
    const struct speeds changed[] = {{0.8, 50, 0.8, 0.8}, {8, 0.8, 8, 8}};
    for (size_t i = 0; i < FY_COUNT(changed); i++) {
        char *directory = make_directory();
        ferry_link_params params = {.cache_directory = directory};
        ferry_path better = i == 0 ? FERRY_PATH_STAGED : FERRY_PATH_PLAIN;
        struct connection connection = simulate(i == 0 ? plain_wins : staging_wins, &params);
        OK(ferry_link_tune(connection.link));
        speeds = changed[i];
        assert_true(transfer_until(&connection, better) > 8);
        connection_close(&connection);

        connection = simulate(changed[i], &params);
        assert_int_equal(transfer_until(&connection, better), 1);
        assert_int_equal(stats_of(connection.link).tuning_ns, 0);
        connection_close(&connection);
        remove_directory(directory);
    }
}

static void stored_figures_that_are_implausible_are_not_used(void **state)
{
    (void)state;
    char *directory = make_directory();
    ferry_link_params params = {.cache_directory = directory};
    struct connection connection = simulate(plain_wins, &params);
    OK(ferry_link_tune(connection.link));
    struct fy_costs costs = connection.link->costs;
    memcpy(costs.ns[FY_WRITE][FERRY_PATH_PLAIN], (fy_cost_row){211616, 456084, 15213727, 0},
           sizeof(fy_cost_row));
    fy_tuning_cache_store(directory, connection.link->device->tuning_key, &costs);
    connection_close(&connection);

    connection = simulate(plain_wins, &params);
    assert_int_equal(path_for(&connection, LARGE, CL_TRUE), FERRY_PATH_PLAIN);
    assert_true(stats_of(connection.link).tuning_ns > 0);
    connection_close(&connection);
    remove_directory(directory);
}

static bool tunes_with_cache(const char *directory)
{
    struct connection connection =
        simulate(staging_wins, &(ferry_link_params){.cache_directory = directory});
    assert_int_equal(path_for(&connection, 8 * FY_MIB, CL_TRUE), FERRY_PATH_STAGED);
    bool tuned = stats_of(connection.link).tuning_ns > 0;
    connection_close(&connection);
    return tuned;
}

static void a_damaged_or_unwritable_cache_costs_only_a_measurement(void **state)
{
    (void)state;
    char *directory = make_directory();
    assert_true(tunes_with_cache(directory));
    assert_false(tunes_with_cache(directory));

    char pattern[PATH_MAX];
    glob_t files;
    snprintf(pattern, sizeof pattern, "%s/*", directory);
    assert_int_equal(glob(pattern, 0, NULL, &files), 0);
    write_text("", files.gl_pathv[0], "clferry-tuning 1\nkey \ncommand 1");
    assert_true(tunes_with_cache(directory));
    assert_false(tunes_with_cache(directory));

    /* Not even root can use a file as a directory. */
    assert_true(tunes_with_cache(files.gl_pathv[0]));
    assert_true(tunes_with_cache(files.gl_pathv[0]));
    globfree(&files);
    remove_directory(directory);
}

static void links_of_one_device_measure_once(void **state)
{
    (void)state;
    struct connection first = simulate(staging_wins, NULL);
    struct connection second = simulate(staging_wins, NULL);
    assert_int_equal(path_for(&first, LARGE, CL_TRUE), FERRY_PATH_STAGED);
    assert_int_equal(path_for(&second, LARGE, CL_TRUE), FERRY_PATH_STAGED);
    assert_int_equal(stats_of(second.link).tuning_ns, 0);
    connection_close(&first);
    connection_close(&second);
}

int main(int argc, char **argv)
{
    setenv("CLFERRY_CACHE", "off", 1);
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_plain_call_is_kept_where_it_wins),
        cmocka_unit_test(staging_is_chosen_where_it_wins_and_small_transfers_never_tune),
        cmocka_unit_test(pinning_in_place_needs_permission),
        cmocka_unit_test(only_whole_buffers_are_mapped_by_choice),
        cmocka_unit_test(a_slow_device_is_measured_within_the_time_limit),
        cmocka_unit_test(the_device_copy_counts_against_a_path),
        cmocka_unit_test(an_outlier_is_measured_again_or_forgotten),
        cmocka_unit_test(figures_that_transfers_keep_contradicting_are_replaced),
        cmocka_unit_test(stored_figures_that_are_implausible_are_not_used),
        cmocka_unit_test(a_damaged_or_unwritable_cache_costs_only_a_measurement),
        cmocka_unit_test(links_of_one_device_measure_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
