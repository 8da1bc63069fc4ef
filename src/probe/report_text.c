#include "base/numbers.h"
#include "probe/advice.h"
#include "probe/report.h"

#include <string.h>

enum { BAR_WIDTH = 24 };

void report_capabilities(FILE *out, const struct device *device)
{
    static const struct {
        cl_device_svm_capabilities bit;
        const char *name;
    } svm[] = {
        {CL_DEVICE_SVM_COARSE_GRAIN_BUFFER, "coarse-grain buffers"},
        {CL_DEVICE_SVM_FINE_GRAIN_BUFFER, "fine-grain buffers"},
        {CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, "system memory"},
        {CL_DEVICE_SVM_ATOMICS, "atomics"},
    };
    fprintf(out, "Device %u: %s (%s)\n", device->index, device->name, device_type_name(device));
    fprintf(out, "  Driver   %s %s, %s\n", device->platform_name, device->driver_version,
            device->version);
    fprintf(out, "  Memory   %.1f GiB, buffers up to %.1f GiB, reported as %s\n",
            (double)device->global_bytes / FY_GIB, (double)device->max_buffer_bytes / FY_GIB,
            device->host_unified ? "shared with the host" : "its own");
    const char *separator = "";
    fputs("  SVM      ", out);
    for (size_t i = 0; i < FY_COUNT(svm); i++) {
        if (device->svm & svm[i].bit) {
            fprintf(out, "%s%s", separator, svm[i].name);
            separator = ", ";
        }
    }
    fputs(*separator ? "\n" : "none\n", out);
}

static bool was_measured(const struct survey *survey, enum method_id id)
{
    return survey_gb_per_s(survey, id, 0, FY_WRITE) > 0;
}

/* Zero-copy is left out, since it may move nothing and would flatten every other bar. */
static double bar_scale(const struct survey *survey, enum fy_direction direction)
{
    double fastest = 0;
    for (enum method_id id = 0; id < METHOD_COUNT; id++) {
        double speed = survey_gb_per_s(survey, id, survey->size_count - 1, direction);
        if (id != METHOD_ZERO_COPY && speed > fastest)
            fastest = speed;
    }
    return fastest;
}

static void print_speed(FILE *out, double speed)
{
    if (speed > 0)
        fprintf(out, "%9.*f", speed < 1 ? 2 : (speed < 1000), speed);
    else
        fprintf(out, "%9s", "-");
}

/* Returns its width. */
static int print_bar(FILE *out, double share)
{
    size_t length = fy_max((size_t)(share * BAR_WIDTH + 0.5), 1);
    for (size_t i = 0; i < fy_min(length, BAR_WIDTH); i++)
        fputc('#', out);
    fputs(length > BAR_WIDTH ? ">" : "", out);
    return (int)fy_min(length, BAR_WIDTH + 1);
}

static void print_row(FILE *out, const struct survey *survey, enum method_id id,
                      enum fy_direction direction)
{
    fprintf(out, "  %-15s", methods[id].name);
    double speed = 0;
    for (size_t size = 0; size < survey->size_count; size++) {
        speed = survey_gb_per_s(survey, id, size, direction);
        print_speed(out, speed);
    }
    double scale = bar_scale(survey, direction);
    if (speed > 0 && scale > 0) {
        const struct cell *cell = &survey->cells[id][survey->size_count - 1][direction];
        fprintf(out, "%8.1f  ", cell->timing.cpu_seconds * 1e3);
        print_bar(out, speed / scale);
        if (id == METHOD_TUNED)
            fprintf(out, " (%s)", ferry_path_name(cell->path));
    }
    fputc('\n', out);
}

static void print_table(FILE *out, const struct survey *survey, enum fy_direction direction)
{
    fprintf(out, "\n  %-15s", direction == FY_WRITE ? "Write, GB/s" : "Read, GB/s");
    for (size_t size = 0; size < survey->size_count; size++)
        fprintf(out, "%9s", size_text(survey_bytes[size]).text);
    fprintf(out, "%8s\n", "CPU ms");
    for (enum method_id id = 0; id < METHOD_COUNT; id++) {
        if (was_measured(survey, id))
            print_row(out, survey, id, direction);
    }
}

/* Both directions, at the largest size. */
static void print_brief_table(FILE *out, const struct survey *survey)
{
    size_t size = survey->size_count - 1;
    fprintf(out, "\n  GB/s at %-7s%9s%*s%9s\n", size_text(survey_bytes[size]).text, "write",
            BAR_WIDTH + 2, "", "read");
    for (enum method_id id = 0; id < METHOD_COUNT; id++) {
        if (!was_measured(survey, id))
            continue;
        fprintf(out, "  %-15s", methods[id].name);
        for (enum fy_direction direction = 0; direction < FY_DIRECTIONS; direction++) {
            double speed = survey_gb_per_s(survey, id, size, direction);
            double scale = bar_scale(survey, direction);
            print_speed(out, speed);
            fputc(' ', out);
            int width = speed > 0 && scale > 0 ? print_bar(out, speed / scale) : 0;
            fprintf(out, "%*s", direction == FY_WRITE ? BAR_WIDTH + 1 - width : 0, "");
        }
        fputc('\n', out);
    }
}

static void print_notes(FILE *out, const struct survey *survey)
{
    fprintf(out, "\n  CPU time and bars are for one transfer of %s. Tuning took %.0f ms.\n",
            size_text(survey_bytes[survey->size_count - 1]).text, survey->tuning_seconds * 1e3);
    if (survey->size_count < SURVEY_SIZES)
        fputs("  Larger sizes did not fit the device or the time allowed (--seconds).\n", out);
    for (enum method_id id = 0; id < METHOD_COUNT; id++) {
        if (was_measured(survey, id))
            fprintf(out, "  %-15s%s\n", methods[id].name, methods[id].description);
    }
}

void report_transfers(FILE *out, const struct survey *survey, bool verbose)
{
    if (survey->size_count == 0) {
        fprintf(out, "\n  Not measured: %s\n", survey->failure.message);
        return;
    }
    if (verbose) {
        print_table(out, survey, FY_WRITE);
        print_table(out, survey, FY_READ);
        print_notes(out, survey);
    } else {
        print_brief_table(out, survey);
    }
    for (enum method_id id = 0; id < METHOD_COUNT; id++) {
        if (survey->problems[id].status != CL_SUCCESS)
            fprintf(out, "  %-15sfailed: %s\n", methods[id].name, survey->problems[id].message);
    }

    fputs("\n  Recommendation\n", out);
    struct advice advice = advise(survey);
    char *rest = advice.text;
    for (const char *line; (line = strsep(&rest, "\n"));)
        fprintf(out, "  - %s\n", line);
}
