/* ferry_copy. Between contexts, each queue sees one device copy: out of the source into a scratch
 * buffer, and out of another into the destination. The host relays the bytes between the two. */
#include "lib/transfer/patience.h"
#include "lib/transfer/relay.h"
#include "lib/transfer/scheduler.h"
#include "lib/transfer/whole.h"

#include <clferry/transfer.h>
#include <stdlib.h>

struct copy_end {
    ferry_link *link;
    cl_mem buffer;
    size_t offset;
};

struct copy_job {
    struct fy_job job;
    struct copy_end source, destination;
    size_t bytes;
    struct fy_scratch *source_scratch, *destination_scratch;
};

static void count_copy(const struct copy_job *copy)
{
    copy->destination.link->counters.copies++;
    copy->destination.link->counters.copied_bytes += copy->bytes;
}

static cl_int run_copy(struct fy_job *job)
{
    struct copy_job *copy = (struct copy_job *)job;
    struct fy_region all = fy_region_linear(0, copy->bytes);
    struct fy_relay_end from = {copy->source.link, copy->source_scratch->buffer, all, true};
    struct fy_relay_end to = {copy->destination.link, copy->destination_scratch->buffer, all, true};
    FY_TRY(fy_relay_run(&from, &to));
    count_copy(copy);
    return CL_SUCCESS;
}

static void release_copy(struct fy_job *job, cl_int status)
{
    (void)status;
    struct copy_job *copy = (struct copy_job *)job;
    fy_scratch_return(copy->source.link, copy->source_scratch);
    fy_scratch_return(copy->destination.link, copy->destination_scratch);
}

static cl_int add_event(const ferry_link *link, struct fy_events *events, cl_event event)
{
    return fy_events_retain(link->cl, events, event, link->quirks.waiting_locks_queue);
}

/* Adds those of the events that are of the link's context. */
static cl_int add_own(const ferry_link *link, struct fy_events *own, struct fy_waits waits)
{
    for (cl_uint i = 0; i < waits.count; i++) {
        if (fy_event_context(link->cl, waits.events[i]) == link->context)
            FY_TRY(add_event(link, own, waits.events[i]));
    }
    return CL_SUCCESS;
}

/* A wait list with an unset user event asks for a queue to wait for the program, so there a gate
 * need not wait to be the last resort. */
static enum fy_gating gating_of(const ferry_link *link, cl_bool blocking, struct fy_waits waits)
{
    enum fy_gating gating = blocking ? FY_GATING_NEVER : fy_gating_of_transfers(link);
    for (cl_uint i = 0; i < waits.count && gating == FY_GATING_LAST_RESORT; i++) {
        if (fy_is_unset_user_event(link->cl, waits.events[i]))
            gating = FY_GATING_ALLOWED;
    }
    return gating;
}

struct waiting {
    const struct fy_driver *cl;
    const struct fy_events *events;
};

static cl_int wait_for_all(void *argument)
{
    const struct waiting *waiting = argument;
    return fy_events_wait(waiting->cl, waiting->events);
}

/* The source is not to be read before the wait list's events of the other context, `foreign`, have
 * ended. If its queue is gated for that, the gate is added to `first`. */
static cl_int await_foreign(const struct copy_job *copy, enum fy_gating gating,
                            struct fy_events *foreign, struct fy_events *first)
{
    ferry_link *link = copy->source.link;
    if (foreign->count == 0)
        return CL_SUCCESS;
    fy_link_flush(copy->destination.link);
    if (copy->destination.link->quirks.runs_commands_on_callers)
        gating = FY_GATING_NEVER;
    cl_int status = fy_events_ended(link->cl, foreign)
                        ? CL_SUCCESS
                        : fy_await_or_gate(link->cl, gating, fy_events_as_waits(foreign));
    struct waiting waiting = {link->cl, foreign};
    if (status == CL_SUCCESS && gating == FY_GATING_NEVER)
        return wait_for_all(&waiting);
    if (status == CL_SUCCESS)
        return fy_scheduler_call(link, NULL, wait_for_all, &waiting);
    if (status != FY_MUST_GATE)
        return status;
    cl_event tail;
    FY_TRY(fy_events_reserve(first));
    FY_TRY(fy_scheduler_bridge(link, foreign, false, &tail));
    fy_events_push(first, tail, link->quirks.waiting_locks_queue);
    return CL_SUCCESS;
}

static cl_int enqueue_end(const struct copy_job *copy, enum fy_direction direction,
                          struct fy_waits waits)
{
    const struct copy_end *end = direction == FY_READ ? &copy->source : &copy->destination;
    struct fy_request request =
        fy_request_linear(end->link, direction, end->buffer, end->offset, copy->bytes, NULL);
    return fy_whole_enqueue_copy(
        &request, direction == FY_READ ? copy->source_scratch : copy->destination_scratch,
        end->link->queue, waits);
}

