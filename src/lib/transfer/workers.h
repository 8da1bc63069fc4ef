/* The process's copying threads: at most one fewer than its usable cores, started on first need,
 * asleep when idle. */
#ifndef FY_WORKERS_H
#define FY_WORKERS_H

#include "base/region.h"

/* Calls `work` on this thread and on up to `threads` - 1 workers as they come free. Returns when
 * all those calls have. `work` must get everything done on any number of threads. */
void fy_workers_run(unsigned threads, void (*work)(void *), void *argument);

/* How many threads are worth waking for a copy. */
unsigned fy_workers_for(size_t bytes, unsigned most);

/* Whether a copy's destination is too large to be of use in the CPU's cache. */
bool fy_outgrows_cache(size_t bytes);

/* fy_region_copy on up to `most_threads` threads. */
void fy_workers_copy(unsigned most_threads, struct fy_cursor to, struct fy_cursor from,
                     size_t bytes);

/* The same for a copy so short that waking a thread takes about as long. It is shared out more
 * finely, and the threads stay awake for a quarter of a millisecond, in case another follows. */
void fy_workers_copy_briskly(unsigned most_threads, struct fy_cursor to, struct fy_cursor from,
                             size_t bytes);

/* Joins the threads. Nothing may be running. */
void fy_workers_stop(void);

#endif
