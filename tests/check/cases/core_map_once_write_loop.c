// A buffer is mapped once, then written from its own mapping and given to kernels in a loop.
// kind: use-while-mapped
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    cl_kernel k = build(TWICE);
    cl_mem out = BUFFER(CL_MEM_WRITE_ONLY, BYTES, NULL);
    // The legal form keeps one buffer mapped as staging memory and gives the kernel a second one.
    cl_mem pinned = BUFFER(CL_MEM_READ_ONLY | CL_MEM_ALLOC_HOST_PTR, BYTES, NULL);
    cl_mem in = bug ? pinned : BUFFER(CL_MEM_READ_ONLY, BYTES, NULL);
    int *staging = MAP(q, pinned, CL_MAP_READ | CL_MAP_WRITE, 0, BYTES); // BUG
    ARG(k, 0, in);
    ARG(k, 1, out);

    for (int round = 0; round < 3; round++) {
        FILL(staging, N, round + i);
        OK(clEnqueueWriteBuffer(q, in, CL_FALSE, 0, BYTES, staging, 0, NULL, NULL)); // BUG
        RUN(q, k, N);                                                                // BUG
        VERIFY_BUFFER(out, N, 2 * (round + i));
    }

    UNMAP(q, pinned, staging);
    OK(clFinish(q));
    if (in != pinned)
        OK(clReleaseMemObject(in));
    OK(clReleaseMemObject(pinned));
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(k));
    return done();
}
