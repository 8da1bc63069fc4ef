#include "lib/transfer/waiting.h"

#include "base/error.h"
#include "base/numbers.h"

enum { PAUSES_PER_WAIT = 32, MOST_TRIES = 3 };

uint64_t fy_poll_pause_ns(uint64_t waited_ns)
{
    return fy_clamp(waited_ns / PAUSES_PER_WAIT, 10 * FY_NS_PER_US, 2 * FY_NS_PER_MS);
}

void fy_poll_pause(uint64_t began_ns)
{
    nanosleep(&(struct timespec){0, (long)fy_poll_pause_ns(fy_now_ns() - began_ns)}, NULL);
}

/* A query or a wait that the driver has no resources for says nothing about the command, yet a
 * failure frees its memory and undoes its write. So only a driver that insists is believed. */
static bool is_worth_repeating(cl_int status, unsigned *tries)
{
    return fy_is_shortage(status) && ++*tries < MOST_TRIES;
}

static cl_int ask_event(const struct fy_driver *cl, cl_event event, cl_event_info name,
                        size_t bytes, void *value)
{
    for (unsigned tries = 0;;) {
        cl_int status = cl->clGetEventInfo(event, name, bytes, value, NULL);
        if (!is_worth_repeating(status, &tries))
            return status;
    }
}

cl_int fy_event_block(const struct fy_driver *cl, cl_event event)
{
    for (unsigned tries = 0;;) {
        cl_int status = cl->clWaitForEvents(1, &event);
        /* Once its server is lost, PoCL remote 7.1 says this even of what ended well before. */
        if (status == CL_DEVICE_NOT_AVAILABLE && fy_event_status(cl, event) == CL_COMPLETE)
            return CL_SUCCESS;
        if (!is_worth_repeating(status, &tries))
            return status;
    }
}

cl_int fy_event_status(const struct fy_driver *cl, cl_event event)
{
    cl_int status;
    cl_int query = ask_event(cl, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status);
    return query == CL_SUCCESS ? status : query;
}

cl_context fy_event_context(const struct fy_driver *cl, cl_event event)
{
    cl_context context = NULL;
    if (event)
        ask_event(cl, event, CL_EVENT_CONTEXT, sizeof(cl_context), &context);
    return context;
}

void fy_event_detach(const struct fy_driver *cl, const struct fy_quirks *quirks, cl_event *event)
{
    cl_command_queue queue;
    cl_event marker;
    if (!quirks->events_hold_objects || !*event ||
        ask_event(cl, *event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue) !=
            CL_SUCCESS ||
        cl->clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker) != CL_SUCCESS)
        return;
    cl->clReleaseEvent(*event);
    *event = marker;
}

/* Also after a wait, which may have returned early (runs_commands_on_callers). */
static cl_int poll_to_end(const struct fy_driver *cl, cl_event event, cl_int waited)
{
    cl_int status = fy_event_status(cl, event);
    for (uint64_t began = fy_now_ns(); status > CL_COMPLETE && waited == CL_SUCCESS;) {
        fy_poll_pause(began);
        status = fy_event_status(cl, event);
    }
    return status;
}

cl_int fy_event_wait(const struct fy_driver *cl, cl_event event, bool must_poll)
{
    cl_int waited = must_poll ? CL_SUCCESS : fy_event_block(cl, event);
    cl_int status = poll_to_end(cl, event, waited);
    if (status < 0)
        return FY_FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                       "a command that had to come first ended with %s (%d)",
                       fy_status_name(status), status);
    if (waited == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        return FY_FAIL(waited, "a command that had to come first failed");
    return fy_check(waited, "clWaitForEvents");
}

cl_int fy_event_finish(const struct fy_driver *cl, cl_event event)
{
    cl_int waited = fy_event_block(cl, event);
    cl_int status = poll_to_end(cl, event, waited);
    cl->clReleaseEvent(event);
    if (status < 0)
        return FY_FAIL(status, "a transfer command ended with %s (%d)", fy_status_name(status),
                       status);
    return fy_check(waited, "clWaitForEvents");
}

void fy_event_confirm(const struct fy_driver *cl, cl_event event)
{
    if (fy_event_status(cl, event) > CL_COMPLETE)
        fy_event_block(cl, event);
}

/* Where a flush hides commands from clFinish, a marker stands for them. `marker` may be NULL. */
static void flush_visibly(const struct fy_driver *cl, const struct fy_quirks *quirks,
                          cl_command_queue queue, cl_event *marker)
{
    cl->clFlush(queue);
    if (quirks->flush_hides_commands)
        cl->clEnqueueMarkerWithWaitList(queue, 0, NULL, marker);
}

void fy_queue_flush(const struct fy_driver *cl, const struct fy_quirks *quirks,
                    cl_command_queue queue)
{
    flush_visibly(cl, quirks, queue, NULL);
}

void fy_queue_release(const struct fy_driver *cl, const struct fy_quirks *quirks,
                      cl_command_queue queue)
{
    cl_uint references = 0;
    if (quirks->flush_hides_commands)
        cl->clGetCommandQueueInfo(queue, CL_QUEUE_REFERENCE_COUNT, sizeof references, &references,
                                  NULL);
    /* rusticl's count includes events, which may end at any moment and take the queue with them. So
     * one more event keeps it alive until the marker is on it. */
    cl_event keeper;
    bool kept =
        references > 1 && cl->clEnqueueMarkerWithWaitList(queue, 0, NULL, &keeper) == CL_SUCCESS;
    cl->clReleaseCommandQueue(queue);
    if (!kept)
        return;
    /* Our own handle may have been the last. */
    if (cl->clGetEventInfo(keeper, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue,
                           NULL) == CL_SUCCESS)
        cl->clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL);
    cl->clReleaseEvent(keeper);
}

cl_int fy_queue_finish(const struct fy_driver *cl, const struct fy_quirks *quirks,
                       cl_command_queue queue)
{
    cl_event last = NULL;
    flush_visibly(cl, quirks, queue, &last);
    cl_int status = cl->clFinish(queue);
    if (last) {
        fy_event_confirm(cl, last);
        cl->clReleaseEvent(last);
    }
    return fy_check(status, "clFinish");
}
