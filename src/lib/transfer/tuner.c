#include "lib/transfer/tuner.h"

#include "base/system.h"
#include "lib/transfer/link.h"
#include "lib/transfer/paths.h"
#include "lib/transfer/tuning_cache.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REPEATS = 5, REPEATS_WHEN_LARGE = 3, COMMAND_BYTES = 64 };

/* No step starts that is expected to end later than this. */
#define TIME_LIMIT_NS (240 * FY_NS_PER_MS)
#define VERIFYING_NS (30 * FY_NS_PER_MS)

/* Measurements would disturb each other, so there is one at a time. */
static pthread_mutex_t measuring_lock = PTHREAD_MUTEX_INITIALIZER;
/* Guards the figures of every device. Never held for long. */
static pthread_mutex_t figures_lock = PTHREAD_MUTEX_INITIALIZER;

struct trial {
    ferry_link *link;
    unsigned paths;
    bool path_was_missing;
    cl_mem buffer, other_buffer;
    char *host;
    uint64_t deadline_ns;
    struct fy_costs costs;
};

static void make_key(const ferry_link *link, char key[FY_TUNING_KEY_BYTES])
{
    const struct fy_device *device = link->device;
    snprintf(key, FY_TUNING_KEY_BYTES, "%s | %s | driver %s | threads %u | ring %zu | in-place %d",
             device->name, device->version, device->driver_version, link->config.threads,
             fy_staging_ring_bytes(link), link->config.allow_in_place);
    for (char *c = key; (c = strchr(c, '\n'));)
        *c = ' ';
}

static void adopt(ferry_link *link, const struct fy_costs *costs)
{
    pthread_mutex_lock(&link->lock);
    link->costs = *costs;
    link->tuned = true;
    link->doubts = (struct fy_doubts){.verdicts = link->doubts.verdicts};
    pthread_mutex_unlock(&link->lock);
}

static bool recall(ferry_link *link)
{
    char key[FY_TUNING_KEY_BYTES];
    make_key(link, key);
    pthread_mutex_lock(&figures_lock);
    struct fy_costs costs = link->device->costs;
    bool shared = strcmp(key, link->device->tuning_key) == 0;
    pthread_mutex_unlock(&figures_lock);
    if (!shared && !fy_tuning_cache_load(link->config.cache_directory, key, &costs))
        return false;
    if (!fy_costs_are_plausible(&costs))
        return false;
    /* Format 1 has no figure for it. In the host's memory it costs what a plain write does. */
    if (costs.device_copy_ns[0] == 0 && link->device->shares_host_memory)
        memcpy(costs.device_copy_ns, costs.ns[FY_WRITE][FERRY_PATH_PLAIN], sizeof(fy_cost_row));
    adopt(link, &costs);
    return true;
}

void fy_tuner_recall(ferry_link *link)
{
    recall(link);
}

static void publish(ferry_link *link, const struct fy_costs *costs)
{
    char key[FY_TUNING_KEY_BYTES];
    make_key(link, key);
    pthread_mutex_lock(&figures_lock);
    memcpy(link->device->tuning_key, key, sizeof key);
    link->device->costs = *costs;
    pthread_mutex_unlock(&figures_lock);
    fy_tuning_cache_store(link->config.cache_directory, key, costs);
}

