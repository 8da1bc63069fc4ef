#include "check/core/support/peek.h"

#include "check/core/support/bytes.h"
#include "check/core/support/context.h"

#include <setjmp.h>

typedef uint64_t vector __attribute__((vector_size(16)));
typedef struct __attribute__((packed, may_alias)) {
    vector bytes;
} chunk;

static _Thread_local sigjmp_buf *volatile escape;

/* Volatile, so that it does not become a call to a sanitizer's memcpy. */
__attribute__((no_sanitize("address", "thread"), noinline)) static void
copy(char *to, const volatile char *from, size_t bytes)
{
    size_t at = 0;
    for (; at + sizeof(chunk) <= bytes; at += sizeof(chunk))
        ((chunk *)(to + at))->bytes = ((const volatile chunk *)(from + at))->bytes;
    for (; at < bytes; at++)
        to[at] = from[at];
}

bool ck_peek(void *to, uintptr_t from, size_t bytes)
{
    sigjmp_buf here;
    if (sigsetjmp(here, 0))
        return false;
    escape = &here;
    copy(to, ck_pointer(from), bytes);
    escape = NULL;
    return true;
}

static void give_up(void)
{
    sigjmp_buf *target = escape;
    escape = NULL;
    siglongjmp(*target, 1);
}

bool ck_is_peeking(void)
{
    return escape;
}

bool ck_peek_abandon(void *context)
{
    return escape && ck_divert(context, give_up);
}
