// The handle of a pinned buffer is taken for its host memory and made the destination of a read.
// kind: host-too-small
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    enum { PARTS = 16, SIZE = PARTS * sizeof(int) };
    cl_mem partial = counting_buffer(PARTS);

    cl_mem pinned = BUFFER(CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, SIZE, NULL);
    int *host = bug ? (int *)pinned : MAP(q, pinned, CL_MAP_WRITE, 0, SIZE);    // BUG
    OK(clEnqueueReadBuffer(q, partial, CL_TRUE, 0, SIZE, host, 0, NULL, NULL)); // BUG
    VERIFY(host, PARTS, i);

    if (!bug)
        UNMAP(q, pinned, host);
    OK(clReleaseMemObject(pinned));
    OK(clReleaseMemObject(partial));
    return done();
}
