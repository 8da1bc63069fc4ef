#include "check/watch/plans.h"

#include "check/model/model.h"
#include "check/watch/guards.h"
#include "check/watch/snapshots.h"
#include "check/watch/tripwires.h"

/* Tripwires that may stand for long give way to those of commands in flight. */
enum { RANK_URGENT = 0, RANK_RESTING = 1, RANK_REMOTE = 2 };
enum { WATCHED_MAPPINGS = 4, MARGIN_BYTES = 4096 };

struct ck_steps ck_steps_in_progress;

static struct ck_clock paused_until;
static struct ck_memory *borrowed; /* whose tripwires lie on memory that the driver may reuse */

void ck_watch_pause(struct ck_moment moment)
{
    ck_tripwires_clear_span((struct ck_span){0, UINTPTR_MAX});
    ck_clock_add(&paused_until, moment);
}

bool ck_plans_paused(void)
{
    return !ck_is_watching() || ck_blind_spots.order || !ck_clock_seen(&paused_until, CK_ENDED);
}

void ck_watch_return_borrowed(void)
{
    if (borrowed)
        ck_tripwires_clear(&borrowed->tripwires);
    ck_drop(borrowed);
    borrowed = NULL;
}

/* What the driver may be doing to some host memory right now. */
enum traffic { CALM, DRIVER_READS, DRIVER_WRITES };

bool ck_is_used_elsewhere(const struct ck_memory *root, const struct ck_step *step)
{
    const struct ck_step *other;
    LIST_FOREACH (other, &ck_steps_in_progress, link) {
        for (unsigned i = 0; other != step && i < other->command->use_count; i++) {
            if (other->command->uses[i].memory->root == root)
                return true;
        }
    }
    return ck_memory_pending(root, CK_ENDED);
}

static bool is_busy(const struct ck_memory *root)
{
    return ck_is_used_elsewhere(root, NULL);
}

static enum traffic traffic_on(struct ck_span span)
{
    /* Commands that were taken for finished may not be. */
    bool written = ck_ends_assumed;
    bool read = false;
    CK_EACH (ck_transfer, transfer, &ck_transfers, span.begin, span.end) {
        if (!ck_seen(transfer->origin.moment, CK_ENDED))
            *(transfer->stores ? &written : &read) = true;
    }
    const struct ck_step *step;
    LIST_FOREACH (step, &ck_steps_in_progress, link) {
        for (unsigned i = 0; i < step->command->host_count; i++)
            written |= ck_spans_meet(span, ck_hull(&step->command->host[i].bytes));
    }
    CK_EACH (ck_mapping, mapping, &ck_mappings, span.begin, span.end)
        written |= is_busy(mapping->root);
    CK_EACH (ck_host_buffer, buffer, &ck_host_buffers, span.begin, span.end)
        written |= is_busy(buffer->memory->root);
    CK_EACH (ck_svm, svm, &ck_svm_allocations, span.begin, span.end)
        written |= is_busy(svm->memory);
    return written ? DRIVER_WRITES : read ? DRIVER_READS : CALM;
}

bool ck_is_calm(struct ck_span span)
{
    return traffic_on(span) == CALM;
}

/* A guard needs the driver to be done, since it may pin the pages or pass them to the system. */
static struct ck_tripwire_plan plan_for(struct fy_region bytes, enum ck_trips trips,
                                        struct ck_span room, unsigned rank)
{
    enum traffic traffic = traffic_on(room);
    return (struct ck_tripwire_plan){.bytes = bytes,
                                     .trips = trips,
                                     .guardable = traffic == CALM ? ck_pages_within(room)
                                                                  : (struct ck_span){0, 0},
                                     .snapshot = traffic != DRIVER_WRITES,
                                     .points = 3,
                                     .rank = rank};
}

void ck_plan_transfer(struct ck_transfer *transfer)
{
    struct ck_tripwire_plan plan =
        plan_for(transfer->bytes, transfer->stores ? CK_TRIPS_ON_ALL : CK_TRIPS_ON_STORES,
                 ck_span_of(&transfer->range), RANK_URGENT);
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
                                   .rank = RANK_RESTING});
}

