#include "lib/buffer/holds.h"

#include <stdio.h>
#include <stdlib.h>

#define LONGEST_WAIT_NS (10 * FY_NS_PER_S)

static const char *purpose_of(ferry_access access)
{
    static const char *const names[] = {
        [FERRY_ACCESS_READ] = "reading",
        [FERRY_ACCESS_WRITE] = "writing",
        [FERRY_ACCESS_OVERWRITE] = "overwriting",
    };
    return names[access];
}

cl_int fy_hold_refuse(const ferry_buffer *buffer, const char *action, const struct fy_hold *hold)
{
    return FY_FAIL(CL_INVALID_OPERATION, "%s: %s: %s holds bytes %zu-%zu for %s, acquired on %s",
                   buffer->label, action, hold->link ? hold->link->label : "the host",
                   hold->span.begin, hold->span.end - 1, purpose_of(hold->access),
                   pthread_equal(hold->thread, pthread_self()) ? "this thread" : "another thread");
}

static cl_int refuse_conflict(const ferry_buffer *buffer, ferry_access access, struct fy_span span,
                              const struct fy_hold *other)
{
    char action[FY_LABEL_BYTES];
    snprintf(action, sizeof action, "cannot acquire bytes %zu-%zu for %s", span.begin, span.end - 1,
             purpose_of(access));
    return fy_hold_refuse(buffer, action, other);
}

cl_int fy_hold_open(ferry_buffer *buffer, ferry_link *link, ferry_access access,
                    struct fy_span span, struct fy_hold **out)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    struct fy_hold *hold;
    LIST_FOREACH (hold, &buffer->holds, entry) {
        if ((access != FERRY_ACCESS_READ || fy_hold_writes(hold)) &&
            fy_spans_meet(span, hold->span))
            return refuse_conflict(buffer, access, span, hold);
    }
    hold = LIST_FIRST(&buffer->spare_holds);
    if (hold)
        LIST_REMOVE(hold, entry);
    else
        hold = malloc(sizeof *hold);
    if (!hold)
        return FY_OUT_OF_MEMORY();
    *hold = (struct fy_hold){
        .id = ++buffer->serial,
        .link = link,
        .access = access,
        .span = span,
        .thread = pthread_self(),
    };
    LIST_INSERT_HEAD(&buffer->holds, hold, entry);
    *out = hold;
    return CL_SUCCESS;
}

void fy_hold_close(ferry_buffer *buffer, struct fy_hold *hold)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    if (hold->link && hold->copy)
        hold->copy->uses.promised--;
    LIST_REMOVE(hold, entry);
    LIST_INSERT_HEAD(&buffer->spare_holds, hold, entry);
    if (hold->is_awaited)
        pthread_cond_broadcast(&buffer->hold_closed);
}

struct fy_holders fy_holders_of(const ferry_buffer *buffer, const struct fy_copy *copy,
                                const struct fy_hold *wanted, bool writers_only)
{
    struct fy_holders holders = {0};
    struct fy_hold *hold;
    LIST_FOREACH (hold, &buffer->holds, entry) {
        if (hold->copy != copy || !hold->link || !hold->is_granted ||
            (writers_only && !fy_hold_writes(hold)))
            continue;
        bool is_ours = pthread_equal(hold->thread, pthread_self());
        if (is_ours && hold->is_launch && wanted && wanted->is_launch)
            continue;
        holders.on_several_queues |= holders.any && holders.any->link->queue != hold->link->queue;
        holders.any = hold;
        if (!is_ours && !hold->link->in_order)
            holders.unordered = hold;
    }
    return holders;
}

cl_int fy_hold_await_unlocking(ferry_buffer *buffer, struct fy_hold *hold)
{
    uint64_t id = hold->id;
    uint64_t end = fy_now_ns() + LONGEST_WAIT_NS;
    struct timespec deadline = {(time_t)(end / FY_NS_PER_S), (long)(end % FY_NS_PER_S)};
    hold->is_awaited = true;
    int status = 0;
    while (status == 0 && fy_hold_find(buffer, id))
        status =
            pthread_cond_clockwait(&buffer->hold_closed, &buffer->lock, CLOCK_MONOTONIC, &deadline);
    hold = fy_hold_find(buffer, id);
    return hold ? fy_hold_refuse(buffer,
                                 "cannot move bytes beside the commands of a hold that has "
                                 "stayed open for 10 s",
                                 hold)
                : CL_SUCCESS;
}

struct fy_hold *fy_hold_find(const ferry_buffer *buffer, uint64_t id)
{
    struct fy_hold *hold = LIST_FIRST(&buffer->holds);
    while (hold && hold->id != id)
        hold = LIST_NEXT(hold, entry);
    return hold;
}

cl_int fy_collect_uses(ferry_buffer *buffer, struct fy_copy *copy, struct fy_span span, bool writes,
                       const ferry_link *link, struct fy_events *events)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    struct fy_intent intent = {span, writes, .whole_object = copy->link != NULL, .link = link};
    FY_TRY(fy_uses_collect(buffer->cl, &copy->uses, &intent, events));
    struct fy_copy *twin = copy == buffer->shared ? &buffer->host_copy : NULL;
    if (copy == &buffer->host_copy)
        twin = buffer->shared;
    intent.whole_object = false;
    return twin ? fy_uses_collect(buffer->cl, &twin->uses, &intent, events) : CL_SUCCESS;
}

cl_int fy_wait_unlocking(ferry_buffer *buffer, struct fy_events *events)
{
    const struct fy_driver *cl = buffer->cl;
    cl_int status = CL_SUCCESS;
    if (events->count > 0) {
        pthread_mutex_unlock(&buffer->lock);
        status = fy_events_wait(cl, events);
        pthread_mutex_lock(&buffer->lock);
    }
    fy_events_release(cl, events);
    return status;
}
