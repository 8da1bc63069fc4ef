#include "buffers.h"

enum { WIDTH = 64, HEIGHT = 8, VALUES = WIDTH * HEIGHT, SIZE = VALUES * sizeof(cl_uint) };

static const char source[] =
    "kernel void k(global const uint *in, global uint *out, local uint *unused, uint factor) {"
    "    size_t i = get_global_id(1) * 64 + get_global_id(0);"
    "    out[i] = in[i] * factor;"
    "}";

struct scene {
    struct connection connection;
    cl_kernel kernel;
    ferry_buffer *buffers[2];
    cl_uint model[VALUES];
};

static void open_scene(struct scene *scene, cl_command_queue_properties properties)
{
    scene->connection = open_on(first_device, properties, NULL);
    OK(connection_build_kernel(&scene->connection, source, &scene->kernel));
    for (size_t i = 0; i < 2; i++)
        scene->buffers[i] = new_coherent(SIZE, i + 1, FERRY_BUFFER_NO_ZERO_COPY);
    pattern_fill(scene->model, SIZE, 1);
}

static void close_scene(struct scene *scene, size_t result)
{
    assert_on_host(scene->buffers[result], (unsigned char *)scene->model, SIZE);
    for (size_t i = 0; i < 2; i++)
        OK(ferry_buffer_destroy(scene->buffers[i]));
    OK(clReleaseKernel(scene->kernel));
    connection_close(&scene->connection);
}

static void launches_chain_with_no_events(void **state)
{
    struct scene s;
    open_scene(&s, *(cl_command_queue_properties *)*state);
    for (cl_uint round = 0; round < 21; round++) {
        cl_uint factor = 2 * round + 3;
        OK(FERRY_LAUNCH(s.connection.link, s.kernel, VALUES, ferry_in(s.buffers[round % 2]),
                        ferry_out(s.buffers[1 - round % 2]), ferry_value(NULL, 16),
                        FERRY_VALUE(factor)));
        for (size_t i = 0; i < VALUES; i++)
            s.model[i] *= factor;
    }
    assert_int_equal(buffer_stats(s.buffers[0]).host_to_device_bytes, SIZE);
    assert_int_equal(buffer_stats(s.buffers[1]).host_to_device_bytes, 0);
    close_scene(&s, 1);
}

static void a_launch_over_part_of_an_array_in_two_dimensions(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s, 0);
    const size_t row = SIZE / HEIGHT;
    cl_uint factor = 3;
    cl_event done;
    ferry_ndrange rows = {.global = {WIDTH, 2}, .local = {8, 1}, .offset = {0, 5}};
    ferry_arg args[] = {ferry_part(ferry_in(s.buffers[1]), 5 * row, 2 * row),
                        ferry_part(ferry_out(s.buffers[0]), 5 * row, 2 * row),
                        ferry_value(NULL, 16), FERRY_VALUE(factor)};
    OK(ferry_launch(s.connection.link, s.kernel, &rows, FY_COUNT(args), args, &done));
    wait_and_release(done);
    cl_uint input[VALUES];
    pattern_fill(input, SIZE, 2);
    for (size_t i = 5 * WIDTH; i < 7 * WIDTH; i++)
        s.model[i] = input[i] * factor;
    assert_int_equal(buffer_stats(s.buffers[1]).host_to_device_bytes, 2 * row);
    close_scene(&s, 0);
}

