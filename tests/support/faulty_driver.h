/* The real driver, with faults put in its way and its objects counted. */
#ifndef TEST_FAULTY_DRIVER_H
#define TEST_FAULTY_DRIVER_H

#include "lib/transfer/driver.h"
#include "support.h"

#include <stdatomic.h>

struct faults {
    /* Counts down over calls that create or enqueue; the one that reaches zero is refused. */
    atomic_long refuse_call;
    /* Counts down over transfers of more than one byte that have an event; the one that reaches
     * zero is accepted, moves nothing, and ends with a negative status. */
    atomic_long fail_command;
    /* The same over launches that have an event. */
    atomic_long fail_launch;
    /* Launches that have no wait list wait for this, unless it is NULL. */
    _Atomic(cl_event) launch_gate;
    atomic_bool refuse_pinning;
    /* Buffers other than pinned ones are refused when they would pass this total. Zero: never. */
    atomic_size_t device_memory_bytes;

    atomic_long gated_commands; /* enqueued with an unset user event in their wait list */
    atomic_long commands_of_other_threads; /* than the main one */
    atomic_long references; /* that the library holds on buffers, events, queues and SVM */
};

extern struct faults faults;

/* Also clears the faults, but not the count of references. */
const struct fy_driver *faulty_driver(void);

/* open_on, with a link that uses `driver`. */
struct connection open_with(const struct fy_driver *driver, const struct device *device,
                            const ferry_link_params *params);

#endif
