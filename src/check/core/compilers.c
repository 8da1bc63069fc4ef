#include "check/core/compilers.h"

#include "check/core/records.h"

#include <stdlib.h>

/* What drivers add to the options of every build. */
static const char *const option_variables[] = {
    "POCL_EXTRA_BUILD_FLAGS",       "AMD_OCL_BUILD_OPTIONS",       "AMD_OCL_BUILD_OPTIONS_APPEND",
    "AMD_OCL_LINK_OPTIONS",         "AMD_OCL_LINK_OPTIONS_APPEND", "CLOVER_EXTRA_BUILD_OPTIONS",
    "CLOVER_EXTRA_COMPILE_OPTIONS", "CLOVER_EXTRA_LINK_OPTIONS",   "InjectApiBuildOptions",
    "InjectInternalBuildOptions",   "IGC_ExtraOCLOptions",         "IGC_ExtraOCLInternalOptions",
    "OCLGRIND_BUILD_OPTIONS",       "CL_CONFIG_LLVM_OPTIONS",      "CLVK_CLSPV_OPTIONS"};

bool ck_environment_preprocesses(void)
{
    for (size_t i = 0; i < FY_COUNT(option_variables); i++) {
        const char *options = getenv(option_variables[i]);
        for (const char *at = options; at && *at; at += strcspn(at, " \t")) {
            at += strspn(at, " \t");
            if (*at == '-' && at[1] && (strchr("DUI", at[1]) || !strncmp(at, "-include", 8)))
                return true;
        }
    }
    return false;
}

struct ck_key ck_compiler_key(cl_device_id device)
{
    static const cl_device_info names[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION,
                                           CL_DEVICE_EXTENSIONS};
    struct ck_key key = {0};
    for (size_t i = 0; i < FY_COUNT(names); i++) {
        size_t size = 0;
        ck_driver.clGetDeviceInfo(device, names[i], 0, NULL, &size);
        char *text = ck_alloc(size + 1);
        ck_driver.clGetDeviceInfo(device, names[i], size, text, NULL);
        ck_key_add(&key, text, strlen(text));
        ck_free(text);
    }
    for (size_t i = 0; i < FY_COUNT(option_variables); i++) {
        const char *options = getenv(option_variables[i]);
        ck_key_add(&key, options, options ? strlen(options) : 0);
    }
    return key;
}
