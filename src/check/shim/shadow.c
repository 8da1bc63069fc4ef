/* Blocks are filed by size into levels. A level divides addresses into granules no larger than its
 * smallest block, so at most one block begins in each, and has a slot per granule. Adding or
 * removing a block is one store. Finding one looks back through about 32 slots a level.
 *
 * Blocks under 128 bytes have a one-byte slot per 16 bytes. Those at odd multiples of 8, which
 * glibc never returns, have a plane of their own that otherwise stays unmapped.
 *
 * Slots lie in leaves, one per level and region of 64 MiB, mapped on first use and never unmapped.
 * The shadow of a heap takes a sixteenth of it for each of the two lowest levels, and next to
 * nothing for blocks of 4 KiB and more. Slots need no ordering of their own: an address passes
 * between threads only through the allocator or the program, which order it. */
#include "check/shim/shadow.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    ADDRESS_BITS = 48,
    ZONE_BITS = 36,
    REGION_BITS = 26,
    ALIGNMENT_BITS = 3,
    TINY_BITS = 4,
    TINY_LIMIT = 128,
    TINY_MARKED = 128,
    PLANES = 2,
    LEVELS = 5,
    /* A wide slot has, from its lowest bit: flags, the offset in the granule, the size. */
    FLAG_BITS = 2,
    SIZE_SHIFT = FLAG_BITS + REGION_BITS - ALIGNMENT_BITS,
};

static const unsigned granule_bits[LEVELS] = {7, 12, 17, 22, REGION_BITS};

typedef _Atomic uint8_t tiny_slot;
typedef _Atomic uint64_t wide_slot;

struct region {
    void *_Atomic planes[PLANES];
    void *_Atomic levels[LEVELS];
};

static void *_Atomic zones[1 << (ADDRESS_BITS - ZONE_BITS)];
static atomic_size_t largest_size; /* ever seen in the top level, which has no other bound */

#define LOAD(slot) atomic_load_explicit(slot, memory_order_relaxed)
#define STORE(slot, value) atomic_store_explicit(slot, value, memory_order_relaxed)
#define HOT static inline __attribute__((always_inline))

HOT uintptr_t low_bits(uintptr_t value, unsigned count)
{
    return value & (((uintptr_t)1 << count) - 1);
}

/* By system call, since an interposed mmap may allocate. */
__attribute__((cold, noinline)) static void *map_table(void *_Atomic *entry, size_t size)
{
    int saved_errno = errno;
    void *table = (void *)syscall(SYS_mmap, NULL, size, (long)(PROT_READ | PROT_WRITE),
                                  (long)(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE), -1L, 0L);
    if (table != MAP_FAILED) {
        syscall(SYS_madvise, table, size, (long)MADV_NOHUGEPAGE);
        if (!atomic_compare_exchange_strong(entry, &(void *){NULL}, table))
            syscall(SYS_munmap, table, size);
    }
    errno = saved_errno;
    return *entry;
}

HOT void *follow(void *_Atomic *entry, size_t size, bool create)
{
    void *table = LOAD(entry);
    return table || !create ? table : map_table(entry, size);
}

HOT struct region *region_of(uintptr_t address, bool create)
{
    if (address >> ADDRESS_BITS)
        return NULL;
    struct region *zone =
        follow(&zones[address >> ZONE_BITS], sizeof *zone << (ZONE_BITS - REGION_BITS), create);
    return zone ? &zone[low_bits(address, ZONE_BITS) >> REGION_BITS] : NULL;
}

HOT tiny_slot *tiny_slot_of(struct region *region, uintptr_t address, bool create)
{
    tiny_slot *leaf = follow(&region->planes[(address >> ALIGNMENT_BITS) % PLANES],
                             sizeof *leaf << (REGION_BITS - TINY_BITS), create);
    return leaf ? &leaf[low_bits(address, REGION_BITS) >> TINY_BITS] : NULL;
}

HOT wide_slot *wide_slot_of(struct region *region, unsigned level, uintptr_t address, bool create)
{
    unsigned bits = granule_bits[level];
    wide_slot *leaf = follow(&region->levels[level], sizeof *leaf << (REGION_BITS - bits), create);
    return leaf ? &leaf[low_bits(address, REGION_BITS) >> bits] : NULL;
}

HOT uintptr_t offset_in_granule(uint64_t value)
{
    return low_bits(value, SIZE_SHIFT) >> FLAG_BITS << ALIGNMENT_BITS;
}

static bool add_wide(struct region *region, uintptr_t begin, struct ck_record record)
{
    if ((uint64_t)record.size >> (64 - SIZE_SHIFT))
        return false;
    unsigned level = 0;
    while (level + 1 < LEVELS && record.size >> granule_bits[level + 1])
        level++;
    wide_slot *slot = wide_slot_of(region, level, begin, true);
    if (!slot)
        return false;
    if (level + 1 == LEVELS) {
        size_t largest = largest_size;
        while (largest < record.size &&
               !atomic_compare_exchange_weak(&largest_size, &largest, record.size)) {
        }
    }
    uint64_t offset = low_bits(begin, granule_bits[level]) >> ALIGNMENT_BITS;
    STORE(slot, (uint64_t)record.size << SIZE_SHIFT | offset << FLAG_BITS | record.flags);
    return true;
}

