/* Flushes, waits, user events, status queries and callbacks. */
#include "check/intercept/enqueue.h"

#include "check/core/callbacks.h"
#include "check/core/waits.h"

static cl_int CL_API_CALL flush(cl_command_queue handle)
{
    ck_lock();
    struct ck_queue *queue = ck_object_live(handle, CK_KIND_QUEUE);
    if (queue)
        ck_queue_flush(queue);
    ck_unlock();
    return ck_driver.clFlush(handle);
}

static cl_int CL_API_CALL finish(cl_command_queue handle)
{
    struct ck_clock awaited = {0};
    ck_may_block();
    ck_lock();
    struct ck_queue *queue = ck_object_live(handle, CK_KIND_QUEUE);
    bool may_return_early = queue && queue->quirks.flush_hides_commands;
    if (queue) {
        ck_clock_join(&awaited, &queue->order.all);
        ck_queue_flush(queue);
        CK_TELL_UNLOCKING(before_wait_unlocking, (&awaited));
    }
    ck_unlock();
    cl_event last = NULL;
    if (may_return_early)
        ck_driver.clEnqueueMarkerWithWaitList(handle, 0, NULL, &last);
    cl_int status = ck_driver.clFinish(handle);
    if (last) {
        ck_confirm_end(last);
        ck_driver.clReleaseEvent(last);
    }
    ck_lock();
    ck_learn(&awaited, CK_WAITED);
    ck_clock_free(&awaited);
    ck_unlock();
    return status;
}

CK_LOCKED static void note_failure(struct ck_event *event)
{
    event->failed = true;
    CK_TELL(event_failed, (event));
}

static void find_failures(cl_uint count, const cl_event *handles)
{
    for (cl_uint i = 0; i < count; i++) {
        cl_int state = CL_COMPLETE;
        ck_driver.clGetEventInfo(handles[i], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                 &state, NULL);
        ck_lock();
        struct ck_event *event = ck_object_live(handles[i], CK_KIND_EVENT);
        if (event && state < 0)
            note_failure(event);
        ck_unlock();
    }
}

static cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event *handles)
{
    struct ck_clock awaited = {0};
    ck_may_block();
    ck_lock();
    for (cl_uint i = 0; handles && i < count; i++) {
        ck_check_handle(handles[i], CK_KIND_EVENT);
        const struct ck_event *event = ck_object_live(handles[i], CK_KIND_EVENT);
        if (!event || event->object.foreign)
            ck_clock_add_everything(&awaited);
        else
            ck_clock_join(&awaited, &event->clock);
        if (event && event->queue)
            ck_queue_flush(event->queue);
    }
    CK_TELL_UNLOCKING(before_wait_unlocking, (&awaited));
    ck_unlock();
    cl_int status = ck_driver.clWaitForEvents(count, handles);
    bool failed = status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (failed && handles)
        find_failures(count, handles);
    ck_lock();
    if (status == CL_SUCCESS || failed)
        ck_learn(&awaited, CK_WAITED);
    ck_clock_free(&awaited);
    ck_unlock();
    return status;
}

static void note_poll(cl_event handle, cl_int state)
{
    ck_lock();
    struct ck_event *event = ck_ref(ck_object_live(handle, CK_KIND_EVENT));
    bool known = event && !event->object.foreign;
    if (known)
        CK_TELL_UNLOCKING(event_polled_unlocking, (event, state));
    if (known && state < 0 && !event->failed)
        note_failure(event);
    if (known && state <= CL_COMPLETE)
        ck_learn(&event->clock, CK_POLLED);
    else if (state <= CL_COMPLETE)
        ck_learn_everything();
    ck_unref(event);
    ck_unlock();
}

static cl_int CL_API_CALL query(cl_event handle, cl_event_info name, size_t size, void *value,
                                size_t *size_out)
{
    ck_this_thread()->calls_but_polls--;
    cl_int status = ck_driver.clGetEventInfo(handle, name, size, value, size_out);
    if (status != CL_SUCCESS || !value)
        return status;
    if (name == CL_EVENT_COMMAND_EXECUTION_STATUS)
        note_poll(handle, *(const cl_int *)value);
    else if (name == CL_EVENT_COMMAND_QUEUE || name == CL_EVENT_CONTEXT)
        ck_lend(value);
    return status;
}

