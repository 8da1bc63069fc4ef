/* What one checked process has counted and found. Under the launcher it is a shared mapping of a
 * file in the run's directory, so it is complete whenever and however the process ends. In case
 * that file cannot be made, or is lost, the launcher is also sent a copy of each new entry. */
#ifndef CK_JOURNAL_H
#define CK_JOURNAL_H

#include "check/report/record.h"

/* Between the launcher and the layer only. */
#define CK_RUN_VARIABLE "CLFERRY_CHECK_RUN"       /* the run's directory */
#define CK_STDERR_VARIABLE "CLFERRY_CHECK_STDERR" /* ck_stderr_identity of the launcher */
#define CK_JOURNAL_PREFIX "journal-"
/* A file in memory that the launcher keeps open, with its variables as /proc/PID/environ has them.
 */
#define CK_VARIABLES_FILE "clferry-check-variables"

enum {
    CK_JOURNAL_VERSION = 5,
    CK_JOURNAL_BYTES = 32 << 20,
    CK_MOST_LISTED = 1000,      /* of each severity */
    CK_MOST_FAILED_CALLS = 200, /* among the notes, so that others find room */
    CK_EXIT_ERROR_FOUND = 66,
};

struct ck_entry {
    _Atomic uint64_t count;
    uint64_t count_taken; /* by clferry_take_news */
    uint64_t identity, time_ns;
    uint64_t kernels; /* a hash of their names, or 0 if they differ among its occurrences */
    uint32_t severity, size;
    _Atomic bool printed;
    char packed[];
};

struct ck_journal {
    uint64_t version, id;
    uint64_t closed; /* the process has come to its end, so a copy of this head is final */
    struct ck_tally tally;
    _Atomic uint64_t suppressed, unlisted[CK_SEVERITY_COUNT];
    uint64_t listed[CK_SEVERITY_COUNT], failed_calls;
    _Atomic uint64_t used; /* bytes of whole entries, which follow */
};

struct ck_totals {
    uint64_t processes, calls, commands, watchable, watched, suppressed, hidden_notes;
    uint64_t launches, launches_checked, launches_in_part;
    uint64_t kernels_checked, kernels_unchecked[CK_UNCHECKED_REASONS];
    uint64_t unfollowed; /* processes */
    uint64_t distinct[CK_SEVERITY_COUNT], seen[CK_SEVERITY_COUNT], unlisted[CK_SEVERITY_COUNT];
    uint32_t limits;
};

/* Puts an empty journal in place of `old`, if there is one. `shared` tells whether it is a file
 * in `directory`, which may be NULL. Returns NULL without memory. */
struct ck_journal *ck_journal_create(struct ck_journal *old, const char *directory, bool *shared);

/* With a count of 0. NULL if there is no room for more of this severity. */
struct ck_entry *ck_journal_add(struct ck_journal *journal, const struct ck_record *record,
                                const struct ck_text *packed);

/* The first entry for NULL, and NULL after the last. */
struct ck_entry *ck_journal_next(struct ck_journal *journal, const struct ck_entry *entry);

void ck_totals_add_process(struct ck_totals *totals, const struct ck_journal *journal);
void ck_totals_add_entry(struct ck_totals *totals, const struct ck_entry *entry);

/* Equal in two processes whose standard error is one file, pipe or terminal; empty if closed. */
void ck_stderr_identity(struct ck_text *identity);

#endif
