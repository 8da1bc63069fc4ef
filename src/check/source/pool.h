/* Memory that is freed all at once, and the limits on what a source may cost. Past a limit, and on
 * a syntax error, the work is abandoned by a jump to the nearest kf_try. */
#ifndef KF_POOL_H
#define KF_POOL_H

#include "check/core/support/memory.h"

#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>

#define KF_COUNT(array) (sizeof(array) / sizeof *(array))
#define KF_NEW(pool, type) ((type *)kf_alloc(pool, sizeof(type)))

struct kf_pool {
    struct kf_block *blocks;
    size_t room;  /* in the newest block */
    size_t steps; /* that may still be taken; allocation takes some too */
    unsigned depth;
    jmp_buf *way_out; /* NULL outside kf_try, where nothing is limited */
};

void *kf_alloc(struct kf_pool *pool, size_t bytes) __attribute__((returns_nonnull)); /* zeroed */
char *kf_text(struct kf_pool *pool, const char *text, size_t length);
char *kf_format(struct kf_pool *pool, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void kf_pool_free(struct kf_pool *pool);

/* False if the work was abandoned. */
bool kf_try(struct kf_pool *pool, void (*work)(void *), void *context);
_Noreturn void kf_give_up(struct kf_pool *pool);

static inline void kf_spend(struct kf_pool *pool, size_t steps)
{
    if (steps > pool->steps) {
        pool->steps = 0;
        kf_give_up(pool);
    }
    pool->steps -= steps;
}

/* Bounds the recursion, so that no source takes more than 192 KiB of stack. */
static inline void kf_descend(struct kf_pool *pool)
{
    kf_spend(pool, 1);
    if (++pool->depth > 256)
        kf_give_up(pool);
}

static inline void kf_ascend(struct kf_pool *pool)
{
    pool->depth--;
}

#endif
