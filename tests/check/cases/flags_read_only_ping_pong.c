// Input and output swap roles on each step, so a kernel writes the buffer made CL_MEM_READ_ONLY.
// kind: access-flags
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    cl_kernel k = build(TWICE);
    int seed[N];
    FILL(seed, N, i);
    cl_mem_flags access = bug ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    cl_mem mem[2];
    mem[0] = BUFFER(access | CL_MEM_COPY_HOST_PTR, BYTES, seed); // BUG
    mem[1] = BUFFER(CL_MEM_READ_WRITE, BYTES, NULL);

    for (int step = 0; step < 2; step++) {
        ARG(k, 0, mem[step % 2]);
        ARG(k, 1, mem[1 - step % 2]); // BUG
        RUN(q, k, N);                 // BUG
    }

    VERIFY_BUFFER(mem[0], N, 4 * i);
    OK(clReleaseMemObject(mem[0]));
    OK(clReleaseMemObject(mem[1]));
    OK(clReleaseKernel(k));
    return done();
}
