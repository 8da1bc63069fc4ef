/* Built-in functions that access memory through a pointer. Vendors' own pass through. */
#include "check/source/twin/rewriter.h"

#include <stdlib.h>
#include <string.h>

enum { HALF_BYTES = 2 };

/* vloadN, vstoreN, and their forms for half. The last two arguments are an offset and a pointer. */
static const char *check_lanes(struct kf_rewriter *r, const struct kf_node *call,
                               struct kf_operand *offset)
{
    const char *name = call->name->text;
    struct kf_operand *pointer = offset + 1;
    size_t lanes = strtoul(name + strcspn(name, "0123456789"), NULL, 10);
    lanes = lanes ? lanes : 1;
    bool is_aligned = strstr(name, "a_half");
    bool loads = name[1] == 'l';
    size_t stride = is_aligned && lanes == 3 ? 4 : lanes;
    size_t element = pointer->type->kind == KF_POINTER ? kf_bytes(pointer->type->target) : 0;
    if (!element || (strstr(name, "half") && element != HALF_BYTES) ||
        pointer->type->target->kind == KF_VECTOR) {
        r->twin->has_unseen_accesses = true;
        return NULL;
    }
    const char *kept = kf_temporary(r);
    kf_wrap(r, offset->node, KF_TEXT(r, "(%s.size = (", kept), "), (size_t)0)");
    struct kf_builtin_access use = {{loads ? CK_TWIN_READS : CK_TWIN_WRITES,
                                     .bytes = lanes * element,
                                     .alignment = is_aligned ? stride * element : element},
                                    KF_TEXT(r, " + %s.size * %zu", kept, stride),
                                    offset->unset,
                                    loads ? NULL : offset[-1].unset};
    if (is_aligned)
        r->raised_alignments |= (unsigned)use.site.alignment & ~(unsigned)HALF_BYTES;
    return kf_check_pointer(r, pointer, use, call->first);
}

/* One end of an asynchronous copy, as expressions. */
struct copied {
    const char *check, *spot, *stride, *fault;
    unsigned how;
};

static struct copied check_copied(struct kf_rewriter *r, const struct kf_node *call,
                                  struct kf_operand *side, const char *name,
                                  enum ck_twin_action action)
{
    const char *bounds = kf_bounds(r, side);
    const char *address = kf_address_text(r, side->space, name);
    struct ck_twin_site site = {action, .alignment = kf_alignment(side->type->target)};
    struct copied end = {.spot = KF_TEXT(r, "_ck_spot(%s, %s, 0)", bounds, address),
                         .stride = side->space == KF_IN_LOCAL ? "1" : "_ck_stride",
                         .fault = kf_add_site(r, site, call->first)};
    end.check = KF_TEXT(r, "_ck_check_copy(_ck, %s, %s, sizeof *%s, _ck_n, %s, %s)", bounds,
                        address, name, end.stride, end.fault);
    if (r->twin->is_deep) {
        end.how = kf_number_touch(r) | CK_BY_COPY | (action == CK_TWIN_WRITES ? CK_BY_WRITING : 0);
        kf_note_width(r, side->space, site.alignment, site.alignment);
    }
    return end;
}

/* A bad copy is made empty, since every work-item must still reach it and its event. */
static void check_copy(struct kf_rewriter *r, const struct kf_node *call,
                       struct kf_operand *arguments, bool is_strided)
{
    if (arguments[0].type->kind != KF_POINTER || arguments[1].type->kind != KF_POINTER) {
        r->twin->has_unseen_accesses = true;
        return;
    }
    struct copied from = check_copied(r, call, &arguments[1], "_ck_from", CK_TWIN_READS);
    struct copied to = check_copied(r, call, &arguments[0], "_ck_to", CK_TWIN_WRITES);
    const char *touch = "bool _ck_together = true;";
    r->copies = true;
    if (r->twin->is_deep)
        touch = KF_TEXT(r,
                        "bool _ck_together = !%s; _ck_touch_copy(_ck, %s, %s, (uint2)(%s, %s), "
                        "(uint2)(%u, %u), (uint2)(%s, %s), _ck_ok ? _ck_n : 0, sizeof *_ck_to);",
                        kf_is_alone(r, call, r->split), from.spot, to.spot, from.stride, to.stride,
                        from.how, to.how, from.fault, to.fault);
    const struct kf_token *comma = kf_separator(call->first + 2);
    kf_edit(r, call->first)->instead = "({ __auto_type _ck_to =";
    kf_edit(r, comma)->instead = "); __auto_type _ck_from = (";
    comma = kf_separator(comma + 1);
    kf_edit(r, comma)->instead = "); size_t _ck_n = (";
    comma = kf_separator(comma + 1);
    if (is_strided) {
        kf_edit(r, comma)->instead = "); size_t _ck_stride = (";
        comma = kf_separator(comma + 1);
    }
    kf_edit(r, comma)->instead =
        KF_TEXT(r, "); %s bool _ck_ok = %s; _ck_ok &= %s; %s event_t _ck_event = (",
                is_strided ? "" : "size_t _ck_stride = 1;", from.check, to.check, touch);
    kf_edit(r, call->last)->instead =
        KF_TEXT(r,
                "); if (_ck_together) _ck_event = %s(_ck_to, _ck_from, _ck_ok ? _ck_n : 0, %s "
                "_ck_event); _ck_event; })",
                call->name->text, is_strided ? "_ck_stride," : "");
}

