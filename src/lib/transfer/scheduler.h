/* Runs jobs in the background, each as soon as its prerequisites have ended. */
#ifndef FY_SCHEDULER_H
#define FY_SCHEDULER_H

#include "lib/transfer/job.h"

/* Makes sure that a thread will serve fy_scheduler_submit, which cannot fail. */
cl_int fy_scheduler_start(void);

/* Takes over the job. */
void fy_scheduler_submit(struct fy_job *job);

/* A queue cannot wait for another context's events, so a job does it. Takes over the list, and
 * enqueues a barrier or else a marker behind the job's gate, which never fails. `tail` receives a
 * reference to that. */
cl_int fy_scheduler_bridge(ferry_link *link, struct fy_events *events, bool barrier,
                           cl_event *tail);

/* Has a runner call `work`, and waits for it. A non-blocking call may come from a driver's
 * callback, where OpenCL forbids its own waits. `other_link` may be NULL. */
cl_int fy_scheduler_call(ferry_link *link, ferry_link *other_link, cl_int (*work)(void *),
                         void *argument);

bool fy_scheduler_is_valid(void);

/* Waits for the jobs submitted so far that use the link. */
void fy_scheduler_drain(const ferry_link *link);

/* Joins the threads. No job may be left. */
void fy_scheduler_stop(void);

#endif
