#include "lib/buffer/shape.h"

#include "base/error.h"

#include <stdio.h>

static const char *const axis_names[FY_AXES] = {"x", "y", "z"};

void fy_layout_origin(const struct fy_layout *layout, struct fy_box box, size_t origin[FY_AXES])
{
    for (unsigned axis = 0; axis < FY_AXES; axis++)
        origin[axis] = box.along[axis].begin - layout->origin[axis];
}

struct fy_region fy_layout_region(const struct fy_layout *layout, struct fy_box box)
{
    size_t origin[FY_AXES];
    fy_layout_origin(layout, box, origin);
    return (struct fy_region){
        origin[FY_X] + origin[FY_Y] * layout->row_pitch + origin[FY_Z] * layout->slice_pitch,
        fy_box_extent(box, FY_X),
        fy_box_extent(box, FY_Y),
        fy_box_extent(box, FY_Z),
        layout->row_pitch,
        layout->slice_pitch,
    };
}

/* False if the product is more than an object can have. */
static bool multiply(size_t a, size_t b, size_t *product)
{
    return !__builtin_mul_overflow(a, b, product) && *product <= PTRDIFF_MAX;
}

cl_int fy_shape_of_size(size_t size, struct fy_shape *out)
{
    if (size == 0 || size > PTRDIFF_MAX)
        return FY_FAIL(CL_INVALID_BUFFER_SIZE, "a buffer cannot have %zu bytes", size);
    *out = (struct fy_shape){{fy_box_linear(0, size), {0}, size, size, size}, 1};
    return CL_SUCCESS;
}

/* How many of an extent's sides are given. Zero if one is given after one that is not. */
static unsigned count_sides(const size_t extent[FY_AXES])
{
    if (extent[FY_X] == 0 || (extent[FY_Y] == 0 && extent[FY_Z] != 0))
        return 0;
    return 1 + (extent[FY_Y] != 0) + (extent[FY_Z] != 0);
}

static cl_int refuse_shape(const ferry_shape *given, const char *cause)
{
    return FY_FAIL(CL_INVALID_BUFFER_SIZE,
                   "an array of %zu x %zu x %zu elements of %zu bytes is %s", given->extent[FY_X],
                   given->extent[FY_Y], given->extent[FY_Z], given->element_bytes, cause);
}

cl_int fy_shape_import(const ferry_shape *given, struct fy_shape *out)
{
    if (!given)
        return FY_FAIL(CL_INVALID_VALUE, "the shape is NULL");
    unsigned dimensions = count_sides(given->extent);
    if (dimensions == 0 || given->element_bytes == 0)
        return refuse_shape(given, "empty");
    size_t width;
    size_t rows = fy_max(given->extent[FY_Y], 1);
    size_t slices = fy_max(given->extent[FY_Z], 1);
    if (!multiply(given->extent[FY_X], given->element_bytes, &width))
        return refuse_shape(given, "too large");
    size_t row_pitch = given->row_pitch ? given->row_pitch : width;
    if (row_pitch < width)
        return FY_FAIL(CL_INVALID_VALUE, "row_pitch is %zu, less than a row of %zu bytes",
                       row_pitch, width);
    size_t slice_pitch = given->slice_pitch;
    if (slice_pitch && (slice_pitch / row_pitch < rows || slice_pitch % row_pitch != 0))
        return FY_FAIL(CL_INVALID_VALUE,
                       "slice_pitch is %zu, but must be at least %zu whole rows of %zu bytes",
                       slice_pitch, rows, row_pitch);
    if ((!slice_pitch && !multiply(rows, row_pitch, &slice_pitch)) ||
        !multiply(slices, slice_pitch, &(size_t){0}))
        return refuse_shape(given, "too large");
    struct fy_layout layout = {{{{0, width}, {0, rows}, {0, slices}}}, {0}, row_pitch, slice_pitch};
    struct fy_region all = fy_layout_region(&layout, layout.box);
    layout.bytes = fy_region_span(&all);
    *out = (struct fy_shape){layout, given->element_bytes, dimensions};
    return CL_SUCCESS;
}

ferry_shape fy_shape_export(const struct fy_shape *shape)
{
    const struct fy_layout *layout = &shape->layout;
    ferry_shape result = {shape->element_bytes, {0}, layout->row_pitch, layout->slice_pitch};
    for (unsigned axis = 0; axis < fy_max(shape->dimensions, 1); axis++)
        result.extent[axis] = fy_box_extent(layout->box, axis);
    result.extent[FY_X] /= shape->element_bytes;
    return result;
}

const char *fy_box_text(const struct fy_shape *shape, struct fy_box box,
                        char text[FY_BOX_TEXT_BYTES])
{
    int size =
        snprintf(text, FY_BOX_TEXT_BYTES, "%s%zu-%zu", shape->dimensions ? "elements (" : "bytes ",
                 box.along[FY_X].begin / shape->element_bytes,
                 (box.along[FY_X].end - 1) / shape->element_bytes);
    for (unsigned axis = FY_Y; axis < shape->dimensions; axis++)
        size += snprintf(text + size, FY_BOX_TEXT_BYTES - size, ", %zu-%zu", box.along[axis].begin,
                         box.along[axis].end - 1);
    snprintf(text + size, FY_BOX_TEXT_BYTES - size, "%s", shape->dimensions ? ")" : "");
    return text;
}

static cl_int check_access(const char *label, ferry_access access)
{
    if (access < FERRY_ACCESS_READ || access > FERRY_ACCESS_OVERWRITE)
        return FY_FAIL(CL_INVALID_VALUE, "%s: %d is not a ferry_access", label, (int)access);
    return CL_SUCCESS;
}

