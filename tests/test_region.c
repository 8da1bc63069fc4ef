/* Regions, size classes and claims, against brute force. */
#include "base/claims.h"
#include "base/region.h"
#include "base/size_class.h"
#include "support.h"

enum { ROUNDS = 2000, SPACE = 1 << 16 };

struct sample {
    size_t origin[3], extent[3], row_pitch, slice_pitch;
    struct fy_region region;
};

static struct sample random_sample(struct random *random, const size_t extent[3])
{
    struct sample sample = {.extent = {extent[0], extent[1], extent[2]}};
    sample.row_pitch = extent[0] + random_below(random, 3);
    sample.slice_pitch = sample.row_pitch * (extent[1] + random_below(random, 2));
    for (size_t i = 0; i < 3; i++)
        sample.origin[i] = random_below(random, 4);
    assert_int_equal(fy_region_check_rect(sample.origin, extent, sample.row_pitch,
                                          sample.slice_pitch, &sample.region),
                     FY_RECT_VALID);
    return sample;
}

static size_t address_of(const struct sample *sample, size_t position)
{
    size_t x = position % sample->extent[0];
    size_t y = position / sample->extent[0] % sample->extent[1];
    size_t z = position / sample->extent[0] / sample->extent[1];
    return (sample->origin[2] + z) * sample->slice_pitch +
           (sample->origin[1] + y) * sample->row_pitch + sample->origin[0] + x;
}

static void random_extent(struct random *random, size_t extent[3])
{
    for (size_t i = 0; i < 3; i++)
        extent[i] = 1 + random_below(random, 7);
}

static void boxes_tile_a_region_in_order(void **state)
{
    (void)state;
    struct random random = random_start(1);
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t extent[3];
        random_extent(&random, extent);
        struct sample sample = random_sample(&random, extent);
        size_t bytes = extent[0] * extent[1] * extent[2];
        assert_int_equal(fy_region_bytes(&sample.region), bytes);
        assert_int_equal(sample.region.offset + fy_region_span(&sample.region),
                         address_of(&sample, bytes - 1) + 1);
        for (size_t position = 0; position < bytes;) {
            size_t limit = 1 + random_below(&random, bytes - position);
            struct fy_region box = fy_region_box(&sample.region, position, limit);
            struct sample inner = {
                {box.offset}, {box.width, box.height, box.depth}, box.row_pitch, box.slice_pitch};
            assert_in_range(fy_region_bytes(&box), 1, limit);
            for (size_t i = 0; i < fy_region_bytes(&box); i++)
                assert_int_equal(address_of(&inner, i), address_of(&sample, position++));
        }
    }
}

static void copies_touch_only_their_bytes(void **state)
{
    (void)state;
    struct random random = random_start(2);
    unsigned char *source = new_pattern(SPACE, 1);
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t extent[3];
        random_extent(&random, extent);
        bool long_rows = round % 8 == 0;
        if (long_rows)
            extent[0] = FY_PAGE_BYTES + random_below(&random, 99), extent[1] = extent[2] = 1;
        struct sample to = random_sample(&random, extent);
        struct sample from = random_sample(&random, extent);
        size_t bytes = fy_region_bytes(&to.region);
        size_t first = random_below(&random, long_rows ? 9 : bytes);
        unsigned char *got = allocate(SPACE);
        unsigned char *wanted = allocate(SPACE);
        for (size_t i = first; i < bytes; i++)
            wanted[address_of(&to, i)] = source[address_of(&from, i)];
        fy_region_copy((struct fy_cursor){(char *)got, to.region, first},
                       (struct fy_cursor){(char *)source, from.region, first}, bytes - first, true);
        assert_same_bytes(got, wanted, SPACE);
        free(got);
        free(wanted);
    }
    free(source);
}

