/* Loads and stores through a mapped pointer. */
#include "check/detect/host/rules/rules.h"

/* In rising order: of several mappings that contain an address, the most lenient decides. */
enum right { NO_MAPPING, UNMAPPED, EARLY, READ_ONLY, ALLOWED, TOO_MANY };

CK_LOCKED static enum right right_of(const struct ck_touch *touch, const struct ck_mapping *mapping)
{
    if (ck_is_fine_grain(mapping->root) || ck_host_mapping_of(mapping)->is_lost)
        return NO_MAPPING;
    if (ck_mapping_is_unmapped(mapping))
        return mapping->unmap_admitted ? UNMAPPED : ALLOWED;
    if (ck_host_mapping_of(mapping)->is_early &&
        !(touch->command && ck_precedes(mapping->map.moment, &touch->command->clock)))
        return EARLY;
    bool read_only = mapping->flags == CL_MAP_READ && !mapping->ambiguous;
    return touch->stores && read_only ? READ_ONLY : ALLOWED;
}

CK_LOCKED static void consider(const struct ck_touch *touch, const struct ck_mapping *mapping,
                               enum right *right, const struct ck_mapping **best)
{
    enum right given = right_of(touch, mapping);
    if (given > *right || (given == *right && *best && mapping->range.end > (*best)->range.end)) {
        *right = given;
        *best = mapping;
    }
}

CK_LOCKED static enum right best_right(const struct ck_touch *touch, uintptr_t address,
                                       const struct ck_mapping **best)
{
    enum right right = NO_MAPPING;
    unsigned count = 0;
    struct fy_span byte = {address, address + 1};
    CK_EACH_MAPPING (mapping, byte) {
        consider(touch, mapping, &right, best);
        if (++count == CK_MAX_OVERLAPPING_MAPPINGS)
            return TOO_MANY;
    }
    CK_EACH_FORMER_MAPPING (former, byte)
        consider(touch, former->mapping, &right, best);
    return right;
}

/* A watchpoint's word may lie across the edge of a mapping, and any of its bytes may be the one. */
CK_LOCKED static enum right right_to_begin(const struct ck_touch *touch,
                                           const struct ck_mapping **best)
{
    enum right right = NO_MAPPING;
    for (size_t i = 0; i < (touch->is_within ? touch->bytes.width : 1); i++) {
        const struct ck_mapping *mapping = NULL;
        enum right given = best_right(touch, touch->bytes.offset + i, &mapping);
        if (given > right) {
            right = given;
            *best = mapping;
        }
    }
    return right;
}

CK_LOCKED static void report(enum ck_rule rule, enum ck_severity severity,
                             const struct ck_touch *touch, const struct ck_mapping *mapping,
                             const char *circumstance)
{
    struct fy_span bytes = fy_span_common(ck_hull(&touch->bytes), ck_span_of(&mapping->range));
    ck_find(rule, severity, "%s of a mapping of " CK_LABEL " %s",
            ck_touched(touch, bytes, mapping->range.begin).text,
            CK_LABEL_OF(mapping->use.view.label), circumstance);
    ck_at_touch(touch);
    if (ck_mapping_is_unmapped(mapping))
        ck_at_command("unmapped", &mapping->unmap);
    ck_at_command("mapped", &mapping->map);
    ck_at_touch_start(touch);
    ck_at_creation(&mapping->use.view.label);
}

CK_LOCKED static enum ck_verdict report_outside(const struct ck_touch *touch, uintptr_t address,
                                                const struct ck_mapping *mapping)
{
    ck_find(CK_MAP_OUT_OF_RANGE, CK_ERROR,
            "%s offset %td of a mapping of " CK_LABEL "; the mapping has %zu bytes",
            ck_toucher(touch).text, (ptrdiff_t)(address - mapping->range.begin),
            CK_LABEL_OF(mapping->use.view.label), mapping->range.end - mapping->range.begin);
    ck_at_touch(touch);
    ck_at_command("mapped", &mapping->map);
    ck_at_touch_start(touch);
    ck_at_creation(&mapping->use.view.label);
    ck_fix("stay within what was mapped at @1%s",
           mapping->use.view.type == CK_IMAGE ? ", and step by the pitches that it returned" : "");
    return CK_REPORTED;
}

CK_LOCKED static enum ck_verdict judge_beside(const struct ck_touch *touch)
{
    const struct ck_mapping *mapping;
    uintptr_t address = touch->bytes.offset;
    if (!touch->near || touch->near->host)
        return CK_NOT_CONCERNED;
    TAILQ_FOREACH_REVERSE (mapping, &touch->near->mappings.live, ck_mapping_list, entry) {
        if (!mapping->ambiguous && fy_span_holds(ck_host_mapping_of(mapping)->room,
                                                 (struct fy_span){address, address + 1}))
            return report_outside(touch, address, mapping);
    }
    return CK_NOT_CONCERNED;
}

