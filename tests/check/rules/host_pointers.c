/* The storage behind CL_MEM_USE_HOST_PTR objects: its extent and its lifetime. */
#include "scenario.h"

SCENARIO(ranges_overlap, "error hostptr-overlap", "ranges_touch_on_one_page")
{
    int *host = numbers(3 * N) + 32;
    cl_mem first = wrap(host), second = wrap(host + (bug ? N / 2 : N)); // BUG
    SEVENS(first);                                                      // BUG
    VERIFY_BUFFER(second, N, 32 + N + i);                               // BUG
}

SCENARIO(one_range_only_read, "error hostptr-overlap", "one_source_copied_twice")
{
    int *host = numbers(N);
    cl_mem_flags flags = CL_MEM_READ_ONLY | (bug ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR);
    cl_mem first = BUFFER(flags, BYTES, host), second = BUFFER(flags, BYTES, host); // BUG
    VERIFY_BUFFER(first, N, i);
    VERIFY_BUFFER(second, N, i); // BUG
}

SCENARIO(one_range_in_two_contexts, "error hostptr-overlap")
{
    cl_context context;
    cl_command_queue foreign = foreign_queue(&context);
    int *host = numbers(N);
    READ(wrap(host), zeros());
    cl_mem second = NOT_NULL(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, host, NULL));
    READ(second, zeros(), .on = foreign); // BUG
}

SCENARIO(one_svm_range_twice, "error hostptr-overlap")
{
    int *svm = counting_svm(0);
    COPY(wrap(svm), blank()); // BUG
    COPY(wrap(svm), blank()); // BUG
}

SCENARIO(family_shares_the_range, "legal")
{
    cl_mem mem = wrap(numbers(N));
    SEVENS(part(mem, 0, HALF), .size = HALF);
    VERIFY_BUFFER(part(mem, 0, BYTES), N, i < N / 2 ? 7 : i);
    VERIFY_BUFFER(mem, N / 2, 7);
}

SCENARIO(image_shares_the_range, "legal")
{
    cl_mem mem = wrap(numbers(N)), image = image_on(mem);
    int *pixels = zeros();
    size_t origin[3] = {0}, region[3] = {N, 1, 1};
    VERIFY_BUFFER(mem, N, i);
    OK(clEnqueueReadImage(q, image, CL_TRUE, origin, region, 0, 0, pixels, 0, NULL, NULL));
    VERIFY(pixels, N, i);
}

SCENARIO(range_reused_after_deletion, "legal")
{
    int *host = numbers(N);
    for (int round = 0; round < 3; round++) {
        FILL(host, N, round);
        cl_mem mem = wrap(host);
        VERIFY_BUFFER(mem, N, round);
        RELEASE(mem);
    }
}

SCENARIO(overlapping_buffers_never_used, "legal")
{
    int *host = numbers(N);
    cl_mem first = wrap(host), second = wrap(host);
    RELEASE(first);
    RELEASE(second);
}

SCENARIO(address_of_pointer, "error hostptr-too-small")
{
    int *host = numbers(N);
    BUFFER(CL_MEM_USE_HOST_PTR, 256, &host); // BUG
}

SCENARIO(address_of_pointer_copied, "error|warning hostptr-too-small", "address_of_array")
{
    int array[64], *host = numbers(64);
    FILL(array, 64, i);
    cl_mem mem = BUFFER(CL_MEM_COPY_HOST_PTR, sizeof array, bug ? (void *)&host : &array); // BUG
    VERIFY_BUFFER(mem, 64, i);
}

SCENARIO(address_of_member_in_a_static, "warning hostptr-too-small", "node_of_a_list")
{
    static struct {
        int *data;
        char notes[2 * BYTES];
    } job;
    job.data = numbers(N);
    void **node = NOT_NULL(calloc(1, BYTES));
    *node = job.data;
    BUFFER(CL_MEM_COPY_HOST_PTR, BYTES, bug ? (void *)&job.data : node); // BUG
}

SCENARIO(handle_as_source, "error handle-as-pointer", "handle_as_contents")
{
    cl_mem mem = counting();
    WRITE(counting(), bug ? (void *)mem : &mem, .size = sizeof(cl_mem)); // BUG
}

SCENARIO(handle_as_value_of_an_argument, "error handle-as-pointer")
{
    cl_kernel k = build("kernel void k(global int *a, ulong n) { *a = n; }");
    clSetKernelArg(k, 1, sizeof(cl_ulong), counting()); // BUG
}

SCENARIO(count_taken_for_size, "error hostptr-too-small")
{
    wrap(NOT_NULL(calloc(N, 1))); // BUG
}

SCENARIO(interior_pointer_runs_over, "error hostptr-too-small", "interior_pointer_fits")
{
    cl_mem mem = wrap(numbers(2 * N) + N + (bug ? 32 : 0)); // BUG
    VERIFY_BUFFER(mem, N, N + i);
}

