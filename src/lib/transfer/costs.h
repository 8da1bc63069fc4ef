/* What each path costs on a device, and the choice that follows. No OpenCL calls.
 *
 * Between two measured sizes a path costs latency + size / bandwidth, the line through both
 * points. One line for all sizes would misplace the crossings, since caches and the number of
 * threads change with the size. */
#ifndef FY_COSTS_H
#define FY_COSTS_H

#include "base/numbers.h"
#include "lib/transfer/path.h"

enum { FY_TUNED_SIZES = 4 };

/* Below this the plain call is taken without asking. */
#define FY_SMALLEST_TUNED_BYTES (2 * FY_MIB)

extern const size_t fy_tuned_bytes[FY_TUNED_SIZES];

struct fy_costs {
    uint64_t command_ns; /* a blocking transfer of next to nothing */
    uint64_t ns[FY_DIRECTIONS][FY_PATH_COUNT][FY_TUNED_SIZES]; /* zero: not measured */
};

/* Nanoseconds; infinite for a path that was not measured. */
double fy_costs_estimate(const struct fy_costs *costs, enum fy_direction direction, ferry_path path,
                         size_t bytes);

/* The plain call, unless one of the `candidates` (as fy_path_bit) is clearly faster. */
ferry_path fy_costs_choose(const struct fy_costs *costs, enum fy_direction direction, size_t bytes,
                           unsigned candidates, bool blocking);

#endif
