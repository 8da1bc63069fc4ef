#include "lib/transfer/host_pool.h"

#include "base/system.h"
#include "lib/transfer/link.h"

#include <clferry/memory.h>
#include <stdlib.h>

enum block_kind { POOLED, ORDINARY, REGISTERED };

struct fy_host_block {
    struct fy_claim claim; /* first, so that a claim leads to its block */
    struct fy_pinned pinned;
    enum block_kind kind;
    bool idle;
    LIST_ENTRY(fy_host_block) entry;
};

void fy_host_pool_init(struct fy_host_pool *pool)
{
    pthread_mutex_init(&pool->lock, NULL);
}

static void unpin_block(ferry_link *link, struct fy_host_block *block)
{
    link->host_pool.pinned_bytes -= block->pinned.size;
    fy_unpin(link, &block->pinned);
}

static void destroy_block(ferry_link *link, struct fy_host_block *block)
{
    if (block->idle)
        link->host_pool.idle_bytes -= block->claim.size;
    /* The claim goes first, since the addresses can be reused once they are unpinned. */
    fy_claims_remove(&fy_backing_memory, &block->claim);
    unpin_block(link, block);
    if (block->kind == ORDINARY)
        free(block->claim.begin);
    free(block);
}

static void destroy_all(ferry_link *link, struct fy_host_blocks *blocks)
{
    struct fy_host_block *next = LIST_FIRST(blocks);
    LIST_INIT(blocks);
    while (next) {
        struct fy_host_block *block = next;
        next = LIST_NEXT(block, entry);
        destroy_block(link, block);
    }
}

static void destroy_idle(ferry_link *link)
{
    for (size_t i = 0; i < FY_SIZE_CLASSES; i++)
        destroy_all(link, &link->host_pool.idle[i]);
}

void fy_host_pool_trim(ferry_link *link)
{
    pthread_mutex_lock(&link->host_pool.lock);
    destroy_idle(link);
    pthread_mutex_unlock(&link->host_pool.lock);
}

void fy_host_pool_finish(ferry_link *link)
{
    destroy_idle(link);
    destroy_all(link, &link->host_pool.in_use);
    pthread_mutex_destroy(&link->host_pool.lock);
}

void fy_host_pool_stats(ferry_link *link, ferry_link_stats *stats)
{
    struct fy_host_pool *pool = &link->host_pool;
    pthread_mutex_lock(&pool->lock);
    if (!link->quirks.cannot_pin) {
        stats->pinned_bytes = pool->pinned_bytes;
        stats->pinned_idle_bytes = pool->idle_bytes;
    }
    stats->pin_failures = pool->pin_failures;
    pthread_mutex_unlock(&pool->lock);
}

bool fy_host_pool_is_valid(struct fy_host_pool *pool)
{
    size_t in_use = 0;
    size_t idle = 0;
    bool valid = true;
    const struct fy_host_block *block;
    pthread_mutex_lock(&pool->lock);
    LIST_FOREACH (block, &pool->in_use, entry) {
        valid &= !block->idle;
        in_use += block->pinned.size;
    }
    for (size_t i = 0; i < FY_SIZE_CLASSES; i++) {
        LIST_FOREACH (block, &pool->idle[i], entry) {
            valid &= block->idle && fy_size_class_of(block->claim.size).index == i;
            idle += block->pinned.size;
        }
    }
    valid &= idle == pool->idle_bytes && in_use + idle == pool->pinned_bytes;
    pthread_mutex_unlock(&pool->lock);
    return valid;
}

static cl_int pin_within_budget(ferry_link *link, void *memory, size_t size, struct fy_pinned *out)
{
    struct fy_host_pool *pool = &link->host_pool;
    FY_ASSERT_LOCKED(&pool->lock);
    size_t budget = link->config.pinned_budget_bytes;
    cl_int status;
    if (!fy_fits(pool->pinned_bytes - pool->idle_bytes, size, budget)) {
        status = FY_FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                         "pinning %zu bytes would pass the budget of %zu, of which %zu are in use",
                         size, budget, pool->pinned_bytes - pool->idle_bytes);
    } else {
        if (!fy_fits(pool->pinned_bytes, size, budget))
            destroy_idle(link);
        status = fy_pin(link, memory, size, out);
    }
    if (status == CL_SUCCESS)
        pool->pinned_bytes += size;
    pool->pin_failures += status != CL_SUCCESS || link->quirks.cannot_pin;
    return status;
}

