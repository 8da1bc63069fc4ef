#include "check/report/run.h"

#include "base/numbers.h"
#include "layer/descriptors.h"
#include "layer/notices.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ANCESTORS = 64, DESCRIPTORS_SEARCHED = 64 };

static struct fy_notice_address launcher;
static char inherited[8 * PATH_MAX]; /* strings, up to an empty one */

struct reading {
    const char *path;
    char *into; /* ends with two zeros */
    size_t room;
};

static int read_start(void *context)
{
    const struct reading *reading = context;
    memset(reading->into, 0, reading->room);
    int file = open(reading->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    int cause = read(file, reading->into, reading->room - 2) < 0 ? errno : 0;
    close(file);
    return cause;
}

static long parent_of(long process)
{
    char path[64];
    char status[512];
    struct ck_text text = CK_TEXT_IN(path);
    ck_text_print(&text, "/proc/%ld/stat", process);
    fy_with_descriptor(read_start, &(struct reading){path, status, sizeof status});
    const char *after_name = strrchr(status, ')'); /* "PID (NAME) STATE PARENT ..." */
    return after_name ? strtol(after_name + strlen(") S"), NULL, 10) : 0;
}

static bool take_variables_of(long process)
{
    static const char wanted[] = "/memfd:" CK_VARIABLES_FILE;
    for (int file = STDERR_FILENO + 1; file < DESCRIPTORS_SEARCHED; file++) {
        char path[64];
        char target[sizeof wanted] = "";
        struct stat status;
        struct ck_text text = CK_TEXT_IN(path);
        ck_text_print(&text, "/proc/%ld/fd/%d", process, file);
        if (readlink(path, target, sizeof target - 1) < 0 && errno != ENOENT)
            return false;
        if (strcmp(target, wanted) == 0 && stat(path, &status) == 0 && status.st_uid == geteuid())
            return !fy_with_descriptor(read_start,
                                       &(struct reading){path, inherited, sizeof inherited});
    }
    return false;
}

void ck_run_find(void)
{
    bool is_complete = secure_getenv(CK_RUN_VARIABLE) && secure_getenv(CK_STDERR_VARIABLE) &&
                       secure_getenv(FY_NOTICE_VARIABLE);
    long process = is_complete || getauxval(AT_SECURE) ? 0 : getppid();
    for (int i = 0; process > 0 && i < MOST_ANCESTORS && !take_variables_of(process); i++)
        process = parent_of(process);
    launcher = fy_notice_address_in(ck_run_variable(FY_NOTICE_VARIABLE));
}

bool ck_run_has_launcher(void)
{
    return *launcher.name;
}

const char *ck_run_variable(const char *name)
{
    const char *value = secure_getenv(name);
    size_t length = strlen(name);
    for (const char *at = inherited; !value && *at; at += strlen(at) + 1) {
        if (strncmp(at, name, length) == 0 && at[length] == '=')
            value = at + length + 1;
    }
    return value;
}

bool ck_run_send(const struct ck_journal *journal, const struct ck_entry *entry)
{
    static bool patient = true; /* a launcher that is stopped costs one wait */
    /* A finding that is cut short loses only frames and sites from its end. */
    size_t room = FY_NOTICE_BYTES - sizeof(struct fy_notice) - sizeof *journal;
    struct iovec parts[] = {{(void *)journal, sizeof *journal},
                            {(void *)entry, entry ? fy_min(sizeof *entry + entry->size, room) : 0}};
    patient = fy_notice_send(&launcher, FY_NOTICE_JOURNAL, parts, FY_COUNT(parts), patient);
    return patient;
}
