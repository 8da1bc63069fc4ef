/* Operators and conversions on abstract values, and which conditions count as bounds checks. */
#include "check/kernel/flow.h"

enum { TRUTHS = KF_SOME_TRUE | KF_SOME_FALSE };

struct kf_value kf_data(const struct kf_type *type)
{
    return (struct kf_value){type, KF_ON_DATA};
}

struct kf_value kf_known(struct kf_number number)
{
    return (struct kf_value){kf_type_of_number(number),
                             KF_KNOWN | (number.value ? KF_SOME_TRUE : KF_SOME_FALSE),
                             .number = number.value};
}

static struct kf_number number_of(struct kf_value value)
{
    return kf_narrow(value.number, value.type->bytes ? value.type->bytes : 8,
                     value.type->is_unsigned);
}

struct kf_value kf_join(struct kf_value a, struct kf_value b)
{
    if ((a.traits | b.traits) & KF_UNSET)
        return a.traits & KF_UNSET ? b : a;
    a.traits = (a.traits & b.traits) | ((a.traits | b.traits) & KF_DEPENDENCES);
    a.roots |= b.roots;
    if (a.number != b.number || !(a.traits & KF_KNOWN)) {
        a.traits &= ~(uint64_t)KF_KNOWN;
        a.number = 0;
    }
    return a;
}

static struct kf_value to_pointer(struct kf_flow *flow, struct kf_value value,
                                  const struct kf_type *type)
{
    const struct kf_type *from = value.type->kind == KF_POINTER ? value.type->target : NULL;
    if (!from) {
        kf_escape(flow, value);
        if (value.traits & KF_KNOWN && !value.number)
            return (struct kf_value){type, KF_ON_ARGUMENT | KF_AT_START | KF_AT_ID};
        bool is_local = type->target->qualifiers.space == KF_IN_LOCAL;
        return (struct kf_value){type, KF_ON_DATA, is_local ? KF_PRIVATE : KF_INDIRECT};
    }
    if (value.roots & KF_PRIVATE && !kf_same_type(from, type->target)) {
        kf_lose_contents(flow, from);
        kf_lose_contents(flow, type->target);
    }
    if (!kf_bytes(from) || kf_bytes(from) != kf_bytes(type->target))
        value.traits &= ~(uint64_t)(KF_AT_ID | KF_AT_START);
    value.type = type;
    return value;
}

struct kf_value kf_convert(struct kf_flow *flow, struct kf_value value, const struct kf_type *type)
{
    if (type->kind == KF_POINTER)
        return to_pointer(flow, value, type);
    if (type->kind == KF_IMAGE && value.type->kind == KF_IMAGE)
        return (struct kf_value){type, value.traits, value.roots};
    bool same_record = type->record && type->record == value.type->record;
    if (type->kind != KF_BOOL && type->kind != KF_VOID && !same_record)
        kf_escape(flow, value);
    uint64_t kept = KF_DEPENDENCES;
    if (type->kind == KF_BOOL || (type->kind == KF_INTEGER && type->bytes)) {
        if (value.traits & KF_KNOWN) {
            int64_t number = type->kind == KF_BOOL ? value.number != 0 : value.number;
            value = kf_known(kf_narrow(number, type->bytes, type->is_unsigned));
        }
        kept |= KF_KNOWN | TRUTHS | KF_COUNTING | KF_BOUNDS;
        kept |= type->bytes >= 4 ? KF_FIRST_ID | KF_GLOBAL_ID | KF_PARAMETERS : 0;
    } else if (type->kind == KF_VECTOR && type->target->kind == KF_INTEGER) {
        kept |= TRUTHS;
    } else if (!same_record) {
        value.traits |= KF_ON_DATA;
    }
    return (struct kf_value){type, value.traits & kept, 0, kept & KF_KNOWN ? value.number : 0};
}

uint64_t kf_control(struct kf_value test)
{
    return (test.traits & (KF_ON_DATA | KF_POLLED)) | (test.traits & TRUTHS ? 0 : KF_ON_DATA);
}

void kf_note_test(struct kf_flow *flow, struct kf_value test)
{
    bool is_granted = test.traits & (TRUTHS | KF_COUNTING);
    if (test.traits & KF_ON_ITEM && is_granted && !(test.traits & KF_BOUNDS))
        flow->found.items = (struct ck_items){CK_SOME_ITEMS};
}

static uint64_t negated(uint64_t traits)
{
    return (traits & KF_SOME_TRUE ? KF_SOME_FALSE : 0) |
           (traits & KF_SOME_FALSE ? KF_SOME_TRUE : 0);
}

struct kf_value kf_unary(int code, struct kf_value operand)
{
    if (operand.traits & KF_KNOWN)
        return kf_known(kf_fold_unary(code, number_of(operand)));
    uint64_t traits = operand.traits & KF_DEPENDENCES;
    if (code != '!')
        return (struct kf_value){operand.type, traits, operand.roots};
    traits |= negated(operand.traits) | (operand.traits & KF_FIRST_ID ? KF_SOME_TRUE : 0);
    return (struct kf_value){&kf_int_type, traits | (operand.traits & KF_BOUNDS)};
}

