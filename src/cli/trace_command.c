#include "base/numbers.h"
#include "cli/command.h"
#include "cli/launcher/launcher.h"
#include "cli/launcher/output.h"
#include "cli/trace/run.h"

#include <getopt.h>
#include <stdlib.h>

static bool take(enum fy_setting option, const char *value, void *pattern)
{
    if (!*value)
        fprintf(stderr, "clferry: --%s takes one FILE\n", fy_settings[option].flag);
    *(const char **)pattern = value;
    return *value;
}

static bool write_trace(struct output *output, const char *directory, struct totals *totals)
{
    if (!output_empty(output))
        return false;
    totals_open(totals);
    bool is_read = spools_convert(directory, output->file, totals);
    bool is_written = output_close(output);
    screen_print(stderr, totals, is_written ? output->path : NULL);
    totals_free(totals);
    return is_read && is_written;
}

static int trace(char **command, const char *directory, struct output *output)
{
    struct totals totals = {fy_now_ns()};
    pid_t child;
    int failure = EXIT_USAGE;
    if ((setenv(TR_DIRECTORY_VARIABLE, directory, 1) == 0 ||
         cannot("set", TR_DIRECTORY_VARIABLE)) &&
        attach_layer(directory, "libclferry-trace.so"))
        failure = program_start(command, &child);
    if (failure)
        return failure;
    int outcome = program_outcome(program_wait(child, NULL));
    totals.end_ns = fy_now_ns();
    return write_trace(output, directory, &totals) || outcome ? outcome : EXIT_FAILURE;
}

static int run(int argc, char **argv)
{
    const char *pattern = fy_settings[FY_TRACE_OUTPUT].default_text;
    int status = command_parse(&trace_command, argc, argv, take, &pattern);
    if (status != CONTINUE)
        return status;
    if (optind == argc)
        return command_misused(&trace_command, "there is no program to trace");
    static struct output output;
    char directory[PATH_MAX];
    program_prepare();
    if (!directory_make(directory))
        return EXIT_USAGE;
    int outcome =
        output_open(&output, pattern) ? trace(argv + optind, directory, &output) : EXIT_USAGE;
    output_discard(&output);
    directory_remove(directory);
    return program_end_with(outcome);
}

const struct command trace_command = {
    .name = "trace",
    .run = run,
    .reader = FY_TRACE,
    .operand = OPERAND_PROGRAM,
    .summary = "run an OpenCL program and show where its time goes",
    .usage = "clferry trace [OPTIONS] [--] PROGRAM [ARGUMENTS...]\n",
    .description =
        "Runs an unmodified OpenCL program, with its children, and writes its calls, builds, "
        "kernels\n"
        "and transfers as a trace that Perfetto opens. Then it sums them up on one screen.\n",
    .closing = "In the name of the file, %p stands for the process id.\n"
               "The exit status is the program's own, or 1 if only the trace has failed.\n",
    .examples = "clferry trace ./app input.dat\n"
                "clferry trace --output ranks.json -- mpirun -n 4 ./app\n"
                "clferry boost clferry trace ./app\n",
};