/* An exchange replaces what it finds, which need not have had a value. */
static const char *check_atomic(struct kf_rewriter *r, const struct kf_node *call,
                                struct kf_operand *arguments, size_t count)
{
    const char *name = call->name->text;
    enum ck_twin_action action = CK_TWIN_UPDATES;
    if (kf_listed(name, "atomic_load*"))
        action = CK_TWIN_READS;
    else if (kf_listed(name, "atomic_store* atomic_init atomic_flag_clear*"))
        action = CK_TWIN_WRITES;
    struct kf_builtin_access use = {{action}, .manner = kf_manner_of_atomic(call)};
    if (kf_listed(name, "atomic_xchg atom_xchg atomic_exchange*"))
        use.site.action = CK_TWIN_WRITES;
    use.site.compares_and_exchanges = strstr(name, "cmpxchg") || strstr(name, "compare_exchange");
    const char *unset = kf_check_pointer(r, &arguments[0], use, call->first);
    if (count > 1 && kf_listed(name, "atomic_compare_exchange_*"))
        kf_check_pointer(r, &arguments[1], (struct kf_builtin_access){{action}}, call->first);
    for (const struct kf_operand *at = arguments + 1; at < arguments + count; at++) {
        if (at->type->kind != KF_POINTER)
            kf_use_value(r, at, CK_TWIN_STORES);
    }
    if (r->twin->is_deep)
        kf_order_by_atomic(r, call, action);
    return unset;
}

static struct kf_operand in_space(struct kf_rewriter *r, const struct kf_node *call,
                                  struct kf_operand pointer)
{
    char letter = call->name->text[strlen("to_")];
    struct kf_type *target = kf_copy_type(&r->pool, pointer.type->target);
    target->qualifiers.space = letter == 'g'   ? KF_IN_GLOBAL
                               : letter == 'l' ? KF_IN_LOCAL
                                               : KF_IN_PRIVATE;
    return (struct kf_operand){call, kf_pointer_to(&r->pool, target),
                               .space = target->qualifiers.space, .bounds = kf_bounds(r, &pointer)};
}

/* It changes nothing, but lets the compiler prove most indices of a tile and drop their checks. */
static void mask_local_id(struct kf_rewriter *r, const struct kf_node *call)
{
    if (call->a->form != KF_E_NUMBER || (uint64_t)call->a->number.value >= CK_DIMENSIONS)
        return;
    r->uses_local_ids = true;
    kf_wrap(r, call, "_CK_LOCAL_ID(", KF_TEXT(r, ", %d)", (int)call->a->number.value));
}

static void note_unknown_access(struct kf_rewriter *r, const char *function,
                                const struct kf_operand *pointer)
{
    if (kf_listed(function, "printf prefetch get_fence"))
        return;
    r->twin->has_unseen_accesses |= kf_may_be_shared(r, pointer);
    r->hides_private_stores |= pointer->space == KF_IN_PRIVATE;
}

/* Of a function that no other here is about. */
static const char *follow_values(struct kf_rewriter *r, const struct kf_node *call,
                                 const struct kf_operand *arguments, size_t count)
{
    const char *name = call->name->text;
    const char *unset = NULL;
    for (const struct kf_operand *at = arguments; at < arguments + count; at++) {
        if (at->type->kind == KF_POINTER)
            note_unknown_access(r, name, at);
        else if (strcmp(name, "printf") == 0)
            kf_use_value(r, at, CK_TWIN_PRINTS);
        else if (at == arguments + 1 && kf_listed(name, "select bitselect mix shuffle2"))
            unset = kf_both_unset(r, unset, at->unset);
        else if (at->unset)
            unset = kf_listed(name, "as_* convert_*") ? at->unset
                                                      : kf_either_unset(r, unset, at->unset);
    }
    /* The result of these may be another work-item's value. */
    return strstr(name, "_group_") ? NULL : unset;
}

static void check_image_call(struct kf_rewriter *r, const struct kf_node *call,
                             struct kf_operand *arguments, size_t count)
{
    bool writes = call->name->text[0] == 'w';
    for (size_t i = 1; i < count; i++)
        kf_use_value(r, &arguments[i],
                     writes && i == count - 1 ? CK_TWIN_STORES : CK_TWIN_ADDRESSES);
    kf_check_image_call(r, call, arguments, count);
}

struct kf_operand kf_check_builtin(struct kf_rewriter *r, const struct kf_node *call,
                                   struct kf_operand *arguments, size_t count)
{
    const char *name = call->name->text;
    struct kf_operand result = {call, &kf_unknown_type};
    r->twin->uses_sub_groups |= strstr(name, "sub_group") != NULL;
    r->has_barriers |=
        kf_listed(name, "barrier work_group_* sub_group_* async_* wait_group_events");
    if (!count || (r->twin->is_deep && kf_synchronise(r, call)))
        return result;
    if (strcmp(name, "get_local_id") == 0)
        mask_local_id(r, call);
    else if (count == 2 + (size_t)(name[1] == 's') && kf_listed(name, "vload* vstore*"))
        result.unset = check_lanes(r, call, &arguments[count - 2]);
    else if (kf_listed(name, "atomic_* atom_*") && strcmp(name, "atomic_work_item_fence") != 0)
        result.unset = check_atomic(r, call, arguments, count);
    else if (kf_listed(name, "fract frexp lgamma_r modf remquo sincos"))
        kf_check_pointer(r, &arguments[count - 1], (struct kf_builtin_access){{CK_TWIN_WRITES}},
                         call->first);
    else if (count == 4 && strcmp(name, "async_work_group_copy") == 0)
        check_copy(r, call, arguments, false);
    else if (count == 5 && strcmp(name, "async_work_group_strided_copy") == 0)
        check_copy(r, call, arguments, true);
    else if (kf_listed(name, "read_image* write_image*"))
        check_image_call(r, call, arguments, count);
    else if (kf_listed(name, "to_global to_local to_private") &&
             arguments->type->kind == KF_POINTER)
        return in_space(r, call, arguments[0]);
    else
        result.unset = follow_values(r, call, arguments, count);
    return result;
}
