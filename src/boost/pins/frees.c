#include "boost/pins/frees.h"

#include "layer/objects.h"

#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <sys/mman.h>

static _Atomic bo_free_listener listener;
static size_t least_bytes;

FY_EXPORT void clferry_listen_to_frees(bo_free_listener function, size_t least_block_bytes)
{
    least_bytes = least_block_bytes;
    listener = function;
}

/* NULL inside dlsym, which may itself free something. */
static void *find_next(void *_Atomic *found, const char *name)
{
    static _Thread_local bool is_finding;
    if (!*found && !is_finding) {
        is_finding = true;
        *found = dlsym(RTLD_NEXT, name);
        is_finding = false;
    }
    return *found;
}

#define NEXT(name) FY_AS_FUNCTION(__typeof__(name) *, find_next(&next_##name, #name))

static void *_Atomic next_free, *_Atomic next_realloc, *_Atomic next_munmap, *_Atomic next_mremap;

/* dlsym frees the record of dlerror, and so corrupts the heap if it is called from a realloc
 * inside dlerror. The link option initfirst puts this before other libraries' constructors. */
__attribute__((constructor)) static void find_all(void)
{
    (void)NEXT(free);
    (void)NEXT(realloc);
    (void)NEXT(munmap);
    (void)NEXT(mremap);
}

static void announce(const void *begin, size_t size)
{
    bo_free_listener function = listener;
    int error = errno;
    if (function)
        function(begin, size);
    errno = error;
}

static void announce_block(void *block)
{
    if (!listener || !block)
        return;
    size_t size = malloc_usable_size(block);
    if (size >= least_bytes)
        announce(block, size);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
FY_EXPORT void free(void *block)
{
    announce_block(block);
    if (NEXT(free))
        NEXT(free)(block);
}

FY_EXPORT void *realloc(void *block, size_t size)
{
    announce_block(block);
    return NEXT(realloc)(block, size);
}

FY_EXPORT int munmap(void *begin, size_t size)
{
    announce(begin, size);
    return NEXT(munmap)(begin, size);
}

FY_EXPORT void *mremap(void *begin, size_t size, size_t new_size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *target = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    announce(begin, size);
    return NEXT(mremap)(begin, size, new_size, flags, target);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
