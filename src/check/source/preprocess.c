/* Directives, and the reading of files line by line. */
#include "check/source/preprocess.h"

#include "check/source/positions.h"

#include <stdlib.h>
#include <string.h>

static const char predefined[] = "#define __kernel_exec(size, type) __kernel\n"
                                 "#define kernel_exec(size, type) __kernel\n"
                                 "#define CL_VERSION_1_0 100\n"
                                 "#define CL_VERSION_1_1 110\n"
                                 "#define CL_VERSION_1_2 120\n";

struct kf_once {
    const struct kf_file *file;
    kf_doubt doubt;
    struct kf_once *next;
};

static struct kf_name *scan_name(struct kf_preprocessor *pp)
{
    return kf_scan(pp->unit, &pp->reader->at).name;
}

static void open_file(struct kf_preprocessor *pp, const struct kf_file *file)
{
    if (pp->reader == &pp->readers[KF_MOST_INCLUDES - 1])
        kf_give_up(&pp->unit->pool);
    kf_spend(&pp->unit->pool, 64 + strlen(file->text) / 8);
    *++pp->reader = (struct kf_reader){file, file->text};
}

/* Include guards often have reserved names, which no driver defines. */
static bool is_guard(struct kf_preprocessor *pp, const struct kf_name *name)
{
    if (name->macro_settled || name->macro_doubt || name->text[0] != '_' ||
        kf_listed(name->text, "__opencl_c_* __OPENCL_VERSION__ __OPENCL_C_VERSION__"))
        return false;
    const char *at = pp->reader->at;
    for (kf_skip_space(&at); *at == '\n'; kf_skip_space(&at))
        at++;
    if (kf_code(kf_scan(pp->unit, &at)) != '#' ||
        kf_scan(pp->unit, &at).name != kf_name(pp->unit, "define") ||
        kf_scan(pp->unit, &at).name != name)
        return false;
    const struct kf_name *value = kf_scan(pp->unit, &at).name;
    return !value || strcmp(value->text, "1") == 0;
}

static struct kf_truth read_test(struct kf_preprocessor *pp, const char *directive)
{
    if (strcmp(directive, "else") == 0)
        return (struct kf_truth){true};
    if (!strstr(directive, "def"))
        return kf_read_condition(pp);
    struct kf_name *name = scan_name(pp);
    if (!name)
        kf_give_up(&pp->unit->pool);
    bool negated = strstr(directive, "ndef");
    if (negated && is_guard(pp, name))
        return (struct kf_truth){true};
    struct kf_truth truth = kf_is_defined(pp->unit, name);
    truth.is_true ^= negated;
    return truth;
}

static void start_branch(struct kf_preprocessor *pp, const char *directive)
{
    struct kf_group *group = pp->group;
    group->mode = KF_SKIPPED;
    if (group->closed)
        return;
    struct kf_truth truth = read_test(pp, directive);
    if (!truth.is_true && !truth.doubt)
        return;
    kf_add_doubt(&group->doubt, truth.doubt);
    group->mode = group->any_shown ? KF_HIDDEN : group[-1].mode;
    group->any_shown = true;
    group->closed = !truth.doubt;
}

static void open_group(struct kf_preprocessor *pp)
{
    const struct kf_group *outer = pp->group;
    if (outer == &pp->groups[KF_MOST_GROUPS - 1])
        kf_give_up(&pp->unit->pool);
    *++pp->group = (struct kf_group){.doubt = outer->doubt, .closed = outer->mode == KF_SKIPPED};
}

static void keep_directive(struct kf_preprocessor *pp, const char *text)
{
    if (!pp->unit->driver_macros)
        return;
    struct kf_directive *directive = KF_NEW(&pp->unit->pool, struct kf_directive);
    *directive = (struct kf_directive){pp->unit->tokens.count, text};
    *pp->last_directive = directive;
    pp->last_directive = &directive->next;
}

static void define(struct kf_preprocessor *pp, bool defined)
{
    struct kf_name *name = scan_name(pp);
    if (!name || name->code < KF_WORD)
        return;
    name->macro_doubt = pp->group->doubt;
    if (pp->group->mode == KF_SHOWN) {
        name->is_drivers = pp->reader->file == &pp->driver_macros;
        if (!defined && !name->is_drivers)
            keep_directive(pp, kf_format(&pp->unit->pool, "#undef %s", name->text));
        name->macro = defined ? kf_read_macro(pp) : NULL;
        name->macro_settled = true;
    }
}

/* With its opening quote or bracket, and without the closing one. */
static const char *read_file_name(struct kf_preprocessor *pp, kf_doubt *doubt)
{
    struct kf_pool *pool = &pp->unit->pool;
    kf_skip_space(&pp->reader->at);
    const char *text = pp->reader->at;
    if (*text != '"' && *text != '<') {
        size_t start = pp->scratch.count;
        kf_expand_line(pp);
        text = "";
        for (size_t i = start; i < pp->scratch.count; i++) {
            struct kf_token token = pp->scratch.at[i];
            kf_add_doubt(doubt, token.doubt);
            text = kf_format(pool, "%s%s", text, token.name ? token.name->text : "\"");
        }
        pp->scratch.count = start;
    }
    return kf_text(pool, text, 1 + strcspn(text + 1, "\">\n"));
}

