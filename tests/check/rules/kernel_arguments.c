/* Access flags, and the arguments of kernels. */
#include "scenario.h"
#include <pthread.h>

SCENARIO(read_only_buffer_written, "error kernel-writes-read-only", "non_const_never_written")
{
    cl_mem read_only = counting_with(CL_MEM_READ_ONLY), other = counting();
    LAUNCH(TWICE_NO_CONST, bug ? other : read_only, bug ? read_only : other); // BUG
    VERIFY_BUFFER(other, N, 2 * i);
}

SCENARIO(child_inherits_read_only, "error kernel-writes-read-only")
{
    LAUNCH(STORE_SEVEN, part(counting_with(CL_MEM_READ_ONLY), 0, BYTES)); // BUG
}

SCENARIO(child_sets_read_only, "error kernel-writes-read-only", "parent_of_read_only_child")
{
    cl_mem mem = counting();
    cl_buffer_region all = {0, BYTES};
    cl_mem child = clCreateSubBuffer(mem, CL_MEM_READ_ONLY, CL_BUFFER_CREATE_TYPE_REGION, &all, 0);
    LAUNCH(STORE_SEVEN, bug ? child : mem); // BUG
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(read_only_image_written, "error kernel-writes-read-only")
{
    cl_mem image = new_image(CL_MEM_READ_ONLY, NULL);
    cl_kernel k = build("kernel void k(write_only image2d_t image)"
                        "{ write_imagei(image, (int2)(0, 0), (int4)(7)); }");
    need(clSetKernelArg(k, 0, sizeof(cl_mem), &image) == CL_SUCCESS, "a driver that allows it");
    RUN(k, .size = sizeof(int)); // BUG
}

SCENARIO(read_only_svm_written, "error kernel-writes-read-only")
{
    LAUNCH(STORE_SEVEN, counting_svm(CL_MEM_READ_ONLY), .svm = true); // BUG
}

SCENARIO(read_only_buffer_written_by_binary, "error|warning kernel-writes-read-only",
         "read_only_buffer_read_by_binary")
{
    cl_kernel k = from_binary(TWICE_NO_CONST);
    cl_mem mem[] = {counting_with(CL_MEM_READ_ONLY), counting()};
    ARG(k, 0, mem[bug]);
    ARG(k, 1, mem[!bug]);
    RUN(k); // BUG
    VERIFY_BUFFER(mem[!bug], N, 2 * i);
}

SCENARIO(read_only_buffer_written_by_host, "legal")
{
    cl_mem mem = BUFFER(CL_MEM_READ_ONLY, BYTES, NULL);
    WRITE(mem, numbers(N));
    int *view = MAP(CL_MAP_WRITE, mem);
    view[0] = -1;
    UNMAP(mem, view);
    VERIFY_BUFFER(mem, N, i ? i : -1);
}

SCENARIO(read_only_buffer_filled_and_copied_into, "legal")
{
    cl_mem mem = BUFFER(CL_MEM_READ_ONLY, BYTES, NULL);
    SEVENS(mem);
    COPY(counting(), mem, .size = HALF);
    VERIFY_BUFFER(mem, N, i < N / 2 ? i : 7);
}

SCENARIO(write_only_buffer_read, "error kernel-reads-write-only")
{
    LAUNCH(TWICE, counting_with(CL_MEM_WRITE_ONLY), blank()); // BUG
}

SCENARIO(write_only_buffer_added_to, "error kernel-reads-write-only", "write_only_buffer_stored")
{
    cl_mem mem = counting_with(CL_MEM_WRITE_ONLY);
    LAUNCH(bug ? ADD_ONE : STORE_SEVEN, mem); // BUG
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(write_only_counter_incremented, "error kernel-reads-write-only")
{
    cl_mem counter = counting_with(CL_MEM_WRITE_ONLY);
    LAUNCH(COUNT_ITEMS, counter); // BUG
}

SCENARIO(write_only_buffer_stored_by_built_in, "legal")
{
    cl_mem mem = BUFFER(CL_MEM_WRITE_ONLY, BYTES, NULL);
    LAUNCH("kernel void k(global int *a) { vstore4((int4)(7), get_global_id(0), a); }", mem,
           .size = BYTES / 4);
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(write_only_buffer_read_mapped_and_copied, "legal")
{
    cl_mem mem = counting_with(CL_MEM_WRITE_ONLY), copy = blank();
    VERIFY_BUFFER(mem, N, i);
    int *view = MAP(CL_MAP_READ, mem);
    VERIFY(view, N, i);
    UNMAP(mem, view);
    COPY(mem, copy);
    VERIFY_BUFFER(copy, N, i);
}

/* A TWICE kernel whose input is `in`, and whose output is the buffer that it sets `out` to. */
static cl_kernel doubler(cl_mem in, cl_mem *out)
{
    cl_kernel k = build(TWICE);
    *out = blank();
    ARG(k, 0, in);
    ARG(k, 1, *out);
    return k;
}

SCENARIO(argument_released, "error arg-released-before-enqueue", "argument_released_after_enqueue")
{
    cl_mem in = counting(), out;
    cl_kernel k = doubler(in, &out);
    if (bug) {
        alarm(5); /* a driver may block on the deleted object */
        RELEASE(in);
    }
    RUN(k); // BUG
    if (!bug)
        RELEASE(in);
    VERIFY_BUFFER(out, N, 2 * i);
}

SCENARIO(argument_released_and_address_reused, "error arg-released-before-enqueue",
         "dead_argument_replaced")
{
    cl_mem in = counting(), out;
    cl_kernel k = doubler(in, &out);
    RELEASE(in);
    in = counting();
    if (bug)
        alarm(5);
    else
        ARG(k, 0, in);
    RUN(k); // BUG
    VERIFY_BUFFER(out, N, 2 * i);
}

SCENARIO(dead_argument_never_enqueued, "legal")
{
    cl_mem in = counting(), out;
    cl_kernel k = doubler(in, &out);
    RELEASE(in);
    OK(clReleaseKernel(k));
}

SCENARIO(null_buffer_argument, "legal")
{
    cl_mem out = blank();
    LAUNCH(IGNORE_FIRST, NULL, out);
    VERIFY_BUFFER(out, N, 7);
}

static cl_kernel shared;
static pthread_barrier_t meeting;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void share_kernel(void)
{
    shared = build(ADD_ONE);
    OK(pthread_barrier_init(&meeting, NULL, 2));
}

/* Too few rounds to meet by chance. The faster thread goes on until the slower has had its own. */
static bool keeps_racing(long round)
{
    static atomic_int done;
    if (round == 2)
        done++;
    return done < 2;
}

static void *set_many_times(void *mem)
{
    pthread_barrier_wait(&meeting);
    for (long n = 0; keeps_racing(n); n++)
        clSetKernelArg(shared, 0, sizeof(cl_mem), &mem); // BUG
    return NULL;
}

SCENARIO(two_threads_set_at_once, "error kernel-arg-thread-race")
{
    share_kernel();
    alarm(30); /* the race may wreck the driver's heap */
    on_two_threads(set_many_times, counting(), counting());
}

static void *set_svm_or_clone(void *svm)
{
    pthread_barrier_wait(&meeting);
    for (long n = 0; keeps_racing(n); n++) {
        if (svm)
            clSetKernelArgSVMPointer(shared, 0, svm); // BUG
        else
            clReleaseKernel(clCloneKernel(shared, NULL)); // BUG
    }
    return NULL;
}

SCENARIO(svm_pointer_set_while_cloned, "error kernel-arg-thread-race")
{
    share_kernel();
    int *svm = counting_svm(0);
    OK(clSetKernelArgSVMPointer(shared, 0, svm));
    need(clCloneKernel(shared, NULL) != NULL, "clCloneKernel");
    alarm(30);
    on_two_threads(set_svm_or_clone, svm, NULL);
}

static void *declare_many_times(void *svm)
{
    pthread_barrier_wait(&meeting);
    for (long n = 0; keeps_racing(n); n++)
        clSetKernelExecInfo(shared, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof svm, &svm); // BUG
    return NULL;
}

SCENARIO(two_threads_declare_at_once, "error kernel-arg-thread-race")
{
    share_kernel();
    alarm(30);
    on_two_threads(declare_many_times, counting_svm(0), counting_svm(0));
}

static void *launch_own_kernel(void *mem)
{
    for (int n = 0; n < 200; n++)
        LAUNCH(ADD_ONE, mem);
    return NULL;
}

static void *launch_under_lock(void *mem)
{
    pthread_barrier_wait(&meeting);
    for (int n = 0; n < 200; n++) {
        OK(pthread_mutex_lock(&lock));
        OK(clSetKernelArg(shared, 0, sizeof(cl_mem), &mem));
        RUN(shared);
        OK(pthread_mutex_unlock(&lock));
    }
    return NULL;
}

static void add_on_two_threads(void *(*adder)(void *), int sum)
{
    share_kernel();
    cl_mem first = counting(), second = counting();
    on_two_threads(adder, first, second);
    VERIFY_BUFFER(first, N, i + sum);
    VERIFY_BUFFER(second, N, i + sum);
}

SCENARIO(a_kernel_for_each_thread, "legal")
{
    add_on_two_threads(launch_own_kernel, 200);
}

SCENARIO(calls_under_the_programs_lock, "legal")
{
    add_on_two_threads(launch_under_lock, 200);
}

/* Both threads set, one after the other, and only then do both enqueue. */
static void *set_meet_and_launch(void *mem)
{
    OK(pthread_mutex_lock(&lock));
    OK(clSetKernelArg(shared, 0, sizeof(cl_mem), &mem)); // BUG
    OK(pthread_mutex_unlock(&lock));
    pthread_barrier_wait(&meeting);
    RUN(shared); // BUG
    return NULL;
}

SCENARIO(argument_replaced_before_enqueue, "error|warning kernel-set-enqueue-race")
{
    add_on_two_threads(set_meet_and_launch, 1);
}

static void *set_only(void *mem)
{
    OK(clSetKernelArg(shared, 0, sizeof(cl_mem), &mem));
    return NULL;
}

SCENARIO(kernel_handed_over, "legal")
{
    share_kernel();
    cl_mem mem = counting();
    for (int round = 0; round < 3; round++) {
        on_thread(set_only, mem);
        RUN(shared);
    }
    VERIFY_BUFFER(mem, N, i + 3);
}

SCENARIO(argument_changed_while_launch_pending, "legal")
{
    share_kernel();
    cl_mem first = counting(), second = counting();
    cl_event gate = new_gate();
    ARG(shared, 0, first);
    RUN(shared, .after = gate);
    on_thread(set_only, second);
    OPEN(gate);
    VERIFY_BUFFER(first, N, i + 1);
    VERIFY_BUFFER(second, N, i);
}

#define TAKES_STRUCT(members)                                                                      \
    "struct job { " members " };"                                                                  \
    "kernel void k(struct job j, global int *out) { out[get_global_id(0)] = j.value; }"

static void run_job(cl_kernel k, const void *job, size_t size)
{
    cl_mem out = blank();
    OK(clSetKernelArg(k, 0, size, job));
    ARG(k, 1, out);
    RUN(k);
    VERIFY_BUFFER(out, N, 7);
}

SCENARIO(buffer_inside_struct, "warning handle-in-struct", "struct_of_fixed_width_members")
{
    cl_kernel k = build("struct job { long value; ulong data; };"
                        "kernel void k(struct job j, global int *out)"
                        "{ out[get_global_id(0)] = j.value ? j.value : *(global int *)j.data; }");
    struct {
        cl_long value;
        cl_mem data;
    } job = {7, bug ? counting() : NULL};
    run_job(k, &job, sizeof job); // BUG
}

SCENARIO(integer_with_the_bits_of_a_handle, "legal")
{
    cl_ulong number = (uintptr_t)counting();
    cl_kernel k = build("kernel void k(ulong n, global int *out)"
                        "{ out[get_global_id(0)] = n ? 7 : 0; }");
    run_job(k, &number, sizeof number);
}

SCENARIO(handle_in_stale_padding, "legal")
{
    cl_kernel k = build(TAKES_STRUCT("long value; long2 aligned;"));
    cl_ulong job[4] = {7, (uintptr_t)counting()};
    run_job(k, job, sizeof job);
}

static void CL_CALLBACK add_one_natively(void *arguments)
{
    int *data = *(int **)arguments;
    FILL(data, N, data[i] + 1);
}

SCENARIO(handle_listed_for_native_kernel, "legal")
{
    cl_device_exec_capabilities can = 0;
    OK(clGetDeviceInfo(dev, CL_DEVICE_EXECUTION_CAPABILITIES, sizeof can, &can, NULL));
    need(can & CL_EXEC_NATIVE_KERNEL, "native kernels");
    cl_mem mem = counting(), arguments = mem;
    const void *where = &arguments;
    OK(clEnqueueNativeKernel(q, add_one_natively, &arguments, sizeof(cl_mem), 1, &mem, &where, 0,
                             NULL, NULL));
    explicit_bzero(&arguments, sizeof(cl_mem));
    VERIFY_BUFFER(mem, N, i + 1);
}

SCENARIO(host_struct_lacks_padding, "error|warning struct-layout")
{
    cl_kernel k = build(TAKES_STRUCT("long value; long2 aligned;"));
    cl_long job[3] = {7};
    run_job(k, job, sizeof job); // BUG
}

SCENARIO(struct_holds_bool, "error|warning struct-layout")
{
    cl_kernel k = try_build(ctx, TAKES_STRUCT("int value; bool flag;"), "");
    need(k != NULL, "a compiler that lets bool into an argument");
    cl_int job[2] = {7};
    run_job(k, job, sizeof job); // BUG
}

static void launch_on_list(const char *body, cl_mem list, int count)
{
    char source[256];
    snprintf(source, sizeof source,
             "kernel void k(global int *list, int count, global int *out)"
             "{ int i = get_global_id(0); %s }",
             body);
    cl_kernel k = build(source);
    cl_mem out = counting();
    ARG(k, 0, list);
    ARG(k, 2, out);
    /* What was decided for one launch must not be taken for the next. */
    for (int given = 0; given <= count; given++) {
        ARG(k, 1, given);
        RUN(k); // BUG
    }
    FINISH(q);
}

SCENARIO(one_item_of_read_only_list_written, "error kernel-writes-read-only",
         "empty_list_is_not_written")
{
    launch_on_list("if (i < count) list[i] = out[i];", counting_with(CL_MEM_READ_ONLY), bug); // BUG
}

SCENARIO(write_only_list_summed, "error kernel-reads-write-only", "empty_list_is_not_read")
{
    launch_on_list("for (int j = 0; j < count; j++) out[i] += list[j];", // BUG
                   counting_with(CL_MEM_WRITE_ONLY), bug);
}

SCENARIO(undefined_list_read_behind_a_flag, "error undefined-contents-used", "flag_is_off")
{
    launch_on_list("if (count) out[i] += list[i];", blank(), bug); // BUG
}

SCENARIO(second_row_writes_read_only, "error kernel-writes-read-only", "one_row_writes_nothing")
{
    cl_kernel k = build("kernel void k(global int *a) { if (get_global_id(1)) *a = 1; }");
    cl_mem mem = counting_with(CL_MEM_READ_ONLY);
    ARG(k, 0, mem);
    for (size_t size[] = {1, 1}; size[1] <= 1U + bug; size[1]++)
        OK(clEnqueueNDRangeKernel(q, k, 2, NULL, size, NULL, 0, NULL, NULL)); // BUG
}
