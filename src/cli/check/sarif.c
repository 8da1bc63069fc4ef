/* The report as SARIF 2.1.0. GitHub annotates a result at its first location, if that is a path
 * relative to the root of the repository. */
#include "check/catalogue/catalogue.h"
#include "check/report/render.h"
#include "cli/check/run.h"

#include <clferry.h>
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROOT_ID "%SRCROOT%"

static const char schema[] =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/* The nearest directory with a .git, or else the current one. It ends with a slash. */
static char root[PATH_MAX + sizeof "/.git"];

static void find_root(void)
{
    char current[PATH_MAX];
    if (!getcwd(current, sizeof current) || strcmp(current, "/") == 0)
        *current = '\0';
    for (size_t size = strlen(current); size > 0; size--) {
        if (current[size] && current[size] != '/')
            continue;
        snprintf(root, sizeof root, "%.*s/.git", (int)size, current);
        if (access(root, F_OK) == 0) {
            current[size] = '\0';
            break;
        }
    }
    snprintf(root, sizeof root, "%s/", current);
}

static json_t *uri_of(const char *path)
{
    char uri[3 * sizeof root + sizeof "file://"];
    struct ck_text text = CK_TEXT_IN(uri);
    ck_text_print(&text, "%s", *path == '/' ? "file://" : "");
    for (const unsigned char *next = (const unsigned char *)path; *next; next++)
        ck_text_print(&text, isalnum(*next) || strchr("/-._~", *next) ? "%c" : "%%%02X", *next);
    return json_string(uri);
}

/* GCC may name a source relative to the build directory, which is usually above the module. */
static const char *resolve(const char *path, const char *module, char real[PATH_MAX])
{
    for (size_t size = *path == '/' ? 0 : strlen(module); size-- > 0;) {
        char candidate[2 * PATH_MAX];
        if (module[size] != '/')
            continue;
        snprintf(candidate, sizeof candidate, "%.*s/%s", (int)size, module, path);
        if (realpath(candidate, real))
            return real;
    }
    if (realpath(path, real))
        return real;
    while (strncmp(path, "../", strlen("../")) == 0)
        path += strlen("../");
    return path;
}

/* The source file, or else the module. */
static json_t *artifact_of(const struct ck_place *place)
{
    char real[PATH_MAX];
    const char *path = resolve(place->line ? place->file : place->module, place->module, real);
    if (strncmp(path, root, strlen(root)) == 0)
        path += strlen(root);
    return json_pack("{s:o, s:s*}", "uri", uri_of(path), "uriBaseId",
                     *path == '/' ? NULL : ROOT_ID);
}

static bool is_under_root(const struct ck_place *place)
{
    json_t *artifact = place->line && *place->file ? artifact_of(place) : NULL;
    bool is_under = json_object_get(artifact, "uriBaseId");
    json_decref(artifact);
    return is_under;
}

/* SARIF reads braces as placeholders and [a](b) as a link. */
static json_t *literal(const char *plain)
{
    static char escaped[2 * CK_RENDERED_BYTES];
    struct ck_text text = CK_TEXT_IN(escaped);
    const char *brackets = strstr(plain, "](") ? "\\[]" : "";
    for (const char *next = plain; *next; next++) {
        if (strchr("{}", *next))
            ck_text_add(&text, next, 1);
        ck_text_print(&text, "%s%c", strchr(brackets, *next) ? "\\" : "", *next);
    }
    return json_string(escaped);
}

static json_t *message_of(const char *plain)
{
    return json_pack("{s:o}", "text", literal(plain));
}

static json_t *region_of(const struct ck_place *place)
{
    json_t *region = json_pack("{s:I}", "startLine", (json_int_t)place->line);
    if (*place->source)
        json_object_set_new(region, "snippet", json_pack("{s:s}", "text", place->source));
    return region;
}

static json_t *location_of(const struct ck_place *place)
{
    json_t *location = json_object();
    if (place->line && *place->file)
        json_object_set_new(location, "physicalLocation",
                            json_pack("{s:o, s:o}", "artifactLocation", artifact_of(place),
                                      "region", region_of(place)));
    else if (place->line) /* of a kernel that was given as a string, which is no artifact */
        json_object_set_new(location, "properties", json_pack("{s:o}", "region", region_of(place)));
    else if (*place->module)
        json_object_set_new(location, "physicalLocation",
                            json_pack("{s:o, s:{s:I}}", "artifactLocation", artifact_of(place),
                                      "address", "absoluteAddress", (json_int_t)place->offset));
    if (*place->function)
        json_object_set_new(
            location, "logicalLocations",
            json_pack("[{s:s, s:s}]", "fullyQualifiedName", place->function, "kind", "function"));
    return location;
}

/* Only a file of the repository can be annotated. */
static const struct ck_place *annotated_place(const struct ck_record_site *site)
{
    const struct ck_place *telling = ck_culprit(site);
    for (const struct ck_place *place = telling; place < site->places + site->count; place++) {
        if (ck_place_is_own(place) && is_under_root(place))
            return place;
    }
    return telling;
}

/* The first site, unless it is in no file, as most kernels are. GitHub needs a file. */
static unsigned main_site(const struct ck_record *record)
{
    unsigned first = record->site_count;
    for (unsigned i = 0; i < record->site_count; i++) {
        if (record->sites[i].count == 0)
            continue;
        const struct ck_place *place = annotated_place(&record->sites[i]);
        if (*place->file || *place->module)
            return i;
        first = first < i ? first : i;
    }
    return first;
}

