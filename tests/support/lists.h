/* Linked lists in arenas, and a kernel that walks them. */
#ifndef TEST_LISTS_H
#define TEST_LISTS_H

#include "support.h"

struct node {
    ferry_ref next;
    cl_ulong value;
};

/* Passed by value. */
struct heads {
    ferry_ref first[2];
};

struct list_scene {
    struct connection connection;
    ferry_arena_kind kind;
    ferry_arena *arena;
    cl_kernel
        kernel; /* base, struct heads, global ulong *sum: sums the values, and adds 1 to each */
};

/* Skips the test if the device lacks the kind. The arena has the smallest slabs. */
struct list_scene open_list_scene(ferry_arena_kind kind, cl_command_queue_properties properties);
void close_list_scene(struct list_scene *scene);

cl_kernel new_list_kernel(const struct connection *connection);
ferry_arena *new_arena(const struct list_scene *scene, uint64_t flags);
ferry_arena_stats arena_stats(ferry_arena *arena);
ferry_arena_hold hold_all(ferry_arena *arena, ferry_access access);
void *new_block(ferry_arena *arena, size_t size);

/* Puts nodes with the values 1 to `count` before `next`, under a hold of its own. */
ferry_ref prepend(ferry_arena *arena, ferry_ref next, size_t count);

static inline uint64_t sum_to(uint64_t count)
{
    return count * (count + 1) / 2;
}

uint64_t sum_on_host(ferry_arena *arena, ferry_ref first);

/* With ferry_launch. `base` is the kernel's first argument. */
uint64_t sum_on_device(ferry_link *link, cl_kernel kernel, ferry_arg base, struct heads heads,
                       const void *declared);

#endif
