#include "lib/transfer/request.h"

#include "lib/transfer/link.h"

struct fy_request fy_request_linear(ferry_link *link, enum fy_direction direction, cl_mem buffer,
                                    size_t offset, size_t size, const void *host)
{
    return (struct fy_request){
        .link = link,
        .direction = direction,
        .buffer = buffer,
        .host = (char *)host,
        .buffer_region = fy_region_linear(offset, size),
        .host_region = fy_region_linear(0, size),
    };
}

static cl_int shape_side(struct fy_request *request, const char *side, const size_t origin[3],
                         size_t row_pitch, size_t slice_pitch, struct fy_region *region)
{
    const size_t *extent = request->rect.extent;
    enum fy_rect_verdict verdict =
        fy_region_check_rect(origin, extent, row_pitch, slice_pitch, region);
    switch (verdict) {
    case FY_RECT_EMPTY:
        return FY_FAIL(CL_INVALID_VALUE, "the region (%zu, %zu, %zu) has a zero side", extent[0],
                       extent[1], extent[2]);
    case FY_RECT_SHORT_ROW_PITCH:
        return FY_FAIL(CL_INVALID_VALUE, "%s_row_pitch is %zu, less than a row of %zu bytes", side,
                       row_pitch, extent[0]);
    case FY_RECT_SHORT_SLICE_PITCH:
        return FY_FAIL(CL_INVALID_VALUE,
                       "%s_slice_pitch is %zu, less than %zu rows of %zu bytes and not whole rows",
                       side, slice_pitch, extent[1], row_pitch ? row_pitch : extent[0]);
    case FY_RECT_OVERFLOW:
        return FY_FAIL(CL_INVALID_VALUE, "the %s region at (%zu, %zu, %zu) overflows size_t", side,
                       origin[0], origin[1], origin[2]);
    default:
        request->plain_only |= verdict != FY_RECT_VALID;
        return CL_SUCCESS;
    }
}

cl_int fy_request_shape_rect(struct fy_request *request)
{
    const struct fy_rect *rect = &request->rect;
    request->is_rect = true;
    FY_TRY(shape_side(request, "buffer", rect->buffer_origin, rect->buffer_row_pitch,
                      rect->buffer_slice_pitch, &request->buffer_region));
    return shape_side(request, "host", rect->host_origin, rect->host_row_pitch,
                      rect->host_slice_pitch, &request->host_region);
}

#define QUERY(cl, buffer, name, value)                                                             \
    FY_CALL(cl, clGetMemObjectInfo, buffer, name, sizeof(__typeof__(value)), &(value), NULL)

cl_int fy_check_range(ferry_link *link, cl_mem buffer, size_t offset, size_t size,
                      struct fy_mem_info *info)
{
    if (!buffer)
        return FY_FAIL(CL_INVALID_MEM_OBJECT, "the buffer is NULL");
    cl_mem_object_type type;
    cl_context context;
    FY_TRY(QUERY(link->cl, buffer, CL_MEM_TYPE, type));
    if (type != CL_MEM_OBJECT_BUFFER)
        return FY_FAIL(CL_INVALID_MEM_OBJECT, "%p is not a buffer: its type is 0x%x",
                       (void *)buffer, type);
    FY_TRY(QUERY(link->cl, buffer, CL_MEM_CONTEXT, context));
    if (context != link->context)
        return FY_FAIL(CL_INVALID_CONTEXT, "buffer %p is of context %p, but the link is of %p",
                       (void *)buffer, (void *)context, (void *)link->context);
    FY_TRY(QUERY(link->cl, buffer, CL_MEM_SIZE, info->size));
    if (!fy_fits(offset, size, info->size))
        return FY_FAIL(CL_INVALID_VALUE,
                       "%zu bytes at offset %zu pass the end of the buffer, which has %zu", size,
                       offset, info->size);
    FY_TRY(QUERY(link->cl, buffer, CL_MEM_FLAGS, info->flags));
    info->storage = NULL;
    if (info->flags & CL_MEM_USE_HOST_PTR)
        FY_TRY(QUERY(link->cl, buffer, CL_MEM_HOST_PTR, info->storage));
    return CL_SUCCESS;
}

cl_int fy_check_host_access(const struct fy_mem_info *info, enum fy_direction direction)
{
    const char *flag = NULL;
    if (info->flags & CL_MEM_HOST_NO_ACCESS)
        flag = "CL_MEM_HOST_NO_ACCESS";
    else if (direction == FY_WRITE && info->flags & CL_MEM_HOST_READ_ONLY)
        flag = "CL_MEM_HOST_READ_ONLY";
    else if (direction == FY_READ && info->flags & CL_MEM_HOST_WRITE_ONLY)
        flag = "CL_MEM_HOST_WRITE_ONLY";
    if (flag)
        return FY_FAIL(CL_INVALID_OPERATION, "the host may not %s a buffer created with %s",
                       fy_direction_name(direction), flag);
    return CL_SUCCESS;
}

