/* The tripwires on fine-grain SVM while a kernel uses it. */
#include "check/detect/host/watch/placement.h"

#include "check/detect/host/watch/guards.h"

/* Whether its end is the moment at which the root is idle, and its tripwires go. */
CK_LOCKED static bool is_last_user(const struct ck_command *command, const struct ck_memory *root)
{
    for (unsigned i = 0; i < root->history_count; i++) {
        if (!ck_precedes(root->history[i].origin.moment, &command->clock))
            return false;
    }
    return !ck_mappings_pending(root, CK_POLLED);
}

/* For a kernel that has really ended. The host may use the bytes that it leaves alone, so a guard
 * takes in only those that it is known to use. */
CK_LOCKED static void watch_under_ended_kernel(const struct ck_command *command,
                                               const struct ck_use *use)
{
    struct ck_memory *root = use->memory->root;
    const struct ck_spans *written = &ck_exposed_of(root)->written;
    struct fy_span whole = ck_span_of(&root->svm->range);
    struct fy_span used = written->count ? written->at[0] : (struct fy_span){0, 0};
    bool is_written = written->count;
    if (use->is_counted && ck_use_touches(use) == CK_SURELY &&
        (use->writes == CK_SURELY || !is_written)) {
        used = use->counted;
        is_written = use->writes == CK_SURELY;
    }
    used = (struct fy_span){whole.begin + used.begin, whole.begin + used.end};
    struct fy_span room = used;
    if (fy_span_holds(used, whole))
        ck_find_storage(root, whole, &room);
    if (ck_traffic_on(whole, NULL) != CK_CALM || use->atomics == CK_ATOMICS_RELAXED ||
        !is_last_user(command, root))
        return;
    /* With no watchpoints, the host's answer is all that can show of a handshake. */
    bool awaits_answer = !ck_means.watchpoints && use->may_wait && written->count;
    ck_tripwire_set(
        &ck_exposed_of(root)->tripwires,
        &(struct ck_tripwire_spec){.bytes = ck_region_of(awaits_answer ? whole : used),
                                   .trips = is_written ? CK_TRIPS_ON_ALL : CK_TRIPS_ON_STORES,
                                   .guardable = ck_pages_within(room),
                                   .snapshot = true,
                                   .under = command->origin.moment});
}

void ck_watch_shared(const struct ck_command *command, const struct ck_use *use)
{
    struct ck_memory *root = use->memory->root;
    const struct ck_spans *written = &ck_exposed_of(root)->written;
    struct fy_span whole = ck_span_of(&root->svm->range);
    struct fy_span first = {0, whole.end - whole.begin};
    enum ck_trips trips = use->writes || written->count ? CK_TRIPS_ON_ALL : CK_TRIPS_ON_STORES;
    if (written->count)
        first = written->at[0];
    else if (use->is_counted)
        first = use->counted;
    else if (!use->may_wait && use->atomics != CK_ATOMICS_SHARED)
        return;
    struct ck_tripwire_spec spec = {
        .bytes = fy_region_linear(whole.begin + first.begin, first.end - first.begin),
        .trips = trips,
        .points = 3};
    /* A flag and its payload may share the eight bytes of one watchpoint. */
    if (use->atomics == CK_ATOMICS_RELAXED && spec.bytes.width > sizeof(cl_int)) {
        ck_tripwire_set(&ck_exposed_of(root)->tripwires,
                        &(struct ck_tripwire_spec){.bytes = fy_region_linear(spec.bytes.offset, 1),
                                                   .trips = CK_TRIPS_ON_ALL,
                                                   .points = 1});
        spec.bytes = fy_region_linear(whole.begin + first.end - 1, 1);
    }
    ck_tripwire_set(&ck_exposed_of(root)->tripwires, &spec);
    spec.points = 1;
    for (unsigned i = 1; i < written->count; i++) {
        spec.bytes = fy_region_linear(whole.begin + written->at[i].begin, 1);
        spec.rank = CK_RANK_RESTING;
        ck_tripwire_set(&ck_exposed_of(root)->tripwires, &spec);
    }
    watch_under_ended_kernel(command, use);
    ck_exposed_of(root)->renew_when_idle = true;
    ck_await_idle(ck_exposed_of(root));
}
