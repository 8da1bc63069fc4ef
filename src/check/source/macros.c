/* Macro definitions and their expansion. */
#include "check/source/positions.h"
#include "check/source/preprocess.h"

#include <string.h>

enum { MOST_PARAMETERS = 256 };

struct kf_macro {
    bool takes_arguments, variadic;
    size_t parameter_count, length;
    struct kf_token body[];
};

/* Lies on the scratch stack, where each argument is followed by an end token. */
struct call {
    const struct kf_macro *macro;
    size_t start;
    kf_doubt doubt;
};

static void push(struct kf_preprocessor *pp, struct kf_token token)
{
    kf_append(pp->unit, &pp->scratch, token);
}

static struct kf_token scan(struct kf_preprocessor *pp)
{
    struct kf_token token = kf_scan(pp->unit, &pp->reader->at);
    token.spelled = kf_position(pp->reader);
    return token;
}

/* Leaves their names on the scratch stack. Returns whether the last takes any number. */
static bool read_parameters(struct kf_preprocessor *pp)
{
    bool variadic = false;
    bool named = false;
    for (struct kf_token token = scan(pp); token.name && kf_code(token) != ')'; token = scan(pp)) {
        variadic = kf_code(token) == KF_ELLIPSIS;
        if (variadic && !named)
            token.name = kf_name(pp->unit, "__VA_ARGS__");
        named = kf_code(token) >= KF_WORD;
        if (named)
            push(pp, token);
    }
    return variadic;
}

struct kf_macro *kf_read_macro(struct kf_preprocessor *pp)
{
    size_t start = pp->scratch.count;
    bool takes_arguments = *pp->reader->at == '(';
    bool variadic = takes_arguments && read_parameters(pp);
    size_t body = pp->scratch.count;
    if (body - start > MOST_PARAMETERS)
        kf_give_up(&pp->unit->pool);
    for (struct kf_token token = scan(pp); token.name; token = scan(pp)) {
        for (size_t i = start; i < body; i++)
            if (pp->scratch.at[i].name == token.name)
                token.parameter = (uint16_t)(i - start + 1);
        push(pp, token);
    }
    size_t length = pp->scratch.count - body;
    struct kf_macro *macro =
        kf_alloc(&pp->unit->pool, sizeof *macro + length * sizeof *macro->body);
    *macro = (struct kf_macro){takes_arguments, variadic, body - start, length};
    for (size_t i = 0; i < length; i++)
        macro->body[i] = pp->scratch.at[body + i];
    pp->scratch.count = start;
    return macro;
}

static struct kf_token next_unexpanded(struct kf_preprocessor *pp)
{
    while (pp->pending.count) {
        struct kf_token token = pp->pending.at[--pp->pending.count];
        if (!token.ends_macro) {
            token.painted |= token.name && token.name->expanding;
            return token;
        }
        token.name->expanding = false;
    }
    return kf_next_in_file(pp);
}

/* Makes a part of the scratch stack the next to be read. */
static void unread(struct kf_preprocessor *pp, size_t start, size_t end, kf_doubt doubt)
{
    while (end > start) {
        struct kf_token token = pp->scratch.at[--end];
        kf_add_doubt(&token.doubt, doubt);
        kf_append(pp->unit, &pp->pending, token);
    }
}

static void push_expanded(struct kf_preprocessor *pp, size_t start, size_t end)
{
    kf_descend(&pp->unit->pool);
    kf_append(pp->unit, &pp->pending, (struct kf_token){0});
    unread(pp, start, end, 0);
    for (struct kf_token token = kf_next_expanded(pp); token.name; token = kf_next_expanded(pp))
        push(pp, token);
    kf_ascend(&pp->unit->pool);
}

