/* The faults that faulty_driver.h lacks: any other driver call, and the library's own allocations.
 * Only calls that cannot be made good are never refused: retains, releases, unmaps, and setting a
 * user event. */
#ifndef TEST_REFUSALS_H
#define TEST_REFUSALS_H

#include "faulty_driver.h"

/* Each counts down, and the call that reaches zero fails. */
extern atomic_long refuse_other_call; /* queries, builds, kernel arguments, flushes and waits */
extern atomic_long refuse_allocation; /* heap memory, mappings and threads */

/* Once this one has reached zero, every allocation fails until `starving` is cleared. */
extern atomic_long begin_shortage;
extern atomic_bool starving;

/* faulty_driver, which also counts programs and kernels in faults.references. */
const struct fy_driver *refusing_driver(void);

#endif
