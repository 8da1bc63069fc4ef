/* Commands on objects that are mapped, and maps and unmaps that do not pair up. */
#include "scenario.h"

SCENARIO(kernel_on_write_map, "error use-while-write-mapped", "argument_set_while_mapped")
{
    cl_kernel k = build(ADD_ONE);
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_WRITE, mem);
    ARG(k, 0, mem);
    if (!bug)
        UNMAP(mem, view);
    RUN(k); // BUG
    VERIFY_BUFFER(mem, N, i + 1);
}

SCENARIO(kernel_reads_invalidating_map, "error use-while-write-mapped")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_WRITE_INVALIDATE_REGION, mem);
    FILL(view, N, i);
    LAUNCH(TWICE, mem, blank()); // BUG
}

SCENARIO(binary_kernel_on_write_map, "error|warning use-while-write-mapped")
{
    cl_kernel k = from_binary(ADD_ONE);
    cl_mem mem = counting();
    MAP(CL_MAP_WRITE, mem);
    ARG(k, 0, mem);
    RUN(k); // BUG
}

SCENARIO(write_from_own_map, "error use-while-write-mapped", "map_is_source_for_other_buffer")
{
    cl_mem staging = counting_with(CL_MEM_ALLOC_HOST_PTR), target = bug ? staging : blank();
    int *view = MAP(CL_MAP_READ | CL_MAP_WRITE, staging);
    WRITE(target, view); // BUG
    UNMAP(staging, view);
    VERIFY_BUFFER(target, N, i);
}

SCENARIO(map_is_destination_for_other_buffer, "legal")
{
    cl_mem staging = BUFFER(CL_MEM_ALLOC_HOST_PTR, BYTES, NULL);
    int *view = MAP(CL_MAP_READ | CL_MAP_WRITE, staging);
    READ(counting(), view);
    VERIFY(view, N, i);
    UNMAP(staging, view);
}

SCENARIO(copy_of_unmapped_half, "error use-while-write-mapped")
{
    cl_mem mem = counting();
    MAP(CL_MAP_WRITE, mem, .size = HALF);
    COPY(mem, blank(), .offset = HALF, .size = HALF); // BUG
}

SCENARIO(child_used_while_parent_mapped, "error use-while-write-mapped")
{
    cl_mem mem = counting(), child = part(mem, 0, HALF);
    MAP(CL_MAP_WRITE, mem);
    SEVENS(child, .size = HALF); // BUG
}

SCENARIO(parent_used_while_child_mapped, "error use-while-write-mapped", "sibling_of_mapped_child")
{
    cl_mem mem = counting_buffer(2 * N), child = part(mem, BYTES, BYTES);
    cl_mem used = bug ? mem : part(mem, 0, BYTES);
    int *view = MAP(CL_MAP_WRITE, child);
    LAUNCH(ADD_ONE, used); // BUG
    UNMAP(child, view);
    VERIFY_BUFFER(used, N, i + 1);
}

static void *map_row(cl_mem image, cl_map_flags flags)
{
    size_t origin[3] = {0}, region[3] = {SIDE, 1, 1}, pitch;
    return NOT_NULL(clEnqueueMapImage(q, image, CL_TRUE, flags, origin, region, &pitch, NULL, 0,
                                      NULL, NULL, NULL));
}

SCENARIO(buffer_used_while_its_image_mapped, "error use-while-write-mapped")
{
    cl_mem mem = counting();
    map_row(image_on(mem), CL_MAP_WRITE);
    READ(mem, zeros()); // BUG
}

SCENARIO(image_read_while_mapped, "error use-while-write-mapped")
{
    cl_mem image = new_image(CL_MEM_COPY_HOST_PTR, numbers(N));
    map_row(image, CL_MAP_WRITE);
    READ_IMAGE(image, zeros()); // BUG
}

SCENARIO(enqueued_while_mapped_starts_after_unmap, "legal")
{
    cl_command_queue other = second_queue();
    cl_mem mem = counting();
    cl_event gate = new_gate(), unmapped;
    int *view = MAP(CL_MAP_WRITE, mem);
    SEVENS(mem, .on = other, .after = gate);
    UNMAP(mem, view, .event = &unmapped);
    WAIT(unmapped);
    OPEN(gate);
    FINISH(other);
    VERIFY_BUFFER(mem, N, 7);
}

SCENARIO(kernel_then_map_without_wait, "legal")
{
    cl_mem mem = counting();
    LAUNCH(ADD_ONE, mem);
    int *view = MAP(CL_MAP_READ | CL_MAP_WRITE, mem);
    VERIFY(view, N, i + 1);
    UNMAP(mem, view);
}

SCENARIO(kernel_writes_read_map, "error write-while-read-mapped", "kernel_reads_read_map")
{
    cl_mem in = counting(), out = counting(), mapped = bug ? out : in;
    int *view = MAP(CL_MAP_READ, mapped);
    LAUNCH(TWICE_NO_CONST, in, out); // BUG
    UNMAP(mapped, view);
    VERIFY_BUFFER(out, N, 2 * i);
}

SCENARIO(kernel_may_write_read_map, "warning write-while-read-mapped")
{
    cl_mem mem = counting();
    MAP(CL_MAP_READ, mem);
    LAUNCH(CLAMP_NEGATIVE, mem); // BUG
}

SCENARIO(copy_into_read_map, "error write-while-read-mapped", "copy_from_read_map")
{
    cl_mem from = counting(), to = counting(), mapped = bug ? to : from;
    int *view = MAP(CL_MAP_READ, mapped);
    COPY(from, to); // BUG
    VERIFY(view, N, i);
    UNMAP(mapped, view);
}

