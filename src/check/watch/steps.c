/* Lifting tripwires before a command, and setting them after it. */
#include "check/watch/plans.h"

#include "check/watch/guards.h"
#include "check/watch/sampling.h"
#include "check/watch/snapshots.h"
#include "check/watch/tripwires.h"

/* What a kernel changes is found only in memory up to this size. */
#define COMPARED_BYTES (4 * FY_MIB)
/* A kernel that stores whole numbers leaves their upper bytes as they were. */
enum { WORD_BYTES = 4 };
/* Guarding a page is this much cheaper than copying it and comparing. */
enum { COPY_TO_GUARD_COST = 16 };

static bool is_exposed(const struct ck_memory *root)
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

static bool is_worth_watching(const struct ck_command *command, const struct ck_use *use)
{
    if (ck_is_fine_grain(use->memory))
        return is_handshake(command, use);
    return is_exposed(use->memory->root) || command->origin.action == CK_ACTION_MAP;
}

static void lift_from_mappings(const struct ck_mappings *all)
{
    const struct ck_mapping *mapping;
    if (all->live_count > CK_MAX_OVERLAPPING_MAPPINGS) {
        ck_tripwires_clear_span(all->addresses);
    } else {
        TAILQ_FOREACH (mapping, &all->live, link)
            ck_tripwires_clear_span(ck_hull(&mapping->host));
    }
    TAILQ_FOREACH (mapping, &all->unmapped, link) {
        if (mapping->owns_room)
            ck_tripwires_clear_span(ck_hull(&mapping->host));
    }
}

static void lift(struct ck_command *command)
{
    ck_watch_return_borrowed();
    for (unsigned i = 0; i < command->use_count; i++)
        ck_plan_review(command->uses[i].memory->root);
    if (ck_tripwires_none())
        return;
    for (unsigned i = 0; i < command->host_count; i++)
        command->host[i].undisturbed |= ck_tripwires_clear_span(ck_hull(&command->host[i].bytes));
    for (unsigned i = 0; i < command->use_count; i++) {
        struct ck_memory *root = command->uses[i].memory->root;
        ck_tripwires_clear(&root->tripwires);
        /* Those of transfers that use this memory as the host's. */
        if (root->host)
            ck_tripwires_clear_span(
                (struct ck_span){root->host, root->host + root->view.extent.end});
        lift_from_mappings(&root->mappings);
    }
}

static struct ck_span addresses_of(const struct ck_use *use)
{
    uintptr_t host = use->memory->root->host;
    return (struct ck_span){host + use->view.extent.begin, host + use->view.extent.end};
}

static void copy_before_launch(struct ck_step *step)
{
    const struct ck_command *command = step->command;
    for (unsigned i = 0; i < fy_min(command->use_count, FY_COUNT(step->before)); i++) {
        const struct ck_use *use = &command->uses[i];
        const struct ck_memory *root = use->memory->root;
        /* Other threads may store to the bytes that the kernel leaves alone. */
        bool shared = is_handshake(command, use) && !ck_program_has_threads();
        bool vague = !root->svm && root->host_buffer && ck_use_is_vague(use) &&
                     root->host_buffer->state == CK_BACKING && !ck_mappings_live(root);
        struct fy_region bytes = ck_region_of(addresses_of(use));
        if (use->writes && (shared || vague) && bytes.width <= COMPARED_BYTES &&
            ck_is_calm(addresses_of(use)))
            step->before[i] = ck_snapshot_take(&bytes, (struct ck_span){0, 0});
    }
}

/* In bytes copied. */
static size_t cost_for(size_t bytes, bool may_be_guarded)
{
    return may_be_guarded && ck_detectors.guards ? bytes / COPY_TO_GUARD_COST
                                                 : fy_min(bytes, CK_SNAPSHOT_BYTES);
}

static size_t cost_of(const struct ck_memory *root)
{
    return cost_for(root->view.extent.end, !root->host_buffer);
}

static void choose(struct ck_step *step)
{
    const struct ck_command *command = step->command;
    bool watchable = false;
    size_t copied = 0;
    for (unsigned i = 0; !command->blocking && i < command->host_count; i++) {
        struct ck_span hull = ck_hull(&command->host[i].bytes);
        watchable = true;
        step->wants_end |= command->host[i].stores ||
                           (ck_detectors.guards && !ck_span_is_empty(ck_pages_within(hull)));
        copied += cost_for(fy_region_bytes(&command->host[i].bytes),
                           fy_region_is_linear(&command->host[i].bytes));
    }
    for (unsigned i = 0; i < command->use_count; i++) {
        const struct ck_use *use = &command->uses[i];
        if (!is_worth_watching(command, use))
            continue;
        watchable = step->wants_end = true;
        step->may_run_on |= use->may_wait && ck_is_fine_grain(use->memory);
        copied += cost_of(use->memory->root);
    }
    step->sampled =
        watchable && !ck_plans_paused() && ck_sample(command->origin.place.stack, copied);
    step->wants_end &= step->sampled && !command->blocking;
}

