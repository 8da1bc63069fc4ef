#include "check/intercept/calls.h"

#include <stdarg.h>
#include <stdio.h>

cl_icd_dispatch ck_driver;

static atomic_uint running_callbacks;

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
    thread->failure[0] = '\0';
    atomic_fetch_add_explicit(&ck_tally->calls, 1, memory_order_relaxed);
    bool releases = strncmp(place.call, "clRelease", strlen("clRelease")) == 0;
    ck_lock();
    ck_watch_scopes((uintptr_t)frame, place);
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
        ck_judge_failure(status, thread->failure[0] ? thread->failure : NULL, thread->place);
        ck_unlock();
    }
    *thread->runner = outer;
}

void ck_may_block(void)
{
    const struct ck_thread *thread = ck_this_thread();
    if (thread->callback) {
        ck_lock();
        ck_judge_wait_in_callback(thread->place, thread->callback->registered);
        ck_unlock();
    }
}

void ck_explain_failure(const char *format, ...)
{
    struct ck_thread *thread = ck_this_thread();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(thread->failure, sizeof thread->failure, format, arguments);
    va_end(arguments);
}

void ck_pause_unlocked(uint64_t ns)
{
    ck_unlock();
    nanosleep(&(struct timespec){.tv_nsec = (long)ns}, NULL);
    ck_lock();
}

struct ck_callback_frame ck_callback_enter(const struct ck_callback *callback)
{
    struct ck_thread *thread = ck_this_thread();
    struct ck_callback_frame frame = {thread->callback, thread->place, *thread->runner};
    running_callbacks++;
    thread->callback = callback;
    thread->place = callback->registered;
    *thread->runner = CK_PROGRAM;
    return frame;
}

void ck_callback_leave(struct ck_callback_frame frame)
{
    struct ck_thread *thread = ck_this_thread();
    thread->callback = frame.outer;
    thread->place = frame.place;
    *thread->runner = frame.runner;
    running_callbacks--;
}

bool ck_some_callback_runs(void)
{
    return running_callbacks > 0;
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
