/* Finding the accesses in expressions, and following pointers through them. */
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

static struct kf_operand with_unset(struct kf_operand value, const char *unset)
{
    value.unset = unset;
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
    struct kf_operand place = {node, type, true, .space = space, .variable = variable};
    if (kf_is_tracked(r, variable))
        place.tracked = variable;
    /* It cannot be overrun, but it is shared. */
    if (kf_may_be_shared(r, &place)) {
        place.whole = node;
        place.whole_type = type;
        place.anchor = node->first;
    }
    return place;
}

static struct kf_operand pointee(struct kf_rewriter *r, const struct kf_node *node,
                                 struct kf_operand pointer, const struct kf_token *anchor)
{
    if (!is_pointer(&pointer)) {
        r->twin->has_unseen_accesses = true;
        return plain(node, NULL);
    }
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
    if (!type)
        kf_select_lanes(&place, node);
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
    if (base.is_place && (base.type->kind == KF_VECTOR || base.lanes.count))
        return part_of(node, base, NULL);
    if (base.is_place && base.type->kind == KF_ARRAY) {
        if (!is_constant_within(node->b, base.type)) {
            base.whole = node;
            base.anchor = node->last;
        } else {
            base.offset += (size_t)node->b->number.value * kf_bytes(base.type->target);
        }
        base.unset = kf_either_unset(r, base.unset, index.unset);
        base.is_loose |= base.type->is_loose;
        return part_of(node, base, base.type->target);
    }
    base = kf_value_of(r, base);
    bool is_swapped = !is_pointer(&base) && is_pointer(&index);
    const char *unset = kf_either_unset(r, base.unset, index.unset);
    return pointee(r, node, with_unset(is_swapped ? index : base, unset), node->last);
}

static const struct kf_type *find_member(const struct kf_record *record, const struct kf_name *name,
                                         struct kf_operand *place)
{
    place->is_loose |= record->is_packed;
    for (const struct kf_member *member = record->members; member; member = member->next) {
        const struct kf_record *inner = member->name ? NULL : member->type->record;
        const struct kf_type *type = inner ? find_member(inner, name, place) : NULL;
        if (type || member->name == name) {
            place->offset += member->offset;
            return type ? type : member->type;
        }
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
        type = find_member(base.type->record, node->name, &base);
    }
    return base.is_place ? part_of(node, base, type) : with_unset(plain(node, type), base.unset);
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
    place.lanes = (struct kf_lanes){0};
    kf_let_escape(r, &place, node);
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
        return with_unset(plain(node, node->type), operand.unset);
    }
    kf_retype(r, &operand, node->type);
    operand.node = node;
    return operand;
}

static struct kf_operand walk_binary(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_operand left = kf_walk_value(r, node->a);
    struct kf_operand right = kf_walk_value(r, node->b);
    if (node->form == KF_E_LOGICAL) {
        kf_note_conditional(r, node);
        right.unset = kf_chosen_unset(r, node, &right, NULL);
    }
    const char *unset = kf_computed_unset(r, node, left.unset, right.unset);
    if (is_pointer(&left) == is_pointer(&right) ||
        !(node->code == '+' || (node->code == '-' && is_pointer(&left))))
        return with_unset(plain(node, NULL), unset);
    struct kf_operand sum = with_unset(is_pointer(&left) ? left : right, unset);
    if (sum.is_null) {
        /* Some code passes an address as an offset from nothing. */
        return plain(node, sum.type);
    }
    sum.node = node;
    return sum;
}

static struct kf_operand walk_choice(struct kf_rewriter *r, const struct kf_node *node)
{
    const char *test_unset = kf_walk_value(r, node->a).unset;
    kf_note_conditional(r, node);
    struct kf_operand sides[2];
    sides[0] = kf_walk_value(r, node->b);
    sides[1] = kf_walk_value(r, node->c);
    const struct kf_operand *model = &sides[!is_pointer(&sides[0]) || sides[0].is_null];
    if (!is_pointer(model)) {
        const char *unset = kf_chosen_unset(r, node, &sides[0], &sides[1]);
        return with_unset(plain(node, sides[0].type->record ? sides[0].type : NULL),
                          test_unset ? kf_either_unset(r, test_unset, unset) : unset);
    }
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

/* Returns the origin of what it stores. */
static const char *record_store(struct kf_rewriter *r, const struct kf_node *node,
                                const struct kf_operand *place, const struct kf_access *access,
                                const char *unset)
{
    bool updates = node->code != '=';
    if (updates)
        unset = kf_computed_unset(r, node, access->unset, unset);
    if (!access->spot && !place->tracked)
        return unset;
    const char *kept = unset ? kf_word(r) : NULL;
    const char *store =
        kf_record_store(r, access, place, kept, updates ? "0" : kf_hash_of_stored(place));
    kf_after_value(r, node, kept ? KF_TEXT(r, "%s = %s; %s", kept, unset, store) : store);
    return kept;
}

static struct kf_operand walk_assignment(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_operand place = kf_walk(r, node->a);
    struct kf_operand value = kf_walk_value(r, node->b);
    struct kf_access access =
        kf_check_place(r, &place, node->code == '=' ? CK_TWIN_WRITES : CK_TWIN_UPDATES);
    struct kf_operand result = plain(node, place.type);
    if (node->code == '=')
        kf_retype(r, &value, place.type);
    if (node->a->form == KF_E_VARIABLE && kf_is_followed(node->a->symbol))
        result.bounds = kf_bounds_variable(r, node->a->symbol);
    if (result.bounds && node->code == '=') {
        const char *bounds = kf_bounds(r, &value);
        kf_wrap(r, node, "(",
                KF_TEXT(r, ", %s = %s, %s)", result.bounds, bounds, node->a->symbol->name->text));
    }
    return with_unset(result, record_store(r, node, &place, &access, value.unset));
}

static struct kf_operand walk_list(struct kf_rewriter *r, const struct kf_node *node)
{
    struct kf_operand last = plain(node, NULL);
    const char *unset = NULL;
    for (const struct kf_node *item = node->a; item; item = item->next) {
        last = kf_walk_value(r, item);
        unset = node->type && item != node->a ? kf_both_unset(r, unset, last.unset) : last.unset;
    }
    if (node->form != KF_E_COMMA)
        unset = node->form == KF_E_UNARY ? kf_either_unset(r, unset, NULL) : NULL;
    if (node->form != KF_E_COMMA || node->type || !is_pointer(&last))
        return with_unset(
            plain(node, node->type && node->type->kind != KF_ARRAY ? node->type : NULL), unset);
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
        return pointee(r, node, kf_walk_value(r, node->a), node->first);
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
        kf_walk_block(r, node->a);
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
    r->openers = kf_openers_of(r->function, node);
    r->depth--;
    return operand;
}

struct kf_operand kf_walk_value(struct kf_rewriter *r, const struct kf_node *node)
{
    return kf_value_of(r, kf_walk(r, node));
}