bool ck_shadow_add(uintptr_t begin, struct ck_record record)
{
    if (record.size == 0 || low_bits(begin, ALIGNMENT_BITS))
        return false;
    struct region *region = region_of(begin, true);
    if (!region)
        return false;
    if (record.size >= TINY_LIMIT || (record.flags & CK_OWN_PAGES))
        return add_wide(region, begin, record);
    tiny_slot *slot = tiny_slot_of(region, begin, true);
    if (slot)
        STORE(slot, record.size | (record.flags ? TINY_MARKED : 0));
    return slot;
}

enum action { GET, MARK, REMOVE, REMOVE_UNMARKED };

HOT bool removes(enum action action, struct ck_record record)
{
    return action == REMOVE || (action == REMOVE_UNMARKED && !(record.flags & CK_MARKED));
}

/* Marking compares and swaps, so that it cannot bring back a block that is being freed. */
HOT struct ck_record act_on(uintptr_t begin, enum action action)
{
    struct region *region = region_of(begin, false);
    if (!region || low_bits(begin, ALIGNMENT_BITS))
        return (struct ck_record){0};
    tiny_slot *tiny = tiny_slot_of(region, begin, false);
    uint8_t byte = tiny ? LOAD(tiny) : 0;
    if (byte) {
        struct ck_record record = {byte % TINY_LIMIT, byte & TINY_MARKED ? CK_MARKED : 0};
        if (action == MARK)
            atomic_compare_exchange_strong(tiny, &byte, byte | TINY_MARKED);
        if (removes(action, record))
            STORE(tiny, 0);
        return record;
    }
#pragma GCC unroll 5
    for (unsigned level = 0; level < LEVELS; level++) {
        wide_slot *wide = wide_slot_of(region, level, begin, false);
        uint64_t value = wide ? LOAD(wide) : 0;
        if (!value || offset_in_granule(value) != low_bits(begin, granule_bits[level]))
            continue;
        struct ck_record record = {value >> SIZE_SHIFT, low_bits(value, FLAG_BITS)};
        if (action == MARK)
            atomic_compare_exchange_strong(wide, &value, value | CK_MARKED);
        if (removes(action, record))
            STORE(wide, 0);
        return record;
    }
    return (struct ck_record){0};
}

struct ck_record ck_shadow_get(uintptr_t begin)
{
    return act_on(begin, GET);
}

struct ck_record ck_shadow_remove(uintptr_t begin)
{
    return act_on(begin, REMOVE);
}

struct ck_record ck_shadow_remove_unmarked(uintptr_t begin)
{
    return act_on(begin, REMOVE_UNMARKED);
}

void ck_shadow_mark(const struct ck_block *block)
{
    act_on(block->begin, MARK);
}

/* Live blocks never overlap. But code that is bound straight to libc (RTLD_DEEPBIND) frees unseen,
 * and what it leaves must not make a later block look short: the one that ends last wins. */
HOT void consider(struct ck_block candidate, uintptr_t address, struct ck_block *best)
{
    if (address - candidate.begin < candidate.size &&
        candidate.begin + candidate.size > best->begin + best->size)
        *best = candidate;
}

static void search_tiny(uintptr_t address, struct ck_block *best)
{
    const uintptr_t step = 1 << ALIGNMENT_BITS;
    uintptr_t begin = address - address % step;
    for (unsigned i = 0; i <= TINY_LIMIT / step; i++, begin -= step) {
        struct region *region = region_of(begin, false);
        tiny_slot *slot = region ? tiny_slot_of(region, begin, false) : NULL;
        if (slot)
            consider((struct ck_block){begin, LOAD(slot) % TINY_LIMIT}, address, best);
    }
}

static void search_level(unsigned level, uintptr_t address, struct ck_block *best)
{
    unsigned bits = granule_bits[level];
    size_t reach = level + 1 < LEVELS ? (size_t)1 << granule_bits[level + 1] : largest_size;
    uintptr_t granule = (address > reach ? address - reach : 0) >> bits;
    while (granule <= address >> bits) {
        uintptr_t region_last = (granule << bits) | low_bits(UINTPTR_MAX, REGION_BITS);
        uintptr_t last = (region_last < address ? region_last : address) >> bits;
        struct region *region = region_of(granule << bits, false);
        wide_slot *slot = region ? wide_slot_of(region, level, granule << bits, false) : NULL;
        for (; slot && granule <= last; granule++, slot++) {
            uint64_t value = LOAD(slot);
            if (value)
                consider((struct ck_block){(granule << bits) + offset_in_granule(value),
                                           value >> SIZE_SHIFT, value & CK_OWN_PAGES},
                         address, best);
        }
        granule = last + 1;
    }
}

bool ck_shadow_find(uintptr_t address, struct ck_block *block)
{
    struct ck_block best = {0};
    search_tiny(address, &best);
    for (unsigned level = 0; level < LEVELS; level++)
        search_level(level, address, &best);
    if (best.size)
        *block = best;
    return best.size;
}
