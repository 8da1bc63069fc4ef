/* Lists of owned events, which may be of different contexts. */
#ifndef FY_EVENTS_H
#define FY_EVENTS_H

#include "lib/transfer/waiting.h"

#include <stdbool.h>

/* The caller's wait list. */
struct fy_waits {
    cl_uint count;
    const cl_event *events;
};

#define FY_NO_WAITS ((struct fy_waits){0, NULL})

struct fy_events {
    cl_event *items;
    bool *must_poll; /* for each, as in fy_event_wait */
    cl_uint count, capacity;
};

static inline struct fy_waits fy_events_as_waits(const struct fy_events *events)
{
    return (struct fy_waits){events->count, events->count ? events->items : NULL};
}

/* Makes room for one more, so that nothing can fail between an enqueue and fy_events_push. */
cl_int fy_events_reserve(struct fy_events *events);

/* Takes over the caller's reference. Room is reserved. */
static inline void fy_events_push(struct fy_events *events, cl_event event, bool must_poll)
{
    events->must_poll[events->count] = must_poll;
    events->items[events->count++] = event;
}

/* Adds a new reference. */
cl_int fy_events_retain(const struct fy_driver *cl, struct fy_events *events, cl_event event,
                        bool must_poll);

/* A marker that also follows the queue's barriers on every driver. With an empty list it waits for
 * all earlier commands. */
cl_int fy_enqueue_marker(const struct fy_driver *cl, const struct fy_quirks *quirks,
                         cl_command_queue queue, struct fy_waits waits, cl_event *event);

/* An event for a wait list that must have one, and need wait for nothing. */
cl_int fy_create_complete_event(const struct fy_driver *cl, cl_context context, cl_event *event);

/* Enqueues and flushes a marker for all that is on the queue, and adds its event. */
cl_int fy_events_add_marker(const struct fy_driver *cl, const struct fy_quirks *quirks,
                            struct fy_events *events, cl_command_queue queue);

/* Waits for every event, even after one has failed. */
cl_int fy_events_wait(const struct fy_driver *cl, const struct fy_events *events);

/* Whether fy_events_wait would return at once. */
bool fy_events_ended(const struct fy_driver *cl, const struct fy_events *events);

/* PoCL 3.1 never starts or fails a command whose wait list has already failed. */
cl_int fy_check_unfailed(const struct fy_driver *cl, struct fy_waits waits);

/* Whether the event is a user event that is not yet set. */
bool fy_is_unset_user_event(const struct fy_driver *cl, cl_event event);

/* Leaves an empty list. */
void fy_events_release(const struct fy_driver *cl, struct fy_events *events);

/* Gives the caller's reference to `out`, or releases it if that is NULL. */
void fy_event_hand_over(const struct fy_driver *cl, cl_event event, cl_event *out);

#endif
