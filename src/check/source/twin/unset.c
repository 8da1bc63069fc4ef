/* Following values that nothing has set, through expressions and private variables, to their use.
 *
 * A scalar variable has its origin in _ck_uN. Any other, or one whose address is taken, has it in
 * _ck_hN, to which the bounds of a pointer lead. Where only a part of a value may be unset, all of
 * it counts as set. */
#include "check/source/twin/rewriter.h"

enum { PIECES = 64, LARGEST_CLEARED = 256 };

static bool is_scalar(const struct kf_type *type)
{
    return type->kind == KF_BOOL || type->kind == KF_POINTER ||
           ((type->kind == KF_INTEGER || type->kind == KF_REAL) &&
            !(type->name && kf_listed(type->name, "atomic_*")));
}

static bool is_aggregate(const struct kf_type *type)
{
    return type->kind == KF_ARRAY || type->kind == KF_RECORD;
}

bool kf_is_tracked(const struct kf_rewriter *r, const struct kf_symbol *variable)
{
    const struct kf_type *type = variable->type;
    const struct kf_type *element = kf_innermost(type);
    if (!(variable->traits & KF_MAY_BE_UNSET) || variable->role != KF_IS_VARIABLE ||
        type->qualifiers.space != KF_IN_PRIVATE || r->function->has_assembly ||
        (variable->initialiser && (kf_code(*variable->initialiser) == '{' || type != element)))
        return false;
    if (!is_aggregate(type))
        return is_scalar(type) || type->kind == KF_VECTOR;
    /* Its layout must be the same on every device. */
    return kf_bytes(type) && !kf_has_pointers(type) && !element->unportable &&
           (element->record ? !element->record->unportable
                            : is_scalar(element) || element->kind == KF_VECTOR);
}

static size_t number_of(struct kf_rewriter *r, const struct kf_symbol *variable)
{
    r->is_tracked[variable->index] = true;
    return variable->index;
}

const char *kf_either_unset(struct kf_rewriter *r, const char *a, const char *b)
{
    if (!a && !b)
        return NULL;
    return KF_TEXT(r, "_ck_either_unset(%s, %s)", a ? a : "0", b ? b : "0");
}

const char *kf_both_unset(struct kf_rewriter *r, const char *a, const char *b)
{
    return a && b ? KF_TEXT(r, "_ck_both_unset(%s, %s)", a, b) : NULL;
}

static bool is_mask(const struct kf_node *node)
{
    return node->form == KF_E_NUMBER && node->number.value;
}

/* Shifts, and masks that may be 0, are how code gets rid of the bits that it has not set. */
const char *kf_computed_unset(struct kf_rewriter *r, const struct kf_node *node, const char *a,
                              const char *b)
{
    int code = node->code;
    if (code == '&' && (a || b) && (is_mask(node->a) || is_mask(node->b)))
        return KF_TEXT(r, "_ck_masked(%s)", a ? a : b);
    if (code == '&')
        a = b = kf_both_unset(r, a, b);
    return kf_either_unset(r, code == KF_SHIFT_LEFT || code == KF_SHIFT_RIGHT ? NULL : a, b);
}

const char *kf_chosen_unset(struct kf_rewriter *r, const struct kf_node *node,
                            const struct kf_operand *a, const struct kf_operand *b)
{
    if (!a->unset && !(b && b->unset))
        return NULL;
    const char *evaluated = kf_word(r);
    for (unsigned bit = 1; bit <= 2; bit++) {
        const struct kf_operand *side = bit == 1 ? a : b;
        if (side && !side->is_null)
            kf_wrap(r, side->node, KF_TEXT(r, "(%s |= %u,", evaluated, bit), ")");
    }
    kf_wrap(r, node, KF_TEXT(r, "(%s = 0,", evaluated), ")");
    return KF_TEXT(r, "_ck_chosen(%s, %s, %s)", evaluated, a->unset ? a->unset : "0",
                   b && b->unset ? b->unset : "0");
}

const char *kf_use(struct kf_rewriter *r, const char *unset, enum ck_twin_action action,
                   const struct kf_token *anchor)
{
    if (!unset)
        return "";
    return KF_TEXT(r, "_ck_use(_ck, %s, %s);", unset,
                   kf_add_site(r, (struct ck_twin_site){action}, anchor));
}

void kf_use_value(struct kf_rewriter *r, const struct kf_operand *value, enum ck_twin_action action)
{
    kf_after_value(r, value->node, kf_use(r, value->unset, action, value->node->first));
}

static bool is_held(const struct kf_symbol *variable)
{
    return variable->addressed || !is_scalar(variable->type);
}

bool kf_may_be_tracked(const struct kf_rewriter *r, const struct kf_operand *place)
{
    return place->tracked ||
           (r->twin->is_deep && place->space == KF_IN_PRIVATE && !place->variable);
}

const char *kf_with_holder(struct kf_rewriter *r, const struct kf_symbol *variable,
                           const char *bounds)
{
    return kf_is_tracked(r, variable)
               ? KF_TEXT(r, "_ck_holding(%s, &_ck_h%zu)", bounds, number_of(r, variable))
               : bounds;
}

