/* WRONG ON PURPOSE, for `clferry check` to find: a buffer is mapped once to get pinned memory, and
 * then written and given to a kernel while it is still mapped. It gives the right answer on most
 * drivers. ../pinned_loop.c shows the legal way. */
#include "../example.h"

enum { FRAMES = 4, VALUES = 1024, BYTES = VALUES * sizeof(cl_int) };

static const char source[] = "kernel void twice(global const int *frame, global int *result)"
                             "{ result[get_global_id(0)] = 2 * frame[get_global_id(0)]; }";

int main(void)
{
    struct gpu gpu = open_gpu(0);
    cl_kernel kernel = build_kernel(&gpu, source, "twice");
    cl_mem frame = clCreateBuffer(gpu.context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL, NULL);
    cl_mem result = clCreateBuffer(gpu.context, CL_MEM_WRITE_ONLY, BYTES, NULL, NULL);
    CL(clSetKernelArg(kernel, 0, sizeof(cl_mem), &frame));
    CL(clSetKernelArg(kernel, 1, sizeof(cl_mem), &result));
    cl_int status;
    cl_int *pinned = clEnqueueMapBuffer(gpu.queue, frame, CL_TRUE, CL_MAP_WRITE, 0, BYTES, 0, NULL,
                                        NULL, &status);
    CL(status);

    int wrong = 0;
    for (int number = 0; number < FRAMES; number++) {
        cl_int doubled[VALUES];
        for (int i = 0; i < VALUES; i++)
            pinned[i] = number + i;
        CL(clEnqueueWriteBuffer(gpu.queue, frame, CL_FALSE, 0, BYTES, pinned, 0, NULL, NULL));
        CL(clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &(size_t){VALUES}, NULL, 0, NULL,
                                  NULL));
        CL(clEnqueueReadBuffer(gpu.queue, result, CL_TRUE, 0, BYTES, doubled, 0, NULL, NULL));
        for (int i = 0; i < VALUES; i++)
            wrong += doubled[i] != 2 * (number + i);
    }
    printf("%d wrong values on %s\n", wrong, gpu.name);

    CL(clEnqueueUnmapMemObject(gpu.queue, frame, pinned, 0, NULL, NULL));
    CL(clReleaseMemObject(frame));
    CL(clReleaseMemObject(result));
    CL(clReleaseKernel(kernel));
    close_gpu(&gpu);
    return wrong != 0;
}
