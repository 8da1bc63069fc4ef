/* A set of address ranges that may overlap, with logarithmic search for those that meet another. */
#ifndef CK_RANGES_H
#define CK_RANGES_H

#include <stddef.h>
#include <stdint.h>

/* The first member of what it describes. */
struct ck_range {
    uintptr_t begin, end;
    uint64_t serial; /* 0 while it is in no set */
    uintptr_t last_end_below;
    struct ck_range *left, *right;
};

struct ck_ranges {
    struct ck_range *root;
    size_t count;
};

void ck_ranges_add(struct ck_ranges *set, struct ck_range *range, uintptr_t begin, uintptr_t end);
/* Does nothing to a range that is in no set. */
void ck_ranges_remove(struct ck_ranges *set, struct ck_range *range);

struct ck_range_search {
    const struct ck_ranges *set;
    uintptr_t begin, end;
    uintptr_t last_begin;
    uint64_t last_serial;
    int running;
};

void *ck_ranges_next(struct ck_range_search *search);

/* Visits what meets [from, to) in order of address. The body may add and remove ranges. */
#define CK_EACH(type, item, ranges, from, to)                                                      \
    for (struct ck_range_search item##_search = {ranges, from, to, .running = 1};                  \
         item##_search.running; item##_search.running = 0)                                         \
        for (struct type * (item); ((item) = ck_ranges_next(&item##_search));)

static inline void *ck_ranges_first(const struct ck_ranges *set, uintptr_t begin, uintptr_t end)
{
    return ck_ranges_next(&(struct ck_range_search){set, begin, end});
}

#endif
