#include "base/options.h"

#include <string.h>
#include <strings.h>

/* clang-format off */
const struct fy_setting_row fy_settings[FY_ROW_COUNT] = {
    [FY_SETTING_PATH] = {FY_LIBRARY, .name = "CLFERRY_PATH", .default_text = "auto",
        .description = "Force a path: plain, map, zero-copy, pinned, in-place or staged"},
    [FY_SETTING_THREADS] = {FY_LIBRARY, .name = "CLFERRY_THREADS", .default_text = "16",
        .description = "Threads that copy for one transfer, at most one per usable core"},
    [FY_SETTING_GATING] = {FY_LIBRARY, .name = "CLFERRY_GATING", .default_text = "auto",
        .description = "Hold the caller's queue on a user event: on, off, or auto (only to "
                       "avoid a deadlock)"},
    [FY_SETTING_CACHE] = {FY_LIBRARY, .name = "CLFERRY_CACHE", .default_text = "on",
        .description = "The disk caches: on (the user's cache directory), off, or a directory"},
    [FY_SETTING_STAGING_BUDGET] = {FY_LIBRARY,
        .name = "CLFERRY_STAGING_BUDGET", .default_text = "128M",
        .description = "Pinned staging memory, per device"},
    [FY_SETTING_PINNED_BUDGET] = {FY_LIBRARY, .name = "CLFERRY_PINNED_BUDGET", .default_text = "4G",
        .description = "Pooled plus registered host memory, per link; trays and kept arrays too"},
    [FY_SETTING_POOL_BUDGET] = {FY_LIBRARY, .name = "CLFERRY_POOL_BUDGET", .default_text = "1G",
        .description = "Idle device buffers kept for reuse, per link"},
    [FY_SETTING_DEVICE_BUDGET] = {FY_LIBRARY,
        .name = "CLFERRY_DEVICE_BUDGET", .default_text = "all",
        .description = "Device memory for coherent buffers and streams, per device"},
    [FY_SETTING_ARENA] = {FY_LIBRARY, .name = "CLFERRY_ARENA", .default_text = "auto",
        .description = "The kind of arena: coarse, fine, system or offsets"},
    [FY_SETTING_CHANNEL] = {FY_LIBRARY, .name = "CLFERRY_CHANNEL", .default_text = "auto",
        .description = "The back end that channels try first: batched, svm-atomics or nvidia-host"},

    [FY_BOOST_SUMMARY] = {FY_BOOST, .flag = "summary",
        .description = "End with the bytes moved, the paths taken and the time saved"},
    [FY_BOOST_PATH] = {FY_BOOST, .flag = "path", .argument = "auto|plain|map|staged",
        .name = "CLFERRY_PATH", .default_text = "auto",
        .description = "Force a path at every size, or with auto choose one"},
    [FY_BOOST_KEEP_PINNED] = {FY_BOOST, .flag = "keep-pinned",
        .name = "CLFERRY_BOOST_KEEP_PINNED", .default_text = "off",
        .description = "Pin the arrays that the program transfers again and again"},

    [FY_CHECK_JSON] = {FY_CHECK, .flag = "json", .argument = "FILE",
        .description = "Write the report as JSON"},
    [FY_CHECK_SARIF] = {FY_CHECK, .flag = "sarif", .argument = "FILE",
        .description = "Write the report as SARIF 2.1.0"},
    [FY_CHECK_LOG_FILE] = {FY_CHECK, .flag = "log-file", .argument = "FILE",
        .name = "CLFERRY_CHECK_LOG_FILE",
        .description = "Print findings to a file, not to standard error"},
    [FY_CHECK_NOTES] = {FY_CHECK, .flag = "notes", .argument = "few|all|none",
        .name = "CLFERRY_CHECK_NOTES", .default_text = "few",
        .description = "Notes to print: few (a handful, and leaks by type), all or none"},
    [FY_CHECK_COLOUR] = {FY_CHECK, .flag = "color", .argument = "auto|always|never",
        .name = "CLFERRY_CHECK_COLOR", .default_text = "auto",
        .description = "Colour: auto (on a terminal), always or never"},
    [FY_CHECK_STACK_DEPTH] = {FY_CHECK, .flag = "stack-depth", .argument = "N",
        .name = "CLFERRY_CHECK_STACK_DEPTH", .default_text = "3",
        .description = "Frames to print for each site, or all, with those of libraries"},
    [FY_CHECK_SKIP_FRAMES] = {FY_CHECK, .flag = "skip-frames", .argument = "PATTERNS",
        .name = "CLFERRY_CHECK_SKIP_FRAMES",
        .description = "Functions, files or modules to pass over: globs between commas"},
    [FY_CHECK_ON_ERROR] = {FY_CHECK, .flag = "on-error", .argument = "continue|halt|trap",
        .name = "CLFERRY_CHECK_ON_ERROR", .default_text = "continue",
        .description = "At an error: continue, halt, or trap to a debugger"},
    [FY_CHECK_WARNINGS_AS_ERRORS] = {FY_CHECK, .flag = "warnings-as-errors",
        .name = "CLFERRY_CHECK_WARNINGS_AS_ERRORS", .default_text = "off",
        .description = "Report each warning as an error"},
    [FY_CHECK_SUPPRESSIONS] = {FY_CHECK, .flag = "suppressions", .argument = "FILE",
        .name = "CLFERRY_CHECK_SUPPRESSIONS",
        .description = "Silence the findings that the file describes"},
    [FY_CHECK_WRITE_SUPPRESSIONS] = {FY_CHECK, .flag = "write-suppressions", .argument = "FILE",
        .description = "Write a file that silences this run"},
    [FY_CHECK_WATCH] = {FY_CHECK, .flag = "no-watch",
        .name = "CLFERRY_CHECK_WATCH", .default_text = "on",
        .description = "Watching the host's own loads and stores"},
    [FY_CHECK_SAMPLING] = {FY_CHECK, .flag = "no-sampling",
        .name = "CLFERRY_CHECK_SAMPLING", .default_text = "on",
        .description = "Watching a hot call site ever more rarely"},
    [FY_CHECK_WATCHPOINTS] = {FY_CHECK, .flag = "no-watchpoints",
        .name = "CLFERRY_CHECK_WATCHPOINTS", .default_text = "on",
        .description = "Using hardware watchpoints"},
    [FY_CHECK_KERNELS] = {FY_CHECK, .flag = "kernels", .argument = "PATTERNS",
        .name = "CLFERRY_CHECK_KERNELS", .default_text = "all",
        .description = "Kernels to check inside: all, none, or globs between commas"},
    [FY_CHECK_KERNEL_CHECKS] = {FY_CHECK, .flag = "kernel-checks", .argument = "auto|bounds|all",
        .name = "CLFERRY_CHECK_KERNEL_CHECKS", .default_text = "auto",
        .description = "Inside kernels: bounds, all (races too), or auto (by the driver)"},
    [FY_CHECK_REBUILD] = {FY_CHECK, .flag = "rebuild",
        .name = "CLFERRY_CHECK_REBUILD", .default_text = "off",
        .description = "Refuse binaries of unknown source, so that the program builds again"},
    [FY_CHECK_DUMP_KERNEL] = {FY_CHECK, .flag = "dump-kernel", .argument = "PATTERN",
        .name = "CLFERRY_CHECK_DUMP_KERNEL",
        .description = "Save matching kernels' arguments as .npy files"},
    [FY_CHECK_DUMP_DIRECTORY] = {FY_CHECK, .flag = "dump-dir", .argument = "DIRECTORY",
        .name = "CLFERRY_CHECK_DUMP_DIR", .default_text = "clferry-dump",
        .description = "Where the .npy files go"},
    [FY_CHECK_TWIN_DIRECTORY] = {FY_CHECK, .flag = "twin-dir", .argument = "DIRECTORY",
        .name = "CLFERRY_CHECK_TWIN_DIR",
        .description = "Save each checked kernel's rewritten source, and the log of a failed build"},

    [FY_EXPLAIN_MARKDOWN] = {FY_EXPLAIN, .flag = "markdown",
        .description = "Print all the explanations as one page"},

    [FY_PROBE_DEVICE] = {FY_PROBE, .flag = "device", .letter = 'd', .argument = "WHICH",
        .description = "An index, part of a device's or platform's name, gpu or cpu"},
    [FY_PROBE_JSON] = {FY_PROBE, .flag = "json", .letter = 'j',
        .description = "Print JSON instead of tables"},
    [FY_PROBE_SECONDS] = {FY_PROBE, .flag = "seconds", .letter = 's', .argument = "N",
        .default_text = "10",
        .description = "Time to aim for on each device's transfers"},
    [FY_PROBE_ONLY] = {FY_PROBE, .flag = "only", .argument = "transfers|behaviour",
        .description = "Leave out the other part"},
    [FY_PROBE_OUTSIDE_SPEC] = {FY_PROBE, .flag = "outside-spec",
        .description = "Also run the experiments that break the specification's rules"},
    [FY_PROBE_EXPERIMENT] = {FY_PROBE, .flag = "experiment", .letter = 'e', .argument = "NAME",
        .description = "Run just this experiment, even if it breaks them; may be repeated"},
    [FY_PROBE_TIME_LIMIT] = {FY_PROBE, .flag = "time-limit", .argument = "N", .default_text = "30",
        .description = "Seconds after which an experiment is killed"},
    [FY_PROBE_VERBOSE] = {FY_PROBE, .flag = "verbose", .letter = 'v',
        .description = "Print every size and method, and each experiment in full"},

    [FY_TRACE_OUTPUT] = {FY_TRACE, .flag = "output", .letter = 'o', .argument = "FILE",
        .default_text = "clferry-trace.json",
        .description = "Where the trace goes"},
};
/* clang-format on */

int fy_word_position(const char *value, const char *words)
{
    static const char spaces[] = " \t\n\v\f\r";
    value += strspn(value, spaces);
    for (int position = 0;; position++) {
        size_t size = strcspn(words, "|");
        if (strncasecmp(value, words, size) == 0 && !value[size + strspn(value + size, spaces)])
            return position;
        if (!words[size])
            return -1;
        words += size + 1;
    }
}
