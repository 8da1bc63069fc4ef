// The address of a pointer variable is passed as host_ptr in place of the array it points to.
// kind: host-too-small
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    enum { COUNT = 64, SIZE = COUNT * sizeof(int) };
    cl_kernel k = build(TWICE);
    int *input = NOT_NULL(malloc(SIZE));
    FILL(input, COUNT, i);

    void *host = bug ? (void *)&input : input;                              // BUG
    cl_mem in = BUFFER(CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, SIZE, host); // BUG
    cl_mem out = BUFFER(CL_MEM_WRITE_ONLY, SIZE, NULL);
    ARG(k, 0, in);
    ARG(k, 1, out);
    RUN(q, k, COUNT);

    VERIFY_BUFFER(out, COUNT, 2 * i);
    OK(clReleaseMemObject(in));
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(k));
    free(input);
    return done();
}