static cl_event CL_API_CALL create_user_event(cl_context context, cl_int *status_out)
{
    cl_event handle = ck_driver.clCreateUserEvent(context, status_out);
    if (!handle)
        return NULL;
    ck_lock();
    struct ck_event *event = ck_object_create(&ck_event_class, handle,
                                              ck_object_live(context, CK_KIND_CONTEXT), ck_here());
    event->origin = (struct ck_origin){.place = ck_here()};
    event->is_user_event = true;
    event->clock.gate = ck_gate_create();
    ck_unlock();
    return handle;
}

/* The model goes first, since the commands may end, and be waited for, before the call returns. */
static cl_int CL_API_CALL set_user_event(cl_event handle, cl_int state)
{
    ck_lock();
    struct ck_event *event = ck_object_live(handle, CK_KIND_EVENT);
    if (event && ck_event_is_closed_gate(event) && state <= CL_COMPLETE) {
        event->failed = state < 0;
        ck_admit_ungated(ck_gate_open(event->clock.gate, event->failed), event->failed);
    }
    ck_unlock();
    return ck_driver.clSetUserEventStatus(handle, state);
}

struct event_callback {
    struct ck_callback callback;
    struct ck_event *event;
    cl_int awaited_state;
    fy_event_callback run;
    void *user;
    struct ck_late_callback late;
    cl_event handle;
    cl_int state; /* that the driver gave */
};

static void forget_callback(struct event_callback *callback)
{
    ck_lock();
    if (callback->event)
        ck_object_remove_dependent(&callback->event->object);
    ck_unref(callback->event);
    ck_unlock();
    ck_free(callback);
}

CK_LOCKED static void learn_in_callback(const struct event_callback *callback, cl_int state)
{
    struct ck_event *event = callback->event;
    if (event)
        event->object.lent = true;
    if (callback->awaited_state != CL_COMPLETE)
        return;
    if (!event || event->object.foreign) {
        ck_learn_everything();
        return;
    }
    if (state < 0)
        note_failure(event);
    CK_TELL(event_called_back, (event));
    ck_learn(&event->clock, CK_WAITED);
}

static void run_callback(struct event_callback *callback)
{
    struct ck_callback_frame frame = ck_callback_enter(&callback->callback);
    ck_lock();
    learn_in_callback(callback, callback->state);
    ck_unlock();
    callback->run(callback->handle, callback->state, callback->user);
    ck_callback_leave(frame);
    forget_callback(callback);
}

static void run_late(struct ck_late_callback *late)
{
    struct event_callback *callback = CK_OWNER(late, struct event_callback, late);
    cl_event handle = callback->handle;
    run_callback(callback);
    ck_driver.clReleaseEvent(handle);
}

static void CL_CALLBACK take_callback(cl_event handle, cl_int state, void *data)
{
    struct event_callback *callback = data;
    callback->handle = handle;
    callback->state = state;
    ck_lock();
    bool is_late =
        ck_must_put_off(callback->event && !ck_seen(callback->event->origin.moment, CK_POLLED));
    ck_unlock();
    if (is_late && ck_driver.clRetainEvent(handle) == CL_SUCCESS) {
        callback->late.run = run_late;
        callback->late.has_host_memory = callback->callback.host_side;
        ck_put_off(&callback->late);
        return;
    }
    /* The driver's own threads keep callbacks in order. */
    if (ck_this_thread()->call != CK_NON_BLOCKING_CALL)
        ck_await_late_callbacks();
    run_callback(callback);
}

static cl_int CL_API_CALL set_callback(cl_event handle, cl_int state, fy_event_callback run,
                                       void *user)
{
    if (!run)
        return ck_driver.clSetEventCallback(handle, state, run, user);
    struct event_callback *callback = CK_NEW(struct event_callback);
    ck_lock();
    *callback = (struct event_callback){
        {ck_here()}, ck_ref(ck_object_live(handle, CK_KIND_EVENT)), state, run, user};
    if (callback->event)
        ck_object_add_dependent(&callback->event->object);
    if (callback->event && state == CL_COMPLETE)
        callback->callback.host_side = callback->event->host_sides[0];
    ck_unlock();
    cl_int status = ck_driver.clSetEventCallback(handle, state, take_callback, callback);
    if (status != CL_SUCCESS)
        forget_callback(callback);
    return status;
}

void ck_hook_events(cl_icd_dispatch *hooks)
{
    hooks->clFlush = flush;
    hooks->clFinish = finish;
    hooks->clWaitForEvents = wait_for_events;
    hooks->clGetEventInfo = query;
    hooks->clCreateUserEvent = create_user_event;
    hooks->clSetUserEventStatus = set_user_event;
    hooks->clSetEventCallback = set_callback;
}
