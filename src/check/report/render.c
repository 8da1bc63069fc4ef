#include "check/report/render.h"

#include "base/numbers.h"
#include "check/catalogue/catalogue.h"
#include "check/report/options.h"

#include <inttypes.h>
#include <string.h>

enum { WIDEST_FUNCTION = 60, WIDEST_SOURCE = 200, PLACE_BYTES = 400 };

#define BOLD "\033[1m"
#define FAINT "\033[2m"
#define GREEN "\033[1;32m"
#define PLAIN "\033[0m"

static const char *const severity_colours[] = {"\033[1;36m", "\033[1;35m", "\033[1;31m"};

const struct ck_limit_row ck_limits[] = {
    {CK_WATCHING_DISABLED, "watching-disabled", "host accesses not watched (turned off)"},
    {CK_NO_SHIM, "no-shim",
     "host accesses, frees and sizes not seen (the shim is not preloaded, as `clferry check` "
     "does)"},
    {CK_HEAP_UNSEEN, "heap-unseen",
     "frees and heap sizes not seen (the program has its own malloc)"},
    {CK_WATCHPOINTS_REFUSED, "watchpoints-refused",
     "loads from small and stack memory not seen (watchpoints are refused or turned off)"},
    {CK_UNDER_DEBUGGER, "under-debugger", "page guards and watchpoints off (under a debugger)"},
    {CK_ORDER_INCOMPLETE, "order-incomplete",
     "ordering only partly known (an extension that enqueues or waits is not modelled)"},
    {CK_ARGUMENTS_INCOMPLETE, "arguments-incomplete",
     "kernel arguments only partly known (an extension that sets them is not modelled)"},
    {CK_HISTORY_DROPPED, "history-dropped", "old commands dropped (too many were pending)"},
    {CK_GUARDS_UNSAFE, "guards-unsafe",
     "host memory watched with watchpoints and copies only (page guards are not known to be safe "
     "on this driver)"},
    {CK_PROCESSES_UNFOLLOWED, "processes-unfollowed",
     "not followed (started without the checker's variables or libraries, or its record is lost)"},
    {0},
};

const struct ck_unchecked_row ck_unchecked_rows[CK_UNCHECKED_REASONS] = {
    [CK_UNCHECKED_BY_OPTION] = {"kernels-disabled", "left out by --kernels or --no-watch"},
    [CK_UNCHECKED_NO_SOURCE] = {"kernels-no-source",
                                "no source; for a cached binary, see --rebuild"},
    [CK_UNCHECKED_NOT_UNDERSTOOD] = {"kernels-not-understood", "the source is not understood"},
    [CK_UNCHECKED_SHARES_VARIABLES] = {"kernels-share-variables",
                                       "program-scope variables are used"},
    [CK_UNCHECKED_COMPILER] = {"kernels-compiler-refused",
                               "the driver's compiler cannot build the checks"},
    [CK_UNCHECKED_SLOW_BUILD] = {"kernels-slow-build", "the checks took too long to build"},
    [CK_UNCHECKED_LAUNCH_REFUSED] = {"kernels-launch-refused",
                                     "the driver refused the launch with checks"},
    [CK_UNCHECKED_ARGUMENTS] = {"kernels-arguments-unknown", "an argument cannot be passed on"},
    [CK_UNCHECKED_RECORDED] = {"kernels-recorded",
                               "recorded as a mutable command, or for another queue"},
    [CK_UNCHECKED_BUSY] =
        {"kernels-device-busy",
         "another kernel may have been waiting for the host, or descriptors had run out"},
    [CK_UNCHECKED_UNFINISHED] = {"kernels-unfinished", "not seen to finish"},
};

static const char *paint(bool colour, const char *code)
{
    return colour ? code : "";
}

void ck_render_location(struct ck_text *text, const struct ck_place *place)
{
    if (!place)
        ck_text_print(text, "an unknown place");
    else if (place->line)
        ck_text_print(text, "%s:%" PRIu64, *place->file ? basename(place->file) : "<source>",
                      place->line);
    else if (*place->module)
        ck_text_print(text, "%s+0x%" PRIx64, basename(place->module), place->offset);
    else
        ck_text_print(text, "generated code");
}

/* A C++ name that is too long loses the insides of its brackets. */
static void add_function(struct ck_text *text, const char *name)
{
    char buffer[PLACE_BYTES];
    struct ck_text shortened = CK_TEXT_IN(buffer);
    bool is_long = strlen(name) > WIDEST_FUNCTION;
    int depth = 0;
    for (const char *next = name; *next; next++) {
        depth -= is_long && depth > 0 && (*next == '>' || *next == ')');
        if (depth == 0)
            ck_text_add(&shortened, next, 1);
        depth += is_long && (*next == '<' || *next == '(');
    }
    ck_text_add_harmless(text, buffer, (size_t)2 * WIDEST_FUNCTION);
}

