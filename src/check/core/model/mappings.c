#include "check/core/model/mappings.h"

/* For each root: unmapped ones that are remembered, finished or not. */
enum { MAX_CLOSED = 4, MAX_CLOSING = CK_MAX_HISTORY };

struct ck_ranges ck_live_mappings;

static const struct ck_class mapping_class = {CK_KIND_MAPPING, "mapping",
                                              sizeof(struct ck_mapping)};

static void enlist(struct ck_mapping *mapping)
{
    struct ck_mappings *all = &mapping->root->mappings;
    struct fy_span hull = ck_hull(&mapping->host);
    struct fy_span view = mapping->use.view.extent;
    struct fy_span bytes = ck_hull(&mapping->use.bytes);
    bool writes = ck_map_writes(mapping->flags);
    ck_ranges_add(&ck_live_mappings, &mapping->range, hull.begin, hull.end);
    ck_ranges_add(&all->by_view[writes], &mapping->by_view, view.begin, view.end);
    if (writes)
        ck_ranges_add(&all->written, &mapping->by_bytes, bytes.begin, bytes.end);
    if (all->live_count++)
        hull = fy_spans_hull(hull, all->addresses);
    all->addresses = hull;
    TAILQ_INSERT_TAIL(&all->live, mapping, entry);
}

static void delist(struct ck_mapping *mapping)
{
    struct ck_mappings *all = &mapping->root->mappings;
    if (ck_mapping_is_unmapped(mapping)) {
        TAILQ_REMOVE(&all->unmapped, mapping, entry);
        return;
    }
    ck_ranges_remove(&ck_live_mappings, &mapping->range);
    ck_ranges_remove(&all->by_view[ck_map_writes(mapping->flags)], &mapping->by_view);
    ck_ranges_remove(&all->written, &mapping->by_bytes);
    all->live_count--;
    TAILQ_REMOVE(&all->live, mapping, entry);
}

CK_LOCKED static void forget(struct ck_mapping *mapping)
{
    delist(mapping);
    mapping->root = NULL;
    ck_object_unlist(&mapping->object);
    ck_unref(mapping);
}

CK_LOCKED static void forget_excess(struct ck_memory *root)
{
    unsigned closed = 0;
    unsigned closing = 0;
    struct ck_mapping *next = TAILQ_LAST(&root->mappings.unmapped, ck_mapping_list);
    while (next) {
        struct ck_mapping *mapping = next;
        next = TAILQ_PREV(mapping, ck_mapping_list, entry);
        bool is_closed = ck_mapping_is_closed(mapping);
        if (is_closed && ++closed > MAX_CLOSED) {
            forget(mapping);
        } else if (!is_closed && ++closing > MAX_CLOSING) {
            ck_history_dropped = true;
            forget(mapping);
        }
    }
}

/* The last command of a chain stands for the others. */
CK_LOCKED static void note_pending(struct ck_mappings *all, const struct ck_origin *origin)
{
    unsigned kept = 0;
    for (unsigned i = 0; i < all->pending_count; i++) {
        struct ck_moment moment = all->pending[i].moment;
        if (moment.chain != origin->moment.chain && !ck_seen(moment, CK_POLLED))
            all->pending[kept++] = all->pending[i];
    }
    all->pending = ck_resize(all->pending, (kept + 1) * sizeof *origin);
    all->pending[kept] = *origin;
    all->pending_count = kept + 1;
}

CK_LOCKED static bool is_at_rest(const struct ck_mapping *mapping)
{
    return mapping && ck_mapping_is_open(mapping) && mapping->map_admitted &&
           mapping->object.pointers == 1;
}

/* So that a loop which never unmaps does not grow the list. */
CK_LOCKED static void fold_repeat(struct ck_memory *root)
{
    struct ck_mapping *last = TAILQ_LAST(&root->mappings.live, ck_mapping_list);
    struct ck_mapping *before = is_at_rest(last) ? TAILQ_PREV(last, ck_mapping_list, entry) : NULL;
    if (!is_at_rest(before) || before->map.place.stack != last->map.place.stack ||
        before->map.queue != last->map.queue || before->flags != last->flags ||
        before->use.view.label.number != last->use.view.label.number ||
        before->use.view.type != last->use.view.type ||
        !ck_regions_equal(&before->host, &last->host))
        return;
    before->repeats += last->repeats + 1;
    before->ambiguous |= last->ambiguous;
    forget(last);
}

