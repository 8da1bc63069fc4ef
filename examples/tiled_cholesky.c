/* Factors a matrix as L times its transpose, by tiles, on two contexts.
 *
 * Each step names the tiles that it reads and the one that it changes. The library brings those to
 * the step's device, and evicts others when there is no room, so neither device ever has the whole
 * matrix. The products are CLBlast's if it was found when this was built.
 *
 * usage: tiled_cholesky [SIDE], a multiple of 128 */
#include "example.h"

#include <inttypes.h>
#include <math.h>
#ifdef HAVE_CLBLAST
#include <clblast_c.h>
#endif

enum { TILE = 128, GROUP = 32, WORKERS = 2, DEFAULT_SIDE = 1024, LARGEST_SIDE = 1 << 17 };

static const char source[] =
    "#define T 128\n"
    "kernel void factor(global float *a) {"
    "    for (int k = 0; k < T; k++) {"
    "        float pivot = sqrt(a[k * T + k]);"
    "        barrier(CLK_GLOBAL_MEM_FENCE);"
    "        for (int i = k + get_local_id(0); i < T; i += get_local_size(0))"
    "            a[i * T + k] /= pivot;"
    "        barrier(CLK_GLOBAL_MEM_FENCE);"
    "        for (int i = k + 1 + get_local_id(0); i < T; i += get_local_size(0))"
    "            for (int j = k + 1; j <= i; j++)"
    "                a[i * T + j] -= a[i * T + k] * a[j * T + k];"
    "        barrier(CLK_GLOBAL_MEM_FENCE);"
    "    }"
    "}"
    "kernel void solve(global const float *l, global float *a) {"
    "    global float *row = a + get_global_id(0) * T;"
    "    for (int j = 0; j < T; j++) {"
    "        float sum = row[j];"
    "        for (int k = 0; k < j; k++)"
    "            sum -= row[k] * l[j * T + k];"
    "        row[j] = sum / l[j * T + j];"
    "    }"
    "}"
    "kernel void update(global const float *a, global const float *b, global float *c) {"
    "    int i = get_global_id(0) / T, j = get_global_id(0) % T;"
    "    float sum = 0;"
    "    for (int k = 0; k < T; k++)"
    "        sum += a[i * T + k] * b[j * T + k];"
    "    c[i * T + j] -= sum;"
    "}";

struct worker {
    struct gpu gpu;
    ferry_link *link;
    cl_kernel factor, solve, update;
};

static ferry_box tile_at(size_t row, size_t column)
{
    return (ferry_box){.origin = {column * TILE, row * TILE}, .extent = {TILE, TILE}};
}

/* The third tile loses the product of the first and the second's transpose. */
#ifdef HAVE_CLBLAST
static const char products[] = "CLBlast";

static void update(struct worker *worker, ferry_buffer *matrix, const ferry_box tiles[3])
{
    ferry_hold holds[3];
    for (int i = 0; i < 3; i++)
        FERRY(ferry_buffer_acquire_tile(matrix, worker->link,
                                        i < 2 ? FERRY_ACCESS_READ : FERRY_ACCESS_WRITE, &tiles[i],
                                        &holds[i], NULL));
    CL(CLBlastSgemm(CLBlastLayoutRowMajor, CLBlastTransposeNo, CLBlastTransposeYes, TILE, TILE,
                    TILE, -1, holds[0].mem, 0, TILE, holds[1].mem, 0, TILE, 1, holds[2].mem, 0,
                    TILE, &worker->gpu.queue, NULL));
    for (int i = 0; i < 3; i++)
        FERRY(ferry_buffer_release(&holds[i], NULL));
}
#else
static const char products[] = "a plain kernel";

static void update(struct worker *worker, ferry_buffer *matrix, const ferry_box tiles[3])
{
    FERRY(FERRY_LAUNCH(
        worker->link, worker->update, TILE * TILE, ferry_tiled(ferry_in(matrix), &tiles[0]),
        ferry_tiled(ferry_in(matrix), &tiles[1]), ferry_tiled(ferry_inout(matrix), &tiles[2])));
}
#endif

