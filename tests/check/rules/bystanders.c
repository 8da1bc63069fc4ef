/* Legal programs that watching their memory could break. */
#include "scenario.h"
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { COUNT = 3 * N, ROUNDS = 2000 };

/* The target has whole pages of its own, and shares its first and last with the other members. */
struct crowd {
    pthread_mutex_t lock;
    sem_t ping, pong;
    char text[24];
    int target[COUNT];
    char tail[24];
    volatile int counter;
};

static void beside_a_read_in(struct crowd *c, void (*activity)(struct crowd *))
{
    *c = (struct crowd){PTHREAD_MUTEX_INITIALIZER, .text = "twenty-three characters"};
    OK(sem_init(&c->ping, 0, 0) || sem_init(&c->pong, 0, 0));
    READ(counting_buffer(COUNT), c->target, .size = sizeof c->target, .async = true);
    FLUSH(q);
    activity(c);
    FINISH(q);
    VERIFY(c->target, COUNT, i);
}

static void beside_a_read(void (*activity)(struct crowd *))
{
    static struct crowd lasting;
    struct crowd local, *allocated = NOT_NULL(malloc(sizeof *allocated));
    beside_a_read_in(allocated, activity);
    beside_a_read_in(&local, activity);
    beside_a_read_in(&lasting, activity);
    free(allocated);
}

static void count(struct crowd *c)
{
    for (int n = 0; n < ROUNDS; n++)
        c->counter++;
    EXPECT(c->counter == ROUNDS);
}

SCENARIO(neighbours_loaded_and_stored, "legal")
{
    beside_a_read(count);
}

/* libc's vector loops load whole aligned blocks, which here take in bytes of the target. */
static void scan_strings(struct crowd *c)
{
    char *volatile text = c->text, *volatile tail = c->tail;
    EXPECT(strlen(text) == 23 && memchr(text, 'z', sizeof c->text) == NULL);
    memcpy(tail, text, sizeof c->tail);
    EXPECT(strcmp(tail, text) == 0 && strrchr(tail, 'c') == tail + 18 && strlen(tail) == 23);
}

SCENARIO(neighbours_scanned_by_libc, "legal")
{
    beside_a_read(scan_strings);
}

static void echo_through_pipe(struct crowd *c)
{
    int ends[2];
    OK(pipe(ends));
    EXPECT(write(ends[1], c->text, sizeof c->text) == sizeof c->text);
    EXPECT(read(ends[0], c->tail, sizeof c->tail) == sizeof c->tail);
    EXPECT(memcmp(c->tail, c->text, sizeof c->text) == 0);
    OK(close(ends[0]) || close(ends[1]));
}

SCENARIO(neighbours_in_system_calls, "legal")
{
    beside_a_read(echo_through_pipe);
}

static void *count_under_lock(void *crowd)
{
    struct crowd *c = crowd;
    for (int n = 0; n < ROUNDS; n++) {
        OK(pthread_mutex_lock(&c->lock));
        c->counter++;
        OK(pthread_mutex_unlock(&c->lock));
    }
    return NULL;
}

static void contend(struct crowd *c)
{
    on_two_threads(count_under_lock, c, c);
    EXPECT(c->counter == 2 * ROUNDS);
}

SCENARIO(neighbouring_mutex, "legal")
{
    beside_a_read(contend);
}

static void *answer(void *crowd)
{
    struct crowd *c = crowd;
    for (int n = 0; n < 50; n++)
        EXPECT(sem_wait(&c->ping) == 0 && sem_post(&c->pong) == 0);
    return NULL;
}

static void sleep_on_futexes(struct crowd *c)
{
    pthread_t thread;
    OK(pthread_create(&thread, NULL, answer, c));
    for (int n = 0; n < 50; n++)
        EXPECT(sem_post(&c->ping) == 0 && sem_wait(&c->pong) == 0);
    OK(pthread_join(thread, NULL));
}

SCENARIO(neighbouring_futexes, "legal")
{
    beside_a_read(sleep_on_futexes);
}

static void churn_the_heap(struct crowd *c)
{
    for (size_t size = 1; size < 1 << 22; size += size / 3 + 1) {
        char *volatile block = NOT_NULL(calloc(size, 1));
        block = NOT_NULL(realloc(block, 2 * size));
        c->counter += block[size - 1];
        free(block);
    }
    EXPECT(c->counter == 0);
}

SCENARIO(neighbouring_allocations, "legal")
{
    beside_a_read(churn_the_heap);
}

/* The child's copy of the target is its own, and no command will write it. */
static void fork_a_child(struct crowd *c)
{
    pid_t child = fork();
    if (child == 0) {
        explicit_bzero(c->target, sizeof c->target);
        _exit(42);
    }
    int status = 0;
    EXPECT(child > 0 && waitpid(child, &status, 0) == child);
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == 42);
}

SCENARIO(child_forked, "legal")
{
    beside_a_read(fork_a_child);
}

static void run_a_shell(struct crowd *c)
{
    strcpy(c->tail, "exit 42");
    int status = system(c->tail); // NOLINT(cert-env33-c): system is what is tested
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == 42);
}

SCENARIO(child_run_by_system, "legal")
{
    beside_a_read(run_a_shell);
}

