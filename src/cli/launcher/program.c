/* Runs the program so that, seen from outside, the launcher behaves as the program would. */
#include "base/numbers.h"
#include "cli/launcher/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static sigset_t held, inherited_mask;
static struct sigaction inherited_child_action;

void program_hold_signals(void)
{
    /* Faults are the launcher's own, and job control acts on the whole group. */
    static const int left_alone[] = {SIGSEGV, SIGBUS,  SIGFPE,  SIGILL,
                                     SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    sigfillset(&held);
    for (size_t i = 0; i < FY_COUNT(left_alone); i++)
        sigdelset(&held, left_alone[i]);
    sigprocmask(SIG_BLOCK, &held, &inherited_mask);
    /* While SIGCHLD is ignored, a child's status is thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_child_action);
}

static _Noreturn void become_program(char **command, pid_t launcher, int failures)
{
    /* SIGKILL cannot be forwarded. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launcher)
        _exit(EXIT_CANNOT_RUN);
    sigaction(SIGCHLD, &inherited_child_action, NULL);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    execvp(command[0], command);
    int cause = errno;
    _exit(write(failures, &cause, sizeof cause) < 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
}

int program_start(char **command, pid_t *child)
{
    int failures[2];
    if (pipe2(failures, O_CLOEXEC) != 0) {
        cannot("run", command[0]);
        return EXIT_CANNOT_RUN;
    }
    pid_t launcher = getpid();
    *child = fork();
    if (*child == 0)
        become_program(command, launcher, failures[1]);
    int cause = *child < 0 ? errno : 0;
    close(failures[1]);
    if (read(failures[0], &cause, sizeof cause) > 0)
        waitpid(*child, NULL, 0);
    close(failures[0]);
    if (cause == 0)
        return 0;
    errno = cause;
    cannot("run", command[0]);
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* A terminal signals the whole group, except that it tells only the session's leader of a hangup.
 * Nor does the program get back what it sent. */
static bool needs_forwarding(const siginfo_t *info, pid_t child)
{
    if (info->si_code > 0)
        return info->si_signo == SIGALRM || (info->si_signo == SIGHUP && getsid(0) == getpid());
    return info->si_pid != child;
}

int program_wait(pid_t child)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        siginfo_t info;
        if (sigwaitinfo(&held, &info) > 0 && needs_forwarding(&info, child))
            kill(child, info.si_signo);
    }
    return status;
}

int program_outcome(int wait_status)
{
    return WIFSIGNALED(wait_status) ? -WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int program_end_with(int outcome)
{
    if (outcome >= 0)
        return outcome;
    int signal_number = -outcome;
    /* The launcher's core would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    signal(signal_number, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal_number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(signal_number);
    return 128 + signal_number;
}
