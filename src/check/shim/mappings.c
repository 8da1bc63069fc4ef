/* Calls that take pages away or change their protection. */
#include "check/shim/listener.h"
#include "check/shim/next.h"

#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

/* Zero if it overflows. */
static size_t round_to_pages(size_t size)
{
    size_t page = getpagesize();
    return (size + page - 1) & ~(page - 1);
}

/* Says nothing of a range that the kernel will refuse. */
static void losing_pages(const void *address, size_t size, enum ck_loss how)
{
    uintptr_t begin = (uintptr_t)address;
    if (begin % getpagesize() == 0 && round_to_pages(size) <= UINTPTR_MAX - begin)
        ck_tell_losing(begin, round_to_pages(size), how);
}

static void before_mmap(const void *address, size_t size, int flags)
{
    if ((flags & MAP_FIXED) && !(flags & MAP_FIXED_NOREPLACE))
        losing_pages(address, size, CK_UNMAPPED);
}

FY_EXPORT void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    before_mmap(address, size, flags);
    return NEXT(mmap)(address, size, protection, flags, file, offset);
}

FY_EXPORT void *mmap64(void *address, size_t size, int protection, int flags, int file,
                       off64_t offset)
{
    before_mmap(address, size, flags);
    return NEXT(mmap64)(address, size, protection, flags, file, offset);
}

/* GCC's unmap the files that they read for a report, under locks of their own. A thread that has
 * the checker's lock may be waiting for those. */
static bool is_in_sanitizer(uintptr_t code)
{
    struct fy_object runtime;
    return fy_object_at((uintptr_t)__sanitizer_set_death_callback, &runtime) && runtime.path[0] &&
           fy_object_contains(&runtime, code);
}

FY_EXPORT int munmap(void *address, size_t size)
{
    if (!is_in_sanitizer(FY_CALLER))
        losing_pages(address, size, CK_UNMAPPED);
    return NEXT(munmap)(address, size);
}

FY_EXPORT void *mremap(void *address, size_t old_size, size_t new_size, int flags, ...)
{
    /* Any flag but MAYMOVE forces a move, and takes a fifth argument. */
    bool must_move = flags & ~MREMAP_MAYMOVE;
    va_list rest;
    va_start(rest, flags);
    void *destination = must_move ? va_arg(rest, void *) : NULL;
    va_end(rest);

    size_t had = round_to_pages(old_size);
    size_t wanted = round_to_pages(new_size);
    if (flags & MREMAP_FIXED)
        losing_pages(destination, wanted, CK_UNMAPPED);
    if (must_move || (wanted > had && (flags & MREMAP_MAYMOVE)))
        losing_pages(address, had, CK_REALLOCATED);
    else if (wanted && wanted < had)
        losing_pages((char *)address + wanted, had - wanted, CK_UNMAPPED);
    else /* it stays in place, but cannot grow unless all of it has one protection */
        losing_pages(address, had, CK_REPROTECTED);
    return NEXT(mremap)(address, old_size, new_size, flags, destination);
}

FY_EXPORT int mprotect(void *address, size_t size, int protection)
{
    losing_pages(address, size, CK_REPROTECTED);
    return NEXT(mprotect)(address, size, protection);
}

FY_EXPORT int pkey_mprotect(void *address, size_t size, int protection, int key)
{
    losing_pages(address, size, CK_REPROTECTED);
    return NEXT(pkey_mprotect)(address, size, protection, key);
}

FY_EXPORT int madvise(void *address, size_t size, int advice)
{
    if (advice == MADV_DONTNEED || advice == MADV_FREE || advice == MADV_REMOVE)
        losing_pages(address, size, CK_UNMAPPED);
    return NEXT(madvise)(address, size, advice);
}

/* Locking reads nothing, but fails on a page that has no access. */
static void before_locking(const void *address, size_t size)
{
    size_t lead = (uintptr_t)address % getpagesize();
    if (size)
        losing_pages((const char *)address - lead, lead + size, CK_REPROTECTED);
}

FY_EXPORT int mlock(const void *address, size_t size)
{
    before_locking(address, size);
    return NEXT(mlock)(address, size);
}

FY_EXPORT int mlock2(const void *address, size_t size, unsigned flags)
{
    before_locking(address, size);
    return NEXT(mlock2)(address, size, flags);
}
