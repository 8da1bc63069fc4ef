/* Reference counts, the types of handles, and calls that fail or are not understood. */
#include "scenario.h"

/* A driver may spin or block on an object that it has already deleted. */
static void expect_trouble(void)
{
    alarm(3);
}

SCENARIO(buffer_released_twice, "error over-release", "retained_and_released_twice")
{
    cl_mem mem = counting();
    if (bug)
        expect_trouble();
    else
        OK(clRetainMemObject(mem));
    RELEASE(mem);
    RELEASE(mem); // BUG
}

SCENARIO(event_released_twice, "error over-release")
{
    cl_event filled;
    SEVENS(blank(), .event = &filled);
    FINISH(q);
    expect_trouble();
    OK(clReleaseEvent(filled));
    clReleaseEvent(filled); // BUG
}

SCENARIO(queried_program_released, "error over-release", "queried_program_retained")
{
    cl_program owned = new_program(ADD_ONE), queried = NULL;
    cl_kernel k = NOT_NULL(clCreateKernel(owned, "k", NULL));
    OK(clGetKernelInfo(k, CL_KERNEL_PROGRAM, sizeof queried, &queried, NULL));
    if (!bug)
        OK(clRetainProgram(queried));
    OK(clReleaseProgram(queried));
    OK(clReleaseProgram(owned)); // BUG
}

SCENARIO(released_buffer_filled, "error stale-handle")
{
    cl_mem mem = counting();
    RELEASE(mem);
    expect_trouble();
    SEVENS(mem); // BUG
}

SCENARIO(released_event_waited_for, "error stale-handle")
{
    cl_event filled;
    SEVENS(blank(), .event = &filled);
    FINISH(q);
    OK(clReleaseEvent(filled));
    expect_trouble();
    SEVENS(blank(), .after = filled); // BUG
}

SCENARIO(released_queue_flushed, "error stale-handle")
{
    cl_command_queue queue = new_queue(0);
    OK(clReleaseCommandQueue(queue));
    expect_trouble();
    FLUSH(queue); // BUG
}

SCENARIO(released_kernel_given_argument, "error stale-handle")
{
    cl_kernel k = build(ADD_ONE);
    cl_mem mem = counting();
    OK(clReleaseKernel(k));
    expect_trouble();
    ARG(k, 0, mem); // BUG
}

SCENARIO(released_parent_read, "warning stale-handle", "parent_released_before_child")
{
    cl_mem mem = counting(), child = part(mem, 0, HALF);
    RELEASE(mem);
    VERIFY_BUFFER(bug ? mem : child, N / 2, i); // BUG
    RELEASE(child);
}

SCENARIO(released_context_used, "warning stale-handle", "context_kept_alive_by_its_objects")
{
    cl_mem mem = blank();
    SEVENS(mem);
    OK(clReleaseContext(ctx));
    if (bug)
        blank(); // BUG
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(buffer_event_and_queue_released_while_pending, "legal")
{
    cl_command_queue queue = new_queue(0);
    cl_mem mem = counting(), copy = blank();
    cl_event copied, marked;
    COPY(mem, copy, .on = queue, .event = &copied);
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &marked));
    RELEASE(mem);
    OK(clReleaseEvent(copied));
    OK(clReleaseCommandQueue(queue));
    WAIT(marked);
    VERIFY_BUFFER(copy, N, i);
}

SCENARIO(new_objects_at_old_addresses, "legal")
{
    for (int round = 0; round < 100; round++) {
        cl_mem mem = blank();
        cl_event filled;
        SEVENS(mem, .event = &filled);
        VERIFY_BUFFER(mem, N, 7);
        OK(clReleaseEvent(filled));
        RELEASE(mem);
    }
}

SCENARIO(everything_released_in_flight, "warning context-deleted-in-flight",
         "everything_released_after_finish")
{
    cl_mem mem = counting();
    READ(mem, zeros(), .async = true); // BUG
    if (!bug)
        FINISH(q);
    RELEASE(mem);
    OK(clReleaseCommandQueue(q));
    OK(clReleaseContext(ctx)); // BUG
    other_work();
    exit(verdict());
}

SCENARIO(event_passed_as_buffer, "error wrong-handle-type")
{
    expect_trouble();
    SEVENS(new_gate()); // BUG
}

SCENARIO(context_passed_as_queue, "error wrong-handle-type")
{
    expect_trouble();
    clFlush((cl_command_queue)ctx); // BUG
}

SCENARIO(buffer_released_as_event, "error wrong-handle-type")
{
    expect_trouble();
    clReleaseEvent((cl_event)counting()); // BUG
}

SCENARIO(buffer_leaked, "note object-leaked")
{
    cl_mem mem = blank(); // NOTE
    SEVENS(mem);
    VERIFY_BUFFER(mem, N, 7);
    OK(clReleaseCommandQueue(q));
    OK(clReleaseContext(ctx));
    exit(verdict());
}

SCENARIO(nothing_leaked, "legal object-leaked")
{
    cl_mem mem = blank();
    SEVENS(mem);
    VERIFY_BUFFER(mem, N, 7);
    RELEASE(mem);
    OK(clReleaseCommandQueue(q));
    OK(clReleaseContext(ctx));
    exit(verdict());
}

SCENARIO(read_past_buffer_fails, "note call-failed")
{
    cl_mem mem = counting();
    int *result = zeros();
    cl_int status = clEnqueueReadBuffer(q, mem, CL_FALSE, 4, BYTES, result, 0, NULL, NULL); // NOTE
    EXPECT(status == CL_INVALID_VALUE);
    VERIFY(result, N, 0); /* no command came of it, so nothing is in flight */
    free(result);
}

SCENARIO(empty_buffer_fails, "note call-failed")
{
    cl_int status = CL_SUCCESS;
    EXPECT(!clCreateBuffer(ctx, CL_MEM_READ_WRITE, 0, NULL, &status)); // NOTE
    EXPECT(status == CL_INVALID_BUFFER_SIZE);
}

SCENARIO(missing_extension_fetched, "legal extension-not-modelled")
{
    EXPECT(!clGetExtensionFunctionAddressForPlatform(this_platform(), "clEnqueueNothingEXT"));
}
