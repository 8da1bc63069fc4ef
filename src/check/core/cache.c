/* An entry is a file, written under another name and then renamed. Its time of modification is
 * that of its last use. It is not synced: what a power cut leaves fails the checksum. */
#include "check/core/cache.h"

#include "base/numbers.h"
#include "check/core/support/memory.h"
#include "check/report/options.h"
#include "check/report/output.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define FOLDER "check"

enum { VERSION = 1, NAME_BYTES = 96, LISTING_BYTES = 32 << 10 };
/* The folder is trimmed this many times while a cache's worth is stored, and by this share. */
enum { TRIMS = 16 };

struct head {
    uint64_t version, size;
    struct ck_key checksum; /* of the entry's name too */
};

struct listed {
    char name[NAME_BYTES];
    uint64_t used_ns, size;
};

static void name_entry(char name[NAME_BYTES], const char *kind, const struct ck_key *key)
{
    snprintf(name, NAME_BYTES, "%.24s-%016" PRIx64 "%016" PRIx64, kind, key->high, key->low);
}

static struct head head_of(const char *name, const void *bytes, size_t size)
{
    struct head head = {VERSION, size};
    ck_key_add(&head.checksum, name, strlen(name));
    ck_key_add(&head.checksum, bytes, size);
    return head;
}

static bool is_private(const struct stat *status)
{
    return status->st_uid == geteuid() && !(status->st_mode & (S_IRWXG | S_IRWXO));
}

/* Under sudo, HOME may be another user's, who could not remove what we made there. */
static void make_directories(char *path)
{
    bool may_make = false;
    for (char *end = path; end;) {
        end = strchr(end + 1, '/');
        if (end)
            *end = '\0';
        struct stat status;
        if (stat(path, &status) == 0)
            may_make = status.st_uid == geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH));
        else if (may_make)
            mkdir(path, S_IRWXU);
        if (end)
            *end = '/';
    }
}

static int open_folder(bool create)
{
    if (!ck_options.cache_directory)
        return -1;
    size_t size = strlen(ck_options.cache_directory) + sizeof "/" FOLDER;
    char *path = ck_alloc(size);
    snprintf(path, size, "%s/" FOLDER, ck_options.cache_directory);
    if (create && access(path, F_OK) != 0)
        make_directories(path);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    ck_free(path);
    struct stat status;
    if (folder < 0 || (fstat(folder, &status) == 0 && is_private(&status)))
        return folder;
    close(folder);
    return -1;
}

/* By system call, since the shim would take a call of read for the program's. */
static bool read_whole(int file, void *into, size_t size)
{
    return TEMP_FAILURE_RETRY(syscall(SYS_read, file, into, size)) == (long)size;
}

static void *read_entry(int file, const char *name, size_t *size)
{
    struct stat status;
    struct head head;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode) || !is_private(&status) ||
        !read_whole(file, &head, sizeof head) || head.size > CK_CACHE_LARGEST_ENTRY ||
        head.size + sizeof head != (uint64_t)status.st_size)
        return NULL;
    void *bytes = ck_alloc(head.size + 1);
    if (read_whole(file, bytes, head.size)) {
        struct head expected = head_of(name, bytes, head.size);
        if (memcmp(&head, &expected, sizeof head) == 0) {
            futimens(file, NULL);
            *size = head.size;
            return bytes;
        }
    }
    ck_free(bytes);
    return NULL;
}

void *ck_cache_load(const char *kind, const struct ck_key *key, size_t *size)
{
    int program_errno = errno;
    char name[NAME_BYTES];
    name_entry(name, kind, key);
    void *bytes = NULL;
    int folder = open_folder(false);
    if (folder >= 0) {
        int file = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        close(folder);
        if (file >= 0) {
            bytes = read_entry(file, name, size);
            close(file);
        }
    }
    errno = program_errno;
    return bytes;
}

/* opendir would call the program's malloc. */
static struct listed *list(int folder, size_t *count)
{
    struct listed *files = NULL;
    size_t capacity = 0;
    char *listing = ck_alloc(LISTING_BYTES);
    for (ssize_t got; (got = getdents64(folder, listing, LISTING_BYTES)) > 0;) {
        const struct dirent64 *entry;
        for (ssize_t at = 0; at < got; at += entry->d_reclen) {
            entry = (const void *)(listing + at);
            struct stat status;
            size_t length = strlen(entry->d_name);
            if (length >= NAME_BYTES ||
                fstatat(folder, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
                !S_ISREG(status.st_mode))
                continue;
            if (*count == capacity) {
                capacity = 2 * capacity + 64;
                files = ck_resize(files, capacity * sizeof *files);
            }
            struct listed *file = &files[(*count)++];
            memcpy(file->name, entry->d_name, length + 1);
            file->size = (uint64_t)status.st_size;
            file->used_ns =
                (uint64_t)status.st_mtim.tv_sec * 1000000000 + (uint64_t)status.st_mtim.tv_nsec;
        }
    }
    ck_free(listing);
    return files;
}

/* What a crash has left half written ages out like the rest. */
static void trim(int folder)
{
    size_t count = 0;
    struct listed *files = list(folder, &count);
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += files[i].size;
    while (count > CK_CACHE_ENTRIES - CK_CACHE_ENTRIES / TRIMS ||
           (count > 0 && bytes > CK_CACHE_BYTES - CK_CACHE_BYTES / TRIMS)) {
        struct listed *oldest = files;
        for (size_t i = 1; i < count; i++)
            oldest = files[i].used_ns < oldest->used_ns ? &files[i] : oldest;
        unlinkat(folder, oldest->name, 0);
        bytes -= oldest->size;
        *oldest = files[--count];
    }
    ck_free(files);
}

/* At a process's first entry, and when it may have used up the room that trimming leaves. */
static bool is_time_to_trim(size_t size)
{
    static atomic_size_t stored;
    const size_t room = CK_CACHE_BYTES / TRIMS;
    size_t weight = fy_max(size, CK_CACHE_BYTES / CK_CACHE_ENTRIES);
    size_t before = atomic_fetch_add(&stored, weight);
    return before == 0 || before / room != (before + weight) / room;
}

static bool write_whole(int file, const void *bytes, size_t size)
{
    return ck_write_quietly(&(struct ck_text){(char *)bytes, size, size}, file);
}

static void write_entry(int folder, const char *name, const void *bytes, size_t size)
{
    char draft[NAME_BYTES];
    snprintf(draft, sizeof draft, "%.60s.%d.%" PRIx32, name, gettid(), (uint32_t)fy_now_ns());
    int file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return;
    struct head head = head_of(name, bytes, size);
    bool written = write_whole(file, &head, sizeof head) && write_whole(file, bytes, size);
    if (close(file) != 0 || !written || renameat(folder, draft, folder, name) != 0)
        unlinkat(folder, draft, 0);
}

void ck_cache_store(const char *kind, const struct ck_key *key, const void *bytes, size_t size)
{
    int program_errno = errno;
    int folder = size <= CK_CACHE_LARGEST_ENTRY ? open_folder(true) : -1;
    if (folder >= 0) {
        char name[NAME_BYTES];
        name_entry(name, kind, key);
        write_entry(folder, name, bytes, size);
        if (is_time_to_trim(size))
            trim(folder);
        close(folder);
    }
    errno = program_errno;
}
