/* Changes to a unit's tokens, and the text that results. */
#include "check/source/twin/rewriter.h"

#include <string.h>

struct kf_edit *kf_edit(struct kf_rewriter *r, const struct kf_token *token)
{
    if (!token)
        kf_give_up(&r->pool);
    return &r->edited->edits[token - r->edited->unit.tokens.at];
}

void kf_wrap_tokens(struct kf_rewriter *r, const struct kf_token *first,
                    const struct kf_token *last, const char *before, const char *after)
{
    struct kf_edit *edit = kf_edit(r, first);
    edit->before = edit->before ? KF_TEXT(r, "%s %s", before, edit->before) : before;
    edit = kf_edit(r, last);
    edit->after = edit->after ? KF_TEXT(r, "%s %s", edit->after, after) : after;
}

void kf_wrap(struct kf_rewriter *r, const struct kf_node *node, const char *before,
             const char *after)
{
    kf_wrap_tokens(r, node->first, node->last, before, after);
}

void kf_after_value(struct kf_rewriter *r, const struct kf_node *node, const char *statements)
{
    if (*statements)
        kf_wrap(r, node, "({ __auto_type _ck_v = (", KF_TEXT(r, "); %s _ck_v; })", statements));
}

void kf_drop(struct kf_rewriter *r, const struct kf_token *first, const struct kf_token *last)
{
    while (first <= last)
        *kf_edit(r, first++) = (struct kf_edit){.instead = ""};
}

const struct kf_token *kf_separator(const struct kf_token *at)
{
    for (int depth = 0; at->name; at++) {
        int code = kf_code(*at);
        depth += (code == '(' || code == '[' || code == '{') -
                 (code == ')' || code == ']' || code == '}');
        if (depth < 0 || (!depth && (code == ',' || code == ';')))
            break;
    }
    return at;
}

struct output {
    char *text;
    size_t size, capacity;
};

static void print(struct output *out, const char *text, char separator)
{
    size_t length = text ? strlen(text) : 0;
    if (!length)
        return;
    if (out->size + length + 2 > out->capacity) {
        out->capacity = 2 * (out->size + length + 2);
        out->text = ck_resize(out->text, out->capacity);
    }
    char *end = mempcpy(out->text + out->size, text, length);
    end[0] = separator;
    end[1] = '\0';
    out->size += length + 1;
}

char *kf_print_unit(const struct kf_edited_unit *edited, const char *head, const char *tail)
{
    struct output out = {0};
    const struct kf_directive *directive = edited->unit.directives;
    print(&out, head, '\n');
    for (size_t i = 0; edited->unit.tokens.at[i].name; i++) {
        const struct kf_name *name = edited->unit.tokens.at[i].name;
        const struct kf_edit *edit = &edited->edits[i];
        bool is_dropped = edit->instead && !*edit->instead;
        for (; directive && directive->before == i; directive = directive->next) {
            /* The others say something of the statement that follows, or of its block. */
            if (is_dropped && !kf_listed(directive->text, "#undef*") &&
                !strstr(directive->text, " EXTENSION "))
                continue;
            print(&out, " ", '\n');
            print(&out, directive->text, '\n');
        }
        print(&out, edit->before, ' ');
        print(&out, edit->instead ? edit->instead : name->text,
              name->code == ';' || name->code == '{' ? '\n' : ' ');
        print(&out, edit->after, ' ');
    }
    print(&out, tail, '\n');
    return out.text;
}
