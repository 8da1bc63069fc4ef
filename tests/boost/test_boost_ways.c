/* Creations, maps, SVM copies and medium transfers. Tests named bad_* break OpenCL's rules. */
#include "rig.h"

#define MEDIUM FY_MIB

enum { SIDE = 1024, PIXEL = 4, PITCH = (SIDE + 16) * PIXEL };

static const cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
static const size_t corner[3];

static struct connection cl;
static unsigned char *source, *sink;

static int begin(void **state)
{
    (void)state;
    cl = rig_open(0);
    source = new_pattern(2 * LARGE, 2);
    sink = allocate(2 * LARGE);
    return 0;
}

static int end(void **state)
{
    (void)state;
    rig_close(&cl);
    free(source);
    free(sink);
    return 0;
}

static cl_ulong number_of(cl_mem memory, cl_mem_info name)
{
    cl_ulong value = 0;
    OK(clGetMemObjectInfo(memory, name, sizeof value, &value, NULL));
    return value;
}

/* rusticl 22.3 counts none of its own maps. */
static void assert_map_count(cl_mem memory, cl_uint wanted)
{
    if (is_forced || strcmp(first_device->platform_name, "rusticl") != 0)
        assert_int_equal(number_of(memory, CL_MEM_MAP_COUNT), wanted);
}

static cl_mem part_of(cl_mem buffer, size_t origin, size_t size)
{
    cl_int status;
    cl_mem part = clCreateSubBuffer(buffer, 0, CL_BUFFER_CREATE_TYPE_REGION,
                                    &(cl_buffer_region){origin, size}, &status);
    OK(status);
    return part;
}

static void a_copy_keeps_its_flags_and_needs_no_host_memory(void **state)
{
    (void)state;
    const cl_mem_flags choices[] = {0, CL_MEM_READ_ONLY, CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS,
                                    CL_MEM_HOST_READ_ONLY};
    cl_command_queue other = rig_queue(&cl, 0);
    cl_mem mirror = new_buffer(&cl, LARGE, 1);
    for (size_t i = 0; i < FY_COUNT(choices); i++) {
        cl_mem_flags flags = choices[i] | CL_MEM_COPY_HOST_PTR;
        unsigned char *host = new_pattern(LARGE, 10 + i);
        cl_int status;
        cl_mem buffer;
        ENDS_AS(BO_WRITTEN,
                (buffer = clCreateBuffer(cl.context, flags, LARGE, host, &status), status));
        memset(host, 0xee, LARGE);
        free(host);
        assert_int_equal(number_of(buffer, CL_MEM_FLAGS) | CL_MEM_READ_WRITE,
                         flags | CL_MEM_READ_WRITE);
        assert_int_equal(number_of(buffer, CL_MEM_HOST_PTR), 0);
        cl_mem part = part_of(buffer, 0, MEDIUM);
        assert_true(number_of(part, CL_MEM_FLAGS) & CL_MEM_COPY_HOST_PTR);
        OK(clEnqueueCopyBuffer(other, buffer, mirror, 0, 0, LARGE, 0, NULL, NULL));
        OK(clFinish(other));
        assert_buffer_has_pattern(&cl, mirror, LARGE, 10 + i);
        OK(clReleaseMemObject(part));
        OK(clReleaseMemObject(buffer));
        /* Most likely at the same address. */
        buffer = clCreateBuffer(cl.context, CL_MEM_READ_WRITE, LARGE, NULL, NULL);
        assert_int_equal(number_of(buffer, CL_MEM_FLAGS), CL_MEM_READ_WRITE);
        OK(clReleaseMemObject(buffer));
    }
    OK(clReleaseMemObject(mirror));
    OK(clReleaseCommandQueue(other));
}

static void a_copy_may_come_before_any_queue(void **state)
{
    (void)state;
    cl_int status;
    struct connection own = {clCreateContext(NULL, 1, &first_device->id, NULL, NULL, NULL)};
    cl_mem buffer;
    ENDS_AS(BO_WRITTEN,
            (buffer = clCreateBuffer(own.context, CL_MEM_COPY_HOST_PTR, LARGE, source, &status),
             status));
    own.queue = rig_queue(&own, 0);
    assert_buffer_equals(&own, buffer, source, LARGE);
    OK(clReleaseMemObject(buffer));
    rig_close(&own);
}

