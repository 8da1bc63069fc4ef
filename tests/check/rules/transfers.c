/* The host memory of reads and writes. */
#include "scenario.h"

SCENARIO(destination_loaded, "error read-dest-in-flight", "no_event_but_finished")
{
    int *result = zeros();
    READ(counting(), result, .async = true);
    OK(bug ? clFlush(q) : clFinish(q));
    other_work();
    VERIFY(result, N, i); // BUG
}

/* Four watchpoints cover all of 32 aligned bytes. */
SCENARIO(third_of_eight_ints_loaded, "error read-dest-in-flight")
{
    volatile int *result = zeros();
    READ(counting(), (int *)result, .async = true, .size = 8 * sizeof(int));
    EXPECT(result[2] == 2); // BUG
}

SCENARIO(destination_stored, "error read-dest-in-flight")
{
    int *result = zeros();
    READ(counting(), result, .async = true); // BUG
    result[300] = -1;                        // BUG
}

SCENARIO(destination_freed, "error read-dest-in-flight")
{
    int *result = zeros();
    READ(counting(), result, .async = true);
    free(result); // BUG
}

SCENARIO(earlier_event_waited_for, "error read-dest-in-flight", "later_event_waited_for")
{
    cl_mem mem = counting();
    int *results[] = {zeros(), zeros()};
    cl_event events[2];
    for (int r = 0; r < 2; r++)
        READ(mem, results[r], .async = true, .event = &events[r]);
    WAIT(events[!bug]);
    VERIFY(results[bug], N, i); // BUG
}

SCENARIO(blocking_call_on_unordered_queue, "error read-dest-in-flight", "blocking_call_in_order")
{
    cl_command_queue queue = bug ? unordered_queue() : q;
    cl_mem mem = counting();
    int *result = zeros();
    READ(mem, result, .async = true, .on = queue);
    READ(mem, zeros(), .on = queue);
    VERIFY(result, N, i); // BUG
}

SCENARIO(queue_released_as_wait, "error read-dest-in-flight")
{
    cl_command_queue queue = new_queue(0);
    int *result = zeros();
    READ(counting(), result, .async = true, .on = queue);
    OK(clReleaseCommandQueue(queue));
    VERIFY(result, N, i); // BUG
}

SCENARIO(image_destination_loaded, "error read-dest-in-flight")
{
    int *result = zeros();
    READ_IMAGE(new_image(CL_MEM_COPY_HOST_PTR, numbers(N)), result, .async = true);
    VERIFY(result, N, i); // BUG
}

SCENARIO(svm_copy_destination_loaded, "error read-dest-in-flight")
{
    int *result = zeros();
    SVM_COPY(counting_svm(0), result, .async = true);
    VERIFY(result, N, i); // BUG
}

SCENARIO(two_reads_into_one_place, "error read-dest-in-flight", "two_ordered_reads_into_one_place")
{
    cl_command_queue queue = bug ? second_queue() : q;
    int *result = zeros();
    READ(counting(), result, .async = true);
    READ(counting(), result, .on = queue); // BUG
    VERIFY(result, N, i);
}

SCENARIO(destination_used_by_unordered_write, "error read-dest-in-flight|write-source-in-flight",
         "source_filled_by_ordered_read")
{
    cl_command_queue queue = bug ? second_queue() : q;
    cl_mem copy = blank();
    int *relay = zeros();
    READ(counting(), relay, .async = true);
    WRITE(copy, relay, .async = true, .on = queue); // BUG
    VERIFY_BUFFER(copy, N, i);
}

SCENARIO(neighbours_of_destination, "legal")
{
    volatile int *memory = numbers(N + 2);
    READ(counting(), (int *)memory + 1, .async = true);
    memory[0] += 5;
    memory[N + 1] += 5;
    FINISH(q);
    VERIFY(memory + 1, N, i);
    EXPECT(memory[0] == 5 && memory[N + 1] == N + 6);
}

