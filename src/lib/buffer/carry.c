#include "lib/buffer/carry.h"

#include "lib/transfer/link.h"
#include "lib/transfer/relay.h"
#include "lib/transfer/route.h"

#include <stdlib.h>

/* Small commands are waited for together. */
enum { MOST_IN_FLIGHT = 256 };

struct fy_request fy_carry_request(const struct fy_carry *carry, struct fy_span span)
{
    const struct fy_carry_end *device = carry->to.link ? &carry->to : &carry->from;
    struct fy_request request =
        fy_request_linear(device->link, carry->to.link ? FY_WRITE : FY_READ, device->mem,
                          span.begin, fy_span_bytes(span), carry->host + span.begin);
    /* Whatever a mapping would conflict with is ordered before or after the move. */
    request.may_map = true;
    request.host_is_storage = carry->same_memory;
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
static cl_int start_host_span(struct fy_carry *carry, struct fy_span span,
                              struct fy_events *in_flight)
{
    struct fy_request request = fy_carry_request(carry, span);
    ferry_path path = fy_route(&request, true);
    if (!fy_path_is_direct(path)) {
        FY_TRY(land(carry->job.cl, in_flight));
        return fy_route_run(&request, path);
    }
    cl_event event;
    FY_TRY(fy_request_enqueue(&request, request.link->side_queues[request.direction], CL_FALSE,
                              FY_NO_WAITS, &event));
    fy_events_push(in_flight, event);
    fy_link_count_transfer(request.link, path, fy_span_bytes(span));
    return CL_SUCCESS;
}

static cl_int start_device_span(struct fy_carry *carry, struct fy_span span,
                                struct fy_events *in_flight)
{
    ferry_link *from = carry->from.link;
    ferry_link *to = carry->to.link;
    /* Between devices of one context a driver would migrate the whole buffer. */
    if (from->context != to->context || from->device != to->device)
        return fy_relay_run(&(struct fy_copy_end){from, carry->from.mem, span.begin, true},
                            &(struct fy_copy_end){to, carry->to.mem, span.begin, true},
                            fy_span_bytes(span));
    cl_event event;
    FY_TRY(FY_CALL(to->cl, clEnqueueCopyBuffer, to->side_queues[FY_WRITE], carry->from.mem,
                   carry->to.mem, span.begin, span.begin, fy_span_bytes(span), 0, NULL, &event));
    fy_events_push(in_flight, event);
    return CL_SUCCESS;
}

static cl_int start_spans(struct fy_carry *carry, struct fy_events *in_flight)
{
    for (size_t i = 0; i < carry->span_count; i++) {
        if (in_flight->count == MOST_IN_FLIGHT)
            FY_TRY(land(carry->job.cl, in_flight));
        FY_TRY(fy_events_reserve(in_flight));
        if (carry->from.link && carry->to.link)
            FY_TRY(start_device_span(carry, carry->spans[i], in_flight));
        else
            FY_TRY(start_host_span(carry, carry->spans[i], in_flight));
    }
    return CL_SUCCESS;
}

static cl_int run_carry(struct fy_job *job)
{
    struct fy_carry *carry = (struct fy_carry *)job;
    const ferry_link *source = carry->from.link;
    if (source && source->input_failed && !carry->is_rescue)
        return FY_FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                       "a transfer to %s failed, so its results are in doubt; ferry_link_finish "
                       "gives the cause and clears this",
                       source->label);
    struct fy_events in_flight = {0};
    struct fy_failure failure = {CL_SUCCESS};
    fy_failure_keep(&failure, start_spans(carry, &in_flight));
    fy_failure_keep(&failure, land(job->cl, &in_flight));
    fy_events_release(job->cl, &in_flight);
    return fy_failure_report(&failure);
}

struct fy_carry *fy_carry_new(const struct fy_driver *cl, struct fy_carry_end from,
                              struct fy_carry_end to, size_t span_count)
{
    struct fy_carry *carry = calloc(1, sizeof *carry + span_count * sizeof carry->spans[0]);
    if (!carry)
        return NULL;
    carry->job = (struct fy_job){
        .cl = cl, .run = run_carry, .links = {to.link ? to.link : from.link, from.link}};
    carry->from = from;
    carry->to = to;
    carry->span_count = span_count;
    return carry;
}
