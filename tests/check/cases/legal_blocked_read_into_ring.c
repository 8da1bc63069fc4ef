// A thread is already waiting in read() for one slot of a CL_MEM_USE_HOST_PTR ring when the other
// slot is uploaded.
// kind: none
#include "case.h"
#include <pthread.h>

enum { SLOT = 16 << 20 };
static const char frame[] = "frame";
static int pipe_ends[2];

static void *receive(void *target)
{
    EXPECT(read(pipe_ends[0], target, sizeof frame) == sizeof frame);
    return NULL;
}

int main(int argc, char **argv)
{
    start_legal(argc, argv);
    char *ring = NOT_NULL(aligned_alloc(PAGE, 2 * SLOT)), *target = ring + SLOT + PAGE;
    memset(ring, 1, 2 * SLOT);
    cl_mem mem = BUFFER(CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR, 2 * SLOT, ring);
    pthread_t receiver;
    OK(pipe(pipe_ends));
    OK(pthread_create(&receiver, NULL, receive, target));
    other_work();

    OK(clEnqueueWriteBuffer(q, mem, CL_TRUE, 0, SLOT, ring, 0, NULL, NULL));
    OK(clFinish(q));
    EXPECT(write(pipe_ends[1], frame, sizeof frame) == sizeof frame);
    OK(pthread_join(receiver, NULL));
    OK(clEnqueueWriteBuffer(q, mem, CL_TRUE, SLOT, SLOT, ring + SLOT, 0, NULL, NULL));

    EXPECT(memcmp(target, frame, sizeof frame) == 0);
    OK(clReleaseMemObject(mem));
    return done();
}
