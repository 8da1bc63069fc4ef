/* The conditions under which a path accesses each root. */
#include "check/source/flow.h"

kf_term kf_condition_of(const struct kf_accesses *accesses, unsigned bit, enum ck_access_kind kind)
{
    while (accesses && accesses->bit != bit)
        accesses = accesses->next;
    return accesses ? accesses->when[kind] : KF_FALSE;
}

struct kf_example kf_example_of(const struct kf_accesses *accesses, unsigned bit,
                                enum ck_access_kind kind)
{
    while (accesses && accesses->bit != bit)
        accesses = accesses->next;
    return accesses && accesses->when[kind] != KF_FALSE ? accesses->examples[kind]
                                                        : (struct kf_example){0};
}

static bool same_spot(const struct kf_spot *a, const struct kf_spot *b)
{
    while (a && b && a->position == b->position) {
        a = a->callee;
        b = b->callee;
    }
    return a == b;
}

/* For two accesses of which either may happen alone. */
static struct kf_example either_example(struct kf_example a, struct kf_example b)
{
    if (!a.spot || !b.spot)
        return a.spot ? a : b;
    a.is_one_of_many |= b.is_one_of_many || !same_spot(a.spot, b.spot);
    return a;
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

static void add(struct kf_flow *flow, unsigned bit, enum ck_access_kind kind, kf_term when,
                struct kf_example example)
{
    if (when == KF_FALSE)
        return;
    struct kf_accesses *entry = entry_for(flow, &flow->path.accesses, bit);
    kf_spend(flow->pool, 1);
    kf_term before = entry->when[kind];
    kf_term own = kf_and(flow->terms, flow->path.reach, when);
    kf_term all = entry->when[kind] = kf_or(flow->terms, before, own);
    struct kf_example *known = &entry->examples[kind];
    /* Undecided conditions are equal terms, and yet may differ. */
    bool is_decided = all != KF_UNDECIDED;
    if (own == KF_FALSE || (is_decided && all == before && !known->is_one_of_many))
        return;
    if (before == KF_FALSE || (is_decided && all == own))
        *known = example;
    else
        *known = either_example(*known, example);
}

/* The last one is used again, since an expression makes several accesses. */
static const struct kf_spot *spot_here(struct kf_flow *flow, const struct kf_spot *callee)
{
    const struct kf_spot *last = flow->last_spot;
    const struct kf_function *function = flow->frame ? flow->frame->function : NULL;
    if (!function)
        return callee;
    if (last && last->position == flow->position && last->function == function &&
        last->callee == callee)
        return last;
    struct kf_spot *spot = KF_NEW(flow->pool, struct kf_spot);
    *spot = (struct kf_spot){function, flow->position, callee};
    return flow->last_spot = spot;
}

void kf_add_access(struct kf_flow *flow, unsigned bit, enum ck_access_kind kind, kf_term when)
{
    add(flow, bit, kind, when, (struct kf_example){spot_here(flow, NULL)});
}

void kf_add_accesses(struct kf_flow *flow, const struct kf_accesses *accesses, kf_term when)
{
    for (; accesses; accesses = accesses->next) {
        for (unsigned kind = 0; kind < CK_ACCESS_KINDS; kind++)
            add(flow, accesses->bit, kind, kf_and(flow->terms, when, accesses->when[kind]),
                accesses->examples[kind]);
    }
}

void kf_add_callee(struct kf_flow *flow, const struct kf_accesses *accesses)
{
    for (; accesses; accesses = accesses->next) {
        for (unsigned kind = 0; kind < CK_ACCESS_KINDS; kind++) {
            struct kf_example example = accesses->examples[kind];
            if (accesses->when[kind] != KF_FALSE)
                example.spot = spot_here(flow, example.spot);
            add(flow, accesses->bit, kind, accesses->when[kind], example);
        }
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
        for (unsigned kind = 0; kind < CK_ACCESS_KINDS; kind++) {
            at->when[kind] = kf_either(flow->terms, test, kf_condition_of(yes, at->bit, kind),
                                       kf_condition_of(no, at->bit, kind));
            at->examples[kind] =
                either_example(kf_example_of(yes, at->bit, kind), kf_example_of(no, at->bit, kind));
        }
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
