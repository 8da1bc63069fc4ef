#include "check/detect/twin/twins.h"

#include "check/core/model/extensions.h"
#include "check/core/waits.h"

/* Of a command while its call lasts, or of a command buffer. */
struct launches {
    struct ck_state state;
    struct ck_checked_launch *first;
};

static void forget_recorded(void *state)
{
    struct launches *recorded = state;
    ck_assert_locked();
    for (; recorded->first; recorded->first = recorded->first->next)
        ck_conclude_later(recorded->first, NULL);
}

static const struct ck_state_class under_way_class = {sizeof(struct launches)};
static const struct ck_state_class recorded_class = {sizeof(struct launches), forget_recorded,
                                                     forget_recorded};

CK_LOCKED static void substitute_unlocking(struct ck_enqueue *enqueue, struct ck_subject *subject)
{
    struct ck_command *command = &enqueue->command;
    for (unsigned i = 0; i < subject->signature->count; i++) {
        if (command->kernel->arguments[i].kind == CK_ARGUMENT_UNSET)
            return; /* the driver will refuse it */
    }
    /* Loading code or allocating may wait for a kernel that in turn waits for this thread. */
    if (!ck_device_is_calm()) {
        ck_count_unchecked(subject, CK_UNCHECKED_BUSY);
        return;
    }
    struct ck_twin *twin = ck_twin_for_unlocking(subject, command);
    if (!twin)
        return;
    struct ck_checked_launch *launch = CK_NEW(struct ck_checked_launch);
    *launch = (struct ck_checked_launch){twin,
                                         subject,
                                         ck_ref(command->kernel->object.parent),
                                         command->origin,
                                         command->kernel->decided_for,
                                         .users = 1};
    bool is_made = ck_copy_arguments(launch, command);
    if (is_made) {
        launch->log = twin->idle_log;
        twin->idle_log = NULL;
        if (twin->text->is_deep)
            ck_plan_shadow(launch, enqueue);
        cl_command_queue queue = launch->shadow.needs_queue ? ck_own_queue_unlocking(twin) : NULL;
        ck_unlock();
        is_made = ck_make_kernel(launch, (cl_kernel)command->kernel->object.handle, queue);
        ck_lock();
    }
    if (!is_made) {
        ck_count_unchecked(subject, CK_UNCHECKED_ARGUMENTS);
        ck_conclude_unlocking(launch, false);
        return;
    }
    ((struct launches *)ck_state_of(&command->states, &under_way_class))->first = launch;
    enqueue->substitute = launch->kernel;
    enqueue->wants_event = command->kernel_has_twin = true;
}

/* NULL unless the command is a launch that may be checked. */
CK_LOCKED static struct ck_subject *wanted_subject(const struct ck_command *command)
{
    if (!command->kernel || !command->kernel->object.parent || command->is_refused)
        return NULL;
    struct ck_subject *subject = ck_subject_of(command->kernel);
    if (!subject->is_wanted)
        ck_count_unchecked(subject, CK_UNCHECKED_BY_OPTION);
    return subject->is_wanted ? subject : NULL;
}

CK_LOCKED static struct ck_checked_launch *recorded_in(const struct ck_command *submission)
{
    const struct ck_command_buffer *buffer =
        submission->extension ? submission->extension->submitted : NULL;
    const struct launches *recorded =
        buffer ? ck_state_find(buffer->object.states, &recorded_class) : NULL;
    return recorded ? recorded->first : NULL;
}

CK_LOCKED static void before_enqueue_unlocking(struct ck_enqueue *enqueue)
{
    struct ck_command *command = &enqueue->command;
    struct ck_subject *subject = wanted_subject(command);
    if (command->kernel)
        ck_tally->launches++;
    if (subject && ck_is_sampled(subject, command)) {
        if (*ck_this_thread()->runner == CK_DRIVER_QUEUEING)
            *ck_this_thread()->runner = CK_DRIVER;
        substitute_unlocking(enqueue, subject);
    } else if (subject) {
        command->kernel_has_twin = ck_is_checked(subject);
    } else if (recorded_in(command)) {
        enqueue->wants_event = true;
    }
}

/* The twin's launch, if the driver took it. */
CK_LOCKED static struct ck_checked_launch *accepted_unlocking(const struct ck_enqueue *enqueue)
{
    const struct launches *under_way = ck_state_find(enqueue->command.states, &under_way_class);
    if (!under_way || enqueue->substitute)
        return under_way ? under_way->first : NULL;
    if (enqueue->is_accepted)
        ck_count_unchecked(under_way->first->subject, CK_UNCHECKED_LAUNCH_REFUSED);
    ck_conclude_unlocking(under_way->first, false);
    return NULL;
}

/* At once if it can be, since the program may not live to make another call. */
CK_LOCKED static void conclude_all_unlocking(struct ck_enqueue *enqueue,
                                             struct ck_checked_launch *first, bool may_wait)
{
    bool has_ended = !may_wait && ck_may_await(enqueue) &&
                     ck_await_command_unlocking(enqueue, (struct ck_patience){0});
    for (struct ck_checked_launch *launch = first, *next; launch; launch = next) {
        next = launch->next;
        ck_count_unchecked(launch->subject, CK_UNCHECKED_UNFINISHED);
        if (has_ended && ck_nothing_awaits_host()) {
            if (enqueue->substitute)
                launch->command = &enqueue->command;
            ck_conclude_unlocking(launch, true);
            continue;
        }
        cl_event event = enqueue->event ? *enqueue->event : NULL;
        ck_unlock();
        if (event)
            ck_driver.clRetainEvent(event);
        ck_lock();
        ck_conclude_later(launch, event);
    }
}

CK_LOCKED static void enqueue_returned_unlocking(struct ck_enqueue *enqueue)
{
    if (!enqueue->wants_event)
        return;
    struct ck_checked_launch *first = accepted_unlocking(enqueue);
    bool may_wait = first && ck_may_be_awaiting_host(&enqueue->command);
    if (!first && enqueue->is_accepted) {
        first = recorded_in(&enqueue->command);
        for (struct ck_checked_launch *launch = first; launch; launch = launch->next) {
            launch->users++;
            ck_tally->launches++;
            may_wait |= launch->subject->signature->may_wait;
        }
    }
    if (first)
        conclude_all_unlocking(enqueue, first, may_wait);
}

CK_LOCKED static void before_recording_unlocking(struct ck_enqueue *launch,
                                                 struct ck_command_buffer *fixed_in)
{
    struct ck_subject *subject = wanted_subject(&launch->command);
    if (subject && fixed_in)
        substitute_unlocking(launch, subject);
    else if (subject)
        ck_count_unchecked(subject, CK_UNCHECKED_RECORDED);
}

CK_LOCKED static void recording_returned_unlocking(struct ck_enqueue *enqueue,
                                                   struct ck_command_buffer *fixed_in)
{
    struct ck_checked_launch *launch = accepted_unlocking(enqueue);
    if (!launch)
        return;
    struct launches *recorded = ck_state_of(&fixed_in->object.states, &recorded_class);
    launch->next = recorded->first;
    recorded->first = launch;
}

const struct ck_detector ck_twin_detector = {
    .call_ending = ck_do_chores,
    .context_ended = ck_note_context_ended,
    .before_enqueue_unlocking = before_enqueue_unlocking,
    .enqueue_returned_unlocking = enqueue_returned_unlocking,
    .before_recording_unlocking = before_recording_unlocking,
    .recording_returned_unlocking = recording_returned_unlocking,
    .event_polled_unlocking = ck_note_event_polled,
};
