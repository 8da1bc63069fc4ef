/* How long a call that was asked not to block may wait all the same. These only poll. */
#ifndef FY_PATIENCE_H
#define FY_PATIENCE_H

#include "lib/transfer/link.h"

/* In place of a status: the queue is to be put behind a gate. */
enum { FY_MUST_GATE = 2 };

/* For work that the driver's own call can do instead: whether the events end within about the time
 * that a fast path takes for so many bytes. */
bool fy_ends_soon(const ferry_link *link, struct fy_waits events, size_t bytes);
bool fy_ends_within(const ferry_link *link, struct fy_waits events, uint64_t limit_ns);

/* For work that only the host can do, before which the link's queue must not go on. CL_SUCCESS
 * means that the caller is to wait for the events and do it; they have ended unless gating is
 * FY_GATING_NEVER. Otherwise FY_MUST_GATE, or an error in place of a deadlock. */
cl_int fy_await_or_gate(const struct fy_driver *cl, enum fy_gating gating, struct fy_waits events);

/* One more gate changes nothing for a queue that is behind one. */
static inline enum fy_gating fy_gating_now(const ferry_link *link)
{
    return link->closed_gates > 0 ? FY_GATING_ALLOWED : link->config.gating;
}

/* The link's gating, for commands on the caller's own buffers. PoCL (3.1 to 7.1) decides at enqueue
 * time which device of a context has a buffer's newest bytes, so with several devices a job could
 * wait for a command that waits for it. */
static inline enum fy_gating fy_gating_of_transfers(const ferry_link *link)
{
    return link->context_has_one_device ? fy_gating_now(link) : FY_GATING_NEVER;
}

#endif
