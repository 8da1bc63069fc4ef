/* Tells `clferry check` of each program that is started in a way that leaves the checker behind.
 * Nothing here allocates or writes shared memory: this may be a child of vfork. */
#include "layer/attach.h"
#include "layer/notices.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The shim turns execl and its kin into these. */
#define STARTERS(each)                                                                             \
    each(execv) each(execvp) each(execve) each(execvpe) each(fexecve) each(system) each(popen)     \
        each(posix_spawn) each(posix_spawnp)

#define DECLARE(name) static __typeof__(&(name)) next_##name;
STARTERS(DECLARE)

static struct fy_notice_address launcher;
static struct fy_object self;

__attribute__((constructor)) static void remember_launcher(void)
{
#define FIND(name) next_##name = FY_AS_FUNCTION(__typeof__(&(name)), look_up(RTLD_NEXT, #name));
    fy_dlsym look_up = fy_real_dlsym();
    STARTERS(FIND)
    if (fy_object_at((uintptr_t)&self, &self))
        launcher = fy_notice_address_in(secure_getenv(FY_NOTICE_VARIABLE));
}

bool fy_note_unfollowed(void)
{
    return fy_notice_send(&launcher, FY_NOTICE_UNFOLLOWED, NULL, 0, true);
}

static bool names(char *const *variables, const char *prefix, const char *library)
{
    for (; variables && *variables; variables++) {
        if (strncmp(*variables, prefix, strlen(prefix)) == 0)
            return strstr(*variables, library);
    }
    return false;
}

static bool keeps_checker(char *const *variables)
{
    static const char checker[] = "libclferry-check.so";
    /* Another user may be unable to read our libraries. */
    if (faccessat(AT_FDCWD, self.path, R_OK, 0) != 0)
        return false;
    return names(variables, "OPENCL_LAYERS=", checker) ||
           (names(variables, "CLFERRY_LAYERS=", checker) &&
            names(variables, "LD_PRELOAD=", basename(self.path)));
}

/* Returns whether the launcher was told. */
static bool before_start(char *const *variables)
{
    /* Another library's constructor may come before ours. */
    if (!next_posix_spawnp)
        remember_launcher();
    return *launcher.name && !keeps_checker(variables) && fy_note_unfollowed();
}

/* NOLINTBEGIN(bugprone-macro-parentheses): a type and lists */
#define WRAP(type, name, parameters, arguments, variables, failed)                                 \
    FY_EXPORT type name parameters                                                                 \
    {                                                                                              \
        bool told = before_start(variables);                                                       \
        type result = next_##name arguments;                                                       \
        if (told && (failed))                                                                      \
            fy_notice_send(&launcher, FY_NOTICE_NOT_STARTED, NULL, 0, true);                       \
        return result;                                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define WRAP_SPAWN(name)                                                                           \
    WRAP(int, name,                                                                                \
         (pid_t * child, const char *path, const posix_spawn_file_actions_t *actions,              \
          const posix_spawnattr_t *attributes, char *const words[], char *const variables[]),      \
         (child, path, actions, attributes, words, variables), variables, result != 0)

// clang-format off
WRAP(int, execv, (const char *path, char *const words[]), (path, words), environ, true)
WRAP(int, execvp, (const char *path, char *const words[]), (path, words), environ, true)
WRAP(int, execve, (const char *path, char *const words[], char *const variables[]),
     (path, words, variables), variables, true)
WRAP(int, execvpe, (const char *path, char *const words[], char *const variables[]),
     (path, words, variables), variables, true)
WRAP(int, fexecve, (int file, char *const words[], char *const variables[]),
     (file, words, variables), variables, true)
WRAP(int, system, (const char *command), (command), environ, result == -1)
WRAP(FILE *, popen, (const char *command, const char *type), (command, type), environ, !result)
WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)
// clang-format on
