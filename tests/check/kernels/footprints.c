/* What a deep twin sees of a launch: for its own rules, and for those about the host. */
#include "scenario.h"

/* Nothing in their sources says which elements they use. */
#define STORE_LISTED                                                                               \
    "kernel void k(global int *a, global const int *list)"                                         \
    "{ int at = list[get_global_id(0)]; if (at >= 0) a[at] = 7; }"
#define ADD_LISTED                                                                                 \
    "kernel void k(global int *a, global const int *list)"                                         \
    "{ a[list[get_global_id(0)]] += 1; } /* KERNEL BUG */"

/* `step` times 0, 1, 2, ... while that is below `end`, and then -1. */
static cl_mem list_of(int step, int end)
{
    int *list = numbers(N);
    FILL(list, N, step * i < end ? step * i : -1);
    return BUFFER(CL_MEM_COPY_HOST_PTR, BYTES, list);
}

SCENARIO(gaps_of_a_launch_used, "error kernel-uninitialised", "only_what_a_launch_wrote_used")
{
    cl_mem mem = blank();
    LAUNCH(STORE_LISTED, mem, list_of(2, N));
    LAUNCH(ADD_LISTED, mem, list_of(bug ? 1 : 2, N), .size = HALF); // BUG
}

SCENARIO(gaps_filled_in_part, "error kernel-uninitialised", "gaps_filled_by_a_write")
{
    cl_mem mem = blank();
    LAUNCH(STORE_LISTED, mem, list_of(2, N));
    WRITE(mem, zeros(), .size = bug ? HALF : BYTES);
    LAUNCH(ADD_LISTED, mem, counting()); // BUG
}

SCENARIO(unchecked_launch_may_have_set_all, "legal")
{
    cl_mem mem = blank();
    cl_event gate = new_gate();
    LAUNCH(STORE_LISTED, mem, counting(), .after = gate);
    LAUNCH(ADD_LISTED, mem, counting());
    OPEN(gate);
    LAUNCH(ADD_LISTED, mem, counting());
    VERIFY_BUFFER(mem, N, 9);
}

SCENARIO(unwritten_end_read_back_and_used, "warning undefined-contents-used",
         "unwritten_end_read_back_and_copied")
{
    cl_mem mem = blank();
    int *result = zeros();
    int *volatile copy = zeros();
    LAUNCH(STORE_LISTED, mem, list_of(1, N - 24));
    READ(mem, result);
    if (!bug)
        memcpy(copy, result, *(volatile size_t *)&(size_t){BYTES});
    VERIFY(result, bug ? N : N - 24, 7); // BUG
}

SCENARIO(unwritten_end_used_after_a_wait, "warning undefined-contents-used",
         "unwritten_end_replaced_by_the_host")
{
    cl_mem mem = blank();
    volatile int *result = zeros();
    LAUNCH(STORE_LISTED, mem, list_of(1, N - 24));
    READ(mem, (int *)result, .async = true);
    FINISH(q);
    if (!bug)
        FILL(result + N - 24, 24, 7);
    VERIFY(result, N, 7); // BUG
}

SCENARIO(read_only_buffer_really_written, "error kernel-writes-read-only",
         "read_only_buffer_not_written_this_time")
{
    LAUNCH(STORE_LISTED, counting_with(CL_MEM_READ_ONLY), list_of(1, bug)); // BUG
}

SCENARIO(read_races_with_what_is_written, "error unordered-commands",
         "read_beside_a_launch_that_writes_nothing")
{
    cl_mem mem = counting();
    cl_mem list = list_of(1, bug ? N : 0);
    LAUNCH(STORE_LISTED, mem, list);
    FLUSH(q);
    READ(mem, zeros(), .on = second_queue(), .offset = HALF, .size = HALF); // BUG
}

static void launch_in_groups(const char *source, cl_mem mem, size_t items, int wrong)
{
    cl_kernel k = build(source);
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    ARG(k, 1, wrong);
    OK(clEnqueueNDRangeKernel(q, k, 1, NULL, &items, &(size_t){16}, 0, NULL, NULL)); // BUG
}

SCENARIO(last_of_many_groups_races, "error kernel-global-race", "many_groups_keep_apart")
{
    enum { ITEMS = 1 << 20 };
    launch_in_groups("kernel void k(global int *a, int wrong) { size_t i = get_global_id(0);"
                     "a[wrong && i == get_global_size(0) - 1 ? 0 : i] = i; } /* KERNEL BUG */",
                     counting_buffer(ITEMS), ITEMS, bug);
}

SCENARIO(tile_read_too_early, "error kernel-local-race", "tile_read_after_many_barriers")
{
    launch_in_groups("kernel void k(global int *a, int wrong) { local int tile[16];"
                     "int i = get_local_id(0); for (int n = 0; n < 300; n++) {"
                     "tile[i] = n; barrier(CLK_LOCAL_MEM_FENCE); /* KERNEL BUG */"
                     "a[get_global_id(0)] += tile[15 - i];"
                     "if (!wrong || n != 200) barrier(CLK_LOCAL_MEM_FENCE); } }",
                     counting(), 32, bug);
}

SCENARIO(last_group_returns_in_part, "error kernel-barrier-divergence", "last_group_is_full")
{
    launch_in_groups("kernel void k(global int *a, int wrong) { local int tile[16];"
                     "int i = get_local_id(0); if (get_global_id(0) >= 1024 - wrong) return;"
                     "tile[i] = i; barrier(CLK_LOCAL_MEM_FENCE); /* KERNEL BUG */"
                     "a[get_global_id(0)] = tile[15 - i]; }",
                     counting(), N, bug);
}

SCENARIO(one_buffer_as_input_and_output, "error kernel-global-race", "two_buffers")
{
    cl_mem in = counting();
    LAUNCH("kernel void k(global const int *in, global int *out)" // BUG
           "{ int i = get_global_id(0); out[i] = in[1023 - i]; } /* KERNEL BUG */",
           in, bug ? in : counting()); // BUG
}
