/* Reads and writes of images, as requests. */
#ifndef FY_IMAGES_H
#define FY_IMAGES_H

#include "lib/transfer/request.h"

/* Of a box of pixels, or of bytes with a `unit` of 1. Zero if the arguments are amiss. */
size_t fy_box_bytes(const size_t *origin, const size_t *region, size_t unit);

/* Zero if it is no image. */
size_t fy_pixel_bytes(const struct fy_driver *cl, cl_mem image);

/* Sets `rect` and `pixel_bytes`. */
void fy_request_set_pixels(struct fy_request *request, size_t pixel_bytes, const size_t origin[3],
                           const size_t region[3], size_t row_pitch, size_t slice_pitch);

/* Sets the regions from those. False unless the box and the pitches are certainly valid, for an
 * image of two or three dimensions. */
bool fy_request_shape_image(const struct fy_driver *cl, struct fy_request *request);

#endif
