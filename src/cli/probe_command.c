#include "cli/commands.h"
#include "probe/report.h"

#include <getopt.h>
#include <stdlib.h>
#include <unistd.h>

enum { CONTINUE = -1, DEFAULT_SECONDS = 10, MOST_SECONDS = 3600 };

struct options {
    const char *device;
    double seconds;
    bool json;
};

static const char usage[] =
    "usage: clferry probe [--device WHICH] [--json] [--seconds N]\n"
    "\n"
    "Lists each OpenCL device, measures every way of moving data to and from it, and says which\n"
    "to use. Also refreshes the library's tuning cache.\n"
    "\n"
    "  -d, --device WHICH  an index, part of a device's or platform's name, gpu or cpu\n"
    "  -j, --json          print JSON instead of tables\n"
    "  -s, --seconds N     time to aim for on each device (default 10)\n"
    "\n"
    "examples:\n"
    "  clferry probe --device nvidia\n"
    "  clferry probe --json > probe.json\n";

static const char how_to_get_a_driver[] =
    "clferry: no OpenCL device was found. Install a driver; on Debian and Ubuntu:\n"
    "  any CPU     sudo apt install pocl-opencl-icd\n"
    "  NVIDIA GPU  NVIDIA's driver, with its OpenCL part (Debian: nvidia-opencl-icd)\n"
    "  Intel GPU   sudo apt install intel-opencl-icd\n"
    "  AMD GPU     ROCm, or mesa-opencl-icd with RUSTICL_ENABLE=radeonsi\n"
    "If one is installed, check /etc/OpenCL/vendors and the variable OCL_ICD_VENDORS.\n";

static bool parse_seconds(const char *text, double *seconds)
{
    char *rest;
    *seconds = strtod(text, &rest);
    if (!*rest && *seconds > 0 && *seconds <= MOST_SECONDS)
        return true;
    fprintf(stderr, "clferry: --seconds is \"%s\"; expected a number above 0, up to %d\n", text,
            MOST_SECONDS);
    return false;
}

/* Returns an exit code, or CONTINUE. */
static int parse_options(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {
        {"device", required_argument, NULL, 'd'},
        {"json", no_argument, NULL, 'j'},
        {"seconds", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    static char name[] = "clferry probe";
    argv[0] = name;
    for (int option; (option = getopt_long(argc, argv, "d:js:h", known, NULL)) != -1;) {
        switch (option) {
        case 'd':
            options->device = optarg;
            break;
        case 'j':
            options->json = true;
            break;
        case 's':
            if (!parse_seconds(optarg, &options->seconds))
                return EXIT_USAGE;
            break;
        case 'h':
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        default:
            fputs(usage, stderr);
            return EXIT_USAGE;
        }
    }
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

static int probe_devices(const struct device_list *list, const struct options *options,
                         struct survey *surveys)
{
    size_t count = 0;
    bool all_measured = true;
    for (unsigned i = 0; i < list->count; i++) {
        if (options->device && !device_matches(&list->items[i], options->device))
            continue;
        struct survey *survey = &surveys[count++];
        survey_run(survey, &list->items[i], options->seconds, show_progress);
        all_measured &= survey->failure.status == CL_SUCCESS;
        if (!options->json) {
            fputs(count > 1 ? "\n" : "", stdout);
            report_text(stdout, survey);
            fflush(stdout);
        }
    }
    if (options->json && !report_json(stdout, surveys, count)) {
        fputs("clferry: cannot write the report\n", stderr);
        return EXIT_FAILURE;
    }
    return count > 0 && all_measured ? EXIT_SUCCESS : EXIT_FAILURE;
}

int probe_command(int argc, char **argv)
{
    struct options options = {.seconds = DEFAULT_SECONDS};
    int status = parse_options(argc, argv, &options);
    if (status != CONTINUE)
        return status;

    static struct device_list list;
    static struct survey surveys[MOST_DEVICES];
    devices_find(&list);
    if (list.count == 0) {
        fputs(how_to_get_a_driver, stderr);
    } else if (options.device && !devices_pick(&list, options.device)) {
        fprintf(stderr, "clferry: no device matches \"%s\". The devices are:\n", options.device);
        for (unsigned i = 0; i < list.count; i++)
            fprintf(stderr, "  %u  %s (%s)\n", i, list.items[i].name, list.items[i].platform_name);
        return EXIT_USAGE;
    }
    return probe_devices(&list, &options, surveys);
}
