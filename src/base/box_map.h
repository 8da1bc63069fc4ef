/* A value for every byte of a box. The slices are cut into *bands* that are alike, each of those
 * into bands of rows, and each of those into bands of bytes with one value. So the cost of an
 * update goes by the bands that it touches and the logarithm of the rest, however many rows they
 * have. */
#ifndef FY_BOX_MAP_H
#define FY_BOX_MAP_H

#include "base/box.h"

#include <clferry/base.h>

struct fy_bands {
    struct fy_band *rbh_root; /* the layout that the tree macros expect */
};

struct fy_box_map {
    struct fy_bands bands;
    unsigned top_axis; /* those above have an extent of 1, and no bands */
};

/* `whole` is not empty. Boxes given to the other functions lie within it. */
cl_int fy_box_map_init(struct fy_box_map *map, struct fy_box whole, uint64_t value);
void fy_box_map_finish(struct fy_box_map *map);

/* The bands tile `whole`, and neighbours differ. */
bool fy_box_map_is_valid(const struct fy_box_map *map, struct fy_box whole);

/* The value at a box's first byte. */
uint64_t fy_box_map_at(const struct fy_box_map *map, const struct fy_box *box);

/* The value of all of a box, or zero unless one band along each axis has it. A shortcut. */
uint64_t fy_box_map_throughout(const struct fy_box_map *map, const struct fy_box *box);

/* A box of equal values. */
struct fy_run {
    struct fy_box box;
    uint64_t value;
};

/* Goes through the runs of a box, which may be empty. The map must not change meanwhile. */
struct fy_box_walk {
    struct fy_box box;
    size_t at[FY_AXES];
};

static inline struct fy_box_walk fy_box_walk_start(struct fy_box box)
{
    return (struct fy_box_walk){box,
                                {box.along[FY_X].begin, box.along[FY_Y].begin,
                                 fy_box_is_empty(box) ? SIZE_MAX : box.along[FY_Z].begin}};
}

bool fy_box_map_next(const struct fy_box_map *map, struct fy_box_walk *walk, struct fy_run *run);

typedef uint64_t (*fy_box_change)(uint64_t value, const void *argument);

/* Changes nothing if it fails. It cannot fail for the whole map, or for a box whose values are
 * found nowhere outside it. */
cl_int fy_box_map_update(struct fy_box_map *map, struct fy_box box, fy_box_change change,
                         const void *argument);
cl_int fy_box_map_set(struct fy_box_map *map, struct fy_box box, uint64_t value);

#endif
