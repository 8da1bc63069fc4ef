#include "lib/transfer/tuning_cache.h"

#include "base/system.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FORMAT_VERSION = 2, LARGEST_FILE_BYTES = 4096 };

static const ferry_path stored_paths[] = {FERRY_PATH_PLAIN, FERRY_PATH_MAP, FERRY_PATH_IN_PLACE,
                                          FERRY_PATH_STAGED};

static bool name_file(const char *directory, const char *key, char name[PATH_MAX])
{
    uint64_t hash = XXH64(key, strlen(key), 0);
    return directory[0] &&
           snprintf(name, PATH_MAX, "%s/%016" PRIx64 ".tuning", directory, hash) < PATH_MAX;
}

static void format_row(FILE *out, const char *first, const char *second, const fy_cost_row row)
{
    fprintf(out, "%s %s", first, second);
    for (size_t size = 0; size < FY_TUNED_SIZES; size++)
        fprintf(out, " %" PRIu64, row[size]);
    fputc('\n', out);
}

static bool format(unsigned version, const char *key, const struct fy_costs *costs,
                   char text[LARGEST_FILE_BYTES])
{
    FILE *out = fmemopen(text, LARGEST_FILE_BYTES, "w");
    if (!out)
        return false;
    fprintf(out, "clferry-tuning %u\nkey %s\ncommand %" PRIu64 "\n", version, key,
            costs->command_ns);
    for (enum fy_direction direction = 0; direction < FY_DIRECTIONS; direction++) {
        for (size_t i = 0; i < FY_COUNT(stored_paths); i++)
            format_row(out, fy_direction_name(direction), ferry_path_name(stored_paths[i]),
                       costs->ns[direction][stored_paths[i]]);
    }
    if (version >= 2)
        format_row(out, "device", "copy", costs->device_copy_ns);
    fflush(out);
    fprintf(out, "checksum %016" PRIx64 "\n", (uint64_t)XXH64(text, strlen(text), 0));
    return fclose(out) == 0;
}

static uint64_t next_number(char **text)
{
    *text += strcspn(*text, "0123456789");
    return strtoull(*text, text, 10);
}

/* Takes the numbers on trust. The file is sound if formatting them gives it back exactly, which
 * checks its version, key, layout and checksum in one step. */
static bool parse(char *text, const char *key, struct fy_costs *costs)
{
    char *rest = strstr(text, "\ncommand ");
    if (!rest)
        return false;
    struct fy_costs found = {.command_ns = next_number(&rest)};
    for (size_t direction = 0; direction < FY_DIRECTIONS; direction++) {
        for (size_t i = 0; i < FY_COUNT(stored_paths); i++) {
            for (size_t size = 0; size < FY_TUNED_SIZES; size++)
                found.ns[direction][stored_paths[i]][size] = next_number(&rest);
        }
    }
    unsigned version = next_number(&(char *){text}) == 1 ? 1 : FORMAT_VERSION;
    for (size_t size = 0; size < FY_TUNED_SIZES && version >= 2; size++)
        found.device_copy_ns[size] = next_number(&rest);
    char expected[LARGEST_FILE_BYTES];
    if (!format(version, key, &found, expected) || strcmp(text, expected) != 0)
        return false;
    *costs = found;
    return true;
}

struct entry {
    const char *directory, *key;
    struct fy_costs costs;
    bool was_found;
};

static void load(void *argument)
{
    struct entry *entry = argument;
    char name[PATH_MAX];
    if (!name_file(entry->directory, entry->key, name))
        return;
    int file = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return;
    char text[LARGEST_FILE_BYTES] = {0};
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    entry->was_found = length > 0 && parse(text, entry->key, &entry->costs);
}

bool fy_tuning_cache_load(const char *directory, const char *key, struct fy_costs *costs)
{
    struct entry entry = {directory, key};
    fy_call_with_files(load, &entry);
    if (entry.was_found)
        *costs = entry.costs;
    return entry.was_found;
}

static void make_parents(char *name)
{
    for (char *slash = strchr(name + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(name, S_IRWXU);
        *slash = '/';
    }
}

/* A write past the limit would end the caller's program with SIGXFSZ. */
static bool is_within_file_limit(size_t bytes)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes <= limit.rlim_cur;
}

static void store(void *argument)
{
    const struct entry *entry = argument;
    char name[PATH_MAX];
    char temporary[PATH_MAX + sizeof ".XXXXXX"];
    char text[LARGEST_FILE_BYTES];
    if (!name_file(entry->directory, entry->key, name) ||
        !format(FORMAT_VERSION, entry->key, &entry->costs, text) ||
        !is_within_file_limit(strlen(text)))
        return;
    make_parents(name);
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", name);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return;
    bool written = write(file, text, strlen(text)) == (ssize_t)strlen(text);
    if (close(file) != 0 || !written || rename(temporary, name) != 0)
        unlink(temporary);
}

void fy_tuning_cache_store(const char *directory, const char *key, const struct fy_costs *costs)
{
    fy_call_with_files(store, &(struct entry){directory, key, *costs});
}
