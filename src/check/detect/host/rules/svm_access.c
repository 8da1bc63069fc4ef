/* The host's loads and stores of SVM. */
#include "check/detect/host/rules/rules.h"

CK_LOCKED static void at_allocation(const struct ck_touch *touch, const struct ck_svm *svm)
{
    ck_at_creation(&svm->memory->view.label);
    ck_at_touch_start(touch);
}

CK_LOCKED static bool judge_coarse(const struct ck_touch *touch, const struct ck_svm *svm,
                                   struct fy_span offsets)
{
    const struct ck_mapping *mapping;
    TAILQ_FOREACH (mapping, &svm->memory->mappings.live, entry) {
        if (mapping->ambiguous)
            return false;
    }
    TAILQ_FOREACH (mapping, &svm->memory->mappings.unmapped, entry) {
        if (!mapping->unmap_admitted)
            return false;
    }
    ck_find(svm->usm ? CK_USM_BAD_ACCESS : CK_SVM_COARSE_UNMAPPED_ACCESS, CK_ERROR,
            "%s of " CK_LABEL ", which is %s", ck_touched(touch, offsets, 0).text,
            CK_LABEL_OF(svm->memory->view.label),
            svm->usm ? "the device's memory" : "coarse-grain, while they were not mapped");
    ck_at_touch(touch);
    at_allocation(touch, svm);
    ck_fix(
        svm->usm
            ? "use clEnqueueMemcpyINTEL at @0, or a shared allocation"
            : "call clEnqueueSVMMap and wait for it before @0, and clEnqueueSVMUnmap afterwards");
    return true;
}

CK_LOCKED static void report_race(const struct ck_touch *touch, const struct ck_svm *svm,
                                  const struct ck_past *launch, struct fy_span offsets,
                                  bool certain)
{
    static const char *const recipe =
        "publish with release and acquire atomics at memory_scope_all_svm_devices on both sides";
    const struct ck_use *use = &launch->use;
    bool handshake = use->may_wait || (use->atomics && use->atomics != CK_ATOMICS_UNKNOWN);
    enum ck_rule rule = CK_SVM_RACE;
    const char *why = "and nothing orders the two";
    if (handshake && !(svm->memory->flags & CL_MEM_SVM_ATOMICS)) {
        rule = CK_SVM_ATOMICS_FLAG_MISSING;
        why = "and it was allocated without CL_MEM_SVM_ATOMICS";
    } else if (handshake) {
        rule = CK_SVM_ATOMICS_WRONG;
        why = use->atomics == CK_ATOMICS_NONE     ? "without atomic operations"
              : use->atomics == CK_ATOMICS_NARROW ? "with atomics whose scope leaves out the host"
                                                  : "with relaxed atomics, which publish nothing";
    }
    ck_find(svm->usm ? CK_USM_BAD_ACCESS : rule, ck_severity_if(certain),
            "%s of " CK_LABEL " while %s %s it, %s", ck_touched(touch, offsets, 0).text,
            CK_LABEL_OF(svm->memory->view.label), ck_actor(&launch->origin, use).text, ck_verb(use),
            why);
    ck_at_touch(touch);
    ck_at_command("enqueued", &launch->origin);
    ck_at_use(use);
    at_allocation(touch, svm);
    ck_fix("wait for the kernel before @0, or %s%s",
           svm->memory->flags & CL_MEM_SVM_ATOMICS ? "" : "add CL_MEM_SVM_ATOMICS at @2 and ",
           recipe);
}

CK_LOCKED static bool judge_launch(const struct ck_touch *touch, struct ck_svm *svm,
                                   const struct ck_past *launch, struct fy_span offsets)
{
    const struct ck_use *use = &launch->use;
    bool has_flag = svm->memory->flags & CL_MEM_SVM_ATOMICS;
    if (has_flag && use->atomics >= CK_ATOMICS_UNKNOWN)
        return false;
    struct ck_exposed *exposed = ck_exposed_of(svm->memory);
    bool seen_written = ck_same_moment(exposed->written_by, launch->origin.moment) &&
                        !fy_span_is_empty(ck_spans_find(&exposed->written, offsets));
    /* A relaxed counter is legal, as long as the host does not take other data to follow from it.
     */
    if (has_flag && use->atomics == CK_ATOMICS_RELAXED) {
        if (seen_written && fy_span_is_empty(exposed->first_touched))
            exposed->first_touched = offsets;
        if (!seen_written || !use->plain_access || fy_spans_meet(exposed->first_touched, offsets))
            return false;
        report_race(touch, svm, launch, offsets, false);
        return true;
    }
    bool surely_used = use->is_counted && fy_spans_meet(use->counted, offsets) &&
                       (touch->stores ? ck_use_touches(use) : use->writes) == CK_SURELY;
    bool signals = touch->stores && use->may_wait && use->reads >= CK_SOMETIMES;
    if (!seen_written && !surely_used && !signals && use->atomics != CK_ATOMICS_SHARED)
        return false;
    report_race(touch, svm, launch, offsets, seen_written || surely_used);
    return true;
}

bool ck_judge_svm_touch(const struct ck_touch *touch, bool mapped)
{
    struct fy_span hull = ck_hull(&touch->bytes);
    struct ck_svm *svm = ck_svm_at(hull.begin);
    if (!svm)
        return false;
    struct fy_span offsets = {hull.begin - svm->range.begin,
                              fy_min(hull.end, svm->range.end) - svm->range.begin};
    if (svm->freed.stack) {
        if (!svm->is_quarantined)
            return false;
        ck_find(CK_SVM_USE_AFTER_FREE, CK_ERROR, "%s of " CK_LABEL " after it was freed",
                ck_touched(touch, offsets, 0).text, CK_LABEL_OF(svm->memory->view.label));
        ck_at_touch(touch);
        ck_at("freed", svm->freed);
        at_allocation(touch, svm);
        ck_fix("move the free at @1 after the last use");
        return true;
    }
    if (!ck_is_fine_grain(svm->memory))
        return !mapped && judge_coarse(touch, svm, offsets);
    for (unsigned i = 0; i < svm->memory->history_count; i++) {
        const struct ck_past *past = &svm->memory->history[i];
        bool pending = !ck_seen(past->origin.moment, CK_POLLED) ||
                       ck_same_moment(past->origin.moment, touch->under);
        if (past->origin.action == CK_ACTION_LAUNCH && pending &&
            judge_launch(touch, svm, past, offsets))
            return true;
    }
    return false;
}
