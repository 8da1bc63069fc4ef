/* Waits for a command whose queue nothing flushes: by another queue, by polling, or by a callback.
 */
#include "check/detect/order/order.h"

/* A thread's queries with no other call between them are a wait once they are this many, or last
 * this long. */
enum { POLLS_OF_A_LOOP = 16, POLLS_OF_A_SLOW_LOOP = 3, GRACE_MS = 1000 };
#define SLOW_LOOP_NS (200 * FY_NS_PER_MS)

/* A command waits for one on another queue. One is kept for each pair of queues. */
struct dependency {
    struct ck_queue *queue; /* the producer's */
    uint64_t sequence;
    struct ck_origin producer, consumer;
    LIST_ENTRY(dependency) entry;
};

/* Of an event, while its queue was not flushed. */
struct polls {
    struct ck_state state;
    bool is_judged;
    uint32_t in_a_row;
    unsigned poller; /* a thread */
    uint64_t first_ns, poller_calls;
};

/* Of a queue: the last command whose end a callback or a query showed before it was flushed. */
struct awaited {
    struct ck_state state;
    uint64_t sequence;
    struct ck_origin command;
    struct ck_where by;
    bool by_one_query; /* which may have been only a look */
};

static const struct ck_state_class polls_class = {sizeof(struct polls)};
static const struct ck_state_class awaited_class = {sizeof(struct awaited)};
static CK_GUARDED LIST_HEAD(, dependency) dependencies;

CK_LOCKED static void report_missing_flush(const struct dependency *dependency,
                                           struct ck_where wait)
{
    ck_find(
        CK_CROSS_QUEUE_NO_FLUSH, ck_by_order(CK_WARNING),
        "a command on queue #%lu waits for one on queue #%lu, which has not been flushed, so %s "
        "may never return",
        dependency->consumer.queue, dependency->producer.queue, wait.call);
    ck_at_command("waiting", &dependency->consumer);
    ck_at_command("not flushed", &dependency->producer);
    if (wait.stack != dependency->consumer.place.stack)
        ck_at("host waits", wait);
    ck_fix("call clFlush on queue #%lu after @1", dependency->producer.queue);
}

CK_LOCKED static void report_never_flushed(const struct ck_origin *command,
                                           struct ck_where awaited_by)
{
    ck_find(CK_NEVER_FLUSHED, ck_by_order(CK_WARNING),
            "the host awaits %s through %s, but nothing flushed queue #%lu, so it may never start",
            ck_actor(command, NULL).text, awaited_by.call, command->queue);
    ck_at("awaited", awaited_by);
    ck_at_command("enqueued", command);
    ck_fix("call clFlush on queue #%lu after @1", command->queue);
}

/* Gives other threads time to flush it. */
CK_LOCKED static bool is_flushed_soon_unlocking(const struct ck_queue *queue, uint64_t sequence)
{
    static unsigned grace_ms = GRACE_MS;
    unsigned allowed = ck_program_has_threads() ? grace_ms : 0;
    for (unsigned ms = 0; queue->flushed < sequence && ms < allowed; ms++)
        ck_sleep_unlocking(FY_NS_PER_MS);
    /* A program that has been told once is not delayed for long again. */
    if (queue->flushed < sequence)
        grace_ms /= 8;
    return queue->flushed >= sequence;
}

CK_LOCKED static void free_dependency(struct dependency *dependency)
{
    ck_unref(dependency->queue);
    ck_free(dependency);
}

CK_LOCKED static void forget_met(void)
{
    for (struct dependency *at = LIST_FIRST(&dependencies), *next; at; at = next) {
        next = LIST_NEXT(at, entry);
        if (at->queue->flushed >= at->sequence || ck_seen(at->producer.moment, CK_POLLED)) {
            LIST_REMOVE(at, entry);
            free_dependency(at);
        }
    }
}

