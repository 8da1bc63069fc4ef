#include "check/model/command.h"

#include "check/model/host_memory.h"
#include "check/model/model.h"

/* Past either, commands behind a user event are not judged. */
enum { MAX_GATED = 1 << 14, MAX_GATED_MOMENTS = 1 << 19 };

struct ck_commands ck_gated_commands = TAILQ_HEAD_INITIALIZER(ck_gated_commands);
static size_t gated_count, gated_moments;

struct ck_use *ck_command_use(struct ck_command *command, struct ck_use use)
{
    enum { STEP = 4 };
    if (command->use_count % STEP == 0)
        command->uses = ck_resize(command->uses, (command->use_count + STEP) * sizeof use);
    ck_hold(use.memory);
    command->uses[command->use_count] = use;
    return &command->uses[command->use_count++];
}

static void add_transfers(const struct ck_command *command)
{
    bool gated = ck_clock_is_gated(&command->clock);
    for (unsigned i = 0; i < command->host_count; i++) {
        struct ck_transfer transfer = {.bytes = command->host[i].bytes,
                                       .stores = command->host[i].stores,
                                       .admitted = !gated,
                                       .origin = command->origin,
                                       .context = command->queue->object.context,
                                       .scope = command->host[i].scope};
        if (command->use_count)
            transfer.object = command->uses[0].view.label;
        ck_transfer_add(&transfer, &command->clock);
    }
}

void ck_command_place_in(struct ck_command *command, struct ck_lane *lane)
{
    /* Again, since another thread may have used the queue meanwhile. */
    ck_lane_predecessors(lane, command->gathers, &command->clock);
    bool is_barrier = command->origin.action == CK_ACTION_BARRIER;
    command->origin.moment = ck_lane_append(lane, is_barrier, &command->clock);
    add_transfers(command);
    for (unsigned kind = CK_USM_HOST; kind < CK_USM_KINDS; kind++) {
        if (command->reaches_all[kind])
            ck_usm_reachers[kind] =
                (struct ck_usm_reacher){command->origin, command->queue->object.context};
    }
}

void ck_command_place(struct ck_command *command)
{
    struct ck_queue *queue = command->queue;
    if (command->blocking) {
        ck_learn(&command->clock, CK_WAITED);
    } else {
        ck_command_place_in(command, &queue->lane);
        queue->enqueued++;
    }
    if (command->origin.action == CK_ACTION_MAP && command->use_count)
        command->mapping =
            ck_mapping_create(command->uses, command->mapped, command->map_flags, &command->origin);
    else if (command->mapping && command->mapping->root)
        ck_mapping_unmap(command->mapping, &command->origin);
}

/* Whether a command in flight may yet write host memory that this one reads. */
static bool is_awaited(const struct fy_region *source)
{
    struct ck_span hull = ck_hull(source);
    CK_EACH (ck_transfer, transfer, &ck_transfers, hull.begin, hull.end) {
        if (transfer->stores)
            return true;
    }
    return false;
}

static void update_links(const struct ck_command *command, const struct ck_use *use)
{
    struct ck_memory *root = use->memory->root;
    struct ck_span hull = ck_hull(&use->bytes);
    const struct fy_region *source = &command->host[0].bytes;
    bool linear = fy_region_is_linear(&use->bytes) && command->origin.action == CK_ACTION_TRANSFER;
    if (command->origin.action == CK_ACTION_LAUNCH)
        ck_links_doubt(root);
    else if (linear && use != command->uses)
        ck_links_copy(root, hull, command->uses[0].memory->root, command->uses[0].bytes.offset);
    else if (linear && command->host_count && !command->host[0].stores &&
             fy_region_is_linear(source) && !is_awaited(source))
        ck_links_scan(root, hull, source->offset);
    else
        ck_links_scan(root, hull, 0);
}

/* The host may write such memory at any time. */
static bool can_be_undefined(const struct ck_memory *root)
{
    return !root->host_buffer && !ck_is_fine_grain(root);
}

static bool copies_undefined(const struct ck_command *command, const struct ck_use *to)
{
    const struct ck_use *from = command->uses;
    return command->origin.action == CK_ACTION_TRANSFER && to != from && from->reads == CK_SURELY &&
           fy_region_is_linear(&to->bytes) && can_be_undefined(to->memory->root) &&
           ck_span_is_empty(ck_spans_find(&from->memory->root->defined, ck_hull(&from->bytes)));
}

