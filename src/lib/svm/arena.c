/* An arena's life, and its blocks. */
#include "lib/svm/binding.h"

#include "base/settings.h"
#include "base/sized_struct.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_SLAB_BYTES (4 * FY_MIB)
#define LARGEST_REQUEST (SIZE_MAX / 4)

static const char *const kind_names[] = {"auto", "coarse", "fine", "system", "offsets"};

const char *ferry_arena_kind_name(ferry_arena_kind kind)
{
    return (size_t)kind < FY_COUNT(kind_names) ? kind_names[kind] : NULL;
}

const char *ferry_offset_source(void)
{
    static const char text[] = {
#include "offset.h.inc"
    };
    return text;
}

/* A device with memory of its own reads fine-grain SVM over its bus, a node at a time. */
static ferry_arena_kind best_kind(const struct fy_device *device)
{
    if (device->shares_host_memory && device->svm & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM)
        return FERRY_ARENA_SYSTEM;
    if (device->shares_host_memory && device->svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER)
        return FERRY_ARENA_FINE;
    return device->svm ? FERRY_ARENA_COARSE : FERRY_ARENA_OFFSETS;
}

static cl_int choose_kind(ferry_arena *arena, const ferry_link *link,
                          const ferry_arena_params *given)
{
    size_t kind = given->kind;
    if (kind >= FY_COUNT(kind_names))
        return FY_FAIL(CL_INVALID_VALUE, "%d is not a ferry_arena_kind", (int)given->kind);
    if (kind == FERRY_ARENA_AUTO)
        FY_TRY(fy_setting_choice(FY_SETTING_ARENA, kind_names, FY_COUNT(kind_names), &kind));
    arena->kind = kind == FERRY_ARENA_AUTO ? best_kind(link->device) : (ferry_arena_kind)kind;
    if (arena->kind != FERRY_ARENA_OFFSETS && !(link->device->svm & fy_arena_needs(arena->kind)))
        return FY_FAIL(CL_INVALID_OPERATION, "%s: %s has no SVM of the kind \"%s\"", arena->label,
                       link->label, kind_names[arena->kind]);
    if (arena->kind == FERRY_ARENA_OFFSETS && given->kind == FERRY_ARENA_AUTO &&
        !(given->flags & FERRY_ARENA_ALLOW_OFFSETS))
        return FY_FAIL(CL_INVALID_OPERATION,
                       "%s: %s %s, so kernels could not follow pointers; refer to blocks by "
                       "ferry_ref and set FERRY_ARENA_ALLOW_OFFSETS",
                       arena->label, kind ? "CLFERRY_ARENA" : link->label,
                       kind ? "asks for offsets" : "has no SVM");
    return CL_SUCCESS;
}

static cl_int set_up(ferry_arena *arena, ferry_link *link, const ferry_arena_params *params)
{
    static atomic_uint arenas_made;
    ferry_arena_params given;
    FY_TRY(
        fy_struct_import(&given, sizeof given, FY_SIZE_THROUGH(ferry_arena_params, name), params));
    if (given.flags & ~(FERRY_ARENA_ALLOW_OFFSETS | FERRY_ARENA_ON_REQUEST))
        return FY_FAIL(CL_INVALID_VALUE, "flags 0x%" PRIx64 " include one that arenas do not have",
                       given.flags);
    unsigned number = ++arenas_made;
    if (given.name)
        snprintf(arena->label, sizeof arena->label, "arena \"%.48s\"", given.name);
    else
        snprintf(arena->label, sizeof arena->label, "arena #%u", number);
    FY_TRY(choose_kind(arena, link, &given));

    const size_t whole_pages = ~(FY_PAGE_BYTES - 1);
    arena->on_request = given.flags & FERRY_ARENA_ON_REQUEST;
    arena->slab_bytes = given.slab_bytes ? given.slab_bytes : DEFAULT_SLAB_BYTES;
    arena->max_bytes = (given.max_bytes ? given.max_bytes : SIZE_MAX) & whole_pages;
    arena->largest_slab_bytes = (link->device->max_buffer_bytes - FY_PAGE_BYTES) & whole_pages;
    FY_TRY(fy_slabs_reserve(arena));
    cl_int status;
    arena->map_queue = link->cl->clCreateCommandQueue(link->context, link->device->id, 0, &status);
    FY_TRY(fy_check(status, "clCreateCommandQueue"));
    return fy_users_add(arena, link->queue, true);
}

/* Also takes an arena that is only partly built. */
static void free_arena(ferry_arena *arena)
{
    fy_slabs_finish(arena);
    fy_users_finish(arena);
    if (arena->map_queue)
        arena->cl->clReleaseCommandQueue(arena->map_queue);
    pthread_mutex_destroy(&arena->lock);
    free(arena);
}

cl_int ferry_arena_create(ferry_link *link, const ferry_arena_params *params, ferry_arena **out)
{
    FY_TRY(fy_check_link(link));
    if (!out)
        return FY_FAIL(CL_INVALID_VALUE, "the place for the new arena is NULL");
    ferry_arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        return FY_OUT_OF_MEMORY();
    arena->cl = link->cl;
    arena->quirks = link->quirks;
    arena->context = link->context;
    pthread_mutex_init(&arena->lock, NULL);
    cl_int status = set_up(arena, link, params);
    if (status != CL_SUCCESS) {
        free_arena(arena);
        return status;
    }
    fy_binding_enlist(arena);
    *out = arena;
    return CL_SUCCESS;
}

/* A command that failed has ended too. */
static cl_int wait_for_end(ferry_arena *arena)
{
    cl_int status = fy_users_wait(arena);
    return status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST ? CL_SUCCESS : status;
}

