/* Statements, and the bodies of functions. */
#include "check/source/parser.h"

static struct kf_node *parse_statement(struct kf_parser *p, bool may_be_case);

static struct kf_node *parse_variable(struct kf_parser *p, const struct kf_declaration *declaration)
{
    bool lasting = declaration->is_static || declaration->type->qualifiers.space == KF_IN_CONSTANT;
    struct kf_node *node = kf_node(p, KF_S_DECLARE, NULL);
    node->symbol = kf_bind(p, &declaration->name->symbol, lasting ? KF_IS_STATIC : KF_IS_VARIABLE,
                           declaration->type);
    node->symbol->name = declaration->name;
    /* Other work-items change what is in local memory. */
    node->symbol->addressed = declaration->type->qualifiers.space == KF_IN_LOCAL;
    if (kf_accept(p, '=')) {
        node->symbol->initialiser = p->at;
        node->a = kf_parse_initialiser(p);
    }
    return lasting ? NULL : node;
}

static struct kf_node *parse_declaration(struct kf_parser *p)
{
    struct kf_node *block = kf_node(p, KF_S_BLOCK, NULL);
    struct kf_node **last = &block->a;
    struct kf_declaration specifiers = kf_parse_specifiers(p);
    while (!kf_accept(p, ';')) {
        struct kf_declaration declaration = kf_parse_declarator(p, specifiers);
        if (!declaration.name)
            kf_give_up(p->pool);
        if (declaration.is_typedef)
            kf_declare_type(p, &declaration);
        else if (declaration.type->kind != KF_FUNCTION)
            *last = parse_variable(p, &declaration);
        if (*last)
            last = &(*last)->next;
        if (kf_peek(p) != ';')
            kf_expect(p, ',');
    }
    return block;
}

struct kf_node *kf_parse_block(struct kf_parser *p, bool of_switch)
{
    struct kf_node *block = kf_node(p, KF_S_BLOCK, NULL);
    kf_expect(p, '{');
    p->scope++;
    for (struct kf_node **last = &block->a; !kf_accept(p, '}'); last = &(*last)->next)
        *last = parse_statement(p, of_switch);
    kf_leave_scope(p);
    return block;
}

static struct kf_node *parse_optional(struct kf_parser *p, int end)
{
    struct kf_node *node = kf_peek(p) == end ? NULL : kf_parse_expression(p);
    kf_expect(p, end);
    return node;
}

static struct kf_node *parse_test(struct kf_parser *p)
{
    kf_expect(p, '(');
    struct kf_node *test = kf_parse_expression(p);
    kf_expect(p, ')');
    return test;
}

static struct kf_node *parse_label(struct kf_parser *p, bool may_be_case)
{
    int code = kf_advance(p)->code;
    struct kf_node *node = kf_node(p, code != KF_WORD && may_be_case ? KF_S_CASE : KF_S_LABEL,
                                   code == KF_CASE ? kf_parse_assignment(p) : NULL);
    kf_expect(p, ':');
    p->function->tangled |= node->form == KF_S_LABEL;
    return node;
}

static bool at_label(const struct kf_parser *p)
{
    int code = kf_peek(p);
    return code == KF_CASE || code == KF_DEFAULT || (code == KF_WORD && kf_code(p->at[1]) == ':');
}

/* The body of a branch or a loop, where a label does not count as a statement. */
static struct kf_node *parse_body(struct kf_parser *p)
{
    if (!at_label(p))
        return parse_statement(p, false);
    struct kf_node *block = kf_node(p, KF_S_BLOCK, NULL);
    struct kf_node **last = &block->a;
    for (; at_label(p); last = &(*last)->next)
        *last = parse_label(p, false);
    *last = parse_statement(p, false);
    return block;
}

static struct kf_node *parse_loop(struct kf_parser *p)
{
    struct kf_node *loop = kf_node(p, KF_S_LOOP, NULL);
    loop->code = kf_advance(p)->code;
    if (loop->code == KF_WHILE) {
        loop->a = parse_test(p);
        loop->b = parse_body(p);
        return loop;
    }
    if (loop->code == KF_DO) {
        loop->b = parse_body(p);
        kf_expect(p, KF_WHILE);
        loop->a = parse_test(p);
        kf_expect(p, ';');
        return loop;
    }
    kf_expect(p, '(');
    p->scope++;
    struct kf_node *start = parse_statement(p, false);
    start->next = loop;
    loop->a = parse_optional(p, ';');
    loop->c = parse_optional(p, ')');
    loop->b = parse_body(p);
    kf_leave_scope(p);
    return kf_node(p, KF_S_BLOCK, start);
}

