#include "check/intercept/enqueue.h"

#include "check/intercept/advice/advice.h"
#include "check/intercept/callbacks.h"
#include "check/intercept/waits.h"

static struct ck_queue *queue_of(cl_command_queue handle)
{
    struct ck_queue *queue = ck_object_live(handle, CK_KIND_QUEUE);
    if (queue)
        return ck_hold(queue);
    /* Taking an unknown queue for an in-order one can only hide a race. */
    bool is_new = handle && !ck_object_find(handle);
    queue = ck_object_create(&ck_queue_class, is_new ? handle : NULL, NULL, (struct ck_where){0});
    queue->object.foreign = queue->lane.in_order = queue->system_svm = true;
    if (is_new)
        ck_watch_driver(&queue->quirks);
    return is_new ? ck_hold(queue) : queue;
}

static void follow(struct ck_enqueue *enqueue, cl_event handle)
{
    struct ck_command *command = &enqueue->command;
    ck_check_handle(handle, CK_KIND_EVENT);
    const struct ck_event *event = ck_object_live(handle, CK_KIND_EVENT);
    if (!event || event->object.foreign) {
        enqueue->follows_unknown = true;
        ck_clock_add_everything(&command->clock);
        return;
    }
    const struct ck_object *context = command->queue->object.context;
    if (context && event->object.context && event->object.context != context) {
        enqueue->refused = true;
        ck_explain_failure(CK_LABEL " belongs to another context than the queue",
                           CK_LABEL_OF(event->object.label));
    }
    ck_clock_join(&command->clock, &event->clock);
    if (ck_event_is_closed_gate(event))
        ck_gate_join(&command->listed, event->clock.gate);
    command->failed |= event->failed;
}

void ck_enqueue_open(struct ck_enqueue *enqueue, enum ck_action action, cl_command_queue queue,
                     bool blocking, CK_WAITS)
{
    if (blocking)
        ck_may_block();
    *enqueue = (struct ck_enqueue){.queue = queue, .waits = waits, .event = event};
    enqueue->wait_count = waits ? wait_count : 0;
    enqueue->refused = !waits != !wait_count;
    struct ck_command *command = enqueue->step.command = &enqueue->command;
    ck_lock();
    command->queue = queue_of(queue);
    enqueue->appended = command->queue->lane.appended;
    command->blocking = blocking;
    command->gathers = !wait_count && (action == CK_ACTION_MARKER || action == CK_ACTION_BARRIER);
    command->origin = (struct ck_origin){.place = ck_here(),
                                         .device = command->queue->device,
                                         .queue = command->queue->object.label.number,
                                         .action = action};
    ck_lane_predecessors(&command->queue->lane, command->gathers, &command->clock);
    for (cl_uint i = 0; waits && i < wait_count; i++)
        follow(enqueue, waits[i]);
    if (event && (uintptr_t)event - (uintptr_t)waits < enqueue->wait_count * sizeof(cl_event))
        ck_judge_event_alias(&command->origin);
}

static void judge_order(const struct ck_command *command)
{
    if (command->failed || command->origin.action == CK_ACTION_OTHER)
        return;
    if (command->origin.action == CK_ACTION_FREE) {
        ck_judge_enqueued_free(command);
        return;
    }
    ck_judge_mapped_uses(command);
    ck_judge_races(command);
    ck_judge_host_sides(command);
    ck_judge_contents(command);
}

static void examine_host_side(struct ck_host_side *side, bool blocking)
{
    struct ck_span hull = ck_hull(&side->bytes);
    if (side->is_a_use || ck_meets_mapping((struct ck_span){hull.begin, hull.begin + 1}))
        return;
    ck_unlock();
    struct ck_host_object object = ck_host_object_at(hull);
    if (!blocking && ck_is_watching())
        side->scope = ck_scope_of(hull);
    ck_lock();
    ck_judge_host_size(CK_TRANSFER_PTR_TOO_SMALL, hull, &object, ck_here());
    /* What lies beyond is not the transfer's, and would only give further findings. */
    if (object.storage && hull.end > object.end && object.end > hull.begin)
        side->bytes =
            fy_region_linear(hull.begin, fy_min(side->bytes.width, object.end - hull.begin));
}

