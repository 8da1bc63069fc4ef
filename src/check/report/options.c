#include "check/report/options.h"

#include "check/report/run.h"
#include "check/report/table.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { FEW_NOTES = 5 };

struct loading {
    const char *const *flags;
    struct ck_text *problems;
};

const struct ck_option_row ck_option_rows[] = {
    [CK_OPTION_JSON] = {"json", "FILE", NULL, NULL, "Write the report as JSON"},
    [CK_OPTION_SARIF] = {"sarif", "FILE", NULL, NULL, "Write the report as SARIF 2.1.0"},
    [CK_OPTION_LOG_FILE] = {"log-file", "FILE", "CLFERRY_CHECK_LOG_FILE", NULL,
                            "Print findings to a file, not to standard error"},
    [CK_OPTION_NOTES] = {"notes", "few|all|none", "CLFERRY_CHECK_NOTES", "few",
                         "Notes to print: few (the first five), all or none"},
    [CK_OPTION_COLOUR] = {"color", "auto|always|never", "CLFERRY_CHECK_COLOR", "auto",
                          "Colour: auto (on a terminal), always or never"},
    [CK_OPTION_ON_ERROR] = {"on-error", "continue|halt|trap", "CLFERRY_CHECK_ON_ERROR", "continue",
                            "At an error: continue, halt, or trap to a debugger"},
    [CK_OPTION_WARNINGS_AS_ERRORS] = {"warnings-as-errors", NULL,
                                      "CLFERRY_CHECK_WARNINGS_AS_ERRORS", "off",
                                      "Report each warning as an error"},
    [CK_OPTION_SUPPRESSIONS] = {"suppressions", "FILE", "CLFERRY_CHECK_SUPPRESSIONS", NULL,
                                "Silence the findings that the file describes"},
    [CK_OPTION_WRITE_SUPPRESSIONS] = {"write-suppressions", "FILE", NULL, NULL,
                                      "Write a file that silences this run"},
    [CK_OPTION_WATCH] = {"no-watch", NULL, "CLFERRY_CHECK_WATCH", "on",
                         "Watching the host's own loads and stores"},
    [CK_OPTION_SAMPLING] = {"no-sampling", NULL, "CLFERRY_CHECK_SAMPLING", "on",
                            "Watching a hot call site ever more rarely"},
    [CK_OPTION_WATCHPOINTS] = {"no-watchpoints", NULL, "CLFERRY_CHECK_WATCHPOINTS", "on",
                               "Using hardware watchpoints"},
    [CK_OPTION_DUMP_KERNEL] = {"dump-kernel", "PATTERN", "CLFERRY_CHECK_DUMP_KERNEL", NULL,
                               "Save matching kernels' arguments as .npy files"},
    [CK_OPTION_DUMP_DIRECTORY] = {"dump-dir", "DIRECTORY", "CLFERRY_CHECK_DUMP_DIR", "clferry-dump",
                                  "Where the .npy files go"},
};

struct ck_options ck_options;

static const char *value_of(const struct loading *loading, enum ck_option option)
{
    if (loading->flags && loading->flags[option])
        return loading->flags[option];
    const char *value = ck_run_variable(ck_option_rows[option].variable);
    return value && *value ? value : ck_option_rows[option].default_text;
}

/* The position of `value` among "a|b|c", in any letter case and between any spaces, or -1. */
static int find_word(const char *value, const char *words)
{
    static const char spaces[] = " \t\r\n";
    value += strspn(value, spaces);
    for (int index = 0; *words; index++) {
        size_t size = strcspn(words, "|");
        if (strncasecmp(value, words, size) == 0 && !value[size + strspn(value + size, spaces)])
            return index;
        words += size + (words[size] == '|');
    }
    return -1;
}

