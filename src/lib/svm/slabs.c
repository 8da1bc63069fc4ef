/* Where each kind of arena gets its memory. */
#include "lib/svm/arena.h"

#include <sys/mman.h>

#define LARGEST_STEP_BYTES (256 * FY_MIB)

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer's names
void __asan_poison_memory_region(const volatile void *begin, size_t bytes) __attribute__((weak));
void __asan_unpoison_memory_region(const volatile void *begin, size_t bytes) __attribute__((weak));
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

/* No lock of ours would do, since the other thread may be the caller's own. */
void *fy_svm_alloc(const struct fy_driver *cl, const struct fy_quirks *quirks, cl_context context,
                   cl_svm_mem_flags grain, size_t bytes)
{
    enum { MOST_ATTEMPTS = 64 };
    void *memory = NULL;
    for (int left = quirks->refuses_concurrent_svm ? MOST_ATTEMPTS : 1; left && !memory; left--)
        memory = cl->clSVMAlloc(context, CL_MEM_READ_WRITE | grain, bytes, 0);
    return memory;
}

void fy_slabs_mark(const ferry_arena *arena, const void *begin, size_t bytes, bool usable)
{
    /* The other kinds are copied whole, with a memcpy that the sanitizer would report. */
    if (!__asan_poison_memory_region ||
        (arena->kind != FERRY_ARENA_FINE && arena->kind != FERRY_ARENA_SYSTEM))
        return;
    if (usable)
        __asan_unpoison_memory_region(begin, bytes);
    else
        __asan_poison_memory_region(begin, bytes);
}

static char *map_pages(size_t bytes, int protection)
{
    char *pages = mmap(NULL, bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

/* An offset arena grows in place, into address space that is set aside for it. */
cl_int fy_slabs_reserve(ferry_arena *arena)
{
    if (arena->kind != FERRY_ARENA_OFFSETS)
        return CL_SUCCESS;
    arena->max_bytes = fy_min(arena->max_bytes, arena->largest_slab_bytes);
    arena->base = map_pages(FY_PAGE_BYTES + arena->max_bytes, PROT_NONE);
    if (!arena->base || mprotect(arena->base, FY_PAGE_BYTES, PROT_READ | PROT_WRITE) != 0)
        return FY_FAIL(CL_OUT_OF_HOST_MEMORY,
                       "%s: the host cannot set aside %zu bytes of addresses; lower max_bytes",
                       arena->label, arena->max_bytes);
    return CL_SUCCESS;
}

static char *obtain(ferry_arena *arena, size_t bytes)
{
    if (arena->kind == FERRY_ARENA_SYSTEM)
        return map_pages(bytes, PROT_READ | PROT_WRITE);
    if (arena->kind == FERRY_ARENA_OFFSETS) {
        char *end = arena->base + FY_PAGE_BYTES + arena->heap.slab_bytes;
        /* Slabs are whole pages of the heap, and the system's may be larger. */
        size_t into_page = (uintptr_t)end % fy_page_bytes();
        return mprotect(end - into_page, into_page + bytes, PROT_READ | PROT_WRITE) == 0 ? end
                                                                                         : NULL;
    }
    /* A driver may refuse to align to a page, so there is a page to spare. */
    cl_svm_mem_flags grain = arena->kind == FERRY_ARENA_FINE ? CL_MEM_SVM_FINE_GRAIN_BUFFER : 0;
    return fy_svm_alloc(arena->cl, &arena->quirks, arena->context, grain, bytes + FY_PAGE_BYTES);
}

static void give_back(ferry_arena *arena, void *allocation, size_t bytes)
{
    if (arena->kind == FERRY_ARENA_SYSTEM)
        munmap(allocation, bytes);
    else if (arena->kind != FERRY_ARENA_OFFSETS)
        arena->cl->clSVMFree(arena->context, allocation);
}

cl_int fy_slabs_grow(ferry_arena *arena, size_t least_bytes)
{
    size_t total = arena->heap.slab_bytes;
    size_t room = fy_min(arena->max_bytes - total, arena->largest_slab_bytes);
    if (least_bytes > room)
        return FY_FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                       "%s: it needs a slab of %zu bytes beside its %zu, but %s allows only %zu",
                       arena->label, least_bytes, total,
                       room == arena->largest_slab_bytes ? "the device" : "its limit", room);
    size_t step = fy_max(arena->slab_bytes, fy_min(total / 2, LARGEST_STEP_BYTES));
    size_t bytes = fy_clamp(fy_round_up(fy_min(step, room), FY_PAGE_BYTES), least_bytes, room);
    char *allocation = obtain(arena, bytes);
    if (!allocation && bytes > least_bytes)
        allocation = obtain(arena, bytes = least_bytes);
    if (!allocation)
        return FY_FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                       "%s: a slab of %zu bytes was refused; it has %zu", arena->label, bytes,
                       total);

    char *begin = allocation + (-(uintptr_t)allocation & (FY_PAGE_BYTES - 1));
    cl_int status = fy_access_include(arena, begin, bytes);
    fy_lock_heap(arena);
    if (status == CL_SUCCESS)
        status = fy_heap_add_slab(&arena->heap, begin, bytes, allocation);
    fy_slabs_mark(arena, begin, bytes, status != CL_SUCCESS);
    fy_unlock_heap(arena);
    if (status != CL_SUCCESS) {
        fy_access_exclude(arena, begin);
        give_back(arena, allocation, bytes);
    }
    return status;
}

cl_int fy_slabs_cover(ferry_arena *arena)
{
    size_t bytes = FY_PAGE_BYTES + arena->heap.slab_bytes;
    if (arena->buffer_bytes == bytes)
        return CL_SUCCESS;
    FY_TRY(ferry_buffer_destroy(arena->buffer));
    arena->buffer = NULL;
    arena->buffer_bytes = 0;
    FY_TRY(ferry_buffer_adopt(arena->base, bytes, &(ferry_buffer_params){.name = arena->label},
                              &arena->buffer));
    arena->buffer_bytes = bytes;
    return CL_SUCCESS;
}

void fy_slabs_finish(ferry_arena *arena)
{
    for (const struct fy_slab *slab = arena->heap.slabs; slab; slab = slab->next) {
        fy_slabs_mark(arena, slab->begin, slab->bytes, true);
        give_back(arena, slab->allocation, slab->bytes);
    }
    fy_heap_finish(&arena->heap);
    if (arena->base)
        munmap(arena->base, FY_PAGE_BYTES + arena->max_bytes);
}
