/* Ways to feed a kernel new data in a loop. Each round is checked. Its time runs to the kernel's
 * end, and leaves out the making of the data, which is the same work in every loop. */
#include "base/numbers.h"
#include "probe/behaviour/experiments.h"
#include "probe/pattern.h"
#include "probe/stopwatch.h"

enum { ROUND_BYTES = 4 * 1024 * 1024, MOST_ROUNDS = 9, WARM_UP_ROUNDS = 2 };

/* A slow device gets fewer rounds. */
static const double enough_seconds = 0.5;

struct loop {
    struct lab *lab;
    cl_mem input;
    void *source; /* of the writes; NULL to map the input in each round */
    cl_kernel copy;
};

static struct timing time_round(const struct loop *loop, uint64_t seed)
{
    struct lab *lab = loop->lab;
    void *data = loop->source;
    struct timing start = stopwatch_start();
    if (!loop->source)
        data = lab_map(lab, loop->input, CL_MAP_WRITE, ROUND_BYTES);
    double mapping_seconds = stopwatch_stop(start).seconds;
    pattern_fill(data, ROUND_BYTES, seed);

    start = stopwatch_start();
    if (loop->source)
        MUST(clEnqueueWriteBuffer, lab->queue, loop->input, CL_FALSE, 0, ROUND_BYTES, data, 0, NULL,
             NULL);
    else
        MUST(clEnqueueUnmapMemObject, lab->queue, loop->input, data, 0, NULL, NULL);
    lab_launch(lab, loop->copy, ROUND_BYTES / sizeof(cl_uint4));
    lab_finish(lab);
    return (struct timing){.seconds = mapping_seconds + stopwatch_stop(start).seconds};
}

static void run_loop(struct lab *lab, cl_mem input, void *source)
{
    struct loop loop = {lab, input, source, lab_common_kernel(lab, "copy_vectors")};
    cl_mem output = lab_filled_buffer(lab, CL_MEM_READ_WRITE, ROUND_BYTES, new_seed());
    void *witness = lab_host(lab, ROUND_BYTES, new_seed());
    lab_set_buffer(loop.copy, 0, input);
    lab_set_buffer(loop.copy, 1, output);

    struct timing samples[MOST_ROUNDS];
    unsigned wrong = 0;
    unsigned rounds = 0;
    for (double spent = 0; rounds < MOST_ROUNDS && spent < enough_seconds; rounds++) {
        uint64_t seed = new_seed();
        samples[rounds] = time_round(&loop, seed);
        spent += rounds < WARM_UP_ROUNDS ? 0 : samples[rounds].seconds;
        lab_read(lab, output, ROUND_BYTES, witness);
        wrong += !pattern_matches(witness, ROUND_BYTES, seed);
    }
    struct timing median = timing_median(samples + WARM_UP_ROUNDS, rounds - WARM_UP_ROUNDS);
    result_figure("bytes", ROUND_BYTES);
    result_figure("rounds", rounds);
    result_figure("wrong_rounds", wrong);
    result_figure("seconds", median.seconds);
    result_figure("gb_per_s", timing_gb_per_s(median, ROUND_BYTES));
    result_answer(wrong ? "wrong" : "correct",
                  "%u of %u rounds gave the right data. A round of %s took %.0f us: %.2f GB/s.",
                  rounds - wrong, rounds, size_text(ROUND_BYTES).text, median.seconds * 1e6,
                  timing_gb_per_s(median, ROUND_BYTES));
}

static cl_mem new_input(struct lab *lab, cl_mem_flags flags)
{
    return lab_filled_buffer(lab, CL_MEM_READ_ONLY | flags, ROUND_BYTES, new_seed());
}

void try_loop_write(struct lab *lab)
{
    run_loop(lab, new_input(lab, 0), lab_host(lab, ROUND_BYTES, new_seed()));
}

void try_loop_map(struct lab *lab)
{
    run_loop(lab, new_input(lab, CL_MEM_ALLOC_HOST_PTR), NULL);
}

static void run_from_lasting_map(struct lab *lab, cl_mem input, cl_mem mapped)
{
    void *view = lab_map(lab, mapped, CL_MAP_WRITE, ROUND_BYTES);
    run_loop(lab, input, view);
    lab_unmap(lab, mapped, view);
}

void try_loop_map_once(struct lab *lab)
{
    cl_mem input = new_input(lab, CL_MEM_ALLOC_HOST_PTR);
    run_from_lasting_map(lab, input, input);
}

void try_loop_staging(struct lab *lab)
{
    run_from_lasting_map(lab, new_input(lab, 0), new_input(lab, CL_MEM_ALLOC_HOST_PTR));
}
