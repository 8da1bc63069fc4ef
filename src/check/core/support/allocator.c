/* Small blocks are cut from chunks that are never unmapped, and wait on a stack for each size. A
 * large one is a mapping of its own. System calls are made directly, since the shim would report
 * them back to us. */
#include "check/core/support/allocator.h"

#include "base/numbers.h"

#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LEAST_BITS = 6,
    SMALL_BITS = 14,
    /* Up to this size one freed mapping of each size is kept, since fresh pages are slow. */
    KEPT_BITS = 25,
    STEP_BITS = 2, /* four small sizes to each doubling */
    CHUNK_BYTES = 64 << 10,
    /* The top of a stack is an address less its alignment, and a count of changes. The count makes
     * a thread try again if the same block has left and come back meanwhile. */
    ALIGNMENT_BITS = 4,
    CHANGE_BITS = 20,
};

struct header {
    alignas(max_align_t) size_t bytes; /* with the header */
    struct header *_Atomic next;
};

static _Atomic uint64_t stacks[((SMALL_BITS - LEAST_BITS) << STEP_BITS) + 1];
static struct header *_Atomic kept[KEPT_BITS + 1];

/* The system orders an unmapping before the next mapping of that address. This says so in C's
 * terms, for ThreadSanitizer, which does not see direct calls. */
static atomic_uint unmappings;

static unsigned bits_of(size_t value)
{
    return 64 - (unsigned)__builtin_clzll(value);
}

/* Rounds `bytes` up to the size of the stack's blocks. */
static _Atomic uint64_t *stack_for(size_t *bytes)
{
    size_t last = fy_max(*bytes, 1 << LEAST_BITS) - 1;
    unsigned shift = bits_of(last) - 1 - STEP_BITS;
    size_t steps = (last >> shift) + 1;
    *bytes = steps << shift;
    return &stacks[((shift + STEP_BITS) << STEP_BITS) + steps - ((LEAST_BITS + 1) << STEP_BITS)];
}

static struct header *block_of(uint64_t top)
{
    return (struct header *)(top >> CHANGE_BITS << ALIGNMENT_BITS); /* NOLINT(*-no-int-to-ptr) */
}

static uint64_t top_after(uint64_t top, const struct header *block)
{
    return (uintptr_t)block >> ALIGNMENT_BITS << CHANGE_BITS | (top + 1) % (1 << CHANGE_BITS);
}

static void push(_Atomic uint64_t *stack, struct header *first, struct header *last)
{
    uint64_t top = atomic_load_explicit(stack, memory_order_relaxed);
    do
        atomic_store_explicit(&last->next, block_of(top), memory_order_relaxed);
    while (!atomic_compare_exchange_weak(stack, &top, top_after(top, first)));
}

static struct header *pop(_Atomic uint64_t *stack)
{
    for (uint64_t top = *stack; block_of(top);) {
        struct header *next = atomic_load_explicit(&block_of(top)->next, memory_order_relaxed);
        if (atomic_compare_exchange_weak(stack, &top, top_after(top, next)))
            return block_of(top);
    }
    return NULL;
}

static struct header *map(size_t mapped_bytes, size_t block_bytes)
{
    int program_errno = errno;
    long address = syscall(SYS_mmap, NULL, mapped_bytes, (long)(PROT_READ | PROT_WRITE),
                           (long)(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE), -1L, 0L);
    errno = program_errno;
    if (address == -1)
        return NULL;
    (void)atomic_load_explicit(&unmappings, memory_order_acquire);
    struct header *block = (struct header *)address; /* NOLINT(performance-no-int-to-ptr) */
    block->bytes = block_bytes;
    return block;
}

static struct header *cut_chunk(_Atomic uint64_t *stack, size_t bytes)
{
    struct header *first = map(CHUNK_BYTES, bytes);
    if (!first)
        return NULL;
    struct header *last = first;
    for (size_t at = bytes; at + bytes <= CHUNK_BYTES; at += bytes) {
        struct header *block = first + at / sizeof *first;
        block->bytes = bytes;
        atomic_store_explicit(&last->next, block, memory_order_relaxed);
        last = block;
    }
    push(stack, first->next, last);
    return first;
}

static struct header *take_large(size_t bytes)
{
    unsigned bits = bits_of(bytes - 1);
    if (bits > KEPT_BITS)
        return map(bytes, bytes);
    struct header *block = atomic_exchange(&kept[bits], NULL);
    return block ? block : map((size_t)1 << bits, (size_t)1 << bits);
}

void *ck_allocator_take(size_t bytes)
{
    if (bytes > PTRDIFF_MAX)
        return NULL;
    bytes += sizeof(struct header);
    struct header *block;
    if (bytes > 1 << SMALL_BITS) {
        block = take_large(bytes);
    } else {
        _Atomic uint64_t *stack = stack_for(&bytes);
        block = pop(stack);
        block = block ? block : cut_chunk(stack, bytes);
    }
    return block ? block + 1 : NULL;
}

void ck_allocator_give(void *block)
{
    struct header *header = (struct header *)block - 1;
    size_t bytes = header->bytes;
    if (bytes <= 1 << SMALL_BITS) {
        push(stack_for(&bytes), header, header);
        return;
    }
    if (bytes <= 1 << KEPT_BITS)
        header = atomic_exchange(&kept[bits_of(bytes - 1)], header);
    if (!header)
        return;
    atomic_fetch_add_explicit(&unmappings, 1, memory_order_release);
    syscall(SYS_munmap, header, bytes);
}

size_t ck_allocator_capacity(const void *block)
{
    return ((const struct header *)block - 1)->bytes - sizeof(struct header);
}
