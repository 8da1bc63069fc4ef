/* CLBlast on a coherent buffer, in two contexts in turn. It releases its kernel inside each call,
 * which would be undefined on a queue that waits for a user event. */
#include "support.h"

#include <clblast_c.h>

enum { COUNT = 1 << 20, PASSES = 8 };

static void two_contexts_scale_one_vector(void **state)
{
    (void)state;
    struct connection sides[] = {open_on(first_device, 0, NULL), open_on(second_device, 0, NULL)};
    float *values = (float *)allocate(COUNT * sizeof *values);
    for (size_t i = 0; i < COUNT; i++)
        values[i] = (float)(i % 1000);
    ferry_buffer *buffer;
    OK(ferry_buffer_adopt(values, COUNT * sizeof *values, NULL, &buffer));
    for (size_t pass = 0; pass < PASSES; pass++) {
        struct connection *side = &sides[pass % 2];
        ferry_hold hold;
        cl_event done;
        OK(ferry_buffer_acquire(buffer, side->link, FERRY_ACCESS_WRITE, 0, FERRY_TO_END, &hold,
                                NULL));
        assert_int_equal(CLBlastSscal(COUNT, 2.0F, hold.mem, 0, 1, &side->queue, &done),
                         CLBlastSuccess);
        OK(ferry_buffer_release(&hold, done));
        OK(clReleaseEvent(done));
    }
    OK(ferry_buffer_destroy(buffer));
    size_t wrong = 0;
    for (size_t i = 0; i < COUNT; i++)
        wrong += values[i] != (float)(i % 1000 << PASSES);
    assert_int_equal(wrong, 0);
    assert_int_equal(CLBlastClearCache(), CLBlastSuccess);
    connection_close(&sides[0]);
    connection_close(&sides[1]);
    free(values);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {cmocka_unit_test(two_contexts_scale_one_vector)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
