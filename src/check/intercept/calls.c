#include "check/intercept/calls.h"

#include "check/intercept/callbacks.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

cl_icd_dispatch ck_driver;

static void check_handle(const void *handle, enum ck_kind kind, bool releases)
{
    const struct ck_thread *thread = ck_this_thread();
    const void *dying = thread->callback ? thread->callback->dying : NULL;
    ck_judge_handle(handle, kind, releases, dying, thread->place);
}

void ck_check_handle(const void *handle, enum ck_kind kind)
{
    check_handle(handle, kind, false);
}

enum ck_runner ck_enter(struct ck_where place, const void *frame,
                        const struct ck_handle handles[CK_CHECKED_HANDLES])
{
    struct ck_thread *thread = ck_this_thread();
    enum ck_runner outer = *thread->runner;
    *thread->runner = CK_DRIVER;
    thread->place = place;
    thread->calls_but_polls++;
    thread->call = CK_NON_BLOCKING_CALL;
    if (thread->calls_but_polls == 1 && ck_is_watching())
        ck_shim->adopt_thread();
    atomic_fetch_add_explicit(&ck_tally->calls, 1, memory_order_relaxed);
    bool releases = strncmp(place.call, "clRelease", strlen("clRelease")) == 0;
    ck_watch_scopes((uintptr_t)frame, place);
    ck_lock();
    for (unsigned i = 0; i < CK_CHECKED_HANDLES; i++) {
        if (handles[i].kind)
            check_handle(handles[i].handle, handles[i].kind, releases);
    }
    ck_unlock();
    return outer;
}

void ck_leave(enum ck_runner outer, cl_int status)
{
    struct ck_thread *thread = ck_this_thread();
    if (status != CL_SUCCESS) {
        ck_lock();
        ck_judge_failure(status, thread->failure, thread->place);
        ck_unlock();
    }
    ck_free(thread->failure);
    thread->failure = NULL;
    /* The driver would have run them by now. */
    if (thread->call == CK_BLOCKING_CALL)
        ck_await_late_callbacks();
    thread->call = CK_NO_CALL;
    *thread->runner = outer;
}

void ck_may_block(void)
{
    struct ck_thread *thread = ck_this_thread();
    thread->call = CK_BLOCKING_CALL;
    if (thread->callback) {
        ck_lock();
        ck_judge_wait_in_callback(thread->place, thread->callback->registered);
        ck_unlock();
    }
}

void ck_explain_failure(const char *format, ...)
{
    struct ck_thread *thread = ck_this_thread();
    enum { BYTES = 160 };
    thread->failure = ck_resize(thread->failure, BYTES);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(thread->failure, BYTES, format, arguments);
    va_end(arguments);
}

void ck_sleep(uint64_t ns)
{
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = (long)ns}, NULL);
}

void ck_pause_unlocked(uint64_t ns)
{
    ck_unlock();
    ck_sleep(ns);
    ck_lock();
}

void *ck_created(const struct ck_class *class, void *handle, const void *parent)
{
    if (handle) {
        ck_lock();
        ck_object_create(class, handle, ck_object_live(parent, CK_KIND_CONTEXT), ck_here());
        ck_unlock();
    }
    return handle;
}
