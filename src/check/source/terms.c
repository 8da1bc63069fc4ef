#include "check/source/terms.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 64, MOST_TERMS = 1 << 16, MOST_WEIGHT = 200 };

static kf_term *slot_of(const struct kf_terms *terms, const struct ck_term *term)
{
    size_t mask = 2 * terms->capacity - 1;
    size_t at = XXH64(term, sizeof *term, 0) & mask;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): both views fill the union */
    while (terms->slots[at] && memcmp(&terms->at[terms->slots[at]], term, sizeof *term) != 0)
        at = (at + 1) & mask;
    return &terms->slots[at];
}

static void make_room(struct kf_terms *terms, size_t capacity)
{
    terms->capacity = capacity;
    terms->at = ck_resize(terms->at, capacity * sizeof *terms->at);
    ck_free(terms->slots);
    terms->slots = ck_alloc(2 * capacity * sizeof *terms->slots);
    for (kf_term i = 1; i < terms->count; i++)
        *slot_of(terms, &terms->at[i]) = i;
}

static kf_term intern(struct kf_terms *terms, struct ck_term term)
{
    term.weight = 1;
    term.is_scalar = term.form != KF_T_AGGREGATE && term.form != KF_T_LANES;
    for (size_t i = 0; i < KF_COUNT(term.operands); i++) {
        term.weight += terms->at[term.operands[i]].weight;
        term.on_item |= terms->at[term.operands[i]].on_item;
    }
    if (terms->count == terms->capacity && terms->count < MOST_TERMS)
        make_room(terms, 2 * terms->capacity);
    kf_term *slot = slot_of(terms, &term);
    if (!*slot && terms->count < MOST_TERMS && term.weight <= MOST_WEIGHT) {
        terms->at[terms->count] = term;
        *slot = (kf_term)terms->count++;
    }
    return *slot;
}

void kf_terms_init(struct kf_terms *terms)
{
    *terms = (struct kf_terms){.count = 1};
    make_room(terms, FIRST_CAPACITY);
    terms->at[KF_UNDECIDED] = (struct ck_term){.bytes = 8};
    kf_term_number(terms, (struct kf_number){0});
    kf_term_number(terms, (struct kf_number){1});
}

void kf_terms_free(struct kf_terms *terms)
{
    ck_free(terms->at);
    ck_free(terms->slots);
}

void kf_terms_keep(const struct kf_terms *terms, struct ck_kernel_facts *facts,
                   struct ck_param_facts *params, struct kf_pool *pool)
{
    kf_term *kept = ck_alloc(terms->count * sizeof *kept);
    kept[KF_FALSE] = kept[KF_TRUE] = true;
    for (size_t i = 0; i <= facts->param_count; i++) {
        for (size_t kind = 0; kind < CK_ACCESS_KINDS; kind++)
            kept[(i < facts->param_count ? &params[i] : &facts->indirect)->when[kind]] = true;
    }
    facts->term_count = 1;
    for (size_t i = terms->count - 1; i > 0; i--) {
        for (size_t j = 0; kept[i] && j < KF_COUNT(terms->at[i].operands); j++)
            kept[terms->at[i].operands[j]] = true;
        facts->term_count += kept[i];
    }
    struct ck_term *copies = kf_alloc(pool, facts->term_count * sizeof *copies);
    kept[KF_UNDECIDED] = true;
    for (kf_term i = 0, count = 0; i < terms->count; i++) {
        if (!kept[i])
            continue;
        struct ck_term *copy = &copies[kept[i] = count++];
        *copy = terms->at[i];
        for (size_t j = 0; j < KF_COUNT(copy->operands); j++)
            copy->operands[j] = kept[copy->operands[j]];
        if (copy->form == KF_T_ARGUMENT && copy->place.index < facts->param_count)
            params[copy->place.index].is_tested = true;
    }
    for (size_t i = 0; i <= facts->param_count; i++) {
        kf_term *when = (i < facts->param_count ? &params[i] : &facts->indirect)->when;
        for (size_t kind = 0; kind < CK_ACCESS_KINDS; kind++)
            when[kind] = kept[when[kind]];
    }
    facts->terms = copies;
    ck_free(kept);
}

static struct ck_term typed(enum kf_term_form form, struct kf_number type)
{
    return (struct ck_term){
        .form = form, .bytes = type.is_long ? 8 : 4, .is_unsigned = type.is_unsigned};
}

