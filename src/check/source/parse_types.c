/* Specifiers, declarators, records and enumerations. */
#include "check/source/parser.h"

#include <string.h>

static bool parse_constant(struct kf_parser *p, int64_t *value)
{
    const struct kf_node *node = kf_parse_assignment(p);
    *value = node->form == KF_E_NUMBER ? node->number.value : 0;
    return node->form == KF_E_NUMBER;
}

static void parse_attribute(struct kf_parser *p, struct kf_attributes *attributes)
{
    const char *word = kf_advance(p)->text;
    attributes->packed |= kf_listed(word, "packed __packed__");
    attributes->overloadable |= kf_listed(word, "overloadable __overloadable__");
    attributes->strange |= kf_listed(word, "ext_vector_type __ext_vector_type__ vector_size "
                                           "__vector_size__ mode __mode__");
    if (kf_listed(word, "aligned __aligned__")) {
        int64_t alignment = 0;
        if (kf_accept(p, '(')) {
            parse_constant(p, &alignment);
            kf_expect(p, ')');
        }
        if (alignment <= 0 || alignment > INT32_MAX)
            attributes->strange = true;
        else if ((size_t)alignment > attributes->alignment)
            attributes->alignment = (size_t)alignment;
    } else if (kf_peek(p) == '(') {
        kf_skip_brackets(p);
    }
}

void kf_parse_attributes(struct kf_parser *p, struct kf_attributes *attributes)
{
    while (kf_peek(p) == KF_ATTRIBUTE) {
        if (strcmp(kf_advance(p)->text, "_Alignas") == 0) {
            attributes->strange = true;
            kf_skip_brackets(p);
            continue;
        }
        kf_expect(p, '(');
        kf_expect(p, '(');
        while (!kf_accept(p, ')'))
            if (!kf_accept(p, ','))
                parse_attribute(p, attributes);
        kf_expect(p, ')');
    }
}

static bool parse_qualifier(struct kf_parser *p, struct kf_qualifiers *qualifiers)
{
    int code = kf_peek(p);
    if (code == KF_CONST)
        qualifiers->is_const = true;
    else if (code == KF_VOLATILE)
        qualifiers->is_volatile = true;
    else if (code >= KF_GLOBAL && code <= KF_LOCAL)
        qualifiers->space = KF_IN_GLOBAL + (code - KF_GLOBAL);
    else if (code >= KF_READ_ONLY && code <= KF_READ_WRITE)
        qualifiers->access = CK_IMAGE_READ + (code - KF_READ_ONLY);
    else if (code != KF_IGNORED)
        return false;
    return kf_advance(p);
}

static struct kf_member *member_of(struct kf_parser *p, const struct kf_declaration *declaration)
{
    struct kf_member *member = KF_NEW(p->pool, struct kf_member);
    *member = (struct kf_member){declaration->name, declaration->type,
                                 declaration->attributes.alignment, declaration->attributes.packed};
    return member;
}

static void parse_members(struct kf_parser *p, struct kf_record *record,
                          struct kf_attributes *attributes)
{
    struct kf_member **last = &record->members;
    while (!kf_accept(p, '}')) {
        if (kf_accept(p, ';'))
            continue;
        struct kf_declaration specifiers = kf_parse_specifiers(p);
        do {
            struct kf_declaration declaration = kf_parse_declarator(p, specifiers);
            const struct kf_record *inner = kf_innermost(declaration.type)->record;
            if (inner && !inner->complete)
                kf_give_up(p->pool);
            if (kf_accept(p, ':')) {
                kf_parse_assignment(p);
                attributes->strange = true;
            }
            *last = member_of(p, &declaration);
            last = &(*last)->next;
        } while (kf_accept(p, ','));
        if (kf_peek(p) != '}')
            kf_expect(p, ';');
    }
}

static const struct kf_type *parse_record(struct kf_parser *p)
{
    const struct kf_name *keyword = kf_advance(p);
    struct kf_attributes attributes = {0};
    kf_parse_attributes(p, &attributes);
    struct kf_name *tag = kf_peek(p) == KF_WORD ? kf_advance(p) : NULL;
    const struct kf_symbol *known = tag ? tag->tag : NULL;
    struct kf_record *record = known ? known->type->record : NULL;
    if (!record ||
        (kf_peek(p) == '{' && (record->members || record->complete || known->scope != p->scope))) {
        record = KF_NEW(p->pool, struct kf_record);
        record->is_union = keyword->code == KF_UNION;
        record->name = tag ? kf_format(p->pool, "%s %s", keyword->text, tag->text) : NULL;
        record->doubt = tag ? tag->symbol_doubt : 0;
        known = kf_bind(p, tag ? &tag->tag : NULL, KF_IS_TYPE,
                        kf_copy_type(p->pool, &(struct kf_type){KF_RECORD, .record = record}));
    }
    if (kf_accept(p, '{')) {
        parse_members(p, record, &attributes);
        kf_parse_attributes(p, &attributes);
        kf_lay_out(record, attributes.packed, attributes.alignment,
                   !attributes.strange && !p->unit->packs);
        record->is_packed |= attributes.strange || p->unit->packs;
        record->doubt = p->doubt;
    }
    kf_add_doubt(&p->doubt, record->doubt);
    return known->type;
}

