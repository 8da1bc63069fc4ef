/* Finds, makes and drops a buffer's copies on devices. Called with the buffer locked. */
#ifndef FY_COPIES_H
#define FY_COPIES_H

#include "lib/buffer/buffer.h"

/* Gives a link's hold a copy that it may use. Unlocks while it finds memory for a new one. */
cl_int fy_copy_assign(ferry_buffer *buffer, struct fy_hold *hold);

/* The copy has no holds and no uses. */
void fy_copy_drop(ferry_buffer *buffer, struct fy_copy *copy);

#endif
