/* The body of a copy between buffers of different contexts. Like a path, it blocks and uses only
 * side queues. */
#ifndef FY_RELAY_H
#define FY_RELAY_H

#include <clferry/link.h>
#include <stdbool.h>

struct fy_copy_end {
    ferry_link *link;
    cl_mem buffer;
    size_t offset;
    bool may_map; /* as in fy_request */
};

cl_int fy_relay_run(const struct fy_copy_end *source, const struct fy_copy_end *destination,
                    size_t bytes);

#endif
