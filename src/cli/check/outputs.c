#include "check/report/notes.h"
#include "check/report/render.h"
#include "cli/check/run.h"
#include "cli/launcher/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { JSON, SARIF, SUPPRESSIONS, LOG, OUTPUT_COUNT };

static const enum fy_setting options[OUTPUT_COUNT] = {
    FY_CHECK_JSON, FY_CHECK_SARIF, FY_CHECK_WRITE_SUPPRESSIONS, FY_CHECK_LOG_FILE};
static struct output outputs[OUTPUT_COUNT];
static char rendered[CK_RENDERED_BYTES];

static bool open_apart(size_t index, const char *pattern)
{
    struct output *output = &outputs[index];
    if (!output_open(output, pattern))
        return false;
    for (size_t other = 0; other < index; other++) {
        if (output_is_same(&outputs[other], output)) {
            fprintf(stderr, "clferry: --%s and --%s both name %s\n",
                    fy_settings[options[other]].flag, fy_settings[options[index]].flag,
                    CK_HARMLESS(output->path));
            return false;
        }
    }
    /* Each process writes its own log; this one only showed that it can. */
    if (index == LOG && output->has_pid)
        output_discard(output);
    return true;
}

static bool can_dump(void)
{
    const char *path = ck_options.dump_directory;
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return cannot("create", path);
    int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0)
        close(directory);
    return (directory >= 0 && access(path, W_OK | X_OK) == 0) || cannot("write into", path);
}

bool outputs_open(const struct run *run)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        const char *pattern = i == LOG ? ck_options.log_file : run->flags[options[i]];
        if (pattern && !open_apart(i, pattern))
            return false;
    }
    if (ck_options.dump_kernel && !can_dump())
        return false;
    output_empty(&outputs[LOG]);
    return true;
}

void outputs_discard(void)
{
    for (size_t i = 0; i < OUTPUT_COUNT; i++)
        output_discard(&outputs[i]);
}

void outputs_empty(void)
{
    output_empty(&outputs[JSON]);
    output_empty(&outputs[SARIF]);
}

static bool print(const struct ck_text *text, int descriptor)
{
    return ck_text_write(text, descriptor) || ck_text_write(text, STDERR_FILENO);
}

static void print_unprinted(struct run *run)
{
    int descriptor = outputs[LOG].file ? fileno(outputs[LOG].file) : STDERR_FILENO;
    struct ck_notes_shown shown = {0};
    struct ck_leaks leaks = {0};
    for (size_t i = 0; i < run->finding_count; i++) {
        if (run->findings[i]->printed)
            ck_count_note(&shown, merged_record(run, i));
    }
    for (size_t i = 0; i < run->finding_count; i++) {
        struct ck_entry *entry = run->findings[i];
        const struct ck_record *record = merged_record(run, i);
        entry->printed = entry->printed || ck_fold_leak(&leaks, record, entry->count);
        if (!entry->printed && (entry->severity != CK_NOTE || ck_wants_note(&shown, record))) {
            struct ck_text text = CK_TEXT_IN(rendered);
            ck_render_record(&text, record, ck_wants_colour(descriptor));
            entry->printed = print(&text, descriptor);
            ck_count_note(&shown, record);
        }
        ck_totals_add_entry(&run->totals, entry);
    }
    struct ck_text text = CK_TEXT_IN(rendered);
    ck_render_leaks(&text, &leaks, ck_wants_colour(descriptor));
    print(&text, descriptor);
}

static void print_closing_line(const struct run *run, int descriptor)
{
    struct ck_text text = CK_TEXT_IN(rendered);
    ck_render_closing_line(&text, &run->totals, ck_wants_colour(descriptor));
    ck_text_write(&text, descriptor);
}

static bool write_json(FILE *file, json_t *report)
{
    bool written = json_dumpf(report, file, JSON_INDENT(2)) == 0 && fputc('\n', file) != EOF;
    json_decref(report);
    return written;
}

/* Those that were in force come first, so a file can be read and extended by one run. */
static void write_suppressions(FILE *file, const struct run *run)
{
    const char *earlier = run->suppressions.text ? run->suppressions.text : CK_SUPPRESSIONS_HEAD;
    fprintf(file, "%s%s", earlier, earlier[strlen(earlier) - 1] == '\n' ? "" : "\n");
    json_t *written = json_object();
    for (size_t i = 0; i < run->finding_count; i++) {
        const struct ck_record *record = merged_record(run, i);
        struct ck_text block = CK_TEXT_IN(rendered);
        ck_suppression_for(&block, record, run->findings[i]->kernels != 0);
        if (json_object_get(written, block.bytes))
            continue;
        json_object_set_new(written, block.bytes, json_true());
        fprintf(file, "\n# %s: %s\n%s", ck_severity_names[record->severity], record->message,
                block.bytes);
    }
    json_decref(written);
}

static bool write_output(size_t index, const struct run *run)
{
    FILE *file = outputs[index].file;
    bool written = true;
    if (index == JSON || index == SARIF) {
        written = write_json(file, index == JSON ? json_report(run) : sarif_report(run));
    } else if (index == SUPPRESSIONS) {
        output_empty(&outputs[index]);
        write_suppressions(file, run);
    } else {
        print_closing_line(run, fileno(file));
    }
    return output_close(&outputs[index]) && (written || cannot("write", outputs[index].path));
}

bool outputs_write(struct run *run)
{
    print_unprinted(run);
    bool written = true;
    for (size_t i = 0; i < OUTPUT_COUNT; i++) {
        if (outputs[i].file)
            written &= write_output(i, run);
    }
    print_closing_line(run, STDERR_FILENO);
    return written;
}
