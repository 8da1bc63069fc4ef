#include "check/watch/plans.h"

#include "check/model/model.h"
#include "check/watch/guards.h"
#include "check/watch/snapshots.h"
#include "check/watch/tripwires.h"

static struct ck_clock paused_until;

void ck_watch_pause(struct ck_moment moment)
{
    ck_tripwires_clear_span((struct ck_span){0, UINTPTR_MAX});
    ck_clock_add(&paused_until, moment);
}

bool ck_plans_paused(void)
{
    return !ck_is_watching() || ck_blind_spots.order || ck_blind_spots.commands ||
           !ck_clock_seen(&paused_until, CK_ENDED);
}

struct ck_tripwire_plan ck_plan_for(struct fy_region bytes, enum ck_trips trips,
                                    struct ck_span room, unsigned rank)
{
    enum ck_traffic traffic = ck_traffic_on(room);
    return (struct ck_tripwire_plan){.bytes = bytes,
                                     .trips = trips,
                                     .guardable = traffic == CK_CALM ? ck_pages_within(room)
                                                                     : (struct ck_span){0, 0},
                                     .snapshot = traffic != CK_DRIVER_WRITES,
                                     .points = 4,
                                     .rank = rank};
}

void ck_plan_transfer(struct ck_transfer *transfer)
{
    struct ck_tripwire_plan plan =
        ck_plan_for(transfer->bytes, transfer->stores ? CK_TRIPS_ON_ALL : CK_TRIPS_ON_STORES,
                    ck_span_of(&transfer->range), CK_RANK_URGENT);
    if (!transfer->watched) {
        plan.points = 0;
        plan.guardable = (struct ck_span){0, 0};
    }
    ck_tripwire_set(&transfer->tripwires, &plan);
}

void ck_plan_lingering(struct ck_transfer *transfer)
{
    if (ck_plans_paused() || !transfer->watched || (transfer->failed && !transfer->stores))
        return;
    enum ck_trips trips = transfer->stores ? CK_TRIPS_ON_ALL : CK_TRIPS_ON_STORES;
    ck_tripwire_set(
        &transfer->tripwires,
        &(struct ck_tripwire_plan){.bytes = transfer->bytes,
                                   .trips = transfer->failed ? CK_TRIPS_ON_FIRST_LOAD : trips,
                                   .points = 1,
                                   .rank = CK_RANK_RESTING});
}

bool ck_find_storage(const struct ck_memory *root, struct ck_span held, struct ck_span *room)
{
    struct ck_block block;
    if (!ck_find_block(held.begin, &block) || held.end > block.begin + block.size ||
        block.size >= root->view.extent.end + FY_PAGE_BYTES)
        return false;
    *room = (struct ck_span){block.begin, block.begin + block.size};
    if (block.own_pages)
        room->end = fy_round_up(room->end, FY_PAGE_BYTES) + FY_PAGE_BYTES;
    return true;
}

static void plan_svm(struct ck_svm *svm)
{
    struct ck_span hull = ck_span_of(&svm->range);
    struct ck_span room = hull;
    bool is_heap = ck_find_storage(svm->memory, hull, &room);
    /* Anything else may be the device's memory, which even a look could move. */
    bool is_plain = is_heap || ck_pages_are_plain(ck_pages_around(hull));
    struct ck_tripwire_plan plan =
        ck_plan_for(ck_region_of(hull), CK_TRIPS_ON_ALL, room, CK_RANK_RESTING);
    if (!is_plain) {
        plan.trips = CK_TRIPS_ON_FIRST_LOAD;
        plan.snapshot = false;
    }
    ck_tripwire_set(&svm->memory->tripwires, &plan);
}

static struct ck_span stale_addresses(const struct ck_host_buffer *buffer)
{
    const struct ck_spans *set = buffer->stale.count ? &buffer->stale : &buffer->perhaps_stale;
    if (!set->count)
        return (struct ck_span){0, 0};
    return (struct ck_span){buffer->range.begin + set->at[0].begin,
                            buffer->range.begin + set->at[set->count - 1].end};
}

