/* What a program can observe, and what could hang it. Tests named bad_* break OpenCL's rules. */
#include "rig.h"

#include <dirent.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static struct connection cl;
static cl_mem buffer;
static unsigned char *source, *sink;

static void begin(cl_command_queue_properties properties)
{
    cl = rig_open(properties);
    buffer = new_buffer(&cl, LARGE, 1);
    source = new_pattern(LARGE, 2);
    sink = allocate(LARGE);
}

static void end(void)
{
    OK(clFinish(cl.queue));
    OK(clReleaseMemObject(buffer));
    rig_close(&cl);
    free(source);
    free(sink);
}

static cl_ulong time_of(cl_event event, cl_profiling_info name)
{
    cl_ulong time;
    OK(clGetEventProfilingInfo(event, name, sizeof time, &time, NULL));
    return time;
}

static void assert_event(cl_event event, cl_command_type wanted)
{
    cl_command_type type;
    cl_command_queue queue;
    OK(clWaitForEvents(1, &event));
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_TYPE, sizeof type, &type, NULL));
    OK(clGetEventInfo(event, CL_EVENT_COMMAND_QUEUE, sizeof(cl_command_queue), &queue, NULL));
    assert_int_equal(type, wanted);
    assert_ptr_equal(queue, cl.queue);
    assert_int_equal(event_status(event), CL_COMPLETE);
    OK(clReleaseEvent(event));
}

static void events_are_the_programs_own(void **state)
{
    (void)state;
    begin(0);
    const size_t zero[3] = {0};
    const size_t region[3] = {1024, LARGE / 1024, 1};
    for (cl_bool blocking = 0; blocking <= 1; blocking++) {
        cl_event event;
        ENDS_AS(BO_STAGED, clEnqueueWriteBuffer(cl.queue, buffer, blocking, 0, LARGE, source, 0,
                                                NULL, &event));
        assert_event(event, CL_COMMAND_WRITE_BUFFER);
        ENDS_AS(BO_STAGED,
                clEnqueueReadBuffer(cl.queue, buffer, blocking, 0, LARGE, sink, 0, NULL, &event));
        assert_event(event, CL_COMMAND_READ_BUFFER);
        assert_same_bytes(sink, source, LARGE);
        ENDS_AS(BO_STAGED, clEnqueueWriteBufferRect(cl.queue, buffer, blocking, zero, zero, region,
                                                    0, 0, 0, 0, source, 0, NULL, &event));
        assert_event(event, CL_COMMAND_WRITE_BUFFER_RECT);
        ENDS_AS(BO_STAGED, clEnqueueReadBufferRect(cl.queue, buffer, blocking, zero, zero, region,
                                                   0, 0, 0, 0, sink, 0, NULL, &event));
        assert_event(event, CL_COMMAND_READ_BUFFER_RECT);
    }
    end();
}

