/* What the host does with the pointer that a map returns. */
#include "scenario.h"

SCENARIO(loaded_before_wait, "error map-used-early", "loaded_after_wait")
{
    cl_event mapped;
    int *view = MAP(CL_MAP_READ, counting(), .async = true, .event = &mapped);
    OK(bug ? clFlush(q) : clWaitForEvents(1, &mapped));
    VERIFY(view, N, i); // BUG
}

SCENARIO(stored_before_wait, "error map-used-early")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_WRITE, mem, .async = true); // BUG
    FILL(view, N, -1);                                 // BUG
    UNMAP(mem, view);
}

SCENARIO(wrong_queue_finished, "error map-used-early", "later_blocking_call_covers_map")
{
    cl_command_queue queue = bug ? second_queue() : q;
    int *view = MAP(CL_MAP_READ, counting(), .async = true);
    FLUSH(q);
    READ(counting(), zeros(), .on = queue);
    VERIFY(view, N, i); // BUG
}

SCENARIO(pointer_only_stored, "legal")
{
    static int *volatile kept;
    kept = (int *)MAP(CL_MAP_READ, counting(), .async = true) + 1;
    FINISH(q);
    VERIFY(kept, N - 1, i + 1);
}

SCENARIO(given_to_unordered_command, "error map-used-early", "given_to_ordered_command")
{
    cl_command_queue other = second_queue();
    cl_mem copy = blank();
    cl_event mapped;
    int *view = MAP(CL_MAP_READ, counting(), .async = true, .event = &mapped);
    FLUSH(q);
    WRITE(copy, view, .on = other, .after = bug ? NULL : mapped); // BUG
    VERIFY_BUFFER(copy, N, i);
}

SCENARIO(loaded_after_unmap_call, "error use-after-unmap", "second_mapping_still_live")
{
    cl_mem mem = counting();
    int *first = MAP(CL_MAP_READ, mem), *view = bug ? first : MAP(CL_MAP_READ, mem);
    UNMAP(mem, first);
    VERIFY(view, N, i); // BUG
}

SCENARIO(stored_after_unmap, "error use-after-unmap", "address_returned_again")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_WRITE, mem);
    UNMAP(mem, view); // BUG
    FINISH(q);
    if (!bug)
        view = MAP(CL_MAP_WRITE, mem);
    FILL(view, N, -1); // BUG
    if (!bug)
        UNMAP(mem, view);
    VERIFY_BUFFER(mem, N, -1);
}

SCENARIO(transfer_after_unmap, "error use-after-unmap", "transfer_ordered_before_unmap")
{
    cl_mem mem = counting(), copy = blank();
    int *view = MAP(CL_MAP_READ, mem);
    if (bug)
        UNMAP(mem, view);
    WRITE(copy, view, .async = true); // BUG
    if (!bug)
        UNMAP(mem, view);
    VERIFY_BUFFER(copy, N, i);
}

SCENARIO(host_pointer_loaded_after_unmap, "legal")
{
    int *host = numbers(N);
    cl_mem mem = wrap(host);
    SEVENS(mem);
    UNMAP(mem, MAP(CL_MAP_READ, mem));
    FINISH(q);
    VERIFY(host, N, 7);
}

SCENARIO(store_past_mapping, "error map-out-of-range", "other_mapping_covers_the_bytes")
{
    cl_mem mem = bug ? counting() : wrap(numbers(N));
    int *low = MAP(CL_MAP_WRITE, mem, .size = HALF); // BUG
    int *high = bug ? NULL : MAP(CL_MAP_WRITE, mem, .offset = HALF, .size = HALF);
    low[N / 2] = -1; // BUG
    UNMAP(mem, low);
    if (high)
        UNMAP(mem, high);
    VERIFY_BUFFER(mem, N, i == N / 2 ? -1 : i);
}

SCENARIO(store_before_mapping, "error map-out-of-range")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_WRITE, mem, .offset = HALF, .size = HALF); // BUG
    view[-1] = -1;                                                    // BUG
    UNMAP(mem, view);
}

SCENARIO(load_past_mapping, "error map-out-of-range")
{
    int *view = MAP(CL_MAP_READ, counting_buffer(2 * N));
    VERIFY(view, 2 * N, i); // BUG
}

SCENARIO(image_row_past_mapping, "error map-out-of-range", "image_rows_by_returned_pitch")
{
    enum { WIDTH = 10, HEIGHT = 5 };
    cl_mem image = new_image(CL_MEM_COPY_HOST_PTR, zeros());
    size_t origin[3] = {0}, region[3] = {WIDTH, HEIGHT, 1}, pitch;
    char *view = NOT_NULL(clEnqueueMapImage(q, image, CL_TRUE, CL_MAP_WRITE, origin, region, &pitch,
                                            NULL, 0, NULL, NULL, NULL));
    for (int row = 0; row < HEIGHT + bug; row++)
        FILL((int *)(view + row * pitch), WIDTH, 7); // BUG
    UNMAP(image, view);                              // BUG
    int *pixels = zeros();
    READ_IMAGE(image, pixels);
    VERIFY(pixels, N, i % SIDE < WIDTH && i / SIDE < HEIGHT ? 7 : 0);
}

SCENARIO(store_through_read_map, "error write-through-read-map", "load_through_write_map")
{
    cl_mem mem = counting();
    int *view = MAP(bug ? CL_MAP_READ : CL_MAP_WRITE, mem); // BUG
    VERIFY(view, N, i);
    view[300] = -1; // BUG
    UNMAP(mem, view);
    VERIFY_BUFFER(mem, N, i == 300 ? -1 : i);
}

SCENARIO(transfer_into_read_map, "error write-through-read-map")
{
    cl_mem mem = counting_with(CL_MEM_ALLOC_HOST_PTR), sevens = blank();
    SEVENS(sevens);
    int *view = MAP(CL_MAP_READ, mem); // BUG
    READ(sevens, view);                // BUG
    UNMAP(mem, view);
}

SCENARIO(invalidated_bytes_loaded, "warning invalidated-data-used", "stored_bytes_loaded_back")
{
    cl_mem mem = counting();
    volatile int *view = MAP(CL_MAP_WRITE_INVALIDATE_REGION, mem);
    if (!bug)
        FILL(view, N, i);
    VERIFY(view, N, i); // BUG
    UNMAP(mem, (int *)view);
}

SCENARIO(remainder_never_used, "legal")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_WRITE_INVALIDATE_REGION, mem);
    FILL(view, N / 2, -i);
    UNMAP(mem, view);
    VERIFY_BUFFER(mem, N / 2, -i);
}

SCENARIO(invalidated_bytes_stored_with_old_values, "legal")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_WRITE_INVALIDATE_REGION, mem);
    FILL(view, N, i);
    UNMAP(mem, view);
    LAUNCH(ADD_ONE, mem);
    VERIFY_BUFFER(mem, N, i + 1);
}

SCENARIO(store_to_staging_read_by_a_kernel, "error write-through-read-map",
         "staging_only_stored_to")
{
    cl_mem staging = BUFFER(CL_MEM_ALLOC_HOST_PTR, BYTES, NULL), mem = blank();
    int *view = MAP(CL_MAP_READ, staging); // BUG
    FILL(view, N, i);                      // BUG
    WRITE(mem, view);
    UNMAP(staging, view);
    if (bug)
        LAUNCH(TWICE, staging, mem);
    else
        VERIFY_BUFFER(mem, N, i);
}