/* The heap block that is the storage of `root` and nothing more, with its spare pages. */
static bool find_storage(const struct ck_memory *root, struct ck_span held, struct ck_span *room)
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

void ck_survey_mapping(struct ck_mapping *mapping)
{
    struct ck_span hull = ck_span_of(&mapping->range);
    mapping->frees_seen = ck_is_watching() && ck_shim->sees_heap();
    if (!mapping->frees_seen || mapping->root->host_buffer)
        return;
    ck_mark_block(hull.begin);
    mapping->owns_room = find_storage(mapping->root, hull, &mapping->room);
    if (!mapping->owns_room && mapping->root->svm)
        mapping->room = ck_span_of(&mapping->root->svm->range);
    else if (!mapping->owns_room && !ck_is_heap(hull.begin))
        mapping->room = ck_pages_around(hull);
}

static void plan_margin(struct ck_mapping *mapping, struct ck_span margin, bool after)
{
    if (ck_span_is_empty(margin))
        return;
    struct ck_span close = {fy_max(margin.begin, margin.end - MARGIN_BYTES), margin.end};
    if (after)
        close = (struct ck_span){margin.begin, fy_min(margin.end, margin.begin + MARGIN_BYTES)};
    struct ck_tripwire_plan plan =
        plan_for(ck_region_of(close), CK_TRIPS_ON_ALL, margin, RANK_RESTING);
    plan.near = mapping->root;
    plan.points = after;
    plan.snapshot &= mapping->owns_room && !is_busy(mapping->root);
    if (!plan.snapshot)
        plan.guardable = (struct ck_span){0, 0};
    /* A guard may take in all of it, but a copy only what is close. */
    if (!ck_span_is_empty(plan.guardable) && ck_detectors.guards)
        plan.bytes = ck_region_of(margin);
    ck_tripwire_set(&mapping->root->tripwires, &plan);
    if (!after)
        ck_tripwire_set(&mapping->root->tripwires,
                        &(struct ck_tripwire_plan){.bytes = fy_region_linear(margin.end - 1, 1),
                                                   .trips = CK_TRIPS_ON_ALL,
                                                   .points = 1,
                                                   .rank = RANK_REMOTE,
                                                   .near = mapping->root});
}

static void plan_mapping(struct ck_mapping *mapping, bool is_alone, bool is_fresh)
{
    struct ck_memory *root = mapping->root;
    struct ck_span hull = ck_span_of(&mapping->range);
    if (is_alone && mapping->open) {
        plan_margin(mapping, (struct ck_span){hull.end, mapping->room.end}, true);
        plan_margin(mapping, (struct ck_span){mapping->room.begin, hull.begin}, false);
    }
    struct ck_span room = is_alone && mapping->owns_room ? mapping->room : hull;
    struct ck_tripwire_plan plan = plan_for(mapping->host, CK_TRIPS_ON_ALL, room, RANK_URGENT);
    plan.near = root;
    if (mapping->open && mapping->flags == CL_MAP_READ) {
        plan.trips = CK_TRIPS_ON_STORES;
    } else if (mapping->open) {
        if (!is_fresh || !is_alone ||
            (mapping->flags != CL_MAP_WRITE_INVALIDATE_REGION &&
             !(root->flags & CL_MEM_HOST_WRITE_ONLY)))
            return;
        /* No guard: the program may have the system, or another process, fill it. */
        plan = (struct ck_tripwire_plan){
            .bytes = fy_region_linear(hull.begin, fy_min(8, mapping->host.width)),
            .trips = CK_TRIPS_ON_FIRST_LOAD,
            .snapshot = true,
            .points = 1};
    }
    ck_tripwire_set(&root->tripwires, &plan);
}

static void plan_unmapped(struct ck_mapping *mapping)
{
    struct ck_span hull = ck_span_of(&mapping->range);
    struct ck_tripwire_plan plan = plan_for(
        mapping->host, CK_TRIPS_ON_ALL, mapping->owns_room ? mapping->room : hull, RANK_RESTING);
    if (!mapping->owns_room) {
        ck_watch_return_borrowed();
        borrowed = ck_hold(mapping->root);
        plan.snapshot = false;
        if (!ck_everything_seen(CK_ENDED) || !LIST_EMPTY(&ck_steps_in_progress))
            plan.guardable = (struct ck_span){0, 0};
    }
    ck_tripwire_set(&mapping->root->tripwires, &plan);
}

