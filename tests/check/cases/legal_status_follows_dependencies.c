// A command never reads as started while one that it waits for reads as unfinished.
// kind: none
#include "case.h"

int main(int argc, char **argv)
{
    start_legal(argc, argv);
    cl_kernel k = build(ADD_ONE);
    cl_mem mem = counting_buffer(N);
    int *host = NOT_NULL(malloc(BYTES));
    cl_event computed, fetched;
    ARG(k, 0, mem);

    RUN_EV(q, k, N, 0, NULL, &computed);
    OK(clEnqueueReadBuffer(q, mem, CL_FALSE, 0, BYTES, host, 1, &computed, &fetched));
    // A status only moves forward, so the later command must be asked first.
    if (status_of(fetched) <= CL_RUNNING)
        EXPECT(status_of(computed) == CL_COMPLETE);
    OK(clWaitForEvents(1, &fetched));

    VERIFY(host, N, i + 1);
    free(host);
    OK(clReleaseEvent(fetched));
    OK(clReleaseEvent(computed));
    OK(clReleaseMemObject(mem));
    OK(clReleaseKernel(k));
    return done();
}