/* The workers own alternate columns of tiles, so only each finished column passes between them. */
static void factor(struct worker workers[WORKERS], ferry_buffer *matrix, size_t tiles)
{
    for (size_t k = 0; k < tiles; k++) {
        struct worker *owner = &workers[k % WORKERS];
        ferry_box diagonal = tile_at(k, k);
        ferry_arg arg = ferry_tiled(ferry_inout(matrix), &diagonal);
        FERRY(ferry_launch(owner->link, owner->factor, &(ferry_ndrange){{GROUP}, {GROUP}}, 1, &arg,
                           NULL));
        for (size_t i = k + 1; i < tiles; i++) {
            ferry_box below = tile_at(i, k);
            FERRY(FERRY_LAUNCH(owner->link, owner->solve, TILE,
                               ferry_tiled(ferry_in(matrix), &diagonal),
                               ferry_tiled(ferry_inout(matrix), &below)));
        }
        for (size_t j = k + 1; j < tiles; j++) {
            for (size_t i = j; i < tiles; i++)
                update(&workers[j % WORKERS], matrix,
                       (ferry_box[]){tile_at(i, k), tile_at(j, k), tile_at(i, j)});
        }
    }
}

/* Symmetric and positive definite, with no small entries. */
static float entry(size_t side, size_t i, size_t j)
{
    float distance = fabsf((float)i - (float)j) / (float)side;
    return expf(-4 * distance) + (i == j ? 1.0F : 0.0F);
}

/* How far L (L' x) is from A x, relatively, for an x with no pattern. */
static double residual(const float *l, size_t side)
{
    double *x = allocate(2 * side * sizeof *x);
    double *halfway = x + side;
    for (size_t i = 0; i < side; i++) {
        x[i] = sin((double)(i * i));
        for (size_t j = 0; j <= i; j++)
            halfway[j] += l[i * side + j] * x[i];
    }
    double error = 0;
    double norm = 0;
    for (size_t i = 0; i < side; i++) {
        double wanted = 0;
        double got = 0;
        for (size_t j = 0; j < side; j++) {
            wanted += entry(side, i, j) * x[j];
            got += j <= i ? l[i * side + j] * halfway[j] : 0;
        }
        error += (got - wanted) * (got - wanted);
        norm += wanted * wanted;
    }
    free(x);
    return sqrt(error / norm);
}

static struct worker open_worker(unsigned which)
{
    struct worker worker = {open_gpu(which)};
    worker.factor = build_kernel(&worker.gpu, source, "factor");
    worker.solve = build_kernel(&worker.gpu, source, "solve");
    worker.update = build_kernel(&worker.gpu, source, "update");
    FERRY(ferry_link_create(worker.gpu.queue, NULL, &worker.link));
    return worker;
}

static void close_worker(struct worker *worker)
{
    ferry_link_destroy(worker->link);
    CL(clReleaseKernel(worker->factor));
    CL(clReleaseKernel(worker->solve));
    CL(clReleaseKernel(worker->update));
    close_gpu(&worker->gpu);
}

int main(int argc, char **argv)
{
    char *rest = "";
    size_t side = argc > 1 ? strtoul(argv[1], &rest, 10) : DEFAULT_SIDE;
    if (argc > 2 || *rest || side == 0 || side % TILE != 0 || side > LARGEST_SIDE) {
        fprintf(stderr, "usage: tiled_cholesky [SIDE], a multiple of %d up to %d\n", TILE,
                LARGEST_SIDE);
        return 2;
    }
    float *values = allocate(side * side * sizeof *values);
    for (size_t i = 0; i < side * side; i++)
        values[i] = entry(side, i / side, i % side);
    struct worker workers[WORKERS] = {open_worker(0), open_worker(1)};

    ferry_buffer *matrix;
    ferry_buffer_stats stats = {.struct_size = sizeof stats};
    FERRY(ferry_buffer_adopt_shaped(values, &(ferry_shape){sizeof *values, {side, side}},
                                    &(ferry_buffer_params){.name = "matrix"}, &matrix));
    factor(workers, matrix, side / TILE);
    FERRY(ferry_buffer_get_stats(matrix, &stats));
    FERRY(ferry_buffer_destroy(matrix));

    printf("Factored %zu x %zu on %s and %s, with %s\n", side, side, workers[0].gpu.name,
           workers[1].gpu.name, products);
    printf("%" PRIu64 " tiles passed between them, and %" PRIu64 " were evicted\n",
           stats.device_to_device_bytes / (TILE * TILE * sizeof *values), stats.evictions);
    double error = residual(values, side);
    bool right = error < 1e-3;
    printf("The residual is %.1e, which is %s.\n", error, right ? "small enough" : "TOO LARGE");
#ifdef HAVE_CLBLAST
    CL(CLBlastClearCache());
#endif
    for (size_t i = 0; i < WORKERS; i++)
        close_worker(&workers[i]);
    free(values);
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
