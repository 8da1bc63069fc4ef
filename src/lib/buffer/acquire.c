/* Acquiring and releasing. A hold is opened first, so that its box and its copy are safe through
 * the steps that unlock the buffer. */
#include "lib/buffer/acquire.h"

#include "lib/buffer/copies.h"
#include "lib/buffer/holds.h"
#include "lib/buffer/move.h"
#include "lib/buffer/outcomes.h"
#include "lib/buffer/residency.h"
#include "lib/transfer/job.h"

static cl_int find_part(const ferry_buffer *buffer, const ferry_link *link,
                        const struct fy_wish *wish, struct fy_part *part)
{
    FY_TRY(fy_check_buffer(buffer));
    if (wish->kind == FY_RANGE)
        return fy_part_of_range(&buffer->shape, buffer->label, wish->access, wish->offset,
                                wish->size, part);
    if (wish->kind == FY_TILE)
        FY_TRY(fy_check_link(link));
    return fy_part_of_box(&buffer->shape, buffer->label, wish->access, wish->box,
                          wish->kind == FY_TILE, part);
}

/* FY_AGAIN if anything was waited for on this thread, since that may have failed, and other threads
 * may have come in. */
static cl_int fetch_for(ferry_buffer *buffer, struct fy_hold *hold, struct fy_fetch *fetch)
{
    if (hold->link)
        FY_TRY(fy_copy_assign(buffer, hold));
    FY_TRY(fy_outcomes_settle(buffer, hold->part.reach, !hold->link));
    FY_TRY(fy_outcomes_report_loss(buffer));
    if (hold->part.access == FERRY_ACCESS_OVERWRITE)
        return CL_SUCCESS;
    fetch->copy = hold->copy;
    fetch->has_unlocked = false;
    FY_TRY(fy_fetch(buffer, fetch));
    return fetch->has_unlocked ? FY_AGAIN : CL_SUCCESS;
}

/* Fetches the box and orders the hold after earlier uses. */
static cl_int prepare(ferry_buffer *buffer, struct fy_hold *hold, struct fy_fetch *fetch)
{
    ferry_link *link = hold->link;
    bool host_has_waited = false;
    cl_int status;
    do {
        status = fetch_for(buffer, hold, fetch);
        if (status != CL_SUCCESS)
            continue;
        struct fy_events first = {0};
        /* The hold keeps new uses of the shared copy off its bytes, but their merged boxes could
         * keep it waiting for ever. */
        struct fy_intent intent = {hold->part.reach, fy_hold_writes(hold)};
        status = host_has_waited
                     ? fy_uses_collect(buffer->cl, &hold->copy->uses, &intent, &first)
                     : fy_collect_uses(buffer, hold->copy, intent.box, intent.writes, link, &first);
        if (status == CL_SUCCESS && link) {
            status = fy_order_after(buffer, &fetch->ordering, link, &first);
        } else if (status == CL_SUCCESS && first.count > 0) {
            fy_wait_unlocking(buffer, &first);
            host_has_waited = true;
            status = FY_AGAIN;
        }
        if (first.items)
            fy_events_release(buffer->cl, &first);
    } while (status == FY_AGAIN);
    hold->ordered_at = buffer->serial + 1;
    return status;
}

/* Whether a use must show when it ends. Otherwise its eviction would wait for the whole queue, and
 * the device would idle while the next copy arrives. */
static bool may_be_evicted(const ferry_link *link)
{
    return atomic_load_explicit(&link->device->has_evicted, memory_order_relaxed);
}

static bool follows_all_uses(const ferry_buffer *buffer, const struct fy_hold *hold)
{
    const struct fy_copy *shared = buffer->shared;
    bool is_host_idle = buffer->host_copy.uses.count == 0;
    if (!hold->link)
        return is_host_idle && (!shared || shared->uses.count == 0);
    return fy_uses_sole_on(&hold->copy->uses, hold->link) && (hold->copy != shared || is_host_idle);
}

/* The usual case, a loop at one place: nothing to learn, fetch, wait for or make stale. */
static bool is_ready(const ferry_buffer *buffer, const struct fy_hold *hold)
{
    const struct fy_coherence *coherence = &buffer->coherence;
    const struct fy_copy *copy = hold->copy;
    if (!follows_all_uses(buffer, hold) || !TAILQ_EMPTY(&coherence->changes) ||
        !fy_box_is_empty(buffer->lost))
        return false;
    fy_sheet_set valid = fy_box_map_throughout(&coherence->valid, &hold->part.reach);
    return fy_hold_writes(hold) ? valid == fy_only(copy->sheet) : valid & fy_only(copy->sheet);
}

