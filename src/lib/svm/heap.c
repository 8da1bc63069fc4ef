#include "lib/svm/heap.h"

#include "base/error.h"

#include <stdlib.h>

enum { BIN_PAGES = 4, BITMAP_WORDS = BIN_PAGES * FY_PAGE_BYTES / FY_HEAP_GRAIN / 64 };

struct fy_extent {
    struct fy_slab *slab;
    size_t first_page, pages;
    size_t block_bytes; /* zero: vacant */
    unsigned capacity, taken_count;
    unsigned full_words; /* of `taken`, at its start */
    LIST_ENTRY(fy_extent) entry;
    uint64_t taken[BITMAP_WORDS]; /* live or retired */
    uint64_t retired[BITMAP_WORDS];
};

static char *begin_of(const struct fy_extent *extent)
{
    return extent->slab->begin + extent->first_page * FY_PAGE_BYTES;
}

static size_t list_for(size_t pages)
{
    return 63 - (size_t)__builtin_clzll(pages);
}

static struct fy_extent_list *bins_for(struct fy_heap *heap, size_t block_bytes)
{
    return &heap->with_room[block_bytes / FY_HEAP_GRAIN - 1];
}

/* Only pages where a block may start, and the last, which a neighbour looks at. */
static void index_pages(const struct fy_extent *extent, struct fy_extent *value)
{
    struct fy_extent **pages = extent->slab->extent_at + extent->first_page;
    for (size_t i = 0; i < fy_min(extent->pages, BIN_PAGES); i++)
        pages[i] = value;
    pages[extent->pages - 1] = value;
}

static void add_vacant(struct fy_heap *heap, struct fy_extent *extent, struct fy_slab *slab,
                       size_t first_page, size_t pages)
{
    *extent = (struct fy_extent){slab, first_page, pages};
    index_pages(extent, extent);
    LIST_INSERT_HEAD(&heap->vacant[list_for(pages)], extent, entry);
}

/* An extent is on a list exactly while it is vacant or has room. */
static void withdraw(struct fy_extent *extent)
{
    if (!extent->block_bytes || extent->taken_count < extent->capacity)
        LIST_REMOVE(extent, entry);
    index_pages(extent, NULL);
}

cl_int fy_heap_add_slab(struct fy_heap *heap, char *begin, size_t bytes, void *allocation)
{
    size_t pages = bytes / FY_PAGE_BYTES;
    struct fy_slab *slab = calloc(1, sizeof *slab + pages * sizeof(struct fy_extent *));
    struct fy_extent *extent = malloc(sizeof *extent);
    if (!slab || !extent) {
        free(slab);
        free(extent);
        return FY_OUT_OF_MEMORY();
    }
    slab->begin = begin;
    slab->bytes = bytes;
    slab->allocation = allocation;
    slab->next = heap->slabs;
    heap->slabs = slab;
    heap->slab_count++;
    heap->slab_bytes += bytes;
    add_vacant(heap, extent, slab, 0, pages);
    return CL_SUCCESS;
}

void fy_heap_reset(struct fy_heap *heap)
{
    for (struct fy_slab *slab = heap->slabs; slab; slab = slab->next) {
        size_t pages = slab->bytes / FY_PAGE_BYTES;
        struct fy_extent *first = slab->extent_at[0];
        withdraw(first);
        for (size_t page = first->pages; page < pages;) {
            struct fy_extent *extent = slab->extent_at[page];
            page += extent->pages;
            withdraw(extent);
            free(extent);
        }
        add_vacant(heap, first, slab, 0, pages);
    }
    heap->blocks = heap->block_bytes = 0;
}

void fy_heap_finish(struct fy_heap *heap)
{
    fy_heap_reset(heap);
    for (struct fy_slab *slab = heap->slabs, *next; slab; slab = next) {
        next = slab->next;
        free(slab->extent_at[0]);
        free(slab);
    }
    *heap = (struct fy_heap){0};
}

/* Small blocks lie at multiples of their size from a page boundary, which aligns them. */
static size_t block_bytes_for(size_t size, size_t alignment)
{
    size_t step = fy_max(alignment, FY_HEAP_GRAIN);
    size_t small = (size + step - 1) & ~(step - 1);
    return small <= FY_HEAP_SMALL_BYTES ? small : fy_round_up(size, FY_PAGE_BYTES);
}

