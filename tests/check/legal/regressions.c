/* Programs that a checker can harm by flushing, by waiting, or by working on their stacks. */
#include "scenario.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Enqueues launches that leave the buffer as it is, and take about so long. No square plus 3 is 2
 * modulo 4, and llvmpipe ends any loop after 65,535 rounds. */
static void keep_device_busy(cl_mem mem, double seconds)
{
    cl_kernel k = build("kernel void k(global int *a) {"
                        "  uint x = a[get_global_id(0)];"
                        "  for (int i = 0; i < 60000; i++) x = x * x + 3;"
                        "  if (x == 2) a[get_global_id(0)] = 0;"
                        "}");
    ARG(k, 0, mem);
    double fastest = seconds;
    for (int trial = 0; trial < 4; trial++) {
        double start = seconds_now();
        RUN(k);
        FINISH(q);
        double took = seconds_now() - start;
        fastest = took < fastest ? took : fastest;
    }
    for (int launches = 1 + (int)(seconds / fastest); launches; launches--)
        RUN(k);
}

/* rusticl 22.3's clFinish ignores commands that were flushed before. These outlast any wait that a
 * checker could afford after a flush of its own. */
SCENARIO(finish_after_long_kernels, "legal")
{
    cl_mem mem = counting();
    int *host = zeros();
    keep_device_busy(mem, 7);
    READ(mem, host, .async = true);
    FINISH(q);
    VERIFY(host, N, i);
}

static atomic_bool is_reading, has_finished;

static void *read_without_flush(void *mem)
{
    int *host = zeros();
    is_reading = true;
    READ(mem, host, .async = true);
    await(&has_finished);
    FINISH(q);
    VERIFY(host, N, i);
    return NULL;
}

SCENARIO(finish_while_another_thread_reads, "legal")
{
    cl_mem ours = counting(), theirs = counting();
    int *host = zeros();
    pthread_t reader;
    keep_device_busy(ours, 0.5);
    SEVENS(ours);
    OK(pthread_create(&reader, NULL, read_without_flush, theirs));
    await(&is_reading);
    other_work();
    FINISH(q);
    READ(ours, host, .on = second_queue());
    VERIFY(host, N, 7);
    has_finished = true;
    OK(pthread_join(reader, NULL));
}

static void *fill_and_read(void *blocks)
{
    cl_mem mem = counting();
    int *host = zeros();
    for (int round = 0; round < 1000; round++) {
        OK(clEnqueueFillBuffer(q, mem, &round, sizeof round, 0, BYTES, 0, NULL, NULL));
        READ(mem, host, .async = !*(bool *)blocks);
        if (!*(bool *)blocks)
            FINISH(q);
        EXPECT(host[0] == round && host[N - 1] == round);
    }
    return NULL;
}

SCENARIO(two_threads_read_on_one_queue, "legal")
{
    on_two_threads(fill_and_read, &(bool){true}, &(bool){false});
}

static void *poll_a_marker(void *unused)
{
    cl_event marker;
    other_work();
    OK(clEnqueueMarkerWithWaitList(q, 0, NULL, &marker));
    FLUSH(q);
    while (status_of(marker) != CL_COMPLETE)
        sched_yield();
    return unused;
}

/* If the checker waits inside the read's call, the other thread sees that command end first. */
SCENARIO(system_call_after_another_thread_polled, "legal")
{
    cl_mem mem = counting();
    int *host = numbers(N), file = memfd_create("results", 0);
    for (int round = 0; round < 3; round++) {
        cl_event fetched;
        pthread_t poller;
        keep_device_busy(mem, 0.15);
        OK(pthread_create(&poller, NULL, poll_a_marker, NULL));
        READ(mem, host, .async = true, .event = &fetched);
        WAIT(fetched);
        EXPECT(syscall(SYS_pwrite64, file, host, BYTES, 0) == BYTES);
        OK(pthread_join(poller, NULL));
    }
}

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static atomic_bool was_called;

static void CL_CALLBACK take_lock(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    int error = pthread_mutex_lock(&lock);
    EXPECT(error != EDEADLK); /* where an ordinary mutex would hang */
    if (!error)
        OK(pthread_mutex_unlock(&lock));
    was_called = true;
}

SCENARIO(callback_set_under_its_lock, "legal")
{
    cl_mem mem = counting();
    int *host = zeros();
    cl_event fetched;
    OK(pthread_mutex_lock(&lock));
    keep_device_busy(mem, 1);
    READ(mem, host, .async = true, .event = &fetched);
    WHEN_DONE(fetched, take_lock, NULL);
    FLUSH(q);
    OK(pthread_mutex_unlock(&lock));
    await(&was_called);
    WAIT(fetched);
    VERIFY(host, N, i);
}