/* The program may store to any of it, by any means, so it gets no guard. */
static void plan_host_buffer(struct ck_host_buffer *buffer)
{
    struct ck_memory *root = buffer->memory;
    struct ck_span hull = ck_span_of(&buffer->range);
    struct ck_span stale = stale_addresses(buffer);
    /* Threads that share it by ranges store to theirs while it has no tripwire. */
    if (buffer->by_ranges && ck_program_has_threads()) {
        buffer->stale.count = buffer->perhaps_stale.count = 0;
        stale = (struct ck_span){0, 0};
    }
    if (!ck_span_holds(stale, hull)) {
        bool hidden = root->flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY);
        struct ck_tripwire_plan plan =
            ck_plan_for(ck_region_of(hull), hidden ? CK_TRIPS_ON_FIRST_LOAD : CK_TRIPS_ON_STORES,
                        hull, CK_RANK_RESTING);
        plan.points = ck_span_is_empty(stale) ? 2 : 0;
        plan.guardable = (struct ck_span){0, 0};
        ck_tripwire_set(&root->tripwires, &plan);
    }
    if (!ck_span_is_empty(stale)) {
        struct ck_tripwire_plan plan =
            ck_plan_for(ck_region_of(stale), CK_TRIPS_ON_FIRST_LOAD, hull, CK_RANK_RESTING);
        plan.guardable = (struct ck_span){0, 0};
        ck_tripwire_set(&root->tripwires, &plan);
    }
}

void ck_plan_review(struct ck_memory *root)
{
    struct ck_host_buffer *buffer = root->host_buffer;
    struct ck_span stale = buffer ? stale_addresses(buffer) : (struct ck_span){0, 0};
    if (!ck_span_is_empty(stale) &&
        (!ck_tripwires_see_stores(stale.begin) || !ck_tripwires_see_stores(stale.end - 1)))
        ck_host_buffer_unwatched(buffer);
}

void ck_plan_deleted(struct ck_memory *root)
{
    struct ck_span stale = stale_addresses(root->host_buffer);
    if (ck_plans_paused() || !root->watched)
        return;
    /* It is the program's memory again, so it gets no guard. */
    ck_tripwire_set(&root->tripwires,
                    &(struct ck_tripwire_plan){
                        .bytes = fy_region_linear(stale.begin, fy_min(8, stale.end - stale.begin)),
                        .trips = CK_TRIPS_ON_FIRST_LOAD,
                        .snapshot = true,
                        .points = 1,
                        .rank = CK_RANK_RESTING});
}

static void plan_unsampled(struct ck_memory *root)
{
    const struct ck_host_buffer *buffer = root->host_buffer;
    if (!buffer || buffer->state != CK_BACKING || root->view.extent.end > CK_ALWAYS_COPIED_BYTES ||
        ck_mappings_live(root))
        return;
    root->watch_when_idle = ck_memory_pending(root, CK_ENDED);
    if (root->watch_when_idle)
        ck_memory_await_idle(root);
    else if (ck_traffic_on(ck_span_of(&buffer->range)) != CK_DRIVER_WRITES)
        ck_tripwire_set(&root->tripwires,
                        &(struct ck_tripwire_plan){ck_region_of(ck_span_of(&buffer->range)),
                                                   CK_TRIPS_ON_STORES, .snapshot = true});
}

void ck_plan_memory(struct ck_memory *root, const struct ck_mapping *fresh)
{
    ck_tripwires_clear(&root->tripwires);
    if (ck_plans_paused() || (ck_is_fine_grain(root) && !root->svm->withheld))
        return;
    if (!root->watched) {
        plan_unsampled(root);
        return;
    }
    struct ck_mapping *live = ck_mappings_live(root);
    ck_plan_mappings(root, fresh);
    if (!live && root->svm)
        plan_svm(root->svm);
    else if (!live && root->host_buffer && root->host_buffer->state == CK_BACKING)
        plan_host_buffer(root->host_buffer);
    root->watch_when_idle = ck_memory_pending(root, CK_ENDED);
    if (root->watch_when_idle)
        ck_memory_await_idle(root);
}

