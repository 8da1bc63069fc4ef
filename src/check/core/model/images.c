#include "check/core/model/images.h"

static size_t channels_of(cl_channel_order order)
{
    switch (order) {
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
    case CL_DEPTH:
        return 1;
    case CL_RG:
    case CL_RA:
        return 2;
    case CL_RGB:
    case CL_sRGB:
        return 3;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_sRGBA:
    case CL_sBGRA:
        return 4;
    default:
        return 0;
    }
}

static const struct channel {
    cl_channel_type type;
    unsigned char bytes;
    char kind;
    bool is_packed;
} channel_types[] = {
    {CL_SNORM_INT8, 1, 'i'},
    {CL_SIGNED_INT8, 1, 'i'},
    {CL_UNORM_INT8, 1, 'u'},
    {CL_UNSIGNED_INT8, 1, 'u'},
    {CL_SNORM_INT16, 2, 'i'},
    {CL_SIGNED_INT16, 2, 'i'},
    {CL_UNORM_INT16, 2, 'u'},
    {CL_UNSIGNED_INT16, 2, 'u'},
    {CL_SIGNED_INT32, 4, 'i'},
    {CL_UNSIGNED_INT32, 4, 'u'},
    {CL_HALF_FLOAT, 2, 'f'},
    {CL_FLOAT, 4, 'f'},
    {CL_UNORM_SHORT_565, 2, 'u', true},
    {CL_UNORM_SHORT_555, 2, 'u', true},
    {CL_UNORM_INT_101010, 4, 'u', true},
    {CL_UNORM_INT_101010_2, 4, 'u', true},
};

static struct channel channel_of(cl_channel_type type)
{
    for (size_t i = 0; i < FY_COUNT(channel_types); i++) {
        if (channel_types[i].type == type)
            return channel_types[i];
    }
    return (struct channel){0};
}

bool ck_image_layout_of(const cl_image_format *format, const cl_image_desc *desc,
                        struct ck_image_layout *layout)
{
    struct channel channel = channel_of(format->image_channel_data_type);
    size_t channels = channel.is_packed ? 1 : channels_of(format->image_channel_order);
    size_t pixel = channels * channel.bytes;
    *layout = (struct ck_image_layout){.pixel = pixel,
                                       .alignment = channels == 3 ? channel.bytes : pixel,
                                       .channel_bytes = channel.bytes,
                                       .channel_kind = channel.kind,
                                       .row_pitch = desc->image_row_pitch,
                                       .slice_pitch = desc->image_slice_pitch,
                                       .size = {desc->image_width, 1, 1}};
    cl_mem_object_type type = desc->image_type;
    layout->is_1d_array = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    if (layout->is_1d_array)
        layout->size[1] = desc->image_array_size;
    else if (type != CL_MEM_OBJECT_IMAGE1D && type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        layout->size[1] = desc->image_height;
    if (type == CL_MEM_OBJECT_IMAGE3D || type == CL_MEM_OBJECT_IMAGE2D_ARRAY)
        layout->size[2] =
            type == CL_MEM_OBJECT_IMAGE3D ? desc->image_depth : desc->image_array_size;
    if (!layout->row_pitch)
        layout->row_pitch = pixel * layout->size[0];
    if (!layout->slice_pitch)
        layout->slice_pitch = layout->row_pitch * (layout->is_1d_array ? 1 : layout->size[1]);
    return pixel && desc->num_mip_levels <= 1 && !desc->num_samples;
}

bool ck_image_bytes(const struct ck_image_layout *layout, const size_t *origin,
                    const size_t region[3], size_t row_pitch, size_t slice_pitch,
                    struct fy_region *bytes)
{
    size_t start[3] = {0, 0, 0};
    size_t extent[3];
    for (unsigned i = 0; i < 3; i++) {
        start[i] = origin ? origin[i] : 0;
        extent[i] = region[i];
        if (extent[i] == 0 || !fy_fits(start[i], extent[i], layout->size[i]))
            return false;
    }
    start[0] *= layout->pixel;
    extent[0] *= layout->pixel;
    /* The images of a 1D array are rows, a slice pitch apart. */
    if (layout->is_1d_array && slice_pitch)
        row_pitch = slice_pitch;
    if (layout->size[2] == 1)
        slice_pitch = 0;
    return fy_rect_has_distinct_bytes(
        fy_region_check_rect(start, extent, row_pitch, slice_pitch, bytes));
}
