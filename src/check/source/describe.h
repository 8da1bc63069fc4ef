/* The facts about one kernel in one unit. */
#ifndef KF_DESCRIBE_H
#define KF_DESCRIBE_H

#include "check/source/inputs.h"
#include "check/source/syntax.h"
#include "check/source/terms.h"

struct kf_description {
    struct ck_kernel_facts facts;
    struct ck_param_facts *params; /* NULL if the kernel was not understood */
    kf_doubt doubt;                /* if any, the facts say only what holds for every answer */
};

/* What the description points to is allocated in `pool`, and its conditions are in `terms`. */
struct kf_description kf_describe(struct kf_unit *unit, const struct kf_inputs *inputs,
                                  struct kf_function *kernel, struct kf_terms *terms,
                                  struct kf_pool *pool);

#endif
