#include "check/model/host_memory.h"

#include "check/model/mappings.h"
#include "check/model/model.h"

enum { FREED_ALLOCATIONS = 256, LINGERING_TRANSFERS = 8 };
/* Each transfer is compared with all that overlap it, so past this the oldest is forgotten. */
enum { OVERLAPPING_TRANSFERS = 128 };

struct ck_usm_reacher ck_usm_reachers[CK_USM_KINDS];
struct ck_ranges ck_transfers, ck_host_buffers, ck_svm_allocations;

static struct ck_transfer *lingering[LINGERING_TRANSFERS];

static void transfer_ended(struct ck_reminder *reminder)
{
    struct ck_transfer *transfer = CK_OWNER(reminder, struct ck_transfer, reminder);
    if (!transfer->failed && ck_seen(transfer->origin.moment, CK_WAITED)) {
        ck_transfer_remove(transfer);
        return;
    }
    static unsigned count;
    ck_observer.unwatch(&transfer->tripwires);
    struct ck_transfer **slot = &lingering[count++ % FY_COUNT(lingering)];
    if (*slot)
        ck_transfer_remove(*slot);
    *slot = transfer;
    transfer->ended = true;
    ck_observer.lingers(transfer);
}

struct ck_transfer *ck_transfer_add(const struct ck_transfer *transfer,
                                    const struct ck_clock *clock)
{
    struct ck_span hull = ck_hull(&transfer->bytes);
    struct ck_transfer *oldest = NULL;
    unsigned overlapping = 0;
    CK_EACH (ck_transfer, old, &ck_transfers, hull.begin, hull.end) {
        if (old->ended || (old->stores == transfer->stores && old->admitted == transfer->admitted &&
                           ck_precedes(old->origin.moment, clock) &&
                           ck_region_holds(&transfer->bytes, &old->bytes)))
            ck_transfer_remove(old);
        else if (overlapping++ == 0 || old->range.serial < oldest->range.serial)
            oldest = old;
    }
    if (overlapping >= OVERLAPPING_TRANSFERS) {
        ck_history_dropped = true;
        ck_ends_assumed |= oldest->stores && !ck_seen(oldest->origin.moment, CK_ENDED);
        ck_transfer_remove(oldest);
    }
    struct ck_transfer *added = ck_copy(transfer, sizeof *transfer);
    ck_ranges_add(&ck_transfers, &added->range, hull.begin, hull.end);
    added->reminder.run = transfer_ended;
    ck_remind(&added->reminder, added->origin.moment);
    return added;
}

struct ck_transfer *ck_transfer_of(struct ck_moment moment, uintptr_t begin)
{
    CK_EACH (ck_transfer, transfer, &ck_transfers, begin, begin + 1) {
        if (transfer->range.begin == begin && ck_same_moment(transfer->origin.moment, moment))
            return transfer;
    }
    return NULL;
}

void ck_transfer_remove(struct ck_transfer *transfer)
{
    ck_observer.unwatch(&transfer->tripwires);
    for (unsigned i = 0; transfer->ended && i < FY_COUNT(lingering); i++) {
        if (lingering[i] == transfer)
            lingering[i] = NULL;
    }
    ck_reminder_cancel(&transfer->reminder);
    ck_ranges_remove(&ck_transfers, &transfer->range);
    ck_free(transfer);
}

void ck_host_buffer_create(struct ck_memory *memory, uintptr_t begin, size_t size)
{
    CK_EACH (ck_host_buffer, old, &ck_host_buffers, begin, begin + size) {
        if (old->state == CK_BUFFER_DELETED)
            ck_host_buffer_remove(old);
    }
    memory->host_buffer = CK_NEW(struct ck_host_buffer);
    memory->host_buffer->memory = memory;
    if (memory->root == memory)
        memory->host = begin;
    ck_ranges_add(&ck_host_buffers, &memory->host_buffer->range, begin, begin + size);
}

void ck_host_buffer_apply(const struct ck_use *use, const struct ck_origin *origin)
{
    struct ck_host_buffer *buffer = use->memory->host_buffer;
    struct ck_span hull = ck_hull(&use->bytes);
    if (!buffer->first_use.stack)
        buffer->first_use = origin->place;
    if (use->memory->root->svm || origin->action == CK_ACTION_UNMAP)
        return;
    bool in_step = use->from_own_host_ptr || origin->action == CK_ACTION_MAP;
    /* The extent of a store is not known, so one that is published publishes all. */
    if (in_step || use->writes >= CK_SOMETIMES)
        buffer->dirty.count = 0;
    if (in_step) {
        ck_spans_remove(&buffer->stale, hull, CK_ROUND_DOWN);
        buffer->perhaps_stale.count = 0;
        buffer->by_ranges |= !ck_span_holds(hull, buffer->memory->view.extent);
    } else if (use->writes != CK_SURELY || origin->action == CK_ACTION_MIGRATE) {
        return;
    } else if (!ck_use_is_vague(use)) {
        buffer->writer = *origin;
        ck_spans_add(&buffer->stale, use->is_counted ? use->counted : ck_region_run(&use->bytes, 0),
                     CK_ROUND_DOWN);
    } else if (!buffer->by_ranges) {
        buffer->perhaps_writer = *origin;
        ck_spans_add(&buffer->perhaps_stale, hull, CK_ROUND_DOWN);
    }
}

