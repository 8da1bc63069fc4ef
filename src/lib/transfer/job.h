/* A job is work that the host does, made to behave like a command.
 *
 * It starts when its prerequisites, events of any contexts, have ended. It ends by setting its
 * gates, user events that commands wait for, to its status. To take a turn on a caller's queue it
 * puts two commands there: a head, which is a prerequisite, and a tail, which waits for a gate. */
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
    void (*ended)(struct fy_job *job, cl_int status); /* optional; before the gates are set */
    ferry_link *links[FY_JOB_LINKS]; /* the first is told of a failure; the second may be NULL */
    bool is_awaited; /* whoever submitted it reports its failure, so the link need not */

    struct fy_events prerequisites;
    struct fy_events gates[FY_GATE_KINDS];
    struct fy_events tails;
    cl_mem kept[FY_JOB_LINKS];

    /* The scheduler's. */
    cl_uint prerequisites_ended;
    uint64_t serial;
    TAILQ_ENTRY(fy_job) unfinished_entry;
    TAILQ_ENTRY(fy_job) waiting_entry;
};

/* Held from a job's first head to its last tail, so that jobs from different threads take whole
 * turns, in one order on every queue. */
void fy_turns_lock(void);
void fy_turns_unlock(void);

/* Keeps the buffer until the gates are set: the last release of an object that a gated command
 * uses is undefined (release-with-user-event-pending). At most FY_JOB_LINKS. */
cl_int fy_job_keep(struct fy_job *job, cl_mem buffer);

/* Enqueues and flushes a marker that ends when a command with these waits could start. */
cl_int fy_enqueue_ready_marker(ferry_link *link, struct fy_waits waits, cl_event *event);

/* Makes later commands of the queue wait for these events. */
cl_int fy_enqueue_barrier(ferry_link *link, struct fy_waits waits, cl_event *event);

/* Enqueues a head, which ends when a command with these waits could touch the buffer. */
cl_int fy_job_await_turn(struct fy_job *job, ferry_link *link, cl_mem buffer, size_t offset,
                         struct fy_waits waits);

/* Adds a gate, and makes room for a tail that will wait for it. The job owns both. */
cl_int fy_job_add_gate(struct fy_job *job, cl_context context, enum fy_gate_kind kind,
                       cl_event *gate);

/* Enqueues a tail that waits for the gate: a barrier, or else a marker, which holds later commands
 * only on an in-order queue. `tail` may be NULL; it borrows the job's reference. */
cl_int fy_job_add_tail(struct fy_job *job, ferry_link *link, cl_event gate, bool barrier,
                       cl_event *tail);

/* Waits for the prerequisites, and runs the job if they succeeded. */
cl_int fy_job_perform(struct fy_job *job);

void fy_job_open_gates(struct fy_job *job, cl_int status);

/* Only once the gates are open. */
void fy_job_release_objects(struct fy_job *job);

/* Performs the job on this thread, waits for its tails, and frees it. */
cl_int fy_job_complete_here(struct fy_job *job);

/* Frees a job whose set-up failed, letting its queues go on. */
void fy_job_abandon(struct fy_job *job);

#endif
