/* Creating buffers and images. */
#include "check/intercept/calls.h"

#include "check/core/callbacks.h"
#include "check/core/model/contents.h"
#include "check/core/model/images.h"
#include "check/intercept/extensions.h"

/* With these, vendors take host_ptr for a descriptor, or share the memory with other devices. */
#define VENDOR_IMPORT_FLAGS ((cl_mem_flags)7 << 29)
#define ACCESS_FLAGS (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY)
#define HOST_ACCESS_FLAGS (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY)

static void measure_image(struct ck_memory_request *request)
{
    struct fy_region bytes;
    struct ck_image_layout *layout = &request->image;
    if (request->desc && ck_image_layout_of(request->format, request->desc, layout) &&
        ck_image_bytes(layout, NULL, layout->size, layout->row_pitch, layout->slice_pitch, &bytes))
        request->size = fy_region_span(&bytes);
    else
        request->is_opaque = true;
}

void ck_memory_requested(struct ck_memory_request *request)
{
    if (request->format)
        measure_image(request);
    request->is_opaque |= (request->flags & VENDOR_IMPORT_FLAGS) != 0;
    ck_lock();
    CK_TELL_UNLOCKING(memory_requested_unlocking, (request));
    ck_unlock();
    *ck_this_thread()->runner = CK_DRIVER_ALLOCATING;
    request->driver_ns = fy_now_ns();
}

static cl_mem_flags inherit(cl_mem_flags flags, const struct ck_memory *parent)
{
    flags |= flags & ACCESS_FLAGS ? 0 : parent->flags & ACCESS_FLAGS;
    return flags | (flags & HOST_ACCESS_FLAGS ? 0 : parent->flags & HOST_ACCESS_FLAGS);
}

CK_LOCKED static struct ck_memory *create_within(enum ck_memory_type type, cl_mem handle,
                                                 struct ck_memory *parent, struct fy_span within,
                                                 cl_mem_flags flags)
{
    size_t begin = parent->view.extent.begin;
    if (parent->view.type == CK_OPAQUE || parent->view.type == CK_IMAGE)
        type = CK_OPAQUE;
    /* What is written through a view that is not judged must not count as never written. */
    if (type == CK_OPAQUE)
        ck_mark_set(parent->root, parent->view.extent);
    return ck_memory_create(type, handle, &parent->object,
                            (struct fy_span){begin + within.begin, begin + within.end},
                            inherit(flags, parent), ck_here());
}

CK_LOCKED static struct ck_memory *create(const struct ck_memory_request *request, cl_mem handle)
{
    enum ck_memory_type type = request->format ? CK_IMAGE : CK_BUFFER;
    type = request->is_opaque ? CK_OPAQUE : type;
    struct fy_span extent = {0, request->size};
    struct ck_object *context = ck_object_live(request->context, CK_KIND_CONTEXT);
    if (request->desc && request->desc->buffer) {
        struct ck_memory *parent = ck_object_live(request->desc->buffer, CK_KIND_MEMORY);
        if (parent)
            return create_within(type, handle, parent, extent, request->flags);
        type = CK_OPAQUE;
    }
    uintptr_t host = request->flags & CL_MEM_USE_HOST_PTR ? (uintptr_t)request->host : 0;
    struct ck_svm *svm = host && type == CK_BUFFER ? ck_live_svm_at(host) : NULL;
    if (!svm || svm->memory->object.context != context || host + extent.end > svm->range.end)
        return ck_memory_create(type, handle, context, extent, request->flags, ck_here());
    size_t offset = host - svm->range.begin;
    return create_within(type, handle, svm->memory, (struct fy_span){offset, offset + extent.end},
                         request->flags);
}

CK_LOCKED static void record(struct ck_memory_request *request, cl_mem handle)
{
    struct ck_memory *memory = create(request, handle);
    memory->image = request->image;
    if (request->host && memory->view.type != CK_OPAQUE) {
        if (request->flags & CL_MEM_USE_HOST_PTR)
            memory->wrapper = memory;
        if (memory->root == memory) {
            ck_spans_add(&memory->defined, memory->view.extent, CK_ROUND_UP);
            memory->host = memory->wrapper ? (uintptr_t)request->host : 0;
        }
    }
    CK_TELL(memory_created, (memory, request));
}

cl_mem ck_memory_created(struct ck_memory_request *request, cl_mem handle)
{
    request->driver_ns = request->driver_ns ? fy_now_ns() - request->driver_ns : 0;
    *ck_this_thread()->runner = CK_DRIVER;
    ck_lock();
    if (handle)
        record(request, handle);
    ck_states_free(&request->states);
    ck_unlock();
    return handle;
}

cl_mem ck_opaque_memory_created(cl_mem handle, cl_context context)
{
    return ck_memory_created(&(struct ck_memory_request){context, .is_opaque = true}, handle);
}

static cl_mem CL_API_CALL create_buffer(cl_context context, cl_mem_flags flags, size_t size,
                                        void *host, cl_int *status_out)
{
    struct ck_memory_request request = {context, flags, host, size};
    ck_memory_requested(&request);
    return ck_memory_created(&request,
                             ck_driver.clCreateBuffer(context, flags, size, host, status_out));
}

static cl_mem CL_API_CALL create_buffer_with_properties(cl_context context,
                                                        const cl_mem_properties *properties,
                                                        cl_mem_flags flags, size_t size, void *host,
                                                        cl_int *status_out)
{
    struct ck_memory_request request = {context, flags, host, size,
                                        .is_opaque = !ck_properties_are_modelled(properties)};
    ck_memory_requested(&request);
    cl_mem handle =
        ck_driver.clCreateBufferWithProperties(context, properties, flags, size, host, status_out);
    return ck_note_device_addresses(ck_memory_created(&request, handle), properties);
}

