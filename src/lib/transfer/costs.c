#include "lib/transfer/costs.h"

#include <math.h>

const size_t fy_tuned_bytes[FY_TUNED_SIZES] = {FY_SMALLEST_TUNED_BYTES, 4 * FY_MIB, 8 * FY_MIB,
                                               32 * FY_MIB};

/* A brief measurement is noisy, and the other paths use more cores, so a near tie is a loss. */
static const double required_gain = 1.3;
/* What a head, a gate and a tail add, measured on NVIDIA 580 and PoCL 3.1. */
static const double commands_per_turn = 5;
/* Waking a runner, and its waking the caller. */
static const double background_ns = 100e3;

double fy_costs_estimate(const struct fy_costs *costs, enum fy_direction direction, ferry_path path,
                         size_t bytes)
{
    const uint64_t *ns = costs->ns[direction][path];
    if (ns[0] == 0)
        return INFINITY;
    if (bytes <= fy_tuned_bytes[0])
        return (double)ns[0];
    size_t i = 1;
    for (; i < FY_TUNED_SIZES && ns[i] != 0; i++) {
        if (bytes <= fy_tuned_bytes[i]) {
            double share = (double)(bytes - fy_tuned_bytes[i - 1]) /
                           (double)(fy_tuned_bytes[i] - fy_tuned_bytes[i - 1]);
            return (double)ns[i - 1] + share * ((double)ns[i] - (double)ns[i - 1]);
        }
    }
    /* Past the last point its average speed is a safer guess than the slope of two noisy ones. */
    return (double)ns[i - 1] * (double)bytes / (double)fy_tuned_bytes[i - 1];
}

ferry_path fy_costs_choose(const struct fy_costs *costs, enum fy_direction direction, size_t bytes,
                           unsigned candidates, bool blocking)
{
    ferry_path best = FERRY_PATH_PLAIN;
    double best_ns = fy_costs_estimate(costs, direction, best, bytes) / required_gain;
    double turn_ns = commands_per_turn * (double)costs->command_ns + (blocking ? 0 : background_ns);
    for (ferry_path path = 0; path < (ferry_path)FY_PATH_COUNT && isfinite(best_ns); path++) {
        double ns = fy_costs_estimate(costs, direction, path, bytes) + turn_ns;
        if (candidates & fy_path_bit(path) && ns < best_ns) {
            best = path;
            best_ns = ns;
        }
    }
    return best;
}
