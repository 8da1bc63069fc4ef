/* A few runner threads take turns at one role, the poller, which looks for a job that can start
 * and then leaves the role to run it.
 *
 * Prerequisites are polled, because event callbacks will not do: NVIDIA 580 delivers them 20 ms
 * late, and PoCL 3.1 and rusticl 22.3 omit them when a command fails. The pause between polls is a
 * small share of the time waited so far. With no job left, every runner soon sleeps without a
 * timer.
 *
 * No driver call is made under the lock, since jobs may be submitted from a driver's callback. */
#include "lib/transfer/scheduler.h"

#include "base/system.h"
#include "lib/transfer/link.h"

#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/prctl.h>

enum {
    MOST_RUNNERS = 4,
    TIMER_SLACK_NS = 1000,
};

/* To wake a thread costs more than a medium transfer gains, so both ends of an errand stay awake.
 */
#define LINGERING_NS (250 * FY_NS_PER_US)

TAILQ_HEAD(job_list, fy_job);

static struct {
    pthread_mutex_t lock;
    pthread_cond_t role_vacant;
    pthread_cond_t news;     /* for the poller: a job came or ended */
    pthread_cond_t finished; /* for fy_scheduler_drain */
    struct job_list unfinished;
    struct job_list arrived;
    struct job_list waiting; /* the poller's own, used without the lock */
    size_t unstarted;        /* arrived plus waiting */
    _Atomic uint64_t submitted;
    _Atomic uint64_t ended;
    uint64_t latest_news_ns;
    bool has_poller;
    bool stopping;
    pthread_t runners[MOST_RUNNERS];
    unsigned runner_count, most_runners, idle_runners;
} state = {
    .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
    .role_vacant = PTHREAD_COND_INITIALIZER,
    .news = PTHREAD_COND_INITIALIZER,
    .finished = PTHREAD_COND_INITIALIZER,
    .unfinished = TAILQ_HEAD_INITIALIZER(state.unfinished),
    .arrived = TAILQ_HEAD_INITIALIZER(state.arrived),
    .waiting = TAILQ_HEAD_INITIALIZER(state.waiting),
};

static void *serve(void *unused);

static void add_runner(void)
{
    if (state.runner_count < state.most_runners &&
        fy_thread_start(&state.runners[state.runner_count], "clferry-run", serve, NULL))
        state.runner_count++;
}

static void announce(void)
{
    state.latest_news_ns = fy_now_ns();
    if (state.has_poller)
        pthread_cond_signal(&state.news);
}

static void fill_role(void)
{
    FY_ASSERT_LOCKED(&state.lock);
    if (state.has_poller || state.unstarted == 0)
        return;
    if (state.idle_runners > 0)
        pthread_cond_signal(&state.role_vacant);
    else
        add_runner();
}

static bool can_start(struct fy_job *job)
{
    const struct fy_events *events = &job->prerequisites;
    while (job->prerequisites_ended < events->count &&
           fy_event_status(job->cl, events->items[job->prerequisites_ended]) <= CL_COMPLETE)
        job->prerequisites_ended++;
    return job->prerequisites_ended == events->count;
}

/* Gives up when another job ends, which most likely frees one near the front. */
static struct fy_job *take_startable(uint64_t ended)
{
    struct fy_job *job;
    TAILQ_FOREACH (job, &state.waiting, waiting_entry) {
        if (can_start(job)) {
            TAILQ_REMOVE(&state.waiting, job, waiting_entry);
            return job;
        }
        if (state.ended != ended)
            break;
    }
    return NULL;
}

static void pause_polling(uint64_t scan_began_ns)
{
    uint64_t now = fy_now_ns();
    uint64_t pause = fy_poll_pause_ns(now - state.latest_news_ns);
    /* However many jobs wait, scanning takes only a share of a core. */
    uint64_t until = now + fy_max(pause, 4 * (now - scan_began_ns));
    struct timespec deadline = {(time_t)(until / FY_NS_PER_S), (long)(until % FY_NS_PER_S)};
    pthread_cond_clockwait(&state.news, &state.lock, CLOCK_MONOTONIC, &deadline);
}

