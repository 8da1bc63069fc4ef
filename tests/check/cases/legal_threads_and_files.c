// Under the usual limit of 1,024 descriptors, the program opens 900 files while 64 threads that
// have each made one transfer are still alive.
// kind: none
#include "case.h"
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

enum { THREADS = 64, FILES = 900, LIMIT = 1024 };
static pthread_barrier_t transferred, opened;

static void *transfer(void *mem)
{
    int *host = NOT_NULL(malloc(64 * sizeof *host));
    cl_command_queue own = new_queue(0);
    OK(clEnqueueReadBuffer(own, mem, CL_FALSE, 0, 64 * sizeof *host, host, 0, NULL, NULL));
    OK(clFinish(own));
    VERIFY(host, 64, i);
    OK(clReleaseCommandQueue(own));
    free(host);
    pthread_barrier_wait(&transferred);
    pthread_barrier_wait(&opened);
    return NULL;
}

int main(int argc, char **argv)
{
    OK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LIMIT, LIMIT}));
    start_legal(argc, argv);
    cl_mem mem = counting_buffer(64);
    pthread_t threads[THREADS];
    OK(pthread_barrier_init(&transferred, NULL, THREADS + 1));
    OK(pthread_barrier_init(&opened, NULL, THREADS + 1));
    for (int i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, transfer, mem));

    pthread_barrier_wait(&transferred);
    for (int i = 0; i < FILES; i++)
        EXPECT(open("/dev/null", O_RDONLY) >= 0);
    pthread_barrier_wait(&opened);

    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
    OK(clReleaseMemObject(mem));
    return done();
}
