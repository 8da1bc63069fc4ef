#include "check/detect/host/quarantine.h"
#include "check/detect/host/watch/commands.h"
#include "check/detect/host/watch/placement.h"

#include <assert.h>

/* Of a call that creates an object from host memory. */
struct host_pointer {
    struct ck_state state;
    uint64_t scope;
    bool undisturbed;
};

static const struct ck_state_class host_pointer_class = {sizeof(struct host_pointer)};

CK_LOCKED static void note_blind_spot(enum ck_blind_spot spot, const char *cause)
{
    (void)cause;
    if (spot == CK_BLIND_TO_ORDER)
        ck_pause_watching((struct ck_moment){0});
}

static void call_began(uintptr_t frame)
{
    if (ck_thread_has_scopes())
        ck_watch_scopes(frame, ck_here());
}

CK_LOCKED static void object_releasing_unlocking(struct ck_object *object)
{
    struct ck_memory *memory = (struct ck_memory *)object;
    if (object->class->kind == CK_KIND_CONTEXT)
        ck_empty_quarantine_unlocking(object);
    else if (object->class->kind == CK_KIND_MEMORY && object->references == 1 &&
             memory->root == memory)
        ck_stop_watching(memory);
}

/* `scope` is NULL where the pointer is not used after the call. */
CK_LOCKED static struct ck_host_object examine_unlocking(struct fy_span span,
                                                         enum ck_rule too_small, uint64_t *scope)
{
    if (ck_judge_handle_as_pointer(span.begin))
        return (struct ck_host_object){CK_HOST_UNKNOWN};
    ck_unlock();
    struct ck_host_object object = ck_host_object_at(span);
    uint64_t number = scope && ck_is_watching() ? ck_scope_of(span) : 0;
    ck_lock();
    if (scope)
        *scope = number;
    ck_judge_host_size(too_small, span, &object, ck_here());
    return object;
}

static struct fy_span addresses_of(const struct ck_memory_request *request)
{
    return (struct fy_span){(uintptr_t)request->host, (uintptr_t)request->host + request->size};
}

CK_LOCKED static void memory_requested_unlocking(struct ck_memory_request *request)
{
    struct fy_span span = addresses_of(request);
    bool uses = request->flags & CL_MEM_USE_HOST_PTR;
    if (request->host && (uses || (request->flags & CL_MEM_COPY_HOST_PTR)) && !request->is_opaque &&
        !fy_span_is_empty(span)) {
        struct host_pointer *pointer = ck_state_of(&request->states, &host_pointer_class);
        examine_unlocking(span, CK_HOSTPTR_TOO_SMALL, uses ? &pointer->scope : NULL);
        if (uses)
            ck_judge_alignment(CK_HOSTPTR_MISALIGNED, span.begin, request->image.alignment,
                               ck_here());
        pointer->undisturbed = ck_tripwires_clear_span(span);
    }
    ck_return_borrowed();
}

CK_LOCKED static void memory_created(struct ck_memory *memory, struct ck_memory_request *request)
{
    if (!request) {
        ck_lose_former_mappings(ck_span_of(&memory->svm->range));
        ck_watch_new_memory(memory);
        return;
    }
    const struct host_pointer *pointer = ck_state_of(&request->states, &host_pointer_class);
    struct fy_span span = addresses_of(request);
    if ((request->flags & CL_MEM_COPY_HOST_PTR) && memory->view.type == CK_BUFFER &&
        !ck_svm_at(span.begin))
        ck_judge_touch(&(struct ck_touch){ck_region_of(span), false, pointer->undisturbed,
                                          ck_here(), .by_opencl = true});
    if (memory->wrapper == memory) {
        ck_host_buffer_create(memory, span)->scope = pointer->scope;
        if (memory->root == memory)
            ck_watch_new_memory(memory);
    } else if (!request->host && memory->view.type == CK_IMAGE && memory->host) {
        ck_judge_alignment(CK_HOSTPTR_MISALIGNED, memory->host + memory->view.extent.begin,
                           memory->image.alignment, ck_here());
    }
}

CK_LOCKED static void memory_deleted(struct ck_memory *memory)
{
    if (memory->wrapper == memory)
        ck_host_buffer_deleted(ck_host_buffer_of(memory));
}

