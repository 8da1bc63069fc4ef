/* Decides a kernel's conditions for one launch. An access never happens if its condition is false
 * for all work-items, and surely happens once a work-item is found for which it is true. */
#include "check/source/intervals.h"

/* How many work-items at one end of a side are known not to meet the condition. It must not be
 * false for the whole box. */
static int64_t count_left_out(struct kf_box box, kf_term condition, size_t dimension, bool at_end)
{
    struct kf_interval side = box.sides[dimension];
    int64_t left_out = 0;
    int64_t too_many = side.high - side.low + 1;
    /* Bounds checks mostly leave out a few, so the steps start small and double. */
    for (int64_t step = 1; left_out + 1 < too_many;) {
        int64_t half = (too_many - left_out) / 2;
        int64_t count = left_out + (step < half ? step : half);
        box.sides[dimension] = at_end ? (struct kf_interval){side.high - count + 1, side.high}
                                      : (struct kf_interval){side.low, side.low + count - 1};
        if (kf_decide(&box, condition) == KF_FALSE)
            left_out = count;
        else
            too_many = count;
        step = step < half ? 2 * step : step;
    }
    return left_out;
}

struct decision {
    enum ck_certainty certainty;
    struct kf_box witness; /* with CK_SURELY: work-items that all meet the condition */
};

static struct decision decide(struct kf_box box, kf_term condition)
{
    kf_term outcome = kf_decide(&box, condition);
    if (outcome == KF_FALSE)
        return (struct decision){CK_NEVER};
    for (size_t d = 0; !outcome && box.terms[condition].on_item && d < CK_DIMENSIONS; d++) {
        if (box.sides[d].low == box.sides[d].high)
            continue;
        box.sides[d].low += count_left_out(box, condition, d, false);
        box.sides[d].high = box.sides[d].low;
        outcome = kf_decide(&box, condition);
    }
    return (struct decision){outcome == KF_TRUE ? CK_SURELY : CK_SOMETIMES, box};
}

static void find_ids(struct ck_access *access, struct kf_box box, const kf_term *when,
                     struct decision *decisions)
{
    struct kf_interval *ids = &box.sides[0];
    for (size_t kind = 0; kind < CK_ACCESS_KINDS; kind++) {
        if (decisions[kind].certainty < CK_SOMETIMES || !box.terms[when[kind]].on_item)
            continue;
        kf_term outcome = kf_decide(&box, when[kind]);
        if (outcome == KF_FALSE)
            return;
        if (outcome == KF_UNDECIDED) {
            ids->low += count_left_out(box, when[kind], 0, false);
            ids->high -= count_left_out(box, when[kind], 0, true);
        }
    }
    for (size_t kind = 0; kind < CK_ACCESS_KINDS; kind++) {
        decisions[kind].witness.sides[0] = *ids;
        if (decisions[kind].certainty == CK_SURELY &&
            kf_decide(&decisions[kind].witness, when[kind]) != KF_TRUE)
            return;
    }
    access->first_id = box.launch->range->offset[0] + (size_t)ids->low;
    access->end_id = box.launch->range->offset[0] + (size_t)ids->high + 1;
}

static bool make_box(struct kf_box *box)
{
    const struct ck_ndrange *range = box->launch->range;
    for (size_t d = 0; d < CK_DIMENSIONS; d++) {
        uint64_t sizes = range->offset[d] | range->global[d] | range->local[d];
        if (!range->global[d] || sizes > INT64_MAX / 2)
            return false;
        box->sides[d] = (struct kf_interval){0, (int64_t)range->global[d] - 1};
    }
    return true;
}

static enum ck_certainty refine(enum ck_certainty in_general, bool unseen,
                                enum ck_certainty decided)
{
    if (in_general != CK_SOMETIMES)
        return in_general;
    return decided == CK_NEVER && unseen ? CK_UNKNOWN : decided;
}

struct ck_access ck_access_in_launch(const struct ck_term *terms,
                                     const struct ck_param_facts *param,
                                     const struct ck_launch_values *launch)
{
    struct ck_access access = {param->reads, param->writes};
    struct kf_box box = {terms, launch};
    if (!terms || (!param->reads && !param->writes) || !make_box(&box))
        return access;
    struct decision decisions[CK_ACCESS_KINDS];
    for (size_t kind = 0; kind < CK_ACCESS_KINDS; kind++)
        decisions[kind] = decide(box, param->when[kind]);
    access.reads = refine(param->reads, param->reads_unseen, decisions[CK_READING].certainty);
    access.writes = refine(param->writes, param->writes_unseen, decisions[CK_WRITING].certainty);
    access.reads_first =
        access.reads == CK_SURELY && decisions[CK_READING_FIRST].certainty == CK_SURELY;
    if (!access.reads_first)
        decisions[CK_READING_FIRST].certainty = CK_NEVER;
    if (param->by_global_id && (access.reads || access.writes))
        find_ids(&access, box, param->when, decisions);
    return access;
}
