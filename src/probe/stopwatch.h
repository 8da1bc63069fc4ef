/* Wall time, and the CPU time of the whole process, drivers' threads included. */
#ifndef PROBE_STOPWATCH_H
#define PROBE_STOPWATCH_H

#include <stddef.h>

struct timing {
    double seconds;
    double cpu_seconds;
};

struct timing stopwatch_start(void);
struct timing stopwatch_stop(struct timing start);

/* The median of each field by itself. Reorders the samples. */
struct timing timing_median(struct timing *samples, size_t count);

static inline double timing_gb_per_s(struct timing timing, size_t bytes)
{
    return (double)bytes / timing.seconds / 1e9;
}

/* Such as "64 B" or "256 MiB", for sizes that are whole units. */
struct size_text {
    char text[32];
};

struct size_text size_text(size_t bytes);

#endif
