/* A user event that is not yet set may be waiting for the very call that we are in. So may a
 * callback, through a lock of the program's, while it occupies a thread that the driver needs. */
#include "boost/boost.h"

#include "base/system.h"

#include <stdlib.h>
#include <string.h>

atomic_bool bo_lost_track;
atomic_bool bo_has_finished_early;

static cl_icd_dispatch next;
/* One that failed counts for good, since drivers differ in what becomes of later commands. */
static atomic_long unset_user_events;
/* Those of events and destructors, from when they are set until they have run. */
static atomic_long callbacks;
static _Thread_local unsigned callback_depth;
static _Thread_local bool is_setting_callback;

struct callback {
    fy_event_callback of_event;
    fy_mem_callback of_memory;
    void *user;
    cl_event event;
    cl_int status;
};

/* No queue is closed once this returns, or until the callback has run. */
static void expect_callback(void)
{
    callbacks++;
    bo_await_open_queues();
}

bool bo_is_in_callback(void)
{
    return callback_depth > 0;
}

bool bo_callbacks_may_run(void)
{
    return callbacks > 0 || bo_lost_track;
}

bool bo_may_wait(bool blocking)
{
    return unset_user_events <= 0 && !bo_is_in_callback() && (blocking || !bo_callbacks_may_run());
}

bool bo_may_allocate(const struct bo_access *access, bool except_own)
{
    return !bo_shares_memory || !bo_kernels_may_run(access, except_own);
}

static cl_event CL_API_CALL create_user_event(cl_context context, cl_int *status)
{
    cl_event event = next.clCreateUserEvent(context, status);
    unset_user_events += event != NULL;
    return event;
}

static cl_int CL_API_CALL set_user_event_status(cl_event event, cl_int execution_status)
{
    cl_int status = next.clSetUserEventStatus(event, execution_status);
    unset_user_events -= status == CL_SUCCESS && execution_status == CL_COMPLETE;
    return status;
}

static void deliver(struct callback *callback)
{
    callback_depth++;
    callback->of_event(callback->event, callback->status, callback->user);
    callback_depth--;
    bo_events_release(callback->event);
    free(callback);
    callbacks--;
}

static void *deliver_later(void *callback)
{
    cl_event event = ((struct callback *)callback)->event;
    deliver(callback);
    next.clReleaseEvent(event);
    return NULL;
}

/* A driver may call back inside clSetEventCallback if the command has ended. Left to itself the
 * command might still be running, so the program may have a lock that its callback needs. */
static void CL_CALLBACK on_event(cl_event event, cl_int status, void *argument)
{
    struct callback *callback = argument;
    callback->event = event;
    callback->status = status;
    if (is_setting_callback && bo_has_finished_early && next.clRetainEvent(event) == CL_SUCCESS) {
        pthread_t thread;
        if (fy_thread_start(&thread, "boost-callback", deliver_later, callback))
            pthread_detach(thread);
        else
            deliver_later(callback);
    } else {
        deliver(callback);
    }
}

static cl_int CL_API_CALL set_event_callback(cl_event event, cl_int type,
                                             fy_event_callback function, void *user)
{
    if (!function)
        return next.clSetEventCallback(event, type, function, user);
    struct callback *callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    *callback = (struct callback){.of_event = function, .user = user};
    expect_callback();
    bo_events_retain(event);
    is_setting_callback = true;
    cl_int status = next.clSetEventCallback(event, type, on_event, callback);
    is_setting_callback = false;
    if (status != CL_SUCCESS) {
        bo_events_release(event);
        callbacks--;
        free(callback);
    }
    return status;
}

static void CL_CALLBACK on_destruction(cl_mem memory, void *argument)
{
    struct callback callback = *(struct callback *)argument;
    free(argument);
    callback_depth++;
    callback.of_memory(memory, callback.user);
    callback_depth--;
    callbacks--;
}

static cl_int CL_API_CALL set_destructor(cl_mem memory, fy_mem_callback function, void *user)
{
    if (!function)
        return next.clSetMemObjectDestructorCallback(memory, function, user);
    struct callback *callback = malloc(sizeof *callback);
    if (!callback)
        return CL_OUT_OF_HOST_MEMORY;
    *callback = (struct callback){.of_memory = function, .user = user};
    expect_callback();
    cl_int status = next.clSetMemObjectDestructorCallback(memory, on_destruction, callback);
    if (status != CL_SUCCESS) {
        callbacks--;
        free(callback);
    }
    return status;
}

