/* The malloc family. Every block stays the next allocator's own; we only note its size.
 *
 * operator new and delete are not interposed, since that would override those of plug-ins. The C++
 * runtime's reach malloc and free. An allocator's own may call malloc and yet bypass free, so what
 * an allocator asks of itself is not recorded. */
#include "check/shim/heap.h"

#include "check/shim/listener.h"
#include "check/shim/next.h"
#include "check/shim/threads.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Present in the sanitizers that replace the allocator. */
size_t __sanitizer_get_allocated_size(const volatile void *pointer) __attribute__((weak));
int __sanitizer_install_malloc_and_free_hooks(void (*allocated)(const volatile void *, size_t),
                                              void (*freeing)(const volatile void *))
    __attribute__((weak));

FY_EXPORT const char *__asan_default_options(void);
FY_EXPORT void free_sized(void *pointer, size_t size);
FY_EXPORT void free_aligned_sized(void *pointer, size_t alignment, size_t size);

enum {
    /* Own pages add up to three pages to a block. That is rationed for all but large blocks. */
    OWN_PAGES_BUDGET_BYTES = 48 << 20,
    OWN_PAGES_COST_PAGES = 3,
    LARGE_BLOCK_PAGES = 256,
    EARLY_BYTES = 16 << 10,
    LARGEST_NOTE_BYTES = 2048,
};

/* The mode leaves UNSTARTED before there is a second thread, since starting one allocates.
 * FORWARDING makes tail calls: LeakSanitizer knows the linker's blocks by malloc's caller. */
static _Atomic enum { UNSTARTED, STARTING, RECORDING, FORWARDING } mode;
static atomic_bool heap_is_hidden;
static struct fy_object allocator; /* empty if it is libc */
static atomic_size_t own_pages_bytes;

/* What dlsym allocates while we look for the next allocator. Never reused, and so zeroed. */
static _Alignas(max_align_t) char early[EARLY_BYTES];
static size_t early_used;

static struct {
    void *(*malloc)(size_t);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void (*free)(void *);
} next;

static bool is_early(const void *pointer)
{
    return (uintptr_t)pointer - (uintptr_t)early < sizeof early;
}

static void *allocate_early(size_t size)
{
    const size_t unit = _Alignof(max_align_t);
    if (size >= sizeof early - early_used)
        return NULL;
    void *pointer = early + early_used;
    early_used += (size / unit + 1) * unit;
    return pointer;
}

/* False while the next allocator is being looked up. */
__attribute__((noinline)) static bool start(void)
{
    if (mode != UNSTARTED)
        return mode != STARTING;
    mode = STARTING;
    next.malloc = NEXT(malloc);
    next.calloc = NEXT(calloc);
    next.realloc = NEXT(realloc);
    next.free = NEXT(free);
    if (__sanitizer_get_allocated_size) {
        mode = FORWARDING;
        return true;
    }
    fy_object_at((uintptr_t)next.malloc, &allocator);
    if (fy_object_contains(&allocator, (uintptr_t)gnu_get_libc_version()))
        allocator = (struct fy_object){0};
    mode = RECORDING;
    return true;
}

static inline bool records_for(uintptr_t caller)
{
    return (mode == RECORDING || (start() && mode == RECORDING)) &&
           !fy_object_contains(&allocator, caller);
}

static inline void *record(void *pointer, size_t size)
{
    if (pointer && (ck_runner != CK_DRIVER_QUEUEING || size > LARGEST_NOTE_BYTES))
        ck_shadow_add((uintptr_t)pointer, (struct ck_record){size});
    return pointer;
}

static size_t own_pages_cost(size_t size)
{
    size_t page = getpagesize();
    return size / page < LARGE_BLOCK_PAGES ? OWN_PAGES_COST_PAGES * page : 0;
}

__attribute__((noinline)) static void forget_flagged(void *pointer, struct ck_record old,
                                                     enum ck_loss how)
{
    if (old.flags & CK_MARKED) {
        ck_tell_losing((uintptr_t)pointer, old.size, how);
        ck_shadow_remove((uintptr_t)pointer);
    }
    if (old.flags & CK_OWN_PAGES)
        own_pages_bytes -= own_pages_cost(old.size);
}

