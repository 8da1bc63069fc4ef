#include "check/shim/next.h"
#include "check/shim/signals.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local volatile ck_signal_bits thread_detail;

ck_signal_bits ck_mask_disguise(ck_signal_bits asked)
{
    if (!(asked & CK_WATCHED))
        return asked;
    ck_actions_take_over();
    return (asked & ~CK_WATCHED) | CK_STAND_IN;
}

ck_signal_bits ck_mask_reveal(ck_signal_bits real, ck_signal_bits detail)
{
    if (!(real & CK_STAND_IN))
        return real;
    return (real & ~CK_STAND_IN) | (detail ? detail : CK_DISGUISED);
}

ck_signal_bits ck_mask_detail(void)
{
    return thread_detail;
}

void ck_mask_set_detail(ck_signal_bits detail)
{
    thread_detail = detail & CK_DISGUISED;
}

ck_signal_bits ck_mask_change_real(int how, ck_signal_bits bits)
{
    ck_signal_bits old = 0;
    syscall(SYS_rt_sigprocmask, (long)how, &bits, &old, sizeof bits);
    return old;
}

void ck_mask_adopt(ck_signal_bits inherited_detail)
{
    ck_signal_bits real = ck_mask_change_real(SIG_BLOCK, 0);
    ck_mask_set_detail(real & CK_WATCHED ? real : inherited_detail);
    if (real & CK_WATCHED)
        ck_mask_change_real(SIG_SETMASK, ck_mask_disguise(real));
}

/* The mask that a process starts with means what it says. */
__attribute__((constructor)) static void adopt_first_mask(void)
{
    ck_mask_adopt(thread_detail ? thread_detail : ck_mask_change_real(SIG_BLOCK, 0) & CK_STAND_IN);
}

typedef int (*mask_function)(int how, const sigset_t *set, sigset_t *old);

/* Needs the old mask to know what the stand-in will stand for, and then sets the whole mask. */
static ck_signal_bits combine(int how, ck_signal_bits bits, ck_signal_bits detail)
{
    if (how == SIG_SETMASK)
        return bits;
    ck_signal_bits had = ck_mask_reveal(ck_mask_change_real(SIG_BLOCK, 0), detail);
    return how == SIG_BLOCK ? had | bits : had & ~bits;
}

static int change_mask(mask_function next, int how, const sigset_t *set, sigset_t *old)
{
    ck_signal_bits old_detail = thread_detail;
    sigset_t real;
    if (set && (how == SIG_SETMASK ||
                ((how == SIG_BLOCK || how == SIG_UNBLOCK) && (ck_bits_of(set) & CK_DISGUISED)))) {
        real = *set;
        ck_signal_bits asked = combine(how, ck_bits_of(set), old_detail);
        ck_bits_put(&real, ck_mask_disguise(asked));
        ck_mask_set_detail(asked);
        set = &real;
        how = SIG_SETMASK;
    }
    int result = next(how, set, old);
    if (result == 0 && old)
        ck_bits_put(old, ck_mask_reveal(ck_bits_of(old), old_detail));
    return result;
}

FY_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(sigprocmask), how, set, old);
}

FY_EXPORT int pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return change_mask(NEXT(pthread_sigmask), how, set, old);
}

/* A mask that lasts for the length of one wait, and in the handlers that end it. */
struct wait {
    sigset_t real;
    ck_signal_bits old_detail;
};

static const sigset_t *begin_wait(struct wait *wait, const sigset_t *asked)
{
    wait->old_detail = thread_detail;
    if (!asked || !(ck_bits_of(asked) & CK_DISGUISED))
        return asked;
    wait->real = *asked;
    ck_bits_put(&wait->real, ck_mask_disguise(ck_bits_of(asked)));
    ck_mask_set_detail(ck_bits_of(asked));
    return &wait->real;
}

static int end_wait(const struct wait *wait, int result)
{
    thread_detail = wait->old_detail;
    return result;
}

FY_EXPORT int sigsuspend(const sigset_t *mask)
{
    struct wait wait;
    return end_wait(&wait, NEXT(sigsuspend)(begin_wait(&wait, mask)));
}

FY_EXPORT int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout,
                    const sigset_t *mask)
{
    struct wait wait;
    return end_wait(&wait, NEXT(ppoll)(files, count, timeout, begin_wait(&wait, mask)));
}

FY_EXPORT int pselect(int count, fd_set *reading, fd_set *writing, fd_set *urgent,
                      const struct timespec *timeout, const sigset_t *mask)
{
    struct wait wait;
    return end_wait(
        &wait, NEXT(pselect)(count, reading, writing, urgent, timeout, begin_wait(&wait, mask)));
}

FY_EXPORT int epoll_pwait(int file, struct epoll_event *events, int count, int timeout,
                          const sigset_t *mask)
{
    struct wait wait;
    return end_wait(&wait,
                    NEXT(epoll_pwait)(file, events, count, timeout, begin_wait(&wait, mask)));
}
