#include "check/core/thread.h"

#include "check/report/options.h"

#include <dlfcn.h>
#include <stdatomic.h>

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
