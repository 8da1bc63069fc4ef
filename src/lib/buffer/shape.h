/* Where an array's bytes lie in each copy, and which of them a caller's range or box means. */
#ifndef FY_SHAPE_H
#define FY_SHAPE_H

#include "base/box.h"
#include "base/region.h"

#include <clferry/buffer.h>

/* Of a copy's memory. Two with the same origin, pitches and size are the same. */
struct fy_layout {
    struct fy_box box; /* what it has of the array */
    /* Of its first byte. A halo may begin before the array, and this then wraps round. */
    size_t origin[FY_AXES];
    size_t row_pitch, slice_pitch, bytes;
};

/* What a device allocates. NVIDIA 580 refuses a rectangle unless the buffer has room for the
 * padding of its last slice too. */
static inline size_t fy_layout_room(const struct fy_layout *layout)
{
    return fy_round_up(layout->bytes, layout->slice_pitch);
}

struct fy_shape {
    struct fy_layout layout; /* the host's, and that of each copy of the whole array */
    size_t element_bytes;
    unsigned dimensions; /* zero for an array that was given only a size */
};

/* What a hold is for. */
struct fy_part {
    ferry_access access;
    struct fy_box box;
    struct fy_box reach;     /* with the halo, if that is read */
    struct fy_layout layout; /* that a device's copy must have */
    size_t host_offset;      /* of hold.host */
};

enum { FY_BOX_TEXT_BYTES = 144 };

cl_int fy_shape_of_size(size_t size, struct fy_shape *out);
cl_int fy_shape_import(const ferry_shape *given, struct fy_shape *out);
ferry_shape fy_shape_export(const struct fy_shape *shape);

/* `label` is the buffer's, for errors. */
cl_int fy_part_of_range(const struct fy_shape *shape, const char *label, ferry_access access,
                        size_t offset, size_t size, struct fy_part *out);
cl_int fy_part_of_box(const struct fy_shape *shape, const char *label, ferry_access access,
                      const ferry_box *box, bool is_tile, struct fy_part *out);

/* Such as "bytes 0-99" or "elements (0-9, 20-29)". Returns `text`. */
const char *fy_box_text(const struct fy_shape *shape, struct fy_box box,
                        char text[FY_BOX_TEXT_BYTES]);

static inline bool fy_same_layout(const struct fy_layout *a, const struct fy_layout *b)
{
    return a->bytes == b->bytes && a->row_pitch == b->row_pitch &&
           a->slice_pitch == b->slice_pitch && a->origin[FY_X] == b->origin[FY_X] &&
           a->origin[FY_Y] == b->origin[FY_Y] && a->origin[FY_Z] == b->origin[FY_Z];
}

/* A box that the layout has, as OpenCL's origin and as a region with no dimension merged. */
void fy_layout_origin(const struct fy_layout *layout, struct fy_box box, size_t origin[FY_AXES]);
struct fy_region fy_layout_region(const struct fy_layout *layout, struct fy_box box);

#endif
