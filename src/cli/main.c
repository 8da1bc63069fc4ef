#include "cli/command.h"

#include <clferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct command *const commands[] = {&boost_command,
                                                 &check_command,
                                                 &explain_command,
                                                 &probe_command,
                                                 &settings_command,
                                                 &trace_command,
                                                 NULL};

static const struct command tool = {
    .reader = FY_NO_READER,
    .usage = "clferry COMMAND [OPTIONS]\n"
             "clferry --help | --version\n",
    .description = "Tools for the memory that OpenCL programs share between the host and devices.\n"
                   "`clferry COMMAND --help` describes a command.\n",
    .examples = "clferry check ./app input.dat\n"
                "clferry probe --device gpu\n",
};

static const struct command *command_named(const char *name)
{
    const struct command *const *at = commands;
    while (*at && strcmp((*at)->name, name) != 0)
        at++;
    return *at;
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        command_print_help(stderr, &tool, commands);
        return EXIT_USAGE;
    }
    static char help[] = "--help";
    if (argc == 3 && strcmp(argv[1], "help") == 0 && *argv[2] != '-') {
        argv[1] = argv[2];
        argv[2] = help;
    }
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        command_print_help(stdout, &tool, commands);
        return EXIT_SUCCESS;
    }
    if (strcmp(word, "--version") == 0) {
        printf("clferry %s\n", ferry_version());
        return EXIT_SUCCESS;
    }
    /* For the build, and no part of the tool's interface. */
    if (strcmp(word, "--rows") == 0) {
        const struct command *command = argc > 2 ? command_named(argv[2]) : NULL;
        command_print_rows(command ? command : &tool, command ? NULL : commands);
        return EXIT_SUCCESS;
    }
    if (command_named(word))
        return command_named(word)->run(argc - 1, argv + 1);
    fprintf(stderr, "clferry: there is no command \"%s\"\n", word);
    command_print_help(stderr, &tool, commands);
    return EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("clferry: cannot write the output");
        return EXIT_FAILURE;
    }
    return status;
}
