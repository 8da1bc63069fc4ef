/* Random transfers and kernels, against arrays on the host. */
#include "rig.h"

enum { STEPS = 60, BUFFER_BYTES = 6 << 20, HOST_BYTES = 2 * BUFFER_BYTES };

struct box {
    size_t origin[3], row_pitch, slice_pitch;
};

struct run {
    struct random random;
    struct connection connection;
    cl_command_queue queues[2];
    cl_event latest;
    /* What the device and the host should hold once all is complete, and what the host does. */
    unsigned char *device_model, *host_model, *host;
};

static size_t box_offset(const struct box *box, size_t y, size_t z)
{
    return box->origin[0] + (box->origin[1] + y) * box->row_pitch +
           (box->origin[2] + z) * box->slice_pitch;
}

static void model_copy(struct run *run, bool up, const struct box *device, const struct box *host,
                       const size_t region[3])
{
    for (size_t z = 0; z < region[2]; z++) {
        for (size_t y = 0; y < region[1]; y++) {
            unsigned char *there = run->device_model + box_offset(device, y, z);
            unsigned char *here = run->host_model + box_offset(host, y, z);
            memcpy(up ? there : here, up ? here : there, region[0]);
        }
    }
}

static struct run start(uint64_t stream, cl_command_queue_properties properties,
                        size_t device_bytes)
{
    struct run run = {random_start(stream), rig_open(properties)};
    run.queues[0] = run.connection.queue;
    run.queues[1] = rig_queue(&run.connection, properties);
    run.device_model = new_pattern(device_bytes, 1);
    run.host_model = new_pattern(HOST_BYTES, 2);
    run.host = new_pattern(HOST_BYTES, 2);
    OK(clEnqueueMarkerWithWaitList(run.queues[0], 0, NULL, &run.latest));
    OK(clFlush(run.queues[0]));
    return run;
}

/* Some drivers take a write's source when it is enqueued, so a read is waited for. */
static void follow(struct run *run, cl_command_queue queue, cl_event event, bool wait)
{
    OK(clFlush(queue));
    OK(clReleaseEvent(run->latest));
    run->latest = event;
    if (wait)
        OK(clWaitForEvents(1, &event));
}

static void end(struct run *run, uint64_t boosted_before)
{
    wait_and_release(run->latest);
    assert_same_bytes(run->host, run->host_model, HOST_BYTES);
    if (is_forced)
        assert_true(boosted() >= boosted_before + STEPS / 8);
    OK(clReleaseCommandQueue(run->queues[1]));
    rig_close(&run->connection);
    free(run->device_model);
    free(run->host_model);
    free(run->host);
}

static struct box random_box(struct random *random, const size_t region[3], bool packed)
{
    struct box box = {.row_pitch = region[0], .slice_pitch = region[0] * region[1]};
    if (packed)
        return box;
    box = (struct box){{random_below(random, 40), random_below(random, 3), 0}};
    box.row_pitch = box.origin[0] + region[0] + random_below(random, 40);
    box.slice_pitch = box.row_pitch * (box.origin[1] + region[1] + random_below(random, 3));
    return box;
}

static void rect_step(struct run *run, cl_command_queue queue, cl_mem buffer, bool up,
                      cl_bool blocking)
{
    struct random *random = &run->random;
    size_t region[3] = {1 + random_below(random, 3000), 1 + random_below(random, 500),
                        1 + random_below(random, 3)};
    /* PoCL remote 7.1 gets the plain rectangular calls wrong. Only a blocking call on an in-order
     * queue is sure not to be left to it. */
    cl_command_queue_properties properties;
    OK(clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL));
    if (strstr(first_device->version, "pocl-remote") &&
        !(is_forced && blocking && !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)))
        return;
    struct box device =
        random_box(random, region,
                   strstr(first_device->version, "pocl-remote") || random_below(random, 3) == 0);
    struct box host = random_box(random, region, random_below(random, 3) == 0);
    cl_event event;
    if (up)
        OK(clEnqueueWriteBufferRect(queue, buffer, blocking, device.origin, host.origin, region,
                                    device.row_pitch, device.slice_pitch, host.row_pitch,
                                    host.slice_pitch, run->host, 1, &run->latest, &event));
    else
        OK(clEnqueueReadBufferRect(queue, buffer, blocking, device.origin, host.origin, region,
                                   device.row_pitch, device.slice_pitch, host.row_pitch,
                                   host.slice_pitch, run->host, 1, &run->latest, &event));
    model_copy(run, up, &device, &host, region);
    follow(run, queue, event, !up);
}

