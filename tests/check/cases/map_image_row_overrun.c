// A padded host row is copied whole into an image mapping that covers only the unpadded pixels.
// kind: map-out-of-bounds
#include "case.h"

int main(int argc, char **argv)
{
    start(argc, argv);
    need_images();
    enum { WIDTH = 60, PADDED = 64 };
    cl_image_format format = {CL_RGBA, CL_UNSIGNED_INT8};
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE1D, .image_width = WIDTH};
    cl_mem image = NOT_NULL(clCreateImage(ctx, CL_MEM_READ_WRITE, &format, &desc, NULL, NULL));
    int row[PADDED], back[WIDTH];
    FILL(row, PADDED, i);

    size_t zero[3] = {0, 0, 0}, region[3] = {WIDTH, 1, 1}, pitch;
    void *view = NOT_NULL(clEnqueueMapImage(q, image, CL_TRUE, CL_MAP_WRITE, zero, region, // BUG
                                            &pitch, NULL, 0, NULL, NULL, NULL));           // BUG
    memcpy(view, row, (bug ? PADDED : WIDTH) * sizeof(int));                               // BUG
    UNMAP(q, image, view);

    OK(clEnqueueReadImage(q, image, CL_TRUE, zero, region, 0, 0, back, 0, NULL, NULL));
    VERIFY(back, WIDTH, i);
    OK(clReleaseMemObject(image));
    return done();
}
