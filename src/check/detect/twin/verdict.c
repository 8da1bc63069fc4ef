/* From the slots of a twin's log to findings. One mistake leads to others, which are left out: a
 * wrong index, a skipped barrier or an unset variable to races, and a race or a skipped write to
 * unset values. */
#include "check/detect/twin/verdict.h"

#include <inttypes.h>

static bool ranks_before(const struct ck_log_record *a, const struct ck_log_record *b)
{
    size_t i = CK_DIMENSIONS - 1;
    while (i && a->item[i] == b->item[i])
        i--;
    return a->item[i] < b->item[i];
}

static struct ck_judged *read_slot(const struct ck_checked_launch *launch,
                                   const struct ck_log_slot *slot)
{
    struct ck_judged *j = ck_judged_new(launch, slot->fault);
    j->items = slot->items;
    j->record = slot->record;
    for (size_t i = 1; i < fy_min(slot->records, CK_LOG_RECORDS); i++)
        j->record = ranks_before(&slot->record[i], j->record) ? &slot->record[i] : j->record;
    return j;
}

/* NULL for 0. */
static const struct ck_twin_site *site_from_one(const struct ck_judged *j, size_t number)
{
    const struct ck_twin_text *twin = j->launch->twin->text;
    return number - 1 < twin->site_count ? &twin->sites[number - 1] : NULL;
}

CK_LOCKED static void find_divergence(const struct ck_judged *j)
{
    uint32_t split = (uint32_t)j->record->offset;
    const struct ck_twin_site *branch = site_from_one(j, split >> CK_SPLIT_ITEM_BITS);
    if (!branch)
        return;
    struct ck_phrase parting;
    struct ck_text text = CK_TEXT_IN(parting.text);
    ck_text_print(&text, "work-items 0 and %" PRIu32 " of the group part here",
                  split % (1U << CK_SPLIT_ITEM_BITS));
    ck_find(CK_KERNEL_BARRIER_DIVERGENCE, CK_ERROR,
            "only part of a work-group of kernel %s reaches this call of %s",
            j->launch->origin.kernel, j->fault.site->type);
    ck_at_first_item(j);
    ck_at_site(branch, parting.text);
    ck_at_launch_and_object(j);
    ck_fix("let every work-item reach @0: put only the work under the condition at @1");
}

CK_LOCKED static void find_unset(const struct ck_judged *j, uint32_t origin)
{
    static const char *const uses[] = {[CK_TWIN_BRANCHES] = "branches on",
                                       [CK_TWIN_ADDRESSES] = "computes an address from",
                                       [CK_TWIN_STORES] = "stores a result of",
                                       [CK_TWIN_PRINTS] = "prints"};
    const struct ck_twin_site *read =
        site_from_one(j, origin % (1U << CK_ORIGIN_OBJECT_SHIFT) >> CK_ORIGIN_SITE_SHIFT);
    if (!uses[j->fault.site->action])
        return;
    struct ck_phrase where;
    struct ck_text text = CK_TEXT_IN(where.text);
    if (j->given && !fy_span_is_empty(j->given->unset))
        ck_text_print(&text, "; " CK_BYTES " had none at the launch",
                      CK_BYTES_OF(j->given->unset, 0));
    ck_find(CK_KERNEL_UNINITIALISED, CK_ERROR, "kernel %s %s a value of %s that nothing has set%s",
            j->launch->origin.kernel, uses[j->fault.site->action], j->name.text, where.text);
    ck_at_first_item(j);
    ck_at_site(read ? read : j->fault.site, "the value comes from here");
    ck_at_launch_and_object(j);
    if (j->object->space == KF_IN_PRIVATE)
        ck_fix("give it a value at @3, or on every way to @1");
    else if (j->object->space == KF_IN_LOCAL)
        ck_fix("write it, and pass a barrier, before @1: local memory starts with anything");
    else
        ck_fix("fill or write those bytes before @2: sizes count bytes, not elements");
}

/* Work-items that a rounded-up global size added may compute on the padding of a buffer or of its
 * rows. What they store stays unset, so that a later use of it is still found. */
static bool is_padding(const struct ck_judged *j)
{
    enum { LARGEST_USUAL_GROUP = 256 };
    if (!j->given || j->fault.site->action != CK_TWIN_STORES)
        return false;
    const struct ck_ndrange *range = &j->launch->range;
    struct fy_span unset = j->given->unset;
    uint64_t item = j->record->item[0] - (uint32_t)range->offset[0];
    return unset.begin > fy_span_bytes(unset) && range->global[0] - item <= LARGEST_USUAL_GROUP &&
           (item + 1) * unset.end > unset.begin * range->global[0];
}

/* Once for each object. An access that the shadow missed may have set shared memory. Returns
 * whether it is a mistake. */
CK_LOCKED static bool judge_unset(struct ck_judged **all, size_t index, bool trusts_shared)
{
    const struct ck_judged *j = all[index];
    if (!j->object || is_padding(j))
        return false;
    for (size_t i = 0; i < index; i++) {
        if (all[i]->fault.kind == CK_FAULT_UNSET && all[i]->object == j->object &&
            !is_padding(all[i]))
            return true;
    }
    if ((trusts_shared || j->object->space == KF_IN_PRIVATE) &&
        !(j->given && j->given->is_known_unset))
        find_unset(j, (uint32_t)j->record->offset);
    return true;
}

bool ck_judge_log(const struct ck_checked_launch *launch, const struct ck_log *log)
{
    const struct ck_twin_text *twin = launch->twin->text;
    struct ck_judged *all[CK_LOG_SLOTS];
    size_t count = 0;
    bool goes_astray = false;
    const struct ck_twin_site *skipped[CK_LOG_SLOTS + 1] = {0};
    size_t skips = 0;
    for (size_t i = 0; i < CK_LOG_SLOTS && log->slot[i].fault; i++) {
        struct ck_judged *j = read_slot(launch, &log->slot[i]);
        if (!j->fault.site) {
            ck_free(j);
            continue;
        }
        all[count++] = j;
        if (j->fault.kind == CK_FAULT_UNSET)
            ck_identify(j, (uint32_t)j->record->offset >> CK_ORIGIN_OBJECT_SHIFT, 0);
        goes_astray |= j->fault.site->action == CK_TWIN_WAITS ||
                       (j->object && j->object->space == KF_IN_PRIVATE);
        if (j->fault.kind == CK_FAULT_OUTSIDE || j->fault.kind == CK_FAULT_MISALIGNED)
            skipped[skips++] = j->fault.site;
        if (j->fault.site->action == CK_TWIN_WAITS)
            find_divergence(j);
        else if (j->fault.kind != CK_FAULT_UNSET && j->fault.site->action <= CK_TWIN_UPDATES)
            ck_judge_access(j);
    }
    bool races = twin->is_deep && !goes_astray && ck_judge_shadow(launch, skipped);
    bool trusts_shared = twin->is_deep && !skips && !races && !launch->shadow.head->is_blind &&
                         !twin->has_unseen_accesses;
    bool uses_unset = false;
    for (size_t i = 0; i < count; i++)
        uses_unset |= all[i]->fault.kind == CK_FAULT_UNSET && judge_unset(all, i, trusts_shared);
    while (count)
        ck_free(all[--count]);
    return !skips && !uses_unset;
}
