#include "check/report/output.h"

#include "check/report/options.h"
#include "check/report/render.h"
#include "layer/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { IDENTITY_BYTES = 64, KERNEL_SIGSET_BYTES = 8 };

struct printing {
    void (*compose)(struct ck_text *text, const void *subject, bool colour);
    const void *subject;
};

static char expected_stderr[IDENTITY_BYTES];
static bool is_launchers;
static char log_path[PATH_MAX];

void ck_output_open(const char *stderr_identity)
{
    struct ck_text text = CK_TEXT_IN(expected_stderr);
    is_launchers = stderr_identity;
    if (stderr_identity)
        ck_text_print(&text, "%s", stderr_identity);
    else
        ck_stderr_identity(&text);
}

/* By system call, since the shim keeps the program's view of its mask. */
bool ck_write_quietly(const struct ck_text *text, int descriptor)
{
    sigset_t too_large;
    sigset_t before;
    sigset_t pending;
    sigemptyset(&too_large);
    sigemptyset(&before);
    sigaddset(&too_large, SIGXFSZ);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &too_large, &before, KERNEL_SIGSET_BYTES);
    sigpending(&pending);
    bool written = ck_text_write(text, descriptor);
    int cause = errno;
    if (!written && cause == EFBIG && !sigismember(&pending, SIGXFSZ))
        syscall(SYS_rt_sigtimedwait, &too_large, NULL, &(struct timespec){0}, KERNEL_SIGSET_BYTES);
    if (!sigismember(&before, SIGXFSZ))
        syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &too_large, NULL, KERNEL_SIGSET_BYTES);
    errno = cause;
    return written;
}

static bool print_to(const struct printing *printing, int descriptor)
{
    static char rendered[CK_RENDERED_BYTES];
    struct ck_text text = CK_TEXT_IN(rendered);
    printing->compose(&text, printing->subject, ck_wants_colour(descriptor));
    return ck_write_quietly(&text, descriptor);
}

static int print_to_log(void *printing)
{
    int log = open(log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
    if (log < 0)
        return errno;
    bool printed = print_to(printing, log);
    close(log);
    return printed ? 0 : EIO;
}

/* After a program has closed it, number 2 goes to the next file that it opens. */
static bool stderr_is_ours(void)
{
    char identity[IDENTITY_BYTES];
    struct ck_text text = CK_TEXT_IN(identity);
    ck_stderr_identity(&text);
    return *identity &&
           (strcmp(identity, expected_stderr) == 0 || (!is_launchers && isatty(STDERR_FILENO)));
}

bool ck_output_has_own_log(void)
{
    struct ck_text path = CK_TEXT_IN(log_path);
    return ck_options.log_file && ck_expand_path(&path, ck_options.log_file);
}

bool ck_output_print(void (*compose)(struct ck_text *text, const void *subject, bool colour),
                     const void *subject)
{
    struct printing printing = {compose, subject};
    if (ck_options.log_file) {
        struct ck_text path = CK_TEXT_IN(log_path);
        ck_expand_path(&path, ck_options.log_file);
        if (fy_with_descriptor(print_to_log, &printing) == 0)
            return true;
        if (is_launchers)
            return false; /* it has the log open */
    }
    return stderr_is_ours() && print_to(&printing, STDERR_FILENO);
}
