/* A box is part of an array of slices of rows of bytes: a span along each of those axes. */
#ifndef FY_BOX_H
#define FY_BOX_H

#include "base/span.h"

enum { FY_X, FY_Y, FY_Z, FY_AXES };

struct fy_box {
    struct fy_span along[FY_AXES]; /* bytes, rows and slices */
};

static inline struct fy_box fy_box_linear(size_t begin, size_t end)
{
    return (struct fy_box){{{begin, end}, {0, 1}, {0, 1}}};
}

static inline bool fy_box_is_empty(struct fy_box box)
{
    return fy_span_is_empty(box.along[FY_X]) || fy_span_is_empty(box.along[FY_Y]) ||
           fy_span_is_empty(box.along[FY_Z]);
}

static inline size_t fy_box_extent(struct fy_box box, unsigned axis)
{
    return box.along[axis].end - box.along[axis].begin;
}

static inline size_t fy_box_bytes(struct fy_box box)
{
    return fy_box_extent(box, FY_X) * fy_box_extent(box, FY_Y) * fy_box_extent(box, FY_Z);
}

static inline struct fy_box fy_box_common(struct fy_box a, struct fy_box b)
{
    for (unsigned axis = 0; axis < FY_AXES; axis++)
        a.along[axis] = fy_span_common(a.along[axis], b.along[axis]);
    return a;
}

static inline bool fy_boxes_meet(struct fy_box a, struct fy_box b)
{
    return !fy_box_is_empty(fy_box_common(a, b));
}

static inline bool fy_box_holds(struct fy_box outer, struct fy_box inner)
{
    return fy_span_holds(outer.along[FY_X], inner.along[FY_X]) &&
           fy_span_holds(outer.along[FY_Y], inner.along[FY_Y]) &&
           fy_span_holds(outer.along[FY_Z], inner.along[FY_Z]);
}

/* The least box that contains both, neither of which is empty. */
static inline struct fy_box fy_boxes_hull(struct fy_box a, struct fy_box b)
{
    for (unsigned axis = 0; axis < FY_AXES; axis++)
        a.along[axis] = fy_spans_hull(a.along[axis], b.along[axis]);
    return a;
}

#endif
