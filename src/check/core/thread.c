#include "check/core/thread.h"

#include "check/report/options.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

const struct ck_shim *ck_shim;
_Thread_local struct ck_thread ck_thread;

static bool is_forked_child;

void ck_thread_start(void)
{
    static _Atomic unsigned threads;
    ck_thread.number = ++threads;
    ck_thread.runner = ck_shim ? ck_shim->runner() : &ck_thread.own_runner;
}

CK_GIVES_UP_LOCK static void note_fork_and_unlock(void)
{
    is_forked_child = true;
    ck_unlock();
}

void ck_threads_open(void)
{
    pthread_atfork(ck_lock, ck_unlock, note_fork_and_unlock);
    if (ck_options.watch)
        ck_shim = dlsym(RTLD_DEFAULT, CK_SHIM_SYMBOL);
    dlerror();
}

bool ck_is_forked_child(void)
{
    return is_forked_child;
}

bool ck_start_thread(void *(*run)(void *), void *argument, size_t stack_bytes)
{
    enum { MASK_BYTES = _NSIG / 8 };
    sigset_t all;
    sigset_t old;
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    if (stack_bytes)
        pthread_attr_setstacksize(&attributes, stack_bytes);
    sigfillset(&all);
    /* Not through the shim, which would take the mask for the program's wish. */
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &old, MASK_BYTES);
    bool started = pthread_create(&thread, &attributes, run, argument) == 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &old, NULL, MASK_BYTES);
    pthread_attr_destroy(&attributes);
    return started;
}
