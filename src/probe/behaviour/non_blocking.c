/* Whether non-blocking calls block. A call blocks if it takes most of the time until its command
 * is complete, and does so in every trial: a busy machine can only make a call look slower. */
#include "base/numbers.h"
#include "probe/behaviour/experiments.h"
#include "probe/pattern.h"
#include "probe/stopwatch.h"

#include <sys/resource.h>

enum { LARGE_BYTES = 32 * 1024 * 1024, TRIALS = 5, MOST_BUSY_ITEMS = 1 << 28 };

static const double busy_seconds = 0.02;
/* A call that is this quick has waited for nothing, whatever its share. */
static const double prompt_seconds = 250e-6;

enum call { WRITE, READ, MAP, LAUNCH, CALL_COUNT };

static const char *const call_names[CALL_COUNT] = {"write", "read", "map", "launch"};

struct bench {
    struct lab *lab;
    size_t size;
    cl_mem buffer;
    void *host;
    uint64_t seed; /* of what the buffer holds */
    cl_kernel busy;
    size_t busy_items;
    bool behind_kernel;
};

struct trial {
    double call_seconds, total_seconds;
    bool blocked;
};

static void launch_busy(const struct bench *bench, cl_event *event)
{
    /* A fixed work-group size, or PoCL would compile again as the launch grows. */
    size_t group = 1;
    MUST(clEnqueueNDRangeKernel, bench->lab->queue, bench->busy, 1, NULL, &bench->busy_items,
         &group, 0, NULL, event);
}

static double time_busy(const struct bench *bench)
{
    struct timing start = stopwatch_start();
    launch_busy(bench, NULL);
    lab_finish(bench->lab);
    return stopwatch_stop(start).seconds;
}

static void prepare_busy_kernel(struct bench *bench)
{
    struct lab *lab = bench->lab;
    uint64_t seed = new_seed();
    cl_uint state;
    cl_mem out = lab_filled_buffer(lab, CL_MEM_READ_WRITE, sizeof state, seed);
    bench->busy = lab_common_kernel(lab, "keep_busy");
    lab_set_buffer(bench->busy, 0, out);
    bench->busy_items = 16;
    for (int long_runs = 0; long_runs < 2 && bench->busy_items < MOST_BUSY_ITEMS;) {
        long_runs = time_busy(bench) < busy_seconds ? 0 : long_runs + 1;
        bench->busy_items *= long_runs ? 1 : 2;
    }
    lab_read(lab, out, sizeof state, &state);
    if (pattern_matches(&state, sizeof state, seed))
        result_give_up("inconclusive", "A control failed: a kernel stored nothing.");
}

/* Returns where the call's data will be, if it brings any. */
static void *make_call(const struct bench *bench, enum call call, cl_event *event)
{
    cl_command_queue queue = bench->lab->queue;
    if (call == WRITE) {
        MUST(clEnqueueWriteBuffer, queue, bench->buffer, CL_FALSE, 0, bench->size, bench->host, 0,
             NULL, event);
    } else if (call == READ) {
        MUST(clEnqueueReadBuffer, queue, bench->buffer, CL_FALSE, 0, bench->size, bench->host, 0,
             NULL, event);
        return bench->host;
    } else if (call == MAP) {
        cl_int status;
        void *view = clEnqueueMapBuffer(queue, bench->buffer, CL_FALSE, CL_MAP_READ, 0, bench->size,
                                        0, NULL, event, &status);
        must(status, "clEnqueueMapBuffer");
        return view;
    } else {
        launch_busy(bench, event);
    }
    return NULL;
}

struct thread_clock {
    uint64_t wall_ns, cpu_ns;
    long sleeps, preemptions;
};

