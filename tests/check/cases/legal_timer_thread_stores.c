// Idle CL_MEM_USE_HOST_PTR memory is refilled by a POSIX timer's thread, which the C library starts
// with its signals blocked, and is then uploaded.
// kind: none
#include "case.h"
#include <semaphore.h>
#include <signal.h>
#include <time.h>

static sem_t refilled;

static void refill(union sigval storage)
{
    FILL((int *)storage.sival_ptr, N, 7);
    sem_post(&refilled);
}

int main(int argc, char **argv)
{
    start_legal(argc, argv);
    int *storage = NOT_NULL(aligned_alloc(PAGE, BYTES));
    FILL(storage, N, i);
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, BYTES, storage);
    cl_kernel k = build(ADD_ONE);
    ARG(k, 0, mem);
    RUN(q, k, N);
    OK(clFinish(q));

    struct sigevent on_expiry = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = storage};
    on_expiry.sigev_notify_function = refill;
    timer_t timer;
    OK(sem_init(&refilled, 0, 0));
    OK(timer_create(CLOCK_MONOTONIC, &on_expiry, &timer));
    OK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL));
    OK(sem_wait(&refilled));
    OK(clEnqueueWriteBuffer(q, mem, CL_TRUE, 0, BYTES, storage, 0, NULL, NULL));

    VERIFY_BUFFER(mem, N, 7);
    OK(clReleaseKernel(k));
    OK(clReleaseMemObject(mem));
    return done();
}