static void read_arguments(struct kf_preprocessor *pp, struct call *call)
{
    size_t count = 1;
    for (size_t depth = 0;;) {
        struct kf_token token = next_unexpanded(pp);
        int code = kf_code(token);
        kf_add_doubt(&call->doubt, token.doubt);
        if (code == KF_END)
            kf_give_up(&pp->unit->pool);
        if (code == ')' && !depth)
            break;
        depth += code == '(';
        depth -= code == ')';
        bool in_rest = call->macro->variadic && count == call->macro->parameter_count;
        if (code == ',' && !depth && !in_rest) {
            token.name = NULL;
            count++;
        }
        push(pp, token);
    }
    for (push(pp, (struct kf_token){0}); count < call->macro->parameter_count; count++)
        push(pp, (struct kf_token){0});
}

static size_t find_argument(struct kf_preprocessor *pp, const struct call *call, size_t parameter,
                            size_t *end)
{
    size_t start = call->start;
    for (*end = start; pp->scratch.at[*end].name || --parameter; ++*end)
        if (!pp->scratch.at[*end].name)
            start = *end + 1;
    kf_spend(&pp->unit->pool, (*end - call->start) / 8);
    return start;
}

static void push_as_string(struct kf_preprocessor *pp, size_t start, size_t end)
{
    size_t bytes = sizeof "\"\"";
    for (size_t i = start; i < end; i++)
        bytes += 2 * strlen(pp->scratch.at[i].name->text) + 1;
    char *text = kf_alloc(&pp->unit->pool, bytes);
    char *to = stpcpy(text, "\"");
    for (size_t i = start; i < end; i++) {
        struct kf_token token = pp->scratch.at[i];
        bool is_literal = kf_code(token) == KF_STRING || kf_code(token) == KF_CHARACTER;
        if (token.after_space && i > start)
            *to++ = ' ';
        for (const char *from = token.name->text; *from; *to++ = *from++) {
            if (is_literal && (*from == '"' || *from == '\\'))
                *to++ = '\\';
        }
    }
    *to = '"';
    push(pp, (struct kf_token){kf_name(pp->unit, text)});
}

/* Joins the token at `right` to the one before it, if they make one token. Inlined, it would put
 * its buffer in every frame of the recursion. */
__attribute__((noinline)) static void paste(struct kf_preprocessor *pp, size_t right)
{
    struct kf_token *at = &pp->scratch.at[right];
    size_t length = strlen(at[-1].name->text) + strlen(at->name->text);
    char joined[512];
    if (length >= sizeof joined)
        kf_give_up(&pp->unit->pool);
    stpcpy(stpcpy(joined, at[-1].name->text), at->name->text);
    const char *rest = joined;
    struct kf_name *name = kf_scan(pp->unit, &rest).name;
    if (!name || *rest)
        return;
    at[-1].name = name;
    at[-1].painted = false;
    memmove(at, at + 1, (--pp->scratch.count - right) * sizeof *at);
}

/* Pushes what the body's token `i` stands for, and returns the last token that this used. */
static size_t push_operand(struct kf_preprocessor *pp, const struct call *call, size_t i)
{
    const struct kf_token *body = call->macro->body;
    bool more = i + 1 < call->macro->length;
    bool quoted = kf_code(body[i]) == '#' && more && body[i + 1].parameter;
    if (!quoted && !body[i].parameter) {
        push(pp, body[i]);
        return i;
    }
    size_t end = 0;
    size_t first = pp->scratch.count;
    size_t start = find_argument(pp, call, body[i + quoted].parameter, &end);
    if (quoted)
        push_as_string(pp, start, end);
    else if ((i && kf_code(body[i - 1]) == KF_PASTE) || (more && kf_code(body[i + 1]) == KF_PASTE))
        while (start < end)
            push(pp, pp->scratch.at[start++]);
    else
        push_expanded(pp, start, end);
    if (first < pp->scratch.count)
        pp->scratch.at[first].after_space = body[i].after_space;
    return i + quoted;
}

static void substitute(struct kf_preprocessor *pp, const struct call *call)
{
    const struct kf_macro *macro = call->macro;
    size_t left = pp->scratch.count; /* where the left operand of a ## would start */
    for (size_t i = 0; i < macro->length; i++) {
        size_t right = pp->scratch.count;
        if (kf_code(macro->body[i]) != KF_PASTE || !i || i + 1 == macro->length) {
            left = right;
            i = push_operand(pp, call, i);
            continue;
        }
        /* GNU's ", ## __VA_ARGS__" drops the comma before nothing. */
        bool optional_comma = kf_code(macro->body[i - 1]) == ',' && macro->variadic &&
                              macro->body[i + 1].parameter == macro->parameter_count;
        i = push_operand(pp, call, i + 1);
        if (right > left && pp->scratch.count > right)
            paste(pp, right);
        else if (right > left && optional_comma)
            pp->scratch.count--;
    }
}

