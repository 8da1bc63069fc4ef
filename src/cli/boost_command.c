#include "base/numbers.h"
#include "boost/tally.h"
#include "cli/command.h"
#include "cli/launcher/launcher.h"
#include "lib/transfer/config.h"

#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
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

static bool settings_are_valid(void)
{
    struct fy_config config;
    if (fy_config_load(NULL, &config) != CL_SUCCESS) {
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

static void print_summary(int file)
{
    static const char *const outcomes[BO_OUTCOMES] = {
        [BO_STAGED] = "staged",
        [BO_MAPPED] = "map",
        [BO_TOO_FEW] = "plain: too little moved so far to repay setting up",
        [BO_NO_GAIN] = "plain: no other path is known to be faster",
        [BO_PINNED] = "plain: the memory is pinned or mapped already",
        [BO_OVERLAPS] = "plain: the program works while it runs",
        [BO_BUSY] = "plain: other commands were under way",
        [BO_HAZARD] = "plain: a user event or callback was outstanding",
        [BO_UNSUPPORTED] = "plain: only the driver can judge the arguments",
        [BO_FAILED] = "plain: the faster path was not to be had",
    };
    struct bo_tally tally;
    if (pread(file, &tally, sizeof tally, 0) != sizeof tally || tally.processes == 0) {
        fputs("clferry boost: no OpenCL call was seen\n", stderr);
        return;
    }
    uint64_t all = 0;
    for (size_t i = 0; i < BO_OUTCOMES; i++)
        all += tally.transfers[i];
    fprintf(stderr, "clferry boost: %" PRIu64 " large transfer%s\n", all, all == 1 ? "" : "s");
    for (size_t i = 0; i < BO_OUTCOMES; i++) {
        if (tally.transfers[i])
            fprintf(stderr, "  %8" PRIu64 " %12.1f MiB  %s\n", (uint64_t)tally.transfers[i],
                    (double)tally.bytes[i] / FY_MIB, outcomes[i]);
    }
    double net_ms = (double)(tally.saved_ns - tally.set_up_ns) / FY_NS_PER_MS;
    if (!tally.saved_ns && tally.set_up_ns)
        fprintf(stderr, "clferry boost: the gain was not timed; setting up took %.0f ms\n",
                (double)tally.set_up_ns / FY_NS_PER_MS);
    else if (tally.saved_ns)
        fprintf(stderr, "clferry boost: about %.0f ms %s, counting %.0f ms of setting up\n",
                net_ms < 0 ? -net_ms : net_ms, net_ms < 0 ? "lost" : "saved",
                (double)tally.set_up_ns / FY_NS_PER_MS);
}

static int boost(char **command, const char *directory, bool summary)
{
    int tally = summary ? open_tally(directory) : -1;
    if (summary && tally < 0)
        return EXIT_USAGE;
    pid_t child;
    int outcome = attach_layer(directory, "libclferry-boost.so") ? program_start(command, &child)
                                                                 : EXIT_USAGE;
    if (outcome == 0) {
        outcome = program_outcome(program_wait(child, NULL));
        if (summary)
            print_summary(tally);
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
    if (!settings_are_valid() || !directory_make(directory))
        return EXIT_USAGE;
    int outcome = boost(argv + optind, directory, summary);
    directory_remove(directory);
    return program_end_with(outcome);
}

const struct command boost_command = {
    .name = "boost",
    .run = run,
    .reader = FY_BOOST,
    .operand = OPERAND_PROGRAM,
    .summary = "run an OpenCL program with faster large transfers",
    .usage = "clferry boost [OPTIONS] [--] PROGRAM [ARGUMENTS...]\n",
    .description = "Runs an unmodified OpenCL program, with its children, and sends its large "
                   "reads and writes\n"
                   "by the fastest path. The exit status is the program's own.\n",
    .examples = "clferry boost ./app input.dat\n"
                "clferry boost --summary -- python3 train.py\n",
};
