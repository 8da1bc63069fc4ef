/* Keeping the storage of a CL_MEM_USE_HOST_PTR object in step with the object. */
#include "scenario.h"

static const size_t origin[3], rows[3] = {SIDE * sizeof(int), SIDE, 1};

SCENARIO(loaded_after_kernel, "error hostptr-stale-read", "loaded_while_mapped")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    LAUNCH(ADD_ONE, mem);
    FINISH(q);
    if (!bug)
        MAP(CL_MAP_READ, mem);
    VERIFY(host, N, i + 1); // BUG
}

SCENARIO(loaded_after_read_to_elsewhere, "error hostptr-stale-read", "refreshed_by_own_read")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    SEVENS(mem);
    READ(mem, bug ? zeros() : host);
    VERIFY(host, N, 7); // BUG
}

SCENARIO(loaded_after_child_changed, "error hostptr-stale-read", "unchanged_range_loaded")
{
    int *host = numbers(N);
    SEVENS(part(wrap(host), bug ? 0 : HALF, HALF), .size = HALF);
    FINISH(q);
    VERIFY(host, N / 2, i); // BUG
}

SCENARIO(image_storage_loaded, "error hostptr-stale-read", "image_refreshed_by_own_read")
{
    int *host = zeros();
    cl_mem image = new_image(CL_MEM_USE_HOST_PTR, host);
    WRITE_IMAGE(image, numbers(N));
    if (!bug)
        READ_IMAGE(image, host);
    VERIFY(host, N, i); // BUG
}

SCENARIO(loaded_after_kernel_only_read, "legal")
{
    int *host = numbers(N);
    LAUNCH(TWICE_NO_CONST, wrap(host), blank());
    FINISH(q);
    VERIFY(host, N, i);
}

SCENARIO(fine_grain_storage_loaded, "legal")
{
    int *svm = counting_svm(CL_MEM_SVM_FINE_GRAIN_BUFFER);
    LAUNCH(ADD_ONE, wrap(svm));
    FINISH(q);
    VERIFY(svm, N, i + 1);
}

SCENARIO(stored_before_first_use, "error hostptr-lost-write", "stored_before_creation")
{
    int *host = numbers(N);
    cl_mem mem = bug ? wrap(host) : NULL; // BUG
    FILL(host, N, -i);                    // BUG
    mem = bug ? mem : wrap(host);
    LAUNCH(ADD_ONE, mem); // BUG
    VERIFY_BUFFER(mem, N, 1 - i);
}

SCENARIO(stored_between_commands, "error hostptr-lost-write", "published_by_own_write")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    VERIFY_BUFFER(mem, N, i);
    host[300] = -1; // BUG
    if (!bug)
        WRITE(mem, host);
    VERIFY_BUFFER(mem, N, i == 300 ? -1 : i); // BUG
}

SCENARIO(stored_and_never_expected, "legal")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    VERIFY_BUFFER(mem, N, i);
    FILL(host, N, -1);
    RELEASE(mem);
}

SCENARIO(stored_while_write_mapped, "legal")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    void *view = MAP(CL_MAP_WRITE, mem);
    FILL(host, N, -i);
    UNMAP(mem, view);
    VERIFY_BUFFER(mem, N, -i);
}

SCENARIO(fine_grain_storage_stored, "legal")
{
    int *svm = counting_svm(CL_MEM_SVM_FINE_GRAIN_BUFFER);
    cl_mem mem = wrap(svm), out = blank();
    FILL(svm, N, -i);
    LAUNCH(TWICE, mem, out);
    VERIFY_BUFFER(out, N, -2 * i);
}

SCENARIO(own_read_before_command_ends, "error hostptr-self-read", "own_read_after_command_ends")
{
    cl_command_queue other = second_queue();
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    COPY(mem, blank(), .on = other);
    OK(bug ? clFlush(other) : clFinish(other));
    READ(mem, host + N / 2, .offset = HALF, .size = HALF); // BUG
    VERIFY(host, N, i);
}

SCENARIO(own_read_while_mapped, "error hostptr-self-read")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    MAP(CL_MAP_READ, part(mem, HALF, HALF), .size = HALF);
    READ(mem, host, .size = HALF); // BUG
}

SCENARIO(used_before_own_read_ends, "error hostptr-self-read", "used_after_own_read")
{
    cl_command_queue other = second_queue();
    int *host = numbers(N);
    cl_mem mem = wrap(host), copy = blank();
    cl_event read;
    READ(mem, host, .async = true, .event = &read); // BUG
    FLUSH(q);
    COPY(mem, copy, .on = other, .after = bug ? NULL : read); // BUG
    FINISH(other);
    VERIFY_BUFFER(copy, N, i);
}