static int compare_times(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The lower median, which drops a first run that paid for warming up. */
static uint64_t typical(uint64_t *times, size_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return times[(count - 1) / 2];
}

/* FERRY_PATH_AUTO stands for a copy on the device. */
#define DEVICE_COPY FERRY_PATH_AUTO

static cl_int copy_on_device(const struct trial *trial, size_t bytes)
{
    const ferry_link *link = trial->link;
    cl_event copied;
    FY_TRY(FY_CALL(link->cl, clEnqueueCopyBuffer, link->side_queues[FY_WRITE], trial->buffer,
                   trial->other_buffer, 0, 0, bytes, 0, NULL, &copied));
    return fy_event_finish(link->cl, copied);
}

static cl_int time_once(struct trial *trial, enum fy_direction direction, ferry_path path,
                        size_t bytes, uint64_t *ns)
{
    ferry_link *link = trial->link;
    struct fy_request request =
        fy_request_linear(link, direction, trial->buffer, 0, bytes, trial->host);
    uint64_t began = link->cl->now_ns();
    cl_int status =
        path == DEVICE_COPY ? copy_on_device(trial, bytes) : fy_path_run(&request, path);
    *ns = fy_max(link->cl->now_ns() - began, 1);
    if (status != FY_UNAVAILABLE)
        return status;
    trial->paths &= ~fy_path_bit(path);
    trial->path_was_missing = true;
    return CL_SUCCESS;
}

static uint64_t *row_of(struct trial *trial, enum fy_direction direction, ferry_path path)
{
    return path == DEVICE_COPY ? trial->costs.device_copy_ns : trial->costs.ns[direction][path];
}

static bool is_measured(const struct trial *trial, enum fy_direction direction, ferry_path path)
{
    return path == DEVICE_COPY ? direction == FY_READ : trial->paths & fy_path_bit(path);
}

static bool has_time_for(const struct trial *trial, uint64_t ns)
{
    return trial->link->cl->now_ns() + ns < trial->deadline_ns;
}

/* In a round every path runs once. Adds the length of the last round to `round_ns`. */
static cl_int measure_point(struct trial *trial, enum fy_direction direction, size_t size_index,
                            uint64_t *round_ns)
{
    size_t bytes = fy_tuned_bytes[size_index];
    size_t repeats = size_index + 1 < FY_TUNED_SIZES ? MOST_REPEATS : REPEATS_WHEN_LARGE;
    uint64_t times[FY_PATH_COUNT][MOST_REPEATS] = {0};
    uint64_t last_ns;
    size_t rounds = 0;
    do {
        last_ns = 0;
        for (ferry_path path = 0; path < (ferry_path)FY_PATH_COUNT; path++) {
            if (is_measured(trial, direction, path))
                FY_TRY(time_once(trial, direction, path, bytes, &times[path][rounds]));
            last_ns += times[path][rounds];
        }
        /* Leave time for a round in the other direction. */
    } while (++rounds < repeats && has_time_for(trial, 2 * last_ns));

    for (ferry_path path = 0; path < (ferry_path)FY_PATH_COUNT; path++) {
        if (is_measured(trial, direction, path))
            row_of(trial, direction, path)[size_index] = typical(times[path], rounds);
    }
    *round_ns += last_ns;
    return CL_SUCCESS;
}

/* Measures implausible points again while there is time, and forgets those that stay so. */
static cl_int verify_row(struct trial *trial, enum fy_direction direction, ferry_path path)
{
    uint64_t *row = row_of(trial, direction, path);
    for (size_t tries = 0; tries < REPEATS_WHEN_LARGE; tries++) {
        for (size_t i = 0; i < FY_TUNED_SIZES; i++) {
            uint64_t ns;
            if (!fy_cost_is_implausible(row, i) || !has_time_for(trial, 0))
                continue;
            FY_TRY(time_once(trial, direction, path, fy_tuned_bytes[i], &ns));
            if (ns < row[i] && is_measured(trial, direction, path))
                row[i] = ns;
        }
    }
    for (size_t i = 0; i < FY_TUNED_SIZES; i++) {
        if (fy_cost_is_implausible(row, i))
            row[i] = 0;
    }
    return CL_SUCCESS;
}

static cl_int verify_rows(struct trial *trial)
{
    trial->deadline_ns = fy_max(trial->deadline_ns, trial->link->cl->now_ns()) + VERIFYING_NS;
    for (enum fy_direction direction = 0; direction < FY_DIRECTIONS; direction++) {
        for (ferry_path path = 0; path < (ferry_path)FY_PATH_COUNT; path++)
            FY_TRY(verify_row(trial, direction, path));
    }
    return CL_SUCCESS;
}

static cl_int measure_paths(struct trial *trial, size_t largest_bytes)
{
    uint64_t times[MOST_REPEATS];
    memset(trial->host, 0xa5, COMMAND_BYTES);
    for (size_t i = 0; i < MOST_REPEATS; i++)
        FY_TRY(time_once(trial, FY_WRITE, FERRY_PATH_PLAIN, COMMAND_BYTES, &times[i]));
    trial->costs.command_ns = typical(times, MOST_REPEATS);

    uint64_t round_ns = 0;
    for (size_t i = 0; i < FY_TUNED_SIZES && fy_tuned_bytes[i] <= largest_bytes; i++) {
        /* A size needs a few rounds, since its first touches new pages. */
        if (i > 0 && !has_time_for(trial, 3 * round_ns * fy_tuned_bytes[i] / fy_tuned_bytes[i - 1]))
            break;
        memset(trial->host, 0xa5, fy_tuned_bytes[i]);
        round_ns = 0;
        FY_TRY(measure_point(trial, FY_WRITE, i, &round_ns));
        FY_TRY(measure_point(trial, FY_READ, i, &round_ns));
    }
    return verify_rows(trial);
}

static cl_int run_trial(struct trial *trial)
{
    ferry_link *link = trial->link;
    size_t bytes = fy_min(fy_tuned_bytes[FY_TUNED_SIZES - 1], link->device->max_buffer_bytes);
    trial->host = malloc(bytes);
    if (!trial->host)
        return FY_OUT_OF_MEMORY();
    cl_int status;
    trial->buffer =
        link->cl->clCreateBuffer(link->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    if (trial->buffer)
        trial->other_buffer =
            link->cl->clCreateBuffer(link->context, CL_MEM_READ_WRITE, bytes, NULL, &status);
    if (fy_check(status, "clCreateBuffer") == CL_SUCCESS) {
        status = measure_paths(trial, bytes);
        link->cl->clReleaseMemObject(trial->other_buffer);
    }
    if (trial->buffer)
        link->cl->clReleaseMemObject(trial->buffer);
    free(trial->host);
    return status;
}

static bool staging_pays(const struct fy_costs *costs)
{
    struct fy_options staged = {fy_path_bit(FERRY_PATH_STAGED), .blocking = true};
    return fy_costs_choose(costs, FY_WRITE, FY_GIB, staged) == FERRY_PATH_STAGED ||
           fy_costs_choose(costs, FY_READ, FY_GIB, staged) == FERRY_PATH_STAGED;
}

static cl_int measure(ferry_link *link)
{
    FY_ASSERT_LOCKED(&measuring_lock);
    uint64_t began = link->cl->now_ns();
    struct trial trial = {
        .link = link,
        .paths = fy_path_bit(FERRY_PATH_PLAIN) | fy_paths_of_link(link),
        .deadline_ns = began + TIME_LIMIT_NS,
    };
    cl_int status = run_trial(&trial);
    if (status != CL_SUCCESS)
        trial.costs = (struct fy_costs){0};
    /* What a passing shortage left unmeasured must not outlive this link. */
    if (status == CL_SUCCESS && !trial.path_was_missing)
        publish(link, &trial.costs);
    if (!staging_pays(&trial.costs))
        fy_staging_drop(link, false);
    link->counters.tuning_ns += link->cl->now_ns() - began;
    adopt(link, &trial.costs);
    return status;
}

cl_int ferry_link_tune(ferry_link *link)
{
    FY_TRY(fy_check_link(link));
    pthread_mutex_lock(&measuring_lock);
    cl_int status = measure(link);
    pthread_mutex_unlock(&measuring_lock);
    return status;
}

void fy_tuner_ensure(ferry_link *link)
{
    pthread_mutex_lock(&measuring_lock);
    pthread_mutex_lock(&link->lock);
    bool tuned = link->tuned;
    bool must_measure = link->doubts.must_measure;
    pthread_mutex_unlock(&link->lock);
    if (!tuned && (must_measure || !recall(link)))
        measure(link);
    pthread_mutex_unlock(&measuring_lock);
}

ferry_path fy_tuner_choose(ferry_link *link, enum fy_direction direction, size_t bytes,
                           struct fy_options options)
{
    ferry_path path = FERRY_PATH_AUTO;
    pthread_mutex_lock(&link->lock);
    if (link->tuned)
        path = fy_costs_choose(&link->costs, direction, bytes, options);
    pthread_mutex_unlock(&link->lock);
    return path;
}

void fy_tuner_observe(ferry_link *link, enum fy_direction direction, ferry_path path, size_t bytes,
                      uint64_t ns)
{
    pthread_mutex_lock(&link->lock);
    double expected_ns = fy_costs_estimate(&link->costs, direction, path, bytes);
    if (link->tuned && isfinite(expected_ns))
        link->tuned = !fy_doubts_weigh(&link->doubts, direction, expected_ns, (double)ns);
    pthread_mutex_unlock(&link->lock);
}

bool fy_tuner_has_doubts(ferry_link *link, enum fy_direction direction)
{
    pthread_mutex_lock(&link->lock);
    bool has_doubts = link->doubts.streaks[direction] > 0;
    pthread_mutex_unlock(&link->lock);
    return has_doubts;
}
