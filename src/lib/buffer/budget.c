#include "lib/buffer/budget.h"

#include "lib/transfer/link.h"

size_t fy_budget_bytes(const ferry_link *link)
{
    return fy_min(link->config.device_budget_bytes, link->device->global_bytes);
}

static bool reserve(ferry_link *link, size_t bytes)
{
    size_t resident = link->device->resident_bytes;
    while (fy_fits(resident, bytes, fy_budget_bytes(link))) {
        if (atomic_compare_exchange_weak(&link->device->resident_bytes, &resident,
                                         resident + bytes))
            return true;
    }
    return false;
}

cl_int fy_budget_allocate(ferry_link *link, size_t bytes, cl_mem *mem, cl_event *touched)
{
    if (!reserve(link, bytes))
        return FY_FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                       "%zu more bytes do not fit the budget of %zu on %s, where %zu are in use",
                       bytes, fy_budget_bytes(link), link->label,
                       (size_t)link->device->resident_bytes);
    cl_int status = fy_create_touched(link, CL_MEM_READ_WRITE, bytes, mem, touched);
    if (status != CL_SUCCESS)
        link->device->resident_bytes -= bytes;
    return status;
}

void fy_budget_free(ferry_link *link, cl_mem mem, size_t bytes)
{
    link->cl->clReleaseMemObject(mem);
    link->device->resident_bytes -= bytes;
}

cl_int fy_clear_memory(ferry_link *link, cl_mem mem, struct fy_span span)
{
    if (fy_span_is_empty(span))
        return CL_SUCCESS;
    cl_event done;
    FY_TRY(FY_CALL(link->cl, clEnqueueFillBuffer, link->side_queues[FY_WRITE], mem, &(char){0}, 1,
                   span.begin, fy_span_bytes(span), 0, NULL, &done));
    return fy_event_finish(link->cl, done);
}
