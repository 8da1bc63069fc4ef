#include "base/numbers.h"
#include "cli/commands.h"

#include <clferry.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"boost", boost_command, "run an OpenCL program with faster large transfers"},
    {"check", check_command, "run an OpenCL program and name the lines that misuse memory"},
    {"explain", explain_command, "explain a rule of the checker, or list them"},
    {"probe", probe_command, "measure every way of moving data on each OpenCL device"},
    {"settings", settings_command, "list the environment variables that clferry reads"},
};

static void print_usage(FILE *out)
{
    fputs("usage: clferry COMMAND [OPTIONS]\n"
          "       clferry --help | --version\n"
          "\n"
          "Tools for the memory that OpenCL programs share between the host and devices.\n"
          "`clferry COMMAND --help` describes a command.\n"
          "\n"
          "commands:\n",
          out);
    for (size_t i = 0; i < FY_COUNT(commands); i++)
        fprintf(out, "  %-10s%s\n", commands[i].name, commands[i].summary);
    fputs("\nexamples:\n"
          "  clferry check ./app input.dat\n"
          "  clferry probe --device gpu\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    static char help[] = "--help";
    if (argc == 3 && strcmp(argv[1], "help") == 0 && *argv[2] != '-') {
        argv[1] = argv[2];
        argv[2] = help;
    }
    const char *word = argv[1];
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(word, "--version") == 0) {
        printf("clferry %s\n", ferry_version());
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < FY_COUNT(commands); i++) {
        if (strcmp(word, commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    }
    fprintf(stderr, "clferry: there is no command \"%s\"\n", word);
    print_usage(stderr);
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
