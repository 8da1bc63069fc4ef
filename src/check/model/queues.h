/* Contexts, queues, events, and the record of where a command came from. */
#ifndef CK_QUEUES_H
#define CK_QUEUES_H

#include "base/quirks.h"
#include "check/model/objects.h"
#include "check/model/order.h"

enum ck_action {
    CK_ACTION_MARKER,
    CK_ACTION_BARRIER,
    CK_ACTION_TRANSFER, /* reads, writes, copies and fills */
    CK_ACTION_LAUNCH,
    CK_ACTION_MAP,
    CK_ACTION_UNMAP,
    CK_ACTION_MIGRATE,
    CK_ACTION_FREE,
    CK_ACTION_OTHER, /* it has only a place in the order */
};

/* What history keeps of a command. */
struct ck_origin {
    struct ck_moment moment; /* zero for a blocking one, which has ended when it is recorded */
    struct ck_where place;
    const struct ck_stack *recorded; /* into a command buffer, or NULL */
    const char *kernel;
    const void *device;
    unsigned long queue;
    enum ck_action action;
};

struct ck_context {
    struct ck_object object;
    const void *platform;
};

struct ck_queue {
    struct ck_object object;
    struct ck_lane lane;
    struct ck_lane replay_lane; /* for the commands of a command buffer, while it is submitted */
    const void *device;
    struct fy_quirks quirks;
    bool system_svm;
    uint64_t enqueued, flushed; /* counts of commands */
    unsigned unplaced; /* non-blocking calls under way, whose commands have no moment yet */
    /* One whose end a callback or a query has shown, for as long as nothing flushes it. */
    struct ck_origin awaited;
    struct ck_where awaited_by;
    bool awaited_once; /* by a single query, which may have been only a look */
};

struct ck_event {
    struct ck_object object;
    struct ck_clock clock;
    struct ck_origin origin;
    struct ck_queue *queue; /* NULL for a user event */
    bool is_user_event;     /* whose clock has only its own gate */
    uint64_t sequence;      /* of its command on the queue */
    bool failed;
    uintptr_t transfers[2]; /* where the host's sides of its command begin */
    /* Queries of its status while its queue was not flushed. */
    bool judged_unflushed;
    uint32_t polls, polls_in_a_row;
    uint64_t first_poll_ns, poller_calls;
};

extern const struct ck_class ck_queue_class, ck_event_class;

static inline bool ck_event_is_unflushed(const struct ck_event *event)
{
    return event->queue && !event->queue->object.foreign && event->sequence > event->queue->flushed;
}

static inline bool ck_event_is_closed_gate(const struct ck_event *event)
{
    return event->is_user_event && ck_clock_is_gated(&event->clock);
}

void ck_queue_flush(struct ck_queue *queue);

/* A command waits for one that is on another queue, which has not been flushed since. */
struct ck_dependency {
    struct ck_queue *queue;
    struct ck_origin producer, consumer;
    LIST_ENTRY(ck_dependency) link;
};

extern LIST_HEAD(ck_dependencies, ck_dependency) ck_unflushed_dependencies;

/* One is kept for each pair of queues. */
void ck_dependency_add(const struct ck_event *producer, const struct ck_origin *consumer);
/* Gives those that were added for this command its moment. */
void ck_dependencies_place(const struct ck_origin *consumer);
void ck_dependency_remove(struct ck_dependency *dependency);

#endif