cl_int fy_check_waits(const struct fy_driver *cl, struct fy_waits waits, cl_context context,
                      cl_context other_context)
{
    if ((waits.count == 0) != (waits.events == NULL))
        return FY_FAIL(CL_INVALID_EVENT_WAIT_LIST, "wait_count is %u, but the wait list is %s",
                       waits.count, waits.events ? "not NULL" : "NULL");
    for (cl_uint i = 0; i < waits.count; i++) {
        cl_context own = fy_event_context(cl, waits.events[i]);
        if (!own)
            return FY_FAIL(CL_INVALID_EVENT_WAIT_LIST, "entry %u of the wait list is not an event",
                           i);
        if (own != context && own != other_context)
            return FY_FAIL(CL_INVALID_CONTEXT,
                           "entry %u of the wait list is of context %p, but the link is of %p", i,
                           (void *)own, (void *)context);
    }
    return CL_SUCCESS;
}

cl_int fy_request_check(struct fy_request *request, struct fy_waits waits)
{
    ferry_link *link = request->link;
    FY_TRY(fy_check_link(link));
    struct fy_mem_info info;
    FY_TRY(fy_check_range(link, request->buffer, request->buffer_region.offset,
                          fy_region_span(&request->buffer_region), &info));
    if (!request->host)
        return FY_FAIL(CL_INVALID_VALUE, "the host pointer is NULL");
    FY_TRY(fy_check_host_access(&info, request->direction));
    FY_TRY(fy_check_waits(link->cl, waits, link->context, NULL));

    size_t bytes = fy_request_bytes(request);
    /* An empty transfer is an error in OpenCL 1.2, and allowed later. */
    request->plain_only |= bytes == 0;
    request->may_map = bytes == info.size;
    if (info.storage) {
        uintptr_t host = (uintptr_t)request->host + request->host_region.offset;
        uintptr_t storage = (uintptr_t)info.storage;
        request->host_is_storage =
            host < storage + info.size && storage < host + fy_region_span(&request->host_region);
    }
    return CL_SUCCESS;
}

cl_int fy_request_call(const struct fy_driver *cl, const struct fy_request *request,
                       cl_command_queue queue, cl_bool blocking, struct fy_waits waits,
                       cl_event *event)
{
    const struct fy_region *region = &request->buffer_region;
    const struct fy_rect *rect = &request->rect;
#define LINEAR_CALL(name)                                                                          \
    FY_CALL(cl, name, queue, request->buffer, blocking, region->offset, region->width,             \
            request->host, waits.count, waits.events, event)
#define RECT_CALL(name)                                                                            \
    FY_CALL(cl, name, queue, request->buffer, blocking, rect->buffer_origin, rect->host_origin,    \
            rect->extent, rect->buffer_row_pitch, rect->buffer_slice_pitch, rect->host_row_pitch,  \
            rect->host_slice_pitch, request->host, waits.count, waits.events, event)
#define IMAGE_CALL(name)                                                                           \
    FY_CALL(cl, name, queue, request->buffer, blocking, rect->buffer_origin, rect->extent,         \
            rect->host_row_pitch, rect->host_slice_pitch, request->host, waits.count,              \
            waits.events, event)
    if (request->svm) {
        char *svm = request->svm + region->offset;
        bool writing = request->direction == FY_WRITE;
        return FY_CALL(cl, clEnqueueSVMMemcpy, queue, blocking, writing ? svm : request->host,
                       writing ? request->host : svm, region->width, waits.count, waits.events,
                       event);
    }
    if (request->pixel_bytes)
        return request->direction == FY_WRITE ? IMAGE_CALL(clEnqueueWriteImage)
                                              : IMAGE_CALL(clEnqueueReadImage);
    if (request->direction == FY_WRITE)
        return request->is_rect ? RECT_CALL(clEnqueueWriteBufferRect)
                                : LINEAR_CALL(clEnqueueWriteBuffer);
    return request->is_rect ? RECT_CALL(clEnqueueReadBufferRect) : LINEAR_CALL(clEnqueueReadBuffer);
}

/* Where a transfer without a wait list may overtake what waits for a user event, it gets one. Such
 * a driver calls a flushed command queued only while it is held up in that way. */
static cl_int enqueue_in_turn(const struct fy_request *request, cl_bool blocking, cl_event *event)
{
    const ferry_link *link = request->link;
    cl_event marker;
    FY_TRY(FY_CALL(link->cl, clEnqueueMarkerWithWaitList, link->queue, 0, NULL, &marker));
    fy_link_flush(link);
    bool is_held = fy_event_status(link->cl, marker) == CL_QUEUED;
    cl_int status = fy_request_call(link->cl, request, link->queue, blocking,
                                    is_held ? (struct fy_waits){1, &marker} : FY_NO_WAITS, event);
    link->cl->clReleaseEvent(marker);
    return status;
}

