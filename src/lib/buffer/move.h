/* Schedules the moves that make a range valid in a copy, each after the uses that it conflicts
 * with. Called with the buffer locked. */
#ifndef FY_MOVE_H
#define FY_MOVE_H

#include "lib/buffer/buffer.h"

struct fy_fetch {
    struct fy_copy *copy;
    struct fy_span span;
    const struct fy_hold *hold; /* that it is for, if any: it has no commands yet */
    ferry_link *link;           /* whose queue is to wait for the moves, if any */
    bool blocking;
    cl_event last; /* out: a reference to the last command put on that queue, if any */
};

/* Unlocks while it blocks, which it also does where a link forbids gating. */
cl_int fy_fetch(ferry_buffer *buffer, struct fy_fetch *fetch);

/* Starts moving to the host the bytes that only `copy` has. It has no open hold. Adds the move's
 * event to `moves`. */
cl_int fy_rescue(ferry_buffer *buffer, struct fy_copy *copy, struct fy_events *moves);

/* Makes later commands of the fetch's link wait for the events, which may be of any contexts. */
cl_int fy_hold_back(ferry_buffer *buffer, struct fy_fetch *fetch, struct fy_events *events);

#endif
