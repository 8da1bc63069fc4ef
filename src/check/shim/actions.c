#include "check/shim/listener.h"
#include "check/shim/next.h"
#include "check/shim/signals.h"
#include "check/shim/threads.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* glibc has these, but does not declare them with _GNU_SOURCE. */
FY_EXPORT int __sigaction(int number, const struct sigaction *action, struct sigaction *old);
FY_EXPORT sighandler_t bsd_signal(int number, sighandler_t handler);

/* We define sigset and sigignore, and name them to find libc's. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { PERF_TRAP_CODE = 6 }; /* TRAP_PERF, which only the kernel's headers have */

static const int watched[] = {SIGSEGV, SIGTRAP};

/* The lock guards `asked`, and is held only with every signal blocked. */
static atomic_flag lock = ATOMIC_FLAG_INIT;
static struct sigaction asked[2];
static atomic_bool taken_over;
/* A driver may have put its own in front, which passes faults on. */
static atomic_bool program_has_handler;

/* A child of vfork shares these variables but not the kernel's handlers, so it must leave them. */
static _Atomic pid_t owner;

/* The detail of each other signal's sa_mask. */
static _Atomic ck_signal_bits handler_details[NSIG];

static bool is_watched(int number)
{
    return number == SIGSEGV || number == SIGTRAP;
}

static struct sigaction *asked_for(int number)
{
    return &asked[number == SIGTRAP];
}

static bool owns_memory(void)
{
    return owner == 0 || owner == getpid();
}

static ck_signal_bits acquire(void)
{
    ck_signal_bits mask = ck_mask_change_real(SIG_SETMASK, ~(ck_signal_bits)0);
    while (atomic_flag_test_and_set(&lock))
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000}, NULL);
    return mask;
}

static void release(ck_signal_bits mask)
{
    atomic_flag_clear(&lock);
    ck_mask_change_real(SIG_SETMASK, mask);
}

