#ifndef FY_ACQUIRE_H
#define FY_ACQUIRE_H

#include <clferry/buffer.h>
#include <stdbool.h>

/* Part of a buffer, as the caller names it. */
struct fy_wish {
    enum { FY_RANGE, FY_BOX, FY_TILE } kind;
    ferry_access access;
    size_t offset, size;
    const ferry_box *box;
};

/* What the holds of one ferry_launch share. They may overlap, if those that only read come first
 * and those that overwrite last. */
struct fy_launch_holds {
    /* Set if one made other copies stale, so that an event would let a failure be undone. */
    bool want_event;
};

/* Any acquire. `link`, `ready` and `launch` may be NULL. */
cl_int fy_acquire(ferry_buffer *buffer, ferry_link *link, const struct fy_wish *wish,
                  ferry_hold *out, cl_event *ready, struct fy_launch_holds *launch);

/* Releases or cancels a link's open hold, and cannot fail. `done` is NULL or of the link's queue.
 */
void fy_release(const ferry_hold *held, cl_event done, bool was_used);

#endif
