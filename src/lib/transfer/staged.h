#ifndef FY_STAGED_H
#define FY_STAGED_H

#include "lib/transfer/request.h"

/* The staged path. Returns FY_UNAVAILABLE if no ring is to be had, or the driver refuses
 * another context's. */
cl_int fy_staged_run(const struct fy_request *request);

#endif
