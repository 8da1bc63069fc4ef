/* Preloaded, this prints the stack of a thread that crashes, so that a script can tell whose code
 * it was. cmocka would jump out of the fault and go on.
 *
 * Signalling a condition variable whose memory has been reused can block for ever instead of
 * crashing. That is made a crash too. */
#include "base/numbers.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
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

enum { SLOTS = 256, STUCK_SECONDS = 10 };

/* A thread, and a count that is odd while it is inside pthread_cond_signal. */
static struct slot {
    pthread_t thread;
    atomic_uint count;
} slots[SLOTS];

static int (*next_cond_signal)(pthread_cond_t *);

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
int pthread_cond_signal(pthread_cond_t *condition)
{
    static atomic_uint threads;
    static _Thread_local struct slot *slot;
    if (!slot)
        slot = &slots[threads++ % SLOTS];
    slot->thread = pthread_self();
    slot->count++;
    int result = next_cond_signal(condition);
    slot->count++;
    return result;
}

static void *abort_stuck_threads(void *unused)
{
    for (unsigned seen[SLOTS] = {0}; sleep(STUCK_SECONDS) == 0;) {
        for (size_t i = 0; i < SLOTS; i++) {
            unsigned count = slots[i].count;
            if (count % 2 && count == seen[i])
                pthread_kill(slots[i].thread, SIGABRT);
            seen[i] = count;
        }
    }
    return unused;
}

static void watch_for_stuck_threads(void)
{
    /* On x86-64 there is an older version too, which dlsym may prefer. */
    void *found = dlvsym(RTLD_NEXT, "pthread_cond_signal", "GLIBC_2.3.2");
    *(void **)&next_cond_signal = found ? found : dlsym(RTLD_NEXT, "pthread_cond_signal");
    sigset_t all;
    sigset_t previous;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_create(&thread, NULL, abort_stuck_threads, NULL);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

__attribute__((constructor)) static void watch(void)
{
    backtrace(&(void *){NULL}, 1); /* loads the unwinder, which a handler could not */
    watch_for_stuck_threads();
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
