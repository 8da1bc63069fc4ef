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

static const char *holder_of(const ferry_link *link)
{
    return link ? link->label : "the host";
}

struct description {
    char text[FY_BOX_TEXT_BYTES + 40];
};

static struct description describe(const ferry_buffer *buffer, const struct fy_part *part)
{
    struct description result;
    snprintf(result.text, sizeof result.text, "%s%s for %s",
             fy_box_text(&buffer->shape, part->box, (char[FY_BOX_TEXT_BYTES]){0}),
             fy_box_holds(part->box, part->reach) ? "" : " and a halo", purpose_of(part->access));
    return result;
}

cl_int fy_hold_refuse(const ferry_buffer *buffer, const char *action, const struct fy_hold *hold)
{
    return FY_FAIL(CL_INVALID_OPERATION, "%s: %s: %s holds %s, acquired on %s", buffer->label,
                   action, holder_of(hold->link), describe(buffer, &hold->part).text,
                   pthread_equal(hold->thread, pthread_self()) ? "this thread" : "another thread");
}

static cl_int refuse_conflict(const ferry_buffer *buffer, const ferry_link *link,
                              const struct fy_part *part, const struct fy_hold *other)
{
    char action[FY_ERROR_BYTES];
    snprintf(action, sizeof action, "%s cannot acquire %s", holder_of(link),
             describe(buffer, part).text);
    return fy_hold_refuse(buffer, action, other);
}

static bool changes(const struct fy_part *part, const struct fy_part *other)
{
    return part->access != FERRY_ACCESS_READ && fy_boxes_meet(part->box, other->reach);
}

bool fy_hold_conflicts(const struct fy_hold *hold, const struct fy_part *part, const void *launch)
{
    if (!changes(part, &hold->part) && !changes(&hold->part, part))
        return false;
    /* A launch acquires what it only reads first. Of two tiles that it writes, each would take the
     * other's old bytes for current. */
    return !launch || launch != hold->launch ||
           (part->access != FERRY_ACCESS_READ && fy_hold_writes(hold) &&
            !fy_same_layout(&part->layout, &hold->part.layout));
}

cl_int fy_hold_open(ferry_buffer *buffer, ferry_link *link, const struct fy_part *part,
                    const void *launch, struct fy_hold **out)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    struct fy_hold *hold;
    LIST_FOREACH (hold, &buffer->holds, entry) {
        if (fy_hold_conflicts(hold, part, launch))
            return refuse_conflict(buffer, link, part, hold);
    }
    hold = LIST_FIRST(&buffer->spare_holds);
    if (hold)
        LIST_REMOVE(hold, entry);
    else
        hold = malloc(sizeof *hold);
    if (!hold)
        return FY_OUT_OF_MEMORY();
    /* Field by field, since clearing it all first shows in the time of an acquire. */
    hold->id = ++buffer->serial;
    hold->copy = NULL;
    hold->link = link;
    hold->part = *part;
    hold->thread = pthread_self();
    hold->launch = launch;
    hold->is_granted = hold->is_awaited = hold->closes_link = false;
    hold->ordered_at = 0;
    hold->outcome = NULL;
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
        if (hold->launch && wanted && wanted->launch == hold->launch)
            continue;
        holders.on_several_queues |= holders.any && holders.any->link->queue != hold->link->queue;
        holders.any = hold;
        if (!pthread_equal(hold->thread, pthread_self()) && !hold->link->in_order)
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

cl_int fy_collect_uses(ferry_buffer *buffer, struct fy_copy *copy, struct fy_box box, bool writes,
                       const ferry_link *link, struct fy_events *events)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    struct fy_intent intent = {box, writes, .whole_object = copy->link != NULL, .link = link};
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
