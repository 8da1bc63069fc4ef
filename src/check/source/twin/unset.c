/* Following values that nothing has set, through expressions and private variables, to their use.
 *
 * A variable has its origin in _ck_uN, and a vector, an array or a struct the pieces that were set
 * since in _ck_mN. Once its address is taken, which _ck_xN says, it counts as set. Where only a
 * part of a value may be unset, all of it counts as set. */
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

/* Masks and shifts are how code gets rid of the bits that it has not set. */
const char *kf_computed_unset(struct kf_rewriter *r, int code, const char *a, const char *b)
{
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

static size_t piece_of(const struct kf_symbol *variable)
{
    return (kf_bytes(variable->type) + PIECES - 1) / PIECES;
}

static struct kf_run hull_of(const struct kf_operand *place)
{
    struct kf_run hull = kf_next_run(place, 0);
    for (struct kf_run run = hull; run.bytes; run = kf_next_run(place, run.offset + run.bytes))
        hull.bytes = run.offset + run.bytes - hull.offset;
    return hull;
}

static const char *pieces_of(struct kf_rewriter *r, const struct kf_operand *place,
                             const struct kf_access *access)
{
    struct kf_run hull = hull_of(place);
    if (!hull.bytes)
        return "~0ul";
    return KF_TEXT(r, "_ck_pieces(%s%s + %zu, %zu, %zu)", access->spot ? access->spot : "0",
                   access->spot ? ".y" : "", hull.offset + (access->spot ? 0 : place->offset),
                   hull.bytes, piece_of(place->tracked));
}

const char *kf_load_tracked(struct kf_rewriter *r, const struct kf_operand *place,
                            const struct kf_access *access)
{
    const struct kf_symbol *variable = place->tracked;
    size_t number = number_of(r, variable);
    const char *origin = KF_TEXT(r, "_ck_u%zu", number);
    if (!variable->initialiser && number >= r->function->parameter_count) {
        kf_add_site(r, (struct ck_twin_site){CK_TWIN_READS}, place->node->last);
        origin = KF_TEXT(r, "_ck_read(%s, %zuu)", origin, r->twin->site_count - 1);
    }
    if (is_scalar(variable->type))
        return origin;
    return KF_TEXT(r, "(_ck_m%zu & %s ? 0 : %s)", number, pieces_of(r, place, access), origin);
}

static const char *store_whole(struct kf_rewriter *r, const struct kf_symbol *variable,
                               const char *unset)
{
    size_t number = number_of(r, variable);
    const char *text = KF_TEXT(r, "_ck_u%zu = %s", number, unset ? unset : "0");
    return is_scalar(variable->type) ? text : KF_TEXT(r, "%s, _ck_m%zu = 0", text, number);
}

static bool can_escape(const struct kf_symbol *variable)
{
    return variable->addressed || is_aggregate(variable->type);
}

const char *kf_store_tracked(struct kf_rewriter *r, const struct kf_operand *place,
                             const struct kf_access *access, const char *unset)
{
    const struct kf_symbol *variable = place->tracked;
    size_t number = number_of(r, variable);
    if (unset && can_escape(variable))
        unset = KF_TEXT(r, "(_ck_x%zu ? 0 : %s)", number, unset);
    if (place->node->form == KF_E_VARIABLE)
        return KF_TEXT(r, "%s;", store_whole(r, variable, unset));
    size_t piece = piece_of(variable);
    bool covers = kf_narrowest_part(variable->type) % piece == 0 && !place->lanes.is_unsure &&
                  hull_of(place).bytes && hull_of(place).bytes == kf_next_run(place, 0).bytes;
    return KF_TEXT(r, "_ck_store_part(&_ck_u%zu, &_ck_m%zu, %s, %d, %s);", number, number,
                   pieces_of(r, place, access), covers, unset ? unset : "0");
}

void kf_let_escape(struct kf_rewriter *r, struct kf_operand *place, const struct kf_node *address)
{
    if (!place->tracked)
        return;
    size_t number = number_of(r, place->tracked);
    kf_wrap(r, address, KF_TEXT(r, "(_ck_x%zu = 1, _ck_u%zu = 0,", number, number), ")");
    place->tracked = NULL;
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
    const char *start = store_whole(r, variable, unset);
    if (can_escape(variable))
        start = KF_TEXT(r, "%s, _ck_x%zu = 0", start, variable->index);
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
