/* The options of `clferry check`, as the layer gets them from the environment. */
#ifndef CK_OPTIONS_H
#define CK_OPTIONS_H

#include <stdbool.h>

struct ck_options {
    bool watch, sampling, watchpoints;
    const char *dump_kernel; /* a pattern for fnmatch, or NULL */
    const char *dump_directory;
};

/* Valid after ck_report_open. */
extern struct ck_options ck_options;

#endif
