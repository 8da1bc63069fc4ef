/* What the hooks for programs share. Neither is called with the lock held. */
#ifndef CK_INTERCEPT_PROGRAMS_H
#define CK_INTERCEPT_PROGRAMS_H

#include "check/intercept/kernels.h"

/* Those of the list, or without one all of the program's. `at` is for ck_free. */
struct ck_devices ck_devices_of(cl_program handle, cl_uint count, const cl_device_id *list);

#endif
