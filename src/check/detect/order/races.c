/* Commands that use the same memory with no order between them. */
#include "check/detect/order/order.h"

#include <stdio.h>

struct conflict {
    bool found;
    enum ck_rule rule;
    enum ck_severity severity;
    struct fy_span bytes;
};

struct party {
    const struct ck_origin *origin;
    const struct ck_use *use;
};

static const struct conflict none;

/* How certain it is that one writes and the other touches. A missing const proves nothing. */
static enum ck_certainty clash(const struct ck_use *a, const struct ck_use *b)
{
    size_t forward = a->writes >= CK_SOMETIMES ? fy_min(a->writes, ck_use_touches(b)) : 0;
    size_t backward = b->writes >= CK_SOMETIMES ? fy_min(b->writes, ck_use_touches(a)) : 0;
    return (enum ck_certainty)fy_max(forward, backward);
}

static bool reaches_start_of(const struct ck_use *exact, const struct ck_use *other)
{
    struct fy_region start = fy_region_linear(other->pointed_at, 1);
    return exact->precision == CK_EXACTLY && other->pointed_at != SIZE_MAX &&
           ck_region_contains(&exact->bytes, &start);
}

static bool surely_share_bytes(const struct ck_use *a, const struct ck_use *b)
{
    if (a->precision != CK_EXACTLY && b->precision == CK_EXACTLY) {
        const struct ck_use *swapped = a;
        a = b;
        b = swapped;
    }
    if (a->precision != CK_EXACTLY)
        return a->precision == CK_AT_MOST && b->precision == CK_AT_MOST &&
               a->pointed_at == b->pointed_at;
    return b->precision == CK_EXACTLY || ck_region_contains(&a->bytes, &b->bytes) ||
           (b->precision == CK_AT_MOST && reaches_start_of(a, b));
}

/* Commands on one device may share an allocation, as long as they keep to their own bytes. */
static struct conflict svm_conflict(const struct ck_memory *root, struct party a, struct party b,
                                    struct fy_span shared)
{
    bool certain = clash(a.use, b.use) == CK_SURELY;
    if (a.origin->device != b.origin->device && !ck_is_fine_grain(root))
        return (struct conflict){true, CK_SVM_COARSE_MULTI_DEVICE, ck_severity_if(certain), shared};
    if (fy_span_is_empty(shared) || (a.use->atomics && b.use->atomics))
        return none;
    if (surely_share_bytes(a.use, b.use))
        return (struct conflict){true, CK_UNORDERED_COMMANDS, ck_severity_if(certain), shared};
    bool likely = reaches_start_of(a.use, b.use) || reaches_start_of(b.use, a.use);
    return (struct conflict){likely && !ck_is_fine_grain(root), CK_UNORDERED_COMMANDS, CK_WARNING,
                             shared};
}

static struct conflict object_conflict(struct party a, struct party b, struct fy_span shared)
{
    bool certain = clash(a.use, b.use) == CK_SURELY && !(a.use->atomics && b.use->atomics);
    int launches = (a.origin->action == CK_ACTION_LAUNCH) + (b.origin->action == CK_ACTION_LAUNCH);
    if (a.use->view.label.number != b.use->view.label.number) {
        bool image = a.use->view.type == CK_IMAGE || b.use->view.type == CK_IMAGE;
        return (struct conflict){true, image ? CK_IMAGE_BUFFER_ALIAS : CK_SUBBUFFER_ALIAS_RACE,
                                 ck_severity_if(certain), shared};
    }
    /* Kernels may not share an object at all; for transfers the specification is unclear. */
    if (fy_span_is_empty(shared))
        return (struct conflict){true, CK_UNORDERED_SAME_OBJECT,
                                 launches ? ck_severity_if(certain && launches == 2) : CK_NOTE};
    certain &= launches == 2 || surely_share_bytes(a.use, b.use);
    return (struct conflict){true, CK_UNORDERED_COMMANDS, ck_severity_if(certain), shared};
}

