#include "lib/buffer/uses.h"

#include "lib/transfer/link.h"

#include <stdlib.h>

static bool on_queue_of(const struct fy_use *use, const ferry_link *link)
{
    return link && use->link && use->link->queue == link->queue;
}

static cl_int make_waitable(const struct fy_driver *cl, struct fy_use *use)
{
    if (!use->event) {
        cl_event marker;
        FY_TRY(FY_CALL(cl, clEnqueueMarkerWithWaitList, use->link->queue, 0, NULL, &marker));
        use->event = marker;
    }
    if (use->link && !use->flushed)
        fy_link_flush(use->link);
    use->flushed = true;
    return CL_SUCCESS;
}

void fy_uses_mark_end(const struct fy_driver *cl, struct fy_uses *uses, const ferry_link *link)
{
    for (struct fy_use *use = uses->items; use < uses->items + uses->count; use++) {
        cl_event marker;
        if (!use->event && use->link == link &&
            cl->clEnqueueMarkerWithWaitList(link->queue, 0, NULL, &marker) == CL_SUCCESS)
            use->event = marker;
    }
}

cl_int fy_uses_collect(const struct fy_driver *cl, struct fy_uses *uses,
                       const struct fy_intent *intent, struct fy_events *events)
{
    for (size_t i = 0; i < uses->count; i++) {
        struct fy_use *use = &uses->items[i];
        bool conflicts = (use->writes || intent->writes) &&
                         (intent->whole_object || fy_boxes_meet(use->box, intent->box));
        if (conflicts && !(use->orders_queue && on_queue_of(use, intent->link))) {
            FY_TRY(make_waitable(cl, use));
            FY_TRY(fy_events_retain(cl, events, use->event, use->must_poll));
        }
    }
    return CL_SUCCESS;
}

cl_int fy_uses_reserve(struct fy_uses *uses)
{
    if (uses->count + uses->promised < uses->capacity)
        return CL_SUCCESS;
    size_t capacity = fy_max(2 * uses->capacity, 2);
    struct fy_use *items = reallocarray(uses->items, capacity, sizeof *items);
    if (!items)
        return FY_OUT_OF_MEMORY();
    uses->items = items;
    uses->capacity = capacity;
    return CL_SUCCESS;
}

static void remove_use(const struct fy_driver *cl, struct fy_uses *uses, size_t index)
{
    if (uses->items[index].event)
        cl->clReleaseEvent(uses->items[index].event);
    if (index != --uses->count)
        uses->items[index] = uses->items[uses->count];
}

void fy_uses_add(const struct fy_driver *cl, struct fy_uses *uses, struct fy_use use)
{
    if (use.event)
        cl->clRetainEvent(use.event);
    uses->items[uses->count++] = use;
}

void fy_uses_supersede(const struct fy_driver *cl, struct fy_uses *uses, struct fy_use use,
                       uint64_t ordered_at)
{
    bool waited_for_all = use.writes;
    for (size_t i = uses->count; i-- > 0;) {
        const struct fy_use *old = &uses->items[i];
        bool same_queue = on_queue_of(old, use.link);
        bool came_first =
            old->serial < ordered_at && (waited_for_all || (same_queue && old->orders_queue));
        if (!came_first && !(same_queue && !use.event))
            continue;
        use.box = fy_boxes_hull(use.box, old->box);
        use.writes |= old->writes;
        remove_use(cl, uses, i);
    }
    fy_uses_add(cl, uses, use);
}

bool fy_uses_prune(const struct fy_driver *cl, struct fy_uses *uses, struct fy_box *failed_write)
{
    bool any_failed = false;
    for (size_t i = uses->count; i-- > 0;) {
        const struct fy_use *use = &uses->items[i];
        if (!use->event || fy_event_status(cl, use->event) > CL_COMPLETE)
            continue;
        if (fy_event_wait(cl, use->event, use->must_poll) != CL_SUCCESS) {
            any_failed = true;
            if (use->is_callers && use->writes)
                *failed_write = use->box;
        }
        remove_use(cl, uses, i);
    }
    return any_failed;
}

cl_int fy_uses_detach(const struct fy_driver *cl, struct fy_uses *uses, const ferry_link *link)
{
    for (size_t i = 0; i < uses->count; i++) {
        if (uses->items[i].link == link) {
            FY_TRY(make_waitable(cl, &uses->items[i]));
            uses->items[i].link = NULL;
        }
    }
    return CL_SUCCESS;
}

bool fy_uses_are_valid(const struct fy_uses *uses, uint64_t latest_serial)
{
    bool valid = uses->count + uses->promised <= uses->capacity;
    for (size_t i = 0; i < uses->count && valid; i++) {
        const struct fy_use *use = &uses->items[i];
        valid =
            (use->event || use->link) && !fy_box_is_empty(use->box) && use->serial <= latest_serial;
    }
    return valid;
}

void fy_uses_finish(const struct fy_driver *cl, struct fy_uses *uses)
{
    while (uses->count > 0)
        remove_use(cl, uses, uses->count - 1);
    free(uses->items);
    *uses = (struct fy_uses){0};
}
