#include "lib/buffer/budget.h"

#include "lib/buffer/residency.h"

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

/* NVIDIA 580 finds the memory, or refuses, only when a command first uses a buffer. */
static cl_int create_and_touch(ferry_link *link, size_t bytes, cl_mem *mem, cl_event *touched)
{
    static const char any_byte;
    const struct fy_driver *cl = link->cl;
    cl_int status;
    *mem = cl->clCreateBuffer(link->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    FY_TRY(fy_check(status, "clCreateBuffer"));
    cl_command_queue queue = link->side_queues[FY_WRITE];
    status =
        FY_CALL(cl, clEnqueueWriteBuffer, queue, *mem, CL_FALSE, 0, 1, &any_byte, 0, NULL, touched);
    if (status == CL_SUCCESS)
        cl->clFlush(queue);
    else
        cl->clReleaseMemObject(*mem);
    return status;
}

static cl_int try_to_allocate(ferry_link *link, size_t bytes, cl_mem *mem, cl_event *touched)
{
    if (!reserve(link, bytes))
        return FY_FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                       "%zu more bytes do not fit the budget of %zu on %s, where %zu are in use",
                       bytes, fy_budget_bytes(link), link->label,
                       (size_t)link->device->resident_bytes);
    cl_int status = create_and_touch(link, bytes, mem, touched);
    if (status != CL_SUCCESS)
        link->device->resident_bytes -= bytes;
    return status;
}

cl_int fy_budget_allocate(ferry_link *link, size_t bytes, cl_mem *mem, cl_event *touched)
{
    size_t largest = fy_min(link->device->max_buffer_bytes, fy_budget_bytes(link));
    if (bytes > largest)
        return FY_FAIL(CL_MEM_OBJECT_ALLOCATION_FAILURE,
                       "%zu bytes are more than %s and its budget allow in one buffer, %zu", bytes,
                       link->label, largest);
    for (;;) {
        cl_int status = try_to_allocate(link, bytes, mem, touched);
        if (status != CL_MEM_OBJECT_ALLOCATION_FAILURE && status != CL_OUT_OF_RESOURCES)
            return status;
        status = fy_evict_step(link);
        if (status == FY_UNAVAILABLE) {
            /* The last chances: idle pooled buffers, and room that another thread has just made. */
            fy_mem_pool_trim(link);
            return try_to_allocate(link, bytes, mem, touched);
        }
        FY_TRY(status);
    }
}

void fy_budget_free(ferry_link *link, cl_mem mem, size_t bytes)
{
    link->cl->clReleaseMemObject(mem);
    link->device->resident_bytes -= bytes;
}
