/* A value for every byte of an array, kept as runs of equal values. An update costs the logarithm
 * of the number of runs, plus the runs that it touches. */
#ifndef FY_RANGE_MAP_H
#define FY_RANGE_MAP_H

#include "base/span.h"

#include <clferry/base.h>
#include <stdbool.h>

struct fy_run {
    struct fy_span span;
    uint64_t value;
};

struct fy_range_map {
    struct fy_range_tree {
        struct fy_range_node *rbh_root; /* the layout that the tree macros expect */
    } tree;
    size_t runs;
};

/* `span` is not empty. Spans given to the other functions lie within it. */
cl_int fy_range_map_init(struct fy_range_map *map, struct fy_span span, uint64_t value);
void fy_range_map_finish(struct fy_range_map *map);

/* Takes the first run off `rest`, cut to fit it. False once `rest` is empty. */
bool fy_range_map_next(const struct fy_range_map *map, struct fy_span *rest, struct fy_run *run);

/* The runs tile `span`, and neighbours differ. */
bool fy_range_map_is_valid(const struct fy_range_map *map, struct fy_span span);

typedef uint64_t (*fy_range_change)(uint64_t value, const void *argument);

/* Changes nothing if it fails. It cannot fail for the map's whole span. */
cl_int fy_range_map_update(struct fy_range_map *map, struct fy_span span, fy_range_change change,
                           const void *argument);
cl_int fy_range_map_set(struct fy_range_map *map, struct fy_span span, uint64_t value);

#endif
