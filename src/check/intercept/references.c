/* Retaining and releasing, and queries that hand back a handle. A release reaches the model first,
 * since the driver may give the address to another thread before it returns. */
#include "check/intercept/calls.h"

void ck_retain(const void *handle, enum ck_kind kind)
{
    ck_lock();
    struct ck_object *object = ck_object_find(handle);
    if (object && object->class->kind == kind)
        ck_object_retain(object);
    ck_unlock();
}

/* Returns the object with a ck_ref, or NULL. */
CK_LOCKED static struct ck_object *release_unlocking(const void *handle, enum ck_kind kind)
{
    struct ck_object *object = ck_ref(ck_object_live(handle, kind));
    if (object && object->references && !object->foreign) {
        CK_TELL_UNLOCKING(object_releasing_unlocking, (object));
        ck_object_release(object, ck_here());
        if (object->context && !ck_object_is_alive(object->context))
            CK_TELL(context_ended, (object->context));
    }
    if (object && kind == CK_KIND_QUEUE)
        ck_queue_flush((struct ck_queue *)object);
    return object;
}

void ck_release(const void *handle, enum ck_kind kind)
{
    ck_lock();
    ck_unref(release_unlocking(handle, kind));
    ck_unlock();
}

static cl_int CL_API_CALL release_memory(cl_mem handle)
{
    ck_lock();
    struct ck_object *object = release_unlocking(handle, CK_KIND_MEMORY);
    bool was_last = object && !object->references;
    ck_unlock();
    uint64_t began = fy_now_ns();
    cl_int status = ck_driver.clReleaseMemObject(handle);
    uint64_t driver_ns = fy_now_ns() - began;
    ck_lock();
    if (was_last)
        CK_TELL(memory_released, ((struct ck_memory *)object, driver_ns));
    ck_unref(object);
    ck_unlock();
    return status;
}

static cl_int CL_API_CALL retain_memory(cl_mem handle)
{
    ck_retain(handle, CK_KIND_MEMORY);
    return ck_driver.clRetainMemObject(handle);
}

static cl_int lend(cl_int status, cl_uint name, const void *value)
{
    switch (status == CL_SUCCESS && value ? name : 0) {
    case CL_QUEUE_CONTEXT:
    case CL_QUEUE_DEVICE_DEFAULT:
    case CL_MEM_CONTEXT:
    case CL_MEM_ASSOCIATED_MEMOBJECT:
    case CL_IMAGE_BUFFER:
    case CL_SAMPLER_CONTEXT:
    case CL_KERNEL_CONTEXT:
    case CL_KERNEL_PROGRAM:
    case CL_EVENT_COMMAND_QUEUE:
    case CL_EVENT_CONTEXT:
        ck_lend(value);
        break;
    default:
        break;
    }
    return status;
}

void ck_lend(const void *handle_address)
{
    const void *handle;
    memcpy(&handle, handle_address, sizeof handle);
    ck_lock();
    struct ck_object *object = ck_object_find(handle);
    if (object && ck_object_is_alive(object))
        object->lent = true;
    else if (object)
        ck_object_unlist(object);
    ck_unlock();
}

#define COUNTED(type, noun, kind)                                                                  \
    static cl_int CL_API_CALL retain_##noun(type handle)                                           \
    {                                                                                              \
        ck_retain(handle, kind);                                                                   \
        return ck_driver.clRetain##noun(handle);                                                   \
    }                                                                                              \
    static cl_int CL_API_CALL release_##noun(type handle)                                          \
    {                                                                                              \
        ck_release(handle, kind);                                                                  \
        return ck_driver.clRelease##noun(handle);                                                  \
    }
#define QUERIED(type, noun)                                                                        \
    static cl_int CL_API_CALL query_##noun(type handle, cl_uint name, size_t size, void *value,    \
                                           size_t *size_out)                                       \
    {                                                                                              \
        return lend(ck_driver.clGet##noun##Info(handle, name, size, value, size_out), name,        \
                    value);                                                                        \
    }

COUNTED(cl_context, Context, CK_KIND_CONTEXT)
COUNTED(cl_command_queue, CommandQueue, CK_KIND_QUEUE)
COUNTED(cl_sampler, Sampler, CK_KIND_SAMPLER)
COUNTED(cl_program, Program, CK_KIND_PROGRAM)
COUNTED(cl_kernel, Kernel, CK_KIND_KERNEL)
COUNTED(cl_event, Event, CK_KIND_EVENT)
QUERIED(cl_command_queue, CommandQueue)
QUERIED(cl_mem, MemObject)
QUERIED(cl_mem, Image)
QUERIED(cl_sampler, Sampler)
QUERIED(cl_kernel, Kernel)

void ck_hook_references(cl_icd_dispatch *hooks)
{
#define COUNT(noun) (hooks->clRetain##noun = retain_##noun, hooks->clRelease##noun = release_##noun)
    COUNT(Context);
    COUNT(CommandQueue);
    COUNT(Sampler);
    COUNT(Program);
    COUNT(Kernel);
    COUNT(Event);
    hooks->clRetainMemObject = retain_memory;
    hooks->clReleaseMemObject = release_memory;
    hooks->clGetCommandQueueInfo = query_CommandQueue;
    hooks->clGetMemObjectInfo = query_MemObject;
    hooks->clGetImageInfo = query_Image;
    hooks->clGetSamplerInfo = query_Sampler;
    hooks->clGetKernelInfo = query_Kernel;
}
