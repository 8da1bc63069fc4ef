/* The parser's cursor and scopes, and declarations at file scope. */
#include "check/source/parser.h"

#include <string.h>

static const struct {
    const char *names;
    int value;
} builtin_numbers[] = {
    {"false NULL", 0},
    {"true", 1},
    {"memory_order_relaxed", KF_ORDER_RELAXED},
    {"memory_order_acquire", KF_ORDER_ACQUIRE},
    {"memory_order_release", KF_ORDER_RELEASE},
    {"memory_order_acq_rel", 4},
    {"memory_order_seq_cst", 5},
    {"memory_scope_work_item", 0},
    {"memory_scope_work_group", 1},
    {"memory_scope_device", KF_SCOPE_DEVICE},
    {"memory_scope_all_svm_devices memory_scope_all_devices", KF_SCOPE_ALL_DEVICES},
    {"memory_scope_sub_group", 4},
};

struct kf_name *kf_advance(struct kf_parser *p)
{
    if (!p->at->name)
        kf_give_up(p->pool);
    kf_spend(p->pool, 1);
    kf_add_doubt(&p->doubt, p->at->doubt);
    return p->at++->name;
}

bool kf_accept(struct kf_parser *p, int code)
{
    return kf_peek(p) == code && kf_advance(p);
}

struct kf_name *kf_expect(struct kf_parser *p, int code)
{
    if (kf_peek(p) != code)
        kf_give_up(p->pool);
    return kf_advance(p);
}

static int nesting(int code)
{
    return (code == '(' || code == '[' || code == '{') -
           (code == ')' || code == ']' || code == '}');
}

/* Skips one token, and if that opens a bracket, all up to its partner. */
void kf_skip_brackets(struct kf_parser *p)
{
    for (int depth = nesting(kf_advance(p)->code); depth > 0;)
        depth += nesting(kf_advance(p)->code);
}

struct kf_symbol *kf_bind(struct kf_parser *p, struct kf_symbol **binding, int role,
                          const struct kf_type *type)
{
    struct kf_symbol *symbol = KF_NEW(p->pool, struct kf_symbol);
    *symbol = (struct kf_symbol){role, type, .doubt = p->doubt, .scope = p->scope};
    symbol->declared = p->at > p->unit->tokens.at ? p->at - 1 : p->at;
    if (role == KF_IS_VARIABLE)
        symbol->index = p->function->variable_count++;
    if (!binding)
        return symbol;
    if (p->scope) {
        symbol->binding = binding;
        symbol->shadowed = *binding;
        symbol->earlier = p->newest;
        p->newest = symbol;
    }
    return *binding = symbol;
}

void kf_leave_scope(struct kf_parser *p)
{
    for (; p->newest && p->newest->scope == p->scope; p->newest = p->newest->earlier)
        *p->newest->binding = p->newest->shadowed;
    p->scope--;
}

static struct kf_symbol *builtin_symbol(struct kf_pool *pool, const char *name)
{
    struct kf_symbol found = {KF_IS_TYPE, kf_builtin_type(pool, name)};
    for (size_t i = 0; !found.type && i < KF_COUNT(builtin_numbers); i++)
        if (kf_listed(name, builtin_numbers[i].names))
            found = (struct kf_symbol){KF_IS_NUMBER, &kf_int_type, {builtin_numbers[i].value}};
    return found.type ? memcpy(KF_NEW(pool, struct kf_symbol), &found, sizeof found) : NULL;
}

struct kf_symbol *kf_look_up(struct kf_parser *p, struct kf_name *name)
{
    if (!name->symbol && !name->looked_up) {
        name->symbol = builtin_symbol(p->pool, name->text);
        name->looked_up = true;
    }
    struct kf_symbol *symbol = name->symbol;
    /* A name that is surely declared cannot be declared otherwise in hidden text. */
    kf_add_doubt(&p->doubt, symbol ? symbol->doubt : name->symbol_doubt);
    if (symbol && symbol->type->record)
        kf_add_doubt(&p->doubt, symbol->type->record->doubt);
    return symbol;
}

void kf_declare_type(struct kf_parser *p, const struct kf_declaration *declaration)
{
    struct kf_type *type = kf_copy_type(p->pool, declaration->type);
    if (declaration->attributes.alignment) {
        type->is_loose |=
            !kf_alignment(type) || declaration->attributes.alignment < kf_alignment(type);
        type->alignment = declaration->attributes.alignment;
    }
    if (type->record && !type->record->name)
        type->record->name = declaration->name->text;
    kf_bind(p, &declaration->name->symbol, KF_IS_TYPE, type);
}

