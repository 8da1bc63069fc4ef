/* Commands and releases that conflict with a mapping. */
#include "check/detect/order/order.h"

static const char *access_of(const struct ck_mapping *mapping)
{
    return ck_map_writes(mapping->flags) ? "writing" : "reading";
}

CK_LOCKED static void report_unordered_unmap(const struct ck_command *command,
                                             const struct ck_use *use,
                                             const struct ck_mapping *mapping, bool certain)
{
    ck_find(CK_UNMAP_UNORDERED, ck_by_order(ck_severity_if(certain)),
            "%s %s " CK_LABEL ", and can start before the unmap of " CK_LABEL " has ended",
            ck_actor(&command->origin, use).text, ck_verb(use), CK_LABEL_OF(use->view.label),
            CK_LABEL_OF(mapping->use.view.label));
    ck_at_command("enqueued", &command->origin);
    ck_at_command("unmapped", &mapping->unmap);
    ck_at_command("mapped", &mapping->map);
    ck_at_use(use);
    ck_at_creation(&use->view.label);
    ck_fix("put the event of the unmap at @1 in the wait list of @0");
}

CK_LOCKED static void report_use(enum ck_rule rule, const struct ck_command *command,
                                 const struct ck_use *use, const struct ck_mapping *mapping,
                                 bool certain)
{
    struct fy_span mapped = ck_hull(&mapping->use.bytes);
    ck_find(rule, ck_severity_if(certain),
            "%s %s " CK_LABEL " while " CK_BYTES " of " CK_LABEL " are mapped for %s",
            ck_actor(&command->origin, use).text, ck_verb(use), CK_LABEL_OF(use->view.label),
            CK_BYTES_OF(mapped, mapping->use.view.extent.begin),
            CK_LABEL_OF(mapping->use.view.label), access_of(mapping));
    ck_at_command("enqueued", &command->origin);
    ck_at_command("mapped", &mapping->map);
    ck_at_use(use);
    ck_at_creation(&use->view.label);
    if (command->host_count && !use->from_own_host_ptr &&
        fy_spans_meet(ck_hull(&command->host[0].bytes), ck_span_of(&mapping->range)))
        ck_fix("use two buffers: keep the one mapped at @1 as pinned staging memory that no "
               "command names, and transfer from its pointer to a second one");
    else
        ck_fix("unmap it before @0, and map it again afterwards");
}

/* The rule names the object, its parent and its sub-buffers, but not what merely overlaps it. */
static bool is_named_by_rule(const struct ck_use *use, const struct ck_mapping *mapping)
{
    const struct ck_view *a = &use->view;
    const struct ck_view *b = &mapping->use.view;
    if (a->label.number == b->label.number && a->type == b->type)
        return true;
    if (a->type == CK_IMAGE && use->memory->image.size[1] > 1)
        return false;
    return a->type != CK_SUB_BUFFER || b->type != CK_SUB_BUFFER;
}

CK_LOCKED static void judge_use(const struct ck_command *command, const struct ck_use *use,
                                const struct ck_mapping *mapping)
{
    bool writable = ck_map_writes(mapping->flags);
    if (!fy_spans_meet(use->view.extent, mapping->use.view.extent) || !mapping->flags ||
        (!writable && use->writes < CK_SOMETIMES))
        return;
    bool certain = (writable ? ck_use_touches(use) : use->writes) == CK_SURELY &&
                   is_named_by_rule(use, mapping) && command->origin.action != CK_ACTION_MIGRATE;
    enum ck_rule rule = writable ? CK_USE_WHILE_WRITE_MAPPED : CK_WRITE_WHILE_READ_MAPPED;
    if (ck_mapping_is_unmapped(mapping))
        report_unordered_unmap(command, use, mapping, certain);
    else
        report_use(mapping->root->svm ? CK_SVM_USE_WHILE_MAPPED : rule, command, use, mapping,
                   certain);
}

static bool share_bytes(const struct ck_use *use, const struct ck_mapping *mapping)
{
    return !fy_span_is_empty(ck_regions_common(&use->bytes, &mapping->use.bytes));
}

CK_LOCKED static void judge_unmap(const struct ck_command *command,
                                  const struct ck_mapping *mapping)
{
    if (!ck_precedes(mapping->map.moment, &command->clock)) {
        ck_find(CK_UNMAP_UNORDERED, ck_by_order(CK_ERROR),
                "the unmap of " CK_LABEL " can start before its map has ended",
                CK_LABEL_OF(mapping->use.view.label));
        ck_at_command("unmapped", &command->origin);
        ck_at_command("mapped", &mapping->map);
        ck_at_creation(&mapping->use.view.label);
        ck_fix("put the event of the map at @1 in the wait list of @0");
    }
}

CK_LOCKED static void judge_live(const struct ck_command *command, const struct ck_use *use)
{
    const struct ck_mappings *all = &use->memory->root->mappings;
    const struct ck_mapping *first = TAILQ_FIRST(&all->live);
    if (use->from_own_host_ptr && first->map_admitted)
        report_use(use->writes ? CK_HOSTPTR_SELF_WRITE : CK_HOSTPTR_SELF_READ, command, use, first,
                   true);
    for (unsigned writable = use->writes < CK_SOMETIMES; writable < 2; writable++) {
        unsigned count = 0;
        CK_EACH_OWNER (ck_mapping, mapping, by_view, &all->by_view[writable],
                       use->view.extent.begin, use->view.extent.end) {
            if (mapping->map_admitted)
                judge_use(command, use, mapping);
            if (++count == CK_MAX_OVERLAPPING_MAPPINGS)
                break;
        }
    }
}

