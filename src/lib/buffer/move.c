#include "lib/buffer/move.h"

#include "lib/buffer/holds.h"
#include "lib/buffer/outcomes.h"
#include "lib/buffer/sheets.h"
#include "lib/buffer/traffic.h"
#include "lib/transfer/patience.h"
#include "lib/transfer/route.h"
#include "lib/transfer/scheduler.h"
#include "lib/transfer/whole.h"

/* A driver may copy ordinary memory inside the call, as NVIDIA 580 does on an idle queue. */
#define LARGEST_SMALL_BYTES (64 * FY_KIB)

struct move {
    ferry_buffer *buffer;
    struct fy_fetch *fetch;
    struct fy_copy *from, *to;
    struct fy_box box;   /* which both have room for */
    fy_sheet_set unless; /* as in fy_need */
    bool is_rescue;
    bool source_is_unfilled; /* the host's bytes, which a direct move must not take yet */

    struct fy_move_job *job; /* has the boxes, even of a direct move; NULL once it is handed on */
    struct fy_box hull;
    size_t bytes;
    struct fy_outcome *outcome;
};

static struct fy_need need_of(const struct move *move)
{
    return (struct fy_need){move->box, move->from->sheet, move->to->sheet, move->unless};
}

static struct fy_move_end end_at(const struct fy_copy *copy)
{
    return (struct fy_move_end){copy->link, copy->mem, copy->layout};
}

static cl_int make_job(struct move *move, const struct fy_box_map *needed)
{
    size_t count = 0;
    struct fy_run run;
    for (struct fy_box_walk walk = fy_box_walk_start(move->box);
         fy_box_map_next(needed, &walk, &run);)
        count += run.value;
    move->job = fy_move_job_new(move->buffer->cl, end_at(move->from), end_at(move->to), count);
    if (!move->job)
        return FY_OUT_OF_MEMORY();
    struct fy_box *next = move->job->boxes;
    for (struct fy_box_walk walk = fy_box_walk_start(move->box);
         fy_box_map_next(needed, &walk, &run);) {
        if (!run.value)
            continue;
        move->hull = move->bytes ? fy_boxes_hull(move->hull, run.box) : run.box;
        move->bytes += fy_box_bytes(run.box);
        *next++ = run.box;
    }
    move->job->host = move->buffer->host;
    move->job->same_memory = fy_share_memory(move->buffer, move->from, move->to);
    move->job->is_rescue = move->is_rescue;
    return CL_SUCCESS;
}

static cl_int list_boxes(struct move *move)
{
    struct fy_need need = need_of(move);
    struct fy_box_map needed;
    cl_int status = fy_coherence_map_need(&move->buffer->coherence, &need, &needed);
    if (status == CL_SUCCESS)
        status = make_job(move, &needed);
    fy_box_map_finish(&needed);
    return status;
}

/* A read or write with a buffer's own pointer may have no other use of it alongside. */
static bool excludes_source(const struct move *move)
{
    return move->from->link && fy_share_memory(move->buffer, move->from, move->to);
}

/* Adds the uses that the move must come after, if it is on the queue of `link`, which may be NULL.
 */
static cl_int collect_conflicts(const struct move *move, const ferry_link *link,
                                struct fy_events *events)
{
    FY_TRY(
        fy_collect_uses(move->buffer, move->from, move->hull, excludes_source(move), link, events));
    return fy_collect_uses(move->buffer, move->to, move->hull, true, link, events);
}

/* Adds the unfinished uses that fill the source of an upload. A plain write cannot be put behind
 * those, since a driver may take a small source when it is enqueued, as NVIDIA 580 does. */
static cl_int collect_fillers(const struct move *move, struct fy_events *events)
{
    if (move->from->link || move->job->same_memory)
        return CL_SUCCESS;
    cl_int status = fy_collect_uses(move->buffer, move->from, move->hull, false, NULL, events);
    if (fy_events_ended(move->buffer->cl, events))
        fy_events_release(move->buffer->cl, events);
    return status;
}

/* After this the move's uses can be recorded without failing. */
static cl_int expect(struct move *move)
{
    struct fy_need need = need_of(move);
    FY_TRY(fy_uses_reserve(&move->from->uses));
    FY_TRY(fy_uses_reserve(&move->to->uses));
    return fy_outcomes_expect_move(move->buffer, &need, &move->outcome);
}

static void record_use(const struct move *move, struct fy_copy *copy, struct fy_use use)
{
    use.box = move->hull;
    use.writes = copy == move->to || excludes_source(move);
    use.serial = ++move->buffer->serial;
    if (copy->link)
        fy_uses_supersede(move->buffer->cl, &copy->uses, use, use.serial);
    else
        fy_uses_add(move->buffer->cl, &copy->uses, use);
}

