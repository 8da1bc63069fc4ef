#include "lib/transfer/scratch.h"

#include "lib/transfer/link.h"

#include <stdlib.h>

/* Shares of the device's memory, which is the program's first. */
enum { IDLE_SHARE = 64, LENT_SHARE = 4 };

void fy_scratch_pool_init(struct fy_scratch_pool *pool)
{
    pthread_mutex_init(&pool->lock, NULL);
}

static void destroy(const ferry_link *link, struct fy_scratch *scratch)
{
    link->cl->clReleaseEvent(scratch->last_use);
    link->cl->clReleaseMemObject(scratch->buffer);
    free(scratch);
}

bool fy_scratch_pool_trim(ferry_link *link)
{
    struct fy_scratch_pool *pool = &link->scratch_pool;
    pthread_mutex_lock(&pool->lock);
    struct fy_scratch *next = LIST_FIRST(&pool->idle);
    LIST_INIT(&pool->idle);
    pool->idle_bytes = 0;
    pthread_mutex_unlock(&pool->lock);
    bool had_any = next != NULL;
    for (struct fy_scratch *scratch; (scratch = next);) {
        next = LIST_NEXT(scratch, entry);
        destroy(link, scratch);
    }
    return had_any;
}

void fy_scratch_pool_finish(ferry_link *link)
{
    /* A last use may read into the link's own memory. */
    const struct fy_scratch *scratch;
    LIST_FOREACH (scratch, &link->scratch_pool.idle, entry) {
        if (fy_event_status(link->cl, scratch->last_use) > CL_COMPLETE)
            fy_link_flush(link);
        fy_link_wait(link, scratch->last_use);
    }
    fy_scratch_pool_trim(link);
    pthread_mutex_destroy(&link->scratch_pool.lock);
}

bool fy_scratch_pool_is_valid(struct fy_scratch_pool *pool)
{
    size_t bytes = 0;
    bool valid = true;
    const struct fy_scratch *scratch;
    pthread_mutex_lock(&pool->lock);
    LIST_FOREACH (scratch, &pool->idle, entry) {
        valid &= scratch->last_use && !scratch->is_in_host;
        bytes += scratch->size;
    }
    valid &= bytes == pool->idle_bytes;
    pthread_mutex_unlock(&pool->lock);
    return valid;
}

cl_int fy_create_touched(ferry_link *link, cl_mem_flags flags, size_t bytes, cl_mem *mem,
                         cl_event *touched)
{
    static const char any_byte;
    const struct fy_driver *cl = link->cl;
    cl_int status;
    *mem = cl->clCreateBuffer(link->context, flags, bytes, NULL, &status);
    FY_TRY(fy_check(status, "clCreateBuffer"));
    cl_command_queue queue = link->side_queues[FY_WRITE];
    status =
        FY_CALL(cl, clEnqueueWriteBuffer, queue, *mem, CL_FALSE, 0, 1, &any_byte, 0, NULL, touched);
    if (status == CL_SUCCESS)
        cl->clFlush(queue);
    else
        cl->clReleaseMemObject(*mem);
    return status;
}

/* The smallest that is large enough and unused. One whose use failed is left to be pushed out. */
static struct fy_scratch *take_idle(ferry_link *link, size_t bytes)
{
    struct fy_scratch_pool *pool = &link->scratch_pool;
    struct fy_scratch *best = NULL;
    struct fy_scratch *scratch;
    pthread_mutex_lock(&pool->lock);
    LIST_FOREACH (scratch, &pool->idle, entry) {
        if (scratch->size >= bytes && (!best || scratch->size < best->size) &&
            fy_event_status(link->cl, scratch->last_use) == CL_COMPLETE)
            best = scratch;
    }
    if (best) {
        LIST_REMOVE(best, entry);
        pool->idle_bytes -= best->size;
    }
    pthread_mutex_unlock(&pool->lock);
    return best;
}

static cl_int create(ferry_link *link, size_t bytes, bool is_needed, struct fy_scratch **out)
{
    struct fy_scratch *scratch = calloc(1, sizeof *scratch);
    if (!scratch)
        return FY_OUT_OF_MEMORY();
    scratch->size = fy_clamp(fy_size_class_of(bytes).bytes, bytes, link->device->max_buffer_bytes);
    size_t lent = link->scratch_pool.lent_bytes;
    cl_int status = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    if (lent == 0 || fy_fits(lent, bytes, link->device->global_bytes / LENT_SHARE))
        status = fy_create_touched(link, CL_MEM_READ_WRITE, scratch->size, &scratch->buffer,
                                   &scratch->last_use);
    scratch->is_in_host = status != CL_SUCCESS && is_needed;
    if (scratch->is_in_host)
        status = fy_create_touched(link, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, scratch->size,
                                   &scratch->buffer, &scratch->last_use);
    if (status == CL_SUCCESS)
        *out = scratch;
    else
        free(scratch);
    return status;
}

cl_int fy_scratch_borrow(ferry_link *link, size_t bytes, bool is_needed, struct fy_scratch **out)
{
    struct fy_scratch *scratch = take_idle(link, bytes);
    if (!scratch)
        FY_TRY(create(link, bytes, is_needed, &scratch));
    link->scratch_pool.lent_bytes += scratch->size;
    *out = scratch;
    return CL_SUCCESS;
}

void fy_scratch_note_use(const ferry_link *link, struct fy_scratch *scratch, cl_event event)
{
    link->cl->clRetainEvent(event);
    link->cl->clReleaseEvent(scratch->last_use);
    scratch->last_use = event;
}

/* The oldest idle one, if the pool has no room for `bytes` more. */
static struct fy_scratch *take_surplus(struct fy_scratch_pool *pool, size_t bytes, size_t limit)
{
    enum { MOST_IDLE = 8 };
    size_t count = 0;
    struct fy_scratch *oldest = NULL;
    struct fy_scratch *scratch;
    LIST_FOREACH (scratch, &pool->idle, entry) {
        oldest = scratch;
        count++;
    }
    if (!oldest || (count < MOST_IDLE && fy_fits(pool->idle_bytes, bytes, limit)))
        return NULL;
    LIST_REMOVE(oldest, entry);
    pool->idle_bytes -= oldest->size;
    return oldest;
}

void fy_scratch_return(ferry_link *link, struct fy_scratch *scratch)
{
    if (!scratch)
        return;
    struct fy_scratch_pool *pool = &link->scratch_pool;
    size_t limit = fy_min(link->config.pool_budget_bytes, link->device->global_bytes / IDLE_SHARE);
    pool->lent_bytes -= scratch->size;
    bool holds_up_destructors = link->quirks.events_hold_objects &&
                                fy_event_status(link->cl, scratch->last_use) == CL_COMPLETE;
    if (scratch->is_in_host || scratch->size > limit || holds_up_destructors) {
        destroy(link, scratch);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    for (struct fy_scratch *surplus; (surplus = take_surplus(pool, scratch->size, limit));)
        destroy(link, surplus);
    LIST_INSERT_HEAD(&pool->idle, scratch, entry);
    pool->idle_bytes += scratch->size;
    pthread_mutex_unlock(&pool->lock);
}