static void buffer_step(struct run *run, cl_mem buffer, cl_kernel kernel)
{
    struct random *random = &run->random;
    cl_command_queue queue = run->queues[random_below(random, 4) == 0];
    bool up = random_below(random, 2);
    cl_bool blocking = random_below(random, 2);
    size_t kind = random_below(random, 6);
    size_t region[3] = {kind == 5 ? BUFFER_BYTES : random_size(random, BUFFER_BYTES), 1, 1};
    struct box device = {{random_below(random, BUFFER_BYTES - region[0] + 1)}};
    struct box host = {{random_below(random, BUFFER_BYTES)}};
    size_t offset = device.origin[0];
    unsigned char *bytes = run->host + host.origin[0];
    cl_event event;
    if (kind <= 1) {
        rect_step(run, queue, buffer, up, blocking);
    } else if (kind == 2) {
        OK(enqueue_increment(queue, kernel, buffer, offset, region[0], 1, &run->latest, &event));
        for (size_t i = 0; i < region[0]; i++)
            run->device_model[offset + i]++;
        follow(run, queue, event, false);
    } else {
        if (up)
            OK(clEnqueueWriteBuffer(queue, buffer, blocking, offset, region[0], bytes, 1,
                                    &run->latest, &event));
        else
            OK(clEnqueueReadBuffer(queue, buffer, blocking, offset, region[0], bytes, 1,
                                   &run->latest, &event));
        model_copy(run, up, &device, &host, region);
        follow(run, queue, event, !up);
    }
}

static void buffers_with(cl_command_queue_properties properties)
{
    uint64_t before = boosted();
    struct run run = start(properties, properties, BUFFER_BYTES);
    cl_mem buffer = new_buffer(&run.connection, BUFFER_BYTES, 1);
    cl_kernel kernel = new_increment_kernel(&run.connection);
    for (size_t i = 0; i < STEPS; i++)
        buffer_step(&run, buffer, kernel);
    OK(clWaitForEvents(1, &run.latest));
    assert_buffer_equals(&run.connection, buffer, run.device_model, BUFFER_BYTES);
    OK(clReleaseKernel(kernel));
    OK(clReleaseMemObject(buffer));
    end(&run, before);
}

static void buffers_in_order(void **state)
{
    (void)state;
    buffers_with(0);
}

static void buffers_out_of_order(void **state)
{
    (void)state;
    buffers_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

static void image_step(struct run *run, cl_mem image, const size_t sides[3], size_t pixel,
                       bool last)
{
    struct random *random = &run->random;
    size_t origin[3];
    size_t region[3];
    for (size_t i = 0; i < 3; i++) {
        region[i] = last || random_below(random, 2) ? sides[i] : 1 + random_below(random, sides[i]);
        origin[i] = random_below(random, sides[i] - region[i] + 1);
    }
    struct box device = {
        {origin[0] * pixel, origin[1], origin[2]}, sides[0] * pixel, sides[0] * sides[1] * pixel};
    struct box host = {.row_pitch = (region[0] + random_below(random, 2) * 9) * pixel};
    host.slice_pitch = host.row_pitch * (region[1] + random_below(random, 2));
    size_t slice_pitch = sides[2] > 1 ? host.slice_pitch : 0;
    bool up = !last && random_below(random, 2);
    cl_bool blocking = random_below(random, 2);
    cl_command_queue queue = run->queues[0];
    cl_event event;
    if (up)
        OK(clEnqueueWriteImage(queue, image, blocking, origin, region, host.row_pitch, slice_pitch,
                               run->host, 0, NULL, &event));
    else
        OK(clEnqueueReadImage(queue, image, blocking, origin, region, host.row_pitch, slice_pitch,
                              run->host, 0, NULL, &event));
    region[0] *= pixel;
    model_copy(run, up, &device, &host, region);
    follow(run, queue, event, !up);
}

static void images_of(cl_mem_object_type type, const size_t sides[3], cl_channel_type channel,
                      size_t pixel)
{
    if (strstr(first_device->version, "pocl-remote"))
        skip(); /* its own image transfers ignore pitches */
    uint64_t before = boosted();
    struct run run = start(type, 0, sides[0] * sides[1] * sides[2] * pixel);
    cl_image_desc desc = {type, sides[0], sides[1], sides[2], sides[2]};
    cl_int status;
    cl_mem image =
        clCreateImage(run.connection.context, CL_MEM_COPY_HOST_PTR,
                      &(cl_image_format){CL_RGBA, channel}, &desc, run.device_model, &status);
    OK(status);
    for (size_t i = 1; i <= STEPS / 2; i++)
        image_step(&run, image, sides, pixel, i == STEPS / 2);
    OK(clReleaseMemObject(image));
    end(&run, before);
}

static void flat_images(void **state)
{
    (void)state;
    images_of(CL_MEM_OBJECT_IMAGE2D, (size_t[]){1301, 1003, 1}, CL_UNSIGNED_INT8, 4);
}

static void deep_images(void **state)
{
    (void)state;
    images_of(CL_MEM_OBJECT_IMAGE3D, (size_t[]){101, 67, 45}, CL_UNSIGNED_INT32, 16);
}

static void image_arrays(void **state)
{
    (void)state;
    images_of(CL_MEM_OBJECT_IMAGE2D_ARRAY, (size_t[]){501, 403, 3}, CL_UNSIGNED_INT16, 8);
}

int main(int argc, char **argv)
{
    rig_start(argc, argv);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_in_order), cmocka_unit_test(buffers_out_of_order),
        cmocka_unit_test(flat_images),      cmocka_unit_test(deep_images),
        cmocka_unit_test(image_arrays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