static cl_mem CL_API_CALL create_sub_buffer(cl_mem buffer, cl_mem_flags flags,
                                            cl_buffer_create_type type, const void *info,
                                            cl_int *status_out)
{
    cl_mem handle = ck_driver.clCreateSubBuffer(buffer, flags, type, info, status_out);
    if (!handle)
        return NULL;
    const cl_buffer_region *region = info;
    ck_lock();
    struct ck_memory *parent = ck_object_live(buffer, CK_KIND_MEMORY);
    if (parent && type == CL_BUFFER_CREATE_TYPE_REGION)
        create_within(CK_SUB_BUFFER, handle, parent,
                      (struct fy_span){region->origin, region->origin + region->size}, flags);
    else
        ck_memory_create(CK_OPAQUE, handle, parent ? &parent->object : NULL, (struct fy_span){0, 0},
                         flags, ck_here());
    ck_unlock();
    return handle;
}

static cl_mem CL_API_CALL create_image(cl_context context, cl_mem_flags flags,
                                       const cl_image_format *format, const cl_image_desc *desc,
                                       void *host, cl_int *status_out)
{
    struct ck_memory_request request = {context, flags, host, 0, format, desc};
    ck_memory_requested(&request);
    return ck_memory_created(
        &request, ck_driver.clCreateImage(context, flags, format, desc, host, status_out));
}

static cl_mem CL_API_CALL create_image_with_properties(
    cl_context context, const cl_mem_properties *properties, cl_mem_flags flags,
    const cl_image_format *format, const cl_image_desc *desc, void *host, cl_int *status_out)
{
    struct ck_memory_request request = {
        context, flags, host, 0, format, desc, properties && *properties};
    ck_memory_requested(&request);
    return ck_memory_created(&request,
                             ck_driver.clCreateImageWithProperties(context, properties, flags,
                                                                   format, desc, host, status_out));
}

static cl_mem CL_API_CALL create_image_2d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t row_pitch, void *host,
                                          cl_int *status_out)
{
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, width, height, .image_row_pitch = row_pitch};
    struct ck_memory_request request = {context, flags, host, 0, format, &desc};
    ck_memory_requested(&request);
    return ck_memory_created(&request,
                             ck_driver.clCreateImage2D(context, flags, format, width, height,
                                                       row_pitch, host, status_out));
}

static cl_mem CL_API_CALL create_image_3d(cl_context context, cl_mem_flags flags,
                                          const cl_image_format *format, size_t width,
                                          size_t height, size_t depth, size_t row_pitch,
                                          size_t slice_pitch, void *host, cl_int *status_out)
{
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch};
    struct ck_memory_request request = {context, flags, host, 0, format, &desc};
    ck_memory_requested(&request);
    return ck_memory_created(&request,
                             ck_driver.clCreateImage3D(context, flags, format, width, height, depth,
                                                       row_pitch, slice_pitch, host, status_out));
}

struct destructor {
    struct ck_callback callback;
    struct ck_memory *memory;
    struct ck_late_callback late;
    fy_mem_callback run;
    void *user;
};

static void forget_destructor(struct destructor *destructor)
{
    ck_lock();
    ck_unref(destructor->memory);
    ck_unlock();
    ck_free(destructor);
}

static void run_destructor(struct ck_late_callback *late)
{
    struct destructor *destructor = CK_OWNER(late, struct destructor, late);
    cl_mem handle = (cl_mem)destructor->callback.dying;
    struct ck_callback_frame frame = ck_callback_enter(&destructor->callback);
    ck_lock();
    if (destructor->memory) {
        ck_memory_deleted(destructor->memory);
        CK_TELL(memory_deleted, (destructor->memory));
    }
    ck_unlock();
    destructor->run(handle, destructor->user);
    ck_callback_leave(frame);
    forget_destructor(destructor);
}

static void CL_CALLBACK take_deletion(cl_mem handle, void *data)
{
    (void)handle;
    struct destructor *destructor = data;
    ck_lock();
    /* Those of one object keep their order, even once the first has run. */
    struct ck_memory *memory = destructor->memory;
    bool is_late = memory && (memory->destructors_are_late |=
                              ck_must_put_off(ck_memory_pending(memory->root, CK_POLLED)));
    ck_unlock();
    if (is_late)
        ck_put_off(&destructor->late);
    else
        run_destructor(&destructor->late);
}

static cl_int CL_API_CALL set_destructor(cl_mem handle, fy_mem_callback callback, void *user)
{
    if (!callback)
        return ck_driver.clSetMemObjectDestructorCallback(handle, callback, user);
    struct destructor *destructor = CK_NEW(struct destructor);
    ck_lock();
    *destructor = (struct destructor){{ck_here(), handle},
                                      ck_ref(ck_object_live(handle, CK_KIND_MEMORY)),
                                      {run_destructor},
                                      callback,
                                      user};
    ck_unlock();
    cl_int status = ck_driver.clSetMemObjectDestructorCallback(handle, take_deletion, destructor);
    if (status != CL_SUCCESS)
        forget_destructor(destructor);
    return status;
}

void ck_hook_memory(cl_icd_dispatch *hooks)
{
    hooks->clCreateBuffer = create_buffer;
    hooks->clCreateBufferWithProperties = create_buffer_with_properties;
    hooks->clCreateSubBuffer = create_sub_buffer;
    hooks->clCreateImage = create_image;
    hooks->clCreateImageWithProperties = create_image_with_properties;
    hooks->clCreateImage2D = create_image_2d;
    hooks->clCreateImage3D = create_image_3d;
    hooks->clSetMemObjectDestructorCallback = set_destructor;
}
