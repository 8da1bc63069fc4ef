/* usage: generator [--seed N] [--episodes N] [--first N] [--threads N] [--trace]
 *
 * Each thread runs that many episodes, from the given one on. CASE_PLATFORM chooses the driver.
 * A failure prints the trace of its episode, since it may not come again; --trace prints all. */
#include "generator.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>

enum { MAX_THREADS = 16, WORKER_STACK = 128 << 10, LINE = 400 };

_Thread_local struct worker *me;
uint64_t seed = 1;
bool tracing;

static uint64_t episodes = 20, first_episode, threads = 3;
static pthread_barrier_t all_idle, meeting;
static struct worker *workers[MAX_THREADS + 1];

/* Without stdio's streams, which need more stack than some threads have. */
__attribute__((format(printf, 2, 0))) static size_t format_line(char line[LINE], const char *format,
                                                                va_list arguments)
{
    int size = snprintf(line, LINE, "seed %llu: ", (unsigned long long)seed);
    if (me)
        size += snprintf(line + size, LINE - size, "thread %d, episode %u, %s: ", me->number,
                         me->episode_number, me->step);
    vsnprintf(line + size, LINE - size, format, arguments);
    size_t length = strlen(line);
    line[length] = '\n';
    return length + 1;
}

static void say(const char *text, size_t size)
{
    if (write(STDERR_FILENO, text, size) < 0)
        _exit(2);
}

void fail(const char *format, ...)
{
    char line[LINE];
    va_list arguments;
    va_start(arguments, format);
    size_t size = format_line(line, format, arguments);
    va_end(arguments);
    if (me && !tracing)
        say(NOW->history, NOW->history_size);
    say(line, size);
    _exit(1);
}

void trace(const char *format, ...)
{
    char line[LINE];
    va_list arguments;
    va_start(arguments, format);
    size_t size = format_line(line, format, arguments);
    va_end(arguments);
    if (tracing) {
        say(line, size);
    } else if (size <= sizeof NOW->history - NOW->history_size) {
        memcpy(NOW->history + NOW->history_size, line, size);
        NOW->history_size += size;
    }
}

/* A time limit ends a program that hangs with this signal. */
static void on_termination(int number)
{
    for (uint64_t i = 0; i <= threads; i++)
        say(workers[i]->episode.history, workers[i]->episode.history_size);
    _exit(128 + number);
}

void take(sem_t *semaphore, const char *awaited)
{
    struct timespec deadline = {.tv_sec = time(NULL) + 60};
    while (sem_timedwait(semaphore, &deadline)) {
        if (errno != EINTR)
            fail("%s never came", awaited);
    }
}

void meet_other_workers(void)
{
    if (me != workers[0])
        pthread_barrier_wait(&meeting);
}

static void parse(int argc, char **argv)
{
    static const struct option options[] = {
        {"seed", required_argument},  {"episodes", required_argument},
        {"first", required_argument}, {"threads", required_argument},
        {"trace", no_argument},       {0}};
    uint64_t *numbers[] = {&seed, &episodes, &first_episode, &threads};
    bool valid = true;
    for (int found, index; valid && (found = getopt_long(argc, argv, "", options, &index)) != -1;) {
        char *end = "";
        if (found == 0 && options[index].has_arg)
            *numbers[index] = strtoull(optarg, &end, 10);
        else
            tracing = true;
        valid = found == 0 && !*end && end != optarg;
    }
    if (!valid || optind != argc || !episodes || !threads || threads > MAX_THREADS) {
        fprintf(stderr,
                "usage: %s [--seed N] [--episodes N] [--first N] [--threads 1-%d] [--trace]\n",
                argv[0], MAX_THREADS);
        exit(2);
    }
}

/* The first two queues are everyone's. Every second one is out of order, if the driver can. */
static struct worker *new_worker(int number, const struct worker *other)
{
    struct worker *worker = NOT_NULL(calloc(1, sizeof *worker));
    worker->number = number;
    worker->step = "start";
    worker->file = memfd_create("generator", MFD_CLOEXEC);
    worker->scratch = NOT_NULL(malloc(4 * LARGEST));
    REQUIRE(worker->file >= 0 && write(worker->file, "", 1) == 1);
    OK(sem_init(&worker->called_back, 0, 0));
    OK(sem_init(&worker->errand_done, 0, 0));
    for (int i = 0; i < MAX_QUEUES; i++) {
        bool out_of_order = i % 2 && driver.out_of_order;
        worker->queues[i] =
            other && i < 2 ? other->queues[i]
                           : new_queue(out_of_order ? CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE : 0);
    }
    worker->pinning_queue = new_queue(0);
    create_kernels(worker);
    return worker;
}

static void *work(void *worker)
{
    me = worker;
    for (uint64_t i = 0; i < episodes; i++) {
        me->episode_number = first_episode + i;
        run_episode();
    }
    /* It stays alive while the descriptors are counted. */
    pthread_barrier_wait(&all_idle);
    pthread_barrier_wait(&all_idle);
    return NULL;
}

int main(int argc, char **argv)
{
    parse(argc, argv);
    limit_descriptors();
    open_device();
    study_driver(threads > 1);
    build_kernels();
    for (int i = 0; i <= (int)threads; i++)
        workers[i] = new_worker(i, i ? workers[0] : NULL);
    int spare = spare_descriptors();
    start_signals();
    OK(sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_termination}, NULL));
    me = workers[0];
    on_small_stack(transfer_on_idle_queue);

    pthread_t handles[MAX_THREADS];
    pthread_attr_t attributes;
    OK(pthread_attr_init(&attributes));
    OK(pthread_attr_setstacksize(&attributes, WORKER_STACK));
    OK(pthread_barrier_init(&meeting, NULL, threads));
    OK(pthread_barrier_init(&all_idle, NULL, threads + 1));
    for (uint64_t i = 0; i < threads; i++)
        OK(pthread_create(&handles[i], &attributes, work, workers[i + 1]));
    pthread_barrier_wait(&all_idle);

    run_episode();
    int still_spare = spare_descriptors();
    if (still_spare < spare)
        fail("%d descriptors were to be had at first, and now only %d", spare, still_spare);
    me->episode_number++;
    without_spare_descriptors(run_episode);

    pthread_barrier_wait(&all_idle);
    for (uint64_t i = 0; i < threads; i++)
        OK(pthread_join(handles[i], NULL));
    stop_signals();
    print_step_counts();
    return 0;
}