CK_LOCKED static void svm_freeing(const struct ck_svm_free *call)
{
    if (call->svm)
        ck_clear_root_tripwires(call->svm->memory);
    /* A store that a transfer's snapshot showed only later would seem to follow the free. */
    if (call->svm && call->when == CK_FREES_NOW)
        ck_tripwires_clear_span(ck_span_of(&call->svm->range));
}

CK_LOCKED static void svm_exhausted_unlocking(void)
{
    ck_empty_quarantine_unlocking(NULL);
}

/* False for a command on memory that the host has never been able to reach, as most launches are.
 */
static bool concerns_host(const struct ck_command *command)
{
    for (unsigned i = 0; i < command->use_count; i++) {
        const struct ck_memory *root = command->uses[i].memory->root;
        if (root->host || (root->object.states && ck_exposed_find(root)))
            return true;
    }
    return command->host_count || command->mapping || command->origin.action == CK_ACTION_MAP;
}

CK_LOCKED static void command_described(struct ck_command *command)
{
    if (command->host_count && command->host[0].alignment)
        ck_judge_alignment(CK_IMAGE_PTR_MISALIGNED, command->host[0].bytes.offset,
                           command->host[0].alignment, ck_here());
    /* Other detectors read the memory of the first two now, and the last will lose its uses. */
    if ((command->kernel || command->mapping || command->is_refused) && concerns_host(command) &&
        ck_is_watching())
        ck_lift_tripwires(command);
}

CK_LOCKED static void examine_side_unlocking(struct ck_command *command, unsigned index)
{
    struct ck_host_side *side = &command->host[index];
    struct fy_span hull = ck_hull(&side->bytes);
    if (side->is_a_use || ck_meets_mapping((struct fy_span){hull.begin, hull.begin + 1}))
        return;
    uint64_t *scope = command->blocking ? NULL : &ck_host_command_of(command)->sides[index].scope;
    struct ck_host_object object = examine_unlocking(hull, CK_TRANSFER_PTR_TOO_SMALL, scope);
    /* What lies beyond is not the transfer's, and would only give further findings. */
    if (object.storage && hull.end > object.end && object.end > hull.begin)
        side->bytes =
            fy_region_linear(hull.begin, fy_min(side->bytes.width, object.end - hull.begin));
}

CK_LOCKED static void before_enqueue_unlocking(struct ck_enqueue *enqueue)
{
    struct ck_command *command = &enqueue->command;
    for (unsigned i = 0; i < command->host_count; i++)
        examine_side_unlocking(command, i);
    if (command->touches_unknown)
        ck_pause_watching((struct ck_moment){0});
    ck_return_borrowed();
    if (!concerns_host(command))
        return;
    for (const struct ck_use *use = command->uses; use < command->uses + command->use_count;
         use++) {
        if (use->is_aimed && use->memory->wrapper)
            ck_host_buffer_of(use->memory)->by_ranges = true;
    }
    if (ck_is_watching())
        ck_watch_before(enqueue);
    ck_judge_host_pointers(command);
}

/* The driver may have the two threads' commands in the other order, so the end of this one does not
 * show that the other has left the host's memory alone. Only that of one after both does. */
CK_LOCKED static void pause_until_after_both(struct ck_queue_order *order)
{
    struct ck_clock after_both = {0};
    ck_queue_order_predecessors(order, true, &after_both);
    ck_pause_watching(ck_queue_order_append(order, false, &after_both));
    ck_clock_free(&after_both);
}

CK_LOCKED static void command_placed(struct ck_command *command)
{
    if (command->host_count && !command->blocking)
        ck_transfers_add(command);
    if (command->mapping && command->mapping->root)
        ck_follow_mapping(command);
    if (command->touches_unknown)
        ck_pause_watching(command->origin.moment);
    if (command->may_be_overtaken && ck_is_watching())
        pause_until_after_both(&command->queue->order);
}

CK_LOCKED static void command_ungated(struct ck_command *command)
{
    if (ck_is_watching())
        ck_lift_tripwires(command);
}

CK_LOCKED static void command_ordered(const struct ck_command *command)
{
    if (!concerns_host(command))
        return;
    if (command->origin.action == CK_ACTION_UNMAP)
        ck_judge_transfers_through(command);
    ck_judge_doubtful_stores(command);
    ck_judge_host_sides(command);
    ck_judge_storage_in_step(command);
}

