/* Races and unset values that forms cannot show: over several launches, or in large ones. */
#include "listed.h"

#define ADD_LISTED                                                                                 \
    "kernel void k(global int *a, global const int *list)"                                         \
    "{ a[list[get_global_id(0)]] += 1; } /* KERNEL BUG */"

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

SCENARIO(padding_reaches_a_neighbour, "error kernel-uninitialised", "padding_stays_in_its_place")
{
    static const char ahead[] = "kernel void k(global int *in, global int *out)"
                                "{ int i = get_global_id(0); /* KERNEL BUG */"
                                "out[i] = 2 * in[min(i + 1, 1023)]; }";
    cl_mem in = blank();
    WRITE(in, numbers(N), .size = BYTES - 96);
    LAUNCH(bug ? ahead : TWICE, in, blank()); // BUG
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
    static const char reverse[] = "kernel void k(global const int *in, global int *out)"
                                  "{ int i = get_global_id(0); /* KERNEL BUG */"
                                  "out[i] = in[1023 - i]; }";
    cl_mem in = counting();
    LAUNCH(reverse, in, bug ? in : counting()); // BUG
}