/* Which way `id < limit` is granted to go. Ids start from 0, so a small constant is a lower bound,
 * and anything else an upper one. */
static uint64_t bounds_check(struct kf_value id, struct kf_value limit)
{
    if (!(limit.traits & KF_KNOWN) || limit.number > 2)
        return KF_SOME_TRUE;
    return limit.number <= 0 || !(id.traits & KF_ON_ARGUMENT) ? KF_SOME_FALSE : 0;
}

/* Of `id < limit` or its opposite. A kernel is granted one such limit. */
static uint64_t note_limit(struct kf_flow *flow, struct kf_value id, struct kf_value limit)
{
    struct ck_items items = {CK_ITEMS_BELOW_NUMBER, (size_t)limit.number};
    struct ck_items *known = &flow->found.items;
    if (limit.traits & KF_PARAMETERS)
        items = (struct ck_items){CK_ITEMS_BELOW_ARGUMENT,
                                  __builtin_ctzll(limit.traits >> KF_FIRST_PARAMETER_BIT)};
    else if (!(limit.traits & KF_KNOWN) || bounds_check(id, limit) != KF_SOME_TRUE)
        return 0;
    if (!(id.traits & KF_GLOBAL_ID))
        return 0;
    if (known->which == CK_ALL_ITEMS)
        *known = items;
    return known->which == items.which && known->limit == items.limit ? KF_BOUNDS : 0;
}

static uint64_t comparison(struct kf_flow *flow, int code, struct kf_value a, struct kf_value b)
{
    if ((a.traits | b.traits) & KF_ON_DATA)
        return 0;
    bool is_equality = code == KF_EQUAL || code == KF_UNEQUAL;
    if (!((a.traits ^ b.traits) & KF_ON_ITEM))
        return code == KF_EQUAL ? 0 : KF_COUNTING;
    bool id_on_left = a.traits & KF_ON_ITEM;
    struct kf_value id = id_on_left ? a : b;
    struct kf_value limit = id_on_left ? b : a;
    if (is_equality) {
        if (id.traits & KF_FIRST_ID && limit.traits & KF_KNOWN && !limit.number)
            return code == KF_EQUAL ? KF_SOME_TRUE : KF_SOME_FALSE;
        return 0;
    }
    /* id <= 0 is id < 1. */
    bool inclusive = (code == '>' || code == KF_AT_MOST) == id_on_left;
    limit.number += limit.number < INT64_MAX && inclusive;
    uint64_t bounds = inclusive && !(limit.traits & KF_KNOWN) ? 0 : note_limit(flow, id, limit);
    bool below = (code == '<' || code == KF_AT_MOST) == id_on_left;
    return bounds | (below ? bounds_check(id, limit) : negated(bounds_check(id, limit)));
}

static struct kf_value moved(struct kf_value pointer, int code, struct kf_value offset)
{
    if (offset.traits & KF_KNOWN && !offset.number)
        return pointer;
    bool at_id = code == '+' && pointer.traits & KF_AT_START && offset.traits & KF_GLOBAL_ID;
    pointer.traits =
        (pointer.traits & KF_DEPENDENCES) | (offset.traits & KF_SOURCES) | (at_id ? KF_AT_ID : 0);
    return pointer;
}

/* & and | often join conditions, as && and || do. */
static uint64_t connective(int code, uint64_t a, uint64_t b)
{
    if (code == '&' || code == KF_AND)
        return (a & b & KF_SOME_TRUE) | ((a | b) & KF_SOME_FALSE);
    return ((a | b) & KF_SOME_TRUE) | (a & b & KF_SOME_FALSE);
}

struct kf_value kf_binary(struct kf_flow *flow, int code, struct kf_value a, struct kf_value b)
{
    struct kf_number folded;
    if (a.traits & b.traits & KF_KNOWN && kf_fold(code, number_of(a), number_of(b), &folded))
        return kf_known(folded);
    uint64_t traits = (a.traits | b.traits) & KF_DEPENDENCES;
    if (code == KF_AND || code == KF_OR)
        return (struct kf_value){&kf_int_type, traits | connective(code, a.traits, b.traits)};
    bool a_points = a.type->kind == KF_POINTER;
    bool b_points = b.type->kind == KF_POINTER;
    if (kf_is_comparison(code)) {
        bool null_test = (a_points || b_points) && (code == KF_EQUAL || code == KF_UNEQUAL);
        return (struct kf_value){&kf_int_type,
                                 traits | (null_test ? 0 : comparison(flow, code, a, b))};
    }
    if (a_points && b_points)
        return (struct kf_value){&kf_size_type, traits};
    if (a_points || b_points)
        return a_points ? moved(a, code, b) : moved(b, code, a);
    kf_escape(flow, a);
    kf_escape(flow, b);
    if ((code == '&' || code == '|') && !((a.traits | b.traits) & KF_KNOWN))
        traits |= connective(code, a.traits, b.traits);
    return (struct kf_value){b.type->kind == KF_VECTOR ? b.type : a.type, traits};
}
