/* A repeat costs a hash and an atomic addition. A new finding takes the one lock, which is taken
 * last of all the checker's locks, and is worked out on a stack of its own with signals blocked:
 * the caller may be a handler on a few kilobytes, and reading DWARF recurses. */
#include "check/report/report.h"

#include "base/numbers.h"
#include "check/core/support/memory.h"
#include "check/core/support/own_stack.h"
#include "check/report/notes.h"
#include "check/report/options.h"
#include "check/report/output.h"
#include "check/report/render.h"
#include "check/report/run.h"
#include "check/report/suppressions.h"
#include "check/report/symbols.h"
#include "check/report/table.h"

#include <errno.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef _Atomic uint64_t counter;

struct ck_tally *ck_tally;

static struct ck_journal *journal;
static const char *run_directory;
static bool is_shared, is_fork;
static bool lacks_suppressions; /* of the launcher, which must then judge what is printed */
static struct ck_suppressions suppressions;
static locale_t plain_locale;    /* in a multibyte one, fnmatch allocates */
static struct ck_table counters; /* by key_of */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pthread_t holder;

struct new_finding {
    struct ck_finding finding;
    uint64_t key;
    bool is_new_error;
};

/* Under the lock. */
static struct ck_notes_shown notes_shown;
static struct ck_record unpacked;
static uint64_t unlisted_taken;
static bool closed;

static void compose_record(struct ck_text *text, const void *record, bool colour)
{
    ck_render_record(text, record, colour);
}

static void compose_closing_line(struct ck_text *text, const void *totals, bool colour)
{
    ck_render_closing_line(text, totals, colour);
}

static void compose_text(struct ck_text *text, const void *words, bool colour)
{
    (void)colour;
    ck_text_print(text, "%s", (const char *)words);
}

/* The launcher hears of a finding before it is printed, so a kill cannot part the two. */
static void announce(struct ck_entry *entry, const struct ck_record *record)
{
    bool is_heard = ck_run_send(journal, entry) || is_shared;
    bool is_note = record->severity == CK_NOTE;
    if (!entry || (is_note && !ck_wants_note(&notes_shown, record)) ||
        (lacks_suppressions && is_heard))
        return;
    entry->printed = ck_output_print(compose_record, record);
    if (!entry->printed)
        return;
    ck_count_note(&notes_shown, record);
    ck_run_send(journal, entry);
}

static void compose_leaks(struct ck_text *text, const void *leaks, bool colour)
{
    ck_render_leaks(text, leaks, colour);
}

static void print_leaks(void)
{
    struct ck_leaks leaks = {0};
    locale_t program_locale = uselocale(plain_locale);
    for (struct ck_entry *entry = NULL; (entry = ck_journal_next(journal, entry));) {
        if (!entry->printed && ck_record_unpack(entry->packed, entry->size, &unpacked))
            entry->printed = ck_fold_leak(&leaks, &unpacked, entry->count);
    }
    uselocale(program_locale);
    if (leaks.types[0].count)
        ck_output_print(compose_leaks, &leaks);
}

static void print_closing_line(void *unused)
{
    (void)unused;
    struct ck_totals totals = {0};
    ck_totals_add_process(&totals, journal);
    if (closed || (is_fork && totals.processes == 0))
        return;
    closed = true;
    journal->closed = true;
    bool prints = !ck_run_has_launcher() || ck_output_has_own_log();
    if (prints)
        print_leaks();
    for (struct ck_entry *entry = NULL; (entry = ck_journal_next(journal, entry));) {
        ck_totals_add_entry(&totals, entry);
        if (entry->count > 1)
            ck_run_send(journal, entry);
    }
    ck_run_send(journal, NULL);
    if (prints)
        ck_output_print(compose_closing_line, &totals);
}

/* Counts the finding, and returns where its repeats are to be counted. */
static counter *count_new(const struct ck_record *record, const struct ck_text *packed,
                          struct new_finding *work)
{
    counter *count = &journal->suppressed;
    struct ck_entry *added = NULL;
    bool is_new = false;
    if (!ck_suppressions_match(&suppressions, record)) {
        uint64_t identity = ck_record_identity(record);
        struct ck_entry *entry = ck_journal_next(journal, NULL);
        while (entry && entry->identity != identity)
            entry = ck_journal_next(journal, entry);
        if (!entry) {
            entry = added = ck_journal_add(journal, record, packed);
            is_new = true;
            work->is_new_error = record->severity == CK_ERROR && !lacks_suppressions;
        }
        if (entry && entry->kernels != ck_hash_kernels(record->kernels))
            entry->kernels = 0;
        count = entry ? &entry->count : &journal->unlisted[record->severity];
    }
    *count += 1 + work->finding.repeats;
    if (is_new)
        announce(added, record);
    return count;
}

static void handle_new(void *argument)
{
    static char buffer[2 * FY_MIB];
    struct new_finding *work = argument;
    struct ck_text packed = CK_TEXT_IN(buffer);
    locale_t program_locale = uselocale(plain_locale);
    ck_symbols_pack(&packed, &work->finding);
    if (ck_record_unpack(packed.bytes, packed.size, &unpacked))
        ck_table_add(&counters, work->key, (void *)count_new(&unpacked, &packed, work));
    uselocale(program_locale);
    if (work->is_new_error && ck_options.on_error == CK_HALT)
        print_closing_line(NULL);
}

/* False in a handler that has interrupted this thread's own report. */
static bool enter(int *cancel_state)
{
    if (holder == pthread_self())
        return false;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, cancel_state);
    pthread_mutex_lock(&lock);
    holder = pthread_self();
    return true;
}