static void a_transfer_with_a_wait_list_still_follows_a_barrier(void **state)
{
    (void)state;
    enum { FILLS = 60 };
    begin(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_event fills[FILLS];
    OK(read_all(cl.queue, buffer, sink, LARGE));
    for (size_t i = 0; i < FILLS; i++)
        OK(clEnqueueFillBuffer(cl.queue, buffer, &(unsigned char){i}, 1, 0, LARGE, i > 0,
                               i ? &fills[i - 1] : NULL, &fills[i]));
    OK(clEnqueueBarrierWithWaitList(cl.queue, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, LARGE, sink, 1, fills, NULL));
    memset(source, FILLS - 1, LARGE);
    assert_same_bytes(sink, source, LARGE);
    for (size_t i = 0; i < FILLS; i++)
        OK(clReleaseEvent(fills[i]));
    end();
}

static void times_span_the_transfer_and_follow_the_queue(void **state)
{
    (void)state;
    if (strstr(first_device->platform_name, "rusticl") ||
        strstr(first_device->version, "pocl-remote"))
        skip(); /* their own times are not in order */
    begin(CL_QUEUE_PROFILING_ENABLE);
    cl_event events[3];
    for (size_t i = 0; i < 3; i++)
        ENDS_AS(BO_STAGED, clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, LARGE, sink, 0, NULL,
                                               &events[i]));
    OK(clFinish(cl.queue));
    cl_ulong previous_end = 0;
    for (size_t i = 0; i < 3; i++) {
        OK(clRetainEvent(events[i]));
        OK(clReleaseEvent(events[i]));
        cl_ulong start = time_of(events[i], CL_PROFILING_COMMAND_START);
        assert_in_range(time_of(events[i], CL_PROFILING_COMMAND_SUBMIT),
                        time_of(events[i], CL_PROFILING_COMMAND_QUEUED), start);
        assert_true(start >= previous_end);
        previous_end = time_of(events[i], CL_PROFILING_COMMAND_END);
        /* Nothing here moves 200 bytes in a nanosecond. */
        assert_true(previous_end >= start + LARGE / 200);
        OK(clReleaseEvent(events[i]));
    }
    end();
}

static void a_call_behind_a_user_event_returns(void **state)
{
    (void)state;
    begin(0);
    cl_event gate = new_user_event(&cl);
    cl_event event;
    ENDS_AS(BO_HAZARD,
            clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 0, LARGE, source, 1, &gate, NULL));
    ENDS_AS(BO_HAZARD,
            clEnqueueReadBuffer(cl.queue, buffer, CL_FALSE, 0, LARGE, sink, 0, NULL, &event));
    assert_true(event_status(event) > CL_COMPLETE);
    set_and_release(gate, CL_COMPLETE);
    wait_and_release(event);
    assert_same_bytes(sink, source, LARGE);
    ENDS_AS(BO_STAGED, read_all(cl.queue, buffer, sink, LARGE));
    end();
}

static _Atomic cl_int callback_status;
static cl_command_queue callback_queue;

static void CL_CALLBACK write_from_callback(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    callback_status =
        clEnqueueWriteBuffer(callback_queue, buffer, CL_FALSE, 0, LARGE, source, 0, NULL, NULL);
}

static void a_callback_may_transfer(void **state)
{
    (void)state;
    begin(0);
    callback_queue = rig_queue(&cl, 0);
    callback_status = 1;
    cl_event event;
    ENDS_AS(BO_STAGED,
            clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, LARGE, sink, 0, NULL, &event));
    uint64_t before = boosted();
    OK(clSetEventCallback(event, CL_COMPLETE, write_from_callback, NULL));
    while (callback_status == 1)
        usleep(1000);
    OK(callback_status);
    assert_int_equal(boosted(), before);
    OK(clFinish(callback_queue));
    assert_buffer_equals(&cl, buffer, source, LARGE);
    OK(clReleaseEvent(event));
    OK(clReleaseCommandQueue(callback_queue));
    end();
}