SCENARIO(write_into_read_map, "error write-while-read-mapped", "read_of_read_map")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_READ, mem);
    if (bug)
        WRITE(mem, zeros()); // BUG
    VERIFY_BUFFER(mem, N, i);
    UNMAP(mem, view);
}

SCENARIO(overlapping_read_maps, "legal")
{
    cl_mem mem = counting();
    int *views[4];
    for (int v = 0; v < 4; v++)
        views[v] = MAP(CL_MAP_READ, mem, .offset = v * 256 * sizeof(int) / 2, .size = HALF);
    for (int v = 0; v < 4; v++) {
        VERIFY(views[v], N / 2, v * 128 + i);
        UNMAP(mem, views[v]);
    }
}

SCENARIO(unmap_on_other_queue, "error unmap-unordered", "unmap_on_other_queue_ordered")
{
    cl_command_queue other = second_queue();
    cl_mem mem = counting();
    cl_event unmapped;
    int *view = MAP(CL_MAP_WRITE, mem);
    FILL(view, N, -i);
    UNMAP(mem, view, .on = other, .event = &unmapped); // BUG
    FLUSH(other);
    LAUNCH(ADD_ONE, mem, .after = bug ? NULL : unmapped); // BUG
    VERIFY_BUFFER(mem, N, 1 - i);
}

SCENARIO(unmap_on_unordered_queue, "error unmap-unordered", "no_wait_after_unmap_in_order")
{
    cl_command_queue queue = bug ? unordered_queue() : q;
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_WRITE, mem, .on = queue), *result = zeros();
    FILL(view, N, -i);
    UNMAP(mem, view, .on = queue);  // BUG
    READ(mem, result, .on = queue); // BUG
    VERIFY(result, N, -i);
}

SCENARIO(unmap_not_after_its_map, "error unmap-unordered", "unmap_waits_for_its_map")
{
    cl_command_queue other = second_queue();
    cl_mem mem = counting();
    cl_event mapped;
    int *view = MAP(CL_MAP_READ, mem, .async = true, .event = &mapped);
    FLUSH(q);
    UNMAP(mem, view, .on = other, .after = bug ? NULL : mapped); // BUG
}

static void *try_write_map(cl_mem mem, size_t offset)
{
    return clEnqueueMapBuffer(q, mem, CL_TRUE, CL_MAP_WRITE, offset, HALF, 0, NULL, NULL, NULL);
}

SCENARIO(write_maps_overlap, "error overlapping-write-maps", "write_maps_disjoint")
{
    cl_mem mem = counting();
    int *low = MAP(CL_MAP_WRITE, mem, .size = HALF);
    int *high = NOT_NULL(try_write_map(mem, bug ? HALF - 4 : HALF)); // BUG
    FILL(low, N / 2, -i);
    FILL(high, N / 2, -i);
    UNMAP(mem, low);
    UNMAP(mem, high);
    VERIFY_BUFFER(mem, N, -(i % (N / 2)));
}

SCENARIO(write_maps_overlap_through_child, "error overlapping-write-maps")
{
    cl_mem mem = counting(), child = part(mem, HALF, HALF);
    MAP(CL_MAP_WRITE, mem);
    try_write_map(child, 0); // BUG
}

SCENARIO(write_maps_overlap_through_image, "error overlapping-write-maps")
{
    cl_mem mem = counting();
    map_row(image_on(mem), CL_MAP_WRITE);
    try_write_map(mem, 0); // BUG
}

SCENARIO(released_with_no_unmap, "warning released-while-mapped", "released_with_unmap_pending")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_READ, mem);
    if (!bug)
        UNMAP(mem, view);
    RELEASE(mem); // BUG
}

SCENARIO(mapped_twice_unmapped_once, "warning released-while-mapped")
{
    cl_mem mem = counting();
    MAP(CL_MAP_READ, mem);
    UNMAP(mem, MAP(CL_MAP_READ, mem));
    RELEASE(mem); // BUG
}

SCENARIO(extra_reference_released_while_mapped, "legal")
{
    cl_mem mem = counting();
    OK(clRetainMemObject(mem));
    int *view = MAP(CL_MAP_READ, mem);
    RELEASE(mem);
    VERIFY(view, N, i);
    UNMAP(mem, view);
    RELEASE(mem);
}

SCENARIO(exit_with_staging_mapped, "legal")
{
    int *view = MAP(CL_MAP_WRITE, BUFFER(CL_MEM_ALLOC_HOST_PTR, BYTES, NULL));
    FILL(view, N, i);
}

SCENARIO(unmap_of_interior_pointer, "error unmap-unknown-pointer")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_READ, mem);
    clEnqueueUnmapMemObject(q, mem, view + 1, 0, NULL, NULL); // BUG
}

SCENARIO(unmap_of_other_object, "error unmap-unknown-pointer")
{
    int *view = MAP(CL_MAP_READ, counting());
    clEnqueueUnmapMemObject(q, counting(), view, 0, NULL, NULL); // BUG
}

SCENARIO(unmapped_twice, "error unmap-unknown-pointer")
{
    cl_mem mem = counting();
    int *view = MAP(CL_MAP_READ, mem);
    UNMAP(mem, view);
    FINISH(q);
    clEnqueueUnmapMemObject(q, mem, view, 0, NULL, NULL); // BUG
}
