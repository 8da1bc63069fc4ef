/* A link's settings: the caller's parameters, then the environment, then the defaults. */
#ifndef FY_CONFIG_H
#define FY_CONFIG_H

#include <clferry/link.h>
#include <limits.h>
#include <stdbool.h>

enum { FY_NAME_BYTES = 64 };

/* What becomes of a call that must not wait, when its work needs the host and is not yet due. */
enum fy_gating {
    FY_GATING_NEVER,       /* it waits */
    FY_GATING_REFUSED,     /* it waits, but fails rather than deadlock: the driver ignores gates */
    FY_GATING_LAST_RESORT, /* it waits, but sets a gate rather than deadlock */
    FY_GATING_ALLOWED,     /* it sets a gate */
};

struct fy_config {
    ferry_path path;
    unsigned threads;
    enum fy_gating gating;
    bool allow_in_place;
    size_t staging_budget_bytes;
    size_t pinned_budget_bytes;
    size_t pool_budget_bytes;
    size_t device_budget_bytes;
    char name[FY_NAME_BYTES];       /* empty: none was given */
    char cache_directory[PATH_MAX]; /* empty: no cache */
};

cl_int fy_config_load(const ferry_link_params *params, struct fy_config *config);

cl_int fy_check_path(ferry_path path);

#endif
