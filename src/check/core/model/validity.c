#include "check/core/model/validity.h"

#include "check/core/model/command.h"
#include "check/core/model/svm.h"

#include <assert.h>

static void check_mappings(const struct ck_memory *root)
{
    const struct ck_mappings *all = &root->mappings;
    __attribute__((unused)) size_t live = 0;
    const struct ck_mapping *mapping;
    TAILQ_FOREACH (mapping, &all->live, entry) {
        live++;
        assert(mapping->root == root && mapping->range.serial && !ck_mapping_is_unmapped(mapping));
        assert(fy_span_holds(all->addresses, ck_span_of(&mapping->range)));
    }
    TAILQ_FOREACH (mapping, &all->unmapped, entry)
        assert(mapping->root == root && !mapping->range.serial && ck_mapping_is_unmapped(mapping));
    assert(live == all->live_count && live == all->by_view[0].count + all->by_view[1].count);
    assert(all->written.count == all->by_view[1].count);
    ck_ranges_check(&all->written);
}

static void check_memory(const struct ck_memory *memory)
{
    assert(memory->root->root == memory->root);
    assert(memory->history_count <= memory->history_capacity &&
           memory->history_count <= CK_MAX_HISTORY);
    ck_spans_check(&memory->defined);
    check_mappings(memory);
}

CK_LOCKED static void check_object(const struct ck_object *object)
{
    assert(object->listed && object->pointers && ck_object_find(object->handle) == object);
    assert(!object->parent || !ck_object_is_alive(object) || object->parent->dependents);
    if (object->class->kind == CK_KIND_MEMORY)
        check_memory((const struct ck_memory *)object);
    else if (object->class->kind == CK_KIND_QUEUE)
        ck_clock_check(&((const struct ck_queue *)object)->order.all);
    else if (object->class->kind == CK_KIND_EVENT)
        ck_clock_check(&((const struct ck_event *)object)->clock);
}

void ck_model_check(void)
{
    ck_chains_check();
    for (const struct ck_object *object = ck_objects(); object; object = object->hh.next)
        check_object(object);
    ck_ranges_check(&ck_live_mappings);
    ck_ranges_check(&ck_svm_allocations);
    CK_EACH (ck_svm, svm, &ck_svm_allocations, 0, UINTPTR_MAX)
        check_memory(svm->memory);
    const struct ck_command *parked;
    TAILQ_FOREACH (parked, &ck_parked_commands, entry) {
        assert(parked->is_parked && ck_clock_is_gated(&parked->clock));
        ck_clock_check(&parked->clock);
    }
}
