/* Scratch buffers: device memory that a path fills or drains at its own pace, while the caller's
 * queue sees a single copy. A link keeps a few for reuse. */
#ifndef FY_SCRATCH_H
#define FY_SCRATCH_H

#include <clferry/link.h>
#include <pthread.h>
#include <stdbool.h>
#include <sys/queue.h>

struct fy_scratch {
    cl_mem buffer;
    size_t size;
    cl_event last_use; /* flushed when borrowed; the next use must come after it */
    bool is_in_host;
    LIST_ENTRY(fy_scratch) entry;
};

struct fy_scratch_pool {
    pthread_mutex_t lock;
    LIST_HEAD(, fy_scratch) idle;
    size_t idle_bytes;
    _Atomic size_t lent_bytes;
};

void fy_scratch_pool_init(struct fy_scratch_pool *pool);
void fy_scratch_pool_finish(ferry_link *link);
/* Returns whether it gave anything back. */
bool fy_scratch_pool_trim(ferry_link *link);
bool fy_scratch_pool_is_valid(struct fy_scratch_pool *pool);

/* Never waits. Where the device has no room, one that `is_needed` lies in the host's memory. */
cl_int fy_scratch_borrow(ferry_link *link, size_t bytes, bool is_needed, struct fy_scratch **out);

/* Retains the event, of a command that comes after the earlier uses. */
void fy_scratch_note_use(const ferry_link *link, struct fy_scratch *scratch, cl_event event);

/* No command that uses it may wait for a gate any more. NULL does nothing. */
void fy_scratch_return(ferry_link *link, struct fy_scratch *scratch);

/* A buffer that has its memory, which NVIDIA 580 finds or refuses only at the first use. Commands
 * that use it must wait for `touched`. */
cl_int fy_create_touched(ferry_link *link, cl_mem_flags flags, size_t bytes, cl_mem *mem,
                         cl_event *touched);

#endif