CK_LOCKED static void judge_unmapped(const struct ck_command *command, const struct ck_use *use)
{
    const struct ck_mapping *mapping;
    TAILQ_FOREACH (mapping, &use->memory->root->mappings.unmapped, entry) {
        if (!mapping->map_admitted || ck_precedes(mapping->unmap.moment, &command->clock))
            continue;
        if (command->origin.action != CK_ACTION_MAP)
            judge_use(command, use, mapping);
        else if (ck_map_writes(mapping->flags) && share_bytes(use, mapping))
            report_unordered_unmap(command, use, mapping, true);
    }
}

void ck_judge_mapped_uses(const struct ck_command *command)
{
    enum ck_action action = command->origin.action;
    for (const struct ck_use *use = command->uses; use < command->uses + command->use_count;
         use++) {
        const struct ck_mappings *all = &use->memory->root->mappings;
        if (ck_is_fine_grain(use->memory) ||
            (action != CK_ACTION_UNMAP && !all->live_count && TAILQ_EMPTY(&all->unmapped)))
            continue;
        if (action == CK_ACTION_UNMAP) {
            judge_unmap(command, command->mapping);
            continue;
        }
        judge_unmapped(command, use);
        if (action != CK_ACTION_MAP && ck_mappings_live(use->memory->root))
            judge_live(command, use);
    }
}

void ck_judge_map_request(const struct ck_command *command)
{
    const struct ck_use *use = command->uses;
    if (command->origin.action != CK_ACTION_MAP || !command->use_count ||
        !ck_map_writes(command->map_flags) || use->view.type == CK_SVM ||
        ck_clock_is_gated(&command->clock))
        return;
    struct fy_span hull = ck_hull(&use->bytes);
    unsigned count = 0;
    CK_EACH_OWNER (ck_mapping, mapping, by_bytes, &use->memory->root->mappings.written, hull.begin,
                   hull.end) {
        if (++count > CK_MAX_OVERLAPPING_MAPPINGS)
            return;
        if (!mapping->map_admitted || !share_bytes(use, mapping))
            continue;
        struct fy_span shared = ck_regions_common(&use->bytes, &mapping->use.bytes);
        ck_find(CK_OVERLAPPING_WRITE_MAPS, CK_ERROR,
                CK_BYTES " of " CK_LABEL " were mapped for writing a second time",
                CK_BYTES_OF(shared, use->view.extent.begin), CK_LABEL_OF(use->view.label));
        ck_at_command("mapped again", &command->origin);
        ck_at_command("mapped", &mapping->map);
        ck_at_creation(&use->view.label);
        ck_fix("unmap the mapping from @1 first, or go on using its pointer");
        return;
    }
}

void ck_judge_unknown_unmap(const struct ck_memory *memory, const struct ck_origin *unmap)
{
    ck_find(memory->view.type == CK_SVM ? CK_SVM_BAD_RANGE : CK_UNMAP_UNKNOWN_POINTER, CK_ERROR,
            "%s was given a pointer that is not the start of a live mapping of " CK_LABEL,
            unmap->place.call, CK_LABEL_OF(memory->view.label));
    ck_at_command("unmapped", unmap);
    const struct ck_mapping *live = TAILQ_LAST(&memory->root->mappings.live, ck_mapping_list);
    const struct ck_mapping *gone = TAILQ_LAST(&memory->root->mappings.unmapped, ck_mapping_list);
    if (live)
        ck_at_command("mapped", &live->map);
    else if (gone)
        ck_at_command("last unmapped", &gone->unmap);
    ck_at_creation(&memory->view.label);
    ck_fix("pass the very pointer of the map, once for each map");
}

static const struct ck_mapping *live_mapping_of(const struct ck_memory *memory)
{
    const struct ck_view *view = &memory->view;
    for (unsigned writable = 0; writable < 2; writable++) {
        CK_EACH_OWNER (ck_mapping, mapping, by_view, &memory->root->mappings.by_view[writable],
                       view->extent.begin, view->extent.end) {
            if (mapping->use.view.type != CK_SVM &&
                mapping->use.view.label.number == view->label.number)
                return mapping;
        }
    }
    return NULL;
}

void ck_judge_mapped_release(const struct ck_memory *memory, struct ck_where place)
{
    const struct ck_mapping *mapping = live_mapping_of(memory);
    if (!mapping)
        return;
    ck_find(CK_RELEASED_WHILE_MAPPED, CK_WARNING,
            "the last reference to " CK_LABEL " was released while it was mapped for %s",
            CK_LABEL_OF(memory->view.label), access_of(mapping));
    ck_at("released", place);
    ck_at_command("mapped", &mapping->map);
    ck_at_creation(&memory->view.label);
    ck_fix("unmap the pointer from @1 before @0");
}
