/* A new object's first contents. NVIDIA's CL_MEM_COPY_HOST_PTR takes 1 ms for each megabyte, so the
 * object is made empty and then written. */
#ifndef FY_CREATION_H
#define FY_CREATION_H

#include "lib/transfer/request.h"

/* Writes an object that nobody else knows yet, on the side queue, and waits for that. An image's
 * flags must let the host write. Sets the path that was taken, and counts nothing. */
cl_int fy_write_new(const struct fy_request *request, cl_mem_flags flags, ferry_path *path);

static inline bool fy_host_may_write(cl_mem_flags flags)
{
    return !(flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS));
}

#endif
