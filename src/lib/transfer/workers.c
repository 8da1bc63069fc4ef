#include "lib/transfer/workers.h"

#include "base/numbers.h"
#include "base/system.h"

#include <stdatomic.h>
#include <sys/queue.h>

enum { MOST_WORKERS = 63 };

#define BYTES_WORTH_A_THREAD (512 * FY_KIB)

struct team {
    void (*work)(void *);
    void *argument;
    unsigned vacancies;
    unsigned working;
    TAILQ_ENTRY(team) entry; /* listed while it has vacancies */
};

static struct {
    pthread_mutex_t lock;
    pthread_cond_t hiring;
    pthread_cond_t left;
    TAILQ_HEAD(, team) teams;
    pthread_t threads[MOST_WORKERS];
    unsigned count;
    unsigned cores;  /* zero until first needed */
    unsigned wanted; /* by all running teams together */
    bool stopping;
} pool = {
    .lock = PTHREAD_MUTEX_INITIALIZER,
    .hiring = PTHREAD_COND_INITIALIZER,
    .left = PTHREAD_COND_INITIALIZER,
    .teams = TAILQ_HEAD_INITIALIZER(pool.teams),
};

static void *serve(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    while (!pool.stopping) {
        struct team *team = TAILQ_FIRST(&pool.teams);
        if (!team) {
            pthread_cond_wait(&pool.hiring, &pool.lock);
            continue;
        }
        team->working++;
        if (--team->vacancies == 0)
            TAILQ_REMOVE(&pool.teams, team, entry);
        pthread_mutex_unlock(&pool.lock);
        team->work(team->argument);
        pthread_mutex_lock(&pool.lock);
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

void fy_workers_run(unsigned threads, void (*work)(void *), void *argument)
{
    if (threads <= 1) {
        work(argument);
        return;
    }
    struct team team = {.work = work, .argument = argument, .vacancies = threads - 1};
    pthread_mutex_lock(&pool.lock);
    pool.wanted += threads - 1;
    grow();
    TAILQ_INSERT_TAIL(&pool.teams, &team, entry);
    bool wake_all = threads > pool.count;
    pthread_mutex_unlock(&pool.lock);
    if (wake_all)
        pthread_cond_broadcast(&pool.hiring);
    for (unsigned i = 1; i < threads && !wake_all; i++)
        pthread_cond_signal(&pool.hiring);

    work(argument);

    pthread_mutex_lock(&pool.lock);
    pool.wanted -= threads - 1;
    if (team.vacancies > 0)
        TAILQ_REMOVE(&pool.teams, &team, entry);
    while (team.working > 0)
        pthread_cond_wait(&pool.left, &pool.lock);
    pthread_mutex_unlock(&pool.lock);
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
