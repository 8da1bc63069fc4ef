/* rusticl 22.3 needs two workarounds. Its clFinish and blocking calls keep the queue locked while
 * they wait, and its clWaitForEvents takes that lock to flush. And they wait only for
 * commands that were not flushed before, which another thread may do in the middle of the call. */
#include "lib/transfer/waiting.h"

#include "base/error.h"
#include "base/numbers.h"

#include <string.h>

enum { PAUSES_PER_WAIT = 32, MOST_CONTEXT_DEVICES = 64, MOST_TRIES = 3 };

bool fy_is_rusticl(const struct fy_driver *cl, cl_context context)
{
    cl_device_id devices[MOST_CONTEXT_DEVICES];
    cl_platform_id platform;
    char name[256];
    return cl->clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof devices, devices, NULL) == 0 &&
           cl->clGetDeviceInfo(devices[0], CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform,
                               NULL) == 0 &&
           cl->clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL) == 0 &&
           strcmp(name, "rusticl") == 0;
}

uint64_t fy_poll_pause_ns(uint64_t waited_ns)
{
    return fy_clamp(waited_ns / PAUSES_PER_WAIT, 10 * FY_NS_PER_US, 2 * FY_NS_PER_MS);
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

/* Also after a wait, since on PoCL's basic device (3.1 to 7.1) that returns while the command is
 * held up, or running on another thread. */
static cl_int poll_to_end(const struct fy_driver *cl, cl_event event, cl_int waited)
{
    cl_int status = fy_event_status(cl, event);
    for (uint64_t began = fy_now_ns(); status > CL_COMPLETE && waited == CL_SUCCESS;) {
        nanosleep(&(struct timespec){0, (long)fy_poll_pause_ns(fy_now_ns() - began)}, NULL);
        status = fy_event_status(cl, event);
    }
    return status;
}

cl_int fy_event_wait(const struct fy_driver *cl, cl_event event)
{
    bool may_block = !fy_is_rusticl(cl, fy_event_context(cl, event));
    cl_int waited = may_block ? fy_event_block(cl, event) : CL_SUCCESS;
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

static bool forgets_flushed_commands(const struct fy_driver *cl, cl_command_queue queue)
{
    cl_context context = NULL;
    cl->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    return context && fy_is_rusticl(cl, context);
}

void fy_queue_flush(const struct fy_driver *cl, cl_command_queue queue)
{
    cl->clFlush(queue);
    if (forgets_flushed_commands(cl, queue))
        cl->clEnqueueMarkerWithWaitList(queue, 0, NULL, NULL);
}

void fy_queue_release(const struct fy_driver *cl, cl_command_queue queue)
{
    cl_uint references = 0;
    if (forgets_flushed_commands(cl, queue))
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

cl_int fy_queue_finish(const struct fy_driver *cl, cl_command_queue queue)
{
    cl_event last = NULL;
    cl->clFlush(queue);
    if (forgets_flushed_commands(cl, queue))
        cl->clEnqueueMarkerWithWaitList(queue, 0, NULL, &last);
    cl_int status = cl->clFinish(queue);
    if (last) {
        fy_event_confirm(cl, last);
        cl->clReleaseEvent(last);
    }
    return fy_check(status, "clFinish");
}
