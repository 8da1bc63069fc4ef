#include "lib/transfer/events.h"

#include "base/error.h"

#include <stdlib.h>

cl_int fy_events_reserve(struct fy_events *events)
{
    if (events->count < events->capacity)
        return CL_SUCCESS;
    cl_uint capacity = events->capacity ? 2 * events->capacity : 4;
    /* One block has both arrays. */
    cl_event *items = calloc(capacity, sizeof(cl_event) + sizeof(bool));
    if (!items)
        return FY_OUT_OF_MEMORY();
    bool *must_poll = (bool *)(items + capacity);
    for (cl_uint i = 0; i < events->count; i++) {
        items[i] = events->items[i];
        must_poll[i] = events->must_poll[i];
    }
    free(events->items);
    events->items = items;
    events->must_poll = must_poll;
    events->capacity = capacity;
    return CL_SUCCESS;
}

cl_int fy_events_retain(const struct fy_driver *cl, struct fy_events *events, cl_event event,
                        bool must_poll)
{
    FY_TRY(fy_events_reserve(events));
    FY_TRY(FY_CALL(cl, clRetainEvent, event));
    fy_events_push(events, event, must_poll);
    return CL_SUCCESS;
}

cl_int fy_create_complete_event(const struct fy_driver *cl, cl_context context, cl_event *event)
{
    cl_int status;
    cl_event made = cl->clCreateUserEvent(context, &status);
    FY_TRY(fy_check(status, "clCreateUserEvent"));
    status = FY_CALL(cl, clSetUserEventStatus, made, CL_COMPLETE);
    if (status == CL_SUCCESS)
        *event = made;
    else
        cl->clReleaseEvent(made);
    return status;
}

/* A barrier that waits for nothing follows the earlier ones, and holds up no more than they do. */
static cl_int mark_after_barriers(const struct fy_driver *cl, cl_command_queue queue,
                                  struct fy_waits waits, cl_event *event)
{
    cl_context context;
    cl_event nothing;
    cl_event both[2] = {NULL, NULL};
    FY_TRY(FY_CALL(cl, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
                   NULL));
    FY_TRY(fy_create_complete_event(cl, context, &nothing));
    cl_int status =
        FY_CALL(cl, clEnqueueMarkerWithWaitList, queue, waits.count, waits.events, &both[0]);
    if (status == CL_SUCCESS)
        status = FY_CALL(cl, clEnqueueBarrierWithWaitList, queue, 1, &nothing, &both[1]);
    if (status == CL_SUCCESS)
        status = FY_CALL(cl, clEnqueueMarkerWithWaitList, queue, 2, both, event);
    for (size_t i = 0; i < 2 && both[i]; i++)
        cl->clReleaseEvent(both[i]);
    cl->clReleaseEvent(nothing);
    return status;
}

cl_int fy_enqueue_marker(const struct fy_driver *cl, const struct fy_quirks *quirks,
                         cl_command_queue queue, struct fy_waits waits, cl_event *event)
{
    cl_command_queue_properties properties = 0;
    if (quirks->markers_overtake_barriers && waits.count > 0)
        FY_TRY(FY_CALL(cl, clGetCommandQueueInfo, queue, CL_QUEUE_PROPERTIES, sizeof properties,
                       &properties, NULL));
    if (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)
        return mark_after_barriers(cl, queue, waits, event);
    return FY_CALL(cl, clEnqueueMarkerWithWaitList, queue, waits.count, waits.events, event);
}

cl_int fy_events_add_marker(const struct fy_driver *cl, const struct fy_quirks *quirks,
                            struct fy_events *events, cl_command_queue queue)
{
    cl_event marker;
    FY_TRY(fy_events_reserve(events));
    FY_TRY(FY_CALL(cl, clEnqueueMarkerWithWaitList, queue, 0, NULL, &marker));
    fy_events_push(events, marker, quirks->waiting_locks_queue);
    fy_queue_flush(cl, quirks, queue);
    return CL_SUCCESS;
}

cl_int fy_events_wait(const struct fy_driver *cl, const struct fy_events *events)
{
    cl_int result = CL_SUCCESS;
    for (cl_uint i = 0; i < events->count; i++) {
        cl_int status = fy_event_wait(cl, events->items[i], events->must_poll[i]);
        if (status != CL_SUCCESS)
            result = status;
    }
    return result;
}

bool fy_events_ended(const struct fy_driver *cl, const struct fy_events *events)
{
    for (cl_uint i = 0; i < events->count; i++) {
        if (fy_event_status(cl, events->items[i]) > CL_COMPLETE)
            return false;
    }
    return true;
}

cl_int fy_check_unfailed(const struct fy_driver *cl, struct fy_waits waits)
{
    for (cl_uint i = 0; i < waits.count; i++) {
        cl_int status = fy_event_status(cl, waits.events[i]);
        if (status < 0)
            return FY_FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                           "an event that had to be waited for has failed with %s (%d)",
                           fy_status_name(status), status);
    }
    return CL_SUCCESS;
}

bool fy_is_unset_user_event(const struct fy_driver *cl, cl_event event)
{
    cl_command_type type = CL_COMMAND_USER;
    cl->clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL);
    return type == CL_COMMAND_USER && fy_event_status(cl, event) > CL_COMPLETE;
}

void fy_events_release(const struct fy_driver *cl, struct fy_events *events)
{
    for (cl_uint i = 0; i < events->count; i++)
        cl->clReleaseEvent(events->items[i]);
    free(events->items);
    *events = (struct fy_events){0};
}

void fy_event_hand_over(const struct fy_driver *cl, cl_event event, cl_event *out)
{
    if (out)
        *out = event;
    else
        cl->clReleaseEvent(event);
}
