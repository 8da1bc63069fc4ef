#include "lib/transfer/workers.h"

#include "base/numbers.h"
#include "base/system.h"

#include <sched.h>
#include <stdatomic.h>
#include <sys/queue.h>

enum { MOST_WORKERS = 63, BRISK_THREADS = 8 };

#define BYTES_WORTH_A_THREAD (512 * FY_KIB)
#define BRISK_PIECE_BYTES (32 * FY_KIB)
#define LINGERING_NS (250 * FY_NS_PER_US)

struct team {
    void (*work)(void *);
    void *argument;
    unsigned vacancies;
    _Atomic unsigned working;
    bool is_brisk;
    TAILQ_ENTRY(team) entry; /* listed while it has vacancies */
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t hiring;
    pthread_cond_t left;
    TAILQ_HEAD(, team) teams;
    pthread_t threads[MOST_WORKERS];
    unsigned count;
    unsigned cores;     /* zero until first needed */
    unsigned wanted;    /* by all running teams together */
    unsigned lingering; /* threads that are awake, and have no work */
    _Atomic unsigned teams_formed;
    bool stopping;
} pool = {
    .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
    .hiring = PTHREAD_COND_INITIALIZER,
    .left = PTHREAD_COND_INITIALIZER,
    .teams = TAILQ_HEAD_INITIALIZER(pool.teams),
};

/* To sleep on the lock would cost more than the work of a brisk team. */
static void lock_briskly(void)
{
    enum { MOST_TRIES = 64 };
    for (unsigned tries = 0; tries < MOST_TRIES; tries++) {
        if (pthread_mutex_trylock(&pool.lock) == 0)
            return;
        sched_yield();
    }
    pthread_mutex_lock(&pool.lock);
}

static void linger_unlocking(uint64_t until_ns)
{
    unsigned seen = pool.teams_formed;
    pool.lingering++;
    pthread_mutex_unlock(&pool.lock);
    while (pool.teams_formed == seen && fy_now_ns() < until_ns)
        sched_yield();
    lock_briskly();
    pool.lingering--;
}

static void *serve(void *unused)
{
    uint64_t awake_until_ns = 0;
    pthread_mutex_lock(&pool.lock);
    while (!pool.stopping) {
        struct team *team = TAILQ_FIRST(&pool.teams);
        if (!team) {
            if (fy_now_ns() < awake_until_ns)
                linger_unlocking(awake_until_ns);
            else
                pthread_cond_wait(&pool.hiring, &pool.lock);
            continue;
        }
        team->working++;
        if (--team->vacancies == 0)
            TAILQ_REMOVE(&pool.teams, team, entry);
        pthread_mutex_unlock(&pool.lock);
        team->work(team->argument);
        if (team->is_brisk)
            awake_until_ns = fy_now_ns() + LINGERING_NS;
        lock_briskly();
        if (--team->working == 0)
            pthread_cond_broadcast(&pool.left);
    }
    pthread_mutex_unlock(&pool.lock);
    return unused;
}

static void grow(void)
{
    if (pool.cores == 0)
        pool.cores = fy_usable_cores();
    size_t goal = fy_min(pool.wanted, fy_min(pool.cores - 1, MOST_WORKERS));
    while (pool.count < goal &&
           fy_thread_start(&pool.threads[pool.count], "clferry-copy", serve, NULL))
        pool.count++;
}

static void run_team(unsigned threads, struct team *team)
{
    if (threads <= 1) {
        team->work(team->argument);
        return;
    }
    team->vacancies = threads - 1;
    lock_briskly();
    pool.wanted += threads - 1;
    grow();
    TAILQ_INSERT_TAIL(&pool.teams, team, entry);
    bool wake_all = threads > pool.count;
    unsigned awake = 1 + pool.lingering;
    pthread_mutex_unlock(&pool.lock);
    pool.teams_formed++;
    if (wake_all)
        pthread_cond_broadcast(&pool.hiring);
    for (; awake < threads && !wake_all; awake++)
        pthread_cond_signal(&pool.hiring);

    team->work(team->argument);

    for (uint64_t until_ns = fy_now_ns() + LINGERING_NS;
         team->is_brisk && team->working > 0 && fy_now_ns() < until_ns;)
        sched_yield();
    lock_briskly();
    pool.wanted -= threads - 1;
    if (team->vacancies > 0)
        TAILQ_REMOVE(&pool.teams, team, entry);
    while (team->working > 0)
        pthread_cond_wait(&pool.left, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
}

void fy_workers_run(unsigned threads, void (*work)(void *), void *argument)
{
    run_team(threads, &(struct team){.work = work, .argument = argument});
}

void fy_workers_stop(void)
{
    pthread_mutex_lock(&pool.lock);
    pool.stopping = true;
    pthread_cond_broadcast(&pool.hiring);
    pthread_mutex_unlock(&pool.lock);
    for (unsigned i = 0; i < pool.count; i++)
        pthread_join(pool.threads[i], NULL);
    pool.count = 0;
    pool.cores = 0;
    pool.stopping = false;
}

unsigned fy_workers_for(size_t bytes, unsigned most)
{
    return fy_clamp(bytes / BYTES_WORTH_A_THREAD, 1, most);
}

bool fy_outgrows_cache(size_t bytes)
{
    return bytes >= 8 * FY_MIB;
}

struct shared_copy {
    struct fy_cursor to, from;
    size_t bytes;
    size_t piece_bytes;
    _Atomic size_t claimed;
};

static void copy_pieces(void *argument)
{
    struct shared_copy *copy = argument;
    for (size_t at; (at = atomic_fetch_add(&copy->claimed, copy->piece_bytes)) < copy->bytes;) {
        struct fy_cursor to = copy->to;
        struct fy_cursor from = copy->from;
        to.position += at;
        from.position += at;
        fy_region_copy(to, from, fy_min(copy->piece_bytes, copy->bytes - at),
                       fy_outgrows_cache(copy->bytes));
    }
}

void fy_workers_copy(unsigned most_threads, struct fy_cursor to, struct fy_cursor from,
                     size_t bytes)
{
    struct shared_copy copy = {to, from, bytes, BYTES_WORTH_A_THREAD / 2, 0};
    fy_workers_run(fy_workers_for(bytes, most_threads), copy_pieces, &copy);
}

void fy_workers_copy_briskly(unsigned most_threads, struct fy_cursor to, struct fy_cursor from,
                             size_t bytes)
{
    struct shared_copy copy = {to, from, bytes, BRISK_PIECE_BYTES, 0};
    unsigned threads =
        fy_max(fy_workers_for(bytes, most_threads), fy_min(BRISK_THREADS, most_threads));
    run_team(threads, &(struct team){.work = copy_pieces, .argument = &copy, .is_brisk = true});
}
