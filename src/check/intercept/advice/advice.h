/* Notes about speed. Only transfers and the lives of buffers are timed, so a launch pays nothing.
 * A time is the driver's alone, without the checker's own work. */
#ifndef CK_ADVICE_H
#define CK_ADVICE_H

#include "check/intercept/calls.h"

/* Timing a smaller transfer would say more about the call than about its bytes. */
#define CK_SMALLEST_ADVISED_BYTES (64 * FY_KIB)

static inline bool ck_is_worth_advice(const struct ck_command *command)
{
    return command->host_count == 1 && command->use_count == 1 &&
           fy_region_bytes(&command->host[0].bytes) >= CK_SMALLEST_ADVISED_BYTES;
}

static inline double ck_ms(double ns)
{
    return ns / (double)FY_NS_PER_MS;
}

/* All with the lock. A transfer comes to the first before its memory is watched, and to the next
 * two once it is recorded. */
void ck_advice_compare_upload(const struct ck_command *command);
void ck_advise_on_upload(const struct ck_command *command, uint64_t ns);
/* May give up the lock meanwhile. */
void ck_advice_count_transfer(const struct ck_command *command, uint64_t ns);

/* At exit, when the totals are known. */
void ck_advise_on_paths(void);
void ck_advise_on_churn(void);

/* Goes on top of the hooks for memory and references. */
void ck_hook_churn(cl_icd_dispatch *hooks);

#endif
