#ifndef CK_DETECTORS_H
#define CK_DETECTORS_H

#include "check/core/phases.h"

/* Ends with NULL. */
extern const struct ck_detector *const ck_detectors[];

#endif