kf_term kf_term_number(struct kf_terms *terms, struct kf_number number)
{
    struct ck_term term = typed(KF_T_NUMBER, number);
    term.number = number.value;
    term.is_truth = !number.is_long && !number.is_unsigned && (uint64_t)number.value <= 1;
    return intern(terms, term);
}

static bool is_integer(const struct kf_type *type)
{
    return type->kind == KF_INTEGER && type->bytes;
}

static size_t lanes_of(const struct kf_type *type)
{
    if (type->kind != KF_VECTOR || !is_integer(type->target))
        return 0;
    return type->name && strchr(type->name, '3') ? 3 : type->bytes / type->target->bytes;
}

static kf_term cast(struct kf_terms *terms, kf_term term, size_t bytes, bool is_unsigned)
{
    struct ck_term from = terms->at[term];
    if (!from.is_scalar)
        return KF_UNDECIDED;
    if (from.form == KF_T_NUMBER)
        return kf_term_number(terms, kf_narrow(from.number, bytes, is_unsigned));
    if ((from.bytes == bytes && from.is_unsigned == is_unsigned) || (from.is_truth && bytes < 4))
        return term;
    return intern(terms, (struct ck_term){.operands = {term},
                                          .form = KF_T_CAST,
                                          .bytes = (uint8_t)bytes,
                                          .is_unsigned = is_unsigned});
}

static kf_term vector(struct kf_terms *terms, size_t bytes, bool is_unsigned, const kf_term *lanes,
                      size_t count)
{
    kf_term rest = KF_UNDECIDED;
    while (count--) {
        kf_term lane = cast(terms, lanes[count], bytes, is_unsigned);
        rest = intern(terms, (struct ck_term){.operands = {lane, rest},
                                              .form = KF_T_LANES,
                                              .bytes = (uint8_t)bytes,
                                              .is_unsigned = is_unsigned});
        if (!rest)
            break;
    }
    return rest;
}

kf_term kf_term_vector(struct kf_terms *terms, const struct kf_type *type, const kf_term *lanes,
                       size_t count)
{
    if (!count || count != lanes_of(type))
        return KF_UNDECIDED;
    return vector(terms, type->target->bytes, type->target->is_unsigned, lanes, count);
}

static size_t count_lanes(const struct kf_terms *terms, kf_term vector)
{
    size_t count = 0;
    for (; terms->at[vector].form == KF_T_LANES; vector = terms->at[vector].operands[1])
        count++;
    return count;
}

kf_term kf_term_lane(const struct kf_terms *terms, kf_term vector, size_t lane)
{
    if (lane >= count_lanes(terms, vector))
        return KF_UNDECIDED;
    while (lane--)
        vector = terms->at[vector].operands[1];
    return terms->at[vector].operands[0];
}

kf_term kf_term_signs(struct kf_terms *terms, int code, kf_term vector)
{
    size_t count = count_lanes(terms, vector);
    kf_term result = KF_UNDECIDED;
    for (size_t i = 0; i < count; i++) {
        kf_term sign = kf_term_binary(terms, '<', kf_term_lane(terms, vector, i), KF_FALSE);
        result = i ? kf_term_binary(terms, code, result, sign) : sign;
    }
    return result;
}

static kf_term stored_at(struct kf_terms *terms, struct kf_argument_place place,
                         const struct kf_type *type)
{
    if (type->record)
        return intern(terms, (struct ck_term){.place = place, .form = KF_T_AGGREGATE});
    if (is_integer(type))
        return intern(terms, (struct ck_term){.place = place,
                                              .form = KF_T_ARGUMENT,
                                              .bytes = (uint8_t)type->bytes,
                                              .is_unsigned = type->is_unsigned});
    kf_term lanes[KF_MOST_LANES] = {0};
    for (size_t i = 0; i < lanes_of(type); i++, place.offset += type->target->bytes)
        lanes[i] = stored_at(terms, place, type->target);
    return kf_term_vector(terms, type, lanes, lanes_of(type));
}

kf_term kf_term_argument(struct kf_terms *terms, size_t index, const struct kf_type *type)
{
    size_t size = kf_bytes(type);
    if (!size || size > UINT16_MAX || index > UINT16_MAX ||
        (type->record && type->record->unportable))
        return KF_UNDECIDED;
    return stored_at(terms, (struct kf_argument_place){(uint16_t)index, (uint16_t)size}, type);
}

