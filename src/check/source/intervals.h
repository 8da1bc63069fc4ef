/* Evaluates a term for a whole box of work-items at once, in interval arithmetic. */
#ifndef KF_INTERVALS_H
#define KF_INTERVALS_H

#include "check/source/terms.h"

/* Both ends are included. In an unsigned long, a negative `low` is the bits of one large number if
 * `high` is the same, and stands for any number otherwise. */
struct kf_interval {
    int64_t low, high;
};

/* Work-items, counted from the launch's offset. The range must end below INT64_MAX. */
struct kf_box {
    const struct ck_term *terms;
    const struct ck_launch_values *launch;
    struct kf_interval sides[CK_DIMENSIONS];
};

/* KF_TRUE or KF_FALSE if the condition is that in every work-item of the box, or KF_UNDECIDED. */
kf_term kf_decide(const struct kf_box *box, kf_term condition);

#endif
