/* A new program inherits the mask and the ignored signals that this one asked for, so they are made
 * real while it is started. Nothing here writes shared memory: this may be a child of vfork. */
#include "check/shim/next.h"
#include "check/shim/signals.h"

#include <alloca.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct exposure {
    ck_signal_bits ignored, real_mask;
};

static struct exposure expose(void)
{
    struct exposure exposure = {ck_actions_expose_ignored(), ck_mask_change_real(SIG_BLOCK, 0)};
    if (exposure.real_mask & CK_STAND_IN)
        ck_mask_change_real(SIG_SETMASK, ck_mask_reveal(exposure.real_mask, ck_mask_detail()));
    return exposure;
}

static void cover(struct exposure exposure)
{
    int saved_errno = errno;
    ck_actions_cover(exposure.ignored);
    if (exposure.real_mask & CK_STAND_IN)
        ck_mask_change_real(SIG_SETMASK, exposure.real_mask);
    errno = saved_errno;
}

#define WRAP(result, name, parameters, arguments)                                                  \
    FY_EXPORT result name parameters                                                               \
    {                                                                                              \
        struct exposure exposure = expose();                                                       \
        /* NOLINTNEXTLINE(bugprone-macro-parentheses): a type and an argument list */              \
        result value = NEXT(name) arguments;                                                       \
        cover(exposure);                                                                           \
        return value;                                                                              \
    }

#define WRAP_SPAWN(name)                                                                           \
    WRAP(int, name,                                                                                \
         (pid_t * child, const char *path, const posix_spawn_file_actions_t *actions,              \
          const posix_spawnattr_t *attributes, char *const words[], char *const variables[]),      \
         (child, path, actions, attributes, words, variables))

// clang-format off
WRAP(int, execv, (const char *path, char *const words[]), (path, words))
WRAP(int, execvp, (const char *path, char *const words[]), (path, words))
WRAP(int, execve, (const char *path, char *const words[], char *const variables[]),
     (path, words, variables))
WRAP(int, execvpe, (const char *path, char *const words[], char *const variables[]),
     (path, words, variables))
WRAP(int, fexecve, (int file, char *const words[], char *const variables[]),
     (file, words, variables))
WRAP(int, system, (const char *command), (command))
WRAP(FILE *, popen, (const char *command, const char *type), (command, type))
WRAP_SPAWN(posix_spawn)
WRAP_SPAWN(posix_spawnp)
// clang-format on

typedef int (*exec_function)(const char *path, char *const words[], char *const variables[]);

static int exec_list(exec_function exec, const char *path, const char *first, va_list rest,
                     bool has_variables)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char **words = alloca((count + 1) * sizeof *words);
    words[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        words[i] = va_arg(rest, char *);
    return exec(path, words, has_variables ? va_arg(rest, char **) : environ);
}

#define WRAP_LIST(name, exec, has_variables)                                                       \
    FY_EXPORT int name(const char *path, const char *first, ...)                                   \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = exec_list(exec, path, first, rest, has_variables);                            \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

WRAP_LIST(execl, execve, false)
WRAP_LIST(execle, execve, true)
WRAP_LIST(execlp, execvpe, false)