static void note_unflushed_waits(const struct ck_enqueue *enqueue)
{
    for (cl_uint i = 0; i < enqueue->wait_count; i++) {
        const struct ck_event *event = ck_object_live(enqueue->waits[i], CK_KIND_EVENT);
        if (event && event->queue != enqueue->command.queue && ck_event_is_unflushed(event) &&
            !ck_seen(event->origin.moment, CK_POLLED))
            ck_dependency_add(event, &enqueue->command.origin);
    }
}

/* Before OpenCL 2.2 a blocking write promised only that its source is free. Intel's driver still
 * returns from some before it has stored to the host memory behind the object. */
static bool may_return_early(const struct ck_command *command)
{
    const struct ck_use *use = command->uses;
    return command->origin.action == CK_ACTION_TRANSFER && command->use_count && use->writes &&
           use->memory->host_buffer && ck_is_watching();
}

void ck_enqueue_start(struct ck_enqueue *enqueue)
{
    struct ck_command *command = &enqueue->command;
    bool allocates = command->origin.action == CK_ACTION_MAP;
    if (!command->blocking) {
        ck_take_turn(command->queue);
        command->queue->unplaced++;
    }
    if (enqueue->refused) {
        /* In case the driver takes it all the same. */
        for (unsigned i = 0; i < command->use_count; i++)
            ck_spans_add(&command->uses[i].memory->root->defined, command->uses[i].view.extent,
                         CK_ROUND_UP);
        ck_watch_lift(command);
        ck_command_forget_uses(command);
    }
    for (unsigned i = 0; i < command->host_count; i++)
        examine_host_side(&command->host[i], command->blocking);
    for (unsigned i = 0; i < command->use_count; i++)
        allocates |= command->uses[i].memory->root->commands++ == 0;
    bool is_advised = ck_is_worth_advice(command);
    if (is_advised)
        ck_advice_compare_upload(command);
    enqueue->touches_unknown |= enqueue->reveals_progress;
    if (enqueue->touches_unknown)
        ck_watch_pause((struct ck_moment){0});
    ck_watch_begin(&enqueue->step);
    ck_judge_host_pointers(command);
    ck_judge_map_request(command);
    /* Now, since the event may be stored into the wait list. */
    note_unflushed_waits(enqueue);
    if (command->blocking) {
        if (!ck_clock_is_gated(&command->clock))
            judge_order(command);
        ck_queue_flush(command->queue);
        ck_check_flushes(&command->clock);
    }
    enqueue->step.wants_end &= !enqueue->touches_unknown && ck_may_settle(enqueue);
    /* With that quirk, it is our own flush on another thread that could cut the call short. */
    enqueue->confirms_end = command->blocking && (command->queue->quirks.flush_hides_commands ||
                                                  may_return_early(command));
    if (!enqueue->event && !enqueue->by_marker &&
        (enqueue->confirms_end || enqueue->step.wants_end || enqueue->needs_event))
        enqueue->event = &enqueue->own_event;
    ck_unlock();
    if (allocates)
        *ck_this_thread()->runner = CK_DRIVER_ALLOCATING;
    if (is_advised)
        enqueue->called_ns = fy_now_ns();
}

static void record_event(const struct ck_enqueue *enqueue)
{
    const struct ck_command *command = &enqueue->command;
    struct ck_event *event = ck_object_create(&ck_event_class, *enqueue->event,
                                              &command->queue->object, command->origin.place);
    event->origin = command->origin;
    event->failed = command->failed;
    for (unsigned i = 0; i < command->host_count; i++)
        event->transfers[i] = command->host[i].bytes.offset;
    ck_clock_join(&event->clock, &command->clock);
    event->object.foreign = !event->object.parent;
    event->queue = (struct ck_queue *)event->object.parent;
    event->sequence = command->blocking ? 0 : command->queue->enqueued;
}

/* Another thread has used an in-order queue during this call, so the driver may have the two
 * commands in the other order, and the end of this one does not show that the other has left the
 * host's memory alone. Only the end of a command that is enqueued after both does. */
static void pause_for_rival(struct ck_lane *lane)
{
    struct ck_clock after_both = {0};
    ck_lane_predecessors(lane, true, &after_both);
    ck_watch_pause(ck_lane_append(lane, false, &after_both));
    ck_clock_free(&after_both);
}

