#include "boost/pins/pages.h"

#include "base/system.h"

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Two threads share the descriptor. The registrar may wait for malloc's lock, whose holder may be
 * in munmap, waiting for the reporter. */
static int reports = -1;
static const struct bo_page_listener *listener;
static sem_t asked, answered;
static struct fy_span wanted;
static bool is_watched;

static void *report(void *unused)
{
    for (;;) {
        poll(&(struct pollfd){reports, POLLIN}, 1, -1);
        listener->before();
        for (struct uffd_msg message; read(reports, &message, sizeof message) == sizeof message;) {
            if (message.event == UFFD_EVENT_REMAP)
                listener->lost((struct fy_span){message.arg.remap.from,
                                                message.arg.remap.from + message.arg.remap.len});
            else
                listener->lost((struct fy_span){message.arg.remove.start, message.arg.remove.end});
        }
        listener->after();
    }
    return unused;
}

/* The flag came with Linux 5.11, which also gives a forked child copies of pinned pages, so that
 * the parent keeps its own. */
static bool open_reports(void)
{
    struct uffdio_api api = {UFFD_API, UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMOVE |
                                           UFFD_FEATURE_EVENT_REMAP};
    pthread_t thread;
    if (!fy_leave_descriptors())
        return false;
    reports = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | UFFD_USER_MODE_ONLY);
    return reports >= 0 && ioctl(reports, UFFDIO_API, &api) == 0 &&
           fy_thread_start(&thread, "boost-pages", report, NULL) && pthread_detach(thread) == 0;
}

/* Whole mappings, since registering a part would split one, and mremap refuses to span two. Empty
 * if any is of the wrong kind. */
static struct fy_span mappings_around(struct fy_span range)
{
    FILE *file = fopen("/proc/self/maps", "re");
    struct fy_span around = {range.begin, range.begin};
    char *line = NULL;
    size_t capacity = 0;
    while (file && around.end < range.end && getline(&line, &capacity, file) > 0) {
        char *rest;
        size_t begin = strtoul(line, &rest, 16);
        size_t end = strtoul(rest + 1, &rest, 16);
        static const char anonymous[] = " rw-p 00000000 00:00 0";
        if (end <= around.end)
            continue;
        if (begin > around.end || strncmp(rest, anonymous, strlen(anonymous)) != 0)
            break;
        around = (struct fy_span){begin < around.begin ? begin : around.begin, end};
    }
    free(line);
    if (file)
        fclose(file);
    return around.end >= range.end ? around : (struct fy_span){0};
}

static void *register_ranges(void *unused)
{
    bool is_open = open_reports();
    for (;;) {
        while (sem_wait(&asked) != 0)
            continue;
        struct fy_span around = is_open ? mappings_around(wanted) : (struct fy_span){0};
        struct uffdio_register request = {{around.begin, around.end - around.begin},
                                          UFFDIO_REGISTER_MODE_WP};
        is_watched = !fy_span_is_empty(around) && ioctl(reports, UFFDIO_REGISTER, &request) == 0;
        sem_post(&answered);
    }
    return unused;
}

bool bo_pages_watch(const struct bo_page_listener *given, struct fy_span range)
{
    static bool has_registrar;
    pthread_t thread;
    if (!listener) {
        listener = given;
        has_registrar = sem_init(&asked, 0, 0) == 0 && sem_init(&answered, 0, 0) == 0 &&
                        fy_thread_start(&thread, "boost-register", register_ranges, NULL) &&
                        pthread_detach(thread) == 0;
    }
    if (!has_registrar)
        return false;
    wanted = range;
    sem_post(&asked);
    while (sem_wait(&answered) != 0)
        continue;
    return is_watched;
}