static struct conflict conflict_of(const struct ck_memory *root, struct party a, struct party b)
{
    const struct ck_use *own = a.use->from_own_host_ptr ? a.use : b.use;
    if (own->from_own_host_ptr)
        return (struct conflict){true, own->writes ? CK_HOSTPTR_SELF_WRITE : CK_HOSTPTR_SELF_READ,
                                 CK_ERROR, ck_regions_common(&a.use->bytes, &b.use->bytes)};
    bool migrates = a.origin->action == CK_ACTION_MIGRATE || b.origin->action == CK_ACTION_MIGRATE;
    enum ck_certainty certainty = clash(a.use, b.use);
    if (!fy_spans_meet(a.use->view.extent, b.use->view.extent) || (!certainty && !migrates))
        return none;
    struct fy_span shared = ck_regions_common(&a.use->bytes, &b.use->bytes);
    bool on_svm = a.use->view.type == CK_SVM || b.use->view.type == CK_SVM;
    if (migrates)
        return (struct conflict){!on_svm || !fy_span_is_empty(shared), CK_MIGRATE_UNORDERED,
                                 ck_severity_if(certainty == CK_SURELY), shared};
    return on_svm ? svm_conflict(root, a, b, shared) : object_conflict(a, b, shared);
}

CK_LOCKED static void report(struct conflict conflict, struct party later, struct party earlier)
{
    const struct ck_label *label = &later.use->view.label;
    const struct ck_label *other = &earlier.use->view.label;
    bool same = label->number == other->number && label->noun == other->noun;
    struct ck_phrase where = {"in other bytes of the same storage"};
    if (!fy_span_is_empty(conflict.bytes))
        snprintf(where.text, sizeof where.text, "in " CK_BYTES " of the former",
                 CK_BYTES_OF(conflict.bytes, later.use->view.extent.begin));
    if (same && !fy_span_is_empty(conflict.bytes))
        *strstr(where.text, " of the former") = '\0';
    ck_find(conflict.rule, conflict.severity, "%s %s " CK_LABEL " and %s %s " CK_LABEL ", %s, %s",
            ck_actor(later.origin, later.use).text, ck_verb(later.use), CK_LABEL_OF(*label),
            ck_actor(earlier.origin, earlier.use).text, ck_verb(earlier.use), CK_LABEL_OF(*other),
            where.text,
            conflict.rule == CK_POLL_AS_SYNC ? "and only a status query orders them"
                                             : "and nothing orders them");
    ck_at_command("enqueued", later.origin);
    ck_at_command("earlier", earlier.origin);
    ck_at_use(later.use);
    ck_at_use(earlier.use);
    ck_at_creation(label);
    if (!same)
        ck_at_creation(other);
    if (later.origin->recorded && later.origin->place.stack == earlier.origin->place.stack)
        ck_fix("give the later command the sync point of the earlier one when recording them");
    else
        ck_fix("put the event of @1 in the wait list of @0%s",
               later.origin->queue == earlier.origin->queue ? ", or enqueue a barrier between them"
                                                            : ", or use one in-order queue");
}

CK_LOCKED static void judge_use(const struct ck_command *command, const struct ck_use *use)
{
    const struct ck_memory *root = use->memory->root;
    struct party later = {&command->origin, use};
    struct party worst_party = later;
    struct conflict worst = none;
    for (unsigned i = 0; i < root->history_count; i++) {
        struct party earlier = {&root->history[i].origin, &root->history[i].use};
        if (root->history[i].is_of_deleted || ck_seen(earlier.origin->moment, CK_WAITED) ||
            ck_clock_has(&command->clock, earlier.origin->moment))
            continue;
        struct conflict conflict = conflict_of(root, later, earlier);
        conflict.severity = ck_by_order(conflict.severity);
        if (ck_seen(earlier.origin->moment, CK_POLLED)) {
            conflict.rule = CK_POLL_AS_SYNC;
            conflict.severity = CK_NOTE;
        }
        if (conflict.found && (!worst.found || conflict.severity >= worst.severity)) {
            worst = conflict;
            worst_party = earlier;
        }
    }
    if (worst.found)
        report(worst, later, worst_party);
}

void ck_judge_races(const struct ck_command *command)
{
    enum ck_action action = command->origin.action;
    for (unsigned i = 0; action != CK_ACTION_UNMAP && i < command->use_count; i++) {
        if (action != CK_ACTION_MAP || !ck_is_fine_grain(command->uses[i].memory))
            judge_use(command, &command->uses[i]);
    }
}
