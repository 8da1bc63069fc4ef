/* Bugs that first occur in iteration 10,000 of a loop that was right until then. */
#include "scenario.h"

enum { ITERATIONS = 10000 };

static cl_mem mem;
static int *host, *svm;

/* Sampling finds the bug where it comes from a new call site; at the old site it must be off. */
#define LATE(step, set_up, expected)                                                               \
    SCENARIO(step##_at_a_new_site, expected)                                                       \
    {                                                                                              \
        set_up();                                                                                  \
        for (int n = 1; n < ITERATIONS; n++)                                                       \
            step(n, false);                                                                        \
        step(ITERATIONS, true);                                                                    \
    }                                                                                              \
    SCENARIO(step##_unsampled, expected " --no-sampling")                                          \
    {                                                                                              \
        set_up();                                                                                  \
        for (volatile int n = 1; n <= ITERATIONS; n++)                                             \
            step(n, n == ITERATIONS);                                                              \
    }
#define STEP(name) __attribute__((noinline)) static void name(int n, bool wrong)

static void plain_buffer(void)
{
    mem = counting();
    host = numbers(N);
}

static void wrapped_memory(void)
{
    host = numbers(N);
    mem = wrap(host);
}

static void coarse_svm(void)
{
    svm = counting_svm(0);
}

STEP(destination_loaded)
{
    READ(mem, host, .async = true);
    OK(wrong ? clFlush(q) : clFinish(q));
    EXPECT(host[0] == 0 && host[n % N] == n % N); // BUG
}

STEP(source_stored)
{
    WRITE(mem, host, .async = true); // BUG
    OK(wrong ? clFlush(q) : clFinish(q));
    host[0] = n; // BUG
}

STEP(source_freed)
{
    int *source = memset(zeros(), n, BYTES);
    WRITE(mem, source, .async = true);
    OK(wrong ? clFlush(q) : clFinish(q));
    free(source); // BUG
}

STEP(map_loaded_early)
{
    int *view = MAP(CL_MAP_READ, mem, .async = true);
    OK(wrong ? clFlush(q) : clFinish(q));
    EXPECT(view[0] == 0 && view[n % N] == n % N); // BUG
    UNMAP(mem, view);
}

STEP(map_loaded_after_unmap)
{
    int *view = MAP(CL_MAP_READ, mem);
    UNMAP(mem, view);
    if (wrong)
        EXPECT(view[0] == 0 && view[n % N] == n % N); // BUG
}

STEP(map_overrun)
{
    int *view = MAP(CL_MAP_WRITE, mem, .size = HALF); // BUG
    view[N / 2 - 1 + wrong] = n;                      // BUG
    UNMAP(mem, view);
}

STEP(read_map_stored)
{
    int *view = MAP(wrong ? CL_MAP_READ : CL_MAP_WRITE, mem); // BUG
    view[0] = n;                                              // BUG
    UNMAP(mem, view);
}

STEP(stale_storage_loaded)
{
    OK(clEnqueueFillBuffer(q, mem, &n, sizeof n, 0, BYTES, 0, NULL, NULL));
    if (wrong)
        FINISH(q);
    else
        READ(mem, host);
    EXPECT(host[0] == n); // BUG
}

STEP(store_to_storage_lost)
{
    int first = 0;
    host[0] = n; // BUG
    if (!wrong)
        WRITE(mem, host);
    READ(mem, &first, .size = sizeof first); // BUG
    EXPECT(first == n);
}

STEP(svm_loaded)
{
    SVM_SEVENS(svm);
    FINISH(q);
    if (!wrong)
        SVM_MAP(CL_MAP_READ, svm);
    EXPECT(svm[n % N] == 7); // BUG
    if (!wrong)
        SVM_UNMAP(svm);
}

STEP(source_too_small)
{
    int *source = memset(NOT_NULL(malloc(wrong ? HALF : BYTES)), n, HALF);
    WRITE(mem, source); // BUG
    free(source);
}

/* The loop's bug needs only the calls, so sampling must not hide it. */
SCENARIO(command_on_mapped_buffer, "error use-while-write-mapped")
{
    plain_buffer();
    for (int n = 1; n <= ITERATIONS; n++) {
        int *view = MAP(CL_MAP_WRITE, mem);
        if (n < ITERATIONS)
            UNMAP(mem, view);
        SEVENS(mem); // BUG
    }
}

LATE(destination_loaded, plain_buffer, "error read-dest-in-flight")
LATE(source_stored, plain_buffer, "error write-source-in-flight")
LATE(source_freed, plain_buffer, "error write-source-in-flight")
LATE(map_loaded_early, plain_buffer, "error map-used-early")
LATE(map_loaded_after_unmap, plain_buffer, "error use-after-unmap")
LATE(map_overrun, plain_buffer, "error map-out-of-range")
LATE(read_map_stored, plain_buffer, "error write-through-read-map")
LATE(stale_storage_loaded, wrapped_memory, "error hostptr-stale-read")
LATE(store_to_storage_lost, wrapped_memory, "error hostptr-lost-write")
LATE(svm_loaded, coarse_svm, "error svm-coarse-unmapped-access")
LATE(source_too_small, plain_buffer, "error transfer-ptr-too-small")
