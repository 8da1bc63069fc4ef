/* A buffer's open holds, and the order between them and its uses. Called with the buffer locked. */
#ifndef FY_HOLDS_H
#define FY_HOLDS_H

#include "lib/buffer/buffer.h"

/* Fails if the part conflicts with an open hold. The hold has no copy yet. `launch` may be NULL. */
cl_int fy_hold_open(ferry_buffer *buffer, ferry_link *link, const struct fy_part *part,
                    const void *launch, struct fy_hold **out);
void fy_hold_close(ferry_buffer *buffer, struct fy_hold *hold);
bool fy_hold_conflicts(const struct fy_hold *hold, const struct fy_part *part, const void *launch);

/* The granted holds on a copy, whose commands may come at any time. */
struct fy_holders {
    struct fy_hold *any;
    bool on_several_queues;
    /* One of another thread on an out-of-order queue, between whose commands nothing can be put. */
    struct fy_hold *unordered;
};

/* Leaves out the holds of the launch that `wanted` belongs to, which may be NULL. */
struct fy_holders fy_holders_of(const ferry_buffer *buffer, const struct fy_copy *copy,
                                const struct fy_hold *wanted, bool writers_only);

/* Waits for its release. Fails if that takes so long that its thread may be waiting for ours. */
cl_int fy_hold_await_unlocking(ferry_buffer *buffer, struct fy_hold *hold);

/* NULL if no hold with that id is open. */
struct fy_hold *fy_hold_find(const ferry_buffer *buffer, uint64_t id);

/* Fails with a sentence: the buffer, what cannot be done, and who holds what. */
cl_int fy_hold_refuse(const ferry_buffer *buffer, const char *action, const struct fy_hold *hold);

static inline bool fy_hold_writes(const struct fy_hold *hold)
{
    return hold->part.access != FERRY_ACCESS_READ;
}

/* fy_uses_collect for a copy, and for the other one over the same memory if there is one. */
cl_int fy_collect_uses(ferry_buffer *buffer, struct fy_copy *copy, struct fy_box box, bool writes,
                       const ferry_link *link, struct fy_events *events);

/* Waits for all the events, and releases them. */
cl_int fy_wait_unlocking(ferry_buffer *buffer, struct fy_events *events);

#endif
