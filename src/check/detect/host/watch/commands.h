/* Lifting tripwires before a command, and setting them after it. */
#ifndef CK_WATCH_COMMANDS_H
#define CK_WATCH_COMMANDS_H

#include "check/core/phases.h"

/* Takes away those on the memory that the driver will need. */
CK_LOCKED void ck_lift_tripwires(struct ck_command *command);
/* Lifts them, and chooses whether the command is sampled. */
CK_LOCKED void ck_watch_before(struct ck_enqueue *enqueue);
CK_LOCKED void ck_watch_after_unlocking(struct ck_enqueue *enqueue);
/* For a command that a user event held back, once it is admitted. */
CK_LOCKED void ck_watch_ungated(const struct ck_command *command);

#endif