static struct kf_node *parse_branch(struct kf_parser *p)
{
    bool is_switch = kf_advance(p)->code == KF_SWITCH;
    struct kf_node *node = kf_node(p, is_switch ? KF_S_SWITCH : KF_S_IF, parse_test(p));
    node->b = is_switch ? kf_parse_block(p, true) : parse_body(p);
    if (!is_switch && kf_accept(p, KF_ELSE))
        node->c = parse_body(p);
    return node;
}

static struct kf_node *parse_jump(struct kf_parser *p)
{
    struct kf_node *node = kf_node(p, KF_S_JUMP, NULL);
    node->code = kf_advance(p)->code;
    if (node->code == KF_GOTO) {
        p->function->tangled = true;
        kf_expect(p, KF_WORD);
    }
    node->a = parse_optional(p, ';');
    return node;
}

static struct kf_node *parse_asm(struct kf_parser *p)
{
    struct kf_node *node = kf_node(p, KF_S_ASM, NULL);
    kf_advance(p);
    kf_accept(p, KF_VOLATILE);
    kf_expect(p, '(');
    for (struct kf_node **last = &node->a; !kf_accept(p, ')');) {
        if (kf_peek(p) != '(') {
            kf_advance(p);
            continue;
        }
        *last = parse_test(p);
        kf_mark_addressed(*last);
        last = &(*last)->next;
    }
    return node;
}

static struct kf_node *parse_unlabelled(struct kf_parser *p)
{
    switch (kf_peek(p)) {
    case '{':
        return kf_parse_block(p, false);
    case KF_IF:
    case KF_SWITCH:
        return parse_branch(p);
    case KF_FOR:
    case KF_WHILE:
    case KF_DO:
        return parse_loop(p);
    case KF_BREAK:
    case KF_CONTINUE:
    case KF_RETURN:
    case KF_GOTO:
        return parse_jump(p);
    case KF_ASM:
        return parse_asm(p);
    default:
        if (kf_starts_type(p, p->at))
            return parse_declaration(p);
        struct kf_node *expression = parse_optional(p, ';');
        return expression ? expression : kf_node(p, KF_S_BLOCK, NULL);
    }
}

static struct kf_node *parse_statement(struct kf_parser *p, bool may_be_case)
{
    kf_descend(p->pool);
    kf_parse_attributes(p, &(struct kf_attributes){0});
    const struct kf_token *first = p->at;
    struct kf_node *node = at_label(p) ? parse_label(p, may_be_case) : parse_unlabelled(p);
    if (node->form >= KF_S_BLOCK) {
        node->first = first;
        node->last = p->at - 1;
    }
    kf_ascend(p->pool);
    return node;
}

static void parse_function(void *context)
{
    struct kf_parser *p = context;
    struct kf_function *function = p->function;
    for (const struct kf_member *m = function->type->parameters; m; m = m->next)
        function->parameter_count++;
    function->parameters = kf_alloc(p->pool, function->parameter_count * sizeof(void *));
    struct kf_symbol **parameter = function->parameters;
    for (const struct kf_member *m = function->type->parameters; m; m = m->next) {
        *parameter = kf_bind(p, m->name ? &m->name->symbol : NULL, KF_IS_VARIABLE, m->type);
        (*parameter++)->name = m->name;
    }
    function->body = kf_parse_block(p, false);
}

void kf_parse_body(struct kf_unit *unit, struct kf_function *function)
{
    if (function->parsed || !function->text)
        return;
    struct kf_parser p = {unit, &unit->pool, function->text, function, .scope = 1};
    kf_try(p.pool, parse_function, &p);
    while (p.scope)
        kf_leave_scope(&p);
    kf_add_doubt(&function->doubt, p.doubt);
    function->parsed = true;
}
