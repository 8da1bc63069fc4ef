/* A repeat costs a hash and an atomic addition. A new finding takes the one lock, which is taken
 * last of all the checker's locks, and is worked out on a stack of its own with signals blocked:
 * the caller may be a handler on a few kilobytes, and reading DWARF recurses. */
#include "check/report/report.h"

#include "base/numbers.h"
#include "check/report/options.h"
#include "check/report/render.h"
#include "check/report/suppressions.h"
#include "check/report/symbols.h"
#include "check/report/table.h"
#include "check/support/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

typedef _Atomic uint64_t counter;

struct ck_tally *ck_tally;

static struct ck_journal *journal;
static const char *run_directory, *launcher_stderr;
static bool has_launcher, is_fork;
static struct ck_suppressions suppressions;
static locale_t plain_locale;    /* in a multibyte one, fnmatch allocates */
static struct ck_table counters; /* by key_of */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic pthread_t holder;

/* Under the lock. */
static struct {
    struct ck_finding finding;
    uint64_t key;
    bool is_new_error, has_begun;
    ucontext_t caller, own;
} work;
static uint64_t notes_shown;
static bool closed;
static char rendered[CK_RENDERED_BYTES];

static bool shares_launcher_stderr(void)
{
    char identity[64];
    struct ck_text text = CK_TEXT_IN(identity);
    ck_stderr_identity(&text);
    return launcher_stderr && strcmp(identity, launcher_stderr) == 0;
}

/* Returns -1 where printing is left to the launcher. The log is opened for each text, since the
 * program may close or reuse any descriptor. */
static int open_output(void)
{
    int log = -1;
    if (ck_options.log_file) {
        static char path[PATH_MAX];
        struct ck_text text = CK_TEXT_IN(path);
        ck_expand_path(&text, ck_options.log_file);
        log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    }
    if (log < 0 && (!has_launcher || shares_launcher_stderr()))
        return fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return log;
}

static void print_entry(struct ck_entry *entry, const struct ck_record *record)
{
    bool is_note = record->severity == CK_NOTE;
    int output = is_note && !ck_wants_note(notes_shown) ? -1 : open_output();
    if (output < 0)
        return;
    struct ck_text text = CK_TEXT_IN(rendered);
    ck_render_record(&text, record, ck_wants_colour(output));
    entry->printed = ck_text_write(&text, output);
    notes_shown += is_note;
    close(output);
}

static bool has_own_log(void)
{
    struct ck_text text = CK_TEXT_IN(rendered);
    return ck_options.log_file && ck_expand_path(&text, ck_options.log_file);
}

static void print_closing_line(void)
{
    struct ck_totals totals = {0};
    ck_totals_add_process(&totals, journal);
    if (closed || (has_launcher && !has_own_log()) || (is_fork && totals.processes == 0))
        return;
    closed = true;
    for (struct ck_entry *entry = NULL; (entry = ck_journal_next(journal, entry));)
        ck_totals_add_entry(&totals, entry);
    int output = open_output();
    if (output < 0)
        return;
    struct ck_text text = CK_TEXT_IN(rendered);
    ck_render_closing_line(&text, &totals, ck_wants_colour(output));
    ck_text_write(&text, output);
    close(output);
}

/* Counts the finding, and returns where its repeats are to be counted. */
static counter *count_new(const struct ck_record *record, const struct ck_text *packed)
{
    counter *count = &journal->suppressed;
    struct ck_entry *added = NULL;
    if (!ck_suppressions_match(&suppressions, record)) {
        uint64_t identity = ck_record_identity(record);
        struct ck_entry *entry = ck_journal_next(journal, NULL);
        while (entry && entry->identity != identity)
            entry = ck_journal_next(journal, entry);
        if (!entry) {
            entry = added = ck_journal_add(journal, record, packed);
            work.is_new_error = record->severity == CK_ERROR;
        }
        count = entry ? &entry->count : &journal->unlisted[record->severity];
    }
    ++*count;
    if (added)
        print_entry(added, record);
    return count;
}

