#include "lib/transfer/staging.h"

#include "base/system.h"
#include "lib/transfer/link.h"

#include <stdlib.h>

void fy_staging_init(struct fy_staging *staging)
{
    pthread_mutex_init(&staging->lock, NULL);
    pthread_cond_init(&staging->returned, NULL);
}

void fy_staging_finish(struct fy_staging *staging)
{
    pthread_cond_destroy(&staging->returned);
    pthread_mutex_destroy(&staging->lock);
}

size_t fy_staging_bytes(struct fy_staging *staging)
{
    pthread_mutex_lock(&staging->lock);
    size_t bytes = staging->bytes;
    pthread_mutex_unlock(&staging->lock);
    return bytes;
}

bool fy_staging_is_valid(struct fy_staging *staging)
{
    size_t bytes = 0;
    bool valid = true;
    const struct fy_ring *ring;
    pthread_mutex_lock(&staging->lock);
    LIST_FOREACH (ring, &staging->rings, entry) {
        valid &= ring->memory.size % FY_PIECE_BYTES == 0 &&
                 (ring->lent || ring->start < ring->memory.size);
        bytes += ring->memory.size;
    }
    /* A ring counts while it is being pinned. */
    valid &= bytes <= staging->bytes;
    pthread_mutex_unlock(&staging->lock);
    return valid;
}

size_t fy_staging_ring_bytes(const ferry_link *link)
{
    size_t budget = fy_min(link->config.staging_budget_bytes, link->device->max_buffer_bytes);
    size_t bytes = fy_min(FY_RING_BYTES, budget / FY_PIECE_BYTES * FY_PIECE_BYTES);
    return bytes < FY_SMALLEST_RING_BYTES ? 0 : bytes;
}

/* Of any context if `context` is NULL. */
static struct fy_ring *find_idle(struct fy_staging *staging, cl_context context)
{
    struct fy_ring *ring;
    LIST_FOREACH (ring, &staging->rings, entry) {
        if (!ring->lent && (!context || ring->maker->context == context))
            return ring;
    }
    return NULL;
}

static struct fy_ring *make_ring_unlocking(struct fy_staging *staging, ferry_link *link)
{
    FY_ASSERT_LOCKED(&staging->lock);
    size_t bytes = fy_staging_ring_bytes(link);
    if (bytes == 0 || !fy_fits(staging->bytes, bytes, link->config.staging_budget_bytes))
        return NULL;
    struct fy_ring *ring = calloc(1, sizeof *ring);
    if (!ring)
        return NULL;
    staging->bytes += bytes;
    pthread_mutex_unlock(&staging->lock);
    cl_int status = fy_pin(link, NULL, bytes, &ring->memory);
    pthread_mutex_lock(&staging->lock);
    if (status != CL_SUCCESS) {
        staging->bytes -= bytes;
        free(ring);
        return NULL;
    }
    ring->maker = link;
    LIST_INSERT_HEAD(&staging->rings, ring, entry);
    return ring;
}

struct fy_ring *fy_staging_borrow(ferry_link *link)
{
    struct fy_staging *staging = &link->device->staging;
    pthread_mutex_lock(&staging->lock);
    /* Another context's ring comes last: not every driver will know that it is pinned. */
    struct fy_ring *ring = find_idle(staging, link->context);
    if (!ring)
        ring = make_ring_unlocking(staging, link);
    if (!ring && !link->quirks.pins_for_one_context)
        ring = find_idle(staging, NULL);
    if (ring)
        ring->lent = true;
    pthread_mutex_unlock(&staging->lock);
    return ring;
}

void fy_staging_return(ferry_link *link, struct fy_ring *ring)
{
    struct fy_staging *staging = &link->device->staging;
    pthread_mutex_lock(&staging->lock);
    ring->lent = false;
    pthread_cond_broadcast(&staging->returned);
    pthread_mutex_unlock(&staging->lock);
}

static struct fy_ring *take_own(struct fy_staging *staging, const ferry_link *link, bool wait)
{
    for (;;) {
        bool some_lent = false;
        struct fy_ring *ring;
        LIST_FOREACH (ring, &staging->rings, entry) {
            if (ring->maker == link && !ring->lent) {
                LIST_REMOVE(ring, entry);
                staging->bytes -= ring->memory.size;
                return ring;
            }
            some_lent |= ring->maker == link;
        }
        if (!wait || !some_lent)
            return NULL;
        pthread_cond_wait(&staging->returned, &staging->lock);
    }
}

void fy_staging_drop(ferry_link *link, bool wait)
{
    struct fy_staging *staging = &link->device->staging;
    for (;;) {
        pthread_mutex_lock(&staging->lock);
        struct fy_ring *ring = take_own(staging, link, wait);
        pthread_mutex_unlock(&staging->lock);
        if (!ring)
            return;
        fy_unpin(link, &ring->memory);
        free(ring);
    }
}
