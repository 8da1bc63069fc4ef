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

/* Finding a turn on an idle queue; and waking a runner, which then wakes the caller. */
enum { FY_TURN_NS = 10000, FY_BACKGROUND_NS = 100000 };

extern const size_t fy_tuned_bytes[FY_TUNED_SIZES];

/* Nanoseconds at each size; zero: not measured. */
typedef uint64_t fy_cost_row[FY_TUNED_SIZES];

struct fy_costs {
    uint64_t command_ns; /* a blocking transfer of next to nothing */
    fy_cost_row ns[FY_DIRECTIONS][FY_PATH_COUNT];
    fy_cost_row device_copy_ns;
};

struct fy_options {
    unsigned paths; /* to weigh against the plain call, as fy_path_bit */
    bool blocking;
    bool needs_device_copy;
};

/* Nanoseconds; infinite for a path that was not measured. */
double fy_costs_estimate(const struct fy_costs *costs, enum fy_direction direction, ferry_path path,
                         size_t bytes);

/* The plain call, unless another path is clearly faster. */
ferry_path fy_costs_choose(const struct fy_costs *costs, enum fy_direction direction, size_t bytes,
                           struct fy_options options);

/* Whether a point is far slower than the others of its row allow. Noise only ever adds time. */
bool fy_cost_is_implausible(const fy_cost_row row, size_t index);
bool fy_costs_are_plausible(const struct fy_costs *costs);

/* What real transfers have said against a link's figures. */
struct fy_doubts {
    unsigned streaks[FY_DIRECTIONS]; /* of transfers in a row that contradicted them */
    double error_ns[FY_DIRECTIONS];  /* by so much in all */
    unsigned verdicts;               /* times that they were given up */
    bool must_measure;               /* rather than look for others' figures */
};

/* Returns whether the figures are to be given up. That takes a discrepancy that is worth a new
 * measurement, and more each time, since a program's memory may simply be slower than ours. */
bool fy_doubts_weigh(struct fy_doubts *doubts, enum fy_direction direction, double expected_ns,
                     double observed_ns);

#endif
