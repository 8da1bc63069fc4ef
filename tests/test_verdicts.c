#include "lib/transfer/verdicts.h"
#include "support.h"

/* Returns how many of the transfers were bounced. */
static size_t transfer(struct fy_verdict *verdict, size_t count, uint64_t plain_ns,
                       uint64_t bounced_ns)
{
    size_t bounced = 0;
    for (size_t i = 0; i < count; i++) {
        enum fy_plan plan = fy_verdict_plan(verdict, FY_MIB);
        bool is_bounced = plan == FY_PLAN_TIME_BOUNCE || plan == FY_PLAN_BOUNCE;
        /* Every fifth is an outlier. */
        fy_verdict_learn(verdict, plan, FY_MIB,
                         (is_bounced ? bounced_ns : plain_ns) * (i % 5 ? 1 : 50));
        bounced += is_bounced;
    }
    return bounced;
}

static void a_clear_gain_is_kept_once_it_can_be_repaid(void **state)
{
    (void)state;
    struct fy_verdict verdict = {0};
    assert_int_equal(transfer(&verdict, 20, 200, 100), 0);
    assert_int_equal(transfer(&verdict, 100, 200, 100), 100);
}

static void a_near_tie_is_tried_ever_more_rarely(void **state)
{
    (void)state;
    struct fy_verdict verdict = {0};
    assert_int_equal(transfer(&verdict, 10000, 120, 100), 3 * FY_TRIAL_RUNS);
}

static void a_later_trial_overturns_a_verdict(void **state)
{
    (void)state;
    struct fy_verdict verdict = {0};
    transfer(&verdict, 100, 200, 100);
    transfer(&verdict, 200, 100, 200);
    assert_int_equal(transfer(&verdict, 100, 100, 200), 0);
}

static void late_turns_are_waited_for_ever_more_rarely(void **state)
{
    (void)state;
    struct fy_verdict verdict = {0};
    transfer(&verdict, 30, 200, 100);
    size_t waits = 0;
    for (size_t i = 0; i < 128; i++) {
        if (fy_verdict_plan(&verdict, FY_MIB) != FY_PLAN_PLAIN) {
            fy_verdict_note_turn(&verdict, false);
            waits++;
        }
    }
    assert_int_equal(waits, 7);
    fy_verdict_note_turn(&verdict, true);
    assert_int_equal(transfer(&verdict, 10, 200, 100), 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clear_gain_is_kept_once_it_can_be_repaid),
        cmocka_unit_test(a_near_tie_is_tried_ever_more_rarely),
        cmocka_unit_test(a_later_trial_overturns_a_verdict),
        cmocka_unit_test(late_turns_are_waited_for_ever_more_rarely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