static inline struct ck_record forget(void *pointer, enum ck_loss how)
{
    struct ck_record old = ck_shadow_remove_unmarked((uintptr_t)pointer);
    if (old.flags)
        forget_flagged(pointer, old, how);
    return old;
}

struct ck_record ck_heap_forget(void *pointer, enum ck_loss how)
{
    return forget(pointer, how);
}

size_t ck_heap_widen(const void *pointer, size_t size)
{
    struct ck_record old = ck_shadow_get((uintptr_t)pointer);
    if (old.flags & CK_OWN_PAGES)
        return old.size;
    if (old.size && old.size < size) {
        old = ck_shadow_remove((uintptr_t)pointer);
        ck_shadow_add((uintptr_t)pointer, (struct ck_record){size, old.flags});
    }
    return size;
}

FY_EXPORT void *malloc(size_t size)
{
    if (records_for(FY_CALLER))
        return record(next.malloc(size), size);
    return mode == STARTING ? allocate_early(size) : next.malloc(size);
}

static size_t product(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

FY_EXPORT void *calloc(size_t count, size_t size)
{
    if (records_for(FY_CALLER))
        return record(next.calloc(count, size), count * size);
    return mode == STARTING ? allocate_early(product(count, size)) : next.calloc(count, size);
}

FY_EXPORT void free(void *pointer)
{
    if (!pointer || is_early(pointer))
        return;
    if (mode == RECORDING || (start() && mode == RECORDING))
        forget(pointer, CK_FREED);
    if (mode != STARTING)
        next.free(pointer);
}

/* Neither passes the size on, which is not the allocator's for a block with its own pages. */
void free_sized(void *pointer, size_t size)
{
    (void)size;
    free(pointer);
}

void free_aligned_sized(void *pointer, size_t alignment, size_t size)
{
    (void)alignment;
    free_sized(pointer, size);
}

static void *move_early(const char *pointer, size_t size)
{
    size_t available = pointer ? (size_t)(early + early_used - pointer) : 0;
    void *moved = malloc(size);
    if (moved && available)
        memmove(moved, pointer, size < available ? size : available);
    return moved;
}

FY_EXPORT void *realloc(void *pointer, size_t size)
{
    if ((mode != RECORDING && !start()) || is_early(pointer))
        return move_early(pointer, size);
    if (mode == FORWARDING)
        return next.realloc(pointer, size);
    struct ck_record old = ck_heap_forget(pointer, size ? CK_REALLOCATED : CK_FREED);
    void *moved = next.realloc(pointer, size);
    if (moved || size == 0)
        return records_for(FY_CALLER) ? record(moved, size) : moved;
    if (ck_shadow_add((uintptr_t)pointer, old) && (old.flags & CK_OWN_PAGES))
        own_pages_bytes += own_pages_cost(old.size);
    return NULL;
}

FY_EXPORT void *reallocarray(void *pointer, size_t count, size_t size)
{
    if (product(count, size) == SIZE_MAX) {
        errno = ENOMEM;
        return NULL;
    }
    return realloc(pointer, count * size);
}

FY_EXPORT size_t malloc_usable_size(void *pointer)
{
    return is_early(pointer) ? 0 : ck_heap_widen(pointer, NEXT(malloc_usable_size)(pointer));
}

static size_t whole_pages(size_t size)
{
    size_t page = getpagesize();
    return (size + page - 1) / page * page;
}

/* NULL leaves the request, and any error in it, to the next allocator. */
static void *take_own_pages(size_t alignment, size_t size, uintptr_t caller)
{
    if (!start() || heap_is_hidden || fy_object_contains(&allocator, caller) || size == 0 ||
        size > PTRDIFF_MAX || alignment < sizeof(void *) || (alignment & (alignment - 1)))
        return NULL;
    size_t page = getpagesize();
    size_t cost = own_pages_cost(size);
    int saved_errno = errno;
    void *pointer = NULL;
    size_t spent = atomic_fetch_add(&own_pages_bytes, cost);
    bool affordable = cost == 0 || spent + cost <= OWN_PAGES_BUDGET_BYTES;
    if (affordable && NEXT(posix_memalign)(&pointer, alignment > page ? alignment : page,
                                           whole_pages(size) + page) == 0) {
        ck_shadow_remove((uintptr_t)pointer); /* a sanitizer's hook has noted the padded size */
        if (ck_shadow_add((uintptr_t)pointer, (struct ck_record){size, CK_OWN_PAGES}))
            return pointer;
    }
    own_pages_bytes -= cost;
    errno = saved_errno;
    return pointer;
}

static inline void *try_own_pages(size_t alignment, size_t size, uintptr_t caller)
{
    return ck_runner == CK_DRIVER_ALLOCATING ? take_own_pages(alignment, size, caller) : NULL;
}

static inline void *record_for(uintptr_t caller, void *pointer, size_t size)
{
    return records_for(caller) ? record(pointer, size) : pointer;
}

FY_EXPORT int posix_memalign(void **out, size_t alignment, size_t size)
{
    void *own = try_own_pages(alignment, size, FY_CALLER);
    if (own) {
        *out = own;
        return 0;
    }
    int error = NEXT(posix_memalign)(out, alignment, size);
    if (error == 0)
        record_for(FY_CALLER, *out, size);
    return error;
}

FY_EXPORT void *aligned_alloc(size_t alignment, size_t size)
{
    void *own = try_own_pages(alignment, size, FY_CALLER);
    return own ? own : record_for(FY_CALLER, NEXT(aligned_alloc)(alignment, size), size);
}

FY_EXPORT void *memalign(size_t alignment, size_t size)
{
    void *own = try_own_pages(alignment, size, FY_CALLER);
    return own ? own : record_for(FY_CALLER, NEXT(memalign)(alignment, size), size);
}

FY_EXPORT void *valloc(size_t size)
{
    void *own = try_own_pages(getpagesize(), size, FY_CALLER);
    return own ? own : record_for(FY_CALLER, NEXT(valloc)(size), size);
}

FY_EXPORT void *pvalloc(size_t size)
{
    void *own = try_own_pages(getpagesize(), whole_pages(size), FY_CALLER);
    return own ? own : record_for(FY_CALLER, NEXT(pvalloc)(size), whole_pages(size));
}

/* GCC's runtime would refuse to start behind a preloaded library. */
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}

