#include "lib/buffer/move.h"

#include "lib/buffer/carry.h"
#include "lib/buffer/holds.h"
#include "lib/buffer/outcomes.h"
#include "lib/buffer/traffic.h"
#include "lib/transfer/route.h"
#include "lib/transfer/scheduler.h"

#include <stdlib.h>

/* A driver may copy ordinary memory inside the call, as NVIDIA 580 does on an idle queue. */
#define LARGEST_DIRECT_BYTES (64 * FY_KIB)

struct move {
    ferry_buffer *buffer;
    struct fy_fetch *fetch;
    struct fy_need need;
    struct fy_copy *from, *to;
    struct fy_carry *carry;
    struct fy_span hull;
    size_t bytes;
    bool blocking;
};

static cl_int list_spans(struct move *move)
{
    const struct fy_coherence *coherence = &move->buffer->coherence;
    struct fy_span span;
    size_t count = 0;
    for (struct fy_span rest = move->need.span;
         fy_coherence_next_needed(coherence, &move->need, &rest, &span);)
        count++;
    move->carry =
        fy_carry_new(move->buffer->cl, (struct fy_carry_end){move->from->link, move->from->mem},
                     (struct fy_carry_end){move->to->link, move->to->mem}, count);
    if (!move->carry)
        return FY_OUT_OF_MEMORY();

    struct fy_span *spans = move->carry->spans;
    struct fy_span rest = move->need.span;
    for (size_t i = 0; i < count; i++) {
        fy_coherence_next_needed(coherence, &move->need, &rest, &spans[i]);
        move->bytes += fy_span_bytes(spans[i]);
    }
    move->hull = (struct fy_span){spans[0].begin, spans[count - 1].end};
    move->carry->host = move->buffer->host;
    move->carry->same_memory = fy_share_memory(move->buffer, move->from, move->to);
    move->carry->is_rescue = move->carry->job.is_awaited = move->need.only_sole;
    return CL_SUCCESS;
}

/* A read or write with a buffer's own pointer may have no other use of it alongside. */
static bool excludes_source(const struct move *move)
{
    return move->from->link && fy_share_memory(move->buffer, move->from, move->to);
}

/* An open hold on one of the move's objects, whose commands may not run beside it. */
static bool is_in_the_way(const struct move *move, const struct fy_hold *hold)
{
    if (hold == move->fetch->hold || !hold->link)
        return false;
    return hold->copy == move->to ||
           (hold->copy == move->from && (excludes_source(move) || fy_hold_writes(hold)));
}

static void record_use(struct move *move, struct fy_copy *copy, struct fy_use use)
{
    use.span = move->hull;
    use.serial = ++move->buffer->serial;
    if (copy->link)
        fy_uses_supersede(move->buffer->cl, &copy->uses, use, use.serial);
    else
        fy_uses_add(move->buffer->cl, &copy->uses, use);
}

static void set_last(const struct fy_driver *cl, struct fy_fetch *fetch, cl_event event)
{
    if (fetch->last)
        cl->clReleaseEvent(fetch->last);
    cl->clRetainEvent(event);
    fetch->last = event;
}

/* The common small upload needs no thread and no user event. */
static bool can_be_direct(const struct move *move, ferry_path *path)
{
    const ferry_link *link = move->fetch->link;
    if (!link || move->from->link || move->carry->span_count > 1)
        return false;
    const struct fy_hold *hold;
    LIST_FOREACH (hold, &move->buffer->holds, entry) {
        if (is_in_the_way(move, hold) && !(hold->link == link && link->in_order))
            return false;
    }
    struct fy_request request = fy_carry_request(move->carry, move->hull);
    *path = fy_route(&request, false);
    return fy_path_is_direct(*path) &&
           (*path != FERRY_PATH_PLAIN || move->bytes <= LARGEST_DIRECT_BYTES);
}

/* Returns FY_UNAVAILABLE if anything but the link's own queue must come first. */
static cl_int start_direct(struct move *move, ferry_path path, struct fy_outcome *outcome)
{
    ferry_buffer *buffer = move->buffer;
    ferry_link *link = move->fetch->link;
    struct fy_events first = {0};
    cl_int status = fy_collect_uses(buffer, move->from, move->hull, false, link, &first);
    if (status == CL_SUCCESS)
        status = fy_collect_uses(buffer, move->to, move->hull, true, link, &first);
    bool must_wait = first.count > 0;
    fy_events_release(buffer->cl, &first);
    if (status != CL_SUCCESS || must_wait)
        return status != CL_SUCCESS ? status : FY_UNAVAILABLE;

    cl_event written;
    struct fy_request request = fy_carry_request(move->carry, move->hull);
    FY_TRY(fy_request_enqueue(&request, link->queue, CL_FALSE, FY_NO_WAITS, &written));
    fy_link_count_transfer(link, path, move->bytes);
    struct fy_use use = {.event = written, .link = link, .holds_queue = link->in_order};
    record_use(move, move->from, use);
    use.writes = true;
    record_use(move, move->to, use);
    fy_outcomes_attach(buffer, outcome, written);
    set_last(buffer->cl, move->fetch, written);
    buffer->cl->clReleaseEvent(written);
    return CL_SUCCESS;
}