static void one_buffer_may_be_both_input_and_output(void **state)
{
    static const char reversed[] =
        "kernel void k(global uint *out, global const uint *in, uint shift) {"
        "    out[get_global_id(0)] = in[get_global_id(0) + shift] * 3;"
        "}";
    struct scene s;
    open_scene(&s, *(cl_command_queue_properties *)*state);
    cl_kernel kernel;
    OK(connection_build_kernel(&s.connection, reversed, &kernel));
    ferry_buffer *buffer = s.buffers[0];
    cl_uint shift = 0;
    OK(FERRY_LAUNCH(s.connection.link, kernel, VALUES, ferry_out(buffer), ferry_in(buffer),
                    FERRY_VALUE(shift)));
    /* The input is a tile of its own, so each work-item gets its neighbour's old value. */
    shift = 2;
    OK(FERRY_LAUNCH(s.connection.link, kernel, VALUES, ferry_out(buffer),
                    ferry_tiled(ferry_in(buffer), &(ferry_box){{0}, {SIZE}, {sizeof(cl_uint)}}),
                    FERRY_VALUE(shift)));
    for (size_t i = 0; i < VALUES; i++)
        s.model[i] = i + 1 < VALUES ? s.model[i + 1] * 9 : 0;
    OK(clReleaseKernel(kernel));
    close_scene(&s, 0);
}

static void a_launch_that_fails_changes_nothing(void **state)
{
    (void)state;
    struct scene s;
    open_scene(&s, 0);
    ferry_link *link = s.connection.link;
    cl_uint factor = 3;
    ferry_arg args[] = {ferry_in(s.buffers[1]), ferry_out(s.buffers[0]), ferry_value(NULL, 16),
                        FERRY_VALUE(factor)};
    FAILS(FERRY_LAUNCH(link, s.kernel, VALUES, args[0], args[1]), CL_INVALID_KERNEL_ARGS,
          "takes 4 arguments, but 2 were given");
    FAILS(FERRY_LAUNCH(link, s.kernel, VALUES, args[0], args[1], args[2], (ferry_arg){9}),
          CL_INVALID_VALUE, "argument 3: 9 is not");
    FAILS(FERRY_LAUNCH(link, s.kernel, VALUES, ferry_tiled(args[1], &(ferry_box){{0}, {8}}),
                       args[1], args[2], args[3]),
          CL_INVALID_OPERATION, "cannot acquire bytes 0-2047 for overwriting");
    FAILS(
        FERRY_LAUNCH(link, s.kernel, VALUES, args[0], args[1], args[2], ferry_boxed(args[3], NULL)),
        CL_INVALID_VALUE, "argument 3: only a coherent buffer");
    FAILS(FERRY_LAUNCH(link, s.kernel, VALUES, ferry_boxed(ferry_part(args[0], 0, 8), NULL),
                       args[1], args[2], args[3]),
          CL_INVALID_VALUE, "both to a range and to a box");
    assert_int_not_equal(
        ferry_launch(link, s.kernel, &(ferry_ndrange){{1 << 20}, {1 << 20}}, 4,
                     (ferry_arg[]){args[1], ferry_part(args[1], 8, 8), args[2], args[3]}, NULL),
        CL_SUCCESS);
    FAILS(FERRY_LAUNCH(link, s.kernel, VALUES, ferry_in(NULL), args[1], args[2], args[3]),
          CL_INVALID_MEM_OBJECT, "argument 0: the buffer is NULL");
    FAILS(ferry_launch(link, s.kernel, &(ferry_ndrange){0}, 4, args, NULL),
          CL_INVALID_GLOBAL_WORK_SIZE, "no work-items");
    assert_int_not_equal(
        ferry_launch(link, s.kernel, &(ferry_ndrange){{1 << 20}, {1 << 20}}, 4, args, NULL),
        CL_SUCCESS);
    close_scene(&s, 0);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    cl_command_queue_properties orders[] = {0, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE};
    const struct CMUnitTest tests[] = {
        {"launches_chain_in_order", launches_chain_with_no_events, NULL, NULL, &orders[0]},
        {"launches_chain_out_of_order", launches_chain_with_no_events, NULL, NULL, &orders[1]},
        cmocka_unit_test_prestate(one_buffer_may_be_both_input_and_output, &orders[0]),
        cmocka_unit_test_prestate(one_buffer_may_be_both_input_and_output, &orders[1]),
        cmocka_unit_test(a_launch_over_part_of_an_array_in_two_dimensions),
        cmocka_unit_test(a_launch_that_fails_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
