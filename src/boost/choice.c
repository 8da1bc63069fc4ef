/* Each expense waits until the program has moved enough to repay it.
 *
 * The tuner's figures decide where there are any. Until then, and always for images, which the
 * tuner does not measure, the program's own transfers serve as trials: one is timed on the plain
 * path, and the next on the staged one. */
#include "boost/boost.h"

#include "lib/transfer/paths.h"
#include "lib/transfer/tuner.h"

#include <math.h>
#include <stdlib.h>

/* A link and its ring cost about as much as staging saves on this many bytes. */
#define BYTES_WORTH_A_LINK (256 * FY_MIB)
/* By now trials have saved twice what tuning costs, where staging pays at all. */
#define BYTES_WORTH_TUNING ((uint64_t)4 * FY_GIB)
/* A device that shares the host's memory seldom gains, so tuning must stay under 3% of the run. */
#define AGE_WORTH_TUNING_NS (10 * FY_NS_PER_S)
#define SMALLEST_TRIAL_BYTES (4 * FY_MIB)

static const double required_gain = 1.3;

static uint64_t loaded_ns;

/* How long the thread went on by itself after its latest large non-blocking call. */
static _Thread_local struct {
    uint64_t began_ns;
    enum fy_direction direction;
    uint64_t ns[FY_DIRECTIONS];
} overlap;

__attribute__((constructor)) static void note_loading(void)
{
    loaded_ns = fy_now_ns();
}

struct bo_station *bo_station_create(cl_context context, cl_device_id device)
{
    struct bo_station *station = malloc(sizeof *station);
    if (station)
        *station = (struct bo_station){context, device, .in_use = PTHREAD_RWLOCK_INITIALIZER,
                                       .lock = PTHREAD_MUTEX_INITIALIZER};
    return station;
}

void bo_station_close_link(struct bo_station *station)
{
    if (bo_is_off || pthread_rwlock_trywrlock(&station->in_use) != 0)
        return;
    ferry_link_destroy(station->link);
    station->link = NULL;
    /* The next link must be earned too, or a program that keeps asking would keep paying. */
    station->bytes = 0;
    pthread_rwlock_unlock(&station->in_use);
}

void bo_station_destroy(struct bo_station *station)
{
    bo_station_close_link(station);
    free(station);
}

bool bo_station_count(struct bo_station *station, size_t bytes)
{
    return atomic_fetch_add(&station->bytes, bytes) + bytes >= BYTES_WORTH_A_LINK ||
           bo_forced_path != FERRY_PATH_AUTO;
}

static bool read_costs(ferry_link *link, struct fy_costs *costs)
{
    pthread_mutex_lock(&link->lock);
    bool tuned = link->tuned;
    *costs = link->costs;
    pthread_mutex_unlock(&link->lock);
    return tuned;
}

static bool tuning_is_due(const struct bo_station *station)
{
    struct fy_costs costs;
    return bo_forced_path == FERRY_PATH_AUTO && station->bytes >= BYTES_WORTH_TUNING &&
           !read_costs(station->link, &costs) &&
           (!station->link->device->shares_host_memory ||
            fy_now_ns() - loaded_ns >= AGE_WORTH_TUNING_NS);
}

static void open_link(struct bo_station *station)
{
    bo_engine_has_run = true;
    /* A link retains its queue, so it cannot have the program's. */
    cl_command_queue queue =
        bo_below.clCreateCommandQueue(station->context, station->device, 0, NULL);
    ferry_link_params params = {.flags = FERRY_LINK_NO_GATING, .name = "boost"};
    ferry_link *link = NULL;
    station->is_broken = !queue || fy_link_create(&bo_driver, queue, &params, &link) != CL_SUCCESS;
    station->link = link;
    if (queue)
        bo_below.clReleaseCommandQueue(queue);
}

void bo_station_prepare(struct bo_station *station)
{
    uint64_t began = fy_now_ns();
    pthread_mutex_lock(&station->lock);
    if (!station->link && !station->is_broken)
        open_link(station);
    pthread_mutex_unlock(&station->lock);
    if (station->link && tuning_is_due(station))
        fy_tuner_ensure(station->link);
    bo_tally->set_up_ns += (int64_t)(fy_now_ns() - began);
}

void bo_station_pin(ferry_link *link)
{
    uint64_t began = fy_now_ns();
    struct fy_ring *ring = fy_staging_borrow(link);
    if (ring)
        fy_staging_return(link, ring);
    bo_tally->set_up_ns += (int64_t)(fy_now_ns() - began);
}

static struct bo_trial *trial_of(struct bo_station *station, const struct fy_request *request)
{
    size_t index = 0;
    while (index + 1 < BO_TRIAL_SIZES && fy_request_bytes(request) >= SMALLEST_TRIAL_BYTES
                                                                          << (index + 1))
        index++;
    return &station->trials[request->pixel_bytes != 0][request->direction][index];
}

/* A first use of memory is slow on either path, so a loser gets a second try, and the plain call
 * gets another whenever the count of runs has grown eightfold. */
