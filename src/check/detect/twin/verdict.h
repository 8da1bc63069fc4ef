/* What the findings about a checked launch share. */
#ifndef CK_TWIN_VERDICT_H
#define CK_TWIN_VERDICT_H

#include "check/detect/twin/twins.h"

/* One fault, as its first work-item made it. */
struct ck_judged {
    const struct ck_checked_launch *launch;
    struct ck_fault fault;
    const struct ck_log_record *record; /* NULL for a race */
    uint32_t items;

    /* The object, as far as it is known. */
    const struct ck_twin_object *object;
    const struct ck_given *given;
    const struct ck_listed *listed;
    uint64_t size; /* or 0 */
    int64_t offset;
    struct ck_phrase name, action;
};

/* wording.c. The first is for ck_free. */
struct ck_judged *ck_judged_new(const struct ck_checked_launch *launch, uint32_t fault);
void ck_identify(struct ck_judged *j, uint32_t number, int64_t offset);
/* These add a site each to a finding, and the last two. */
CK_LOCKED void ck_at_fault(const struct ck_fault *fault, const char *detail);
CK_LOCKED void ck_at_site(const struct ck_twin_site *site, const char *detail);
CK_LOCKED void ck_at_first_item(const struct ck_judged *j);
CK_LOCKED void ck_at_launch_and_object(const struct ck_judged *j);

/* bounds.c */
CK_LOCKED void ck_judge_access(struct ck_judged *j);
/* races.c. Returns whether a race may have changed a value. Those of the accesses in `wrong`, which
 * ends with NULL, are left out. */
CK_LOCKED bool ck_judge_shadow(const struct ck_checked_launch *launch,
                               const struct ck_twin_site *const *wrong);

#endif
