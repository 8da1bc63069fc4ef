#include "check/detect/host/watch/placement.h"

#include "check/core/model/blind_spots.h"
#include "check/detect/host/watch/guards.h"
#include "check/detect/host/watch/sampling.h"
#include "check/detect/host/watch/snapshots.h"

static CK_GUARDED struct ck_clock paused_until;

void ck_pause_watching(struct ck_moment moment)
{
    ck_tripwires_clear_span((struct fy_span){0, UINTPTR_MAX});
    ck_clock_add(&paused_until, moment);
}

bool ck_watching_is_paused(void)
{
    return !ck_is_watching() || ck_blind_spots.order || ck_blind_spots.commands ||
           !ck_clock_seen(&paused_until, CK_ENDED);
}

struct ck_tripwire_spec ck_spec_for(struct fy_region bytes, enum ck_trips trips,
                                    struct fy_span room, unsigned rank)
{
    enum ck_traffic traffic = ck_traffic_on(room, NULL);
    return (struct ck_tripwire_spec){.bytes = bytes,
                                     .trips = trips,
                                     .guardable = traffic == CK_CALM ? ck_pages_within(room)
                                                                     : (struct fy_span){0, 0},
                                     .snapshot = traffic != CK_DRIVER_WRITES,
                                     .points = 4,
                                     .rank = rank};
}

struct ck_tripwire_spec ck_spec_for_undefined(struct fy_span bytes, unsigned rank)
{
    /* The first words often get the values that they had, so the copy goes well past them. */
    enum { COPIED_BYTES = 64 << 10 };
    return (struct ck_tripwire_spec){
        .bytes = fy_region_linear(bytes.begin, fy_min(fy_span_bytes(bytes), COPIED_BYTES)),
        .trips = CK_TRIPS_ON_FIRST_LOAD,
        .snapshot = true,
        .points = 1,
        .rank = rank};
}

void ck_watch_transfer(struct ck_transfer *transfer)
{
    struct ck_tripwire_spec spec =
        ck_spec_for(transfer->bytes, transfer->stores ? CK_TRIPS_ON_ALL : CK_TRIPS_ON_STORES,
                    ck_span_of(&transfer->range), CK_RANK_URGENT);
    if (!transfer->is_sampled) {
        spec.points = 0;
        spec.guardable = (struct fy_span){0, 0};
    }
    ck_tripwire_set(&transfer->tripwires, &spec);
}

void ck_watch_lingering(struct ck_transfer *transfer)
{
    if (ck_watching_is_paused() || !transfer->is_sampled || (transfer->failed && !transfer->stores))
        return;
    enum ck_trips trips = transfer->stores ? CK_TRIPS_ON_ALL : CK_TRIPS_ON_STORES;
    ck_tripwire_set(
        &transfer->tripwires,
        &(struct ck_tripwire_spec){.bytes = transfer->bytes,
                                   .trips = transfer->failed ? CK_TRIPS_ON_FIRST_LOAD : trips,
                                   .snapshot = transfer->failed,
                                   .points = 1,
                                   .rank = CK_RANK_RESTING});
}

bool ck_find_storage(const struct ck_memory *root, struct fy_span inside, struct fy_span *room)
{
    struct ck_block block;
    if (!ck_find_block(inside.begin, &block) || inside.end > block.begin + block.size ||
        block.size >= root->view.extent.end + FY_PAGE_BYTES)
        return false;
    *room = (struct fy_span){block.begin, block.begin + block.size};
    if (block.own_pages)
        room->end = fy_round_up(room->end, FY_PAGE_BYTES) + FY_PAGE_BYTES;
    return true;
}

CK_LOCKED static void watch_svm(struct ck_svm *svm)
{
    struct fy_span hull = ck_span_of(&svm->range);
    struct fy_span room = hull;
    bool is_heap = ck_find_storage(svm->memory, hull, &room);
    /* Anything else may be the device's memory, which even a look could move. */
    bool is_plain = is_heap || ck_pages_are_plain(ck_pages_around(hull));
    struct ck_tripwire_spec spec =
        ck_spec_for(ck_region_of(hull), CK_TRIPS_ON_ALL, room, CK_RANK_RESTING);
    if (!is_plain) {
        spec.trips = CK_TRIPS_ON_FIRST_LOAD;
        spec.snapshot = false;
    }
    ck_tripwire_set(&ck_exposed_of(svm->memory)->tripwires, &spec);
}

static struct fy_span stale_addresses(const struct ck_host_buffer *buffer)
{
    const struct ck_spans *set = buffer->stale.count ? &buffer->stale : &buffer->perhaps_stale;
    if (!set->count)
        return (struct fy_span){0, 0};
    return (struct fy_span){buffer->range.begin + set->at[0].begin,
                            buffer->range.begin + set->at[set->count - 1].end};
}

