/* Takes copies off devices, across all buffers: to make room, and when a link closes. Bytes that a
 * copy alone has are saved to the host first. No buffer may be locked. */
#ifndef FY_RESIDENCY_H
#define FY_RESIDENCY_H

#include "lib/buffer/buffer.h"

void fy_residency_enlist(ferry_buffer *buffer);
void fy_residency_delist(ferry_buffer *buffer);

/* Arranges for the link's copies to be saved when it closes. */
cl_int fy_residency_join(ferry_link *link);

/* One step towards evicting a copy from the link's device; may block. FY_UNAVAILABLE if every copy
 * there is held. */
cl_int fy_evict_step(ferry_link *link);

#endif