static size_t pages_for(size_t block_bytes)
{
    return block_bytes <= FY_HEAP_SMALL_BYTES ? BIN_PAGES : block_bytes / FY_PAGE_BYTES;
}

size_t fy_heap_slab_bytes_for(size_t size, size_t alignment)
{
    return (pages_for(block_bytes_for(size, alignment)) - 1) * FY_PAGE_BYTES +
           fy_max(alignment, FY_PAGE_BYTES);
}

static size_t pages_to_skip(const struct fy_extent *extent, size_t alignment)
{
    return (-(uintptr_t)begin_of(extent) & (fy_max(alignment, 1) - 1)) / FY_PAGE_BYTES;
}

static struct fy_extent *find_vacant(const struct fy_heap *heap, size_t pages, size_t alignment)
{
    for (size_t list = list_for(pages); list < FY_HEAP_VACANT_LISTS; list++) {
        struct fy_extent *extent;
        LIST_FOREACH (extent, &heap->vacant[list], entry) {
            if (fy_fits(pages_to_skip(extent, alignment), pages, extent->pages))
                return extent;
        }
    }
    return NULL;
}

static cl_int open_extent(struct fy_heap *heap, size_t block_bytes, size_t alignment,
                          struct fy_extent **out)
{
    size_t pages = pages_for(block_bytes);
    struct fy_extent *extent = *out = find_vacant(heap, pages, alignment);
    if (!extent)
        return CL_SUCCESS;
    size_t skipped = pages_to_skip(extent, alignment);
    size_t left = extent->pages - skipped - pages;
    struct fy_extent *before = skipped ? malloc(sizeof *before) : NULL;
    struct fy_extent *after = left ? malloc(sizeof *after) : NULL;
    if ((skipped && !before) || (left && !after)) {
        free(before);
        free(after);
        return FY_OUT_OF_MEMORY();
    }
    withdraw(extent);
    if (before)
        add_vacant(heap, before, extent->slab, extent->first_page, skipped);
    extent->first_page += skipped;
    if (after)
        add_vacant(heap, after, extent->slab, extent->first_page + pages, left);
    extent->pages = pages;
    extent->block_bytes = block_bytes;
    extent->capacity = (unsigned)(pages * FY_PAGE_BYTES / block_bytes);
    index_pages(extent, extent);
    if (extent->capacity > 1)
        LIST_INSERT_HEAD(bins_for(heap, block_bytes), extent, entry);
    return CL_SUCCESS;
}

cl_int fy_heap_alloc(struct fy_heap *heap, size_t size, size_t alignment, void **out)
{
    size_t bytes = block_bytes_for(size, alignment);
    struct fy_extent *extent =
        bytes <= FY_HEAP_SMALL_BYTES ? LIST_FIRST(bins_for(heap, bytes)) : NULL;
    if (!extent)
        FY_TRY(open_extent(heap, bytes, alignment, &extent));
    *out = NULL;
    if (!extent)
        return CL_SUCCESS;

    while (extent->taken[extent->full_words] == UINT64_MAX)
        extent->full_words++;
    size_t word = extent->full_words;
    size_t bit = (size_t)__builtin_ctzll(~extent->taken[word]);
    extent->taken[word] |= (uint64_t)1 << bit;
    if (++extent->taken_count == extent->capacity && extent->capacity > 1)
        LIST_REMOVE(extent, entry);
    heap->blocks++;
    heap->block_bytes += bytes;
    heap->peak_block_bytes = fy_max(heap->peak_block_bytes, heap->block_bytes);
    *out = begin_of(extent) + (64 * word + bit) * bytes;
    return CL_SUCCESS;
}

struct fy_slab *fy_heap_slab_of(const struct fy_heap *heap, const void *address)
{
    struct fy_slab *slab = heap->slabs;
    while (slab && (uintptr_t)address - (uintptr_t)slab->begin >= slab->bytes)
        slab = slab->next;
    return slab;
}

struct place {
    struct fy_extent *extent; /* NULL: no block can start there */
    unsigned word;
    uint64_t mask;
};