static void plan_svm(struct ck_svm *svm)
{
    struct ck_span hull = ck_span_of(&svm->range);
    struct ck_span room = hull;
    bool is_heap = find_storage(svm->memory, hull, &room);
    /* Anything else may be the device's memory, which even a look could move. */
    bool is_plain = is_heap || ck_guard_is_possible(ck_pages_around(hull));
    struct ck_tripwire_plan plan =
        plan_for(ck_region_of(hull), CK_TRIPS_ON_ALL, room, RANK_RESTING);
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
            plan_for(ck_region_of(hull), hidden ? CK_TRIPS_ON_FIRST_LOAD : CK_TRIPS_ON_STORES, hull,
                     RANK_RESTING);
        plan.points = ck_span_is_empty(stale) ? 2 : 0;
        /* The program may have the system store to it, so a copy is safer where it is affordable.
         */
        if (hull.end - hull.begin <= CK_SNAPSHOT_BYTES || hidden || !ck_span_is_empty(stale))
            plan.guardable = (struct ck_span){0, 0};
        ck_tripwire_set(&root->tripwires, &plan);
    }
    if (!ck_span_is_empty(stale)) {
        struct ck_tripwire_plan plan =
            plan_for(ck_region_of(stale), CK_TRIPS_ON_FIRST_LOAD, hull, RANK_RESTING);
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
                        .rank = RANK_RESTING});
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
    else if (traffic_on(ck_span_of(&buffer->range)) != DRIVER_WRITES)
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
    struct ck_mapping *mapping;
    unsigned planned = 0;
    TAILQ_FOREACH_REVERSE (mapping, &root->mappings, ck_mapping_list, link) {
        bool unmapped = ck_mapping_is_unmapped(mapping);
        if (live && !unmapped && mapping->map_admitted && planned < WATCHED_MAPPINGS)
            plan_mapping(mapping, mapping == live && !planned, mapping == fresh);
        else if (!live && mapping->range.serial && mapping->unmap_admitted && !planned)
            plan_unmapped(mapping);
        else if (live && unmapped)
            continue;
        planned++;
    }
    if (!live && root->svm)
        plan_svm(root->svm);
    else if (!live && root->host_buffer && root->host_buffer->state == CK_BACKING)
        plan_host_buffer(root->host_buffer);
    root->watch_when_idle = ck_memory_pending(root, CK_ENDED);
    if (root->watch_when_idle)
        ck_memory_await_idle(root);
}

void ck_plan_shared(const struct ck_use *use, bool kernel_ended)
{
    struct ck_memory *root = use->memory->root;
    const struct ck_spans *written = &root->svm->written;
    struct ck_span whole = ck_span_of(&root->svm->range);
    struct ck_span first = {0, whole.end - whole.begin};
    if (written->count)
        first = written->at[0];
    else if (use->precision == CK_AT_MOST)
        first = (struct ck_span){use->pointed_at, use->pointed_at + 1};
    else if (!use->may_wait && use->atomics != CK_ATOMICS_SHARED)
        return;
    struct ck_tripwire_plan plan = {
        .bytes = fy_region_linear(whole.begin + first.begin, first.end - first.begin),
        .trips = CK_TRIPS_ON_ALL,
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
        plan.rank = RANK_RESTING;
        ck_tripwire_set(&root->tripwires, &plan);
    }
    /* The host may use the other bytes, so a guard often falls to a legal access. */
    struct ck_span room = whole;
    find_storage(root, whole, &room);
    first.end = written->count ? written->at[written->count - 1].end : first.end;
    if (kernel_ended && ck_is_calm(room))
        ck_tripwire_set(&root->tripwires, &(struct ck_tripwire_plan){
                                              .bytes = fy_region_linear(whole.begin + first.begin,
                                                                        first.end - first.begin),
                                              .trips = CK_TRIPS_ON_ALL,
                                              .guardable = ck_pages_within(room)});
    root->watch_when_idle = true;
    ck_memory_await_idle(root);
}
