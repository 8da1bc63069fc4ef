/* Arrays by tiles: split over two contexts, larger than the budget, and in very many pieces. */
#include "product.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { REPEATS = 3, SPLIT_SIDE = 4096, SPLIT_STEPS = 10, SMALL_SIDE = 4 };

static const char add_one_source[] =
    "kernel void k(global uint *tile, uint halo) {"
    "    tile[get_global_id(1) * (get_global_size(0) + 2 * halo) + halo + get_global_id(0)]++;"
    "}";

static void add_one(ferry_link *link, cl_kernel kernel, ferry_buffer *buffer, ferry_box box)
{
    cl_uint halo = (cl_uint)box.halo[0];
    ferry_arg args[] = {ferry_tiled(ferry_inout(buffer), &box), FERRY_VALUE(halo)};
    OK(ferry_launch(link, kernel, &(ferry_ndrange){{box.extent[0], box.extent[1]}}, 2, args, NULL));
}

static ferry_buffer *shaped_words(size_t width, size_t height)
{
    ferry_buffer *buffer;
    ferry_hold hold;
    OK(ferry_buffer_create_shaped(&(ferry_shape){sizeof(cl_uint), {width, height}}, NULL, &buffer));
    OK(ferry_buffer_acquire_host(buffer, FERRY_ACCESS_OVERWRITE, 0, FERRY_TO_END, &hold));
    words_fill(hold.host, width * height * sizeof(cl_uint));
    OK(ferry_buffer_release(&hold, NULL));
    return buffer;
}

void bench_columns(struct bench *bench)
{
    struct connection halves[2] = {bench->connection};
    OK(connection_open(bench->device, 0, &uncached, &halves[1]));
    cl_kernel kernels[] = {bench_kernel(&halves[0], add_one_source),
                           bench_kernel(&halves[1], add_one_source)};
    ferry_buffer *buffer = shaped_words(SPLIT_SIDE, SPLIT_SIDE);
    uint64_t in_first_step = 0;
    for (size_t step = 0; step < SPLIT_STEPS; step++) {
        for (size_t i = 0; i < 2; i++)
            add_one(halves[i].link, kernels[i], buffer,
                    (ferry_box){{i * SPLIT_SIDE / 2}, {SPLIT_SIDE / 2, SPLIT_SIDE}, {1}});
        in_first_step = step ? in_first_step : bytes_moved(buffer);
    }
    printf("\nA matrix of 64 MiB, split by columns over two contexts\n"
           "  the first step moves %" PRIu64 " bytes, each later one %" PRIu64
           "; its two halos have %zu\n",
           in_first_step, (bytes_moved(buffer) - in_first_step) / (SPLIT_STEPS - 1),
           2 * SPLIT_SIDE * sizeof(cl_uint));
    verify_coherent_words(buffer, SPLIT_SIDE * SPLIT_SIDE * sizeof(cl_uint), SPLIT_STEPS);
    OK(ferry_buffer_destroy(buffer));
    for (size_t i = 0; i < 2; i++)
        OK(clReleaseKernel(kernels[i]));
    connection_close(&halves[1]);
}

void bench_over_budget(struct bench *bench)
{
    struct product products[] = {product_for(bench, &bench->connection), {0}};
    size_t bytes = product_matrix_bytes(&products[0]);
    ferry_link_params params = uncached;
    params.device_budget_bytes = bytes / 4;
    products[1] = products[0];
    OK(ferry_link_create(bench->connection.queue, &params, &products[1].link));
    for (size_t i = 0; i < 2; i++) {
        for (size_t matrix = 0; matrix < PRODUCT_MATRICES; matrix++)
            products[i].matrices[matrix] = bench_allocate(bytes);
        product_fill(&products[i]);
    }
    struct variant variants[] = {
        {"with no budget", &products[0], NULL, product_with_library, product_verify},
        {"with a quarter of one matrix", &products[1], NULL, product_with_library, product_verify}};
    compare_variants(variants, FY_COUNT(variants), REPEATS);
    printf("\nA product of matrices of %s each, by tiles\n", size_text(bytes).text);
    for (size_t i = 0; i < 2; i++) {
        print_per_operation(&variants[i], PRODUCT_TILES * PRODUCT_TILES * PRODUCT_TILES);
        for (size_t matrix = 0; matrix < PRODUCT_MATRICES; matrix++)
            free(products[i].matrices[matrix]);
    }
    print_ratio(&variants[1], &variants[0], 0.8);
    printf("  they move %s and %s\n", size_text(products[0].bytes_moved).text,
           size_text(products[1].bytes_moved).text);
    ferry_link_destroy(products[1].link);
    OK(clReleaseKernel(products[0].kernel));
}

struct mosaic {
    ferry_link *link;
    cl_kernel kernel;
    size_t columns, rows;
    ferry_buffer *buffer;
};

static void make_mosaic(void *state)
{
    struct mosaic *mosaic = state;
    mosaic->buffer = shaped_words(mosaic->columns * SMALL_SIDE, mosaic->rows * SMALL_SIDE);
}

/* Twice through all tiles in a scattered order, and then back to the host. */
static void change_mosaic(void *state)
{
    const struct mosaic *mosaic = state;
    size_t count = mosaic->columns * mosaic->rows;
    for (size_t i = 0; i < 2 * count; i++) {
        size_t tile = i * 7919 % count;
        add_one(
            mosaic->link, mosaic->kernel, mosaic->buffer,
            (ferry_box){{tile % mosaic->columns * SMALL_SIDE, tile / mosaic->columns * SMALL_SIDE},
                        {SMALL_SIDE, SMALL_SIDE}});
    }
    verify_coherent_words(mosaic->buffer, count * SMALL_SIDE * SMALL_SIDE * sizeof(cl_uint), 2);
    OK(ferry_buffer_destroy(mosaic->buffer));
}

void bench_many_tiles(struct bench *bench)
{
    cl_kernel kernel = bench_kernel(&bench->connection, add_one_source);
    for (size_t share = 1; share <= 4; share *= 4) {
        struct mosaic mosaics[] = {{NULL, kernel, 100, 100}, {NULL, kernel, 400, 250}};
        for (size_t i = 0; i < 2; i++) {
            ferry_link_params params = uncached;
            params.device_budget_bytes = mosaics[i].columns * mosaics[i].rows * SMALL_SIDE *
                                         SMALL_SIDE * sizeof(cl_uint) / share;
            OK(ferry_link_create(bench->connection.queue, &params, &mosaics[i].link));
        }
        struct variant variants[] = {{"10,000 tiles", &mosaics[0], make_mosaic, change_mosaic},
                                     {"100,000 tiles", &mosaics[1], make_mosaic, change_mosaic}};
        /* The first warms up for both. */
        compare_variants(variants, 1, 1);
        variants[1].median = time_variant(&variants[1]);
        printf("\nA launch on one of many tiles, with room for %s\n",
               share > 1 ? "a quarter" : "all");
        for (size_t i = 0; i < 2; i++) {
            print_per_operation(&variants[i], 2 * mosaics[i].columns * mosaics[i].rows);
            ferry_link_destroy(mosaics[i].link);
        }
        print_limit("times the cost", variants[1].median.seconds / variants[0].median.seconds / 10,
                    2);
    }
    OK(clReleaseKernel(kernel));
}
