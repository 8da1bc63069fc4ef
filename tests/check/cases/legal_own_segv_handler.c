// The program takes and repairs a fault with its own SIGSEGV handler while a read is pending.
// kind: none
#include "case.h"
#include <signal.h>
#include <sys/mman.h>

static char *lazy_page;
static volatile sig_atomic_t faults;

static void on_fault(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    if (info->si_addr != lazy_page || faults++ || mprotect(lazy_page, PAGE, PROT_READ | PROT_WRITE))
        _exit(1); // a fault that this program did not cause
}

int main(int argc, char **argv)
{
    start_legal(argc, argv);
    cl_mem mem = counting_buffer(64);
    struct {
        int target[64];
        volatile int neighbour;
    } *s = NOT_NULL(aligned_alloc(PAGE, PAGE));
    cl_event go = NOT_NULL(clCreateUserEvent(ctx, NULL));
    lazy_page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(lazy_page == MAP_FAILED);

    OK(clEnqueueReadBuffer(q, mem, CL_FALSE, 0, sizeof s->target, s->target, 1, &go, NULL));
    struct sigaction mine = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO}, previous;
    OK(sigaction(SIGSEGV, &mine, &previous));
    s->neighbour = 1;
    *(volatile char *)lazy_page = 1;
    s->neighbour += 1;
    OK(sigaction(SIGSEGV, &previous, NULL));
    OK(clSetUserEventStatus(go, CL_COMPLETE));
    OK(clFinish(q));

    VERIFY(s->target, 64, i);
    EXPECT(faults == 1 && s->neighbour == 2);
    OK(munmap(lazy_page, PAGE));
    free(s);
    OK(clReleaseEvent(go));
    OK(clReleaseMemObject(mem));
    return done();
}
