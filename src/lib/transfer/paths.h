/* The body of a transfer on each path. These block, and use only the link's side queues: whatever
 * had to come first must have completed. */
#ifndef FY_PATHS_H
#define FY_PATHS_H

#include "lib/transfer/request.h"

/* May return FY_UNAVAILABLE. Counts nothing. */
cl_int fy_path_run(const struct fy_request *request, ferry_path path);

/* The paths that the link lets the tuner weigh against the plain call, as fy_path_bit. */
unsigned fy_paths_of_link(const ferry_link *link);

/* The paths that need the host's help and can serve the request. */
unsigned fy_paths_able(const ferry_link *link, const struct fy_request *request);

#endif
