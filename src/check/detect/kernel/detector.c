#include "check/detect/kernel/kernel.h"

CK_LOCKED static void judge_description(struct ck_command *command)
{
    if (!command->kernel)
        return;
    unsigned thread = ck_this_thread()->number;
    ck_note_launching(command);
    ck_judge_arguments(command, thread);
    /* What is only possible is left until a twin has had the chance to see it. */
    ck_judge_access_flags(command, command->is_template ? CK_SOMETIMES : CK_SURELY);
    ck_kernel_launched(command->kernel, thread);
}

CK_LOCKED static void before_enqueue_unlocking(struct ck_enqueue *enqueue)
{
    struct ck_kernel *kernel = enqueue->command.kernel;
    if (!kernel)
        return;
    ck_note_starting(&enqueue->command);
    ck_pause_for_race_unlocking(kernel);
    if (!kernel->signature->from_source)
        ck_observe_before_unlocking(enqueue);
}

CK_LOCKED static void enqueue_returned_unlocking(struct ck_enqueue *enqueue)
{
    if (!enqueue->command.kernel)
        return;
    if (enqueue->wants_event)
        ck_observe_after_unlocking(enqueue);
    if (!enqueue->is_accepted)
        ck_note_refused(&enqueue->command);
    ck_note_launched(enqueue->command.kernel);
}

CK_LOCKED static void command_placed(struct ck_command *command)
{
    ck_note_placed(command);
    ck_judge_access_flags(command, CK_SOMETIMES);
}

const struct ck_detector ck_kernel_detector = {
    .driver_crashed = ck_judge_driver_crash,
    .object_entered_unlocking = ck_note_setting_unlocking,
    .object_left = ck_note_set,
    .argument_given = ck_judge_argument_value,
    .command_described = judge_description,
    .before_enqueue_unlocking = before_enqueue_unlocking,
    .enqueue_returned_unlocking = enqueue_returned_unlocking,
    .command_placed = command_placed,
};
