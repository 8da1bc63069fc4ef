/* Running a kernel on arrays that the program already has.
 *
 * The tempting way is CL_MEM_USE_HOST_PTR with maps here and there. It returns random data when
 * the output is still mapped under the kernel, or a map is read before it completes. Adopting the
 * arrays leaves one rule: touch them only between an acquire and its release. Nothing is copied
 * where the device can work in host memory, and elsewhere only what has changed. */
#include "example.h"

#include <inttypes.h>

enum { VALUES = 1 << 20, BYTES = VALUES * sizeof(cl_int), EDITED = 1000 };

static const char source[] = "kernel void scale(global const int *in, global int *out, int factor)"
                             "{ size_t i = get_global_id(0); out[i] = factor * in[i]; }";

static size_t count_wrong(ferry_buffer *in, ferry_buffer *out, cl_int factor)
{
    ferry_hold inputs;
    ferry_hold outputs;
    FERRY(ferry_buffer_acquire_host(in, FERRY_ACCESS_READ, 0, FERRY_TO_END, &inputs));
    FERRY(ferry_buffer_acquire_host(out, FERRY_ACCESS_READ, 0, FERRY_TO_END, &outputs));
    size_t wrong = 0;
    for (size_t i = 0; i < VALUES; i++)
        wrong += ((cl_int *)outputs.host)[i] != factor * ((cl_int *)inputs.host)[i];
    FERRY(ferry_buffer_release(&inputs, NULL));
    FERRY(ferry_buffer_release(&outputs, NULL));
    return wrong;
}

int main(void)
{
    struct gpu gpu = open_gpu(0);
    cl_kernel scale = build_kernel(&gpu, source, "scale");
    cl_int *input = allocate(BYTES);
    cl_int *output = allocate(BYTES);
    for (cl_int i = 0; i < VALUES; i++)
        input[i] = i + 1;

    /* The kernel uses only ints, so malloc's alignment is enough to work in place. */
    ferry_buffer_params params = {.kernel_alignment_bytes = sizeof(cl_int)};
    ferry_link *link;
    ferry_buffer *in;
    ferry_buffer *out;
    FERRY(ferry_link_create(gpu.queue, NULL, &link));
    FERRY(ferry_buffer_adopt(input, BYTES, &params, &in));
    FERRY(ferry_buffer_adopt(output, BYTES, &params, &out));

    cl_int factor = 3;
    FERRY(FERRY_LAUNCH(link, scale, VALUES, ferry_in(in), ferry_out(out), FERRY_VALUE(factor)));
    size_t wrong = count_wrong(in, out, factor);

    ferry_hold hold;
    FERRY(ferry_buffer_acquire_host(in, FERRY_ACCESS_WRITE, 0, EDITED * sizeof(cl_int), &hold));
    for (size_t i = 0; i < EDITED; i++)
        input[i] = -input[i];
    FERRY(ferry_buffer_release(&hold, NULL));
    FERRY(FERRY_LAUNCH(link, scale, VALUES, ferry_in(in), ferry_out(out), FERRY_VALUE(factor)));
    wrong += count_wrong(in, out, factor);

    uint64_t uploaded;
    FERRY(ferry_buffer_bytes_moved(in, NULL, link, &uploaded));
    printf("two launches on %d bytes of input; %" PRIu64 " were copied to %s\n", BYTES, uploaded,
           gpu.name);
    printf("%zu results are wrong\n", wrong);

    FERRY(ferry_buffer_destroy(in));
    FERRY(ferry_buffer_destroy(out));
    free(input);
    free(output);
    ferry_link_destroy(link);
    CL(clReleaseKernel(scale));
    close_gpu(&gpu);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