static void sanitizer_allocated(const volatile void *pointer, size_t size)
{
    record((void *)pointer, size);
}

static void sanitizer_freeing(const volatile void *pointer)
{
    ck_heap_forget((void *)pointer, CK_FREED);
}

/* Hooks see what interposition cannot: a static runtime's malloc, and any runtime's new. */
__attribute__((constructor)) static void hook_sanitizer(void)
{
    static atomic_flag hooked = ATOMIC_FLAG_INIT;
    if (__sanitizer_get_allocated_size && __sanitizer_install_malloc_and_free_hooks &&
        !atomic_flag_test_and_set(&hooked))
        __sanitizer_install_malloc_and_free_hooks(sanitizer_allocated, sanitizer_freeing);
}

/* By trial, since the address of malloc says nothing in an executable that is not PIE. */
static bool program_allocates_through_us(void)
{
    enum { SIZE = 41 };
    void *pointer = FY_AS_FUNCTION(void *(*)(size_t), dlsym(RTLD_DEFAULT, "malloc"))(SIZE);
    bool saw_malloc = ck_shadow_get((uintptr_t)pointer).size == SIZE;
    FY_AS_FUNCTION(void (*)(void *), dlsym(RTLD_DEFAULT, "free"))(pointer);
    return saw_malloc && ck_shadow_get((uintptr_t)pointer).size != SIZE;
}

bool ck_heap_is_seen(void)
{
    static atomic_bool tried;
    if (!tried) {
        hook_sanitizer();
        heap_is_hidden = !program_allocates_through_us();
        tried = true;
    }
    return !heap_is_hidden;
}

bool ck_heap_find(uintptr_t address, struct ck_block *block)
{
    return !heap_is_hidden && ck_shadow_find(address, block);
}
