#include "check/detect/twin/twins.h"

#include "check/core/waits.h"

struct under_way {
    struct ck_state state;
    struct ck_checked_launch *launch;
};

static const struct ck_state_class under_way_class = {sizeof(struct under_way)};

CK_LOCKED static void count_recorded(struct ck_command *command)
{
    if (command->is_template && command->kernel && command->kernel->object.parent)
        ck_count_unchecked(ck_subject_of(command->kernel), CK_UNCHECKED_RECORDED);
}

CK_LOCKED static void substitute_unlocking(struct ck_enqueue *enqueue, struct ck_subject *subject,
                                           struct ck_twin *twin)
{
    struct ck_command *command = &enqueue->command;
    struct ck_checked_launch *launch = CK_NEW(struct ck_checked_launch);
    *launch = (struct ck_checked_launch){twin, subject, ck_ref(command->kernel->object.parent),
                                         command->origin, command->kernel->decided_for};
    bool is_made = ck_copy_arguments(launch, command);
    if (is_made) {
        launch->log = twin->idle_log;
        twin->idle_log = NULL;
        ck_unlock();
        is_made = ck_make_kernel(launch, (cl_kernel)command->kernel->object.handle);
        ck_lock();
    }
    if (!is_made) {
        ck_count_unchecked(subject, CK_UNCHECKED_ARGUMENTS);
        ck_conclude_unlocking(launch, false);
        return;
    }
    ((struct under_way *)ck_state_of(&command->states, &under_way_class))->launch = launch;
    enqueue->substitute = launch->kernel;
    enqueue->wants_event = command->kernel_has_twin = true;
}

CK_LOCKED static void before_enqueue_unlocking(struct ck_enqueue *enqueue)
{
    struct ck_command *command = &enqueue->command;
    if (!command->kernel || !command->kernel->object.parent || command->is_refused)
        return;
    struct ck_subject *subject = ck_subject_of(command->kernel);
    ck_tally->launches++;
    if (!subject->is_wanted) {
        ck_count_unchecked(subject, CK_UNCHECKED_BY_OPTION);
        return;
    }
    if (!ck_is_sampled(&subject->sampling, command)) {
        command->kernel_has_twin = subject->counted_in == &ck_tally->kernels_checked;
        return;
    }
    /* Loading code or allocating may wait for a kernel that in turn waits for this thread. */
    if (!ck_device_is_calm()) {
        ck_count_unchecked(subject, CK_UNCHECKED_BUSY);
        return;
    }
    *ck_this_thread()->runner = CK_DRIVER_ALLOCATING;
    struct ck_twin *twin = ck_twin_for_unlocking(subject, command);
    if (twin)
        substitute_unlocking(enqueue, subject, twin);
}

CK_LOCKED static void enqueue_returned_unlocking(struct ck_enqueue *enqueue)
{
    struct under_way *under_way = ck_state_find(enqueue->command.states, &under_way_class);
    if (!under_way)
        return;
    struct ck_checked_launch *launch = under_way->launch;
    if (!enqueue->substitute) {
        if (enqueue->is_accepted)
            ck_count_unchecked(launch->subject, CK_UNCHECKED_LAUNCH_REFUSED);
        ck_conclude_unlocking(launch, false);
        return;
    }
    ck_count_unchecked(launch->subject, CK_UNCHECKED_UNFINISHED);
    /* At once if it can be, since the program may not live to make another call. */
    if (ck_may_await(enqueue) && !ck_may_be_awaiting_host(&enqueue->command) &&
        ck_await_command_unlocking(enqueue, (struct ck_patience){0}) && ck_nothing_awaits_host()) {
        ck_conclude_unlocking(launch, true);
        return;
    }
    launch->event = *enqueue->event;
    ck_unlock();
    ck_driver.clRetainEvent(launch->event);
    ck_lock();
    ck_conclude_later(launch);
}

const struct ck_detector ck_twin_detector = {
    .call_ending = ck_do_chores,
    .context_ended = ck_note_context_ended,
    .command_described = count_recorded,
    .before_enqueue_unlocking = before_enqueue_unlocking,
    .enqueue_returned_unlocking = enqueue_returned_unlocking,
    .event_polled_unlocking = ck_note_event_polled,
};
