// Data is copied out of a non-blocking map after a flush, before the map is known to be complete.
// kind: map-not-complete
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    cl_mem mem = counting_buffer(N);
    int result[N];

    cl_event mapped;
    int *view = NOT_NULL(clEnqueueMapBuffer(q, mem, CL_FALSE, CL_MAP_READ, 0, BYTES, // BUG
                                            0, NULL, &mapped, NULL));                // BUG
    OK(bug ? clFlush(q) : clWaitForEvents(1, &mapped));
    memcpy(result, view, BYTES); // BUG
    UNMAP(q, mem, view);
    OK(clFinish(q));

    VERIFY(result, N, i);
    OK(clReleaseEvent(mapped));
    OK(clReleaseMemObject(mem));
    return done();
}
