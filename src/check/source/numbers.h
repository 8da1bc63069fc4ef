/* Integer constants and their arithmetic, for #if and for code. */
#ifndef KF_NUMBERS_H
#define KF_NUMBERS_H

#include "check/source/tokens.h"

struct kf_number {
    int64_t value;
    bool is_unsigned;
    bool is_long;
};

/* False for what is not an integer or a plain character. */
bool kf_literal(const struct kf_name *name, struct kf_number *number);

/* `value` as an integer type of that size holds it, promoted. */
struct kf_number kf_narrow(int64_t value, size_t bytes, bool is_unsigned);

struct kf_number kf_fold_unary(int code, struct kf_number operand);

/* False if the result is undefined, or differs between C and OpenCL C. */
bool kf_fold(int code, struct kf_number left, struct kf_number right, struct kf_number *result);

/* From 1 for ||; 0 for what is no binary operator. */
int kf_precedence(int code);
bool kf_is_comparison(int code);

#endif
