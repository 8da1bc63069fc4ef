#include "lib/transfer/tuning_cache.h"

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

#define FORMAT_VERSION "1"

enum { LARGEST_FILE_BYTES = 4096 };

static const ferry_path stored_paths[] = {FERRY_PATH_PLAIN, FERRY_PATH_MAP, FERRY_PATH_IN_PLACE,
                                          FERRY_PATH_STAGED};

static bool name_file(const char *directory, const char *key, char name[PATH_MAX])
{
    uint64_t hash = XXH64(key, strlen(key), 0);
    return directory[0] &&
           snprintf(name, PATH_MAX, "%s/%016" PRIx64 ".tuning", directory, hash) < PATH_MAX;
}

static bool format(const char *key, const struct fy_costs *costs, char text[LARGEST_FILE_BYTES])
{
    FILE *out = fmemopen(text, LARGEST_FILE_BYTES, "w");
    if (!out)
        return false;
    fprintf(out, "clferry-tuning " FORMAT_VERSION "\nkey %s\ncommand %" PRIu64 "\n", key,
            costs->command_ns);
    for (enum fy_direction direction = 0; direction < FY_DIRECTIONS; direction++) {
        for (size_t i = 0; i < FY_COUNT(stored_paths); i++) {
            fprintf(out, "%s %s", fy_direction_name(direction), ferry_path_name(stored_paths[i]));
            for (size_t size = 0; size < FY_TUNED_SIZES; size++)
                fprintf(out, " %" PRIu64, costs->ns[direction][stored_paths[i]][size]);
            fputc('\n', out);
        }
    }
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
    char expected[LARGEST_FILE_BYTES];
    if (!format(key, &found, expected) || strcmp(text, expected) != 0)
        return false;
    *costs = found;
    return true;
}

bool fy_tuning_cache_load(const char *directory, const char *key, struct fy_costs *costs)
{
    char name[PATH_MAX];
    if (!name_file(directory, key, name))
        return false;
    int file = open(name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    char text[LARGEST_FILE_BYTES] = {0};
    ssize_t length = read(file, text, sizeof text - 1);
    close(file);
    return length > 0 && parse(text, key, costs);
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

void fy_tuning_cache_store(const char *directory, const char *key, const struct fy_costs *costs)
{
    char name[PATH_MAX];
    char temporary[PATH_MAX + sizeof ".XXXXXX"];
    char text[LARGEST_FILE_BYTES];
    if (!name_file(directory, key, name) || !format(key, costs, text) ||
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
