/* The uses of one copy that may be unfinished, which later ones must be ordered after.
 *
 * OpenCL's rules are per object, so two uses of a device's copy conflict whenever one writes. Uses
 * of host memory conflict only where their bytes overlap. */
#ifndef FY_USES_H
#define FY_USES_H

#include "base/box.h"
#include "lib/transfer/events.h"

#include <clferry/link.h>

struct fy_use {
    struct fy_box box;
    bool writes;
    bool is_callers; /* the caller's commands, not a move */

    /* NULL: whatever is on the link's queue. A marker is enqueued only when someone must wait. */
    cl_event event;
    ferry_link *link;  /* whose queue it is on, if any */
    bool orders_queue; /* later commands of that queue come after it by themselves */
    bool flushed;
    bool must_poll; /* as in fy_event_wait */

    uint64_t serial; /* when it was recorded */
};

struct fy_uses {
    struct fy_use *items;
    size_t count, capacity;
    size_t promised; /* room kept for open holds, so that releasing them needs no memory */
};

/* The copy's only use, if that is whatever is on this in-order link's queue. */
static inline struct fy_use *fy_uses_sole_on(const struct fy_uses *uses, const ferry_link *link)
{
    struct fy_use *use = uses->items;
    return uses->count == 1 && use->link == link && use->orders_queue && !use->event ? use : NULL;
}

/* Gives the link's uses that have no event a marker now. One that is refused is made when needed.
 */
void fy_uses_mark_end(const struct fy_driver *cl, struct fy_uses *uses, const ferry_link *link);

/* A use that is about to be scheduled. */
struct fy_intent {
    struct fy_box box;
    bool writes;
    bool whole_object;
    const ferry_link *link; /* whose queue it will be on, if any */
};

/* Adds to `events` what the intended use must wait for, and flushes it. */
cl_int fy_uses_collect(const struct fy_driver *cl, struct fy_uses *uses,
                       const struct fy_intent *intent, struct fy_events *events);

cl_int fy_uses_reserve(struct fy_uses *uses);

/* Room is reserved. Retains the event. */
void fy_uses_add(const struct fy_driver *cl, struct fy_uses *uses, struct fy_use use);

/* The same for a device's copy, whose earlier uses it stands in for where it comes after them. It
 * was ordered after the conflicting ones with serials below `ordered_at`. */
void fy_uses_supersede(const struct fy_driver *cl, struct fy_uses *uses, struct fy_use use,
                       uint64_t ordered_at);

/* Forgets the uses that have ended. Returns whether one failed, and if that was the caller's write
 * sets `failed_write`. */
bool fy_uses_prune(const struct fy_driver *cl, struct fy_uses *uses, struct fy_box *failed_write);

/* Makes the uses independent of a link that is about to close. */
cl_int fy_uses_detach(const struct fy_driver *cl, struct fy_uses *uses, const ferry_link *link);

bool fy_uses_are_valid(const struct fy_uses *uses, uint64_t latest_serial);

void fy_uses_finish(const struct fy_driver *cl, struct fy_uses *uses);

#endif
