#include "probe/survey.h"

#include "base/numbers.h"
#include "probe/pattern.h"

#include <stdio.h>
#include <stdlib.h>

enum { FEWEST_REPEATS = 3, MOST_REPEATS = 101 };

const size_t survey_bytes[SURVEY_SIZES] = {64 * FY_KIB, FY_MIB, 16 * FY_MIB, 256 * FY_MIB};

struct run {
    struct survey *survey;
    struct connection connection;
    survey_progress progress;
    double seconds_per_cell;
    void *ordinary;
    void *witness; /* what plain calls put in or take out, to check a method against */
    uint64_t seed;
    double least_seconds; /* that the latest size would have taken with the fewest repeats */
};

static cl_int move(const struct rig *rig, enum fy_direction direction, void *host, size_t size)
{
    ferry_link *link = rig->connection->link;
    if (direction == FY_READ)
        return ferry_read(link, rig->buffer, CL_TRUE, 0, size, host, 0, NULL, NULL);
    /* A driver may return from a blocking write before the data is on the device. */
    FY_TRY(ferry_write(link, rig->buffer, CL_TRUE, 0, size, host, 0, NULL, NULL));
    return fy_check(clFinish(rig->connection->queue), "clFinish");
}

static cl_int move_witness(struct run *run, const struct rig *rig, enum fy_direction direction,
                           size_t size)
{
    FY_TRY(ferry_link_set_path(run->connection.link, FERRY_PATH_PLAIN));
    return move(rig, direction, run->witness, size);
}

static cl_int time_cell(struct run *run, const struct rig *rig, enum fy_direction direction,
                        size_t size, struct cell *cell)
{
    struct timing samples[MOST_REPEATS];
    size_t count = 0;
    double spent = 0;
    FY_TRY(ferry_link_set_path(run->connection.link, rig->method->path));
    FY_TRY(move(rig, direction, rig->host, size));
    while (count < FEWEST_REPEATS || (count < MOST_REPEATS && spent < run->seconds_per_cell)) {
        struct timing start = stopwatch_start();
        FY_TRY(move(rig, direction, rig->host, size));
        samples[count] = stopwatch_stop(start);
        spent += samples[count++].seconds;
    }
    *cell =
        (struct cell){timing_median(samples, count), ferry_link_last_path(run->connection.link)};
    run->least_seconds -= (double)(count - FEWEST_REPEATS) * spent / (double)count;
    if (rig->method->path != FERRY_PATH_AUTO && cell->path != rig->method->path)
        return FY_FAIL(CL_INVALID_OPERATION, "the transfer fell back to the %s path",
                       ferry_path_name(cell->path));
    return CL_SUCCESS;
}

static cl_int time_both_ways(struct run *run, const struct rig *rig, size_t size,
                             struct cell cells[FY_DIRECTIONS])
{
    struct cell write;
    struct cell read;
    pattern_fill(rig->host, size, ++run->seed);
    FY_TRY(time_cell(run, rig, FY_WRITE, size, &write));
    FY_TRY(move_witness(run, rig, FY_READ, size));
    if (!pattern_matches(run->witness, size, run->seed))
        return FY_FAIL(CL_INVALID_OPERATION, "wrong bytes reached the device");

    pattern_fill(run->witness, size, ++run->seed);
    FY_TRY(move_witness(run, rig, FY_WRITE, size));
    FY_TRY(time_cell(run, rig, FY_READ, size, &read));
    if (!pattern_matches(rig->host, size, run->seed))
        return FY_FAIL(CL_INVALID_OPERATION, "wrong bytes reached the host");
    cells[FY_WRITE] = write;
    cells[FY_READ] = read;
    return CL_SUCCESS;
}

static void measure_size(struct run *run, size_t size_index)
{
    struct survey *survey = run->survey;
    size_t size = survey_bytes[size_index];
    struct timing start = stopwatch_start();
    run->least_seconds = 0;
    for (size_t id = 0; id < METHOD_COUNT; id++) {
        const struct method *method = &methods[id];
        if (method->extension && !device_has_extension(survey->device, method->extension))
            continue;
        char step[64];
        snprintf(step, sizeof step, "%s, %s", method->name, size_text(size).text);
        run->progress(survey->device, step,
                      (double)(size_index * METHOD_COUNT + id) / (SURVEY_SIZES * METHOD_COUNT));

        struct rig rig = {.method = method, .connection = &run->connection};
        cl_int status = rig_set_up(&rig, survey->device, run->ordinary, size);
        if (status == CL_SUCCESS)
            status = time_both_ways(run, &rig, size, survey->cells[id][size_index]);
        fy_failure_keep(&survey->problems[id], status);
        rig_tear_down(&rig);
    }
    run->least_seconds += stopwatch_stop(start).seconds;
}

static cl_int measure_sizes(struct run *run, double seconds)
{
    struct survey *survey = run->survey;
    struct timing start = stopwatch_start();
    run->progress(survey->device, "tuning", 0);
    FY_TRY(ferry_link_tune(run->connection.link));
    survey->tuning_seconds = stopwatch_stop(start).seconds;

    for (size_t i = 0; i < SURVEY_SIZES && survey_bytes[i] <= survey->device->max_buffer_bytes;
         i++) {
        double growth = i > 0 ? (double)survey_bytes[i] / (double)survey_bytes[i - 1] : 0;
        /* Scaling up fixed costs too makes this an overestimate, by about half. */
        if (i > 0 && stopwatch_stop(start).seconds + run->least_seconds * growth / 2 > seconds)
            break;
        measure_size(run, i);
        survey->size_count++;
    }
    return CL_SUCCESS;
}

void survey_run(struct survey *survey, const struct device *device, double seconds,
                survey_progress progress)
{
    *survey = (struct survey){.device = device};
    size_t largest = survey_bytes[SURVEY_SIZES - 1];
    struct run run = {
        .survey = survey,
        .progress = progress,
        .seconds_per_cell = seconds / 3 / (METHOD_COUNT * SURVEY_SIZES * FY_DIRECTIONS),
        .ordinary = aligned_alloc(FY_PAGE_BYTES, largest),
        .witness = malloc(largest),
    };
    cl_int status = run.ordinary && run.witness ? connection_open(device, 0, NULL, &run.connection)
                                                : FY_OUT_OF_MEMORY();
    if (status == CL_SUCCESS)
        status = measure_sizes(&run, seconds);
    fy_failure_keep(&survey->failure, status);
    connection_close(&run.connection);
    free(run.witness);
    free(run.ordinary);
    progress(device, NULL, 1);
}

double survey_gb_per_s(const struct survey *survey, enum method_id method, size_t size_index,
                       enum fy_direction direction)
{
    struct timing timing = survey->cells[method][size_index][direction].timing;
    return timing.seconds > 0 ? timing_gb_per_s(timing, survey_bytes[size_index]) : 0;
}