static bool same_parameters(struct kf_parser *p, const struct kf_type *f, const struct kf_type *g)
{
    const struct kf_member *a = f->parameters;
    const struct kf_member *b = g->parameters;
    for (; a && b && kf_same_type(a->type, b->type); a = a->next, b = b->next) {
        kf_spend(p->pool, 1);
        if (a->type->kind == KF_POINTER &&
            a->type->target->qualifiers.space != b->type->target->qualifiers.space)
            return false;
    }
    return !a && !b;
}

/* Returns whether a body followed. */
static bool declare_function(struct kf_parser *p, const struct kf_declaration *declaration)
{
    struct kf_symbol *symbol = declaration->name->symbol;
    if (!symbol || symbol->role != KF_IS_FUNCTION)
        symbol = kf_bind(p, &declaration->name->symbol, KF_IS_FUNCTION, declaration->type);
    struct kf_declarator *declarator = KF_NEW(p->pool, struct kf_declarator);
    *declarator = (struct kf_declarator){declaration->name, declaration->type, p->declaration,
                                         .last = p->at - 1, p->unit->declarators};
    p->unit->declarators = declarator;
    symbol->doubt = 0; /* each overload has its own */
    struct kf_function *function = symbol->function;
    for (; function; function = function->overload) {
        kf_spend(p->pool, 1);
        if (!function->text &&
            (!function->overloadable || same_parameters(p, function->type, declaration->type)))
            break;
    }
    if (!function) {
        if (kf_peek(p) != '{' && symbol->function && !symbol->function->overloadable)
            return false;
        function = KF_NEW(p->pool, struct kf_function);
        function->overload = symbol->function;
        symbol->function = function;
    }
    function->type = declaration->type;
    function->is_kernel |= declaration->is_kernel;
    function->overloadable |= declaration->attributes.overloadable;
    function->signature_doubt = function->doubt = p->doubt;
    if (kf_peek(p) != '{')
        return false;
    const struct kf_token *text = p->at;
    kf_skip_brackets(p);
    function->text = declarator->body = text;
    declarator->last = p->at - 1;
    function->doubt = p->doubt;
    return true;
}

static void declare_static(struct kf_parser *p, const struct kf_declaration *declaration)
{
    const struct kf_type *type = declaration->type;
    struct kf_symbol *symbol = kf_bind(p, &declaration->name->symbol, KF_IS_STATIC, type);
    symbol->name = declaration->name;
    if (!kf_accept(p, '='))
        return;
    symbol->initialiser = p->at;
    if (kf_peek(p) == '{') {
        kf_skip_brackets(p);
        return;
    }
    const struct kf_node *value = kf_cast(p, type, kf_parse_assignment(p));
    if (value->form == KF_E_NUMBER &&
        (type->qualifiers.is_const || type->qualifiers.space == KF_IN_CONSTANT)) {
        symbol->role = KF_IS_NUMBER;
        symbol->number = value->number;
        symbol->doubt = p->doubt;
    }
}

static void parse_declaration(void *context)
{
    struct kf_parser *p = context;
    struct kf_declaration specifiers = kf_parse_specifiers(p);
    while (!kf_accept(p, ';')) {
        struct kf_declaration declaration = kf_parse_declarator(p, specifiers);
        if (!declaration.name)
            kf_give_up(p->pool);
        if (declaration.is_typedef)
            kf_declare_type(p, &declaration);
        else if (declaration.type->kind != KF_FUNCTION)
            declare_static(p, &declaration);
        else if (declare_function(p, &declaration))
            return;
        if (kf_peek(p) != ';')
            kf_expect(p, ',');
    }
}

/* What a declaration that is not understood names stays unknown. */
static void skip_declaration(struct kf_parser *p)
{
    for (long depth = 0; p->at->name;) {
        p->at->name->is_unread |= !depth;
        int code = kf_code(*p->at++);
        depth += nesting(code);
        if (depth <= 0 && (code == ';' || code == '}'))
            return;
    }
}

void kf_parse_declarations(struct kf_unit *unit)
{
    struct kf_parser p = {unit, &unit->pool, unit->tokens.at};
    while (p.at->name && unit->pool.steps) {
        p.declaration = p.at;
        p.doubt = 0;
        if (kf_peek(&p) == ';') {
            p.at++;
        } else if (!kf_try(p.pool, parse_declaration, &p)) {
            kf_add_doubt(&unit->unnamed_doubt, p.doubt);
            p.at = p.declaration;
            skip_declaration(&p);
        }
    }
}
