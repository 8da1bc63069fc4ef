#include "check/source/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { BLOCK_BYTES = 16 << 10, BYTES_PER_STEP = 8 };

struct kf_block {
    struct kf_block *next;
    uint64_t words[];
};

void *kf_alloc(struct kf_arena *arena, size_t bytes)
{
    bytes = (bytes + 7) / 8 * 8;
    if (arena->way_out)
        kf_spend(arena, bytes / BYTES_PER_STEP);
    if (!arena->blocks || bytes > arena->room) {
#ifdef CLFERRY_SANITIZED
        arena->room = bytes; /* a block each, so that overruns show */
#else
        arena->room = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
#endif
        struct kf_block *block = ck_alloc(sizeof *block + arena->room);
        block->next = arena->blocks;
        arena->blocks = block;
    }
    arena->room -= bytes;
    return (char *)arena->blocks->words + arena->room;
}

char *kf_text(struct kf_arena *arena, const char *text, size_t length)
{
    return memcpy(kf_alloc(arena, length + 1), text, length);
}

char *kf_format(struct kf_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it is, on the line above */
    size_t bytes = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = kf_alloc(arena, bytes);
    va_start(arguments, format);
    vsnprintf(text, bytes, format, arguments);
    va_end(arguments);
    return text;
}

void kf_arena_free(struct kf_arena *arena)
{
    while (arena->blocks) {
        struct kf_block *block = arena->blocks;
        arena->blocks = block->next;
        ck_free(block);
    }
}

bool kf_try(struct kf_arena *arena, void (*work)(void *), void *context)
{
    jmp_buf here;
    jmp_buf *outer = arena->way_out;
    unsigned depth = arena->depth;
    arena->way_out = &here;
    if (setjmp(here)) {
        arena->way_out = outer;
        arena->depth = depth;
        return false;
    }
    work(context);
    arena->way_out = outer;
    return true;
}

void kf_give_up(struct kf_arena *arena)
{
    longjmp(*arena->way_out, 1);
}
