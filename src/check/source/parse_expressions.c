/* Expressions. Integer constants are folded at once, since types depend on them. */
#include "check/source/parser.h"

#include <string.h>

static struct kf_node *parse_unary(struct kf_parser *p);

struct kf_node *kf_node(struct kf_parser *p, enum kf_form form, struct kf_node *a)
{
    struct kf_node *node = KF_NEW(p->pool, struct kf_node);
    node->form = form;
    node->a = a;
    return node;
}

static struct kf_node *pair(struct kf_parser *p, enum kf_form form, int code, struct kf_node *a,
                            struct kf_node *b)
{
    struct kf_node *node = kf_node(p, form, a);
    node->code = code;
    node->b = b;
    return node;
}

/* For a node that was read from `first` up to here. One that stood in brackets keeps its own. */
static struct kf_node *spanned(struct kf_parser *p, const struct kf_token *first,
                               struct kf_node *node)
{
    if (!node->first) {
        node->first = first;
        node->last = p->at - 1;
    }
    return node;
}

static struct kf_node *typed(struct kf_node *node, const struct kf_type *type)
{
    node->type = type;
    return node;
}

static struct kf_node *number(struct kf_parser *p, struct kf_number value)
{
    struct kf_node *node = kf_node(p, KF_E_NUMBER, NULL);
    node->number = value;
    return typed(node, kf_type_of_number(value));
}

static struct kf_node *opaque(struct kf_parser *p, const struct kf_type *type)
{
    return typed(kf_node(p, KF_E_OPAQUE, NULL), type);
}

struct kf_node *kf_cast(struct kf_parser *p, const struct kf_type *type, struct kf_node *operand)
{
    if (operand->form == KF_E_NUMBER && type->kind == KF_BOOL)
        return typed(number(p, (struct kf_number){operand->number.value != 0}), type);
    if (operand->form == KF_E_NUMBER && type->kind == KF_INTEGER && type->bytes)
        return typed(number(p, kf_narrow(operand->number.value, type->bytes, type->is_unsigned)),
                     type);
    return typed(kf_node(p, KF_E_CAST, operand), type);
}

void kf_mark_addressed(const struct kf_node *node)
{
    while (node->form == KF_E_MEMBER ||
           (node->form == KF_E_INDEX &&
            (node->a->form != KF_E_VARIABLE || node->a->symbol->type->kind == KF_VECTOR)))
        node = node->a;
    if (node->form == KF_E_VARIABLE)
        node->symbol->addressed = true;
}

/* Up to and including the closing bracket. */
static struct kf_node *parse_list(struct kf_parser *p)
{
    struct kf_node *first = NULL;
    for (struct kf_node **last = &first; !kf_accept(p, ')'); last = &(*last)->next) {
        if (last != &first)
            kf_expect(p, ',');
        *last = kf_parse_assignment(p);
    }
    return first;
}

static struct kf_node *parse_word(struct kf_parser *p, struct kf_name *name)
{
    struct kf_symbol *symbol = kf_look_up(p, name);
    if (symbol && symbol->role == KF_IS_TYPE)
        kf_give_up(p->pool);
    if (!symbol && name->is_unread && p->function)
        p->function->uses_unread = true;
    if ((!symbol || symbol->role == KF_IS_FUNCTION) && kf_accept(p, '(')) {
        struct kf_node *call = kf_node(p, KF_E_CALL, parse_list(p));
        call->name = name;
        return call;
    }
    if (!symbol) {
        /* The driver's constants are in capitals. Anything else may be a declaration missed. */
        if (name->text[0] >= 'a' && name->text[0] <= 'z')
            kf_give_up(p->pool);
        return opaque(p, &kf_unknown_type);
    }
    if (symbol->role == KF_IS_FUNCTION)
        kf_give_up(p->pool);
    if (symbol->role == KF_IS_NUMBER)
        return number(p, symbol->number);
    struct kf_node *node = kf_node(p, KF_E_VARIABLE, NULL);
    node->symbol = symbol;
    return node;
}

