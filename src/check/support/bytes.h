/* Sets of bytes: a span, a few spans, and the rows of a rectangle. */
#ifndef CK_BYTES_H
#define CK_BYTES_H

#include "base/numbers.h"
#include "base/region.h"

struct ck_span {
    size_t begin, end;
};

static inline bool ck_span_is_empty(struct ck_span span)
{
    return span.begin >= span.end;
}

static inline struct ck_span ck_span_common(struct ck_span a, struct ck_span b)
{
    return (struct ck_span){fy_max(a.begin, b.begin), fy_min(a.end, b.end)};
}

static inline bool ck_spans_meet(struct ck_span a, struct ck_span b)
{
    return !ck_span_is_empty(ck_span_common(a, b));
}

static inline bool ck_span_holds(struct ck_span outer, struct ck_span inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

static inline struct ck_span ck_hull(const struct fy_region *region)
{
    return (struct ck_span){region->offset, region->offset + fy_region_span(region)};
}

static inline struct fy_region ck_region_of(struct ck_span span)
{
    return fy_region_linear(span.begin, span.end - span.begin);
}

/* Addresses are kept as numbers, since most are only compared. */
static inline void *ck_pointer(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* The rest of the row that holds `from`, or else the next row; empty past the last. */
struct ck_span ck_region_run(const struct fy_region *region, size_t from);
/* The first run of bytes that both have; empty if there is none. */
struct ck_span ck_regions_common(const struct fy_region *a, const struct fy_region *b);
bool ck_regions_equal(const struct fy_region *a, const struct fy_region *b);
bool ck_region_holds(const struct fy_region *outer, const struct fy_region *inner);

/* From OpenCL's arguments. False for those that it rejects, such as rows that overlap. */
bool ck_rect_bytes(const size_t origin[3], const size_t extent[3], size_t row_pitch,
                   size_t slice_pitch, struct fy_region *bytes);

enum { CK_MAX_SPANS = 8 };

/* Disjoint spans in order. A change that would need too many errs as its caller chooses. */
struct ck_spans {
    unsigned count;
    struct ck_span at[CK_MAX_SPANS];
};

enum ck_rounding { CK_ROUND_DOWN, CK_ROUND_UP };

void ck_spans_add(struct ck_spans *set, struct ck_span span, enum ck_rounding rounding);
void ck_spans_remove(struct ck_spans *set, struct ck_span span, enum ck_rounding rounding);
/* The first run of `span` that is in the set; empty if there is none. */
struct ck_span ck_spans_find(const struct ck_spans *set, struct ck_span span);

#endif