void ck_watch_begin(struct ck_step *step)
{
    if (!ck_is_watching())
        return;
    lift(step->command);
    choose(step);
    if (step->sampled && step->command->kernel)
        copy_before_launch(step);
    LIST_INSERT_HEAD(&ck_steps_in_progress, step, link);
}

bool ck_watch_sees_progress(const struct ck_step *step)
{
    for (unsigned i = 0; i < FY_COUNT(step->before); i++) {
        if (step->before[i] && ck_snapshot_changes(step->before[i], SIZE_MAX / 2).count)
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
        struct ck_span span = {changes.at[i].begin - use->memory->root->host,
                               changes.at[i].end - use->memory->root->host};
        ck_spans_add(&offsets, span, CK_ROUND_DOWN);
    }
    return offsets;
}

static void learn_from_launch(const struct ck_step *step, unsigned index)
{
    const struct ck_use *use = &step->command->uses[index];
    struct ck_memory *root = use->memory->root;
    struct ck_spans changed = {0};
    if (index < FY_COUNT(step->before) && step->before[index])
        changed = words_changed(step->before[index], step->command->kernel, use);
    if (root->svm) {
        root->svm->written = changed;
        root->svm->first_touched = (struct ck_span){0, 0};
        root->svm->written_by = step->command->origin.moment;
    } else if (changed.count && ck_seen(step->command->origin.moment, CK_ENDED)) {
        /* The device works in the host's memory, so what did not change was not written. */
        struct ck_host_buffer *buffer = root->host_buffer;
        ck_spans_remove(&buffer->perhaps_stale, use->view.extent, CK_ROUND_DOWN);
        bool certain = !ck_program_has_threads();
        for (unsigned i = 0; i < changed.count && (certain || !buffer->by_ranges); i++)
            ck_spans_add(certain ? &buffer->stale : &buffer->perhaps_stale, changed.at[i],
                         CK_ROUND_DOWN);
        *(certain ? &buffer->writer : &buffer->perhaps_writer) = step->command->origin;
    }
}

static void watch_transfers(const struct ck_command *command, bool sampled)
{
    for (unsigned i = 0; !command->blocking && i < command->host_count; i++) {
        const struct ck_host_side *side = &command->host[i];
        struct ck_transfer *transfer = ck_transfer_of(command->origin.moment, side->bytes.offset);
        ck_mark_block(side->bytes.offset);
        if (!transfer)
            continue;
        transfer->watched |= sampled;
        bool is_small = !side->stores && fy_region_bytes(&side->bytes) <= CK_ALWAYS_COPIED_BYTES;
        if (transfer->admitted && !transfer->failed && !ck_plans_paused() &&
            (transfer->watched || is_small))
            ck_plan_transfer(transfer);
    }
}

static void watch_uses(const struct ck_step *step)
{
    const struct ck_command *command = step->command;
    bool is_map = command->origin.action == CK_ACTION_MAP;
    if (is_map && command->mapping)
        ck_survey_mapping(command->mapping);
    for (unsigned i = 0; i < command->use_count; i++) {
        const struct ck_use *use = &command->uses[i];
        struct ck_memory *root = use->memory->root;
        root->watched = step->sampled;
        if (!is_worth_watching(command, use) || ck_clock_is_gated(&command->clock))
            continue;
        if (command->kernel && step->sampled)
            learn_from_launch(step, i);
        if (!is_handshake(command, use))
            ck_plan_memory(root, is_map ? command->mapping : NULL);
        else if (step->sampled && !ck_plans_paused())
            ck_plan_shared(command, use);
    }
}

void ck_watch_end(struct ck_step *step, bool accepted)
{
    if (!step->link.le_prev)
        return;
    LIST_REMOVE(step, link);
    if (accepted) {
        watch_transfers(step->command, step->sampled);
        watch_uses(step);
    }
    for (unsigned i = 0; i < FY_COUNT(step->before); i++)
        ck_snapshot_free(step->before[i]);
}

void ck_watch_lift(struct ck_command *command)
{
    if (ck_is_watching())
        lift(command);
}

void ck_watch_released(const struct ck_command *command)
{
    if (!ck_is_watching())
        return;
    watch_transfers(command, false);
    for (unsigned i = 0; i < command->use_count; i++) {
        if (is_exposed(command->uses[i].memory->root))
            ck_plan_memory(command->uses[i].memory->root, NULL);
    }
}

void ck_watch_new_memory(struct ck_memory *root)
{
    ck_mark_block(root->host);
    if (ck_plans_paused() || (ck_is_fine_grain(root) && !root->svm->withheld))
        return;
    root->watched = ck_sample(ck_this_thread()->place.stack, cost_of(root));
    ck_plan_memory(root, NULL);
}

void ck_watch_stop(struct ck_memory *root)
{
    ck_plan_review(root);
    ck_tripwires_clear(&root->tripwires);
}