/* The least box around the bytes from `first` to `last`, less the padding. */
static struct fy_box box_around(const struct fy_layout *layout, size_t first, size_t last)
{
    const size_t pitches[FY_AXES] = {1, layout->row_pitch, layout->slice_pitch};
    struct fy_box box = layout->box;
    for (unsigned axis = FY_AXES; axis-- > 0;) {
        box.along[axis] = (struct fy_span){first / pitches[axis], last / pitches[axis] + 1};
        if (fy_box_extent(box, axis) > 1)
            break;
        first %= pitches[axis];
        last %= pitches[axis];
    }
    return fy_box_common(box, layout->box);
}

cl_int fy_part_of_range(const struct fy_shape *shape, const char *label, ferry_access access,
                        size_t offset, size_t size, struct fy_part *out)
{
    const struct fy_layout *layout = &shape->layout;
    FY_TRY(check_access(label, access));
    if (offset >= layout->bytes)
        return FY_FAIL(CL_INVALID_VALUE, "%s: offset %zu is past the end; it has %zu bytes", label,
                       offset, layout->bytes);
    if (size == FERRY_TO_END)
        size = layout->bytes - offset;
    if (size == 0)
        return FY_FAIL(CL_INVALID_VALUE, "%s: the range at offset %zu is empty", label, offset);
    if (size > layout->bytes - offset)
        return FY_FAIL(CL_INVALID_VALUE, "%s: %zu bytes at offset %zu pass the end; it has %zu",
                       label, size, offset, layout->bytes);
    struct fy_box box = fy_box_linear(offset, offset + size);
    if (shape->dimensions > 1) {
        box = box_around(layout, offset, offset + size - 1);
        if (fy_box_is_empty(box))
            return FY_FAIL(CL_INVALID_VALUE, "%s: the %zu bytes at offset %zu are all padding",
                           label, size, offset);
        struct fy_region region = fy_layout_region(layout, box);
        bool is_wider =
            region.offset < offset || region.offset + fy_region_span(&region) > offset + size;
        if (is_wider && access == FERRY_ACCESS_OVERWRITE)
            access = FERRY_ACCESS_WRITE;
    }
    out->access = access;
    out->box = out->reach = box;
    out->layout = *layout;
    out->host_offset = offset;
    return CL_SUCCESS;
}

static size_t unit_along(const struct fy_shape *shape, unsigned axis)
{
    return axis == FY_X ? shape->element_bytes : 1;
}

static cl_int check_box(const struct fy_shape *shape, const char *label, const ferry_box *box)
{
    if (!box)
        return FY_FAIL(CL_INVALID_VALUE, "%s: the box is NULL", label);
    if (count_sides(box->extent) < fy_max(shape->dimensions, 1))
        return FY_FAIL(CL_INVALID_VALUE, "%s: the box of %zu x %zu x %zu elements is empty", label,
                       box->extent[FY_X], box->extent[FY_Y], box->extent[FY_Z]);
    for (unsigned axis = 0; axis < FY_AXES; axis++) {
        size_t elements = fy_box_extent(shape->layout.box, axis) / unit_along(shape, axis);
        size_t extent = fy_max(box->extent[axis], 1);
        if (!fy_fits(box->origin[axis], extent, elements))
            return FY_FAIL(
                CL_INVALID_VALUE,
                "%s: the box has %zu elements from %zu along %s, where the array has %zu", label,
                extent, box->origin[axis], axis_names[axis], elements);
    }
    return CL_SUCCESS;
}

static bool lay_out_tile(const struct fy_shape *shape, const ferry_box *box, struct fy_part *part)
{
    size_t sides[FY_AXES];
    struct fy_layout *layout = &part->layout;
    for (unsigned axis = 0; axis < FY_AXES; axis++) {
        size_t halos;
        if (!multiply(box->halo[axis], unit_along(shape, axis), &halos) ||
            !multiply(halos, 2, &halos))
            return false;
        sides[axis] = fy_box_extent(part->box, axis) + halos;
        layout->origin[axis] = part->box.along[axis].begin - halos / 2;
    }
    layout->box = part->reach;
    layout->row_pitch = sides[FY_X];
    return multiply(sides[FY_X], sides[FY_Y], &layout->slice_pitch) &&
           multiply(layout->slice_pitch, sides[FY_Z], &layout->bytes);
}

cl_int fy_part_of_box(const struct fy_shape *shape, const char *label, ferry_access access,
                      const ferry_box *box, bool is_tile, struct fy_part *out)
{
    FY_TRY(check_access(label, access));
    FY_TRY(check_box(shape, label, box));
    *out = (struct fy_part){access, .layout = shape->layout};
    for (unsigned axis = 0; axis < FY_AXES; axis++) {
        size_t unit = unit_along(shape, axis);
        size_t begin = box->origin[axis];
        size_t end = begin + fy_max(box->extent[axis], 1);
        size_t beyond = fy_box_extent(shape->layout.box, axis) / unit - end;
        out->box.along[axis] = (struct fy_span){begin * unit, end * unit};
        out->reach.along[axis] = (struct fy_span){(begin - fy_min(box->halo[axis], begin)) * unit,
                                                  (end + fy_min(box->halo[axis], beyond)) * unit};
    }
    out->host_offset = fy_layout_region(&shape->layout, out->box).offset;
    if (is_tile && !lay_out_tile(shape, box, out))
        return FY_FAIL(CL_INVALID_BUFFER_SIZE, "%s: a halo of %zu x %zu x %zu is too large", label,
                       box->halo[FY_X], box->halo[FY_Y], box->halo[FY_Z]);
    if (access == FERRY_ACCESS_OVERWRITE)
        out->reach = out->box;
    return CL_SUCCESS;
}
