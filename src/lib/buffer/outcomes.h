/* Learns how a buffer's moves and writes have ended, and undoes those that failed. Called with the
 * buffer locked; nothing here waits. */
#ifndef FY_OUTCOMES_H
#define FY_OUTCOMES_H

#include "lib/buffer/buffer.h"

/* Looks at the copies that meet the box, and at the changes up to the first unfinished one, so that
 * a host that runs far ahead does not pay for all that is queued. With `thorough` it goes on to the
 * later changes of the box, and after a failure to all. */
cl_int fy_outcomes_settle(ferry_buffer *buffer, struct fy_box box, bool thorough);

/* Fails, once, if a write was lost: the caller must not take the older contents for its result. */
cl_int fy_outcomes_report_loss(ferry_buffer *buffer);

/* Records a move, whose event the caller then attaches. */
cl_int fy_outcomes_expect_move(ferry_buffer *buffer, const struct fy_need *need,
                               struct fy_outcome **out);

/* Makes the hold's copy the only valid one for its box. */
cl_int fy_outcomes_expect_write(ferry_buffer *buffer, struct fy_hold *hold);

/* Retains the event. With none, nothing will ever tell, and the change is taken as done. */
void fy_outcomes_attach(ferry_buffer *buffer, struct fy_outcome *outcome, cl_event event,
                        bool must_poll);

/* For a change that was never started. */
void fy_outcomes_cancel(ferry_buffer *buffer, struct fy_outcome *outcome);

void fy_outcomes_discard(ferry_buffer *buffer);

#endif
