/* A buffer's own host memory. It lasts as long as any cl_mem that lies in it, since a kernel's
 * argument, a sub-buffer or a binding's wrapper may keep that past the buffer. */
#ifndef FY_PAGES_H
#define FY_PAGES_H

#include "lib/transfer/driver.h"

#include <stdatomic.h>

struct fy_pages {
    void *start;
    size_t bytes;
    atomic_uint references;
};

/* Zeros, with one reference. NULL if the host has no room. */
struct fy_pages *fy_pages_create(size_t bytes);

cl_int fy_pages_keep_for(struct fy_pages *pages, const struct fy_driver *cl, cl_mem mem);
void fy_pages_release(struct fy_pages *pages);

#endif
