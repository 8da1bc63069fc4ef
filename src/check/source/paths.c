/* The conditions under which a path accesses each root. */
#include "check/source/flow.h"

kf_term kf_condition_of(const struct kf_accesses *accesses, unsigned bit, enum ck_access_kind kind)
{
    while (accesses && accesses->bit != bit)
        accesses = accesses->next;
    return accesses ? accesses->when[kind] : KF_FALSE;
}

static struct kf_accesses *entry_for(struct kf_flow *flow, struct kf_accesses **list, unsigned bit)
{
    for (; *list && (*list)->bit != bit; list = &(*list)->next)
        kf_spend(flow->pool, 1);
    if (!*list) {
        *list = KF_NEW(flow->pool, struct kf_accesses);
        **list = (struct kf_accesses){bit, {KF_FALSE, KF_FALSE, KF_FALSE}};
    }
    return *list;
}

void kf_add_access(struct kf_flow *flow, unsigned bit, enum ck_access_kind kind, kf_term when)
{
    if (when == KF_FALSE)
        return;
    kf_term *known = &entry_for(flow, &flow->path.accesses, bit)->when[kind];
    kf_spend(flow->pool, 1);
    *known = kf_or(flow->terms, *known, kf_and(flow->terms, flow->path.reach, when));
}

void kf_add_accesses(struct kf_flow *flow, const struct kf_accesses *accesses, kf_term when)
{
    for (; accesses; accesses = accesses->next) {
        for (unsigned kind = 0; kind < CK_ACCESS_KINDS; kind++)
            kf_add_access(flow, accesses->bit, kind,
                          kf_and(flow->terms, when, accesses->when[kind]));
    }
}

struct kf_accesses *kf_either_accesses(struct kf_flow *flow, kf_term test,
                                       const struct kf_accesses *yes, const struct kf_accesses *no)
{
    struct kf_accesses *result = NULL;
    for (const struct kf_accesses *at = yes; at; at = at->next)
        entry_for(flow, &result, at->bit);
    for (const struct kf_accesses *at = no; at; at = at->next)
        entry_for(flow, &result, at->bit);
    for (struct kf_accesses *at = result; at; at = at->next) {
        for (unsigned kind = 0; kind < CK_ACCESS_KINDS; kind++)
            at->when[kind] = kf_either(flow->terms, test, kf_condition_of(yes, at->bit, kind),
                                       kf_condition_of(no, at->bit, kind));
    }
    return result;
}

void kf_forget_first_reads(struct kf_flow *flow, struct kf_accesses *accesses)
{
    for (; accesses; accesses = accesses->next) {
        if (flow->found.stores >> accesses->bit & 1)
            accesses->when[CK_READING_FIRST] = KF_FALSE;
    }
}