/* Moves SIDE rows of SIDE ints, with a gap as long as a row after each row of the host's. */
static void move_rows(cl_mem mem, int *host, bool to_host)
{
    size_t zero[3] = {0}, rows[3] = {SIDE * sizeof(int), SIDE, 1}, pitch = 2 * rows[0];
    OK(to_host ? clEnqueueReadBufferRect(q, mem, CL_FALSE, zero, zero, rows, 0, 0, pitch, 0, host,
                                         0, NULL, NULL)
               : clEnqueueWriteBufferRect(q, mem, CL_FALSE, zero, zero, rows, 0, 0, pitch, 0, host,
                                          0, NULL, NULL));
}

static void change_alternate_rows(int *first)
{
    for (size_t row = 0; row < SIDE; row++)
        FILL(first + row * 2 * SIDE, SIDE, first[row * 2 * SIDE + i] - 1);
}

SCENARIO(destination_rows_changed, "error read-dest-in-flight", "gaps_of_destination_changed")
{
    int *host = numbers(2 * N);
    move_rows(counting(), host, true);               // BUG
    change_alternate_rows(bug ? host : host + SIDE); // BUG
    FINISH(q);
    VERIFY(host, 2 * N, i / SIDE % 2 ? i - 1 : i / (2 * SIDE) * SIDE + i % SIDE);
}

SCENARIO(source_rows_changed, "error write-source-in-flight", "gaps_of_source_changed")
{
    cl_mem mem = blank();
    int *host = numbers(2 * N);
    move_rows(mem, host, false);                     // BUG
    change_alternate_rows(bug ? host : host + SIDE); // BUG
    VERIFY_BUFFER(mem, N, i / SIDE * 2 * SIDE + i % SIDE);
}

SCENARIO(source_changed, "error write-source-in-flight", "source_changed_after_blocking_write")
{
    cl_mem mem = blank();
    int *source = numbers(N);
    WRITE(mem, source, .async = bug); // BUG
    source[300] = -1;                 // BUG
    VERIFY_BUFFER(mem, N, i);
}

SCENARIO(source_freed, "error write-source-in-flight", "source_freed_after_blocking_write")
{
    cl_mem mem = blank();
    int *source = numbers(N);
    WRITE(mem, source, .async = bug);
    free(source); // BUG
    VERIFY_BUFFER(mem, N, i);
}

SCENARIO(image_source_changed, "error write-source-in-flight")
{
    int *source = numbers(N);
    WRITE_IMAGE(new_image(0, NULL), source, .async = true); // BUG
    FILL(source, N, -1);                                    // BUG
}

SCENARIO(svm_copy_source_changed, "error write-source-in-flight")
{
    int *source = numbers(N);
    SVM_COPY(source, counting_svm(0), .async = true); // BUG
    FILL(source, N, -1);                              // BUG
}

SCENARIO(source_overwritten_by_unordered_read, "error write-source-in-flight|read-dest-in-flight",
         "source_shared_by_two_writes")
{
    cl_command_queue other = second_queue();
    cl_mem first = blank(), second = counting();
    int *source = numbers(N);
    WRITE(first, source, .async = true, .on = other);
    if (bug)
        READ(second, source); // BUG
    else
        WRITE(second, source, .async = true);
    FINISH(other);
    VERIFY_BUFFER(first, N, i);
}

SCENARIO(source_loaded, "legal")
{
    cl_mem mem = blank();
    int *source = numbers(N);
    WRITE(mem, source, .async = true);
    VERIFY(source, N, i);
    VERIFY_BUFFER(mem, N, i);
}