static struct fy_job *poll_for_job(void)
{
    state.has_poller = true;
    struct fy_job *job = NULL;
    while (!job) {
        TAILQ_CONCAT(&state.waiting, &state.arrived, waiting_entry);
        uint64_t ended = state.ended;
        pthread_mutex_unlock(&state.lock);
        uint64_t began_ns = fy_now_ns();
        job = take_startable(ended);
        pthread_mutex_lock(&state.lock);
        if (!job && state.ended == ended && TAILQ_EMPTY(&state.arrived))
            pause_polling(began_ns);
    }
    state.unstarted--;
    state.has_poller = false;
    fill_role();
    return job;
}

static void run_job_unlocking(struct fy_job *job)
{
    pthread_mutex_unlock(&state.lock);
    cl_int status = fy_job_perform(job);
    if (!job->is_awaited)
        fy_link_keep_failure(job->links[0], status);
    fy_job_end(job, status);
    pthread_mutex_lock(&state.lock);

    TAILQ_REMOVE(&state.unfinished, job, unfinished_entry);
    free(job);
    state.ended++;
    announce();
    pthread_cond_broadcast(&state.finished);
}

static void linger_unlocking(uint64_t until_ns)
{
    uint64_t seen = state.submitted;
    pthread_mutex_unlock(&state.lock);
    while (state.submitted == seen && fy_now_ns() < until_ns)
        sched_yield();
    pthread_mutex_lock(&state.lock);
}

static cl_int run_errand(struct fy_job *job);

static void *serve(void *unused)
{
    uint64_t awake_until_ns = 0;
    prctl(PR_SET_TIMERSLACK, TIMER_SLACK_NS);
    pthread_mutex_lock(&state.lock);
    while (!state.stopping) {
        if (!state.has_poller && state.unstarted > 0) {
            struct fy_job *job = poll_for_job();
            bool is_errand = job->run == run_errand;
            run_job_unlocking(job);
            awake_until_ns = is_errand ? fy_now_ns() + LINGERING_NS : 0;
            continue;
        }
        state.idle_runners++;
        if (fy_now_ns() < awake_until_ns)
            linger_unlocking(awake_until_ns);
        else
            pthread_cond_wait(&state.role_vacant, &state.lock);
        state.idle_runners--;
    }
    pthread_mutex_unlock(&state.lock);
    return unused;
}

cl_int fy_scheduler_start(void)
{
    pthread_mutex_lock(&state.lock);
    if (state.runner_count == 0) {
        state.most_runners = fy_min(fy_usable_cores(), MOST_RUNNERS);
        add_runner();
    }
    bool started = state.runner_count > 0;
    pthread_mutex_unlock(&state.lock);
    return started ? CL_SUCCESS : FY_FAIL(CL_OUT_OF_HOST_MEMORY, "cannot start a thread");
}

void fy_scheduler_submit(struct fy_job *job)
{
    pthread_mutex_lock(&state.lock);
    job->serial = ++state.submitted;
    TAILQ_INSERT_TAIL(&state.unfinished, job, unfinished_entry);
    TAILQ_INSERT_TAIL(&state.arrived, job, waiting_entry);
    state.unstarted++;
    announce();
    fill_role();
    pthread_mutex_unlock(&state.lock);
}

static cl_int do_nothing(struct fy_job *job)
{
    (void)job;
    return CL_SUCCESS;
}