/* Returns whether an int or a uint is known to hold them all. */
static bool parse_enumerators(struct kf_parser *p, struct kf_type *type)
{
    static const struct kf_type enumerator = {KF_INTEGER, "int", 4, 4, .qualifiers.is_const = true};
    bool known = true;
    bool fits = true;
    type->is_unsigned = true;
    for (int64_t value = 0; !kf_accept(p, '}'); value++) {
        struct kf_name *name = kf_expect(p, KF_WORD);
        kf_parse_attributes(p, &(struct kf_attributes){0});
        if (kf_accept(p, '='))
            known = parse_constant(p, &value);
        if (value < INT32_MIN || value > INT32_MAX) {
            fits &= value > 0 && value <= UINT32_MAX && type->is_unsigned;
            known = false;
            value = 0;
        }
        type->is_unsigned &= value >= 0;
        kf_bind(p, &name->symbol, known ? KF_IS_NUMBER : KF_IS_STATIC, &enumerator)->number.value =
            value;
        if (kf_peek(p) != '}')
            kf_expect(p, ',');
    }
    return fits;
}

static const struct kf_type *parse_enum(struct kf_parser *p)
{
    struct kf_attributes attributes = {0};
    kf_advance(p);
    kf_parse_attributes(p, &attributes);
    struct kf_name *tag = kf_peek(p) == KF_WORD ? kf_advance(p) : NULL;
    if (!kf_accept(p, '{')) {
        if (!tag || !tag->tag)
            return &kf_unknown_type;
        kf_add_doubt(&p->doubt, tag->tag->doubt);
        return tag->tag->type;
    }
    struct kf_type *type = kf_copy_type(p->pool, &kf_int_type);
    type->name = tag ? kf_format(p->pool, "enum %s", tag->text) : "enum";
    bool fits = parse_enumerators(p, type);
    kf_parse_attributes(p, &attributes);
    if (!fits || attributes.packed || attributes.alignment || attributes.strange)
        type->bytes = type->alignment = 0;
    return kf_bind(p, tag ? &tag->tag : NULL, KF_IS_TYPE, type)->type;
}

static bool is_word_or_qualifier(struct kf_token token)
{
    return kf_code(token) == KF_WORD || kf_code(token) >= KF_TYPEDEF;
}

bool kf_starts_type(struct kf_parser *p, const struct kf_token *at)
{
    if (kf_code(*at) != KF_WORD)
        return kf_code(*at) >= KF_TYPEDEF;
    const struct kf_symbol *symbol = kf_look_up(p, at->name);
    if (symbol)
        return symbol->role == KF_IS_TYPE;
    /* An undeclared name is a type of the driver's where an expression could not go on so. */
    return is_word_or_qualifier(at[1]) || (kf_code(at[1]) == '*' && kf_code(at[2]) == ')');
}

struct specifiers {
    struct kf_declaration declaration;
    struct kf_qualifiers qualifiers;
    int sign;
    bool is_pipe;
};

static bool parse_type_name(struct kf_parser *p, struct specifiers *s)
{
    const struct kf_type **type = &s->declaration.type;
    const char *word = p->at->name->text;
    if (*type || s->sign) {
        if (!kf_listed(word, "char short int long double"))
            return false;
        if (!*type || (*type)->bytes == 4)
            *type = kf_look_up(p, p->at->name) ? p->at->name->symbol->type : &kf_unknown_type;
        else if (strcmp(word, "int") != 0)
            *type = &kf_unknown_type; /* long long and long double are reserved */
        return kf_advance(p);
    }
    const struct kf_symbol *symbol = kf_look_up(p, p->at->name);
    /* These two are keywords only from OpenCL C 2.0. */
    if (!symbol && kf_listed(word, "pipe generic"))
        s->is_pipe |= word[0] == 'p';
    else
        *type = symbol && symbol->role == KF_IS_TYPE ? symbol->type : &kf_unknown_type;
    return kf_advance(p);
}

static const struct kf_type *parse_typeof(struct kf_parser *p)
{
    const struct kf_type *type = &kf_unknown_type;
    kf_advance(p);
    kf_expect(p, '(');
    if (kf_starts_type(p, p->at)) {
        type = kf_parse_declarator(p, kf_parse_specifiers(p)).type;
    } else {
        const struct kf_node *node = kf_parse_expression(p);
        if (node->form == KF_E_VARIABLE)
            type = node->symbol->type;
    }
    kf_expect(p, ')');
    return type;
}

