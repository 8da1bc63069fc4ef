// One host region backs a CL_MEM_USE_HOST_PTR buffer in each of two contexts, to pass data across.
// kind: host-ptr-aliased
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    cl_context ctx2 = NOT_NULL(clCreateContext(NULL, 1, &dev, NULL, NULL, NULL));
    cl_command_queue q2 = NOT_NULL(clCreateCommandQueueWithProperties(ctx2, dev, NULL, NULL));
    int *host = NOT_NULL(aligned_alloc(PAGE, 2 * BYTES)), six = 6, result[N];
    FILL(host, 2 * N, 0);

    cl_mem_flags flags = CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR;
    cl_mem first = BUFFER(flags, BYTES, host); // BUG
    int *host2 = bug ? host : host + N;
    cl_mem second = NOT_NULL(clCreateBuffer(ctx2, flags, BYTES, host2, NULL));    // BUG
    OK(clEnqueueFillBuffer(q, first, &six, sizeof six, 0, BYTES, 0, NULL, NULL)); // BUG
    OK(clFinish(q));
    if (!bug) {
        int *view = MAP(q, first, CL_MAP_READ, 0, BYTES);
        OK(clEnqueueWriteBuffer(q2, second, CL_TRUE, 0, BYTES, view, 0, NULL, NULL));
        UNMAP(q, first, view);
        OK(clFinish(q));
    }
    OK(clEnqueueReadBuffer(q2, second, CL_TRUE, 0, BYTES, result, 0, NULL, NULL)); // BUG

    VERIFY(result, N, 6);
    OK(clReleaseMemObject(first));
    OK(clReleaseMemObject(second));
    OK(clReleaseCommandQueue(q2));
    OK(clReleaseContext(ctx2));
    free(host);
    return done();
}
