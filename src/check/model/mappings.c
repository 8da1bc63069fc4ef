#include "check/model/mappings.h"

#include "check/model/host_memory.h"
#include "check/model/model.h"

/* For each root: unmapped ones that are remembered, finished or not. */
enum { MAX_CLOSED = 4, MAX_CLOSING = CK_MAX_HISTORY };

struct ck_ranges ck_mappings;

void ck_mapping_drop(struct ck_mapping *mapping)
{
    if (mapping && --mapping->holds == 0)
        ck_free(mapping);
}

static void forget(struct ck_mapping *mapping)
{
    ck_reminder_cancel(&mapping->opening);
    ck_reminder_cancel(&mapping->closing);
    ck_ranges_remove(&ck_mappings, &mapping->range);
    TAILQ_REMOVE(&mapping->root->mappings, mapping, link);
    mapping->root = NULL;
    ck_mapping_drop(mapping);
}

static void forget_excess(struct ck_memory *root)
{
    unsigned closed = 0;
    unsigned closing = 0;
    struct ck_mapping *next = TAILQ_LAST(&root->mappings, ck_mapping_list);
    while (next) {
        struct ck_mapping *mapping = next;
        next = TAILQ_PREV(mapping, ck_mapping_list, link);
        if (mapping->closed && ++closed > MAX_CLOSED) {
            forget(mapping);
        } else if (!mapping->closed && ck_mapping_is_unmapped(mapping) && ++closing > MAX_CLOSING) {
            ck_history_dropped = true;
            forget(mapping);
        }
    }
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
    return mapping && mapping->open && mapping->map_admitted && mapping->holds == 1 &&
           !ck_mapping_is_unmapped(mapping);
}

/* So that a loop which never unmaps does not grow the list. */
static void fold_repeat(struct ck_memory *root)
{
    struct ck_mapping *last = TAILQ_LAST(&root->mappings, ck_mapping_list);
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
    mapping->range = (struct ck_range){0};
    ck_ranges_add(&ck_mappings, &mapping->range, folded->range.begin, folded->range.end);
    TAILQ_INSERT_AFTER(&folded->root->mappings, folded, mapping, link);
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
    ck_ranges_add(&ck_mappings, &mapping->range, hull.begin, hull.end);
    TAILQ_INSERT_TAIL(&mapping->root->mappings, mapping, link);
    if (!mapping->open)
        ck_remind(&mapping->opening, map->moment);
    return mapping;
}

static bool could_be_meant(const struct ck_mapping *mapping, const struct ck_memory *memory,
                           uintptr_t address)
{
    return mapping->root == memory->root && mapping->range.begin == address &&
           !ck_mapping_is_unmapped(mapping) &&
           mapping->use.view.label.number == memory->view.label.number &&
           mapping->use.view.type == memory->view.type;
}

struct ck_mapping *ck_mapping_to_unmap(const struct ck_memory *memory, uintptr_t address,
                                       unsigned long queue)
{
    struct ck_mapping *best = NULL;
    int best_score = 0;
    CK_EACH (ck_mapping, mapping, &ck_mappings, address, address + 1) {
        if (!could_be_meant(mapping, memory, address))
            continue;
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
    mapping->unmap = *unmap;
    ck_remind(&mapping->closing, unmap->moment);
    /* The program's own memory has other rules now, and the driver's may be reused unseen. */
    if (mapping->root->host || !mapping->frees_seen)
        ck_ranges_remove(&ck_mappings, &mapping->range);
    forget_excess(mapping->root);
}

const struct ck_origin *ck_mappings_pending(const struct ck_memory *root, enum ck_evidence evidence)
{
    const struct ck_mapping *mapping;
    TAILQ_FOREACH_REVERSE (mapping, &root->mappings, ck_mapping_list, link) {
        if (!ck_seen(mapping->unmap.moment, evidence))
            return &mapping->unmap;
        if (!ck_seen(mapping->map.moment, evidence))
            return &mapping->map;
    }
    return NULL;
}

struct ck_mapping *ck_mappings_live(const struct ck_memory *root)
{
    struct ck_mapping *mapping;
    TAILQ_FOREACH (mapping, &root->mappings, link) {
        if (!ck_mapping_is_unmapped(mapping))
            break;
    }
    return mapping;
}

void ck_mappings_lose(struct ck_span span)
{
    CK_EACH (ck_mapping, mapping, &ck_mappings, span.begin, span.end) {
        if (mapping->closed)
            forget(mapping);
        else if (ck_mapping_is_unmapped(mapping))
            ck_ranges_remove(&ck_mappings, &mapping->range);
    }
}

void ck_mappings_forget(struct ck_memory *root)
{
    struct ck_mapping *next = TAILQ_FIRST(&root->mappings);
    while (next) {
        struct ck_mapping *mapping = next;
        next = TAILQ_NEXT(mapping, link);
        forget(mapping);
    }
}