static void record_start(struct move *move, cl_event arrived, bool must_poll)
{
    fy_outcomes_attach(move->buffer, move->outcome, arrived, must_poll);
    move->outcome = NULL;
    fy_traffic_count(move->buffer, move->from, move->to, move->bytes);
}

static cl_int name_buffer(const struct move *move, cl_int status)
{
    return status < 0 ? FY_FAIL(status, "%s: %s", move->buffer->label, ferry_last_error()) : status;
}

/* Replaces `last`, the previous box's event or NULL. Each waits for that, and so fails with it. */
static cl_int enqueue_box(const struct move *move, ferry_link *link, struct fy_box box,
                          cl_event *last)
{
    struct fy_waits waits = {*last != NULL, *last ? last : NULL};
    cl_event event;
    FY_TRY(fy_check_unfailed(link->cl, waits));
    if (move->from->link && move->to->link) {
        FY_TRY(fy_move_job_enqueue_copy(move->job, box, link->queue, waits, &event));
    } else if (move->source_is_unfilled) {
        struct fy_request request = fy_move_job_request(move->job, box);
        request.link = link;
        if (fy_whole_submit(&request, FERRY_PATH_PLAIN, waits, &event) != CL_SUCCESS)
            return FY_FAIL(CL_OUT_OF_RESOURCES, "%s: an upload to %s could not be put off",
                           move->buffer->label, link->label);
    } else {
        struct fy_request request = fy_move_job_request(move->job, box);
        request.link = link;
        ferry_path path = fy_route(&request, false);
        FY_TRY(fy_request_enqueue(&request, link->queue, CL_FALSE, waits, &event));
        fy_link_count_transfer(link, fy_path_is_direct(path) ? path : FERRY_PATH_PLAIN,
                               fy_box_bytes(box));
    }
    if (*last)
        link->cl->clReleaseEvent(*last);
    *last = event;
    return CL_SUCCESS;
}

static cl_int await_direct_unlocking(const struct move *move, const ferry_link *link, cl_event last)
{
    move->fetch->has_unlocked = true;
    fy_link_flush(link);
    /* The holder may destroy its link meanwhile. */
    const struct fy_driver *cl = link->cl;
    bool must_poll = link->quirks.waiting_locks_queue;
    pthread_mutex_unlock(&move->buffer->lock);
    cl_int status = fy_event_wait(cl, last, must_poll);
    pthread_mutex_lock(&move->buffer->lock);
    return name_buffer(move, status);
}

/* With `fenced`, barriers keep the move apart from all other commands of the queue. */
static cl_int enqueue_direct(struct move *move, ferry_link *link, bool fenced)
{
    FY_TRY(expect(move));
    cl_event last = NULL;
    cl_int status = fenced ? fy_enqueue_barrier(link, FY_NO_WAITS, NULL) : CL_SUCCESS;
    for (size_t i = 0; i < move->job->box_count && status == CL_SUCCESS; i++)
        status = enqueue_box(move, link, move->job->boxes[i], &last);
    if (fenced && status == CL_SUCCESS)
        status = fy_enqueue_barrier(link, FY_NO_WAITS, NULL);
    if (!last)
        return status;

    struct fy_use use = {.event = last,
                         .link = link,
                         .orders_queue = link->in_order,
                         .must_poll = link->quirks.waiting_locks_queue};
    record_use(move, move->from, use);
    record_use(move, move->to, use);
    if (status == CL_SUCCESS) {
        record_start(move, last, use.must_poll);
        fy_ordering_note(&move->fetch->ordering, link, last);
        if (move->fetch->blocking)
            status = await_direct_unlocking(move, link, last);
    }
    move->buffer->cl->clReleaseEvent(last);
    return status;
}

/* FY_UNAVAILABLE if the fetch's link would need a gate for it, or its source is yet to be filled.
 */
static cl_int start_direct(struct move *move)
{
    struct fy_ordering *ordering = &move->fetch->ordering;
    struct fy_events first = {0};
    cl_int status = collect_fillers(move, &first);
    if (status == CL_SUCCESS)
        status = first.count ? FY_UNAVAILABLE : collect_conflicts(move, ordering->link, &first);
    if (status == CL_SUCCESS)
        status = fy_needs_gate(ordering->link, &first)
                     ? FY_UNAVAILABLE
                     : fy_order_after(move->buffer, ordering, ordering->link, &first);
    fy_events_release(move->buffer->cl, &first);
    FY_TRY(status);
    return enqueue_direct(move, ordering->link, false);
}

