#include "lib/transfer/mem_pool.h"

#include "base/system.h"
#include "lib/transfer/events.h"
#include "lib/transfer/link.h"

#include <clferry/memory.h>
#include <search.h>
#include <stdlib.h>

/* Keeps allocation quick in a program that frees much and never waits. */
enum { MOST_BUFFERS_POLLED = 8 };

struct fy_pooled_mem {
    cl_mem buffer;
    size_t size;
    ferry_link *link;
    struct fy_events last_uses;
    TAILQ_ENTRY(fy_pooled_mem) entry;
};

static int compare_handles(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct fy_pooled_mem *)left)->buffer;
    uintptr_t b = (uintptr_t)((const struct fy_pooled_mem *)right)->buffer;
    return (a > b) - (a < b);
}

void fy_mem_pool_init(struct fy_mem_pool *pool)
{
    pthread_mutex_init(&pool->lock, NULL);
    for (size_t i = 0; i < FY_SIZE_CLASSES; i++)
        TAILQ_INIT(&pool->idle[i]);
}

/* Safe at any time: OpenCL keeps a released buffer until its commands end. */
static void destroy_mem(void *node)
{
    struct fy_pooled_mem *mem = node;
    mem->link->mem_pool.bytes -= mem->size;
    fy_events_release(mem->link->cl, &mem->last_uses);
    mem->link->cl->clReleaseMemObject(mem->buffer);
    free(mem);
}

static void destroy_idle(struct fy_mem_pool *pool)
{
    for (size_t i = 0; i < FY_SIZE_CLASSES; i++) {
        struct fy_pooled_mem *next = TAILQ_FIRST(&pool->idle[i]);
        TAILQ_INIT(&pool->idle[i]);
        while (next) {
            struct fy_pooled_mem *mem = next;
            next = TAILQ_NEXT(mem, entry);
            destroy_mem(mem);
        }
    }
    pool->idle_bytes = 0;
}

void fy_mem_pool_trim(ferry_link *link)
{
    pthread_mutex_lock(&link->mem_pool.lock);
    destroy_idle(&link->mem_pool);
    pthread_mutex_unlock(&link->mem_pool.lock);
}

void fy_mem_pool_finish(ferry_link *link)
{
    destroy_idle(&link->mem_pool);
    tdestroy(link->mem_pool.by_handle, destroy_mem);
    pthread_mutex_destroy(&link->mem_pool.lock);
}

void fy_mem_pool_stats(struct fy_mem_pool *pool, ferry_link_stats *stats)
{
    pthread_mutex_lock(&pool->lock);
    stats->pool_bytes = pool->bytes;
    stats->pool_idle_bytes = pool->idle_bytes;
    stats->pool_hits = pool->hits;
    stats->pool_misses = pool->misses;
    pthread_mutex_unlock(&pool->lock);
}

static void add_size(const void *node, VISIT when, void *sum)
{
    if (when == postorder || when == leaf)
        *(size_t *)sum += (*(struct fy_pooled_mem *const *)node)->size;
}

bool fy_mem_pool_is_valid(struct fy_mem_pool *pool)
{
    size_t in_use = 0;
    size_t idle = 0;
    pthread_mutex_lock(&pool->lock);
    twalk_r(pool->by_handle, add_size, &in_use);
    for (size_t i = 0; i < FY_SIZE_CLASSES; i++) {
        const struct fy_pooled_mem *mem;
        TAILQ_FOREACH (mem, &pool->idle[i], entry)
            idle += mem->size;
    }
    bool valid = idle == pool->idle_bytes && in_use + idle == pool->bytes;
    pthread_mutex_unlock(&pool->lock);
    return valid;
}

static struct fy_pooled_mem *take_unused(ferry_link *link, struct fy_pooled_list *idle)
{
    size_t polled = 0;
    struct fy_pooled_mem *mem;
    TAILQ_FOREACH (mem, idle, entry) {
        if (polled++ == MOST_BUFFERS_POLLED)
            break;
        if (!fy_events_ended(link->cl, &mem->last_uses))
            continue;
        TAILQ_REMOVE(idle, mem, entry);
        link->mem_pool.idle_bytes -= mem->size;
        /* A marker can fail early, so its failure does not show that the buffer is unused. */
        if (fy_events_wait(link->cl, &mem->last_uses) != CL_SUCCESS) {
            destroy_mem(mem);
            break;
        }
        fy_events_release(link->cl, &mem->last_uses);
        return mem;
    }
    return NULL;
}

