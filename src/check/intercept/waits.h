/* Waiting: for the driver on our own account, and on behalf of the program. */
#ifndef CK_WAITS_H
#define CK_WAITS_H

#include "check/intercept/enqueue.h"

/* With the lock. Whether the command will end without any help from the host. */
bool ck_may_settle(const struct ck_enqueue *enqueue);
/* With the lock. Remembers a command that may be waiting for the host. */
void ck_note_talkative(const struct ck_command *command, bool runs_host_code);

/* Without the lock. Flushes, and waits a bounded time for the event; true if it has completed.
 * With `step` NULL it is patient, since the user asked for what the wait is for. */
bool ck_settle(cl_command_queue queue, cl_event event, const struct ck_step *step);
/* The same for a marker after all that is on the queue. */
bool ck_settle_queue(cl_command_queue queue, const struct ck_step *step);

/* Without the lock: waits for the command of a blocking call, which may have returned before it. */
void ck_confirm_end(cl_event event);

/* With the lock, which it may give up. Waits a bounded time for other threads' enqueue calls. */
void ck_take_turn(const struct ck_queue *queue);

/* With the lock, before the program waits for `clock`: reports queues that it needs flushed. */
void ck_check_flushes(const struct ck_clock *clock);
/* With the lock, which it may give up. Gives other threads time to flush the queue. */
bool ck_is_flushed_soon(struct ck_queue *queue, uint64_t sequence);

#endif
