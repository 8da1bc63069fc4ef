/* Calls that are wrong whatever their order: bad handles, failures and leaks. */
#ifndef CK_DETECT_CALLS_H
#define CK_DETECT_CALLS_H

#include "check/core/phases.h"

CK_LOCKED void ck_judge_handle(const struct ck_object *object, enum ck_kind kind);
CK_LOCKED void ck_judge_leaks(void);
CK_LOCKED void ck_judge_failure(cl_int status, const char *reason,
                                const struct ck_parameters *given);
/* " for size = 0", or "". */
struct ck_phrase ck_blamed_parameters(cl_int status, const struct ck_parameters *given);

#endif
