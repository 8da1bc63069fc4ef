/* The program's thread may have as little as 16 KiB of stack, or be running a coroutine. The
 * library and the driver's rarer calls need far more. */
#include "boost/boost.h"

#include "base/span.h"
#include "base/system.h"

#include <sys/auxv.h>
#include <sys/resource.h>

#define DEEP_BYTES (256 * FY_KIB)

/* For the main thread pthread_getattr_np would open a file. */
static struct fy_span find_stack(void)
{
    struct rlimit limit;
    if (gettid() == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
        size_t top = getauxval(AT_EXECFN);
        return (struct fy_span){top - fy_min(limit.rlim_cur, fy_min(top, FY_GIB)), top};
    }
    pthread_attr_t attributes;
    void *begin = NULL;
    size_t bytes = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &begin, &bytes);
        pthread_attr_destroy(&attributes);
    }
    return (struct fy_span){(uintptr_t)begin, (uintptr_t)begin + bytes};
}

bool bo_call_deep(void (*work)(void *), void *argument)
{
    static _Thread_local struct fy_span stack;
    if (fy_span_is_empty(stack))
        stack = find_stack();
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here < DEEP_BYTES || !fy_span_holds(stack, (struct fy_span){here - DEEP_BYTES, here}))
        return fy_call_on_new_thread(work, argument);
    work(argument);
    return true;
}
