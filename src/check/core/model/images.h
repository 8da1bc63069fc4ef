/* Where an image's pixels lie, so that images can be judged by bytes as buffers are. */
#ifndef CK_IMAGES_H
#define CK_IMAGES_H

#include "check/core/model/memory.h"

/* False for formats and kinds whose bytes are not laid out in plain rows. */
bool ck_image_layout_of(const cl_image_format *format, const cl_image_desc *desc,
                        struct ck_image_layout *layout);

/* The bytes of a box of pixels, given pitches as the calls take them. False if it is empty or too
 * large. `origin` NULL: from the first pixel. */
bool ck_image_bytes(const struct ck_image_layout *layout, const size_t *origin,
                    const size_t region[3], size_t row_pitch, size_t slice_pitch,
                    struct fy_region *bytes);

#endif
