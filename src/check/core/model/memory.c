#include "check/core/model/memory.h"

#include "check/core/model/mappings.h"

CK_LOCKED static void forget_commands(struct ck_memory *root)
{
    ck_mappings_forget(root);
    ck_free(root->history);
    root->history = NULL;
    root->history_count = root->history_capacity = 0;
}

/* It has a reference for the wait. */
CK_LOCKED static void forget_when_idle(struct ck_reminder *reminder)
{
    struct ck_memory *root = CK_OWNER(reminder, struct ck_memory, idle);
    const struct ck_origin *pending = ck_memory_pending(root, CK_POLLED);
    if (pending) {
        ck_remind(reminder, pending->moment);
        return;
    }
    if (!ck_object_is_alive(&root->object))
        forget_commands(root);
    ck_unref(root);
}

CK_LOCKED static void memory_died(struct ck_object *object)
{
    struct ck_memory *memory = (struct ck_memory *)object;
    if (memory->root != memory || memory->idle.set)
        return;
    ck_ref(memory);
    memory->idle.run = forget_when_idle;
    forget_when_idle(&memory->idle);
}

CK_LOCKED static void finalise_memory(struct ck_object *object)
{
    struct ck_memory *memory = (struct ck_memory *)object;
    if (memory->root == memory)
        forget_commands(memory);
    ck_free(memory->svm);
    ck_free(memory->gaps);
}

static const struct ck_class classes[] = {
#define CLASS(kind, noun)                                                                          \
    {                                                                                              \
        kind, noun, sizeof(struct ck_memory), memory_died, finalise_memory                         \
    }
    [CK_BUFFER] = CLASS(CK_KIND_MEMORY, "buffer"),
    [CK_SUB_BUFFER] = CLASS(CK_KIND_MEMORY, "sub-buffer"),
    [CK_IMAGE] = CLASS(CK_KIND_MEMORY, "image"),
    [CK_SVM] = CLASS(CK_KIND_SVM, "SVM allocation"),
    [CK_OPAQUE] = CLASS(CK_KIND_MEMORY, "memory object"),
};

struct ck_memory *ck_memory_create(enum ck_memory_type type, const void *handle,
                                   struct ck_object *parent, struct fy_span extent,
                                   cl_mem_flags flags, struct ck_where created)
{
    struct ck_memory *memory = ck_object_create(&classes[type], handle, parent, created);
    memory->object.label.bytes = fy_span_bytes(extent);
    memory->object.label.flags = flags;
    memory->view = (struct ck_view){memory->object.label, extent, type};
    memory->flags = flags;
    memory->root = memory;
    TAILQ_INIT(&memory->mappings.live);
    TAILQ_INIT(&memory->mappings.unmapped);
    if (parent && parent->class->kind != CK_KIND_CONTEXT && type != CK_OPAQUE) {
        const struct ck_memory *outer = (const struct ck_memory *)parent;
        memory->root = outer->root;
        memory->host = outer->host;
        memory->wrapper = outer->wrapper;
    }
    return memory;
}

struct ck_memory *ck_memory_find(cl_mem handle)
{
    struct ck_memory *memory = ck_object_live(handle, CK_KIND_MEMORY);
    return memory && memory->view.type != CK_OPAQUE ? memory : NULL;
}

struct ck_use ck_use_of(struct ck_memory *memory, struct fy_region bytes, enum ck_certainty reads,
                        enum ck_certainty writes)
{
    return (struct ck_use){.memory = memory,
                           .view = memory->view,
                           .bytes = bytes,
                           .pointed_at = bytes.offset,
                           .reads = reads,
                           .writes = writes,
                           .argument = -1};
}

/* Whether whatever conflicts with `old` conflicts with `use` as well. */
static bool stands_for(const struct ck_use *use, const struct ck_use *old)
{
    return use->writes >= old->writes && ck_use_touches(use) >= ck_use_touches(old) &&
           use->from_own_host_ptr >= old->from_own_host_ptr &&
           fy_span_holds(use->view.extent, old->view.extent) &&
           (use->view.type != CK_SVM || use->precision == CK_EXACTLY ||
            use->pointed_at == old->pointed_at) &&
           ck_region_contains(&use->bytes, &old->bytes);
}

void ck_memory_record(const struct ck_use *use, const struct ck_origin *origin,
                      const struct ck_clock *clock)
{
    struct ck_memory *root = use->memory->root;
    unsigned kept = 0;
    for (unsigned i = 0; i < root->history_count; i++) {
        const struct ck_past *old = &root->history[i];
        if (ck_seen(old->origin.moment, CK_WAITED) ||
            (ck_precedes(old->origin.moment, clock) && stands_for(use, &old->use)))
            continue;
        if (kept != i)
            root->history[kept] = *old;
        kept++;
    }
    if (kept == CK_MAX_HISTORY) {
        /* Many at once, so that a program that stays at the limit does not shift all each time. */
        enum { DROPPED = CK_MAX_HISTORY / 2 };
        ck_history_dropped |= !ck_seen(root->history[DROPPED - 1].origin.moment, CK_POLLED);
        kept -= DROPPED;
        memmove(root->history, root->history + DROPPED, kept * sizeof *root->history);
    }
    if (kept == root->history_capacity) {
        root->history_capacity = kept ? 2 * kept : 1;
        root->history = ck_resize(root->history, root->history_capacity * sizeof *root->history);
    }
    root->history[kept] = (struct ck_past){*origin, *use};
    root->history[kept].use.memory = NULL;
    root->history[kept].use.left_unset = NULL;
    root->history_count = kept + 1;
}

const struct ck_origin *ck_memory_pending(const struct ck_memory *root, enum ck_evidence evidence)
{
    for (unsigned i = root->history_count; i-- > 0;) {
        if (!ck_seen(root->history[i].origin.moment, evidence))
            return &root->history[i].origin;
    }
    return ck_mappings_pending(root, evidence);
}

void ck_memory_deleted(struct ck_memory *memory)
{
    /* Of a root's children no more is learnt, since PoCL 3.1 deletes those too early. */
    for (unsigned i = 0; i < memory->root->history_count; i++) {
        struct ck_past *past = &memory->root->history[i];
        past->is_of_deleted |= past->use.view.label.number == memory->view.label.number &&
                               past->use.view.label.noun == memory->view.label.noun;
    }
    const struct ck_origin *pending;
    while (memory->root == memory && (pending = ck_memory_pending(memory, CK_POLLED))) {
        struct ck_moment moment = pending->moment;
        ck_learn(&(struct ck_clock){1, 1, &moment}, CK_WAITED);
    }
}
