/* The queues that may use an arena, and the freed blocks that wait for them. */
#include "lib/svm/arena.h"

#include <stdlib.h>
#include <string.h>

cl_int fy_pointers_reserve(struct fy_pointers *pointers)
{
    if (pointers->count < pointers->capacity)
        return CL_SUCCESS;
    size_t capacity = fy_max(2 * pointers->capacity, 16);
    void **items = reallocarray(pointers->items, capacity, sizeof(void *));
    if (!items)
        return FY_OUT_OF_MEMORY();
    pointers->items = items;
    pointers->capacity = capacity;
    return CL_SUCCESS;
}

cl_int fy_users_add(ferry_arena *arena, cl_command_queue queue, bool lasting)
{
    struct fy_arena_user *user = LIST_FIRST(&arena->users);
    while (user && user->queue != queue)
        user = LIST_NEXT(user, entry);
    if (!user) {
        user = calloc(1, sizeof *user);
        if (!user)
            return FY_OUT_OF_MEMORY();
        arena->cl->clRetainCommandQueue(queue);
        user->queue = queue;
        LIST_INSERT_HEAD(&arena->users, user, entry);
    }
    user->lasting |= lasting;
    user->serial = ++arena->serial;
    return CL_SUCCESS;
}

static void drop_user(ferry_arena *arena, struct fy_arena_user *user)
{
    LIST_REMOVE(user, entry);
    fy_queue_release(arena->cl, &arena->quirks, user->queue);
    free(user);
}

static cl_int raise_fence(ferry_arena *arena, struct fy_fence *fence)
{
    *fence = (struct fy_fence){.serial = arena->serial, .frees = arena->frees};
    struct fy_arena_user *user;
    LIST_FOREACH (user, &arena->users, entry) {
        cl_int status =
            fy_events_add_marker(arena->cl, &arena->quirks, &fence->markers, user->queue);
        if (status != CL_SUCCESS) {
            fy_events_release(arena->cl, &fence->markers);
            return status;
        }
    }
    return CL_SUCCESS;
}

static void vacate(ferry_arena *arena, const void *block)
{
    fy_lock_heap(arena);
    fy_slabs_mark(arena, block, fy_heap_vacate(&arena->heap, block), false);
    fy_unlock_heap(arena);
}

static void pass_fence(ferry_arena *arena, struct fy_fence *fence)
{
    fy_events_release(arena->cl, &fence->markers);
    struct fy_pointers *deferred = &arena->deferred;
    size_t later = fy_min(arena->frees - fence->frees, deferred->count);
    size_t ripe = deferred->count - later;
    for (size_t i = 0; i < ripe; i++)
        vacate(arena, deferred->items[i]);
    if (ripe > 0)
        memmove(deferred->items, deferred->items + ripe, later * sizeof(void *));
    deferred->count = later;

    arena->launched = false;
    for (struct fy_arena_user *user = LIST_FIRST(&arena->users), *next; user; user = next) {
        next = LIST_NEXT(user, entry);
        if (user->serial > fence->serial)
            arena->launched = true;
        else if (!user->lasting)
            drop_user(arena, user);
    }
}

cl_int fy_users_wait(ferry_arena *arena)
{
    FY_ASSERT_LOCKED(&arena->lock);
    struct fy_fence fence;
    FY_TRY(raise_fence(arena, &fence));
    pthread_mutex_unlock(&arena->lock);
    cl_int status = fy_events_wait(arena->cl, &fence.markers);
    pthread_mutex_lock(&arena->lock);
    if (status == CL_SUCCESS)
        pass_fence(arena, &fence);
    fy_events_release(arena->cl, &fence.markers);
    return status;
}

void fy_users_free(ferry_arena *arena, void *block)
{
    FY_ASSERT_LOCKED(&arena->lock);
    if (!arena->bound && !arena->launched) {
        vacate(arena, block);
        return;
    }
    arena->deferred.items[arena->deferred.count++] = block;
    arena->frees++;
}

/* A failure here only delays reuse. */
void fy_users_reclaim(ferry_arena *arena)
{
    struct fy_fence *fence = &arena->reuse_fence;
    if (fence->markers.count > 0 && fy_events_ended(arena->cl, &fence->markers)) {
        if (fy_events_wait(arena->cl, &fence->markers) == CL_SUCCESS)
            pass_fence(arena, fence);
        fy_events_release(arena->cl, &fence->markers);
    }
    if (fence->markers.count == 0 && arena->deferred.count > 0)
        raise_fence(arena, fence);
}

void fy_users_finish(ferry_arena *arena)
{
    fy_events_release(arena->cl, &arena->reuse_fence.markers);
    for (struct fy_arena_user *user = LIST_FIRST(&arena->users), *next; user; user = next) {
        next = LIST_NEXT(user, entry);
        drop_user(arena, user);
    }
    free(arena->deferred.items);
}
