// The output buffer is mapped before the kernel and stays mapped while the kernel writes it.
// kind: use-while-mapped
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    cl_kernel k = build(TWICE);
    int *host = NOT_NULL(aligned_alloc(PAGE, BYTES)), *view = NULL;
    FILL(host, N, 0);
    cl_mem in = counting_buffer(N);
    cl_mem out = BUFFER(CL_MEM_WRITE_ONLY | CL_MEM_USE_HOST_PTR, BYTES, host);
    ARG(k, 0, in);
    ARG(k, 1, out);

    if (bug)
        view = MAP(q, out, CL_MAP_READ, 0, BYTES); // BUG
    RUN(q, k, N);                                  // BUG
    OK(clFinish(q));
    if (!bug)
        view = MAP(q, out, CL_MAP_READ, 0, BYTES);
    VERIFY(view, N, 2 * i);

    UNMAP(q, out, view);
    OK(clFinish(q));
    OK(clReleaseMemObject(in));
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(k));
    free(host);
    return done();
}
