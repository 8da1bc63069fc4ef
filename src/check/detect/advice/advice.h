/* Notes about speed. Only transfers and the lives of buffers are timed, so a launch pays nothing.
 * A time is the driver's alone, without the checker's own work. */
#ifndef CK_ADVICE_H
#define CK_ADVICE_H

#include "check/core/model/svm.h"
#include "check/core/phases.h"

static inline double ck_ms(double ns)
{
    return ns / (double)FY_NS_PER_MS;
}

/* A transfer comes to the first before the driver sees it, and to the next two afterwards. */
CK_LOCKED void ck_advice_compare_upload(const struct ck_command *command);
CK_LOCKED void ck_advise_on_upload(const struct ck_command *command, uint64_t ns);
CK_LOCKED void ck_advice_count_transfer_unlocking(const struct ck_command *command, uint64_t ns);

/* At exit, when the totals are known. */
CK_LOCKED void ck_advise_on_paths(void);
CK_LOCKED void ck_advise_on_churn(void);

CK_LOCKED void ck_advice_count_creation(struct ck_memory *memory,
                                        struct ck_memory_request *request);
CK_LOCKED void ck_advice_count_release(const struct ck_memory *memory, uint64_t ns);

#endif