static void handle_new(void)
{
    static char buffer[2 * FY_MIB];
    static struct ck_record record;
    struct ck_text packed = CK_TEXT_IN(buffer);
    locale_t program_locale = uselocale(plain_locale);
    ck_symbols_pack(&packed, &work.finding);
    if (ck_record_unpack(packed.bytes, packed.size, &record))
        ck_table_add(&counters, work.key, (void *)count_new(&record, &packed));
    uselocale(program_locale);
    if (work.is_new_error && ck_options.on_error == CK_HALT)
        print_closing_line();
}

/* Not by swapcontext, at which AddressSanitizer prints a warning. */
__attribute__((noinline)) static void run_on_own_stack(void (*function)(void))
{
    static char stack[4 * FY_MIB];
    getcontext(&work.own);
    work.own.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    work.own.uc_link = &work.caller;
    sigfillset(&work.own.uc_sigmask);
    makecontext(&work.own, function, 0);
    work.has_begun = false;
    getcontext(&work.caller);
    if (!work.has_begun) {
        work.has_begun = true;
        setcontext(&work.own);
    }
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

/* A suppression may tell apart findings that are otherwise repeats. */
static uint64_t key_of(const struct ck_finding *finding, enum ck_severity severity)
{
    uintptr_t stacks[CK_MAX_SITES];
    size_t count = suppressions.count ? CK_MAX_SITES : 2;
    for (size_t i = 0; i < count; i++)
        stacks[i] = (uintptr_t)finding->sites[i].stack;
    uint64_t key = (uint64_t)finding->rule * CK_SEVERITY_COUNT + severity;
    for (size_t i = 0; suppressions.count && i < FY_COUNT(finding->kernels); i++)
        key = ck_hash_text(key, finding->kernels[i] ? finding->kernels[i] : "");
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
        atomic_fetch_add_explicit(count, 1, memory_order_relaxed);
        return;
    }
    int program_errno = errno;
    int cancel_state;
    if (!enter(&cancel_state))
        return;
    work.finding = *finding;
    if (finding->severity == CK_WARNING && ck_options.warnings_as_errors)
        work.finding.severity = CK_ERROR;
    work.key = key;
    work.is_new_error = false;
    run_on_own_stack(handle_new);
    bool is_new_error = work.is_new_error;
    if (is_new_error && ck_options.on_error == CK_HALT)
        _exit(CK_EXIT_ERROR_FOUND);
    leave(cancel_state);
    if (is_new_error && ck_options.on_error == CK_TRAP)
        raise(SIGTRAP);
    errno = program_errno;
}

static void start_journal(void)
{
    journal = ck_journal_create(journal, run_directory, &has_launcher);
    if (!journal) {
        struct ck_text text = CK_TEXT_IN(rendered);
        ck_text_print(&text, "clferry: the checker is out of memory\n");
        ck_text_write(&text, STDERR_FILENO);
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
    notes_shown = 0;
    memset(&counters, 0, sizeof counters);
    ck_symbols_after_fork();
    uint32_t limits = ck_tally->limits;
    start_journal();
    ck_tally->limits = limits;
    errno = program_errno;
}

static const char *copy_variable(const char *name)
{
    const char *value = secure_getenv(name);
    return value ? ck_copy_text(value) : NULL;
}

static void open_once(void)
{
    struct ck_text problems = CK_TEXT_IN(rendered);
    ck_options_load(NULL, &problems);
    if (ck_options.suppressions)
        ck_suppressions_load(&suppressions, ck_options.suppressions, &problems);
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    run_directory = copy_variable(CK_RUN_VARIABLE);
    launcher_stderr = copy_variable(CK_STDERR_VARIABLE);
    start_journal();
    ck_symbols_open();
    pthread_atfork(NULL, NULL, start_afresh_in_child);
    int output = problems.size > 0 ? open_output() : -1;
    if (output >= 0) {
        ck_text_write(&problems, output);
        close(output);
    }
}

void ck_report_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int program_errno = errno;
    pthread_once(&once, open_once);
    errno = program_errno;
}

void ck_report_close(void)
{
    int program_errno = errno;
    int cancel_state;
    if (!journal || !enter(&cancel_state))
        return;
    run_on_own_stack(print_closing_line);
    leave(cancel_state);
    errno = program_errno;
}
