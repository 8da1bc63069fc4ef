/* Which path a request takes. */
#ifndef FY_ROUTE_H
#define FY_ROUTE_H

#include "lib/transfer/request.h"

/* Never blocks. FERRY_PATH_AUTO if the link must be tuned first. */
ferry_path fy_route(const struct fy_request *request, bool blocking);

/* What the driver's own call amounts to with this memory. */
ferry_path fy_route_directly(const struct fy_request *request);

/* Whether the path is just the driver's own call. */
static inline bool fy_path_is_direct(ferry_path path)
{
    return path == FERRY_PATH_PLAIN || path == FERRY_PATH_PINNED || path == FERRY_PATH_ZERO_COPY;
}

/* Whether the tuner's figures speak of such a request, were its memory ordinary. */
bool fy_route_is_tuned(const struct fy_request *request);

/* fy_path_run with what fy_route gave: tunes if need be, falls back to the plain call, and sets
 * the path that was taken. */
cl_int fy_route_try(const struct fy_request *request, ferry_path *path);

/* The same, and counts the transfer. */
cl_int fy_route_run(const struct fy_request *request, ferry_path path);

#endif
