#include "lib/transfer/trays.h"

#include "base/system.h"
#include "lib/transfer/link.h"

#include <stdlib.h>

enum { MOST_IDLE = 16, MOST_OVERSIZE = 4 };

static _Atomic size_t pinned_bytes;

void fy_tray_pool_init(struct fy_tray_pool *pool)
{
    pthread_mutex_init(&pool->lock, NULL);
}

void fy_tray_pool_finish(ferry_link *link)
{
    fy_tray_pool_trim(link);
    pthread_mutex_destroy(&link->tray_pool.lock);
}

static struct fy_tray *take(struct fy_tray_pool *pool, struct fy_tray *tray)
{
    FY_ASSERT_LOCKED(&pool->lock);
    if (tray) {
        LIST_REMOVE(tray, entry);
        pool->idle_bytes -= tray->memory.size;
    }
    return tray;
}

/* Returns whether there were more than `kept`. */
static bool destroy_oldest(struct fy_tray_pool *pool, size_t kept)
{
    size_t count = 0;
    struct fy_tray *oldest = NULL;
    struct fy_tray *tray;
    pthread_mutex_lock(&pool->lock);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that LIST_REMOVE moves the head */
    LIST_FOREACH (tray, &pool->idle, entry) {
        if (++count > kept)
            oldest = tray;
    }
    take(pool, oldest);
    pthread_mutex_unlock(&pool->lock);
    if (oldest)
        fy_tray_destroy(oldest);
    return count > kept;
}

void fy_tray_pool_trim(ferry_link *link)
{
    bool had_any = false;
    while (destroy_oldest(&link->tray_pool, 0))
        had_any = true;
    if (had_any)
        fy_queue_finish(link->cl, &link->quirks, link->side_queues[FY_READ]);
}

static bool is_unused(const struct fy_tray *tray)
{
    return !tray->last_use || fy_event_status(tray->cl, tray->last_use) <= CL_COMPLETE;
}

static bool is_last_used_on(const struct fy_tray *tray, cl_command_queue queue)
{
    cl_command_queue own = NULL;
    if (queue && tray->last_use)
        tray->cl->clGetEventInfo(tray->last_use, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue),
                                 &own, NULL);
    return own && own == queue;
}

struct fy_tray *fy_tray_reuse(ferry_link *link, size_t bytes, cl_command_queue behind)
{
    struct fy_tray_pool *pool = &link->tray_pool;
    struct fy_tray *best = NULL;
    struct fy_tray *tray;
    pthread_mutex_lock(&pool->lock);
    LIST_FOREACH (tray, &pool->idle, entry) {
        size_t size = tray->memory.size;
        if (size >= bytes && size / MOST_OVERSIZE <= fy_max(bytes, FY_MIB) &&
            (!best || size < best->memory.size) &&
            (is_last_used_on(tray, behind) || is_unused(tray)))
            best = tray;
    }
    take(pool, best);
    pthread_mutex_unlock(&pool->lock);
    /* A status is no synchronisation point. */
    if (best && best->last_use && !is_last_used_on(best, behind))
        fy_link_wait(link, best->last_use);
    return best;
}

static bool reserve(ferry_link *link, size_t bytes)
{
    size_t budget = link->config.pinned_budget_bytes;
    while (!fy_fits(atomic_fetch_add(&pinned_bytes, bytes), bytes, budget)) {
        pinned_bytes -= bytes;
        if (bytes > budget || !destroy_oldest(&link->tray_pool, 0))
            return false;
    }
    return true;
}

struct fy_tray *fy_tray_pin(ferry_link *link, size_t bytes)
{
    if (bytes > link->device->max_buffer_bytes)
        return NULL;
    /* A large one may be used only once, and must then cost no more than the driver's own. */
    bytes = fy_min(fy_min(fy_size_class_of(bytes).bytes, fy_round_up(bytes, FY_MIB)),
                   link->device->max_buffer_bytes);
    if (!reserve(link, bytes))
        return NULL;
    struct fy_tray *tray = calloc(1, sizeof *tray);
    if (tray && fy_pin(link, NULL, bytes, &tray->memory) == CL_SUCCESS) {
        tray->cl = link->cl;
        tray->side_queue = link->side_queues[FY_READ];
        if (link->cl->clRetainCommandQueue(tray->side_queue) == CL_SUCCESS)
            return tray;
        fy_unpin(link, &tray->memory);
    }
    free(tray);
    pinned_bytes -= bytes;
    return NULL;
}

void fy_tray_note_use(struct fy_tray *tray, cl_event event)
{
    tray->cl->clRetainEvent(event);
    if (tray->last_use)
        tray->cl->clReleaseEvent(tray->last_use);
    tray->last_use = event;
}

void fy_tray_return(ferry_link *link, struct fy_tray *tray)
{
    struct fy_tray_pool *pool = &link->tray_pool;
    /* A marker would keep it from being used until the queue is next flushed. */
    if (link->quirks.events_hold_objects && tray->last_use && is_unused(tray)) {
        fy_link_wait(link, tray->last_use);
        tray->cl->clReleaseEvent(tray->last_use);
        tray->last_use = NULL;
    }
    fy_event_detach(tray->cl, &link->quirks, &tray->last_use);
    pthread_mutex_lock(&pool->lock);
    LIST_INSERT_HEAD(&pool->idle, tray, entry);
    pool->idle_bytes += tray->memory.size;
    pthread_mutex_unlock(&pool->lock);
    destroy_oldest(pool, MOST_IDLE);
}

/* Nothing on a side queue may wait for the caller's commands, so that takes another queue. */
static cl_command_queue queue_for_unmap(const struct fy_tray *tray, bool is_used)
{
    const struct fy_driver *cl = tray->cl;
    cl_device_id device;
    if (!is_used)
        return cl->clRetainCommandQueue(tray->side_queue) == CL_SUCCESS ? tray->side_queue : NULL;
    if (cl->clGetCommandQueueInfo(tray->side_queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &device,
                                  NULL) != CL_SUCCESS)
        return NULL;
    return cl->clCreateCommandQueue(fy_event_context(cl, tray->last_use), device, 0, NULL);
}

void fy_tray_destroy(struct fy_tray *tray)
{
    const struct fy_driver *cl = tray->cl;
    bool is_ordered = tray->last_use && fy_event_status(cl, tray->last_use) >= CL_COMPLETE;
    bool is_used = !is_unused(tray);
    cl_command_queue queue = queue_for_unmap(tray, is_used);
    cl_int status = CL_OUT_OF_RESOURCES;
    if (queue) {
        status = cl->clEnqueueUnmapMemObject(queue, tray->memory.buffer, tray->memory.bytes,
                                             is_ordered, is_ordered ? &tray->last_use : NULL, NULL);
        cl->clReleaseCommandQueue(queue);
    }
    /* Losing the memory is better than freeing it under a command. */
    if (status == CL_SUCCESS || !is_used)
        cl->clReleaseMemObject(tray->memory.buffer);
    cl->clReleaseCommandQueue(tray->side_queue);
    if (tray->last_use)
        cl->clReleaseEvent(tray->last_use);
    pinned_bytes -= tray->memory.size;
    free(tray);
}
