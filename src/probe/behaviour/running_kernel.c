/* Whether the host sees what a kernel stores while that kernel runs. The kernel stores a payload
 * and a flag, then spins a bounded number of times for the host's reply. A reply that arrives
 * proves that both ran at once. The bound starts small and grows until the kernel lasts long
 * enough. */
#include "base/numbers.h"
#include "probe/behaviour/experiments.h"
#include "probe/stopwatch.h"

#include <stdatomic.h>
#include <unistd.h>

/* Indices of words, each on a cache line of its own. The kernels repeat them. */
enum { FLAG = 0, REPLY = 32, PAYLOAD = 64, WORDS = 128, BOX_BYTES = 4096 };
enum { LONG_ATTEMPTS = 3, POLL_MICROSECONDS = 100, FEWEST_SPINS = 1 << 10, MOST_SPINS = 1 << 30 };

static const double long_seconds = 0.1;

static const char plain_source[] =
    "kernel void k(global volatile uint *box, global uint *report, uint token, uint spins)\n"
    "{\n"
    "    for (uint i = 64; i < 128; i++) box[i] = token + i;\n"
    "    box[0] = token;\n"
    "    uint spun = 0;\n"
    "    while (box[32] != token && spun < spins) spun++;\n"
    "    *report = token + (box[32] == token);\n"
    "}\n";

static const char atomic_source[] =
    "#define ALL memory_scope_all_svm_devices\n"
    "kernel void k(global uint *box, global uint *report, uint token, uint spins)\n"
    "{\n"
    "    global atomic_uint *flag = (global atomic_uint *)box, *reply = flag + 32;\n"
    "    for (uint i = 64; i < 128; i++) box[i] = token + i;\n"
    "    atomic_store_explicit(flag, token, memory_order_release, ALL);\n"
    "    uint spun = 0;\n"
    "    while (atomic_load_explicit(reply, memory_order_acquire, ALL) != token && spun < spins)\n"
    "        spun++;\n"
    "    *report = token + (atomic_load_explicit(reply, memory_order_acquire, ALL) == token);\n"
    "}\n";

struct exchange {
    struct lab *lab;
    cl_kernel kernel;
    atomic_uint *box;
    cl_mem report;
};

struct attempt {
    double launch_seconds; /* until the host was free to look */
    double flag_seconds;   /* until it saw the flag; zero if it never did */
    double seconds;        /* until the kernel ended */
    bool payload_whole, reply_arrived;
};

