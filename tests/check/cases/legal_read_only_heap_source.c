// The program tracks stores to a heap block by making it read-only, before OpenCL starts. The block
// is then the source of a non-blocking write, and the next store must still fault.
// kind: none
#include "case.h"
#include <signal.h>
#include <sys/mman.h>

static int *tracked;
static volatile sig_atomic_t faults;

static void mark_dirty(int number)
{
    (void)number;
    faults++;
    mprotect(tracked, BYTES, PROT_READ | PROT_WRITE);
}

int main(int argc, char **argv)
{
    tracked = NOT_NULL(aligned_alloc(PAGE, BYTES));
    FILL(tracked, N, i);
    OK(mprotect(tracked, BYTES, PROT_READ));
    start_legal(argc, argv);
    cl_mem mem = BUFFER(0, BYTES, NULL);

    OK(clEnqueueWriteBuffer(q, mem, CL_FALSE, 0, BYTES, tracked, 0, NULL, NULL));
    OK(clFinish(q));
    OK(sigaction(SIGSEGV, &(struct sigaction){.sa_handler = mark_dirty}, NULL));
    *(volatile int *)tracked = 1;

    EXPECT(faults == 1);
    VERIFY_BUFFER(mem, N, i);
    OK(clReleaseMemObject(mem));
    return done();
}
