/* An arena: a heap over slabs, the host's holds, and the queues whose commands may use it.
 *
 * Lock order: the register of arenas (binding.c), then arenas from the newest to the oldest, then
 * coherent buffers or the heap. An arena's lock is not held while the caller's queues are waited
 * for, except when an offset arena's buffer is replaced, or acquired for a launch. */
#ifndef FY_ARENA_H
#define FY_ARENA_H

#include "base/span.h"
#include "base/system.h"
#include "lib/svm/heap.h"
#include "lib/transfer/link.h"

#include <clferry/arena.h>
#include <sched.h>

struct fy_pointers {
    void **items;
    size_t count, capacity;
};

/* Readers share a map that starts at the same address, since NVIDIA 580 does not count those. */
struct fy_arena_map {
    char *begin;
    size_t bytes;
    size_t holds;
};

struct fy_arena_hold {
    uint64_t id;
    ferry_access access;
    bool whole;
    bool granted;            /* false while it waits for the queues */
    struct fy_span span;     /* of addresses */
    struct fy_pointers maps; /* of struct fy_arena_map */
    ferry_hold inner;        /* on an offset arena's buffer, if that covers any of the span */
    LIST_ENTRY(fy_arena_hold) entry;
};

struct fy_arena_user {
    cl_command_queue queue; /* retained */
    bool lasting;           /* the caller may enqueue more without the library seeing it */
    uint64_t serial;        /* of its latest launch */
    LIST_ENTRY(fy_arena_user) entry;
};

/* Markers on the users' queues. All that was launched or freed up to `serial` comes before them. */
struct fy_fence {
    struct fy_events markers;
    uint64_t serial;
    uint64_t frees;
};

struct ferry_arena {
    const struct fy_driver *cl;
    struct fy_quirks quirks;
    cl_context context;
    cl_command_queue map_queue; /* also keeps the context alive; never waits for a user event */
    ferry_arena_kind kind;
    bool on_request;
    size_t slab_bytes, max_bytes, largest_slab_bytes;
    char *base; /* of an offset arena's address space, which is max_bytes and the null page */
    char label[FY_LABEL_BYTES];
    LIST_ENTRY(ferry_arena) entry;

    /* The list of slabs changes only under both locks, so either lets it be read. */
    atomic_bool heap_is_locked;
    struct fy_heap heap;

    pthread_mutex_t lock; /* guards the fields below */
    uint64_t serial;
    LIST_HEAD(, fy_arena_hold) holds;
    LIST_HEAD(, fy_arena_user) users;
    bool bound;    /* by ferry_arena_bind, so a command may use it at any time */
    bool launched; /* since the latest fence that was passed */
    struct fy_pointers deferred;
    uint64_t frees; /* deferred ever; the list has the latest of them */
    struct fy_fence reuse_fence;
    ferry_buffer
        *buffer; /* over the first buffer_bytes of an offset arena; the rest is the host's */
    size_t buffer_bytes;
    uint64_t maps, mapped_bytes;
};

static inline cl_int fy_check_arena(const ferry_arena *arena)
{
    return arena ? CL_SUCCESS : FY_FAIL(CL_INVALID_VALUE, "the arena is NULL");
}

/* Held only for bookkeeping. A mutex's second atomic operation would be a quarter of an
 * allocation's time. */
static inline void fy_lock_heap(ferry_arena *arena)
{
    while (atomic_exchange_explicit(&arena->heap_is_locked, true, memory_order_acquire))
        sched_yield();
}

static inline void fy_unlock_heap(ferry_arena *arena)
{
    atomic_store_explicit(&arena->heap_is_locked, false, memory_order_release);
}

/* The capability that a device needs for that kind, or zero for offsets. */
static inline cl_device_svm_capabilities fy_arena_needs(ferry_arena_kind kind)
{
    static const cl_device_svm_capabilities needs[FERRY_ARENA_OFFSETS + 1] = {
        [FERRY_ARENA_COARSE] = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
        [FERRY_ARENA_FINE] = CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
        [FERRY_ARENA_SYSTEM] = CL_DEVICE_SVM_FINE_GRAIN_SYSTEM,
    };
    return needs[kind];
}

/* Whether the heap, the holds and their maps agree. Takes the arena's locks. */
bool fy_arena_is_valid(ferry_arena *arena);

/* clSVMAlloc, asked again on a driver that refuses by chance. */
void *fy_svm_alloc(const struct fy_driver *cl, const struct fy_quirks *quirks, cl_context context,
                   cl_svm_mem_flags grain, size_t bytes);

/* All of these take a locked arena. */

/* slabs.c */
cl_int fy_slabs_reserve(ferry_arena *arena);
cl_int fy_slabs_grow(ferry_arena *arena, size_t least_bytes);
void fy_slabs_finish(ferry_arena *arena);
/* Makes an offset arena's buffer cover all of its slabs. No hold is open. */
cl_int fy_slabs_cover(ferry_arena *arena);
/* Tells AddressSanitizer, if the program has it, whether the host may touch those bytes. */
void fy_slabs_mark(const ferry_arena *arena, const void *begin, size_t bytes, bool usable);

/* access.c */
cl_int fy_access_include(ferry_arena *arena, char *slab, size_t bytes);
void fy_access_exclude(ferry_arena *arena, const char *slab);
cl_int fy_access_refuse(const ferry_arena *arena, const char *action,
                        const struct fy_arena_hold *hold);

/* users.c */
cl_int fy_users_add(ferry_arena *arena, cl_command_queue queue, bool lasting);
/* Waits for all that is on the users' queues, with the arena unlocked meanwhile. */
cl_int fy_users_wait(ferry_arena *arena);
/* Makes a retired block vacant, now or after the commands that may use it. Room is reserved. */
void fy_users_free(ferry_arena *arena, void *block);
/* Without waiting, vacates the deferred blocks that it can, and starts the wait for the others. */
void fy_users_reclaim(ferry_arena *arena);
void fy_users_finish(ferry_arena *arena);

/* Makes room for one more. */
cl_int fy_pointers_reserve(struct fy_pointers *pointers);

#endif
