/* The host's holds on an arena. The rules are the same for every kind, so that code which works on
 * one works on all. */
#include "lib/svm/arena.h"

#include <stdlib.h>

cl_int fy_access_refuse(const ferry_arena *arena, const char *action,
                        const struct fy_arena_hold *hold)
{
    const char *purpose = hold->access == FERRY_ACCESS_READ ? "reading" : "writing";
    if (hold->whole)
        return FY_FAIL(CL_INVALID_OPERATION, "%s: %s: the host holds all of it for %s",
                       arena->label, action, purpose);
    return FY_FAIL(CL_INVALID_OPERATION, "%s: %s: the host holds %zu bytes at 0x%zx for %s",
                   arena->label, action, fy_span_bytes(hold->span), hold->span.begin, purpose);
}

static struct fy_arena_map *map_at(const ferry_arena *arena, const char *begin)
{
    const struct fy_arena_hold *hold;
    LIST_FOREACH (hold, &arena->holds, entry) {
        for (size_t i = 0; i < hold->maps.count; i++) {
            struct fy_arena_map *map = hold->maps.items[i];
            if (map->begin == begin)
                return map;
        }
    }
    return NULL;
}

static cl_int new_map(ferry_arena *arena, ferry_access access, char *begin, size_t bytes,
                      struct fy_arena_map **out)
{
    static const cl_map_flags flags[] = {
        [FERRY_ACCESS_READ] = CL_MAP_READ,
        [FERRY_ACCESS_WRITE] = CL_MAP_READ | CL_MAP_WRITE,
        [FERRY_ACCESS_OVERWRITE] = CL_MAP_WRITE_INVALIDATE_REGION,
    };
    struct fy_arena_map *map = malloc(sizeof *map);
    if (!map)
        return FY_OUT_OF_MEMORY();
    cl_int status = FY_CALL(arena->cl, clEnqueueSVMMap, arena->map_queue, CL_TRUE, flags[access],
                            begin, bytes, 0, NULL, NULL);
    if (status != CL_SUCCESS) {
        free(map);
        return status;
    }
    *map = (struct fy_arena_map){begin, bytes, 0};
    arena->maps++;
    arena->mapped_bytes += bytes;
    *out = map;
    return CL_SUCCESS;
}

static cl_int map(ferry_arena *arena, struct fy_arena_hold *hold, ferry_access access, char *begin,
                  size_t bytes)
{
    for (size_t done = 0; done < bytes;) {
        FY_TRY(fy_pointers_reserve(&hold->maps));
        struct fy_arena_map *part = map_at(arena, begin + done);
        if (!part)
            FY_TRY(new_map(arena, access, begin + done, bytes - done, &part));
        part->holds++;
        hold->maps.items[hold->maps.count++] = part;
        done += part->bytes;
    }
    return CL_SUCCESS;
}

/* Waits, so that the unmaps come before later commands of every queue. */
static cl_int unmap_from(ferry_arena *arena, struct fy_arena_hold *hold, size_t first)
{
    if (first >= hold->maps.count)
        return CL_SUCCESS;
    cl_int result = CL_SUCCESS;
    while (hold->maps.count > first) {
        struct fy_arena_map *map = hold->maps.items[--hold->maps.count];
        if (--map->holds > 0)
            continue;
        cl_int status =
            FY_CALL(arena->cl, clEnqueueSVMUnmap, arena->map_queue, map->begin, 0, NULL, NULL);
        free(map);
        result = status != CL_SUCCESS ? status : result;
    }
    FY_TRY(FY_CALL(arena->cl, clFinish, arena->map_queue));
    return result;
}

cl_int fy_access_include(ferry_arena *arena, char *slab, size_t bytes)
{
    struct fy_arena_hold *hold;
    LIST_FOREACH (hold, &arena->holds, entry) {
        /* A new slab has nothing to fetch. */
        bool reads = hold->access == FERRY_ACCESS_READ;
        if (arena->kind == FERRY_ARENA_COARSE && hold->whole && hold->granted)
            FY_TRY(map(arena, hold, reads ? hold->access : FERRY_ACCESS_OVERWRITE, slab, bytes));
    }
    return CL_SUCCESS;
}

void fy_access_exclude(ferry_arena *arena, const char *slab)
{
    struct fy_arena_hold *hold;
    LIST_FOREACH (hold, &arena->holds, entry) {
        const struct fy_arena_map *last =
            hold->maps.count ? hold->maps.items[hold->maps.count - 1] : NULL;
        if (last && last->begin == slab)
            unmap_from(arena, hold, hold->maps.count - 1);
    }
}

static cl_int check_request(const ferry_arena *arena, const struct fy_arena_hold *wanted,
                            const char *first, size_t size)
{
    if (wanted->access < FERRY_ACCESS_READ || wanted->access > FERRY_ACCESS_OVERWRITE)
        return FY_FAIL(CL_INVALID_VALUE, "%s: %d is not a ferry_access", arena->label,
                       (int)wanted->access);
    const struct fy_slab *slab = fy_heap_slab_of(&arena->heap, first);
    if (!wanted->whole && (!slab || !size || !fy_fits(first - slab->begin, size, slab->bytes)))
        return FY_FAIL(CL_INVALID_VALUE, "%s: the %zu bytes at %p are not a range of its memory",
                       arena->label, size, (const void *)first);
    const struct fy_arena_hold *hold;
    LIST_FOREACH (hold, &arena->holds, entry) {
        if ((wanted->access != FERRY_ACCESS_READ || hold->access != FERRY_ACCESS_READ) &&
            fy_spans_meet(wanted->span, hold->span))
            return fy_access_refuse(arena, "cannot be acquired", hold);
    }
    return CL_SUCCESS;
}

