/* The body of a copy between buffers of different contexts. Like a path, it blocks and uses only
 * side queues. */
#ifndef FY_RELAY_H
#define FY_RELAY_H

#include "base/region.h"

#include <clferry/link.h>

struct fy_relay_end {
    ferry_link *link;
    cl_mem buffer;
    struct fy_region region;
    bool may_map; /* as in fy_request */
};

/* The two regions have the same width, height and depth. */
cl_int fy_relay_run(const struct fy_relay_end *source, const struct fy_relay_end *destination);

#endif