static void a_copy_is_first_used_on_another_device(void **state)
{
    (void)state;
    cl_device_id devices[2];
    cl_uint count = 0;
    clGetDeviceIDs(first_device->platform, first_device->type, 2, devices, &count);
    if (count < 2 || strstr(first_device->version, "pocl-remote"))
        skip();
    cl_int status;
    struct connection own = {clCreateContext(NULL, 2, devices, NULL, NULL, NULL)};
    cl_command_queue first = clCreateCommandQueue(own.context, devices[0], 0, NULL);
    cl_mem buffer;
    ENDS_AS(BO_WRITTEN,
            (buffer = clCreateBuffer(own.context, CL_MEM_COPY_HOST_PTR, LARGE, source, &status),
             status));
    own.queue = clCreateCommandQueue(own.context, devices[1], 0, NULL);
    assert_buffer_equals(&own, buffer, source, LARGE);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(first));
    rig_close(&own);
}

static cl_mem new_image(void)
{
    /* Its own clCreateImage ignores the pitch. */
    if (!is_forced && strstr(first_device->version, "pocl-remote"))
        skip();
    cl_int status;
    cl_mem image;
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, SIDE, SIDE, .image_row_pitch = PITCH};
    ENDS_AS(BO_WRITTEN, (image = clCreateImage(cl.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                               &format, &desc, source, &status),
                         status));
    return image;
}

static void assert_image_has_source(cl_mem image)
{
    OK(clEnqueueReadImage(cl.queue, image, CL_TRUE, corner, (size_t[]){SIDE, SIDE, 1}, 0, 0, sink,
                          0, NULL, NULL));
    for (size_t row = 0; row < SIDE; row++)
        assert_same_bytes(sink + row * SIDE * PIXEL, source + row * PITCH, (size_t)SIDE * PIXEL);
}

static void an_image_is_copied_with_its_pitch(void **state)
{
    (void)state;
    cl_mem image = new_image();
    assert_int_equal(number_of(image, CL_MEM_FLAGS), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR);
    assert_image_has_source(image);
    OK(clReleaseMemObject(image));
}

static unsigned char *map(cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                          size_t size)
{
    cl_int status;
    cl_event event;
    void *bytes;
    ENDS_AS(BO_BOUNCED, (bytes = clEnqueueMapBuffer(cl.queue, buffer, blocking, flags, offset, size,
                                                    0, NULL, &event, &status),
                         status));
    assert_type(event, CL_COMMAND_MAP_BUFFER);
    return bytes;
}

static void unmap(cl_mem memory, void *bytes)
{
    cl_event event;
    OK(clEnqueueUnmapMemObject(cl.queue, memory, bytes, 0, NULL, &event));
    assert_type(event, CL_COMMAND_UNMAP_MEM_OBJECT);
}

static void maps_have_their_bytes_counts_and_events(void **state)
{
    (void)state;
    cl_mem buffer = new_buffer(&cl, LARGE, 2);
    unsigned char *low = map(buffer, CL_TRUE, CL_MAP_READ, 0, 2 * MEDIUM);
    unsigned char *high = map(buffer, CL_FALSE, CL_MAP_READ, MEDIUM + 64, 2 * MEDIUM);
    assert_map_count(buffer, 2);
    assert_int_equal((uintptr_t)high % 64, 0);
    assert_same_bytes(low, source, 2 * MEDIUM);
    assert_same_bytes(high, source + MEDIUM + 64, 2 * MEDIUM);
    unmap(buffer, low);
    unmap(buffer, high);
    assert_map_count(buffer, 0);

    low = map(buffer, CL_FALSE, CL_MAP_WRITE, 1, MEDIUM);
    high = map(buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 2 * MEDIUM, MEDIUM);
    low[7] = ++source[8];
    pattern_fill(source + 2 * MEDIUM, MEDIUM, 3);
    memcpy(high, source + 2 * MEDIUM, MEDIUM);
    unmap(buffer, high);
    unmap(buffer, low);
    assert_buffer_equals(&cl, buffer, source, LARGE);
    OK(clReleaseMemObject(buffer));
}

