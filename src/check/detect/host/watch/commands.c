#include "check/detect/host/watch/commands.h"

#include "check/core/waits.h"
#include "check/detect/host/watch/guards.h"
#include "check/detect/host/watch/placement.h"
#include "check/detect/host/watch/sampling.h"
#include "check/detect/host/watch/snapshots.h"

/* What a kernel changes is found only in memory up to this size. */
#define COMPARED_BYTES (4 * FY_MIB)
/* A kernel that stores whole numbers leaves their upper bytes as they were. */
enum { WORD_BYTES = 4 };

CK_LOCKED static bool is_exposed(const struct ck_memory *root)
{
    return root->host || ck_has_mappings(root);
}

/* Whether the host could be wrong to touch fine-grain memory under this use, visibly so. */
static bool is_handshake(const struct ck_command *command, const struct ck_use *use)
{
    bool has_flag = use->memory->root->flags & CL_MEM_SVM_ATOMICS;
    return command->kernel && ck_is_fine_grain(use->memory) &&
           !(has_flag && (use->atomics >= CK_ATOMICS_UNKNOWN ||
                          (use->atomics == CK_ATOMICS_RELAXED && !use->plain_access)));
}

CK_LOCKED static bool is_worth_watching(const struct ck_command *command, const struct ck_use *use)
{
    if (ck_is_fine_grain(use->memory))
        return is_handshake(command, use);
    return is_exposed(use->memory->root) || command->origin.action == CK_ACTION_MAP;
}

CK_LOCKED static void lift_from_mappings(const struct ck_mappings *all)
{
    const struct ck_mapping *mapping;
    if (all->live_count > CK_MAX_OVERLAPPING_MAPPINGS) {
        ck_tripwires_clear_span(all->addresses);
    } else {
        TAILQ_FOREACH (mapping, &all->live, entry)
            ck_tripwires_clear_span(ck_hull(&mapping->host));
    }
    TAILQ_FOREACH (mapping, &all->unmapped, entry) {
        if (ck_host_mapping_of(mapping)->owns_room && ck_host_mapping_of(mapping)->former.serial)
            ck_tripwires_clear_span(ck_hull(&mapping->host));
    }
}

void ck_lift_tripwires(struct ck_command *command)
{
    ck_return_borrowed();
    for (unsigned i = 0; i < command->use_count; i++)
        ck_review_root(command->uses[i].memory->root);
    if (ck_tripwires_none())
        return;
    for (unsigned i = 0; i < command->host_count; i++) {
        if (ck_tripwires_clear_span(ck_hull(&command->host[i].bytes)))
            ck_host_command_of(command)->sides[i].undisturbed = true;
    }
    for (unsigned i = 0; i < command->use_count; i++) {
        struct ck_memory *root = command->uses[i].memory->root;
        ck_clear_root_tripwires(root);
        /* Those of transfers that use this memory as the host's. */
        if (root->host)
            ck_tripwires_clear_span(
                (struct fy_span){root->host, root->host + root->view.extent.end});
        lift_from_mappings(&root->mappings);
    }
}

static struct fy_span addresses_of(const struct ck_use *use)
{
    uintptr_t host = use->memory->root->host;
    return (struct fy_span){host + use->view.extent.begin, host + use->view.extent.end};
}

CK_LOCKED static void copy_before_launch(struct ck_enqueue *launch, struct ck_host_command *seen)
{
    const struct ck_command *command = &launch->command;
    for (unsigned i = 0; i < fy_min(command->use_count, FY_COUNT(seen->before)); i++) {
        const struct ck_use *use = &command->uses[i];
        const struct ck_memory *root = use->memory->root;
        /* Other threads may store to the bytes that the kernel leaves alone. */
        bool shared = is_handshake(command, use) && !ck_program_has_threads();
        bool vague = !root->svm && root->wrapper && ck_use_is_vague(use) &&
                     ck_host_buffer_of(root)->state == CK_BACKING && !ck_mappings_live(root);
        struct fy_region bytes = ck_region_of(addresses_of(use));
        if (use->writes && (shared || vague) && bytes.width <= COMPARED_BYTES &&
            ck_traffic_on(addresses_of(use), launch) == CK_CALM)
            seen->before[i] = ck_snapshot_take(&bytes, (struct fy_span){0, 0});
    }
}

