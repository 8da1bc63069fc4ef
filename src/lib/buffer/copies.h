/* Finds and makes a buffer's copies on devices. Called with the buffer locked. */
#ifndef FY_COPIES_H
#define FY_COPIES_H

#include "lib/buffer/buffer.h"

/* Gives a link's hold a copy that it may use, or confirms the one that it has. Unlocks while it
 * finds memory for a new one. */
cl_int fy_copy_assign(ferry_buffer *buffer, struct fy_hold *hold);

#endif
