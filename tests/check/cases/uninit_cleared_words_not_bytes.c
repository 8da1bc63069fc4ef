// A clearing helper wants bytes but gets words, so three quarters of the sums are never cleared.
// kind: uninitialised-read
#include "case.h"

static const char *CLEAR = "kernel void k(global int *a, int words)\n"
                           "{\n"
                           "    int step = get_global_size(0);\n"
                           "    for (int i = get_global_id(0); i < words; i += step)\n"
                           "        a[i] = 0;\n"
                           "}\n";

static void clear(cl_kernel k, cl_mem mem, int bytes)
{
    int words = bytes / 4;
    ARG(k, 0, mem);
    ARG(k, 1, words);
    RUN(q, k, 128);
}

int main(int argc, char **argv)
{
    start(argc, argv);
    cl_kernel clearer = build(CLEAR), add = build(ADD_ONE);
    cl_mem sums = BUFFER(CL_MEM_READ_WRITE, BYTES, NULL); // BUG
    ARG(add, 0, sums);

    for (int step = 0; step < 2; step++) {
        clear(clearer, sums, bug ? N : BYTES); // BUG
        RUN(q, add, N);                        // BUG
    }

    VERIFY_BUFFER(sums, N, 1);
    OK(clReleaseMemObject(sums));
    OK(clReleaseKernel(clearer));
    OK(clReleaseKernel(add));
    return done();
}
