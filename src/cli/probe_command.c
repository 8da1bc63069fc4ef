#include "cli/commands.h"
#include "probe/behaviour/behaviour.h"
#include "probe/behaviour/process.h"
#include "probe/report.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CONTINUE = -1, DEFAULT_SECONDS = 10, DEFAULT_LIMIT_SECONDS = 30, MOST_SECONDS = 3600 };
enum { OPTION_ONLY = 256, OPTION_OUTSIDE_SPEC, OPTION_TIME_LIMIT };

struct options {
    const char *device;
    double seconds;
    bool json;
    bool no_transfers, no_behaviour;
    struct behaviour_plan plan;
};

static const char usage[] =
    "usage: clferry probe [--device WHICH] [--json] [--seconds N] [--only PART]\n"
    "                     [--outside-spec] [--experiment NAME]... [--time-limit N]\n"
    "\n"
    "Lists each OpenCL device, measures every way of moving data to and from it, and says which\n"
    "to use. Also refreshes the library's tuning cache. Then it tries what the driver does\n"
    "with host pointers, maps and SVM, and sets that beside what the specification promises.\n"
    "\n"
    "  -d, --device WHICH     an index, part of a device's or platform's name, gpu or cpu\n"
    "  -j, --json             print JSON instead of tables\n"
    "  -s, --seconds N        time to aim for on each device's transfers (default 10)\n"
    "      --only transfers|behaviour\n"
    "                         leave out the other part\n"
    "      --outside-spec     also run the experiments that break the specification's rules\n"
    "  -e, --experiment NAME  run just this experiment, even if it breaks them; may be repeated\n"
    "      --time-limit N     seconds after which an experiment is killed (default 30)\n"
    "\n"
    "examples:\n"
    "  clferry probe --device nvidia\n"
    "  clferry probe --json > probe.json\n"
    "  clferry probe --only behaviour --outside-spec\n";

static const char how_to_get_a_driver[] =
    "clferry: no OpenCL device was found. Install a driver; on Debian and Ubuntu:\n"
    "  any CPU     sudo apt install pocl-opencl-icd\n"
    "  NVIDIA GPU  NVIDIA's driver, with its OpenCL part (Debian: nvidia-opencl-icd)\n"
    "  Intel GPU   sudo apt install intel-opencl-icd\n"
    "  AMD GPU     ROCm, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi\n"
    "If one is installed, check /etc/OpenCL/vendors and the variable OCL_ICD_VENDORS.\n";

static bool parse_seconds(const char *flag, const char *text, double *seconds)
{
    char *rest;
    *seconds = strtod(text, &rest);
    if (!*rest && *seconds > 0 && *seconds <= MOST_SECONDS)
        return true;
    fprintf(stderr, "clferry: %s is \"%s\"; expected a number above 0, up to %d\n", flag, text,
            MOST_SECONDS);
    return false;
}

static bool parse_part(const char *part, struct options *options)
{
    options->no_behaviour = strcmp(part, "transfers") == 0;
    options->no_transfers = strcmp(part, "behaviour") == 0 || strcmp(part, "behavior") == 0;
    if (options->no_behaviour || options->no_transfers)
        return true;
    fprintf(stderr, "clferry: --only is \"%s\"; expected transfers or behaviour\n", part);
    return false;
}

static bool parse_experiment(const char *name, struct behaviour_plan *plan)
{
    const struct experiment *experiment = experiment_named(name);
    if (experiment) {
        plan->named[experiment - experiments] = plan->only_named = true;
        return true;
    }
    fprintf(stderr, "clferry: there is no experiment \"%s\". The experiments are:\n", name);
    for (size_t i = 0; i < EXPERIMENT_COUNT; i++)
        fprintf(stderr, "  %-22s%s\n", experiments[i].name, experiments[i].question);
    return false;
}

static bool apply_option(int option, struct options *options)
{
    switch (option) {
    case 'd':
        options->device = optarg;
        return true;
    case 'j':
        options->json = true;
        return true;
    case 's':
        return parse_seconds("--seconds", optarg, &options->seconds);
    case 'e':
        return parse_experiment(optarg, &options->plan);
    case OPTION_ONLY:
        return parse_part(optarg, options);
    case OPTION_OUTSIDE_SPEC:
        options->plan.outside_spec = true;
        return true;
    case OPTION_TIME_LIMIT:
        return parse_seconds("--time-limit", optarg, &options->plan.limit_seconds);
    default:
        fputs(usage, stderr);
        return false;
    }
}

