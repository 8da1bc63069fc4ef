#include "lib/transfer/job.h"

#include "base/numbers.h"
#include "lib/transfer/link.h"

#include <stdlib.h>
#include <time.h>

cl_int fy_job_keep(struct fy_job *job, cl_mem buffer)
{
    FY_TRY(FY_CALL(job->cl, clRetainMemObject, buffer));
    job->kept = buffer;
    return CL_SUCCESS;
}

cl_int fy_enqueue_ready_marker(ferry_link *link, struct fy_waits waits, cl_event *event)
{
    const struct fy_driver *cl = link->cl;
    cl_event nothing = NULL;
    /* With no wait list, a marker waits for every earlier command even out of order. */
    if (!link->in_order && waits.count == 0) {
        FY_TRY(fy_create_complete_event(cl, link->context, &nothing));
        waits = (struct fy_waits){1, &nothing};
    }
    cl_int status = fy_enqueue_marker(cl, &link->quirks, link->queue, waits, event);
    if (nothing)
        cl->clReleaseEvent(nothing);
    fy_link_flush(link);
    return status;
}

/* Where a barrier would replace the previous one, a marker goes in between and waits for it. */
cl_int fy_enqueue_barrier(ferry_link *link, struct fy_waits waits, cl_event *event)
{
    const struct fy_driver *cl = link->cl;
    cl_event marker = NULL;
    if (!link->in_order && link->quirks.barrier_replaces_barrier) {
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

/* Out of order the head is a read of one byte where it can be, since a marker may wait for its
 * whole queue. The byte goes to pinned memory, so that no driver needs to block. */
cl_int fy_enqueue_head(ferry_link *link, cl_mem buffer, size_t offset, struct fy_waits waits,
                       cl_event *head)
{
    const struct fy_driver *cl = link->cl;
    cl_mem_flags flags;
    FY_TRY(FY_CALL(cl, clGetMemObjectInfo, buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
    if (link->in_order || !link->head_bytes.buffer ||
        flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS))
        return fy_enqueue_ready_marker(link, waits, head);
    FY_TRY(FY_CALL(cl, clEnqueueReadBuffer, link->queue, buffer, CL_FALSE, offset, 1,
                   fy_link_spare_byte(link), waits.count, waits.events, head));
    fy_link_flush(link);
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
    fy_events_push(&job->gates[kind], *gate, false);
    return CL_SUCCESS;
}

void fy_job_add_tail(struct fy_job *job, ferry_link *link, cl_event tail)
{
    fy_events_retain(job->cl, &job->tails, tail, false);
    if (!job->gated)
        link->closed_gates++;
    job->gated = link;
}

cl_int fy_job_add_barrier(struct fy_job *job, ferry_link *link, cl_event gate, cl_event *tail)
{
    FY_TRY(fy_enqueue_barrier(link, (struct fy_waits){1, &gate}, tail));
    fy_job_add_tail(job, link, *tail);
    return CL_SUCCESS;
}

bool fy_job_may_run_in_background(const struct fy_job *job)
{
    return !job->links[0]->quirks.runs_commands_on_callers &&
           !(job->links[1] && job->links[1]->quirks.runs_commands_on_callers);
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

/* In order, a failure before the job is still spreading to its tails, on the thread that caused it.
 */
static void await_spread_of_failure(const struct fy_job *job)
{
    enum { MOST_PAUSES = 500 };
    bool is_spreading = false;
    for (cl_uint i = 0; job->gated && job->gated->in_order && i < job->prerequisites.count; i++)
        is_spreading |= fy_event_status(job->cl, job->prerequisites.items[i]) < 0;
    for (int i = 0; is_spreading && i < MOST_PAUSES && !fy_events_ended(job->cl, &job->tails); i++)
        nanosleep(&(struct timespec){.tv_nsec = FY_NS_PER_MS / 10}, NULL);
}

/* A job that fails at once would meet just the moment in which a command is ended twice, and no
 * call says when that is over. */
static void fail_results_warily(const struct fy_job *job, cl_int status)
{
    /* Recursive, since the driver may run the program's callbacks inside. */
    static pthread_mutex_t one_at_a_time = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    await_spread_of_failure(job);
    nanosleep(&(struct timespec){.tv_nsec = FY_NS_PER_MS}, NULL);
    pthread_mutex_lock(&one_at_a_time);
    set_gates(job, FY_GATE_RESULT, status);
    pthread_mutex_unlock(&one_at_a_time);
}

void fy_job_end(struct fy_job *job, cl_int status)
{
    if (job->gated)
        job->gated->closed_gates--;
    if (status != CL_SUCCESS && job->gates[FY_GATE_RESULT].count > 0 &&
        job->links[0]->quirks.ends_failed_commands_twice)
        fail_results_warily(job, status);
    else
        set_gates(job, FY_GATE_RESULT, status);
    set_gates(job, FY_GATE_PAUSE, CL_COMPLETE);

    if (job->release)
        job->release(job, status);
    fy_events_release(job->cl, &job->prerequisites);
    for (size_t kind = 0; kind < FY_GATE_KINDS; kind++)
        fy_events_release(job->cl, &job->gates[kind]);
    fy_events_release(job->cl, &job->tails);
    if (job->kept)
        job->cl->clReleaseMemObject(job->kept);
}

cl_int fy_job_complete_here(struct fy_job *job)
{
    struct fy_failure failure = {CL_SUCCESS};
    fy_failure_keep(&failure, fy_job_perform(job));
    fy_job_end(job, failure.status);
    free(job);
    return fy_failure_report(&failure);
}

void fy_job_abandon(struct fy_job *job)
{
    fy_job_end(job, CL_SUCCESS);
    free(job);
}
