// OpenCL has no buffer of size 0, so an empty list is passed as a placeholder with a count of 0. No
// work-item touches it, so neither its flags nor its contents matter.
// kind: none
#include "case.h"

#define OVER_LIST(body)                                                                            \
    "kernel void k(global int *list, int count, global int *out)"                                  \
    "{ int i = get_global_id(0); " body " }"

static const struct {
    const char *source;
    cl_mem_flags flags;
} launches[] = {
    {OVER_LIST("for (int j = 0; j < count; j++) out[i] += list[j];"), CL_MEM_READ_ONLY},
    {OVER_LIST("for (int j = i; j < count; j += get_global_size(0)) out[j] += list[j];"), 0},
    {OVER_LIST("if (i < count) list[i] = out[i];"), CL_MEM_READ_ONLY},
    {OVER_LIST("if (i < count) out[i] = list[i];"), CL_MEM_WRITE_ONLY},
};

int main(int argc, char **argv)
{
    start_legal(argc, argv);
    cl_mem out = counting_buffer(N);
    int count = 0;

    for (size_t n = 0; n < sizeof launches / sizeof *launches; n++) {
        cl_kernel k = build(launches[n].source);
        cl_mem placeholder = BUFFER(launches[n].flags, sizeof(int), NULL);
        ARG(k, 0, placeholder);
        ARG(k, 1, count);
        ARG(k, 2, out);
        RUN(q, k, N);
        OK(clReleaseMemObject(placeholder));
        OK(clReleaseKernel(k));
    }

    VERIFY_BUFFER(out, N, i);
    OK(clReleaseMemObject(out));
    return done();
}