/* The open hold keeps launches away, so the buffer is not replaced while the arena is unlocked. */
static cl_int fetch_offsets(ferry_arena *arena, struct fy_arena_hold *hold)
{
    size_t begin = hold->whole ? 0 : hold->span.begin - (uintptr_t)arena->base;
    if (begin >= arena->buffer_bytes)
        return CL_SUCCESS;
    size_t bytes = fy_min(fy_span_bytes(hold->span), arena->buffer_bytes - begin);
    pthread_mutex_unlock(&arena->lock);
    cl_int status =
        ferry_buffer_acquire_host(arena->buffer, hold->access, begin, bytes, &hold->inner);
    pthread_mutex_lock(&arena->lock);
    return status;
}

static cl_int grant(ferry_arena *arena, struct fy_arena_hold *hold, const void *first)
{
    FY_TRY(fy_users_wait(arena));
    if (arena->kind == FERRY_ARENA_OFFSETS)
        return fetch_offsets(arena, hold);
    if (arena->kind != FERRY_ARENA_COARSE)
        return CL_SUCCESS;
    if (!hold->whole)
        return map(arena, hold, hold->access, (void *)first, fy_span_bytes(hold->span));
    for (const struct fy_slab *slab = arena->heap.slabs; slab; slab = slab->next)
        FY_TRY(map(arena, hold, hold->access, slab->begin, slab->bytes));
    return CL_SUCCESS;
}

static cl_int close_hold(ferry_arena *arena, struct fy_arena_hold *hold)
{
    cl_int status =
        hold->inner.buffer ? ferry_buffer_release(&hold->inner, NULL) : unmap_from(arena, hold, 0);
    LIST_REMOVE(hold, entry);
    free(hold->maps.items);
    free(hold);
    return status;
}

static cl_int open_hold(ferry_arena *arena, ferry_access access, const void *first, size_t size,
                        ferry_arena_hold *out)
{
    FY_ASSERT_LOCKED(&arena->lock);
    struct fy_arena_hold wanted = {
        .id = ++arena->serial,
        .access = access,
        .whole = !first && size == FERRY_TO_END,
        .span = {(uintptr_t)first, (uintptr_t)first + size},
    };
    FY_TRY(check_request(arena, &wanted, first, size));
    struct fy_arena_hold *hold = malloc(sizeof *hold);
    if (!hold)
        return FY_OUT_OF_MEMORY();
    *hold = wanted;
    LIST_INSERT_HEAD(&arena->holds, hold, entry);
    cl_int status = grant(arena, hold, first);
    if (status != CL_SUCCESS) {
        close_hold(arena, hold);
        return status;
    }
    hold->granted = true;
    *out = (ferry_arena_hold){arena, hold->id};
    return CL_SUCCESS;
}

static size_t count_sharers(const ferry_arena *arena, const struct fy_arena_map *map)
{
    size_t count = 0;
    const struct fy_arena_hold *hold;
    LIST_FOREACH (hold, &arena->holds, entry) {
        for (size_t i = 0; i < hold->maps.count; i++)
            count += hold->maps.items[i] == map;
    }
    return count;
}

bool fy_arena_is_valid(ferry_arena *arena)
{
    pthread_mutex_lock(&arena->lock);
    fy_lock_heap(arena);
    bool valid = fy_heap_is_valid(&arena->heap) && arena->heap.slab_bytes <= arena->max_bytes &&
                 arena->deferred.count <= arena->frees;
    fy_unlock_heap(arena);
    const struct fy_arena_hold *hold;
    LIST_FOREACH (hold, &arena->holds, entry) {
        for (size_t i = 0; i < hold->maps.count; i++) {
            const struct fy_arena_map *map = hold->maps.items[i];
            valid &= map->holds == count_sharers(arena, map);
        }
        for (const struct fy_arena_hold *other = hold; (other = LIST_NEXT(other, entry));)
            valid &= (hold->access == FERRY_ACCESS_READ && other->access == FERRY_ACCESS_READ) ||
                     !fy_spans_meet(hold->span, other->span);
    }
    pthread_mutex_unlock(&arena->lock);
    return valid;
}

cl_int ferry_arena_acquire(ferry_arena *arena, ferry_access access, const void *first, size_t size,
                           ferry_arena_hold *hold)
{
    FY_TRY(fy_check_arena(arena));
    if (!hold)
        return FY_FAIL(CL_INVALID_VALUE, "%s: the place for the hold is NULL", arena->label);
    pthread_mutex_lock(&arena->lock);
    cl_int status = open_hold(arena, access, first, size, hold);
    pthread_mutex_unlock(&arena->lock);
    return status;
}

cl_int ferry_arena_release(const ferry_arena_hold *hold)
{
    if (!hold || !hold->arena)
        return FY_FAIL(CL_INVALID_VALUE, "the hold is NULL or was never acquired");
    ferry_arena *arena = hold->arena;
    pthread_mutex_lock(&arena->lock);
    struct fy_arena_hold *open = LIST_FIRST(&arena->holds);
    while (open && (open->id != hold->id || !open->granted))
        open = LIST_NEXT(open, entry);
    cl_int status =
        open ? close_hold(arena, open)
             : FY_FAIL(CL_INVALID_VALUE, "%s: the hold is not open; was it released already?",
                       arena->label);
    pthread_mutex_unlock(&arena->lock);
    return status;
}
