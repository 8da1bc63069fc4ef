#include "check/detect/host/claims.h"

#include "check/detect/host/watch/guards.h"
#include "check/detect/host/watch/placement.h"

struct ck_ranges ck_former_mappings;

CK_LOCKED static void died(void *state)
{
    struct ck_host_mapping *seen = state;
    ck_reminder_cancel(&seen->opening);
    ck_ranges_remove(&ck_former_mappings, &seen->former);
}

static const struct ck_state_class mapping_class = {sizeof(struct ck_host_mapping), died, died};

/* Finds what the driver has around it. */
static void survey(struct ck_host_mapping *seen)
{
    const struct ck_memory *root = seen->mapping->root;
    struct fy_span hull = seen->room = ck_span_of(&seen->mapping->range);
    if (!ck_sees_frees() || root->wrapper)
        return;
    ck_mark_block(hull.begin);
    seen->owns_room = ck_find_storage(root, hull, &seen->room);
    if (!seen->owns_room && root->svm)
        seen->room = ck_span_of(&root->svm->range);
    else if (!seen->owns_room && !ck_is_heap(hull.begin))
        seen->room = ck_pages_around(hull);
}

struct ck_host_mapping *ck_host_mapping_of(const struct ck_mapping *mapping)
{
    struct ck_mapping *owner = (struct ck_mapping *)mapping;
    struct ck_host_mapping *seen = ck_state_of(&owner->object.states, &mapping_class);
    if (!seen->mapping) {
        seen->mapping = owner;
        survey(seen);
    }
    return seen;
}

CK_LOCKED static void open_mapping(struct ck_reminder *reminder)
{
    struct ck_host_mapping *seen = CK_OWNER(reminder, struct ck_host_mapping, opening);
    const struct ck_mapping *mapping = seen->mapping;
    bool is_live = !ck_mapping_is_unmapped(mapping);
    if (is_live)
        ck_clear_root_tripwires(mapping->root);
    seen->is_early = false;
    if (is_live && ck_is_recent_mapping(mapping))
        ck_watch_root(mapping->root, mapping);
}

void ck_follow_mapping(const struct ck_command *command)
{
    const struct ck_mapping *mapping = command->mapping;
    struct ck_host_mapping *seen = ck_host_mapping_of(mapping);
    struct fy_span hull = ck_span_of(&mapping->range);
    if (command->origin.action == CK_ACTION_UNMAP) {
        /* The program's own memory has other rules now, and the driver's may be reused unseen. */
        if (!mapping->root->host && ck_sees_frees() && !seen->is_lost && !seen->former.serial)
            ck_ranges_add(&ck_former_mappings, &seen->former, hull.begin, hull.end);
        return;
    }
    ck_lose_former_mappings(hull);
    seen->is_early = !command->blocking;
    seen->opening.run = open_mapping;
    if (seen->is_early)
        ck_remind(&seen->opening, command->origin.moment);
}

void ck_lose_former_mappings(struct fy_span span)
{
    CK_EACH_FORMER_MAPPING (seen, span)
        ck_ranges_remove(&ck_former_mappings, &seen->former);
}

void ck_lose_mappings(struct fy_span span)
{
    ck_lose_former_mappings(span);
    CK_EACH_MAPPING (mapping, span)
        ck_host_mapping_of(mapping)->is_lost = true;
}

bool ck_meets_mapping(struct fy_span span)
{
    return ck_ranges_first(&ck_live_mappings, span.begin, span.end) ||
           ck_ranges_first(&ck_former_mappings, span.begin, span.end);
}

bool ck_has_mappings(const struct ck_memory *root)
{
    const struct ck_mapping *mapping;
    TAILQ_FOREACH_REVERSE (mapping, &root->mappings.unmapped, ck_mapping_list, entry) {
        if (ck_host_mapping_of(mapping)->former.serial || !ck_mapping_is_closed(mapping))
            return true;
    }
    return ck_mappings_live(root);
}
