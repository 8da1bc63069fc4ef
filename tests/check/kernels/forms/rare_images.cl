// The shapes of image that some drivers lack.
#ifndef cl_khr_3d_image_writes
#error needs writes to 3D images
#endif
#pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable

kernel void k(int form, int slip, global float4 *out, read_only image1d_buffer_t row,
              write_only image1d_buffer_t to_row, write_only image1d_array_t to_lines,
              write_only image3d_t to_volume)
{
    int i = get_global_id(0), x = i + slip, z = 1 + slip;
    float4 c = i;

    if (!form--) c = read_imagef(row, x); // BUG kernel-image-out-of-bounds
    if (!form--) write_imagef(to_row, x, c); // BUG kernel-image-out-of-bounds
    if (!form--) write_imagef(to_lines, (int2)(i, z), c); // BUG kernel-image-out-of-bounds
    if (!form--) write_imagef(to_volume, (int4)(i, 3, z, 0), c); // BUG kernel-image-out-of-bounds
    out[i] = c;
}
