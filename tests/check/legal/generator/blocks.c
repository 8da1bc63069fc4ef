/* Host memory of every origin, with neighbours around the rows that OpenCL gets. */
#include "generator.h"

#include <sys/mman.h>

static size_t whole_pages(size_t size)
{
    return (size + PAGE - 1) / PAGE * PAGE;
}

static enum block_kind choose_kind(enum purpose purpose, size_t size)
{
    enum block_kind kind = (enum block_kind)below(purpose == STORAGE ? STACK + 1 : SVM_BLOCK + 1);
    if ((kind == STACK && NOW->stack_used + size > STACK_SPACE) ||
        (kind == READ_ONLY_PAGES && purpose != SOURCE) || (kind == PINNED && NOW->gate) ||
        (kind == SVM_BLOCK && !driver.fine_svm))
        return one_in(2) ? HEAP : HEAP_PAGES;
    return kind;
}

/* On a queue that no episode's command is on. */
static void *pin(struct block *block, size_t size)
{
    block->pinned_buffer = BUFFER(CL_MEM_ALLOC_HOST_PTR, size, NULL);
    return clEnqueueMapBuffer(me->pinning_queue, block->pinned_buffer, CL_TRUE,
                              CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, NULL);
}

static void *allocate(struct block *block, size_t size)
{
    switch (block->kind) {
    case HEAP:
        return malloc(size);
    case HEAP_PAGES:
        return aligned_alloc(PAGE, whole_pages(size));
    case STACK:
        NOW->stack_used += size;
        return NOW->stack + NOW->stack_used - size;
    case PINNED:
        return pin(block, size);
    case SVM_BLOCK:
        return SVM(CL_MEM_SVM_FINE_GRAIN_BUFFER, size);
    default: {
        void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        return pages == MAP_FAILED ? NULL : pages;
    }
    }
}

struct block *new_block(enum purpose purpose, struct rows *rows)
{
    REQUIRE(NOW->block_count < MAX_BLOCKS);
    struct block *block = &NOW->blocks[NOW->block_count++];
    rows->offset = one_in(2) ? 0 : one_in(3) ? PAGE : below(200);
    size_t size = rows->offset + (rows->count - 1) * rows->pitch + rows->size;
    size += one_in(2) ? 0 : below(200);
    block->kind = choose_kind(purpose, size);
    block->stays = purpose == STORAGE || block->kind == PINNED || block->kind == SVM_BLOCK;
    enum access access = block->kind == READ_ONLY_PAGES ? LOADS : LOADS_AND_STORES;
    struct region *region = &block->region;
    *region = (struct region){.bytes = NOT_NULL(allocate(block, size)),
                              .expected = NOT_NULL(malloc(size)),
                              .size = size,
                              .access = access,
                              .lent = *rows,
                              .lent_access = purpose == SOURCE ? LOADS : NO_ACCESS,
                              .returned_access = purpose == STORAGE ? NO_ACCESS : access};
    randomise(region->expected, size);
    memcpy(region->bytes, region->expected, size);
    if (block->kind == READ_ONLY_PAGES)
        OK(mprotect(region->bytes, size, PROT_READ));
    trace("block of kind %d: %zu bytes at %p, with %zu rows of %zu from %zu", block->kind, size,
          (void *)region->bytes, rows->count, rows->size, rows->offset);
    return block;
}

static void free_block(struct block *block)
{
    struct region *region = &block->region;
    if (!region->bytes)
        return;
    if (block->kind == READ_ONLY_PAGES) /* it still is */
        REQUIRE(pread(me->file, region->bytes, 1, 0) < 0);
    if (block->kind == HEAP || block->kind == HEAP_PAGES)
        free(region->bytes);
    else if (block->kind == MAPPED_PAGES || block->kind == READ_ONLY_PAGES)
        OK(munmap(region->bytes, region->size));
    else if (block->kind == PINNED)
        OK(clReleaseMemObject(block->pinned_buffer));
    else if (block->kind == SVM_BLOCK)
        clSVMFree(ctx, region->bytes);
    free(region->expected);
    region->bytes = NULL;
}

void free_idle_blocks(void)
{
    for (struct block *each = NOW->blocks; each < NOW->blocks + NOW->block_count; each++) {
        if (!each->stays && have_ended(each->region.borrowers))
            free_block(each);
    }
}

void free_blocks(void)
{
    for (struct block *each = NOW->blocks; each < NOW->blocks + NOW->block_count; each++) {
        if (each->kind == PINNED) {
            OK(clEnqueueUnmapMemObject(me->pinning_queue, each->pinned_buffer, each->region.bytes,
                                       0, NULL, NULL));
            OK(clFinish(me->pinning_queue));
        }
    }
    begin_releases();
    for (int i = 0; i < NOW->block_count; i++)
        free_block(&NOW->blocks[i]);
    end_releases();
}
