#include "check/model/mappings.h"

#include "check/model/host_memory.h"
#include "check/model/model.h"

/* For each root: unmapped ones that are remembered, finished or not. */
enum { MAX_CLOSED = 4, MAX_CLOSING = CK_MAX_HISTORY };

struct ck_ranges ck_live_mappings, ck_unmapped_mappings;

void ck_mapping_drop(struct ck_mapping *mapping)
{
    if (mapping && --mapping->holds == 0)
        ck_free(mapping);
}

static void enlist(struct ck_mapping *mapping)
{
    struct ck_mappings *all = &mapping->root->mappings;
    struct ck_span hull = ck_hull(&mapping->host);
    struct ck_span view = mapping->use.view.extent;
    struct ck_span bytes = ck_hull(&mapping->use.bytes);
    bool writes = ck_map_writes(mapping->flags);
    ck_ranges_add(&ck_live_mappings, &mapping->range, hull.begin, hull.end);
    ck_ranges_add(&all->by_view[writes], &mapping->by_view, view.begin, view.end);
    if (writes)
        ck_ranges_add(&all->written, &mapping->by_bytes, bytes.begin, bytes.end);
    if (all->live_count++)
        hull = (struct ck_span){fy_min(hull.begin, all->addresses.begin),
                                fy_max(hull.end, all->addresses.end)};
    all->addresses = hull;
    TAILQ_INSERT_TAIL(&all->live, mapping, link);
}

static void delist(struct ck_mapping *mapping)
{
    struct ck_mappings *all = &mapping->root->mappings;
    if (ck_mapping_is_unmapped(mapping)) {
        ck_ranges_remove(&ck_unmapped_mappings, &mapping->range);
        TAILQ_REMOVE(&all->unmapped, mapping, link);
        return;
    }
    ck_ranges_remove(&ck_live_mappings, &mapping->range);
    ck_ranges_remove(&all->by_view[ck_map_writes(mapping->flags)], &mapping->by_view);
    ck_ranges_remove(&all->written, &mapping->by_bytes);
    all->live_count--;
    TAILQ_REMOVE(&all->live, mapping, link);
}

static void forget(struct ck_mapping *mapping)
{
    ck_reminder_cancel(&mapping->opening);
    ck_reminder_cancel(&mapping->closing);
    delist(mapping);
    mapping->root = NULL;
    ck_mapping_drop(mapping);
}

static void forget_excess(struct ck_memory *root)
{
    unsigned closed = 0;
    unsigned closing = 0;
    struct ck_mapping *next = TAILQ_LAST(&root->mappings.unmapped, ck_mapping_list);
    while (next) {
        struct ck_mapping *mapping = next;
        next = TAILQ_PREV(mapping, ck_mapping_list, link);
        if (mapping->closed && ++closed > MAX_CLOSED) {
            forget(mapping);
        } else if (!mapping->closed && ++closing > MAX_CLOSING) {
            ck_history_dropped = true;
            forget(mapping);
        }
    }
}

/* The last command of a chain stands for the others. */
static void note_pending(struct ck_mappings *all, const struct ck_origin *origin)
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

static void opened(struct ck_reminder *reminder)
{
    struct ck_mapping *mapping = CK_OWNER(reminder, struct ck_mapping, opening);
    if (!ck_mapping_is_unmapped(mapping))
        ck_observer.unwatch(&mapping->root->tripwires);
    mapping->open = true;
    ck_observer.opened(mapping);
}

static void closed(struct ck_reminder *reminder)
{
    struct ck_mapping *mapping = CK_OWNER(reminder, struct ck_mapping, closing);
    mapping->closed = true;
    if (!mapping->range.serial)
        forget(mapping);
}

static bool is_at_rest(const struct ck_mapping *mapping)
{
    return mapping && mapping->open && mapping->map_admitted && mapping->holds == 1;
}

/* So that a loop which never unmaps does not grow the list. */
static void fold_repeat(struct ck_memory *root)
{
    struct ck_mapping *last = TAILQ_LAST(&root->mappings.live, ck_mapping_list);
    struct ck_mapping *before = is_at_rest(last) ? TAILQ_PREV(last, ck_mapping_list, link) : NULL;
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

static struct ck_mapping *unfold_repeat(struct ck_mapping *folded)
{
    struct ck_mapping *mapping = ck_copy(folded, sizeof *folded);
    folded->repeats--;
    mapping->repeats = 0;
    mapping->holds = 1;
    enlist(mapping);
    return mapping;
}

struct ck_mapping *ck_mapping_create(const struct ck_use *use, struct fy_region host,
                                     cl_map_flags flags, const struct ck_origin *map)
{
    struct ck_mapping *mapping = CK_NEW(struct ck_mapping);
    struct ck_span hull = ck_hull(&host);
    ck_mappings_lose(hull);
    fold_repeat(use->memory->root);
    *mapping = (struct ck_mapping){.root = use->memory->root,
                                   .use = *use,
                                   .host = host,
                                   .flags = flags,
                                   .map = *map,
                                   .open = !map->moment.tick,
                                   .room = hull,
                                   .holds = 2,
                                   .opening.run = opened,
                                   .closing.run = closed};
    mapping->use.memory = NULL;
    enlist(mapping);
    if (!mapping->open) {
        ck_remind(&mapping->opening, map->moment);
        note_pending(&mapping->root->mappings, map);
    }
    return mapping;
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
    for (struct ck_mapping *mapping; (mapping = ck_ranges_next(&from_here));) {
        if (!could_be_meant(mapping, memory))
            continue;
        if (++candidates > CK_MAX_OVERLAPPING_MAPPINGS)
            break;
        if (best && (best->flags != mapping->flags || best->range.end != mapping->range.end))
            best->ambiguous = mapping->ambiguous = true;
        /* The choice that leaves the fewest findings. */
        int score =
            4 * ck_map_writes(mapping->flags) + 2 * (mapping->map.queue == queue) + mapping->open;
        if (!best || score > best_score) {
            best = mapping;
            best_score = score;
        }
    }
    if (best && best->repeats)
        best = unfold_repeat(best);
    if (best)
        best->holds++;
    return best;
}

void ck_mapping_unmap(struct ck_mapping *mapping, const struct ck_origin *unmap)
{
    struct ck_memory *root = mapping->root;
    delist(mapping);
    mapping->unmap = *unmap;
    TAILQ_INSERT_TAIL(&root->mappings.unmapped, mapping, link);
    ck_remind(&mapping->closing, unmap->moment);
    note_pending(&root->mappings, unmap);
    /* The program's own memory has other rules now, and the driver's may be reused unseen. */
    if (!root->host && mapping->frees_seen)
        ck_ranges_add(&ck_unmapped_mappings, &mapping->range, mapping->range.begin,
                      mapping->range.end);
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

void ck_mappings_lose(struct ck_span span)
{
    CK_EACH (ck_mapping, mapping, &ck_unmapped_mappings, span.begin, span.end) {
        if (mapping->closed)
            forget(mapping);
        else
            ck_ranges_remove(&ck_unmapped_mappings, &mapping->range);
    }
}

static void forget_from(struct ck_mapping *next)
{
    while (next) {
        struct ck_mapping *mapping = next;
        next = TAILQ_NEXT(mapping, link);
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
