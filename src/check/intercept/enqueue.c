#include "check/intercept/enqueue.h"

#include "check/core/callbacks.h"
#include "check/core/model/contents.h"
#include "check/core/model/extensions.h"
#include "check/core/waits.h"

#define FIRST_TURN_PATIENCE_NS FY_NS_PER_S
#define TURN_PAUSE_NS (10 * FY_NS_PER_US)

CK_LOCKED static struct ck_queue *queue_of(cl_command_queue handle)
{
    struct ck_queue *queue = ck_object_live(handle, CK_KIND_QUEUE);
    if (queue)
        return ck_ref(queue);
    /* Taking an unknown queue for an in-order one can only hide a race. */
    bool is_new = handle && !ck_object_find(handle);
    queue = ck_object_create(&ck_queue_class, is_new ? handle : NULL, NULL, (struct ck_where){0});
    queue->object.foreign = queue->order.in_order = queue->system_svm = true;
    if (is_new)
        CK_TELL(driver_met, (&queue->quirks));
    return is_new ? ck_ref(queue) : queue;
}

CK_LOCKED static void follow(struct ck_enqueue *enqueue, cl_event handle)
{
    struct ck_command *command = &enqueue->command;
    ck_check_handle(handle, CK_KIND_EVENT);
    const struct ck_event *event = ck_object_live(handle, CK_KIND_EVENT);
    if (!event || event->object.foreign) {
        enqueue->command.follows_unknown = true;
        ck_clock_add_everything(&command->clock);
        return;
    }
    const struct ck_object *context = command->queue->object.context;
    if (context && event->object.context && event->object.context != context) {
        enqueue->command.is_refused = true;
        ck_explain_failure(CK_LABEL " belongs to another context than the queue",
                           CK_LABEL_OF(event->object.label));
    }
    ck_clock_join(&command->clock, &event->clock);
    if (ck_event_is_closed_gate(event))
        ck_gate_join(&command->listed, event->clock.gate);
    command->failed |= event->failed;
}

void ck_lock_and_open_enqueue(struct ck_enqueue *enqueue, enum ck_action action,
                              cl_command_queue queue, bool blocking, CK_WAITS)
{
    if (blocking)
        ck_may_block();
    *enqueue = (struct ck_enqueue){.queue = queue, .waits = waits, .event = event};
    enqueue->wait_count = waits ? wait_count : 0;
    enqueue->command.is_refused = !waits != !wait_count;
    struct ck_command *command = &enqueue->command;
    ck_lock();
    command->queue = queue_of(queue);
    enqueue->appended = command->queue->order.appended;
    command->blocking = blocking;
    command->gathers = !wait_count && (action == CK_ACTION_MARKER || action == CK_ACTION_BARRIER);
    command->origin = (struct ck_origin){.place = ck_here(),
                                         .device = command->queue->device,
                                         .queue = command->queue->object.label.number,
                                         .action = action};
    ck_queue_order_predecessors(&command->queue->order, command->gathers, &command->clock);
    for (cl_uint i = 0; waits && i < wait_count; i++)
        follow(enqueue, waits[i]);
    command->overwrites_list =
        event && (uintptr_t)event - (uintptr_t)waits < enqueue->wait_count * sizeof(cl_event);
}

/* Calls that overlap may reach the driver in one order and the model in the other. That matters
 * only with a user event, which a command would then seem to wait for although it has run. */
CK_LOCKED static void take_turn_unlocking(const struct ck_queue *queue)
{
    static uint64_t allowed_ns = FIRST_TURN_PATIENCE_NS;
    if (!queue->unplaced || ck_this_thread()->callback)
        return;
    for (uint64_t start = fy_now_ns(); queue->unplaced && ck_some_gate_is_closed();) {
        /* The other call may be stalled by the very event that this thread is to set. */
        if (fy_now_ns() - start > allowed_ns) {
            allowed_ns /= 4;
            return;
        }
        ck_sleep_unlocking(TURN_PAUSE_NS);
    }
}

CK_LOCKED static void tell_order(const struct ck_command *command)
{
    if (!command->failed && command->origin.action != CK_ACTION_OTHER)
        CK_TELL(command_ordered, (command));
}

CK_LOCKED static void admit(struct ck_command *command)
{
    ck_command_admit(command);
    CK_TELL(command_admitted, (command));
}

CK_LOCKED static void refuse(struct ck_command *command)
{
    /* In case the driver takes it all the same. */
    for (unsigned i = 0; i < command->use_count; i++)
        ck_mark_set(command->uses[i].memory->root, command->uses[i].view.extent);
    ck_command_forget_uses(command);
}

