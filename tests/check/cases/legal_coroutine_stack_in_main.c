// While a read into a local array is pending, a coroutine makes a call. Its stack is a local of
// main, so it lies above that array although the array's function has not returned.
// kind: none
#include "case.h"
#include <ucontext.h>

static ucontext_t caller, coroutine;

static void flush(void)
{
    OK(clFlush(q));
}

__attribute__((noinline)) static void fetch(cl_mem mem)
{
    int results[64];
    cl_event fetched;
    OK(clEnqueueReadBuffer(q, mem, CL_FALSE, 0, sizeof results, results, 0, NULL, &fetched));
    OK(swapcontext(&caller, &coroutine));
    OK(clWaitForEvents(1, &fetched));
    VERIFY(results, 64, i);
    OK(clReleaseEvent(fetched));
}

int main(int argc, char **argv)
{
    start_legal(argc, argv);
    char stack[256 << 10];
    cl_mem mem = counting_buffer(64);
    OK(getcontext(&coroutine));
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, flush, 0);

    fetch(mem);

    coroutine.uc_stack.ss_sp = NULL;
    OK(clReleaseMemObject(mem));
    return done();
}