static int load_word(const struct loading *loading, enum ck_option option)
{
    const struct ck_option_row *row = &ck_option_rows[option];
    const char *words = row->argument ? row->argument : "off|on|0|1|no|yes|false|true";
    const char *value = value_of(loading, option);
    int index = find_word(value, words);
    if (index >= 0)
        return index;
    bool is_flag = loading->flags && loading->flags[option];
    ck_text_print(loading->problems, "clferry: %s%s is \"%s\"; expected %s\n", is_flag ? "--" : "",
                  is_flag ? row->flag : row->variable, CK_HARMLESS(value),
                  row->argument ? words : "on or off");
    return find_word(row->default_text, words);
}

/* A copy, since programs overwrite their environment. */
static const char *keep_joined(const char *directory, const char *value)
{
    size_t bytes = strlen(directory) + strlen(value) + 1;
    char *copy = ck_keep(bytes);
    if (!copy)
        return value;
    struct ck_text text = ck_text_in(copy, bytes);
    ck_text_print(&text, "%s%s", directory, value);
    return copy;
}

/* Made absolute, since programs change their directory. */
static const char *load_path(const struct loading *loading, enum ck_option option, bool is_pattern)
{
    const char *value = value_of(loading, option);
    if (!value)
        return NULL;
    char current[PATH_MAX];
    char buffer[2 * PATH_MAX];
    struct ck_text directory = CK_TEXT_IN(buffer);
    if (*value != '/' && getcwd(current, sizeof current)) {
        for (const char *next = current; *next; next++)
            ck_text_print(&directory, "%c%s", *next, is_pattern && *next == '%' ? "%" : "");
        ck_text_print(&directory, "/");
    }
    return keep_joined(buffer, value);
}

bool ck_options_load(const char *const *flags, struct ck_text *problems)
{
    const struct loading loading = {flags, problems};
    size_t size_before = problems->size;
    const char *dump_kernel = value_of(&loading, CK_OPTION_DUMP_KERNEL);
    ck_options = (struct ck_options){
        .watch = load_word(&loading, CK_OPTION_WATCH) % 2,
        .sampling = load_word(&loading, CK_OPTION_SAMPLING) % 2,
        .watchpoints = load_word(&loading, CK_OPTION_WATCHPOINTS) % 2,
        .dump_kernel = dump_kernel ? keep_joined("", dump_kernel) : NULL,
        .dump_directory = load_path(&loading, CK_OPTION_DUMP_DIRECTORY, false),
        .warnings_as_errors = load_word(&loading, CK_OPTION_WARNINGS_AS_ERRORS) % 2,
        .on_error = (enum ck_on_error)load_word(&loading, CK_OPTION_ON_ERROR),
        .notes = (enum ck_notes)load_word(&loading, CK_OPTION_NOTES),
        .colour = (enum ck_colour)load_word(&loading, CK_OPTION_COLOUR),
        .log_file = load_path(&loading, CK_OPTION_LOG_FILE, true),
        .suppressions = load_path(&loading, CK_OPTION_SUPPRESSIONS, false),
    };
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    if (ck_options.colour == CK_COLOUR_AUTO &&
        ((no_colour && *no_colour) || (terminal && strcmp(terminal, "dumb") == 0)))
        ck_options.colour = CK_COLOUR_NEVER;
    return problems->size == size_before;
}

bool ck_wants_colour(int descriptor)
{
    return ck_options.colour == CK_COLOUR_ALWAYS ||
           (ck_options.colour == CK_COLOUR_AUTO && isatty(descriptor));
}

bool ck_wants_note(uint64_t notes_shown)
{
    return ck_options.notes == CK_ALL_NOTES ||
           (ck_options.notes == CK_FEW_NOTES && notes_shown < FEW_NOTES);
}

bool ck_expand_path(struct ck_text *path, const char *pattern)
{
    bool has_pid = false;
    for (const char *next = pattern; *next; next++) {
        if (next[0] == '%' && next[1] == 'p') {
            ck_text_print(path, "%d", getpid());
            has_pid = true;
            next++;
        } else {
            ck_text_add(path, next, 1);
            next += next[0] == '%' && next[1] == '%';
        }
    }
    return has_pid;
}
