/* A device's staging memory: rings of pinned bytes, each lent to one transfer at a time.
 * Rings serve every link of the device, so that many links cannot starve each other. */
#ifndef FY_STAGING_H
#define FY_STAGING_H

#include "base/numbers.h"
#include "lib/transfer/pinning.h"

#include <sys/queue.h>

/* What a thread copies at a time. Rings are whole pieces. */
#define FY_PIECE_BYTES (256 * FY_KIB)
/* Smaller rings halve the speed of reads on an H100: the device then writes to lines that the
 * copying cores still have in their own caches. */
#define FY_RING_BYTES (32 * FY_MIB)
#define FY_SMALLEST_RING_BYTES (4 * FY_PIECE_BYTES)

struct fy_ring {
    struct fy_pinned memory;
    size_t start; /* where the next transfer begins: the bytes least likely to be cached */
    ferry_link *maker;
    bool lent;
    LIST_ENTRY(fy_ring) entry;
};

struct fy_staging {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    LIST_HEAD(, fy_ring) rings;
    size_t bytes;
};

void fy_staging_init(struct fy_staging *staging);
void fy_staging_finish(struct fy_staging *staging);
size_t fy_staging_bytes(struct fy_staging *staging);
bool fy_staging_is_valid(struct fy_staging *staging);

/* The size of the rings that the link makes; zero if its budget allows none. */
size_t fy_staging_ring_bytes(const ferry_link *link);

/* NULL if every ring is in use and no other can be pinned within the budget. */
struct fy_ring *fy_staging_borrow(ferry_link *link);
void fy_staging_return(ferry_link *link, struct fy_ring *ring);

/* Frees the rings that the link made: the idle ones, or with `wait` all of them. */
void fy_staging_drop(ferry_link *link, bool wait);

#endif
