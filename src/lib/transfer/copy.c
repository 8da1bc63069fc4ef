/* ferry_copy: puts a copy in its place on both queues. */
#include "lib/transfer/link.h"
#include "lib/transfer/relay.h"
#include "lib/transfer/request.h"
#include "lib/transfer/scheduler.h"

#include <clferry/transfer.h>
#include <stdlib.h>

struct copy_job {
    struct fy_job job;
    struct fy_copy_end source, destination;
    size_t bytes;
};

static void count_copy(const struct copy_job *copy)
{
    copy->destination.link->counters.copies++;
    copy->destination.link->counters.copied_bytes += copy->bytes;
}

static cl_int run_copy(struct fy_job *job)
{
    struct copy_job *copy = (struct copy_job *)job;
    FY_TRY(fy_relay_run(&copy->source, &copy->destination, copy->bytes));
    count_copy(copy);
    return CL_SUCCESS;
}

static cl_int await_end(struct fy_job *job, const struct fy_copy_end *end, struct fy_waits waits)
{
    struct fy_events own = {0};
    cl_int status = fy_job_keep(job, end->buffer);
    for (cl_uint i = 0; i < waits.count && status == CL_SUCCESS; i++) {
        if (fy_event_context(job->cl, waits.events[i]) == end->link->context)
            status = fy_events_retain(job->cl, &own, waits.events[i]);
    }
    if (status == CL_SUCCESS)
        status =
            fy_job_await_turn(job, end->link, end->buffer, end->offset, fy_events_as_waits(&own));
    fy_events_release(job->cl, &own);
    return status;
}

/* `tail` receives a reference of its own if the queues are gated. */
static cl_int take_turns(struct copy_job *copy, bool gated, struct fy_waits waits, cl_event *tail)
{
    struct fy_job *job = &copy->job;
    FY_TRY(await_end(job, &copy->source, waits));
    FY_TRY(await_end(job, &copy->destination, waits));
    if (!gated)
        return CL_SUCCESS;
    ferry_link *from = copy->source.link;
    ferry_link *to = copy->destination.link;
    cl_event gate;
    FY_TRY(fy_job_add_gate(job, from->context, FY_GATE_PAUSE, &gate));
    FY_TRY(fy_job_add_tail(job, from, gate, false, NULL));
    FY_TRY(fy_job_add_gate(job, to->context, FY_GATE_RESULT, &gate));
    FY_TRY(fy_job_add_tail(job, to, gate, false, tail));
    return FY_CALL(job->cl, clRetainEvent, *tail);
}

static cl_int copy_across_contexts(const struct copy_job *plan, cl_bool blocking,
                                   struct fy_waits waits, cl_event *event)
{
    ferry_link *link = plan->destination.link;
    bool gated = fy_link_may_gate(plan->source.link) && fy_link_may_gate(link);
    if (gated && !blocking)
        FY_TRY(fy_scheduler_start());
    struct copy_job *copy = malloc(sizeof *copy);
    if (!copy)
        return FY_OUT_OF_MEMORY();
    *copy = *plan;
    copy->job =
        (struct fy_job){.cl = link->cl, .run = run_copy, .links = {link, plan->source.link}};

    cl_event tail = NULL;
    fy_turns_lock();
    cl_int status = take_turns(copy, gated, waits, &tail);
    fy_turns_unlock();
    if (status != CL_SUCCESS) {
        fy_job_abandon(&copy->job);
        return status;
    }
    if (gated && !blocking)
        fy_scheduler_submit(&copy->job);
    else
        status = fy_job_complete_here(&copy->job);

    if (tail) {
        fy_event_hand_over(link->cl, tail, status == CL_SUCCESS ? event : NULL);
    } else if (status == CL_SUCCESS && event) {
        FY_TRY(fy_enqueue_ready_marker(link, FY_NO_WAITS, &tail));
        fy_event_block(link->cl, tail);
        *event = tail;
    }
    return status;
}

