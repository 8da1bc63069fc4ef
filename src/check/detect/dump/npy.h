/* Arguments as files in version 1.0 of NumPy's format. */
#ifndef CK_NPY_H
#define CK_NPY_H

#include "check/core/captures.h"

/* Saves one copy of an argument, or says why it cannot. `number` counts the launches. */
CK_UNLOCKED void ck_save_npy(const struct ck_capture *capture, enum ck_capture_time time,
                             const char *kernel, unsigned number);

#endif
