/* Commands that nothing orders, and queues that nothing flushes. */
#include "scenario.h"

/* Most scenarios here fill `mem` on `other` and then read it on q. */
static cl_command_queue other;
static cl_mem mem;
static cl_event filled;

static void fill_on(cl_command_queue queue)
{
    other = queue;
    mem = counting();
    SEVENS(mem, .on = other, .event = &filled);
}

static void expect_sevens(cl_command_queue queue, cl_event after)
{
    int *result = zeros();
    READ(mem, result, .on = queue, .after = after);
    VERIFY(result, N, 7);
}

SCENARIO(flush_taken_for_a_wait, "error unordered-commands", "host_waits_between")
{
    fill_on(second_queue());
    OK(bug ? clFlush(other) : clWaitForEvents(1, &filled));
    other_work();
    expect_sevens(q, NULL); // BUG
}

SCENARIO(write_after_read, "error unordered-commands", "both_only_read")
{
    cl_mem source = counting(), copy = blank();
    COPY(source, copy, .on = second_queue());
    if (bug)
        SEVENS(source); // BUG
    VERIFY_BUFFER(source, N, i);
}

SCENARIO(writes_share_one_word, "error unordered-commands")
{
    mem = counting();
    SEVENS(mem, .size = HALF + 4, .on = second_queue());
    SEVENS(mem, .offset = HALF, .size = HALF); // BUG
}

SCENARIO(kernels_on_two_queues, "error unordered-commands", "kernels_share_an_input")
{
    cl_mem in = counting(), first = blank(), second = bug ? first : blank();
    LAUNCH(TWICE_NO_CONST, in, first, .on = second_queue());
    LAUNCH(TWICE_NO_CONST, in, second); // BUG
    VERIFY_BUFFER(second, N, 2 * i);
}

SCENARIO(kernel_may_write, "warning unordered-commands|unordered-same-object")
{
    mem = counting();
    LAUNCH(CLAMP_NEGATIVE, mem, .on = second_queue());
    VERIFY_BUFFER(mem, N, i); // BUG
}

SCENARIO(binary_kernel_writes, "error|warning unordered-commands|unordered-same-object")
{
    cl_kernel k = from_binary(ADD_ONE);
    mem = counting();
    ARG(k, 0, mem);
    RUN(k, .on = second_queue());
    READ(mem, zeros()); // BUG
}

SCENARIO(kernel_ignores_the_argument, "legal")
{
    fill_on(second_queue());
    cl_mem out = blank();
    LAUNCH(IGNORE_FIRST, mem, out);
    VERIFY_BUFFER(out, N, 7);
}

SCENARIO(images_on_two_queues, "error unordered-commands")
{
    cl_mem image = new_image(CL_MEM_COPY_HOST_PTR, zeros());
    WRITE_IMAGE(image, numbers(N), .async = true, .on = second_queue());
    READ_IMAGE(image, zeros()); // BUG
}

SCENARIO(marker_taken_for_a_barrier, "error unordered-commands", "barrier_between")
{
    fill_on(unordered_queue());
    OK((bug ? clEnqueueMarkerWithWaitList : clEnqueueBarrierWithWaitList)(other, 0, NULL, NULL));
    expect_sevens(other, NULL); // BUG
}

SCENARIO(barrier_lists_another_event, "error unordered-commands", "barrier_lists_the_event")
{
    fill_on(unordered_queue());
    cl_event unrelated;
    SEVENS(blank(), .on = other, .event = &unrelated);
    OK(clEnqueueBarrierWithWaitList(other, 1, bug ? &unrelated : &filled, NULL));
    expect_sevens(other, NULL); // BUG
}

SCENARIO(chain_of_events, "legal")
{
    fill_on(unordered_queue());
    cl_command_queue third = second_queue();
    cl_event marked, relayed;
    OK(clEnqueueMarkerWithWaitList(other, 0, NULL, &marked));
    SEVENS(blank(), .on = third, .after = marked, .event = &relayed);
    FLUSH(other);
    FLUSH(third);
    expect_sevens(q, relayed);
}

SCENARIO(gate_opened_before_the_wait, "error unordered-commands", "gate_opened_after_the_wait")
{
    fill_on(second_queue());
    cl_event gate = new_gate();
    cl_mem copy = blank();
    COPY(mem, copy, .after = gate); // BUG
    if (!bug)
        FINISH(other);
    OPEN(gate);
    VERIFY_BUFFER(copy, N, 7);
}

static void CL_CALLBACK open_gate(cl_event event, cl_int status, void *gate)
{
    (void)event;
    OK(clSetUserEventStatus(gate, status));
}

SCENARIO(gate_opened_by_callback, "legal")
{
    fill_on(second_queue());
    cl_event gate = new_gate();
    WHEN_DONE(filled, open_gate, gate);
    FLUSH(other);
    expect_sevens(q, gate);
}

