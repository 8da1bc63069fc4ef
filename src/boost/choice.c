/* Each expense waits until the program has moved enough to repay it.
 *
 * For large transfers the tuner's figures decide where there are any. Until then, and always for
 * images and SVM, which the tuner does not measure, the program's own transfers serve as trials:
 * one is timed on the plain path, and the next on the staged one. */
#include "boost/boost.h"

#include "base/system.h"
#include "lib/transfer/paths.h"
#include "lib/transfer/tuner.h"

#include <math.h>
#include <stdlib.h>

/* By now trials have saved twice what tuning costs, where staging pays at all. */
#define BYTES_WORTH_TUNING ((uint64_t)4 * FY_GIB)
/* A device that shares the host's memory seldom gains, so tuning must stay under 3% of the run. */
#define AGE_WORTH_TUNING_NS (10 * FY_NS_PER_S)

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

struct bo_engine *bo_engine_create(cl_context context, cl_device_id device,
                                   const struct fy_quirks *quirks)
{
    struct bo_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return NULL;
    engine->context = context;
    engine->device = device;
    if (quirks)
        engine->quirks = *quirks;
    engine->is_broken = !quirks;
    pthread_rwlock_init(&engine->in_use, NULL);
    pthread_mutex_init(&engine->lock, NULL);
    return engine;
}

static void close_link(void *argument)
{
    struct bo_engine *engine = argument;
    assert(fy_link_is_valid(engine->link));
    bo_pins_drop_of(engine->link);
    bo_free_abandoned_mappings();
    ferry_link_destroy(engine->link);
    engine->link = NULL;
}

void bo_engine_close_link(struct bo_engine *engine)
{
    if (bo_is_off || pthread_rwlock_trywrlock(&engine->in_use) != 0)
        return;
    if (engine->link && !bo_call_deep(close_link, engine))
        close_link(engine);
    /* The next link must be earned too, or a program that keeps asking would keep paying. */
    engine->bytes = engine->tunable_bytes = engine->medium_bytes = 0;
    pthread_rwlock_unlock(&engine->in_use);
}

void bo_engine_destroy(struct bo_engine *engine)
{
    bo_engine_close_link(engine);
    free(engine);
}

bool bo_engine_call(struct bo_engine *engine, void (*work)(void *), void *argument)
{
    if (pthread_rwlock_tryrdlock(&engine->in_use) != 0)
        return false;
    /* The library's threads work from this one's stack. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool was_called = bo_call_deep(work, argument);
    pthread_setcancelstate(cancel_state, NULL);
    pthread_rwlock_unlock(&engine->in_use);
    return was_called;
}

void bo_engine_take_tray(struct bo_engine *engine, struct fy_tray *tray)
{
    bool is_held = engine && pthread_rwlock_tryrdlock(&engine->in_use) == 0;
    if (is_held && engine->link)
        fy_tray_return(engine->link, tray);
    else
        fy_tray_destroy(tray);
    if (is_held)
        pthread_rwlock_unlock(&engine->in_use);
}

bool bo_engine_avoids_pinning(const struct bo_engine *engine)
{
    return bo_forced_path == FERRY_PATH_AUTO ? engine->quirks.pins_afresh
                                             : bo_forced_path != FERRY_PATH_PLAIN;
}

bool bo_engine_count(struct bo_engine *engine, size_t bytes, bool tuning_would_help)
{
    engine->tunable_bytes += tuning_would_help ? bytes : 0;
    return atomic_fetch_add(&engine->bytes, bytes) + bytes >= BO_BYTES_WORTH_A_LINK ||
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

static bool tuning_is_due(const struct bo_engine *engine)
{
    struct fy_costs costs;
    return bo_forced_path == FERRY_PATH_AUTO && engine->tunable_bytes >= BYTES_WORTH_TUNING &&
           !read_costs(engine->link, &costs) &&
           (!engine->link->device->shares_host_memory ||
            fy_now_ns() - loaded_ns >= AGE_WORTH_TUNING_NS);
}

static void open_link(struct bo_engine *engine)
{
    bo_library_has_run = true;
    /* A link retains its queue, so it cannot have the program's. */
    cl_command_queue queue =
        bo_below.clCreateCommandQueue(engine->context, engine->device, 0, NULL);
    ferry_link_params params = {.flags = FERRY_LINK_NO_GATING, .name = "boost"};
    ferry_link *link = NULL;
    engine->is_broken = !queue || fy_link_create(&bo_driver, queue, &params, &link) != CL_SUCCESS;
    engine->link = link;
    if (queue)
        bo_below.clReleaseCommandQueue(queue);
}