void ck_enqueue_start_and_unlock(struct ck_enqueue *enqueue)
{
    struct ck_command *command = &enqueue->command;
    command->touches_unknown |= command->reveals_progress;
    CK_TELL(command_described, (command));
    if (command->is_refused)
        refuse(command);
    if (!command->blocking) {
        take_turn_unlocking(command->queue);
        command->queue->unplaced++;
    }
    bool only_queues = command->kernel;
    bool allocates = command->origin.action == CK_ACTION_MAP;
    for (unsigned i = 0; i < command->use_count; i++) {
        struct ck_memory *root = command->uses[i].memory->root;
        allocates |= root->commands++ == 0;
        only_queues &= root->last_device == command->origin.device;
        root->last_device = command->origin.device;
    }
    if (allocates || only_queues)
        *ck_this_thread()->runner = allocates ? CK_DRIVER_ALLOCATING : CK_DRIVER_QUEUEING;
    LIST_INSERT_HEAD(&ck_enqueues_under_way, enqueue, entry);
    CK_TELL_UNLOCKING(before_enqueue_unlocking, (enqueue));
    if (command->blocking) {
        /* Again, since another thread may have used the queue while the lock was given up. */
        ck_queue_order_predecessors(&command->queue->order, false, &command->clock);
        if (!ck_clock_is_gated(&command->clock))
            tell_order(command);
        ck_queue_flush(command->queue);
        CK_TELL_UNLOCKING(before_wait_unlocking, (&command->clock));
        /* With that quirk, our own flush on another thread could cut the call short. */
        enqueue->wants_event |= command->queue->quirks.flush_hides_commands;
    }
    if (enqueue->wants_event && !enqueue->event && !enqueue->takes_no_event)
        enqueue->event = &enqueue->own_event;
    ck_unlock();
    if (enqueue->wants_time)
        enqueue->driver_ns = fy_now_ns();
}

CK_LOCKED static void record_event(const struct ck_enqueue *enqueue)
{
    const struct ck_command *command = &enqueue->command;
    struct ck_event *event = ck_object_create(&ck_event_class, *enqueue->event,
                                              &command->queue->object, command->origin.place);
    event->origin = command->origin;
    event->failed = command->failed;
    for (unsigned i = 0; i < command->host_count; i++)
        event->host_sides[i] = command->host[i].bytes.offset;
    ck_clock_join(&event->clock, &command->clock);
    event->object.foreign = !event->object.parent;
    event->queue = (struct ck_queue *)event->object.parent;
    event->sequence = command->blocking ? 0 : command->queue->enqueued;
}

CK_LOCKED static void place(struct ck_enqueue *enqueue)
{
    struct ck_command *command = &enqueue->command;
    const struct ck_queue_order *order = &command->queue->order;
    command->may_be_overtaken =
        !command->blocking && order->in_order && order->appended != enqueue->appended;
    if (command->extension && command->extension->submitted)
        ck_replay_command_buffer(command);
    ck_command_place(command);
    if (command->extension)
        ck_extensions_note(command);
    ck_count(&ck_tally->commands);
    if (enqueue->event && enqueue->event != &enqueue->own_event)
        record_event(enqueue);
    if (enqueue->wants_event && !command->blocking)
        ck_note_hastened(&command->clock);
}

CK_LOCKED static void tell_placed(struct ck_command *command)
{
    ck_note_if_awaiting_host(command);
    CK_TELL(command_placed, (command));
    if (ck_clock_is_gated(&command->clock))
        return;
    if (!command->blocking)
        tell_order(command);
    admit(command);
}

CK_LOCKED static void record(struct ck_enqueue *enqueue)
{
    struct ck_command *command = &enqueue->command;
    struct ck_clock before = {0};
    if (command->reveals_progress)
        ck_clock_join(&before, &command->clock);
    place(enqueue);
    tell_placed(command);
    if (command->reveals_progress) {
        ck_learn(&before, CK_WAITED);
        ck_clock_free(&before);
    }
}

cl_int ck_enqueue_finish(struct ck_enqueue *enqueue, cl_int status)
{
    struct ck_command *command = &enqueue->command;
    bool accepted = enqueue->is_accepted = status == CL_SUCCESS;
    if (enqueue->wants_time)
        enqueue->driver_ns = fy_now_ns() - enqueue->driver_ns;
    *ck_this_thread()->runner = CK_DRIVER;
    if (accepted && command->blocking && enqueue->wants_event && enqueue->event)
        ck_confirm_end(*enqueue->event);
    ck_lock();
    CK_TELL_UNLOCKING(enqueue_returned_unlocking, (enqueue));
    command->queue->unplaced -= !command->blocking;
    if (accepted)
        record(enqueue);
    else if (command->blocking && status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        ck_learn(&command->clock, CK_WAITED);
    LIST_REMOVE(enqueue, entry);
    /* One that is gated must be parked before another thread can set the user event. */
    bool is_gated = accepted && ck_clock_is_gated(&command->clock);
    if (is_gated)
        CK_TELL(after_enqueue_unlocking, (enqueue));
    else
        CK_TELL_UNLOCKING(after_enqueue_unlocking, (enqueue));
    bool frees = accepted && command->origin.action == CK_ACTION_FREE;
    for (unsigned i = 0; frees && i < command->use_count; i++)
        ck_svm_free(command->uses[i].memory->svm, command->origin.place);
    if (is_gated)
        ck_command_park(command);
    ck_command_clear(command);
    ck_unlock();
    if (accepted && enqueue->own_event)
        ck_driver.clReleaseEvent(enqueue->own_event);
    return status;
}

void ck_submit_recorded(struct ck_command *command)
{
    tell_placed(command);
    if (ck_clock_is_gated(&command->clock))
        ck_command_park(command);
    ck_command_clear(command);
}

void ck_admit_ungated(struct ck_waiter *freed, bool failed)
{
    for (struct ck_command *command; (command = ck_command_next_ungated(&freed));) {
        CK_TELL(command_ungated, (command));
        /* Whether a failure spreads beyond wait lists is up to the driver. */
        if (!failed && ck_command_is_pending(command))
            tell_order(command);
        command->failed |= ck_gate_has_failed(command->listed);
        admit(command);
        ck_command_clear(command);
        ck_free(command);
    }
}
