#include "lib/transfer/images.h"

#include "base/numbers.h"

#include <string.h>

#define QUERY(call, object, name, value)                                                           \
    (cl->call(object, name, sizeof(__typeof__(value)), &(value), NULL) == CL_SUCCESS)

size_t fy_box_bytes(const size_t *origin, const size_t *region, size_t unit)
{
    if (!origin || !region)
        return 0;
    for (size_t i = 0; i < 3; i++) {
        if (__builtin_mul_overflow(unit, region[i], &unit))
            return 0;
    }
    return unit;
}

size_t fy_pixel_bytes(const struct fy_driver *cl, cl_mem image)
{
    size_t bytes;
    return image && QUERY(clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE, bytes) ? bytes : 0;
}

void fy_request_set_pixels(struct fy_request *request, size_t pixel_bytes, const size_t origin[3],
                           const size_t region[3], size_t row_pitch, size_t slice_pitch)
{
    struct fy_rect *rect = &request->rect;
    memcpy(rect->buffer_origin, origin, sizeof rect->buffer_origin);
    memcpy(rect->extent, region, sizeof rect->extent);
    rect->host_row_pitch = row_pitch;
    rect->host_slice_pitch = slice_pitch;
    request->pixel_bytes = pixel_bytes;
}

/* One-dimensional images are never large. A mipmap's level would be in the origin. */
static bool read_sides(const struct fy_driver *cl, cl_mem image, size_t sides[3])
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

bool fy_request_shape_image(const struct fy_driver *cl, struct fy_request *request)
{
    const struct fy_rect *rect = &request->rect;
    size_t pixel_bytes = request->pixel_bytes;
    size_t sides[3];
    /* Batches are cut at powers of two, which must fall between pixels. */
    if (pixel_bytes & (pixel_bytes - 1) || !read_sides(cl, request->buffer, sides) ||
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
