#include "base/settings.h"
#include "cli/boost/summary.h"
#include "cli/command.h"
#include "cli/launcher/launcher.h"
#include "lib/transfer/config.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static bool take(enum fy_setting option, const char *value, void *summary)
{
    const char *variable = fy_settings[option].name;
    *(bool *)summary |= option == FY_BOOST_SUMMARY;
    return !variable || setenv(variable, value, 1) == 0 || cannot("set", variable);
}

static bool settings_are_valid(bool *keeps_pinned)
{
    struct fy_config config;
    if (fy_config_load(NULL, &config) != CL_SUCCESS ||
        fy_setting_switch(FY_BOOST_KEEP_PINNED, keeps_pinned) != CL_SUCCESS) {
        fprintf(stderr, "clferry: %s\n", ferry_last_error());
        return false;
    }
    if (!bo_path_is_offered(config.path))
        fprintf(stderr, "clferry: boost takes the path auto, plain, map or staged, not %s\n",
                ferry_path_name(config.path));
    return bo_path_is_offered(config.path);
}

/* Returns the file, or -1. */
static int open_tally(const char *directory)
{
    char path[PATH_MAX];
    if (!join_path(path, directory, "tally"))
        return -1;
    struct bo_tally empty = {.version = BO_TALLY_VERSION};
    int file = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file >= 0 && write(file, &empty, sizeof empty) == sizeof empty &&
        setenv(BO_TALLY_VARIABLE, path, 1) == 0)
        return file;
    cannot("write", path);
    if (file >= 0)
        close(file);
    return -1;
}

static int boost(char **command, const char *directory, bool summary, bool keeps_pinned)
{
    int tally = summary ? open_tally(directory) : -1;
    if (summary && tally < 0)
        return EXIT_USAGE;
    pid_t child;
    bool is_attached = attach_layer(directory, "libclferry-boost.so") &&
                       (!keeps_pinned || attach_preload(directory, "libclferry-frees.so"));
    int outcome = is_attached ? program_start(command, &child) : EXIT_USAGE;
    if (outcome == 0) {
        outcome = program_outcome(program_wait(child, NULL));
        if (summary)
            boost_summary_print(tally);
    }
    if (summary)
        close(tally);
    return outcome;
}

static int run(int argc, char **argv)
{
    bool summary = false;
    int status = command_parse(&boost_command, argc, argv, take, &summary);
    if (status != CONTINUE)
        return status;
    if (optind == argc)
        return command_misused(&boost_command, "there is no program to boost");
    char directory[PATH_MAX];
    program_prepare();
    bool keeps_pinned;
    if (!settings_are_valid(&keeps_pinned) || !directory_make(directory))
        return EXIT_USAGE;
    int outcome = boost(argv + optind, directory, summary, keeps_pinned);
    directory_remove(directory);
    return program_end_with(outcome);
}

const struct command boost_command = {
    .name = "boost",
    .run = run,
    .reader = FY_BOOST,
    .operand = OPERAND_PROGRAM,
    .summary = "run an OpenCL program with faster transfers",
    .usage = "clferry boost [OPTIONS] [--] PROGRAM [ARGUMENTS...]\n",
    .description = "Runs an unmodified OpenCL program, with its children, and moves its data by "
                   "the fastest way.\n"
                   "The exit status is the program's own.\n",
    .examples = "clferry boost ./app input.dat\n"
                "clferry boost --summary -- python3 train.py\n",
};