/* Its atomics leave out the host, since PoCL 3.1 compiles no others. */
static void bad_kernel_that_waits_for_the_host_holds_up_no_call(void **state)
{
    (void)state;
    if (!(first_device->svm & CL_DEVICE_SVM_ATOMICS))
        skip();
    begin(0);
    cl_command_queue other = rig_queue(&cl, 0);
    cl_mem second = new_buffer(&cl, LARGE, 3);
    atomic_int *flag =
        clSVMAlloc(cl.context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof *flag, 0);
    assert_non_null(flag);
    *flag = 0;
    cl_kernel kernel;
    OK(connection_build_kernel(
        &cl, "kernel void k(global int *flag) { while (!atomic_or(flag, 0)); }", &kernel));
    OK(clSetKernelArgSVMPointer(kernel, 0, flag));
    OK(clEnqueueNDRangeKernel(cl.queue, kernel, 1, NULL, &(size_t){1}, NULL, 0, NULL, NULL));
    ENDS_AS(BO_BUSY,
            clEnqueueReadBuffer(cl.queue, buffer, CL_FALSE, 0, LARGE, sink, 0, NULL, NULL));
    ENDS_AS(BO_BUSY,
            clEnqueueWriteBuffer(other, second, CL_FALSE, 0, LARGE, source, 0, NULL, NULL));
    *flag = 1;
    OK(clFinish(cl.queue));
    OK(clFinish(other));
    assert_true(pattern_matches(sink, LARGE, 1));
    ENDS_AS(BO_STAGED, clEnqueueReadBuffer(other, second, CL_FALSE, 0, LARGE, sink, 0, NULL, NULL));
    OK(clFinish(other));
    assert_same_bytes(sink, source, LARGE);
    OK(clReleaseKernel(kernel));
    clSVMFree(cl.context, flag);
    OK(clReleaseMemObject(second));
    OK(clReleaseCommandQueue(other));
    end();
}

static atomic_bool stop_filling;

static void *keep_filling(void *unused)
{
    for (unsigned char value = 1; !stop_filling; value++) {
        cl_event event;
        if (clEnqueueFillBuffer(cl.queue, buffer, &value, 1, 0, LARGE, 0, NULL, &event) !=
            CL_SUCCESS)
            abort();
        clWaitForEvents(1, &event);
        clReleaseEvent(event);
        usleep(value % 16 * 200);
    }
    return unused;
}

static void another_threads_command_never_lands_inside_a_transfer(void **state)
{
    (void)state;
    if (strstr(first_device->platform_name, "rusticl"))
        skip(); /* its blocking calls do not wait for what another thread has flushed */
    begin(0);
    memset(source, 7, LARGE);
    OK(write_all(cl.queue, buffer, source, LARGE));
    uint64_t before = boosted();
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, keep_filling, NULL), 0);
    size_t torn = 0;
    for (size_t i = 0; i < 100; i++) {
        OK(read_all(cl.queue, buffer, sink, LARGE));
        torn += memcmp(sink, sink + 1, LARGE - 1) != 0;
    }
    stop_filling = true;
    pthread_join(thread, NULL);
    assert_int_equal(torn, 0);
    assert_true(!is_forced || boosted() > before);
    end();
}

static void memory_that_the_driver_knows_is_left_alone(void **state)
{
    (void)state;
    begin(0);
    cl_int status;
    cl_mem pinned = clCreateBuffer(cl.context, CL_MEM_ALLOC_HOST_PTR, LARGE, NULL, &status);
    void *mapped = clEnqueueMapBuffer(cl.queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                      LARGE, 0, NULL, NULL, &status);
    OK(status);
    ENDS_AS(BO_PINNED, read_all(cl.queue, buffer, mapped, LARGE));
    assert_true(pattern_matches(mapped, LARGE, 1));
    OK(clEnqueueUnmapMemObject(cl.queue, pinned, mapped, 0, NULL, NULL));
    OK(clFinish(cl.queue));
    OK(clReleaseMemObject(pinned));

    cl_mem wrapper = clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, LARGE, source, &status);
    OK(status);
    ENDS_AS(BO_PINNED, read_all(cl.queue, wrapper, source, LARGE));
    ENDS_AS(BO_STAGED, read_all(cl.queue, wrapper, sink, LARGE));
    assert_true(pattern_matches(sink, LARGE, 2));
    OK(clReleaseMemObject(wrapper));
    end();
}

