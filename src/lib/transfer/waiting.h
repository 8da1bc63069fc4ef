/* Flushing and waiting, in ways that are safe on queues which the caller uses too. */
#ifndef FY_WAITING_H
#define FY_WAITING_H

#include "base/quirks.h"
#include "lib/transfer/driver.h"

/* Positive while the command is unfinished, zero on success, negative on failure. Polling is no
 * synchronisation point: wait for the event before relying on its command's effects. Only the wait
 * shows a failed wait list on Intel 2026.2, which calls such a command complete. */
cl_int fy_event_status(const struct fy_driver *cl, cl_event event);

/* NULL if the handle is not an event. */
cl_context fy_event_context(const struct fy_driver *cl, cl_event event);

/* For an event that is to be kept: where it would hold up the destructors of the caller's objects,
 * it is exchanged for a later marker of its queue. */
void fy_event_detach(const struct fy_driver *cl, const struct fy_quirks *quirks, cl_event *event);

/* clWaitForEvents for one event. */
cl_int fy_event_block(const struct fy_driver *cl, cl_event event);

/* Waits for an event whose queue is flushed, though other threads may be waiting on that queue
 * for something that this thread has yet to do. `must_poll` is its driver's waiting_locks_queue. */
cl_int fy_event_wait(const struct fy_driver *cl, cl_event event, bool must_poll);

/* Waits for a command on a side queue and releases its event. Returns the command's own status. */
cl_int fy_event_finish(const struct fy_driver *cl, cl_event event);

/* Waits for the command of a blocking call, if that has returned too early. The call's own status
 * stands. */
void fy_event_confirm(const struct fy_driver *cl, cl_event event);

/* A failed flush only delays work, so there is no status. Never call this between enqueuing a
 * job's tail and submitting the job: it may wait for a thread that waits for the tail. */
void fy_queue_flush(const struct fy_driver *cl, const struct fy_quirks *quirks,
                    cl_command_queue queue);

/* Releasing a queue flushes it too. */
void fy_queue_release(const struct fy_driver *cl, const struct fy_quirks *quirks,
                      cl_command_queue queue);

cl_int fy_queue_finish(const struct fy_driver *cl, const struct fy_quirks *quirks,
                       cl_command_queue queue);

/* Sleeps between two polls of a wait that began then. */
void fy_poll_pause(uint64_t began_ns);

/* How long to sleep between polls after waiting so long: a small share of it. */
uint64_t fy_poll_pause_ns(uint64_t waited_ns);

#endif