static void *finish_other(void *unused)
{
    FINISH(other);
    return unused;
}

SCENARIO(another_thread_waits_between, "legal")
{
    fill_on(second_queue());
    on_thread(finish_other, NULL);
    expect_sevens(q, NULL);
}

SCENARIO(transfers_to_disjoint_ranges, "note unordered-same-object")
{
    mem = counting();
    other = second_queue();
    SEVENS(mem, .size = HALF, .on = other);    // NOTE
    SEVENS(mem, .offset = HALF, .size = HALF); // NOTE
    FINISH(other);
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(kernels_on_disjoint_ranges, "error|warning unordered-same-object|unordered-commands",
         "a_sub_buffer_for_each_writer")
{
    cl_kernel k = build(STORE_SEVEN);
    cl_command_queue queues[] = {q, second_queue()};
    mem = counting_buffer(2 * N);
    for (size_t half = 0; half < 2; half++) {
        cl_mem target = bug ? mem : part(mem, half * BYTES, BYTES);
        size_t first = bug ? half * N : 0, items = N;
        ARG(k, 0, target);
        OK(clEnqueueNDRangeKernel(queues[half], k, 1, &first, &items, NULL, 0, NULL, NULL)); // BUG
    }
    FINISH(queues[1]);
    VERIFY_BUFFER(mem, 2 * N, 7);
}

SCENARIO(producer_never_flushed, "warning cross-queue-no-flush", "producer_flushed")
{
    fill_on(new_queue(0)); // BUG
    if (bug)
        alarm(10); /* a driver may really wait for ever */
    else
        FLUSH(other);
    expect_sevens(q, filled); // BUG
}

SCENARIO(producer_finished, "legal")
{
    fill_on(second_queue());
    FINISH(other);
    expect_sevens(q, filled);
}

SCENARIO(producer_flushed_by_blocking_command, "legal")
{
    fill_on(unordered_queue());
    READ(counting(), zeros(), .on = other);
    expect_sevens(q, filled);
}

SCENARIO(producer_flushed_by_wait, "legal")
{
    fill_on(unordered_queue());
    cl_event later;
    SEVENS(blank(), .on = other, .event = &later);
    WAIT(later);
    expect_sevens(q, filled);
}

SCENARIO(producer_flushed_by_release, "legal")
{
    fill_on(new_queue(0));
    OK(clReleaseCommandQueue(other));
    expect_sevens(q, filled);
}

SCENARIO(awaited_event_is_complete, "legal")
{
    fill_on(second_queue());
    WAIT(filled);
    SEVENS(blank(), .on = other);
    expect_sevens(q, filled);
}

SCENARIO(awaited_event_is_a_user_event, "legal")
{
    fill_on(q);
    cl_event gate = new_gate();
    OPEN(gate);
    expect_sevens(q, gate);
}

static void *flush_other(void *unused)
{
    other_work();
    FLUSH(other);
    return unused;
}

SCENARIO(producer_flushed_later_by_another_thread, "legal")
{
    fill_on(second_queue());
    cl_mem copy = blank();
    COPY(mem, copy, .after = filled);
    on_thread(flush_other, NULL);
    VERIFY_BUFFER(copy, N, 7);
}

/* Gives up after a while, since a driver may really never start the command. */
SCENARIO(polled_with_no_flush, "warning never-flushed")
{
    fill_on(new_queue(0)); // BUG
    cl_int status = CL_QUEUED;
    for (int tries = 0; tries < 2000 && status > CL_COMPLETE; tries++) {
        cl_event_info what = CL_EVENT_COMMAND_EXECUTION_STATUS;
        OK(clGetEventInfo(filled, what, sizeof status, &status, NULL)); // BUG
        usleep(1000);
    }
}

static atomic_bool called;

SCENARIO(callback_with_no_flush, "warning never-flushed", "another_thread_flushes_for_callback")
{
    fill_on(new_queue(0));                  // BUG
    WHEN_DONE(filled, raise_flag, &called); // BUG
    if (!bug)
        on_thread(flush_other, NULL);
    await(&called);
}

static void CL_CALLBACK enqueue_more(cl_event event, cl_int status, void *queue)
{
    (void)event, (void)status;
    cl_event again;
    SEVENS(mem, .on = queue, .event = &again); // BUG
    WHEN_DONE(again, raise_flag, &called);     // BUG
    if (!bug)
        FLUSH(queue);
}

SCENARIO(callback_enqueues_with_no_flush, "warning never-flushed", "callback_enqueues_and_flushes")
{
    fill_on(q);
    WHEN_DONE(filled, enqueue_more, new_queue(0));
    FLUSH(q);
    await(&called);
}
