/* Finding the accesses in expressions and statements, and following pointers through them. */
#include "check/source/twin/rewriter.h"

enum { DEEPEST = 2048 }; /* a long sum is as deep as it has terms */

static struct kf_operand plain(const struct kf_node *node, const struct kf_type *type)
{
    struct kf_operand value = {node, type ? type : &kf_unknown_type};
    if (value.type->kind == KF_POINTER) {
        value.space = value.type->target->qualifiers.space;
        value.origin = node;
    }
    return value;
}

static bool is_pointer(const struct kf_operand *operand)
{
    return operand->type->kind == KF_POINTER;
}

static struct kf_operand walk_variable(struct kf_rewriter *r, const struct kf_node *node)
{
    const struct kf_symbol *variable = node->symbol;
    const struct kf_type *type = variable->type;
    enum kf_space space = type->qualifiers.space;
    if (variable->role == KF_IS_STATIC && space != KF_IN_CONSTANT && type->kind != KF_SAMPLER) {
        space = KF_IN_GLOBAL;
        if (!type->qualifiers.is_const || kf_has_pointers(type)) {
            r->twin->outcome = CK_TWIN_SHARES_VARIABLES;
            kf_give_up(&r->pool);
        }
    }
    return (struct kf_operand){node, type, true, .space = space, .variable = variable};
}

static struct kf_operand pointee(const struct kf_node *node, struct kf_operand pointer,
                                 const struct kf_token *anchor)
{
    if (!is_pointer(&pointer))
        return plain(node, NULL);
    struct kf_operand place = pointer;
    place.node = place.whole = node;
    place.type = place.whole_type = pointer.type->target;
    place.is_place = true;
    place.is_loose = false;
    place.anchor = anchor;
    return place;
}

/* A member or an element, or else some lanes of a vector. */
static struct kf_operand part_of(const struct kf_node *node, struct kf_operand place,
                                 const struct kf_type *type)
{
    place.node = node;
    place.type = type ? type : &kf_unknown_type;
    if (type && place.whole) {
        place.whole = node;
        place.whole_type = type;
    }
    return place;
}

static bool is_constant_within(const struct kf_node *index, const struct kf_type *array)
{
    size_t element = kf_bytes(array->target);
    return index->form == KF_E_NUMBER && element &&
           (uint64_t)index->number.value < array->bytes / element;
}

static struct kf_operand walk_index(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_operand base = kf_walk(r, node->a);
    struct kf_operand index = kf_walk_value(r, node->b);
    if (base.is_place && base.type->kind == KF_VECTOR)
        return part_of(node, base, NULL);
    if (base.is_place && base.type->kind == KF_ARRAY) {
        if (!is_constant_within(node->b, base.type)) {
            base.whole = node;
            base.anchor = node->last;
        }
        base.is_loose |= base.type->is_loose;
        return part_of(node, base, base.type->target);
    }
    base = kf_value_of(r, base);
    bool is_swapped = !is_pointer(&base) && is_pointer(&index);
    return pointee(node, is_swapped ? index : base, node->last);
}

static const struct kf_type *find_member(const struct kf_record *record, const struct kf_name *name,
                                         bool *is_loose)
{
    *is_loose |= record->is_packed;
    for (const struct kf_member *member = record->members; member; member = member->next) {
        if (member->name == name)
            return member->type;
        const struct kf_record *inner = member->name ? NULL : member->type->record;
        const struct kf_type *type = inner ? find_member(inner, name, is_loose) : NULL;
        if (type)
            return type;
    }
    return NULL;
}

static struct kf_operand walk_member(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_operand base = kf_walk(r, node->a);
    const struct kf_type *type = NULL;
    if (base.whole && !base.anchor)
        base.anchor = node->last;
    if (base.type->record) {
        base.is_loose |= base.type->is_loose;
        type = find_member(base.type->record, node->name, &base.is_loose);
    }
    return base.is_place ? part_of(node, base, type) : plain(node, type);
}

