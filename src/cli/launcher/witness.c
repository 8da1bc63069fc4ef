#include "cli/launcher/witness.h"

#include "base/numbers.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = -1, PATIENCE_MS = 100 };
/* Service managers and batch systems signal the processes of a job one after another. */
enum { STRAGGLER_MS = 20 };

struct question {
    int number, wait_ms;
};

static pid_t witness = NOBODY;
static int channel = -1;

static pid_t take_signal(int number, int wait_ms)
{
    sigset_t only;
    siginfo_t info;
    sigemptyset(&only);
    sigaddset(&only, number);
    struct timespec wait = {.tv_nsec = (long)wait_ms * (long)FY_NS_PER_MS};
    if (TEMP_FAILURE_RETRY(sigtimedwait(&only, &info, &wait)) != number)
        return NOBODY;
    return info.si_code > 0 ? 0 : info.si_pid;
}

/* Whoever picks processes by name must pick the witness only together with the program. */
static void look_like(char *const *command)
{
    prctl(PR_SET_NAME, "signal-witness");
    if (program_invocation_name < command[0])
        memset(program_invocation_name, ' ', (size_t)(command[0] - program_invocation_name));
}

static _Noreturn void answer_questions(int launcher)
{
    struct question question;
    while (read(launcher, &question, sizeof question) == sizeof question) {
        pid_t sender = take_signal(question.number, question.wait_ms);
        if (write(launcher, &sender, sizeof sender) < 0)
            break;
    }
    _exit(0);
}

bool witness_start(char *const *command)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    witness = fork();
    if (witness == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[0]);
        look_like(command);
        answer_questions(ends[1]);
    }
    int cause = errno;
    close(ends[1]);
    channel = ends[0];
    errno = cause;
    return witness > 0;
}

void witness_end(void)
{
    if (witness > 0) {
        kill(witness, SIGKILL);
        waitpid(witness, NULL, 0);
    }
    if (channel >= 0)
        close(channel);
    witness = channel = -1;
}

/* Linux signals the members of a group under its lock on the list of tasks. setpgid waits for that
 * lock, even to find that there is no such process. */
static void let_senders_finish(void)
{
    setpgid(INT_MAX, 0);
}

static pid_t ask(int number, int wait_ms)
{
    pid_t sender = NOBODY;
    let_senders_finish();
    if (send(channel, &(struct question){number, wait_ms}, sizeof(struct question), MSG_NOSIGNAL) <
        0)
        return NOBODY;
    siginfo_t stop = {0};
    /* SIGSTOP to the group stops it, and SIGCONT to the launcher alone leaves it so. */
    while (poll(&(struct pollfd){channel, POLLIN}, 1, PATIENCE_MS) <= 0) {
        if (waitid(P_PID, (id_t)witness, &stop, WSTOPPED | WNOHANG) == 0 && stop.si_pid)
            kill(witness, SIGCONT);
    }
    if (recv(channel, &sender, sizeof sender, 0) != sizeof sender)
        return NOBODY;
    let_senders_finish();
    return sender;
}

bool witness_shares(int number, pid_t sender)
{
    bool queues = number >= SIGRTMIN;
    pid_t seen = ask(number, queues ? 0 : STRAGGLER_MS);
    if (seen == getpid()) /* it was woken above */
        seen = ask(number, 0);
    if (seen != sender)
        return false;
    while (!queues && take_signal(number, 0) != NOBODY)
        ask(number, 0);
    return true;
}
