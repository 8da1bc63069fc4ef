#ifndef FY_ACQUIRE_H
#define FY_ACQUIRE_H

#include <clferry/buffer.h>
#include <stdbool.h>

/* ferry_buffer_acquire. Only ferry_launch gives `wants_event`, which is set if the hold made other
 * copies stale, so that releasing it with an event would let a failure be undone. */
cl_int fy_acquire(ferry_buffer *buffer, ferry_link *link, ferry_access access, size_t offset,
                  size_t size, ferry_hold *out, cl_event *ready, bool *wants_event);

/* Releases or cancels a link's open hold, and cannot fail. `done` is NULL or of the link's queue.
 */
void fy_release(const ferry_hold *held, cl_event done, bool was_used);

#endif
