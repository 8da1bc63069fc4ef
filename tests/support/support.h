/* What the test programs share. One that needs a driver takes two device choices as arguments, in
 * the form of `clferry probe --device`, and optionally a pattern of test names. */
#ifndef TEST_SUPPORT_H
#define TEST_SUPPORT_H

#include "base/numbers.h"
#include "probe/devices.h"
#include "probe/pattern.h"

// clang-format off
#include <setjmp.h>
#include <stdarg.h>
#include <cmocka.h>
// clang-format on
#include <stdlib.h>
#include <string.h>

enum { EXIT_SKIPPED = 77, INCREMENT_ITEMS = 4096 };

#define OK(call) expect_status((call), CL_SUCCESS, NULL, __FILE__, __LINE__)

/* The call returns `status`, and ferry_last_error contains `text`. */
#define FAILS(call, status, text) expect_status((call), status, text, __FILE__, __LINE__)

void expect_status(cl_int got, cl_int wanted, const char *text, const char *file, int line);

extern const struct device *first_device, *second_device;

/* Exits with EXIT_SKIPPED if a device is missing. */
void select_devices(int argc, char **argv);

/* Repeatable random numbers. CLFERRY_TEST_SEED varies them. */
struct random {
    uint64_t state;
};

struct random random_start(uint64_t stream);
size_t random_below(struct random *random, size_t limit);

/* From 1 to `most`, with small sizes and the neighbours of powers of two well represented. */
size_t random_size(struct random *random, size_t most);

/* Skips the test if the device lacks the queue's properties. */
struct connection open_on(const struct device *device, cl_command_queue_properties properties,
                          const ferry_link_params *params);

/* Another queue and link in the same context. */
struct connection open_beside(const struct connection *other,
                              cl_command_queue_properties properties);

/* Never NULL. */
unsigned char *allocate(size_t size);
unsigned char *new_pattern(size_t size, uint64_t seed);

/* Holds pattern_fill's data. */
cl_mem new_buffer(const struct connection *connection, size_t size, uint64_t seed);
cl_event new_user_event(const struct connection *connection);

/* Adds 1 to each byte of a range: buffer, ulong offset, ulong size. Takes INCREMENT_ITEMS. */
cl_kernel new_increment_kernel(const struct connection *connection);
cl_int enqueue_increment(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, size_t offset,
                         size_t size, cl_uint wait_count, const cl_event *waits, cl_event *event);

void assert_same_bytes(const void *got, const void *wanted, size_t size);

/* Both read with the driver's own call. */
void assert_buffer_equals(const struct connection *connection, cl_mem buffer, const void *wanted,
                          size_t size);
void assert_buffer_has_pattern(const struct connection *connection, cl_mem buffer, size_t size,
                               uint64_t seed);

cl_int event_status(cl_event event);
void wait_and_release(cl_event event);
/* Waits for it, and releases it. */
void assert_type(cl_event event, cl_command_type wanted);
void set_and_release(cl_event user_event, cl_int status);

/* The spec lets a driver fail all later commands of a queue on which one has failed, as rusticl 25
 * does. */
bool queue_survives_failure(const struct device *device);

/* Time for a command that is wrongly free to run to show itself. */
void let_things_run(void);

ferry_link_stats stats_of(ferry_link *link);
void close_with_nothing_resident(struct connection *connection);

/* Whether the link's non-blocking calls set gates at once. */
bool gates_at_once(const ferry_link *link);

/* Skips a test in which a call must return although its data waits for a user event. */
void require_gates(const struct device *device);

/* Runs the tests by default, and again with gating allowed. */
#define RUN_BOTH_WAYS(tests) run_both_ways(tests, FY_COUNT(tests))
int run_both_ways(const struct CMUnitTest *tests, size_t count);

/* A new directory, and its removal with all that it holds. */
char *make_directory(void);
void remove_directory(char *path);
void write_text(const char *directory, const char *name, const char *text);

#endif
