/* jemalloc's other ways to free and resize a block from malloc, which would leave its record stale.
 * Since we define these names, they must also work for a plug-in that has its own jemalloc, and
 * for a program that calls sdallocx whenever a weak reference to it is set. */
#include "check/shim/heap.h"
#include "layer/objects.h"

#include <dlfcn.h>
#include <malloc.h>
#include <stdatomic.h>

FY_EXPORT void dallocx(void *pointer, int flags);
FY_EXPORT void sdallocx(void *pointer, size_t size, int flags);
FY_EXPORT void *rallocx(void *pointer, size_t size, int flags);
FY_EXPORT size_t xallocx(void *pointer, size_t size, size_t extra, int flags);
FY_EXPORT size_t sallocx(const void *pointer, int flags);

/* Set if jemalloc is in the global scope from the start. */
void *mallocx(size_t size, int flags) __attribute__((weak));

/* NULL if the block is not jemalloc's. */
static void *find(void *_Atomic *cache, const char *name, const void *pointer)
{
    if (!mallocx && ck_shadow_get((uintptr_t)pointer).size)
        return NULL;
    if (!*cache)
        *cache = mallocx ? dlsym(RTLD_NEXT, name) : fy_symbol_elsewhere(name, dlsym);
    return *cache;
}

#define JEMALLOC(function, pointer)                                                                \
    __extension__({                                                                                \
        static void *_Atomic cache;                                                                \
        (__typeof__(&(function)))find(&cache, #function, pointer);                                 \
    })

void dallocx(void *pointer, int flags)
{
    __typeof__(&dallocx) real = JEMALLOC(dallocx, pointer);
    ck_heap_forget(pointer, CK_FREED);
    if (real)
        real(pointer, flags);
    else
        free(pointer);
}

/* The size is only a hint, and is not jemalloc's for a block with its own pages. */
void sdallocx(void *pointer, size_t size, int flags)
{
    (void)size;
    dallocx(pointer, flags);
}

/* The result is not recorded, like those of mallocx. */
void *rallocx(void *pointer, size_t size, int flags)
{
    __typeof__(&rallocx) real = JEMALLOC(rallocx, pointer);
    if (!real)
        return flags ? NULL : realloc(pointer, size);
    ck_heap_forget(pointer, CK_REALLOCATED);
    return real(pointer, size, flags);
}

/* It may shrink the block as well as grow it, and never moves it. */
size_t xallocx(void *pointer, size_t size, size_t extra, int flags)
{
    __typeof__(&xallocx) real = JEMALLOC(xallocx, pointer);
    struct ck_record old = ck_shadow_get((uintptr_t)pointer);
    if (!real || (old.flags & CK_OWN_PAGES))
        return malloc_usable_size(pointer);
    ck_shadow_remove((uintptr_t)pointer);
    size_t usable = real(pointer, size, extra, flags);
    if (old.size)
        ck_shadow_add((uintptr_t)pointer, (struct ck_record){usable, old.flags});
    return usable;
}

size_t sallocx(const void *pointer, int flags)
{
    __typeof__(&sallocx) real = JEMALLOC(sallocx, pointer);
    return real ? ck_heap_widen(pointer, real(pointer, flags))
                : malloc_usable_size((void *)pointer);
}
