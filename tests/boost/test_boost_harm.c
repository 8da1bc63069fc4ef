/* What boost must not take from a program or slip into it: stack, descriptors, callbacks, flushes.
 */
#include "rig.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>

static struct connection cl;
static cl_mem buffer;
static unsigned char *host;
static atomic_bool stop;
static atomic_uint wrong, rounds;

static int begin(void **state)
{
    (void)state;
    cl = rig_open(0);
    buffer = new_buffer(&cl, LARGE, 1);
    host = allocate(LARGE);
    stop = false;
    wrong = rounds = 0;
    return 0;
}

static int end(void **state)
{
    (void)state;
    OK(clFinish(cl.queue));
    OK(clReleaseMemObject(buffer));
    rig_close(&cl);
    free(host);
    return 0;
}

static bool flush_hides_commands(void)
{
    return strstr(first_device->platform_name, "rusticl") != NULL;
}

static void *transfer_both_ways(void *unused)
{
    cl_uint references;
    wrong += read_all(cl.queue, buffer, host, LARGE) != CL_SUCCESS;
    wrong += write_all(cl.queue, buffer, host, LARGE) != CL_SUCCESS;
    /* This makes boost close its link. */
    clGetContextInfo(cl.context, CL_CONTEXT_REFERENCE_COUNT, sizeof references, &references, NULL);
    return unused;
}

static void a_thread_with_the_smallest_stack_is_boosted(void **state)
{
    (void)state;
    pthread_attr_t attributes;
    pthread_t thread;
    uint64_t before = boosted();
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN), 0);
    /* A driver's thread-local storage counts against the stack. */
    for (size_t bytes = 32 * FY_KIB; pthread_create(&thread, &attributes, transfer_both_ways, NULL);
         bytes *= 2)
        assert_true(bytes < FY_GIB && pthread_attr_setstacksize(&attributes, bytes) == 0);
    pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
    assert_int_equal(wrong, 0);
    assert_true(pattern_matches(host, LARGE, 1));
    assert_int_equal(boosted(), before + 2);
}

static void *reopen_the_last_descriptor(void *unused)
{
    for (; !stop; rounds++) {
        int file = open("/dev/null", O_RDONLY | O_CLOEXEC);
        wrong += file < 0;
        close(file);
    }
    return unused;
}

static void the_programs_last_descriptor_is_left_to_it(void **state)
{
    (void)state;
    if (first_device->type & CL_DEVICE_TYPE_GPU || flush_hides_commands())
        skip(); /* their queues or pinned memory take descriptors themselves */
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &limit), 0);
    int lowest = dup(STDERR_FILENO);
    close(lowest);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){(rlim_t)lowest + 1, limit.rlim_max}),
                     0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, reopen_the_last_descriptor, NULL), 0);
    while (rounds == 0)
        usleep(100);
    for (size_t i = 0; i < 30; i++)
        transfer_both_ways(NULL);
    stop = true;
    pthread_join(thread, NULL);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &limit), 0);
    assert_int_equal(wrong, 0);
}

static pthread_mutex_t programs_lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;

static void CL_CALLBACK take_the_lock(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    if (pthread_mutex_lock(&programs_lock) == 0)
        pthread_mutex_unlock(&programs_lock);
    else
        wrong++;
    rounds++;
}

static void finishing_early_brings_no_callback_into_the_call_that_sets_it(void **state)
{
    (void)state;
    cl_event event;
    ENDS_AS(BO_STAGED,
            clEnqueueReadBuffer(cl.queue, buffer, CL_FALSE, 0, LARGE, host, 0, NULL, &event));
    pthread_mutex_lock(&programs_lock);
    OK(clSetEventCallback(event, CL_COMPLETE, take_the_lock, NULL));
    pthread_mutex_unlock(&programs_lock);
    wait_and_release(event);
    while (rounds == 0)
        usleep(100);
    assert_int_equal(wrong, 0);
}

enum { PEEKS = 200 };

static unsigned char ends[PEEKS][2];

