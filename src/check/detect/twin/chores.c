/* Reading logs and releasing the driver's objects. Where that cannot be done at once, it is done as
 * a later call of the program ends. */
#include "check/detect/twin/twins.h"

#include "check/core/support/own_stack.h"
#include "check/core/waits.h"

#include <stdlib.h>

#define EXIT_PATIENCE_NS (60 * FY_NS_PER_S)

enum { MOST_PENDING = 4096 };

struct pending {
    struct ck_checked_launch *launch;
    cl_event event;
    struct pending *next;
};

_Atomic unsigned ck_twins_being_built;
static _Atomic bool has_chores, must_poll;
static CK_GUARDED bool some_context_ended;
static CK_GUARDED struct ck_twin *unused_twins;
static CK_GUARDED struct pending *all_pending;
static CK_GUARDED unsigned pending_count, spinning_count;

void ck_twin_drop(struct ck_twin *twin)
{
    if (--twin->users)
        return;
    twin->next = unused_twins;
    unused_twins = twin;
    has_chores = true;
    must_poll = true;
}

CK_LOCKED static void release_twins_unlocking(void)
{
    while (unused_twins) {
        struct ck_twin *twin = unused_twins;
        unused_twins = twin->next;
        if (twin->reader)
            twin->reader->users--;
        ck_unlock();
        if (twin->idle_log)
            ck_driver.clReleaseMemObject(twin->idle_log);
        if (twin->program)
            ck_driver.clReleaseProgram(twin->program);
        ck_twin_free(twin->text);
        ck_free(twin);
        ck_lock();
    }
    ck_release_idle_readers_unlocking();
}

struct reading {
    const struct ck_checked_launch *launch;
    cl_command_queue queue;
    struct ck_log *log;
    struct ck_shadow_head *head;
    bool is_read;
};

static void read_results(void *data)
{
    struct reading *reading = data;
    const struct ck_shadow *shadow = &reading->launch->shadow;
    reading->is_read =
        ck_read_own(reading->queue, reading->launch->log, reading->log, sizeof *reading->log) &&
        (!reading->head ||
         ck_read_own(reading->queue, shadow->buffer, reading->head, shadow->read_bytes));
}

/* Returns whether the log is still clean. */
CK_LOCKED static bool judge_unlocking(struct ck_checked_launch *launch)
{
    /* A recorded launch has an empty shadow, and several threads may be concluding its runs. */
    bool has_shadow = launch->shadow.head && launch->shadow.head->most_items;
    struct reading reading = {launch, ck_own_queue_unlocking(launch->twin),
                              ck_resize(NULL, sizeof *reading.log),
                              has_shadow ? launch->shadow.head : NULL};
    ck_unlock();
    if (reading.queue)
        ck_on_own_stack(read_results, &reading);
    ck_lock();
    if (reading.is_read) {
        ck_count_checked(launch->subject);
        ck_tally->launches_in_part += !ck_was_checked_whole(launch);
        if (ck_judge_log(launch, reading.log) && has_shadow && launch->command)
            ck_apply_footprints(launch, launch->command);
    }
    bool is_clean = reading.is_read && !reading.log->slot[0].fault;
    ck_free(reading.log);
    return is_clean;
}

void ck_conclude_unlocking(struct ck_checked_launch *launch, bool has_ended)
{
    struct ck_twin *twin = launch->twin;
    bool is_clean = has_ended && judge_unlocking(launch);
    if (--launch->users)
        return;
    if (is_clean && !twin->text->looks_up && !twin->idle_log) {
        twin->idle_log = launch->log;
        launch->log = NULL;
    }
    ck_unlock();
    if (launch->kernel)
        ck_driver.clReleaseKernel(launch->kernel);
    if (launch->log)
        ck_driver.clReleaseMemObject(launch->log);
    if (launch->shadow.buffer)
        ck_driver.clReleaseMemObject(launch->shadow.buffer);
    ck_forget_arguments(launch);
    ck_lock();
    ck_forget_shadow(&launch->shadow);
    ck_twin_drop(twin);
    ck_unref(launch->program);
    ck_free(launch);
}

/* Returns whether it is done with. */
CK_LOCKED static bool poll_unlocking(const struct pending *pending)
{
    struct ck_checked_launch *launch = pending->launch;
    cl_int state = -1;
    ck_unlock();
    if (pending->event)
        ck_driver.clGetEventInfo(pending->event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                 &state, NULL);
    ck_lock();
    bool is_abandoned = !ck_object_is_alive(launch->program->context);
    bool is_readable = state == CL_COMPLETE && (ck_nothing_awaits_host() || is_abandoned);
    if (state >= CL_COMPLETE && !is_readable && !is_abandoned)
        return false;
    pending_count--;
    spinning_count -= pending->event && launch->subject->signature->may_wait;
    ck_conclude_unlocking(launch, is_readable);
    ck_unlock();
    if (pending->event)
        ck_driver.clReleaseEvent(pending->event);
    ck_lock();
    return true;
}

CK_LOCKED static void poll_pending_unlocking(void)
{
    struct pending *taken = NULL;
    while (all_pending) { /* the oldest first */
        struct pending *pending = all_pending;
        all_pending = pending->next;
        pending->next = taken;
        taken = pending;
    }
    while (taken) {
        struct pending *pending = taken;
        taken = pending->next;
        if (poll_unlocking(pending)) {
            ck_free(pending);
        } else {
            pending->next = all_pending;
            all_pending = pending;
        }
    }
}

void ck_do_chores(void)
{
    const struct ck_thread *thread = &ck_thread;
    if (!has_chores || thread->callback || ck_is_forked_child() ||
        !(must_poll || thread->call == CK_BLOCKING_CALL))
        return;
    ck_lock();
    must_poll = false;
    bool must_release = some_context_ended;
    some_context_ended = false;
    poll_pending_unlocking();
    /* Freeing device memory waits for every kernel on some drivers. */
    if (must_release || ck_nothing_awaits_host())
        release_twins_unlocking();
    has_chores = pending_count || unused_twins;
    ck_unlock();
}

static void settle(void)
{
    if (ck_is_forked_child() || ck_is_locked_here())
        return;
    /* The compiler would crash once its libraries are taken down. */
    for (uint64_t start = fy_now_ns();
         ck_twins_being_built && fy_now_ns() - start < EXIT_PATIENCE_NS;)
        ck_sleep(FY_NS_PER_MS);
    must_poll = true;
    ck_do_chores();
}

/* Once for each reason, so that it runs before the handlers that the driver has registered by then.
 */
static void settle_at_exit(bool *is_registered)
{
    *is_registered = *is_registered || atexit(settle) == 0;
}

void ck_await_builders_at_exit(void)
{
    static bool is_registered;
    settle_at_exit(&is_registered);
}

void ck_conclude_later(struct ck_checked_launch *launch, cl_event event)
{
    static bool is_registered;
    settle_at_exit(&is_registered);
    struct pending *pending = CK_NEW(struct pending);
    *pending = (struct pending){launch, event, all_pending};
    all_pending = pending;
    pending_count++;
    spinning_count += event && launch->subject->signature->may_wait;
    has_chores = true;
    if (!event)
        must_poll = true;
}

bool ck_device_is_calm(void)
{
    return ck_nothing_awaits_host() && !spinning_count && pending_count < MOST_PENDING;
}

void ck_note_context_ended(__attribute__((unused)) const struct ck_object *context)
{
    some_context_ended = true;
    must_poll = true;
}

void ck_note_event_polled(__attribute__((unused)) struct ck_event *event, cl_int status)
{
    if (status == CL_COMPLETE && has_chores)
        must_poll = true;
}
