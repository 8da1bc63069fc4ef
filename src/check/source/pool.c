#include "check/source/pool.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK_BYTES = 16 << 10, BYTES_PER_STEP = 8 };

struct kf_block {
    struct kf_block *next;
    uint64_t words[];
};

void *kf_alloc(struct kf_pool *pool, size_t bytes)
{
    bytes = (bytes + 7) / 8 * 8;
    if (pool->way_out)
        kf_spend(pool, bytes / BYTES_PER_STEP);
    if (!pool->blocks || bytes > pool->room) {
#ifdef CLFERRY_SANITIZED
        pool->room = bytes; /* a block each, so that overruns show */
#else
        pool->room = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
#endif
        struct kf_block *block = ck_alloc(sizeof *block + pool->room);
        block->next = pool->blocks;
        pool->blocks = block;
    }
    pool->room -= bytes;
    return (char *)pool->blocks->words + pool->room;
}

char *kf_text(struct kf_pool *pool, const char *text, size_t length)
{
    return memcpy(kf_alloc(pool, length + 1), text, length);
}

char *kf_format(struct kf_pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it is, on the line above */
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = kf_alloc(pool, bytes);
    va_start(arguments, format);
    vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

void kf_pool_free(struct kf_pool *pool)
{
    while (pool->blocks) {
        struct kf_block *block = pool->blocks;
        pool->blocks = block->next;
        ck_free(block);
    }
}

bool kf_try(struct kf_pool *pool, void (*work)(void *), void *context)
{
    jmp_buf here;
    jmp_buf *outer = pool->way_out;
    unsigned depth = pool->depth;
    pool->way_out = &here;
    if (setjmp(here)) {
        pool->way_out = outer;
        pool->depth = depth;
        return false;
    }
    work(context);
    pool->way_out = outer;
    return true;
}

void kf_give_up(struct kf_pool *pool)
{
    longjmp(*pool->way_out, 1);
}
