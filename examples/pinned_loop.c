/* Feeding a kernel from pinned memory, frame after frame.
 *
 * The tempting way is to map one buffer once, and keep writing and launching on that same buffer.
 * That is undefined: no command may use a buffer while it is mapped for writing. The legal way
 * has two objects, pinned host memory and a buffer that is never mapped. Two frames alternate
 * here, so that the host fills one while the other travels. */
#include "example.h"

enum { FRAMES = 32, VALUES = 1 << 21, FRAME_BYTES = VALUES * sizeof(cl_uint), IN_FLIGHT = 2 };

static const char source[] =
    "kernel void accumulate(global const uint *frame, global uint *sums, uint keep)"
    "{ size_t i = get_global_id(0); sums[i] = (keep ? sums[i] : 0) + frame[i]; }";

static cl_uint sample(cl_uint frame, cl_uint i)
{
    return i * (frame + 1) + 7;
}

static void send_frames(const struct gpu *gpu, ferry_link *link, cl_mem sums)
{
    cl_kernel kernel = build_kernel(gpu, source, "accumulate");
    cl_mem input;
    FERRY(ferry_mem_alloc(link, FRAME_BYTES, &input));
    CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &input));
    CL(clSetKernelArg(kernel, 1, sizeof(cl_mem), &sums));
    void *pinned[IN_FLIGHT];
    cl_event sent[IN_FLIGHT];
    for (size_t i = 0; i < IN_FLIGHT; i++)
        FERRY(ferry_host_alloc(link, FRAME_BYTES, &pinned[i]));

    for (cl_uint frame = 0; frame < FRAMES + IN_FLIGHT; frame++) {
        size_t slot = frame % IN_FLIGHT;
        /* The source of a write may change only once that write is known to be complete. */
        if (frame >= IN_FLIGHT) {
            CL(clWaitForEvents(1, &sent[slot]));
            CL(clReleaseEvent(sent[slot]));
        }
        if (frame >= FRAMES)
            continue;
        cl_uint *values = pinned[slot];
        for (cl_uint i = 0; i < VALUES; i++)
            values[i] = sample(frame, i);
        FERRY(ferry_write(link, input, CL_FALSE, 0, FRAME_BYTES, values, 0, NULL, &sent[slot]));
        CL(clSetKernelArg(kernel, 2, sizeof frame, &frame));
        CL(clEnqueueNDRangeKernel(gpu->queue, kernel, 1, NULL, &(size_t){VALUES}, NULL, 0, NULL,
                                  NULL));
        CL(clFlush(gpu->queue));
    }
    printf("%d frames of %d MiB went to %s on the %s path\n", FRAMES, FRAME_BYTES >> 20, gpu->name,
           ferry_path_name(ferry_link_last_path(link)));

    for (size_t i = 0; i < IN_FLIGHT; i++)
        FERRY(ferry_host_free(link, pinned[i]));
    FERRY(ferry_mem_free(link, input, 0, NULL));
    CL(clReleaseKernel(kernel));
}

int main(void)
{
    struct gpu gpu = open_gpu(0);
    ferry_link *link;
    cl_mem sums;
    FERRY(ferry_link_create(gpu.queue, NULL, &link));
    FERRY(ferry_mem_alloc(link, FRAME_BYTES, &sums));
    send_frames(&gpu, link, sums);

    cl_uint *result = allocate(FRAME_BYTES);
    FERRY(ferry_read(link, sums, CL_TRUE, 0, FRAME_BYTES, result, 0, NULL, NULL));
    size_t wrong = 0;
    for (cl_uint i = 0; i < VALUES; i++) {
        cl_uint expected = 0;
        for (cl_uint frame = 0; frame < FRAMES; frame++)
            expected += sample(frame, i);
        wrong += result[i] != expected;
    }
    printf("%zu of %d sums are wrong\n", wrong, VALUES);

    free(result);
    ferry_link_destroy(link);
    close_gpu(&gpu);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