struct ck_span ck_host_buffer_in_flux(const struct ck_host_buffer *buffer, struct ck_span offsets)
{
    const struct ck_memory *root = buffer->memory->root;
    struct fy_region wanted = ck_region_of(offsets);
    for (unsigned i = 0; i < root->history_count; i++) {
        const struct ck_past *past = &root->history[i];
        struct fy_region written = ck_use_core(&past->use);
        struct ck_span common = ck_regions_common(&wanted, &written);
        if (past->use.writes == CK_SURELY && !past->use.from_own_host_ptr &&
            !ck_span_is_empty(common) && (!ck_use_is_vague(&past->use) || !buffer->by_ranges) &&
            !ck_seen(past->origin.moment, CK_POLLED))
            return common;
    }
    return (struct ck_span){0, 0};
}

static void keep_in_flux(const struct ck_host_buffer *buffer, struct ck_spans *set)
{
    struct ck_spans old = *set;
    set->count = 0;
    for (unsigned i = 0; i < old.count; i++)
        ck_spans_add(set, ck_host_buffer_in_flux(buffer, old.at[i]), CK_ROUND_DOWN);
}

void ck_host_buffer_unwatched(struct ck_host_buffer *buffer)
{
    keep_in_flux(buffer, &buffer->stale);
    keep_in_flux(buffer, &buffer->perhaps_stale);
}

void ck_host_buffer_deleted(struct ck_host_buffer *buffer)
{
    if (!buffer->range.serial)
        return;
    struct ck_memory *root = buffer->memory->root;
    if (buffer->state == CK_BUFFER_DELETED) {
        /* The release and the destructor may be on two threads, each with its own watchpoints. */
        if (root->tripwires)
            ck_observer.deleted(root);
        return;
    }
    ck_observer.unwatch(&root->tripwires);
    bool holds_results = buffer->state == CK_BACKING && buffer->stale.count && !buffer->scope;
    buffer->state = CK_BUFFER_DELETED;
    if (holds_results)
        ck_observer.deleted(root);
    if (!root->tripwires)
        ck_host_buffer_remove(buffer);
}

void ck_host_buffer_remove(struct ck_host_buffer *buffer)
{
    if (buffer->range.serial && buffer->memory->root == buffer->memory)
        ck_observer.unwatch(&buffer->memory->tripwires);
    ck_ranges_remove(&ck_host_buffers, &buffer->range);
}

struct ck_svm *ck_svm_create(struct ck_object *context, uintptr_t begin, size_t size,
                             cl_mem_flags flags, struct ck_where created)
{
    CK_EACH (ck_svm, old, &ck_svm_allocations, begin, begin + size)
        ck_svm_remove(old);
    ck_mappings_lose((struct ck_span){begin, begin + size});
    struct ck_svm *svm = CK_NEW(struct ck_svm);
    svm->memory =
        ck_memory_create(CK_SVM, NULL, context, (struct ck_span){0, size}, flags, created);
    svm->memory->svm = svm;
    svm->memory->host = begin;
    ck_ranges_add(&ck_svm_allocations, &svm->range, begin, begin + size);
    return svm;
}

void ck_svm_free(struct ck_svm *svm, struct ck_where freed)
{
    static struct ck_memory *recent[FREED_ALLOCATIONS];
    static size_t count;
    ck_observer.unwatch(&svm->memory->tripwires);
    svm->freed = freed;
    ck_object_release(&svm->memory->object, freed);
    struct ck_memory *oldest = recent[count % FREED_ALLOCATIONS];
    recent[count++ % FREED_ALLOCATIONS] = ck_hold(svm->memory);
    if (oldest)
        ck_svm_remove(oldest->svm);
    ck_drop(oldest);
}

void ck_svm_remove(struct ck_svm *svm)
{
    if (!svm->range.serial)
        return;
    ck_observer.unwatch(&svm->memory->tripwires);
    ck_ranges_remove(&ck_svm_allocations, &svm->range);
    ck_object_unlist(&svm->memory->object);
    ck_drop(svm->memory);
}
