/* Which drivers the table of quirks takes for which. */
#include "base/quirks.h"
#include "support.h"

#include <stdio.h>

#define POCL "Portable Computing Language"
#define POCL_QUIRKS                                                                                \
    .ends_failed_commands_twice = true, .barrier_replaces_barrier = true,                          \
    .compiles_again_for_binaries = true, .miscompiles_tails = true, .unmap_races_with_maps = true

enum { CPU = CL_DEVICE_TYPE_CPU, GPU = CL_DEVICE_TYPE_GPU };

static const struct driver {
    const char *platform, *vendor, *name, *version, *driver_version;
    cl_device_type type;
    struct fy_quirks wanted;
} drivers[] = {
    {"NVIDIA CUDA",
     "NVIDIA Corporation",
     "NVIDIA H100",
     "OpenCL 3.0 CUDA",
     "580.178",
     GPU,
     {.guards_are_safe = true,
      .large_calls_wait = true,
      .takes_sources_early = true,
      .refuses_concurrent_svm = true,
      .overstates_group_size = true,
      .copies_rects_of_sub_buffers = true,
      .builds_deep_twins = true,
      .pins_afresh = true,
      .reaches_wrapped_memory = true}},
    {"NVIDIA CUDA", "Advanced Micro Devices, Inc.", "gfx1100", "OpenCL 2.0", "3614.0", GPU},
    {"AMD Accelerated Parallel Processing", "Advanced Micro Devices, Inc.", "gfx1100", "OpenCL 2.0",
     "3614.0", GPU},
    {"Intel(R) OpenCL",
     "Intel(R) Corporation",
     "Xeon",
     "OpenCL 3.1",
     "2026.22",
     CPU,
     {.guards_are_safe = true,
      .builds_deep_twins = true,
      .vectoriser_crashes = true,
      .markers_overtake_barriers = true}},
    {"Intel(R) OpenCL Graphics",
     "Intel(R) Corporation",
     "Arc B580",
     "OpenCL 3.0 NEO",
     "26.18",
     GPU,
     {.ignores_gates = true, .pins_for_one_context = true}},
    {POCL,
     "AuthenticAMD",
     "pthread-zen",
     "OpenCL 3.0 PoCL",
     "3.1+debian",
     CPU | CL_DEVICE_TYPE_DEFAULT,
     {.guards_are_safe = true,
      .builds_deep_twins = true,
      .widening_launch_aborts = true,
      POCL_QUIRKS}},
    {POCL,
     "AuthenticAMD",
     "cpu-minimal-zen",
     "OpenCL 3.0 PoCL",
     "7.1",
     CPU,
     {.guards_are_safe = true,
      .builds_deep_twins = true,
      .runs_commands_on_callers = true,
      POCL_QUIRKS}},
    {POCL,
     "NVIDIA Corporation",
     "NVIDIA H100",
     "OpenCL 3.0 PoCL HSTR: CUDA",
     "7.1",
     GPU,
     {POCL_QUIRKS}},
    {POCL,
     "AuthenticAMD",
     "cpu-zen",
     "OpenCL 3.0 PoCL HSTR: pocl-remote",
     "7.1",
     GPU,
     {.guards_are_safe = true,
      .misreports_unified_memory = true,
      .late_sub_buffers_crash = true,
      .ignores_host_pitches = true,
      POCL_QUIRKS}},
    {"rusticl",
     "Mesa/X.org",
     "llvmpipe (LLVM 15)",
     "OpenCL 3.0",
     "22.3.6",
     CPU,
     {.guards_are_safe = true,
      .flush_hides_commands = true,
      .waiting_locks_queue = true,
      .events_hold_objects = true,
      .invents_times = true,
      .cannot_pin = true}},
    {"rusticl", "AMD", "Radeon (radeonsi)", "OpenCL 3.0", "25.0.7", GPU, {.cannot_pin = true}},
    {"Oclgrind",
     "University of Bristol",
     "Oclgrind Simulator",
     "OpenCL 1.2",
     "Oclgrind 21.10",
     CPU | GPU,
     {.guards_are_safe = true, .runs_commands_on_callers = true}},
};

static cl_int get_device_info(cl_device_id device, cl_device_info name, size_t size, void *value,
                              size_t *size_out)
{
    if (size_out)
        *size_out = size;
    const struct driver *driver = (const struct driver *)device;
    if (name == CL_DEVICE_PLATFORM)
        memcpy(value, &device, size);
    else if (name == CL_DEVICE_TYPE)
        memcpy(value, &driver->type, size);
    else if (name == CL_DEVICE_VENDOR || name == CL_DEVICE_NAME)
        snprintf(value, size, "%s", name == CL_DEVICE_NAME ? driver->name : driver->vendor);
    else
        snprintf(value, size, "%s",
                 name == CL_DEVICE_VERSION ? driver->version : driver->driver_version);
    return CL_SUCCESS;
}

static cl_int get_platform_info(cl_platform_id platform, cl_platform_info name, size_t size,
                                void *value, size_t *size_out)
{
    (void)name;
    if (size_out)
        *size_out = size;
    snprintf(value, size, "%s", ((const struct driver *)platform)->platform);
    return CL_SUCCESS;
}

static void each_driver_has_its_own_quirks_and_no_others(void **state)
{
    (void)state;
    for (size_t i = 0; i < FY_COUNT(drivers); i++) {
        struct fy_quirks quirks;
        OK(fy_quirks_read(get_device_info, get_platform_info, (cl_device_id)&drivers[i], &quirks));
        if (memcmp(&quirks, &drivers[i].wanted, sizeof quirks) != 0)
            fail_msg("%s on %s", drivers[i].platform, drivers[i].name);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_driver_has_its_own_quirks_and_no_others)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
