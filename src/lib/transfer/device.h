/* What all links of one OpenCL device share, whatever their contexts. */
#ifndef FY_DEVICE_H
#define FY_DEVICE_H

#include "base/quirks.h"
#include "lib/transfer/costs.h"
#include "lib/transfer/driver.h"
#include "lib/transfer/staging.h"

#include <sys/queue.h>

enum { FY_DEVICE_NAME_BYTES = 256, FY_TUNING_KEY_BYTES = 1024 };

struct fy_device {
    const struct fy_driver *cl;
    cl_device_id id;
    cl_platform_id platform;
    char name[FY_DEVICE_NAME_BYTES];
    char version[FY_DEVICE_NAME_BYTES];
    char driver_version[FY_DEVICE_NAME_BYTES];
    size_t max_buffer_bytes;
    size_t global_bytes;
    size_t base_alignment_bytes;
    cl_device_type type;
    cl_device_svm_capabilities svm;
    bool shares_host_memory;
    struct fy_quirks quirks;

    _Atomic size_t resident_bytes; /* counted against the device budget */
    _Atomic bool has_evicted;

    struct fy_staging staging;

    /* The latest measurement, for other links with the same key. Guarded by the tuner's lock. */
    char tuning_key[FY_TUNING_KEY_BYTES];
    struct fy_costs costs;

    unsigned links;
    LIST_ENTRY(fy_device) entry;
};

cl_int fy_device_acquire(const struct fy_driver *cl, cl_device_id id, struct fy_device **out);

/* Releasing the last device of the process also stops the library's threads. */
void fy_device_release(struct fy_device *device);

#endif
