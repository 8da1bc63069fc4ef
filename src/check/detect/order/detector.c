#include "check/detect/order/order.h"

CK_LOCKED static void finish(void)
{
    for (struct ck_object *object = ck_objects(); object; object = object->hh.next) {
        if (object->class->kind == CK_KIND_QUEUE)
            ck_judge_last_flush((struct ck_queue *)object, true);
    }
}

CK_LOCKED static void judge_release(struct ck_object *object)
{
    enum ck_kind kind = object->references == 1 ? object->class->kind : CK_KIND_NONE;
    if (kind == CK_KIND_COMMAND_BUFFER)
        ck_judge_command_buffer_release(object);
    ck_judge_release(object, ck_here());
    if (kind == CK_KIND_MEMORY)
        ck_judge_mapped_release((struct ck_memory *)object, ck_here());
    else if (kind == CK_KIND_QUEUE)
        ck_judge_last_flush((struct ck_queue *)object, false);
}

CK_LOCKED static void judge_description(struct ck_command *command)
{
    if (command->overwrites_list)
        ck_judge_event_alias(&command->origin);
    if (command->not_mapped)
        ck_judge_unknown_unmap(command->not_mapped, &command->origin);
    if (command->extension)
        ck_judge_extension_command(command);
}

CK_LOCKED static void before_enqueue(struct ck_enqueue *enqueue)
{
    if (enqueue->command.origin.action == CK_ACTION_MAP)
        ck_judge_map_request(&enqueue->command);
    /* Now, since the event may be stored into the wait list. */
    if (enqueue->wait_count)
        ck_note_unflushed_waits(enqueue);
}

CK_LOCKED static void judge_order(const struct ck_command *command)
{
    if (command->origin.action == CK_ACTION_FREE)
        return;
    ck_judge_mapped_uses(command);
    ck_judge_races(command);
    ck_judge_undefined_contents(command);
}

const struct ck_detector ck_order_detector = {
    .finish = finish,
    .object_entered_unlocking = ck_note_finalising_unlocking,
    .object_left = ck_note_finalised,
    .object_releasing_unlocking = judge_release,
    .command_described = judge_description,
    .before_enqueue_unlocking = before_enqueue,
    .command_placed = ck_place_dependencies,
    .command_ordered = judge_order,
    .before_wait_unlocking = ck_judge_flushes_unlocking,
    .event_polled_unlocking = ck_note_poll_unlocking,
    .event_called_back = ck_note_callback,
};
