#include "check/report/journal.h"

#include "base/numbers.h"
#include "check/report/table.h"
#include "layer/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { POPULATE_WRITE = 23 }; /* MADV_POPULATE_WRITE, which older headers lack */

struct creation {
    const char *directory;
    uint64_t id;
    struct ck_journal *old, *made;
};

/* By system call: the shim would announce a fixed mapping to the layer, in the middle of a fork. */
static void *map(void *address, int file)
{
    int flags = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE : MAP_SHARED;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the system call returns an address */
    return (void *)syscall(SYS_mmap, address, (long)CK_JOURNAL_BYTES,
                           (long)(PROT_READ | PROT_WRITE),
                           (long)(flags | (address ? MAP_FIXED : 0)), (long)file, 0L);
}

static int map_new_file(void *context)
{
    static char path[PATH_MAX];
    struct creation *creation = context;
    struct ck_text text = CK_TEXT_IN(path);
    ck_text_print(&text, "%s/" CK_JOURNAL_PREFIX "%" PRIx64, creation->directory, creation->id);
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return errno;
    if (posix_fallocate(file, 0, sizeof(struct ck_journal)) == 0 &&
        ftruncate(file, CK_JOURNAL_BYTES) == 0)
        creation->made = map(creation->old, file);
    close(file);
    return 0;
}

/* Growing a file past the limit would raise SIGXFSZ. A launcher could not read another user's. */
static bool may_create_in(const char *directory)
{
    struct rlimit limit;
    struct stat status;
    return directory && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           limit.rlim_cur >= CK_JOURNAL_BYTES && stat(directory, &status) == 0 &&
           status.st_uid == geteuid();
}

struct ck_journal *ck_journal_create(struct ck_journal *old, const char *directory, bool *shared)
{
    /* A process id alone repeats across exec and across namespaces. */
    uint64_t id = ck_hash(fy_now_ns(), &(pid_t){getpid()}, sizeof(pid_t));
    struct creation creation = {directory, id, old, MAP_FAILED};
    if (may_create_in(directory))
        fy_with_descriptor(map_new_file, &creation);
    struct ck_journal *journal = creation.made;
    *shared = journal != MAP_FAILED;
    if (!*shared)
        journal = map(old, -1);
    if (journal == MAP_FAILED)
        return NULL;
    /* Reading ahead would fill megabytes of the page cache with zeros at each fork. */
    madvise(journal, CK_JOURNAL_BYTES, MADV_RANDOM);
    journal->id = id;
    journal->version = CK_JOURNAL_VERSION;
    return journal;
}

static size_t entry_bytes(size_t packed_size)
{
    return fy_round_up(sizeof(struct ck_entry) + packed_size, alignof(struct ck_entry));
}

/* On a full disk, a store to a hole of the file would raise SIGBUS. */
static bool is_backed(char *begin, size_t size)
{
    size_t into_page = (uintptr_t)begin % (size_t)getpagesize();
    return madvise(begin - into_page, size + into_page, POPULATE_WRITE) == 0 || errno != EFAULT;
}

struct ck_entry *ck_journal_add(struct ck_journal *journal, const struct ck_record *record,
                                const struct ck_text *packed)
{
    /* Lesser findings leave room for graver ones. */
    size_t room = (CK_JOURNAL_BYTES - sizeof *journal) / CK_SEVERITY_COUNT * (record->severity + 1);
    size_t bytes = entry_bytes(packed->size);
    void *end = (char *)(journal + 1) + journal->used;
    bool is_failed_call = record->rule == CK_CALL_FAILED;
    if (journal->listed[record->severity] >= CK_MOST_LISTED ||
        (is_failed_call && journal->failed_calls >= CK_MOST_FAILED_CALLS) ||
        !fy_fits(journal->used, bytes, room) || !is_backed(end, bytes))
        return NULL;
    struct ck_entry *entry = end;
    entry->identity = ck_record_identity(record);
    entry->kernels = ck_hash_kernels(record->kernels);
    entry->time_ns = fy_now_ns();
    entry->severity = record->severity;
    entry->size = (uint32_t)packed->size;
    memcpy(entry->packed, packed->bytes, packed->size);
    journal->listed[record->severity]++;
    journal->failed_calls += is_failed_call;
    journal->used += bytes;
    return entry;
}

struct ck_entry *ck_journal_next(struct ck_journal *journal, const struct ck_entry *entry)
{
    char *first = (char *)(journal + 1);
    size_t offset = entry ? (size_t)((const char *)entry - first) + entry_bytes(entry->size) : 0;
    if (!fy_fits(offset, sizeof *entry, journal->used))
        return NULL;
    struct ck_entry *next = (void *)(first + offset);
    bool whole = fy_fits(offset, entry_bytes(next->size), journal->used);
    return whole && next->severity < CK_SEVERITY_COUNT ? next : NULL;
}

void ck_totals_add_process(struct ck_totals *totals, const struct ck_journal *journal)
{
    const struct ck_tally *tally = &journal->tally;
    if (!tally->calls && !journal->used && !journal->suppressed)
        return;
    totals->processes++;
    totals->calls += tally->calls;
    totals->commands += tally->commands;
    totals->watchable += tally->watchable;
    totals->watched += tally->watched;
    totals->limits |= tally->limits;
    totals->launches += tally->launches;
    totals->launches_checked += tally->launches_checked;
    totals->launches_in_part += tally->launches_in_part;
    totals->kernels_checked += tally->kernels_checked;
    for (size_t i = 0; i < CK_UNCHECKED_REASONS; i++)
        totals->kernels_unchecked[i] += tally->kernels_unchecked[i];
    totals->suppressed += journal->suppressed;
    for (size_t i = 0; i < CK_SEVERITY_COUNT; i++)
        totals->unlisted[i] += journal->unlisted[i];
}

void ck_totals_add_entry(struct ck_totals *totals, const struct ck_entry *entry)
{
    totals->distinct[entry->severity]++;
    totals->seen[entry->severity] += entry->count;
    totals->hidden_notes += entry->severity == CK_NOTE && !entry->printed;
}

void ck_stderr_identity(struct ck_text *identity)
{
    struct stat status;
    if (fstat(STDERR_FILENO, &status) == 0)
        ck_text_print(identity, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}
