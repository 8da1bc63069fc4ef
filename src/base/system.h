/* Cores and threads. */
#ifndef FY_SYSTEM_H
#define FY_SYSTEM_H

#include <assert.h>
#include <pthread.h>
#include <stdbool.h>

/* The cores that the process may use: its affinity mask, capped by its cgroup's CPU quota. */
unsigned fy_usable_cores(void);

/* The tightest quota, in cores rounded up, of a cgroup v2 directory and of its ancestors down to
 * `root`; UINT_MAX if there is none. */
unsigned fy_cgroup_cores(const char *root, const char *group);

/* Starts a thread that receives none of the program's asynchronous signals. */
bool fy_thread_start(pthread_t *thread, const char *name, void *(*body)(void *), void *argument);

/* Calls `work` on a new thread and waits for it. False if no thread could be started. */
bool fy_call_on_new_thread(void (*work)(void *), void *argument);

/* Calls `work`, which opens and closes files. After fy_spare_descriptors it runs on a thread with a
 * table of descriptors of its own, so that it takes none from a program that does not expect us. */
void fy_call_with_files(void (*work)(void *), void *argument);
void fy_spare_descriptors(void);

/* Gives the calling thread, and those that it starts, an empty table of descriptors. */
bool fy_leave_descriptors(void);

/* In debug builds: somebody has the mutex, which catches a caller that forgot it. */
#define FY_ASSERT_LOCKED(mutex) assert(pthread_mutex_trylock((pthread_mutex_t *)(mutex)) != 0)

#endif
