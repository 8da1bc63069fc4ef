#include "lib/buffer/move_job.h"

#include "lib/transfer/link.h"
#include "lib/transfer/relay.h"
#include "lib/transfer/route.h"

#include <stdlib.h>

/* Small commands are waited for together. */
enum { MOST_IN_FLIGHT = 256 };

struct fy_request fy_move_job_request(const struct fy_move_job *move, struct fy_span span)
{
    const struct fy_move_end *device = move->to.link ? &move->to : &move->from;
    struct fy_request request =
        fy_request_linear(device->link, move->to.link ? FY_WRITE : FY_READ, device->mem, span.begin,
                          fy_span_bytes(span), move->host + span.begin);
    /* Whatever a mapping would conflict with is ordered before or after the move. */
    request.may_map = true;
    request.host_is_storage = move->same_memory;
    request.host_backs_buffer = true;
    return request;
}

static cl_int land(const struct fy_driver *cl, struct fy_events *in_flight)
{
    struct fy_failure failure = {CL_SUCCESS};
    for (cl_uint i = 0; i < in_flight->count; i++)
        fy_failure_keep(&failure, fy_event_finish(cl, in_flight->items[i]));
    in_flight->count = 0;
    return fy_failure_report(&failure);
}

/* Either leaves a command in flight, which is then the only kind that is, or blocks. */
static cl_int start_host_span(struct fy_move_job *move, struct fy_span span,
                              struct fy_events *in_flight)
{
    struct fy_request request = fy_move_job_request(move, span);
    ferry_path path = fy_route(&request, true);
    if (!fy_path_is_direct(path) || fy_request_host_is_foreign(&request)) {
        FY_TRY(land(move->job.cl, in_flight));
        return fy_route_run(&request, path);
    }
    cl_event event;
    FY_TRY(fy_request_enqueue(&request, request.link->side_queues[request.direction], CL_FALSE,
                              FY_NO_WAITS, &event));
    fy_events_push(in_flight, event, false);
    fy_link_count_transfer(request.link, path, fy_span_bytes(span));
    return CL_SUCCESS;
}

static cl_int start_device_span(struct fy_move_job *move, struct fy_span span,
                                struct fy_events *in_flight)
{
    ferry_link *from = move->from.link;
    ferry_link *to = move->to.link;
    /* Between devices of one context a driver would migrate the whole buffer. */
    if (from->context != to->context || from->device != to->device)
        return fy_relay_run(&(struct fy_copy_end){from, move->from.mem, span.begin, true},
                            &(struct fy_copy_end){to, move->to.mem, span.begin, true},
                            fy_span_bytes(span));
    cl_event event;
    FY_TRY(FY_CALL(to->cl, clEnqueueCopyBuffer, to->side_queues[FY_WRITE], move->from.mem,
                   move->to.mem, span.begin, span.begin, fy_span_bytes(span), 0, NULL, &event));
    fy_events_push(in_flight, event, false);
    return CL_SUCCESS;
}

static cl_int start_spans(struct fy_move_job *move, struct fy_events *in_flight)
{
    for (size_t i = 0; i < move->span_count; i++) {
        if (in_flight->count == MOST_IN_FLIGHT)
            FY_TRY(land(move->job.cl, in_flight));
        FY_TRY(fy_events_reserve(in_flight));
        if (move->from.link && move->to.link)
            FY_TRY(start_device_span(move, move->spans[i], in_flight));
        else
            FY_TRY(start_host_span(move, move->spans[i], in_flight));
    }
    return CL_SUCCESS;
}

static cl_int run_move(struct fy_job *job)
{
    struct fy_move_job *move = (struct fy_move_job *)job;
    const ferry_link *source = move->from.link;
    if (source && source->input_failed && !move->is_rescue)
        return FY_FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                       "a transfer to %s failed, so its results are in doubt; ferry_link_finish "
                       "gives the cause and clears this",
                       source->label);
    struct fy_events in_flight = {0};
    struct fy_failure failure = {CL_SUCCESS};
    fy_failure_keep(&failure, start_spans(move, &in_flight));
    fy_failure_keep(&failure, land(job->cl, &in_flight));
    fy_events_release(job->cl, &in_flight);
    return fy_failure_report(&failure);
}

struct fy_move_job *fy_move_job_new(const struct fy_driver *cl, struct fy_move_end from,
                                    struct fy_move_end to, size_t span_count)
{
    struct fy_move_job *move = calloc(1, sizeof *move + span_count * sizeof move->spans[0]);
    if (!move)
        return NULL;
    move->job = (struct fy_job){
        .cl = cl, .run = run_move, .links = {to.link ? to.link : from.link, from.link}};
    move->from = from;
    move->to = to;
    move->span_count = span_count;
    return move;
}