static void update_contents(const struct ck_command *command, const struct ck_use *use)
{
    struct ck_memory *root = use->memory->root;
    if (command->discards && can_be_undefined(root)) {
        ck_spans_remove(&root->defined, ck_hull(&use->bytes), CK_ROUND_UP);
        root->discarded = command->origin.place;
    } else if (copies_undefined(command, use)) {
        ck_spans_remove(&root->defined, ck_hull(&use->bytes), CK_ROUND_UP);
    } else {
        ck_spans_add(&root->defined, ck_hull(&use->bytes), CK_ROUND_UP);
    }
    if (ck_svm_allocations.count && command->origin.action != CK_ACTION_UNMAP)
        update_links(command, use);
}

static void admit_transfers(const struct ck_command *command)
{
    for (unsigned i = 0; i < command->host_count; i++) {
        struct ck_transfer *transfer =
            ck_transfer_of(command->origin.moment, command->host[i].bytes.offset);
        if (transfer) {
            transfer->admitted = true;
            transfer->failed = command->failed;
        }
    }
}

void ck_command_admit(struct ck_command *command)
{
    enum ck_action action = command->origin.action;
    if (action == CK_ACTION_MAP && command->mapping)
        command->mapping->map_admitted = true;
    else if (command->mapping)
        command->mapping->unmap_admitted = true;
    if (command->held_back)
        admit_transfers(command);
    for (unsigned i = 0;
         action != CK_ACTION_FREE && action != CK_ACTION_OTHER && i < command->use_count; i++) {
        const struct ck_use *use = &command->uses[i];
        use->memory->root->writes += use->writes != CK_NEVER;
        if (use->writes != CK_NEVER)
            update_contents(command, use);
        if (use->memory->host_buffer)
            ck_host_buffer_apply(use, &command->origin);
        if (!command->blocking && action != CK_ACTION_MAP && action != CK_ACTION_UNMAP)
            ck_memory_record(use, &command->origin, &command->clock);
    }
}

/* In the history it would seem to race with those that were held back before it. */
static void drop(const struct ck_command *command)
{
    ck_history_dropped = ck_blind_spots.commands = true;
    for (unsigned i = 0; i < command->use_count; i++)
        ck_links_doubt(command->uses[i].memory->root);
}

static void count_as_gated(const struct ck_command *command, int change)
{
    gated_count += change;
    gated_moments += change * (ptrdiff_t)command->clock.count;
    command->queue->object.gated += change;
    if (command->kernel)
        command->kernel->object.gated += change;
    for (unsigned i = 0; i < command->use_count; i++) {
        command->uses[i].memory->object.gated += change;
        command->uses[i].memory->root->gated_uses += change;
    }
}

void ck_command_hold_back(struct ck_command *command)
{
    if (gated_count == MAX_GATED || gated_moments > MAX_GATED_MOMENTS) {
        drop(command);
        return;
    }
    /* The program may release its objects before the command is judged. */
    for (unsigned i = 0; i < command->use_count; i++)
        ck_object_add_dependent(&command->uses[i].memory->object);
    struct ck_command *held = ck_copy(command, sizeof *command);
    held->held_back = true;
    TAILQ_INSERT_TAIL(&ck_gated_commands, held, link);
    ck_gate_add_waiter(held->clock.gate, &held->waiter);
    count_as_gated(held, 1);
    *command = (struct ck_command){.origin = held->origin};
}

struct ck_command *ck_command_next_ungated(struct ck_waiter **freed)
{
    if (!*freed)
        return NULL;
    struct ck_command *command = CK_OWNER(*freed, struct ck_command, waiter);
    *freed = (*freed)->next;
    TAILQ_REMOVE(&ck_gated_commands, command, link);
    count_as_gated(command, -1);
    return command;
}

const struct ck_command *ck_gated_user_of(const struct ck_memory *root)
{
    if (!root->gated_uses)
        return NULL;
    const struct ck_command *command;
    TAILQ_FOREACH_REVERSE (command, &ck_gated_commands, ck_commands, link) {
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
        if (command->held_back)
            ck_object_remove_dependent(&command->uses[i].memory->object);
        ck_drop(command->uses[i].memory);
    }
    ck_mapping_drop(command->mapping);
    command->mapping = NULL;
    command->use_count = command->host_count = 0;
}

void ck_command_clear(struct ck_command *command)
{
    ck_command_forget_uses(command);
    ck_free(command->uses);
    ck_clock_free(&command->clock);
    ck_gate_release(command->listed);
    ck_drop(command->kernel);
    ck_drop(command->queue);
}
