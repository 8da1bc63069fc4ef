/* SVM addresses that are freed, foreign or undeclared, in calls and on their way to a kernel. */
#ifndef CK_DETECT_SVM_H
#define CK_DETECT_SVM_H

#include "check/core/model/svm.h"
#include "check/core/phases.h"

/* allocations.c */
CK_LOCKED void ck_judge_svm_range(const struct ck_command *command, struct fy_span span,
                                  bool must_be_svm);
CK_LOCKED void ck_judge_svm_free(const struct ck_svm_free *call);
CK_LOCKED void ck_judge_enqueued_free(const struct ck_command *command);

/* pointers.c */
CK_LOCKED void ck_judge_svm_pointers(const struct ck_command *launch);

/* stored_pointers.c */

/* An address that the host stored in a root. */
struct ck_stored_pointer {
    size_t offset;
    uintptr_t address;
    bool to_heap;  /* it is from malloc, and not SVM */
    bool doubtful; /* a kernel may have overwritten it */
};

struct ck_stored_pointers {
    struct ck_state state;
    struct ck_stored_pointer *at;
    unsigned count;
};

/* NULL if it never had any. */
struct ck_stored_pointers *ck_pointers_stored_in(const struct ck_memory *root);
/* Replaces those within `span` of a root. `contents` is the host's copy of those bytes, or 0. */
CK_LOCKED void ck_scan_for_pointers(struct ck_memory *root, struct fy_span span,
                                    uintptr_t contents);
/* Follows them through an admitted command. */
CK_LOCKED void ck_move_stored_pointers(struct ck_command *command);

#endif
