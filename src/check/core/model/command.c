#include "check/core/model/command.h"

#include "check/core/model/blind_spots.h"
#include "check/core/model/contents.h"
#include "check/core/model/svm.h"

/* Past either, commands behind a user event are not judged. */
enum { MAX_PARKED = 1 << 14, MAX_PARKED_MOMENTS = 1 << 19 };

struct ck_commands ck_parked_commands = TAILQ_HEAD_INITIALIZER(ck_parked_commands);
static size_t parked_count, parked_moments;

/* What one command leaves, the next takes, which spares the allocator. */
static CK_GUARDED struct ck_use *spare_uses;

struct ck_use *ck_command_use(struct ck_command *command, struct ck_use use)
{
    enum { STEP = 4 };
    if (!command->uses && spare_uses) {
        command->uses = spare_uses;
        spare_uses = NULL;
    } else if (!command->uses || command->use_count % STEP == 0) {
        command->uses = ck_resize(command->uses, (command->use_count + STEP) * sizeof use);
    }
    ck_ref(use.memory);
    command->uses[command->use_count] = use;
    return &command->uses[command->use_count++];
}

void ck_command_place_in(struct ck_command *command, struct ck_queue_order *order)
{
    /* Again, since another thread may have used the queue meanwhile. */
    ck_queue_order_predecessors(order, command->gathers, &command->clock);
    bool is_barrier = command->origin.action == CK_ACTION_BARRIER;
    command->origin.moment = ck_queue_order_append(order, is_barrier, &command->clock);
    for (unsigned kind = CK_USM_HOST; kind < CK_USM_KINDS; kind++) {
        if (command->reaches_all[kind])
            ck_usm_reachers[kind] =
                (struct ck_usm_reacher){command->origin, command->queue->object.context};
    }
}

/* Of several mappings with one pointer, another thread's unmap may have chosen the same. */
CK_LOCKED static void unmap(struct ck_command *command)
{
    struct ck_mapping *chosen = command->mapping;
    struct ck_mapping *other =
        ck_mapping_is_unmapped(chosen) && command->use_count
            ? ck_mapping_to_unmap(command->uses->memory, chosen->host.offset, command->origin.queue)
            : NULL;
    if (other) {
        command->mapping = other;
        ck_unref(chosen);
    }
    if (command->mapping->root)
        ck_mapping_unmap(command->mapping, &command->origin);
}

void ck_command_place(struct ck_command *command)
{
    struct ck_queue *queue = command->queue;
    if (command->blocking) {
        ck_learn(&command->clock, CK_WAITED);
    } else {
        ck_command_place_in(command, &queue->order);
        queue->enqueued++;
    }
    if (command->origin.action == CK_ACTION_MAP && command->use_count)
        command->mapping =
            ck_mapping_create(command->uses, command->mapped, command->map_flags, &command->origin);
    else if (command->mapping)
        unmap(command);
}

void ck_command_admit(struct ck_command *command)
{
    enum ck_action action = command->origin.action;
    if (action == CK_ACTION_MAP && command->mapping)
        command->mapping->map_admitted = true;
    else if (command->mapping)
        command->mapping->unmap_admitted = true;
    for (unsigned i = 0;
         action != CK_ACTION_FREE && action != CK_ACTION_OTHER && i < command->use_count; i++) {
        const struct ck_use *use = &command->uses[i];
        use->memory->root->writes += use->writes != CK_NEVER;
        if (use->writes != CK_NEVER)
            ck_update_contents(command, use);
        if (!command->blocking && action != CK_ACTION_MAP && action != CK_ACTION_UNMAP)
            ck_memory_record(use, &command->origin, &command->clock);
    }
}

static void count_as_parked(const struct ck_command *command, int change)
{
    parked_count += change;
    parked_moments += change * (ptrdiff_t)command->clock.count;
    command->queue->object.gated += change;
    if (command->kernel)
        command->kernel->object.gated += change;
    for (unsigned i = 0; i < command->use_count; i++) {
        command->uses[i].memory->object.gated += change;
        command->uses[i].memory->root->gated_uses += change;
    }
}

void ck_command_park(struct ck_command *command)
{
    if (parked_count == MAX_PARKED || parked_moments > MAX_PARKED_MOMENTS) {
        /* In the history it would seem to race with those that were parked before it. */
        ck_history_dropped = ck_blind_spots.commands = true;
        return;
    }
    /* The program may release its objects before the command is judged. */
    for (unsigned i = 0; i < command->use_count; i++)
        ck_object_add_dependent(&command->uses[i].memory->object);
    struct ck_command *parked = ck_copy(command, sizeof *command);
    parked->is_parked = true;
    parked->extension = NULL;
    parked->not_mapped = NULL;
    TAILQ_INSERT_TAIL(&ck_parked_commands, parked, entry);
    ck_gate_add_waiter(parked->clock.gate, &parked->waiter);
    count_as_parked(parked, 1);
    *command = (struct ck_command){.origin = parked->origin};
}

struct ck_command *ck_command_next_ungated(struct ck_waiter **freed)
{
    if (!*freed)
        return NULL;
    struct ck_command *command = CK_OWNER(*freed, struct ck_command, waiter);
    *freed = (*freed)->next;
    TAILQ_REMOVE(&ck_parked_commands, command, entry);
    count_as_parked(command, -1);
    return command;
}

const struct ck_command *ck_parked_user_of(const struct ck_memory *root)
{
    if (!root->gated_uses)
        return NULL;
    const struct ck_command *command;
    TAILQ_FOREACH_REVERSE (command, &ck_parked_commands, ck_commands, entry) {
        for (unsigned i = 0; i < command->use_count; i++) {
            if (command->uses[i].memory->root == root)
                return command;
        }
    }
    return NULL;
}

void ck_command_forget_uses(struct ck_command *command)
{
    for (unsigned i = 0; i < command->use_count; i++) {
        if (command->is_parked)
            ck_object_remove_dependent(&command->uses[i].memory->object);
        ck_unref(command->uses[i].memory);
        if (command->uses[i].left_unset)
            ck_free(command->uses[i].left_unset);
    }
    ck_unref(command->mapping);
    command->mapping = NULL;
    command->use_count = command->host_count = 0;
}

void ck_command_clear(struct ck_command *command)
{
    if (command->states)
        ck_states_free(&command->states);
    ck_command_forget_uses(command);
    if (spare_uses)
        ck_free(command->uses);
    else
        spare_uses = command->uses;
    ck_clock_free(&command->clock);
    if (command->listed)
        ck_gate_release(command->listed);
    ck_unref(command->kernel);
    ck_unref(command->queue);
}
