#include "lib/transfer/creation.h"

#include "lib/transfer/link.h"
#include "lib/transfer/paths.h"
#include "lib/transfer/route.h"
#include "lib/transfer/whole.h"

#include <clferry/transfer.h>

static cl_int write_by_flags(const struct fy_request *request, cl_mem_flags flags, ferry_path *path)
{
    if (fy_host_may_write(flags))
        return fy_route_try(request, path);
    struct fy_whole whole = {request, request->link->side_queues[FY_WRITE], *path,
                             .blocking = true};
    cl_int status = fy_whole_run(&whole);
    *path = whole.path;
    return status;
}

cl_int fy_write_new(const struct fy_request *request, cl_mem_flags flags, ferry_path *path)
{
    FY_TRY(write_by_flags(request, flags, path));
    ferry_link *link = request->link;
    if (!link->quirks.late_sub_buffers_crash || fy_request_object(request) != FY_BUFFER)
        return CL_SUCCESS;
    cl_command_queue queue = link->side_queues[FY_READ];
    FY_TRY(link->cl->clEnqueueMigrateMemObjects(queue, 1, &request->buffer,
                                                CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL, NULL));
    return fy_queue_finish(link->cl, &link->quirks, queue);
}

/* Leaves every error to the driver's own call. */
static cl_mem create_and_write(ferry_link *link, cl_mem_flags flags, size_t size, const void *ptr)
{
    cl_mem buffer = link->cl->clCreateBuffer(link->context, flags, size, NULL, NULL);
    if (!buffer)
        return NULL;
    struct fy_request request = fy_request_linear(link, FY_WRITE, buffer, 0, size, ptr);
    request.may_map = true;
    ferry_path path = fy_route(&request, true);
    if (fy_write_new(&request, flags, &path) == CL_SUCCESS) {
        fy_link_count_transfer(link, path, size);
        return buffer;
    }
    link->counters.fallbacks++;
    link->cl->clReleaseMemObject(buffer);
    return NULL;
}

cl_int ferry_upload(ferry_link *link, cl_mem_flags flags, size_t size, const void *ptr, cl_mem *out)
{
    FY_TRY(fy_check_link(link));
    if (!out)
        return FY_FAIL(CL_INVALID_VALUE, "the place for the new buffer is NULL");
    if (!ptr)
        return FY_FAIL(CL_INVALID_HOST_PTR, "the host pointer is NULL");
    if (flags & CL_MEM_USE_HOST_PTR)
        return FY_FAIL(CL_INVALID_VALUE,
                       "an upload is a copy, so it cannot be CL_MEM_USE_HOST_PTR");
    bool stays_in_host = link->device->shares_host_memory || link->quirks.late_sub_buffers_crash;
    cl_mem buffer = NULL;
    if (!(flags & CL_MEM_ALLOC_HOST_PTR) &&
        !(stays_in_host && link->forced_path == FERRY_PATH_AUTO))
        buffer = create_and_write(link, flags & ~(cl_mem_flags)CL_MEM_COPY_HOST_PTR, size, ptr);
    if (!buffer) {
        cl_int status;
        buffer = link->cl->clCreateBuffer(link->context, flags | CL_MEM_COPY_HOST_PTR, size,
                                          (void *)ptr, &status);
        FY_TRY(fy_check(status, "clCreateBuffer"));
        fy_link_count_transfer(link, FERRY_PATH_PLAIN, size);
    }
    *out = buffer;
    return CL_SUCCESS;
}