static cl_int take_hold(ferry_buffer *buffer, struct fy_hold *hold, cl_event *ready)
{
    if (hold->link)
        FY_TRY(fy_copy_assign(buffer, hold));
    else
        hold->copy = &buffer->host_copy;
    if (!ready && is_ready(buffer, hold)) {
        hold->ordered_at = buffer->serial + 1;
        return CL_SUCCESS;
    }
    struct fy_fetch fetch = {
        hold->copy, hold->part.reach, hold, {hold->link}, .blocking = !hold->link};
    cl_int status = prepare(buffer, hold, &fetch);
    if (status == CL_SUCCESS && ready && !fetch.ordering.last)
        status = fy_enqueue_ready_marker(hold->link, FY_NO_WAITS, &fetch.ordering.last);
    if (status == CL_SUCCESS && fy_hold_writes(hold))
        status = fy_outcomes_expect_write(buffer, hold);
    if (fetch.ordering.last)
        fy_event_hand_over(buffer->cl, fetch.ordering.last, status == CL_SUCCESS ? ready : NULL);
    return status;
}

cl_int fy_acquire(ferry_buffer *buffer, ferry_link *link, const struct fy_wish *wish,
                  ferry_hold *out, cl_event *ready, struct fy_launch_holds *launch)
{
    struct fy_part part;
    FY_TRY(find_part(buffer, link, wish, &part));
    if (!out)
        return FY_FAIL(CL_INVALID_VALUE, "%s: the place for the hold is NULL", buffer->label);
    if (ready && !link)
        return FY_FAIL(CL_INVALID_VALUE, "%s: a host hold is ready at once, and has no event",
                       buffer->label);
    if (link)
        FY_TRY(fy_residency_join(link));

    struct fy_hold *hold = NULL;
    pthread_mutex_lock(&buffer->lock);
    cl_int status = fy_hold_open(buffer, link, &part, launch, &hold);
    if (status == CL_SUCCESS)
        status = take_hold(buffer, hold, ready);
    if (status == CL_SUCCESS) {
        *out = (ferry_hold){link ? NULL : buffer->host + part.host_offset, hold->copy->mem, buffer,
                            hold->id};
        hold->is_granted = true;
        if (launch && (hold->outcome || may_be_evicted(link)))
            launch->want_event = true;
    } else if (hold) {
        fy_hold_close(buffer, hold);
    }
    pthread_mutex_unlock(&buffer->lock);
    return status;
}

cl_int ferry_buffer_acquire(ferry_buffer *buffer, ferry_link *link, ferry_access access,
                            size_t offset, size_t size, ferry_hold *hold, cl_event *ready)
{
    FY_TRY(fy_check_link(link));
    return fy_acquire(buffer, link, &(struct fy_wish){FY_RANGE, access, offset, size}, hold, ready,
                      NULL);
}

cl_int ferry_buffer_acquire_host(ferry_buffer *buffer, ferry_access access, size_t offset,
                                 size_t size, ferry_hold *hold)
{
    return fy_acquire(buffer, NULL, &(struct fy_wish){FY_RANGE, access, offset, size}, hold, NULL,
                      NULL);
}

cl_int ferry_buffer_acquire_box(ferry_buffer *buffer, ferry_link *link, ferry_access access,
                                const ferry_box *box, ferry_hold *hold, cl_event *ready)
{
    return fy_acquire(buffer, link, &(struct fy_wish){FY_BOX, access, .box = box}, hold, ready,
                      NULL);
}

cl_int ferry_buffer_acquire_tile(ferry_buffer *buffer, ferry_link *link, ferry_access access,
                                 const ferry_box *box, ferry_hold *hold, cl_event *ready)
{
    return fy_acquire(buffer, link, &(struct fy_wish){FY_TILE, access, .box = box}, hold, ready,
                      NULL);
}

/* `queue` is that of `done`, or NULL for a user event. */
static void record_use(ferry_buffer *buffer, const struct fy_hold *hold, cl_event done,
                       cl_command_queue queue)
{
    ferry_link *link = hold->link;
    struct fy_use *running = done ? NULL : fy_uses_sole_on(&hold->copy->uses, link);
    if (running) {
        if (!fy_box_holds(running->box, hold->part.reach))
            running->box = fy_boxes_hull(running->box, hold->part.reach);
        running->writes |= fy_hold_writes(hold);
        running->serial = ++buffer->serial;
        return;
    }
    buffer->has_met_user_event |= !queue;
    if (queue != link->queue && queue)
        fy_queue_flush(link->cl, &link->quirks, queue);
    struct fy_use use = {
        .box = hold->part.reach,
        .writes = fy_hold_writes(hold),
        .is_callers = true,
        .event = done,
        .link = queue == link->queue ? link : NULL,
        .orders_queue = link->in_order,
        .must_poll = link->quirks.waiting_locks_queue,
        .serial = ++buffer->serial,
    };
    fy_uses_supersede(buffer->cl, &hold->copy->uses, use, hold->ordered_at);
}

static void end_hold(ferry_buffer *buffer, struct fy_hold *hold, cl_event done,
                     cl_command_queue queue, bool was_used)
{
    if (was_used && hold->link)
        record_use(buffer, hold, done, queue);
    if (hold->outcome && was_used)
        fy_outcomes_attach(buffer, hold->outcome, done,
                           done && hold->link->quirks.waiting_locks_queue);
    else if (hold->outcome)
        fy_outcomes_cancel(buffer, hold->outcome);
    fy_hold_close(buffer, hold);
}

