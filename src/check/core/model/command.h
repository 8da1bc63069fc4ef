/* One enqueue call as a record, and what it changes in the model. */
#ifndef CK_COMMAND_H
#define CK_COMMAND_H

#include "check/core/model/kernels.h"
#include "check/core/model/mappings.h"

/* Host memory that a transfer reads or writes. */
struct ck_host_side {
    struct fy_region bytes;
    bool stores;
    bool is_a_use;           /* it is SVM or the object's own storage, and `uses` speaks for it */
    unsigned char alignment; /* that an image's pixels need, or 0 */
};

struct ck_extension_operands {
    struct ck_command_buffer *submitted;
    void *const *semaphores;
    cl_uint semaphore_count;
    bool signals;
};

struct ck_command {
    struct ck_origin origin;
    struct ck_queue *queue;
    struct ck_clock clock;  /* what it follows; and itself, once it is placed */
    struct ck_gate *listed; /* the user events in its wait list */
    bool blocking;
    bool gathers;          /* a marker or barrier with an empty wait list */
    bool failed;           /* a user event in its wait list failed */
    bool is_refused;       /* the driver is going to reject it, so it is not judged */
    bool is_template;      /* it is being recorded into a command buffer */
    bool overwrites_list;  /* its event is stored into its own wait list */
    bool follows_unknown;  /* it waits for an event of unknown origin */
    bool may_be_overtaken; /* another thread used its in-order queue during the call */
    bool reveals_progress; /* the host can tell that it has started, without a call */
    bool touches_unknown;  /* host memory that it does not name */
    bool runs_host_code;
    bool discards; /* a migration that leaves the contents undefined */

    struct ck_use *uses; /* a copy's source comes first */
    unsigned use_count;
    unsigned host_count;
    struct ck_host_side host[2];

    struct ck_kernel *kernel;
    uint64_t launch;      /* its number */
    bool kernel_has_twin; /* so what it does with pointers is seen, if not in every launch */
    bool reaches_all[CK_USM_KINDS];
    cl_map_flags map_flags;
    struct fy_region mapped; /* where a map's bytes came to lie */
    struct ck_mapping *mapping;
    const struct ck_memory *not_mapped;            /* what an unmap names, if it has no mapping */
    const struct ck_extension_operands *extension; /* during the call only; or NULL */
    struct ck_state *states;

    bool is_parked;
    struct ck_waiter waiter;
    TAILQ_ENTRY(ck_command) entry;
};

/* Commands that a user event holds back, in order of their calls. They are judged when the last
 * such event is set, since only then is it known what they follow. */
extern CK_GUARDED TAILQ_HEAD(ck_commands, ck_command) ck_parked_commands;

CK_LOCKED struct ck_use *ck_command_use(struct ck_command *command, struct ck_use use);

/* Adds the uses of a launch. */
CK_LOCKED void ck_command_launch(struct ck_command *command, struct ck_kernel *kernel,
                                 const struct ck_ndrange *range);

/* The driver has accepted it. A blocking one has ended, and gets no moment. */
CK_LOCKED void ck_command_place(struct ck_command *command);
CK_LOCKED void ck_command_place_in(struct ck_command *command, struct ck_queue_order *order);
/* Nothing holds it back, and the rules have seen it. */
CK_LOCKED void ck_command_admit(struct ck_command *command);
/* Moves it to ck_parked_commands, which leaves `command` empty. */
CK_LOCKED void ck_command_park(struct ck_command *command);
/* Takes the first of a list from ck_gate_open out of ck_parked_commands. The caller frees it. */
struct ck_command *ck_command_next_ungated(struct ck_waiter **freed);
/* The last parked command that uses `root`, or NULL. */
const struct ck_command *ck_parked_user_of(const struct ck_memory *root);
/* False even for a gated one once the driver says that it ended, as rusticl 22.3 may. */
CK_LOCKED static inline bool ck_command_is_pending(const struct ck_command *command)
{
    return !ck_seen(command->origin.moment, CK_POLLED);
}
CK_LOCKED void ck_command_forget_uses(struct ck_command *command);
CK_LOCKED void ck_command_clear(struct ck_command *command);

#endif
