/* The program's own use of signals, and the unusual places where it takes steps. */
#include "generator.h"

#include <errno.h>
#include <execinfo.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>

static const int handled[] = {SIGSEGV, SIGTRAP, SIGUSR1, SIGALRM};
static atomic_long alarms;
static _Thread_local char *volatile protected_page;
static _Thread_local volatile sig_atomic_t faults, traps, expects_trap;
static _Thread_local void (*volatile step_for_handler)(void);

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved = errno;
    if (number == SIGALRM) {
        alarms++;
    } else if (number == SIGSEGV && protected_page && info->si_addr == protected_page) {
        faults++;
        mprotect(protected_page, PAGE, PROT_READ | PROT_WRITE);
    } else if (number == SIGTRAP && expects_trap && info->si_code == SI_TKILL) {
        traps++;
    } else if (number == SIGUSR1 && step_for_handler) {
        step_for_handler();
        step_for_handler = NULL;
    } else {
        void *frames[32];
        backtrace_symbols_fd(frames, backtrace(frames, 32), STDERR_FILENO);
        fail("signal %d came unasked, with code %d and address %p", number, info->si_code,
             info->si_addr);
    }
    errno = saved;
}

/* Drivers install handlers as they start and compile, so this comes after both. */
void start_signals(void)
{
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        OK(sigaction(handled[i], &action, NULL));
    struct timeval period = {.tv_usec = driver.delays_signals ? 0 : 1500};
    OK(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL));
}

void stop_signals(void)
{
    OK(setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL));
    REQUIRE(alarms > 0 || driver.delays_signals);
}

static void take_own_fault(void)
{
    char *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(page != MAP_FAILED);
    faults = 0;
    protected_page = page;
    *(volatile char *)page = 1;
    protected_page = NULL;
    REQUIRE(faults == 1);
    OK(munmap(page, PAGE));
}

/* It waits while it is blocked, and then comes once. */
static void take_own_trap(void)
{
    sigset_t trap, before;
    sigemptyset(&trap);
    sigaddset(&trap, SIGTRAP);
    traps = 0;
    expects_trap = true;
    OK(pthread_sigmask(SIG_BLOCK, &trap, &before));
    OK(raise(SIGTRAP));
    touch_everything();
    REQUIRE(traps == 0);
    OK(pthread_sigmask(SIG_SETMASK, &before, NULL));
    REQUIRE(traps == 1);
    expects_trap = false;
}

void take_own_signals(void)
{
    sigset_t mask;
    OK(pthread_sigmask(SIG_BLOCK, NULL, &mask));
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++) {
        struct sigaction action;
        OK(sigaction(handled[i], NULL, &action));
        REQUIRE(action.sa_sigaction == on_signal && !sigismember(&mask, handled[i]));
    }
    take_own_fault();
    if (!driver.delays_signals)
        take_own_trap();
}

void in_signal_handler(void (*step)(void))
{
    me->is_in_handler = true;
    step_for_handler = step;
    OK(raise(SIGUSR1));
    REQUIRE(!step_for_handler);
    me->is_in_handler = false;
}

/* By the system call, which no library can filter. */
void with_signals_blocked(void (*step)(void))
{
    uint64_t standard_signals = (1U << 31) - 1, before, after;
    OK((cl_int)syscall(SYS_rt_sigprocmask, SIG_BLOCK, &standard_signals, &before, sizeof before));
    step();
    OK((cl_int)syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, &after, sizeof before));
    uint64_t unblockable = 1U << (SIGKILL - 1) | 1U << (SIGSTOP - 1);
    if ((after | unblockable) != (before | standard_signals))
        fail("the signal mask became %#llx", (unsigned long long)after);
}

struct errand {
    struct worker *worker;
    void (*step)(void);
};

static void *run_errand(void *data)
{
    const struct errand *errand = data;
    me = errand->worker;
    errand->step();
    return NULL;
}

void on_small_stack(void (*step)(void))
{
    pthread_attr_t attributes;
    pthread_t thread;
    OK(pthread_attr_init(&attributes));
    /* NVIDIA's driver overflows the least stack by itself. */
    OK(pthread_attr_setstacksize(&attributes, (platform_is("NVIDIA") ? 4 : 1) * PTHREAD_STACK_MIN));
    OK(pthread_create(&thread, &attributes, run_errand, &(struct errand){me, step}));
    OK(pthread_join(thread, NULL));
    OK(pthread_attr_destroy(&attributes));
}

static void on_expiry(union sigval errand)
{
    run_errand(errand.sival_ptr);
    sem_post(&me->errand_done);
}

void on_timer_thread(void (*step)(void))
{
    struct errand errand = {me, step};
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &errand};
    event.sigev_notify_function = on_expiry;
    timer_t timer;
    OK(timer_create(CLOCK_MONOTONIC, &event, &timer));
    OK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL));
    take(&me->errand_done, "a timer");
    OK(timer_delete(timer));
}
