/* Commands may be held up by a user event that their program sets only after our call returns. No
 * query says so. It is assumed once nothing has shown a sign of work for a while. */
#include "lib/transfer/patience.h"

#include <sched.h>

#define SPIN_NS (300 * FY_NS_PER_US)
#define LEAST_PATIENCE_NS (200 * FY_NS_PER_US)
#define FORCED_PATIENCE_NS (50 * FY_NS_PER_MS)
#define LARGE_CALL_BYTES (32 * FY_MIB)
#define LOOK_NS (250 * FY_NS_PER_MS)
#define IDLE_NS_BEFORE_GATING (2 * FY_NS_PER_S)
#define IDLE_NS_BEFORE_FAILING (5 * FY_NS_PER_S)
/* The signs can mislead: a kernel may wait for the host, and other threads may be the program's. */
#define LONGEST_WAIT_NS (30 * FY_NS_PER_S)

enum { FAST_BYTES_PER_NS = 32, BUSY_SHARE = 20 };

/* Takes the events that have ended off the front of the list. */
static bool end_within(const struct fy_driver *cl, struct fy_waits *events, uint64_t began_ns,
                       uint64_t limit_ns)
{
    while (events->count > 0) {
        uint64_t waited_ns = fy_now_ns() - began_ns;
        if (fy_event_status(cl, events->events[0]) <= CL_COMPLETE)
            *events = (struct fy_waits){events->count - 1, events->events + 1};
        else if (waited_ns >= limit_ns)
            return false;
        else if (waited_ns < SPIN_NS)
            sched_yield();
        else
            fy_poll_pause(began_ns);
    }
    return true;
}

static bool device_has_taken_any(const struct fy_driver *cl, struct fy_waits events)
{
    for (cl_uint i = 0; i < events.count; i++) {
        cl_int status = fy_event_status(cl, events.events[i]);
        if ((status == CL_SUBMITTED || status == CL_RUNNING) &&
            !fy_is_unset_user_event(cl, events.events[i]))
            return true;
    }
    return false;
}

bool fy_ends_soon(const ferry_link *link, struct fy_waits events, size_t bytes)
{
    uint64_t began_ns = fy_now_ns();
    uint64_t limit_ns =
        (link->forced_path == FERRY_PATH_AUTO ? LEAST_PATIENCE_NS : FORCED_PATIENCE_NS) +
        bytes / FAST_BYTES_PER_NS;
    /* Where the driver's own call would wait too, giving up would only make the transfer slow. */
    bool is_free = link->quirks.large_calls_wait && bytes > LARGE_CALL_BYTES;
    for (; !end_within(link->cl, &events, began_ns, limit_ns); limit_ns += LOOK_NS) {
        if (!is_free || limit_ns > LONGEST_WAIT_NS || !device_has_taken_any(link->cl, events))
            return end_within(link->cl, &events, began_ns, 0);
    }
    return true;
}

bool fy_ends_within(const ferry_link *link, struct fy_waits events, uint64_t limit_ns)
{
    return end_within(link->cl, &events, fy_now_ns(), limit_ns);
}

/* A CPU device's kernels, and our own jobs, show here. */
static int64_t cpu_ns_of_other_threads(void)
{
    return (int64_t)(fy_clock_ns(CLOCK_PROCESS_CPUTIME_ID) - fy_clock_ns(CLOCK_THREAD_CPUTIME_ID));
}

static bool seems_stuck(const struct fy_driver *cl, struct fy_waits events, bool may_gate)
{
    uint64_t began_ns = fy_now_ns();
    uint64_t most_idle_ns = may_gate ? IDLE_NS_BEFORE_GATING : IDLE_NS_BEFORE_FAILING;
    if (end_within(cl, &events, began_ns, LOOK_NS))
        return false;
    for (uint64_t waited_ns = LOOK_NS, idle_ns = 0; idle_ns < most_idle_ns;) {
        int64_t cpu_ns = cpu_ns_of_other_threads();
        if (end_within(cl, &events, began_ns, waited_ns += LOOK_NS))
            return false;
        bool is_late = waited_ns > LONGEST_WAIT_NS;
        if (is_late && may_gate)
            return true;
        bool is_busy = cpu_ns_of_other_threads() - cpu_ns > (int64_t)(LOOK_NS / BUSY_SHARE);
        idle_ns = (is_busy && !is_late) || device_has_taken_any(cl, events) ? 0 : idle_ns + LOOK_NS;
    }
    return true;
}

cl_int fy_await_or_gate(const struct fy_driver *cl, enum fy_gating gating, struct fy_waits events)
{
    if (gating == FY_GATING_NEVER)
        return CL_SUCCESS;
    if (gating == FY_GATING_ALLOWED)
        return FY_MUST_GATE;
    if (!seems_stuck(cl, events, gating == FY_GATING_LAST_RESORT))
        return CL_SUCCESS;
    if (gating == FY_GATING_LAST_RESORT)
        return FY_MUST_GATE;
    return FY_FAIL(
        CL_INVALID_OPERATION,
        "the data waits for commands that do not start, and this driver cannot hold a queue "
        "back; set the user event that they wait for before this call");
}