static struct place place_of(const struct fy_heap *heap, const char *block)
{
    const struct fy_slab *slab = fy_heap_slab_of(heap, block);
    struct fy_extent *extent = slab ? slab->extent_at[(block - slab->begin) / FY_PAGE_BYTES] : NULL;
    if (!extent || !extent->block_bytes || (block - begin_of(extent)) % extent->block_bytes != 0)
        return (struct place){0};
    unsigned index = (unsigned)((block - begin_of(extent)) / extent->block_bytes);
    return (struct place){extent, index / 64, (uint64_t)1 << index % 64};
}

bool fy_heap_retire(struct fy_heap *heap, const void *block)
{
    struct place place = place_of(heap, block);
    struct fy_extent *extent = place.extent;
    if (!extent || !(extent->taken[place.word] & ~extent->retired[place.word] & place.mask))
        return false;
    extent->retired[place.word] |= place.mask;
    heap->blocks--;
    heap->block_bytes -= extent->block_bytes;
    return true;
}

/* Removes the extent at that page if it is vacant, and returns the pages that it had. */
static size_t absorb(struct fy_slab *slab, size_t page)
{
    struct fy_extent *extent = page < slab->bytes / FY_PAGE_BYTES ? slab->extent_at[page] : NULL;
    if (!extent || extent->block_bytes)
        return 0;
    size_t pages = extent->pages;
    withdraw(extent);
    free(extent);
    return pages;
}

size_t fy_heap_vacate(struct fy_heap *heap, const void *block)
{
    struct place place = place_of(heap, block);
    struct fy_extent *extent = place.extent;
    if (!extent)
        return 0;
    size_t bytes = extent->block_bytes;
    if (extent->taken_count == 1) {
        withdraw(extent);
        size_t before = extent->first_page ? absorb(extent->slab, extent->first_page - 1) : 0;
        size_t after = absorb(extent->slab, extent->first_page + extent->pages);
        add_vacant(heap, extent, extent->slab, extent->first_page - before,
                   before + extent->pages + after);
        return bytes;
    }
    extent->taken[place.word] &= ~place.mask;
    extent->retired[place.word] &= ~place.mask;
    extent->full_words = (unsigned)fy_min(extent->full_words, place.word);
    if (extent->taken_count-- == extent->capacity)
        LIST_INSERT_HEAD(bins_for(heap, bytes), extent, entry);
    return bytes;
}

static size_t count_bits(const uint64_t *bitmap)
{
    size_t count = 0;
    for (size_t i = 0; i < BITMAP_WORDS; i++)
        count += (size_t)__builtin_popcountll(bitmap[i]);
    return count;
}

static size_t count_listed(const struct fy_extent_list *lists, size_t list_count)
{
    size_t count = 0;
    for (size_t i = 0; i < list_count; i++) {
        const struct fy_extent *extent;
        LIST_FOREACH (extent, &lists[i], entry)
            count++;
    }
    return count;
}

bool fy_heap_is_valid(const struct fy_heap *heap)
{
    size_t vacant = 0;
    size_t with_room = 0;
    size_t live_bytes = 0;
    for (const struct fy_slab *slab = heap->slabs; slab; slab = slab->next) {
        size_t pages = slab->bytes / FY_PAGE_BYTES;
        bool follows_vacant = false;
        for (size_t page = 0; page < pages; page += slab->extent_at[page]->pages) {
            const struct fy_extent *extent = slab->extent_at[page];
            if (!extent || extent->first_page != page || !fy_fits(page, extent->pages, pages) ||
                slab->extent_at[page + extent->pages - 1] != extent ||
                count_bits(extent->taken) != extent->taken_count ||
                !extent->block_bytes != !extent->taken_count ||
                (follows_vacant && !extent->block_bytes))
                return false;
            follows_vacant = !extent->block_bytes;
            vacant += follows_vacant;
            with_room += extent->taken_count < extent->capacity;
            live_bytes += (extent->taken_count - count_bits(extent->retired)) * extent->block_bytes;
        }
    }
    return live_bytes == heap->block_bytes &&
           vacant == count_listed(heap->vacant, FY_COUNT(heap->vacant)) &&
           with_room == count_listed(heap->with_room, FY_COUNT(heap->with_room));
}
