/* Mappings of buffers, images and SVM, from the map call until some time after the unmap. One is
 * "live" until its unmap is enqueued. No call costs more for the number of live ones. */
#ifndef CK_MAPPINGS_H
#define CK_MAPPINGS_H

#include "check/core/model/memory.h"

/* By the host's addresses. */
extern CK_GUARDED struct ck_ranges ck_live_mappings;

/* Of those that meet some bytes, no more are looked at. */
enum { CK_MAX_OVERLAPPING_MAPPINGS = 32 };

struct ck_mapping {
    struct ck_object object;
    struct ck_range range;             /* the host's addresses */
    struct ck_range by_view, by_bytes; /* in the sets of its root */
    struct ck_memory *root;            /* NULL once it is forgotten */
    struct ck_use use;
    struct fy_region host;
    cl_map_flags flags;
    struct ck_origin map, unmap;
    bool map_admitted, unmap_admitted; /* enqueued, and not held back by a user event */
    bool ambiguous; /* an unmap might have meant this one, so the host's rights are not known */
    size_t repeats; /* equal mappings from the same place that it stands for as well */
    TAILQ_ENTRY(ck_mapping) entry;
};

/* Goes through the live mappings that meet a span of addresses. */
#define CK_EACH_MAPPING(mapping, span)                                                             \
    CK_EACH_OWNER (ck_mapping, mapping, range, &ck_live_mappings, (span).begin, (span).end)

static inline bool ck_map_writes(cl_map_flags flags)
{
    return flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
}

static inline bool ck_mapping_is_unmapped(const struct ck_mapping *mapping)
{
    return mapping->unmap.place.stack;
}

/* The program has seen its map end. */
CK_LOCKED static inline bool ck_mapping_is_open(const struct ck_mapping *mapping)
{
    return ck_seen(mapping->map.moment, CK_POLLED);
}

CK_LOCKED static inline bool ck_mapping_is_closed(const struct ck_mapping *mapping)
{
    return ck_mapping_is_unmapped(mapping) && ck_seen(mapping->unmap.moment, CK_POLLED);
}

/* The first live mapping of a root, or NULL. */
static inline struct ck_mapping *ck_mappings_live(const struct ck_memory *root)
{
    return TAILQ_FIRST(&root->mappings.live);
}

/* The caller has a ck_ref to the result. */
CK_LOCKED struct ck_mapping *ck_mapping_create(const struct ck_use *use, struct fy_region host,
                                               cl_map_flags flags, const struct ck_origin *map);
/* The one that an unmap on that queue most likely means, with a ck_ref; or NULL. */
CK_LOCKED struct ck_mapping *ck_mapping_to_unmap(const struct ck_memory *memory, uintptr_t address,
                                                 unsigned long queue);
CK_LOCKED void ck_mapping_unmap(struct ck_mapping *mapping, const struct ck_origin *unmap);

/* The last map or unmap that has not been seen to end, or NULL. `evidence` is not CK_WAITED. */
CK_LOCKED const struct ck_origin *ck_mappings_pending(const struct ck_memory *root,
                                                      enum ck_evidence evidence);

CK_LOCKED void ck_mappings_forget(struct ck_memory *root);

#endif
