#include "lib/transfer/costs.h"

#include <math.h>

const size_t fy_tuned_bytes[FY_TUNED_SIZES] = {FY_SMALLEST_TUNED_BYTES, 4 * FY_MIB, 8 * FY_MIB,
                                               32 * FY_MIB};

/* A brief measurement is noisy, and the other paths use more cores, so a near tie is a loss. */
static const double required_gain = 1.3;
/* What finding the turn and a device copy add, measured on NVIDIA 580 and PoCL 3.1. */
static const double commands_per_turn = 5;

static double estimate(const fy_cost_row row, size_t bytes)
{
    double below_ns = INFINITY;
    size_t below_bytes = 0;
    for (size_t i = 0; i < FY_TUNED_SIZES; i++) {
        if (row[i] == 0)
            continue;
        if (bytes <= fy_tuned_bytes[i] && below_bytes == 0)
            return (double)row[i];
        if (bytes <= fy_tuned_bytes[i])
            return below_ns + (double)(bytes - below_bytes) /
                                  (double)(fy_tuned_bytes[i] - below_bytes) *
                                  ((double)row[i] - below_ns);
        below_ns = (double)row[i];
        below_bytes = fy_tuned_bytes[i];
    }
    /* Past the last point its average speed is a safer guess than the slope of two noisy ones. */
    return below_bytes ? below_ns * (double)bytes / (double)below_bytes : INFINITY;
}

double fy_costs_estimate(const struct fy_costs *costs, enum fy_direction direction, ferry_path path,
                         size_t bytes)
{
    return estimate(costs->ns[direction][path], bytes);
}

/* Its fixed cost is among the commands of the turn. */
static double device_copy_ns(const struct fy_costs *costs, size_t bytes)
{
    fy_cost_row net = {0};
    for (size_t i = 0; i < FY_TUNED_SIZES; i++) {
        uint64_t ns = costs->device_copy_ns[i];
        net[i] = ns > costs->command_ns ? ns - costs->command_ns : ns != 0;
    }
    double ns = estimate(net, bytes);
    return isfinite(ns) ? ns : 0;
}

ferry_path fy_costs_choose(const struct fy_costs *costs, enum fy_direction direction, size_t bytes,
                           struct fy_options options)
{
    ferry_path best = FERRY_PATH_PLAIN;
    double best_ns = fy_costs_estimate(costs, direction, best, bytes) / required_gain;
    double extra_ns = commands_per_turn * (double)costs->command_ns +
                      (options.blocking ? 0 : FY_BACKGROUND_NS) +
                      (options.needs_device_copy ? device_copy_ns(costs, bytes) : 0);
    for (ferry_path path = 0; path < (ferry_path)FY_PATH_COUNT && isfinite(best_ns); path++) {
        double ns = fy_costs_estimate(costs, direction, path, bytes) + extra_ns;
        if (options.paths & fy_path_bit(path) && ns < best_ns) {
            best = path;
            best_ns = ns;
        }
    }
    return best;
}

bool fy_cost_is_implausible(const fy_cost_row row, size_t index)
{
    /* A size that has left the caches can cost several times as much for each byte. */
    enum { MOST_PER_BYTE = 6, MOST_OVER_LARGER = 2 };
    for (size_t i = 0; i < FY_TUNED_SIZES; i++) {
        double most =
            i > index ? MOST_OVER_LARGER
                      : MOST_PER_BYTE * (double)fy_tuned_bytes[index] / (double)fy_tuned_bytes[i];
        if (row[i] != 0 && (double)row[index] > most * (double)row[i])
            return true;
    }
    return false;
}

bool fy_costs_are_plausible(const struct fy_costs *costs)
{
    bool plausible = true;
    for (size_t i = 0; i < FY_TUNED_SIZES; i++) {
        plausible &= !fy_cost_is_implausible(costs->device_copy_ns, i);
        for (size_t path = 0; path < FY_PATH_COUNT; path++)
            plausible &= !fy_cost_is_implausible(costs->ns[FY_WRITE][path], i) &&
                         !fy_cost_is_implausible(costs->ns[FY_READ][path], i);
    }
    return plausible;
}

bool fy_doubts_weigh(struct fy_doubts *doubts, enum fy_direction direction, double expected_ns,
                     double observed_ns)
{
    enum { FACTOR = 3, LEAST_STREAK = 8, MOST_VERDICTS = 16 };
    static const double least_error_ns = 100e6;
    if (observed_ns < FACTOR * expected_ns && expected_ns < FACTOR * observed_ns) {
        doubts->streaks[direction] = 0;
        doubts->error_ns[direction] = 0;
        return false;
    }
    double scale = (double)((uint64_t)1 << 3 * fy_min(doubts->verdicts, MOST_VERDICTS));
    doubts->error_ns[direction] += fabs(observed_ns - expected_ns);
    if (++doubts->streaks[direction] < LEAST_STREAK * scale ||
        doubts->error_ns[direction] < least_error_ns * scale)
        return false;
    *doubts = (struct fy_doubts){.verdicts = doubts->verdicts + 1, .must_measure = true};
    return true;
}
