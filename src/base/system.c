#include "base/system.h"

#include "base/numbers.h"

#include <limits.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static unsigned quota_cores(const char *root, const char *group, int group_length)
{
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s%.*s/cpu.max", root, group_length, group);
    FILE *file = fopen(text, "re");
    if (!file)
        return UINT_MAX;
    bool has_line = fgets(text, sizeof text, file);
    fclose(file);
    if (!has_line)
        return UINT_MAX;
    char *rest;
    unsigned long quota = strtoul(text, &rest, 10); /* "max" reads as 0 */
    unsigned long period = strtoul(rest, NULL, 10);
    return quota && period ? (unsigned)((quota + period - 1) / period) : UINT_MAX;
}

unsigned fy_cgroup_cores(const char *root, const char *group)
{
    unsigned cores = UINT_MAX;
    for (int length = (int)strlen(group); length >= 0; length--) {
        if (group[length] == '/' || group[length] == '\0')
            cores = fy_min(cores, quota_cores(root, group, length));
    }
    return cores;
}

static void read_own_cgroup(void *cores)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "0::", 3) == 0)
            *(unsigned *)cores = fy_cgroup_cores("/sys/fs/cgroup", line + 3);
    }
    fclose(file);
}

/* The main thread's mask: the caller may be a worker that the program bound to one core. */
static bool process_affinity(cpu_set_t *cores)
{
    return sched_getaffinity(getpid(), sizeof *cores, cores) == 0;
}

unsigned fy_usable_cores(void)
{
    cpu_set_t mask;
    long cores = process_affinity(&mask) ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
    unsigned quota = UINT_MAX;
    fy_call_with_files(read_own_cgroup, &quota);
    return fy_clamp((size_t)cores, 1, quota);
}

struct start {
    const char *name;
    void *(*body)(void *);
    void *argument;
    sem_t is_named;
};

/* A thread names itself, since naming another opens a file. */
static void *begin_thread(void *argument)
{
    struct start *start = argument;
    void *(*body)(void *) = start->body;
    argument = start->argument;
    cpu_set_t mask;
    prctl(PR_SET_NAME, start->name);
    if (process_affinity(&mask))
        sched_setaffinity(0, sizeof mask, &mask);
    sem_post(&start->is_named);
    return body(argument);
}

/* By the system call, so that the caller gets back exactly its own mask. The checker's
 * pthread_sigmask never blocks its signals. */
static void set_signal_mask(const sigset_t *mask, sigset_t *previous)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, mask, previous, NSIG / CHAR_BIT);
}

bool fy_thread_start(pthread_t *thread, const char *name, void *(*body)(void *), void *argument)
{
    /* Faults stay deliverable: the program may serve them, as mprotect-based schemes do. */
    static const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t previous;
    sigfillset(&blocked);
    for (size_t i = 0; i < FY_COUNT(faults); i++)
        sigdelset(&blocked, faults[i]);

    struct start start = {name, body, argument};
    sem_init(&start.is_named, 0, 0);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    set_signal_mask(&blocked, &previous);
    bool started = pthread_create(thread, NULL, begin_thread, &start) == 0;
    while (started && sem_wait(&start.is_named) != 0)
        continue; /* a signal came */
    set_signal_mask(&previous, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    sem_destroy(&start.is_named);
    return started;
}

struct errand {
    void (*work)(void *);
    void *argument;
};

static void *run_errand(void *errand)
{
    ((struct errand *)errand)->work(((struct errand *)errand)->argument);
    return NULL;
}

bool fy_call_on_new_thread(void (*work)(void *), void *argument)
{
    struct errand errand = {work, argument};
    pthread_t thread;
    if (!fy_thread_start(&thread, "clferry-call", run_errand, &errand))
        return false;
    /* The thread works from this one's stack. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_join(thread, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    return true;
}

static atomic_bool spares_descriptors;

void fy_spare_descriptors(void)
{
    spares_descriptors = true;
}

static bool keep_descriptors_below(unsigned first_closed)
{
    enum { UNSHARE = 1 << 1 }; /* CLOSE_RANGE_UNSHARE; before Linux 5.9 the table stays shared */
    return syscall(SYS_close_range, first_closed, ~0U, UNSHARE) == 0;
}

bool fy_leave_descriptors(void)
{
    return keep_descriptors_below(0);
}

static void run_with_own_descriptors(void *errand)
{
    keep_descriptors_below(STDERR_FILENO + 1);
    run_errand(errand);
}

void fy_call_with_files(void (*work)(void *), void *argument)
{
    if (!spares_descriptors ||
        !fy_call_on_new_thread(run_with_own_descriptors, &(struct errand){work, argument}))
        work(argument);
}