static void add_place(struct ck_text *text, const struct ck_place *place)
{
    if (place && *place->function) {
        add_function(text, place->function);
        ck_text_print(text, "  ");
    }
    ck_render_location(text, place);
}

static void add_source(struct ck_text *text, const struct ck_place *place, int indent)
{
    const char *source = place->source + strspn(place->source, " ");
    if (!*source)
        return;
    ck_text_print(text, "%*s", indent, "");
    ck_text_add_harmless(text, source, WIDEST_SOURCE);
    ck_text_print(text, "\n");
}

static void add_frame(struct ck_text *text, const char *word, const struct ck_place *place,
                      int indent, bool colour)
{
    ck_text_print(text, "%*s%s%s ", indent, "", paint(colour, FAINT), word);
    add_place(text, place);
    ck_text_print(text, "%s\n", paint(colour, PLAIN));
}

static void add_callers(struct ck_text *text, const struct ck_record_site *site, int indent,
                        bool colour)
{
    const struct ck_place *shown = ck_culprit(site);
    const struct ck_place *end = site->places + site->count;
    bool is_whole = ck_options.stack_depth == CK_WHOLE_STACKS;
    for (const struct ck_place *place = site->places; is_whole && place < shown; place++)
        add_frame(text, "in", place, indent, colour);
    unsigned count = 1;
    for (const struct ck_place *place = shown + 1; place < end && count < ck_options.stack_depth;
         place++) {
        if (strcmp(shown->function, "main") == 0)
            break;
        if (!is_whole && (!ck_place_is_own(place) || (shown->line && !place->line)))
            continue;
        add_frame(text, "from", place, indent, colour);
        shown = place;
        count++;
    }
}

static void add_site(struct ck_text *text, const struct ck_record_site *site, int role_width,
                     size_t place_width, bool colour)
{
    const struct ck_place *place = ck_culprit(site);
    char buffer[PLACE_BYTES];
    struct ck_text words = CK_TEXT_IN(buffer);
    add_place(&words, place);
    ck_text_print(text, "  %-*s   %s%s%s", role_width, site->role, paint(colour, BOLD), buffer,
                  paint(colour, PLAIN));
    bool has_callee = place && place > site->places;
    if (*site->detail || has_callee)
        ck_text_print(text, "%*s   %s", (int)(place_width - words.size), "", site->detail);
    if (has_callee) {
        ck_text_print(text, "%s(in ", *site->detail ? " " : "");
        if (*place[-1].function)
            add_function(text, place[-1].function);
        else
            ck_render_location(text, place - 1);
        ck_text_print(text, ")");
    }
    ck_text_print(text, "\n");
    if (!place)
        return;
    add_source(text, place, role_width + 7);
    add_callers(text, site, role_width + 7, colour);
}

void ck_render_fix(struct ck_text *text, const struct ck_record *record)
{
    for (const char *next = record->fix; *next; next++) {
        if (next[0] != '@' || next[1] < '0' || next[1] >= '0' + CK_MAX_SITES) {
            ck_text_add(text, next, 1);
            continue;
        }
        unsigned index = (unsigned)(*++next - '0');
        const struct ck_place *place = NULL;
        for (unsigned i = 0; i < record->site_count; i++) {
            if (record->sites[i].index == index)
                place = ck_culprit(&record->sites[i]);
        }
        ck_render_location(text, place);
    }
    const char *remedy = ck_library_remedy(&ck_catalogue[record->rule]);
    if (remedy && *record->fix)
        ck_text_print(text, ". With libclferry, %s", remedy);
}

void ck_render_heading(struct ck_text *text, enum ck_rule rule, enum ck_severity severity,
                       bool colour)
{
    ck_text_print(text, "%s%s[%s]%s: ", paint(colour, severity_colours[severity]),
                  ck_severity_names[severity], ck_catalogue[rule].id, paint(colour, PLAIN));
}

