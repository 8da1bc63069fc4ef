// The host uses the bytes on both sides of a stack array that a pending read is going to fill.
// kind: none
#include "case.h"

int main(int argc, char **argv)
{
    start_legal(argc, argv);
    cl_mem mem = counting_buffer(16);
    _Alignas(128) struct {
        volatile int before;
        int target[16];
        volatile int after;
    } s = {0};
    cl_event go = NOT_NULL(clCreateUserEvent(ctx, NULL));

    OK(clEnqueueReadBuffer(q, mem, CL_FALSE, 0, sizeof s.target, s.target, 1, &go, NULL));
    for (int n = 0; n < 1000; n++) {
        s.before += 1;
        s.after += 2;
        if (n == 500)
            OK(clSetUserEventStatus(go, CL_COMPLETE));
    }
    OK(clFinish(q));

    VERIFY(s.target, 16, i);
    EXPECT(s.before == 1000 && s.after == 2000);
    OK(clReleaseEvent(go));
    OK(clReleaseMemObject(mem));
    return done();
}