kf_term kf_term_member(struct kf_terms *terms, kf_term whole, size_t offset,
                       const struct kf_type *type)
{
    if (terms->at[whole].form != KF_T_AGGREGATE)
        return KF_UNDECIDED;
    struct kf_argument_place place = terms->at[whole].place;
    place.offset += (uint32_t)offset;
    return stored_at(terms, place, type);
}

kf_term kf_term_query(struct kf_terms *terms, enum kf_query query, int64_t dimension)
{
    if (dimension < 0 || dimension >= CK_DIMENSIONS)
        return KF_UNDECIDED;
    return intern(terms, (struct ck_term){.number = dimension,
                                          .code = query,
                                          .form = KF_T_QUERY,
                                          .bytes = 8,
                                          .is_unsigned = true,
                                          .on_item = query <= KF_OTHER_ID});
}

kf_term kf_term_convert(struct kf_terms *terms, kf_term term, const struct kf_type *type)
{
    bool is_scalar = terms->at[term].is_scalar;
    if (type->kind == KF_BOOL)
        return kf_truth_of(terms, term);
    if (is_integer(type))
        return cast(terms, term, type->bytes, type->is_unsigned);
    if (type->record)
        return terms->at[term].form == KF_T_AGGREGATE ? term : KF_UNDECIDED;
    if (!is_scalar && count_lanes(terms, term) != lanes_of(type))
        return KF_UNDECIDED;
    kf_term lanes[KF_MOST_LANES] = {0};
    for (size_t i = 0; i < lanes_of(type); i++)
        lanes[i] = is_scalar ? term : kf_term_lane(terms, term, i);
    return kf_term_vector(terms, type, lanes, lanes_of(type));
}

static kf_term lane_by_lane(struct kf_terms *terms, int code, kf_term a, kf_term b)
{
    kf_term leader = terms->at[a].form == KF_T_LANES ? a : b;
    struct ck_term type = terms->at[leader];
    size_t count = count_lanes(terms, leader);
    bool compares = kf_is_comparison(code);
    /* A shift of a vector takes its count modulo the width of a lane. */
    if (!a || !b || code == KF_SHIFT_LEFT || code == KF_SHIFT_RIGHT)
        return KF_UNDECIDED;
    kf_term lanes[KF_MOST_LANES] = {0};
    for (size_t i = 0; i < count; i++) {
        kf_term sides[] = {a, b};
        for (size_t side = 0; side < KF_COUNT(sides); side++) {
            sides[side] = terms->at[sides[side]].is_scalar
                              ? cast(terms, sides[side], type.bytes, type.is_unsigned)
                              : kf_term_lane(terms, sides[side], i);
        }
        lanes[i] = kf_term_binary(terms, code, sides[0], sides[1]);
        if (compares)
            lanes[i] = kf_term_binary(terms, '-', KF_FALSE, lanes[i]);
    }
    return vector(terms, type.bytes, type.is_unsigned && !compares, lanes, count);
}

static struct kf_number common_type(const struct ck_term *a, const struct ck_term *b)
{
    struct kf_number sum = {0};
    kf_fold('+', kf_as_type_of(a, 0), kf_as_type_of(b, 0), &sum);
    return sum;
}

static kf_term operation(struct kf_terms *terms, int code, kf_term a, kf_term b,
                         struct kf_number type)
{
    bool is_truth = code == KF_AND || code == KF_OR || kf_is_comparison(code);
    struct ck_term term = typed(KF_T_BINARY, is_truth ? (struct kf_number){0} : type);
    term.operands[0] = a;
    term.operands[1] = b;
    term.code = (uint16_t)code;
    term.is_truth = is_truth;
    return intern(terms, term);
}

static kf_term promoted(struct kf_terms *terms, kf_term term, struct kf_number type)
{
    struct kf_number own = kf_as_type_of(&terms->at[term], 0);
    if (own.is_long == type.is_long && own.is_unsigned == type.is_unsigned)
        return term;
    return cast(terms, term, type.is_long ? 8 : 4, type.is_unsigned);
}

