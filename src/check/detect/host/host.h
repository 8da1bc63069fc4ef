/* The host's own loads, stores and frees. This is what other detectors may ask of it. */
#ifndef CK_DETECT_HOST_H
#define CK_DETECT_HOST_H

#include "base/span.h"
#include "check/core/lock.h"

/* Whether a non-blocking transfer, or one that stores, has a claim on those bytes. */
CK_LOCKED bool ck_host_is_in_transfer(struct fy_span span);
CK_LOCKED bool ck_host_may_be_filling(struct fy_span span);
/* Whether it is neither SVM, nor mapped, nor the storage of a buffer. */
CK_LOCKED bool ck_host_is_ordinary(uintptr_t address);

#endif
