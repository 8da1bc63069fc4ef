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
    assert_int_equal(transfer(&verdict, 10000, 120, 100), 3 * FY_MOST_TRIAL_RUNS);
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

static void a_drain_that_fails_is_tried_ever_more_rarely(void **state)
{
    (void)state;
    struct fy_verdict verdict = {0};
    size_t drains = 0;
    for (size_t i = 0; i < 10000; i++) {
        if (fy_verdict_plan(&verdict, FY_MIB) != FY_PLAN_PLAIN) {
            drains += fy_verdict_wants_drain(&verdict);
            fy_verdict_note_turn(&verdict, false);
        }
    }
    assert_in_range(drains, 3, 4);
}

static void a_run_of_plain_transfers_is_drained_once(void **state)
{
    (void)state;
    struct fy_verdict verdict = {0};
    size_t drains = 0;
    for (size_t i = 0; i < 100; i++) {
        enum fy_plan plan = fy_verdict_plan(&verdict, FY_MIB);
        if (plan == FY_PLAN_PLAIN)
            continue;
        drains += fy_verdict_wants_drain(&verdict);
        fy_verdict_note_turn(&verdict, true);
        fy_verdict_learn(&verdict, plan, FY_MIB, plan == FY_PLAN_TIME_PLAIN ? 200 : 100);
    }
    assert_int_equal(drains, 1);
}

static void large_transfers_are_timed_once(void **state)
{
    (void)state;
    struct fy_verdict verdict = {0};
    const enum fy_plan plans[] = {FY_PLAN_TIME_PLAIN, FY_PLAN_TIME_BOUNCE, FY_PLAN_BOUNCE};
    for (size_t i = 0; i < FY_COUNT(plans); i++) {
        assert_int_equal(fy_verdict_plan(&verdict, 64 * FY_MIB), plans[i]);
        fy_verdict_learn(&verdict, plans[i], 64 * FY_MIB, i ? 5000000 : 10000000);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clear_gain_is_kept_once_it_can_be_repaid),
        cmocka_unit_test(a_near_tie_is_tried_ever_more_rarely),
        cmocka_unit_test(a_later_trial_overturns_a_verdict),
        cmocka_unit_test(late_turns_are_waited_for_ever_more_rarely),
        cmocka_unit_test(a_drain_that_fails_is_tried_ever_more_rarely),
        cmocka_unit_test(a_run_of_plain_transfers_is_drained_once),
        cmocka_unit_test(large_transfers_are_timed_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