static struct thread_clock thread_clock_now(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (struct thread_clock){fy_now_ns(), fy_clock_ns(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw,
                                 usage.ru_nivcsw};
}

/* With no core to spare, the driver's worker displaces the caller that wakes it. That is not the
 * call's doing, so a thread that was preempted and never slept is judged by CPU time. */
static bool was_displaced(struct thread_clock start, struct thread_clock end)
{
    return end.preemptions > start.preemptions && end.sleeps == start.sleeps;
}

static struct trial judge(struct thread_clock start, struct thread_clock end, struct timing total)
{
    bool displaced = was_displaced(start, end);
    uint64_t call_ns = displaced ? end.cpu_ns - start.cpu_ns : end.wall_ns - start.wall_ns;
    double in_call = (double)call_ns / (double)FY_NS_PER_S;
    double whole = displaced ? total.cpu_seconds : total.seconds;
    return (struct trial){in_call, total.seconds, in_call > prompt_seconds && in_call > whole / 2};
}

static struct trial run_trial(struct bench *bench, enum call call)
{
    struct lab *lab = bench->lab;
    if (call == WRITE || call == READ) {
        uint64_t seed = new_seed();
        pattern_fill(bench->host, bench->size, seed);
        bench->seed = call == WRITE ? seed : bench->seed;
    }
    if (bench->behind_kernel) {
        launch_busy(bench, NULL);
        MUST(clFlush, lab->queue);
    }
    cl_event event;
    struct timing start = stopwatch_start();
    struct thread_clock before_call = thread_clock_now();
    void *data = make_call(bench, call, &event);
    MUST(clFlush, lab->queue);
    struct thread_clock after_call = thread_clock_now();
    MUST(clWaitForEvents, 1, &event);
    struct trial trial = judge(before_call, after_call, stopwatch_stop(start));
    MUST(clReleaseEvent, event);

    if (data && !pattern_matches(data, bench->size, bench->seed))
        result_give_up("inconclusive", "A control failed: a %s did not bring what was written.",
                       call_names[call]);
    if (call == MAP)
        lab_unmap(lab, bench->buffer, data);
    return trial;
}

/* The first trial in which the call returned early, or else the last. */
static struct trial best_trial(struct bench *bench, enum call call)
{
    struct trial trial = run_trial(bench, call);
    /* The very first may include work that is done once, such as finding memory for the buffer. */
    for (int i = 0; i < TRIALS && (i == 0 || trial.blocked); i++)
        trial = run_trial(bench, call);
    return trial;
}

static void record(enum call call, struct trial trial)
{
    char name[32];
    result_case(call_names[call], trial.blocked ? "blocks" : "returns");
    snprintf(name, sizeof name, "%s_call_seconds", call_names[call]);
    result_figure(name, trial.call_seconds);
    snprintf(name, sizeof name, "%s_total_seconds", call_names[call]);
    result_figure(name, trial.total_seconds);
    result_detail(
        "%s %s %.2f of %.2f ms%s", call ? "," : "Time in the call and its flush:", call_names[call],
        trial.call_seconds * 1e3, trial.total_seconds * 1e3, trial.blocked ? " (blocks)" : "");
}

static void try_calls(struct lab *lab, size_t size, bool behind_kernel)
{
    struct bench bench = {
        .lab = lab,
        .size = size,
        .buffer = lab_buffer(lab, CL_MEM_READ_WRITE, size, NULL),
        .host = lab_host(lab, size, new_seed()),
    };
    prepare_busy_kernel(&bench);
    if (behind_kernel && best_trial(&bench, LAUNCH).blocked) {
        result_answer("no-overlap", "The earlier kernel ran inside its own launch or flush.");
        return;
    }
    bench.behind_kernel = behind_kernel;
    size_t blocking = 0;
    for (enum call call = 0; call < CALL_COUNT; call++) {
        struct trial trial = best_trial(&bench, call);
        record(call, trial);
        blocking += trial.blocked;
    }
    result_figure("bytes", (double)size);
    const char *some = blocking == CALL_COUNT ? "all-block" : "some-block";
    result_answer(blocking ? some : "none-blocks", ". Transfers were of %s of malloc memory.",
                  size_text(size).text);
}

void try_non_blocking_idle(struct lab *lab)
{
    try_calls(lab, fy_min(LARGE_BYTES, lab->device->max_buffer_bytes), false);
}

void try_non_blocking_busy(struct lab *lab)
{
    try_calls(lab, SAMPLE_BYTES, true);
}
