/* Variables across regions. Inside a region an assignment replaces the value. After it the variable
 * may hold what it held before, or anything that it was given inside. */
#include "check/source/flow.h"

struct kf_change {
    struct kf_variable *variable;
    struct kf_variable before;
    struct kf_value joined;
    unsigned region;
    struct kf_change *next;
};

static bool differ(struct kf_value a, struct kf_value b)
{
    return a.traits != b.traits || a.roots != b.roots || a.number != b.number || a.term != b.term;
}

void kf_set(struct kf_flow *flow, struct kf_variable *variable, struct kf_value value)
{
    struct kf_frame *frame = flow->frame;
    if (frame->function->tangled) {
        value = kf_join(variable->value, value);
        frame->unsettled |= differ(variable->value, value);
    } else if (variable->region < frame->region) {
        struct kf_change *change = KF_NEW(flow->pool, struct kf_change);
        *change =
            (struct kf_change){variable, *variable, variable->value, frame->region, frame->changes};
        frame->changes = variable->change = change;
        variable->region = frame->region;
    }
    if (variable->change)
        variable->change->joined = kf_join(variable->change->joined, value);
    variable->value = value;
}

void kf_enter_region(struct kf_flow *flow)
{
    flow->frame->region++;
}

static kf_term term_after(struct kf_flow *flow, const struct kf_change *change, kf_term ran)
{
    kf_term last = kf_term_of(flow, change->variable->value);
    if (change->before.value.traits & KF_UNSET)
        return last;
    return kf_term_choice(flow->terms, ran, last, kf_term_of(flow, change->before.value));
}

bool kf_leave_region(struct kf_flow *flow, uint32_t control, kf_term ran)
{
    struct kf_frame *frame = flow->frame;
    struct kf_change *first = frame->changes;
    while (frame->changes && frame->changes->region == frame->region)
        frame->changes = frame->changes->next;
    const struct kf_change *end = frame->changes;
    frame->region--;
    bool changed = false;
    for (struct kf_change *change = first; change != end; change = change->next) {
        if (!(change->joined.traits & KF_KNOWN)) {
            change->joined.traits |= control;
            if (ran != KF_UNDECIDED)
                change->joined.term = term_after(flow, change, ran);
        }
        *change->variable = change->before;
        changed |= differ(change->before.value, change->joined);
        kf_set(flow, change->variable, change->joined);
    }
    return changed;
}
