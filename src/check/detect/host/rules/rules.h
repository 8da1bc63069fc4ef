/* The rules about the host's memory. They read the model and the claims, and write findings. */
#ifndef CK_HOST_RULES_H
#define CK_HOST_RULES_H

#include "check/detect/host/claims.h"
#include "check/detect/host/storage.h"

/* Before the driver sees a command. */
CK_LOCKED void ck_judge_host_pointers(const struct ck_command *command);

/* Once its order is known. */
CK_LOCKED void ck_judge_host_sides(const struct ck_command *command);
CK_LOCKED void ck_judge_storage_in_step(const struct ck_command *command);
CK_LOCKED void ck_judge_doubtful_stores(const struct ck_command *command);
CK_LOCKED void ck_judge_transfers_through(const struct ck_command *unmap);

CK_LOCKED void ck_judge_context_end(const struct ck_object *context);

/* Returns whether the address that the thread's call takes for host memory is a handle. */
CK_LOCKED bool ck_judge_handle_as_pointer(uintptr_t address);
/* `rule` is the one for buffers or the one for transfers. */
CK_LOCKED void ck_judge_host_size(enum ck_rule rule, struct fy_span span,
                                  const struct ck_host_object *object, struct ck_where place);
CK_LOCKED void ck_judge_alignment(enum ck_rule rule, uintptr_t address, size_t alignment,
                                  struct ck_where place);

/* A store that is found by comparison may span gaps of this many unchanged bytes, since stores of
 * whole numbers leave some as they were. */
enum { CK_UNCHANGED_BYTES = 64 };

/* Whether some of `used` was stored to, and does not just lie in such gaps. */
bool ck_store_reaches(struct fy_span stored, const struct fy_region *used);

/* A load or a store of host memory. */
struct ck_touch {
    struct fy_region bytes;
    bool stores;
    bool undisturbed;      /* it was watched, and the host had not stored to it before */
    struct ck_where place; /* `call` is NULL for an instruction */
    struct ck_where since; /* for a store found by comparison: it lay between here and `place` */
    const struct ck_command *command; /* that makes it, or NULL if the host does */
    bool by_opencl;                   /* a command or a call makes it */
    bool is_within;                   /* it was to some of the bytes, as a watchpoint tells */
    bool by_c_library;                /* which mostly just copies */
    const struct ck_memory *near;     /* whose mappings it lies beside, or NULL */
    bool may_store;                   /* it is judged as a load, but cannot be told from a store */
    struct ck_moment under;           /* a launch that it came before the wait for, if any */
};

/* True if there is no more to learn from watching that memory. */
CK_LOCKED bool ck_judge_touch(const struct ck_touch *touch);
/* "the host read", "write() read" */
struct ck_phrase ck_toucher(const struct ck_touch *touch);
/* "the host read bytes 0-3", counted from `base`. */
struct ck_phrase ck_touched(const struct ck_touch *touch, struct fy_span span, uintptr_t base);
/* Adds one place, and a second at the end of the finding from ck_at_touch_start. */
CK_LOCKED void ck_at_touch(const struct ck_touch *touch);
CK_LOCKED void ck_at_touch_start(const struct ck_touch *touch);

enum ck_verdict { CK_NOT_CONCERNED, CK_ALLOWED, CK_REPORTED };

CK_LOCKED enum ck_verdict ck_judge_mapped_touch(const struct ck_touch *touch);
/* For an access to no memory at all: blames a live mapping within `around`. */
CK_LOCKED void ck_judge_crash(const struct ck_touch *touch, struct fy_span around);
CK_LOCKED bool ck_judge_svm_touch(const struct ck_touch *touch, bool mapped);

/* The first is for any command that has been admitted or parked. */
CK_LOCKED void ck_note_readback(const struct ck_command *command);
CK_LOCKED void ck_lose_readback(struct fy_span span);
CK_LOCKED bool ck_judge_readback(const struct ck_touch *touch);

/* `how` is "freed" or the like; `scope` is that of a frame that returned, or 0. */
CK_LOCKED void ck_judge_loss(struct fy_span span, const char *how, uint64_t scope,
                             struct ck_where place);

#endif