/* Makes a linear request a rectangular one. */
static void set_box(struct fy_request *request, const struct fy_region *box)
{
    /* Drivers differ on origins that lie past their pitch, so keep within it. */
    size_t row_pitch = box->row_pitch;
    size_t slice_pitch = box->depth > 1 ? box->slice_pitch : 0;
    size_t in_slice = slice_pitch ? box->offset % slice_pitch : box->offset;
    request->is_rect = true;
    request->rect = (struct fy_rect){
        .buffer_origin = {in_slice % row_pitch, in_slice / row_pitch,
                          slice_pitch ? box->offset / slice_pitch : 0},
        .extent = {box->width, box->height, box->depth},
        .buffer_row_pitch = row_pitch,
        .buffer_slice_pitch = slice_pitch,
    };
}

bool fy_request_goes_by_rows(const struct fy_request *request)
{
    return request->link->quirks.ignores_host_pitches && request->is_rect &&
           !fy_region_is_linear(&request->host_region);
}

/* Each row waits for the one before, so the last stands for all. */
static cl_int enqueue_rows(const struct fy_request *request, cl_command_queue queue,
                           cl_bool blocking, struct fy_waits waits, cl_event *event)
{
    const struct fy_driver *cl = request->link->cl;
    size_t bytes = fy_request_bytes(request);
    cl_event previous = NULL;
    for (size_t position = 0; position < bytes;) {
        struct fy_region on_host = fy_region_box(&request->host_region, position, bytes);
        struct fy_region box = fy_region_box(&request->buffer_region, position, on_host.width);
        struct fy_request row = fy_request_part(request, &box, request->host + on_host.offset);
        set_box(&row, &box);
        position += fy_region_bytes(&box);
        cl_event done;
        cl_int status = fy_request_call(cl, &row, queue, blocking && position == bytes,
                                        previous ? (struct fy_waits){1, &previous} : waits, &done);
        if (previous)
            cl->clReleaseEvent(previous);
        FY_TRY(status);
        previous = done;
    }
    fy_event_hand_over(cl, previous, event);
    return CL_SUCCESS;
}

cl_int fy_request_enqueue(const struct fy_request *request, cl_command_queue queue,
                          cl_bool blocking, struct fy_waits waits, cl_event *event)
{
    const ferry_link *link = request->link;
    if (fy_request_goes_by_rows(request))
        return enqueue_rows(request, queue, blocking, waits, event);
    if (link->quirks.ignores_gates && queue == link->queue && link->in_order && waits.count == 0)
        return enqueue_in_turn(request, blocking, event);
    if (!blocking || !link->quirks.flush_hides_commands)
        return fy_request_call(link->cl, request, queue, blocking, waits, event);
    cl_event done;
    FY_TRY(fy_request_call(link->cl, request, queue, CL_TRUE, waits, &done));
    fy_event_confirm(link->cl, done);
    fy_event_hand_over(link->cl, done, event);
    return CL_SUCCESS;
}

bool fy_request_host_is_foreign(const struct fy_request *request)
{
    const char *first = request->host + request->host_region.offset;
    cl_context pinner = fy_claims_covering(&fy_backing_memory, first, 1).context;
    return request->host_is_foreign_mapping || (pinner && pinner != request->link->context);
}

static void set_pixels(struct fy_request *part, const struct fy_request *whole,
                       const struct fy_region *box)
{
    const struct fy_region *all = &whole->buffer_region;
    const size_t *origin = whole->rect.buffer_origin;
    part->pixel_bytes = whole->pixel_bytes;
    part->rect = (struct fy_rect){
        .buffer_origin = {origin[0] + box->offset % all->row_pitch / whole->pixel_bytes,
                          origin[1] + box->offset % all->slice_pitch / all->row_pitch,
                          origin[2] + box->offset / all->slice_pitch},
        .extent = {box->width / whole->pixel_bytes, box->height, box->depth},
    };
}

struct fy_request fy_request_part(const struct fy_request *whole, const struct fy_region *box,
                                  const void *host)
{
    struct fy_request part = fy_request_linear(whole->link, whole->direction, whole->buffer,
                                               box->offset, fy_region_bytes(box), host);
    part.svm = whole->svm;
    if (whole->pixel_bytes)
        set_pixels(&part, whole, box);
    else if (!fy_region_is_linear(box))
        set_box(&part, box);
    return part;
}

struct fy_request fy_request_first_byte(const struct fy_request *request)
{
    struct fy_region first =
        fy_region_linear(request->buffer_region.offset, fy_max(request->pixel_bytes, 1));
    struct fy_request byte =
        fy_request_part(request, &first, request->host + request->host_region.offset);
    if (request->is_rect)
        set_box(&byte, &first);
    return byte;
}
