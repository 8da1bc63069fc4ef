/* Uploads, images and medium transfers. */
#include "support.h"

enum { SIDE = 600, PIXEL = 4, PITCH = (SIDE + 9) * PIXEL, IMAGE_BYTES = SIDE * PITCH };

#define BYTES (5 * FY_MIB)
#define MEDIUM (700 * FY_KIB)

static const ferry_link_params staged = {sizeof staged, .path = FERRY_PATH_STAGED};
static const size_t corner[3];

static void uploads_have_their_bytes_and_flags(void **state)
{
    (void)state;
    const cl_mem_flags choices[] = {CL_MEM_READ_WRITE, CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS,
                                    CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                    CL_MEM_ALLOC_HOST_PTR};
    for (size_t is_forced = 0; is_forced < 2; is_forced++) {
        struct connection cl = open_on(first_device, 0, is_forced ? &staged : NULL);
        cl_mem mirror = new_buffer(&cl, BYTES, 1);
        for (size_t i = 0; i < FY_COUNT(choices); i++) {
            unsigned char *host = new_pattern(BYTES, 2 + i);
            cl_mem buffer;
            OK(ferry_upload(cl.link, choices[i], BYTES, host, &buffer));
            free(host);
            if (is_forced && choices[i] != CL_MEM_ALLOC_HOST_PTR)
                assert_int_equal(ferry_link_last_path(cl.link), FERRY_PATH_STAGED);
            cl_mem_flags flags;
            OK(clGetMemObjectInfo(buffer, CL_MEM_FLAGS, sizeof flags, &flags, NULL));
            assert_int_equal((flags | CL_MEM_COPY_HOST_PTR) & choices[i], choices[i]);
            OK(clEnqueueCopyBuffer(cl.queue, buffer, mirror, 0, 0, BYTES, 0, NULL, NULL));
            assert_buffer_has_pattern(&cl, mirror, BYTES, 2 + i);
            OK(clReleaseMemObject(buffer));
        }
        OK(clReleaseMemObject(mirror));
        connection_close(&cl);
    }
}

static cl_mem new_image(const struct connection *cl)
{
    cl_int status;
    cl_mem image =
        clCreateImage(cl->context, CL_MEM_READ_WRITE, &(cl_image_format){CL_RGBA, CL_UNSIGNED_INT8},
                      &(cl_image_desc){CL_MEM_OBJECT_IMAGE2D, SIDE, SIDE}, NULL, &status);
    OK(status);
    return image;
}

static void images_go_through_a_tray(void **state)
{
    (void)state;
    struct connection cl = open_on(first_device, 0, &staged);
    cl_mem image = new_image(&cl);
    const size_t all[3] = {SIDE, SIDE, 1};
    unsigned char *source = allocate(IMAGE_BYTES);
    unsigned char *sink = allocate(IMAGE_BYTES);
    /* rusticl 22.3 calls them rectangles. */
    cl_event own[2];
    cl_command_type types[2];
    const size_t pixel[3] = {1, 1, 1};
    pattern_fill(source, PIXEL, 1);
    OK(clEnqueueWriteImage(cl.queue, image, CL_TRUE, corner, pixel, 0, 0, source, 0, NULL, own));
    OK(clEnqueueReadImage(cl.queue, image, CL_TRUE, corner, pixel, 0, 0, sink, 0, NULL, own + 1));
    for (size_t i = 0; i < 2; i++) {
        OK(clGetEventInfo(own[i], CL_EVENT_COMMAND_TYPE, sizeof *types, &types[i], NULL));
        wait_and_release(own[i]);
    }
    for (cl_bool blocking = 0; blocking <= 1; blocking++) {
        cl_event event;
        pattern_fill(source, IMAGE_BYTES, 1 + blocking);
        OK(ferry_write_image(cl.link, image, CL_TRUE, corner, all, PITCH, 0, source, 0, NULL,
                             &event));
        assert_type(event, types[0]);
        assert_int_equal(ferry_link_last_path(cl.link), FERRY_PATH_STAGED);
        OK(ferry_read_image(cl.link, image, blocking, corner, all, 0, 0, sink, 0, NULL, &event));
        assert_type(event, types[1]);
        for (size_t row = 0; row < SIDE; row++)
            assert_same_bytes(sink + row * SIDE * PIXEL, source + row * PITCH,
                              (size_t)SIDE * PIXEL);
    }
    assert_true(stats_of(cl.link).tray_bytes > 0);
    OK(ferry_link_trim(cl.link));
    assert_int_equal(stats_of(cl.link).tray_bytes, 0);
    OK(clReleaseMemObject(image));
    connection_close(&cl);
    free(source);
    free(sink);
}

