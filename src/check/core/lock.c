#include "check/core/lock.h"

#include "check/core/findings.h"

#include <assert.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

struct ck_mutex {
    pthread_mutex_t mutex;
} ck_the_lock = {PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP};

unsigned ck_lock_must_stay;

static _Thread_local volatile bool locked_here;

CK_ANNOTATE(no_thread_safety_analysis) void ck_lock(void)
{
    assert(!locked_here);
    locked_here = true;
    pthread_mutex_lock(&ck_the_lock.mutex);
}

/* Finding source lines is slow, so it is done outside the lock. */
CK_ANNOTATE(no_thread_safety_analysis) void ck_unlock(void)
{
    assert(locked_here && !ck_lock_must_stay);
    struct ck_draft *drafts = ck_take_drafts();
    pthread_mutex_unlock(&ck_the_lock.mutex);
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
