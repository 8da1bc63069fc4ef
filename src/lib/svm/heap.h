/* The allocator inside an arena. It makes no OpenCL calls and takes no locks, and it never touches
 * the memory that it manages, which may be unmapped or in use by a kernel.
 *
 * A slab is cut into extents of whole pages. An extent is vacant, or has blocks of one size: many
 * small ones, or one large. No two vacant extents touch. A block is live, then retired (freed, but
 * not yet reusable), then vacant. */
#ifndef FY_HEAP_H
#define FY_HEAP_H

#include "base/numbers.h"

#include <clferry/base.h>
#include <sys/queue.h>

enum { FY_HEAP_GRAIN = 16, FY_HEAP_SMALL_BYTES = 2048, FY_HEAP_VACANT_LISTS = 64 };

struct fy_slab {
    char *begin; /* on a page boundary */
    size_t bytes;
    void *allocation; /* the owner's handle */
    struct fy_slab *next;
    struct fy_extent *extent_at[]; /* by page; NULL deep inside a long extent */
};

LIST_HEAD(fy_extent_list, fy_extent);

/* All zeros is an empty heap. */
struct fy_heap {
    struct fy_slab *slabs;                                                /* the newest first */
    struct fy_extent_list vacant[FY_HEAP_VACANT_LISTS];                   /* by log2 of the pages */
    struct fy_extent_list with_room[FY_HEAP_SMALL_BYTES / FY_HEAP_GRAIN]; /* by block size */
    size_t slab_count, slab_bytes;
    size_t blocks, block_bytes, peak_block_bytes; /* live ones */
};

/* `begin` and `bytes` are whole pages. */
cl_int fy_heap_add_slab(struct fy_heap *heap, char *begin, size_t bytes, void *allocation);

/* The slabs' memory stays the owner's to free. */
void fy_heap_finish(struct fy_heap *heap);

/* The size of a slab in which that request is sure to fit. */
size_t fy_heap_slab_bytes_for(size_t size, size_t alignment);

/* `alignment` is zero or a power of two. Gives NULL if no slab has room. */
cl_int fy_heap_alloc(struct fy_heap *heap, size_t size, size_t alignment, void **out);

/* False if it is not the start of a live block. */
bool fy_heap_retire(struct fy_heap *heap, const void *block);

/* Makes a retired block vacant, and returns its size. */
size_t fy_heap_vacate(struct fy_heap *heap, const void *block);

/* Makes every block vacant. */
void fy_heap_reset(struct fy_heap *heap);

struct fy_slab *fy_heap_slab_of(const struct fy_heap *heap, const void *address);

/* Checks every invariant, for tests. */
bool fy_heap_is_valid(const struct fy_heap *heap);

#endif
