#include "cli/command.h"
#include "probe/behaviour/behaviour.h"
#include "probe/behaviour/process.h"
#include "probe/report.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_SECONDS = 3600 };

struct options {
    const char *device;
    double seconds;
    bool json, verbose;
    bool no_transfers, no_behaviour;
    struct behaviour_choices choices;
};

static const char how_to_get_a_driver[] =
    "clferry: no OpenCL device was found. Install a driver; on Debian and Ubuntu:\n"
    "  any CPU     sudo apt install pocl-opencl-icd\n"
    "  NVIDIA GPU  NVIDIA's driver, with its OpenCL part (Debian: nvidia-opencl-icd)\n"
    "  Intel GPU   sudo apt install intel-opencl-icd\n"
    "  AMD GPU     ROCm, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi\n"
    "If one is installed, check /etc/OpenCL/vendors and the variable OCL_ICD_VENDORS.\n";

static bool parse_seconds(enum fy_setting option, const char *text, double *seconds)
{
    char *rest;
    *seconds = strtod(text, &rest);
    if (!*rest && *seconds > 0 && *seconds <= MOST_SECONDS)
        return true;
    fprintf(stderr, "clferry: --%s is \"%s\"; expected a number above 0, up to %d\n",
            fy_settings[option].flag, text, MOST_SECONDS);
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

static bool parse_experiment(const char *name, struct behaviour_choices *choices)
{
    const struct experiment *experiment = experiment_named(name);
    if (experiment) {
        choices->named[experiment - experiments] = choices->only_named = true;
        return true;
    }
    fprintf(stderr, "clferry: there is no experiment \"%s\". The experiments are:\n", name);
    for (size_t i = 0; i < EXPERIMENT_COUNT; i++)
        fprintf(stderr, "  %-22s%s\n", experiments[i].name, experiments[i].question);
    return false;
}

static bool take(enum fy_setting option, const char *value, void *context)
{
    struct options *options = context;
    switch (option) {
    case FY_PROBE_DEVICE:
        options->device = value;
        return true;
    case FY_PROBE_JSON:
        options->json = true;
        return true;
    case FY_PROBE_VERBOSE:
        options->verbose = true;
        return true;
    case FY_PROBE_SECONDS:
        return parse_seconds(option, value, &options->seconds);
    case FY_PROBE_EXPERIMENT:
        return parse_experiment(value, &options->choices);
    case FY_PROBE_ONLY:
        return parse_part(value, options);
    case FY_PROBE_OUTSIDE_SPEC:
        options->choices.outside_spec = true;
        return true;
    case FY_PROBE_TIME_LIMIT:
        return parse_seconds(option, value, &options->choices.limit_seconds);
    default:
        return false;
    }
}

/* Returns an exit code, or CONTINUE. */
static int parse_options(int argc, char **argv, struct options *options)
{
    for (enum fy_setting option = 0; option < FY_ROW_COUNT; option++) {
        if (fy_settings[option].reader == FY_PROBE && fy_settings[option].default_text)
            take(option, fy_settings[option].default_text, options);
    }
    int status = command_parse(&probe_command, argc, argv, take, options);
    if (status != CONTINUE)
        return status;
    if (options->no_behaviour && (options->choices.only_named || options->choices.outside_spec)) {
        fputs("clferry: --only transfers leaves out the experiments that are asked for\n", stderr);
        return EXIT_USAGE;
    }
    options->no_transfers |= options->choices.only_named;
    options->verbose |= options->choices.only_named;
    if (optind == argc)
        return CONTINUE;
    fprintf(stderr, "clferry: unexpected argument \"%s\"\n", argv[optind]);
    return command_misused(&probe_command, NULL);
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

static void print_line(const json_t *row)
{
    report_behaviour_line(stdout, row);
    fflush(stdout);
}

/* What an experiment finds, a crash included, is no failure of the probe. */
static bool probe_behaviour(const struct options *options, struct device_report *report)
{
    struct behaviour_choices choices = options->choices;
    if (options->json) {
        choices.on_start = show_progress;
    } else {
        choices.on_row = options->verbose ? print_row : print_line;
        puts("\n  Behaviour");
        fflush(stdout);
    }
    report->behaviour = behaviour_run(&choices, report->device);
    if (!report->behaviour) {
        fputs("clferry: out of memory\n", stderr);
        return false;
    }
    if (!options->json)
        report_behaviour_end(stdout, report->behaviour, options->verbose);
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
            report_transfers(stdout, report->survey, options->verbose);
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
    options->choices.devices = &list;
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

static int run(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], BEHAVIOUR_CHILD_FLAG) == 0)
        return behaviour_serve(argv[2]);
    struct options options = {0};
    int status = parse_options(argc, argv, &options);
    if (status != CONTINUE)
        return status;

    options.choices.environment = environment_copy();
    if (!options.choices.environment) {
        fputs("clferry: out of memory\n", stderr);
        return EXIT_FAILURE;
    }
    status = find_and_probe(&options);
    environment_free(options.choices.environment);
    return status;
}

const struct command probe_command = {
    .name = "probe",
    .run = run,
    .reader = FY_PROBE,
    .summary = "measure every way of moving data on each OpenCL device",
    .usage = "clferry probe [OPTIONS]\n",
    .description =
        "Lists each OpenCL device, measures every way of moving data to and from it, and says "
        "which\n"
        "to use. Also refreshes the library's tuning cache. Then it tries what the driver does\n"
        "with host pointers, maps and SVM, and sets that beside what the specification promises.\n",
    .examples = "clferry probe --device nvidia\n"
                "clferry probe --json > probe.json\n"
                "clferry probe --only behaviour --outside-spec\n",
};
