#include "boost/boost.h"

#define QUERY(call, object, name, value)                                                           \
    (bo_below.call(object, name, sizeof(__typeof__(value)), &(value), NULL) == CL_SUCCESS)

/* One-dimensional images are never large. A mipmap's level would be in the origin. */
static bool read_image_sides(cl_mem image, size_t sides[3])
{
    cl_mem_object_type type;
    cl_uint levels = 0;
    if (!QUERY(clGetMemObjectInfo, image, CL_MEM_TYPE, type) ||
        !QUERY(clGetImageInfo, image, CL_IMAGE_WIDTH, sides[0]) ||
        !QUERY(clGetImageInfo, image, CL_IMAGE_HEIGHT, sides[1]) ||
        (QUERY(clGetImageInfo, image, CL_IMAGE_NUM_MIP_LEVELS, levels) && levels > 1))
        return false;
    sides[2] = 0;
    if (type == CL_MEM_OBJECT_IMAGE3D)
        return QUERY(clGetImageInfo, image, CL_IMAGE_DEPTH, sides[2]);
    if (type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        return QUERY(clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE, sides[2]);
    return type == CL_MEM_OBJECT_IMAGE2D;
}

static bool shape_image(struct fy_request *request)
{
    const struct fy_rect *rect = &request->rect;
    size_t pixel_bytes = request->pixel_bytes;
    size_t sides[3];
    /* Batches are cut at powers of two, which must fall between pixels. */
    if (pixel_bytes & (pixel_bytes - 1) || !read_image_sides(request->buffer, sides) ||
        (sides[2] == 0 && rect->host_slice_pitch != 0))
        return false;
    for (size_t i = 0; i < 3; i++) {
        if (!fy_fits(rect->buffer_origin[i], rect->extent[i], fy_max(sides[i], 1)))
            return false;
    }
    const size_t extent[3] = {rect->extent[0] * pixel_bytes, rect->extent[1], rect->extent[2]};
    request->buffer_region =
        (struct fy_region){0, extent[0], extent[1], extent[2], extent[0], extent[0] * extent[1]};
    return rect->host_row_pitch % pixel_bytes == 0 &&
           fy_region_check_rect(rect->host_origin, extent, rect->host_row_pitch,
                                rect->host_slice_pitch, &request->host_region) == FY_RECT_VALID;
}

static bool shape_buffer(struct fy_request *request, size_t size)
{
    cl_mem_object_type type;
    if (!QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_TYPE, type) ||
        type != CL_MEM_OBJECT_BUFFER ||
        (request->is_rect && (fy_request_shape_rect(request) != CL_SUCCESS || request->plain_only)))
        return false;
    request->may_map = fy_request_bytes(request) == size;
    return fy_fits(request->buffer_region.offset, fy_region_span(&request->buffer_region), size);
}

bool bo_check(struct bo_call *call)
{
    struct fy_request *request = &call->request;
    cl_context own = call->access.engine->context;
    cl_context context;
    struct fy_mem_info info;
    if (!request->buffer || !request->host ||
        !QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_CONTEXT, context) || context != own ||
        !QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_SIZE, info.size) ||
        !QUERY(clGetMemObjectInfo, request->buffer, CL_MEM_FLAGS, info.flags) ||
        fy_check_host_access(&info, request->direction) != CL_SUCCESS ||
        !(request->pixel_bytes ? shape_image(request) : shape_buffer(request, info.size)) ||
        fy_check_waits(&bo_driver, call->waits, own, NULL) != CL_SUCCESS ||
        fy_check_unfailed(&bo_driver, call->waits) != CL_SUCCESS)
        return false;
    if (!(info.flags & CL_MEM_USE_HOST_PTR))
        return true;
    /* A map would store to the program's memory. */
    request->may_map = false;
    return !request->pixel_bytes;
}
