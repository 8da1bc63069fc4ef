/* What the hooks for kernels share. None of these is called with the lock held. */
#ifndef CK_INTERCEPT_KERNELS_H
#define CK_INTERCEPT_KERNELS_H

#include "check/intercept/enqueue.h"

/* NULL if the program is not known. */
struct ck_signature *ck_signature_of(cl_kernel kernel, cl_program handle);

cl_int ck_set_device_address_argument(cl_int(CL_API_CALL *real)(cl_kernel, cl_uint, cl_ulong),
                                      cl_kernel handle, cl_uint index, cl_ulong address);

#endif