cl_int fy_scheduler_bridge(ferry_link *link, struct fy_events *events, bool barrier, cl_event *tail)
{
    FY_TRY(fy_scheduler_start());
    struct fy_job *job = malloc(sizeof *job);
    if (!job)
        return FY_OUT_OF_MEMORY();
    *job = (struct fy_job){link->cl, do_nothing, .links = {link}, .prerequisites = *events};
    *events = (struct fy_events){0};
    cl_event gate;
    cl_int status = fy_job_add_gate(job, link->context, FY_GATE_PAUSE, &gate);
    if (status == CL_SUCCESS)
        status = barrier ? fy_enqueue_barrier(link, (struct fy_waits){1, &gate}, tail)
                         : fy_enqueue_marker(link->cl, &link->quirks, link->queue,
                                             (struct fy_waits){1, &gate}, tail);
    if (status != CL_SUCCESS) {
        fy_job_abandon(job);
        return status;
    }
    fy_job_add_tail(job, link, *tail);
    fy_scheduler_submit(job);
    return CL_SUCCESS;
}

struct errand {
    cl_int (*work)(void *);
    void *argument;
    struct fy_failure failure;
    sem_t done;
};

struct errand_job {
    struct fy_job job;
    struct errand *errand;
};

static cl_int run_errand(struct fy_job *job)
{
    struct errand *errand = ((struct errand_job *)job)->errand;
    fy_failure_keep(&errand->failure, errand->work(errand->argument));
    sem_post(&errand->done);
    return CL_SUCCESS;
}

cl_int fy_scheduler_call(ferry_link *link, ferry_link *other_link, cl_int (*work)(void *),
                         void *argument)
{
    struct errand errand = {work, argument};
    struct errand_job wanted = {{link->cl, run_errand, .links = {link, other_link}}, &errand};
    struct errand_job *job = NULL;
    if (fy_job_may_run_in_background(&wanted.job) && fy_scheduler_start() == CL_SUCCESS)
        job = malloc(sizeof *job);
    if (!job)
        return work(argument);
    *job = wanted;
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    sem_init(&errand.done, 0, 0);
    fy_scheduler_submit(&job->job);
    uint64_t awake_until_ns = fy_now_ns() + LINGERING_NS;
    /* A signal ends a wait too. */
    while ((fy_now_ns() < awake_until_ns ? sem_trywait(&errand.done) : sem_wait(&errand.done)) != 0)
        sched_yield();
    sem_destroy(&errand.done);
    pthread_setcancelstate(cancel_state, NULL);
    return fy_failure_report(&errand.failure);
}

bool fy_scheduler_is_valid(void)
{
    size_t count = 0;
    uint64_t serial = 0;
    bool valid = true;
    const struct fy_job *job;
    pthread_mutex_lock(&state.lock);
    TAILQ_FOREACH (job, &state.unfinished, unfinished_entry) {
        valid &= job->serial > serial;
        serial = job->serial;
        count++;
    }
    valid &= count == state.submitted - state.ended && state.unstarted <= count &&
             count - state.unstarted <= state.runner_count - state.idle_runners;
    pthread_mutex_unlock(&state.lock);
    return valid;
}

static bool has_unfinished(const ferry_link *link, uint64_t last_serial)
{
    const struct fy_job *job;
    TAILQ_FOREACH (job, &state.unfinished, unfinished_entry) {
        if (job->serial <= last_serial && (job->links[0] == link || job->links[1] == link))
            return true;
    }
    return false;
}

void fy_scheduler_drain(const ferry_link *link)
{
    pthread_mutex_lock(&state.lock);
    uint64_t last_serial = state.submitted;
    while (has_unfinished(link, last_serial))
        pthread_cond_wait(&state.finished, &state.lock);
    pthread_mutex_unlock(&state.lock);
}

void fy_scheduler_stop(void)
{
    pthread_mutex_lock(&state.lock);
    state.stopping = true;
    pthread_cond_broadcast(&state.role_vacant);
    pthread_mutex_unlock(&state.lock);
    for (unsigned i = 0; i < state.runner_count; i++)
        pthread_join(state.runners[i], NULL);
    state.runner_count = 0;
    state.stopping = false;
}
