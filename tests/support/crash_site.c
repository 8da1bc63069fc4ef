/* Preloaded, this prints the stack of a thread that crashes, so that a script can tell whose code
 * it was. cmocka would jump out of the fault and go on. */
#include "base/numbers.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <string.h>

static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGABRT};

static void print_stack(int number)
{
    static const char title[] = "crash site:\n";
    void *frames[64];
    if (write(STDERR_FILENO, title, sizeof title - 1) > 0)
        backtrace_symbols_fd(frames, backtrace(frames, FY_COUNT(frames)), STDERR_FILENO);
    raise(number);
}

__attribute__((constructor)) static void watch(void)
{
    backtrace(&(void *){NULL}, 1); /* loads the unwinder, which a handler could not */
    struct sigaction action = {.sa_handler = print_stack, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < FY_COUNT(faults); i++)
        sigaction(faults[i], &action, NULL);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
sighandler_t signal(int number, sighandler_t handler)
{
    Dl_info caller;
    if (dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "cmocka"))
        return SIG_DFL;
    return ssignal(number, handler);
}