static void the_next_map_uses_the_same_tray(void **state)
{
    (void)state;
    if (!is_forced)
        skip();
    void *first = NULL;
    for (uint64_t seed = 5; seed < 9; seed++) {
        cl_mem buffer = clCreateBuffer(cl.context, CL_MEM_READ_WRITE, LARGE, NULL, NULL);
        void *bytes = map(buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, LARGE);
        first = first ? first : bytes;
        assert_ptr_equal(bytes, first);
        pattern_fill(bytes, LARGE, seed);
        OK(clEnqueueUnmapMemObject(cl.queue, buffer, bytes, 0, NULL, NULL));
        assert_buffer_has_pattern(&cl, buffer, LARGE, seed);
        OK(clReleaseMemObject(buffer));
    }
}

static void a_tray_is_not_lent_while_an_unmap_needs_it(void **state)
{
    (void)state;
    require_gates(first_device);
    cl_command_queue held = rig_queue(&cl, 0);
    cl_mem buffers[] = {new_buffer(&cl, LARGE, 1), new_buffer(&cl, LARGE, 1)};
    void *bytes = map(buffers[0], CL_TRUE, CL_MAP_WRITE, 0, LARGE);
    pattern_fill(bytes, LARGE, 5);
    cl_event gate = new_user_event(&cl);
    OK(clEnqueueUnmapMemObject(held, buffers[0], bytes, 1, &gate, NULL));
    bytes = map(buffers[1], CL_TRUE, CL_MAP_WRITE, 0, LARGE);
    pattern_fill(bytes, LARGE, 6);
    unmap(buffers[1], bytes);
    set_and_release(gate, CL_COMPLETE);
    OK(clFinish(held));
    for (size_t i = 0; i < 2; i++) {
        assert_buffer_has_pattern(&cl, buffers[i], LARGE, 5 + i);
        OK(clReleaseMemObject(buffers[i]));
    }
    OK(clReleaseCommandQueue(held));
}

static void CL_CALLBACK note_destruction(cl_mem memory, void *flag)
{
    (void)memory;
    *(atomic_bool *)flag = true;
}

static void nothing_of_ours_holds_up_a_destructor(void **state)
{
    (void)state;
    static atomic_bool destroyed;
    if (strstr(first_device->version, "pocl-remote"))
        skip();
    cl_int status;
    cl_mem buffers[] = {clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR | CL_MEM_HOST_NO_ACCESS,
                                       LARGE, source, &status),
                        new_buffer(&cl, LARGE, 1), new_buffer(&cl, LARGE, 1)};
    OK(status);
    cl_mem unmapped = new_buffer(&cl, LARGE, 1);
    cl_mem mapped = new_buffer(&cl, LARGE, 1);
    cl_event written;
    ENDS_AS(BO_BOUNCED,
            clEnqueueWriteBuffer(cl.queue, buffers[1], CL_FALSE, 0, MEDIUM, source, 0, NULL, NULL));
    OK(clEnqueueWriteBuffer(cl.queue, buffers[2], CL_FALSE, 0, 1, source, 0, NULL, &written));
    void *open;
    ENDS_AS(BO_BOUNCED, (open = clEnqueueMapBuffer(cl.queue, mapped, CL_TRUE, CL_MAP_WRITE, 0,
                                                   LARGE, 1, &written, NULL, &status),
                         status));
    void *closed = map(unmapped, CL_TRUE, CL_MAP_WRITE, 0, LARGE);
    OK(clEnqueueUnmapMemObject(cl.queue, unmapped, closed, 1, &written, NULL));
    OK(clFinish(cl.queue));
    OK(clReleaseEvent(written));
    for (size_t i = 0; i < FY_COUNT(buffers); i++) {
        destroyed = false;
        OK(clSetMemObjectDestructorCallback(buffers[i], note_destruction, &destroyed));
        OK(clReleaseMemObject(buffers[i]));
        EVENTUALLY(destroyed);
    }
    unmap(mapped, open);
    OK(clReleaseMemObject(mapped));
    OK(clReleaseMemObject(unmapped));
}

