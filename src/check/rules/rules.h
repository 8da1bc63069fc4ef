/* The rules, by the occasion on which they are asked. They read the model and write findings. */
#ifndef CK_RULES_H
#define CK_RULES_H

#include "check/model/command.h"
#include "check/model/host_memory.h"
#include "check/rules/finding.h"

/* handles.c. `dying` is the object whose destructor callback the thread is in, or NULL. */
void ck_judge_handle(const void *handle, enum ck_kind kind, bool releases, const void *dying,
                     struct ck_where place);
void ck_judge_exit(void);

/* failures.c. `reason` may be NULL. */
void ck_judge_failure(cl_int status, const char *reason, struct ck_where place);

void ck_judge_failed_allocation(struct ck_where place);

/* extensions.c */
void ck_judge_extension(const char *cause, struct ck_where place);
void ck_judge_argument_extension(const char *cause, struct ck_where place);
void ck_judge_simultaneous_use(const struct ck_label *buffer, const struct ck_origin *submission,
                               const struct ck_origin *earlier);
void ck_judge_recorded_argument(const struct ck_command *command, const struct ck_use *use,
                                struct ck_where place, bool submits);
void ck_judge_finalising_twice(const struct ck_label *buffer, struct ck_where place,
                               struct ck_where other);
void ck_judge_semaphore(const struct ck_label *semaphore, bool signals,
                        const struct ck_origin *command, const struct ck_origin *earlier);

/* Before the driver sees a command: the rules that do not depend on its order. */
/* One step less, if an argument may have been replaced unseen. */
enum ck_severity ck_by_arguments(enum ck_severity severity);
void ck_judge_arguments(const struct ck_command *command, unsigned thread); /* kernels.c */
void ck_judge_host_pointers(const struct ck_command *command);              /* host_pointers.c */
void ck_judge_map_request(const struct ck_command *command);                /* maps.c */

/* Once its order is known. */
void ck_judge_races(const struct ck_command *command);         /* races.c */
void ck_judge_mapped_uses(const struct ck_command *command);   /* maps.c */
void ck_judge_contents(const struct ck_command *command);      /* host_pointers.c */
void ck_judge_host_sides(const struct ck_command *command);    /* host_access.c */
void ck_judge_enqueued_free(const struct ck_command *command); /* svm.c */

/* kernels.c */
void ck_judge_argument_value(const struct ck_kernel *kernel, unsigned index,
                             const struct ck_argument *argument);
void ck_judge_access_flags(const struct ck_command *command);
/* True if another thread is in a call on the kernel that this one may not overlap. */
bool ck_judge_kernel_visit(const struct ck_kernel *kernel, unsigned thread, struct ck_where place,
                           bool launches);

/* maps.c */
void ck_judge_unknown_unmap(const struct ck_memory *memory, const struct ck_origin *unmap);
void ck_judge_mapped_release(const struct ck_memory *memory, struct ck_where place);

/* svm.c. The first returns the live allocation that holds all of `span`, or NULL. */
struct ck_svm *ck_judge_svm_range(const struct ck_command *command, struct ck_span span,
                                  bool must_be_svm);
struct ck_svm *ck_judge_svm_free(uintptr_t address, const struct ck_object *context,
                                 struct ck_where place);
void ck_judge_svm_in_flight(const struct ck_svm *svm, struct ck_where place);
void ck_judge_svm_pointers(const struct ck_command *command);

/* events.c */
void ck_judge_release(const struct ck_object *object, struct ck_where place);
void ck_judge_context_end(const struct ck_object *context, struct ck_where place);
void ck_judge_wait_in_callback(struct ck_where place, struct ck_where registered);
void ck_judge_event_alias(const struct ck_origin *origin);
/* One that a wait for `clock` needs, or NULL. */
struct ck_dependency *ck_needed_flush(const struct ck_clock *clock);
void ck_judge_missing_flush(const struct ck_dependency *dependency, struct ck_where wait);
/* Nothing is going to flush the queue in time for a command that the host has awaited. */
void ck_judge_awaited(struct ck_queue *queue);
void ck_judge_never_flushed(const struct ck_origin *command, struct ck_where awaited_by);

/* What lies behind a host pointer, as far as can be told. */
struct ck_host_object {
    enum { CK_HOST_UNKNOWN, CK_HOST_HEAP, CK_HOST_STACK, CK_HOST_VARIABLE, CK_HOST_PAGES } storage;
    uintptr_t end;   /* it reaches no further */
    bool is_pointer; /* it holds the address of a heap block of just the size that was passed */
};

/* host_pointers.c. `rule` is the one for buffers or the one for transfers. */
void ck_judge_host_size(enum ck_rule rule, struct ck_span span, const struct ck_host_object *object,
                        struct ck_where place);
void ck_judge_alignment(enum ck_rule rule, uintptr_t address, size_t alignment,
                        struct ck_where place);

/* A load or a store of host memory. */
struct ck_touch {
    struct fy_region bytes;
    bool stores;
    bool undisturbed;      /* it was watched, and the host had not stored to it before */
    struct ck_where place; /* `call` is NULL for an instruction */
    struct ck_where since; /* for a store found by comparison: it lay between here and `place` */
    const struct ck_command *command; /* that makes it, or NULL if the host does */
    bool by_opencl;                   /* a command or a call makes it */
    const struct ck_memory *near;     /* whose mappings it lies beside, or NULL */
    struct ck_moment under;           /* a launch that it came before the wait for, if any */
};

/* host_access.c. True if there is no more to learn from watching that memory. */
bool ck_judge_touch(const struct ck_touch *touch);
/* "the host read", "write() read" */
struct ck_phrase ck_toucher(const struct ck_touch *touch);
/* Adds one place, and a second at the end of the finding from ck_at_touch_start. */
void ck_at_touch(const struct ck_touch *touch);
void ck_at_touch_start(const struct ck_touch *touch);

enum ck_verdict { CK_NOT_CONCERNED, CK_ALLOWED, CK_REPORTED };

enum ck_verdict ck_judge_mapped_touch(const struct ck_touch *touch); /* mapped_access.c */
/* For an access to no memory at all: blames a live mapping within `around`. */
void ck_judge_crash(const struct ck_touch *touch, struct ck_span around);
bool ck_judge_svm_touch(const struct ck_touch *touch, bool mapped); /* svm_access.c */

/* lifetimes.c. `how` is "freed" or the like; `scope` is that of a frame that returned, or 0. */
void ck_judge_loss(struct ck_span span, const char *how, uint64_t scope, struct ck_where place);

#endif
