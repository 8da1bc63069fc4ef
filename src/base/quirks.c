#include "base/quirks.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

enum { TEXT_BYTES = 256 };

struct identity {
    char platform[TEXT_BYTES], vendor[TEXT_BYTES], name[TEXT_BYTES];
    char version[TEXT_BYTES], driver_version[TEXT_BYTES];
    cl_device_type type;
};

/* A row applies to the devices that match all that it gives. */
struct row {
    const char *platform, *vendor, *name; /* how each begins */
    const char *in_version;               /* part of CL_DEVICE_VERSION */
    cl_device_type type;
    /* The first major CL_DRIVER_VERSION that is known to be free of the quirks. */
    unsigned long mended_in;
    struct fy_quirks quirks;
};

#define POCL "Portable Computing Language"

static const struct row rows[] = {
    {"NVIDIA CUDA", "NVIDIA", .type = CL_DEVICE_TYPE_GPU,
     .quirks = {.guards_are_safe = true,
                .large_calls_wait = true,
                .takes_sources_early = true,
                .refuses_concurrent_svm = true,
                .overstates_group_size = true,
                .copies_rects_of_sub_buffers = true,
                .builds_deep_twins = true,
                .pins_afresh = true,
                .reaches_wrapped_memory = true}},

    {"Intel(R) OpenCL", "Intel", .type = CL_DEVICE_TYPE_CPU,
     .quirks = {.guards_are_safe = true,
                .builds_deep_twins = true,
                .vectoriser_crashes = true,
                .markers_overtake_barriers = true}},
    /* From the source of compute-runtime: Xe2 and later ignore gates, and integrated GPUs keep
     * pinned memory to one context. No standard query tells those from Intel's other GPUs. */
    {"Intel", .type = CL_DEVICE_TYPE_GPU,
     .quirks = {.ignores_gates = true, .pins_for_one_context = true}},

    {POCL, .type = CL_DEVICE_TYPE_CPU,
     .quirks = {.guards_are_safe = true, .builds_deep_twins = true}},
    /* Seen in 5.0. From its source: a launch's end is counted against the wrong entry of a cache.
     */
    {POCL, .type = CL_DEVICE_TYPE_CPU, .mended_in = 7, .quirks = {.widening_launch_aborts = true}},
    {POCL, .in_version = "pocl-remote",
     .quirks = {.guards_are_safe = true,
                .misreports_unified_memory = true,
                .late_sub_buffers_crash = true,
                .ignores_host_pitches = true}},
    {POCL, .name = "basic-", .quirks = {.runs_commands_on_callers = true}},
    {POCL, .name = "cpu-minimal-", .quirks = {.runs_commands_on_callers = true}},
    /* Seen in 3.1, and not shown to be gone from any later version. */
    {POCL, .quirks = {.ends_failed_commands_twice = true,
                      .barrier_replaces_barrier = true,
                      .unmap_races_with_maps = true,
                      .compiles_again_for_binaries = true,
                      .miscompiles_tails = true}},

    {"rusticl", .quirks = {.cannot_pin = true}},
    {"rusticl", .name = "llvmpipe", .type = CL_DEVICE_TYPE_CPU,
     .quirks = {.guards_are_safe = true}},
    /* Seen in 22.3. Queue::flush has since learnt to wait, unlocked, for the last command that was
     * ever flushed; 25 is the first version that was run here with that change. */
    {"rusticl", .mended_in = 25,
     .quirks = {.flush_hides_commands = true,
                .waiting_locks_queue = true,
                .events_hold_objects = true,
                .invents_times = true}},

    {"Oclgrind", .name = "Oclgrind",
     .quirks = {.guards_are_safe = true, .runs_commands_on_callers = true}},
};

static bool begins_with(const char *text, const char *start)
{
    return !start || strncmp(text, start, strlen(start)) == 0;
}

static bool applies(const struct row *row, const struct identity *device)
{
    return begins_with(device->platform, row->platform) &&
           begins_with(device->vendor, row->vendor) && begins_with(device->name, row->name) &&
           (!row->in_version || strstr(device->version, row->in_version)) &&
           (!row->type || (device->type & ~(cl_device_type)CL_DEVICE_TYPE_DEFAULT) == row->type) &&
           (!row->mended_in || strtoul(device->driver_version, NULL, 10) < row->mended_in);
}

/* Every member is a bool. */
static void add(struct fy_quirks *sum, const struct fy_quirks *more)
{
    for (size_t i = 0; i < sizeof *sum; i++)
        ((unsigned char *)sum)[i] |= ((const unsigned char *)more)[i];
}

cl_int fy_quirks_read(__typeof__(clGetDeviceInfo) *get_device_info,
                      __typeof__(clGetPlatformInfo) *get_platform_info, cl_device_id device,
                      struct fy_quirks *quirks)
{
    struct identity identity = {0};
    cl_platform_id platform = NULL;
    const struct {
        cl_device_info name;
        size_t bytes;
        void *value;
    } queries[] = {
        {CL_DEVICE_PLATFORM, sizeof(cl_platform_id), &platform},
        {CL_DEVICE_TYPE, sizeof identity.type, &identity.type},
        {CL_DEVICE_VENDOR, TEXT_BYTES, identity.vendor},
        {CL_DEVICE_NAME, TEXT_BYTES, identity.name},
        {CL_DEVICE_VERSION, TEXT_BYTES, identity.version},
        {CL_DRIVER_VERSION, TEXT_BYTES, identity.driver_version},
    };
    cl_int status = CL_SUCCESS;
    for (size_t i = 0; i < FY_COUNT(queries) && status == CL_SUCCESS; i++)
        status = get_device_info(device, queries[i].name, queries[i].bytes, queries[i].value, NULL);
    if (status == CL_SUCCESS)
        status = get_platform_info(platform, CL_PLATFORM_NAME, TEXT_BYTES, identity.platform, NULL);
    if (status != CL_SUCCESS)
        return status;

    *quirks = (struct fy_quirks){0};
    for (size_t i = 0; i < FY_COUNT(rows); i++) {
        if (applies(&rows[i], &identity))
            add(quirks, &rows[i].quirks);
    }
    return CL_SUCCESS;
}
