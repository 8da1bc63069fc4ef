/* --keep-pinned, with staging forced. A stale pin gives wrong bytes only on a GPU, so the tests
 * also ask the tally whether a pin was used. Those named unseen_* replace pages behind the C
 * library. */
#include "rig.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct connection cl;
static cl_mem buffer;
static uint64_t seed;

static int begin(void **state)
{
    (void)state;
    cl = rig_open(0);
    buffer = new_buffer(&cl, LARGE, 1);
    return 0;
}

static int end(void **state)
{
    (void)state;
    OK(clReleaseMemObject(buffer));
    rig_close(&cl);
    return 0;
}

static char *map_pages(void *address, size_t size)
{
    char *pages = mmap(address, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | (address ? MAP_FIXED : 0), -1, 0);
    assert_true(pages != MAP_FAILED);
    return pages;
}

/* Into memory that is too short-lived for a pin of its own to matter. */
static void assert_device_has_latest(void)
{
    cl_mem mirror = clCreateBuffer(cl.context, CL_MEM_ALLOC_HOST_PTR, LARGE, NULL, NULL);
    OK(clEnqueueCopyBuffer(cl.queue, buffer, mirror, 0, 0, LARGE, 0, NULL, NULL));
    void *bytes =
        clEnqueueMapBuffer(cl.queue, mirror, CL_TRUE, CL_MAP_READ, 0, LARGE, 0, NULL, NULL, NULL);
    assert_true(bytes && pattern_matches(bytes, LARGE, seed));
    OK(clEnqueueUnmapMemObject(cl.queue, mirror, bytes, 0, NULL, NULL));
    OK(clFinish(cl.queue));
    OK(clReleaseMemObject(mirror));
}

static void send(void *array, enum bo_outcome outcome)
{
    pattern_fill(array, LARGE, ++seed);
    ENDS_AS(outcome, write_all(cl.queue, buffer, array, LARGE));
    assert_device_has_latest();
}

static void pin(void *array)
{
    uint64_t refused = tally->refused_pins;
    send(array, BO_STAGED);
    if (tally->refused_pins > refused) {
        puts("the kernel gives this process no userfaultfd");
        skip();
    }
    send(array, BO_KEPT);
}

static void an_array_is_kept_for_both_directions(void **state)
{
    (void)state;
    int lowest_free = dup(0);
    close(lowest_free);
    unsigned char *array = allocate(LARGE);
    pin(array);
    memset(array, 0, LARGE);
    ENDS_AS(BO_KEPT, read_all(cl.queue, buffer, array, LARGE));
    assert_true(pattern_matches(array, LARGE, seed));
    assert_int_equal(dup(0), lowest_free);
    close(lowest_free);
    free(array);
}

static void free_and_realloc_end_a_pin(void **state)
{
    (void)state;
    for (size_t i = 0; i < 3; i++) {
        void *array = allocate(LARGE);
        pin(array);
        void *larger = realloc(array, 2 * LARGE);
        assert_non_null(larger);
        pin(larger);
        free(larger);
    }
}

static void munmap_and_mremap_end_a_pin(void **state)
{
    (void)state;
    char *array = map_pages(NULL, LARGE);
    char *elsewhere = map_pages(NULL, 2 * LARGE);
    pin(array);
    assert_ptr_equal(mremap(array, LARGE, 2 * LARGE, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere),
                     elsewhere);
    pin(map_pages(array, LARGE));
    pin(elsewhere + FY_MIB);
    /* Watching a part of it has not split the mapping. */
    char *moved = mremap(elsewhere, 2 * LARGE, 3 * LARGE, MREMAP_MAYMOVE);
    assert_true(moved != MAP_FAILED);
    OK(munmap(moved, 3 * LARGE));
    OK(munmap(array, LARGE));
}

static void wrapping_ends_a_pin(void **state)
{
    (void)state;
    unsigned char *array = allocate(2 * LARGE);
    pin(array);
    pattern_fill(array, LARGE, ++seed);
    /* Still under way when the pin goes. */
    ENDS_AS(BO_KEPT,
            clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 0, LARGE, array, 0, NULL, NULL));
    OK(clFlush(cl.queue));
    cl_int status;
    cl_mem wrapper =
        clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, LARGE, array, &status);
    OK(status);
    assert_device_has_latest();
    OK(clReleaseMemObject(wrapper));
    free(array);
}

static void a_transfer_across_the_edge_ends_a_pin(void **state)
{
    (void)state;
    unsigned char *array = allocate(2 * LARGE);
    pin(array);
    pin(array + LARGE / 2);
    free(array);
}

static void a_waiting_transfer_survives_the_end_of_its_pin(void **state)
{
    (void)state;
    require_gates(first_device);
    unsigned char *array = allocate(2 * LARGE);
    pin(array);
    pattern_fill(array, LARGE, ++seed);
    cl_event gate = new_user_event(&cl);
    ENDS_AS(BO_KEPT,
            clEnqueueWriteBuffer(cl.queue, buffer, CL_FALSE, 0, LARGE, array, 1, &gate, NULL));
    cl_mem wrapper =
        clCreateBuffer(cl.context, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, 64, array, NULL);
    set_and_release(gate, CL_COMPLETE);
    assert_device_has_latest();
    uint64_t pins = tally->pins;
    for (size_t i = 0; i < 4; i++)
        ENDS_AS(BO_PINNED, write_all(cl.queue, buffer, array, LARGE));
    assert_int_equal(tally->pins, pins);
    OK(clReleaseMemObject(wrapper));
    free(array);
}

