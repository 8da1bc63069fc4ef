#include "check/report/suppressions.h"

#include "base/numbers.h"
#include "check/catalogue/catalogue.h"
#include "check/core/support/memory.h"
#include "check/report/globs.h"
#include "layer/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { MOST_BYTES = 16 << 20 };

enum key { RULE, FUNCTION, SOURCE_FILE, MODULE, KERNEL, VERSION, KEY_COUNT };

static const char *const key_names[KEY_COUNT] = {"rule",   "function", "file",
                                                 "module", "kernel",   "version"};

/* A block is a RULE and the conditions up to the next. */
struct ck_condition {
    enum key key;
    const char *pattern;
};

struct parser {
    struct ck_suppressions *into;
    bool has_version;
    struct ck_text complaint;
};

/* glibc returns its one static object for it. */
static locale_t plain_locale(void)
{
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

static bool rule_matches(const char *pattern, size_t rule)
{
    return fnmatch(pattern, ck_catalogue[rule].id, FNM_CASEFOLD) == 0;
}

/* Text that is copied from a web page may have no-break spaces. */
static size_t space_size(const char *text)
{
    static const char no_break[] = "\xC2\xA0";
    if (strncmp(text, no_break, strlen(no_break)) == 0)
        return strlen(no_break);
    return *text == ' ' || *text == '\t';
}

static char *trim(char *text)
{
    while (space_size(text))
        text += space_size(text);
    char *end = text;
    for (char *at = text; *at;) {
        size_t space = space_size(at);
        at += space ? space : 1;
        end = space ? end : at;
    }
    *end = '\0';
    return text;
}

/* A # inside a word is part of it, as in the name of a lambda. */
static char *without_comment(char *line)
{
    for (char *at = line; *at; at++) {
        if ((at == line || space_size(at)) && at[space_size(at)] == '#') {
            *at = '\0';
            break;
        }
    }
    return trim(line);
}

/* Cuts off the next line, which ends with LF, CRLF or CR. */
static char *next_line(char **rest)
{
    const char *end = *rest + strcspn(*rest, "\r\n");
    bool is_pair = end[0] == '\r' && end[1] == '\n';
    char *line = strsep(rest, "\r\n");
    if (is_pair)
        ++*rest;
    return line;
}

static void take_version(struct parser *parser, const char *value)
{
    char *rest;
    long version = strtol(value, &rest, 10);
    if (*rest || version < 1)
        ck_text_print(&parser->complaint, "the version is \"%s\"; expected 1", CK_HARMLESS(value));
    else if (version > 1)
        ck_text_print(&parser->complaint,
                      "version %ld needs a later clferry; this one reads version 1", version);
    parser->has_version = true;
}

static void check_rule(struct parser *parser, const char *pattern)
{
    for (size_t rule = 0; rule < CK_RULE_COUNT; rule++) {
        if (rule_matches(pattern, rule))
            return;
    }
    ck_text_print(&parser->complaint, "there is no rule \"%s\"; ", CK_HARMLESS(pattern));
    const struct ck_rule_entry *near = ck_catalogue_nearest(pattern);
    if (near)
        ck_text_print(&parser->complaint, "did you mean %s?", near->id);
    else
        ck_text_print(&parser->complaint, "`clferry explain` lists them");
}

/* Files of format 1 may have a Rust function with the hash that ends its symbol. */
static void drop_rust_hash(char *function)
{
    enum { DIGITS = 16 };
    char *colon = strrchr(function, ':');
    if (colon && colon > function && colon[-1] == ':' && colon[1] == 'h' &&
        strspn(colon + 2, "0123456789abcdef") == DIGITS && !colon[2 + DIGITS])
        colon[-1] = '\0';
}

static void take_line(struct parser *parser, char *line)
{
    struct ck_suppressions *into = parser->into;
    struct ck_text *complaint = &parser->complaint;
    char *value = line;
    const char *name = trim(strsep(&value, ":"));
    value = value ? trim(value) : NULL;
    enum key key = RULE;
    while (key < KEY_COUNT && strcasecmp(name, key_names[key]) != 0)
        key++;
    if (!parser->has_version && key != VERSION) {
        ck_text_print(complaint, "expected \"version: 1\" before \"%s\"", CK_HARMLESS(name));
    } else if (!value) {
        ck_text_print(complaint, "expected \"KEY: PATTERN\", not \"%s\"", CK_HARMLESS(name));
    } else if (key == KEY_COUNT) {
        ck_text_print(complaint, "\"%s\" is not one of rule, function, file, module and kernel",
                      CK_HARMLESS(name));
    } else if (!*value) {
        ck_text_print(complaint, "\"%s:\" has no value", key_names[key]);
    } else if (key == VERSION) {
        take_version(parser, value);
    } else if (key != RULE && into->count == 0) {
        ck_text_print(complaint, "\"%s:\" comes before any \"rule:\"", key_names[key]);
    } else {
        if (key == RULE)
            check_rule(parser, value);
        if (key == FUNCTION)
            drop_rust_hash(value);
        into->conditions =
            ck_resize(into->conditions, (into->count + 1) * sizeof *into->conditions);
        into->conditions[into->count++] = (struct ck_condition){key, value};
    }
}

struct reading {
    const char *path;
    char *bytes;
    size_t size;
};

/* It may be a pipe. */
static int read_file(void *context)
{
    struct reading *reading = context;
    int file = open(reading->path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return errno;
    ssize_t got = 1;
    while (got > 0 && reading->size <= MOST_BYTES) {
        size_t room = reading->size + BUFSIZ;
        reading->bytes = ck_resize(reading->bytes, reading->size + room + 1);
        got = TEMP_FAILURE_RETRY(read(file, reading->bytes + reading->size, room));
        reading->size += got > 0 ? (size_t)got : 0;
        reading->bytes[reading->size] = '\0';
    }
    int cause = got < 0 ? errno : 0;
    close(file);
    return cause;
}

/* Returns the cause of a failure, or NULL. */
static const char *read_text(const char *path, char **text)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    struct reading reading = {path};
    int error = fy_with_descriptor(read_file, &reading);
    /* In another locale, the translation would be allocated. */
    const char *cause = error ? strerror_l(error, plain_locale()) : NULL;
    const char *begin = reading.bytes ? reading.bytes : "";
    if (strlen(begin) < reading.size)
        cause = "it has zero bytes, as UTF-16 does; save it as UTF-8";
    else if (reading.size > MOST_BYTES)
        cause = "it is larger than 16 MiB";
    if (strncmp(begin, byte_order_mark, strlen(byte_order_mark)) == 0)
        begin += strlen(byte_order_mark);
    *text = ck_copy_text(begin);
    ck_free(reading.bytes);
    return cause;
}

bool ck_suppressions_load(struct ck_suppressions *suppressions, const char *path,
                          struct ck_text *problem)
{
    *suppressions = (struct ck_suppressions){0};
    const char *cause = read_text(path, &suppressions->text);
    if (cause) {
        ck_text_print(problem, "clferry: cannot read %s: %s\n", CK_HARMLESS(path), cause);
        ck_suppressions_free(suppressions);
        return false;
    }
    char complaint[2048];
    struct parser parser = {suppressions, .complaint = CK_TEXT_IN(complaint)};
    char *rest = suppressions->cut = ck_copy_text(suppressions->text);
    unsigned number = 0;
    /* In a multibyte locale, fnmatch allocates. */
    locale_t program_locale = uselocale(plain_locale());
    for (; rest && !*complaint; number++) {
        char *line = without_comment(next_line(&rest));
        if (*line)
            take_line(&parser, line);
    }
    uselocale(program_locale);
    if (!*complaint && !parser.has_version)
        ck_text_print(&parser.complaint, "the file ends before \"version: 1\"");
    if (!*complaint)
        return true;
    ck_text_print(problem, "clferry: %s:%u: %s\n", CK_HARMLESS(path), number, complaint);
    ck_suppressions_free(suppressions);
    return false;
}

void ck_suppressions_free(struct ck_suppressions *suppressions)
{
    ck_free(suppressions->conditions);
    ck_free(suppressions->cut);
    ck_free(suppressions->text);
    *suppressions = (struct ck_suppressions){0};
}

static bool place_matches(const struct ck_condition *condition, const struct ck_place *place)
{
    if (condition->key == FUNCTION)
        return ck_function_matches(condition->pattern, place->function);
    return ck_path_matches(condition->pattern,
                           condition->key == MODULE ? place->module : place->file);
}

static bool is_met(const struct ck_condition *condition, const struct ck_record *record)
{
    if (condition->key == RULE)
        return rule_matches(condition->pattern, record->rule);
    if (condition->key == KERNEL)
        return ck_name_matches(condition->pattern, record->kernels[0]) ||
               ck_name_matches(condition->pattern, record->kernels[1]);
    for (unsigned i = 0; i < record->site_count; i++) {
        for (unsigned j = 0; j < record->sites[i].count; j++) {
            if (place_matches(condition, &record->sites[i].places[j]))
                return true;
        }
    }
    return false;
}

bool ck_suppressions_match(const struct ck_suppressions *suppressions,
                           const struct ck_record *record)
{
    bool block_matches = false;
    for (size_t i = 0; i < suppressions->count; i++) {
        const struct ck_condition *condition = &suppressions->conditions[i];
        if (condition->key == RULE && block_matches)
            return true;
        if (condition->key == RULE || block_matches)
            block_matches = is_met(condition, record);
    }
    return block_matches;
}

static void add_condition(struct ck_text *block, enum key key, const char *name)
{
    if (!*name)
        return;
    size_t start = block->size;
    ck_text_print(block, "%s: ", key_names[key]);
    for (const char *next = name; *next; next++) {
        if (*next == ' ' && (next == name || !next[1]))
            ck_text_print(block, "[ ]");
        else
            ck_text_print(block, "%s%c", strchr("*?[\\#", *next) ? "\\" : "", *next);
    }
    ck_text_print(block, "\n");
    if (start && memmem(block->bytes, start, block->bytes + start - 1, block->size - start + 1))
        block->bytes[block->size = start] = '\0';
}

/* Parameters are left out, since they change more often than names. */
static void add_function(struct ck_text *block, const char *function)
{
    char buffer[CK_BARE_NAME_BYTES];
    const char *bare = ck_bare_name(function, buffer);
    add_condition(block, FUNCTION, *bare ? bare : function);
}

/* A helper may serve many callers, so its own is named too. */
static void add_site(struct ck_text *block, const struct ck_record_site *site)
{
    const struct ck_place *place = ck_culprit(site);
    if (!place)
        return;
    add_function(block, place->function);
    add_condition(block, place->line ? SOURCE_FILE : MODULE,
                  basename(place->line ? place->file : place->module));
    for (place++; place < site->places + site->count && (place->line || *place->module); place++) {
        if (ck_place_is_own(place)) {
            add_function(block, place->function);
            return;
        }
    }
}

/* Only what all of its repeats have in common. */
void ck_suppression_for(struct ck_text *block, const struct ck_record *record, bool names_kernels)
{
    add_condition(block, RULE, ck_catalogue[record->rule].id);
    for (unsigned i = 0; i < record->site_count && record->sites[i].index < 2; i++)
        add_site(block, &record->sites[i]);
    for (size_t i = 0; names_kernels && i < FY_COUNT(record->kernels); i++)
        add_condition(block, KERNEL, record->kernels[i]);
}
