/* A link's pool of device buffers. A freed buffer has a marker from each queue that used it,
 * and is handed out again only once they have all completed. */
#ifndef FY_MEM_POOL_H
#define FY_MEM_POOL_H

#include "base/size_class.h"

#include <clferry/link.h>
#include <pthread.h>
#include <sys/queue.h>

TAILQ_HEAD(fy_pooled_list, fy_pooled_mem);

struct fy_mem_pool {
    pthread_mutex_t lock;
    void *by_handle; /* a search tree of the buffers that callers hold */
    struct fy_pooled_list idle[FY_SIZE_CLASSES]; /* oldest first */
    size_t bytes;
    size_t idle_bytes;
    uint64_t hits, misses;
};

void fy_mem_pool_init(struct fy_mem_pool *pool);
void fy_mem_pool_finish(ferry_link *link);
void fy_mem_pool_trim(ferry_link *link);
void fy_mem_pool_stats(struct fy_mem_pool *pool, ferry_link_stats *stats);
bool fy_mem_pool_is_valid(struct fy_mem_pool *pool);

#endif