void bo_engine_open(struct bo_engine *engine)
{
    if (engine->link)
        return;
    uint64_t began = fy_now_ns();
    pthread_mutex_lock(&engine->lock);
    if (!engine->link && !engine->is_broken)
        open_link(engine);
    pthread_mutex_unlock(&engine->lock);
    bo_tally->set_up_ns += (int64_t)(fy_now_ns() - began);
}

void bo_engine_prepare(struct bo_engine *engine)
{
    bo_engine_open(engine);
    uint64_t began = fy_now_ns();
    if (engine->link && tuning_is_due(engine))
        fy_tuner_ensure(engine->link);
    bo_tally->set_up_ns += (int64_t)(fy_now_ns() - began);
}

void bo_engine_pin(ferry_link *link)
{
    uint64_t began = fy_now_ns();
    struct fy_ring *ring = fy_staging_borrow(link);
    if (ring)
        fy_staging_return(link, ring);
    bo_tally->set_up_ns += (int64_t)(fy_now_ns() - began);
}

static struct bo_trial *trial_of(struct bo_engine *engine, const struct fy_request *request)
{
    FY_ASSERT_LOCKED(&engine->lock);
    size_t index = 0;
    while (index + 1 < BO_TRIAL_SIZES && fy_request_bytes(request) >= BO_LARGE_BYTES << (index + 1))
        index++;
    return &engine->trials[fy_request_object(request)][request->direction][index];
}

/* A first use of memory is slow on either path, so a loser gets a second try, and the plain call
 * gets another whenever the count of runs has grown eightfold. */
static struct bo_choice choose_by_trial(struct bo_engine *engine, const struct fy_request *request)
{
    double bytes = (double)fy_request_bytes(request);
    const struct bo_trial *trial = trial_of(engine, request);
    unsigned runs = trial->runs;
    struct bo_choice choice = {FERRY_PATH_PLAIN, false, trial->plain * bytes,
                               runs <= 2 ? 0 : trial->staged * bytes};
    if (engine->link->device->shares_host_memory)
        return choice;
    if (runs == 0 || (runs > 1 && (runs & (runs - 1)) == 0 && __builtin_ctz(runs) % 3 == 0))
        choice.is_baseline = true;
    else if (runs <= 2 || trial->staged * required_gain < trial->plain)
        choice.path = FERRY_PATH_STAGED;
    return choice;
}

static struct bo_choice choose_with_link(struct bo_engine *engine, const struct fy_request *request)
{
    enum { NARROWEST_ROW_BYTES = 256 }; /* the figures say little about narrower ones */
    size_t bytes = fy_request_bytes(request);
    unsigned paths = fy_paths_able(engine->link, request) & fy_paths_of_link(engine->link);
    if (!request->may_map)
        paths &= ~fy_path_bit(FERRY_PATH_MAP);
    struct fy_costs costs;
    bool tuned = read_costs(engine->link, &costs);
    struct bo_choice choice = {FERRY_PATH_PLAIN};
    if (bo_forced_path != FERRY_PATH_AUTO) {
        if (paths & fy_path_bit(bo_forced_path))
            choice.path = bo_forced_path;
    } else if (fy_min(request->buffer_region.width, request->host_region.width) >=
               NARROWEST_ROW_BYTES) {
        choice.path =
            tuned ? fy_costs_choose(&costs, request->direction, bytes,
                                    (struct fy_options){paths, true, request->must_be_whole})
                  : FERRY_PATH_STAGED;
        if (choice.path != FERRY_PATH_PLAIN && (!tuned || fy_request_object(request) != FY_BUFFER))
            return paths & fy_path_bit(FERRY_PATH_STAGED) ? choose_by_trial(engine, request)
                                                          : (struct bo_choice){FERRY_PATH_PLAIN};
    }
    double plain_ns = fy_costs_estimate(&costs, request->direction, FERRY_PATH_PLAIN, bytes);
    if (tuned && isfinite(plain_ns)) {
        choice.plain_ns = plain_ns;
        choice.path_ns = fy_costs_estimate(&costs, request->direction, choice.path, bytes);
    }
    return choice;
}

