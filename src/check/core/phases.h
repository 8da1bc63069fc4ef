/* What a detector can subscribe to. It fills in the phases that it wants, and is named in
 * detect/detectors.c. It learns that a command has ended from a ck_reminder of its own, and keeps
 * what it knows of an object or a command in a ck_state.
 *
 * Each phase runs with the lock unless it says otherwise, and the thread's call is ck_here(). */
#ifndef CK_PHASES_H
#define CK_PHASES_H

#include "check/core/findings.h"
#include "check/core/records.h"
#include "check/core/thread.h"

struct ck_command_buffer;

enum ck_blind_spot { CK_BLIND_TO_ORDER, CK_BLIND_TO_ARGUMENTS };

struct ck_crash {
    const struct ck_stack *stack;
    bool has_address, stores;
    uintptr_t address;
};

struct ck_parameters {
    const char *names; /* "(queue, buffer)" */
    const uintptr_t *values;
};

struct ck_detector {
    /* The process. */
    void (*start)(void); /* without the lock */
    void (*finish)(void);
    void (*check_state)(void); /* now and then in debug builds, to assert its invariants */
    void (*driver_met)(const struct fy_quirks *quirks); /* before it gets any host memory */
    /* In the handler of a fault outside the program's own code, which is about to end it. */
    void (*driver_crashed)(const struct ck_crash *crash);
    void (*blind_spot_found)(enum ck_blind_spot spot, const char *cause);

    /* Any call. */
    void (*call_began)(uintptr_t frame); /* without the lock */
    void (*call_ending)(void);           /* without the lock */
    /* One of another kind, or to which the program has no reference. */
    void (*doubtful_handle_used)(const struct ck_object *object, enum ck_kind expected);
    void (*callback_blocks)(const struct ck_callback *callback);
    /* The reason and the parameters may be NULL. */
    void (*call_failed)(cl_int status, const char *reason, const struct ck_parameters *given);

    /* Objects. A thread "enters" one for a call that no other thread may overlap. */
    void (*object_entered_unlocking)(struct ck_object *object);
    void (*object_left)(struct ck_object *object);
    void (*object_releasing_unlocking)(struct ck_object *object); /* before the model counts it */
    void (*context_ended)(const struct ck_object *context);
    void (*argument_given)(const struct ck_kernel *kernel, unsigned index,
                           const struct ck_argument *argument);

    /* Memory. */
    void (*memory_requested_unlocking)(struct ck_memory_request *request);
    void (*memory_created)(struct ck_memory *memory,
                           struct ck_memory_request *request); /* or NULL */
    void (*memory_released)(const struct ck_memory *memory, uint64_t driver_ns);
    void (*memory_deleted)(struct ck_memory *memory); /* by the driver */
    void (*svm_named)(const struct ck_command *command, struct fy_span span, bool must_be_svm);
    void (*svm_freeing)(const struct ck_svm_free *call);
    void (*svm_freed_unlocking)(struct ck_svm_free *call); /* by clSVMFree, in the model only */
    void (*svm_exhausted_unlocking)(void);                 /* the allocation is tried again */

    /* A command, in this order; but a blocking one is "ordered" before the driver sees it, and one
     * that a user event holds back is "ungated", "ordered" and "admitted" when that is set. */
    void (*command_described)(struct ck_command *command); /* also when it is only recorded */
    void (*before_enqueue_unlocking)(struct ck_enqueue *enqueue);
    void (*enqueue_returned_unlocking)(struct ck_enqueue *enqueue);
    void (*command_placed)(struct ck_command *command); /* it has its moment */
    void (*command_ungated)(struct ck_command *command);
    void (*command_ordered)(const struct ck_command *command);   /* all that it follows is known */
    void (*command_admitted)(struct ck_command *command);        /* the model has its effects */
    void (*after_enqueue_unlocking)(struct ck_enqueue *enqueue); /* keeps the lock if it is gated */

    /* A launch that is recorded. `fixed_in` is NULL unless it will always run as it is now. */
    void (*before_recording_unlocking)(struct ck_enqueue *launch,
                                       struct ck_command_buffer *fixed_in);
    void (*recording_returned_unlocking)(struct ck_enqueue *launch,
                                         struct ck_command_buffer *fixed_in);

    /* Waiting. The model has yet to learn from each. */
    void (*before_wait_unlocking)(const struct ck_clock *awaited);
    void (*event_polled_unlocking)(struct ck_event *event, cl_int status);
    void (*event_called_back)(struct ck_event *event);
    void (*event_failed)(const struct ck_event *event);
};

enum { CK_MAX_DETECTORS = 15 };

/* `detectors` ends with NULL. Each phase reaches them in that order. */
void ck_detectors_start(const struct ck_detector *const *detectors);

/* Row n has the nth subscriber of each phase. */
extern struct ck_detector ck_subscribers[CK_MAX_DETECTORS + 1];

/* NOLINTBEGIN(bugprone-macro-parentheses): `arguments` is a list */
#define CK_TELL_UNLOCKED(phase, arguments)                                                         \
    for (const struct ck_detector *row_ = ck_subscribers; row_->phase; row_++)                     \
    row_->phase arguments
/* NOLINTEND(bugprone-macro-parentheses) */
#define CK_TELL_UNLOCKING(phase, arguments)                                                        \
    do {                                                                                           \
        ck_count_locked_phase(0);                                                                  \
        CK_TELL_UNLOCKED(phase, arguments);                                                        \
    } while (0)
#define CK_TELL(phase, arguments)                                                                  \
    do {                                                                                           \
        ck_count_locked_phase(1);                                                                  \
        CK_TELL_UNLOCKED(phase, arguments);                                                        \
        ck_count_locked_phase(-1);                                                                 \
    } while (0)

CK_LOCKED static inline void ck_count_locked_phase(__attribute__((unused)) int change)
{
#ifndef NDEBUG
    ck_assert_locked();
    ck_lock_must_stay += change;
#endif
}

#endif