/* No command ever uses the staging buffer, so it cannot matter whether the bytes reach it. */
SCENARIO(download_into_staging_mapped_for_reading, "legal")
{
    cl_mem staging = BUFFER(CL_MEM_ALLOC_HOST_PTR, BYTES, NULL);
    int *pinned = MAP(CL_MAP_READ, staging);
    READ(counting(), pinned);
    VERIFY(pinned, N, i);
    UNMAP(staging, pinned);
    RELEASE(staging);
}

static void on_stack_of(size_t size, void *(*function)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;
    OK(pthread_attr_init(&attributes));
    OK(pthread_attr_setstacksize(&attributes, size));
    OK(pthread_create(&thread, &attributes, function, argument));
    OK(pthread_join(thread, NULL));
}

enum { TERMS = 5000 };

static void *build_and_launch(void *source)
{
    cl_mem mem = counting();
    cl_kernel k = build(source);
    ARG(k, 0, mem);
    RUN(k);
    VERIFY_BUFFER(mem, N, TERMS * i);
    return NULL;
}

SCENARIO(long_sum_built_on_a_small_stack, "legal")
{
    static char source[100 + TERMS * sizeof "+x"];
    char *end = stpcpy(source, "kernel void k(global int *a) {"
                               "  int x = a[get_global_id(0)]; a[get_global_id(0)] = 0");
    for (int i = 0; i < TERMS; i++)
        end = stpcpy(end, "+x");
    stpcpy(end, "; }");
    /* A driver's compiler needs more stack too, so its cache must answer the second time. */
    need(!platform_is("Intel"), "a driver that caches programs");
    build_and_launch(source);
    on_stack_of(64 << 10, build_and_launch, source);
}

static void *fill_while_mapped(void *mem)
{
    int *view = MAP(CL_MAP_WRITE, mem);
    if (!bug)
        UNMAP(mem, view);
    SEVENS(mem); // BUG
    FINISH(q);
    return NULL;
}

SCENARIO(wrong_call_on_the_least_stack, "error use-while-write-mapped", "calls_on_the_least_stack")
{
    on_stack_of(PTHREAD_STACK_MIN, fill_while_mapped, counting());
}

static void *load_results(void *mem)
{
    int *host = numbers(N);
    READ(mem, host, .async = true);
    if (!bug)
        FINISH(q);
    int first = *(volatile int *)host; // BUG
    FINISH(q);
    EXPECT(first == 0);
    return NULL;
}

SCENARIO(early_load_on_the_least_stack, "error read-dest-in-flight", "load_on_the_least_stack")
{
    on_stack_of(PTHREAD_STACK_MIN, load_results, counting());
}

static atomic_bool has_read_enough;

static void *keep_filling(void *mem)
{
    for (int value = 1; !has_read_enough; value++) {
        OK(clEnqueueFillBuffer(q, mem, &value, sizeof value, 0, BYTES, 0, NULL, NULL));
        if (value % 8 == 0)
            FINISH(q);
    }
    return NULL;
}