static struct kf_node *parse_primary(struct kf_parser *p)
{
    struct kf_name *name = kf_advance(p);
    struct kf_number value;
    struct kf_node *node = NULL;
    switch (name->code) {
    case KF_WORD:
        return parse_word(p, name);
    case KF_NUMBER:
    case KF_CHARACTER:
        return kf_literal(name, &value) ? number(p, value) : opaque(p, &kf_float_type);
    case KF_STRING:
        while (kf_accept(p, KF_STRING))
            continue;
        return opaque(p, kf_pointer_to(p->pool, kf_builtin_type(p->pool, "char")));
    case '(':
        if (p->function && kf_peek(p) == '{')
            node = kf_node(p, KF_E_STATEMENTS, kf_parse_block(p, false)->a);
        else
            node = kf_parse_expression(p);
        kf_expect(p, ')');
        return node;
    default:
        kf_give_up(p->pool);
    }
}

static struct kf_node *step(struct kf_parser *p, enum kf_form form, int code, struct kf_node *place)
{
    return pair(p, form, code == KF_INCREMENT ? '+' : '-', place, number(p, (struct kf_number){1}));
}

static struct kf_node *parse_postfix(struct kf_parser *p, const struct kf_token *first,
                                     struct kf_node *node)
{
    for (;;) {
        spanned(p, first, node);
        int code = kf_peek(p);
        if (kf_accept(p, '[')) {
            node = pair(p, KF_E_INDEX, 0, node, kf_parse_expression(p));
            kf_expect(p, ']');
        } else if (kf_accept(p, '.') || kf_accept(p, KF_ARROW)) {
            node = kf_node(p, KF_E_MEMBER, code == '.' ? node : kf_node(p, KF_E_POINTEE, node));
            node->name = kf_expect(p, KF_WORD);
        } else if (kf_accept(p, KF_INCREMENT) || kf_accept(p, KF_DECREMENT)) {
            node = step(p, KF_E_POSTFIX, code, node);
        } else {
            return node;
        }
    }
}

static const struct kf_type *parse_bracketed_type(struct kf_parser *p)
{
    if (kf_peek(p) != '(' || !kf_starts_type(p, p->at + 1))
        return NULL;
    kf_advance(p);
    const struct kf_type *type = kf_parse_declarator(p, kf_parse_specifiers(p)).type;
    kf_expect(p, ')');
    return type;
}

static struct kf_node *parse_cast(struct kf_parser *p, const struct kf_token *first,
                                  const struct kf_type *type)
{
    const struct kf_token *after_type = p->at;
    if (kf_peek(p) == '{')
        return parse_postfix(p, first, typed(kf_parse_initialiser(p), type));
    struct kf_node *operand = NULL;
    if (type->kind == KF_VECTOR && kf_peek(p) == '(' && !kf_starts_type(p, p->at + 1)) {
        kf_advance(p);
        operand = kf_node(p, KF_E_COMMA, parse_list(p));
        if (!operand->a)
            kf_give_up(p->pool);
        /* (float4)(p)[i] is a cast of what follows. */
        operand = operand->a->next ? parse_postfix(p, first, typed(operand, type))
                                   : parse_postfix(p, after_type, operand->a);
        return operand->form == KF_E_MEMBER ? operand : kf_cast(p, type, operand);
    }
    return kf_cast(p, type, parse_unary(p));
}

static struct kf_node *parse_sizeof(struct kf_parser *p)
{
    const struct kf_type *type = parse_bracketed_type(p);
    if (!type) {
        const struct kf_node *operand = parse_unary(p);
        type = operand->form == KF_E_VARIABLE ? operand->symbol->type : &kf_unknown_type;
    }
    size_t bytes = kf_bytes(type);
    return bytes ? number(p, (struct kf_number){(int64_t)bytes, true, true})
                 : opaque(p, &kf_size_type);
}

static struct kf_node *parse_prefixed(struct kf_parser *p)
{
    const struct kf_token *first = p->at;
    int code = kf_peek(p);
    if (kf_accept(p, KF_SIZEOF))
        return parse_sizeof(p);
    if (kf_accept(p, KF_MEASURE)) {
        kf_skip_brackets(p);
        return opaque(p, &kf_size_type);
    }
    if (kf_accept(p, KF_INCREMENT) || kf_accept(p, KF_DECREMENT))
        return step(p, KF_E_ASSIGN, code, parse_unary(p));
    if (code == KF_END || code >= KF_NUMBER || !strchr("&*+-~!", code)) {
        const struct kf_type *type = parse_bracketed_type(p);
        return type ? parse_cast(p, first, type) : parse_postfix(p, first, parse_primary(p));
    }
    kf_advance(p);
    struct kf_node *operand = parse_unary(p);
    if (code == '&')
        kf_mark_addressed(operand);
    if (code == '&' || code == '*')
        return kf_node(p, code == '&' ? KF_E_ADDRESS : KF_E_POINTEE, operand);
    if (operand->form == KF_E_NUMBER)
        return number(p, kf_fold_unary(code, operand->number));
    return pair(p, KF_E_UNARY, code, operand, NULL);
}

