#include "check/core/lock.h"

#include "check/core/findings.h"

#include <assert.h>
#include <errno.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* A bare futex, since a launch takes it several times, and the C library's mutex was a tenth of
 * what checking one cost. */
enum { FREE, TAKEN, AWAITED, SPINS = 200 };

struct ck_mutex {
    atomic_int state;
} ck_the_lock;

unsigned ck_lock_must_stay;

static _Thread_local volatile bool locked_here;

static bool try_to_take(void)
{
    return atomic_compare_exchange_strong_explicit(&ck_the_lock.state, &(int){FREE}, TAKEN,
                                                   memory_order_acquire, memory_order_relaxed);
}

__attribute__((noinline)) static void call_futex(int operation, int value)
{
    int program_errno = errno;
    syscall(SYS_futex, &ck_the_lock.state, operation, value, NULL);
    errno = program_errno;
}

__attribute__((noinline)) static void wait_and_take(void)
{
    for (unsigned i = 0; i < SPINS; i++) {
        if (atomic_load_explicit(&ck_the_lock.state, memory_order_relaxed) == FREE && try_to_take())
            return;
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
    while (atomic_exchange_explicit(&ck_the_lock.state, AWAITED, memory_order_acquire) != FREE)
        call_futex(FUTEX_WAIT_PRIVATE, AWAITED);
}

CK_ANNOTATE(no_thread_safety_analysis) void ck_lock(void)
{
    assert(!locked_here);
    locked_here = true;
    if (!try_to_take())
        wait_and_take();
}

/* Finding source lines is slow, so it is done outside the lock. */
CK_ANNOTATE(no_thread_safety_analysis) void ck_unlock(void)
{
    assert(locked_here && !ck_lock_must_stay);
    struct ck_draft *drafts = ck_take_drafts();
    if (atomic_exchange_explicit(&ck_the_lock.state, FREE, memory_order_release) == AWAITED)
        call_futex(FUTEX_WAKE_PRIVATE, 1);
    locked_here = false;
    if (drafts)
        ck_report_drafts(drafts);
}

bool ck_is_locked_here(void)
{
    return locked_here;
}

void ck_assert_locked(void)
{
    assert(locked_here);
}

void ck_sleep(uint64_t ns)
{
    assert(!locked_here);
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = (long)ns}, NULL);
}

void ck_sleep_unlocking(uint64_t ns)
{
    ck_unlock();
    ck_sleep(ns);
    ck_lock();
}