/* Returns its state if it is sampled. */
CK_LOCKED static struct ck_host_command *choose(struct ck_command *command)
{
    bool watchable = false;
    bool wants_end = false;
    bool may_run_on = false;
    size_t copied = 0;
    for (unsigned i = 0; !command->blocking && i < command->host_count; i++) {
        const struct fy_region *bytes = &command->host[i].bytes;
        watchable = true;
        wants_end |= command->host[i].stores ||
                     (ck_means.guards && !fy_span_is_empty(ck_pages_within(ck_hull(bytes))));
        copied += ck_cost_of_watching(fy_region_bytes(bytes), fy_region_is_linear(bytes));
    }
    for (unsigned i = 0; i < command->use_count; i++) {
        const struct ck_use *use = &command->uses[i];
        const struct ck_memory *root = use->memory->root;
        if (!is_worth_watching(command, use))
            continue;
        watchable = wants_end = true;
        may_run_on |= use->may_wait && ck_is_fine_grain(root);
        copied += ck_cost_of_watching(root->view.extent.end, !root->wrapper);
    }
    if (!watchable || ck_watching_is_paused() || !ck_sample(command->origin.place.stack, copied))
        return NULL;
    struct ck_host_command *seen = ck_host_command_of(command);
    seen->is_sampled = true;
    seen->wants_end = wants_end && !command->blocking && !command->touches_unknown;
    seen->may_run_on = may_run_on;
    return seen;
}

/* Before OpenCL 2.2 a blocking write promised only that its source is free. Intel's driver still
 * returns from some before they, or the commands before them, have stored to host memory. */
static bool may_return_early(const struct ck_command *command)
{
    const struct ck_use *use = command->uses;
    return command->blocking && command->origin.action == CK_ACTION_TRANSFER &&
           command->use_count && use->writes;
}

void ck_watch_before(struct ck_enqueue *enqueue)
{
    struct ck_command *command = &enqueue->command;
    ck_lift_tripwires(command);
    enqueue->wants_event |= may_return_early(command);
    struct ck_host_command *seen = choose(command);
    if (!seen)
        return;
    if (command->kernel)
        copy_before_launch(enqueue, seen);
    seen->wants_end = seen->wants_end && ck_may_await(enqueue);
    enqueue->wants_event |= seen->wants_end;
}

/* Whether a kernel has changed memory that it shares with the host. */
static bool is_talking(const struct ck_enqueue *launch)
{
    const struct ck_host_command *seen = ck_host_command_find(&launch->command);
    for (unsigned i = 0; i < FY_COUNT(seen->before); i++) {
        if (seen->before[i] && ck_snapshot_changes(seen->before[i], SIZE_MAX / 2).count)
            return true;
    }
    return false;
}

static struct ck_spans words_changed(const struct ck_snapshot *before,
                                     const struct ck_kernel *kernel, const struct ck_use *use)
{
    /* A whole element that is unchanged may be the host's. */
    size_t word = use->argument < 0 ? 0 : kernel->signature->params[use->argument].type_alignment;
    word = word ? fy_min(word, WORD_BYTES) : WORD_BYTES;
    struct ck_spans changes = ck_snapshot_changes(before, word - 1);
    struct ck_spans offsets = {0};
    for (unsigned i = 0; i < changes.count; i++) {
        struct fy_span span = {changes.at[i].begin - use->memory->root->host,
                               changes.at[i].end - use->memory->root->host};
        ck_spans_add(&offsets, span, CK_ROUND_DOWN);
    }
    return offsets;
}

