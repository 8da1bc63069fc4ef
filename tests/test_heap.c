/* The arenas' allocator against a plain array that says who owns each grain. The slabs are never
 * mapped, so the allocator would fault if it touched them. */
#include "lib/svm/heap.h"
#include "support.h"

#include <sys/mman.h>

enum { SLABS = 3, SLAB_BYTES = 1 << 20, SPACE = SLABS * SLAB_BYTES, SLOTS = 3000, STEPS = 60000 };

struct scene {
    struct fy_heap heap;
    char *space;
    bool owned[SPACE / FY_HEAP_GRAIN];
    struct slot {
        char *block;
        size_t size;
        bool retired;
    } slots[SLOTS];
    size_t live;
};

static struct scene *open_scene(void)
{
    struct scene *s = (struct scene *)allocate(sizeof *s);
    s->space = mmap(NULL, SPACE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(s->space, MAP_FAILED);
    for (size_t i = 0; i < SLABS; i++)
        OK(fy_heap_add_slab(&s->heap, s->space + i * SLAB_BYTES, SLAB_BYTES, NULL));
    return s;
}

/* Only if every extent has merged with its neighbours. */
static void close_empty_scene(struct scene *s)
{
    assert_int_equal(s->heap.block_bytes, 0);
    for (size_t i = 0; i <= SLABS; i++) {
        void *block;
        OK(fy_heap_alloc(&s->heap, SLAB_BYTES, 0, &block));
        assert_int_equal(block != NULL, i < SLABS);
    }
    fy_heap_finish(&s->heap);
    munmap(s->space, SPACE);
    free(s);
}

static void set_owned(struct scene *s, const struct slot *slot, bool owned)
{
    size_t offset = (size_t)(slot->block - s->space);
    assert_true(offset < SPACE && offset / SLAB_BYTES == (offset + slot->size - 1) / SLAB_BYTES);
    for (size_t at = offset; at < offset + slot->size; at += FY_HEAP_GRAIN) {
        if (s->owned[at / FY_HEAP_GRAIN] == owned)
            fail_msg("byte %zu has two owners", at);
        s->owned[at / FY_HEAP_GRAIN] = owned;
    }
}

static void fill(struct scene *s, struct slot *slot, struct random *random)
{
    slot->size = random_size(random, random_below(random, 20) ? 100 : 50000);
    size_t alignment = random_below(random, 8) ? 0 : (size_t)1 << random_below(random, 16);
    OK(fy_heap_alloc(&s->heap, slot->size, alignment, (void **)&slot->block));
    if (!slot->block)
        return;
    size_t natural = fy_clamp(slot->size & -slot->size, FY_HEAP_GRAIN, FY_PAGE_BYTES);
    assert_int_equal((uintptr_t)slot->block % (alignment ? alignment : natural), 0);
    set_owned(s, slot, true);
    s->live++;
}

/* One step from live to retired to vacant. */
static void age(struct scene *s, struct slot *slot)
{
    if (slot->size > 1)
        assert_false(fy_heap_retire(&s->heap, slot->block + slot->size - 1));
    assert_int_equal(fy_heap_retire(&s->heap, slot->block), !slot->retired);
    if (!slot->retired) {
        slot->retired = true;
        s->live--;
        return;
    }
    assert_true(fy_heap_vacate(&s->heap, slot->block) >= slot->size);
    assert_false(fy_heap_retire(&s->heap, slot->block));
    set_owned(s, slot, false);
    *slot = (struct slot){0};
}

static struct scene *churn(uint64_t seed)
{
    struct scene *s = open_scene();
    struct random random = random_start(seed);
    for (size_t step = 0; step < STEPS; step++) {
        struct slot *slot = &s->slots[random_below(&random, SLOTS)];
        if (slot->block)
            age(s, slot);
        else
            fill(s, slot, &random);
        assert_int_equal(s->heap.blocks, s->live);
        if (step % 256 == 0)
            assert_true(fy_heap_is_valid(&s->heap));
    }
    assert_true(s->live > SLOTS / 10);
    return s;
}

static void blocks_never_overlap_and_all_space_comes_back(void **state)
{
    (void)state;
    struct scene *s = churn(1);
    for (size_t i = 0; i < SLOTS; i++) {
        while (s->slots[i].block)
            age(s, &s->slots[i]);
    }
    close_empty_scene(s);
}

static void a_reset_frees_everything(void **state)
{
    (void)state;
    struct scene *s = churn(2);
    fy_heap_reset(&s->heap);
    assert_true(fy_heap_is_valid(&s->heap));
    for (size_t i = 0; i < SLOTS; i++)
        assert_false(fy_heap_retire(&s->heap, s->slots[i].block));
    close_empty_scene(s);
}

static void a_request_fits_the_slab_that_is_made_for_it(void **state)
{
    (void)state;
    struct scene *s = open_scene();
    struct random random = random_start(3);
    for (size_t i = 0; i < 2000; i++) {
        struct fy_heap heap = {0};
        size_t size = random_size(&random, 100000);
        size_t alignment = (size_t)1 << random_below(&random, 18);
        void *block;
        OK(fy_heap_add_slab(&heap, s->space + random_below(&random, 64) * FY_PAGE_BYTES,
                            fy_heap_slab_bytes_for(size, alignment), NULL));
        OK(fy_heap_alloc(&heap, size, alignment, &block));
        assert_non_null(block);
        fy_heap_finish(&heap);
    }
    close_empty_scene(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_never_overlap_and_all_space_comes_back),
        cmocka_unit_test(a_reset_frees_everything),
        cmocka_unit_test(a_request_fits_the_slab_that_is_made_for_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