/* Waits for the source and returns FY_AGAIN, unless the queue is to go behind a gate. */
static cl_int see_to_source(struct move *move, const ferry_link *link)
{
    struct fy_ordering *ordering = &move->fetch->ordering;
    struct fy_events fillers = {0};
    cl_int status = collect_fillers(move, &fillers);
    if (status == CL_SUCCESS && fillers.count > 0) {
        if (fy_gates_at_once(move->buffer, ordering, link, &fillers))
            move->source_is_unfilled =
                link->context_has_one_device || link->quirks.takes_sources_early;
        else
            status = fy_order_on_host_unlocking(move->buffer, ordering, link, &fillers);
    }
    fy_events_release(move->buffer->cl, &fillers);
    return status;
}

static cl_int start_on_holders_queue(struct move *move, ferry_link *link)
{
    struct fy_ordering *ordering = &move->fetch->ordering;
    struct fy_events first = {0};
    cl_int status = see_to_source(move, link);
    if (status == CL_SUCCESS)
        status = collect_conflicts(move, link, &first);
    if (status == CL_SUCCESS)
        status = fy_order_after(move->buffer, ordering, link, &first);
    fy_events_release(move->buffer->cl, &first);
    if (status == FY_AGAIN && ordering->waited != CL_SUCCESS)
        return name_buffer(move, ordering->waited);
    FY_TRY(status);
    return enqueue_direct(move, link, !link->in_order);
}

static void flag_destination(struct fy_job *job, cl_int status)
{
    if (status != CL_SUCCESS)
        job->links[0]->input_failed = true;
}

static cl_int gate_queue(struct fy_job *job, struct fy_ordering *ordering)
{
    cl_event tail;
    FY_TRY(fy_job_add_barrier(job, ordering->link, job->gates[FY_GATE_RESULT].items[0], &tail));
    fy_ordering_note(ordering, ordering->link, tail);
    job->cl->clReleaseEvent(tail);
    return CL_SUCCESS;
}

/* The job has its prerequisites. Afterwards it must run. */
static cl_int place_job(struct move *move, bool gates)
{
    struct fy_job *job = &move->job->job;
    cl_event source_free;
    cl_event arrived;
    FY_TRY(expect(move));
    /* Each end gets a gate in its own context, where a queue could wait for it. */
    const ferry_link *source = move->from->link ? move->from->link : move->to->link;
    FY_TRY(fy_job_add_gate(job, source->context, FY_GATE_PAUSE, &source_free));
    FY_TRY(fy_job_add_gate(job, job->links[0]->context, FY_GATE_RESULT, &arrived));
    if (gates)
        FY_TRY(gate_queue(job, &move->fetch->ordering));
    record_use(move, move->from, (struct fy_use){.event = source_free});
    record_use(move, move->to,
               (struct fy_use){.event = arrived,
                               .link = gates ? move->fetch->ordering.link : NULL,
                               .orders_queue = true,
                               .flushed = true});
    record_start(move, arrived, false);
    return CL_SUCCESS;
}

static void submit(struct fy_move_job *job)
{
    if (job->to.link)
        job->job.ended = flag_destination;
    fy_scheduler_submit(&job->job);
}

/* The last resort, for a job that is placed already. */
static cl_int gate_late(const struct move *move, struct fy_job *job)
{
    struct fy_ordering *ordering = &move->fetch->ordering;
    ordering->is_stuck = true;
    /* A move to the host is only the first half, and the second will make the queue wait. */
    if (!move->to->link)
        return CL_SUCCESS;
    FY_TRY(gate_queue(job, ordering));
    for (size_t i = 0; i < move->to->uses.count; i++) {
        if (move->to->uses.items[i].event == job->gates[FY_GATE_RESULT].items[0])
            move->to->uses.items[i].link = ordering->link;
    }
    return CL_SUCCESS;
}

/* Does the job inside the call, unless the link's patience runs out first. */
static cl_int see_through_unlocking(const struct move *move, struct fy_move_job *job)
{
    const ferry_link *link = move->fetch->ordering.link;
    cl_int status = CL_SUCCESS;
    move->fetch->has_unlocked = true;
    pthread_mutex_unlock(&move->buffer->lock);
    if (link && fy_job_may_run_in_background(&job->job))
        status = fy_await_or_gate(link->cl, link->config.gating,
                                  fy_events_as_waits(&job->job.prerequisites));
    bool is_done_here = status == CL_SUCCESS || fy_scheduler_start() != CL_SUCCESS;
    if (is_done_here)
        status = fy_job_complete_here(&job->job);
    pthread_mutex_lock(&move->buffer->lock);
    if (status == FY_MUST_GATE)
        status = gate_late(move, &job->job);
    if (!is_done_here)
        submit(job);
    return name_buffer(move, status);
}

