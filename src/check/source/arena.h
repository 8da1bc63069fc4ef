/* Memory that is freed all at once, and the limits on what a source may cost. Past a limit, and on
 * a syntax error, the work is abandoned by a jump to the nearest kf_try. */
#ifndef KF_ARENA_H
#define KF_ARENA_H

#include "check/core/support/memory.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

#define KF_COUNT(array) (sizeof(array) / sizeof *(array))
#define KF_NEW(arena, type) ((type *)kf_alloc(arena, sizeof(type)))

struct kf_arena {
    struct kf_block *blocks;
    size_t room;  /* in the newest block */
    size_t steps; /* that may still be taken; allocation takes some too */
    unsigned depth;
    jmp_buf *way_out; /* NULL outside kf_try, where nothing is limited */
};

void *kf_alloc(struct kf_arena *arena, size_t bytes) __attribute__((returns_nonnull)); /* zeroed */
char *kf_text(struct kf_arena *arena, const char *text, size_t length);
char *kf_format(struct kf_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void kf_arena_free(struct kf_arena *arena);

/* False if the work was abandoned. */
bool kf_try(struct kf_arena *arena, void (*work)(void *), void *context);
_Noreturn void kf_give_up(struct kf_arena *arena);

static inline void kf_spend(struct kf_arena *arena, size_t steps)
{
    if (steps > arena->steps) {
        arena->steps = 0;
        kf_give_up(arena);
    }
    arena->steps -= steps;
}

/* The stack is that of one of the program's threads, so little of it is taken. */
static inline void kf_descend(struct kf_arena *arena)
{
    kf_spend(arena, 1);
    if (++arena->depth > 256)
        kf_give_up(arena);
}

static inline void kf_ascend(struct kf_arena *arena)
{
    arena->depth--;
}

#endif
