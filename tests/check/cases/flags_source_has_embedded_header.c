// A kernel that needs an embedded header to compile stores to a buffer made CL_MEM_READ_ONLY.
// kind: access-flags
#include "case.h"

static cl_program program_of(const char *text)
{
    return NOT_NULL(clCreateProgramWithSource(ctx, 1, &text, NULL, NULL));
}

int main(int argc, char **argv)
{
    start(argc, argv);
    const char *name = "seven.h";
    cl_program header = program_of("#define SEVEN 7\n");
    cl_program unit = program_of("#include \"seven.h\"\n"
                                 "kernel void k(global int *a) { a[get_global_id(0)] = SEVEN; }\n");
    OK(clCompileProgram(unit, 1, &dev, "", 1, &header, &name, NULL, NULL));
    cl_program program = NOT_NULL(clLinkProgram(ctx, 1, &dev, "", 1, &unit, NULL, NULL, NULL));
    cl_kernel k = NOT_NULL(clCreateKernel(program, "k", NULL));

    cl_mem mem = BUFFER(bug ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY, BYTES, NULL);
    ARG(k, 0, mem);
    RUN(q, k, N); // BUG

    VERIFY_BUFFER(mem, N, 7);
    OK(clReleaseMemObject(mem));
    OK(clReleaseKernel(k));
    OK(clReleaseProgram(program));
    OK(clReleaseProgram(unit));
    OK(clReleaseProgram(header));
    return done();
}
