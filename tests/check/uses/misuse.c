/* Calls that fail, and mistakes whose wording run.sh looks at. */
#include "common.h"

int main(void)
{
    open_device();
    cl_kernel k = build(ADD_ONE);
    cl_mem buffer = BUFFER(CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, BYTES, NULL);
    ARG(k, 0, buffer);

    EXPECT(!clCreateBuffer(ctx, 0, 0, NULL, NULL));
    EXPECT(clFlush(NULL));
    EXPECT(clSetKernelArg(k, 5, sizeof buffer, &buffer));
    EXPECT(clGetDeviceInfo(dev, CL_DEVICE_NAME, 1, (char[1]){0}, NULL));
    EXPECT(
        clEnqueueNDRangeKernel(q, k, 2, NULL, (size_t[]){100, 4}, (size_t[]){7, 1}, 0, NULL, NULL));

    volatile int *mapped = NOT_NULL(
        clEnqueueMapBuffer(q, buffer, CL_TRUE, CL_MAP_WRITE, 0, BYTES / 2, 0, NULL, NULL, NULL));
    mapped[N / 2] = 1;
    OK(clEnqueueUnmapMemObject(q, buffer, (void *)mapped, 0, NULL, NULL));
    OK(clFinish(q));
    return verdict();
}
