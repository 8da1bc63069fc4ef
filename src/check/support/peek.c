#include "check/support/peek.h"

#include "check/support/bytes.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

typedef uint64_t __attribute__((may_alias, aligned(1), vector_size(16))) chunk;

static _Thread_local sigjmp_buf *volatile escape;

/* Volatile, so that it does not become a call to a sanitizer's memcpy. */
__attribute__((no_sanitize("address", "thread"), noinline)) static void
copy(char *to, const volatile char *from, size_t bytes)
{
    size_t at = 0;
    for (; at + sizeof(chunk) <= bytes; at += sizeof(chunk))
        *(chunk *)(to + at) = *(const volatile chunk *)(from + at);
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

void ck_peek_abandon(const void *context)
{
    sigjmp_buf *target = escape;
    if (!target)
        return;
    escape = NULL;
    /* Saving the mask in ck_peek would cost a system call each time. */
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &((const ucontext_t *)context)->uc_sigmask, NULL,
            _NSIG / 8);
    siglongjmp(*target, 1);
}
