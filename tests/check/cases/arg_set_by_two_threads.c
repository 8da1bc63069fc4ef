// Two threads set arguments on one kernel object and enqueue it without a lock.
// kind: bad-kernel-arg
#include "case.h"
#include <pthread.h>

static cl_kernel k;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void *launch(void *buffer)
{
    cl_mem mem = buffer;
    if (!bug)
        OK(pthread_mutex_lock(&lock));
    ARG(k, 0, mem); // BUG
    RUN(q, k, N);   // BUG
    if (!bug)
        OK(pthread_mutex_unlock(&lock));
    return NULL;
}

int main(int argc, char **argv)
{
    start(argc, argv);
    k = build(ADD_ONE);
    cl_mem mem[2] = {counting_buffer(N), counting_buffer(N)};

    pthread_t thread[2];
    for (int t = 0; t < 2; t++)
        OK(pthread_create(&thread[t], NULL, launch, mem[t]));
    for (int t = 0; t < 2; t++)
        OK(pthread_join(thread[t], NULL));

    for (int t = 0; t < 2; t++) {
        VERIFY_BUFFER(mem[t], N, i + 1);
        OK(clReleaseMemObject(mem[t]));
    }
    OK(clReleaseKernel(k));
    return done();
}
