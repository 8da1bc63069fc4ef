/* Pinned host memory, made the legal way: a buffer that stays mapped and that no command uses.
 * Its mapped pointer is the host side of transfers to other buffers. */
#ifndef FY_PINNING_H
#define FY_PINNING_H

#include "base/claims.h"

#include <clferry/link.h>

struct fy_pinned {
    cl_mem buffer; /* NULL: nothing is pinned */
    char *bytes;
    size_t size;
};

/* Host memory that backs a buffer of the library's. OpenCL forbids a second buffer over it
 * (hostptr-overlap). The tag is fy_pinning_scope if the memory is pinned. */
extern struct fy_claims fy_backing_memory;

/* The platform or context for whose links the link's pinned memory counts as pinned; or NULL. */
const void *fy_pinning_scope(const ferry_link *link);

/* Pins `size` bytes at `memory`, or new ones if that is NULL. Blocks. */
cl_int fy_pin(ferry_link *link, void *memory, size_t size, struct fy_pinned *out);

/* Blocks. Does nothing if nothing is pinned. */
void fy_unpin(ferry_link *link, struct fy_pinned *pinned);

/* A blocking map, and the unmap that ends it, on a side queue. */
cl_int fy_map(ferry_link *link, cl_command_queue queue, cl_mem buffer, cl_map_flags flags,
              size_t offset, size_t size, char **out);
cl_int fy_unmap(ferry_link *link, cl_command_queue queue, cl_mem buffer, void *mapped);

#endif
