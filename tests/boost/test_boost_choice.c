/* The choice of path without figures, over slow_link.c. Its delays dwarf any noise. */
#include "rig.h"
#include "slow_link.h"

#include <unistd.h>

#define BYTES (32 * FY_MIB)

static struct connection cl;
static cl_mem buffer;
static unsigned char *host;

static void write_times(size_t count)
{
    for (size_t i = 0; i < count; i++)
        OK(write_all(cl.queue, buffer, host, BYTES));
}

/* Leaves the context one transfer short of being worth a link. Reads have no delay. */
static int begin(void **state)
{
    (void)state;
    cl = rig_open(0);
    buffer = new_buffer(&cl, BYTES, 1);
    host = allocate(BYTES);
    uint64_t too_few = calls_ending_as(BO_TOO_FEW);
    int64_t set_up_ns = tally->set_up_ns;
    for (size_t i = 0; i < 7; i++)
        OK(read_all(cl.queue, buffer, host, BYTES));
    assert_int_equal(calls_ending_as(BO_TOO_FEW), too_few + 7);
    assert_int_equal(tally->set_up_ns, set_up_ns);
    pattern_fill(host, BYTES, 2);
    return 0;
}

static int end(void **state)
{
    (void)state;
    assert_buffer_has_pattern(&cl, buffer, BYTES, 2);
    OK(clReleaseMemObject(buffer));
    rig_close(&cl);
    free(host);
    return unsetenv("SLOW_LINK_STAGING");
}

static void staging_that_wins_is_kept(void **state)
{
    (void)state;
    uint64_t before = boosted();
    write_times(1);
    assert_int_equal(boosted(), before);
    write_times(7);
    assert_int_equal(boosted(), before + 7);
    /* Nothing is claimed before a second plain call has been timed. */
    assert_int_equal(tally->saved_ns, 0);
    write_times(1);
    assert_true(tally->saved_ns > 0);
}

static void an_outlier_is_no_ground_for_a_claim(void **state)
{
    (void)state;
    int64_t claimed_ns = tally->saved_ns;
    write_times(1);
    setenv("SLOW_LINK_OFF", "", 1);
    write_times(8);
    unsetenv("SLOW_LINK_OFF");
    /* Against the first call, each of the seven boosted ones would have saved its delay. */
    assert_true(tally->saved_ns - claimed_ns < (int64_t)(7 * BYTES * SLOW_NS_PER_BYTE / 2));
}

static void staging_that_loses_is_dropped(void **state)
{
    (void)state;
    setenv("SLOW_LINK_STAGING", "", 1);
    uint64_t before = boosted();
    write_times(10);
    assert_int_equal(boosted(), before + 2);
}

static void write_beside(useconds_t work_us)
{
    OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 0, BYTES, host, 0, NULL, NULL));
    usleep(work_us);
    OK(clFinish(cl.queue));
}

static void a_program_that_works_meanwhile_keeps_its_overlap(void **state)
{
    (void)state;
    write_times(3);
    write_beside(5 * BYTES * SLOW_NS_PER_BYTE / FY_NS_PER_US);
    uint64_t overlaps = calls_ending_as(BO_OVERLAPS);
    write_beside(0);
    assert_int_equal(calls_ending_as(BO_OVERLAPS), overlaps + 1);
    uint64_t before = boosted();
    for (size_t i = 0; i < 10 && boosted() == before; i++)
        write_beside(0);
    assert_int_equal(boosted(), before + 1);
}

static void bouncing_is_kept_only_where_it_wins(void **state)
{
    (void)state;
    enum { WRITES = 60 };
    const size_t sizes[] = {2 * FY_MIB, FY_MIB};
    for (size_t loses = 0; loses < 2; loses++) {
        if (loses)
            setenv("SLOW_LINK_STAGING", "", 1);
        uint64_t before = boosted();
        for (size_t i = 0; i < WRITES; i++)
            OK(write_all(cl.queue, buffer, host, sizes[loses]));
        /* Eight go by before the link is opened, and twelve before its first trial of five. */
        assert_int_equal(boosted() - before, loses ? 5 : WRITES - 19);
    }
    write_times(1);
}

int main(int argc, char **argv)
{
    rig_start(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(staging_that_wins_is_kept, begin, end),
        cmocka_unit_test_setup_teardown(an_outlier_is_no_ground_for_a_claim, begin, end),
        cmocka_unit_test_setup_teardown(bouncing_is_kept_only_where_it_wins, begin, end),
        cmocka_unit_test_setup_teardown(staging_that_loses_is_dropped, begin, end),
        cmocka_unit_test_setup_teardown(a_program_that_works_meanwhile_keeps_its_overlap, begin,
                                        end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
