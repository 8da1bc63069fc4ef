/* Bad arguments get OpenCL's code and a sentence, whatever the path. */
#include "support.h"

enum { SIZE = 4096 };

static struct connection connection, foreign;
static cl_mem buffer, foreign_buffer;
static unsigned char host[SIZE];

static int open_all(void **state)
{
    (void)state;
    connection = open_on(first_device, 0, &(ferry_link_params){.path = FERRY_PATH_STAGED});
    foreign = open_on(second_device, 0, NULL);
    buffer = new_buffer(&connection, SIZE, 1);
    foreign_buffer = new_buffer(&foreign, SIZE, 1);
    return 0;
}

static int close_all(void **state)
{
    (void)state;
    assert_buffer_has_pattern(&connection, buffer, SIZE, 1);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseMemObject(foreign_buffer));
    connection_close(&connection);
    connection_close(&foreign);
    return 0;
}

static void links(void **state)
{
    (void)state;
    ferry_link *link = NULL;
    FAILS(ferry_link_create(NULL, NULL, &link), CL_INVALID_COMMAND_QUEUE, "queue is NULL");
    FAILS(ferry_link_create(connection.queue, NULL, NULL), CL_INVALID_VALUE, "NULL");
    FAILS(ferry_link_create(connection.queue, &(ferry_link_params){.path = 99}, &link),
          CL_INVALID_VALUE, "99");
    assert_null(link);
    FAILS(ferry_link_set_path(connection.link, 7), CL_INVALID_VALUE, "7 is not a ferry_path");
    FAILS(ferry_link_get_stats(connection.link, NULL), CL_INVALID_VALUE, "NULL");
    FAILS(ferry_link_finish(NULL), CL_INVALID_COMMAND_QUEUE, "link is NULL");
    FAILS(ferry_write(NULL, buffer, CL_TRUE, 0, 1, host, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE,
          "link is NULL");
    assert_null(ferry_path_name(99));
    ferry_link_destroy(NULL);
}

static void buffers_and_ranges(void **state)
{
    (void)state;
    ferry_link *link = connection.link;
    cl_event untouched = (cl_event)host;
    FAILS(ferry_write(link, NULL, CL_TRUE, 0, 1, host, 0, NULL, &untouched), CL_INVALID_MEM_OBJECT,
          "buffer is NULL");
    FAILS(ferry_write(link, foreign_buffer, CL_TRUE, 0, 1, host, 0, NULL, &untouched),
          CL_INVALID_CONTEXT, "context");
    FAILS(ferry_write(link, buffer, CL_FALSE, 1, SIZE, host, 0, NULL, &untouched), CL_INVALID_VALUE,
          "4096 bytes at offset 1 pass the end of the buffer, which has 4096");
    FAILS(ferry_read(link, buffer, CL_TRUE, SIZE_MAX, 2, host, 0, NULL, &untouched),
          CL_INVALID_VALUE, "pass the end");
    FAILS(ferry_read(link, buffer, CL_TRUE, 0, 1, NULL, 0, NULL, &untouched), CL_INVALID_VALUE,
          "host pointer is NULL");
    assert_ptr_equal(untouched, host);
    assert_int_equal(
        ferry_write(link, buffer, CL_TRUE, 0, 0, host, 0, NULL, NULL),
        clEnqueueWriteBuffer(connection.queue, buffer, CL_TRUE, 0, 0, host, 0, NULL, NULL));
}

static void an_image_is_not_a_buffer(void **state)
{
    (void)state;
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {
        .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8};
    cl_mem image = clCreateImage(connection.context, CL_MEM_READ_ONLY, &format, &shape, NULL, NULL);
    if (!image)
        skip();
    FAILS(ferry_write(connection.link, image, CL_TRUE, 0, 1, host, 0, NULL, NULL),
          CL_INVALID_MEM_OBJECT, "not a buffer");
    OK(clReleaseMemObject(image));
}

static void host_access_flags(void **state)
{
    (void)state;
    ferry_link *link = connection.link;
    cl_mem no_write = clCreateBuffer(connection.context, CL_MEM_HOST_READ_ONLY, SIZE, NULL, NULL);
    cl_mem no_access = clCreateBuffer(connection.context, CL_MEM_HOST_NO_ACCESS, SIZE, NULL, NULL);
    FAILS(ferry_write(link, no_write, CL_TRUE, 0, 1, host, 0, NULL, NULL), CL_INVALID_OPERATION,
          "may not write a buffer created with CL_MEM_HOST_READ_ONLY");
    FAILS(ferry_read(link, no_access, CL_TRUE, 0, 1, host, 0, NULL, NULL), CL_INVALID_OPERATION,
          "CL_MEM_HOST_NO_ACCESS");
    FAILS(
        ferry_copy(foreign.link, foreign_buffer, link, no_access, CL_TRUE, 0, 0, 1, 0, NULL, NULL),
        CL_INVALID_OPERATION, "destination: ");
    OK(ferry_copy(link, buffer, link, no_access, CL_TRUE, 0, 0, 1, 0, NULL, NULL));
    OK(clReleaseMemObject(no_write));
    OK(clReleaseMemObject(no_access));
}

static void wait_lists(void **state)
{
    (void)state;
    ferry_link *link = connection.link;
    cl_event waits[] = {new_user_event(&foreign), NULL};
    FAILS(ferry_write(link, buffer, CL_TRUE, 0, 1, host, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST,
          "wait_count is 1");
    FAILS(ferry_write(link, buffer, CL_TRUE, 0, 1, host, 0, waits, NULL),
          CL_INVALID_EVENT_WAIT_LIST, "wait_count is 0");
    FAILS(ferry_write(link, buffer, CL_TRUE, 0, 1, host, 1, waits + 1, NULL),
          CL_INVALID_EVENT_WAIT_LIST, "entry 0");
    FAILS(ferry_write(link, buffer, CL_TRUE, 0, 1, host, 1, waits, NULL), CL_INVALID_CONTEXT,
          "entry 0");
    OK(clSetUserEventStatus(waits[0], CL_COMPLETE));
    OK(clReleaseEvent(waits[0]));
}

static cl_int write_rect(const size_t *origin, const size_t *extent, size_t row, size_t slice)
{
    return ferry_write_rect(connection.link, buffer, CL_TRUE, origin, (size_t[3]){0}, extent, row,
                            slice, 0, 0, host, 0, NULL, NULL);
}

static void rectangles(void **state)
{
    (void)state;
    const size_t zero[3] = {0};
    const size_t extent[3] = {16, 4, 2};
    FAILS(write_rect(NULL, extent, 0, 0), CL_INVALID_VALUE, "buffer_origin is NULL");
    FAILS(write_rect(zero, NULL, 0, 0), CL_INVALID_VALUE, "region is NULL");
    FAILS(write_rect(zero, (size_t[]){16, 0, 1}, 0, 0), CL_INVALID_VALUE, "(16, 0, 1)");
    FAILS(write_rect(zero, extent, 15, 0), CL_INVALID_VALUE, "buffer_row_pitch is 15");
    FAILS(write_rect(zero, extent, 16, 63), CL_INVALID_VALUE, "buffer_slice_pitch is 63");
    FAILS(write_rect(zero, extent, 1024, 0), CL_INVALID_VALUE, "pass the end");
    FAILS(write_rect((size_t[]){0, 0, SIZE_MAX / 2}, extent, 0, 0), CL_INVALID_VALUE, "overflows");
}

static void copies(void **state)
{
    (void)state;
    ferry_link *from = foreign.link;
    ferry_link *to = connection.link;
    FAILS(ferry_copy(from, buffer, to, buffer, CL_TRUE, 0, 0, 1, 0, NULL, NULL), CL_INVALID_CONTEXT,
          "source: ");
    FAILS(ferry_copy(from, foreign_buffer, to, buffer, CL_TRUE, 0, SIZE, 1, 0, NULL, NULL),
          CL_INVALID_VALUE, "destination: 1 bytes at offset 4096");
    FAILS(ferry_copy(from, foreign_buffer, to, buffer, CL_TRUE, 0, 0, 0, 0, NULL, NULL),
          CL_INVALID_VALUE, "is 0");
    FAILS(ferry_copy(to, buffer, to, buffer, CL_TRUE, 0, 8, 16, 0, NULL, NULL), CL_MEM_COPY_OVERLAP,
          "CL_MEM_COPY_OVERLAP");
}

int main(int argc, char **argv)
{
    select_devices(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links),
        cmocka_unit_test(buffers_and_ranges),
        cmocka_unit_test(an_image_is_not_a_buffer),
        cmocka_unit_test(host_access_flags),
        cmocka_unit_test(wait_lists),
        cmocka_unit_test(rectangles),
        cmocka_unit_test(copies),
    };
    return cmocka_run_group_tests(tests, open_all, close_all);
}
