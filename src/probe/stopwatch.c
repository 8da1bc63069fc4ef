#include "probe/stopwatch.h"

#include "base/numbers.h"

#include <stdio.h>
#include <stdlib.h>

static double seconds_of(clockid_t clock)
{
    return (double)fy_clock_ns(clock) / (double)FY_NS_PER_S;
}

/* The CPU clock takes a system call, so it is read outside the wall clock's interval. */
struct timing stopwatch_start(void)
{
    double cpu_seconds = seconds_of(CLOCK_PROCESS_CPUTIME_ID);
    return (struct timing){seconds_of(CLOCK_MONOTONIC), cpu_seconds};
}

struct timing stopwatch_stop(struct timing start)
{
    double seconds = seconds_of(CLOCK_MONOTONIC) - start.seconds;
    return (struct timing){seconds, seconds_of(CLOCK_PROCESS_CPUTIME_ID) - start.cpu_seconds};
}

static int by_wall_time(const void *left, const void *right)
{
    double difference =
        ((const struct timing *)left)->seconds - ((const struct timing *)right)->seconds;
    return (difference > 0) - (difference < 0);
}

static int by_cpu_time(const void *left, const void *right)
{
    double difference =
        ((const struct timing *)left)->cpu_seconds - ((const struct timing *)right)->cpu_seconds;
    return (difference > 0) - (difference < 0);
}

struct timing timing_median(struct timing *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, by_cpu_time);
    double cpu_seconds = samples[count / 2].cpu_seconds;
    qsort(samples, count, sizeof *samples, by_wall_time);
    return (struct timing){samples[count / 2].seconds, cpu_seconds};
}

struct size_text size_text(size_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    size_t unit = 0;
    for (; bytes >= 1024 && bytes % 1024 == 0 && unit + 1 < FY_COUNT(units); unit++)
        bytes /= 1024;
    struct size_text result;
    snprintf(result.text, sizeof result.text, "%zu %s", bytes, units[unit]);
    return result;
}
