/* Who may touch shared virtual memory, and when. */
#include "scenario.h"

enum { FINE = CL_MEM_SVM_FINE_GRAIN_BUFFER, ATOMIC = FINE | CL_MEM_SVM_ATOMICS };

SCENARIO(initialised_with_no_map, "error svm-coarse-unmapped-access", "fine_grain_needs_no_map")
{
    need_svm(bug ? CL_DEVICE_SVM_COARSE_GRAIN_BUFFER : CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
    int *svm = SVM(bug ? 0 : FINE, BYTES); // BUG
    FILL(svm, N, i);                       // BUG
    LAUNCH(ADD_ONE, svm, .svm = true);     // BUG
    FINISH(q);
    if (!bug)
        VERIFY(svm, N, i + 1);
}

SCENARIO(loaded_after_finish, "error svm-coarse-unmapped-access", "loaded_under_a_map")
{
    int *svm = counting_svm(0);
    LAUNCH(ADD_ONE, svm, .svm = true);
    FINISH(q);
    if (!bug)
        SVM_MAP(CL_MAP_READ, svm);
    VERIFY(svm, N, i + 1); // BUG
}

SCENARIO(loaded_after_unmap, "error svm-coarse-unmapped-access|use-after-unmap")
{
    int *svm = counting_svm(0);
    SVM_MAP(CL_MAP_READ, svm);
    SVM_UNMAP(svm);
    VERIFY(svm, N, i); // BUG
}

SCENARIO(loaded_before_map_completes, "error svm-coarse-unmapped-access|map-used-early")
{
    int *svm = counting_svm(0);
    SVM_MAP(CL_MAP_READ, svm, .async = true);
    VERIFY(svm, N, i); // BUG
}

SCENARIO(loaded_beside_the_map, "error svm-coarse-unmapped-access|map-out-of-range")
{
    need_svm(CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    int *svm = SVM(0, 4 * BYTES);
    SVM_SEVENS(svm, .size = 4 * BYTES);
    SVM_MAP(CL_MAP_READ, svm);
    VERIFY(svm, 4 * N, 7); // BUG
}

SCENARIO(pointer_computed_and_given_to_commands, "legal")
{
    int *svm = counting_svm(0), *volatile upper = svm + N / 2;
    SVM_SEVENS(upper, .size = HALF);
    VERIFY_SVM(svm, i < N / 2 ? i : 7);
}

SCENARIO(mapped_through_a_buffer, "legal")
{
    int *svm = counting_svm(0);
    cl_mem mem = wrap(svm);
    void *view = MAP(CL_MAP_READ | CL_MAP_WRITE, mem);
    FILL(svm, N, svm[i] + 1);
    UNMAP(mem, view);
    VERIFY_BUFFER(mem, N, i + 1);
}

SCENARIO(kernel_while_partly_mapped, "error svm-use-while-mapped", "fine_grain_stays_mapped")
{
    int *svm = counting_svm(bug ? 0 : FINE);
    SVM_MAP(CL_MAP_WRITE, svm + N / 2, .size = HALF);
    LAUNCH(ADD_ONE, svm, .svm = true, .size = HALF); // BUG
    VERIFY_SVM(svm, i + (i < N / 2));
}

SCENARIO(kernel_writes_under_read_map, "error svm-use-while-mapped", "kernel_reads_under_read_map")
{
    int *in = counting_svm(0), *out = counting_svm(0);
    SVM_MAP(CL_MAP_READ, bug ? out : in);
    LAUNCH(TWICE_NO_CONST, in, out, .svm = true); // BUG
    VERIFY_SVM(out, 2 * i);
}

SCENARIO(filled_while_mapped, "error svm-use-while-mapped")
{
    int *svm = counting_svm(0);
    SVM_MAP(CL_MAP_WRITE, svm);
    SVM_SEVENS(svm); // BUG
}

SCENARIO(wrapping_buffer_used_while_mapped, "error svm-use-while-mapped|use-while-write-mapped")
{
    int *svm = counting_svm(0);
    cl_mem mem = wrap(svm);
    SVM_MAP(CL_MAP_WRITE, svm);
    LAUNCH(ADD_ONE, mem); // BUG
}

#define RACE "error|warning svm-race|svm-atomics-flag-missing|svm-atomics-wrong"

SCENARIO(result_loaded_before_wait, RACE, "result_loaded_after_wait")
{
    int *svm = counting_svm(FINE);
    LAUNCH(ADD_ONE, svm, .svm = true);
    OK(bug ? clFlush(q) : clFinish(q));
    VERIFY(svm, N, i + 1); // BUG
}

SCENARIO(stored_under_a_fill, RACE "|read-dest-in-flight", "other_bytes_stored_under_a_fill")
{
    int *svm = counting_svm(FINE);
    SVM_SEVENS(svm, .size = HALF);            // BUG
    FILL(bug ? svm : svm + N / 2, N / 2, -1); // BUG
    FINISH(q);
    VERIFY(svm, N, i < N / 2 ? 7 : -1);
}

SCENARIO(other_bytes_stored_under_a_kernel, "legal")
{
    int *svm = counting_svm(FINE);
    LAUNCH(STORE_SEVEN, svm, .svm = true, .size = HALF);
    FLUSH(q);
    FILL(svm + N / 2, N / 2, svm[N / 2 + i] + 1);
    FINISH(q);
    VERIFY(svm, N, i < N / 2 ? 7 : i + 1);
}

SCENARIO(host_and_kernel_both_read, "legal")
{
    int *in = counting_svm(FINE), *out = counting_svm(FINE);
    LAUNCH(TWICE_NO_CONST, in, out, .svm = true);
    VERIFY(in, N, i);
    VERIFY_SVM(out, 2 * i);
}

SCENARIO(kernels_of_one_device_share_an_allocation, "legal")
{
    cl_command_queue other = second_queue();
    int *svm = counting_svm(0);
    LAUNCH(ADD_ONE, svm, .svm = true, .size = HALF, .on = other);
    LAUNCH(ADD_ONE, svm + N / 2, .svm = true, .size = HALF);
    FINISH(other);
    VERIFY_SVM(svm, i + 1);
}

SCENARIO(fill_and_copy_unordered, "error unordered-commands|svm-race")
{
    int *svm = counting_svm(0);
    SVM_SEVENS(svm, .on = second_queue());
    VERIFY_SVM(svm, 7); // BUG
}

static void ask_pocl_for_two_devices(void)
{
    OK(setenv("POCL_DEVICES", "pthread pthread", 0));
}

/* Replaces ctx and q, and returns a queue of the second device. */
static cl_command_queue use_two_devices(void)
{
    cl_device_id devices[2];
    cl_uint count = 0;
    OK(clGetDeviceIDs(this_platform(), CL_DEVICE_TYPE_ALL, 2, devices, &count));
    need(count >= 2, "two devices");
    ctx = NOT_NULL(clCreateContext(NULL, 2, devices, NULL, NULL, NULL));
    q = new_queue(0);
    dev = devices[1];
    return second_queue();
}

SCENARIO(two_devices_write_one_allocation, "error|warning svm-coarse-multi-device",
         "two_devices_ordered", .before = ask_pocl_for_two_devices)
{
    cl_command_queue other = use_two_devices();
    int *svm = counting_svm(0);
    LAUNCH(ADD_ONE, svm, .svm = true, .size = HALF, .on = other);
    OK(bug ? clFlush(other) : clFinish(other));
    LAUNCH(ADD_ONE, svm + N / 2, .svm = true, .size = HALF); // BUG
    VERIFY_SVM(svm, i + 1);
}

SCENARIO(two_devices_write_disjoint_sub_buffers, "legal", .before = ask_pocl_for_two_devices)
{
    cl_command_queue other = use_two_devices();
    cl_mem mem = wrap(counting_svm(0)), low = part(mem, 0, HALF), high = part(mem, HALF, HALF);
    LAUNCH(ADD_ONE, low, .size = HALF, .on = other);
    LAUNCH(ADD_ONE, high, .size = HALF);
    FINISH(other);
    VERIFY_BUFFER(mem, N, i + 1);
}

static struct mailbox *start_kernel(const char *source, cl_svm_mem_flags flags)
{
    struct mailbox *box = memset(counting_svm(flags), 0, sizeof *box);
    cl_kernel k = build_with_host_atomics(source);
    OK(clSetKernelArgSVMPointer(k, 0, box));
    RUN(k, .size = sizeof(int));
    FLUSH(q);
    return box;
}

static void talk_to(struct mailbox *box)
{
    for (int tries = 0; tries < 20000 && !box->ready; tries++) // BUG
        usleep(1000);
    EXPECT(box->ready && box->value == 100); // BUG
    box->stop = 1;                           // BUG
}

SCENARIO(handshake_without_the_flag, "error|warning svm-atomics-flag-missing",
         "data_published_by_an_atomic_flag")
{
    talk_to(start_kernel(ATOMIC_HANDSHAKE, bug ? FINE : ATOMIC));
}

SCENARIO(atomics_among_work_items_only, "legal")
{
    int *svm = counting_svm(FINE);
    LAUNCH(COUNT_ITEMS, svm, .svm = true);
    FINISH(q);
    EXPECT(svm[0] == N);
}

SCENARIO(handshake_by_volatile, "error|warning svm-atomics-wrong")
{
    talk_to(start_kernel(PLAIN_HANDSHAKE, ATOMIC));
}

SCENARIO(handshake_with_the_default_scope, "error|warning svm-atomics-wrong")
{
    talk_to(start_kernel(HANDSHAKE("memory_order_release", "memory_order_acquire"), ATOMIC));
}

#define RELAXED "memory_order_relaxed, memory_scope_all_svm_devices"

SCENARIO(payload_behind_a_relaxed_flag, "error|warning svm-atomics-wrong")
{
    talk_to(start_kernel(HANDSHAKE(RELAXED, RELAXED), ATOMIC));
}

SCENARIO(relaxed_counter_publishes_nothing, "legal")
{
    struct mailbox *box = start_kernel("kernel void k(global atomic_int *m)"
                                       "{ atomic_fetch_add_explicit(m + 1, 1, " RELAXED "); }",
                                       ATOMIC);
    atomic_fetch_add_explicit(&box->ready, 1, memory_order_relaxed);
    FINISH(q);
    EXPECT(box->ready == 2);
}
