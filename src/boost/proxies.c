/* A mapping of ours that gets no tray is the driver's mapping of a proxy: a buffer of its own,
 * which the bytes are copied to and from. Ordinary memory would not do, since a small write of
 * NVIDIA's takes such a source before earlier commands have filled it. */
#include "boost/objects.h"

static cl_int copy(const struct bo_mapping *mapping, enum fy_direction direction,
                   cl_command_queue queue, struct fy_waits waits, cl_event *event)
{
    const struct fy_request *request = &mapping->request;
    const struct fy_rect *rect = &request->rect;
    cl_mem object = request->buffer;
    cl_mem proxy = mapping->proxy;
    size_t offset = request->buffer_region.offset;
    size_t size = fy_request_bytes(request);
    size_t lead = bo_mapping_lead(request);
    if (request->pixel_bytes && direction == FY_READ)
        return bo_below.clEnqueueCopyImageToBuffer(queue, object, proxy, rect->buffer_origin,
                                                   rect->extent, lead, waits.count, waits.events,
                                                   event);
    if (request->pixel_bytes)
        return bo_below.clEnqueueCopyBufferToImage(queue, proxy, object, lead, rect->buffer_origin,
                                                   rect->extent, waits.count, waits.events, event);
    if (direction == FY_READ)
        return bo_below.clEnqueueCopyBuffer(queue, object, proxy, offset, lead, size, waits.count,
                                            waits.events, event);
    return bo_below.clEnqueueCopyBuffer(queue, proxy, object, lead, offset, size, waits.count,
                                        waits.events, event);
}

cl_int bo_proxy_map(struct bo_mapping *mapping, cl_command_queue queue, cl_bool blocking,
                    cl_map_flags flags, struct fy_waits waits)
{
    size_t size = fy_request_bytes(&mapping->request);
    size_t lead = bo_mapping_lead(&mapping->request);
    cl_context context;
    cl_int status;
    if (!BO_QUERY(clGetMemObjectInfo, mapping->memory, CL_MEM_CONTEXT, context))
        return CL_INVALID_MEM_OBJECT;
    mapping->proxy =
        bo_below.clCreateBuffer(context, CL_MEM_ALLOC_HOST_PTR, lead + size, NULL, &status);
    FY_TRY(status);
    if (flags != CL_MAP_WRITE_INVALIDATE_REGION) {
        FY_TRY(copy(mapping, FY_READ, queue, waits, &mapping->mapped));
        waits = (struct fy_waits){1, &mapping->mapped};
    }
    cl_event mapped;
    mapping->bytes = bo_below.clEnqueueMapBuffer(queue, mapping->proxy, blocking, flags, lead, size,
                                                 waits.count, waits.events, &mapped, &status);
    FY_TRY(status);
    if (mapping->mapped)
        bo_below.clReleaseEvent(mapping->mapped);
    mapping->mapped = mapped;
    return CL_SUCCESS;
}

cl_int bo_proxy_unmap(const struct bo_mapping *mapping, cl_command_queue queue,
                      struct fy_waits waits, cl_event *event)
{
    FY_TRY(bo_below.clEnqueueUnmapMemObject(queue, mapping->proxy, mapping->bytes, waits.count,
                                            waits.events, event));
    if (!mapping->is_for_writing)
        return CL_SUCCESS;
    cl_event unmapped = *event;
    cl_int status = copy(mapping, FY_WRITE, queue, (struct fy_waits){1, &unmapped}, event);
    bo_below.clReleaseEvent(unmapped);
    return status;
}

static void CL_CALLBACK release(cl_event event, cl_int status, void *proxy)
{
    (void)event, (void)status;
    bo_below.clReleaseMemObject(proxy);
}

/* Its last use may be waiting for a user event, and until that is set nothing may be released. */
void bo_proxy_release(cl_mem proxy, cl_event last_use)
{
    if (!last_use || fy_event_status(&bo_driver, last_use) <= CL_COMPLETE ||
        bo_below.clSetEventCallback(last_use, CL_COMPLETE, release, proxy) != CL_SUCCESS)
        bo_below.clReleaseMemObject(proxy);
}
