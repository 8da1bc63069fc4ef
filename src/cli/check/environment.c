#include "cli/check/run.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The processes read a copy, since the file may be a pipe or may change during the run. If there
 * is no room for it, they leave the suppressing to us. */
static bool copy_suppressions(const struct run *run, char path[PATH_MAX])
{
    if (!join_path(path, run->directory, "suppressions"))
        return false;
    FILE *file = fopen(path, "we");
    bool written = file && fputs(run->suppressions.text, file) >= 0;
    if (file && (fclose(file) != 0 || !written))
        unlink(path);
    return true;
}

static bool set_options(const struct run *run)
{
    char suppressions[PATH_MAX];
    if (run->suppressions.text && !copy_suppressions(run, suppressions))
        return false;
    const char *const resolved[FY_ROW_COUNT] = {
        [FY_CHECK_LOG_FILE] = ck_options.log_file,
        [FY_CHECK_SUPPRESSIONS] = run->suppressions.text ? suppressions : NULL,
        [FY_CHECK_DUMP_DIRECTORY] = ck_options.dump_kernel ? ck_options.dump_directory : NULL,
        [FY_CHECK_TWIN_DIRECTORY] = ck_options.twin_directory,
    };
    for (size_t i = 0; i < FY_ROW_COUNT; i++) {
        const char *variable = fy_settings[i].name;
        const char *value = resolved[i] ? resolved[i] : run->flags[i];
        if (variable && value && setenv(variable, value, 1) != 0)
            return cannot("set", variable);
    }
    return true;
}

/* For a process that keeps the layer but loses the rest. The file stays open until we end. */
static void keep_variables(void)
{
    static const char prefix[] = "CLFERRY_CHECK_";
    int file = memfd_create(CK_VARIABLES_FILE, MFD_CLOEXEC);
    for (char **variable = environ; file >= 0 && *variable; variable++) {
        if (strncmp(*variable, prefix, strlen(prefix)) == 0 &&
            write(file, *variable, strlen(*variable) + 1) < 0)
            return;
    }
}

bool environment_prepare(struct run *run)
{
    if (!directory_make(run->directory) || !notices_open(run) || !set_options(run) ||
        !attach_layer(run->directory, "libclferry-check.so") ||
        !attach_preload(run->directory, "libclferry-shim.so"))
        return false;
    char identity[64];
    struct ck_text text = CK_TEXT_IN(identity);
    ck_stderr_identity(&text);
    if (setenv(CK_RUN_VARIABLE, run->directory, 1) != 0 ||
        setenv(CK_STDERR_VARIABLE, identity, 1) != 0)
        return cannot("set", "the environment");
    keep_variables();
    return true;
}
