/* User events, callbacks and flushes. */
#include "check/rules/rules.h"

static bool is_used_by(const struct ck_object *object, const struct ck_command *command)
{
    for (unsigned i = 0; i < command->use_count; i++) {
        if (&command->uses[i].memory->object == object)
            return true;
    }
    return (const void *)command->kernel == object || (const void *)command->queue == object;
}

static void judge_abandoned(const struct ck_event *event, struct ck_where place)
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
    if (TAILQ_EMPTY(&ck_gated_commands))
        return;
    if (object->class->kind == CK_KIND_EVENT) {
        if (object->references == 1 && ck_event_is_closed_gate((const struct ck_event *)object))
            judge_abandoned((const struct ck_event *)object, place);
        return;
    }
    if (object->references == 1 && object->gated) {
        TAILQ_FOREACH_REVERSE (user, &ck_gated_commands, ck_commands, link) {
            if (is_used_by(object, user) && ck_command_is_pending(user))
                break;
        }
    }
    ck_find(CK_RELEASE_WITH_USER_EVENT_PENDING, user ? CK_ERROR : CK_NOTE,
            "%s" CK_LABEL " was released while a command%s waits for a user event that is not set",
            user ? "the last reference to " : "", CK_LABEL_OF(object->label),
            user ? " that uses it" : "");
    ck_at("released", place);
    ck_at_command("waiting", user ? &user->origin : &TAILQ_FIRST(&ck_gated_commands)->origin);
    ck_at_creation(&object->label);
    ck_fix("set the user event's status before @0");
}

void ck_judge_context_end(const struct ck_object *context, struct ck_where place)
{
    CK_EACH (ck_transfer, transfer, &ck_transfers, 0, UINTPTR_MAX) {
        if (transfer->context != context || !transfer->stores || transfer->ended)
            continue;
        ck_find(CK_CONTEXT_DELETED_IN_FLIGHT, ck_by_order(CK_WARNING),
                "the last object of " CK_LABEL
                " was released while %s had not ended, which may abort it",
                CK_LABEL_OF(context->label), transfer->origin.place.call);
        ck_at("released", place);
        ck_at_command("enqueued", &transfer->origin);
        ck_at_creation(&context->label);
        ck_fix("call clFinish on queue #%lu before releasing it", transfer->origin.queue);
        return;
    }
}

void ck_judge_wait_in_callback(struct ck_where place, struct ck_where registered)
{
    ck_find(CK_BLOCKING_IN_CALLBACK, CK_ERROR, "a callback called %s, which may block the driver",
            place.call);
    ck_at("called", place);
    ck_at("registered", registered);
    ck_fix("use the non-blocking form at @0, or hand the work to a thread of the program");
}

void ck_judge_event_alias(const struct ck_origin *origin)
{
    ck_find(CK_EVENT_ALIASES_WAIT_LIST, CK_WARNING,
            "%s stores its event into its own wait list, perhaps before reading that",
            origin->place.call);
    ck_at_command("enqueued", origin);
    ck_fix("receive the event in another variable at @0, and release the old one");
}

struct ck_dependency *ck_needed_flush(const struct ck_clock *clock)
{
    struct ck_dependency *dependency;
    LIST_FOREACH (dependency, &ck_unflushed_dependencies, link) {
        /* A blocking command has no moment, and its wait is the one in question. */
        struct ck_moment needed = dependency->consumer.moment.tick ? dependency->consumer.moment
                                                                   : dependency->producer.moment;
        if (!ck_seen(dependency->producer.moment, CK_POLLED) && ck_clock_has(clock, needed))
            break;
    }
    return dependency;
}

void ck_judge_missing_flush(const struct ck_dependency *dependency, struct ck_where wait)
{
    ck_find(
        CK_CROSS_QUEUE_NO_FLUSH, ck_by_order(CK_WARNING),
        "a command on queue #%lu waits for one on queue #%lu, which has not been flushed, so %s "
        "may never return",
        dependency->consumer.queue, dependency->producer.queue, wait.call);
    ck_at_command("waiting", &dependency->consumer);
    ck_at_command("not flushed", &dependency->producer);
    if (wait.stack != dependency->consumer.place.stack)
        ck_at("host waits", wait);
    ck_fix("call clFlush on queue #%lu after @1", dependency->producer.queue);
}

void ck_judge_awaited(struct ck_queue *queue)
{
    if (queue->awaited_by.stack)
        ck_judge_never_flushed(&queue->awaited, queue->awaited_by);
    queue->awaited_by.stack = NULL;
}

void ck_judge_never_flushed(const struct ck_origin *command, struct ck_where awaited_by)
{
    ck_find(CK_NEVER_FLUSHED, ck_by_order(CK_WARNING),
            "the host awaits %s through %s, but nothing flushed queue #%lu, so it may never start",
            ck_actor(command, NULL).text, awaited_by.call, command->queue);
    ck_at("awaited", awaited_by);
    ck_at_command("enqueued", command);
    ck_fix("call clFlush on queue #%lu after @1", command->queue);
}