static bool is_already_read(struct kf_preprocessor *pp, const struct kf_file *file, kf_doubt *doubt)
{
    for (const struct kf_once *once = pp->once; once; once = once->next) {
        kf_spend(&pp->unit->pool, 1);
        if (once->file == file->same && !once->doubt)
            return true;
        if (once->file == file->same)
            kf_add_doubt(doubt, once->doubt);
    }
    /* A guard that is in doubt would not end a cycle. */
    for (const struct kf_reader *reader = pp->reader; reader > pp->readers; reader--)
        if (pp->group->doubt && reader->file->same == file->same)
            return true;
    return false;
}

static void include(struct kf_preprocessor *pp)
{
    kf_doubt doubt = 0;
    const char *name = read_file_name(pp, &doubt);
    kf_skip_line(&pp->reader->at);
    kf_spend(&pp->unit->pool, 256);
    const struct kf_file *file =
        kf_find_include(pp->inputs, name + 1, *name == '"' ? pp->reader->file : NULL);
    if (!file) {
        kf_add_doubt(&doubt, pp->group->doubt);
        kf_add_doubt(&doubt, KF_LOST);
    } else if (!is_already_read(pp, file, &doubt)) {
        open_file(pp, file);
    }
    kf_add_doubt(&pp->lasting_doubt, doubt);
}

/* The rest of the line, with its macros expanded. */
static const char *expanded_line(struct kf_preprocessor *pp)
{
    size_t start = pp->scratch.count;
    kf_expand_line(pp);
    const char *text = "";
    for (size_t i = start; pp->scratch.at[i].name; i++)
        text = kf_format(&pp->unit->pool, "%s %s", text, pp->scratch.at[i].name->text);
    pp->scratch.count = start;
    return text;
}

static void keep_pragma(struct kf_preprocessor *pp, const char *word)
{
    struct kf_pool *pool = &pp->unit->pool;
    const char *rest = pp->reader->at;
    if (kf_listed(word, "OPENCL STDC GCC")) {
        kf_skip_line(&pp->reader->at);
        rest = kf_text(pool, rest, (size_t)(pp->reader->at - rest));
    } else {
        rest = expanded_line(pp);
    }
    keep_directive(pp, kf_format(pool, "#pragma %s%s", word, rest));
}

static void mark_line(struct kf_preprocessor *pp)
{
    char *rest = NULL;
    struct kf_line_mark *mark = KF_NEW(&pp->unit->pool, struct kf_line_mark);
    mark->number = (unsigned)strtoul(expanded_line(pp), &rest, 10);
    mark->position = kf_position(pp->reader);
    mark->earlier = pp->unit->line_marks;
    rest = strchr(rest, '"');
    mark->file = rest ? kf_text(&pp->unit->pool, rest + 1, strcspn(rest + 1, "\""))
                      : kf_line_at(pp->unit, pp->inputs, mark->position).file;
    pp->unit->line_marks = mark;
}

static void pragma(struct kf_preprocessor *pp)
{
    const struct kf_name *name = scan_name(pp);
    const char *word = name ? name->text : "";
    if (name && pp->unit->driver_macros && !kf_listed(word, "once message push_macro"))
        keep_pragma(pp, word);
    pp->unit->packs |= strcmp(word, "pack") == 0;
    if (strcmp(word, "pop_macro") == 0)
        kf_add_doubt(&pp->lasting_doubt, KF_LOST);
    if (strcmp(word, "once") == 0 && pp->reader->file) {
        struct kf_once *once = KF_NEW(&pp->unit->pool, struct kf_once);
        *once = (struct kf_once){pp->reader->file->same, pp->group->doubt, pp->once};
        pp->once = once;
    }
}

static void obey(struct kf_preprocessor *pp, const char *directive)
{
    if (kf_listed(directive, "if ifdef ifndef")) {
        open_group(pp);
        start_branch(pp, directive);
    } else if (kf_listed(directive, "elif elifdef elifndef else endif")) {
        if (pp->group == pp->groups)
            kf_give_up(&pp->unit->pool);
        if (strcmp(directive, "endif") == 0)
            pp->group--;
        else
            start_branch(pp, directive);
    } else if (pp->group->mode == KF_SKIPPED) {
        return;
    } else if (kf_listed(directive, "define undef")) {
        define(pp, directive[0] == 'd');
    } else if (strcmp(directive, "include") == 0) {
        include(pp);
    } else if (strcmp(directive, "pragma") == 0) {
        pragma(pp);
    } else if (strcmp(directive, "line") == 0 ||
               kf_listed(directive, "0* 1* 2* 3* 4* 5* 6* 7* 8* 9*")) {
        pp->reader->at -= directive[0] == 'l' ? 0 : strlen(directive);
        if (pp->group->mode == KF_SHOWN)
            mark_line(pp);
    } else if (strcmp(directive, "error") == 0) {
        pp->unit->rejected |= !pp->group->doubt && !pp->lasting_doubt;
    } else if (kf_listed(directive, "include_next import")) {
        kf_add_doubt(&pp->lasting_doubt, KF_LOST);
    }
}

