// Each frame maps the output buffer again and none unmaps it, so later kernels write mapped memory.
// kind: use-while-mapped
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    cl_kernel k = build(TWICE);
    cl_mem in = BUFFER(CL_MEM_READ_ONLY, BYTES, NULL);
    cl_mem out = BUFFER(CL_MEM_WRITE_ONLY, BYTES, NULL);
    ARG(k, 0, in);
    ARG(k, 1, out);

    for (int frame = 0; frame < 3; frame++) {
        OK(clEnqueueFillBuffer(q, in, &frame, sizeof frame, 0, BYTES, 0, NULL, NULL));
        RUN(q, k, N);                                   // BUG
        int *view = MAP(q, out, CL_MAP_READ, 0, BYTES); // BUG
        VERIFY(view, N, 2 * frame);
        if (!bug)
            UNMAP(q, out, view);
    }

    OK(clFinish(q));
    OK(clReleaseMemObject(in));
    OK(clReleaseMemObject(out)); // BUG
    OK(clReleaseKernel(k));
    return done();
}
