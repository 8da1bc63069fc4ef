/* The tripwires on mappings, beside them, and where they were. */
#include "check/detect/host/watch/placement.h"

#include "check/detect/host/watch/guards.h"

enum { WATCHED_MAPPINGS = 4, MARGIN_BYTES = 4096, TELLING_BYTES = 8 };

static CK_GUARDED struct ck_memory
    *borrowed; /* whose tripwires lie on memory that the driver may reuse */

void ck_return_borrowed(void)
{
    if (borrowed)
        ck_tripwires_clear(&ck_exposed_of(borrowed)->tripwires);
    ck_unref(borrowed);
    borrowed = NULL;
}

CK_LOCKED static void watch_margin(struct ck_mapping *mapping, struct fy_span margin, bool after)
{
    if (fy_span_is_empty(margin))
        return;
    struct fy_span close = {fy_max(margin.begin, margin.end - MARGIN_BYTES), margin.end};
    if (after)
        close = (struct fy_span){margin.begin, fy_min(margin.end, margin.begin + MARGIN_BYTES)};
    struct ck_tripwire_spec spec =
        ck_spec_for(ck_region_of(close), CK_TRIPS_ON_ALL, margin, CK_RANK_RESTING);
    spec.near = mapping->root;
    spec.points = after;
    /* SVM that is not on the heap may be the device's memory, which even a look could move. */
    spec.snapshot &= !ck_is_used_elsewhere(mapping->root, NULL) &&
                     (ck_host_mapping_of(mapping)->owns_room ||
                      (mapping->root->svm && ck_pages_are_plain(ck_pages_around(margin))));
    if (!spec.snapshot)
        spec.guardable = (struct fy_span){0, 0};
    /* A guard may take in all of it, but a copy only what is close. */
    if (!fy_span_is_empty(spec.guardable) && ck_means.guards)
        spec.bytes = ck_region_of(margin);
    ck_tripwire_set(&ck_exposed_of(mapping->root)->tripwires, &spec);
    if (!after)
        ck_tripwire_set(&ck_exposed_of(mapping->root)->tripwires,
                        &(struct ck_tripwire_spec){.bytes = fy_region_linear(margin.end - 1, 1),
                                                   .trips = CK_TRIPS_ON_ALL,
                                                   .points = 1,
                                                   .rank = CK_RANK_REMOTE,
                                                   .near = mapping->root});
}

/* Whether no other mapping lets the host use those pages, and the rules would not let it off. */
static bool may_guard(const struct ck_mapping *mapping, bool is_open)
{
    CK_EACH_MAPPING (other, mapping->range) {
        if (other != mapping)
            return false;
    }
    return !mapping->ambiguous && !(is_open && ck_is_staging(mapping->root));
}

CK_LOCKED static void watch_mapping(struct ck_mapping *mapping, bool is_alone, bool is_fresh)
{
    struct ck_memory *root = mapping->root;
    struct fy_span hull = ck_span_of(&mapping->range);
    bool is_open = !ck_host_mapping_of(mapping)->is_early;
    if (is_alone && is_open && !mapping->ambiguous) {
        watch_margin(mapping, (struct fy_span){hull.end, ck_host_mapping_of(mapping)->room.end},
                     true);
        watch_margin(mapping, (struct fy_span){ck_host_mapping_of(mapping)->room.begin, hull.begin},
                     false);
    }
    struct fy_span room = is_alone && ck_host_mapping_of(mapping)->owns_room
                              ? ck_host_mapping_of(mapping)->room
                              : hull;
    struct ck_tripwire_spec spec =
        ck_spec_for(mapping->host, CK_TRIPS_ON_ALL, room, CK_RANK_URGENT);
    spec.near = root;
    if (!may_guard(mapping, is_open))
        spec.guardable = (struct fy_span){0, 0};
    if (is_open && mapping->flags == CL_MAP_READ) {
        spec.trips = CK_TRIPS_ON_STORES;
    } else if (is_open) {
        /* The system may well fill fewer bytes with the values that they had. */
        if (!is_fresh || !is_alone || mapping->host.width < TELLING_BYTES ||
            (mapping->flags != CL_MAP_WRITE_INVALIDATE_REGION &&
             !(root->flags & CL_MEM_HOST_WRITE_ONLY)))
            return;
        /* No guard: the program may have the system, or another process, fill it. */
        spec = ck_spec_for_undefined(hull, CK_RANK_URGENT);
    }
    ck_tripwire_set(&ck_exposed_of(root)->tripwires, &spec);
}

CK_LOCKED static void watch_unmapped(struct ck_mapping *mapping)
{
    struct fy_span hull = ck_span_of(&mapping->range);
    struct ck_tripwire_spec spec = ck_spec_for(
        mapping->host, CK_TRIPS_ON_ALL,
        ck_host_mapping_of(mapping)->owns_room ? ck_host_mapping_of(mapping)->room : hull,
        CK_RANK_RESTING);
    if (!ck_host_mapping_of(mapping)->owns_room) {
        ck_return_borrowed();
        borrowed = ck_ref(mapping->root);
        spec.snapshot = false;
        if (!ck_everything_seen(CK_ENDED) || !LIST_EMPTY(&ck_enqueues_under_way))
            spec.guardable = (struct fy_span){0, 0};
    }
    ck_tripwire_set(&ck_exposed_of(mapping->root)->tripwires, &spec);
}

void ck_watch_mappings(struct ck_memory *root, const struct ck_mapping *fresh)
{
    struct ck_mapping *mapping;
    unsigned count = 0;
    TAILQ_FOREACH_REVERSE (mapping, &root->mappings.live, ck_mapping_list, entry) {
        if (count++ == WATCHED_MAPPINGS)
            break;
        if (mapping->map_admitted && !ck_host_mapping_of(mapping)->is_lost)
            watch_mapping(mapping, root->mappings.live_count == 1, mapping == fresh);
    }
    mapping = TAILQ_LAST(&root->mappings.unmapped, ck_mapping_list);
    if (!count && mapping && ck_host_mapping_of(mapping)->former.serial && mapping->unmap_admitted)
        watch_unmapped(mapping);
}

bool ck_is_recent_mapping(const struct ck_mapping *mapping)
{
    for (unsigned later = 0; mapping && later < WATCHED_MAPPINGS; later++)
        mapping = TAILQ_NEXT(mapping, entry);
    return !mapping;
}