CK_LOCKED static void add_dependency(const struct ck_event *producer,
                                     const struct ck_origin *consumer)
{
    struct dependency *dependency;
    forget_met();
    LIST_FOREACH (dependency, &dependencies, entry) {
        if (dependency->queue == producer->queue && dependency->consumer.queue == consumer->queue)
            return;
    }
    dependency = CK_NEW(struct dependency);
    *dependency = (struct dependency){ck_ref(producer->queue), producer->sequence, producer->origin,
                                      *consumer};
    LIST_INSERT_HEAD(&dependencies, dependency, entry);
}

CK_LOCKED static bool may_never_start(const struct ck_event *event)
{
    return ck_event_is_unflushed(event) && !ck_seen(event->origin.moment, CK_POLLED);
}

void ck_note_unflushed_waits(const struct ck_enqueue *enqueue)
{
    for (cl_uint i = 0; i < enqueue->wait_count; i++) {
        const struct ck_event *event = ck_object_live(enqueue->waits[i], CK_KIND_EVENT);
        if (event && event->queue != enqueue->command.queue && may_never_start(event))
            add_dependency(event, &enqueue->command.origin);
    }
}

void ck_place_dependencies(struct ck_command *consumer)
{
    struct dependency *dependency;
    LIST_FOREACH (dependency, &dependencies, entry) {
        if (!dependency->consumer.moment.tick && !consumer->origin.recorded &&
            dependency->consumer.queue == consumer->origin.queue)
            dependency->consumer.moment = consumer->origin.moment;
    }
}

CK_LOCKED static struct dependency *take_needed(const struct ck_clock *awaited)
{
    struct dependency *dependency;
    forget_met();
    LIST_FOREACH (dependency, &dependencies, entry) {
        /* A blocking command has no moment, and its wait is the one in question. */
        struct ck_moment needed = dependency->consumer.moment.tick ? dependency->consumer.moment
                                                                   : dependency->producer.moment;
        if (ck_clock_has(awaited, needed)) {
            LIST_REMOVE(dependency, entry);
            break;
        }
    }
    return dependency;
}

void ck_judge_flushes_unlocking(const struct ck_clock *awaited)
{
    for (struct dependency *needed; (needed = take_needed(awaited));) {
        if (!is_flushed_soon_unlocking(needed->queue, needed->sequence))
            report_missing_flush(needed, ck_here());
        free_dependency(needed);
    }
}

CK_LOCKED static void note_awaited(const struct ck_event *event, bool by_one_query)
{
    struct awaited *awaited = ck_state_of(&event->queue->object.states, &awaited_class);
    *awaited =
        (struct awaited){awaited->state, event->sequence, event->origin, ck_here(), by_one_query};
}

void ck_note_poll_unlocking(struct ck_event *event, cl_int status)
{
    if (!may_never_start(event))
        return;
    struct polls *polls = ck_state_of(&event->object.states, &polls_class);
    uint64_t now = fy_now_ns();
    uint64_t calls = ck_this_thread()->calls_but_polls;
    if (polls->is_judged)
        return;
    if (polls->poller != ck_thread.number || polls->poller_calls != calls)
        *polls = (struct polls){polls->state, .poller = ck_thread.number, .first_ns = now,
                                .poller_calls = calls};
    polls->is_judged =
        ++polls->in_a_row >= POLLS_OF_A_LOOP ||
        (polls->in_a_row >= POLLS_OF_A_SLOW_LOOP && now - polls->first_ns >= SLOW_LOOP_NS);
    if (polls->is_judged && !is_flushed_soon_unlocking(event->queue, event->sequence))
        report_never_flushed(&event->origin, ck_here());
    /* A driver that starts it unasked ends a waiting loop within a few turns. */
    if (!polls->is_judged && status == CL_COMPLETE)
        note_awaited(event, polls->in_a_row == 1);
}

void ck_note_callback(struct ck_event *event)
{
    if (ck_event_is_unflushed(event))
        note_awaited(event, false);
}

void ck_judge_last_flush(struct ck_queue *queue, bool at_exit)
{
    const struct awaited *awaited = ck_state_find(queue->object.states, &awaited_class);
    if (awaited && awaited->sequence > queue->flushed && (at_exit || !awaited->by_one_query))
        report_never_flushed(&awaited->command, awaited->by);
}