static struct kf_node *parse_unary(struct kf_parser *p)
{
    kf_descend(p->pool);
    const struct kf_token *first = p->at;
    struct kf_node *node = spanned(p, first, parse_prefixed(p));
    kf_ascend(p->pool);
    return node;
}

static struct kf_node *parse_binary(struct kf_parser *p, int lowest)
{
    const struct kf_token *first = p->at;
    struct kf_node *left = parse_unary(p);
    while (kf_precedence(kf_peek(p)) >= lowest) {
        int code = kf_advance(p)->code;
        kf_descend(p->pool);
        struct kf_node *right = parse_binary(p, kf_precedence(code) + 1);
        kf_ascend(p->pool);
        struct kf_number folded;
        if (left->form == KF_E_NUMBER && right->form == KF_E_NUMBER &&
            kf_fold(code, left->number, right->number, &folded))
            left = number(p, folded);
        else
            left = pair(p, code == KF_AND || code == KF_OR ? KF_E_LOGICAL : KF_E_BINARY, code, left,
                        right);
        spanned(p, first, left);
    }
    return left;
}

static struct kf_node *parse_choice(struct kf_parser *p, struct kf_node *test)
{
    struct kf_node *node = pair(p, KF_E_CHOICE, 0, test, kf_parse_expression(p));
    kf_expect(p, ':');
    node->c = kf_parse_assignment(p);
    if (test->form != KF_E_NUMBER || node->b->form != KF_E_NUMBER || node->c->form != KF_E_NUMBER)
        return node;
    /* Adding the other as zero gives the common type. */
    struct kf_number sum = {0};
    (test->number.value ? node->c : node->b)->number.value = 0;
    kf_fold('+', node->b->number, node->c->number, &sum);
    return number(p, sum);
}

static int operator_of_update(const char *text)
{
    if (text[0] == '<' || text[0] == '>')
        return text[0] == '<' ? KF_SHIFT_LEFT : KF_SHIFT_RIGHT;
    return (unsigned char)text[0];
}

struct kf_node *kf_parse_assignment(struct kf_parser *p)
{
    const struct kf_token *first = p->at;
    struct kf_node *node = parse_binary(p, 1);
    kf_descend(p->pool);
    if (kf_accept(p, '?')) {
        node = parse_choice(p, node);
    } else if (kf_peek(p) == '=' || kf_peek(p) == KF_UPDATE) {
        int code = operator_of_update(kf_advance(p)->text);
        node = pair(p, KF_E_ASSIGN, code, node, kf_parse_assignment(p));
    }
    kf_ascend(p->pool);
    return spanned(p, first, node);
}

struct kf_node *kf_parse_expression(struct kf_parser *p)
{
    const struct kf_token *start = p->at;
    struct kf_node *first = kf_parse_assignment(p);
    for (struct kf_node *last = first; kf_accept(p, ','); last = last->next)
        last->next = kf_parse_assignment(p);
    return first->next ? spanned(p, start, kf_node(p, KF_E_COMMA, first)) : first;
}

static struct kf_node *parse_element(struct kf_parser *p)
{
    struct kf_name *member = NULL;
    size_t steps = 0;
    for (; kf_peek(p) == '.' || kf_peek(p) == '['; steps++) {
        if (kf_accept(p, '.'))
            member = kf_expect(p, KF_WORD);
        else
            kf_skip_brackets(p);
    }
    if (!steps)
        return kf_parse_initialiser(p);
    kf_expect(p, '=');
    struct kf_node *node = kf_node(p, KF_E_DESIGNATED, kf_parse_initialiser(p));
    node->name = steps == 1 ? member : NULL;
    return node;
}

struct kf_node *kf_parse_initialiser(struct kf_parser *p)
{
    if (!kf_accept(p, '{'))
        return kf_parse_assignment(p);
    struct kf_node *list = kf_node(p, KF_E_BRACES, NULL);
    kf_descend(p->pool);
    for (struct kf_node **last = &list->a; !kf_accept(p, '}'); last = &(*last)->next) {
        *last = parse_element(p);
        if (kf_peek(p) != '}')
            kf_expect(p, ',');
    }
    kf_ascend(p->pool);
    return list;
}
