#include "cli/check/run.h"
#include "cli/commands.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum { CONTINUE = -1, EXIT_NOTHING_CHECKED = 67, FIRST_OPTION = 256 };

static const char synopsis[] = "usage: clferry check [OPTIONS] [--] PROGRAM [ARGUMENTS...]\n";

static bool is_on_by_default(const struct ck_option_row *row)
{
    return !row->argument && strcmp(row->default_text, "on") == 0;
}

static void print_help(void)
{
    printf("%s\nRuns an unmodified OpenCL program, with its children, and names the lines that "
           "break\nOpenCL's rules for memory. Build it with -g to get source lines.\n\n",
           synopsis);
    for (const struct ck_option_row *row = ck_option_rows; row < ck_option_rows + CK_OPTION_COUNT;
         row++) {
        int width = printf("  --%s %s", row->flag, row->argument ? row->argument : "");
        printf("%*s%s%s\n", 33 - width, "", row->description, is_on_by_default(row) ? ": off" : "");
    }
    puts("\nIn the name of a file to write, %p stands for the process id.\n"
         "The exit status is 66 after an error, else 67 if the program succeeded but made no\n"
         "OpenCL call that was seen, else the program's own.\n"
         "\nexamples:\n"
         "  clferry check ./app input.dat\n"
         "  clferry check --json report.json -- mpirun -n 4 ./app\n"
         "  clferry check --on-error trap gdb --args ./app");
}

/* Returns an exit code, or CONTINUE. */
static int parse_options(int argc, char **argv, struct run *run)
{
    struct option known[CK_OPTION_COUNT + 2] = {{"help", no_argument, NULL, 'h'}};
    for (int i = 0; i < CK_OPTION_COUNT; i++) {
        int kind = ck_option_rows[i].argument ? required_argument : no_argument;
        known[i + 1] = (struct option){ck_option_rows[i].flag, kind, NULL, FIRST_OPTION + i};
    }
    static char name[] = "clferry check";
    argv[0] = name;
    for (int option; (option = getopt_long(argc, argv, "+h", known, NULL)) != -1;) {
        if (option == 'h') {
            print_help();
            return EXIT_SUCCESS;
        }
        if (option < FIRST_OPTION) {
            fprintf(stderr, "%s`clferry check --help` lists the options.\n", synopsis);
            return EXIT_USAGE;
        }
        const struct ck_option_row *row = &ck_option_rows[option - FIRST_OPTION];
        const char **value = &run->flags[option - FIRST_OPTION];
        if (row->argument && (!*optarg || *value)) {
            fprintf(stderr, "clferry: --%s takes one %s\n", row->flag, row->argument);
            return EXIT_USAGE;
        }
        const char *flipped = is_on_by_default(row) ? "off" : "on";
        *value = row->argument ? optarg : flipped;
    }
    run->command = argv + optind;
    if (optind < argc)
        return CONTINUE;
    fprintf(stderr, "clferry: there is no program to check\n%s", synopsis);
    return EXIT_USAGE;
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

int check_command(int argc, char **argv)
{
    static struct run run = {.notices = -1};
    int status = parse_options(argc, argv, &run);
    if (status != CONTINUE)
        return status;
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
