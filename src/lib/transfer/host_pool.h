/* A link's pinned host memory: pooled blocks, and ranges that the caller registered. */
#ifndef FY_HOST_POOL_H
#define FY_HOST_POOL_H

#include "base/size_class.h"

#include <clferry/link.h>
#include <pthread.h>
#include <sys/queue.h>

LIST_HEAD(fy_host_blocks, fy_host_block);

struct fy_host_pool {
    pthread_mutex_t lock;
    struct fy_host_blocks in_use;
    struct fy_host_blocks idle[FY_SIZE_CLASSES];
    size_t pinned_bytes;
    size_t idle_bytes;
    uint64_t pin_failures;
};

void fy_host_pool_init(struct fy_host_pool *pool);
void fy_host_pool_finish(ferry_link *link);
void fy_host_pool_trim(ferry_link *link);
void fy_host_pool_stats(ferry_link *link, ferry_link_stats *stats);
bool fy_host_pool_is_valid(struct fy_host_pool *pool);

#endif
