#include "cli/check/run.h"
#include "cli/command.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { EXIT_NOTHING_CHECKED = 67 };

static bool take(enum fy_setting option, const char *value, void *run)
{
    const struct fy_setting_row *row = &fy_settings[option];
    const char **given = &((struct run *)run)->flags[option];
    if (row->argument && (!*value || *given)) {
        fprintf(stderr, "clferry: --%s takes one %s\n", row->flag, row->argument);
        return false;
    }
    *given = value;
    return true;
}

static bool load_options(struct run *run)
{
    char problems[8192];
    struct ck_text text = CK_TEXT_IN(problems);
    bool loaded = ck_options_load(run->flags, &text) &&
                  (!ck_options.suppressions ||
                   ck_suppressions_load(&run->suppressions, ck_options.suppressions, &text));
    fputs(problems, stderr);
    return loaded;
}

/* Returns an exit code, or the negated number of the signal to die by. */
static int check(struct run *run)
{
    if (!environment_prepare(run) || !outputs_open(run))
        return EXIT_USAGE;
    pid_t child;
    int failure = program_start(run->command, &child);
    if (failure)
        return failure;
    outputs_empty();
    run->wait_status = program_wait(child, &(struct listener){run->notices, notices_receive, run});
    notices_receive(run);
    int signal_number = WIFSIGNALED(run->wait_status) ? WTERMSIG(run->wait_status) : 0;
    if (signal_number && signal_number != SIGPIPE)
        fprintf(stderr, "clferry: the program was ended by signal %d (%s)\n", signal_number,
                strsignal(signal_number));
    bool complete = merge_journals(run);
    complete &= outputs_write(run);

    if (run->totals.distinct[CK_ERROR] || run->totals.unlisted[CK_ERROR])
        return CK_EXIT_ERROR_FOUND;
    if (run->wait_status != 0)
        return program_outcome(run->wait_status);
    if (!complete)
        return EXIT_FAILURE;
    return run->totals.processes > 0 ? EXIT_SUCCESS : EXIT_NOTHING_CHECKED;
}

static int parse_and_check(int argc, char **argv)
{
    static struct run run = {.notices = -1};
    int status = command_parse(&check_command, argc, argv, take, &run);
    if (status != CONTINUE)
        return status;
    if (optind == argc)
        return command_misused(&check_command, "there is no program to check");
    run.command = argv + optind;
    if (!load_options(&run))
        return EXIT_USAGE;
    program_prepare();
    status = check(&run);
    outputs_discard();
    directory_remove(run.directory);
    notices_close(&run);
    merge_free(&run);
    ck_suppressions_free(&run.suppressions);
    return program_end_with(status);
}

const struct command check_command = {
    .name = "check",
    .run = parse_and_check,
    .reader = FY_CHECK,
    .operand = OPERAND_PROGRAM,
    .summary = "run an OpenCL program and name the lines that misuse memory",
    .usage = "clferry check [OPTIONS] [--] PROGRAM [ARGUMENTS...]\n",
    .description =
        "Runs an unmodified OpenCL program, with its children, and names the lines that break\n"
        "OpenCL's rules for memory. Build it with -g to get source lines.\n",
    .closing =
        "In the name of a file to write, %p stands for the process id.\n"
        "The exit status is 66 after an error, else 67 if the program succeeded but made no\n"
        "OpenCL call that was seen, else the program's own.\n",
    .examples = "clferry check ./app input.dat\n"
                "clferry check --json report.json -- mpirun -n 4 ./app\n"
                "clferry check --on-error trap gdb --args ./app\n",
};
