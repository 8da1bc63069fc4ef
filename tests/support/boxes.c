#include "boxes.h"

#include "base/error.h"
#include "lib/buffer/buffer.h"

static size_t side(const size_t extent[3], size_t axis)
{
    return fy_max(extent[axis], 1);
}

struct grid grid_prepare(ferry_shape shape, uint64_t seed)
{
    shape.row_pitch = shape.row_pitch ? shape.row_pitch : shape.extent[0] * shape.element_bytes;
    shape.slice_pitch =
        shape.slice_pitch ? shape.slice_pitch : side(shape.extent, 1) * shape.row_pitch;
    ferry_box all = {{0}, {shape.extent[0], shape.extent[1], shape.extent[2]}};
    struct fy_region region = box_region(&shape, &all, false);
    struct grid grid = {NULL, shape, fy_region_span(&region)};
    grid.memory = aligned_alloc(FY_PAGE_BYTES, fy_round_up(grid.size, FY_PAGE_BYTES));
    assert_non_null(grid.memory);
    pattern_fill(grid.memory, grid.size, seed);
    grid.model = new_pattern(grid.size, seed);
    return grid;
}

struct grid grid_open(ferry_shape shape, uint64_t seed, uint64_t flags)
{
    struct grid grid = grid_prepare(shape, seed);
    OK(ferry_buffer_adopt_shaped(
        grid.memory, &shape, &(ferry_buffer_params){.flags = flags, .name = "grid"}, &grid.buffer));
    return grid;
}

void grid_close(struct grid *grid)
{
    assert_true(!grid->buffer || fy_buffer_is_valid(grid->buffer));
    OK(ferry_buffer_destroy(grid->buffer));
    assert_same_bytes(grid->memory, grid->model, grid->size);
    free(grid->memory);
    free(grid->model);
}

struct fy_region box_region(const ferry_shape *shape, const ferry_box *box, bool in_tile)
{
    size_t row = shape->row_pitch;
    size_t slice = shape->slice_pitch;
    const size_t *at = box->origin;
    if (in_tile) {
        row = (box->extent[0] + 2 * box->halo[0]) * shape->element_bytes;
        slice = (side(box->extent, 1) + 2 * box->halo[1]) * row;
        at = box->halo;
    }
    return (struct fy_region){at[0] * shape->element_bytes + at[1] * row + at[2] * slice,
                              box->extent[0] * shape->element_bytes,
                              side(box->extent, 1),
                              side(box->extent, 2),
                              row,
                              slice};
}

ferry_box box_with_halo(const ferry_shape *shape, const ferry_box *box)
{
    ferry_box reach = {0};
    for (size_t axis = 0; axis < 3; axis++) {
        size_t end = box->origin[axis] + side(box->extent, axis) + box->halo[axis];
        reach.origin[axis] = box->origin[axis] - fy_min(box->halo[axis], box->origin[axis]);
        reach.extent[axis] = fy_min(end, side(shape->extent, axis)) - reach.origin[axis];
    }
    return reach;
}

unsigned char *cut_tile(const ferry_shape *shape, const unsigned char *array, const ferry_box *box,
                        size_t *size)
{
    ferry_box reach = box_with_halo(shape, box);
    struct fy_region from = box_region(shape, &reach, false);
    struct fy_region to = box_region(shape, box, true);
    *size = (to.depth + 2 * box->halo[2]) * to.slice_pitch;
    to.offset -= (box->origin[0] - reach.origin[0]) * shape->element_bytes +
                 (box->origin[1] - reach.origin[1]) * to.row_pitch +
                 (box->origin[2] - reach.origin[2]) * to.slice_pitch;
    unsigned char *tile = allocate(*size);
    for (size_t z = 0; z < from.depth; z++) {
        for (size_t y = 0; y < from.height; y++)
            memcpy(tile + to.offset + z * to.slice_pitch + y * to.row_pitch,
                   array + from.offset + z * from.slice_pitch + y * from.row_pitch, from.width);
    }
    return tile;
}

void change_region(unsigned char *bytes, struct fy_region region, int fill)
{
    for (size_t row = 0; row < region.height * region.depth; row++) {
        unsigned char *at = bytes + region.offset + row / region.height * region.slice_pitch +
                            row % region.height * region.row_pitch;
        if (fill != INCREMENT)
            memset(at, fill, region.width);
        for (size_t x = 0; fill == INCREMENT && x < region.width; x++)
            at[x]++;
    }
}

cl_kernel new_change_kernel(const struct connection *connection)
{
    static const char source[] =
        "typedef struct { ulong offset, width, height, depth, row, slice; } region;"
        "kernel void k(global uchar *bytes, region r, int fill) {"
        "    uint width = r.width, height = r.height, all = width * height * (uint)r.depth;"
        "    for (uint i = get_global_id(0); i < all; i += get_global_size(0)) {"
        "        uint row = i / width;"
        "        ulong at = r.offset + row / height * r.slice + row % height * r.row + i % width;"
        "        if (fill < 0) bytes[at]++; else bytes[at] = fill;"
        "    }"
        "}";
    cl_kernel kernel;
    OK(connection_build_kernel(connection, source, &kernel));
    return kernel;
}

cl_int change_on(ferry_link *link, cl_kernel kernel, struct grid *grid, ferry_box box, bool is_tile,
                 int fill)
{
    ferry_arg arg = fill == INCREMENT ? ferry_inout(grid->buffer) : ferry_out(grid->buffer);
    struct fy_region region = box_region(&grid->shape, &box, is_tile);
    FY_TRY(FERRY_LAUNCH(link, kernel, INCREMENT_ITEMS,
                        is_tile ? ferry_tiled(arg, &box) : ferry_boxed(arg, &box),
                        FERRY_VALUE(region), FERRY_VALUE(fill)));
    change_region(grid->model, box_region(&grid->shape, &box, false), fill);
    return CL_SUCCESS;
}

void assert_tile(const struct connection *connection, const struct grid *grid, ferry_box box)
{
    ferry_hold hold;
    size_t size;
    size_t mem_size;
    unsigned char *wanted = cut_tile(&grid->shape, grid->model, &box, &size);
    OK(ferry_buffer_acquire_tile(grid->buffer, connection->link, FERRY_ACCESS_READ, &box, &hold,
                                 NULL));
    OK(clGetMemObjectInfo(hold.mem, CL_MEM_SIZE, sizeof mem_size, &mem_size, NULL));
    assert_int_equal(mem_size, size);
    assert_buffer_equals(connection, hold.mem, wanted, size);
    OK(ferry_buffer_release(&hold, NULL));
    free(wanted);
}
