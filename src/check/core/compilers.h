/* What decides the meaning of a source, beside its own options. */
#ifndef CK_COMPILERS_H
#define CK_COMPILERS_H

#include "check/core/support/key.h"
#include "layer/calls.h"

#include <stdbool.h>

/* Of the device, its driver, and the options that drivers take from the environment. */
struct ck_key ck_compiler_key(cl_device_id device);

/* Whether those options define macros or name headers, so that a source cannot be read without. */
bool ck_environment_preprocesses(void);

#endif
