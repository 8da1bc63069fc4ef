#include "check/intercept/calls.h"

#include "check/core/callbacks.h"
#include "check/core/model/blind_spots.h"
#include "check/core/model/validity.h"

#include <stdarg.h>
#include <stdio.h>

CK_LOCKED __attribute__((noinline)) static void tell_of_doubtful(struct ck_object *object,
                                                                 enum ck_kind kind)
{
    const struct ck_callback *callback = ck_this_thread()->callback;
    bool alive = ck_object_is_alive(object);
    bool is_other_kind = object->class->kind != kind;
    bool may_be_reused =
        object->foreign ? is_other_kind : !alive && (ck_blind_spots.objects || is_other_kind);
    if (may_be_reused && (alive || !callback || callback->dying != object->handle))
        ck_object_unlist(object);
    else
        CK_TELL(doubtful_handle_used, (object, kind));
}

void ck_check_handle(const void *handle, enum ck_kind kind)
{
    struct ck_object *object = ck_object_find(handle);
    if (object && (!object->references || object->class->kind != kind))
        tell_of_doubtful(object, kind);
}

/* Ever more rarely, since it looks at everything. */
CK_LOCKED static void check_states(__attribute__((unused)) uint64_t calls)
{
#ifndef NDEBUG
    static uint64_t due;
    if (calls < due)
        return;
    due = calls + 16 + calls / 64;
    ck_model_check();
    CK_TELL(check_state, ());
#endif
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
    CK_TELL_UNLOCKED(call_began, ((uintptr_t)frame));
    ck_lock();
    check_states(ck_count(&ck_tally->calls));
    for (unsigned i = 0; i < CK_CHECKED_HANDLES; i++) {
        if (handles[i].kind)
            ck_check_handle(handles[i].handle, handles[i].kind);
    }
    ck_unlock();
    return outer;
}

void ck_leave(enum ck_runner outer, cl_int status, const struct ck_parameters *given)
{
    struct ck_thread *thread = ck_this_thread();
    if (status != CL_SUCCESS) {
        ck_lock();
        CK_TELL(call_failed, (status, thread->failure, given));
        ck_unlock();
    }
    if (thread->failure)
        ck_free(thread->failure);
    thread->failure = NULL;
    CK_TELL_UNLOCKED(call_ending, ());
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
        CK_TELL(callback_blocks, (thread->callback));
        ck_unlock();
    }
    /* They must be judged before the wait tells the model anything. */
    ck_await_late_callbacks();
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

void *ck_created(const struct ck_class *class, void *handle, const void *parent)
{
    if (handle) {
        ck_lock();
        ck_object_create(class, handle, ck_object_live(parent, CK_KIND_CONTEXT), ck_here());
        ck_unlock();
    }
    return handle;
}