static cl_int wind_down(ferry_arena *arena)
{
    if (!LIST_EMPTY(&arena->holds))
        return fy_access_refuse(arena, "cannot be destroyed", LIST_FIRST(&arena->holds));
    FY_TRY(wait_for_end(arena));
    if (!arena->buffer)
        return CL_SUCCESS;
    FY_TRY(ferry_buffer_invalidate(arena->buffer, 0, FERRY_TO_END));
    return ferry_buffer_destroy(arena->buffer);
}

cl_int ferry_arena_destroy(ferry_arena *arena)
{
    if (!arena)
        return CL_SUCCESS;
    /* First, so that other threads' launches stop declaring it. */
    fy_binding_delist(arena);
    pthread_mutex_lock(&arena->lock);
    cl_int status = wind_down(arena);
    pthread_mutex_unlock(&arena->lock);
    if (status == CL_SUCCESS)
        free_arena(arena);
    else
        fy_binding_enlist(arena);
    return status;
}

static cl_int take_block(ferry_arena *arena, size_t size, size_t alignment, void **block)
{
    fy_lock_heap(arena);
    cl_int status = fy_heap_alloc(&arena->heap, size, alignment, block);
    fy_unlock_heap(arena);
    return status;
}

/* A loop, since other threads may take the room that this one makes. */
static cl_int make_room(ferry_arena *arena, size_t size, size_t alignment, void **block)
{
    fy_users_reclaim(arena);
    for (cl_int grown = CL_SUCCESS;;) {
        FY_TRY(take_block(arena, size, alignment, block));
        if (*block)
            return CL_SUCCESS;
        FY_TRY(grown);
        grown = fy_slabs_grow(arena, fy_heap_slab_bytes_for(size, alignment));
        if (grown != CL_SUCCESS && arena->deferred.count > 0)
            FY_TRY(fy_users_wait(arena));
    }
}

cl_int ferry_arena_alloc(ferry_arena *arena, size_t size, size_t alignment, void **out)
{
    FY_TRY(fy_check_arena(arena));
    if (!out)
        return FY_FAIL(CL_INVALID_VALUE, "%s: the place for the new block is NULL", arena->label);
    if (size == 0 || size > LARGEST_REQUEST)
        return FY_FAIL(CL_INVALID_BUFFER_SIZE, "%s: a block cannot have %zu bytes", arena->label,
                       size);
    if (alignment & (alignment - 1) || alignment > LARGEST_REQUEST)
        return FY_FAIL(CL_INVALID_VALUE, "%s: the alignment %zu is too large or not a power of two",
                       arena->label, alignment);
    void *block;
    FY_TRY(take_block(arena, size, alignment, &block));
    if (!block) {
        pthread_mutex_lock(&arena->lock);
        cl_int status = make_room(arena, size, alignment, &block);
        pthread_mutex_unlock(&arena->lock);
        FY_TRY(status);
    }
    fy_slabs_mark(arena, block, size, true);
    *out = block;
    return CL_SUCCESS;
}

cl_int ferry_arena_free(ferry_arena *arena, void *block)
{
    FY_TRY(fy_check_arena(arena));
    if (!block)
        return CL_SUCCESS;
    pthread_mutex_lock(&arena->lock);
    cl_int status = fy_pointers_reserve(&arena->deferred);
    fy_lock_heap(arena);
    bool retired = status == CL_SUCCESS && fy_heap_retire(&arena->heap, block);
    fy_unlock_heap(arena);
    if (status == CL_SUCCESS && !retired)
        status = FY_FAIL(CL_INVALID_VALUE, "%s: %p is %s", arena->label, block,
                         fy_heap_slab_of(&arena->heap, block)
                             ? "not the start of a live block; was it freed already?"
                             : "not in it");
    if (status == CL_SUCCESS)
        fy_users_free(arena, block);
    pthread_mutex_unlock(&arena->lock);
    return status;
}

cl_int ferry_arena_reset(ferry_arena *arena)
{
    FY_TRY(fy_check_arena(arena));
    pthread_mutex_lock(&arena->lock);
    cl_int status = wait_for_end(arena);
    if (status == CL_SUCCESS) {
        fy_lock_heap(arena);
        fy_heap_reset(&arena->heap);
        arena->deferred.count = 0;
        for (const struct fy_slab *slab = arena->heap.slabs; slab; slab = slab->next)
            fy_slabs_mark(arena, slab->begin, slab->bytes, false);
        fy_unlock_heap(arena);
    }
    pthread_mutex_unlock(&arena->lock);
    return status;
}

void *ferry_arena_base(const ferry_arena *arena)
{
    return arena ? arena->base : NULL;
}

cl_int ferry_arena_get_stats(ferry_arena *arena, ferry_arena_stats *stats)
{
    FY_TRY(fy_check_arena(arena));
    pthread_mutex_lock(&arena->lock);
    fy_lock_heap(arena);
    ferry_arena_stats ours = {
        .kind = arena->kind,
        .slabs = arena->heap.slab_count,
        .slab_bytes = arena->heap.slab_bytes,
        .blocks = arena->heap.blocks,
        .block_bytes = arena->heap.block_bytes,
        .peak_block_bytes = arena->heap.peak_block_bytes,
        .deferred_blocks = arena->deferred.count,
        .maps = arena->maps,
        .mapped_bytes = arena->mapped_bytes,
    };
    fy_unlock_heap(arena);
    pthread_mutex_unlock(&arena->lock);
    return fy_struct_export(&ours, sizeof ours, FY_SIZE_THROUGH(ferry_arena_stats, mapped_bytes),
                            stats);
}
