/* Terms: integer expressions over what a launch fixes, which is its scalar arguments, its sizes and
 * the ids of a work-item. The analysis builds them from the source, and each launch evaluates them.
 *
 * Whatever else a value depends on makes it KF_UNDECIDED, which may be any number. A condition is
 * a term that is true, false or undecided, in Kleene's logic. KF_UNDECIDED is a sound answer to
 * every question here, and is given where a term would grow too large. */
#ifndef KF_TERMS_H
#define KF_TERMS_H

#include "check/source/types.h"

/* An index into a table, in which equal terms are one and operands come first. */
typedef uint32_t kf_term;
enum { KF_UNDECIDED, KF_FALSE, KF_TRUE };

enum kf_term_form {
    KF_T_UNDECIDED,
    KF_T_NUMBER,
    KF_T_ARGUMENT,  /* `bytes` at `place` */
    KF_T_AGGREGATE, /* a struct at `place`, of use only for its members */
    KF_T_QUERY,     /* `code` is an enum kf_query, and `number` the dimension */
    KF_T_CAST,      /* to `bytes` */
    KF_T_BINARY,    /* `code` is an operator, KF_LEAST or KF_GREATEST */
    KF_T_CHOICE,
    KF_T_LANES, /* a vector of integers of `bytes`: its first lane, and the rest */
};

enum { KF_LEAST = KF_WORD, KF_GREATEST };
enum { KF_MOST_LANES = 16 };

enum kf_query {
    KF_GLOBAL_ID_OF,
    KF_LOCAL_ID_OF,
    KF_GROUP_ID_OF,
    KF_OTHER_ID, /* only known to be 0 in the first work-item */
    KF_GLOBAL_SIZE_OF,
    KF_LOCAL_SIZE_OF,
    KF_GROUPS_OF,
    KF_OFFSET_OF,
    KF_DIMENSIONS,
    KF_OTHER_SIZE, /* only known to be positive */
};

/* Where a value lies in the arguments of a launch. */
struct kf_argument_place {
    uint16_t index, size; /* of the argument */
    uint32_t offset;
};

/* Has no padding, since it is hashed. */
struct ck_term {
    union {
        int64_t number;
        struct kf_argument_place place;
    };
    kf_term operands[3];
    uint32_t weight; /* its nodes as a tree, which bounds the time and depth of evaluating it */
    uint16_t code;
    uint8_t form, bytes;
    bool is_unsigned;
    bool is_truth;  /* it is 0 or 1 */
    bool on_item;   /* it depends on an id */
    bool is_scalar; /* it is an integer of known type */
};

struct kf_terms {
    struct ck_term *at;
    kf_term *slots; /* twice `capacity` of them, by hash; 0 is an empty one */
    size_t count, capacity;
};

void kf_terms_init(struct kf_terms *terms);
void kf_terms_free(struct kf_terms *terms);
/* Copies to `pool` the terms that the conditions of `facts` need, and renumbers those. */
void kf_terms_keep(const struct kf_terms *terms, struct ck_kernel_facts *facts,
                   struct ck_param_facts *params, struct kf_pool *pool);

/* With the promoted type of a term. */
static inline struct kf_number kf_as_type_of(const struct ck_term *term, int64_t value)
{
    return kf_narrow(value, term->bytes, term->is_unsigned);
}

kf_term kf_term_number(struct kf_terms *terms, struct kf_number number);
kf_term kf_term_argument(struct kf_terms *terms, size_t index, const struct kf_type *type);
kf_term kf_term_member(struct kf_terms *terms, kf_term whole, size_t offset,
                       const struct kf_type *type);
kf_term kf_term_query(struct kf_terms *terms, enum kf_query query, int64_t dimension);
kf_term kf_term_convert(struct kf_terms *terms, kf_term term, const struct kf_type *type);
kf_term kf_term_binary(struct kf_terms *terms, int code, kf_term a, kf_term b);
kf_term kf_term_choice(struct kf_terms *terms, kf_term test, kf_term yes, kf_term no);

/* Undecided unless `count` is that of `type`. */
kf_term kf_term_vector(struct kf_terms *terms, const struct kf_type *type, const kf_term *lanes,
                       size_t count);
kf_term kf_term_lane(const struct kf_terms *terms, kf_term vector, size_t lane);
/* any() for KF_OR, and all() for KF_AND. */
kf_term kf_term_signs(struct kf_terms *terms, int code, kf_term vector);

kf_term kf_truth_of(struct kf_terms *terms, kf_term term);
kf_term kf_not(struct kf_terms *terms, kf_term term);
kf_term kf_and(struct kf_terms *terms, kf_term a, kf_term b);
kf_term kf_or(struct kf_terms *terms, kf_term a, kf_term b);
/* kf_term_choice for conditions. */
kf_term kf_either(struct kf_terms *terms, kf_term test, kf_term yes, kf_term no);

#endif