/* Whether its end is the moment at which the root is idle, and its tripwires go. */
static bool is_last_user(const struct ck_command *command, const struct ck_memory *root)
{
    for (unsigned i = 0; i < root->history_count; i++) {
        if (!ck_precedes(root->history[i].origin.moment, &command->clock))
            return false;
    }
    return !ck_mappings_pending(root, CK_POLLED);
}

/* For a kernel that has really ended. The host may use the bytes that it leaves alone, so a guard
 * takes in only those that it is known to use. */
static void plan_under_ended_kernel(const struct ck_command *command, const struct ck_use *use)
{
    struct ck_memory *root = use->memory->root;
    const struct ck_spans *written = &root->svm->written;
    struct ck_span whole = ck_span_of(&root->svm->range);
    struct ck_span used = written->count ? written->at[0] : (struct ck_span){0, 0};
    bool is_written = written->count;
    if (use->is_counted && ck_use_touches(use) == CK_SURELY &&
        (use->writes == CK_SURELY || !is_written)) {
        used = use->counted;
        is_written = use->writes == CK_SURELY;
    }
    used = (struct ck_span){whole.begin + used.begin, whole.begin + used.end};
    struct ck_span room = used;
    if (ck_span_holds(used, whole))
        ck_find_storage(root, whole, &room);
    if (!ck_is_calm(whole) || use->atomics == CK_ATOMICS_RELAXED || !is_last_user(command, root))
        return;
    /* With no watchpoints, the host's answer is all that can show of a handshake. */
    bool awaits_answer = !ck_detectors.watchpoints && use->may_wait && written->count;
    ck_tripwire_set(
        &root->tripwires,
        &(struct ck_tripwire_plan){.bytes = ck_region_of(awaits_answer ? whole : used),
                                   .trips = is_written ? CK_TRIPS_ON_ALL : CK_TRIPS_ON_STORES,
                                   .guardable = ck_pages_within(room),
                                   .snapshot = true,
                                   .under = command->origin.moment});
}

void ck_plan_shared(const struct ck_command *command, const struct ck_use *use)
{
    struct ck_memory *root = use->memory->root;
    const struct ck_spans *written = &root->svm->written;
    struct ck_span whole = ck_span_of(&root->svm->range);
    struct ck_span first = {0, whole.end - whole.begin};
    enum ck_trips trips = use->writes || written->count ? CK_TRIPS_ON_ALL : CK_TRIPS_ON_STORES;
    if (written->count)
        first = written->at[0];
    else if (use->is_counted)
        first = use->counted;
    else if (!use->may_wait && use->atomics != CK_ATOMICS_SHARED)
        return;
    struct ck_tripwire_plan plan = {
        .bytes = fy_region_linear(whole.begin + first.begin, first.end - first.begin),
        .trips = trips,
        .points = 3};
    /* A flag and its payload may share the eight bytes of one watchpoint. */
    if (use->atomics == CK_ATOMICS_RELAXED && plan.bytes.width > sizeof(cl_int)) {
        ck_tripwire_set(&root->tripwires,
                        &(struct ck_tripwire_plan){.bytes = fy_region_linear(plan.bytes.offset, 1),
                                                   .trips = CK_TRIPS_ON_ALL,
                                                   .points = 1});
        plan.bytes = fy_region_linear(whole.begin + first.end - 1, 1);
    }
    ck_tripwire_set(&root->tripwires, &plan);
    plan.points = 1;
    for (unsigned i = 1; i < written->count; i++) {
        plan.bytes = fy_region_linear(whole.begin + written->at[i].begin, 1);
        plan.rank = CK_RANK_RESTING;
        ck_tripwire_set(&root->tripwires, &plan);
    }
    plan_under_ended_kernel(command, use);
    root->watch_when_idle = true;
    ck_memory_await_idle(root);
}
