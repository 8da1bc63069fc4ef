/* Runs the program so that, seen from outside, the launcher behaves as the program would. */
#include "base/numbers.h"
#include "cli/launcher/launcher.h"
#include "cli/launcher/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

static sigset_t inherited_mask;
static struct sigaction inherited_child_action;
static int signals = -1;

void program_prepare(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &inherited_mask);
    /* While SIGCHLD is ignored, a child's status is thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_child_action);
    /* The program finds these closed again. */
    int filler;
    while ((filler = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && filler <= STDERR_FILENO)
        continue;
    if (filler >= 0)
        close(filler);
    signals = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
}

static _Noreturn void become_program(char **command, int launcher)
{
    /* SIGKILL cannot be forwarded. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    char go;
    if (read(launcher, &go, sizeof go) != sizeof go)
        _exit(EXIT_CANNOT_RUN);
    sigaction(SIGCHLD, &inherited_child_action, NULL);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    execvp(command[0], command);
    int cause = errno;
    _exit(write(launcher, &cause, sizeof cause) < 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
}

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static bool is_pending(int number)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, number);
}

/* A stop and SIGCONT each cancel the other while it is pending, in the witness too. */
static bool is_overtaken(int number)
{
    if (number == SIGCONT)
        return is_pending(SIGTSTP) || is_pending(SIGTTIN) || is_pending(SIGTTOU);
    return is_stop(number) && is_pending(SIGCONT);
}

static void forward(const struct signalfd_siginfo *info, pid_t child)
{
    int number = (int)info->ssi_signo;
    pid_t sender = info->ssi_code > 0 ? 0 : (pid_t)info->ssi_pid;
    if ((number == SIGCHLD && info->ssi_code > 0) || sender == getpid())
        return;
    if (witness_shares(number, sender)) {
        /* In the launcher's place, a program that makes a group of its own would lead this one. */
        if (getpgrp() == getpid() && getpgid(child) == child)
            kill(-child, number);
    } else if (sender == child || is_overtaken(number)) {
        return;
    } else if (info->ssi_code == SI_QUEUE) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the sender's own bits */
        sigqueue(child, number, (union sigval){.sival_ptr = (void *)(uintptr_t)info->ssi_ptr});
    } else {
        kill(child, number);
    }
}

static bool was_asked_to_stop;

static bool forward_one(pid_t child)
{
    struct signalfd_siginfo info;
    if (read(signals, &info, sizeof info) != sizeof info)
        return false;
    if (info.ssi_signo == SIGCONT || is_stop((int)info.ssi_signo))
        was_asked_to_stop = info.ssi_signo != SIGCONT;
    forward(&info, child);
    return true;
}

/* Returns 0 or an errno. The child waits with its signals blocked, so one that came before there
 * was a witness merges with its own copy. */
static int let_child_run(char **command, pid_t child, int channel)
{
    if (!witness_start(command))
        return errno;
    for (int i = 0; i < NSIG && forward_one(child); i++)
        continue;
    int cause = 0;
    if (send(channel, "", 1, MSG_NOSIGNAL) == 1 && read(channel, &cause, sizeof cause) < 0)
        return 0; /* it was killed, which its status will say */
    return cause;
}

int program_start(char **command, pid_t *child)
{
    int ends[2];
    if (signals < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        cannot("run", command[0]);
        return EXIT_CANNOT_RUN;
    }
    *child = fork();
    if (*child == 0) {
        close(ends[0]);
        become_program(command, ends[1]);
    }
    int cause = *child < 0 ? errno : 0;
    close(ends[1]);
    if (*child > 0)
        cause = let_child_run(command, *child, ends[0]);
    close(ends[0]);
    if (cause == 0)
        return 0;
    witness_end();
    if (*child > 0)
        waitpid(*child, NULL, 0);
    errno = cause;
    cannot("run", command[0]);
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* The signal that has stopped the child, or 0. */
static int stop_of(pid_t child)
{
    siginfo_t info = {0};
    waitid(P_PID, (id_t)child, &info, WSTOPPED | WNOHANG | WNOWAIT);
    return info.si_pid ? info.si_status : 0;
}

/* The shell waits for the launcher, which therefore stops once the program has. A program that
 * someone else stops and continues would leave it stopped for good, so it must have been asked. */
static void stop_with(pid_t child)
{
    int number = was_asked_to_stop ? stop_of(child) : 0;
    if (!number || is_pending(SIGCONT))
        return;
    number = is_stop(number) ? number : SIGTSTP;
    /* While it is pending, a SIGCONT that comes now cancels it. */
    kill(getpid(), number);
    if (!stop_of(child))
        return;
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    was_asked_to_stop = false;
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

int program_wait(pid_t child, const struct listener *listener)
{
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        stop_with(child);
        struct pollfd sources[] = {{signals, POLLIN},
                                   {listener ? listener->descriptor : -1, POLLIN}};
        poll(sources, FY_COUNT(sources), -1);
        if (listener && sources[1].revents)
            listener->on_readable(listener->context);
        forward_one(child);
    }
    witness_end();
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
