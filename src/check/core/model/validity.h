/* For debug builds and the random tests. */
#ifndef CK_VALIDITY_H
#define CK_VALIDITY_H

#include "check/core/lock.h"

/* Asserts what must be true of all of the model between two calls. */
CK_LOCKED void ck_model_check(void);

#endif
