/* Contexts, queues, events, and the record of where a command came from. */
#ifndef CK_QUEUES_H
#define CK_QUEUES_H

#include "base/quirks.h"
#include "check/core/model/objects.h"
#include "check/core/model/order.h"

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
    struct ck_queue_order order;
    struct ck_queue_order
        replay_order; /* for the commands of a command buffer, while it is submitted */
    const void *device;
    struct fy_quirks quirks;
    bool system_svm;
    uint64_t enqueued, flushed; /* counts of commands */
    unsigned unplaced; /* non-blocking calls under way, whose commands have no moment yet */
};

struct ck_event {
    struct ck_object object;
    struct ck_clock clock;
    struct ck_origin origin;
    struct ck_queue *queue; /* NULL for a user event */
    bool is_user_event;     /* whose clock has only its own gate */
    uint64_t sequence;      /* of its command on the queue */
    bool failed;
    uintptr_t host_sides[2]; /* where the host's sides of its command begin */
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

static inline void ck_queue_flush(struct ck_queue *queue)
{
    queue->flushed = queue->enqueued;
}

#endif
