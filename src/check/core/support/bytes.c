#include "check/core/support/bytes.h"

#include <assert.h>
#include <string.h>

struct fy_span ck_region_run(const struct fy_region *region, size_t from)
{
    size_t at = from > region->offset ? from - region->offset : 0;
    size_t slice = region->depth > 1 ? at / region->slice_pitch : 0;
    at -= slice * region->slice_pitch;
    size_t row = region->height > 1 ? at / region->row_pitch : 0;
    if (at - row * region->row_pitch >= region->width)
        row++;
    if (row >= region->height) {
        row = 0;
        slice++;
    }
    if (slice >= region->depth)
        return (struct fy_span){0, 0};
    size_t begin = region->offset + slice * region->slice_pitch + row * region->row_pitch;
    return (struct fy_span){fy_max(begin, from), begin + region->width};
}

struct fy_span ck_regions_common(const struct fy_region *a, const struct fy_region *b)
{
    for (size_t from = 0;;) {
        struct fy_span in_a = ck_region_run(a, from);
        struct fy_span in_b = ck_region_run(b, in_a.begin);
        if (fy_span_is_empty(in_a) || fy_span_is_empty(in_b))
            return (struct fy_span){0, 0};
        if (in_b.begin < in_a.end)
            return fy_span_common(in_a, in_b);
        from = in_b.begin;
    }
}

bool ck_regions_equal(const struct fy_region *a, const struct fy_region *b)
{
    return a->offset == b->offset && a->width == b->width && a->height == b->height &&
           a->depth == b->depth && (a->height == 1 || a->row_pitch == b->row_pitch) &&
           (a->depth == 1 || a->slice_pitch == b->slice_pitch);
}

bool ck_region_contains(const struct fy_region *outer, const struct fy_region *inner)
{
    return fy_span_holds(ck_region_run(outer, inner->offset), ck_hull(inner)) ||
           ck_regions_equal(outer, inner);
}

/* `spans` may have one too many: then the last two become one, or the last is left out. */
static void store(struct ck_spans *set, struct fy_span *spans, unsigned count,
                  enum ck_rounding rounding)
{
    if (count > CK_MAX_SPANS && rounding == CK_ROUND_UP)
        spans[CK_MAX_SPANS - 1].end = spans[CK_MAX_SPANS].end;
    set->count = (unsigned)fy_min(count, CK_MAX_SPANS);
    memcpy(set->at, spans, set->count * sizeof *spans);
}

void ck_spans_add(struct ck_spans *set, struct fy_span span, enum ck_rounding rounding)
{
    if (fy_span_is_empty(span) || (set->count && fy_span_holds(set->at[0], span)))
        return;
    struct fy_span spans[CK_MAX_SPANS + 1];
    unsigned count = 0;
    unsigned i = 0;
    for (; i < set->count && set->at[i].end < span.begin; i++)
        spans[count++] = set->at[i];
    for (; i < set->count && set->at[i].begin <= span.end; i++)
        span = (struct fy_span){fy_min(span.begin, set->at[i].begin),
                                fy_max(span.end, set->at[i].end)};
    spans[count++] = span;
    for (; i < set->count; i++)
        spans[count++] = set->at[i];
    store(set, spans, count, rounding);
}

void ck_spans_remove(struct ck_spans *set, struct fy_span span, enum ck_rounding rounding)
{
    if (fy_span_is_empty(span))
        return;
    struct fy_span spans[CK_MAX_SPANS + 1];
    unsigned count = 0;
    for (unsigned i = 0; i < set->count; i++) {
        struct fy_span below = fy_span_common(set->at[i], (struct fy_span){0, span.begin});
        struct fy_span above = fy_span_common(set->at[i], (struct fy_span){span.end, SIZE_MAX});
        if (!fy_span_is_empty(below))
            spans[count++] = below;
        if (!fy_span_is_empty(above))
            spans[count++] = above;
    }
    store(set, spans, count, rounding);
}

struct fy_span ck_spans_find(const struct ck_spans *set, struct fy_span span)
{
    for (unsigned i = 0; i < set->count; i++) {
        if (fy_spans_meet(set->at[i], span))
            return fy_span_common(set->at[i], span);
    }
    return (struct fy_span){0, 0};
}

void ck_spans_check(const struct ck_spans *set)
{
    assert(set->count <= CK_MAX_SPANS);
    for (unsigned i = 0; i < set->count; i++)
        assert(!fy_span_is_empty(set->at[i]) && (i == 0 || set->at[i - 1].end < set->at[i].begin));
}