static bool is_function(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* The signal stays blocked until our handler returns. */
static void send_again(int number, siginfo_t *info, bool to_this_thread)
{
    ck_mask_change_real(SIG_BLOCK, CK_BIT(number));
    /* Only the caller's own thread id may keep the sender's details. It also names the process. */
    long thread = syscall(SYS_gettid);
    if (to_this_thread)
        syscall(SYS_rt_tgsigqueueinfo, (long)getpid(), thread, (long)number, info);
    else
        syscall(SYS_rt_sigqueueinfo, thread, (long)number, info);
}

/* Dies on return, so that a core dump shows the place of the fault. */
static void die(int number, siginfo_t *info, ucontext_t *context)
{
    NEXT(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigdelset(&context->uc_sigmask, number);
    send_again(number, info, true);
}

/* Blocks it in earnest, so that sigwait, signalfd and other threads find it as they would have. */
static void leave_pending(int number, siginfo_t *info, ucontext_t *context)
{
    sigaddset(&context->uc_sigmask, number);
    send_again(number, info, info->si_code == SI_TKILL || info->si_code > 0);
}

static struct sigaction take_action(int number)
{
    ck_signal_bits mask = acquire();
    struct sigaction action = *asked_for(number);
    if (is_function(&action) && (action.sa_flags & SA_RESETHAND) && owns_memory())
        asked_for(number)->sa_handler = SIG_DFL;
    release(mask);
    return action;
}

static void call_handler(const struct sigaction *action, ck_signal_bits blocked, int number,
                         siginfo_t *info, void *context)
{
    int saved_errno = errno;
    ck_signal_bits old_detail = ck_mask_detail();
    ck_signal_bits added =
        ck_bits_of(&action->sa_mask) | (action->sa_flags & SA_NODEFER ? 0 : CK_BIT(number));
    if (blocked & CK_DISGUISED) {
        /* The stand-in is in use, and siglongjmp could not undo a change of its detail. So this
         * one handler runs with its own signal blocked in earnest. */
        ck_mask_change_real(SIG_SETMASK, ck_mask_disguise(blocked) | (added & ~blocked));
    } else {
        ck_mask_set_detail(added);
        ck_mask_change_real(SIG_SETMASK, ck_mask_disguise(blocked | added));
    }
    errno = saved_errno;
    /* The kernel passes all three arguments whatever the flags, and some handlers rely on it. */
    action->sa_sigaction(number, info, context);
    ck_mask_set_detail(old_detail);
}

static void on_signal(int number, siginfo_t *info, void *untyped_context)
{
    if (ck_tell_signal(number, info, untyped_context))
        return;
    int saved_errno = errno;
    ucontext_t *context = untyped_context;
    /* In sigsuspend the context has the mask from before the wait, so ask for the present one. */
    ck_signal_bits blocked =
        (ck_bits_of(&context->uc_sigmask) & ~CK_DISGUISED) |
        ck_mask_reveal(ck_mask_change_real(SIG_BLOCK, 0) & CK_DISGUISED, ck_mask_detail());
    /* The kernel lets nobody block or ignore the fault of an instruction. */
    bool forced = info->si_code > 0 && !(number == SIGTRAP && info->si_code == PERF_TRAP_CODE);

    /* Without a detail the stand-in may come from a mask that we never saw: no cause to kill. */
    if ((blocked & CK_BIT(number)) && (!forced || ck_mask_detail())) {
        (forced ? die : leave_pending)(number, info, context);
        errno = saved_errno;
        return;
    }
    struct sigaction action = take_action(number);
    errno = saved_errno;
    if (is_function(&action))
        call_handler(&action, blocked, number, info, context);
    else if (forced || action.sa_handler == SIG_DFL)
        die(number, info, context);
}

/* No handler of the program interrupts the listener, but the listener may itself fault. */
static int install(int number)
{
    const struct sigaction *action = asked_for(number);
    int mirrored = is_function(action) ? action->sa_flags & (SA_ONSTACK | SA_RESTART) : SA_RESTART;
    struct sigaction ours = {.sa_sigaction = on_signal,
                             .sa_flags = SA_SIGINFO | SA_NODEFER | mirrored};
    sigfillset(&ours.sa_mask);
    ck_bits_put(&ours.sa_mask, ck_bits_of(&ours.sa_mask) & ~CK_DISGUISED);
    return NEXT(sigaction)(number, &ours, NULL);
}

void ck_actions_take_over(void)
{
    if (taken_over || !owns_memory())
        return;
    ck_signal_bits mask = acquire();
    for (size_t i = 0; i < 2 && !taken_over; i++) {
        NEXT(sigaction)(watched[i], NULL, asked_for(watched[i]));
        install(watched[i]);
    }
    taken_over = true;
    release(mask);
}

static int change_watched(int number, const struct sigaction *action, struct sigaction *old)
{
    /* The program's memory may fault, so it is touched only outside the lock. */
    struct sigaction wanted = action ? *action : (struct sigaction){0};
    struct sigaction had = {0};
    ck_bits_put(&wanted.sa_mask,
                ck_bits_of(&wanted.sa_mask) & ~(CK_BIT(SIGKILL) | CK_BIT(SIGSTOP)));
    ck_signal_bits mask = acquire();
    bool ours = taken_over && owns_memory();
    int result = NEXT(sigaction)(number, action && !ours ? &wanted : NULL, &had);
    if (had.sa_sigaction == on_signal)
        had = *asked_for(number);
    if (action && number == SIGSEGV && *ck_thread_runner() == CK_PROGRAM && owns_memory())
        program_has_handler = is_function(&wanted);
    if (action && ours) {
        /* Code that went around us may be putting back the handler that it found. */
        if (wanted.sa_sigaction != on_signal)
            *asked_for(number) = wanted;
        result = install(number);
    }
    release(mask);
    if (result == 0 && old)
        *old = had;
    return result;
}

bool ck_program_handles_faults(void)
{
    ck_signal_bits mask = acquire();
    bool handles = program_has_handler && is_function(asked_for(SIGSEGV));
    release(mask);
    return handles;
}

static int change_other(int number, const struct sigaction *action, struct sigaction *old)
{
    ck_signal_bits old_detail = handler_details[number];
    ck_signal_bits mask = action ? ck_bits_of(&action->sa_mask) : 0;
    struct sigaction real;
    if (mask & CK_DISGUISED) {
        /* Nobody sets the detail when this handler starts, so the stand-in would be taken for
         * SIGSEGV. A handler that leaves that one open is likely to need it. */
        real = *action;
        ck_bits_put(&real.sa_mask,
                    mask & CK_BIT(SIGSEGV) ? ck_mask_disguise(mask) : mask & ~CK_DISGUISED);
        action = &real;
    }
    int result = NEXT(sigaction)(number, action, old);
    if (result != 0)
        return result;
    if (action && (mask & CK_DISGUISED) != old_detail && owns_memory())
        handler_details[number] = mask & CK_DISGUISED;
    if (old && old_detail)
        ck_bits_put(&old->sa_mask, (ck_bits_of(&old->sa_mask) & ~CK_STAND_IN) | old_detail);
    return 0;
}

static int change_action(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number <= 0 || number >= NSIG)
        return NEXT(sigaction)(number, action, old);
    return (is_watched(number) ? change_watched : change_other)(number, action, old);
}

FY_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return change_action(number, action, old);
}

