// System calls and printf use heap memory on the same page as the target of a pending read.
// kind: none
#include "case.h"

int main(int argc, char **argv)
{
    start_legal(argc, argv);
    cl_mem mem = counting_buffer(64);
    struct {
        char sent[32];
        int target[64];
        char received[32];
    } * s;
    s = NOT_NULL(aligned_alloc(PAGE, PAGE));
    cl_event go = NOT_NULL(clCreateUserEvent(ctx, NULL));
    int ends[2];
    OK(pipe(ends));

    OK(clEnqueueReadBuffer(q, mem, CL_FALSE, 0, sizeof s->target, s->target, 1, &go, NULL));
    ssize_t length = snprintf(s->sent, sizeof s->sent, "waiting for %d values", 64) + 1;
    EXPECT(write(ends[1], s->sent, length) == length);
    OK(close(ends[1]));
    bool echoed = read(ends[0], s->received, sizeof s->received) == length;
    EXPECT(echoed && !strcmp(s->received, s->sent) && printf("[%s]\n", s->received) > 0);
    OK(clSetUserEventStatus(go, CL_COMPLETE));
    OK(clFinish(q));

    VERIFY(s->target, 64, i);
    OK(close(ends[0]));
    free(s);
    OK(clReleaseEvent(go));
    OK(clReleaseMemObject(mem));
    return done();
}