static void sub_buffers_and_host_flags(void **state)
{
    (void)state;
    begin(0);
    cl_int status;
    cl_buffer_region region = {FY_MIB / 2, 2 * FY_MIB};
    cl_mem in = clCreateSubBuffer(buffer, CL_MEM_HOST_WRITE_ONLY, CL_BUFFER_CREATE_TYPE_REGION,
                                  &region, &status);
    OK(status);
    cl_event event;
    ENDS_AS(BO_BOUNCED,
            clEnqueueWriteBuffer(cl.queue, in, CL_TRUE, 0, region.size, source, 0, NULL, &event));
    wait_and_release(event);
    pattern_fill(sink, LARGE, 1);
    memcpy(sink + region.origin, source, region.size);
    assert_buffer_equals(&cl, buffer, sink, LARGE);
    cl_mem out = clCreateBuffer(cl.context, CL_MEM_HOST_READ_ONLY | CL_MEM_COPY_HOST_PTR, LARGE,
                                source, &status);
    ENDS_AS(BO_STAGED, read_all(cl.queue, out, sink, LARGE));
    assert_same_bytes(sink, source, LARGE);
    OK(clReleaseMemObject(in));
    OK(clReleaseMemObject(out));
    end();
}

static void bad_calls_get_the_drivers_codes(void **state)
{
    (void)state;
    begin(0);
    struct connection other = rig_open(0);
    cl_mem hidden = clCreateBuffer(cl.context, CL_MEM_HOST_NO_ACCESS, LARGE, NULL, NULL);
    const size_t zero[3] = {0};
    const size_t region[3] = {1024, LARGE / 1024, 1};
    uint64_t before = boosted();
    cl_event event = NULL;
    assert_int_equal(
        clEnqueueWriteBuffer(cl.queue, buffer, CL_TRUE, 1, LARGE, source, 0, NULL, &event),
        CL_INVALID_VALUE);
    assert_null(event);
    assert_int_equal(write_all(cl.queue, buffer, NULL, LARGE), CL_INVALID_VALUE);
    assert_int_equal(write_all(cl.queue, NULL, source, LARGE), CL_INVALID_MEM_OBJECT);
    assert_int_equal(write_all(NULL, buffer, source, LARGE), CL_INVALID_COMMAND_QUEUE);
    assert_int_equal(write_all(other.queue, buffer, source, LARGE), CL_INVALID_CONTEXT);
    assert_int_equal(read_all(cl.queue, hidden, sink, LARGE), CL_INVALID_OPERATION);
    assert_int_equal(clEnqueueReadBuffer(cl.queue, buffer, CL_TRUE, 0, LARGE, sink, 1, NULL, NULL),
                     CL_INVALID_EVENT_WAIT_LIST);
    assert_int_equal(clEnqueueReadBufferRect(cl.queue, buffer, CL_TRUE, zero, zero, region, 1023, 0,
                                             0, 0, sink, 0, NULL, NULL),
                     CL_INVALID_VALUE);
    assert_int_equal(boosted(), before);
    assert_buffer_has_pattern(&cl, buffer, LARGE, 1);
    OK(clReleaseMemObject(hidden));
    rig_close(&other);
    end();
}

static size_t copying_threads(void)
{
    size_t count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));) {
        char text[300];
        snprintf(text, sizeof text, "/proc/self/task/%s/comm", task->d_name);
        FILE *file = fopen(text, "re");
        if (file) {
            count += fgets(text, sizeof text, file) && strstr(text, "clferry-");
            fclose(file);
        }
    }
    if (tasks)
        closedir(tasks);
    return count;
}

static cl_uint references(cl_context context)
{
    cl_uint count;
    OK(clGetContextInfo(context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL));
    return count;
}

/* On PoCL a buffer keeps the queue that used it last. */
static void use_on_own_queue(void)
{
    char byte;
    OK(read_all(cl.queue, buffer, &byte, 1));
    OK(clEnqueueFillBuffer(cl.queue, buffer, &byte, 1, 0, 1, 0, NULL, NULL));
    OK(clFinish(cl.queue));
}

