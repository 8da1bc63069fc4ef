/* Cores and threads. */
#ifndef FY_SYSTEM_H
#define FY_SYSTEM_H

#include <pthread.h>
#include <stdbool.h>

/* The cores that the process may use: its affinity mask, capped by its cgroup's CPU quota. */
unsigned fy_usable_cores(void);

/* The tightest quota, in cores rounded up, of a cgroup v2 directory and of its ancestors down to
 * `root`; UINT_MAX if there is none. */
unsigned fy_cgroup_cores(const char *root, const char *group);

/* Starts a thread that receives none of the program's asynchronous signals. */
bool fy_thread_start(pthread_t *thread, const char *name, void *(*body)(void *), void *argument);

#endif
