/* What the tests of `clferry boost` share. They are plain OpenCL programs that run under
 * `clferry boost --summary`, and read its tally to see what became of a transfer. */
#ifndef TEST_BOOST_RIG_H
#define TEST_BOOST_RIG_H

#include "boost/tally.h"
#include "support.h"

#include <unistd.h>

#define LARGE BO_LARGE_BYTES

extern const struct bo_tally *tally;
/* Whether the staged path is forced, so that a transfer that can be boosted must be. */
extern bool is_forced;

void rig_start(int argc, char **argv);

/* Has no link. Skips the test if the device lacks the properties. */
struct connection rig_open(cl_command_queue_properties properties);
void rig_close(struct connection *connection);
cl_command_queue rig_queue(const struct connection *connection,
                           cl_command_queue_properties properties);

uint64_t calls_ending_as(enum bo_outcome outcome);
/* Reads and writes that did not go by the driver's own call. */
uint64_t boosted(void);

/* The call succeeds, with this outcome if the path is forced. */
#define ENDS_AS(outcome, call)                                                                     \
    do {                                                                                           \
        uint64_t earlier = calls_ending_as(outcome);                                               \
        OK(call);                                                                                  \
        if (is_forced)                                                                             \
            assert_int_equal(calls_ending_as(outcome), earlier + 1);                               \
    } while (0)

/* Drivers let go of objects on their own threads. */
#define EVENTUALLY(condition)                                                                      \
    for (size_t tries = 0; !(condition); tries++, usleep(1000))                                    \
    assert_true(tries < 10000)

/* Whole and blocking, with no events. */
cl_int write_all(cl_command_queue queue, cl_mem buffer, const void *host, size_t size);
cl_int read_all(cl_command_queue queue, cl_mem buffer, void *host, size_t size);

#endif