static void record(struct ck_enqueue *enqueue)
{
    struct ck_command *command = &enqueue->command;
    struct ck_lane *lane = &command->queue->lane;
    bool has_rival = !command->blocking && lane->in_order && lane->appended != enqueue->appended;
    struct ck_clock before = {0};
    if (enqueue->reveals_progress)
        ck_clock_join(&before, &command->clock);
    if (enqueue->expand)
        enqueue->expand(enqueue);
    ck_command_place(command);
    if (enqueue->placed)
        enqueue->placed(enqueue);
    ck_dependencies_place(&command->origin);
    atomic_fetch_add_explicit(&ck_tally->commands, 1, memory_order_relaxed);
    if (enqueue->event && enqueue->event != &enqueue->own_event)
        record_event(enqueue);
    ck_note_talkative(command, enqueue->runs_host_code);
    if (!ck_clock_is_gated(&command->clock)) {
        if (!command->blocking)
            judge_order(command);
        ck_command_admit(command);
    }
    if (enqueue->touches_unknown)
        ck_watch_pause(command->origin.moment);
    if (has_rival && ck_is_watching())
        pause_for_rival(lane);
    ck_learn(&before, CK_WAITED);
    ck_clock_free(&before);
}

cl_int ck_enqueue_finish(struct ck_enqueue *enqueue, cl_int status)
{
    struct ck_command *command = &enqueue->command;
    bool accepted = status == CL_SUCCESS;
    uint64_t driver_ns = enqueue->called_ns ? fy_now_ns() - enqueue->called_ns : 0;
    *ck_this_thread()->runner = CK_DRIVER;
    if (accepted && enqueue->confirms_end && enqueue->event)
        ck_confirm_end(*enqueue->event);
    ck_lock();
    command->queue->unplaced -= !command->blocking;
    if (command->kernel && command->kernel->launching.thread == ck_this_thread()->number)
        command->kernel->launching.thread = 0;
    if (accepted)
        record(enqueue);
    else if (command->blocking && status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        ck_learn(&command->clock, CK_WAITED);
    bool gated = accepted && ck_clock_is_gated(&command->clock);
    if (accepted && (enqueue->step.wants_end || enqueue->needs_event) && !gated)
        ck_note_hastened(&command->clock);
    if (accepted && enqueue->step.wants_end && !gated) {
        ck_unlock();
        bool ended = enqueue->event ? ck_settle(enqueue->queue, *enqueue->event, &enqueue->step)
                                    : ck_settle_queue(enqueue->queue, &enqueue->step);
        ck_lock();
        if (ended)
            ck_learn(&command->clock, CK_ENDED);
    }
    ck_watch_end(&enqueue->step, accepted);
    for (unsigned i = 0;
         accepted && command->origin.action == CK_ACTION_FREE && i < command->use_count; i++)
        ck_svm_free(command->uses[i].memory->svm, command->origin.place);
    if (gated) {
        ck_command_hold_back(command);
    } else if (accepted && driver_ns && ck_is_worth_advice(command)) {
        ck_advise_on_upload(command, driver_ns);
        ck_advice_count_transfer(command, driver_ns);
    }
    ck_command_clear(command);
    ck_unlock();
    if (accepted && enqueue->own_event)
        ck_driver.clReleaseEvent(enqueue->own_event);
    return status;
}

void ck_submit_recorded(struct ck_command *command)
{
    ck_note_talkative(command, false);
    if (ck_clock_is_gated(&command->clock)) {
        ck_command_hold_back(command);
    } else {
        judge_order(command);
        ck_command_admit(command);
    }
    ck_command_clear(command);
}

void ck_admit_ungated(struct ck_waiter *freed, bool failed)
{
    for (struct ck_command *command; (command = ck_command_next_ungated(&freed));) {
        ck_watch_lift(command);
        /* Whether a failure spreads beyond wait lists is up to the driver. */
        if (!failed && ck_command_is_pending(command))
            judge_order(command);
        command->failed |= ck_gate_has_failed(command->listed);
        ck_command_admit(command);
        ck_watch_released(command);
        ck_command_clear(command);
        ck_free(command);
    }
}