CK_LOCKED static void command_admitted(struct ck_command *command)
{
    enum ck_action action = command->origin.action;
    for (unsigned i = 0; i < command->use_count; i++) {
        if (command->uses[i].memory->wrapper && action != CK_ACTION_FREE &&
            action != CK_ACTION_OTHER)
            ck_host_buffer_apply(&command->uses[i], &command->origin);
    }
    if (!command->is_parked)
        return;
    for (unsigned i = 0; i < command->host_count; i++) {
        struct ck_transfer *transfer =
            ck_transfer_of(command->origin.moment, command->host[i].bytes.offset);
        if (transfer) {
            transfer->admitted = true;
            transfer->failed = command->failed;
        }
    }
    if (ck_is_watching())
        ck_watch_ungated(command);
}

CK_LOCKED static void after_enqueue_unlocking(struct ck_enqueue *enqueue)
{
    if (enqueue->is_accepted && concerns_host(&enqueue->command) && ck_is_watching()) {
        ck_watch_after_unlocking(enqueue);
        ck_note_readback(&enqueue->command);
    }
}

CK_LOCKED static void argument_given(__attribute__((unused)) const struct ck_kernel *kernel,
                                     __attribute__((unused)) unsigned index,
                                     const struct ck_argument *argument)
{
    if (argument->kind != CK_ARGUMENT_OBJECT && argument->size == sizeof(cl_mem))
        ck_judge_handle_as_pointer((uintptr_t)argument->value);
}

/* Watchpoints are a thread's own, and the callback's thread has none on later transfers. */
CK_LOCKED static void event_called_back(struct ck_event *event)
{
    uintptr_t begin = event->host_sides[0];
    CK_EACH (ck_transfer, transfer, &ck_transfers, begin, begin + 1) {
        if (transfer->stores && transfer->admitted && transfer->is_sampled && !transfer->ended &&
            !ck_clock_has(&event->clock, transfer->origin.moment) && !ck_watching_is_paused())
            ck_tripwire_set(&transfer->tripwires,
                            &(struct ck_tripwire_spec){transfer->bytes, CK_TRIPS_ON_ALL,
                                                       .points = 3, .rank = CK_RANK_URGENT});
    }
}

static void event_failed(const struct ck_event *event)
{
    for (unsigned i = 0; i < FY_COUNT(event->host_sides); i++) {
        struct ck_transfer *transfer = ck_transfer_of(event->origin.moment, event->host_sides[i]);
        if (transfer)
            transfer->failed = true;
    }
}

CK_LOCKED static void check_state(void)
{
    ck_ranges_check(&ck_transfers);
    ck_ranges_check(&ck_host_buffers);
    ck_ranges_check(&ck_former_mappings);
    CK_EACH (ck_transfer, transfer, &ck_transfers, 0, UINTPTR_MAX)
        assert(transfer->ended != transfer->reminder.set);
    CK_EACH (ck_host_buffer, buffer, &ck_host_buffers, 0, UINTPTR_MAX) {
        ck_spans_check(&buffer->stale);
        ck_spans_check(&buffer->perhaps_stale);
        ck_spans_check(&buffer->dirty);
    }
    ck_tripwires_check();
}

const struct ck_detector ck_host_detector = {
    .start = ck_listen,
    .check_state = check_state,
    .driver_met = ck_note_driver,
    .blind_spot_found = note_blind_spot,
    .call_began = call_began,
    .object_releasing_unlocking = object_releasing_unlocking,
    .context_ended = ck_judge_context_end,
    .argument_given = argument_given,
    .memory_requested_unlocking = memory_requested_unlocking,
    .memory_created = memory_created,
    .memory_deleted = memory_deleted,
    .svm_freeing = svm_freeing,
    .svm_freed_unlocking = ck_quarantine_unlocking,
    .svm_exhausted_unlocking = svm_exhausted_unlocking,
    .command_described = command_described,
    .before_enqueue_unlocking = before_enqueue_unlocking,
    .command_placed = command_placed,
    .command_ungated = command_ungated,
    .command_ordered = command_ordered,
    .command_admitted = command_admitted,
    .after_enqueue_unlocking = after_enqueue_unlocking,
    .event_called_back = event_called_back,
    .event_failed = event_failed,
};