static void add_site(json_t *result, const struct ck_record_site *site, bool is_main)
{
    char words[CK_RENDERED_BYTES];
    snprintf(words, sizeof words, "%s%s%s", site->role, *site->detail ? ": " : "", site->detail);
    json_t *location = location_of(annotated_place(site));
    json_object_set_new(location, "id", json_integer(site->index));
    json_object_set_new(location, "message", message_of(words));
    json_array_append_new(json_object_get(result, is_main ? "locations" : "relatedLocations"),
                          location);

    json_t *frames = json_array();
    for (unsigned i = 0; i < site->count; i++) {
        json_t *frame = json_pack("{s:o}", "location", location_of(&site->places[i]));
        json_set_text(frame, "module", basename(site->places[i].module));
        json_array_append_new(frames, frame);
    }
    json_array_append_new(json_object_get(result, "stacks"),
                          json_pack("{s:o, s:o, s:{s:i}}", "message", message_of(words), "frames",
                                    frames, "properties", "site", (int)site->index));
}

/* Where no site is in a file, the program stands in. */
static void ensure_file(json_t *result, const char *program)
{
    json_t *locations = json_object_get(result, "locations");
    if (json_array_size(locations) == 0)
        json_array_append_new(locations, json_object());
    json_t *location = json_array_get(locations, 0);
    if (!json_object_get(location, "physicalLocation"))
        json_object_set_new(location, "physicalLocation",
                            json_pack("{s:o}", "artifactLocation",
                                      artifact_of(&(struct ck_place){.module = program})));
}

static json_t *result_of(const struct ck_record *record, const struct ck_entry *entry,
                         const char *program)
{
    static char words[CK_RENDERED_BYTES];
    struct ck_text text = CK_TEXT_IN(words);
    ck_text_print(&text, "%s.", record->message);
    if (*record->fix) {
        ck_text_print(&text, " Fix: ");
        ck_render_fix(&text, record);
        ck_text_print(&text, ".");
    }
    json_t *result = json_pack(
        "{s:s, s:i, s:s, s:o, s:I, s:[], s:[], s:[]}", "ruleId", ck_catalogue[record->rule].id,
        "ruleIndex", (int)record->rule, "level", ck_severity_names[record->severity], "message",
        message_of(words), "occurrenceCount", (json_int_t)(entry->count ? entry->count : 1),
        "locations", "relatedLocations", "stacks");
    for (unsigned i = 0; i < record->site_count; i++) {
        if (record->sites[i].count > 0)
            add_site(result, &record->sites[i], i == main_site(record));
    }
    ensure_file(result, program);
    return result;
}

static json_t *rule_of(const struct ck_rule_entry *rule)
{
    char help[8192];
    char markdown[8192];
    const char *remedy = ck_library_remedy(rule);
    snprintf(help, sizeof help, "%s\n\nWhy drivers differ: %s\n\nSpecification: %s%s%s", rule->rule,
             rule->drivers, rule->section, remedy ? "\n\nWith libclferry: " : "",
             remedy ? remedy : "");
    struct ck_text text = CK_TEXT_IN(markdown);
    ck_text_print(&text, "%s\n\n```c\n/* Wrong */\n%s\n/* Right */\n%s```\n", help, rule->wrong,
                  rule->right);
    return json_pack("{s:s, s:{s:s}, s:{s:s}, s:{s:s, s:o}}", "id", rule->id, "shortDescription",
                     "text", rule->summary, "fullDescription", "text", rule->rule, "help", "text",
                     help, "markdown", literal(markdown));
}

json_t *sarif_report(const struct run *run)
{
    find_root();
    json_t *rules = json_array();
    for (size_t i = 0; i < CK_RULE_COUNT; i++)
        json_array_append_new(rules, rule_of(&ck_catalogue[i]));
    json_t *results = json_array();
    for (size_t i = 0; i < run->finding_count; i++)
        json_array_append_new(results,
                              result_of(merged_record(run, i), run->findings[i], run->command[0]));
    char closing[4096];
    struct ck_text text = CK_TEXT_IN(closing);
    ck_render_closing_line(&text, &run->totals, false);
    closing[text.size - 1] = '\0';
    bool checked = run->totals.processes > 0;
    json_t *invocation = json_pack("{s:b, s:[{s:s, s:o}]}", "executionSuccessful", checked,
                                   "toolExecutionNotifications", "level",
                                   checked ? "note" : "error", "message", message_of(closing));
    json_t *coverage = json_object();
    json_set_coverage(coverage, &run->totals);
    json_object_set_new(invocation, "properties", coverage);
    json_t *tool = json_pack("{s:{s:s, s:s, s:o}}", "driver", "name", "clferry", "semanticVersion",
                             ferry_version(), "rules", rules);
    return json_pack("{s:s, s:s, s:[{s:o, s:[o], s:{s:{s:o}}, s:o}]}", "$schema", schema, "version",
                     "2.1.0", "runs", "tool", tool, "invocations", invocation, "originalUriBaseIds",
                     ROOT_ID, "uri", uri_of(root), "results", results);
}
