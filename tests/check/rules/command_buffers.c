/* cl_khr_command_buffer. */
#include "extensions.h"
#include <pthread.h>

typedef cl_uint sync_point;
#define SYNC cl_uint, const sync_point *, sync_point *, void *

static cl_version revision(void)
{
    cl_name_version all[256];
    size_t size = 0;
    OK(clGetDeviceInfo(dev, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof all, all, &size));
    for (size_t i = 0; i < size / sizeof *all; i++) {
        if (strcmp(all[i].name, "cl_khr_command_buffer") == 0)
            return all[i].version;
    }
    need(false, "cl_khr_command_buffer");
    return 0;
}

static void *create(cl_command_queue queue, cl_ulong flags)
{
    revision();
    void *commands =
        CALL(void *, clCreateCommandBufferKHR, (cl_uint, cl_command_queue *, cl_ulong *, cl_int *))(
            1, &queue, flags ? (cl_ulong[]){0x1293, flags, 0} : NULL, NULL);
    need(commands, "such a command buffer");
    return commands;
}

static void record_copy(void *commands, cl_mem from, cl_mem to, sync_point *after, sync_point *own)
{
    if (revision() < CL_MAKE_VERSION(0, 9, 5))
        OK(CALL(cl_int, clCommandCopyBufferKHR,
                (void *, void *, cl_mem, cl_mem, size_t, size_t, size_t, SYNC))(
            commands, NULL, from, to, 0, 0, BYTES, after != NULL, after, own, NULL));
    else
        OK(CALL(cl_int, clCommandCopyBufferKHR,
                (void *, void *, void *, cl_mem, cl_mem, size_t, size_t, size_t, SYNC))(
            commands, NULL, NULL, from, to, 0, 0, BYTES, after != NULL, after, own, NULL));
}

static void record_launch(void *commands, cl_kernel k, sync_point *own)
{
    OK(CALL(cl_int, clCommandNDRangeKernelKHR,
            (void *, void *, void *, cl_kernel, cl_uint, size_t *, size_t *, size_t *, SYNC))(
        commands, NULL, NULL, k, 1, NULL, &(size_t){N}, NULL, 0, NULL, own, NULL));
}

static void record_add_one(void *commands, cl_mem mem, sync_point *own)
{
    cl_kernel k = build(ADD_ONE);
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    record_launch(commands, k, own);
}

static void *finalise(void *commands)
{
    OK(CALL(cl_int, clFinalizeCommandBufferKHR, (void *))(commands));
    return commands;
}

static void *adding_one(cl_command_queue queue, cl_mem mem)
{
    void *commands = create(queue, 0);
    record_add_one(commands, mem, NULL);
    return finalise(commands);
}

static cl_int submit(void *commands, cl_event after, cl_event *event)
{
    return CALL(cl_int, clEnqueueCommandBufferKHR, (cl_uint, void *, void *, WAITS))(
        0, NULL, commands, after != NULL, after ? &after : NULL, event);
}

static void release(void *commands)
{
    OK(CALL(cl_int, clReleaseCommandBufferKHR, (void *))(commands));
}

SCENARIO(recorded_kernel_races_with_other_queue, "error unordered-commands",
         "submission_waited_for")
{
    cl_mem mem = counting();
    cl_command_queue other = second_queue();
    cl_event done;
    OK(submit(adding_one(other, mem), NULL, &done)); // BUG
    FLUSH(other);
    int *result = zeros();
    READ(mem, result, .after = bug ? NULL : done); // BUG
    VERIFY(result, bug ? 0 : N, i + 1);
}

SCENARIO(recording_runs_nothing, "legal extension-not-modelled")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_WRITE, mem);
    void *commands = adding_one(q, mem);
    UNMAP(mem, view);
    for (int round = 0; round < 3; round++) {
        OK(submit(commands, NULL, NULL));
        VERIFY_BUFFER(mem, N, i + round + 1);
    }
    release(commands);
    RELEASE(mem);
}

SCENARIO(recorded_kernel_overruns, "error kernel-out-of-bounds", "recorded_kernel_fits")
{
    void *commands = create(q, 0);
    cl_kernel k = build("kernel void k(global int *a) { a[get_global_id(0)]++; }");
    cl_mem mem = counting_buffer(N - bug);
    OK(clSetKernelArg(k, 0, sizeof(cl_mem), &mem));
    record_launch(commands, k, NULL); // BUG
    OK(submit(finalise(commands), NULL, NULL));
    VERIFY_BUFFER(mem, N - 1, i + 1);
}