/* The heads: earlier uses, and what the holders in the way have enqueued so far. */
static cl_int await_conflicts(struct move *move)
{
    struct fy_job *job = &move->carry->job;
    struct fy_events *first = &job->prerequisites;
    FY_TRY(
        fy_collect_uses(move->buffer, move->from, move->hull, excludes_source(move), NULL, first));
    FY_TRY(fy_collect_uses(move->buffer, move->to, move->hull, true, NULL, first));
    const struct fy_hold *hold;
    LIST_FOREACH (hold, &move->buffer->holds, entry) {
        if (is_in_the_way(move, hold)) {
            FY_TRY(fy_events_add_marker(job->cl, first, hold->link->queue));
            move->blocking |= !hold->link->config.gating;
        }
    }
    return move->blocking ? CL_SUCCESS : fy_scheduler_start();
}

static cl_int pause_holders(struct move *move)
{
    struct fy_job *job = &move->carry->job;
    const struct fy_hold *hold;
    LIST_FOREACH (hold, &move->buffer->holds, entry) {
        cl_event gate;
        if (is_in_the_way(move, hold) && hold->link->config.gating) {
            FY_TRY(fy_job_add_gate(job, hold->link->context, FY_GATE_PAUSE, &gate));
            FY_TRY(fy_job_add_tail(job, hold->link, gate, true, NULL));
        }
    }
    return CL_SUCCESS;
}

static void flag_destination(struct fy_job *job, cl_int status)
{
    if (status != CL_SUCCESS)
        job->links[0]->input_failed = true;
}

static cl_int place_job(struct move *move, struct fy_outcome *outcome)
{
    struct fy_job *job = &move->carry->job;
    cl_event source_free;
    cl_event arrived;
    cl_event tail = NULL;
    FY_TRY(await_conflicts(move));
    /* Each end gets a gate in its own context, where a queue can wait for it. */
    const ferry_link *source = move->from->link ? move->from->link : move->to->link;
    FY_TRY(fy_job_add_gate(job, source->context, FY_GATE_PAUSE, &source_free));
    FY_TRY(fy_job_add_gate(job, job->links[0]->context, FY_GATE_RESULT, &arrived));
    FY_TRY(pause_holders(move));
    ferry_link *waiting = move->blocking ? NULL : move->fetch->link;
    if (waiting) {
        FY_TRY(fy_job_add_tail(job, waiting, arrived, true, &tail));
        set_last(job->cl, move->fetch, tail);
    }
    if (move->to->link && !move->blocking)
        job->ended = flag_destination;

    record_use(move, move->from,
               (struct fy_use){.writes = excludes_source(move), .event = source_free});
    record_use(move, move->to,
               (struct fy_use){.writes = true,
                               .event = arrived,
                               .link = waiting,
                               .holds_queue = true,
                               .flushed = true});
    fy_outcomes_attach(move->buffer, outcome, arrived);
    return CL_SUCCESS;
}

static cl_int run_job(ferry_buffer *buffer, struct fy_job *job, bool blocking)
{
    if (!blocking) {
        fy_scheduler_submit(job);
        return CL_SUCCESS;
    }
    pthread_mutex_unlock(&buffer->lock);
    cl_int status = fy_job_complete_here(job);
    pthread_mutex_lock(&buffer->lock);
    if (status != CL_SUCCESS)
        return FY_FAIL(status, "%s: %s", buffer->label, ferry_last_error());
    return CL_SUCCESS;
}

static cl_int start_move(struct move *move, struct fy_events *moves)
{
    ferry_buffer *buffer = move->buffer;
    struct fy_outcome *outcome = NULL;
    FY_TRY(fy_uses_reserve(&move->from->uses));
    FY_TRY(fy_uses_reserve(&move->to->uses));
    FY_TRY(list_spans(move));
    struct fy_job *job = &move->carry->job;
    cl_int status = fy_outcomes_expect_move(buffer, &move->need, &outcome);

    ferry_path path;
    if (status == CL_SUCCESS)
        status = can_be_direct(move, &path) ? start_direct(move, path, outcome) : FY_UNAVAILABLE;
    bool needs_job = status == FY_UNAVAILABLE;
    if (needs_job) {
        fy_turns_lock();
        status = place_job(move, outcome);
        fy_turns_unlock();
    }
    if (status != CL_SUCCESS || !needs_job)
        fy_job_abandon(job);
    if (status != CL_SUCCESS) {
        if (outcome)
            fy_outcomes_cancel(buffer, outcome);
        return status;
    }
    fy_traffic_count(buffer, move->from, move->to, move->bytes);
    if (moves) {
        buffer->cl->clRetainEvent(outcome->event);
        fy_events_push(moves, outcome->event);
    }
    return needs_job ? run_job(buffer, job, move->blocking) : CL_SUCCESS;
}