int __sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    return change_action(number, action, old);
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags)
{
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
    if (flags & SA_RESTART)
        ck_bits_put(&action.sa_mask, CK_BIT(number)); /* as glibc's signal does */
    struct sigaction old;
    return change_watched(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

/* For a function of libc that is about to replace the signal's sa_mask behind our back. */
static int forget_detail(int number)
{
    if (number > 0 && number < NSIG && handler_details[number] && owns_memory())
        handler_details[number] = 0;
    return number;
}

#define WRAP_SIGNAL(name, flags)                                                                   \
    FY_EXPORT sighandler_t name(int number, sighandler_t handler)                                  \
    {                                                                                              \
        return is_watched(number) ? set_handler(number, handler, (int)(flags))                     \
                                  : NEXT(name)(forget_detail(number), handler);                    \
    }

WRAP_SIGNAL(signal, SA_RESTART)
WRAP_SIGNAL(bsd_signal, SA_RESTART)
WRAP_SIGNAL(ssignal, SA_RESTART)
WRAP_SIGNAL(sysv_signal, SA_RESETHAND | SA_NODEFER)
WRAP_SIGNAL(__sysv_signal, SA_RESETHAND | SA_NODEFER)

FY_EXPORT sighandler_t sigset(int number, sighandler_t handler)
{
    if (!is_watched(number))
        return NEXT(sigset)(handler == SIG_HOLD ? number : forget_detail(number), handler);
    struct sigaction old = {.sa_handler = SIG_ERR};
    if (handler == SIG_HOLD)
        change_watched(number, NULL, &old);
    else
        old.sa_handler = set_handler(number, handler, 0);
    sigset_t only = {{CK_BIT(number)}};
    sigset_t had;
    if (old.sa_handler == SIG_ERR ||
        sigprocmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &had) != 0)
        return SIG_ERR;
    return sigismember(&had, number) ? SIG_HOLD : old.sa_handler;
}

FY_EXPORT int sigignore(int number)
{
    if (!is_watched(number))
        return NEXT(sigignore)(forget_detail(number));
    return set_handler(number, SIG_IGN, 0) == SIG_ERR ? -1 : 0;
}

ck_signal_bits ck_actions_expose_ignored(void)
{
    if (!taken_over)
        return 0;
    ck_signal_bits exposed = 0;
    ck_signal_bits mask = acquire();
    for (size_t i = 0; i < 2; i++) {
        struct sigaction real;
        if (asked[i].sa_handler == SIG_IGN && NEXT(sigaction)(watched[i], NULL, &real) == 0 &&
            real.sa_sigaction == on_signal && NEXT(sigaction)(watched[i], &asked[i], NULL) == 0)
            exposed |= CK_BIT(watched[i]);
    }
    release(mask);
    return exposed;
}

void ck_actions_cover(ck_signal_bits exposed)
{
    if (!exposed)
        return;
    ck_signal_bits mask = acquire();
    for (size_t i = 0; i < 2; i++)
        if (exposed & CK_BIT(watched[i]))
            install(watched[i]);
    release(mask);
}

static void after_fork(void)
{
    atomic_flag_clear(&lock);
    owner = getpid();
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    owner = getpid();
    pthread_atfork(NULL, NULL, after_fork);
}