void ck_render_record(struct ck_text *text, const struct ck_record *record, bool colour)
{
    ck_render_heading(text, record->rule, record->severity, colour);
    ck_text_print(text, "%s\n", record->message);
    size_t role_width = 0;
    size_t place_width = 0;
    for (unsigned i = 0; i < record->site_count; i++) {
        char buffer[PLACE_BYTES];
        struct ck_text words = CK_TEXT_IN(buffer);
        add_place(&words, ck_culprit(&record->sites[i]));
        place_width = fy_max(place_width, words.size);
        role_width = fy_max(role_width, strlen(record->sites[i].role));
    }
    for (unsigned i = 0; i < record->site_count; i++)
        add_site(text, &record->sites[i], (int)role_width, place_width, colour);
    if (*record->fix) {
        ck_text_print(text, "  %sfix:%s ", paint(colour, GREEN), paint(colour, PLAIN));
        ck_render_fix(text, record);
        ck_text_print(text, "\n");
    }
}

static void add_count(struct ck_text *text, uint64_t count, const char *noun, const char *plural)
{
    ck_text_print(text, "%" PRIu64 " %s%s", count, noun, count == 1 ? "" : plural);
}

static void add_findings(struct ck_text *text, const struct ck_totals *totals, bool colour)
{
    for (int severity = CK_ERROR; severity >= CK_NOTE; severity--) {
        uint64_t count = totals->distinct[severity];
        ck_text_print(text, "%s%s", severity == CK_ERROR ? ": " : ", ",
                      paint(colour && count, severity_colours[severity]));
        add_count(text, count, ck_severity_names[severity], "s");
        ck_text_print(text, "%s", paint(colour && count, PLAIN));
        if (totals->seen[severity] > count)
            ck_text_print(text, " (seen %" PRIu64 " times)", totals->seen[severity]);
    }
    if (totals->suppressed)
        ck_text_print(text, ", %" PRIu64 " suppressed", totals->suppressed);
    for (int severity = CK_ERROR; severity >= CK_NOTE; severity--) {
        if (!totals->unlisted[severity])
            continue;
        ck_text_print(text, "; no room to list ");
        add_count(text, totals->unlisted[severity], ck_severity_names[severity], "s");
    }
    if (totals->hidden_notes) {
        ck_text_print(text, "; ");
        add_count(text, totals->hidden_notes, "note", "s");
        ck_text_print(text, " not shown (see --notes)");
    }
}

static void add_kernels(struct ck_text *text, const struct ck_totals *totals)
{
    if (totals->launches) {
        ck_text_print(text, "; checked inside %" PRIu64 " of ", totals->launches_checked);
        add_count(text, totals->launches, "launch", "es");
    }
    if (totals->launches_in_part)
        ck_text_print(text, ", %" PRIu64 " of them not wholly for races, barriers and unset values",
                      totals->launches_in_part);
    for (size_t i = 0; i < CK_UNCHECKED_REASONS; i++) {
        if (!totals->kernels_unchecked[i])
            continue;
        ck_text_print(text, "; ");
        add_count(text, totals->kernels_unchecked[i], "kernel", "s");
        ck_text_print(text, " not checked inside (%s)", ck_unchecked_rows[i].cause);
    }
}

static void add_limits(struct ck_text *text, const struct ck_totals *totals)
{
    for (const struct ck_limit_row *limit = ck_limits; limit->id; limit++) {
        if (!(totals->limits & limit->bit))
            continue;
        ck_text_print(text, "; ");
        if (limit->bit == CK_PROCESSES_UNFOLLOWED) {
            add_count(text, totals->unfollowed, "process", "es");
            ck_text_print(text, " ");
        }
        ck_text_print(text, "%s", limit->sentence);
    }
    ck_text_print(text, "\n");
}

void ck_render_closing_line(struct ck_text *text, const struct ck_totals *totals, bool colour)
{
    ck_text_print(text, "%sclferry:%s ", paint(colour, BOLD), paint(colour, PLAIN));
    if (totals->processes == 0) {
        ck_text_print(text, "no OpenCL call was seen, so nothing was checked. Either the program "
                            "made none, or it is static or set-uid, links a driver directly, "
                            "clears its environment, or calls OpenCL on another machine");
        add_limits(text, totals);
        return;
    }
    ck_text_print(text, "checked ");
    add_count(text, totals->calls, "call", "s");
    ck_text_print(text, " and ");
    add_count(text, totals->commands, "command", "s");
    ck_text_print(text, " in ");
    add_count(text, totals->processes, "process", "es");
    add_findings(text, totals, colour);
    if (totals->watchable) {
        ck_text_print(text, "; watched %" PRIu64 " of ", totals->watched);
        add_count(text, totals->watchable, "host range", "s");
        ck_text_print(text, " (%" PRIu64 "%%)", totals->watched * 100 / totals->watchable);
    }
    add_kernels(text, totals);
    add_limits(text, totals);
}