/* The same memory, then the same device, then the host. */
static struct fy_copy *cheapest_source(ferry_buffer *buffer, const struct fy_copy *to,
                                       fy_copy_set suppliers)
{
    struct fy_copy *best = NULL;
    for (struct fy_copy *copy; (copy = fy_next_copy(buffer, &suppliers));) {
        if (fy_share_memory(buffer, copy, to))
            return copy;
        bool is_near = fy_same_place(fy_place_of(copy->link), fy_place_of(to->link));
        if (!best || is_near || (best->link && copy->link->device->shares_host_memory))
            best = copy;
    }
    return best;
}

/* Pausing a queue takes a marker and a barrier, and another thread could enqueue between them. */
static struct fy_hold *busy_hold_in_the_way(const struct move *move)
{
    struct fy_hold *hold;
    LIST_FOREACH (hold, &move->buffer->holds, entry) {
        if (hold->is_granted && !hold->stays_open && is_in_the_way(move, hold) &&
            !pthread_equal(hold->thread, pthread_self()))
            break;
    }
    return hold;
}

cl_int fy_fetch(ferry_buffer *buffer, struct fy_fetch *fetch)
{
    struct fy_copy *to = fetch->copy;
    for (fy_copy_set suppliers;
         (suppliers = fy_coherence_suppliers(&buffer->coherence, to->index, fetch->span));) {
        struct fy_copy *from = cheapest_source(buffer, to, suppliers);
        struct move move = {
            .buffer = buffer,
            .fetch = fetch,
            .need = {fetch->span, from->index, to->index},
            .from = from,
            .to = to,
            .blocking = fetch->blocking || (fetch->link && !fetch->link->config.gating),
        };
        struct fy_hold *busy = busy_hold_in_the_way(&move);
        if (busy)
            fy_hold_await(buffer, busy);
        else
            FY_TRY(start_move(&move, NULL));
    }
    return CL_SUCCESS;
}

cl_int fy_rescue(ferry_buffer *buffer, struct fy_copy *copy, struct fy_events *moves)
{
    struct move move = {
        .buffer = buffer,
        .fetch = &(struct fy_fetch){0},
        .need = {buffer->coherence.whole, copy->index, FY_HOST, .only_sole = true},
        .from = copy,
        .to = &buffer->host_copy,
    };
    FY_TRY(fy_events_reserve(moves));
    return start_move(&move, moves);
}

static cl_int do_nothing(struct fy_job *job)
{
    (void)job;
    return CL_SUCCESS;
}

/* A queue cannot wait for another context's event, so a job does it. */
static cl_int bridge(struct fy_fetch *fetch, struct fy_events *events)
{
    ferry_link *link = fetch->link;
    FY_TRY(fy_scheduler_start());
    struct fy_job *job = malloc(sizeof *job);
    if (!job)
        return FY_OUT_OF_MEMORY();
    *job = (struct fy_job){
        .cl = link->cl, .run = do_nothing, .links = {link}, .prerequisites = *events};
    *events = (struct fy_events){0};
    cl_event gate;
    cl_event tail;
    cl_int status = fy_job_add_gate(job, link->context, FY_GATE_PAUSE, &gate);
    if (status == CL_SUCCESS)
        status = fy_job_add_tail(job, link, gate, true, &tail);
    if (status != CL_SUCCESS) {
        fy_job_abandon(job);
        return status;
    }
    set_last(link->cl, fetch, tail);
    fy_scheduler_submit(job);
    return CL_SUCCESS;
}

cl_int fy_hold_back(ferry_buffer *buffer, struct fy_fetch *fetch, struct fy_events *events)
{
    const struct fy_driver *cl = buffer->cl;
    for (cl_uint i = 0; i < events->count; i++) {
        if (fy_event_context(cl, events->items[i]) != fetch->link->context)
            return bridge(fetch, events);
    }
    FY_TRY(fy_check_unfailed(cl, fy_events_as_waits(events)));
    cl_event barrier;
    FY_TRY(fy_enqueue_barrier(fetch->link, fy_events_as_waits(events), &barrier));
    set_last(cl, fetch, barrier);
    cl->clReleaseEvent(barrier);
    return CL_SUCCESS;
}