static void nothing_outlives_the_programs_own_references(void **state)
{
    (void)state;
    begin(0);
    use_on_own_queue();
    cl_uint before = references(cl.context);
    ENDS_AS(BO_STAGED, read_all(cl.queue, buffer, sink, LARGE));
    assert_true(copying_threads() < (size_t)sysconf(_SC_NPROCESSORS_ONLN));
    use_on_own_queue();
    EVENTUALLY(references(cl.context) == before);

    ENDS_AS(BO_STAGED, read_all(cl.queue, buffer, sink, LARGE));
    OK(clReleaseContext(cl.context));
    EVENTUALLY(copying_threads() == 0);
    /* The queue still holds the context. */
    assert_buffer_has_pattern(&cl, buffer, LARGE, 1);
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(cl.queue));
    EVENTUALLY(copying_threads() == 0);
    free(source);
    free(sink);
}

static void contexts_work_side_by_side(void **state)
{
    (void)state;
    begin(0);
    for (uint64_t i = 0; i < 6; i++) {
        struct connection other = rig_open(0);
        cl_mem there = new_buffer(&other, LARGE, 10 + i);
        ENDS_AS(BO_STAGED, read_all(other.queue, there, sink, LARGE));
        ENDS_AS(BO_STAGED, write_all(cl.queue, buffer, sink, LARGE));
        OK(clReleaseMemObject(there));
        rig_close(&other);
        assert_buffer_has_pattern(&cl, buffer, LARGE, 10 + i);
    }
    end();
}

static void a_forked_child_ends_and_the_parent_goes_on(void **state)
{
    (void)state;
    begin(0);
    ENDS_AS(BO_STAGED, write_all(cl.queue, buffer, source, LARGE));
    pid_t child = fork();
    if (child == 0)
        _exit(clRetainContext(cl.context) == CL_SUCCESS &&
                      clReleaseContext(cl.context) == CL_SUCCESS
                  ? 42
                  : 1);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, W_EXITCODE(42, 0));
    ENDS_AS(BO_STAGED, read_all(cl.queue, buffer, sink, LARGE));
    assert_same_bytes(sink, source, LARGE);
    end();
}

static void CL_CALLBACK note_destruction(cl_context context, void *flag)
{
    (void)context;
    *(atomic_bool *)flag = true;
}

/* Last, since no non-blocking call is boosted after such a callback is set. */
static void the_context_is_destroyed(void **state)
{
    (void)state;
    static atomic_bool destroyed;
    if (strncmp(first_device->version, "OpenCL 3", 8) != 0 ||
        strstr(first_device->version, "pocl-remote"))
        skip();
    begin(0);
    ENDS_AS(BO_STAGED, write_all(cl.queue, buffer, source, LARGE));
    OK(clSetContextDestructorCallback(cl.context, note_destruction, &destroyed));
    OK(write_all(cl.queue, buffer, source, LARGE));
    end();
    EVENTUALLY(destroyed);
}

int main(int argc, char **argv)
{
    rig_start(argc, argv);
    if (getenv("CLFERRY_TEST_LEGAL"))
        cmocka_set_skip_filter("bad_*");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_are_the_programs_own),
        cmocka_unit_test(a_transfer_with_a_wait_list_still_follows_a_barrier),
        cmocka_unit_test(times_span_the_transfer_and_follow_the_queue),
        cmocka_unit_test(a_call_behind_a_user_event_returns),
        cmocka_unit_test(a_callback_may_transfer),
        cmocka_unit_test(bad_kernel_that_waits_for_the_host_holds_up_no_call),
        cmocka_unit_test(another_threads_command_never_lands_inside_a_transfer),
        cmocka_unit_test(memory_that_the_driver_knows_is_left_alone),
        cmocka_unit_test(sub_buffers_and_host_flags),
        cmocka_unit_test(bad_calls_get_the_drivers_codes),
        cmocka_unit_test(nothing_outlives_the_programs_own_references),
        cmocka_unit_test(contexts_work_side_by_side),
        cmocka_unit_test(a_forked_child_ends_and_the_parent_goes_on),
        cmocka_unit_test(the_context_is_destroyed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