/* The rarer ways for the program's code to run on a driver's thread are not followed. */
static void lose_track_if(bool condition)
{
    if (condition) {
        bo_lost_track = true;
        bo_await_open_queues();
    }
}

static cl_int CL_API_CALL build_program(cl_program program, cl_uint count,
                                        const cl_device_id *devices, const char *options,
                                        fy_program_callback callback, void *user)
{
    lose_track_if(callback);
    return next.clBuildProgram(program, count, devices, options, callback, user);
}

static cl_int CL_API_CALL compile_program(cl_program program, cl_uint count,
                                          const cl_device_id *devices, const char *options,
                                          cl_uint header_count, const cl_program *headers,
                                          const char **names, fy_program_callback callback,
                                          void *user)
{
    lose_track_if(callback);
    return next.clCompileProgram(program, count, devices, options, header_count, headers, names,
                                 callback, user);
}

static cl_program CL_API_CALL link_program(cl_context context, cl_uint count,
                                           const cl_device_id *devices, const char *options,
                                           cl_uint input_count, const cl_program *inputs,
                                           fy_program_callback callback, void *user, cl_int *status)
{
    lose_track_if(callback);
    return next.clLinkProgram(context, count, devices, options, input_count, inputs, callback, user,
                              status);
}

static cl_int CL_API_CALL set_context_destructor(cl_context context, fy_context_callback callback,
                                                 void *user)
{
    lose_track_if(callback);
    return next.clSetContextDestructorCallback(context, callback, user);
}

static cl_int CL_API_CALL enqueue_svm_free(cl_command_queue queue, cl_uint count, void **pointers,
                                           fy_svm_free_callback callback, void *user,
                                           cl_uint wait_count, const cl_event *waits,
                                           cl_event *event)
{
    lose_track_if(callback);
    return next.clEnqueueSVMFree(queue, count, pointers, callback, user, wait_count, waits, event);
}

static cl_int CL_API_CALL enqueue_native_kernel(cl_command_queue queue, fy_native_function function,
                                                void *arguments, size_t size, cl_uint count,
                                                const cl_mem *objects, const void **places,
                                                cl_uint wait_count, const cl_event *waits,
                                                cl_event *event)
{
    lose_track_if(function);
    return next.clEnqueueNativeKernel(queue, function, arguments, size, count, objects, places,
                                      wait_count, waits, event);
}

/* Calls to an extension's functions bypass the layer. Memory from an extension's allocator may be
 * pinned, or out of the host's reach. */
static void *extension_found(const char *name, void *function)
{
    if (function && name) {
        lose_track_if(strstr(name, "clEnqueue"));
        if (strstr(name, "Alloc"))
            bo_has_unseen_memory = true;
        if (strstr(name, "CreateBuffer"))
            bo_shares_memory = true;
    }
    return function;
}

static void *CL_API_CALL get_extension(const char *name)
{
    return extension_found(name, next.clGetExtensionFunctionAddress(name));
}

static void *CL_API_CALL get_platform_extension(cl_platform_id platform, const char *name)
{
    return extension_found(name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
}

void bo_hook_hazards(cl_icd_dispatch *hooks)
{
    next = *hooks;
    hooks->clCreateUserEvent = create_user_event;
    hooks->clSetUserEventStatus = set_user_event_status;
    hooks->clSetEventCallback = set_event_callback;
    hooks->clSetMemObjectDestructorCallback = set_destructor;
    hooks->clBuildProgram = build_program;
    hooks->clCompileProgram = compile_program;
    hooks->clLinkProgram = link_program;
    hooks->clSetContextDestructorCallback = set_context_destructor;
    hooks->clEnqueueSVMFree = enqueue_svm_free;
    hooks->clEnqueueNativeKernel = enqueue_native_kernel;
    hooks->clGetExtensionFunctionAddress = get_extension;
    hooks->clGetExtensionFunctionAddressForPlatform = get_platform_extension;
}