static cl_int enqueue_device_copy(const struct copy_job *copy, struct fy_events *waits,
                                  cl_event *done)
{
    ferry_link *from = copy->source.link;
    ferry_link *to = copy->destination.link;
    bool two_queues = from->queue != to->queue;
    if (two_queues) {
        cl_event turn;
        FY_TRY(fy_events_reserve(waits));
        FY_TRY(fy_enqueue_ready_marker(from, FY_NO_WAITS, &turn));
        fy_events_push(waits, turn);
    }
    FY_TRY(FY_CALL(to->cl, clEnqueueCopyBuffer, to->queue, copy->source.buffer,
                   copy->destination.buffer, copy->source.offset, copy->destination.offset,
                   copy->bytes, waits->count, fy_events_as_waits(waits).events, done));
    if (!two_queues)
        return CL_SUCCESS;
    fy_queue_flush(to->cl, to->queue);
    return FY_CALL(from->cl, clEnqueueMarkerWithWaitList, from->queue, 1, done, NULL);
}

static cl_int copy_within_context(const struct copy_job *copy, cl_bool blocking,
                                  struct fy_waits waits, cl_event *event)
{
    const struct fy_driver *cl = copy->destination.link->cl;
    struct fy_events all = {0};
    cl_event done = NULL;
    cl_int status = CL_SUCCESS;
    for (cl_uint i = 0; i < waits.count && status == CL_SUCCESS; i++)
        status = fy_events_retain(cl, &all, waits.events[i]);
    if (status == CL_SUCCESS) {
        fy_turns_lock();
        status = enqueue_device_copy(copy, &all, &done);
        fy_turns_unlock();
    }
    fy_events_release(cl, &all);
    if (status == CL_SUCCESS && blocking)
        status = FY_CALL(cl, clWaitForEvents, 1, &done);
    if (status == CL_SUCCESS)
        count_copy(copy);
    if (done)
        fy_event_hand_over(cl, done, status == CL_SUCCESS ? event : NULL);
    return status;
}

static cl_int check_end(struct fy_copy_end *end, enum fy_direction direction, size_t bytes,
                        bool through_host)
{
    struct fy_mem_info info;
    cl_int status = fy_check_range(end->link, end->buffer, end->offset, bytes, &info);
    if (status == CL_SUCCESS && through_host)
        status = fy_check_host_access(&info, direction);
    if (status != CL_SUCCESS)
        return FY_FAIL(status, "%s: %s", direction == FY_READ ? "source" : "destination",
                       ferry_last_error());
    end->may_map = bytes == info.size;
    return CL_SUCCESS;
}

cl_int ferry_copy(ferry_link *source_link, cl_mem source, ferry_link *destination_link,
                  cl_mem destination, cl_bool blocking, size_t source_offset,
                  size_t destination_offset, size_t size, cl_uint wait_count, const cl_event *waits,
                  cl_event *event)
{
    FY_TRY(fy_check_link(source_link));
    FY_TRY(fy_check_link(destination_link));
    struct copy_job copy = {
        .source = {.link = source_link, .buffer = source, .offset = source_offset},
        .destination = {.link = destination_link,
                        .buffer = destination,
                        .offset = destination_offset},
        .bytes = size,
    };
    struct fy_waits list = {wait_count, waits};
    bool across = source_link->context != destination_link->context;
    FY_TRY(check_end(&copy.source, FY_READ, size, across));
    FY_TRY(check_end(&copy.destination, FY_WRITE, size, across));
    if (size == 0)
        return FY_FAIL(CL_INVALID_VALUE, "the size of the copy is 0");
    FY_TRY(fy_check_waits(source_link->cl, list, destination_link->context, source_link->context));
    return across ? copy_across_contexts(&copy, blocking, list, event)
                  : copy_within_context(&copy, blocking, list, event);
}
