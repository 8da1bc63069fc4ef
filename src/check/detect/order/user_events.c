/* Releases while a user event holds commands back, and events in their own wait lists. */
#include "check/detect/order/order.h"

static bool is_used_by(const struct ck_object *object, const struct ck_command *command)
{
    for (unsigned i = 0; i < command->use_count; i++) {
        if (&command->uses[i].memory->object == object)
            return true;
    }
    return (const void *)command->kernel == object || (const void *)command->queue == object;
}

CK_LOCKED static void judge_abandoned(const struct ck_event *event, struct ck_where place)
{
    struct ck_waiter *waiter = ck_gate_find_waiter(event->clock.gate);
    if (!waiter)
        return;
    const struct ck_command *command = CK_OWNER(waiter, struct ck_command, waiter);
    ck_find(CK_USER_EVENT_ABANDONED, CK_ERROR,
            "the last reference to user " CK_LABEL
            " was released before its status was set, so %s can never start",
            CK_LABEL_OF(event->object.label), ck_actor(&command->origin, NULL).text);
    ck_at("released", place);
    ck_at_command("waiting", &command->origin);
    ck_at_creation(&event->object.label);
    ck_fix("call clSetUserEventStatus before @0, with a negative status to cancel");
}

void ck_judge_release(const struct ck_object *object, struct ck_where place)
{
    const struct ck_command *user = NULL;
    if (TAILQ_EMPTY(&ck_parked_commands))
        return;
    if (object->class->kind == CK_KIND_EVENT) {
        if (object->references == 1 && ck_event_is_closed_gate((const struct ck_event *)object))
            judge_abandoned((const struct ck_event *)object, place);
        return;
    }
    if (object->references == 1 && object->gated) {
        TAILQ_FOREACH_REVERSE (user, &ck_parked_commands, ck_commands, entry) {
            if (is_used_by(object, user) && ck_command_is_pending(user))
                break;
        }
    }
    ck_find(CK_RELEASE_WITH_USER_EVENT_PENDING, user ? CK_ERROR : CK_NOTE,
            "%s" CK_LABEL " was released while a command%s waits for a user event that is not set",
            user ? "the last reference to " : "", CK_LABEL_OF(object->label),
            user ? " that uses it" : "");
    ck_at("released", place);
    ck_at_command("waiting", user ? &user->origin : &TAILQ_FIRST(&ck_parked_commands)->origin);
    ck_at_creation(&object->label);
    ck_fix("set the user event's status before @0");
}

void ck_judge_event_alias(const struct ck_origin *origin)
{
    ck_find(CK_EVENT_ALIASES_WAIT_LIST, CK_WARNING,
            "%s stores its event into its own wait list, perhaps before reading that",
            origin->place.call);
    ck_at_command("enqueued", origin);
    ck_fix("receive the event in another variable at @0, and release the old one");
}
