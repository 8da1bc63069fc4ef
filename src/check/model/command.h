/* One enqueue call as a record, and what it changes in the model. */
#ifndef CK_COMMAND_H
#define CK_COMMAND_H

#include "check/model/kernels.h"
#include "check/model/mappings.h"

/* Host memory that a transfer reads or writes. */
struct ck_host_side {
    struct fy_region bytes;
    bool stores;
    bool is_a_use;    /* it is SVM or the object's own storage, and `uses` speaks for it */
    bool undisturbed; /* it was watched, and the host had not stored to it */
    uint64_t scope;
};

struct ck_command {
    struct ck_origin origin;
    struct ck_queue *queue;
    struct ck_clock clock; /* what it follows; and itself, once it is placed */
    bool blocking;
    bool gathers;           /* a marker or barrier with an empty wait list */
    bool failed;            /* a user event in its wait list failed */
    struct ck_gate *listed; /* the user events in its wait list */

    struct ck_use *uses; /* a copy's source comes first */
    unsigned use_count;
    struct ck_host_side host[2];
    unsigned host_count;

    struct ck_kernel *kernel;
    bool reaches_all[CK_USM_KINDS];
    uint64_t launch; /* its number */
    cl_map_flags map_flags;
    struct fy_region mapped; /* where a map's bytes came to lie */
    struct ck_mapping *mapping;
    bool discards; /* a migration that leaves the contents undefined */

    bool held_back;
    struct ck_waiter waiter;
    TAILQ_ENTRY(ck_command) link;
};

/* Commands that a user event holds back, in order of their calls. They are judged when the last
 * such event is set, since only then is it known what they follow. */
extern TAILQ_HEAD(ck_commands, ck_command) ck_gated_commands;

struct ck_use *ck_command_use(struct ck_command *command, struct ck_use use);

/* Adds the uses of a launch. */
void ck_command_launch(struct ck_command *command, struct ck_kernel *kernel,
                       const struct ck_ndrange *range);

/* The driver has accepted it. A blocking one has ended, and gets no moment. */
void ck_command_place(struct ck_command *command);
void ck_command_place_in(struct ck_command *command, struct ck_lane *lane);
/* Nothing holds it back, and the rules have seen it. */
void ck_command_admit(struct ck_command *command);
/* Moves it to ck_gated_commands, which leaves `command` empty. */
void ck_command_hold_back(struct ck_command *command);
/* Takes the first of a list from ck_gate_open out of ck_gated_commands. The caller frees it. */
struct ck_command *ck_command_next_ungated(struct ck_waiter **freed);
/* The last held-back command that uses `root`, or NULL. */
const struct ck_command *ck_gated_user_of(const struct ck_memory *root);
/* False even for a gated one once the driver says that it ended, as rusticl 22.3 may. */
static inline bool ck_command_is_pending(const struct ck_command *command)
{
    return !ck_seen(command->origin.moment, CK_POLLED);
}
void ck_command_forget_uses(struct ck_command *command);
void ck_command_clear(struct ck_command *command);

#endif