CK_LOCKED static struct ck_mapping *create(struct ck_memory *root, const struct ck_use *use,
                                           struct fy_region host, cl_map_flags flags,
                                           const struct ck_origin *map)
{
    struct ck_mapping *mapping = ck_object_create(&mapping_class, NULL, NULL, map->place);
    mapping->root = root;
    mapping->use = *use;
    mapping->use.memory = NULL;
    mapping->host = host;
    mapping->flags = flags;
    mapping->map = *map;
    enlist(mapping);
    return mapping;
}

CK_LOCKED static struct ck_mapping *unfold_repeat(struct ck_mapping *folded)
{
    struct ck_mapping *mapping =
        create(folded->root, &folded->use, folded->host, folded->flags, &folded->map);
    mapping->map_admitted = true;
    mapping->ambiguous = folded->ambiguous;
    folded->repeats--;
    return mapping;
}

struct ck_mapping *ck_mapping_create(const struct ck_use *use, struct fy_region host,
                                     cl_map_flags flags, const struct ck_origin *map)
{
    struct ck_memory *root = use->memory->root;
    fold_repeat(root);
    if (map->moment.tick)
        note_pending(&root->mappings, map);
    return ck_ref(create(root, use, host, flags, map));
}

static bool could_be_meant(const struct ck_mapping *mapping, const struct ck_memory *memory)
{
    return mapping->root == memory->root &&
           mapping->use.view.label.number == memory->view.label.number &&
           mapping->use.view.type == memory->view.type;
}

struct ck_mapping *ck_mapping_to_unmap(const struct ck_memory *memory, uintptr_t address,
                                       unsigned long queue)
{
    struct ck_mapping *best = NULL;
    int best_score = 0;
    unsigned candidates = 0;
    struct ck_range_search from_here = {&ck_live_mappings, address, address + 1, address};
    for (struct ck_range *range; (range = ck_ranges_next(&from_here));) {
        struct ck_mapping *mapping = CK_OWNER(range, struct ck_mapping, range);
        if (!could_be_meant(mapping, memory))
            continue;
        if (++candidates > CK_MAX_OVERLAPPING_MAPPINGS)
            break;
        if (best && (best->flags != mapping->flags || best->range.end != mapping->range.end))
            best->ambiguous = mapping->ambiguous = true;
        /* The choice that leaves the fewest findings. */
        int score = 4 * ck_map_writes(mapping->flags) + 2 * (mapping->map.queue == queue) +
                    ck_mapping_is_open(mapping);
        if (!best || score > best_score) {
            best = mapping;
            best_score = score;
        }
    }
    if (best && best->repeats)
        best = unfold_repeat(best);
    return ck_ref(best);
}

void ck_mapping_unmap(struct ck_mapping *mapping, const struct ck_origin *unmap)
{
    struct ck_memory *root = mapping->root;
    delist(mapping);
    mapping->unmap = *unmap;
    TAILQ_INSERT_TAIL(&root->mappings.unmapped, mapping, entry);
    note_pending(&root->mappings, unmap);
    forget_excess(root);
}

const struct ck_origin *ck_mappings_pending(const struct ck_memory *root, enum ck_evidence evidence)
{
    for (unsigned i = root->mappings.pending_count; i-- > 0;) {
        if (!ck_seen(root->mappings.pending[i].moment, evidence))
            return &root->mappings.pending[i];
    }
    return NULL;
}

CK_LOCKED static void forget_from(struct ck_mapping *next)
{
    while (next) {
        struct ck_mapping *mapping = next;
        next = TAILQ_NEXT(mapping, entry);
        forget(mapping);
    }
}

void ck_mappings_forget(struct ck_memory *root)
{
    forget_from(TAILQ_FIRST(&root->mappings.live));
    forget_from(TAILQ_FIRST(&root->mappings.unmapped));
    ck_free(root->mappings.pending);
    root->mappings.pending = NULL;
    root->mappings.pending_count = 0;
}
