/* A region is the set of bytes that a transfer touches on one side: slices of rows of bytes.
 * A position counts those bytes in order, skipping the gaps, so that the two sides of a
 * rectangular transfer can be cut at the same points. */
#ifndef FY_REGION_H
#define FY_REGION_H

#include <stdbool.h>
#include <stddef.h>

struct fy_region {
    size_t offset; /* of the first byte */
    size_t width, height, depth;
    size_t row_pitch, slice_pitch;
};

static inline struct fy_region fy_region_linear(size_t offset, size_t size)
{
    return (struct fy_region){offset, size, 1, 1, size, size};
}

static inline bool fy_region_is_linear(const struct fy_region *region)
{
    return region->height == 1 && region->depth == 1;
}

static inline size_t fy_region_bytes(const struct fy_region *region)
{
    return region->width * region->height * region->depth;
}

/* From the first byte to the last, gaps included. */
static inline size_t fy_region_span(const struct fy_region *region)
{
    return (region->depth - 1) * region->slice_pitch + (region->height - 1) * region->row_pitch +
           region->width;
}

/* What OpenCL makes of one side of a rectangular transfer. */
enum fy_rect_verdict {
    FY_RECT_VALID,
    /* The slice pitch is either short or not whole rows. The specification forbids only the two
     * together, and some drivers refuse either. */
    FY_RECT_DISPUTED,
    FY_RECT_DISPUTED_OVERLAP, /* the same, and slices overlap */
    /* Every driver must refuse the rest. */
    FY_RECT_EMPTY, /* a side is zero, or an array is NULL */
    FY_RECT_SHORT_ROW_PITCH,
    FY_RECT_SHORT_SLICE_PITCH,
    FY_RECT_OVERFLOW,
};

/* The one validator of pitches and regions. It takes OpenCL's arguments, where a zero pitch means
 * no gaps, and sets `out` for the first three verdicts. Dimensions without gaps are merged. */
enum fy_rect_verdict fy_region_check_rect(const size_t origin[3], const size_t extent[3],
                                          size_t row_pitch, size_t slice_pitch,
                                          struct fy_region *out);

/* Whether the region was set, and has no byte twice. */
static inline bool fy_rect_has_distinct_bytes(enum fy_rect_verdict verdict)
{
    return verdict <= FY_RECT_DISPUTED;
}

/* The largest box that starts at `position` and has at most `limit` bytes. */
struct fy_region fy_region_box(const struct fy_region *region, size_t position, size_t limit);

/* A region of host memory, from some position on. */
struct fy_cursor {
    char *base;
    struct fy_region region;
    size_t position;
};

/* With `bypass_cache`, for destinations too large to stay cached, stores skip reading the lines
 * that they replace. */
void fy_region_copy(struct fy_cursor to, struct fy_cursor from, size_t bytes, bool bypass_cache);

#endif