static void a_mapping_outlives_the_link(void **state)
{
    (void)state;
    cl_mem buffer = new_buffer(&cl, LARGE, 1);
    cl_mem part = part_of(buffer, 0, MEDIUM);
    void *bytes = map(part, CL_TRUE, CL_MAP_WRITE, 0, MEDIUM);
    cl_uint count;
    OK(clGetContextInfo(cl.context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL));
    memcpy(bytes, source, MEDIUM);
    OK(clEnqueueUnmapMemObject(cl.queue, part, bytes, 0, NULL, NULL));
    assert_buffer_equals(&cl, buffer, source, MEDIUM);
    OK(clReleaseMemObject(part));
    OK(clReleaseMemObject(buffer));
}

static void an_image_is_mapped_with_its_pitch(void **state)
{
    (void)state;
    cl_mem image = new_image();
    const size_t origin[3] = {3, 5, 0};
    const size_t region[3] = {SIDE - 10, SIDE - 20, 1};
    size_t row_pitch = 0;
    size_t slice_pitch = 1;
    cl_int status;
    cl_event event;
    unsigned char *bytes;
    ENDS_AS(BO_BOUNCED, (bytes = clEnqueueMapImage(
                             cl.queue, image, CL_FALSE, CL_MAP_READ | CL_MAP_WRITE, origin, region,
                             &row_pitch, &slice_pitch, 0, NULL, &event, &status),
                         status));
    assert_type(event, CL_COMMAND_MAP_IMAGE);
    assert_true(!is_forced || slice_pitch == 0);
    for (size_t row = 0; row < region[1]; row++) {
        unsigned char *model = source + (origin[1] + row) * PITCH + origin[0] * PIXEL;
        assert_same_bytes(bytes + row * row_pitch, model, region[0] * PIXEL);
        bytes[row * row_pitch + row] = ++model[row];
    }
    unmap(image, bytes);
    assert_image_has_source(image);
    OK(clReleaseMemObject(image));
}

/* Under a budget of less than LARGE. */
static void without_pinned_memory_the_driver_maps(void **state)
{
    (void)state;
    if (!getenv("CLFERRY_PINNED_BUDGET"))
        skip();
    cl_mem buffers[] = {new_buffer(&cl, LARGE, 2), new_buffer(&cl, LARGE, 2)};
    /* The second is the layer's from here on, so it gets a proxy. */
    unmap(buffers[1], map(buffers[1], CL_TRUE, CL_MAP_READ, 0, MEDIUM));
    for (size_t i = 0; i < 2; i++) {
        cl_int status;
        void *bytes;
        ENDS_AS(BO_FAILED, (bytes = clEnqueueMapBuffer(cl.queue, buffers[i], CL_TRUE,
                                                       CL_MAP_READ | CL_MAP_WRITE, 0, LARGE, 0,
                                                       NULL, NULL, &status),
                            status));
        assert_same_bytes(bytes, source, LARGE);
        pattern_fill(bytes, LARGE, 3);
        unmap(buffers[i], bytes);
        assert_buffer_has_pattern(&cl, buffers[i], LARGE, 3);
        OK(clReleaseMemObject(buffers[i]));
    }
}

static void without_pinned_memory_an_image_is_mapped_again(void **state)
{
    (void)state;
    if (!getenv("CLFERRY_PINNED_BUDGET"))
        skip();
    enum { TOP = 3, ROWS = SIDE - TOP, ROW_BYTES = SIDE * PIXEL };
    cl_int status;
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, SIDE, SIDE};
    cl_mem image = clCreateImage(cl.context, CL_MEM_COPY_HOST_PTR, &format, &desc, source, &status);
    OK(status);
    size_t pitch;
    void *bytes;
    ENDS_AS(BO_BOUNCED, (bytes = clEnqueueMapImage(cl.queue, image, CL_TRUE, CL_MAP_READ, corner,
                                                   (size_t[]){SIDE, 1, 1}, &pitch, NULL, 0, NULL,
                                                   NULL, &status),
                         status));
    unmap(image, bytes);
    ENDS_AS(BO_FAILED, (bytes = clEnqueueMapImage(cl.queue, image, CL_TRUE, CL_MAP_WRITE,
                                                  (size_t[]){0, TOP, 0}, (size_t[]){SIDE, ROWS, 1},
                                                  &pitch, NULL, 0, NULL, NULL, &status),
                        status));
    assert_int_equal(pitch, ROW_BYTES);
    unsigned char *rows = source + TOP * pitch;
    assert_same_bytes(bytes, rows, ROWS * pitch);
    pattern_fill(rows, ROWS * pitch, 7);
    unmap(image, memcpy(bytes, rows, ROWS * pitch));
    OK(clEnqueueReadImage(cl.queue, image, CL_TRUE, corner, (size_t[]){SIDE, SIDE, 1}, 0, 0, sink,
                          0, NULL, NULL));
    assert_same_bytes(sink, source, SIDE * pitch);
    OK(clReleaseMemObject(image));
}

