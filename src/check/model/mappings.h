/* Mappings of buffers, images and SVM, from the map call until some time after the unmap. One is
 * "live" until its unmap is enqueued. No call costs more for the number of live ones. */
#ifndef CK_MAPPINGS_H
#define CK_MAPPINGS_H

#include "check/model/memory.h"
#include "check/support/ranges.h"

/* By the host's addresses. An unmapped one is there until they may be something else's. */
extern struct ck_ranges ck_live_mappings, ck_unmapped_mappings;

/* Of those that meet some bytes, no more are looked at. */
enum { CK_MAX_OVERLAPPING_MAPPINGS = 32 };

struct ck_mapping {
    struct ck_range range;
    struct ck_range by_view, by_bytes; /* in the sets of its root */
    struct ck_memory *root;            /* NULL once it is forgotten */
    struct ck_use use;
    struct fy_region host;
    cl_map_flags flags;
    struct ck_origin map, unmap;
    bool map_admitted, unmap_admitted; /* enqueued, and not held back by a user event */
    bool open;                         /* the program has seen the map end */
    bool closed;                       /* and the unmap */
    bool ambiguous;  /* an unmap might have meant this one, so the host's rights are not known */
    bool owns_room;  /* the room is the storage of its root, and not borrowed for this map */
    bool frees_seen; /* if the driver frees the memory, ck_mappings_lose is called */
    struct ck_span room; /* around it, the driver's memory that nothing else uses */
    size_t repeats;      /* equal mappings from the same place that it stands for as well */
    unsigned holds;
    struct ck_reminder opening, closing;
    TAILQ_ENTRY(ck_mapping) link;
};

static inline bool ck_map_writes(cl_map_flags flags)
{
    return flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
}

static inline bool ck_mapping_is_unmapped(const struct ck_mapping *mapping)
{
    return mapping->unmap.place.stack;
}

/* Programs map such a buffer only to get pinned memory, and never look at its own contents. */
static inline bool ck_is_staging(const struct ck_memory *root)
{
    return !root->host && !root->defined.count;
}

/* The first live mapping of a root, or NULL. */
static inline struct ck_mapping *ck_mappings_live(const struct ck_memory *root)
{
    return TAILQ_FIRST(&root->mappings.live);
}

static inline bool ck_has_mappings(const struct ck_memory *root)
{
    return ck_mappings_live(root) || !TAILQ_EMPTY(&root->mappings.unmapped);
}

/* Live or not. */
static inline bool ck_meets_mapping(struct ck_span span)
{
    return ck_ranges_first(&ck_live_mappings, span.begin, span.end) ||
           ck_ranges_first(&ck_unmapped_mappings, span.begin, span.end);
}

/* The caller holds the result. */
struct ck_mapping *ck_mapping_create(const struct ck_use *use, struct fy_region host,
                                     cl_map_flags flags, const struct ck_origin *map);
/* The one that an unmap on that queue most likely means, held; or NULL. */
struct ck_mapping *ck_mapping_to_unmap(const struct ck_memory *memory, uintptr_t address,
                                       unsigned long queue);
void ck_mapping_unmap(struct ck_mapping *mapping, const struct ck_origin *unmap);
void ck_mapping_drop(struct ck_mapping *mapping);

/* The last map or unmap that has not been seen to end, or NULL. `evidence` is not CK_WAITED. */
const struct ck_origin *ck_mappings_pending(const struct ck_memory *root,
                                            enum ck_evidence evidence);

/* These addresses no longer belong to the mappings that were unmapped from them. */
void ck_mappings_lose(struct ck_span span);
void ck_mappings_forget(struct ck_memory *root);

#endif