static cl_int start_job(struct move *move)
{
    struct fy_fetch *fetch = move->fetch;
    ferry_link *link = fetch->ordering.link;
    struct fy_move_job *job = move->job;
    FY_TRY(collect_conflicts(move, NULL, &job->job.prerequisites));
    bool in_background =
        !fetch->blocking && fy_job_may_run_in_background(&job->job) &&
        (!link || fy_gates_at_once(move->buffer, &fetch->ordering, link, &job->job.prerequisites));
    if (in_background)
        FY_TRY(fy_scheduler_start());
    FY_TRY(place_job(move, in_background && link && job->to.link));
    move->job = NULL;
    if (in_background) {
        submit(job);
        return CL_SUCCESS;
    }
    return see_through_unlocking(move, job);
}

static bool is_at_one_place(const struct move *move)
{
    return fy_at_one_place(move->from->link, move->to->link);
}

/* A copy within a place and the common small upload need no thread and no user event. Only a job
 * refuses a source that is in doubt. */
static bool is_best_direct(const struct move *move)
{
    if (move->from->link)
        return !move->from->link->input_failed;
    if (move->job->box_count > 1)
        return false;
    struct fy_request request = fy_move_job_request(move->job, move->hull);
    ferry_path path = fy_route(&request, false);
    return fy_path_is_direct(path) &&
           (path != FERRY_PATH_PLAIN || move->bytes <= LARGEST_SMALL_BYTES);
}

static bool link_can_do_it(const struct move *move)
{
    if (!move->fetch->ordering.link || !move->to->link)
        return false;
    if (move->from->link)
        return is_at_one_place(move);
    struct fy_request request = fy_move_job_request(move->job, move->hull);
    return !fy_request_host_is_foreign(&request) && !fy_request_goes_by_rows(&request);
}

/* Whether a job could start now. If not, it waits a little once, and returns FY_AGAIN. */
static cl_int ask_if_due_unlocking(const struct move *move, bool *is_due)
{
    struct fy_fetch *fetch = move->fetch;
    struct fy_events first = {0};
    cl_int status = collect_conflicts(move, NULL, &first);
    *is_due = fy_events_ended(move->buffer->cl, &first);
    if (status == CL_SUCCESS && !*is_due && !fetch->has_lingered) {
        fetch->has_lingered = true;
        pthread_mutex_unlock(&move->buffer->lock);
        fy_ends_soon(fetch->ordering.link, fy_events_as_waits(&first), move->bytes);
        pthread_mutex_lock(&move->buffer->lock);
        status = FY_AGAIN;
    }
    fy_events_release(move->buffer->cl, &first);
    return status;
}

static cl_int start_unhindered(struct move *move)
{
    bool is_direct = link_can_do_it(move);
    if (is_direct && !is_best_direct(move)) {
        bool is_due = true;
        if (move->fetch->ordering.link->config.gating != FY_GATING_ALLOWED)
            FY_TRY(ask_if_due_unlocking(move, &is_due));
        is_direct = !is_due;
    }
    cl_int status = is_direct ? start_direct(move) : FY_UNAVAILABLE;
    return status == FY_UNAVAILABLE ? start_job(move) : status;
}

/* Lets go of what a move that was not started has gathered. */
static cl_int conclude(struct move *move, cl_int status)
{
    if (move->job)
        fy_job_abandon(&move->job->job);
    if (move->outcome)
        fy_outcomes_cancel(move->buffer, move->outcome);
    return status;
}

/* The lower, the cheaper. */
static unsigned cost_of_source(const ferry_buffer *buffer, const struct fy_copy *from,
                               const struct fy_copy *to)
{
    if (fy_share_memory(buffer, from, to))
        return 0;
    if (fy_at_one_place(from->link, to->link))
        return 1;
    if (!from->link)
        return 2;
    return from->link->device->shares_host_memory ? 3 : 4;
}

/* From the cheapest copy that has the stale run's first byte, all for which none is cheaper. */
static struct move move_for(ferry_buffer *buffer, struct fy_fetch *fetch,
                            const struct fy_run *stale)
{
    fy_sheet_set others = stale->value;
    struct move move = {buffer, fetch, fy_copy_at(buffer, fy_next_sheet(&others), &stale->box),
                        fetch->copy};
    unsigned least = cost_of_source(buffer, move.from, move.to);
    while (others) {
        struct fy_copy *copy = fy_copy_at(buffer, fy_next_sheet(&others), &stale->box);
        unsigned cost = cost_of_source(buffer, copy, move.to);
        move.from = cost < least ? copy : move.from;
        least = cost < least ? cost : least;
    }
    for (fy_sheet_set rest = buffer->present; rest;) {
        unsigned sheet = fy_next_sheet(&rest);
        if (cost_of_source(buffer, fy_oldest_on(buffer, sheet), move.to) < least)
            move.unless |= fy_only(sheet);
    }
    move.box = fy_box_common(fetch->box, move.from->layout.box);
    return move;
}