/* The first mapping may leave no room for another tray. */
static void an_unmap_takes_no_bytes_before_its_turn(void **state)
{
    (void)state;
    enum { SMALL = 1000, OFFSET = 3 * MEDIUM + 8 };
    require_gates(first_device);
    if (strcmp(first_device->platform_name, "rusticl") == 0)
        skip(); /* 22.3 refuses such an unmap */
    cl_mem buffer = new_buffer(&cl, LARGE, 2);
    cl_mem other = new_buffer(&cl, LARGE, 2);
    void *first = map(buffer, CL_TRUE, CL_MAP_READ, 0, 2 * MEDIUM);
    cl_event gate = new_user_event(&cl);
    cl_int status;
    void *bytes = clEnqueueMapBuffer(cl.queue, buffer, CL_FALSE, CL_MAP_WRITE, OFFSET, SMALL, 1,
                                     &gate, NULL, &status);
    OK(status);
    OK(clEnqueueReadBuffer(cl.queue, other, CL_FALSE, 0, SMALL / 2, bytes, 0, NULL, NULL));
    OK(clEnqueueUnmapMemObject(cl.queue, buffer, bytes, 0, NULL, NULL));
    set_and_release(gate, CL_COMPLETE);
    unmap(buffer, first);
    memcpy(source + OFFSET, source, SMALL / 2);
    assert_buffer_equals(&cl, buffer, source, LARGE);
    OK(clReleaseMemObject(other));
    OK(clReleaseMemObject(buffer));
}

static void svm_is_copied_both_ways(void **state)
{
    (void)state;
    char *svm = first_device->svm ? clSVMAlloc(cl.context, CL_MEM_READ_WRITE, LARGE + 64, 0) : NULL;
    if (!first_device->svm)
        skip();
    for (size_t i = 0; i < 4; i++) {
        size_t size = i < 2 ? LARGE : MEDIUM;
        enum bo_outcome outcome = i < 2 ? BO_STAGED : BO_BOUNCED;
        cl_event event;
        pattern_fill(source, size, 10 + i);
        ENDS_AS(outcome,
                clEnqueueSVMMemcpy(cl.queue, i % 2, svm + 3, source, size, 0, NULL, &event));
        assert_type(event, CL_COMMAND_SVM_MEMCPY);
        ENDS_AS(outcome, clEnqueueSVMMemcpy(cl.queue, i % 2, sink, svm + 3, size, 0, NULL, &event));
        assert_type(event, CL_COMMAND_SVM_MEMCPY);
        assert_same_bytes(sink, source, size);
    }
    ENDS_AS(BO_PINNED,
            clEnqueueSVMMemcpy(cl.queue, CL_TRUE, svm, svm + MEDIUM, MEDIUM, 0, NULL, NULL));
    OK(clFinish(cl.queue));
    clSVMFree(cl.context, svm);
}

/* Each write's source is what the read before it brings, with no wait between them. */
static void a_run_of_medium_transfers_keeps_its_order(void **state)
{
    (void)state;
    cl_mem from = new_buffer(&cl, LARGE, 2);
    cl_mem to = new_buffer(&cl, LARGE, 1);
    uint64_t before = calls_ending_as(BO_BOUNCED);
    for (size_t offset = 0; offset < LARGE; offset += MEDIUM) {
        OK(clEnqueueReadBuffer(cl.queue, from, CL_FALSE, offset, MEDIUM, sink, 0, NULL, NULL));
        OK(clEnqueueWriteBuffer(cl.queue, to, CL_FALSE, offset, MEDIUM, sink, 0, NULL, NULL));
    }
    OK(clFinish(cl.queue));
    cl_event event;
    ENDS_AS(BO_BOUNCED,
            clEnqueueReadBuffer(cl.queue, to, CL_TRUE, 0, MEDIUM, sink, 0, NULL, &event));
    assert_type(event, CL_COMMAND_READ_BUFFER);
    assert_true(!is_forced || calls_ending_as(BO_BOUNCED) > before + 1);
    assert_buffer_equals(&cl, to, source, LARGE);
    OK(clReleaseMemObject(from));
    OK(clReleaseMemObject(to));
}