/* The queue orders a fill that comes while a blocking call is on its way to the driver. */
SCENARIO(blocking_calls_among_another_threads_fills, "legal")
{
    need(!platform_is("rusticl"), "blocking calls that wait although another thread flushes");
    cl_mem mem = counting();
    OK(clEnqueueFillBuffer(q, mem, &(int){-1}, sizeof(int), 0, BYTES, 0, NULL, NULL));
    int *host = numbers(N);
    pthread_t thread;
    OK(pthread_create(&thread, NULL, keep_filling, mem));
    for (int round = 0; round < 2000; round++) {
        OK(clEnqueueReadBuffer(q, mem, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
        OK(clEnqueueWriteBuffer(q, mem, CL_TRUE, 0, BYTES, host, 0, NULL, NULL));
    }
    has_read_enough = true;
    OK(pthread_join(thread, NULL));
    FINISH(q);
    VERIFY(host, N, host[0]);
}

/* Only the arguments say which bytes the kernel uses: there are too many to compare. */
SCENARIO(storage_used_beside_an_aimed_kernel, "legal")
{
    static _Alignas(4096) int storage[2 << 20];
    FILL(storage, N, i);
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, sizeof storage, storage);
    cl_mem other = counting();
    cl_kernel k = build("typedef struct { int first, count; } part;"
                        "kernel void k(global int *a, part p) {"
                        "  for (int i = get_global_id(0); i < p.count; i += get_global_size(0))"
                        "    a[p.first + i]++;"
                        "}");
    ARG(k, 0, mem);
    OK(clSetKernelArg(k, 1, 2 * sizeof(int), (int[]){N / 2, N / 2}));
    RUN(k);
    cl_command_queue beside = new_queue(0);
    OK(clEnqueueWriteBuffer(beside, other, CL_TRUE, 0, BYTES / 2, storage, 0, NULL, NULL));
    FINISH(q);
    VERIFY_BUFFER(other, N, i);
    VERIFY_BUFFER(mem, N, i + (i >= N / 2));
    OK(clReleaseCommandQueue(beside));
}

/* The fill becomes free to run when its memory already counts as freed. */
SCENARIO(svm_freed_behind_a_user_event, "legal")
{
    enum { ROUNDS = 200, SVM_BYTES = 4 * 4096 };
    need_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    for (int round = 0; round < ROUNDS; round++) {
        void *svm = SVM(0, SVM_BYTES);
        cl_event gate = NOT_NULL(clCreateUserEvent(ctx, NULL));
        OK(clEnqueueSVMMemFill(q, svm, &round, sizeof round, SVM_BYTES, 1, &gate, NULL));
        OK(clEnqueueSVMFree(q, 1, &svm, NULL, NULL, 0, NULL, NULL));
        OK(clFlush(q));
        OK(clSetUserEventStatus(gate, CL_COMPLETE));
        FINISH(q);
        OK(clReleaseEvent(gate));
        int *again = SVM(0, SVM_BYTES);
        OK(clEnqueueSVMMap(q, CL_TRUE, CL_MAP_WRITE, again, SVM_BYTES, 0, NULL, NULL));
        memset(again, round + 1, SVM_BYTES);
        OK(clEnqueueSVMUnmap(q, again, 0, NULL, NULL));
        FINISH(q);
        clSVMFree(ctx, again);
    }
}

/* No watchpoint sees that store, and the byte is the same after it. */
SCENARIO(invalidated_byte_filled_by_the_system, "legal")
{
    cl_mem mem = counting();
    int ends[2];
    OK(pipe(ends));
    volatile char *view = NOT_NULL(clEnqueueMapBuffer(
        q, mem, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, 1, 0, NULL, NULL, NULL));
    OK(write(ends[1], "", 1) != 1);
    OK(syscall(SYS_read, ends[0], view, 1) != 1);
    OK(*view);
    UNMAP(mem, (char *)view);
    close(ends[0]);
    close(ends[1]);
}

enum {
    COLUMNS = 8,
    ROWS = N / COLUMNS,
    ROW_BYTES = COLUMNS * sizeof(int),
    HALF_ROW_BYTES = ROW_BYTES / 2
};

static const size_t left_half[3], right_half[3] = {HALF_ROW_BYTES},
                                  half_size[3] = {HALF_ROW_BYTES, ROWS, 1};
static _Alignas(4096) int grid[N];

static bool is_on_the_left(int i)
{
    return i % COLUMNS < COLUMNS / 2;
}

static void publish_left_half(cl_mem mem)
{
    OK(clEnqueueWriteBufferRect(q, mem, CL_TRUE, left_half, left_half, half_size, ROW_BYTES, 0,
                                ROW_BYTES, 0, grid, 0, NULL, NULL));
}

/* The stores avoid the ends, so only a comparison finds them. */
SCENARIO(columns_stored_beside_those_that_are_read, "legal")
{
    static int right[N];
    FILL(grid, N, i);
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, sizeof grid, grid);
    OK(clEnqueueReadBuffer(q, mem, CL_TRUE, 0, sizeof grid, grid, 0, NULL, NULL));
    for (int i = COLUMNS; i < N; i++) {
        if (is_on_the_left(i))
            grid[i] = -1 - i;
    }
    OK(clEnqueueReadBufferRect(q, mem, CL_TRUE, right_half, right_half, half_size, ROW_BYTES, 0,
                               ROW_BYTES, 0, right, 0, NULL, NULL));
    publish_left_half(mem);
    VERIFY(right, N, is_on_the_left(i) ? 0 : i);
}

SCENARIO(columns_published_beside_those_that_are_written, "legal")
{
    FILL(grid, N, -i);
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, sizeof grid, grid);
    cl_mem source = counting();
    OK(clEnqueueCopyBufferRect(q, source, mem, right_half, right_half, half_size, ROW_BYTES, 0,
                               ROW_BYTES, 0, 0, NULL, NULL));
    publish_left_half(mem);
    VERIFY_BUFFER(mem, N, is_on_the_left(i) ? -i : i);
}

/* By a call that no library sees. The first words get the values that they had. */
static void refill_and_load(int *array)
{
    int *fresh = numbers(N), file = memfd_create("input", 0);
    FILL(fresh, N, i < 4 ? 7 : -i);
    EXPECT(write(file, fresh, BYTES) == BYTES);
    EXPECT(syscall(SYS_pread64, file, array, BYTES, 0) == BYTES);
    VERIFY((volatile int *)array, N, i < 4 ? 7 : -i);
}