SCENARIO(submitted_while_mapped, "error use-while-write-mapped")
{
    cl_mem mem = counting();
    void *commands = adding_one(q, mem);
    MAP(CL_MAP_WRITE, mem);
    OK(submit(commands, NULL, NULL)); // BUG
}

SCENARIO(recorded_copy_defines_its_destination, "legal")
{
    cl_mem copy = blank();
    cl_mem source = counting();
    void *commands = create(q, 0);
    record_copy(commands, source, copy, NULL, NULL);
    RELEASE(source);
    OK(submit(finalise(commands), NULL, NULL));
    LAUNCH(ADD_ONE, copy);
    VERIFY_BUFFER(copy, N, i + 1);
}

SCENARIO(submission_behind_a_user_event, "legal")
{
    cl_mem mem = counting();
    cl_command_queue other = second_queue();
    cl_event gate = new_gate();
    OK(submit(adding_one(other, mem), gate, NULL));
    SEVENS(mem);
    FINISH(q);
    OPEN(gate);
    FINISH(other);
    VERIFY_BUFFER(mem, N, 8);
}

SCENARIO(no_sync_point_out_of_order, "error unordered-commands", "sync_point_out_of_order")
{
    cl_mem mem = counting();
    cl_mem copy = blank();
    cl_command_queue any = unordered_queue();
    void *commands = create(any, 0);
    sync_point added;
    record_add_one(commands, mem, &added);
    record_copy(commands, mem, copy, bug ? NULL : &added, NULL); // BUG
    OK(submit(finalise(commands), NULL, NULL));
    FINISH(any);
    VERIFY_BUFFER(copy, N, i + 1);
}

SCENARIO(submitted_twice_out_of_order, "error cmdbuf-simultaneous-use",
         "submissions_ordered_by_event")
{
    cl_mem copy = blank();
    cl_command_queue any = unordered_queue();
    void *commands = create(any, 0);
    record_copy(commands, counting(), copy, NULL, NULL);
    cl_event first;
    OK(submit(finalise(commands), NULL, &first));
    /* Older revisions refuse it for as long as the first is pending. */
    FLUSH(any);
    other_work();
    submit(commands, bug ? NULL : first, NULL); // BUG
    FINISH(any);
    VERIFY_BUFFER(copy, N, i);
}

SCENARIO(created_for_simultaneous_use, "legal cmdbuf-simultaneous-use")
{
    void *commands = finalise(create(unordered_queue(), 1));
    OK(submit(commands, NULL, NULL));
    OK(submit(commands, NULL, NULL));
}

SCENARIO(argument_released_before_submission, "error cmdbuf-arg-released")
{
    cl_mem mem = counting();
    void *commands = adding_one(q, mem);
    RELEASE(mem); // BUG
    submit(commands, NULL, NULL);
}

SCENARIO(argument_released_before_its_command_buffer, "warning cmdbuf-arg-released")
{
    cl_mem mem = counting();
    void *commands = adding_one(q, mem);
    RELEASE(mem); // BUG
    release(commands);
}

SCENARIO(command_buffer_released_twice, "error over-release")
{
    void *commands = create(q, 0);
    release(commands);
    CALL(cl_int, clReleaseCommandBufferKHR, (void *))(commands); // BUG
}

static pthread_barrier_t meeting;

static void *finalise_at_meeting(void *commands)
{
    cl_int (*call)(void *) = CALL(cl_int, clFinalizeCommandBufferKHR, (void *));
    pthread_barrier_wait(&meeting);
    call(commands); // BUG
    return NULL;
}

SCENARIO(finalised_by_two_threads, "error cmdbuf-thread-race")
{
    void *commands = create(q, 0);
    OK(pthread_barrier_init(&meeting, NULL, 2));
    on_two_threads(finalise_at_meeting, commands, commands);
}

SCENARIO(finalised_by_another_thread, "legal extension-not-modelled")
{
    cl_mem mem = counting();
    void *commands = create(q, 0);
    record_add_one(commands, mem, NULL);
    on_thread(finalise, commands);
    OK(submit(commands, NULL, NULL));
    VERIFY_BUFFER(mem, N, i + 1);
    release(commands);
    RELEASE(mem);
}
