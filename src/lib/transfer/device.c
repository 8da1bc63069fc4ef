#include "lib/transfer/device.h"

#include "base/error.h"
#include "lib/transfer/scheduler.h"
#include "lib/transfer/workers.h"

#include <stdlib.h>
#include <string.h>

static pthread_mutex_t devices_lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, fy_device) devices;

#define QUERY(device, name, value)                                                                 \
    FY_CALL((device)->cl, clGetDeviceInfo, (device)->id, name, sizeof(__typeof__(value)),          \
            &(value), NULL)

/* For a name that some versions of OpenCL lack. Such a driver leaves the value as it was. */
static cl_int query_optional(const struct fy_device *device, cl_device_info name, size_t bytes,
                             void *value)
{
    cl_int status = device->cl->clGetDeviceInfo(device->id, name, bytes, value, NULL);
    return status == CL_INVALID_VALUE ? CL_SUCCESS : fy_check(status, "clGetDeviceInfo");
}

static cl_int describe(struct fy_device *device)
{
    cl_ulong max_buffer_bytes;
    cl_ulong global_bytes;
    cl_uint alignment_bits;
    cl_bool unified = CL_FALSE;
    FY_TRY(QUERY(device, CL_DEVICE_PLATFORM, device->platform));
    FY_TRY(QUERY(device, CL_DEVICE_TYPE, device->type));
    FY_TRY(QUERY(device, CL_DEVICE_NAME, device->name));
    FY_TRY(QUERY(device, CL_DEVICE_VERSION, device->version));
    FY_TRY(QUERY(device, CL_DRIVER_VERSION, device->driver_version));
    FY_TRY(QUERY(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, max_buffer_bytes));
    FY_TRY(QUERY(device, CL_DEVICE_GLOBAL_MEM_SIZE, global_bytes));
    FY_TRY(QUERY(device, CL_DEVICE_MEM_BASE_ADDR_ALIGN, alignment_bits));
    device->max_buffer_bytes = max_buffer_bytes < SIZE_MAX ? (size_t)max_buffer_bytes : SIZE_MAX;
    device->global_bytes = global_bytes < SIZE_MAX ? (size_t)global_bytes : SIZE_MAX;
    device->base_alignment_bytes = fy_max(alignment_bits / 8, 1);

    if (strncmp(device->version, "OpenCL 1.", strlen("OpenCL 1.")) != 0)
        FY_TRY(
            query_optional(device, CL_DEVICE_SVM_CAPABILITIES, sizeof device->svm, &device->svm));

    FY_TRY(fy_check(fy_quirks_read(device->cl->clGetDeviceInfo, device->cl->clGetPlatformInfo,
                                   device->id, &device->quirks),
                    "asking which driver this is"));
    FY_TRY(query_optional(device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof unified, &unified));
    device->shares_host_memory = unified && !device->quirks.misreports_unified_memory;
    return CL_SUCCESS;
}

static cl_int find_or_add(const struct fy_driver *cl, cl_device_id id, struct fy_device **out)
{
    LIST_FOREACH (*out, &devices, entry) {
        if ((*out)->cl == cl && (*out)->id == id)
            return CL_SUCCESS;
    }
    struct fy_device *device = calloc(1, sizeof *device);
    if (!device)
        return FY_OUT_OF_MEMORY();
    device->cl = cl;
    device->id = id;
    cl_int status = describe(device);
    if (status != CL_SUCCESS) {
        free(device);
        return status;
    }
    fy_staging_init(&device->staging);
    LIST_INSERT_HEAD(&devices, device, entry);
    *out = device;
    return CL_SUCCESS;
}

cl_int fy_device_acquire(const struct fy_driver *cl, cl_device_id id, struct fy_device **out)
{
    struct fy_device *device;
    pthread_mutex_lock(&devices_lock);
    cl_int status = find_or_add(cl, id, &device);
    if (status == CL_SUCCESS) {
        device->links++;
        *out = device;
    }
    pthread_mutex_unlock(&devices_lock);
    return status;
}

void fy_device_release(struct fy_device *device)
{
    pthread_mutex_lock(&devices_lock);
    if (--device->links == 0) {
        LIST_REMOVE(device, entry);
        fy_staging_finish(&device->staging);
        free(device);
    }
    if (LIST_EMPTY(&devices)) {
        fy_scheduler_stop();
        fy_workers_stop();
    }
    pthread_mutex_unlock(&devices_lock);
}
