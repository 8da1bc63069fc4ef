/* A job is work that the host does, made to behave like a command.
 *
 * It starts when its prerequisites, events of any contexts, have ended. It ends by setting its
 * gates, which are user events, to its status. Other jobs may wait for a gate. A command of the
 * caller's queue that does is a tail, and exists only where the link's gating allows it. A job's
 * prerequisites are enqueued before its tails, so jobs never wait for each other in a circle. */
#ifndef FY_JOB_H
#define FY_JOB_H

#include "lib/transfer/events.h"

#include <clferry/link.h>
#include <sys/queue.h>

enum { FY_JOB_LINKS = 2 };

enum fy_gate_kind {
    FY_GATE_RESULT, /* for those who need what the job makes: fails with it */
    FY_GATE_PAUSE,  /* for those who only must not run beside it: never fails */
    FY_GATE_KINDS
};

/* The first member of a malloc block, which is freed when the job ends. */
struct fy_job {
    const struct fy_driver *cl;
    cl_int (*run)(struct fy_job *job);
    void (*ended)(struct fy_job *job, cl_int status);   /* optional; before the gates are set */
    void (*release)(struct fy_job *job, cl_int status); /* optional; after they are set */
    ferry_link *links[FY_JOB_LINKS]; /* the first is told of a failure; the second may be NULL */
    bool is_awaited; /* whoever submitted it reports its failure, so the link need not */

    struct fy_events prerequisites;
    struct fy_events gates[FY_GATE_KINDS];
    struct fy_events tails;
    ferry_link *gated; /* the link that has its tails, if any */
    cl_mem kept;

    /* The scheduler's. */
    cl_uint prerequisites_ended;
    uint64_t serial;
    TAILQ_ENTRY(fy_job) unfinished_entry;
    TAILQ_ENTRY(fy_job) waiting_entry;
};

/* Keeps the buffer until the gates are set: the last release of an object that a gated command
 * uses is undefined (release-with-user-event-pending). At most one. */
cl_int fy_job_keep(struct fy_job *job, cl_mem buffer);

/* Enqueues and flushes a marker that ends when a command with these waits could start. */
cl_int fy_enqueue_ready_marker(ferry_link *link, struct fy_waits waits, cl_event *event);

/* Makes later commands of the queue wait for these events. */
cl_int fy_enqueue_barrier(ferry_link *link, struct fy_waits waits, cl_event *event);

/* Enqueues and flushes a head, which ends when a command with these waits could touch the buffer.
 * It may read the buffer, so it must be waited for. */
cl_int fy_enqueue_head(ferry_link *link, cl_mem buffer, size_t offset, struct fy_waits waits,
                       cl_event *head);

/* Adds a gate, and makes room for a tail that will wait for it. The job owns both. */
cl_int fy_job_add_gate(struct fy_job *job, cl_context context, enum fy_gate_kind kind,
                       cl_event *gate);

/* Records a command of the link's queue that waits for a gate, and retains its event. */
void fy_job_add_tail(struct fy_job *job, ferry_link *link, cl_event tail);

/* Enqueues a barrier as a tail. `tail` receives a reference. */
cl_int fy_job_add_barrier(struct fy_job *job, ferry_link *link, cl_event gate, cl_event *tail);

/* Whether the job can be left to another thread, which runs_commands_on_callers forbids. */
bool fy_job_may_run_in_background(const struct fy_job *job);

/* Waits for the prerequisites, and runs the job if they succeeded. */
cl_int fy_job_perform(struct fy_job *job);

/* Sets the gates, and lets go of all but the job's own block. */
void fy_job_end(struct fy_job *job, cl_int status);

/* Performs a job that has no tails on this thread, and frees it. */
cl_int fy_job_complete_here(struct fy_job *job);

/* Frees a job whose set-up failed, letting its queues go on. */
void fy_job_abandon(struct fy_job *job);

#endif