SCENARIO(image_storage_too_small, "error hostptr-too-small")
{
    new_image(CL_MEM_COPY_HOST_PTR, numbers(N - SIDE)); // BUG
}

SCENARIO(stack_and_static_large_enough, "legal")
{
    static _Alignas(128) int lasting[N];
    _Alignas(128) int local[N];
    FILL(lasting, N, 0);
    FILL(local, N, i);
    cl_mem from = wrap(local), to = wrap(lasting);
    COPY(from, to);
    VERIFY_BUFFER(to, N, i);
    RELEASE(from);
    RELEASE(to);
}

SCENARIO(table_of_pointers_as_data, "legal")
{
    int *table[32];
    FILL(table, 32, numbers(N));
    cl_mem mem = BUFFER(CL_MEM_COPY_HOST_PTR, sizeof table, table);
    int *back[32];
    READ(mem, back, .size = sizeof back);
    VERIFY(back, 32, table[i]);
}

SCENARIO(freed_with_command_pending, "error hostptr-freed-early", "freed_after_release_and_wait")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host), copy = blank();
    COPY(mem, copy);
    RELEASE(mem);
    if (!bug)
        FINISH(q);
    free(host); // BUG
    VERIFY_BUFFER(copy, N, i);
}

SCENARIO(freed_then_used, "error hostptr-freed-early", "copied_storage_freed_at_once")
{
    int *host = numbers(N);
    cl_mem mem = BUFFER(bug ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR, BYTES, host);
    free(host);               // BUG
    VERIFY_BUFFER(mem, N, i); // BUG
}

SCENARIO(freed_just_before_release, "warning hostptr-freed-early")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    VERIFY_BUFFER(mem, N, i);
    free(host); // BUG
    RELEASE(mem);
}

SCENARIO(freed_while_child_lives, "error hostptr-freed-early")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host), child = part(mem, 0, HALF);
    RELEASE(mem);
    free(host);                     // BUG
    VERIFY_BUFFER(child, N / 2, i); // BUG
}

static atomic_bool destroyed;

static void CL_CALLBACK free_storage(cl_mem mem, void *storage)
{
    (void)mem;
    if (storage)
        explicit_bzero(storage, BYTES);
    free(storage);
    destroyed = true;
}

SCENARIO(overwritten_and_freed_in_destructor, "legal")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    OK(clSetMemObjectDestructorCallback(mem, free_storage, host));
    SEVENS(mem);
    RELEASE(mem);
    FINISH(q);
    await(&destroyed);
}

SCENARIO(loaded_after_destructor, "error|warning hostptr-read-after-release",
         "overwritten_and_freed_after_destructor")
{
    volatile int *host = numbers(N);
    cl_mem mem = wrap((int *)host);
    OK(clSetMemObjectDestructorCallback(mem, free_storage, NULL));
    SEVENS(mem);
    FINISH(q);
    RELEASE(mem);
    await(&destroyed);
    if (!bug)
        FILL(host, N, 7);
    VERIFY(host, N, 7); // BUG
    free((int *)host);
}

static void CL_CALLBACK take_results(cl_mem mem, void *storage)
{
    (void)mem;
    VERIFY((int *)storage, N, 7); // BUG
    destroyed = true;
}

SCENARIO(loaded_in_destructor, "error|warning hostptr-read-after-release")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    OK(clSetMemObjectDestructorCallback(mem, take_results, host));
    SEVENS(mem);
    FINISH(q);
    RELEASE(mem);
    await(&destroyed);
}

SCENARIO(misaligned_for_vectors, "error|warning hostptr-misaligned", "aligned_only_for_the_type")
{
    cl_mem mem = wrap(numbers(2 * N) + (bug ? 1 : 4)), out = blank(); // BUG
    LAUNCH(COPY_INT4, mem, out, .size = BYTES / 4);                   // BUG
    VERIFY_BUFFER(out, N, 4 + i);
}

SCENARIO(misaligned_for_ints, "error|warning hostptr-misaligned", "aligned_only_for_ints")
{
    cl_mem mem = wrap((char *)numbers(2 * N) + (bug ? 1 : 4)), out = blank(); // BUG
    LAUNCH(TWICE, mem, out);                                                  // BUG
    VERIFY_BUFFER(out, N, 2 * (1 + i));
}

SCENARIO(misaligned_for_pixels, "error|warning hostptr-misaligned")
{
    cl_mem image = new_image(CL_MEM_USE_HOST_PTR, (char *)numbers(2 * N) + 1); // BUG
    READ_IMAGE(image, zeros());                                                // BUG
}

SCENARIO(misaligned_for_image_on_buffer, "error|warning hostptr-misaligned")
{
    image_on(wrap((char *)numbers(2 * N) + 1)); // BUG
}