/* Enough of them for a trial, on a device that has one. */
static void a_run_of_medium_transfers_keeps_its_order(void **state)
{
    (void)state;
    unsigned char *host = allocate(MEDIUM);
    for (size_t is_forced = 0; is_forced < 2; is_forced++) {
        struct connection cl = open_on(first_device, 0, is_forced ? &staged : NULL);
        cl_mem buffers[] = {new_buffer(&cl, MEDIUM, 3), new_buffer(&cl, MEDIUM, 4)};
        for (size_t i = 0; i < 60; i++) {
            OK(ferry_read(cl.link, buffers[i % 2], CL_FALSE, 0, MEDIUM, host, 0, NULL, NULL));
            OK(ferry_write(cl.link, buffers[1 - i % 2], i % 3 == 0, 0, MEDIUM, host, 0, NULL,
                           NULL));
        }
        OK(ferry_link_finish(cl.link));
        assert_true(!is_forced || stats_of(cl.link).tray_bytes > 0);
        for (size_t i = 0; i < 2; i++) {
            assert_buffer_has_pattern(&cl, buffers[i], MEDIUM, 3);
            OK(clReleaseMemObject(buffers[i]));
        }
        connection_close(&cl);
    }
    free(host);
}

static void without_pinned_memory_an_image_takes_the_plain_call(void **state)
{
    (void)state;
    ferry_link_params params = staged;
    params.pinned_budget_bytes = FY_KIB;
    struct connection cl = open_on(first_device, 0, &params);
    cl_mem image = new_image(&cl);
    const size_t all[3] = {SIDE, SIDE, 1};
    unsigned char *source = new_pattern(IMAGE_BYTES, 1);
    unsigned char *sink = allocate(IMAGE_BYTES);
    OK(ferry_write_image(cl.link, image, CL_FALSE, corner, all, 0, 0, source, 0, NULL, NULL));
    OK(ferry_read_image(cl.link, image, CL_TRUE, corner, all, 0, 0, sink, 0, NULL, NULL));
    assert_int_equal(stats_of(cl.link).transfers[FERRY_PATH_PLAIN], 2);
    assert_same_bytes(sink, source, (size_t)SIDE * SIDE * PIXEL);
    OK(clReleaseMemObject(image));
    connection_close(&cl);
    free(source);
    free(sink);
}

static void bad_arguments_are_named(void **state)
{
    (void)state;
    struct connection cl = open_on(first_device, 0, &staged);
    cl_mem image = new_image(&cl);
    cl_mem buffer = NULL;
    char byte = 1;
    FAILS(ferry_upload(cl.link, 0, 1, NULL, &buffer), CL_INVALID_HOST_PTR, "NULL");
    FAILS(ferry_upload(cl.link, CL_MEM_USE_HOST_PTR, 1, &byte, &buffer), CL_INVALID_VALUE,
          "CL_MEM_USE_HOST_PTR");
    FAILS(ferry_upload(cl.link, 0, 0, &byte, &buffer), CL_INVALID_BUFFER_SIZE, "clCreateBuffer");
    assert_null(buffer);
    FAILS(ferry_read_image(cl.link, NULL, CL_TRUE, corner, corner, 0, 0, &byte, 0, NULL, NULL),
          CL_INVALID_MEM_OBJECT, "not an image");
    FAILS(ferry_read_image(cl.link, image, CL_TRUE, corner, NULL, 0, 0, &byte, 0, NULL, NULL),
          CL_INVALID_VALUE, "region");
    FAILS(ferry_read_image(cl.link, image, CL_TRUE, corner, (size_t[]){SIDE + 1, SIDE, 1}, 0, 0,
                           &byte, 0, NULL, NULL),
          CL_INVALID_VALUE, "clEnqueueReadImage");
    OK(clReleaseMemObject(image));
    connection_close(&cl);
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    if (getenv("CLFERRY_TEST_LEGAL"))
        cmocka_set_skip_filter("bad_*");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uploads_have_their_bytes_and_flags),
        cmocka_unit_test(images_go_through_a_tray),
        cmocka_unit_test(a_run_of_medium_transfers_keeps_its_order),
        cmocka_unit_test(without_pinned_memory_an_image_takes_the_plain_call),
        cmocka_unit_test(bad_arguments_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