/* These reach the driver with the pin in place. */
static void other_calls_may_cross_the_edge(void **state)
{
    (void)state;
    unsigned char *array = new_pattern(2 * LARGE, 1);
    pin(array);
    unsigned char *across = array + LARGE / 2;
    const cl_mem_flags choices[] = {0, CL_MEM_ALLOC_HOST_PTR};
    for (size_t i = 0; i < FY_COUNT(choices); i++) {
        cl_mem copy =
            clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR | choices[i], LARGE, across, NULL);
        assert_buffer_equals(&cl, copy, across, LARGE);
        OK(clReleaseMemObject(copy));
    }
    free(array);
}

/* Unforced, so that small transfers are the driver's. */
static void auto_small_transfers_may_cross_the_edge(void **state)
{
    (void)state;
    unsigned char *array = new_pattern(2 * LARGE, 1);
    for (size_t i = 0; i < 64 && !calls_ending_as(BO_KEPT); i++)
        OK(write_all(cl.queue, buffer, array, LARGE));
    if (is_forced || !calls_ending_as(BO_KEPT)) {
        free(array);
        skip();
        return;
    }
    for (size_t size = 64; size < 256 * FY_KIB; size *= 8) {
        unsigned char *across = array + LARGE - size / 2;
        OK(write_all(cl.queue, buffer, across, size));
        assert_buffer_equals(&cl, buffer, across, size);
        OK(read_all(cl.queue, buffer, across + 1, size));
        assert_buffer_equals(&cl, buffer, across + 1, size);
    }
    free(array);
}

static void shared_pages_are_never_pinned(void **state)
{
    (void)state;
    char *array = mmap(NULL, LARGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    uint64_t refused = tally->refused_pins;
    for (size_t i = 0; i < 3; i++)
        send(array, BO_STAGED);
    assert_int_equal(tally->refused_pins, refused + 1);
    OK(munmap(array, LARGE));
}

static void fork_over(char *array, pid_t (*start)(void))
{
    int go[2];
    OK(pipe(go));
    uint64_t inherited = seed;
    pid_t child = start();
    if (child == 0) {
        char byte;
        bool is_intact = read(go[0], &byte, 1) == 1 && pattern_matches(array, LARGE, inherited);
        syscall(SYS_exit_group, is_intact && munmap(array, LARGE) == 0 ? 42 : 1);
    }
    send(array, BO_KEPT);
    assert_int_equal(write(go[1], "", 1), 1);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, W_EXITCODE(42, 0));
    close(go[0]);
    close(go[1]);
}

static void a_fork_leaves_both_their_own_bytes(void **state)
{
    (void)state;
    char *array = map_pages(NULL, LARGE);
    pin(array);
    fork_over(array, fork);
    OK(munmap(array, LARGE));
}

static pid_t raw_fork(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

static void unseen_changes_end_a_pin(void **state)
{
    (void)state;
    char *array = map_pages(NULL, LARGE);
    char *elsewhere = map_pages(NULL, LARGE);
    pin(array);
    OK(madvise(array + FY_MIB, FY_MIB, MADV_DONTNEED));
    pin(array);
    OK((int)syscall(SYS_madvise, array, LARGE, MADV_FREE));
    pin(array);
    assert_int_equal(
        syscall(SYS_mremap, array, LARGE, LARGE, MREMAP_MAYMOVE | MREMAP_FIXED, elsewhere),
        (uintptr_t)elsewhere);
    pin(map_pages(array, LARGE));
    OK((int)syscall(SYS_munmap, array, LARGE));
    pin(map_pages(array, LARGE));
    fork_over(array, raw_fork);
    map_pages(array + FY_MIB, FY_MIB);
    pin(array);
    OK(munmap(array, LARGE));
    OK(munmap(elsewhere, LARGE));
}

static void unseen_changes_reach_every_kind_of_call(void **state)
{
    (void)state;
    char *array = map_pages(NULL, LARGE);
    pin(array);
    OK(madvise(array, LARGE, MADV_DONTNEED));
    pattern_fill(array, LARGE, ++seed);
    cl_mem copy = clCreateBuffer(cl.context, CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, LARGE,
                                 array, NULL);
    OK(clEnqueueCopyBuffer(cl.queue, copy, buffer, 0, 0, LARGE, 0, NULL, NULL));
    assert_device_has_latest();
    OK(clReleaseMemObject(copy));
    pin(array);
    OK(madvise(array, LARGE, MADV_DONTNEED));
    ENDS_AS(BO_STAGED, read_all(cl.queue, buffer, array, LARGE));
    assert_true(pattern_matches(array, LARGE, seed));
    OK(munmap(array, LARGE));
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, begin, end)

int main(int argc, char **argv)
{
    rig_start(argc, argv);
    if (getenv("CLFERRY_TEST_LEGAL"))
        cmocka_set_skip_filter("unseen_*");
    const struct CMUnitTest tests[] = {
        TEST(an_array_is_kept_for_both_directions),
        TEST(free_and_realloc_end_a_pin),
        TEST(munmap_and_mremap_end_a_pin),
        TEST(wrapping_ends_a_pin),
        TEST(a_transfer_across_the_edge_ends_a_pin),
        TEST(a_waiting_transfer_survives_the_end_of_its_pin),
        TEST(other_calls_may_cross_the_edge),
        TEST(auto_small_transfers_may_cross_the_edge),
        TEST(shared_pages_are_never_pinned),
        TEST(a_fork_leaves_both_their_own_bytes),
        TEST(unseen_changes_end_a_pin),
        TEST(unseen_changes_reach_every_kind_of_call),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
