#include "probe/behaviour/process.h"

#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_CANNOT_RUN = 126 };

char **environment_copy(void)
{
    size_t count = 0;
    while (environ[count])
        count++;
    char **copy = calloc(count + 1, sizeof *copy);
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = strdup(environ[i]);
        if (!copy[i]) {
            environment_free(copy);
            return NULL;
        }
    }
    return copy;
}

void environment_free(char **environment)
{
    for (size_t i = 0; environment && environment[i]; i++)
        free(environment[i]);
    free(environment);
}

/* The parent has drivers' threads, so nothing but system calls may come before the exec. */
static _Noreturn void become_child(pid_t parent, int output, char *const *arguments,
                                   char *const *environment)
{
    /* Drivers start compilers and linkers, and a group lets them be killed too. */
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (getppid() == parent && dup2(output, STDOUT_FILENO) >= 0)
        execve("/proc/self/exe", arguments, environment);
    _exit(EXIT_CANNOT_RUN);
}

bool process_start(struct process *process, char *const *arguments, char *const *environment)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return false;
    /* While SIGCHLD is ignored, a child's status is thrown away. */
    signal(SIGCHLD, SIG_DFL);
    pid_t parent = getpid();
    *process = (struct process){.pid = fork(), .output = ends[0]};
    if (process->pid == 0)
        become_child(parent, ends[1], arguments, environment);
    int cause = errno;
    close(ends[1]);
    if (process->pid < 0)
        close(ends[0]);
    errno = cause;
    return process->pid > 0;
}

/* Looks even when the time is up, in case it was the parent that was held back. */
static bool await_output(struct process *process, uint64_t deadline_ns)
{
    int ready;
    do {
        uint64_t now = fy_now_ns();
        uint64_t left_ms = now < deadline_ns ? (deadline_ns - now) / FY_NS_PER_MS + 1 : 0;
        ready = poll(&(struct pollfd){process->output, POLLIN}, 1, (int)left_ms);
    } while (ready < 0 && errno == EINTR);
    process->timed_out = ready == 0;
    return ready > 0;
}

const char *process_read_line(struct process *process, double seconds)
{
    uint64_t deadline_ns = fy_now_ns() + (uint64_t)(seconds * (double)FY_NS_PER_S);
    for (size_t used = 0; used < sizeof process->line; used++) {
        char *next = &process->line[used];
        if (!await_output(process, deadline_ns) || read(process->output, next, 1) != 1)
            break;
        if (*next == '\n') {
            *next = '\0';
            return process->line;
        }
    }
    return NULL;
}

int process_end(struct process *process)
{
    /* Before the wait, which frees the id for reuse. The child may not have its group yet. */
    kill(-process->pid, SIGKILL);
    kill(process->pid, SIGKILL);
    int status = 0;
    while (waitpid(process->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(process->output);
    return status;
}
