/* How a rule writes a finding. It is a draft until the lock is given up. */
#ifndef CK_FINDING_H
#define CK_FINDING_H

#include "check/core/model/memory.h"
#include "check/report/report.h"

#define CK_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Starts a finding, to which the functions below add. */
void ck_find(enum ck_rule rule, enum ck_severity severity, const char *format, ...) CK_PRINTF(3);
CK_LOCKED void ck_at(const char *role, struct ck_where place);
CK_LOCKED void ck_at_command(const char *role, const struct ck_origin *origin);
CK_LOCKED void ck_at_creation(const struct ck_label *label);
CK_LOCKED void ck_at_place(const char *role, const struct ck_stack *stack, const char *format, ...)
    CK_PRINTF(3);
/* These add a line of a kernel, if it is known. It comes last and has no number for the fix. The
 * second takes the access that ck_verb names. */
CK_LOCKED void ck_at_access(const struct ck_kernel_access *access, bool writes);
CK_LOCKED void ck_at_use(const struct ck_use *use);
/* Names a kernel, for suppressions. `name` must outlast the lock, as those of ck_name do. */
CK_LOCKED void ck_of_kernel(const char *name);
/* Makes it stand for that many leaked objects of a type. */
CK_LOCKED void ck_of_leak(const char *noun, uint64_t count);
/* "@0" to "@7" stand for the places, in the order they were added. */
CK_LOCKED void ck_fix(const char *format, ...) CK_PRINTF(1);

#define CK_LABEL "%s #%lu"
#define CK_LABEL_OF(label) (label).noun, (label).number
#define CK_BYTES "bytes %zu-%zu"
#define CK_BYTES_OF(span, base) (span).begin - (base), (span).end - 1 - (base)

/* Short texts for messages, returned by value. */
struct ck_phrase {
    char text[192];
};

/* "kernel blur (argument 1, out)", or "clEnqueueReadBuffer". */
struct ck_phrase ck_actor(const struct ck_origin *origin, const struct ck_use *use);
/* "argument 1 (out) of kernel blur" */
struct ck_phrase ck_argument_text(const char *kernel, unsigned index, const char *name);
/* ", 4096 bytes, CL_MEM_READ_ONLY" */
struct ck_phrase ck_size_and_flags(const struct ck_label *label);
/* "writes", "may read" */
const char *ck_verb(const struct ck_use *use);

static inline enum ck_severity ck_severity_if(bool certain)
{
    return certain ? CK_ERROR : CK_WARNING;
}

/* One step lower if the program can order commands in ways that are not seen. */
CK_LOCKED enum ck_severity ck_by_order(enum ck_severity severity);
/* One step lower if a kernel's argument may have been replaced unseen. */
CK_LOCKED enum ck_severity ck_by_arguments(enum ck_severity severity);
/* One step lower if the program has threads. For a load that an earlier store would have made
 * legal: no copy shows another thread's store of the same values. */
CK_LOCKED enum ck_severity ck_by_threads(enum ck_severity severity);

/* For ck_unlock. */
CK_LOCKED struct ck_draft *ck_take_drafts(void);
CK_UNLOCKED void ck_report_drafts(struct ck_draft *draft);

#endif
