#include "support.h"

#include "lib/transfer/link.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

const struct device *first_device, *second_device;

void expect_status(cl_int got, cl_int wanted, const char *text, const char *file, int line)
{
    if (got == wanted && (!text || strstr(ferry_last_error(), text)))
        return;
    print_error("got %s (%d), wanted %s%s%s\nlast error: %s\n", fy_status_name(got), got,
                fy_status_name(wanted), text ? " and the words: " : "", text ? text : "",
                ferry_last_error());
    _fail(file, line);
}

static const struct device *require_device(const struct device_list *list, const char *choice)
{
    const struct device *device = devices_pick(list, choice);
    if (!device) {
        printf("skipped: no OpenCL device matches \"%s\"\n", choice);
        exit(EXIT_SKIPPED);
    }
    printf("device: %s (%s)\n", device->name, device->version);
    return device;
}

void select_devices(int argc, char **argv)
{
    static struct device_list list;
    if (argc < 3) {
        fprintf(stderr, "usage: %s DEVICE SECOND_DEVICE [TEST_PATTERN]\n", argv[0]);
        exit(EXIT_FAILURE);
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    devices_find(&list);
    first_device = require_device(&list, argv[1]);
    second_device = require_device(&list, argv[2]);
    if (argc > 3)
        cmocka_set_test_filter(argv[3]);
}

struct random random_start(uint64_t stream)
{
    const char *seed = getenv("CLFERRY_TEST_SEED");
    return (struct random){(seed ? strtoull(seed, NULL, 10) << 20 : 0) + stream};
}

size_t random_below(struct random *random, size_t limit)
{
    random->state = random->state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (random->state ^ random->state >> 32) * 0x9e3779b97f4a7c15;
    return (size_t)(mixed >> 16) % limit;
}

size_t random_size(struct random *random, size_t most)
{
    size_t power = (size_t)1 << random_below(random, 64 - (size_t)__builtin_clzll(most));
    switch (random_below(random, 3)) {
    case 0:
        return 1 + random_below(random, most);
    case 1:
        return 1 + random_below(random, power);
    default:
        return fy_clamp(power - 1 + random_below(random, 3), 1, most);
    }
}

struct connection open_on(const struct device *device, cl_command_queue_properties properties,
                          const ferry_link_params *params)
{
    if ((device->queue_properties & properties) != properties)
        skip();
    struct connection connection;
    OK(connection_open(device, properties, params, &connection));
    return connection;
}

struct connection open_beside(const struct connection *other,
                              cl_command_queue_properties properties)
{
    cl_device_id device;
    cl_int status;
    struct connection connection = {.context = other->context};
    OK(clRetainContext(other->context));
    OK(clGetCommandQueueInfo(other->queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device, NULL));
    connection.queue = clCreateCommandQueue(other->context, device, properties, &status);
    OK(status);
    OK(ferry_link_create(connection.queue, NULL, &connection.link));
    return connection;
}

unsigned char *allocate(size_t size)
{
    unsigned char *bytes = calloc(1, size);
    if (!bytes)
        abort();
    return bytes;
}

unsigned char *new_pattern(size_t size, uint64_t seed)
{
    unsigned char *bytes = allocate(size);
    pattern_fill(bytes, size, seed);
    return bytes;
}

cl_mem new_buffer(const struct connection *connection, size_t size, uint64_t seed)
{
    cl_int status;
    unsigned char *bytes = new_pattern(size, seed);
    cl_mem buffer = clCreateBuffer(connection->context, CL_MEM_COPY_HOST_PTR, size, bytes, &status);
    free(bytes);
    OK(status);
    return buffer;
}

void assert_type(cl_event event, cl_command_type wanted)
{
    cl_command_type type;
    /* Boost must not take this release for the last. */
    OK(clRetainEvent(event));
    OK(clReleaseEvent(event));
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    assert_int_equal(type, wanted);
    wait_and_release(event);
}

cl_event new_user_event(const struct connection *connection)
{
    cl_int status;
    cl_event event = clCreateUserEvent(connection->context, &status);
    OK(status);
    return event;
}

cl_kernel new_increment_kernel(const struct connection *connection)
{
    cl_kernel kernel;
    OK(connection_build_kernel(connection,
                               "kernel void k(global uchar *bytes, ulong offset, ulong size) {"
                               "    for (ulong i = get_global_id(0) * 64; i < size; i += 4096 * 64)"
                               "        for (ulong j = i; j < min(i + 64, size); j++)"
                               "            bytes[offset + j]++;"
                               "}",
                               &kernel));
    return kernel;
}

cl_int enqueue_increment(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, size_t offset,
                         size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    FY_TRY(clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer));
    FY_TRY(clSetKernelArg(kernel, 1, sizeof(cl_ulong), &(cl_ulong){offset}));
    FY_TRY(clSetKernelArg(kernel, 2, sizeof(cl_ulong), &(cl_ulong){size}));
    return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){INCREMENT_ITEMS}, NULL,
                                  wait_count, waits, event);
}

