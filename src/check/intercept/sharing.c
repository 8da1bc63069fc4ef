/* Objects of OpenGL and EGL, and pipes. Their handles are followed, and their contents are not. */
#include "check/intercept/enqueue.h"

static cl_mem CL_API_CALL from_gl_buffer(cl_context context, cl_mem_flags flags, cl_GLuint buffer,
                                         cl_int *status_out)
{
    return ck_opaque_memory_created(
        ck_driver.clCreateFromGLBuffer(context, flags, buffer, status_out), context);
}

static cl_mem CL_API_CALL from_gl_renderbuffer(cl_context context, cl_mem_flags flags,
                                               cl_GLuint buffer, cl_int *status_out)
{
    return ck_opaque_memory_created(
        ck_driver.clCreateFromGLRenderbuffer(context, flags, buffer, status_out), context);
}

#define FROM_TEXTURE(name)                                                                         \
    static cl_mem CL_API_CALL hook_##name(cl_context context, cl_mem_flags flags,                  \
                                          cl_GLenum target, cl_GLint level, cl_GLuint texture,     \
                                          cl_int *status_out)                                      \
    {                                                                                              \
        return ck_opaque_memory_created(                                                           \
            ck_driver.name(context, flags, target, level, texture, status_out), context);          \
    }

FROM_TEXTURE(clCreateFromGLTexture)
FROM_TEXTURE(clCreateFromGLTexture2D)
FROM_TEXTURE(clCreateFromGLTexture3D)

static cl_mem CL_API_CALL from_egl_image(cl_context context, CLeglDisplayKHR display,
                                         CLeglImageKHR image, cl_mem_flags flags,
                                         const cl_egl_image_properties_khr *properties,
                                         cl_int *status_out)
{
    return ck_opaque_memory_created(
        ck_driver.clCreateFromEGLImageKHR(context, display, image, flags, properties, status_out),
        context);
}

static cl_mem CL_API_CALL create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_size,
                                      cl_uint packets, const cl_pipe_properties *properties,
                                      cl_int *status_out)
{
    return ck_opaque_memory_created(
        ck_driver.clCreatePipe(context, flags, packet_size, packets, properties, status_out),
        context);
}

static cl_event foreign_event(cl_event handle)
{
    ck_lock();
    struct ck_object *previous = ck_object_find(handle);
    if (previous)
        ck_object_unlist(previous);
    ck_unlock();
    return handle;
}

static cl_event CL_API_CALL from_gl_sync(cl_context context, cl_GLsync sync, cl_int *status_out)
{
    return foreign_event(ck_driver.clCreateEventFromGLsyncKHR(context, sync, status_out));
}

static cl_event CL_API_CALL from_egl_sync(cl_context context, CLeglSyncKHR sync,
                                          CLeglDisplayKHR display, cl_int *status_out)
{
    return foreign_event(ck_driver.clCreateEventFromEGLSyncKHR(context, sync, display, status_out));
}

void ck_start_handover(struct ck_enqueue *handover, cl_command_queue queue, bool gives_back,
                       CK_WAITS)
{
    ck_lock_and_open_enqueue(handover, CK_ACTION_OTHER, queue, false, wait_count, waits, event);
    /* Once objects are back with the other interface, waiting there waits for OpenCL too. */
    handover->command.reveals_progress = gives_back;
    ck_enqueue_start_and_unlock(handover);
}

#define HANDOVER(name, gives_back)                                                                 \
    static cl_int CL_API_CALL hook_##name(cl_command_queue queue, cl_uint count,                   \
                                          const cl_mem *objects, CK_WAITS)                         \
    {                                                                                              \
        struct ck_enqueue handover;                                                                \
        ck_start_handover(&handover, queue, gives_back, wait_count, waits, event);                 \
        return ck_enqueue_finish(&handover,                                                        \
                                 ck_driver.name(queue, count, objects, wait_count, waits, event)); \
    }

HANDOVER(clEnqueueAcquireGLObjects, false)
HANDOVER(clEnqueueReleaseGLObjects, true)
HANDOVER(clEnqueueAcquireEGLObjectsKHR, false)
HANDOVER(clEnqueueReleaseEGLObjectsKHR, true)

void ck_hook_sharing(cl_icd_dispatch *hooks)
{
    hooks->clCreateFromGLBuffer = from_gl_buffer;
    hooks->clCreateFromGLRenderbuffer = from_gl_renderbuffer;
    hooks->clCreateFromGLTexture = hook_clCreateFromGLTexture;
    hooks->clCreateFromGLTexture2D = hook_clCreateFromGLTexture2D;
    hooks->clCreateFromGLTexture3D = hook_clCreateFromGLTexture3D;
    hooks->clCreateFromEGLImageKHR = from_egl_image;
    hooks->clCreatePipe = create_pipe;
    hooks->clCreateEventFromGLsyncKHR = from_gl_sync;
    hooks->clCreateEventFromEGLSyncKHR = from_egl_sync;
    hooks->clEnqueueAcquireGLObjects = hook_clEnqueueAcquireGLObjects;
    hooks->clEnqueueReleaseGLObjects = hook_clEnqueueReleaseGLObjects;
    hooks->clEnqueueAcquireEGLObjectsKHR = hook_clEnqueueAcquireEGLObjectsKHR;
    hooks->clEnqueueReleaseEGLObjectsKHR = hook_clEnqueueReleaseEGLObjectsKHR;
}
