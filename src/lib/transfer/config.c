#include "lib/transfer/config.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/sized_struct.h"
#include "base/system.h"
#include "lib/transfer/path.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define KNOWN_FLAGS                                                                                \
    (FERRY_LINK_NO_GATING | FERRY_LINK_NO_CACHE | FERRY_LINK_ALLOW_IN_PLACE |                      \
     FERRY_LINK_ALLOW_GATING)

const char *ferry_path_name(ferry_path path)
{
    static const char *const names[FY_PATH_COUNT] = {
        [FERRY_PATH_AUTO] = "auto",     [FERRY_PATH_PLAIN] = "plain",
        [FERRY_PATH_MAP] = "map",       [FERRY_PATH_ZERO_COPY] = "zero-copy",
        [FERRY_PATH_PINNED] = "pinned", [FERRY_PATH_IN_PLACE] = "in-place",
        [FERRY_PATH_STAGED] = "staged",
    };
    return (unsigned)path < FY_PATH_COUNT ? names[path] : NULL;
}

cl_int fy_check_path(ferry_path path)
{
    if (!ferry_path_name(path))
        return FY_FAIL(CL_INVALID_VALUE, "%d is not a ferry_path", (int)path);
    return CL_SUCCESS;
}

static cl_int load_path(ferry_path given, ferry_path *path)
{
    *path = given;
    if (given != FERRY_PATH_AUTO)
        return fy_check_path(given);
    for (; *path < (ferry_path)FY_PATH_COUNT; ++*path) {
        if (fy_setting_is(FY_SETTING_PATH, ferry_path_name(*path)))
            return CL_SUCCESS;
    }
    return fy_setting_reject(FY_SETTING_PATH,
                             "auto, plain, map, zero-copy, pinned, in-place or staged");
}

static cl_int load_gating(uint64_t flags, enum fy_gating *gating)
{
    bool on = flags & FERRY_LINK_ALLOW_GATING;
    if (on && flags & FERRY_LINK_NO_GATING)
        return FY_FAIL(CL_INVALID_VALUE,
                       "flags have both FERRY_LINK_ALLOW_GATING and FERRY_LINK_NO_GATING");
    if (!on && !(flags & FERRY_LINK_NO_GATING)) {
        *gating = FY_GATING_LAST_RESORT;
        if (fy_setting_is(FY_SETTING_GATING, "auto"))
            return CL_SUCCESS;
        if (fy_setting_switch(FY_SETTING_GATING, &on) != CL_SUCCESS)
            return fy_setting_reject(FY_SETTING_GATING, "auto, on or off");
    }
    *gating = on ? FY_GATING_ALLOWED : FY_GATING_NEVER;
    return CL_SUCCESS;
}

static cl_int load_budget(size_t given, enum fy_setting setting, size_t *bytes)
{
    *bytes = given;
    return given ? CL_SUCCESS : fy_setting_bytes(setting, bytes);
}

static cl_int load_cache_directory(const ferry_link_params *params, char directory[PATH_MAX])
{
    const char *base = params->cache_directory;
    const char *suffix = "";
    bool on = !(params->flags & FERRY_LINK_NO_CACHE);
    if (on && !base && fy_setting_switch(FY_SETTING_CACHE, &on) != CL_SUCCESS)
        base = fy_setting_text(FY_SETTING_CACHE);
    if (!base) {
        base = secure_getenv("XDG_CACHE_HOME");
        suffix = "/clferry";
        if (!base || base[0] != '/') {
            base = secure_getenv("HOME");
            suffix = "/.cache/clferry";
        }
    }
    directory[0] = '\0';
    if (on && base && snprintf(directory, PATH_MAX, "%s%s", base, suffix) >= PATH_MAX)
        return FY_FAIL(CL_INVALID_VALUE,
                       "the cache directory's name is over %d bytes long; set CLFERRY_CACHE or "
                       "cache_directory to a shorter one",
                       PATH_MAX - 1);
    return CL_SUCCESS;
}

cl_int fy_config_load(const ferry_link_params *params, struct fy_config *config)
{
    ferry_link_params given;
    FY_TRY(
        fy_struct_import(&given, sizeof given, FY_SIZE_THROUGH(ferry_link_params, name), params));
    if (given.flags & ~KNOWN_FLAGS)
        return FY_FAIL(CL_INVALID_VALUE, "flags 0x%" PRIx64 " include one that is not FERRY_LINK_*",
                       given.flags);
    config->allow_in_place = given.flags & FERRY_LINK_ALLOW_IN_PLACE;
    FY_TRY(load_gating(given.flags, &config->gating));
    if (given.max_threads == 0)
        FY_TRY(fy_setting_count(FY_SETTING_THREADS, &given.max_threads));
    config->threads = fy_min(given.max_threads, fy_usable_cores());

    FY_TRY(load_path(given.path, &config->path));
    FY_TRY(load_budget(given.staging_budget_bytes, FY_SETTING_STAGING_BUDGET,
                       &config->staging_budget_bytes));
    FY_TRY(load_budget(given.pinned_budget_bytes, FY_SETTING_PINNED_BUDGET,
                       &config->pinned_budget_bytes));
    FY_TRY(
        load_budget(given.pool_budget_bytes, FY_SETTING_POOL_BUDGET, &config->pool_budget_bytes));
    FY_TRY(load_budget(given.device_budget_bytes, FY_SETTING_DEVICE_BUDGET,
                       &config->device_budget_bytes));
    snprintf(config->name, sizeof config->name, "%s", given.name ? given.name : "");
    return load_cache_directory(&given, config->cache_directory);
}