struct bo_choice bo_engine_choose(struct bo_engine *engine, const struct fy_request *request,
                                  bool may_allocate)
{
    struct bo_choice choice = {FERRY_PATH_PLAIN};
    if (engine->is_broken || bo_forced_path == FERRY_PATH_PLAIN)
        return choice;
    if (!may_allocate && (!engine->link || fy_staging_bytes(&engine->link->device->staging) == 0))
        return (struct bo_choice){FERRY_PATH_PLAIN, .is_put_off = true};
    if (may_allocate && (!engine->link || tuning_is_due(engine)))
        return (struct bo_choice){FERRY_PATH_AUTO};
    pthread_mutex_lock(&engine->lock);
    choice = choose_with_link(engine, request);
    pthread_mutex_unlock(&engine->lock);
    return choice;
}

static void keep_least(double *least, double value)
{
    if (value > 0 && (*least == 0 || value < *least))
        *least = value;
}

/* A saving is claimed only against a plain call that was timed in this run. That could be an
 * outlier, as a first use of memory is, so a second figure must bound it: another such call, or the
 * tuner's. What was claimed against a slower figure is taken back. */
static void claim_saving(struct bo_trial *trial)
{
    if (trial->plain_timings == 0 || trial->plain_timings + (trial->tuned_plain > 0) < 2)
        return;
    double plain = trial->least_plain;
    keep_least(&plain, trial->tuned_plain);
    int64_t saved_ns = (int64_t)(plain * trial->boosted_bytes - trial->boosted_ns);
    bo_tally->saved_ns += saved_ns - trial->claimed_ns;
    trial->claimed_ns = saved_ns;
}

void bo_engine_note_plain(struct bo_engine *engine, const struct fy_request *request, uint64_t ns)
{
    size_t bytes = fy_request_bytes(request);
    pthread_mutex_lock(&engine->lock);
    struct bo_trial *trial = trial_of(engine, request);
    keep_least(&trial->least_plain, (double)ns / (double)bytes);
    trial->plain_timings++;
    claim_saving(trial);
    pthread_mutex_unlock(&engine->lock);
}

void bo_engine_learn(struct bo_engine *engine, const struct fy_request *request,
                     const struct bo_choice *choice, uint64_t ns)
{
    size_t bytes = fy_request_bytes(request);
    struct fy_costs costs;
    double tuned_ns = INFINITY;
    if (fy_request_object(request) == FY_BUFFER && read_costs(engine->link, &costs))
        tuned_ns = fy_costs_estimate(&costs, request->direction, FERRY_PATH_PLAIN, bytes);
    if (isfinite(tuned_ns) && bo_forced_path == FERRY_PATH_AUTO && !request->must_be_whole)
        fy_tuner_observe(engine->link, request->direction, choice->path, bytes, ns);
    if (choice->is_baseline)
        bo_engine_note_plain(engine, request, ns);

    pthread_mutex_lock(&engine->lock);
    struct bo_trial *trial = trial_of(engine, request);
    if (bytes >= BO_LARGE_BYTES && choice->path != FERRY_PATH_MAP) {
        keep_least(choice->is_baseline ? &trial->plain : &trial->staged,
                   (double)ns / (double)bytes);
        trial->runs++;
    }
    if (!choice->is_baseline) {
        trial->boosted_bytes += (double)bytes;
        trial->boosted_ns += (double)ns;
        if (isfinite(tuned_ns))
            keep_least(&trial->tuned_plain, tuned_ns / (double)bytes);
        claim_saving(trial);
    }
    pthread_mutex_unlock(&engine->lock);
}

uint64_t bo_overlap_ns(enum fy_direction direction)
{
    return overlap.ns[direction];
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

/* Left to the driver, the call stalls the thread for a while, and the thread's own work then runs
 * beside the rest. Finished at once, the two run one after the other. */
bool bo_early_finish_pays(struct bo_engine *engine, const struct fy_request *request,
                          const struct bo_choice *choice, uint64_t overlap_ns)
{
    if (bo_forced_path != FERRY_PATH_AUTO || choice->path == FERRY_PATH_AUTO || choice->is_baseline)
        return true;
    double stall_ns = engine->stall[request->direction] * (double)fy_request_bytes(request);
    return choice->path_ns < stall_ns || choice->path_ns + (double)overlap_ns < choice->plain_ns;
}
