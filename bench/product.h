/* A product of square matrices by tiles, whose entries are small whole numbers and so exact. */
#ifndef BENCH_PRODUCT_H
#define BENCH_PRODUCT_H

#include "bench.h"

enum { PRODUCT_TILES = 8, PRODUCT_MATRICES = 3 };

struct product {
    size_t side, tile_side;
    float *matrices[PRODUCT_MATRICES]; /* the last gains the product of the others */
    unsigned rounds;
    cl_kernel kernel;
    uint64_t bytes_moved; /* by the library, in its latest round */
    ferry_link *link;
};

/* Sized so that a round takes a second or two. The caller sets the matrices, and then fills them.
 */
struct product product_for(const struct bench *bench, const struct connection *connection);
size_t product_matrix_bytes(const struct product *product);
void product_fill(struct product *product);

/* Calls `step` for each product of two tiles, in an order that keeps nine results at hand. */
void product_each_step(struct product *product,
                       void (*step)(struct product *product, size_t row, size_t column, size_t k));

/* For one step. The offsets and pitches count elements. */
void product_enqueue(const struct product *product, cl_command_queue queue, const cl_mem *mems,
                     const cl_uint *offsets, const cl_uint *pitches);

/* For struct variant: a round from the host's memory to the host's memory, and its check. */
void product_with_library(void *state);
void product_verify(void *state);

#endif
