/* Small SVM allocations are kept from the driver for a while after their free. Their addresses are
 * then not reused, so a later use is certainly wrong, and can be watched for. */
#ifndef CK_QUARANTINE_H
#define CK_QUARANTINE_H

#include "check/core/phases.h"

CK_LOCKED void ck_quarantine_unlocking(struct ck_svm_free *call);
/* Frees those of a context, or with NULL all. */
CK_LOCKED void ck_empty_quarantine_unlocking(const struct ck_object *context);

#endif
