/* A set of address ranges that may overlap, with logarithmic search for those that meet another. */
#ifndef CK_RANGES_H
#define CK_RANGES_H

#include "base/span.h"

/* The first member of what it describes. */
struct ck_range {
    uintptr_t begin, end;
    uint64_t serial; /* 0 while it is in no set */
    uintptr_t last_end_below;
    struct ck_range *left, *right;
};

static inline struct fy_span ck_span_of(const struct ck_range *range)
{
    return (struct fy_span){range->begin, range->end};
}

struct ck_ranges {
    struct ck_range *root;
    size_t count;
};

void ck_ranges_add(struct ck_ranges *set, struct ck_range *range, uintptr_t begin, uintptr_t end);
/* Does nothing to a range that is in no set. */
void ck_ranges_remove(struct ck_ranges *set, struct ck_range *range);

/* Asserts its invariants. */
void ck_ranges_check(const struct ck_ranges *set);

struct ck_range_search {
    const struct ck_ranges *set;
    uintptr_t begin, end;
    uintptr_t last_begin;
    uint64_t last_serial;
    int running;
};

void *ck_ranges_next(struct ck_range_search *search);

/* Goes through what meets [from, to) in order of address. The body may add and remove ranges. */
#define CK_EACH(type, item, ranges, from, to)                                                      \
    for (struct ck_range_search item##_search = {ranges, from, to, .running = 1};                  \
         item##_search.running; item##_search.running = 0)                                         \
        for (struct type * (item); ((item) = ck_ranges_next(&item##_search));)

/* The same where the range is `member`, and not the first member. */
#define CK_EACH_OWNER(type, item, member, ranges, from, to)                                        \
    for (struct ck_range_search item##_search = {ranges, from, to, .running = 1};                  \
         item##_search.running; item##_search.running = 0)                                         \
        for (struct type * (item); ((item) = ck_range_owner(ck_ranges_next(&item##_search),        \
                                                            offsetof(struct type, member)));)

static inline void *ck_range_owner(void *range, size_t offset)
{
    return range ? (char *)range - offset : NULL;
}

static inline void *ck_ranges_first(const struct ck_ranges *set, uintptr_t begin, uintptr_t end)
{
    return set->root ? ck_ranges_next(&(struct ck_range_search){set, begin, end}) : NULL;
}

#endif