static void *transfer_in_a_loop(void *slice)
{
    cl_command_queue queue = new_queue(0);
    cl_mem mem = counting_buffer(16);
    for (int n = 0; n < 200; n++) {
        FILL((int *)slice, 16, -1);
        READ(mem, slice, .size = 16 * sizeof(int), .async = true, .on = queue);
        FINISH(queue);
        VERIFY((int *)slice, 16, i);
    }
    return NULL;
}

SCENARIO(threads_read_into_one_page, "legal")
{
    int *page = numbers(N);
    on_two_threads(transfer_in_a_loop, page, page + 16);
}

static void *wait_and_consume(void *result)
{
    FINISH(q);
    VERIFY((int *)result, COUNT, i);
    return NULL;
}

SCENARIO(thread_waits_for_anothers_read, "legal")
{
    int *result = NOT_NULL(calloc(COUNT, sizeof(int)));
    READ(counting_buffer(COUNT), result, .size = COUNT * sizeof(int), .async = true);
    on_thread(wait_and_consume, result);
    VERIFY(result, COUNT, i);
    free(result);
}

static void *work_with_signals_blocked(void *unused)
{
    sigset_t all, now;
    sigfillset(&all);
    OK(pthread_sigmask(SIG_BLOCK, &all, NULL));
    beside_a_read(scan_strings);

    int *host = numbers(COUNT);
    cl_mem mem = BUFFER(CL_MEM_USE_HOST_PTR, COUNT * sizeof(int), host), other = counting();
    SEVENS(mem, .size = COUNT * sizeof(int));
    FINISH(q);
    FILL(host, COUNT, -i);
    WRITE(mem, host, .size = COUNT * sizeof(int));
    VERIFY_BUFFER(mem, COUNT, -i);
    int *view = MAP(CL_MAP_WRITE_INVALIDATE_REGION, other);
    FILL(view, N, -i);
    UNMAP(other, view);
    VERIFY_BUFFER(other, N, -i);

    OK(pthread_sigmask(SIG_BLOCK, NULL, &now));
    EXPECT(sigismember(&now, SIGSEGV) && sigismember(&now, SIGTRAP));
    OK(sigpending(&now));
    EXPECT(!sigismember(&now, SIGTRAP));
    return unused;
}

SCENARIO(thread_blocks_all_signals, "legal")
{
    on_thread(work_with_signals_blocked, NULL);
}

static char *lazy_page;
static volatile sig_atomic_t faults, traps;

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (number == SIGTRAP && info->si_code == SI_TKILL)
        traps++;
    else if (number == SIGSEGV && info->si_addr == lazy_page)
        faults += mprotect(lazy_page, PAGE, PROT_READ | PROT_WRITE) == 0;
    else
        _exit(1); /* a signal that this program did not cause */
}

static void install_handlers(void)
{
    struct sigaction mine = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, seen;
    OK(sigaction(SIGSEGV, &mine, NULL) || sigaction(SIGTRAP, &mine, NULL));
    OK(sigaction(SIGSEGV, NULL, &seen));
    EXPECT(seen.sa_sigaction == on_signal);
}

static void take_signals(struct crowd *c)
{
    faults = traps = 0;
    lazy_page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    OK(lazy_page == MAP_FAILED);
    scan_strings(c);
    *(volatile char *)lazy_page = 1;
    OK(raise(SIGTRAP));
    EXPECT(faults == 1 && traps == 1);
}

SCENARIO(handlers_installed_before_the_context, "legal", .before = install_handlers)
{
    beside_a_read(take_signals);
}

SCENARIO(handlers_installed_after_the_context, "legal")
{
    install_handlers();
    beside_a_read(take_signals);
}

static void install_and_take_signals(struct crowd *c)
{
    install_handlers();
    take_signals(c);
}

SCENARIO(handlers_installed_during_a_read, "legal")
{
    beside_a_read(install_and_take_signals);
}

/* The watched word has changed, but by the driver's doing. */
SCENARIO(neighbours_scanned_after_the_driver_wrote, "legal")
{
    struct crowd *c = NOT_NULL(calloc(1, sizeof *c));
    strcpy(c->text, "twenty-three characters");
    cl_event gate = new_gate();
    READ(counting_buffer(COUNT), c->target, .offset = sizeof(int), .async = true, .after = gate);
    OPEN(gate);
    FLUSH(q);
    other_work();
    scan_strings(c);
    FINISH(q);
    VERIFY(c->target, N, i + 1);
    free(c);
}

static pthread_mutex_t pool_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool returned_to_pool;

static void CL_CALLBACK return_to_pool(cl_mem mem, void *unused)
{
    (void)mem, (void)unused;
    OK(pthread_mutex_lock(&pool_lock));
    returned_to_pool = true;
    OK(pthread_mutex_unlock(&pool_lock));
}

/* Unchecked, the kernel is still running at the release, so the driver calls back later. */
SCENARIO(destructor_takes_the_lock_of_the_release, "legal")
{
    cl_mem mem = wrap(numbers(N));
    OK(clSetMemObjectDestructorCallback(mem, return_to_pool, NULL));
    OK(pthread_mutex_lock(&pool_lock));
    LAUNCH("kernel void k(global uint *a) { uint x = a[get_global_id(0)];"
           " for (int i = 0; i < 200000; i++) x = x * x + 3; a[get_global_id(0)] = x; }",
           mem);
    RELEASE(mem);
    OK(pthread_mutex_unlock(&pool_lock));
    FINISH(q);
    await(&returned_to_pool);
}
