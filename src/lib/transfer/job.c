#include "lib/transfer/job.h"

#include "base/numbers.h"
#include "lib/transfer/link.h"

#include <stdlib.h>
#include <time.h>

static pthread_mutex_t turns = PTHREAD_MUTEX_INITIALIZER;

void fy_turns_lock(void)
{
    pthread_mutex_lock(&turns);
}

void fy_turns_unlock(void)
{
    pthread_mutex_unlock(&turns);
}

cl_int fy_job_keep(struct fy_job *job, cl_mem buffer)
{
    FY_TRY(FY_CALL(job->cl, clRetainMemObject, buffer));
    job->kept[job->kept[0] ? 1 : 0] = buffer;
    return CL_SUCCESS;
}

cl_int fy_enqueue_ready_marker(ferry_link *link, struct fy_waits waits, cl_event *event)
{
    const struct fy_driver *cl = link->cl;
    cl_int status = CL_SUCCESS;
    cl_event nothing = NULL;
    /* With no wait list, a marker waits for every earlier command even out of order. */
    if (!link->in_order && waits.count == 0) {
        nothing = cl->clCreateUserEvent(link->context, &status);
        FY_TRY(fy_check(status, "clCreateUserEvent"));
        status = FY_CALL(cl, clSetUserEventStatus, nothing, CL_COMPLETE);
        waits = (struct fy_waits){1, &nothing};
    }
    if (status == CL_SUCCESS)
        status =
            FY_CALL(cl, clEnqueueMarkerWithWaitList, link->queue, waits.count, waits.events, event);
    if (nothing)
        cl->clReleaseEvent(nothing);
    fy_queue_flush(cl, link->queue);
    return status;
}

/* On an out-of-order queue of PoCL 3.1, a barrier with a wait list replaces the previous barrier
 * without waiting for it. A marker does wait for it, so one goes in between. */
cl_int fy_enqueue_barrier(ferry_link *link, struct fy_waits waits, cl_event *event)
{
    const struct fy_driver *cl = link->cl;
    cl_event marker = NULL;
    if (!link->in_order) {
        FY_TRY(FY_CALL(cl, clEnqueueMarkerWithWaitList, link->queue, waits.count, waits.events,
                       &marker));
        waits = (struct fy_waits){1, &marker};
    }
    cl_int status =
        FY_CALL(cl, clEnqueueBarrierWithWaitList, link->queue, waits.count, waits.events, event);
    if (marker)
        cl->clReleaseEvent(marker);
    return status;
}

/* Where it can be, the head is a read of one byte and not a marker. PoCL 3.1 makes any marker wait
 * for its whole queue, and PoCL brings a buffer's initial contents to the device only for a
 * command that uses it. The byte goes to pinned memory, so that no driver needs to block. */