/* False if a macro that takes arguments is not given any. */
static bool expand(struct kf_preprocessor *pp, struct kf_token token)
{
    struct call call = {token.name->macro, pp->scratch.count, token.doubt};
    if (call.macro->takes_arguments) {
        struct kf_token next = next_unexpanded(pp);
        if (kf_code(next) != '(') {
            kf_append(pp->unit, &pp->pending, next);
            return false;
        }
        kf_add_doubt(&call.doubt, next.doubt);
        read_arguments(pp, &call);
    }
    size_t result = pp->scratch.count;
    substitute(pp, &call);
    kf_add_doubt(&call.doubt, pp->gap_doubt);
    for (size_t i = result; i < pp->scratch.count; i++) {
        struct kf_token *made = &pp->scratch.at[i];
        kf_add_doubt(&call.doubt, made->doubt);
        made->used = made->used ? made->used : token.used;
        made->after_space = i == result ? token.after_space : made->after_space;
    }
    kf_add_doubt(&pp->gap_doubt, call.doubt);
    kf_append(pp->unit, &pp->pending, (struct kf_token){token.name, .ends_macro = true});
    token.name->expanding = true;
    unread(pp, result, pp->scratch.count, call.doubt);
    pp->scratch.count = call.start;
    return true;
}

/* Keeps the operand of `defined` from being expanded. */
static void paint_operand(struct kf_preprocessor *pp)
{
    struct kf_token first = next_unexpanded(pp);
    if (kf_code(first) == '(') {
        struct kf_token second = next_unexpanded(pp);
        second.painted = true;
        kf_append(pp->unit, &pp->pending, second);
    }
    first.painted = true;
    kf_append(pp->unit, &pp->pending, first);
}

/* __LINE__, and __FILE__ where the source names it. */
__attribute__((noinline)) static struct kf_name *place_macro(struct kf_preprocessor *pp,
                                                             struct kf_token token)
{
    struct kf_pool *pool = &pp->unit->pool;
    struct kf_line line =
        kf_line_at(pp->unit, pp->inputs, token.spelled ? kf_position(pp->reader) : token.used);
    if (token.name == pp->line_macro)
        return kf_name(pp->unit, kf_format(pool, "%u", line.number));
    return line.file ? kf_name(pp->unit, kf_format(pool, "\"%s\"", line.file)) : token.name;
}

struct kf_token kf_next_expanded(struct kf_preprocessor *pp)
{
    for (;;) {
        struct kf_token token = next_unexpanded(pp);
        if (kf_code(token) < KF_WORD || token.painted)
            return token;
        kf_add_doubt(&token.doubt, token.name->macro_doubt);
        if (pp->in_condition && strcmp(token.name->text, "defined") == 0)
            paint_operand(pp);
        if (token.name == pp->line_macro || token.name == pp->file_macro)
            token.name = place_macro(pp, token);
        if (!token.name->macro || !expand(pp, token))
            return token;
    }
}

void kf_expand_line(struct kf_preprocessor *pp)
{
    size_t start = pp->scratch.count;
    for (struct kf_token token = scan(pp); token.name; token = scan(pp))
        push(pp, token);
    size_t end = pp->scratch.count;
    kf_doubt outer = pp->gap_doubt;
    pp->gap_doubt = 0;
    push_expanded(pp, start, end);
    push(pp, (struct kf_token){.doubt = pp->gap_doubt});
    pp->gap_doubt = outer;
    size_t count = pp->scratch.count - end;
    memmove(pp->scratch.at + start, pp->scratch.at + end, count * sizeof *pp->scratch.at);
    pp->scratch.count = start + count;
}
