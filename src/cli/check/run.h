/* One run of `clferry check`, in the order of its steps. Each prints its own failures. */
#ifndef CLI_CHECK_RUN_H
#define CLI_CHECK_RUN_H

#include "check/report/journal.h"
#include "check/report/options.h"
#include "check/report/suppressions.h"
#include "cli/launcher/launcher.h"

#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>

struct run {
    const char *flags[CK_OPTION_COUNT]; /* NULL where not given */
    char **command;
    struct ck_suppressions suppressions;
    char directory[PATH_MAX]; /* private, for the journals */
    int wait_status;

    struct ck_totals totals;
    struct ck_entry **findings; /* merged over the processes, gravest first and then by time */
    size_t finding_count;
};

/* environment.c: makes the directory, and sets the variables that attach the checker. */
bool environment_prepare(struct run *run);

/* merge.c */
bool merge_journals(struct run *run);
/* Valid until the next call. */
const struct ck_record *merged_record(const struct run *run, size_t index);
void merge_free(struct run *run);

/* outputs.c: opening changes no file that exists, and discarding removes those that did not. */
bool outputs_open(const struct run *run);
void outputs_discard(void);
/* Once the program runs, so that an earlier report cannot pass for this run's. */
void outputs_empty(void);
/* Prints the findings that no process has printed, writes the files, and prints the closing line.
 */
bool outputs_write(struct run *run);

/* json.c and sarif.c */
json_t *json_report(const struct run *run);
json_t *sarif_report(const struct run *run);
/* Leaves out a text that is empty. */
void json_set_text(json_t *object, const char *key, const char *text);

#endif
