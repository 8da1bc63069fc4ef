/* A span is a run of bytes, from `begin` up to but not including `end`. */
#ifndef FY_SPAN_H
#define FY_SPAN_H

#include "base/numbers.h"

struct fy_span {
    size_t begin, end;
};

static inline bool fy_span_is_empty(struct fy_span span)
{
    return span.begin >= span.end;
}

static inline size_t fy_span_bytes(struct fy_span span)
{
    return span.end - span.begin;
}

/* Empty if they do not meet, and then `end` may lie before `begin`. */
static inline struct fy_span fy_span_common(struct fy_span a, struct fy_span b)
{
    return (struct fy_span){fy_max(a.begin, b.begin), fy_min(a.end, b.end)};
}

static inline bool fy_spans_meet(struct fy_span a, struct fy_span b)
{
    return !fy_span_is_empty(fy_span_common(a, b));
}

static inline bool fy_span_holds(struct fy_span outer, struct fy_span inner)
{
    return outer.begin <= inner.begin && inner.end <= outer.end;
}

/* The least span that contains both. */
static inline struct fy_span fy_spans_hull(struct fy_span a, struct fy_span b)
{
    return (struct fy_span){fy_min(a.begin, b.begin), fy_max(a.end, b.end)};
}

#endif