static struct bo_plan plan_by_trial(struct bo_station *station, const struct fy_request *request)
{
    double bytes = (double)fy_request_bytes(request);
    const struct bo_trial *trial = trial_of(station, request);
    struct bo_plan plan = {FERRY_PATH_PLAIN, false, trial->plain * bytes, trial->staged * bytes};
    if (bytes < SMALLEST_TRIAL_BYTES || station->link->device->shares_host_memory)
        return plan;
    unsigned runs = trial->runs;
    if (runs == 0 || (runs > 1 && (runs & (runs - 1)) == 0 && __builtin_ctz(runs) % 3 == 0))
        plan.is_baseline = true;
    else if (runs <= 2 || trial->staged * required_gain < trial->plain)
        plan.path = FERRY_PATH_STAGED;
    return plan;
}

static struct bo_plan plan_with_link(struct bo_station *station, const struct fy_request *request)
{
    enum { NARROWEST_ROW_BYTES = 256 }; /* the figures say little about narrower ones */
    size_t bytes = fy_request_bytes(request);
    unsigned paths = fy_paths_able(request) & fy_paths_of_link(station->link);
    if (!request->may_map)
        paths &= ~fy_path_bit(FERRY_PATH_MAP);
    struct fy_costs costs;
    bool tuned = read_costs(station->link, &costs);
    struct bo_plan plan = {FERRY_PATH_PLAIN};
    if (bo_forced_path != FERRY_PATH_AUTO) {
        if (paths & fy_path_bit(bo_forced_path))
            plan.path = bo_forced_path;
    } else if (fy_min(request->buffer_region.width, request->host_region.width) >=
               NARROWEST_ROW_BYTES) {
        plan.path = tuned ? fy_costs_choose(&costs, request->direction, bytes, paths, true)
                          : FERRY_PATH_STAGED;
        if (plan.path != FERRY_PATH_PLAIN && (!tuned || request->pixel_bytes))
            return paths & fy_path_bit(FERRY_PATH_STAGED) ? plan_by_trial(station, request)
                                                          : (struct bo_plan){FERRY_PATH_PLAIN};
    }
    double plain_ns = fy_costs_estimate(&costs, request->direction, FERRY_PATH_PLAIN, bytes);
    if (tuned && isfinite(plain_ns)) {
        plan.plain_ns = plain_ns;
        plan.path_ns = fy_costs_estimate(&costs, request->direction, plan.path, bytes);
    }
    return plan;
}

struct bo_plan bo_station_plan(struct bo_station *station, const struct fy_request *request,
                               bool may_allocate)
{
    struct bo_plan plan = {FERRY_PATH_PLAIN};
    if (station->is_broken || bo_forced_path == FERRY_PATH_PLAIN)
        return plan;
    if (!may_allocate && (!station->link || fy_staging_bytes(&station->link->device->staging) == 0))
        return (struct bo_plan){FERRY_PATH_PLAIN, .is_put_off = true};
    if (may_allocate && (!station->link || tuning_is_due(station)))
        return (struct bo_plan){FERRY_PATH_AUTO};
    pthread_mutex_lock(&station->lock);
    plan = plan_with_link(station, request);
    pthread_mutex_unlock(&station->lock);
    return plan;
}

void bo_station_learn(struct bo_station *station, const struct fy_request *request,
                      const struct bo_plan *plan, uint64_t ns)
{
    if (!plan->is_baseline && plan->plain_ns > 0)
        bo_tally->saved_ns += (int64_t)plan->plain_ns - (int64_t)ns;
    if (fy_request_bytes(request) < SMALLEST_TRIAL_BYTES || plan->path == FERRY_PATH_MAP)
        return;
    double per_byte = (double)ns / (double)fy_request_bytes(request);
    pthread_mutex_lock(&station->lock);
    struct bo_trial *trial = trial_of(station, request);
    double *best = plan->is_baseline ? &trial->plain : &trial->staged;
    if (*best == 0 || per_byte < *best)
        *best = per_byte;
    trial->runs++;
    pthread_mutex_unlock(&station->lock);
}

void bo_overlap_begins(enum fy_direction direction)
{
    overlap.direction = direction;
    overlap.began_ns = fy_now_ns();
}

void bo_overlap_ends(void)
{
    if (overlap.began_ns)
        overlap.ns[overlap.direction] = fy_now_ns() - overlap.began_ns;
    overlap.began_ns = 0;
}

/* Left to the driver, the call holds the thread for a while, and the thread's own work then runs
 * beside the rest. Finished at once, the two run one after the other. */
bool bo_early_finish_pays(struct bo_station *station, const struct fy_request *request,
                          const struct bo_plan *plan)
{
    if (bo_forced_path != FERRY_PATH_AUTO || plan->path == FERRY_PATH_AUTO || plan->is_baseline)
        return true;
    double held_ns = station->held[request->direction] * (double)fy_request_bytes(request);
    double work_ns = (double)overlap.ns[request->direction];
    return plan->path_ns < held_ns || plan->path_ns + work_ns < plan->plain_ns;
}