struct refusals {
    cl_int past_the_end, without_wait_list;
    cl_ulong counted;
};

static struct refusals map_badly(cl_mem buffer)
{
    struct refusals got;
    cl_ulong before = number_of(buffer, CL_MEM_MAP_COUNT);
    assert_null(clEnqueueMapBuffer(cl.queue, buffer, CL_TRUE, CL_MAP_WRITE, 1, LARGE, 0, NULL, NULL,
                                   &got.past_the_end));
    assert_null(clEnqueueMapBuffer(cl.queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, LARGE, 1, NULL, NULL,
                                   &got.without_wait_list));
    got.counted = number_of(buffer, CL_MEM_MAP_COUNT) - before;
    return got;
}

static void bad_creations_and_maps_get_the_drivers_codes(void **state)
{
    (void)state;
    cl_int status;
    assert_null(clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR, LARGE, NULL, &status));
    assert_int_equal(status, CL_INVALID_HOST_PTR);
    assert_null(clCreateBuffer(cl.context,
                               CL_MEM_COPY_HOST_PTR | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, LARGE,
                               source, &status));
    assert_int_equal(status, CL_INVALID_VALUE);
    cl_mem buffer = new_buffer(&cl, LARGE, 2);
    void *bytes = map(buffer, CL_TRUE, CL_MAP_READ, 0, LARGE);
    assert_int_equal(clEnqueueUnmapMemObject(cl.queue, buffer, bytes, 1, NULL, NULL),
                     CL_INVALID_EVENT_WAIT_LIST);
    assert_map_count(buffer, 1);
    unmap(buffer, bytes);
    assert_int_equal(clEnqueueUnmapMemObject(cl.queue, buffer, bytes, 0, NULL, NULL),
                     CL_INVALID_VALUE);

    /* NVIDIA has a code of its own here, and counts a map that it refuses. A buffer that the host
     * cannot read is always the driver's to map. */
    cl_mem unboosted = clCreateBuffer(cl.context, CL_MEM_HOST_WRITE_ONLY, LARGE, NULL, NULL);
    struct refusals drivers = map_badly(unboosted);
    struct refusals ours = map_badly(buffer);
    assert_int_equal(ours.past_the_end, CL_INVALID_VALUE);
    assert_int_equal(ours.without_wait_list, drivers.without_wait_list);
    assert_int_equal(ours.counted, drivers.counted);
    OK(clReleaseMemObject(unboosted));
    if (is_forced)
        map(buffer, CL_TRUE, CL_MAP_READ, 0, LARGE); /* and left open */
    OK(clReleaseMemObject(buffer));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(int argc, char **argv)
{
    rig_start(argc, argv);
    if (getenv("CLFERRY_TEST_LEGAL"))
        cmocka_set_skip_filter("bad_*");
    const struct CMUnitTest tests[] = {
        TEST(a_copy_keeps_its_flags_and_needs_no_host_memory),
        TEST(a_copy_may_come_before_any_queue),
        TEST(a_copy_is_first_used_on_another_device),
        TEST(an_image_is_copied_with_its_pitch),
        TEST(maps_have_their_bytes_counts_and_events),
        TEST(the_next_map_uses_the_same_tray),
        TEST(a_tray_is_not_lent_while_an_unmap_needs_it),
        TEST(nothing_of_ours_holds_up_a_destructor),
        TEST(a_mapping_outlives_the_link),
        TEST(an_image_is_mapped_with_its_pitch),
        TEST(without_pinned_memory_the_driver_maps),
        TEST(without_pinned_memory_an_image_is_mapped_again),
        TEST(an_unmap_takes_no_bytes_before_its_turn),
        TEST(svm_is_copied_both_ways),
        TEST(a_run_of_medium_transfers_keeps_its_order),
        TEST(bad_creations_and_maps_get_the_drivers_codes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
