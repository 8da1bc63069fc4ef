/* Makes one report of the journals of all processes. A wild store of the program may have damaged
 * a journal, and a process that outlives the program may still be writing one. */
#include "check/core/support/memory.h"
#include "cli/check/run.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct ck_record record;

static void take_entry(struct run *run, const struct ck_entry *entry)
{
    if (!ck_record_unpack(entry->packed, entry->size, &record))
        return;
    /* A process that cannot read the suppressions leaves them to us. */
    if (!entry->printed && ck_suppressions_match(&run->suppressions, &record)) {
        run->totals.suppressed += entry->count;
        return;
    }
    struct ck_entry *copy = ck_alloc(sizeof *entry + entry->size);
    memcpy(copy, entry, offsetof(struct ck_entry, packed) + entry->size);
    copy->severity = record.severity;
    run->findings = ck_resize(run->findings, (run->finding_count + 1) * sizeof(void *));
    run->findings[run->finding_count++] = copy;
}

/* For a process whose file could not be made, or is gone. */
static void take_copy(struct run *run, const struct journal_copy *copy)
{
    ck_totals_add_process(&run->totals, &copy->head);
    run->totals.unfollowed += !copy->head.closed;
    for (size_t i = 0; i < copy->entry_count; i++)
        take_entry(run, copy->entries[i]);
}

static bool read_journal(struct run *run, int file)
{
    struct ck_journal head = {0};
    /* A process that was killed while it made its journal has checked nothing. */
    if (read(file, &head, sizeof head) != sizeof head || head.version == 0)
        return true;
    if (head.version != CK_JOURNAL_VERSION || head.used > CK_JOURNAL_BYTES)
        return false;
    struct ck_journal *journal = ck_alloc(sizeof head + head.used);
    memcpy(journal, &head, sizeof head);
    bool whole = read(file, journal + 1, head.used) == (ssize_t)head.used;
    uint64_t taken = 0;
    for (struct ck_entry *at = NULL; whole && (at = ck_journal_next(journal, at));)
        taken += ck_record_unpack(at->packed, at->size, &record);
    struct journal_copy *copy = notices_copy_of(run, head.id);
    whole &= !copy || taken >= copy->entry_count;
    if (whole) {
        ck_totals_add_process(&run->totals, journal);
        for (struct ck_entry *at = NULL; (at = ck_journal_next(journal, at));)
            take_entry(run, at);
        if (copy)
            copy->has_file = true;
    }
    ck_free(journal);
    return whole;
}

static int compare(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int by_identity(const void *left, const void *right)
{
    const struct ck_entry *a = *(struct ck_entry *const *)left;
    const struct ck_entry *b = *(struct ck_entry *const *)right;
    return a->identity != b->identity ? compare(a->identity, b->identity)
                                      : compare(a->time_ns, b->time_ns);
}

static int by_gravity(const void *left, const void *right)
{
    const struct ck_entry *a = *(struct ck_entry *const *)left;
    const struct ck_entry *b = *(struct ck_entry *const *)right;
    return a->severity != b->severity ? compare(b->severity, a->severity)
                                      : compare(a->time_ns, b->time_ns);
}

static void fold_repeats(struct run *run)
{
    qsort(run->findings, run->finding_count, sizeof(void *), by_identity);
    size_t kept = 1;
    for (size_t i = 1; i < run->finding_count; i++) {
        struct ck_entry *first = run->findings[kept - 1];
        struct ck_entry *entry = run->findings[i];
        if (entry->identity != first->identity) {
            run->findings[kept++] = entry;
            continue;
        }
        first->count += entry->count;
        first->kernels = first->kernels == entry->kernels ? first->kernels : 0;
        first->printed = first->printed || entry->printed;
        ck_free(entry);
    }
    run->finding_count = kept;
    qsort(run->findings, run->finding_count, sizeof(void *), by_gravity);
}

static bool read_journals(struct run *run)
{
    DIR *directory = opendir(run->directory);
    if (!directory)
        return errno == ENOENT || cannot("read the findings in", run->directory);
    bool all_read = true;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        if (strncmp(entry->d_name, CK_JOURNAL_PREFIX, strlen(CK_JOURNAL_PREFIX)) != 0)
            continue;
        int file = openat(dirfd(directory), entry->d_name, O_RDONLY | O_CLOEXEC);
        if (file < 0) {
            all_read = cannot("read the findings in", entry->d_name);
            continue;
        }
        if (!read_journal(run, file)) {
            fprintf(stderr, "clferry: %s is damaged or of another version, and is left out\n",
                    CK_HARMLESS(entry->d_name));
            all_read = false;
        }
        close(file);
    }
    closedir(directory);
    return all_read;
}

bool merge_journals(struct run *run)
{
    bool all_read = read_journals(run);
    for (size_t i = 0; i < run->copy_count; i++) {
        if (!run->copies[i].has_file)
            take_copy(run, &run->copies[i]);
    }
    run->totals.limits &= ~(uint32_t)CK_PROCESSES_UNFOLLOWED;
    run->totals.limits |= run->totals.unfollowed ? CK_PROCESSES_UNFOLLOWED : 0;
    if (run->finding_count > 0)
        fold_repeats(run);
    return all_read;
}

const struct ck_record *merged_record(const struct run *run, size_t index)
{
    ck_record_unpack(run->findings[index]->packed, run->findings[index]->size, &record);
    return &record;
}

void merge_free(struct run *run)
{
    for (size_t i = 0; i < run->finding_count; i++)
        ck_free(run->findings[i]);
    ck_free(run->findings);
}
