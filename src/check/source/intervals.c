#include "check/source/intervals.h"

#include <string.h>

static const struct kf_interval anything = {INT64_MIN, INT64_MAX};

static int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t greatest(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static struct kf_interval point(int64_t value)
{
    return (struct kf_interval){value, value};
}

static bool is_point(struct kf_interval interval)
{
    return interval.low == interval.high;
}

static bool is_ulong(const struct ck_term *term)
{
    return term->bytes == 8 && term->is_unsigned;
}

/* What becomes of these numbers in the type of `term`. */
static struct kf_interval fitted(const struct ck_term *term, struct kf_interval interval)
{
    if (is_point(interval))
        return point(kf_as_type_of(term, interval.low).value);
    if (term->bytes == 8)
        return term->is_unsigned && interval.low < 0 ? anything : interval;
    int64_t count = (int64_t)1 << (8 * term->bytes);
    struct kf_interval all = {term->is_unsigned ? 0 : -count / 2};
    all.high = all.low + count - 1;
    return interval.low >= all.low && interval.high <= all.high ? interval : all;
}

static struct kf_interval argument(const struct kf_box *box, const struct ck_term *term)
{
    const struct ck_launch_values *launch = box->launch;
    const char *value = launch->argument(launch->context, term->place.index, term->place.size);
    if (!value || term->place.offset + term->bytes > term->place.size)
        return anything;
    union {
        int8_t one;
        int16_t two;
        int32_t four;
        int64_t eight;
    } as = {.eight = 0};
    memcpy(&as, value + term->place.offset, term->bytes);
    if (term->bytes <= 2)
        return point(term->bytes == 1 ? as.one : as.two);
    return point(term->bytes == 4 ? as.four : as.eight);
}

static struct kf_interval query(const struct kf_box *box, const struct ck_term *term)
{
    const struct ck_ndrange *range = box->launch->range;
    struct kf_interval side = box->sides[term->number];
    int64_t offset = (int64_t)range->offset[term->number];
    int64_t global = (int64_t)range->global[term->number];
    int64_t local = (int64_t)range->local[term->number];
    switch ((enum kf_query)term->code) {
    case KF_GLOBAL_ID_OF:
        return (struct kf_interval){offset + side.low, offset + side.high};
    case KF_LOCAL_ID_OF:
        if (local && side.low / local == side.high / local)
            return (struct kf_interval){side.low % local, side.high % local};
        return (struct kf_interval){0, local ? local - 1 : side.high};
    case KF_GROUP_ID_OF:
        return (struct kf_interval){local ? side.low / local : 0, side.high / greatest(local, 1)};
    case KF_OTHER_ID:
        return box->sides[0].high || box->sides[1].high || box->sides[2].high
                   ? (struct kf_interval){0, INT64_MAX}
                   : point(0);
    case KF_GLOBAL_SIZE_OF:
        return point(global);
    case KF_LOCAL_SIZE_OF: /* The last group may be a smaller one. */
        if (local && global % local == 0)
            return point(local);
        return (struct kf_interval){1, local ? local : global};
    case KF_GROUPS_OF:
        return local ? point((global - 1) / local + 1) : (struct kf_interval){1, global};
    case KF_OFFSET_OF:
        return point(offset);
    case KF_DIMENSIONS:
        return point((int64_t)range->dimensions);
    default:
        return (struct kf_interval){1, INT32_MAX};
    }
}

static struct kf_interval truth(bool surely, bool never)
{
    return (struct kf_interval){surely, !never};
}

static struct kf_interval compare(int code, struct kf_interval a, struct kf_interval b)
{
    switch (code) {
    case '<':
        return truth(a.high < b.low, a.low >= b.high);
    case KF_AT_MOST:
        return truth(a.high <= b.low, a.low > b.high);
    case '>':
        return compare('<', b, a);
    case KF_AT_LEAST:
        return compare(KF_AT_MOST, b, a);
    default: {
        bool apart = a.high < b.low || b.high < a.low;
        return truth(apart && code == KF_UNEQUAL, apart && code == KF_EQUAL);
    }
    }
}

static struct kf_interval product(struct kf_interval a, struct kf_interval b)
{
    struct kf_interval result = {INT64_MAX, INT64_MIN};
    for (int corner = 0; corner < 4; corner++) {
        int64_t value;
        if (__builtin_mul_overflow(corner & 1 ? a.low : a.high, corner & 2 ? b.low : b.high,
                                   &value))
            return anything;
        result = (struct kf_interval){least(result.low, value), greatest(result.high, value)};
    }
    return result;
}

/* The operators that are followed only where neither side is negative. */
static struct kf_interval calculate_natural(int code, struct kf_interval a, struct kf_interval b)
{
    bool shifts = is_point(b) && b.low < 32;
    if (code == '/' && b.low)
        return (struct kf_interval){a.low / b.high, a.high / b.low};
    if (code == '%' && b.low)
        return a.high < b.low ? a : (struct kf_interval){0, least(a.high, b.high - 1)};
    if (code == '&')
        return (struct kf_interval){0, least(a.high, b.high)};
    if (code == KF_SHIFT_RIGHT && shifts)
        return (struct kf_interval){a.low >> b.low, a.high >> b.low};
    if (code == KF_SHIFT_LEFT && shifts)
        return product(a, point((int64_t)1 << b.low));
    return anything;
}

static struct kf_interval calculate(int code, struct kf_interval a, struct kf_interval b)
{
    struct kf_interval result;
    switch (code) {
    case '+':
        return __builtin_add_overflow(a.low, b.low, &result.low) ||
                       __builtin_add_overflow(a.high, b.high, &result.high)
                   ? anything
                   : result;
    case '-':
        return __builtin_sub_overflow(a.low, b.high, &result.low) ||
                       __builtin_sub_overflow(a.high, b.low, &result.high)
                   ? anything
                   : result;
    case '*':
        return product(a, b);
    case KF_LEAST:
        return (struct kf_interval){least(a.low, b.low), least(a.high, b.high)};
    case KF_GREATEST:
        return (struct kf_interval){greatest(a.low, b.low), greatest(a.high, b.high)};
    default:
        return a.low < 0 || b.low < 0 ? anything : calculate_natural(code, a, b);
    }
}

/* An unsigned long, with INT64_MAX for itself and all that are larger. */
static struct kf_interval saturated(struct kf_interval interval)
{
    if (interval.low >= 0)
        return interval;
    return (struct kf_interval){is_point(interval) ? INT64_MAX : 0, INT64_MAX};
}

static struct kf_interval with_large_operand(int code, struct kf_interval a, struct kf_interval b)
{
    a = saturated(a);
    b = saturated(b);
    bool both_large = a.high == INT64_MAX && b.high == INT64_MAX;
    if (kf_is_comparison(code))
        return both_large ? truth(false, false) : compare(code, a, b);
    return code == KF_LEAST && !both_large ? calculate(code, a, b) : anything;
}

static struct kf_interval evaluate(const struct kf_box *box, kf_term index);

static struct kf_interval connective(const struct kf_box *box, const struct ck_term *term)
{
    kf_term decisive = term->code == KF_AND ? KF_FALSE : KF_TRUE;
    kf_term result = kf_decide(box, term->operands[0]);
    if (result != decisive) {
        kf_term second = kf_decide(box, term->operands[1]);
        result = second == decisive || second == KF_UNDECIDED ? second : result;
    }
    return truth(result == KF_TRUE, result == KF_FALSE);
}

static struct kf_interval binary(const struct kf_box *box, const struct ck_term *term)
{
    if (term->code == KF_AND || term->code == KF_OR)
        return connective(box, term);
    const struct ck_term *left = &box->terms[term->operands[0]];
    const struct ck_term *right = &box->terms[term->operands[1]];
    struct kf_interval a = evaluate(box, term->operands[0]);
    struct kf_interval b = evaluate(box, term->operands[1]);
    if (is_point(a) && is_point(b) && term->code < KF_WORD) {
        struct kf_number result;
        bool is_defined =
            kf_fold(term->code, kf_as_type_of(left, a.low), kf_as_type_of(right, b.low), &result);
        return is_defined ? point(result.value) : anything;
    }
    if ((is_ulong(left) && a.low < 0) || (is_ulong(right) && b.low < 0))
        return with_large_operand(term->code, a, b);
    return term->is_truth ? compare(term->code, a, b) : calculate(term->code, a, b);
}

static struct kf_interval choice(const struct kf_box *box, const struct ck_term *term)
{
    kf_term test = kf_decide(box, term->operands[0]);
    if (test != KF_UNDECIDED)
        return evaluate(box, term->operands[test == KF_TRUE ? 1 : 2]);
    struct kf_interval yes = evaluate(box, term->operands[1]);
    struct kf_interval no = evaluate(box, term->operands[2]);
    return (struct kf_interval){least(yes.low, no.low), greatest(yes.high, no.high)};
}

static struct kf_interval evaluate(const struct kf_box *box, kf_term index)
{
    const struct ck_term *term = &box->terms[index];
    switch ((enum kf_term_form)term->form) {
    case KF_T_NUMBER:
        return point(term->number);
    case KF_T_ARGUMENT:
        return fitted(term, argument(box, term));
    case KF_T_QUERY:
        return query(box, term);
    case KF_T_CAST:
        return fitted(term, evaluate(box, term->operands[0]));
    case KF_T_BINARY:
        return fitted(term, binary(box, term));
    case KF_T_CHOICE:
        return fitted(term, choice(box, term));
    default:
        return anything;
    }
}

kf_term kf_decide(const struct kf_box *box, kf_term condition)
{
    struct kf_interval value = evaluate(box, condition);
    if (value.low > 0 || value.high < 0)
        return KF_TRUE;
    return is_point(value) ? KF_FALSE : KF_UNDECIDED;
}
