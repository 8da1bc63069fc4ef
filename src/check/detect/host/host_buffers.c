#include "check/detect/host/claims.h"

#include "check/detect/host/watch/placement.h"

struct wrapping {
    struct ck_state state;
    struct ck_host_buffer buffer;
};

struct ck_ranges ck_host_buffers;

CK_LOCKED static void finalise(void *wrapping)
{
    ck_host_buffer_remove(&((struct wrapping *)wrapping)->buffer);
}

/* One on SVM is no root, and has no claim of its own once it is gone. */
CK_LOCKED static void died(void *wrapping)
{
    struct ck_host_buffer *buffer = &((struct wrapping *)wrapping)->buffer;
    if (buffer->memory->root != buffer->memory)
        ck_host_buffer_remove(buffer);
}

static const struct ck_state_class wrapping_class = {sizeof(struct wrapping), finalise, died};

struct ck_host_buffer *ck_host_buffer_create(struct ck_memory *memory, struct fy_span addresses)
{
    CK_EACH (ck_host_buffer, old, &ck_host_buffers, addresses.begin, addresses.end) {
        if (old->state == CK_BUFFER_DELETED)
            ck_host_buffer_remove(old);
    }
    struct wrapping *wrapping = ck_state_of(&memory->object.states, &wrapping_class);
    wrapping->buffer.memory = memory;
    ck_ranges_add(&ck_host_buffers, &wrapping->buffer.range, addresses.begin, addresses.end);
    ck_exposed_of(memory->root);
    return &wrapping->buffer;
}

struct ck_host_buffer *ck_host_buffer_of(const struct ck_memory *memory)
{
    struct wrapping *wrapping =
        memory->wrapper ? ck_state_find(memory->wrapper->object.states, &wrapping_class) : NULL;
    return wrapping ? &wrapping->buffer : NULL;
}

void ck_host_buffer_apply(const struct ck_use *use, const struct ck_origin *origin)
{
    struct ck_host_buffer *buffer = ck_host_buffer_of(use->memory);
    struct fy_span hull = ck_hull(&use->bytes);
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
        buffer->by_ranges |= !fy_span_holds(hull, buffer->memory->view.extent);
    } else if (use->writes != CK_SURELY || origin->action == CK_ACTION_MIGRATE) {
        return;
    } else if (!ck_use_is_vague(use)) {
        buffer->writer = (struct ck_writer){*origin, use->write};
        ck_spans_add(&buffer->stale, use->is_counted ? use->counted : ck_region_run(&use->bytes, 0),
                     CK_ROUND_DOWN);
    } else if (!buffer->by_ranges) {
        buffer->perhaps_writer = (struct ck_writer){*origin, use->write};
        ck_spans_add(&buffer->perhaps_stale, hull, CK_ROUND_DOWN);
    }
}

struct fy_span ck_host_buffer_in_flux(const struct ck_host_buffer *buffer, struct fy_span offsets)
{
    const struct ck_memory *root = buffer->memory->root;
    struct fy_region wanted = ck_region_of(offsets);
    for (unsigned i = 0; i < root->history_count; i++) {
        const struct ck_past *past = &root->history[i];
        struct fy_region written = ck_use_core(&past->use);
        struct fy_span common = ck_regions_common(&wanted, &written);
        if (past->use.writes == CK_SURELY && !past->use.from_own_host_ptr &&
            !fy_span_is_empty(common) && (!ck_use_is_vague(&past->use) || !buffer->by_ranges) &&
            !ck_seen(past->origin.moment, CK_POLLED))
            return common;
    }
    return (struct fy_span){0, 0};
}

CK_LOCKED static void keep_in_flux(const struct ck_host_buffer *buffer, struct ck_spans *set)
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
        if (ck_exposed_of(root)->tripwires)
            ck_watch_deleted(root);
        return;
    }
    ck_clear_root_tripwires(root);
    bool has_results = buffer->state == CK_BACKING && buffer->stale.count && !buffer->scope;
    buffer->state = CK_BUFFER_DELETED;
    if (has_results)
        ck_watch_deleted(root);
    if (!ck_exposed_of(root)->tripwires)
        ck_host_buffer_remove(buffer);
}

void ck_host_buffer_remove(struct ck_host_buffer *buffer)
{
    if (buffer->range.serial && buffer->memory->root == buffer->memory)
        ck_clear_root_tripwires(buffer->memory);
    ck_ranges_remove(&ck_host_buffers, &buffer->range);
}
