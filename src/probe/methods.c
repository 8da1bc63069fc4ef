#include "probe/methods.h"

#include "base/error.h"

#include <string.h>

/* From the vendors' headers; the Khronos headers have neither extension. */
enum { MEM_LOCATION_HOST_NV = 1, MEM_PINNED_NV = 2, MEM_USE_PERSISTENT_MEM_AMD = 1 << 6 };
typedef cl_mem (*create_buffer_nv)(cl_context, cl_mem_flags, cl_bitfield, size_t, void *, cl_int *);

const struct method methods[METHOD_COUNT] = {
    [METHOD_PLAIN] = {"plain", "clEnqueueWriteBuffer and ReadBuffer", FERRY_PATH_PLAIN},
    [METHOD_TUNED] = {"tuned", "ferry_write and ferry_read, left to choose", FERRY_PATH_AUTO},
    [METHOD_MAP] = {"map", "map, copy on several threads, unmap", FERRY_PATH_MAP},
    [METHOD_IN_PLACE] = {"in-place", "your memory, pinned for each transfer", FERRY_PATH_IN_PLACE},
    [METHOD_STAGED] = {"staged", "through a ring of pinned memory", FERRY_PATH_STAGED},
    [METHOD_PINNED] = {"pinned", "memory from ferry_host_alloc", FERRY_PATH_PINNED, HOST_POOLED},
    [METHOD_REGISTERED] = {"registered", "your memory, after ferry_host_register",
                           FERRY_PATH_PINNED, HOST_REGISTERED},
    [METHOD_ZERO_COPY] = {"zero-copy", "a CL_MEM_USE_HOST_PTR buffer and its own storage",
                          FERRY_PATH_ZERO_COPY, HOST_BUFFER_STORAGE, .flags = CL_MEM_USE_HOST_PTR},
    [METHOD_NV_PINNED] = {"nv-pinned", "map of a CL_MEM_PINNED_NV buffer", FERRY_PATH_MAP,
                          .extension = "cl_nv_create_buffer", .nv_flags = MEM_PINNED_NV},
    [METHOD_NV_HOST] = {"nv-host", "map of a CL_MEM_LOCATION_HOST_NV buffer; it stays on the host",
                        FERRY_PATH_MAP, .extension = "cl_nv_create_buffer",
                        .nv_flags = MEM_LOCATION_HOST_NV},
    [METHOD_AMD_PERSISTENT] = {"amd-persistent", "map of a CL_MEM_USE_PERSISTENT_MEM_AMD buffer",
                               FERRY_PATH_MAP, .extension = "cl_amd_device_memory_flags",
                               .flags = MEM_USE_PERSISTENT_MEM_AMD},
};

static cl_int create_buffer(struct rig *rig, const struct device *device, size_t size)
{
    const struct method *method = rig->method;
    cl_context context = rig->connection->context;
    cl_mem_flags flags = CL_MEM_READ_WRITE | method->flags;
    cl_int status;
    if (!method->nv_flags) {
        void *storage = method->host == HOST_BUFFER_STORAGE ? rig->host : NULL;
        rig->buffer = clCreateBuffer(context, flags, size, storage, &status);
        return fy_check(status, "clCreateBuffer");
    }
    void *address = clGetExtensionFunctionAddressForPlatform(device->platform, "clCreateBufferNV");
    if (!address)
        return FY_FAIL(CL_INVALID_OPERATION, "the driver has no clCreateBufferNV");
    create_buffer_nv create;
    memcpy(&create, &address, sizeof create);
    rig->buffer = create(context, flags, method->nv_flags, size, NULL, &status);
    return fy_check(status, "clCreateBufferNV");
}

cl_int rig_set_up(struct rig *rig, const struct device *device, void *ordinary, size_t size)
{
    ferry_link *link = rig->connection->link;
    rig->host = ordinary;
    if (rig->method->host == HOST_POOLED)
        FY_TRY(ferry_host_alloc(link, size, &rig->host));
    if (rig->method->host == HOST_REGISTERED)
        FY_TRY(ferry_host_register(link, ordinary, size));
    rig->has_host = true;
    return create_buffer(rig, device, size);
}

void rig_tear_down(struct rig *rig)
{
    ferry_link *link = rig->connection->link;
    cl_int status = CL_SUCCESS;
    if (rig->buffer)
        clReleaseMemObject(rig->buffer);
    if (rig->has_host && rig->method->host == HOST_POOLED)
        status = ferry_host_free(link, rig->host);
    if (rig->has_host && rig->method->host == HOST_REGISTERED)
        status = ferry_host_unregister(link, rig->host);
    (void)status; /* these fail only on a pointer that the link does not know */
}
