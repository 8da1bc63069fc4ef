/* The tripwires on mappings, beside them, and where they were. */
#include "check/watch/plans.h"

#include "check/watch/guards.h"

enum { WATCHED_MAPPINGS = 4, MARGIN_BYTES = 4096 };

static struct ck_memory *borrowed; /* whose tripwires lie on memory that the driver may reuse */

void ck_watch_return_borrowed(void)
{
    if (borrowed)
        ck_tripwires_clear(&borrowed->tripwires);
    ck_drop(borrowed);
    borrowed = NULL;
}

void ck_survey_mapping(struct ck_mapping *mapping)
{
    struct ck_span hull = ck_span_of(&mapping->range);
    mapping->frees_seen = ck_is_watching() && ck_shim->sees_heap();
    if (!mapping->frees_seen || mapping->root->host_buffer)
        return;
    ck_mark_block(hull.begin);
    mapping->owns_room = ck_find_storage(mapping->root, hull, &mapping->room);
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
        ck_plan_for(ck_region_of(close), CK_TRIPS_ON_ALL, margin, CK_RANK_RESTING);
    plan.near = mapping->root;
    plan.points = after;
    /* SVM that is not on the heap may be the device's memory, which even a look could move. */
    plan.snapshot &=
        !ck_is_busy(mapping->root) &&
        (mapping->owns_room || (mapping->root->svm && ck_pages_are_plain(ck_pages_around(margin))));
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
                                                   .rank = CK_RANK_REMOTE,
                                                   .near = mapping->root});
}

/* Whether no other mapping lets the host use those pages, and the rules would not let it off. */
static bool may_guard(const struct ck_mapping *mapping)
{
    CK_EACH (ck_mapping, other, &ck_live_mappings, mapping->range.begin, mapping->range.end) {
        if (other != mapping)
            return false;
    }
    return !mapping->ambiguous && !(mapping->open && ck_is_staging(mapping->root));
}

static void plan_mapping(struct ck_mapping *mapping, bool is_alone, bool is_fresh)
{
    struct ck_memory *root = mapping->root;
    struct ck_span hull = ck_span_of(&mapping->range);
    if (is_alone && mapping->open && !mapping->ambiguous) {
        plan_margin(mapping, (struct ck_span){hull.end, mapping->room.end}, true);
        plan_margin(mapping, (struct ck_span){mapping->room.begin, hull.begin}, false);
    }
    struct ck_span room = is_alone && mapping->owns_room ? mapping->room : hull;
    struct ck_tripwire_plan plan =
        ck_plan_for(mapping->host, CK_TRIPS_ON_ALL, room, CK_RANK_URGENT);
    plan.near = root;
    if (!may_guard(mapping))
        plan.guardable = (struct ck_span){0, 0};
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
    struct ck_tripwire_plan plan = ck_plan_for(
        mapping->host, CK_TRIPS_ON_ALL, mapping->owns_room ? mapping->room : hull, CK_RANK_RESTING);
    if (!mapping->owns_room) {
        ck_watch_return_borrowed();
        borrowed = ck_hold(mapping->root);
        plan.snapshot = false;
        if (!ck_everything_seen(CK_ENDED) || !LIST_EMPTY(&ck_steps_in_progress))
            plan.guardable = (struct ck_span){0, 0};
    }
    ck_tripwire_set(&mapping->root->tripwires, &plan);
}

void ck_plan_mappings(struct ck_memory *root, const struct ck_mapping *fresh)
{
    struct ck_mapping *mapping;
    unsigned planned = 0;
    TAILQ_FOREACH_REVERSE (mapping, &root->mappings.live, ck_mapping_list, link) {
        if (planned++ == WATCHED_MAPPINGS)
            break;
        if (mapping->map_admitted)
            plan_mapping(mapping, root->mappings.live_count == 1, mapping == fresh);
    }
    mapping = TAILQ_LAST(&root->mappings.unmapped, ck_mapping_list);
    if (!planned && mapping && mapping->range.serial && mapping->unmap_admitted)
        plan_unmapped(mapping);
}

bool ck_is_watched_mapping(const struct ck_mapping *mapping)
{
    for (unsigned later = 0; mapping && later < WATCHED_MAPPINGS; later++)
        mapping = TAILQ_NEXT(mapping, link);
    return !mapping;
}
