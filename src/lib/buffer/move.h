/* Schedules the moves that make a box valid in a copy, each after the uses that it conflicts
 * with. Called with the buffer locked.
 *
 * A move is a job on side queues, or else direct: the driver's own commands on a link's queue. It
 * is direct when it is small, when a job would have to wait, and when an open hold may use one of
 * its objects at any time, since only the holder's queue can keep the two apart. */
#ifndef FY_MOVE_H
#define FY_MOVE_H

#include "lib/buffer/move_job.h"
#include "lib/buffer/order.h"

struct fy_fetch {
    struct fy_copy *copy;
    struct fy_box box;
    const struct fy_hold *hold; /* that it is for, if any: it has no commands yet */
    struct fy_ordering ordering;
    bool blocking;
    bool has_lingered; /* to see whether a job could start soon */
    bool has_unlocked; /* out */
};

/* Unlocks whenever it waits. FY_AGAIN if the copy has gained holders that rule the move out. */
cl_int fy_fetch(ferry_buffer *buffer, struct fy_fetch *fetch);

/* Schedules a move to the host of the bytes that only `copy` has. It has no open hold. The caller
 * must complete the job, once it has no lock. */
cl_int fy_rescue(ferry_buffer *buffer, struct fy_copy *copy, struct fy_move_job **job);

#endif
