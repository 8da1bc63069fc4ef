/* Runs jobs in the background, each as soon as its prerequisites have ended. */
#ifndef FY_SCHEDULER_H
#define FY_SCHEDULER_H

#include "lib/transfer/job.h"

/* Makes sure that a thread will serve fy_scheduler_submit, which cannot fail. */
cl_int fy_scheduler_start(void);

/* Takes over the job. */
void fy_scheduler_submit(struct fy_job *job);

/* Waits for the jobs submitted so far that use the link. */
void fy_scheduler_drain(const ferry_link *link);

/* Joins the threads. No job may be left. */
void fy_scheduler_stop(void);

#endif
