/* Seen from outside, a launcher takes signals as its program would: each arrives once.
 * usage: test_signals CLFERRY check|boost */
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { ROUNDS = 20, PATIENCE_MS = 60000, VALUE = 41 };
#define MARKER SIGRTMAX /* goes to the launcher alone, behind whatever that has to forward */

static char *self, *clferry, *subcommand;

static struct {
    pid_t launcher, program;
    int heard;    /* a byte for each signal that the program has handled */
    int terminal; /* or -1 */
} job;

static void tell(int number, siginfo_t *info, void *context)
{
    (void)context;
    char byte = (char)(info->si_code == SI_QUEUE ? info->si_value.sival_int : number);
    if (write(STDOUT_FILENO, &byte, 1) != 1)
        _exit(1);
}

static _Noreturn void be_program(bool makes_group)
{
    const int handled[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGSEGV, SIGCONT, SIGRTMIN, MARKER};
    struct sigaction action = {.sa_sigaction = tell, .sa_flags = SA_SIGINFO};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < sizeof handled / sizeof *handled; i++)
        sigaction(handled[i], &action, NULL);
    if (makes_group)
        setpgid(0, 0);
    if (write(STDOUT_FILENO, &(pid_t){getpid()}, sizeof(pid_t)) < 0)
        _exit(1);
    for (;;)
        pause();
}

static void receive(void *bytes, size_t size)
{
    assert_int_equal(poll(&(struct pollfd){job.heard, POLLIN}, 1, PATIENCE_MS), 1);
    assert_int_equal(read(job.heard, bytes, size), size);
}

static void start(char *role, bool on_terminal)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    job.terminal = on_terminal ? posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC) : -1;
    assert_true(!on_terminal || unlockpt(job.terminal) == 0);
    job.launcher = fork();
    if (job.launcher == 0) {
        if (on_terminal && (setsid() < 0 || open(ptsname(job.terminal), O_RDWR) < 0))
            _exit(1);
        setpgid(0, 0);
        signal(SIGTSTP, SIG_DFL);
        dup2(ends[1], STDOUT_FILENO);
        execl(clferry, clferry, subcommand, self, role, NULL);
        _exit(1);
    }
    close(ends[1]);
    job.heard = ends[0];
    receive(&job.program, sizeof job.program);
}

static int finish(void **state)
{
    (void)state;
    int status = 0;
    kill(job.program, SIGKILL);
    kill(job.launcher, SIGCONT);
    waitpid(job.launcher, &status, 0);
    close(job.heard);
    if (job.terminal >= 0)
        close(job.terminal);
    return !WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL;
}

static void hears(int expected)
{
    char byte = 0;
    receive(&byte, 1);
    assert_int_equal(byte, expected);
}

static void hears_no_more(void)
{
    kill(job.launcher, MARKER);
    hears(MARKER);
}

static void hears_once(int expected)
{
    hears(expected);
    hears_no_more();
}

static void to_the_group_and_to_the_launcher(void **state)
{
    (void)state;
    const int numbers[] = {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGSEGV, SIGCONT, SIGRTMIN};
    start("program", false);
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
            kill(round % 4 == 3 ? job.launcher : -job.launcher, numbers[i]);
            hears_once(numbers[i]);
        }
    }
}

static void in_quick_succession(void **state)
{
    (void)state;
    start("program", false);
    for (int round = 0; round < 50 * ROUNDS; round++) {
        kill(-job.launcher, SIGUSR1);
        hears(SIGUSR1);
    }
    hears_no_more();
    kill(job.launcher, SIGUSR1);
    hears_once(SIGUSR1);
    for (int round = 0; round < ROUNDS; round++)
        kill(round % 2 ? job.launcher : -job.launcher, SIGRTMIN);
    for (int round = 0; round < ROUNDS; round++)
        hears(SIGRTMIN);
    hears_no_more();
    sigqueue(job.launcher, SIGRTMIN, (union sigval){.sival_int = VALUE});
    hears_once(VALUE);
}

static void a_program_with_a_group_of_its_own(void **state)
{
    (void)state;
    start("leader", false);
    kill(-job.launcher, SIGTERM);
    hears_once(SIGTERM);
}

static void stops(int number)
{
    int status = 0;
    assert_int_equal(waitpid(job.launcher, &status, WUNTRACED), job.launcher);
    assert_true(WIFSTOPPED(status));
    assert_int_equal(WSTOPSIG(status), number);
}

static void job_control(void **state)
{
    (void)state;
    start("program", false);
    for (int round = 0; round < ROUNDS; round++) {
        kill(round & 1 ? job.launcher : -job.launcher, SIGTSTP);
        stops(SIGTSTP);
        kill(round & 2 ? job.launcher : -job.launcher, SIGCONT);
        hears_once(SIGCONT);
    }
    for (int round = 0; round < 4; round++) {
        kill(-job.launcher, SIGSTOP);
        stops(SIGSTOP);
        kill(round & 1 ? job.launcher : -job.launcher, SIGCONT);
        hears_once(SIGCONT);
    }
    kill(job.program, SIGSTOP);
    kill(job.program, SIGCONT);
    hears_once(SIGCONT);
}

static void from_the_terminal(void **state)
{
    (void)state;
    start("program", true);
    for (int round = 0; round < ROUNDS; round++) {
        assert_int_equal(write(job.terminal, "\003", 1), 1);
        hears_once(SIGINT);
    }
    /* Only the session's leader is told of a hangup. */
    close(job.terminal);
    job.terminal = -1;
    hears(SIGHUP);
    hears_once(SIGCONT);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        be_program(argc == 2 && strcmp(argv[1], "leader") == 0);
    self = argv[0];
    clferry = argv[1];
    subcommand = argv[2];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(to_the_group_and_to_the_launcher, finish),
        cmocka_unit_test_teardown(in_quick_succession, finish),
        cmocka_unit_test_teardown(a_program_with_a_group_of_its_own, finish),
        cmocka_unit_test_teardown(job_control, finish),
        cmocka_unit_test_teardown(from_the_terminal, finish),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
