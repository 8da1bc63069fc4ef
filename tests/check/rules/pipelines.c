/* Legal ways of overlapping host and device work, which watching could break or stall. */
#include "scenario.h"
#include <pthread.h>
#include <sys/mman.h>

enum { COUNT = 3 * N, SIZE = COUNT * sizeof(int), FRAMES = 60 };

static void *open_later(void *gate)
{
    other_work();
    OPEN(gate);
    return NULL;
}

SCENARIO(gate_opened_by_another_thread, "legal")
{
    cl_mem mem = counting_buffer(COUNT), copy = counting_buffer(COUNT);
    int *source = numbers(COUNT), *relay = numbers(COUNT);
    cl_event gate = new_gate();
    FILL(source, COUNT, -i);
    WRITE(mem, source, .size = SIZE, .async = true, .after = gate);
    READ(mem, relay, .size = SIZE, .async = true);
    WRITE(copy, relay, .size = SIZE, .async = true);
    pthread_t thread;
    OK(pthread_create(&thread, NULL, open_later, gate));
    VERIFY_BUFFER(copy, COUNT, -i);
    VERIFY(relay, COUNT, -i);
    OK(pthread_join(thread, NULL));
}

SCENARIO(map_and_unmap_behind_a_gate, "legal")
{
    cl_mem mem = counting(), copy = blank();
    cl_event gate = new_gate();
    SEVENS(mem, .after = gate);
    void *view = MAP(CL_MAP_READ, mem, .async = true);
    WRITE(copy, view, .async = true);
    UNMAP(mem, view);
    OPEN(gate);
    VERIFY_BUFFER(copy, N, 7);
}

SCENARIO(read_queued_behind_a_persistent_kernel, "legal")
{
    int *svm = counting_svm(CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS), *result = zeros();
    struct mailbox *box = memset(svm, 0, sizeof *box);
    cl_kernel k = build_with_host_atomics("kernel void k(global atomic_int *m) {"
                                          "  while (!atomic_load_explicit(m + 2, "
                                          "memory_order_acquire, memory_scope_all_svm_devices));"
                                          "}");
    cl_mem mem = counting();
    OK(clSetKernelArgSVMPointer(k, 0, box));
    RUN(k, .size = sizeof(int));
    READ(mem, result, .async = true);
    FLUSH(q);
    other_work();
    box->stop = 1;
    FINISH(q);
    VERIFY(result, N, i);
}

static atomic_int consumed;
static atomic_bool all_consumed;

static void CL_CALLBACK consume(cl_event event, cl_int status, void *result)
{
    OK(status);
    VERIFY((int *)result, COUNT, i);
    free(result);
    OK(clReleaseEvent(event));
    if (++consumed == FRAMES)
        all_consumed = true;
}

SCENARIO(callbacks_consume_and_free, "legal")
{
    cl_mem mem = counting_buffer(COUNT);
    for (int frame = 0; frame < FRAMES; frame++) {
        int *result = NOT_NULL(malloc(SIZE));
        cl_event read;
        READ(mem, result, .size = SIZE, .async = true, .event = &read);
        WHEN_DONE(read, consume, result);
        FLUSH(q);
    }
    await(&all_consumed);
}

SCENARIO(callback_hands_result_to_main_thread, "legal")
{
    static atomic_bool arrived;
    int result[16];
    cl_event read;
    READ(counting(), result, .size = sizeof result, .async = true, .event = &read);
    WHEN_DONE(read, raise_flag, &arrived);
    FLUSH(q);
    await(&arrived);
    VERIFY(result, 16, i);
}

/* One slot is in flight while the host empties and refills the other, which adjoins it. */
static void double_buffer(int *slots, int count)
{
    cl_command_queue queues[] = {q, second_queue()};
    cl_mem mem[] = {counting_buffer(count), counting_buffer(count)};
    cl_event read[2];
    size_t size = count * sizeof(int);
    for (int frame = 0; frame < FRAMES + 2; frame++) {
        int s = frame % 2, *slot = s ? slots + count : slots;
        if (frame >= 2) {
            WAIT(read[s]);
            OK(clReleaseEvent(read[s]));
            VERIFY(slot, count, frame - 1 + i);
        }
        if (frame >= FRAMES)
            continue;
        FILL(slot, count, frame + i);
        WRITE(mem[s], slot, .size = size, .async = true, .on = queues[s]);
        LAUNCH(ADD_ONE, mem[s], .size = size, .on = queues[s]);
        READ(mem[s], slot, .size = size, .async = true, .on = queues[s], .event = &read[s]);
        FLUSH(queues[s]);
    }
}

SCENARIO(double_buffering_on_the_heap, "legal")
{
    double_buffer(numbers(2 * COUNT + 5) + 5, COUNT);
}

SCENARIO(double_buffering_on_the_stack, "legal")
{
    int slots[2];
    double_buffer(slots, 1);
}

SCENARIO(double_buffering_in_pinned_memory, "legal")
{
    cl_mem staging = BUFFER(CL_MEM_ALLOC_HOST_PTR, 2 * SIZE, NULL);
    int *slots = MAP(CL_MAP_READ | CL_MAP_WRITE, staging, .size = 2 * SIZE);
    double_buffer(slots, COUNT);
    UNMAP(staging, slots);
}

SCENARIO(many_small_reads_in_flight, "legal")
{
    cl_mem mem = counting();
    int *result = zeros();
    for (int n = 0; n < N; n++)
        READ(mem, result + n, .offset = n * sizeof(int), .size = sizeof(int), .async = true);
    FINISH(q);
    VERIFY(result, N, i);
}

SCENARIO(program_from_a_binary, "legal")
{
    cl_kernel k = from_binary(TWICE_NO_CONST);
    int *in = numbers(N), *out = numbers(N);
    cl_mem from = BUFFER(CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, BYTES, in), to = wrap(out);
    ARG(k, 0, from);
    ARG(k, 1, to);
    RUN(k);
    VERIFY(in, N, i);
    void *view = MAP(CL_MAP_READ, to);
    VERIFY(out, N, 2 * i);
    UNMAP(to, view);
}

/* Watching must put back the protection that it found, which here is not the usual one. */
SCENARIO(source_is_a_read_only_file, "legal")
{
    FILE *file = NOT_NULL(tmpfile());
    EXPECT(write(fileno(file), numbers(COUNT), SIZE) == SIZE);
    int *source = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, fileno(file), 0), ends[2];
    OK(source == MAP_FAILED || pipe(ends) || write(ends[1], "x", 1) != 1);
    cl_mem mem = BUFFER(CL_MEM_READ_WRITE, SIZE, NULL);
    WRITE(mem, source, .size = SIZE, .async = true);
    VERIFY(source, COUNT, i);
    VERIFY_BUFFER(mem, COUNT, i);
    EXPECT(read(ends[0], source + N, 1) == -1);
    OK(munmap(source, SIZE) || fclose(file));
}

SCENARIO(mapping_passed_between_contexts, "legal")
{
    cl_context context;
    cl_command_queue foreign = foreign_queue(&context);
    cl_mem from = counting(), to = NOT_NULL(clCreateBuffer(context, 0, BYTES, NULL, NULL));
    int *view = MAP(CL_MAP_READ, from), *result = zeros();
    WRITE(to, view, .on = foreign);
    UNMAP(from, view);
    READ(to, result, .on = foreign);
    VERIFY(result, N, i);
}
