/* One run of `clferry check`, in the order of its steps. Each prints its own failures. */
#ifndef CLI_CHECK_RUN_H
#define CLI_CHECK_RUN_H

#include "check/report/journal.h"
#include "check/report/options.h"
#include "check/report/suppressions.h"
#include "cli/launcher/launcher.h"
#include "layer/notices.h"

#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>

/* What a process has sent of its journal. */
struct journal_copy {
    struct ck_journal head;
    struct ck_entry **entries;
    size_t entry_count;
    bool has_file; /* which was read, and says more */
};

struct run {
    const char *flags[FY_ROW_COUNT]; /* NULL where not given */
    char **command;
    struct ck_suppressions suppressions;
    char directory[PATH_MAX]; /* private, for the journals */
    int wait_status;

    int notices; /* a socket, or -1 */
    struct fy_notice_address address;
    struct journal_copy *copies;
    size_t copy_count;

    struct ck_totals totals;
    struct ck_entry **findings; /* merged over the processes, gravest first and then by time */
    size_t finding_count;
};

/* environment.c: makes the directory, and sets the variables that attach the checker. */
bool environment_prepare(struct run *run);

/* notices.c */
bool notices_open(struct run *run);
/* Takes those that have come. The argument is the run. */
void notices_receive(void *context);
struct journal_copy *notices_copy_of(const struct run *run, uint64_t id);
void notices_close(struct run *run);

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
/* Adds how much was checked, and why not more. */
void json_set_coverage(json_t *object, const struct ck_totals *totals);
json_t *json_report(const struct run *run);
json_t *sarif_report(const struct run *run);
/* Leaves out a text that is empty. */
void json_set_text(json_t *object, const char *key, const char *text);

#endif
