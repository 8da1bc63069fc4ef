/* Which executions of a call site are watched: all of its first ones, then ever fewer. The choice
 * depends only on the count, so that runs repeat. */
#ifndef CK_SAMPLING_H
#define CK_SAMPLING_H

#include "check/report/stack.h"

#include <stddef.h>

/* `copied` is what watching would cost besides the wait, in bytes copied. */
bool ck_sample(const struct ck_stack *site, size_t copied);

#endif
