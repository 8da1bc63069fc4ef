/* User events, callbacks and failed commands. */
#include "scenario.h"

SCENARIO(gated_buffer_released, "error release-with-user-event-pending", "gate_opened_first")
{
    cl_mem mem = counting(), copy = blank();
    cl_event gate = new_gate();
    COPY(mem, copy, .after = gate);
    if (!bug)
        OPEN(gate);
    RELEASE(mem); // BUG
    if (bug)
        OPEN(gate);
    VERIFY_BUFFER(copy, N, i);
}

SCENARIO(buffer_queued_behind_the_gate_released, "error release-with-user-event-pending")
{
    cl_mem mem = counting();
    cl_event gate = new_gate();
    SEVENS(blank(), .after = gate);
    SEVENS(mem);
    RELEASE(mem); // BUG
    OPEN(gate);
}

static void release_behind_gate(cl_mem gated, cl_mem released)
{
    cl_event gate = new_gate();
    SEVENS(gated, .after = gate);
    RELEASE(released); // NOTE
    OPEN(gate);
    VERIFY_BUFFER(gated, N, 7);
}

SCENARIO(unrelated_buffer_released, "note release-with-user-event-pending")
{
    release_behind_gate(blank(), blank());
}

SCENARIO(extra_reference_released, "note release-with-user-event-pending")
{
    cl_mem mem = blank();
    OK(clRetainMemObject(mem));
    release_behind_gate(mem, mem);
}

