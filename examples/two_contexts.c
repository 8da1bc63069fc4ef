/* One array, changed in turn by devices of two contexts, perhaps of two platforms.
 *
 * The tempting way is a CL_MEM_USE_HOST_PTR buffer in each context over the same host memory. That
 * is undefined, and stale wherever a driver keeps its own copy. Here the library carries the bytes
 * across, and the host waits only once, for the result. With a single device, both contexts are
 * on it. */
#include "example.h"

#include <inttypes.h>

enum { VALUES = 1 << 20, ROUNDS = 10, SIDES = 2 };

static const char source[] =
    "kernel void mix_in(global uint *values, uint salt)"
    "{ size_t i = get_global_id(0); values[i] = 3 * values[i] + i + salt; }";

static size_t count_wrong(ferry_buffer *buffer)
{
    ferry_hold hold;
    FERRY(ferry_buffer_acquire_host(buffer, FERRY_ACCESS_READ, 0, FERRY_TO_END, &hold));
    const cl_uint *values = hold.host;
    size_t wrong = 0;
    for (cl_uint i = 0; i < VALUES; i++) {
        cl_uint expected = 0;
        for (cl_uint round = 0; round < ROUNDS; round++)
            expected = 3 * expected + i + round;
        wrong += values[i] != expected;
    }
    FERRY(ferry_buffer_release(&hold, NULL));
    return wrong;
}

int main(void)
{
    struct gpu gpus[SIDES];
    cl_kernel kernels[SIDES];
    ferry_link *links[SIDES];
    for (unsigned side = 0; side < SIDES; side++) {
        gpus[side] = open_gpu(side);
        kernels[side] = build_kernel(&gpus[side], source, "mix_in");
        FERRY(ferry_link_create(gpus[side].queue, NULL, &links[side]));
    }
    ferry_buffer *buffer;
    FERRY(ferry_buffer_create(VALUES * sizeof(cl_uint), NULL, &buffer));

    for (cl_uint round = 0; round < ROUNDS; round++)
        FERRY(FERRY_LAUNCH(links[round % SIDES], kernels[round % SIDES], VALUES,
                           ferry_inout(buffer), FERRY_VALUE(round)));
    size_t wrong = count_wrong(buffer);

    for (unsigned side = 0; side < SIDES; side++) {
        uint64_t bytes;
        FERRY(ferry_buffer_bytes_moved(buffer, links[side], links[1 - side], &bytes));
        printf("%" PRIu64 " bytes went from %s to %s\n", bytes, gpus[side].name,
               gpus[1 - side].name);
    }
    printf("%zu of %d values are wrong\n", wrong, VALUES);

    FERRY(ferry_buffer_destroy(buffer));
    for (unsigned side = 0; side < SIDES; side++) {
        ferry_link_destroy(links[side]);
        CL(clReleaseKernel(kernels[side]));
        close_gpu(&gpus[side]);
    }
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