static struct fy_holders holders_at(const struct move *move, const struct fy_copy *copy)
{
    return fy_holders_of(move->buffer, copy, move->fetch->hold,
                         copy == move->from && !excludes_source(move));
}

/* One queue cannot move bytes between two places, or keep them from the holders of another queue.
 * Then they go by way of the host, and this move becomes the half that is due. */
static void divert_around_holders(struct move *move)
{
    const struct fy_hold *at_source = holders_at(move, move->from).any;
    const struct fy_hold *at_destination = holders_at(move, move->to).any;
    if (!move->from->link || !move->to->link || !(at_source || at_destination))
        return;
    if (is_at_one_place(move) &&
        (!at_source || !at_destination || at_source->link->queue == at_destination->link->queue))
        return;
    ferry_buffer *buffer = move->buffer;
    fy_sheet_set suppliers = fy_coherence_suppliers(&buffer->coherence, FY_HOST, move->box);
    move->unless = 0;
    if (!(suppliers & fy_only(move->from->sheet))) {
        move->from = &buffer->host_copy;
        return;
    }
    /* Bytes that are valid in the shared copy must not be stored over, even with the same values.
     */
    move->to = &buffer->host_copy;
    if (buffer->shared && suppliers & fy_only(buffer->shared->sheet))
        move->from = buffer->shared;
}

static cl_int start_move(struct move *move)
{
    divert_around_holders(move);
    struct fy_holders at_source = holders_at(move, move->from);
    struct fy_holders holders = at_source.any ? at_source : holders_at(move, move->to);
    struct fy_hold *obstacle = holders.on_several_queues ? holders.any : holders.unordered;
    if (!obstacle)
        obstacle = holders_at(move, move->to).unordered;
    if (obstacle) {
        FY_TRY(fy_hold_await_unlocking(move->buffer, obstacle));
        return FY_AGAIN;
    }
    FY_TRY(list_boxes(move));
    return conclude(move, holders.any ? start_on_holders_queue(move, holders.any->link)
                                      : start_unhindered(move));
}

/* Goes through the box once. Sets `moved` if there was anything to do. */
static cl_int fetch_in_order(ferry_buffer *buffer, struct fy_fetch *fetch, bool *moved)
{
    struct fy_box rest = fetch->box;
    for (struct fy_run stale;
         fy_coherence_first_stale(&buffer->coherence, fetch->copy->sheet, &rest, &stale);) {
        *moved = true;
        if (fy_holders_of(buffer, fetch->copy, fetch->hold, false).on_several_queues)
            return FY_AGAIN;
        struct move move = move_for(buffer, fetch, &stale);
        cl_int status = start_move(&move);
        if (status == FY_AGAIN)
            fetch->has_unlocked = true;
        /* Or the record of changes would grow with every tile that is fetched. */
        if (status == FY_AGAIN || (status == CL_SUCCESS && fetch->blocking))
            status = fy_outcomes_settle(buffer, move.box, false);
        FY_TRY(status);
    }
    return CL_SUCCESS;
}

cl_int fy_fetch(ferry_buffer *buffer, struct fy_fetch *fetch)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    /* A move that fails makes bytes stale again that were passed already. */
    for (bool moved = true; moved;) {
        moved = false;
        FY_TRY(fetch_in_order(buffer, fetch, &moved));
    }
    return CL_SUCCESS;
}

cl_int fy_rescue(ferry_buffer *buffer, struct fy_copy *copy, struct fy_move_job **job)
{
    FY_ASSERT_LOCKED(&buffer->lock);
    struct fy_fetch fetch = {&buffer->host_copy, copy->layout.box};
    struct move move = {
        buffer, &fetch, copy, fetch.copy, fetch.box, ~fy_only(copy->sheet), .is_rescue = true};
    FY_TRY(list_boxes(&move));
    cl_int status = collect_conflicts(&move, NULL, &move.job->job.prerequisites);
    if (status == CL_SUCCESS)
        status = place_job(&move, false);
    if (status == CL_SUCCESS) {
        *job = move.job;
        move.job = NULL;
    }
    return conclude(&move, status);
}