/* The program may store to any of it, by any means, so it gets no guard. */
CK_LOCKED static void watch_host_buffer(struct ck_host_buffer *buffer)
{
    struct ck_memory *root = buffer->memory;
    struct fy_span hull = ck_span_of(&buffer->range);
    struct fy_span stale = stale_addresses(buffer);
    /* Threads that share it by ranges store to theirs while it has no tripwire. */
    if (buffer->by_ranges && ck_program_has_threads()) {
        buffer->stale.count = buffer->perhaps_stale.count = 0;
        stale = (struct fy_span){0, 0};
    }
    if (!fy_span_holds(stale, hull)) {
        bool hidden = root->flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY);
        struct ck_tripwire_spec spec =
            ck_spec_for(ck_region_of(hull), hidden ? CK_TRIPS_ON_FIRST_LOAD : CK_TRIPS_ON_STORES,
                        hull, CK_RANK_RESTING);
        spec.points = fy_span_is_empty(stale) ? 2 : 0;
        spec.guardable = (struct fy_span){0, 0};
        ck_tripwire_set(&ck_exposed_of(root)->tripwires, &spec);
    }
    if (!fy_span_is_empty(stale)) {
        struct ck_tripwire_spec spec =
            ck_spec_for(ck_region_of(stale), CK_TRIPS_ON_FIRST_LOAD, hull, CK_RANK_RESTING);
        spec.guardable = (struct fy_span){0, 0};
        ck_tripwire_set(&ck_exposed_of(root)->tripwires, &spec);
    }
}

void ck_review_root(struct ck_memory *root)
{
    struct ck_host_buffer *buffer = ck_host_buffer_of(root);
    struct fy_span stale = buffer ? stale_addresses(buffer) : (struct fy_span){0, 0};
    if (!fy_span_is_empty(stale) &&
        (!ck_tripwires_see_stores(stale.begin) || !ck_tripwires_see_stores(stale.end - 1)))
        ck_host_buffer_unwatched(buffer);
}

void ck_watch_deleted(struct ck_memory *root)
{
    struct fy_span stale = stale_addresses(ck_host_buffer_of(root));
    if (ck_watching_is_paused() || !ck_exposed_of(root)->is_sampled)
        return;
    /* It is the program's memory again, so it gets no guard. */
    struct ck_tripwire_spec spec = ck_spec_for_undefined(stale, CK_RANK_RESTING);
    ck_tripwire_set(&ck_exposed_of(root)->tripwires, &spec);
}

/* Returns whether the driver may still be busy with it, so that more can be watched later. */
CK_LOCKED static bool renew_when_idle(struct ck_memory *root)
{
    struct ck_exposed *exposed = ck_exposed_of(root);
    bool is_busy = exposed->renew_when_idle = ck_memory_pending(root, CK_ENDED);
    if (is_busy)
        ck_await_idle(exposed);
    return is_busy;
}

CK_LOCKED static void watch_unsampled(struct ck_memory *root)
{
    const struct ck_host_buffer *buffer = ck_host_buffer_of(root);
    if (!buffer || buffer->state != CK_BACKING || root->view.extent.end > CK_ALWAYS_COPIED_BYTES ||
        ck_mappings_live(root))
        return;
    if (!renew_when_idle(root) &&
        ck_traffic_on(ck_span_of(&buffer->range), NULL) != CK_DRIVER_WRITES)
        ck_tripwire_set(&ck_exposed_of(root)->tripwires,
                        &(struct ck_tripwire_spec){ck_region_of(ck_span_of(&buffer->range)),
                                                   CK_TRIPS_ON_STORES, .snapshot = true});
}

/* Freed SVM that is not in quarantine may be the driver's again, even before its commands are seen
 * to end. */
CK_LOCKED static bool may_watch(const struct ck_memory *root)
{
    return !ck_watching_is_paused() && (!root->svm || root->svm->is_quarantined ||
                                        !(ck_is_fine_grain(root) || root->svm->freed.stack));
}

void ck_watch_root(struct ck_memory *root, const struct ck_mapping *fresh)
{
    ck_tripwires_clear(&ck_exposed_of(root)->tripwires);
    if (!may_watch(root))
        return;
    if (!ck_exposed_of(root)->is_sampled) {
        watch_unsampled(root);
        return;
    }
    struct ck_mapping *live = ck_mappings_live(root);
    ck_watch_mappings(root, fresh);
    if (!live && root->svm)
        watch_svm(root->svm);
    else if (!live && root->wrapper && ck_host_buffer_of(root)->state == CK_BACKING)
        watch_host_buffer(ck_host_buffer_of(root));
    renew_when_idle(root);
}

size_t ck_cost_of_watching(size_t bytes, bool may_be_guarded)
{
    /* Guarding a page is this much cheaper than copying it and comparing. */
    enum { COPY_TO_GUARD_COST = 16 };
    return may_be_guarded && ck_means.guards ? bytes / COPY_TO_GUARD_COST
                                             : fy_min(bytes, CK_SNAPSHOT_BYTES);
}

void ck_watch_new_memory(struct ck_memory *root)
{
    ck_mark_block(root->host);
    if (!may_watch(root))
        return;
    ck_exposed_of(root)->is_sampled =
        ck_sample(ck_here().stack, ck_cost_of_watching(root->view.extent.end, !root->wrapper));
    ck_watch_root(root, NULL);
}

void ck_stop_watching(struct ck_memory *root)
{
    ck_review_root(root);
    ck_clear_root_tripwires(root);
}
