#include "lib/transfer/pinning.h"

#include "lib/transfer/events.h"
#include "lib/transfer/link.h"

struct fy_claims fy_backing_memory = {.lock = PTHREAD_RWLOCK_INITIALIZER};

/* With unmap_races_with_maps, no unmap is enqueued while a map is under way. */
static pthread_rwlock_t mapping_lock = PTHREAD_RWLOCK_INITIALIZER;

const void *fy_pinning_scope(const ferry_link *link)
{
    if (link->quirks.cannot_pin)
        return NULL;
    return link->quirks.pins_for_one_context ? (void *)link->context
                                             : (void *)link->device->platform;
}

cl_int fy_map(ferry_link *link, cl_command_queue queue, cl_mem buffer, cl_map_flags flags,
              size_t offset, size_t size, char **out)
{
    cl_int status;
    cl_event mapped = NULL;
    if (link->quirks.unmap_races_with_maps)
        pthread_rwlock_rdlock(&mapping_lock);
    *out =
        link->cl->clEnqueueMapBuffer(queue, buffer, CL_TRUE, flags, offset, size, 0, NULL,
                                     link->quirks.flush_hides_commands ? &mapped : NULL, &status);
    if (link->quirks.unmap_races_with_maps)
        pthread_rwlock_unlock(&mapping_lock);
    FY_TRY(fy_check(status, "clEnqueueMapBuffer"));
    if (mapped) {
        fy_event_confirm(link->cl, mapped);
        link->cl->clReleaseEvent(mapped);
    }
    return CL_SUCCESS;
}

cl_int fy_unmap(ferry_link *link, cl_command_queue queue, cl_mem buffer, void *mapped)
{
    cl_event unmapped;
    if (link->quirks.unmap_races_with_maps)
        pthread_rwlock_wrlock(&mapping_lock);
    cl_int status =
        FY_CALL(link->cl, clEnqueueUnmapMemObject, queue, buffer, mapped, 0, NULL, &unmapped);
    if (link->quirks.unmap_races_with_maps)
        pthread_rwlock_unlock(&mapping_lock);
    FY_TRY(status);
    return fy_event_finish(link->cl, unmapped);
}

cl_int fy_pin(ferry_link *link, void *memory, size_t size, struct fy_pinned *out)
{
    cl_int status;
    cl_mem_flags flags = memory ? CL_MEM_USE_HOST_PTR : CL_MEM_ALLOC_HOST_PTR;
    cl_mem buffer = link->cl->clCreateBuffer(link->context, flags, size, memory, &status);
    FY_TRY(fy_check(status, "clCreateBuffer"));

    char *bytes;
    status = fy_map(link, link->side_queues[FY_READ], buffer, CL_MAP_READ | CL_MAP_WRITE, 0, size,
                    &bytes);
    if (status != CL_SUCCESS) {
        link->cl->clReleaseMemObject(buffer);
        return status;
    }
    *out = (struct fy_pinned){buffer, bytes, size};
    return CL_SUCCESS;
}

void fy_unpin(ferry_link *link, struct fy_pinned *pinned)
{
    if (!pinned->buffer)
        return;
    fy_unmap(link, link->side_queues[FY_WRITE], pinned->buffer, pinned->bytes);
    link->cl->clReleaseMemObject(pinned->buffer);
    *pinned = (struct fy_pinned){0};
}