static bool has_ended(cl_event event)
{
    cl_int state;
    MUST(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    return state <= CL_COMPLETE;
}

/* The host's side is always correct, so that the result is about the kernel's. */
static void watch(const struct exchange *exchange, cl_uint token, cl_event event,
                  struct timing start, struct attempt *attempt)
{
    atomic_uint *box = exchange->box;
    while (atomic_load_explicit(&box[FLAG], memory_order_acquire) != token) {
        if (has_ended(event))
            return;
        usleep(POLL_MICROSECONDS);
    }
    attempt->flag_seconds = stopwatch_stop(start).seconds;
    attempt->payload_whole = true;
    for (cl_uint i = PAYLOAD; i < WORDS; i++)
        attempt->payload_whole &= atomic_load_explicit(&box[i], memory_order_relaxed) == token + i;
    atomic_store_explicit(&box[REPLY], token, memory_order_release);
}

static struct attempt make_attempt(const struct exchange *exchange, cl_uint spins)
{
    struct lab *lab = exchange->lab;
    /* Neither it nor any word made from it is zero, or was used before. */
    cl_uint token = (cl_uint)new_seed() * 2 * WORDS + 2;
    MUST(clSetKernelArg, exchange->kernel, 2, sizeof token, &token);
    MUST(clSetKernelArg, exchange->kernel, 3, sizeof spins, &spins);

    cl_event event;
    size_t one = 1;
    struct timing start = stopwatch_start();
    MUST(clEnqueueNDRangeKernel, lab->queue, exchange->kernel, 1, NULL, &one, &one, 0, NULL,
         &event);
    MUST(clFlush, lab->queue);
    struct attempt attempt = {.launch_seconds = stopwatch_stop(start).seconds};
    watch(exchange, token, event, start, &attempt);
    MUST(clWaitForEvents, 1, &event);
    attempt.seconds = stopwatch_stop(start).seconds;
    MUST(clReleaseEvent, event);

    cl_uint report;
    lab_read(lab, exchange->report, sizeof report, &report);
    if (report != token && report != token + 1)
        result_give_up("inconclusive", "A control failed: the kernel left no report.");
    attempt.reply_arrived = report != token;
    return attempt;
}

static bool flag_came_early(struct attempt attempt)
{
    return attempt.flag_seconds > 0 && attempt.flag_seconds < attempt.seconds / 2;
}

static void conclude(struct attempt attempt)
{
    double kernel_ms = attempt.seconds * 1e3;
    bool seen = attempt.reply_arrived || flag_came_early(attempt);
    result_figure("kernel_seconds", attempt.seconds);
    if (seen)
        result_figure("flag_seconds", attempt.flag_seconds);
    if (seen && !attempt.payload_whole)
        result_answer("out-of-order", "The host saw the flag before the data stored ahead of it.");
    else if (attempt.reply_arrived)
        result_answer("seen", "The host saw the data and the flag, and the kernel saw its reply.");
    else if (seen)
        result_answer("one-way",
                      "The host saw the data and the flag, but in %.0f ms the kernel did not see "
                      "its reply.",
                      kernel_ms);
    else if (attempt.launch_seconds > attempt.seconds / 2)
        result_answer("no-overlap", "The kernel ran inside its own launch or flush.");
    else
        result_answer("not-seen", "The host saw nothing while the kernel ran for %.0f ms.",
                      kernel_ms);
}

static void run_exchange(struct lab *lab, cl_kernel kernel, atomic_uint *box)
{
    struct exchange exchange = {lab, kernel, box,
                                lab_filled_buffer(lab, 0, sizeof(cl_uint), new_seed())};
    MUST(clSetKernelArgSVMPointer, kernel, 0, box);
    lab_set_buffer(kernel, 1, exchange.report);
    /* A first launch may include compiling. */
    struct attempt best = make_attempt(&exchange, 0);
    cl_uint spins = FEWEST_SPINS;
    for (int long_ones = 0; long_ones < LONG_ATTEMPTS && !best.reply_arrived;) {
        struct attempt attempt = make_attempt(&exchange, spins);
        bool is_long = attempt.seconds >= long_seconds || spins >= MOST_SPINS;
        if (attempt.reply_arrived || (is_long && (!long_ones || !flag_came_early(best))))
            best = attempt;
        long_ones += is_long;
        spins *= is_long ? 1 : 2;
    }
    conclude(best);
}

static void clear(atomic_uint *box)
{
    for (size_t i = 0; i < WORDS; i++)
        atomic_init(&box[i], 0);
}

static cl_kernel plain_kernel(struct lab *lab)
{
    return lab_kernel(lab, plain_source, (const char *const[]){"", NULL});
}

static void map_box(struct lab *lab, atomic_uint *box)
{
    MUST(clEnqueueSVMMap, lab->queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, box, BOX_BYTES, 0, NULL,
         NULL);
}

void try_running_coarse(struct lab *lab)
{
    atomic_uint *box = lab_svm(lab, 0, BOX_BYTES);
    map_box(lab, box);
    clear(box);
    MUST(clEnqueueSVMUnmap, lab->queue, box, 0, NULL, NULL);
    map_box(lab, box);
    run_exchange(lab, plain_kernel(lab), box);
    MUST(clEnqueueSVMUnmap, lab->queue, box, 0, NULL, NULL);
}

static void run_on_fine_grain(struct lab *lab, cl_kernel kernel, cl_svm_mem_flags flags)
{
    atomic_uint *box = lab_svm(lab, CL_MEM_SVM_FINE_GRAIN_BUFFER | flags, BOX_BYTES);
    clear(box);
    run_exchange(lab, kernel, box);
}

void try_running_fine(struct lab *lab)
{
    run_on_fine_grain(lab, plain_kernel(lab), 0);
}

void try_running_atomics_flag(struct lab *lab)
{
    run_on_fine_grain(lab, plain_kernel(lab), CL_MEM_SVM_ATOMICS);
}

void try_running_atomic_ops(struct lab *lab)
{
    cl_device_atomic_capabilities atomics = 0;
    clGetDeviceInfo(lab->device->id, CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, sizeof atomics, &atomics,
                    NULL);
    /* PoCL 3.1 reports the scope, and its compiler omits the macro that goes with it. */
    const char *const options[] = {atomics & CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES
                                       ? "-cl-std=CL3.0 -w -D__opencl_c_atomic_scope_all_devices=1"
                                       : "-cl-std=CL2.0",
                                   "-cl-std=CL3.0", NULL};
    run_on_fine_grain(lab, lab_kernel(lab, atomic_source, options), CL_MEM_SVM_ATOMICS);
}
