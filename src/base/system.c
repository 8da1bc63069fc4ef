#include "base/system.h"

#include "base/numbers.h"

#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static unsigned own_cgroup_cores(void)
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    if (!file)
        return UINT_MAX;
    unsigned cores = UINT_MAX;
    char line[PATH_MAX];
    while (fgets(line, sizeof line, file)) {
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "0::", 3) == 0)
            cores = fy_cgroup_cores("/sys/fs/cgroup", line + 3);
    }
    fclose(file);
    return cores;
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
    return fy_clamp((size_t)cores, 1, own_cgroup_cores());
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

    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    bool started = pthread_create(thread, NULL, body, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (!started)
        return false;

    pthread_setname_np(*thread, name);
    cpu_set_t mask;
    if (process_affinity(&mask))
        pthread_setaffinity_np(*thread, sizeof mask, &mask);
    return true;
}
