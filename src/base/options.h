/* The one table of everything that a user can set: the library's environment variables, and the
 * flags of the tool's commands, some of which have a variable too. The parsers, --help, the manual
 * pages, the shell completions and docs/settings.md are all made from it. */
#ifndef FY_OPTIONS_H
#define FY_OPTIONS_H

#include <stdbool.h>

/* Whose row it is. */
enum fy_reader { FY_LIBRARY, FY_BOOST, FY_CHECK, FY_EXPLAIN, FY_PROBE, FY_TRACE, FY_NO_READER };

enum fy_setting {
    FY_SETTING_PATH,
    FY_SETTING_THREADS,
    FY_SETTING_GATING,
    FY_SETTING_CACHE,
    FY_SETTING_STAGING_BUDGET,
    FY_SETTING_PINNED_BUDGET,
    FY_SETTING_POOL_BUDGET,
    FY_SETTING_DEVICE_BUDGET,
    FY_SETTING_ARENA,
    FY_SETTING_CHANNEL,
    FY_SETTING_COUNT, /* of the library's, which come first */

    FY_BOOST_SUMMARY = FY_SETTING_COUNT,
    FY_BOOST_PATH,
    FY_BOOST_KEEP_PINNED,

    FY_CHECK_JSON,
    FY_CHECK_SARIF,
    FY_CHECK_LOG_FILE,
    FY_CHECK_NOTES,
    FY_CHECK_COLOUR,
    FY_CHECK_STACK_DEPTH,
    FY_CHECK_SKIP_FRAMES,
    FY_CHECK_ON_ERROR,
    FY_CHECK_WARNINGS_AS_ERRORS,
    FY_CHECK_SUPPRESSIONS,
    FY_CHECK_WRITE_SUPPRESSIONS,
    FY_CHECK_WATCH,
    FY_CHECK_SAMPLING,
    FY_CHECK_WATCHPOINTS,
    FY_CHECK_KERNELS,
    FY_CHECK_KERNEL_CHECKS,
    FY_CHECK_REBUILD,
    FY_CHECK_DUMP_KERNEL,
    FY_CHECK_DUMP_DIRECTORY,
    FY_CHECK_TWIN_DIRECTORY,

    FY_EXPLAIN_MARKDOWN,

    FY_PROBE_DEVICE,
    FY_PROBE_JSON,
    FY_PROBE_SECONDS,
    FY_PROBE_ONLY,
    FY_PROBE_OUTSIDE_SPEC,
    FY_PROBE_EXPERIMENT,
    FY_PROBE_TIME_LIMIT,
    FY_PROBE_VERBOSE,

    FY_TRACE_OUTPUT,

    FY_ROW_COUNT
};

/* What a row lacks is NULL or 0. */
struct fy_setting_row {
    enum fy_reader reader;
    char letter;      /* of the flag's short form */
    const char *name; /* of its environment variable */
    const char *default_text;
    const char *description;
    const char *flag;
    const char *argument; /* "FILE", or words such as "a|b"; a flag without one flips a switch */
};

extern const struct fy_setting_row fy_settings[FY_ROW_COUNT];

/* Those that mean "on" have the odd positions. */
#define FY_SWITCH_WORDS "off|on|0|1|no|yes|false|true"

/* The position of `value` among "a|b|c", in any letter case and between any spaces, or -1. */
int fy_word_position(const char *value, const char *words);

#endif