static struct kf_operand walk_address(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_operand place = kf_walk(r, node->a);
    if (!place.is_place)
        return plain(node, NULL);
    struct kf_qualifiers space = {place.space};
    place.node = node;
    place.type = kf_pointer_to(&r->pool, kf_qualified(&r->pool, place.type, space));
    place.is_place = false;
    return place;
}

static struct kf_operand walk_cast(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_operand operand = kf_walk_value(r, node->a);
    if (node->type->kind != KF_POINTER) {
        /* In (float4)(edited).x the lanes would be the cast's. */
        if (node->a->first && kf_code(node->a->first[-1]) == ')' &&
            kf_code(*node->a->first) != '(' && kf_edit(r, node->a->first)->before)
            kf_wrap(r, node->a, "(", ")");
        return plain(node, node->type);
    }
    kf_retype(r, &operand, node->type);
    operand.node = node;
    return operand;
}

static struct kf_operand walk_binary(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_operand left = kf_walk_value(r, node->a);
    struct kf_operand right = kf_walk_value(r, node->b);
    if (is_pointer(&left) == is_pointer(&right) ||
        !(node->code == '+' || (node->code == '-' && is_pointer(&left))))
        return plain(node, NULL);
    struct kf_operand sum = is_pointer(&left) ? left : right;
    if (sum.is_null) {
        /* Some code passes an address as an offset from nothing. */
        return plain(node, sum.type);
    }
    sum.node = node;
    return sum;
}

static struct kf_operand walk_choice(struct kf_rewriter *r, const struct kf_node *node)
{
    kf_walk_value(r, node->a);
    struct kf_operand sides[2];
    sides[0] = kf_walk_value(r, node->b);
    sides[1] = kf_walk_value(r, node->c);
    const struct kf_operand *model = &sides[!is_pointer(&sides[0]) || sides[0].is_null];
    if (!is_pointer(model))
        return plain(node, sides[0].type->record ? sides[0].type : NULL);
    struct kf_operand chosen = {node, model->type, .space = model->space,
                                .bounds = kf_temporary(r)};
    for (struct kf_operand *side = sides; side < sides + 2; side++) {
        if (side->is_null)
            continue;
        if (!is_pointer(side))
            kf_retype(r, side, chosen.type);
        if (side->space != chosen.space)
            chosen.space = KF_IN_PRIVATE;
        kf_store_bounds(r, side, chosen.bounds);
    }
    if (sides[0].is_null || sides[1].is_null)
        kf_wrap(r, node, KF_TEXT(r, "(%s = _ck_null(),", chosen.bounds), ")");
    return chosen;
}

static struct kf_operand walk_assignment(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_operand place = kf_walk(r, node->a);
    struct kf_operand value = kf_walk_value(r, node->b);
    kf_check_place(r, &place, node->code == '=' ? CK_TWIN_WRITES : CK_TWIN_UPDATES);
    struct kf_operand result = plain(node, place.type);
    if (node->code == '=')
        kf_retype(r, &value, place.type);
    if (node->a->form != KF_E_VARIABLE || !kf_is_followed(node->a->symbol))
        return result;
    result.bounds = kf_bounds_variable(r, node->a->symbol);
    if (node->code == '=') {
        const char *bounds = kf_bounds(r, &value);
        kf_wrap(r, node, "(",
                KF_TEXT(r, ", %s = %s, %s)", result.bounds, bounds, node->a->symbol->name->text));
    }
    return result;
}

static struct kf_operand walk_list(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_operand last = plain(node, NULL);
    for (const struct kf_node *item = node->a; item; item = item->next)
        last = kf_walk_value(r, item);
    if (node->form != KF_E_COMMA || node->type || !is_pointer(&last))
        return plain(node, node->type && node->type->kind != KF_ARRAY ? node->type : NULL);
    last.node = node;
    last.is_null = false;
    return last;
}

