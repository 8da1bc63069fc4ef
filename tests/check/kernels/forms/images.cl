// Images of each shape. Outside one, only a sampler with an addressing mode defines a read.
constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
constant sampler_t border = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

float4 pixel(read_only image2d_t image, sampler_t how, int2 at)
{
    return read_imagef(image, how, at); // BUG kernel-image-out-of-bounds
}

kernel void k(int form, int slip, global float4 *out, read_only image1d_t line,
              read_only image1d_array_t lines, read_only image2d_t plane,
              read_only image2d_array_t planes, read_only image3d_t volume,
              write_only image1d_t to_line, write_only image2d_t to_plane,
              write_only image2d_array_t to_planes, sampler_t unclamped, sampler_t clamping,
              sampler_t normalised)
{
    int i = get_global_id(0), x = i + slip, y = 3 + slip, z = 1 + slip;
    float4 c = i;

    if (!form--) c = read_imagef(line, x); // BUG kernel-image-out-of-bounds
    if (!form--) c = read_imagef(lines, (int2)(x, 1)); // BUG kernel-image-out-of-bounds
    if (!form--) c = read_imagef(plane, (int2)(i, y)); // BUG kernel-image-out-of-bounds
    if (!form--) c = read_imagef(plane, (int2)(i - slip, 0)); // BUG kernel-image-out-of-bounds
    if (!form--) c = read_imagef(planes, (int4)(i, y, 1, 99)); // BUG kernel-image-out-of-bounds
    if (!form--) c = read_imagef(volume, (int4)(i, 3, z, 99)); // BUG kernel-image-out-of-bounds
    if (!form--) c = read_imagef(plane, exact, (int2)(x, 3)); // BUG kernel-image-out-of-bounds
    if (!form--) c = read_imagef(plane, exact, (float2)(x + .5f, 3.5f)); // BUG kernel-image-out-of-bounds
    if (!form--) c = read_imagef(plane, unclamped, (int2)(x, 3)); // BUG kernel-image-out-of-bounds
    if (!form--) c = pixel(plane, unclamped, (int2)(x, 3)); // CALL
    if (!form--) write_imagef(to_line, x, c); // BUG kernel-image-out-of-bounds
    if (!form--) write_imagef(to_plane, (int2)(x, 0), c); // BUG kernel-image-out-of-bounds
    if (!form--) write_imagef(to_plane, (int2)(i, -slip), c); // BUG kernel-image-out-of-bounds
    if (!form--) write_imagef(to_planes, (int4)(i, 3, z, 0), c); // BUG kernel-image-out-of-bounds

    if (!form--) c = read_imagef(plane, border, (int2)(i + 4, -1)); // LEGAL
    if (!form--) c = read_imagef(plane, clamping, (int2)(i + 4, 9)); // LEGAL
    if (!form--) c = pixel(plane, clamping, (int2)(i + 4, 9)); // LEGAL
    if (!form--) c = read_imagef(plane, normalised, (float2)(i / 8.0f, .9f)); // LEGAL
    // A sampler clamps the layer, whatever its mode.
    if (!form--) c = read_imagef(planes, exact, (int4)(i, 3, 5, 0)); // LEGAL
    out[i] = c;
}