SCENARIO(own_rect_read_while_mapped, "error hostptr-self-read", "own_rect_read")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    SEVENS(mem);
    if (bug)
        MAP(CL_MAP_READ, mem);                                                               // BUG
    OK(clEnqueueReadBufferRect(q, mem, 1, origin, origin, rows, 0, 0, 0, 0, host, 0, 0, 0)); // BUG
    VERIFY(host, N, 7);
}

SCENARIO(own_write_of_stale_bytes, "error|warning hostptr-self-write", "own_write_of_fresh_bytes")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    SEVENS(mem);
    FINISH(q);
    if (!bug)
        READ(mem, host);
    WRITE(mem, host); // BUG
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(own_write_of_rewritten_bytes, "legal")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    SEVENS(mem);
    FINISH(q);
    FILL(host, N, -i);
    WRITE(mem, host);
    VERIFY_BUFFER(mem, N, -i);
}

SCENARIO(own_write_while_mapped,
         "error hostptr-self-write|use-while-write-mapped|write-while-read-mapped")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    MAP(CL_MAP_READ, mem);
    WRITE(mem, host); // BUG
}

SCENARIO(used_before_own_write_ends, "error hostptr-self-write", "used_after_own_write")
{
    cl_command_queue other = second_queue();
    int *host = numbers(N);
    cl_mem mem = wrap(host), copy = blank();
    FILL(host, N, -i);
    WRITE(mem, host, .on = other, .async = true); // BUG
    OK(bug ? clFlush(other) : clFinish(other));
    COPY(mem, copy); // BUG
    VERIFY_BUFFER(copy, N, -i);
}

SCENARIO(published_by_own_rect_write, "legal")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    FILL(host, N, -i);
    OK(clEnqueueWriteBufferRect(q, mem, 1, origin, origin, rows, 0, 0, 0, 0, host, 0, NULL, NULL));
    VERIFY_BUFFER(mem, N, -i);
}

SCENARIO(image_published_by_own_write, "legal")
{
    int *host = numbers(N), *pixels = zeros();
    cl_mem image = new_image(CL_MEM_USE_HOST_PTR, host);
    FILL(host, N, -i);
    WRITE_IMAGE(image, host);
    READ_IMAGE(image, pixels);
    VERIFY(pixels, N, -i);
}

SCENARIO(no_access_storage_loaded, "error|warning host-flag-bypassed|hostptr-stale-read")
{
    int *host = numbers(N);
    LAUNCH(ADD_ONE, BUFFER(CL_MEM_HOST_NO_ACCESS | CL_MEM_USE_HOST_PTR, BYTES, host));
    FINISH(q);
    VERIFY(host, N, i + 1); // BUG
}

SCENARIO(read_only_storage_stored, "error|warning host-flag-bypassed|hostptr-lost-write")
{
    int *host = numbers(N);
    cl_mem mem = BUFFER(CL_MEM_HOST_READ_ONLY | CL_MEM_USE_HOST_PTR, BYTES, host); // BUG
    FILL(host, N, -i);                                                             // BUG
    COPY(mem, blank());                                                            // BUG
}

SCENARIO(write_only_mapping_loaded, "error|warning host-flag-bypassed", "write_only_mapping_stored")
{
    cl_mem mem = counting_with(CL_MEM_HOST_WRITE_ONLY), copy = blank();
    int *view = MAP(CL_MAP_WRITE, mem);
    if (bug)
        VERIFY(view, N, i); // BUG
    FILL(view, N, -i);
    UNMAP(mem, view);
    COPY(mem, copy);
    VERIFY_BUFFER(copy, N, -i);
}

SCENARIO(no_access_used_by_commands, "legal")
{
    cl_mem mem = BUFFER(CL_MEM_HOST_NO_ACCESS, BYTES, NULL), copy = blank();
    SEVENS(mem);
    LAUNCH(ADD_ONE, mem);
    COPY(mem, copy);
    VERIFY_BUFFER(copy, N, 8);
}

SCENARIO(no_access_with_copied_storage, "legal")
{
    int *host = numbers(N);
    cl_mem mem = BUFFER(CL_MEM_HOST_NO_ACCESS | CL_MEM_COPY_HOST_PTR, BYTES, host), copy = blank();
    FILL(host, N, host[i] + 1);
    COPY(mem, copy);
    VERIFY_BUFFER(copy, N, i);
}
