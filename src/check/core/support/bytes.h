/* Sets of bytes: a few spans, and the rows of a rectangle. */
#ifndef CK_BYTES_H
#define CK_BYTES_H

#include "base/region.h"
#include "base/span.h"

static inline struct fy_span ck_hull(const struct fy_region *region)
{
    return (struct fy_span){region->offset, region->offset + fy_region_span(region)};
}

static inline struct fy_region ck_region_of(struct fy_span span)
{
    return fy_region_linear(span.begin, span.end - span.begin);
}

/* Addresses are kept as numbers, since most are only compared. */
static inline void *ck_pointer(uintptr_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* The rest of the row that contains `from`, or else the next row; empty past the last. */
struct fy_span ck_region_run(const struct fy_region *region, size_t from);
/* The first run of bytes that both have; empty if there is none. */
struct fy_span ck_regions_common(const struct fy_region *a, const struct fy_region *b);
bool ck_regions_equal(const struct fy_region *a, const struct fy_region *b);
bool ck_region_contains(const struct fy_region *outer, const struct fy_region *inner);

enum { CK_MAX_SPANS = 8 };

/* Disjoint spans in order. A change that would need too many errs as its caller chooses. */
struct ck_spans {
    unsigned count;
    struct fy_span at[CK_MAX_SPANS];
};

enum ck_rounding { CK_ROUND_DOWN, CK_ROUND_UP };

void ck_spans_add(struct ck_spans *set, struct fy_span span, enum ck_rounding rounding);
void ck_spans_remove(struct ck_spans *set, struct fy_span span, enum ck_rounding rounding);
/* The first run of `span` that is in the set; empty if there is none. */
struct fy_span ck_spans_find(const struct ck_spans *set, struct fy_span span);
/* Asserts its invariants. */
void ck_spans_check(const struct ck_spans *set);

#endif