static void leave(int cancel_state)
{
    holder = 0;
    pthread_mutex_unlock(&lock);
    pthread_setcancelstate(cancel_state, NULL);
}

/* A suppression, read or written, may tell apart findings that are otherwise repeats. */
static uint64_t key_of(const struct ck_finding *finding, enum ck_severity severity)
{
    uintptr_t stacks[CK_MAX_SITES];
    size_t count = suppressions.count ? CK_MAX_SITES : 2;
    for (size_t i = 0; i < count; i++)
        stacks[i] = (uintptr_t)finding->sites[i].stack;
    uint64_t key = (uint64_t)finding->rule * CK_SEVERITY_COUNT + severity;
    key += ck_hash_kernels(finding->kernels);
    return ck_hash(key, stacks, count * sizeof *stacks);
}

void ck_report(const struct ck_finding *finding)
{
    uint64_t key = key_of(finding, finding->severity);
    counter *count = ck_table_find(&counters, key);
    /* What may have happened again adds nothing to what surely happened there. */
    if (!count && finding->severity == CK_WARNING)
        count = ck_table_find(&counters, key_of(finding, CK_ERROR));
    if (count) {
        atomic_fetch_add_explicit(count, 1 + finding->repeats, memory_order_relaxed);
        return;
    }
    int program_errno = errno;
    int cancel_state;
    if (!enter(&cancel_state))
        return;
    struct new_finding work = {*finding, key};
    if (finding->severity == CK_WARNING && ck_options.warnings_as_errors)
        work.finding.severity = CK_ERROR;
    ck_on_own_stack(handle_new, &work);
    if (work.is_new_error && ck_options.on_error == CK_HALT)
        _exit(CK_EXIT_ERROR_FOUND);
    leave(cancel_state);
    if (work.is_new_error && ck_options.on_error == CK_TRAP)
        raise(SIGTRAP);
    errno = program_errno;
}

void ck_report_problem(const char *format, ...)
{
    static char line[8192];
    int cancel_state;
    if (!enter(&cancel_state))
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    ck_output_print(compose_text, line);
    leave(cancel_state);
}

static void start_journal(void)
{
    journal = ck_journal_create(journal, run_directory, &is_shared);
    if (!journal) {
        ck_output_print(compose_text, "clferry: the checker is out of memory\n");
        abort();
    }
    ck_tally = &journal->tally;
}

static void start_afresh_in_child(void)
{
    int program_errno = errno;
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    holder = 0;
    is_fork = true;
    closed = false;
    unlisted_taken = 0;
    notes_shown = (struct ck_notes_shown){0};
    memset(&counters, 0, sizeof counters);
    ck_symbols_after_fork();
    uint32_t limits = ck_tally->limits;
    start_journal();
    ck_tally->limits = limits;
    errno = program_errno;
}

static void open_journal(void *unused)
{
    (void)unused;
    static char buffer[8192];
    struct ck_text problems = CK_TEXT_IN(buffer);
    ck_run_find();
    ck_output_open(ck_run_variable(CK_STDERR_VARIABLE));
    ck_options_load(NULL, &problems);
    if (ck_options.suppressions) {
        /* The launcher has checked them, but its copy is not for another user to read. */
        struct ck_text unsaid = CK_TEXT_IN((char[64]){0});
        lacks_suppressions = !ck_suppressions_load(&suppressions, ck_options.suppressions,
                                                   ck_run_has_launcher() ? &unsaid : &problems) &&
                             ck_run_has_launcher();
    }
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const char *directory = ck_run_variable(CK_RUN_VARIABLE);
    run_directory = directory ? ck_copy_text(directory) : NULL;
    start_journal();
    ck_run_send(journal, NULL);
    ck_symbols_open();
    pthread_atfork(NULL, NULL, start_afresh_in_child);
    if (problems.size > 0)
        ck_output_print(compose_text, problems.bytes);
}

static void open_once(void)
{
    ck_on_own_stack(open_journal, NULL);
}

void ck_report_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int program_errno = errno;
    pthread_once(&once, open_once);
    errno = program_errno;
}

struct news {
    struct ck_text text;
    int errors;
};

static void gather_news(void *argument)
{
    struct news *news = argument;
    locale_t program_locale = uselocale(plain_locale);
    for (struct ck_entry *entry = NULL; (entry = ck_journal_next(journal, entry));) {
        uint64_t count = entry->count;
        if (entry->severity != CK_NOTE && count > entry->count_taken &&
            ck_record_unpack(entry->packed, entry->size, &unpacked)) {
            ck_render_record(&news->text, &unpacked, false);
            news->errors += entry->severity == CK_ERROR;
        }
        entry->count_taken = count;
    }
    uselocale(program_locale);
    uint64_t unlisted = journal->unlisted[CK_ERROR];
    if (unlisted > unlisted_taken) {
        ck_text_print(&news->text, "clferry: there were errors past the %d that are listed\n",
                      CK_MOST_LISTED);
        news->errors++;
    }
    unlisted_taken = unlisted;
}

int clferry_take_news(char *text, size_t size)
{
    struct news news = {ck_text_in(text, size)};
    int cancel_state;
    if (!journal || !enter(&cancel_state))
        return 0;
    ck_on_own_stack(gather_news, &news);
    leave(cancel_state);
    return news.errors;
}

void ck_report_close(void)
{
    int program_errno = errno;
    int cancel_state;
    if (!journal || !enter(&cancel_state))
        return;
    ck_on_own_stack(print_closing_line, NULL);
    leave(cancel_state);
    errno = program_errno;
}
