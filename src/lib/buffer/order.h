/* Makes a link's queue, or else the calling thread, wait for uses of a buffer. Called with the
 * buffer locked. */
#ifndef FY_ORDER_H
#define FY_ORDER_H

#include "lib/buffer/buffer.h"

/* In place of a status: the buffer may have been unlocked, so look at everything again. */
enum { FY_AGAIN = 3 };

/* What one call of the caller's has learnt about waiting. */
struct fy_ordering {
    ferry_link *link; /* whose queue is to wait for the data, if any */
    cl_event last;    /* a reference to the last command put on that queue, if any */
    bool is_stuck;    /* behind a user event of the caller's, as far as can be told */
    cl_int waited;    /* the status of the latest events that this thread waited for */
};

/* Takes note of a command on the queue of `link`. */
void fy_ordering_note(struct fy_ordering *ordering, const ferry_link *link, cl_event event);

/* Whether the link's queue is to go behind a gate for these events, with no wait. */
bool fy_gates_at_once(const ferry_buffer *buffer, struct fy_ordering *ordering,
                      const ferry_link *link, const struct fy_events *events);

/* Whether the queue could wait for the events only through a user event. */
bool fy_needs_gate(const ferry_link *link, const struct fy_events *events);

/* Waits for the events on this thread, unless they seem stuck. FY_AGAIN, or an error. */
cl_int fy_order_on_host_unlocking(ferry_buffer *buffer, struct fy_ordering *ordering,
                                  const ferry_link *link, const struct fy_events *events);

/* Makes later commands of the link wait for the events, which may be of any contexts. Where that
 * would take a gate that is not allowed, it waits for them itself and returns FY_AGAIN. */
cl_int fy_order_after(ferry_buffer *buffer, struct fy_ordering *ordering, ferry_link *link,
                      struct fy_events *events);

#endif
