#include "product.h"

enum { BLOCK = 3, ROWS_AN_ITEM = 8, COLUMNS_AN_ITEM = 8, CHECKED_ENTRIES = 512 };

static const char source[] =
    "kernel void k(global const float *a, global const float *b, global float *c, uint4 offsets,"
    "              uint4 pitches) {"
    "    uint column = get_global_id(0) * 8, row = get_global_id(1) * 8;"
    "    a += offsets.x + row * pitches.x;"
    "    b += offsets.y + column;"
    "    c += offsets.z + row * pitches.z + column;"
    "    float8 sums[8];\n"
    "#pragma unroll\n"
    "    for (uint i = 0; i < 8; i++) sums[i] = vload8(0, c + i * pitches.z);"
    "    for (uint k = 0; k < get_global_size(0) * 8; k++) {"
    "        float8 part = vload8(0, b + k * pitches.y);\n"
    "#pragma unroll\n"
    "        for (uint i = 0; i < 8; i++) sums[i] += a[i * pitches.x + k] * part;"
    "    }\n"
    "#pragma unroll\n"
    "    for (uint i = 0; i < 8; i++) vstore8(sums[i], 0, c + i * pitches.z);"
    "}";

struct product product_for(const struct bench *bench, const struct connection *connection)
{
    size_t tile_side = bench->device->type & CL_DEVICE_TYPE_CPU ? 384 : 2048;
    return (struct product){PRODUCT_TILES * tile_side, tile_side,
                            .kernel = bench_kernel(connection, source), .link = connection->link};
}

size_t product_matrix_bytes(const struct product *product)
{
    return product->side * product->side * sizeof(float);
}

static float first_value(size_t matrix, size_t index)
{
    return (float)((uint32_t)(index + matrix) * 2654435761U >> 30) + 1;
}

void product_fill(struct product *product)
{
    for (size_t matrix = 0; matrix < PRODUCT_MATRICES; matrix++) {
        for (size_t i = 0; i < product->side * product->side; i++)
            product->matrices[matrix][i] = first_value(matrix, i);
    }
}

void product_each_step(struct product *product,
                       void (*step)(struct product *product, size_t row, size_t column, size_t k))
{
    for (size_t top = 0; top < PRODUCT_TILES; top += BLOCK) {
        for (size_t left = 0; left < PRODUCT_TILES; left += BLOCK) {
            for (size_t i = 0; i < PRODUCT_TILES * BLOCK * BLOCK; i++) {
                size_t row = top + i / BLOCK % BLOCK;
                size_t column = left + i % BLOCK;
                if (row < PRODUCT_TILES && column < PRODUCT_TILES)
                    step(product, row, column, i / BLOCK / BLOCK);
            }
        }
    }
    product->rounds++;
}

void product_enqueue(const struct product *product, cl_command_queue queue, const cl_mem *mems,
                     const cl_uint *offsets, const cl_uint *pitches)
{
    for (cl_uint i = 0; i < PRODUCT_MATRICES; i++)
        OK(clSetKernelArg(product->kernel, i, sizeof(cl_mem), &mems[i]));
    OK(clSetKernelArg(product->kernel, 3, sizeof(cl_uint4),
                      &(cl_uint4){{offsets[0], offsets[1], offsets[2]}}));
    OK(clSetKernelArg(product->kernel, 4, sizeof(cl_uint4),
                      &(cl_uint4){{pitches[0], pitches[1], pitches[2]}}));
    size_t items[] = {product->tile_side / COLUMNS_AN_ITEM, product->tile_side / ROWS_AN_ITEM};
    OK(clEnqueueNDRangeKernel(queue, product->kernel, 2, NULL, items, (size_t[]){16, 4}, 0, NULL,
                              NULL));
}

struct with_buffers {
    struct product product;
    ferry_buffer *buffers[PRODUCT_MATRICES];
};

static void step_with_library(struct product *product, size_t row, size_t column, size_t k)
{
    ferry_buffer **buffers = ((struct with_buffers *)product)->buffers;
    size_t side = product->tile_side;
    ferry_box tiles[] = {{{k * side, row * side}, {side, side}},
                         {{column * side, k * side}, {side, side}},
                         {{column * side, row * side}, {side, side}}};
    cl_uint4 offsets = {{0}};
    cl_uint4 pitches = {{side, side, side}};
    ferry_arg args[] = {ferry_tiled(ferry_in(buffers[0]), &tiles[0]),
                        ferry_tiled(ferry_in(buffers[1]), &tiles[1]),
                        ferry_tiled(ferry_inout(buffers[2]), &tiles[2]), FERRY_VALUE(offsets),
                        FERRY_VALUE(pitches)};
    ferry_ndrange range = {{side / COLUMNS_AN_ITEM, side / ROWS_AN_ITEM}, {16, 4}};
    OK(ferry_launch(product->link, product->kernel, &range, FY_COUNT(args), args, NULL));
}

void product_with_library(void *state)
{
    struct product *product = state;
    struct with_buffers job = {*product};
    ferry_shape shape = {sizeof(float), {product->side, product->side}};
    for (size_t i = 0; i < PRODUCT_MATRICES; i++)
        OK(ferry_buffer_adopt_shaped(product->matrices[i], &shape, NULL, &job.buffers[i]));
    product_each_step(&job.product, step_with_library);
    job.product.bytes_moved = 0;
    for (size_t i = PRODUCT_MATRICES; i-- > 0;) {
        ferry_hold hold;
        OK(ferry_buffer_acquire_host(job.buffers[i], FERRY_ACCESS_READ, 0, FERRY_TO_END, &hold));
        OK(ferry_buffer_release(&hold, NULL));
        job.product.bytes_moved += bytes_moved(job.buffers[i]);
        OK(ferry_buffer_destroy(job.buffers[i]));
    }
    *product = job.product;
}

/* The entries are a stride apart that takes them through every tile. */
void product_verify(void *state)
{
    const struct product *product = state;
    size_t side = product->side;
    for (size_t i = 0; i < CHECKED_ENTRIES; i++) {
        size_t row = i * side / CHECKED_ENTRIES;
        size_t column = i * (product->tile_side + 1) % side;
        double sum = 0;
        for (size_t k = 0; k < side; k++)
            sum += first_value(0, row * side + k) * first_value(1, k * side + column);
        size_t at = row * side + column;
        VERIFY(product->matrices[2][at] == first_value(2, at) + product->rounds * sum);
    }
}
