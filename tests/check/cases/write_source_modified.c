// The host updates its own copy of a value while a non-blocking write has yet to upload it.
// kind: access-in-flight
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    cl_kernel k = build(ADD_ONE);
    cl_mem mem = BUFFER(CL_MEM_READ_WRITE, sizeof(int), NULL);
    int *mirror = NOT_NULL(calloc(1, sizeof(int)));

    cl_bool blocking = !bug;
    OK(clEnqueueWriteBuffer(q, mem, blocking, 0, sizeof(int), mirror, 0, NULL, NULL)); // BUG
    *mirror += 1;                                                                      // BUG
    ARG(k, 0, mem);
    RUN(q, k, 1);

    VERIFY_BUFFER(mem, 1, *mirror);
    free(mirror);
    OK(clReleaseMemObject(mem));
    OK(clReleaseKernel(k));
    return done();
}