void fy_release(const ferry_hold *held, cl_event done, bool was_used)
{
    pthread_mutex_lock(&held->buffer->lock);
    struct fy_hold *hold = fy_hold_find(held->buffer, held->id);
    end_hold(held->buffer, hold, done, hold->link->queue, was_used);
    pthread_mutex_unlock(&held->buffer->lock);
}

/* Sets `closing` to the link, if its destruction waits for this hold. */
static cl_int check_and_end(ferry_buffer *buffer, uint64_t id, cl_event done, bool was_used,
                            ferry_link **closing)
{
    struct fy_hold *hold = fy_hold_find(buffer, id);
    if (!hold)
        return FY_FAIL(CL_INVALID_VALUE, "%s: the hold is not open; was it released already?",
                       buffer->label);
    ferry_link *link = hold->link;
    if (done && !link)
        return FY_FAIL(CL_INVALID_VALUE,
                       "%s: a host hold ends when it is released, not with an event",
                       buffer->label);
    if (done && fy_event_context(link->cl, done) != link->context)
        return FY_FAIL(CL_INVALID_CONTEXT, "%s: the event is not of the context of %s",
                       buffer->label, link->label);
    cl_command_queue queue = link ? link->queue : NULL;
    if (done)
        FY_TRY(FY_CALL(link->cl, clGetEventInfo, done, CL_EVENT_COMMAND_QUEUE,
                       sizeof(cl_command_queue), &queue, NULL));
    *closing = hold->closes_link ? link : NULL;
    struct fy_uses *uses = &hold->copy->uses;
    end_hold(buffer, hold, done, queue, was_used);
    if (link && !done && may_be_evicted(link))
        fy_uses_mark_end(link->cl, uses, link);
    return CL_SUCCESS;
}

static cl_int lock_and_end(const ferry_hold *hold, cl_event done, bool was_used)
{
    if (!hold || !hold->buffer)
        return FY_FAIL(CL_INVALID_VALUE, "the hold is NULL or was never acquired");
    ferry_link *closing = NULL;
    pthread_mutex_lock(&hold->buffer->lock);
    cl_int status = check_and_end(hold->buffer, hold->id, done, was_used, &closing);
    pthread_mutex_unlock(&hold->buffer->lock);
    if (closing)
        fy_link_destroy_if_last(closing);
    return status;
}

cl_int ferry_buffer_release(const ferry_hold *hold, cl_event done)
{
    return lock_and_end(hold, done, true);
}

cl_int ferry_buffer_cancel(const ferry_hold *hold)
{
    return lock_and_end(hold, NULL, false);
}

static cl_int start_prefetch(ferry_buffer *buffer, struct fy_hold *hold)
{
    hold->copy = hold->link ? NULL : &buffer->host_copy;
    cl_int status;
    do {
        if (hold->link)
            FY_TRY(fy_copy_assign(buffer, hold));
        FY_TRY(fy_outcomes_settle(buffer, hold->part.reach, false));
        status = fy_fetch(buffer, &(struct fy_fetch){hold->copy, hold->part.reach, hold});
    } while (status == FY_AGAIN);
    return status;
}

static cl_int prefetch(ferry_buffer *buffer, ferry_link *link, const struct fy_wish *wish)
{
    struct fy_part part;
    FY_TRY(find_part(buffer, link, wish, &part));
    if (link)
        FY_TRY(fy_residency_join(link));
    struct fy_hold *hold;
    pthread_mutex_lock(&buffer->lock);
    cl_int status = fy_hold_open(buffer, link, &part, NULL, &hold);
    if (status == CL_SUCCESS) {
        status = start_prefetch(buffer, hold);
        fy_hold_close(buffer, hold);
    }
    pthread_mutex_unlock(&buffer->lock);
    return status;
}

cl_int ferry_buffer_prefetch(ferry_buffer *buffer, ferry_link *link, size_t offset, size_t size)
{
    return prefetch(buffer, link, &(struct fy_wish){FY_RANGE, FERRY_ACCESS_READ, offset, size});
}

cl_int ferry_buffer_prefetch_box(ferry_buffer *buffer, ferry_link *link, const ferry_box *box)
{
    return prefetch(buffer, link, &(struct fy_wish){FY_BOX, FERRY_ACCESS_READ, .box = box});
}

cl_int ferry_buffer_prefetch_tile(ferry_buffer *buffer, ferry_link *link, const ferry_box *box)
{
    return prefetch(buffer, link, &(struct fy_wish){FY_TILE, FERRY_ACCESS_READ, .box = box});
}

cl_int ferry_buffer_invalidate(ferry_buffer *buffer, size_t offset, size_t size)
{
    ferry_hold hold;
    FY_TRY(ferry_buffer_acquire_host(buffer, FERRY_ACCESS_OVERWRITE, offset, size, &hold));
    return ferry_buffer_release(&hold, NULL);
}