static cl_int new_block(ferry_link *link, size_t size, struct fy_host_block **out)
{
    struct fy_host_block *block = calloc(1, sizeof *block);
    if (!block)
        return FY_OUT_OF_MEMORY();
    block->claim =
        (struct fy_claim){.size = size, .owner = link, .purpose = "from ferry_host_alloc"};
    if (pin_within_budget(link, NULL, size, &block->pinned) == CL_SUCCESS) {
        block->claim.begin = block->pinned.bytes;
        block->claim.tag = fy_pinning_scope(link);
        block->claim.context = link->context;
    } else {
        block->kind = ORDINARY;
        block->claim.begin = aligned_alloc(fy_page_bytes(), fy_round_up(size, fy_page_bytes()));
    }
    cl_int status = block->claim.begin
                        ? fy_claims_add(&fy_backing_memory, &block->claim)
                        : FY_FAIL(CL_OUT_OF_HOST_MEMORY, "the host cannot supply %zu bytes", size);
    if (status != CL_SUCCESS) {
        unpin_block(link, block);
        if (block->kind == ORDINARY)
            free(block->claim.begin);
        free(block);
        return status;
    }
    *out = block;
    return CL_SUCCESS;
}

cl_int ferry_host_alloc(ferry_link *link, size_t size, void **out)
{
    FY_TRY(fy_check_link(link));
    if (!out)
        return FY_FAIL(CL_INVALID_VALUE, "the place for the new pointer is NULL");
    if (size == 0 || size > FY_LARGEST_CLASS_BYTES)
        return FY_FAIL(CL_INVALID_BUFFER_SIZE, "cannot allocate %zu bytes", size);

    struct fy_host_pool *pool = &link->host_pool;
    struct fy_size_class class = fy_size_class_of(size);
    cl_int status = CL_SUCCESS;
    pthread_mutex_lock(&pool->lock);
    struct fy_host_block *block = LIST_FIRST(&pool->idle[class.index]);
    if (block) {
        LIST_REMOVE(block, entry);
        block->idle = false;
        pool->idle_bytes -= class.bytes;
    } else {
        status = new_block(link, class.bytes, &block);
    }
    if (status == CL_SUCCESS) {
        LIST_INSERT_HEAD(&pool->in_use, block, entry);
        *out = block->claim.begin;
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}

/* Takes back a block that is in use, whose kind must suit the call. */
static cl_int give_back(ferry_link *link, void *ptr, bool registered)
{
    struct fy_host_pool *pool = &link->host_pool;
    pthread_mutex_lock(&pool->lock);
    struct fy_host_block *block =
        (struct fy_host_block *)fy_claims_find(&fy_backing_memory, ptr, link);
    bool known = block && !block->idle && (block->kind == REGISTERED) == registered;
    if (known) {
        LIST_REMOVE(block, entry);
        if (block->kind == POOLED) {
            block->idle = true;
            pool->idle_bytes += block->claim.size;
            LIST_INSERT_HEAD(&pool->idle[fy_size_class_of(block->claim.size).index], block, entry);
        } else {
            destroy_block(link, block);
        }
    }
    pthread_mutex_unlock(&pool->lock);
    if (known)
        return CL_SUCCESS;
    return FY_FAIL(CL_INVALID_VALUE, "%p is not %s on this link, or was given back already", ptr,
                   registered ? "registered" : "from ferry_host_alloc");
}

cl_int ferry_host_free(ferry_link *link, void *ptr)
{
    FY_TRY(fy_check_link(link));
    return ptr ? give_back(link, ptr, false) : CL_SUCCESS;
}

cl_int ferry_host_register(ferry_link *link, void *ptr, size_t size)
{
    FY_TRY(fy_check_link(link));
    if (!ptr || size == 0)
        return FY_FAIL(CL_INVALID_VALUE, "cannot register %zu bytes at %p", size, ptr);
    struct fy_host_block *block = calloc(1, sizeof *block);
    if (!block)
        return FY_OUT_OF_MEMORY();
    block->kind = REGISTERED;
    block->claim =
        (struct fy_claim){ptr, size, link, fy_pinning_scope(link), "registered", link->context};

    struct fy_host_pool *pool = &link->host_pool;
    pthread_mutex_lock(&pool->lock);
    cl_int status = fy_claims_add(&fy_backing_memory, &block->claim);
    if (status != CL_SUCCESS) {
        free(block);
    } else {
        status = pin_within_budget(link, ptr, size, &block->pinned);
        if (status == CL_SUCCESS)
            LIST_INSERT_HEAD(&pool->in_use, block, entry);
        else
            destroy_block(link, block);
    }
    pthread_mutex_unlock(&pool->lock);
    return status;
}

cl_int ferry_host_unregister(ferry_link *link, void *ptr)
{
    FY_TRY(fy_check_link(link));
    return give_back(link, ptr, true);
}
