/* Ripples on a pond: the wave equation on a grid that is split between two contexts.
 *
 * Each context computes half of the rows, and reads one row of the other's half. There is no code
 * for that halo exchange. A launch says which rows it reads and writes, and the library moves
 * those that are stale. The arithmetic is in integers, so the CPU's result must match exactly.
 *
 * usage: stencil [PICTURE.ppm] */
#include "example.h"

#include <inttypes.h>
#include <string.h>

enum { SIDE = 512, STEPS = 300, HALVES = 2, ROW_BYTES = SIDE * sizeof(cl_int) };
enum { GRID_BYTES = SIDE * ROW_BYTES, DROP_RADIUS = 7, DROP_HEIGHT = 1 << 22 };

/* Replaces the heights of the step before last with those of the next. The shore stays level. */
#define NEXT_HEIGHT(now, before, i, side)                                                          \
    (((now)[(i)-1] + (now)[(i) + 1] + (now)[(i) - (side)] + (now)[(i) + (side)]) / 2 - (before)[i])

#define QUOTE(text) #text
#define EXPANDED(text) QUOTE(text)

static const char source[] =
    "kernel void ripple(global const int *now, global int *before, int side) {"
    "    int i = get_global_id(1) * side + get_global_id(0);"
    "    before[i] = " EXPANDED(NEXT_HEIGHT(now, before, i, side)) ";"
                                                                   "}";

struct half {
    struct gpu gpu;
    ferry_link *link;
    cl_kernel kernel;
    size_t first_row, rows;
};

static cl_int *new_pond(void)
{
    static const int drops[][2] = {{150, 200}, {340, 290}, {270, 420}};
    cl_int *heights = allocate(GRID_BYTES);
    for (size_t drop = 0; drop < sizeof drops / sizeof drops[0]; drop++) {
        for (int y = -DROP_RADIUS; y <= DROP_RADIUS; y++) {
            for (int x = -DROP_RADIUS; x <= DROP_RADIUS; x++) {
                int inside = DROP_RADIUS * DROP_RADIUS - x * x - y * y;
                if (inside > 0)
                    heights[(drops[drop][1] + y) * SIDE + drops[drop][0] + x] =
                        DROP_HEIGHT / (DROP_RADIUS * DROP_RADIUS * DROP_RADIUS * DROP_RADIUS) *
                        inside * inside;
            }
        }
    }
    return heights;
}

static void step_on_device(const struct half *half, ferry_buffer *now, ferry_buffer *before)
{
    cl_int side = SIDE;
    size_t offset = half->first_row * ROW_BYTES;
    size_t bytes = half->rows * ROW_BYTES;
    ferry_ndrange range = {.global = {SIDE - 2, half->rows}, .offset = {1, half->first_row}};
    ferry_arg args[] = {
        ferry_part(ferry_in(now), offset - ROW_BYTES, bytes + 2 * ROW_BYTES),
        ferry_part(ferry_inout(before), offset, bytes),
        FERRY_VALUE(side),
    };
    FERRY(ferry_launch(half->link, half->kernel, &range, 3, args, NULL));
}

static void step_on_cpu(const cl_int *now, cl_int *before)
{
    for (int y = 1; y < SIDE - 1; y++) {
        for (int i = y * SIDE + 1; i < (y + 1) * SIDE - 1; i++)
            before[i] = NEXT_HEIGHT(now, before, i, SIDE);
    }
}

static bool write_picture(const char *name, const cl_int *heights)
{
    FILE *file = fopen(name, "wb");
    if (!file)
        return false;
    fprintf(file, "P6\n%d %d\n255\n", SIDE, SIDE);
    for (int i = 0; i < SIDE * SIDE; i++) {
        int light = 128 + heights[i] / (DROP_HEIGHT >> 11);
        light = light < 0 ? 0 : (light > 255 ? 255 : light);
        fprintf(file, "%c%c%c", light * light / 255, light, 96 + light * 5 / 8);
    }
    bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

static void run_on_devices(cl_int *grids[2])
{
    struct half halves[HALVES];
    ferry_buffer *buffers[2];
    for (unsigned i = 0; i < HALVES; i++) {
        halves[i] = (struct half){open_gpu(i), .first_row = i ? SIDE / 2 : 1, .rows = SIDE / 2 - 1};
        halves[i].kernel = build_kernel(&halves[i].gpu, source, "ripple");
        FERRY(ferry_link_create(halves[i].gpu.queue, NULL, &halves[i].link));
        FERRY(ferry_buffer_adopt(grids[i], GRID_BYTES, NULL, &buffers[i]));
    }
    for (size_t step = 0; step < STEPS; step++) {
        /* Fetching both halos first lets the two halves compute at the same time. */
        for (size_t i = 0; i < HALVES; i++)
            FERRY(ferry_buffer_prefetch(buffers[step % 2], halves[i].link,
                                        (halves[i].first_row - 1) * ROW_BYTES,
                                        (halves[i].rows + 2) * ROW_BYTES));
        for (size_t i = 0; i < HALVES; i++)
            step_on_device(&halves[i], buffers[step % 2], buffers[1 - step % 2]);
    }

    uint64_t exchanged = 0;
    for (size_t i = 0; i < 2; i++) {
        ferry_buffer_stats stats = {.struct_size = sizeof stats};
        FERRY(ferry_buffer_get_stats(buffers[i], &stats));
        exchanged += stats.device_to_device_bytes;
        FERRY(ferry_buffer_destroy(buffers[i]));
    }
    printf("%d steps on %s and %s, which exchanged %" PRIu64 " rows\n", STEPS, halves[0].gpu.name,
           halves[1].gpu.name, exchanged / ROW_BYTES);
    for (size_t i = 0; i < HALVES; i++) {
        ferry_link_destroy(halves[i].link);
        CL(clReleaseKernel(halves[i].kernel));
        close_gpu(&halves[i].gpu);
    }
}

int main(int argc, char **argv)
{
    const char *picture = argc > 1 ? argv[1] : "stencil.ppm";
    cl_int *grids[] = {new_pond(), new_pond()};
    cl_int *on_cpu[] = {new_pond(), new_pond()};
    run_on_devices(grids);
    for (size_t step = 0; step < STEPS; step++)
        step_on_cpu(on_cpu[step % 2], on_cpu[1 - step % 2]);

    bool right = memcmp(grids[STEPS % 2], on_cpu[STEPS % 2], GRID_BYTES) == 0;
    puts(right ? "The CPU's result agrees." : "The CPU's result DIFFERS.");
    bool written = write_picture(picture, grids[STEPS % 2]);
    if (written)
        printf("Wrote %s\n", picture);
    else
        perror(picture);
    for (size_t i = 0; i < 2; i++) {
        free(grids[i]);
        free(on_cpu[i]);
    }
    return right && written ? EXIT_SUCCESS : EXIT_FAILURE;
}
