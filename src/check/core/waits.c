#include "check/core/waits.h"

#include "check/core/callbacks.h"
#include "check/core/model/svm.h"

#include <sched.h>

/* The first launch of a kernel may include compiling it. After each wait that runs out, the next
 * is a quarter as long, so a program with long kernels loses little. */
#define FIRST_PATIENCE_NS (4 * FY_NS_PER_S)
#define LEAST_PATIENCE_NS (10 * FY_NS_PER_MS)
#define PATIENCE_ON_REQUEST_NS (60 * FY_NS_PER_S)
/* For a kernel that has begun to talk to the host, and may go on until it is told to stop. */
#define PATIENCE_ONCE_RUNNING_NS (500 * FY_NS_PER_MS)
/* For a callback, which stalls the driver and may need a lock that this thread has. */
#define FIRST_CALLBACK_PATIENCE_NS (100 * FY_NS_PER_MS)
/* Each later pause is half as long. */
#define FIRST_PAUSE_MS 128
#define SPIN_NS (100 * FY_NS_PER_US)

static CK_GUARDED struct ck_clock awaiting_host;
static _Atomic uint64_t patience_ns = FIRST_PATIENCE_NS;

bool ck_may_be_awaiting_host(const struct ck_command *command)
{
    for (unsigned i = 0; command->kernel && i < command->use_count; i++) {
        const struct ck_memory *root = command->uses[i].memory->root;
        if (command->kernel->signature->from_source
                ? command->uses[i].may_wait && (root->host || ck_mappings_live(root))
                : ck_is_fine_grain(root) || ck_mappings_live(root))
            return true;
    }
    return command->runs_host_code;
}

void ck_note_if_awaiting_host(const struct ck_command *command)
{
    if (ck_may_be_awaiting_host(command))
        ck_clock_add(&awaiting_host, command->origin.moment);
}

bool ck_nothing_awaits_host(void)
{
    return ck_clock_seen(&awaiting_host, CK_ENDED);
}

bool ck_may_await(const struct ck_enqueue *enqueue)
{
    if (enqueue->takes_no_event && ck_clock_is_gated(&enqueue->command.queue->order.all))
        return false;
    /* Another thread may be waiting for a user event that this one is to set. */
    if (enqueue->command.queue->quirks.waiting_locks_queue && ck_some_gate_is_closed())
        return false;
    return !enqueue->command.follows_unknown && !enqueue->command.failed &&
           !ck_this_thread()->callback && !ck_clock_is_gated(&enqueue->command.clock) &&
           ck_nothing_awaits_host();
}

static bool is_talking(const struct ck_enqueue *enqueue, struct ck_patience patience)
{
    ck_lock();
    bool talking = patience.is_talking(enqueue);
    ck_unlock();
    return talking;
}

/* `idle_at` is when no callback was last seen to run, on the same scale as `now`. */
static bool is_stalled_by_callback(uint64_t now, uint64_t *idle_at)
{
    static _Atomic uint64_t allowed_ns = FIRST_CALLBACK_PATIENCE_NS;
    if (!ck_some_callback_runs())
        *idle_at = now;
    if (now - *idle_at <= allowed_ns)
        return false;
    allowed_ns = fy_max(allowed_ns / 4, FY_NS_PER_MS);
    return true;
}

CK_UNLOCKED static bool await_event(const struct ck_enqueue *enqueue, cl_event event,
                                    struct ck_patience patience)
{
    ck_driver.clFlush(enqueue->queue);
    uint64_t start = fy_now_ns();
    uint64_t limit = patience.is_requested ? PATIENCE_ON_REQUEST_NS : patience_ns;
    uint64_t idle_at = 0;
    bool running = false;
    for (uint64_t waited = 0; waited < limit; waited = fy_now_ns() - start) {
        cl_int state = -1;
        ck_driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                                 NULL);
        if (state <= CL_COMPLETE)
            return state == CL_COMPLETE && ck_driver.clWaitForEvents(1, &event) == CL_SUCCESS;
        if (!patience.is_requested && is_stalled_by_callback(waited, &idle_at))
            return false;
        if (patience.is_talking && !running && is_talking(enqueue, patience)) {
            running = true;
            limit = fy_min(limit, waited + PATIENCE_ONCE_RUNNING_NS);
        }
        /* Oversleeping by a sixteenth at most. */
        if (waited < SPIN_NS)
            sched_yield();
        else
            ck_sleep(fy_min(waited / 16, FY_NS_PER_MS));
    }
    if (!patience.is_requested)
        patience_ns = fy_max(patience_ns / 4, LEAST_PATIENCE_NS);
    return false;
}

void ck_confirm_end(cl_event event)
{
    cl_int state = CL_COMPLETE;
    ck_driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    if (state > CL_COMPLETE)
        ck_driver.clWaitForEvents(1, &event);
}

static bool await_marker(const struct ck_enqueue *enqueue, cl_uint wait_count,
                         struct ck_patience patience)
{
    cl_event marker;
    if (ck_driver.clEnqueueMarkerWithWaitList(enqueue->queue, wait_count,
                                              wait_count ? enqueue->waits : NULL, &marker))
        return false;
    bool ended = await_event(enqueue, marker, patience);
    ck_driver.clReleaseEvent(marker);
    return ended;
}

/* With `event` NULL it waits for a marker, which has that many events of the wait list. */
CK_LOCKED static bool await_unlocking(struct ck_enqueue *enqueue, cl_event event,
                                      cl_uint wait_count, struct ck_patience patience)
{
    ck_note_hastened(&enqueue->command.clock);
    ck_unlock();
    bool ended =
        event ? await_event(enqueue, event, patience) : await_marker(enqueue, wait_count, patience);
    ck_lock();
    if (ended)
        ck_learn(&enqueue->command.clock, CK_ENDED);
    return ended;
}

bool ck_await_predecessors_unlocking(struct ck_enqueue *enqueue, struct ck_patience patience)
{
    const struct ck_queue *queue = enqueue->command.queue;
    if (queue->quirks.markers_overtake_barriers && !queue->order.in_order && enqueue->wait_count) {
        ck_unlock();
        bool has_drained = await_marker(enqueue, 0, patience);
        ck_lock();
        if (!has_drained)
            return false;
    }
    return await_unlocking(enqueue, NULL, enqueue->wait_count, patience);
}

bool ck_await_command_unlocking(struct ck_enqueue *enqueue, struct ck_patience patience)
{
    return await_unlocking(enqueue, enqueue->event ? *enqueue->event : NULL, 0, patience);
}

void ck_pause_for_rival_unlocking(const bool *has_raced)
{
    static unsigned next_ms = FIRST_PAUSE_MS;
    unsigned pause_ms = next_ms;
    next_ms /= 2;
    for (unsigned ms = 0; !*has_raced && ms < pause_ms; ms++)
        ck_sleep_unlocking(FY_NS_PER_MS);
}