static struct kf_run hull_of(const struct kf_operand *place)
{
    struct kf_run hull = kf_next_run(place, 0);
    for (struct kf_run run = hull; run.bytes; run = kf_next_run(place, run.offset + run.bytes))
        hull.bytes = run.offset + run.bytes - hull.offset;
    return hull;
}

/* The holder of a place, its offset and its size. */
static const char *part_held(struct kf_rewriter *r, const struct kf_operand *place,
                             const struct kf_access *access)
{
    struct kf_run hull = hull_of(place);
    const char *holder = place->tracked ? KF_TEXT(r, "&_ck_h%zu", number_of(r, place->tracked))
                                        : KF_TEXT(r, "_CK_HELD(%s)", access->bounds);
    if (access->spot)
        return KF_TEXT(r, "%s, %s.y + %zu, %s", holder, access->spot, hull.offset,
                       hull.bytes ? KF_TEXT(r, "%zu", hull.bytes) : access->bytes);
    if (!hull.bytes && place->tracked)
        return KF_TEXT(r, "%s, 0, %zu", holder, kf_bytes(place->tracked->type));
    return KF_TEXT(r, "%s, %zu, %zu", holder, place->offset + hull.offset, hull.bytes);
}

const char *kf_load_tracked(struct kf_rewriter *r, const struct kf_operand *place,
                            const struct kf_access *access)
{
    const struct kf_symbol *variable = place->tracked;
    bool is_plain = variable && !is_held(variable);
    if (is_plain && (variable->initialiser || variable->index < r->function->parameter_count))
        return KF_TEXT(r, "_ck_u%zu", number_of(r, variable));
    if (!access->spot)
        kf_add_site(r, (struct ck_twin_site){CK_TWIN_READS}, place->node->last);
    size_t site = access->spot ? access->site : r->twin->site_count - 1;
    return is_plain ? KF_TEXT(r, "_ck_read(_ck_u%zu, %zuu)", number_of(r, variable), site)
                    : KF_TEXT(r, "_ck_load_held(_ck, %s, %zuu)", part_held(r, place, access), site);
}

const char *kf_start_tracking(struct kf_rewriter *r, const struct kf_symbol *variable,
                              const char *unset)
{
    size_t number = number_of(r, variable);
    unset = unset ? unset : "0";
    if (!is_held(variable))
        return KF_TEXT(r, "_ck_u%zu = %s", number, unset);
    unsigned piece_bits = 0;
    while (kf_bytes(variable->type) > (size_t)PIECES << piece_bits)
        piece_bits++;
    return KF_TEXT(r, "_ck_hold(&_ck_h%zu, %s, %u)", number, unset, piece_bits);
}

const char *kf_store_tracked(struct kf_rewriter *r, const struct kf_operand *place,
                             const struct kf_access *access, const char *unset)
{
    if (place->tracked && !is_held(place->tracked))
        return KF_TEXT(r, "%s;", kf_start_tracking(r, place->tracked, unset));
    struct kf_run hull = hull_of(place);
    bool is_exact = !place->lanes.is_unsure && hull.bytes == kf_next_run(place, 0).bytes &&
                    (hull.bytes || access->spot);
    const char *text = KF_TEXT(r, "_ck_store_held(%s, %d, %s);", part_held(r, place, access),
                               is_exact, unset ? unset : "0");
    if (place->tracked)
        return text;
    return KF_TEXT(r, "%s _ck->has_lost_track |= (%s.x & _CK_OBJECT_MASK) == _CK_ANY;", text,
                   access->spot);
}

void kf_let_escape(struct kf_rewriter *r, const struct kf_operand *place,
                   const struct kf_node *address)
{
    if (!place->tracked)
        return;
    r->lets_escape = true;
    kf_wrap(r, address, KF_TEXT(r, "(_ck_h%zu.has_escaped = 1,", number_of(r, place->tracked)),
            ")");
}

/* One with no initialiser gets zeros, or the compiler could drop the code that reports it. */
void kf_declare_tracked(struct kf_rewriter *r, const struct kf_node *node, const char *unset)
{
    struct kf_symbol *variable = node->symbol;
    const char *name = variable->name->text;
    if (!node->a) {
        if (!variable->twin_object)
            variable->twin_object = kf_add_object(r, variable, KF_IN_PRIVATE, -1);
        unset = KF_TEXT(r, "_CK_FRESH(%u)", variable->twin_object);
    }
    const char *start = kf_start_tracking(r, variable, unset);
    if (node->a) {
        kf_wrap(r, node->a, KF_TEXT(r, "({ __typeof__(%s) _ck_v = (", name),
                KF_TEXT(r, "); %s; _ck_v; })", start));
        return;
    }
    if (kf_is_followed(variable))
        start = KF_TEXT(r, "%s, %s = _ck_null()", start, kf_bounds_variable(r, variable));
    const char *zeros = "";
    if (is_aggregate(variable->type)) {
        /* Only another declarator can run code there. */
        name = KF_TEXT(r, "_ck_d%zu", variable->index);
        zeros =
            KF_TEXT(r, "%s, *%s", kf_bytes(variable->type) <= LARGEST_CLEARED ? "= {0}" : "", name);
    }
    kf_edit(r, variable->declared)->after =
        KF_TEXT(r, "%s = (%s, (__typeof__(%s))0)", zeros, start, name);
}
