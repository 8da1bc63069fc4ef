/* The JSON report, which docs/reports.md describes. */
#include "check/catalogue/catalogue.h"
#include "check/report/render.h"
#include "cli/check/run.h"

#include <sys/wait.h>

enum { REPORT_VERSION = 1 };

void json_set_text(json_t *object, const char *key, const char *text)
{
    if (*text)
        json_object_set_new(object, key, json_string(text));
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static json_t *place_json(const struct ck_place *place)
{
    json_t *object = json_object();
    json_set_text(object, "function", place->function);
    json_set_text(object, "file", place->file);
    if (place->line)
        set_count(object, "line", place->line);
    json_set_text(object, "source", place->source);
    json_set_text(object, "module", place->module);
    if (place->offset)
        set_count(object, "offset", place->offset);
    return object;
}

static json_t *site_json(const struct ck_record_site *site)
{
    json_t *stack = json_array();
    for (unsigned i = 0; i < site->count; i++)
        json_array_append_new(stack, place_json(&site->places[i]));
    json_t *object = json_pack("{s:s}", "role", site->role);
    json_set_text(object, "detail", site->detail);
    json_object_set_new(object, "stack", stack);
    return object;
}

static json_t *finding_json(const struct ck_record *record, uint64_t count)
{
    static char fix[CK_RENDERED_BYTES];
    struct ck_text text = CK_TEXT_IN(fix);
    ck_render_fix(&text, record);
    json_t *kernels = json_array();
    for (size_t i = 0; i < 2; i++) {
        if (*record->kernels[i])
            json_array_append_new(kernels, json_string(record->kernels[i]));
    }
    json_t *sites = json_array();
    for (unsigned i = 0; i < record->site_count; i++)
        json_array_append_new(sites, site_json(&record->sites[i]));
    return json_pack("{s:s, s:s, s:I, s:s, s:s, s:o, s:o}", "rule", ck_catalogue[record->rule].id,
                     "severity", ck_severity_names[record->severity], "count", (json_int_t)count,
                     "message", record->message, "fix", fix, "kernels", kernels, "sites", sites);
}

static json_t *program_json(const struct run *run)
{
    json_t *command = json_array();
    for (char **word = run->command; *word; word++)
        json_array_append_new(command, json_string(CK_HARMLESS(*word)));
    int status = run->wait_status;
    return json_pack("{s:o, s:i}", "command", command, WIFEXITED(status) ? "exit_status" : "signal",
                     WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

void json_set_coverage(json_t *object, const struct ck_totals *totals)
{
    set_count(object, "ranges_watchable", totals->watchable);
    set_count(object, "ranges_watched", totals->watched);
    set_count(object, "launches", totals->launches);
    set_count(object, "launches_checked", totals->launches_checked);
    set_count(object, "launches_checked_in_part", totals->launches_in_part);
    set_count(object, "kernels_checked", totals->kernels_checked);
    json_t *limits = json_array();
    for (const struct ck_limit_row *limit = ck_limits; limit->id; limit++) {
        if (totals->limits & limit->bit)
            json_array_append_new(limits, json_string(limit->id));
    }
    if (totals->launches_in_part)
        json_array_append_new(limits, json_string("launches-in-part"));
    json_t *unchecked = json_object();
    for (size_t i = 0; i < CK_UNCHECKED_REASONS; i++) {
        if (!totals->kernels_unchecked[i])
            continue;
        set_count(unchecked, ck_unchecked_rows[i].id, totals->kernels_unchecked[i]);
        json_array_append_new(limits, json_string(ck_unchecked_rows[i].id));
    }
    json_object_set_new(object, "kernels_unchecked", unchecked);
    json_object_set_new(object, "limits", limits);
}

json_t *json_report(const struct run *run)
{
    const struct ck_totals *totals = &run->totals;
    json_t *report =
        json_pack("{s:i, s:o}", "version", REPORT_VERSION, "program", program_json(run));
    set_count(report, "processes_checked", totals->processes);
    set_count(report, "processes_unfollowed", totals->unfollowed);
    set_count(report, "calls_checked", totals->calls);
    set_count(report, "commands_checked", totals->commands);
    json_set_coverage(report, totals);
    set_count(report, "suppressed", totals->suppressed);
    json_t *unlisted = json_object();
    for (int severity = CK_ERROR; severity >= CK_NOTE; severity--)
        set_count(unlisted, ck_severity_names[severity], totals->unlisted[severity]);
    json_object_set_new(report, "unlisted", unlisted);
    json_t *findings = json_array();
    for (size_t i = 0; i < run->finding_count; i++)
        json_array_append_new(findings,
                              finding_json(merged_record(run, i), run->findings[i]->count));
    json_object_set_new(report, "findings", findings);
    return report;
}