/* Returns an exit code, or CONTINUE. */
static int parse_options(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {
        {"device", required_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},
        {"seconds", required_argument, NULL, 's'},
        {"only", required_argument, NULL, OPTION_ONLY},
        {"outside-spec", no_argument, NULL, OPTION_OUTSIDE_SPEC},
        {"experiment", required_argument, NULL, 'e'},
        {"time-limit", required_argument, NULL, OPTION_TIME_LIMIT},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    static char name[] = "clferry probe";
    argv[0] = name;
    for (int option; (option = getopt_long(argc, argv, "d:e:js:h", known, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (!apply_option(option, options))
            return EXIT_USAGE;
    }
    if (options->no_behaviour && (options->plan.only_named || options->plan.outside_spec)) {
        fputs("clferry: --only transfers leaves out the experiments that are asked for\n", stderr);
        return EXIT_USAGE;
    }
    options->no_transfers |= options->plan.only_named;
    if (optind == argc)
        return CONTINUE;
    fprintf(stderr, "clferry: unexpected argument \"%s\"\n%s", argv[optind], usage);
    return EXIT_USAGE;
}

/* One line that rewrites itself on a terminal; a line for each quarter in a log. */
static void show_progress(const struct device *device, const char *step, double share_done)
{
    static int last_quarter = -1;
    int quarter = (int)(share_done * 4);
    if (isatty(STDERR_FILENO)) {
        fputs("\r\033[K", stderr);
        if (step)
            fprintf(stderr, "[%3.0f%%] %.40s: %s", share_done * 100, device->name, step);
    } else if (step && quarter != last_quarter) {
        fprintf(stderr, "[%3.0f%%] %s: %s\n", share_done * 100, device->name, step);
    }
    last_quarter = step ? quarter : -1;
}

static void print_row(const json_t *row)
{
    report_behaviour_row(stdout, row);
    fflush(stdout);
}

/* What an experiment finds, a crash included, is no failure of the probe. */
static bool probe_behaviour(const struct options *options, struct device_report *report)
{
    struct behaviour_plan plan = options->plan;
    if (options->json) {
        plan.on_start = show_progress;
    } else {
        plan.on_row = print_row;
        puts("\n  Behaviour");
        fflush(stdout);
    }
    report->behaviour = behaviour_run(&plan, report->device);
    if (!report->behaviour) {
        fputs("clferry: out of memory\n", stderr);
        return false;
    }
    if (!options->json)
        report_behaviour_end(stdout, report->behaviour);
    for (size_t i = 0; i < json_array_size(report->behaviour); i++) {
        if (row_has_status(json_array_get(report->behaviour, i), "failed"))
            return false;
    }
    return true;
}

static bool probe_device(const struct options *options, struct device_report *report, bool first)
{
    static struct survey surveys[MOST_DEVICES];
    bool measured = true;
    if (!options->no_transfers) {
        struct survey *survey = &surveys[report->device->index];
        survey_run(survey, report->device, options->seconds, show_progress);
        report->survey = survey;
        measured = survey->failure.status == CL_SUCCESS;
    }
    if (!options->json) {
        fputs(first ? "" : "\n", stdout);
        report_capabilities(stdout, report->device);
        if (report->survey)
            report_transfers(stdout, report->survey);
    }
    if (!options->no_behaviour)
        measured &= probe_behaviour(options, report);
    fflush(stdout);
    return measured;
}

static int probe_devices(const struct device_list *list, const struct options *options)
{
    struct device_report reports[MOST_DEVICES] = {0};
    size_t count = 0;
    bool succeeded = true;
    for (unsigned i = 0; i < list->count; i++) {
        if (options->device && !device_matches(&list->items[i], options->device))
            continue;
        reports[count].device = &list->items[i];
        succeeded &= probe_device(options, &reports[count], count == 0);
        count++;
    }
    if (options->json && !report_json(stdout, reports, count)) {
        fputs("clferry: cannot write the report\n", stderr);
        succeeded = false;
    }
    for (size_t i = 0; i < count; i++)
        json_decref(reports[i].behaviour);
    return count > 0 && succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int find_and_probe(struct options *options)
{
    static struct device_list list;
    devices_find(&list);
    options->plan.devices = &list;
    if (list.count == 0) {
        fputs(how_to_get_a_driver, stderr);
    } else if (options->device && !devices_pick(&list, options->device)) {
        fprintf(stderr, "clferry: no device matches \"%s\". The devices are:\n", options->device);
        for (unsigned i = 0; i < list.count; i++)
            fprintf(stderr, "  %u  %s (%s)\n", i, list.items[i].name, list.items[i].platform_name);
        return EXIT_USAGE;
    }
    return probe_devices(&list, options);
}

int probe_command(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], BEHAVIOUR_CHILD_FLAG) == 0)
        return behaviour_serve(argv[2]);
    struct options options = {.seconds = DEFAULT_SECONDS,
                              .plan.limit_seconds = DEFAULT_LIMIT_SECONDS};
    int status = parse_options(argc, argv, &options);
    if (status != CONTINUE)
        return status;

    options.plan.environment = environment_copy();
    if (!options.plan.environment) {
        fputs("clferry: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    status = find_and_probe(&options);
    environment_free(options.plan.environment);
    return status;
}
