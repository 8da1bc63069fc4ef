/* Which object a pointer came from. A pointer variable has a second one beside it with the bounds
 * of that object. Of a pointer that has been in memory or in an integer, the address must tell.
 * Images and samplers carry bounds too, for their sizes and their addressing modes. */
#include "check/source/twin/rewriter.h"

enum { LARGEST_ALIGNMENT = 128 };

bool kf_carries_bounds(const struct kf_type *type)
{
    return type->kind == KF_POINTER || type->kind == KF_IMAGE || type->kind == KF_SAMPLER;
}

bool kf_is_followed(const struct kf_symbol *variable)
{
    return variable->role == KF_IS_VARIABLE && kf_carries_bounds(variable->type) &&
           !variable->addressed &&
           (!variable->initialiser ||
            (variable->type->kind == KF_POINTER && kf_code(*variable->initialiser) != '{'));
}

const char *kf_bounds_variable(struct kf_rewriter *r, const struct kf_symbol *variable)
{
    r->has_bounds[variable->index] = true;
    return KF_TEXT(r, "_ck_b%zu", variable->index);
}

const char *kf_temporary(struct kf_rewriter *r)
{
    return KF_TEXT(r, "_ck_t%u", r->temporaries++);
}

const char *kf_word(struct kf_rewriter *r)
{
    return KF_TEXT(r, "_ck_w%u", r->words++);
}

const char *kf_address_text(struct kf_rewriter *r, enum kf_space space, const char *pointer)
{
    bool stays = space == KF_IN_CONSTANT || space == KF_IN_GLOBAL;
    return KF_TEXT(r, stays ? "(size_t)(%s)" : "_CK_ADDRESS(%s)", pointer);
}

static const char *bounds_of_variable(struct kf_rewriter *r, const struct kf_operand *operand)
{
    struct kf_symbol *variable = (struct kf_symbol *)operand->variable;
    if (variable->type->kind == KF_ARRAY && !variable->type->bytes && !variable->initialiser &&
        variable->role == KF_IS_STATIC)
        return "_ck_any()"; /* its size is in another unit */
    if (!variable->twin_object)
        variable->twin_object = kf_add_object(r, variable, operand->space, -1);
    const char *name = variable->name->text;
    const char *bounds = KF_TEXT(r, "_ck_object(%s, sizeof %s, %u%s, __alignof__(%s))",
                                 kf_address_text(r, operand->space, KF_TEXT(r, "&%s", name)), name,
                                 variable->twin_object,
                                 operand->space == KF_IN_LOCAL ? " | _CK_LOCAL_BITS" : "", name);
    if (operand->space == KF_IN_LOCAL && r->routine == r->kernel)
        bounds = KF_TEXT(r, "_CK_WITH_MARKS(%s, _ck_m%u)", bounds, variable->twin_object);
    return kf_with_holder(r, variable, bounds);
}

static void after_evaluating(struct kf_rewriter *r, const struct kf_node *node, const char *target,
                             const char *bounds)
{
    kf_after_value(r, node, KF_TEXT(r, "%s = %s;", target, bounds));
}

const char *kf_bounds(struct kf_rewriter *r, struct kf_operand *operand)
{
    bool is_global = operand->space == KF_IN_GLOBAL;
    if (operand->bounds)
        return operand->bounds;
    if (operand->is_null) {
        operand->bounds = "_ck_null()";
    } else if (operand->variable) {
        operand->bounds = bounds_of_variable(r, operand);
    } else if (operand->origin && (is_global || operand->space == KF_IN_PRIVATE)) {
        r->twin->looks_up = true;
        r->finds_global |= is_global;
        operand->bounds = kf_temporary(r);
        after_evaluating(r, operand->origin, operand->bounds,
                         is_global ? "_ck_find(_ck, (size_t)_ck_v)" : "_CK_FIND_GENERIC(_ck_v)");
    } else {
        operand->bounds = "_ck_any()";
    }
    return operand->bounds;
}

void kf_store_bounds(struct kf_rewriter *r, struct kf_operand *operand, const char *target)
{
    after_evaluating(r, operand->node, target, kf_bounds(r, operand));
}

static unsigned alignment_or(const struct kf_type *pointer, unsigned otherwise)
{
    size_t alignment = pointer->kind == KF_POINTER ? kf_alignment(pointer->target) : 0;
    return alignment && alignment <= LARGEST_ALIGNMENT ? (unsigned)alignment : otherwise;
}

void kf_retype(struct kf_rewriter *r, struct kf_operand *operand, const struct kf_type *type)
{
    if (type->kind != KF_POINTER)
        return;
    unsigned from = alignment_or(operand->type, 1);
    unsigned to = alignment_or(type, type->target->kind == KF_VOID ? 1 : LARGEST_ALIGNMENT);
    if (to > from && !operand->is_null)
        r->raised_alignments |= 2 * (to - from);
    if (operand->type->kind != KF_POINTER)
        *operand = (struct kf_operand){operand->node, &kf_unknown_type, .origin = operand->node,
                                       .is_null = operand->is_null, .unset = operand->unset};
    r->narrows_pointers |=
        !operand->is_null && !(operand->variable && !operand->space) &&
        (operand->type->kind != KF_POINTER ||
         kf_narrowest_part(type->target) < kf_narrowest_part(operand->type->target));
    /* A variable's address is taken in its own space. */
    if (operand->variable)
        kf_bounds(r, operand);
    operand->type = type;
    operand->space = type->target->qualifiers.space;
}