CK_LOCKED static void learn_from_launch(const struct ck_command *command, unsigned index)
{
    const struct ck_host_command *seen = ck_host_command_find(command);
    const struct ck_use *use = &command->uses[index];
    struct ck_memory *root = use->memory->root;
    struct ck_spans changed = {0};
    if (index < FY_COUNT(seen->before) && seen->before[index])
        changed = words_changed(seen->before[index], command->kernel, use);
    if (root->svm) {
        ck_exposed_of(root)->written = changed;
        ck_exposed_of(root)->first_touched = (struct fy_span){0, 0};
        ck_exposed_of(root)->written_by = command->origin.moment;
    } else if (changed.count && ck_seen(command->origin.moment, CK_ENDED)) {
        /* The device works in the host's memory, so what did not change was not written. */
        struct ck_host_buffer *buffer = ck_host_buffer_of(root);
        ck_spans_remove(&buffer->perhaps_stale, use->view.extent, CK_ROUND_DOWN);
        bool certain = !ck_program_has_threads();
        for (unsigned i = 0; i < changed.count && (certain || !buffer->by_ranges); i++)
            ck_spans_add(certain ? &buffer->stale : &buffer->perhaps_stale, changed.at[i],
                         CK_ROUND_DOWN);
        *(certain ? &buffer->writer : &buffer->perhaps_writer) =
            (struct ck_writer){command->origin, use->write};
    }
}

CK_LOCKED static void watch_transfers(const struct ck_command *command, bool sampled)
{
    for (unsigned i = 0; !command->blocking && i < command->host_count; i++) {
        const struct ck_host_side *side = &command->host[i];
        struct ck_transfer *transfer = ck_transfer_of(command->origin.moment, side->bytes.offset);
        ck_mark_block(side->bytes.offset);
        if (!transfer)
            continue;
        transfer->is_sampled |= sampled;
        bool is_small = !side->stores && fy_region_bytes(&side->bytes) <= CK_ALWAYS_COPIED_BYTES;
        /* Another thread may have seen it end while this one waited. */
        if (transfer->admitted && !transfer->failed && !transfer->ended &&
            !ck_watching_is_paused() && (transfer->is_sampled || is_small))
            ck_watch_transfer(transfer);
    }
}

CK_LOCKED static void watch_uses(const struct ck_command *command, bool sampled)
{
    bool is_map = command->origin.action == CK_ACTION_MAP;
    for (unsigned i = 0; i < command->use_count; i++) {
        const struct ck_use *use = &command->uses[i];
        struct ck_memory *root = use->memory->root;
        bool is_worth = is_worth_watching(command, use);
        struct ck_exposed *exposed = is_worth ? ck_exposed_of(root) : ck_exposed_find(root);
        if (exposed)
            exposed->is_sampled = sampled;
        if (!is_worth || ck_clock_is_gated(&command->clock))
            continue;
        if (command->kernel && sampled)
            learn_from_launch(command, i);
        if (!is_handshake(command, use))
            ck_watch_root(root, is_map ? command->mapping : NULL);
        else if (sampled && !ck_watching_is_paused())
            ck_watch_shared(command, use);
    }
}

void ck_watch_after_unlocking(struct ck_enqueue *enqueue)
{
    const struct ck_command *command = &enqueue->command;
    const struct ck_host_command *seen = ck_host_command_find(command);
    if (seen->wants_end && !ck_clock_is_gated(&command->clock))
        ck_await_command_unlocking(
            enqueue, (struct ck_patience){.is_talking = seen->may_run_on ? is_talking : NULL});
    watch_transfers(command, seen->is_sampled);
    if (command->origin.action != CK_ACTION_FREE)
        watch_uses(command, seen->is_sampled);
}

void ck_watch_ungated(const struct ck_command *command)
{
    watch_transfers(command, false);
    for (unsigned i = 0; i < command->use_count; i++) {
        if (is_exposed(command->uses[i].memory->root))
            ck_watch_root(command->uses[i].memory->root, NULL);
    }
}
