/* How many bytes of a buffer have moved, from where to where. */
#ifndef FY_TRAFFIC_H
#define FY_TRAFFIC_H

#include "lib/buffer/buffer.h"

void fy_traffic_count(ferry_buffer *buffer, const struct fy_copy *from, const struct fy_copy *to,
                      size_t bytes);

/* Forgets the figures of one place, whose handles may be reused, or with NULL of all. The totals
 * remain. */
void fy_traffic_forget(ferry_buffer *buffer, const struct fy_place *place);

#endif
