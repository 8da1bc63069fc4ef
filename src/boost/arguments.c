#include "boost/boost.h"

#include "lib/transfer/images.h"

static bool shape_buffer(struct fy_request *request, size_t size)
{
    cl_mem_object_type type;
    if (!BO_QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_TYPE, type) ||
        type != CL_MEM_OBJECT_BUFFER ||
        (request->is_rect && (fy_request_shape_rect(request) != CL_SUCCESS || request->plain_only)))
        return false;
    request->may_map = fy_request_bytes(request) == size;
    return fy_fits(request->buffer_region.offset, fy_region_span(&request->buffer_region), size);
}

static bool check_object(struct fy_request *request, cl_context own)
{
    cl_context context;
    struct fy_mem_info info;
    if (!request->buffer ||
        !BO_QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_CONTEXT, context) || context != own ||
        !BO_QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_SIZE, info.size) ||
        !BO_QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_FLAGS, info.flags) ||
        fy_check_host_access(&info, request->direction) != CL_SUCCESS ||
        !(request->pixel_bytes ? fy_request_shape_image(&bo_driver, request)
                               : shape_buffer(request, info.size)))
        return false;
    if (!(info.flags & CL_MEM_USE_HOST_PTR))
        return true;
    /* A map would store to the program's memory. */
    request->may_map = false;
    return !request->pixel_bytes;
}

bool bo_check(struct bo_call *call)
{
    struct fy_request *request = &call->request;
    cl_context own = call->access.engine->context;
    return request->host &&
           (request->svm ? bo_svm_context(request->svm, call->bytes) == own
                         : check_object(request, own)) &&
           fy_check_waits(&bo_driver, call->waits, own, NULL) == CL_SUCCESS &&
           fy_check_unfailed(&bo_driver, call->waits) == CL_SUCCESS;
}