kf_term kf_term_binary(struct kf_terms *terms, int code, kf_term a, kf_term b)
{
    if (code == KF_AND || code == KF_OR)
        return (code == KF_AND ? kf_and : kf_or)(terms, a, b);
    struct ck_term left = terms->at[a];
    struct ck_term right = terms->at[b];
    if (!left.is_scalar || !right.is_scalar)
        return lane_by_lane(terms, code, a, b);
    if (left.is_truth && right.is_truth && (code == '&' || code == '|'))
        return (code == '&' ? kf_and : kf_or)(terms, a, b);
    struct kf_number folded;
    if (left.form == KF_T_NUMBER && right.form == KF_T_NUMBER && code < KF_WORD &&
        kf_fold(code, kf_as_type_of(&left, left.number), kf_as_type_of(&right, right.number),
                &folded))
        return kf_term_number(terms, folded);
    if (code == KF_SHIFT_LEFT || code == KF_SHIFT_RIGHT)
        return operation(terms, code, a, b, kf_as_type_of(&left, 0));
    struct kf_number type = common_type(&left, &right);
    a = promoted(terms, a, type);
    b = promoted(terms, b, type);
    return a && b ? operation(terms, code, a, b, type) : KF_UNDECIDED;
}

kf_term kf_truth_of(struct kf_terms *terms, kf_term term)
{
    return terms->at[term].is_truth    ? term
           : terms->at[term].is_scalar ? kf_term_binary(terms, KF_UNEQUAL, term, KF_FALSE)
                                       : KF_UNDECIDED;
}

kf_term kf_not(struct kf_terms *terms, kf_term term)
{
    return terms->at[term].is_scalar ? kf_term_binary(terms, KF_EQUAL, term, KF_FALSE)
                                     : KF_UNDECIDED;
}

/* Whether `whole` is `part`, or has it among the operands of a chain of `code`. */
static bool is_chain_with(const struct kf_terms *terms, int code, kf_term whole, kf_term part)
{
    const struct ck_term *term = &terms->at[whole];
    return whole == part || (term->form == KF_T_BINARY && term->code == code &&
                             (is_chain_with(terms, code, term->operands[0], part) ||
                              is_chain_with(terms, code, term->operands[1], part)));
}

/* Most of a kernel's accesses lie behind the same few tests, so absorption keeps these small. */
static kf_term connect(struct kf_terms *terms, int code, kf_term a, kf_term b)
{
    kf_term neutral = code == KF_AND ? KF_TRUE : KF_FALSE;
    kf_term decisive = code == KF_AND ? KF_FALSE : KF_TRUE;
    int dual = code == KF_AND ? KF_OR : KF_AND;
    a = kf_truth_of(terms, a);
    b = kf_truth_of(terms, b);
    if (a == decisive || b == neutral)
        return a;
    if (b == decisive || a == neutral)
        return b;
    if (is_chain_with(terms, code, a, b) || is_chain_with(terms, dual, b, a))
        return a;
    if (is_chain_with(terms, code, b, a) || is_chain_with(terms, dual, a, b))
        return b;
    /* What is known of the earlier operand outlasts the limit. */
    if (b && terms->at[a].weight + terms->at[b].weight >= MOST_WEIGHT / 2)
        return connect(terms, code, a, KF_UNDECIDED);
    return operation(terms, code, a, b, (struct kf_number){0});
}

kf_term kf_and(struct kf_terms *terms, kf_term a, kf_term b)
{
    return connect(terms, KF_AND, a, b);
}

kf_term kf_or(struct kf_terms *terms, kf_term a, kf_term b)
{
    return connect(terms, KF_OR, a, b);
}

kf_term kf_term_choice(struct kf_terms *terms, kf_term test, kf_term yes, kf_term no)
{
    test = kf_truth_of(terms, test);
    if (yes == no || test == KF_TRUE || test == KF_FALSE)
        return test == KF_FALSE ? no : yes;
    struct ck_term first = terms->at[yes];
    struct ck_term second = terms->at[no];
    if (!first.is_scalar || !second.is_scalar)
        return KF_UNDECIDED;
    struct kf_number type = common_type(&first, &second);
    struct ck_term term = typed(KF_T_CHOICE, type);
    term.operands[0] = test;
    term.operands[1] = promoted(terms, yes, type);
    term.operands[2] = promoted(terms, no, type);
    term.is_truth = first.is_truth && second.is_truth;
    return intern(terms, term);
}

kf_term kf_either(struct kf_terms *terms, kf_term test, kf_term yes, kf_term no)
{
    if (yes == no)
        return yes;
    kf_term chosen = kf_or(terms, kf_and(terms, test, yes), kf_and(terms, kf_not(terms, test), no));
    /* Where both hold, it does not matter whether the test can be decided. */
    return kf_or(terms, kf_and(terms, yes, no), chosen);
}
