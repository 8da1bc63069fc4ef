/* Waiting for the driver, or for another thread, on the checker's own account. Each wait is
 * bounded. */
#ifndef CK_WAITS_H
#define CK_WAITS_H

#include "check/core/records.h"

/* Whether the command will end without any help from the host. */
CK_LOCKED bool ck_may_await(const struct ck_enqueue *enqueue);
CK_LOCKED bool ck_may_be_awaiting_host(const struct ck_command *command);
/* Remembers a placed command if it is such. */
CK_LOCKED void ck_note_if_awaiting_host(const struct ck_command *command);
CK_LOCKED bool ck_nothing_awaits_host(void);

struct ck_patience {
    bool is_requested; /* the user asked for what the wait is for, so it may be long */
    /* Whether a kernel has begun to talk to the host, and may go on until told to stop; or NULL. */
    bool (*is_talking)(const struct ck_enqueue *enqueue);
};

/* These flush the queue, and return whether the commands have completed. The model learns it. The
 * second is for after the driver's call, in which `wants_event` was set. */
CK_LOCKED bool ck_await_predecessors_unlocking(struct ck_enqueue *enqueue,
                                               struct ck_patience patience);
CK_LOCKED bool ck_await_command_unlocking(struct ck_enqueue *enqueue, struct ck_patience patience);

/* Waits for the command of a blocking call, which may have returned before it. */
CK_UNLOCKED void ck_confirm_end(cl_event event);

/* Two threads that share an object without a lock rarely meet by chance. One that is inside a call
 * has the program's lock, if there is one, so whoever arrives during this pause has none. */
CK_LOCKED void ck_pause_for_rival_unlocking(const bool *has_raced);

#endif