void assert_same_bytes(const void *got, const void *wanted, size_t size)
{
    if (memcmp(got, wanted, size) == 0)
        return;
    const unsigned char *a = got;
    const unsigned char *b = wanted;
    size_t at = 0;
    while (a[at] == b[at])
        at++;
    fail_msg("byte %zu of %zu is 0x%02x, not 0x%02x", at, size, a[at], b[at]);
}

void assert_buffer_equals(const struct connection *connection, cl_mem buffer, const void *wanted,
                          size_t size)
{
    unsigned char *got = allocate(size);
    OK(clEnqueueReadBuffer(connection->queue, buffer, CL_TRUE, 0, size, got, 0, NULL, NULL));
    assert_same_bytes(got, wanted, size);
    free(got);
}

void assert_buffer_has_pattern(const struct connection *connection, cl_mem buffer, size_t size,
                               uint64_t seed)
{
    unsigned char *wanted = new_pattern(size, seed);
    assert_buffer_equals(connection, buffer, wanted, size);
    free(wanted);
}

cl_int event_status(cl_event event)
{
    cl_int status;
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    return status;
}

void wait_and_release(cl_event event)
{
    OK(clWaitForEvents(1, &event));
    OK(clReleaseEvent(event));
}

void set_and_release(cl_event user_event, cl_int status)
{
    OK(clSetUserEventStatus(user_event, status));
    OK(clReleaseEvent(user_event));
}

bool queue_survives_failure(const struct device *device)
{
    struct connection connection = open_on(device, 0, NULL);
    cl_event gate = new_user_event(&connection);
    cl_event failed;
    cl_event later;
    OK(clEnqueueMarkerWithWaitList(connection.queue, 1, &gate, &failed));
    set_and_release(gate, CL_OUT_OF_RESOURCES);
    clWaitForEvents(1, &failed);
    OK(clEnqueueMarkerWithWaitList(connection.queue, 0, NULL, &later));
    bool survives = clWaitForEvents(1, &later) == CL_SUCCESS;
    OK(clReleaseEvent(later));
    OK(clReleaseEvent(failed));
    connection_close(&connection);
    return survives;
}

void let_things_run(void)
{
    usleep(30 * 1000);
}

ferry_link_stats stats_of(ferry_link *link)
{
    ferry_link_stats stats = {.struct_size = sizeof stats};
    OK(ferry_link_get_stats(link, &stats));
    assert_true(fy_link_is_valid(link));
    return stats;
}

void close_with_nothing_resident(struct connection *connection)
{
    OK(ferry_link_finish(connection->link));
    assert_int_equal(stats_of(connection->link).resident_bytes, 0);
    connection_close(connection);
}

bool gates_at_once(const ferry_link *link)
{
    return link->config.gating == FY_GATING_ALLOWED;
}

void require_gates(const struct device *device)
{
    struct fy_quirks quirks;
    OK(fy_quirks_read(clGetDeviceInfo, clGetPlatformInfo, device->id, &quirks));
    if (quirks.ignores_gates || quirks.runs_commands_on_callers)
        skip();
}

int run_both_ways(const struct CMUnitTest *tests, size_t count)
{
    int failed = _cmocka_run_group_tests("by default", tests, count, NULL, NULL);
    puts("with gating allowed");
    setenv("CLFERRY_GATING", "on", 1);
    return failed + _cmocka_run_group_tests("gated", tests, count, NULL, NULL);
}

char *make_directory(void)
{
    char *path = strdup(P_tmpdir "/clferry-test-XXXXXX");
    assert_true(path && mkdtemp(path));
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void remove_directory(char *path)
{
    assert_int_equal(nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    free(path);
}

void write_text(const char *directory, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    assert_int_equal(fclose(file), 0);
}
