#include "check/report/options.h"

#include "check/report/run.h"
#include "check/report/table.h"

#include <fnmatch.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_PATTERN = 1023, DEEPEST_STACK = 64 };

static const char separators[] = ", \t\r\n";

struct loading {
    const char *const *flags;
    struct ck_text *problems;
};

struct ck_options ck_options;

static const char *value_of(const struct loading *loading, enum fy_setting option)
{
    if (loading->flags && loading->flags[option])
        return loading->flags[option];
    const char *value = ck_run_variable(fy_settings[option].name);
    return value && *value ? value : fy_settings[option].default_text;
}

static int load_word(const struct loading *loading, enum fy_setting option)
{
    const struct fy_setting_row *row = &fy_settings[option];
    const char *words = row->argument ? row->argument : FY_SWITCH_WORDS;
    const char *value = value_of(loading, option);
    int index = fy_word_position(value, words);
    if (index >= 0)
        return index;
    bool is_flag = loading->flags && loading->flags[option];
    ck_text_print(loading->problems, "clferry: %s%s is \"%s\"; expected %s\n", is_flag ? "--" : "",
                  is_flag ? row->flag : row->name, CK_HARMLESS(value),
                  row->argument ? words : "on or off");
    return fy_word_position(row->default_text, words);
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
static const char *load_path(const struct loading *loading, enum fy_setting option, bool is_pattern)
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

static const char *load_kernels(const struct loading *loading)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$*?[]!^-";
    const char *value = value_of(loading, FY_CHECK_KERNELS);
    int word = fy_word_position(value, "none|all|off|on|0|1");
    if (word >= 0)
        return word % 2 ? "*" : "";
    const char *next = value + strspn(value, separators);
    bool is_valid = *next;
    while (is_valid && *next) {
        size_t size = strcspn(next, separators);
        is_valid = size <= LONGEST_PATTERN && strspn(next, allowed) == size;
        next += size + strspn(next + size, separators);
    }
    if (is_valid)
        return keep_joined("", value);
    bool is_flag = loading->flags && loading->flags[FY_CHECK_KERNELS];
    ck_text_print(
        loading->problems,
        "clferry: %s is \"%s\"; expected all, none, or kernels' names such as blur,gemm_*\n",
        is_flag ? "--kernels" : fy_settings[FY_CHECK_KERNELS].name, CK_HARMLESS(value));
    return "*";
}

static unsigned load_stack_depth(const struct loading *loading)
{
    const struct fy_setting_row *row = &fy_settings[FY_CHECK_STACK_DEPTH];
    const char *value = value_of(loading, FY_CHECK_STACK_DEPTH);
    if (fy_word_position(value, "all") == 0)
        return CK_WHOLE_STACKS;
    char *rest;
    long depth = strtol(value, &rest, 10);
    if (depth >= 1 && depth <= DEEPEST_STACK && !rest[strspn(rest, " \t\r\n")])
        return (unsigned)depth;
    bool is_flag = loading->flags && loading->flags[FY_CHECK_STACK_DEPTH];
    ck_text_print(loading->problems,
                  "clferry: %s is \"%s\"; expected all, or a number from 1 to %d\n",
                  is_flag ? "--stack-depth" : row->name, CK_HARMLESS(value), DEEPEST_STACK);
    return (unsigned)strtol(row->default_text, NULL, 10);
}

static const char *load_text(const struct loading *loading, enum fy_setting option)
{
    const char *value = value_of(loading, option);
    return value ? keep_joined("", value) : NULL;
}

static const char *load_cache_directory(const struct loading *loading)
{
    int word = fy_word_position(value_of(loading, FY_SETTING_CACHE), FY_SWITCH_WORDS);
    if (word < 0)
        return load_path(loading, FY_SETTING_CACHE, false);
    if (word % 2 == 0)
        return NULL;
    const char *base = secure_getenv("XDG_CACHE_HOME");
    if (base && *base == '/')
        return keep_joined(base, "/clferry");
    base = secure_getenv("HOME");
    return base && *base == '/' ? keep_joined(base, "/.cache/clferry") : NULL;
}

bool ck_options_load(const char *const *flags, struct ck_text *problems)
{
    const struct loading loading = {flags, problems};
    size_t size_before = problems->size;
    ck_options = (struct ck_options){
        .watch = load_word(&loading, FY_CHECK_WATCH) % 2,
        .sampling = load_word(&loading, FY_CHECK_SAMPLING) % 2,
        .watchpoints = load_word(&loading, FY_CHECK_WATCHPOINTS) % 2,
        .dump_kernel = load_text(&loading, FY_CHECK_DUMP_KERNEL),
        .dump_directory = load_path(&loading, FY_CHECK_DUMP_DIRECTORY, false),
        .twin_directory = load_path(&loading, FY_CHECK_TWIN_DIRECTORY, false),
        .kernels = load_kernels(&loading),
        .kernel_checks = (enum ck_kernel_checks)load_word(&loading, FY_CHECK_KERNEL_CHECKS),
        .rebuild = load_word(&loading, FY_CHECK_REBUILD) % 2,
        .cache_directory = load_cache_directory(&loading),
        .warnings_as_errors = load_word(&loading, FY_CHECK_WARNINGS_AS_ERRORS) % 2,
        .on_error = (enum ck_on_error)load_word(&loading, FY_CHECK_ON_ERROR),
        .notes = (enum ck_notes)load_word(&loading, FY_CHECK_NOTES),
        .colour = (enum ck_colour)load_word(&loading, FY_CHECK_COLOUR),
        .stack_depth = load_stack_depth(&loading),
        .skipped_frames = load_text(&loading, FY_CHECK_SKIP_FRAMES),
        .log_file = load_path(&loading, FY_CHECK_LOG_FILE, true),
        .suppressions = load_path(&loading, FY_CHECK_SUPPRESSIONS, false),
    };
    const char *no_colour = getenv("NO_COLOR");
    const char *terminal = getenv("TERM");
    if (ck_options.colour == CK_COLOUR_AUTO &&
        ((no_colour && *no_colour) || (terminal && strcmp(terminal, "dumb") == 0)))
        ck_options.colour = CK_COLOUR_NEVER;
    return problems->size == size_before;
}

/* Without watching, the checker judges calls alone. */
bool ck_wants_kernel(const char *name)
{
    if (!ck_options.watch)
        return false;
    /* In a multibyte locale, fnmatch allocates. glibc has one static object for this one. */
    locale_t program_locale = uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
    bool wanted = false;
    for (const char *next = ck_options.kernels; *next && !wanted;) {
        char pattern[LONGEST_PATTERN + 1];
        struct ck_text text = CK_TEXT_IN(pattern);
        size_t size = strcspn(next, separators);
        ck_text_add(&text, next, size);
        wanted = size > 0 && fnmatch(pattern, name, 0) == 0;
        next += size + strspn(next + size, separators);
    }
    uselocale(program_locale);
    return wanted;
}

bool ck_wants_colour(int descriptor)
{
    return ck_options.colour == CK_COLOUR_ALWAYS ||
           (ck_options.colour == CK_COLOUR_AUTO && isatty(descriptor));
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