/* Enqueues the copy out of the source, and makes all that the relay needs a prerequisite. */
static cl_int start_at_source(struct copy_job *copy, cl_bool blocking, struct fy_waits waits)
{
    ferry_link *from = copy->source.link;
    ferry_link *to = copy->destination.link;
    struct fy_events *prerequisites = &copy->job.prerequisites;
    FY_TRY(fy_check_unfailed(to->cl, waits));
    FY_TRY(fy_scratch_borrow(from, copy->bytes, true, &copy->source_scratch));
    FY_TRY(fy_scratch_borrow(to, copy->bytes, true, &copy->destination_scratch));
    FY_TRY(add_event(to, prerequisites, copy->destination_scratch->last_use));
    FY_TRY(add_own(to, prerequisites, waits));

    struct fy_events foreign = {0};
    struct fy_events first = {0};
    cl_int status = add_own(to, &foreign, waits);
    if (status == CL_SUCCESS)
        status = await_foreign(copy, gating_of(from, blocking, waits), &foreign, &first);
    if (status == CL_SUCCESS)
        status = add_own(from, &first, waits);
    if (status == CL_SUCCESS)
        status = enqueue_end(copy, FY_READ, fy_events_as_waits(&first));
    fy_events_release(to->cl, &foreign);
    fy_events_release(to->cl, &first);
    FY_TRY(status);
    fy_link_flush(from);
    return add_event(from, prerequisites, copy->source_scratch->last_use);
}

static cl_int gate_destination(struct copy_job *copy)
{
    struct fy_job *job = &copy->job;
    ferry_link *link = copy->destination.link;
    cl_event gate;
    FY_TRY(fy_scheduler_start());
    FY_TRY(fy_job_keep(job, copy->destination.buffer));
    FY_TRY(fy_job_add_gate(job, link->context, FY_GATE_RESULT, &gate));
    FY_TRY(enqueue_end(copy, FY_WRITE, (struct fy_waits){1, &gate}));
    fy_job_add_tail(job, link, copy->destination_scratch->last_use);
    return CL_SUCCESS;
}

static cl_int perform(void *job)
{
    return fy_job_perform(job);
}

static cl_int finish_here(struct copy_job *copy, cl_bool blocking)
{
    ferry_link *link = copy->destination.link;
    FY_TRY(blocking ? perform(copy) : fy_scheduler_call(link, copy->source.link, perform, copy));
    FY_TRY(enqueue_end(copy, FY_WRITE, FY_NO_WAITS));
    fy_link_flush(link);
    return blocking ? fy_link_wait(link, copy->destination_scratch->last_use) : CL_SUCCESS;
}

static cl_int copy_across_contexts(const struct copy_job *wanted, cl_bool blocking,
                                   struct fy_waits waits, cl_event *event)
{
    ferry_link *link = wanted->destination.link;
    struct copy_job *copy = malloc(sizeof *copy);
    if (!copy)
        return FY_OUT_OF_MEMORY();
    *copy = *wanted;
    struct fy_job *job = &copy->job;
    *job = (struct fy_job){link->cl, run_copy, .release = release_copy,
                           .links = {link, wanted->source.link}};

    cl_int status = start_at_source(copy, blocking, waits);
    if (status == CL_SUCCESS && fy_job_may_run_in_background(job))
        status = fy_await_or_gate(link->cl, gating_of(link, blocking, waits),
                                  fy_events_as_waits(&job->prerequisites));
    bool is_gated = status == FY_MUST_GATE;
    if (is_gated)
        status = gate_destination(copy);
    else if (status == CL_SUCCESS)
        status = finish_here(copy, blocking);

    if (status == CL_SUCCESS && event) {
        *event = copy->destination_scratch->last_use;
        link->cl->clRetainEvent(*event);
    }
    if (status == CL_SUCCESS && is_gated)
        fy_scheduler_submit(job);
    else
        fy_job_abandon(job);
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
        fy_events_push(waits, turn, false);
    }
    FY_TRY(FY_CALL(to->cl, clEnqueueCopyBuffer, to->queue, copy->source.buffer,
                   copy->destination.buffer, copy->source.offset, copy->destination.offset,
                   copy->bytes, waits->count, fy_events_as_waits(waits).events, done));
    if (!two_queues)
        return CL_SUCCESS;
    fy_link_flush(to);
    return FY_CALL(from->cl, clEnqueueMarkerWithWaitList, from->queue, 1, done, NULL);
}

static cl_int copy_within_context(const struct copy_job *copy, cl_bool blocking,
                                  struct fy_waits waits, cl_event *event)
{
    const struct fy_driver *cl = copy->destination.link->cl;
    struct fy_events all = {0};
    cl_event done = NULL;
    cl_int status = add_own(copy->destination.link, &all, waits);
    if (status == CL_SUCCESS)
        status = enqueue_device_copy(copy, &all, &done);
    fy_events_release(cl, &all);
    if (status == CL_SUCCESS && blocking)
        status = FY_CALL(cl, clWaitForEvents, 1, &done);
    if (status == CL_SUCCESS)
        count_copy(copy);
    if (done)
        fy_event_hand_over(cl, done, status == CL_SUCCESS ? event : NULL);
    return status;
}

static cl_int check_end(const struct copy_end *end, enum fy_direction direction, size_t bytes,
                        bool through_host)
{
    struct fy_mem_info info;
    cl_int status = fy_check_range(end->link, end->buffer, end->offset, bytes, &info);
    if (status == CL_SUCCESS && through_host)
        status = fy_check_host_access(&info, direction);
    if (status != CL_SUCCESS)
        return FY_FAIL(status, "%s: %s", direction == FY_READ ? "source" : "destination",
                       ferry_last_error());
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