static int nesting(int code)
{
    return (code == '(' || code == '{') - (code == ')' || code == '}');
}

static void hide(struct kf_preprocessor *pp, struct kf_name *name)
{
    kf_doubt doubt = pp->group->doubt;
    if (!pp->depth && pp->hidden_depth <= 0 && name->code == KF_WORD) {
        kf_add_doubt(&name->symbol_doubt, doubt);
        if (name->macro || name->macro_doubt)
            kf_add_doubt(&pp->unit->unnamed_doubt, doubt);
    }
    kf_add_doubt(&pp->hidden_doubt, doubt);
    pp->hidden_depth += nesting(name->code);
    pp->hidden_whole = !pp->hidden_depth && (name->code == ';' || name->code == '}');
}

static struct kf_token show(struct kf_preprocessor *pp, struct kf_token token)
{
    token.doubt = pp->group->doubt;
    token.used = kf_position(pp->reader);
    kf_add_doubt(&token.doubt, pp->lasting_doubt);
    if (pp->depth || pp->file_depth || !pp->hidden_whole)
        kf_add_doubt(&token.doubt, pp->hidden_doubt);
    pp->hidden_doubt = 0;
    pp->hidden_depth = 0;
    pp->file_depth += nesting(kf_code(token));
    return token;
}

struct kf_token kf_next_in_file(struct kf_preprocessor *pp)
{
    while (pp->reader > pp->readers) {
        struct kf_reader *reader = pp->reader;
        struct kf_token token = kf_scan(pp->unit, &reader->at);
        bool first = !reader->in_line;
        reader->in_line = token.name;
        kf_spend(&pp->unit->pool, 1);
        if (!token.name) {
            if (*reader->at)
                reader->at++;
            else
                pp->reader--;
        } else if (first && kf_code(token) == '#') {
            const struct kf_name *directive = scan_name(pp);
            obey(pp, directive ? directive->text : "");
            kf_skip_line(&reader->at);
        } else if (pp->group->mode == KF_SKIPPED) {
            kf_skip_line(&reader->at);
        } else if (pp->group->mode == KF_HIDDEN) {
            hide(pp, token.name);
        } else {
            return show(pp, token);
        }
    }
    return (struct kf_token){0};
}

/* Reads the operand of a _Pragma, and obeys it. */
static void pragma_operator(struct kf_preprocessor *pp)
{
    kf_next_expanded(pp);
    struct kf_token operand = kf_next_expanded(pp);
    if (kf_code(operand) != KF_STRING || kf_code(kf_next_expanded(pp)) != ')')
        kf_give_up(&pp->unit->pool);
    char *text = kf_alloc(&pp->unit->pool, strlen(operand.name->text));
    char *to = text;
    for (const char *from = operand.name->text + 1; *from && from[1]; from++) {
        from += from[0] == '\\' && (from[1] == '"' || from[1] == '\\');
        *to++ = *from;
    }
    struct kf_reader outer = *pp->reader;
    *pp->reader = (struct kf_reader){.at = text};
    pragma(pp);
    *pp->reader = outer;
}

static void run(void *context)
{
    static const struct kf_file built_in = {.text = predefined};
    struct kf_preprocessor *pp = context;
    open_file(pp, &pp->inputs->source);
    open_file(pp, &pp->inputs->options);
    pp->driver_macros.text = pp->unit->driver_macros ? pp->unit->driver_macros : "";
    open_file(pp, &pp->driver_macros);
    open_file(pp, &built_in);
    pp->line_macro = kf_name(pp->unit, "__LINE__");
    pp->file_macro = kf_name(pp->unit, "__FILE__");
    const struct kf_name *pragma_name = kf_name(pp->unit, "_Pragma");
    struct kf_token token;
    do {
        while ((token = kf_next_expanded(pp)).name == pragma_name)
            pragma_operator(pp);
        kf_add_doubt(&token.doubt, pp->gap_doubt);
        if (!pp->depth)
            kf_add_doubt(&pp->unit->unnamed_doubt, pp->gap_doubt);
        pp->gap_doubt = 0;
        pp->depth += nesting(kf_code(token));
        kf_append(pp->unit, &pp->unit->tokens, token);
        if (token.name)
            token.name->in_output = true;
    } while (token.name);
    if (pp->group != pp->groups)
        kf_give_up(&pp->unit->pool);
    kf_add_doubt(&pp->unit->unnamed_doubt, pp->lasting_doubt);
}

bool kf_preprocess(struct kf_unit *unit, struct kf_inputs *inputs)
{
    struct kf_preprocessor *pp = CK_NEW(struct kf_preprocessor);
    pp->unit = unit;
    pp->inputs = inputs;
    pp->reader = pp->readers;
    pp->group = pp->groups;
    pp->last_directive = &unit->directives;
    bool done = kf_try(&unit->pool, run, pp);
    ck_free(pp->pending.at);
    ck_free(pp->scratch.at);
    ck_free(pp);
    return done;
}