SCENARIO(gated_event_released, "legal release-with-user-event-pending")
{
    cl_mem mem = blank();
    cl_event gate = new_gate(), filled;
    SEVENS(mem, .after = gate, .event = &filled);
    OK(clReleaseEvent(filled));
    OPEN(gate);
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(nothing_waits_for_the_gate, "legal release-with-user-event-pending")
{
    cl_mem mem = blank();
    cl_event gate = new_gate();
    SEVENS(mem);
    RELEASE(mem);
    OK(clReleaseEvent(gate));
}

SCENARIO(gate_dropped, "error user-event-abandoned", "gate_opened_then_dropped")
{
    cl_mem mem = blank();
    cl_event gate = new_gate();
    SEVENS(mem, .after = gate);
    if (!bug)
        OPEN(gate);
    OK(clReleaseEvent(gate)); // BUG
    if (bug)
        _exit(0);
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(gate_dropped_but_retained, "legal")
{
    cl_mem mem = blank();
    cl_event gate = new_gate();
    OK(clRetainEvent(gate));
    SEVENS(mem, .after = gate);
    OK(clReleaseEvent(gate));
    OPEN(gate);
    VERIFY_BUFFER(mem, N, 7);
}

static atomic_bool called;
static void (*action)(void);
static cl_command_queue idle;
static cl_mem target;
static cl_event earlier;

static void CL_CALLBACK act(cl_event event, cl_int status, void *unused)
{
    (void)event, (void)status, (void)unused;
    action();
    called = true;
}

static void CL_CALLBACK act_at_deletion(cl_mem mem, void *unused)
{
    (void)mem;
    act(NULL, CL_COMPLETE, unused);
}

static void prepare(void (*what)(void))
{
    action = what;
    idle = second_queue();
    target = blank();
    SEVENS(target, .event = &earlier);
    FINISH(q);
    if (bug)
        alarm(3); /* blocking in a callback may deadlock the driver */
}

static void in_callback(void (*what)(void))
{
    prepare(what);
    cl_event gate = new_gate(), filled;
    SEVENS(blank(), .after = gate, .event = &filled);
    WHEN_DONE(filled, act, NULL);
    OPEN(gate);
    FLUSH(q);
    await(&called);
}

static void in_destructor(void (*what)(void))
{
    prepare(what);
    cl_mem dying = counting();
    OK(clSetMemObjectDestructorCallback(dying, act_at_deletion, NULL));
    RELEASE(dying);
    await(&called);
}

static void finish(void)
{
    FINISH(idle); // BUG
}

static void wait_for_event(void)
{
    WAIT(earlier); // BUG
}

static void read_blocking(void)
{
    READ(target, zeros(), .on = idle); // BUG
}

static void map_blocking(void)
{
    MAP(CL_MAP_READ, target, .on = idle); // BUG
}

static void build_blocking(void)
{
    build(ADD_ONE); // BUG
}

static void compile_blocking(void)
{
    const char *source = ADD_ONE;
    cl_program program = NOT_NULL(clCreateProgramWithSource(ctx, 1, &source, NULL, NULL));
    clCompileProgram(program, 0, NULL, "", 0, NULL, NULL, NULL, NULL); // BUG
}

static void create_queue(void)
{
    new_queue(0); // BUG
}

static void create_context(void)
{
    clCreateContext(NULL, 1, &dev, NULL, NULL, NULL); // BUG
}

SCENARIO(callback_finishes, "error blocking-in-callback")
{
    in_callback(finish);
}

SCENARIO(callback_waits, "error blocking-in-callback")
{
    in_callback(wait_for_event);
}

SCENARIO(callback_reads, "error blocking-in-callback")
{
    in_callback(read_blocking);
}

SCENARIO(callback_maps, "error blocking-in-callback")
{
    in_callback(map_blocking);
}

SCENARIO(callback_builds, "error blocking-in-callback")
{
    in_callback(build_blocking);
}

SCENARIO(callback_compiles, "error blocking-in-callback")
{
    in_callback(compile_blocking);
}

SCENARIO(callback_creates_queue, "error blocking-in-callback")
{
    in_callback(create_queue);
}

SCENARIO(callback_creates_context, "error blocking-in-callback")
{
    in_callback(create_context);
}

SCENARIO(destructor_finishes, "error blocking-in-callback")
{
    in_destructor(finish);
}

static void make_permitted_calls(void)
{
    static atomic_bool gate_opened;
    cl_event gate = new_gate();
    WHEN_DONE(gate, raise_flag, &gate_opened);
    OPEN(gate);
    WRITE(target, numbers(N), .on = idle, .async = true);
    FLUSH(idle);
    OK(clReleaseEvent(earlier));
    RELEASE(blank());
}

SCENARIO(callback_enqueues_flushes_sets_and_releases, "legal")
{
    in_callback(make_permitted_calls);
    FINISH(idle);
    VERIFY_BUFFER(target, N, i);
}

static int *svm;

static void free_svm(void)
{
    clSVMFree(ctx, svm);
}

SCENARIO(callback_frees_svm, "legal")
{
    svm = counting_svm(0);
    in_callback(free_svm);
}

SCENARIO(blocking_after_an_immediate_callback, "legal")
{
    prepare(NULL);
    WHEN_DONE(earlier, raise_flag, &called);
    await(&called);
    VERIFY_BUFFER(target, N, 7);
}

static void CL_CALLBACK inspect_dying(cl_mem mem, void *key)
{
    size_t size;
    EXPECT(mem == key);
    if (bug)
        clGetMemObjectInfo(mem, CL_MEM_SIZE, sizeof size, &size, NULL); // BUG
    called = true;
}

SCENARIO(destructor_queries_the_object, "error destructor-uses-object", "handle_used_as_a_key")
{
    cl_mem mem = counting();
    OK(clSetMemObjectDestructorCallback(mem, inspect_dying, mem));
    RELEASE(mem);
    await(&called);
}

static void CL_CALLBACK consume(cl_event event, cl_int status, void *result)
{
    (void)event, (void)status;
    VERIFY((int *)result, N, i); // BUG
    called = true;
}

SCENARIO(callback_takes_another_reads_result, "error|warning read-dest-in-flight",
         "callback_takes_an_earlier_reads_result")
{
    cl_command_queue queue = bug ? unordered_queue() : q;
    cl_mem mem = counting();
    int *first = numbers(N);
    cl_event second;
    READ(mem, first, .on = queue, .async = true);
    READ(mem, zeros(), .on = queue, .async = true, .event = &second);
    WHEN_DONE(second, consume, first);
    FLUSH(queue);
    await(&called);
}

struct frame {
    int *pixels;
    cl_event saved;
};

static void CL_CALLBACK save_frame(cl_event event, cl_int status, void *data)
{
    (void)event, (void)status;
    const struct frame *frame = data;
    VERIFY(frame->pixels, 64, i); // BUG
    OPEN(frame->saved);
    called = true;
}

SCENARIO(next_read_overtakes_a_callback, "error callback-order-assumed",
         "next_read_waits_for_a_callback")
{
    cl_mem mem = counting();
    struct frame frame = {NOT_NULL(malloc(64 * sizeof(int))), new_gate()};
    cl_event first;
    READ(mem, frame.pixels, .async = true, .event = &first, .size = 64 * sizeof(int));
    WHEN_DONE(first, save_frame, &frame);
    READ(mem, frame.pixels, .async = true, .after = bug ? NULL : frame.saved,
         .size = 64 * sizeof(int));
    FINISH(q);
    await(&called);
}

SCENARIO(submitted_taken_for_complete, "error|warning read-dest-in-flight")
{
    int *result = zeros();
    cl_event read;
    READ(counting(), result, .async = true, .event = &read);
    OK(clSetEventCallback(read, CL_SUBMITTED, raise_flag, &called));
    FLUSH(q);
    await(&called);
    VERIFY(result, N, i); // BUG
}

static void CL_CALLBACK count_down(cl_mem mem, void *position)
{
    (void)mem;
    static int next = 1;
    EXPECT(*(int *)position == next);
    called = next-- == 0;
}

SCENARIO(destructors_run_last_first, "legal")
{
    cl_mem mem = counting();
    int *positions = numbers(2);
    for (int p = 0; p < 2; p++)
        OK(clSetMemObjectDestructorCallback(mem, count_down, &positions[p]));
    RELEASE(mem);
    await(&called);
}

SCENARIO(result_of_failed_read_loaded, "error|warning failed-command-result-used",
         "failed_read_cleaned_up")
{
    cl_command_queue queue = new_queue(0);
    cl_mem mem = counting();
    int *result = zeros();
    cl_event gate = new_gate(), read;
    READ(mem, result, .on = queue, .async = true, .after = gate, .event = &read); // BUG
    OK(clSetUserEventStatus(gate, -1));
    EXPECT(clWaitForEvents(1, &read) != CL_SUCCESS);
    if (bug)
        VERIFY(result, N, i); // BUG
    free(result);
    RELEASE(mem);
}

SCENARIO(event_overwrites_its_wait_list, "warning event-aliases-wait-list", "separate_variables")
{
    cl_mem mem = counting(), copy = blank();
    cl_event events[2];
    SEVENS(mem, .event = events);
    if (bug)
        alarm(3); /* a driver may make the command wait for itself */
    OK(clEnqueueCopyBuffer(q, mem, copy, 0, 0, BYTES, 1, events, &events[!bug])); // BUG
    VERIFY_BUFFER(copy, N, 7);
}

SCENARIO(event_lands_inside_its_wait_list, "warning event-aliases-wait-list")
{
    cl_event events[2];
    for (int e = 0; e < 2; e++)
        SEVENS(blank(), .event = &events[e]);
    alarm(3);
    OK(clEnqueueMarkerWithWaitList(q, 2, events, &events[1])); // BUG
}
