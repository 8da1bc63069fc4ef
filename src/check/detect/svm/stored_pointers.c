/* The SVM addresses that the host has put in memory, where a kernel may find them. */
#include "check/detect/svm/svm.h"

#include "check/core/support/peek.h"
#include "check/detect/host/host.h"

/* Of each stretch that the host writes. */
enum { SCANNED_BYTES = 1 << 20, SCANNED_FOR_HEAP_BYTES = 256, MAX_POINTERS = 64 };

static void finalise(void *pointers)
{
    ck_free(((struct ck_stored_pointers *)pointers)->at);
}

static const struct ck_state_class pointers_class = {sizeof(struct ck_stored_pointers), finalise};

struct ck_stored_pointers *ck_pointers_stored_in(const struct ck_memory *root)
{
    return ck_state_find(root->object.states, &pointers_class);
}

static void forget(struct ck_memory *root, struct fy_span span)
{
    struct ck_stored_pointers *all = ck_pointers_stored_in(root);
    if (!all)
        return;
    unsigned kept = 0;
    for (unsigned i = 0; i < all->count; i++) {
        size_t offset = all->at[i].offset;
        if (!fy_spans_meet(span, (struct fy_span){offset, offset + sizeof(uintptr_t)}))
            all->at[kept++] = all->at[i];
    }
    all->count = kept;
}

/* One for each allocation is enough. */
CK_LOCKED static void add(struct ck_memory *root, struct ck_stored_pointer pointer)
{
    const struct ck_svm *target = ck_live_svm_at(pointer.address);
    if (!target && !pointer.to_heap)
        return;
    struct ck_stored_pointers *all = ck_state_of(&root->object.states, &pointers_class);
    if (all->count == MAX_POINTERS)
        return;
    pointer.to_heap = !target;
    for (unsigned i = 0; i < all->count; i++) {
        if (target
                ? all->at[i].address - target->range.begin < target->range.end - target->range.begin
                : all->at[i].to_heap)
            return;
    }
    all->at = ck_resize(all->at, (all->count + 1) * sizeof pointer);
    all->at[all->count++] = pointer;
}

void ck_scan_for_pointers(struct ck_memory *root, struct fy_span span, uintptr_t contents)
{
    forget(root, span);
    const struct ck_svm *lowest = ck_ranges_first(&ck_svm_allocations, 0, UINTPTR_MAX);
    if (!contents || !lowest || root->view.type == CK_IMAGE)
        return;
    uintptr_t low = lowest->range.begin;
    uintptr_t spread = ck_svm_allocations.root->last_end_below - low;
    bool seeks_heap = root->svm && span.end - span.begin <= SCANNED_FOR_HEAP_BYTES;
    uintptr_t words[128];
    size_t end = fy_min(span.end, span.begin + SCANNED_BYTES);
    for (size_t at = fy_round_up(span.begin, sizeof *words); at < end; at += sizeof words) {
        size_t count = fy_min(end - at, sizeof words) / sizeof *words;
        if (!ck_peek(words, contents + (at - span.begin), count * sizeof *words))
            return;
        for (size_t i = 0; i < count; i++) {
            bool to_heap = seeks_heap && ck_is_heap(words[i]);
            if (to_heap || words[i] - low < spread)
                add(root, (struct ck_stored_pointer){at + i * sizeof *words, words[i], to_heap});
        }
    }
}

CK_LOCKED static void copy(struct ck_memory *to, struct fy_span span, const struct ck_use *source)
{
    const struct ck_memory *from = source->memory->root;
    const struct ck_stored_pointers *all = to != from ? ck_pointers_stored_in(from) : NULL;
    forget(to, span);
    for (unsigned i = 0; all && i < all->count; i++) {
        struct ck_stored_pointer pointer = all->at[i];
        if (pointer.offset - source->bytes.offset < fy_span_bytes(span)) {
            pointer.offset += span.begin - source->bytes.offset;
            add(to, pointer);
        }
    }
}

static void doubt(const struct ck_memory *root)
{
    struct ck_stored_pointers *all = ck_pointers_stored_in(root);
    for (unsigned i = 0; all && i < all->count; i++)
        all->at[i].doubtful = true;
}

CK_LOCKED static void follow_write(const struct ck_command *command, const struct ck_use *use)
{
    struct ck_memory *root = use->memory->root;
    struct fy_span hull = ck_hull(&use->bytes);
    const struct fy_region *source = &command->host[0].bytes;
    bool linear = fy_region_is_linear(&use->bytes) && command->origin.action == CK_ACTION_TRANSFER;
    if (command->origin.action == CK_ACTION_LAUNCH)
        doubt(root);
    else if (linear && use != command->uses)
        copy(root, hull, command->uses);
    else if (linear && command->host_count && !command->host[0].stores &&
             fy_region_is_linear(source) && !ck_host_may_be_filling(ck_hull(source)))
        ck_scan_for_pointers(root, hull, source->offset);
    else
        ck_scan_for_pointers(root, hull, 0);
}

void ck_move_stored_pointers(struct ck_command *command)
{
    enum ck_action action = command->origin.action;
    if (!ck_svm_allocations.count || action == CK_ACTION_UNMAP || action == CK_ACTION_OTHER)
        return;
    for (unsigned i = 0; i < command->use_count; i++) {
        if (command->uses[i].writes != CK_NEVER)
            follow_write(command, &command->uses[i]);
    }
}
