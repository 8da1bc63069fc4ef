/* Boxes and tiles of a plain array, worked out byte by byte, to compare coherent buffers with. */
#ifndef TEST_BOXES_H
#define TEST_BOXES_H

#include "base/region.h"
#include "buffers.h"

/* A shaped buffer named "grid" over memory of its own. The model has the same pitches. */
struct grid {
    ferry_buffer *buffer;
    ferry_shape shape;
    size_t size;
    unsigned char *memory, *model;
};

/* With pattern_fill's data, also in the padding. */
struct grid grid_prepare(ferry_shape shape, uint64_t seed);
struct grid grid_open(ferry_shape shape, uint64_t seed, uint64_t flags);

/* Destroys the buffer, if it is not NULL, and compares all of its memory with the model. */
void grid_close(struct grid *grid);

/* The box itself, in the whole array or in its tile. */
struct fy_region box_region(const ferry_shape *shape, const ferry_box *box, bool in_tile);

/* The box and as much of its halo as the array has, as a box with no halo. */
ferry_box box_with_halo(const ferry_shape *shape, const ferry_box *box);

/* What the tile of an array must have. To be freed. */
unsigned char *cut_tile(const ferry_shape *shape, const unsigned char *array, const ferry_box *box,
                        size_t *size);

/* As a fill: add 1 to each byte instead. */
enum { INCREMENT = -1 };

void change_region(unsigned char *bytes, struct fy_region region, int fill);

/* The same as a kernel of INCREMENT_ITEMS: buffer, struct fy_region, int. */
cl_kernel new_change_kernel(const struct connection *connection);

/* Launches it on a box or a tile, and changes the model if that succeeds. */
cl_int change_on(ferry_link *link, cl_kernel kernel, struct grid *grid, ferry_box box, bool is_tile,
                 int fill);

void assert_tile(const struct connection *connection, const struct grid *grid, ferry_box box);

#endif
