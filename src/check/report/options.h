/* The options of `clferry check`, as the layer gets them from the environment. */
#ifndef CK_OPTIONS_H
#define CK_OPTIONS_H

#include "base/options.h"
#include "check/report/text.h"

#include <stdbool.h>
#include <stdint.h>

/* In the order of their words in the table. */
enum ck_on_error { CK_CONTINUE, CK_HALT, CK_TRAP };
enum ck_notes { CK_FEW_NOTES, CK_ALL_NOTES, CK_NO_NOTES };
enum ck_kernel_checks { CK_ALL_WHERE_TRIED, CK_BOUNDS_ONLY, CK_ALL_CHECKS };
enum ck_colour { CK_COLOUR_AUTO, CK_COLOUR_ALWAYS, CK_COLOUR_NEVER };

/* A depth that also shows the frames that are passed over. */
enum { CK_WHOLE_STACKS = 1000 };

struct ck_options {
    bool watch, sampling, watchpoints;
    const char *dump_kernel; /* a pattern for fnmatch, or NULL */
    const char *dump_directory;
    const char *twin_directory; /* or NULL */
    const char *kernels;        /* for ck_wants_kernel */
    enum ck_kernel_checks kernel_checks;
    bool rebuild;
    const char *cache_directory; /* that of the tuning cache, or NULL */

    bool warnings_as_errors;
    enum ck_on_error on_error;
    enum ck_notes notes;
    enum ck_colour colour;
    unsigned stack_depth;                /* the most frames that a site shows */
    const char *skipped_frames;          /* globs between commas, or NULL */
    const char *log_file, *suppressions; /* or NULL */
};

/* Valid after ck_report_open. */
extern struct ck_options ck_options;

/* Sets ck_options from `flags`, which has a value or NULL for each row, and else from the
 * variables. A bad value leaves its default, adds a line to `problems` and makes this false. */
bool ck_options_load(const char *const *flags, struct ck_text *problems);

/* Whether to check inside the kernel of this name. */
bool ck_wants_kernel(const char *name);
bool ck_wants_colour(int descriptor);

/* Replaces %p with the process id and %% with %. Returns whether there was a %p. */
bool ck_expand_path(struct ck_text *path, const char *pattern);

#endif