static void CL_CALLBACK peek(cl_event event, cl_int status, void *destination)
{
    (void)event, (void)status;
    wrong += clEnqueueReadBufferRect(cl.queue, buffer, CL_FALSE, (size_t[]){100, 0, 0},
                                     (size_t[]){0, 0, 0}, (size_t[]){1, 2, 1}, LARGE / 2, 0, 1, 0,
                                     destination, 0, NULL, NULL) != CL_SUCCESS;
    rounds++;
}

static void *peek_from_callbacks(void *other_queue)
{
    for (size_t i = 0; i < PEEKS; i++) {
        cl_event event;
        OK(clEnqueueMarkerWithWaitList(other_queue, 0, NULL, &event));
        OK(clSetEventCallback(event, CL_COMPLETE, peek, ends[i]));
        wait_and_release(event);
        usleep(i % 8 * 200);
    }
    stop = true;
    return NULL;
}

static void CL_CALLBACK ignore_destruction(cl_mem memory, void *unused)
{
    (void)memory, (void)unused;
}

/* First with callbacks that come and go, and then with one outstanding throughout. */
static void a_callbacks_command_sees_all_of_a_write_or_none(void **state)
{
    (void)state;
    if (flush_hides_commands() || strstr(first_device->version, "pocl-remote"))
        skip(); /* their own blocking calls, or rectangles, go wrong here */
    cl_command_queue other = rig_queue(&cl, 0);
    cl_mem watched = new_buffer(&cl, 1, 1);
    for (int pass = 0; pass < 2; pass++) {
        if (pass == 1)
            OK(clSetMemObjectDestructorCallback(watched, ignore_destruction, NULL));
        ENDS_AS(BO_STAGED, write_all(cl.queue, buffer, memset(host, 0, LARGE), LARGE));
        pthread_t thread;
        stop = false;
        rounds = 0;
        assert_int_equal(pthread_create(&thread, NULL, peek_from_callbacks, other), 0);
        for (int value = 1; !stop || rounds < PEEKS; value++) {
            OK(write_all(cl.queue, buffer, memset(host, value, LARGE), LARGE));
            OK(clFinish(cl.queue));
        }
        pthread_join(thread, NULL);
        OK(clFinish(cl.queue));
        for (size_t i = 0; i < PEEKS; i++)
            wrong += ends[i][0] != ends[i][1];
    }
    assert_int_equal(wrong, 0);
    OK(clReleaseMemObject(watched));
    OK(clReleaseCommandQueue(other));
}

static void *fill_and_finish(void *unused)
{
    unsigned char *storage = aligned_alloc(FY_PAGE_BYTES, LARGE);
    cl_mem own = clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR, LARGE, storage, NULL);
    for (unsigned char value = 1; value <= 100; value++) {
        OK(clEnqueueFillBuffer(cl.queue, own, &value, 1, 0, LARGE, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(cl.queue, own, CL_FALSE, LARGE - 1, 1, storage + LARGE - 1, 0, NULL,
                               NULL));
        usleep(value % 8 * 300);
        OK(clFinish(cl.queue));
        wrong += storage[LARGE - 1] != value;
        usleep(500);
    }
    OK(clReleaseMemObject(own));
    free(storage);
    stop = true;
    return unused;
}

/* The transfers here would flush nothing by themselves. */
static void another_threads_finish_is_not_cut_short(void **state)
{
    (void)state;
    if (!flush_hides_commands())
        skip();
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, fill_and_finish, NULL), 0);
    while (!stop) {
        OK(clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 0, LARGE, host, 0, NULL, NULL));
        usleep(1000);
    }
    pthread_join(thread, NULL);
    assert_int_equal(wrong, 0);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(int argc, char **argv)
{
    rig_start(argc, argv);
    const struct CMUnitTest tests[] = {
        TEST(a_thread_with_the_smallest_stack_is_boosted),
        TEST(the_programs_last_descriptor_is_left_to_it),
        TEST(finishing_early_brings_no_callback_into_the_call_that_sets_it),
        TEST(another_threads_finish_is_not_cut_short),
        TEST(a_callbacks_command_sees_all_of_a_write_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
