/* Measures every method over a range of sizes on one device. */
#ifndef PROBE_SURVEY_H
#define PROBE_SURVEY_H

#include "base/error.h"
#include "lib/transfer/path.h"
#include "probe/methods.h"
#include "probe/stopwatch.h"

enum { SURVEY_SIZES = 4 };

extern const size_t survey_bytes[SURVEY_SIZES];

struct cell {
    struct timing timing; /* zero: not measured */
    ferry_path path;
};

struct survey {
    const struct device *device;
    size_t size_count; /* the sizes that fitted the device and the time */
    double tuning_seconds;
    struct cell cells[METHOD_COUNT][SURVEY_SIZES][FY_DIRECTIONS];
    struct fy_failure problems[METHOD_COUNT]; /* why a method that is offered has gaps */
    struct fy_failure failure;                /* why the device could not be measured */
};

typedef void (*survey_progress)(const struct device *device, const char *step, double share_done);

/* Stops early rather than go far past `seconds`. Refreshes the tuning cache. */
void survey_run(struct survey *survey, const struct device *device, double seconds,
                survey_progress progress);

/* Zero if it was not measured. */
double survey_gb_per_s(const struct survey *survey, enum method_id method, size_t size_index,
                       enum fy_direction direction);

#endif