SCENARIO(patterns_lists_and_values_reused_at_once, "legal")
{
    cl_kernel k = build(ADD_ONE);
    cl_mem mem = blank(), argument = mem;
    cl_event gate = new_gate(), waits[] = {gate};
    int pattern = 5;
    OK(clEnqueueFillBuffer(q, mem, &pattern, sizeof pattern, 0, BYTES, 1, waits, NULL));
    ARG(k, 0, argument);
    explicit_bzero(&pattern, sizeof pattern);
    explicit_bzero(waits, sizeof waits);
    explicit_bzero(&argument, sizeof argument);
    RUN(k);
    OPEN(gate);
    VERIFY_BUFFER(mem, N, 6);
}

SCENARIO(read_overruns_block, "error transfer-ptr-too-small")
{
    READ(counting(), numbers(N - 1)); // BUG
}

SCENARIO(write_overruns_from_interior, "error transfer-ptr-too-small", "interior_pointer")
{
    cl_mem mem = blank();
    WRITE(mem, numbers(2 * N) + N + bug); // BUG
    VERIFY_BUFFER(mem, N, N + i);
}

SCENARIO(pitch_overruns_block, "error transfer-ptr-too-small", "last_row_has_no_padding")
{
    cl_mem mem = blank();
    move_rows(mem, numbers(bug ? N : 2 * N - SIDE), false); // BUG
    VERIFY_BUFFER(mem, SIDE, i);
}

SCENARIO(image_overruns_block, "error transfer-ptr-too-small")
{
    WRITE_IMAGE(new_image(0, NULL), numbers(N / 4)); // BUG
}

SCENARIO(write_from_address_of_pointer, "error transfer-ptr-too-small")
{
    int *source = numbers(N);
    WRITE(blank(), &source, .size = 256); // BUG
}

SCENARIO(image_source_misaligned, "error|warning image-ptr-misaligned", "image_source_aligned")
{
    cl_mem image = new_image(0, NULL);
    int *pixels = zeros();
    WRITE_IMAGE(image, (char *)numbers(2 * N) + (bug ? 2 : 4)); // BUG
    READ_IMAGE(image, pixels);
    VERIFY(pixels, N, 1 + i);
}

SCENARIO(image_destination_misaligned, "error|warning image-ptr-misaligned")
{
    READ_IMAGE(new_image(CL_MEM_COPY_HOST_PTR, zeros()), (char *)numbers(2 * N) + 1); // BUG
}

SCENARIO(rgb_aligned_for_its_channels, "legal")
{
    need_images();
    cl_image_format format = {CL_RGB, CL_UNORM_SHORT_565};
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, .image_width = SIDE, .image_height = SIDE};
    cl_mem image = clCreateImage(ctx, CL_MEM_READ_WRITE, &format, &desc, NULL, NULL);
    need(image != NULL, "CL_RGB images");
    WRITE_IMAGE(image, (char *)numbers(N) + 2);
}

static int *read_and_poll(cl_event *event)
{
    int *result = zeros();
    READ(counting(), result, .async = true, .event = event);
    FLUSH(q);
    poll_event(*event);
    return result;
}

SCENARIO(polled_then_loaded, "note poll-as-sync")
{
    cl_event event;
    int *result = read_and_poll(&event); // NOTE
    VERIFY(result, N, i);                // NOTE
}

SCENARIO(polled_then_used_on_other_queue, "note poll-as-sync")
{
    cl_command_queue other = second_queue();
    cl_mem mem = blank();
    cl_event filled;
    SEVENS(mem, .on = other, .event = &filled); // NOTE
    FLUSH(other);
    poll_event(filled);       // NOTE
    VERIFY_BUFFER(mem, N, 7); // NOTE
}

SCENARIO(polled_then_waited_for, "legal poll-as-sync")
{
    cl_event event;
    int *result = read_and_poll(&event);
    WAIT(event);
    VERIFY(result, N, i);
}

SCENARIO(polled_only_for_progress, "legal poll-as-sync")
{
    cl_mem mem = blank();
    cl_event filled;
    SEVENS(mem, .event = &filled);
    FLUSH(q);
    poll_event(filled);
    VERIFY_BUFFER(mem, N, 7);
}