cl_int fy_job_await_turn(struct fy_job *job, ferry_link *link, cl_mem buffer, size_t offset,
                         struct fy_waits waits)
{
    const struct fy_driver *cl = job->cl;
    FY_TRY(fy_check_unfailed(cl, waits));
    cl_mem_flags flags;
    FY_TRY(FY_CALL(cl, clGetMemObjectInfo, buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    cl_event head;
    FY_TRY(fy_events_reserve(&job->prerequisites));
    if (!link->scratch.buffer || flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) {
        FY_TRY(fy_enqueue_ready_marker(link, waits, &head));
    } else {
        char *byte = link->scratch.bytes + link->scratch_uses++ % link->scratch.size;
        FY_TRY(FY_CALL(cl, clEnqueueReadBuffer, link->queue, buffer, CL_FALSE, offset, 1, byte,
                       waits.count, waits.events, &head));
        fy_queue_flush(cl, link->queue);
    }
    fy_events_push(&job->prerequisites, head);
    return CL_SUCCESS;
}

cl_int fy_job_add_gate(struct fy_job *job, cl_context context, enum fy_gate_kind kind,
                       cl_event *gate)
{
    FY_TRY(fy_events_reserve(&job->gates[kind]));
    FY_TRY(fy_events_reserve(&job->tails));
    cl_int status;
    *gate = job->cl->clCreateUserEvent(context, &status);
    FY_TRY(fy_check(status, "clCreateUserEvent"));
    fy_events_push(&job->gates[kind], *gate);
    return CL_SUCCESS;
}

cl_int fy_job_add_tail(struct fy_job *job, ferry_link *link, cl_event gate, bool barrier,
                       cl_event *tail)
{
    cl_event held;
    FY_TRY(fy_events_reserve(&job->tails));
    if (barrier)
        FY_TRY(fy_enqueue_barrier(link, (struct fy_waits){1, &gate}, &held));
    else
        FY_TRY(FY_CALL(job->cl, clEnqueueMarkerWithWaitList, link->queue, 1, &gate, &held));
    fy_events_push(&job->tails, held);
    if (tail)
        *tail = held;
    return CL_SUCCESS;
}

cl_int fy_job_perform(struct fy_job *job)
{
    cl_int status = fy_events_wait(job->cl, &job->prerequisites);
    if (status == CL_SUCCESS)
        status = job->run(job);
    if (status != CL_SUCCESS) {
        job->links[0]->counters.failures++;
        fy_link_keep_events(job->links[0], &job->prerequisites);
        fy_link_keep_events(job->links[0], &job->tails);
    }
    if (job->ended)
        job->ended(job, status);
    return status;
}

static void set_gates(const struct fy_job *job, enum fy_gate_kind kind, cl_int status)
{
    for (cl_uint i = 0; i < job->gates[kind].count; i++)
        job->cl->clSetUserEventStatus(job->gates[kind].items[i], status);
}

/* PoCL 3.1 ends a command twice if it fails while it is being enqueued, or while the one before it
 * ends. A job that fails at once would meet just that, and no call says when it is over. */
static void fail_results(const struct fy_job *job, cl_int status)
{
    /* Recursive, since the driver may run the program's callbacks inside. */
    static pthread_mutex_t one_at_a_time = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    nanosleep(&(struct timespec){.tv_nsec = FY_NS_PER_MS}, NULL);
    pthread_mutex_lock(&one_at_a_time);
    set_gates(job, FY_GATE_RESULT, status);
    pthread_mutex_unlock(&one_at_a_time);
}

void fy_job_open_gates(struct fy_job *job, cl_int status)
{
    if (status == CL_SUCCESS)
        set_gates(job, FY_GATE_RESULT, CL_COMPLETE);
    else if (job->gates[FY_GATE_RESULT].count > 0)
        fail_results(job, status);
    set_gates(job, FY_GATE_PAUSE, CL_COMPLETE);
}

void fy_job_release_objects(struct fy_job *job)
{
    fy_events_release(job->cl, &job->prerequisites);
    for (size_t kind = 0; kind < FY_GATE_KINDS; kind++)
        fy_events_release(job->cl, &job->gates[kind]);
    fy_events_release(job->cl, &job->tails);
    for (size_t i = 0; i < FY_JOB_LINKS; i++) {
        if (job->kept[i])
            job->cl->clReleaseMemObject(job->kept[i]);
    }
}

cl_int fy_job_complete_here(struct fy_job *job)
{
    struct fy_failure failure = {CL_SUCCESS};
    fy_failure_keep(&failure, fy_job_perform(job));
    fy_job_open_gates(job, failure.status);
    /* With the gates open, the tails can be waited for in the ordinary way, which flushes them. */
    for (cl_uint i = 0; i < job->tails.count; i++)
        fy_failure_keep(&failure, FY_CALL(job->cl, clWaitForEvents, 1, &job->tails.items[i]));
    fy_job_release_objects(job);
    free(job);
    return fy_failure_report(&failure);
}

void fy_job_abandon(struct fy_job *job)
{
    fy_job_open_gates(job, CL_COMPLETE);
    fy_job_release_objects(job);
    free(job);
}
