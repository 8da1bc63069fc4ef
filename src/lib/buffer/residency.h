/* Takes copies off devices, across all buffers: to make room, and when a link closes. Bytes that a
 * copy alone has are saved to the host first. No buffer may be locked, but one that is an
 * argument. */
#ifndef FY_RESIDENCY_H
#define FY_RESIDENCY_H

#include "lib/buffer/buffer.h"

/* These two take their buffer unlocked. */
void fy_residency_enlist(ferry_buffer *buffer);
void fy_residency_delist(ferry_buffer *buffer);

/* Arranges for the link's copies to be saved when it closes. */
cl_int fy_residency_join(ferry_link *link);

/* fy_budget_allocate, after evicting copies if need be. May block. `touched` is NULL if the memory
 * was that of a copy. */
cl_int fy_allocate_evicting(ferry_link *link, size_t bytes, cl_mem *mem, cl_event *touched);

/* Evicts tiles that overlap the box at the link's place, while those leave too few sheets. */
cl_int fy_thin_out_unlocking(ferry_buffer *buffer, ferry_link *link, struct fy_box box);

/* For a buffer that is being destroyed. The copy has no holds and no uses. */
void fy_copy_free(ferry_buffer *buffer, struct fy_copy *copy);

#endif