static void each_fault_of_a_rectangle_has_its_verdict(void **state)
{
    (void)state;
    static const struct {
        size_t origin[3], extent[3], row_pitch, slice_pitch;
        enum fy_rect_verdict verdict;
    } cases[] = {
        {{0}, {2, 2, 2}, 0, 0, FY_RECT_VALID},
        {{0}, {2, 2, 2}, 4, 9, FY_RECT_DISPUTED},
        {{0}, {2, 2, 1}, 4, 4, FY_RECT_DISPUTED},
        {{0}, {2, 2, 2}, 4, 4, FY_RECT_DISPUTED_OVERLAP},
        {{0}, {2, 0, 2}, 0, 0, FY_RECT_EMPTY},
        {{0}, {2, 2, 2}, 1, 0, FY_RECT_SHORT_ROW_PITCH},
        {{0}, {2, 2, 2}, 4, 7, FY_RECT_SHORT_SLICE_PITCH},
        {{SIZE_MAX, 0, 0}, {2, 2, 2}, 0, 0, FY_RECT_OVERFLOW},
        {{0, SIZE_MAX / 2, 0}, {2, 2, 2}, 4, 0, FY_RECT_OVERFLOW},
        {{0}, {2, 2, 2}, SIZE_MAX / 2 + 1, 0, FY_RECT_OVERFLOW},
        {{0}, {2, 2, 2}, 2, SIZE_MAX - 1, FY_RECT_OVERFLOW},
    };
    struct fy_region region;
    for (size_t i = 0; i < FY_COUNT(cases); i++)
        assert_int_equal(fy_region_check_rect(cases[i].origin, cases[i].extent, cases[i].row_pitch,
                                              cases[i].slice_pitch, &region),
                         cases[i].verdict);
    assert_int_equal(fy_region_check_rect(NULL, cases[0].extent, 0, 0, &region), FY_RECT_EMPTY);
}

static void size_classes_are_tight_and_distinct(void **state)
{
    (void)state;
    struct random random = random_start(3);
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t size = FY_PAGE_BYTES + random_size(&random, FY_LARGEST_CLASS_BYTES - FY_PAGE_BYTES);
        struct fy_size_class class = fy_size_class_of(size);
        assert_in_range(class.bytes, size, size + size / 4);
        assert_in_range(class.index, 0, FY_SIZE_CLASSES - 2);
        assert_int_equal(fy_size_class_of(class.bytes).index, class.index);
        assert_int_equal(fy_size_class_of(class.bytes + 1).index, class.index + 1);
    }
}

static void claims_may_touch_but_not_overlap(void **state)
{
    (void)state;
    static char memory[30];
    struct fy_claims claims = {.lock = PTHREAD_RWLOCK_INITIALIZER};
    struct fy_claim middle = {memory + 10, 10, &claims, memory, "in the middle"};
    struct fy_claim before = {memory, 10};
    struct fy_claim across = {memory + 19, 5};
    OK(fy_claims_add(&claims, &middle));
    OK(fy_claims_add(&claims, &before));
    FAILS(fy_claims_add(&claims, &across), CL_INVALID_OPERATION, "in the middle");
    assert_ptr_equal(fy_claims_covering(&claims, memory + 12, 8).tag, memory);
    assert_null(fy_claims_covering(&claims, memory + 12, 9).tag);
    assert_null(fy_claims_covering(&claims, memory + 2, 8).tag);
    assert_ptr_equal(fy_claims_find(&claims, memory + 10, &claims), &middle);
    assert_null(fy_claims_find(&claims, memory + 11, &claims));
    fy_claims_remove(&claims, &middle);
    OK(fy_claims_add(&claims, &across));
    fy_claims_remove(&claims, &across);
    fy_claims_remove(&claims, &before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(boxes_tile_a_region_in_order),
        cmocka_unit_test(copies_touch_only_their_bytes),
        cmocka_unit_test(each_fault_of_a_rectangle_has_its_verdict),
        cmocka_unit_test(size_classes_are_tight_and_distinct),
        cmocka_unit_test(claims_may_touch_but_not_overlap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