static cl_mem all_sevens(int *storage)
{
    FILL(storage, N, 7);
    cl_mem mem = wrap(storage);
    SEVENS(mem);
    FINISH(q);
    return mem;
}

static int *invalidated_sevens(void)
{
    return MAP(CL_MAP_WRITE_INVALIDATE_REGION, all_sevens(numbers(N)));
}

static int *released_sevens(void)
{
    int *storage = numbers(N);
    RELEASE(all_sevens(storage));
    return storage;
}

static int *sevens_of_failed_read(void)
{
    int *target = numbers(N);
    FILL(target, N, 7);
    cl_event gate = new_gate(), read;
    READ(counting(), target, .on = new_queue(0), .async = true, .after = gate, .event = &read);
    OK(clSetUserEventStatus(gate, -1));
    EXPECT(clWaitForEvents(1, &read) != CL_SUCCESS);
    return target;
}

static int *(*const spoilt_arrays[])(void) = {invalidated_sevens, released_sevens,
                                              sevens_of_failed_read};

SCENARIO(spoilt_arrays_refilled_by_the_system, "legal")
{
    for (size_t n = 0; n < sizeof spoilt_arrays / sizeof *spoilt_arrays; n++)
        refill_and_load(spoilt_arrays[n]());
}

static int *_Atomic errand;

static void *fill_errands(void *unused)
{
    for (;; usleep(100)) {
        if (errand) {
            FILL((volatile int *)errand, N, 7);
            errand = NULL;
        }
    }
    return unused;
}

/* The thread was running before the watchpoints were set, and it changes no byte. */
SCENARIO(spoilt_arrays_refilled_by_a_worker, "legal|warning hostptr-read-after-release")
{
    pthread_t worker;
    OK(pthread_create(&worker, NULL, fill_errands, NULL));
    usleep(10000);
    for (size_t n = 0; n < sizeof spoilt_arrays / sizeof *spoilt_arrays; n++) {
        int *array = spoilt_arrays[n]();
        errand = array;
        while (errand)
            sched_yield();
        VERIFY((volatile int *)array, N, 7);
    }
}

static void enqueue_spinning(cl_command_queue queue, cl_kernel k, cl_mem mem, size_t items,
                             cl_int rounds)
{
    ARG(k, 0, mem);
    ARG(k, 1, rounds);
    OK(clEnqueueNDRangeKernel(queue, k, 1, NULL, &items, &(size_t){1}, 0, NULL, NULL));
    OK(clFlush(queue));
}

/* Some drivers abort if a kernel's widest launch so far begins while another runs. This program's
 * is its first, which a twin takes. */
SCENARIO(widest_launch_comes_first, "legal")
{
    cl_kernel k = build("kernel void k(global int *a, int rounds) {"
                        "  uint x = a[get_global_id(0)];"
                        "  for (int i = 0; i < rounds; i++) x = x * x + 3;"
                        "  if (x == 2 && rounds) a[get_global_id(0)] = 0;"
                        "}");
    cl_command_queue other = second_queue();
    cl_mem first = counting(), second = counting();
    enqueue_spinning(q, k, first, N, 0);
    /* Until both widths have been checked, and launches are sampled. */
    for (volatile int round = 0; round < 70; round++) { /* volatile, to keep one call site */
        FINISH(q);
        FINISH(other);
        enqueue_spinning(q, k, first, 1, round == 69 ? 20000000 : 0);
        enqueue_spinning(other, k, second, round == 0 || round == 69 ? 2 : 1, 0);
    }
    FINISH(other);
    VERIFY_BUFFER(first, N, i);
}

/* A driver may put one buffer's mapping right after another's, and fill it only then. */
SCENARIO(mappings_side_by_side, "legal")
{
    for (size_t bytes = 64; bytes <= BYTES / 2; bytes *= 2) {
        cl_mem first = counting(), second = counting();
        SEVENS(second);
        int *before = MAP(CL_MAP_READ, first, .size = bytes);
        volatile int *after = MAP(CL_MAP_READ, second, .size = sizeof(int));
        VERIFY(after, 1, 7);
        UNMAP(second, (int *)after);
        UNMAP(first, before);
        FINISH(q);
    }
}

static void *look_at(void *event)
{
    EXPECT(status_of(event) > CL_RUNNING);
    return NULL;
}

/* As a pool's users do, who take another item if this one is busy. Together they are no loop. */
SCENARIO(unflushed_event_looked_at_by_many_threads, "legal")
{
    cl_mem mem = counting();
    cl_event gate = new_gate(), filled;
    SEVENS(mem, .after = gate, .event = &filled);
    for (int n = 0; n < 40; n++)
        on_thread(look_at, filled);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    VERIFY_BUFFER(mem, N, 7);
}