static bool parse_specifier(struct kf_parser *p, struct specifiers *s)
{
    struct kf_declaration *declaration = &s->declaration;
    int code = kf_peek(p);
    switch (code) {
    case KF_WORD:
        return parse_type_name(p, s);
    case KF_ATTRIBUTE:
        kf_parse_attributes(p, &declaration->attributes);
        return true;
    case KF_STRUCT:
    case KF_UNION:
        declaration->type = parse_record(p);
        return true;
    case KF_ENUM:
        declaration->type = parse_enum(p);
        return true;
    case KF_TYPEOF:
        declaration->type = parse_typeof(p);
        return true;
    case KF_SIGNED:
    case KF_UNSIGNED:
        s->sign = code;
        return kf_advance(p);
    case KF_TYPEDEF:
    case KF_KERNEL:
    case KF_STATIC:
        declaration->is_typedef |= code == KF_TYPEDEF;
        declaration->is_kernel |= code == KF_KERNEL;
        declaration->is_static |= code == KF_STATIC;
        return kf_advance(p);
    default:
        return parse_qualifier(p, &s->qualifiers);
    }
}

struct kf_declaration kf_parse_specifiers(struct kf_parser *p)
{
    static const struct kf_type pipe_type = {KF_OPAQUE, "pipe"};
    struct specifiers s = {0};
    const struct kf_token *start = p->at;
    kf_descend(p->pool);
    while (parse_specifier(p, &s))
        continue;
    kf_ascend(p->pool);
    if (p->at == start)
        kf_give_up(p->pool);
    const struct kf_type *type = s.declaration.type ? s.declaration.type : &kf_int_type;
    if (s.sign == KF_UNSIGNED && type->kind == KF_INTEGER)
        type = kf_builtin_type(p->pool, kf_format(p->pool, "u%s", type->name));
    if (s.is_pipe)
        type = &pipe_type;
    s.declaration.type = kf_qualified(p->pool, type ? type : &kf_unknown_type, s.qualifiers);
    return s.declaration;
}

static const struct kf_type *parse_parameters(struct kf_parser *p, const struct kf_type *result)
{
    struct kf_type *type = kf_copy_type(p->pool, &(struct kf_type){KF_FUNCTION, .target = result});
    struct kf_member **last = &type->parameters;
    while (!kf_accept(p, ')')) {
        if (kf_accept(p, KF_ELLIPSIS))
            continue;
        struct kf_declaration parameter = kf_parse_declarator(p, kf_parse_specifiers(p));
        const struct kf_type *given = parameter.type;
        if (given->kind == KF_ARRAY)
            parameter.type =
                kf_pointer_to(p->pool, kf_qualified(p->pool, given->target, given->qualifiers));
        if (given->kind != KF_VOID) {
            *last = member_of(p, &parameter);
            last = &(*last)->next;
        }
        if (kf_peek(p) != ')')
            kf_expect(p, ',');
    }
    type->parameters_end = p->at - 1;
    return type;
}

static const struct kf_type *parse_suffixes(struct kf_parser *p, const struct kf_type *type)
{
    kf_descend(p->pool);
    if (kf_accept(p, '(')) {
        type = parse_parameters(p, type);
    } else if (kf_accept(p, '[')) {
        int64_t count = 0;
        while (kf_accept(p, KF_STATIC) || parse_qualifier(p, &(struct kf_qualifiers){0}))
            continue;
        if (kf_peek(p) != ']')
            parse_constant(p, &count);
        kf_expect(p, ']');
        type = kf_array_of(p->pool, parse_suffixes(p, type), count);
    }
    kf_ascend(p->pool);
    return type;
}

struct kf_declaration kf_parse_declarator(struct kf_parser *p, struct kf_declaration specifiers)
{
    struct kf_declaration d = specifiers;
    kf_descend(p->pool);
    while (kf_accept(p, '*')) {
        struct kf_qualifiers qualifiers = {0};
        do
            kf_parse_attributes(p, &d.attributes);
        while (parse_qualifier(p, &qualifiers));
        d.type = kf_qualified(p->pool, kf_pointer_to(p->pool, d.type), qualifiers);
    }
    if (kf_peek(p) == '(') {
        /* In (*name)[4] what follows the brackets applies first. */
        const struct kf_token *inner = p->at + 1;
        kf_skip_brackets(p);
        d.type = parse_suffixes(p, d.type);
        const struct kf_token *end = p->at;
        p->at = inner;
        d = kf_parse_declarator(p, d);
        kf_expect(p, ')');
        p->at = end;
    } else {
        d.name = kf_peek(p) == KF_WORD ? kf_advance(p) : NULL;
        d.type = parse_suffixes(p, d.type);
    }
    kf_parse_attributes(p, &d.attributes);
    if (d.attributes.strange && d.type->kind != KF_FUNCTION)
        d.type = &kf_unknown_type;
    kf_ascend(p->pool);
    return d;
}
