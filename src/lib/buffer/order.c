#include "lib/buffer/order.h"

#include "lib/buffer/sheets.h"
#include "lib/transfer/patience.h"
#include "lib/transfer/scheduler.h"

void fy_ordering_note(struct fy_ordering *ordering, const ferry_link *link, cl_event event)
{
    if (!ordering->link || ordering->link->queue != link->queue)
        return;
    if (ordering->last)
        link->cl->clReleaseEvent(ordering->last);
    link->cl->clRetainEvent(event);
    ordering->last = event;
}

/* Whether the caller released a hold with this event, and has yet to set it. */
static bool is_callers_user_event(const ferry_buffer *buffer, cl_event event)
{
    if (!buffer->has_met_user_event || !fy_is_unset_user_event(buffer->cl, event))
        return false;
    for (const struct fy_copy *copy = &buffer->host_copy; copy;
         copy = fy_copy_after(buffer, copy)) {
        for (size_t i = 0; i < copy->uses.count; i++) {
            const struct fy_use *use = &copy->uses.items[i];
            if (use->event == event && use->is_callers && !use->link)
                return true;
        }
    }
    return false;
}

bool fy_gates_at_once(const ferry_buffer *buffer, struct fy_ordering *ordering,
                      const ferry_link *link, const struct fy_events *events)
{
    enum fy_gating gating = fy_gating_now(link);
    if (gating != FY_GATING_LAST_RESORT)
        return gating == FY_GATING_ALLOWED;
    for (cl_uint i = 0; i < events->count && !ordering->is_stuck; i++)
        ordering->is_stuck = is_callers_user_event(buffer, events->items[i]);
    return ordering->is_stuck;
}

static bool has_foreign_event(const ferry_link *link, const struct fy_events *events)
{
    for (cl_uint i = 0; i < events->count; i++) {
        if (fy_event_context(link->cl, events->items[i]) != link->context)
            return true;
    }
    return false;
}

bool fy_needs_gate(const ferry_link *link, const struct fy_events *events)
{
    for (cl_uint i = 0; i < events->count; i++) {
        cl_command_type type = CL_COMMAND_USER;
        link->cl->clGetEventInfo(events->items[i], CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
        if (type == CL_COMMAND_USER)
            return true;
    }
    return has_foreign_event(link, events);
}

cl_int fy_order_on_host_unlocking(ferry_buffer *buffer, struct fy_ordering *ordering,
                                  const ferry_link *link, const struct fy_events *events)
{
    /* The link may be another holder's, who can destroy it meanwhile. */
    const struct fy_driver *cl = link->cl;
    enum fy_gating gating = link->config.gating;
    pthread_mutex_unlock(&buffer->lock);
    cl_int status = fy_await_or_gate(cl, gating, fy_events_as_waits(events));
    ordering->waited = status == CL_SUCCESS ? fy_events_wait(cl, events) : CL_SUCCESS;
    ordering->is_stuck |= status == FY_MUST_GATE;
    pthread_mutex_lock(&buffer->lock);
    return status < 0 ? FY_FAIL(status, "%s: %s", buffer->label, ferry_last_error()) : FY_AGAIN;
}

cl_int fy_order_after(ferry_buffer *buffer, struct fy_ordering *ordering, ferry_link *link,
                      struct fy_events *events)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    if (events->count == 0)
        return CL_SUCCESS;
    if (fy_needs_gate(link, events) && !fy_gates_at_once(buffer, ordering, link, events))
        return fy_order_on_host_unlocking(buffer, ordering, link, events);
    cl_event barrier;
    if (has_foreign_event(link, events)) {
        FY_TRY(fy_scheduler_bridge(link, events, true, &barrier));
    } else {
        FY_TRY(fy_check_unfailed(link->cl, fy_events_as_waits(events)));
        FY_TRY(fy_enqueue_barrier(link, fy_events_as_waits(events), &barrier));
    }
    fy_ordering_note(ordering, link, barrier);
    link->cl->clReleaseEvent(barrier);
    return CL_SUCCESS;
}
