#include "lib/transfer/paths.h"

#include "lib/transfer/link.h"
#include "lib/transfer/staged.h"
#include "lib/transfer/workers.h"

#include <stdlib.h>

unsigned fy_paths_of_link(const ferry_link *link)
{
    return fy_path_bit(FERRY_PATH_MAP) |
           (fy_staging_ring_bytes(link) ? fy_path_bit(FERRY_PATH_STAGED) : 0) |
           (link->config.allow_in_place ? fy_path_bit(FERRY_PATH_IN_PLACE) : 0);
}

/* The copy between the buffer and a scratch buffer. */
static bool copy_may_crash(const ferry_link *link, const struct fy_request *request)
{
    cl_mem parent = NULL;
    return !link->quirks.copies_rects_of_sub_buffers && !request->pixel_bytes &&
           !fy_region_is_linear(&request->buffer_region) &&
           (link->cl->clGetMemObjectInfo(request->buffer, CL_MEM_ASSOCIATED_MEMOBJECT,
                                         sizeof(cl_mem), &parent, NULL) != CL_SUCCESS ||
            parent);
}

unsigned fy_paths_able(const ferry_link *link, const struct fy_request *request)
{
    if (request->plain_only || request->host_is_storage || copy_may_crash(link, request))
        return 0;
    if (fy_request_object(request) != FY_BUFFER)
        return fy_path_bit(FERRY_PATH_STAGED);
    /* A buffer over a region with gaps would take in the caller's bytes between the rows. */
    bool linear =
        fy_region_is_linear(&request->host_region) && fy_region_is_linear(&request->buffer_region);
    return fy_path_bit(FERRY_PATH_MAP) | fy_path_bit(FERRY_PATH_STAGED) |
           (linear && !request->host_backs_buffer ? fy_path_bit(FERRY_PATH_IN_PLACE) : 0);
}

static cl_command_queue side_queue(const struct fy_request *request)
{
    return request->link->side_queues[request->direction];
}

/* Before OpenCL 2.2 a blocking write need not be complete when it returns, hence the event. */
static cl_int run_plain(const struct fy_request *request)
{
    cl_event done;
    FY_TRY(fy_request_enqueue(request, side_queue(request), CL_TRUE, FY_NO_WAITS, &done));
    return fy_event_finish(request->link->cl, done);
}

static cl_int run_through_ordinary_memory(const struct fy_request *request)
{
    size_t bytes = fy_request_bytes(request);
    struct fy_cursor theirs = {request->host, request->host_region, 0};
    struct fy_cursor ours = {malloc(bytes), fy_region_linear(0, bytes), 0};
    if (!ours.base)
        return FY_OUT_OF_MEMORY();
    struct fy_request packed = fy_request_part(request, &request->buffer_region, NULL);
    packed.host = ours.base;
    unsigned threads = request->link->config.threads;
    if (request->direction == FY_WRITE)
        fy_workers_copy(threads, ours, theirs, bytes);
    cl_int status = run_plain(&packed);
    if (request->direction == FY_READ && status == CL_SUCCESS)
        fy_workers_copy(threads, theirs, ours, bytes);
    free(ours.base);
    return status;
}

static cl_int run_map(const struct fy_request *request)
{
    ferry_link *link = request->link;
    struct fy_cursor host = {request->host, request->host_region, 0};
    struct fy_cursor mapped = {NULL, request->buffer_region, 0};
    cl_map_flags flags = CL_MAP_READ;
    if (request->direction == FY_WRITE)
        flags = fy_region_is_linear(&mapped.region) ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_WRITE;
    if (fy_map(link, side_queue(request), request->buffer, flags, mapped.region.offset,
               fy_region_span(&mapped.region), &mapped.base) != CL_SUCCESS)
        return FY_UNAVAILABLE;
    mapped.region.offset = 0;

    bool writing = request->direction == FY_WRITE;
    fy_workers_copy(link->config.threads, writing ? mapped : host, writing ? host : mapped,
                    fy_request_bytes(request));
    return fy_unmap(link, side_queue(request), request->buffer, mapped.base);
}

/* The source of a write is never mapped: a driver may store to it then, and it may be read-only. */
static cl_int copy_with_wrapper(const struct fy_request *request, cl_mem wrapper)
{
    ferry_link *link = request->link;
    cl_command_queue queue = side_queue(request);
    size_t offset = request->buffer_region.offset;
    size_t bytes = fy_request_bytes(request);
    bool writing = request->direction == FY_WRITE;
    cl_event copied;
    if (link->cl->clEnqueueCopyBuffer(queue, writing ? wrapper : request->buffer,
                                      writing ? request->buffer : wrapper, writing ? 0 : offset,
                                      writing ? offset : 0, bytes, 0, NULL, &copied) != CL_SUCCESS)
        return FY_UNAVAILABLE;
    FY_TRY(fy_event_finish(link->cl, copied));
    if (writing)
        return CL_SUCCESS;
    char *mapped;
    FY_TRY(fy_map(link, queue, wrapper, CL_MAP_READ, 0, bytes, &mapped));
    return fy_unmap(link, queue, wrapper, mapped);
}

static cl_int run_in_place(const struct fy_request *request)
{
    ferry_link *link = request->link;
    struct fy_claim claim = {.begin = request->host + request->host_region.offset,
                             .size = fy_request_bytes(request),
                             .purpose = "pinned for a transfer under way"};
    if (fy_claims_add(&fy_backing_memory, &claim) != CL_SUCCESS)
        return FY_UNAVAILABLE;
    cl_mem_flags access = request->direction == FY_WRITE ? CL_MEM_READ_ONLY : CL_MEM_WRITE_ONLY;
    cl_mem wrapper = link->cl->clCreateBuffer(link->context, CL_MEM_USE_HOST_PTR | access,
                                              claim.size, claim.begin, NULL);
    cl_int status = FY_UNAVAILABLE;
    if (wrapper) {
        status = copy_with_wrapper(request, wrapper);
        link->cl->clReleaseMemObject(wrapper);
    }
    fy_claims_remove(&fy_backing_memory, &claim);
    return status;
}

cl_int fy_path_run(const struct fy_request *request, ferry_path path)
{
    switch (path) {
    case FERRY_PATH_MAP:
        return run_map(request);
    case FERRY_PATH_IN_PLACE:
        return run_in_place(request);
    case FERRY_PATH_STAGED:
        return fy_staged_run(request);
    default:
        break;
    }
    if (fy_request_goes_by_rows(request))
        return run_through_ordinary_memory(request);
    cl_int status = run_plain(request);
    if (status != CL_OUT_OF_RESOURCES || !fy_request_host_is_foreign(request))
        return status;
    request->link->counters.fallbacks++;
    return run_through_ordinary_memory(request);
}
