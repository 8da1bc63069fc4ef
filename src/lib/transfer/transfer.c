/* ferry_write, ferry_read and their rectangular forms.
 *
 * A path that needs the host's help becomes a job. Its tail is the caller's own call cut down to
 * one byte, so that the event has the command type and the queue that the caller expects. */
#include "lib/transfer/link.h"
#include "lib/transfer/route.h"
#include "lib/transfer/scheduler.h"

#include <clferry/transfer.h>
#include <stdlib.h>
#include <string.h>

struct transfer_job {
    struct fy_job job;
    struct fy_request request;
    ferry_path path;
};

static cl_int run_transfer(struct fy_job *job)
{
    struct transfer_job *transfer = (struct transfer_job *)job;
    return fy_route_run(&transfer->request, transfer->path);
}

static cl_int enqueue_tail(const struct fy_request *request, cl_bool blocking,
                           struct fy_waits waits, cl_event *event)
{
    struct fy_request byte = fy_request_first_byte(request);
    return fy_request_enqueue(&byte, request->link->queue, blocking, waits, event);
}

/* `tail` receives a reference of its own. Nothing may fail after the tail is enqueued, since the
 * tail uses the caller's memory. */
static cl_int gate_queue(struct transfer_job *transfer, cl_event *tail)
{
    struct fy_job *job = &transfer->job;
    ferry_link *link = transfer->request.link;
    cl_event gate;
    FY_TRY(fy_job_add_gate(job, link->context, FY_GATE_RESULT, &gate));
    FY_TRY(enqueue_tail(&transfer->request, CL_FALSE, (struct fy_waits){1, &gate}, tail));
    fy_events_push(&job->tails, *tail);
    link->cl->clRetainEvent(*tail);
    return CL_SUCCESS;
}

static cl_int take_turn(struct transfer_job *transfer, struct fy_waits waits, cl_event *tail)
{
    const struct fy_request *request = &transfer->request;
    FY_TRY(fy_job_keep(&transfer->job, request->buffer));
    fy_turns_lock();
    cl_int status = fy_job_await_turn(&transfer->job, request->link, request->buffer,
                                      request->buffer_region.offset, waits);
    if (status == CL_SUCCESS && fy_link_may_gate(request->link))
        status = gate_queue(transfer, tail);
    fy_turns_unlock();
    return status;
}

static cl_int start_job(const struct fy_request *request, ferry_path path, cl_bool blocking,
                        struct fy_waits waits, cl_event *event)
{
    ferry_link *link = request->link;
    if (!blocking && (!fy_link_may_gate(link) || fy_scheduler_start() != CL_SUCCESS))
        return FY_UNAVAILABLE;
    struct transfer_job *transfer = malloc(sizeof *transfer);
    if (!transfer)
        return FY_UNAVAILABLE;
    *transfer = (struct transfer_job){
        .job = {.cl = link->cl, .run = run_transfer, .links = {link}},
        .request = *request,
        .path = path,
    };
    cl_event tail = NULL;
    cl_int status = take_turn(transfer, waits, &tail);
    if (status != CL_SUCCESS) {
        fy_job_abandon(&transfer->job);
        return status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ? status : FY_UNAVAILABLE;
    }
    if (blocking)
        status = fy_job_complete_here(&transfer->job);
    else
        fy_scheduler_submit(&transfer->job);

    if (tail)
        fy_event_hand_over(link->cl, tail, status == CL_SUCCESS ? event : NULL);
    else if (status == CL_SUCCESS && event)
        status = enqueue_tail(request, CL_TRUE, FY_NO_WAITS, event);
    return status;
}

static cl_int transfer(struct fy_request *request, cl_bool blocking, struct fy_waits waits,
                       cl_event *event)
{
    FY_TRY(fy_request_check(request, waits));
    ferry_link *link = request->link;
    ferry_path path = fy_route(request, blocking);
    if (!fy_path_is_direct(path)) {
        cl_int status = start_job(request, path, blocking, waits, event);
        if (status != FY_UNAVAILABLE)
            return status;
        link->counters.fallbacks++;
        path = FERRY_PATH_PLAIN;
    }
    FY_TRY(fy_request_enqueue(request, link->queue, blocking, waits, event));
    fy_link_count_transfer(link, path, fy_request_bytes(request));
    return CL_SUCCESS;
}

cl_int ferry_write(ferry_link *link, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                   const void *ptr, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct fy_request request = fy_request_linear(link, FY_WRITE, buffer, offset, size, ptr);
    return transfer(&request, blocking, (struct fy_waits){wait_count, waits}, event);
}

cl_int ferry_read(ferry_link *link, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                  void *ptr, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct fy_request request = fy_request_linear(link, FY_READ, buffer, offset, size, ptr);
    return transfer(&request, blocking, (struct fy_waits){wait_count, waits}, event);
}

static cl_int shape_rect(struct fy_request *request, const size_t *buffer_origin,
                         const size_t *host_origin, const size_t *region, const size_t pitches[4])
{
    if (!buffer_origin || !host_origin || !region)
        return FY_FAIL(CL_INVALID_VALUE, "%s is NULL",
                       !region ? "region" : (host_origin ? "buffer_origin" : "host_origin"));
    struct fy_rect *rect = &request->rect;
    memcpy(rect->buffer_origin, buffer_origin, sizeof rect->buffer_origin);
    memcpy(rect->host_origin, host_origin, sizeof rect->host_origin);
    memcpy(rect->extent, region, sizeof rect->extent);
    rect->buffer_row_pitch = pitches[0];
    rect->buffer_slice_pitch = pitches[1];
    rect->host_row_pitch = pitches[2];
    rect->host_slice_pitch = pitches[3];
    return fy_request_shape_rect(request);
}

cl_int ferry_write_rect(ferry_link *link, cl_mem buffer, cl_bool blocking,
                        const size_t *buffer_origin, const size_t *host_origin,
                        const size_t *region, size_t buffer_row_pitch, size_t buffer_slice_pitch,
                        size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                        cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct fy_request request = fy_request_linear(link, FY_WRITE, buffer, 0, 0, ptr);
    size_t pitches[] = {buffer_row_pitch, buffer_slice_pitch, host_row_pitch, host_slice_pitch};
    FY_TRY(shape_rect(&request, buffer_origin, host_origin, region, pitches));
    return transfer(&request, blocking, (struct fy_waits){wait_count, waits}, event);
}

cl_int ferry_read_rect(ferry_link *link, cl_mem buffer, cl_bool blocking,
                       const size_t *buffer_origin, const size_t *host_origin, const size_t *region,
                       size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch,
                       size_t host_slice_pitch, void *ptr, cl_uint wait_count,
                       const cl_event *waits, cl_event *event)
{
    struct fy_request request = fy_request_linear(link, FY_READ, buffer, 0, 0, ptr);
    size_t pitches[] = {buffer_row_pitch, buffer_slice_pitch, host_row_pitch, host_slice_pitch};
    FY_TRY(shape_rect(&request, buffer_origin, host_origin, region, pitches));
    return transfer(&request, blocking, (struct fy_waits){wait_count, waits}, event);
}
