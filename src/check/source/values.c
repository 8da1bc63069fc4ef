/* Operators and conversions on abstract values. */
#include "check/source/flow.h"

struct kf_value kf_data(const struct kf_type *type)
{
    return (struct kf_value){type};
}

struct kf_value kf_known(struct kf_number number)
{
    return (struct kf_value){kf_type_of_number(number), KF_KNOWN, .number = number.value};
}

static struct kf_number number_of(struct kf_value value)
{
    return kf_narrow(value.number, value.type->bytes ? value.type->bytes : 8,
                     value.type->is_unsigned);
}

kf_term kf_term_of(struct kf_flow *flow, struct kf_value value)
{
    return value.traits & KF_KNOWN ? kf_term_number(flow->terms, number_of(value)) : value.term;
}

struct kf_value kf_join(struct kf_value a, struct kf_value b)
{
    if ((a.traits | b.traits) & KF_UNSET)
        return a.traits & KF_UNSET ? b : a;
    a.traits = (a.traits & b.traits) | ((a.traits | b.traits) & KF_DEPENDENCES);
    a.roots |= b.roots;
    a.term = a.term == b.term ? a.term : KF_UNDECIDED;
    if (a.number != b.number || !(a.traits & KF_KNOWN)) {
        a.traits &= ~(uint32_t)KF_KNOWN;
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
            return (struct kf_value){type, KF_AT_START | KF_AT_ID};
        bool is_local = type->target->qualifiers.space == KF_IN_LOCAL;
        return (struct kf_value){type, .roots = is_local ? KF_PRIVATE : KF_INDIRECT};
    }
    if (value.roots & KF_PRIVATE && !kf_same_type(from, type->target)) {
        kf_lose_contents(flow, from);
        kf_lose_contents(flow, type->target);
    }
    if (!kf_bytes(from) || kf_bytes(from) != kf_bytes(type->target))
        value.traits &= ~(uint32_t)(KF_AT_ID | KF_AT_START);
    value.type = type;
    return value;
}

struct kf_value kf_convert(struct kf_flow *flow, struct kf_value value, const struct kf_type *type)
{
    if (type->kind == KF_POINTER)
        return to_pointer(flow, value, type);
    if (type->kind == KF_IMAGE && value.type->kind == KF_IMAGE)
        return (struct kf_value){type, value.traits, .roots = value.roots};
    bool same_record = type->record && type->record == value.type->record;
    if (type->kind != KF_BOOL && type->kind != KF_VOID && !same_record)
        kf_escape(flow, value);
    bool is_integer = type->kind == KF_BOOL || (type->kind == KF_INTEGER && type->bytes);
    if (is_integer && value.traits & KF_KNOWN) {
        int64_t number = type->kind == KF_BOOL ? value.number != 0 : value.number;
        return (struct kf_value){type, KF_KNOWN,
                                 .number = kf_narrow(number, type->bytes, type->is_unsigned).value};
    }
    uint32_t kept = KF_OF_PARTS | (is_integer && type->bytes >= 4 ? KF_GLOBAL_ID : 0);
    kf_term term = type->record && !same_record ? KF_UNDECIDED : kf_term_of(flow, value);
    return (struct kf_value){type, value.traits & kept, kf_term_convert(flow->terms, term, type)};
}

uint32_t kf_control(struct kf_value test)
{
    return test.traits & KF_POLLED;
}

struct kf_value kf_unary(struct kf_flow *flow, int code, struct kf_value operand)
{
    if (operand.traits & KF_KNOWN)
        return kf_known(kf_fold_unary(code, number_of(operand)));
    struct kf_terms *terms = flow->terms;
    uint32_t traits = operand.traits & KF_DEPENDENCES;
    kf_term term = operand.term;
    if (code == '!')
        return (struct kf_value){&kf_int_type, traits, kf_not(terms, term)};
    if (code == '-')
        term = kf_term_binary(terms, '-', KF_FALSE, term);
    else if (code == '~')
        term = kf_term_binary(terms, '^', term, kf_term_number(terms, (struct kf_number){-1}));
    return (struct kf_value){operand.type, traits, term, operand.roots};
}

static struct kf_value moved(struct kf_value pointer, int code, struct kf_value offset)
{
    if (offset.traits & KF_KNOWN && !offset.number)
        return pointer;
    bool at_id = code == '+' && pointer.traits & KF_AT_START && offset.traits & KF_GLOBAL_ID;
    uint32_t inherited = KF_POLLED | (code == '+' ? KF_SHIFTED : 0);
    pointer.traits =
        (pointer.traits & KF_OF_PARTS) | (offset.traits & inherited) | (at_id ? KF_AT_ID : 0);
    return pointer;
}

struct kf_value kf_binary(struct kf_flow *flow, int code, struct kf_value a, struct kf_value b)
{
    struct kf_number folded;
    if (a.traits & b.traits & KF_KNOWN && kf_fold(code, number_of(a), number_of(b), &folded))
        return kf_known(folded);
    uint32_t traits = (a.traits | b.traits) & KF_DEPENDENCES;
    bool a_points = a.type->kind == KF_POINTER;
    bool b_points = b.type->kind == KF_POINTER;
    bool connects = code == KF_AND || code == KF_OR;
    if (connects && (a.type->kind == KF_VECTOR || b.type->kind == KF_VECTOR))
        return (struct kf_value){&kf_unknown_type, traits};
    kf_term term = kf_term_binary(flow->terms, code, kf_term_of(flow, a), kf_term_of(flow, b));
    if (connects || kf_is_comparison(code))
        return (struct kf_value){&kf_int_type, traits, term};
    if (a_points && b_points)
        return (struct kf_value){&kf_size_type, traits};
    if (a_points || b_points)
        return a_points ? moved(a, code, b) : moved(b, code, a);
    kf_escape(flow, a);
    kf_escape(flow, b);
    if (code == '+')
        traits |= (a.traits | b.traits) & KF_SHIFTED;
    return (struct kf_value){b.type->kind == KF_VECTOR ? b.type : a.type, traits, term};
}
