// A buffer is released between clSetKernelArg and the enqueue, but kernels do not retain arguments.
// kind: bad-kernel-arg
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    cl_kernel k = build(TWICE);
    cl_mem in = counting_buffer(N), out = BUFFER(CL_MEM_WRITE_ONLY, BYTES, NULL);
    ARG(k, 0, in);
    ARG(k, 1, out);

    if (bug)
        OK(clReleaseMemObject(in)); // BUG
    RUN(q, k, N);                   // BUG
    if (!bug)
        OK(clReleaseMemObject(in));

    VERIFY_BUFFER(out, N, 2 * i);
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(k));
    return done();
}
