/* The model's sets of bytes and of ranges, against plain arrays. */
#include "check/core/support/bytes.h"
#include "check/core/support/ranges.h"
#include "support.h"

enum { ROUNDS = 5000, SPACE = 1024, RANGES = 64 };

static struct fy_region random_rect(struct random *random, bool has[SPACE])
{
    size_t origin[3] = {random_below(random, 20), random_below(random, 3), 0};
    size_t extent[3];
    for (size_t i = 0; i < 3; i++)
        extent[i] = 1 + random_below(random, 5);
    size_t row = extent[0] + random_below(random, 6);
    size_t slice = row * (extent[1] + random_below(random, 3));
    memset(has, 0, SPACE);
    for (size_t z = 0; z < extent[2]; z++) {
        for (size_t y = 0; y < extent[1]; y++)
            memset(has + z * slice + (origin[1] + y) * row + origin[0], true, extent[0]);
    }
    struct fy_region region;
    assert_int_equal(fy_region_check_rect(origin, extent, row, slice, &region), FY_RECT_VALID);
    return region;
}

static void rectangles_meet_where_their_bytes_do(void **state)
{
    (void)state;
    struct random random = random_start(1);
    for (int round = 0; round < ROUNDS; round++) {
        bool in_a[SPACE];
        bool in_b[SPACE];
        struct fy_region a = random_rect(&random, in_a);
        struct fy_region b = random_rect(&random, in_b);
        struct fy_span common = ck_regions_common(&a, &b);
        bool holds = ck_region_contains(&a, &b);
        for (size_t i = 0; i < SPACE; i++) {
            if (fy_span_is_empty(common) || i < common.end)
                assert_int_equal(in_a[i] && in_b[i], i >= common.begin && i < common.end);
            assert_true(!holds || in_a[i] || !in_b[i]);
        }
    }
}

static struct fy_span random_span(struct random *random, size_t longest)
{
    size_t begin = random_below(random, SPACE - longest);
    return (struct fy_span){begin, begin + 1 + random_below(random, longest)};
}

static void a_full_set_of_spans_errs_only_as_asked(void **state)
{
    (void)state;
    struct random random = random_start(2);
    for (int round = 0; round < ROUNDS / 50; round++) {
        enum ck_rounding rounding = round % 2 ? CK_ROUND_UP : CK_ROUND_DOWN;
        struct ck_spans set = {0};
        bool has[SPACE] = {false};
        for (int step = 0; step < 50; step++) {
            struct fy_span span = random_span(&random, 60);
            bool adds = random_below(&random, 3);
            (adds ? ck_spans_add : ck_spans_remove)(&set, span, rounding);
            ck_spans_check(&set);
            memset(has + span.begin, adds, span.end - span.begin);
            for (size_t i = 0; i < SPACE; i++) {
                bool found = !fy_span_is_empty(ck_spans_find(&set, (struct fy_span){i, i + 1}));
                if (step < CK_MAX_SPANS || has[i] == (rounding == CK_ROUND_UP))
                    assert_int_equal(found, has[i]);
            }
        }
    }
}

static void a_search_visits_each_range_that_meets_it_once(void **state)
{
    (void)state;
    struct random random = random_start(3);
    struct ck_ranges set = {0};
    struct ck_range ranges[RANGES] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        struct ck_range *changed = &ranges[random_below(&random, RANGES)];
        struct fy_span span = random_span(&random, 100);
        ck_ranges_remove(&set, changed);
        ck_ranges_add(&set, changed, span.begin, span.end);

        ck_ranges_check(&set);
        struct fy_span wanted = random_span(&random, 30);
        int expected[RANGES];
        for (size_t i = 0; i < RANGES; i++)
            expected[i] = ranges[i].serial &&
                          fy_spans_meet(wanted, (struct fy_span){ranges[i].begin, ranges[i].end});
        CK_EACH (ck_range, range, &set, wanted.begin, wanted.end) {
            expected[range - ranges]--;
            if (random_below(&random, 8) == 0)
                ck_ranges_remove(&set, range);
        }
        for (size_t i = 0; i < RANGES; i++)
            assert_int_equal(expected[i], 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rectangles_meet_where_their_bytes_do),
        cmocka_unit_test(a_full_set_of_spans_errs_only_as_asked),
        cmocka_unit_test(a_search_visits_each_range_that_meets_it_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
