/* Finds the libraries that are loaded into a program, and sets the variables that load them. */
#include "check/core/support/memory.h"
#include "check/report/text.h"
#include "cli/launcher/launcher.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool cannot(const char *verb, const char *path)
{
    const char *cause = strerror(errno);
    fprintf(stderr, "clferry: cannot %s %s: %s\n", verb, CK_HARMLESS(path), cause);
    return false;
}

/* The dynamic linker splits or expands at these, and has no way to quote them. */
static const char unquotable[] = " :$";

bool join_path(char path[PATH_MAX], const char *directory, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return cannot("use", directory);
}

bool directory_make(char directory[PATH_MAX])
{
    /* A program that needs no temporary directory must run where there is none. */
    const char *const parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < sizeof parents / sizeof *parents; i++) {
        if (parents[i] && *parents[i] == '/' && !strpbrk(parents[i], unquotable) &&
            snprintf(directory, PATH_MAX, "%s/clferry-XXXXXX", parents[i]) < PATH_MAX &&
            mkdtemp(directory))
            return true;
    }
    *directory = '\0';
    return cannot("make a directory in", "TMPDIR, /tmp or /dev/shm");
}

static bool find_library(const char *name, char path[PATH_MAX])
{
    char tool[PATH_MAX];
    char installed[PATH_MAX];
    if (!realpath("/proc/self/exe", tool))
        return cannot("read", "/proc/self/exe");
    *strrchr(tool, '/') = '\0';
    if (!join_path(installed, tool, CLFERRY_TOOL_TO_LIBRARIES))
        return false;
    const char *const directories[] = {tool, installed};
    for (size_t i = 0; i < 2; i++) {
        char candidate[PATH_MAX];
        if (join_path(candidate, directories[i], name) && realpath(candidate, path))
            return access(path, R_OK) == 0 || cannot("read", path);
    }
    fprintf(stderr, "clferry: %s is neither in %s nor in %s; build or install all of clferry\n",
            name, CK_HARMLESS(tool), CK_HARMLESS(installed));
    return false;
}

static bool find_loadable(const char *directory, const char *name, char path[PATH_MAX])
{
    char real[PATH_MAX];
    if (!find_library(name, real))
        return false;
    if (!strpbrk(real, unquotable))
        return memcpy(path, real, sizeof real);
    return join_path(path, directory, name) && (symlink(real, path) == 0 || cannot("create", path));
}

static bool set_pair(const char *variable, const char *first, const char *second)
{
    second = second ? second : "";
    char *list;
    if (asprintf(&list, "%s%s%s", first, *first && *second ? ":" : "", second) < 0)
        return cannot("set", variable);
    bool set = setenv(variable, list, 1) == 0;
    free(list);
    return set || cannot("set", variable);
}

/* The last layer is called first. An earlier mention of ours would keep it from being the last. */
static bool set_layers(const char *ours)
{
    const char *given = getenv("OPENCL_LAYERS");
    char *copy = ck_copy_text(given ? given : "");
    size_t capacity = strlen(copy) + 1;
    struct ck_text others = ck_text_in(ck_alloc(capacity), capacity);
    for (char *rest = copy, *layer; (layer = strsep(&rest, ":"));) {
        if (*layer && strcmp(basename(layer), basename(ours)) != 0)
            ck_text_print(&others, "%s%s", others.size ? ":" : "", layer);
    }
    bool set = set_pair("OPENCL_LAYERS", others.bytes, ours) &&
               set_pair("CLFERRY_LAYERS", others.bytes, ours);
    ck_free(others.bytes);
    ck_free(copy);
    return set;
}

bool attach_preload(const char *directory, const char *name)
{
    char path[PATH_MAX];
    if (!find_loadable(directory, name, path))
        return false;
    /* One launcher may run another, and the order that the first chose must stand. */
    const char *given = getenv("LD_PRELOAD");
    return (given && strstr(given, path)) || set_pair("LD_PRELOAD", path, given);
}

bool attach_layer(const char *directory, const char *name)
{
    char path[PATH_MAX];
    /* AddressSanitizer refuses to start behind a preloaded library. Any child may be built so. */
    return find_loadable(directory, name, path) && set_layers(path) &&
           attach_preload(directory, "libclferry-attach.so") &&
           set_pair("ASAN_OPTIONS", "verify_asan_link_order=0", getenv("ASAN_OPTIONS"));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    remove(path);
    return 0;
}

void directory_remove(const char *directory)
{
    if (*directory)
        nftw(directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}