void ck_judge_crash(const struct ck_touch *touch, struct fy_span around)
{
    uintptr_t address = touch->bytes.offset;
    CK_EACH_MAPPING (mapping, around) {
        bool outside = address < mapping->range.begin || address >= mapping->range.end;
        /* Beside its own memory, a program may have a guard page and a handler for it. */
        if (outside && !mapping->root->wrapper) {
            report_outside(touch, address, mapping);
            return;
        }
    }
}

CK_LOCKED static enum ck_verdict judge_allowed(const struct ck_touch *touch,
                                               const struct ck_mapping *mapping)
{
    const struct ck_mapping *last = mapping;
    uintptr_t end = ck_hull(&touch->bytes).end;
    while (last->range.end < end && !touch->is_within && !mapping->root->host &&
           !mapping->ambiguous) {
        const struct ck_mapping *next = NULL;
        enum right right = best_right(touch, last->range.end, &next);
        if (right == TOO_MANY)
            return CK_ALLOWED;
        if (right <= UNMAPPED)
            return report_outside(touch, last->range.end, last);
        last = next;
    }
    if (touch->stores || !touch->undisturbed || mapping->ambiguous)
        return CK_ALLOWED;
    if (mapping->flags == CL_MAP_WRITE_INVALIDATE_REGION) {
        report(CK_INVALIDATED_DATA_USED, ck_by_threads(CK_WARNING), touch, mapping,
               "before storing to them, but CL_MAP_WRITE_INVALIDATE_REGION left them undefined");
        ck_fix("map with CL_MAP_WRITE at @1 to keep the contents");
    } else if (mapping->root->flags & CL_MEM_HOST_WRITE_ONLY) {
        report(CK_HOST_FLAG_BYPASSED, CK_WARNING, touch, mapping,
               "although it is CL_MEM_HOST_WRITE_ONLY");
        ck_fix("leave the flag out at @2");
    } else {
        return CK_ALLOWED;
    }
    return CK_REPORTED;
}

CK_LOCKED static void report_store(const struct ck_touch *touch, const struct ck_mapping *mapping)
{
    if (ck_is_staging(mapping->root)) {
        struct ck_exposed *exposed = ck_exposed_of(mapping->root);
        exposed->doubtful_store = touch->place;
        exposed->doubtful_map = mapping->map;
        report(CK_WRITE_THROUGH_READ_MAP, CK_NOTE, touch, mapping,
               "that is for reading only, which is harmless while no command reads that buffer");
    } else {
        report(CK_WRITE_THROUGH_READ_MAP, CK_ERROR, touch, mapping, "that is for reading only");
    }
    ck_fix("add CL_MAP_WRITE at @1");
}

enum ck_verdict ck_judge_mapped_touch(const struct ck_touch *touch)
{
    const struct ck_mapping *mapping = NULL;
    switch (right_to_begin(touch, &mapping)) {
    case NO_MAPPING:
        return judge_beside(touch);
    case UNMAPPED:
        if (judge_beside(touch) == CK_REPORTED)
            break;
        report(CK_USE_AFTER_UNMAP, CK_ERROR, touch, mapping, "after its unmap");
        ck_fix("finish with the pointer before @1, or map it again");
        break;
    case EARLY:
        report(CK_MAP_USED_EARLY, ck_by_order(CK_ERROR), touch, mapping,
               "before the non-blocking map was known to have ended");
        ck_fix("wait for the event of @1 before @0, or make the map blocking");
        break;
    case READ_ONLY:
        report_store(touch, mapping);
        break;
    case TOO_MANY:
        return CK_ALLOWED;
    case ALLOWED:
        return judge_allowed(touch, mapping);
    }
    return CK_REPORTED;
}

CK_LOCKED static void judge_doubtful_store(const struct ck_command *command,
                                           const struct ck_use *use)
{
    const struct ck_memory *root = use->memory->root;
    const struct ck_exposed *exposed = ck_exposed_find(root);
    if (!exposed || !exposed->doubtful_store.stack || !ck_is_staging(root) ||
        use->reads < CK_SOMETIMES)
        return;
    ck_find(CK_WRITE_THROUGH_READ_MAP, ck_severity_if(use->reads == CK_SURELY),
            "%s %s " CK_LABEL ", which was only ever stored to through a mapping for reading",
            ck_actor(&command->origin, use).text, use->reads == CK_SURELY ? "reads" : "may read",
            CK_LABEL_OF(use->view.label));
    ck_at("host write", exposed->doubtful_store);
    ck_at_command("mapped", &exposed->doubtful_map);
    ck_at_command("enqueued", &command->origin);
    ck_at_access(&use->read, false);
    ck_at_creation(&use->view.label);
    ck_fix("add CL_MAP_WRITE at @1");
}

void ck_judge_doubtful_stores(const struct ck_command *command)
{
    enum ck_action action = command->origin.action;
    for (unsigned i = 0; i < command->use_count; i++) {
        if (action == CK_ACTION_LAUNCH || action == CK_ACTION_TRANSFER)
            judge_doubtful_store(command, &command->uses[i]);
    }
}
