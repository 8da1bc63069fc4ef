// The global size is rounded up, and the kernel writes a pixel for every work-item.
// kind: kernel-image-out-of-bounds
#include "case.h"

static const char *SOURCE = "kernel void k(write_only image2d_t out)\n"
                            "{\n"
                            "    int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
                            "    if (BUG || at.x < get_image_width(out))\n"
                            "        write_imagei(out, at, (int4)at.x); /* KERNEL BUG */\n"
                            "}\n";

int main(int argc, char **argv)
{
    start(argc, argv);
    need_images();
    enum { WIDTH = 30, HEIGHT = 8 };
    cl_kernel k = NOT_NULL(try_build(ctx, SOURCE, bug ? "-DBUG=1" : "-DBUG=0"));
    cl_image_format format = {CL_RGBA, CL_SIGNED_INT32};
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, WIDTH, HEIGHT + 1};
    cl_mem image = NOT_NULL(clCreateImage(ctx, CL_MEM_WRITE_ONLY, &format, &desc, NULL, NULL));
    ARG(k, 0, image);

    size_t global[2] = {32, HEIGHT};
    OK(clEnqueueNDRangeKernel(q, k, 2, NULL, global, NULL, 0, NULL, NULL)); // BUG

    int pixels[4 * WIDTH * HEIGHT];
    size_t origin[3] = {0}, region[3] = {WIDTH, HEIGHT, 1};
    OK(clEnqueueReadImage(q, image, CL_TRUE, origin, region, 0, 0, pixels, 0, NULL, NULL));
    VERIFY(pixels, 4 * WIDTH * HEIGHT, i / 4 % WIDTH);
    OK(clReleaseMemObject(image));
    OK(clReleaseKernel(k));
    return done();
}