static struct kf_operand walk_form(struct kf_rewriter *r, const struct kf_node *node)
{
    switch (node->form) {
    case KF_E_NUMBER:
        return (struct kf_operand){node, &kf_int_type, .is_null = !node->number.value};
    case KF_E_VARIABLE:
        return walk_variable(r, node);
    case KF_E_ADDRESS:
        return walk_address(r, node);
    case KF_E_POINTEE:
        return pointee(node, kf_walk_value(r, node->a), node->first);
    case KF_E_INDEX:
        return walk_index(r, node);
    case KF_E_MEMBER:
        return walk_member(r, node);
    case KF_E_CAST:
        return walk_cast(r, node);
    case KF_E_BINARY:
    case KF_E_LOGICAL:
        return walk_binary(r, node);
    case KF_E_CHOICE:
        return walk_choice(r, node);
    case KF_E_ASSIGN:
    case KF_E_POSTFIX:
        return walk_assignment(r, node);
    case KF_E_CALL:
        return kf_walk_call(r, node);
    case KF_E_COMMA:
    case KF_E_BRACES:
    case KF_E_DESIGNATED:
    case KF_E_UNARY:
        return walk_list(r, node);
    case KF_E_STATEMENTS:
        for (const struct kf_node *inner = node->a; inner; inner = inner->next)
            kf_walk_statement(r, inner);
        return plain(node, NULL);
    default:
        return plain(node, NULL);
    }
}

struct kf_operand kf_walk(struct kf_rewriter *r, const struct kf_node *node)
{
    if (++r->depth > DEEPEST)
        kf_give_up(&r->pool);
    struct kf_operand operand = walk_form(r, node);
    r->depth--;
    return operand;
}

struct kf_operand kf_walk_value(struct kf_rewriter *r, const struct kf_node *node)
{
    return kf_value_of(r, kf_walk(r, node));
}

static void walk_declaration(struct kf_rewriter *r, const struct kf_node *node)
{
    const struct kf_symbol *variable = node->symbol;
    struct kf_operand value = kf_walk_value(r, node->a);
    if (node->a->form != KF_E_BRACES)
        kf_retype(r, &value, variable->type);
    if (!kf_is_followed(variable))
        return;
    const char *target = kf_bounds_variable(r, variable);
    const char *bounds = kf_bounds(r, &value);
    kf_wrap(r, node->a, KF_TEXT(r, "({ __typeof__(%s) _ck_v = (", variable->name->text),
            KF_TEXT(r, "); %s = %s; _ck_v; })", target, bounds));
}

/* A search that leaves its object would never find its end among redirected reads. */
static void walk_loop_test(struct kf_rewriter *r, const struct kf_node *test)
{
    size_t sites = r->twin->site_count;
    bool outer = r->in_loop_test;
    r->in_loop_test = true;
    kf_walk_value(r, test);
    r->in_loop_test = outer;
    if (r->twin->site_count > sites)
        kf_wrap(r, test, "({ bool _ck_in = true; bool _ck_more = (", "); _ck_more & _ck_in; })");
}

void kf_walk_statement(struct kf_rewriter *r, const struct kf_node *node)
{
    if (!node)
        return;
    switch (node->form) {
    case KF_S_BLOCK:
        for (const struct kf_node *inner = node->a; inner; inner = inner->next)
            kf_walk_statement(r, inner);
        break;
    case KF_S_DECLARE:
        if (node->a)
            walk_declaration(r, node);
        break;
    case KF_S_LOOP:
    case KF_S_IF:
    case KF_S_SWITCH:
        if (node->a && node->form == KF_S_LOOP)
            walk_loop_test(r, node->a);
        else if (node->a)
            kf_walk_value(r, node->a);
        kf_walk_statement(r, node->b);
        kf_walk_statement(r, node->c);
        break;
    case KF_S_JUMP:
        if (node->code == KF_RETURN)
            kf_rewrite_return(r, node);
        break;
    case KF_S_ASM:
        /* Whether it reads or writes an operand is the assembler's business. */
        for (const struct kf_node *operand = node->a; operand; operand = operand->next)
            kf_walk(r, operand);
        break;
    case KF_S_CASE:
    case KF_S_LABEL:
        break;
    default:
        kf_walk_value(r, node);
    }
}
