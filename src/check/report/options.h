/* The options of `clferry check`, as the layer gets them from the environment. One table gives
 * the flags, the variables, the help and the manual. */
#ifndef CK_OPTIONS_H
#define CK_OPTIONS_H

#include "check/report/text.h"

#include <stdbool.h>
#include <stdint.h>

/* In the order of their words in the table. */
enum ck_on_error { CK_CONTINUE, CK_HALT, CK_TRAP };
enum ck_notes { CK_FEW_NOTES, CK_ALL_NOTES, CK_NO_NOTES };
enum ck_colour { CK_COLOUR_AUTO, CK_COLOUR_ALWAYS, CK_COLOUR_NEVER };

struct ck_options {
    bool watch, sampling, watchpoints;
    const char *dump_kernel; /* a pattern for fnmatch, or NULL */
    const char *dump_directory;

    bool warnings_as_errors;
    enum ck_on_error on_error;
    enum ck_notes notes;
    enum ck_colour colour;
    const char *log_file, *suppressions; /* or NULL */
};

/* Valid after ck_report_open. */
extern struct ck_options ck_options;

enum ck_option {
    CK_OPTION_JSON,
    CK_OPTION_SARIF,
    CK_OPTION_LOG_FILE,
    CK_OPTION_NOTES,
    CK_OPTION_COLOUR,
    CK_OPTION_ON_ERROR,
    CK_OPTION_WARNINGS_AS_ERRORS,
    CK_OPTION_SUPPRESSIONS,
    CK_OPTION_WRITE_SUPPRESSIONS,
    CK_OPTION_WATCH,
    CK_OPTION_SAMPLING,
    CK_OPTION_WATCHPOINTS,
    CK_OPTION_DUMP_KERNEL,
    CK_OPTION_DUMP_DIRECTORY,
    CK_OPTION_COUNT
};

struct ck_option_row {
    const char *flag;
    const char *argument;     /* "FILE", words such as "a|b", or NULL to flip a switch */
    const char *variable;     /* NULL if only the launcher has the option */
    const char *default_text; /* or NULL */
    const char *description;
};

extern const struct ck_option_row ck_option_rows[CK_OPTION_COUNT];

/* Sets ck_options from `flags`, which has a value or NULL for each option, and else from the
 * variables. A bad value leaves its default, adds a line to `problems` and makes this false. */
bool ck_options_load(const char *const *flags, struct ck_text *problems);

bool ck_wants_colour(int descriptor);
bool ck_wants_note(uint64_t notes_shown);

/* Replaces %p with the process id and %% with %. Returns whether there was a %p. */
bool ck_expand_path(struct ck_text *path, const char *pattern);

#endif
