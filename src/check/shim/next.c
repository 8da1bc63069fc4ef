#include "check/shim/next.h"

#include <dlfcn.h>
#include <errno.h>

extern struct ck_next __start_ck_next[] __attribute__((visibility("hidden")));
extern struct ck_next __stop_ck_next[] __attribute__((visibility("hidden")));

void *ck_next_resolve(struct ck_next *next)
{
    int saved_errno = errno;
    void *address = dlsym(RTLD_NEXT, next->name);
    atomic_store_explicit(&next->address, address, memory_order_relaxed);
    errno = saved_errno;
    return address;
}

__attribute__((constructor)) static void resolve_all(void)
{
    for (struct ck_next *next = __start_ck_next; next != __stop_ck_next; next++)
        if (!next->address && !ck_next_resolve(next))
            dlerror();
}
