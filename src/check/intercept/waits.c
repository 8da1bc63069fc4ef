#include "check/intercept/waits.h"

#include "check/intercept/callbacks.h"

#include <sched.h>

/* The first launch of a kernel may include compiling it. After each wait that runs out, the next
 * is a quarter as long, so a program with long kernels loses little. */
#define FIRST_PATIENCE_NS (4 * FY_NS_PER_S)
#define LEAST_PATIENCE_NS (10 * FY_NS_PER_MS)
#define PATIENCE_ON_REQUEST_NS (60 * FY_NS_PER_S)
/* For a kernel that has begun to talk to the host, and may go on until it is told to stop. */
#define PATIENCE_ONCE_RUNNING_NS (500 * FY_NS_PER_MS)
/* For a callback, which holds up the driver and may need a lock that this thread has. */
#define FIRST_CALLBACK_PATIENCE_NS (100 * FY_NS_PER_MS)
#define FIRST_TURN_PATIENCE_NS FY_NS_PER_S
#define TURN_PAUSE_NS (10 * FY_NS_PER_US)
#define SPIN_NS (100 * FY_NS_PER_US)
enum { GRACE_MS = 1000 };

static struct ck_clock talkative;
static _Atomic uint64_t patience_ns = FIRST_PATIENCE_NS;

void ck_note_talkative(const struct ck_command *command, bool runs_host_code)
{
    if (runs_host_code)
        ck_clock_add(&talkative, command->origin.moment);
    for (unsigned i = 0; command->kernel && i < command->use_count; i++) {
        const struct ck_memory *root = command->uses[i].memory->root;
        if (command->kernel->signature->from_source
                ? command->uses[i].may_wait && (root->host || ck_mappings_live(root))
                : ck_is_fine_grain(root) || ck_mappings_live(root))
            ck_clock_add(&talkative, command->origin.moment);
    }
}

bool ck_may_settle(const struct ck_enqueue *enqueue)
{
    if (enqueue->by_marker && ck_clock_is_gated(&enqueue->command.queue->lane.all))
        return false;
    /* Another thread may be waiting for a user event that this one is to set. */
    if (enqueue->command.queue->quirks.waiting_locks_queue && ck_some_gate_is_closed())
        return false;
    return !enqueue->follows_unknown && !enqueue->command.failed && !ck_this_thread()->callback &&
           !ck_clock_is_gated(&enqueue->command.clock) && ck_clock_seen(&talkative, CK_ENDED);
}

static bool has_progressed(const struct ck_step *step)
{
    ck_lock();
    bool progressed = ck_watch_sees_progress(step);
    ck_unlock();
    return progressed;
}

/* `idle_at` is when no callback was last seen to run, on the same scale as `now`. */
static bool is_held_by_callback(uint64_t now, uint64_t *idle_at)
{
    static _Atomic uint64_t allowed_ns = FIRST_CALLBACK_PATIENCE_NS;
    if (!ck_some_callback_runs())
        *idle_at = now;
    if (now - *idle_at <= allowed_ns)
        return false;
    allowed_ns = fy_max(allowed_ns / 4, FY_NS_PER_MS);
    return true;
}

bool ck_settle(cl_command_queue queue, cl_event event, const struct ck_step *step)
{
    ck_driver.clFlush(queue);
    uint64_t start = fy_now_ns();
    uint64_t limit = step ? patience_ns : PATIENCE_ON_REQUEST_NS;
    uint64_t idle_at = 0;
    bool running = false;
    for (uint64_t waited = 0; waited < limit; waited = fy_now_ns() - start) {
        cl_int state = -1;
        ck_driver.clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                                 NULL);
        if (state <= CL_COMPLETE)
            return state == CL_COMPLETE && ck_driver.clWaitForEvents(1, &event) == CL_SUCCESS;
        if (step && is_held_by_callback(waited, &idle_at))
            return false;
        if (step && step->may_run_on && !running && has_progressed(step)) {
            running = true;
            limit = fy_min(limit, waited + PATIENCE_ONCE_RUNNING_NS);
        }
        /* Oversleeping by a sixteenth at most. */
        if (waited < SPIN_NS)
            sched_yield();
        else
            ck_sleep(fy_min(waited / 16, FY_NS_PER_MS));
    }
    if (step)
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

bool ck_settle_queue(cl_command_queue queue, const struct ck_step *step)
{
    cl_event marker;
    if (ck_driver.clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker) != CL_SUCCESS)
        return false;
    bool ended = ck_settle(queue, marker, step);
    ck_driver.clReleaseEvent(marker);
    return ended;
}

/* Calls that overlap may reach the driver in one order and the model in the other. That matters
 * only with a user event, which a command would then seem to wait for although it has run. */
void ck_take_turn(const struct ck_queue *queue)
{
    static uint64_t allowed_ns = FIRST_TURN_PATIENCE_NS;
    if (!queue->unplaced || ck_this_thread()->callback)
        return;
    for (uint64_t start = fy_now_ns(); queue->unplaced && ck_some_gate_is_closed();) {
        /* The other call may be held up by the very event that this thread is to set. */
        if (fy_now_ns() - start > allowed_ns) {
            allowed_ns /= 4;
            return;
        }
        ck_pause_unlocked(TURN_PAUSE_NS);
    }
}

bool ck_is_flushed_soon(struct ck_queue *queue, uint64_t sequence)
{
    static unsigned grace_ms = GRACE_MS;
    unsigned allowed = ck_program_has_threads() ? grace_ms : 0;
    ck_hold(queue);
    for (unsigned ms = 0; queue->flushed < sequence && ms < allowed; ms++)
        ck_pause_unlocked(FY_NS_PER_MS);
    bool flushed = queue->flushed >= sequence;
    /* A program that has been told once is not delayed for long again. */
    if (!flushed)
        grace_ms /= 8;
    ck_drop(queue);
    return flushed;
}

void ck_check_flushes(const struct ck_clock *clock)
{
    for (struct ck_dependency *found; (found = ck_needed_flush(clock));) {
        struct ck_dependency dependency = *found;
        ck_dependency_remove(found);
        if (!ck_is_flushed_soon(dependency.queue, dependency.queue->flushed + 1))
            ck_judge_missing_flush(&dependency, ck_here());
    }
}
