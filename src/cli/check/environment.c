#include "cli/check/run.h"

#include "check/support/memory.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LAYER, SHIM, ATTACH, LIBRARY_COUNT };

static const char *const library_names[] = {"libclferry-check.so", "libclferry-shim.so",
                                            "libclferry-attach.so"};

/* The dynamic linker splits or expands at these, and has no way to quote them. */
static const char unquotable[] = " :$";

static bool join(char path[PATH_MAX], const char *directory, const char *name)
{
    if (snprintf(path, PATH_MAX, "%s/%s", directory, name) < PATH_MAX)
        return true;
    errno = ENAMETOOLONG;
    return cannot("use", directory);
}

static bool make_directory(char directory[PATH_MAX])
{
    const char *parent = getenv("TMPDIR");
    if (!parent || *parent != '/' || strpbrk(parent, unquotable))
        parent = "/tmp";
    if (join(directory, parent, "clferry-XXXXXX") &&
        (mkdtemp(directory) || cannot("make a directory (see TMPDIR) in", parent)))
        return true;
    *directory = '\0';
    return false;
}

static bool find_library(const char *name, char path[PATH_MAX])
{
    char tool[PATH_MAX];
    char installed[PATH_MAX];
    if (!realpath("/proc/self/exe", tool))
        return cannot("read", "/proc/self/exe");
    *strrchr(tool, '/') = '\0';
    if (!join(installed, tool, CLFERRY_TOOL_TO_LIBRARIES))
        return false;
    const char *const directories[] = {tool, installed};
    for (size_t i = 0; i < 2; i++) {
        char candidate[PATH_MAX];
        if (join(candidate, directories[i], name) && realpath(candidate, path))
            return access(path, R_OK) == 0 || cannot("read", path);
    }
    fprintf(stderr, "clferry: %s is neither in %s nor in %s; build or install all of clferry\n",
            name, CK_HARMLESS(tool), CK_HARMLESS(installed));
    return false;
}

static bool find_loadable(const struct run *run, const char *name, char path[PATH_MAX])
{
    char real[PATH_MAX];
    if (!find_library(name, real))
        return false;
    if (!strpbrk(real, unquotable))
        return memcpy(path, real, sizeof real);
    return join(path, run->directory, name) && (symlink(real, path) == 0 || cannot("create", path));
}

/* Sets `variable` to those of the three lists that are not empty. */
static bool set_list(const char *variable, const char *first, const char *second, const char *third)
{
    second = second ? second : "";
    third = third ? third : "";
    char *list;
    if (asprintf(&list, "%s%s%s%s%s", first, *first && *second ? ":" : "", second,
                 *third ? ":" : "", third) < 0)
        return false;
    bool set = setenv(variable, list, 1) == 0;
    free(list);
    return set;
}

/* The last layer is called first. An earlier mention of ours would keep it from being the last. */
static bool set_layers(const char *ours)
{
    const char *given = getenv("OPENCL_LAYERS");
    char *copy = ck_copy_text(given ? given : "");
    size_t capacity = strlen(copy) + 1;
    struct ck_text others = ck_text_in(ck_alloc(capacity), capacity);
    for (char *rest = copy, *layer; (layer = strsep(&rest, ":"));) {
        if (*layer && strcmp(basename(layer), library_names[LAYER]) != 0)
            ck_text_print(&others, "%s%s", others.size ? ":" : "", layer);
    }
    bool set = set_list("OPENCL_LAYERS", others.bytes, ours, NULL) &&
               set_list("CLFERRY_LAYERS", others.bytes, ours, NULL);
    ck_free(others.bytes);
    ck_free(copy);
    return set;
}

/* The processes read a copy, since the file may be a pipe or may change during the run. */
static bool copy_suppressions(const struct run *run, char path[PATH_MAX])
{
    if (!join(path, run->directory, "suppressions"))
        return false;
    FILE *file = fopen(path, "we");
    if (!file)
        return cannot("write", path);
    bool written = fputs(run->suppressions.text, file) >= 0;
    return (fclose(file) == 0 && written) || cannot("write", path);
}

static bool set_options(const struct run *run)
{
    char suppressions[PATH_MAX];
    if (run->suppressions.text && !copy_suppressions(run, suppressions))
        return false;
    const char *const resolved[CK_OPTION_COUNT] = {
        [CK_OPTION_LOG_FILE] = ck_options.log_file,
        [CK_OPTION_SUPPRESSIONS] = run->suppressions.text ? suppressions : NULL,
        [CK_OPTION_DUMP_DIRECTORY] = ck_options.dump_kernel ? ck_options.dump_directory : NULL,
    };
    for (size_t i = 0; i < CK_OPTION_COUNT; i++) {
        const char *variable = ck_option_rows[i].variable;
        const char *value = resolved[i] ? resolved[i] : run->flags[i];
        if (variable && value && setenv(variable, value, 1) != 0)
            return cannot("set", variable);
    }
    return true;
}

bool environment_prepare(struct run *run)
{
    if (!make_directory(run->directory) || !set_options(run))
        return false;
    char paths[LIBRARY_COUNT][PATH_MAX];
    for (size_t i = 0; i < LIBRARY_COUNT; i++) {
        if (!find_loadable(run, library_names[i], paths[i]))
            return false;
    }
    char identity[64];
    struct ck_text text = CK_TEXT_IN(identity);
    ck_stderr_identity(&text);
    /* AddressSanitizer refuses to start behind a preloaded library. Any child may be built so. */
    return (set_list("ASAN_OPTIONS", "verify_asan_link_order=0", getenv("ASAN_OPTIONS"), NULL) &&
            set_list("LD_PRELOAD", paths[SHIM], paths[ATTACH], getenv("LD_PRELOAD")) &&
            set_layers(paths[LAYER]) && setenv(CK_RUN_VARIABLE, run->directory, 1) == 0 &&
            setenv(CK_STDERR_VARIABLE, identity, 1) == 0) ||
           cannot("set", "the environment");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    remove(path);
    return 0;
}

void environment_remove(const struct run *run)
{
    if (*run->directory)
        nftw(run->directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}