static cl_int create_mem(ferry_link *link, size_t size, struct fy_pooled_mem **out)
{
    struct fy_mem_pool *pool = &link->mem_pool;
    struct fy_pooled_mem *mem = calloc(1, sizeof *mem);
    if (!mem)
        return FY_OUT_OF_MEMORY();
    cl_int status;
    mem->buffer = link->cl->clCreateBuffer(link->context, CL_MEM_READ_WRITE, size, NULL, &status);
    if (status != CL_SUCCESS && (fy_scratch_pool_trim(link) || pool->idle_bytes > 0)) {
        destroy_idle(pool);
        mem->buffer =
            link->cl->clCreateBuffer(link->context, CL_MEM_READ_WRITE, size, NULL, &status);
    }
    if (status != CL_SUCCESS) {
        free(mem);
        return fy_check(status, "clCreateBuffer");
    }
    mem->size = size;
    mem->link = link;
    pool->bytes += size;
    *out = mem;
    return CL_SUCCESS;
}

static cl_int allocate(ferry_link *link, size_t size, cl_mem *out)
{
    struct fy_mem_pool *pool = &link->mem_pool;
    FY_ASSERT_LOCKED(&pool->lock);
    struct fy_size_class class = fy_size_class_of(size);
    struct fy_pooled_mem *mem = take_unused(link, &pool->idle[class.index]);
    if (mem) {
        pool->hits++;
    } else {
        pool->misses++;
        FY_TRY(create_mem(link, fy_min(class.bytes, link->device->max_buffer_bytes), &mem));
    }
    if (!tsearch(mem, &pool->by_handle, compare_handles)) {
        destroy_mem(mem);
        return FY_OUT_OF_MEMORY();
    }
    *out = mem->buffer;
    return CL_SUCCESS;
}

cl_int ferry_mem_alloc(ferry_link *link, size_t size, cl_mem *out)
{
    FY_TRY(fy_check_link(link));
    if (!out)
        return FY_FAIL(CL_INVALID_VALUE, "the place for the new buffer is NULL");
    size_t largest = fy_min(link->device->max_buffer_bytes, FY_LARGEST_CLASS_BYTES);
    if (size == 0 || size > largest)
        return FY_FAIL(CL_INVALID_BUFFER_SIZE,
                       "a buffer of %zu bytes was asked for; this device takes 1 to %zu", size,
                       largest);
    pthread_mutex_lock(&link->mem_pool.lock);
    cl_int status = allocate(link, size, out);
    pthread_mutex_unlock(&link->mem_pool.lock);
    return status;
}

static cl_int mark_last_uses(ferry_link *link, struct fy_events *uses, cl_uint queue_count,
                             const cl_command_queue *queues)
{
    FY_TRY(fy_events_add_marker(link->cl, &link->quirks, uses, link->queue));
    for (cl_uint i = 0; i < queue_count; i++)
        FY_TRY(fy_events_add_marker(link->cl, &link->quirks, uses, queues[i]));
    return CL_SUCCESS;
}

cl_int ferry_mem_free(ferry_link *link, cl_mem buffer, cl_uint other_queue_count,
                      const cl_command_queue *other_queues)
{
    FY_TRY(fy_check_link(link));
    for (cl_uint i = 0; i < other_queue_count; i++) {
        if (!other_queues || !other_queues[i])
            return FY_FAIL(CL_INVALID_COMMAND_QUEUE, "other queue %u of %u is NULL", i,
                           other_queue_count);
    }
    if (!buffer)
        return CL_SUCCESS;

    struct fy_mem_pool *pool = &link->mem_pool;
    struct fy_pooled_mem key = {.buffer = buffer};
    pthread_mutex_lock(&pool->lock);
    struct fy_pooled_mem **found = tfind(&key, &pool->by_handle, compare_handles);
    if (found) {
        struct fy_pooled_mem *mem = *found;
        tdelete(mem, &pool->by_handle, compare_handles);
        if (fy_fits(pool->idle_bytes, mem->size, link->config.pool_budget_bytes) &&
            mark_last_uses(link, &mem->last_uses, other_queue_count, other_queues) == CL_SUCCESS) {
            pool->idle_bytes += mem->size;
            TAILQ_INSERT_TAIL(&pool->idle[fy_size_class_of(mem->size).index], mem, entry);
        } else {
            destroy_mem(mem);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    if (!found)
        return FY_FAIL(CL_INVALID_MEM_OBJECT,
                       "buffer %p is not from ferry_mem_alloc on this link, or was freed already",
                       (void *)buffer);
    return CL_SUCCESS;
}
