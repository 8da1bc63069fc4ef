/* Watching the host's own accesses, as the intercepted calls drive it. Unless a comment says
 * otherwise, the caller holds the lock. */
#ifndef CK_WATCH_H
#define CK_WATCH_H

#include "check/watch/host.h"

/* Once, without the lock. */
void ck_watch_open(void);

bool ck_is_watching(void);
/* The child of a fork has the model of its parent, and none of its commands. */
bool ck_is_forked_child(void);

/* Before the driver of a device is given any of the program's memory. */
void ck_watch_driver(const struct fy_quirks *quirks);

/* Without the lock: reports this thread's frames that returned too early. */
void ck_watch_scopes(uintptr_t live_frame, struct ck_where place);

/* One command, from before the driver sees it until it is in the model. */
struct ck_step {
    struct ck_command *command;
    bool sampled;
    /* The command should really end before ck_watch_end, since the driver may touch the memory. */
    bool wants_end;
    bool may_run_on; /* it may be waiting for the host, so it is not worth a long wait */
    struct ck_snapshot *before[4]; /* of memory that a kernel may write, for its first uses */
    LIST_ENTRY(ck_step) link;
};

/* Lifts what the driver will need, and chooses whether to watch. */
void ck_watch_begin(struct ck_step *step);
/* Whether the driver may be working on `root` for any command but that of `step`. */
bool ck_is_used_elsewhere(const struct ck_memory *root, const struct ck_step *step);
/* Whether a kernel has changed memory that it shares with the host. */
bool ck_watch_sees_progress(const struct ck_step *step);
/* The command is in the model if it was `accepted`. */
void ck_watch_end(struct ck_step *step, bool accepted);
/* Before and after a command that a user event held back is admitted. */
void ck_watch_lift(struct ck_command *command);
void ck_watch_released(const struct ck_command *command);

/* Before a call that may reuse the driver's own memory. */
void ck_watch_return_borrowed(void);
/* For memory that has just been created, or SVM that is withheld from the driver. */
void ck_watch_new_memory(struct ck_memory *root);
void ck_watch_stop(struct ck_memory *root);
/* The host may learn of progress in ways that are not seen until `moment` ends. */
void ck_watch_pause(struct ck_moment moment);

#endif
