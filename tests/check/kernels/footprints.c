/* The rules about the host know the bytes that a deep twin saw. */
#include "listed.h"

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
