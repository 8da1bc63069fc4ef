/* The checked program of the tests. Each argument is an act; some take the next as their value.
 * The tests find a line by its label. */
#include "reporter.h"

#include "base/numbers.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static const char *kernel = "scale";
static volatile size_t copied_bytes = 64;
static char copy[64];

static inline __attribute__((always_inline)) const struct ck_stack *enqueue(void)
{
    return reporter_call(); /* line: enqueue */
}

APART static void race(void)
{
    const struct ck_stack *earlier = enqueue(); /* line: inlined */
    errno = EDOM;
    reporter_error(earlier, kernel); /* line: error */
    if (errno != EDOM)
        abort();
}

static void warn(void)
{
    reporter_warning(reporter_call()); /* line: warning */
}

static void repeat(void)
{
    for (int i = 0; i < 1000; i++)
        race();
}

static void two_kernels(void)
{
    for (int i = 0; i < 6; i++) {
        kernel = i % 3 ? "first" : "second";
        race();
    }
}

static void *repeat_in_thread(void *unused)
{
    repeat();
    return unused;
}

static void threads(void)
{
    pthread_t all[4];
    for (size_t i = 0; i < FY_COUNT(all); i++)
        pthread_create(&all[i], NULL, repeat_in_thread, NULL);
    for (size_t i = 0; i < FY_COUNT(all); i++)
        pthread_join(all[i], NULL);
}

/* NOLINTNEXTLINE(misc-no-recursion): each of its 2^depth paths is another site */
APART static void branch_to_notes(int depth, bool of_failures)
{
    if (depth == 0) {
        reporter_note(of_failures);
        return;
    }
    branch_to_notes(depth - 1, of_failures);
    branch_to_notes(depth - 1, of_failures);
}

static void eight_notes(void)
{
    branch_to_notes(3, false);
}

static void flood_of_notes(void)
{
    branch_to_notes(11, false);
}

static void flood_of_failures(void)
{
    branch_to_notes(11, true);
}

static void leaks(void)
{
    reporter_leak("event", 3);
    reporter_leak("event", 9); /* line: leak */
    reporter_leak("kernel", 1);
}

APART static void clFinish(void)
{
    reporter_error(NULL, kernel);
}

APART static void hc_clFinish(void)
{
    clFinish();
}

static void through_stubs(void)
{
    hc_clFinish(); /* line: stubs */
}

static void sort_in_library(void);

static void fault(void)
{
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    reporter_guard(page);
    flockfile(stderr);
    memcpy(copy, page, copied_bytes); /* line: memcpy */
    funlockfile(stderr);
    if (*(volatile char *)copy)
        abort();
}

static void plugin(void)
{
    void *library = dlopen(PLUGIN_PATH, RTLD_NOW);
    void (*call)(const struct ck_stack **);
    *(void **)&call = dlsym(library, "plugin_call");
    const struct ck_stack *site;
    call(&site);
    dlclose(library);
    reporter_error(site, kernel);
}

static void call(void)
{
    reporter_call();
}

/* The child goes on with the acts, and then so does the parent. */
static void split(void)
{
    fflush(stdout);
    if (fork() > 0)
        wait(NULL);
}

static void ready_and_pause(void)
{
    puts("ready");
    fflush(stdout);
    pause();
}

static void use_all_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
    while (dup(STDIN_FILENO) >= 0)
        continue;
}

static void close_descriptors(void)
{
    for (int descriptor = 0; descriptor < 1024; descriptor++)
        close(descriptor);
}

static void list_descriptors(void)
{
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        if (fcntl(descriptor, F_GETFD) >= 0)
            dprintf(STDOUT_FILENO, "%d ", descriptor);
    }
    dprintf(STDOUT_FILENO, "\n");
}

static void clear_environment(void)
{
    clearenv();
}

static void become_nobody(void)
{
    if (setuid(65534) != 0)
        abort();
}

static const struct {
    const char *name;
    void (*run)(void);
} acts[] = {{"call", call},
            {"error", race},
            {"warning", warn},
            {"repeat", repeat},
            {"kernels", two_kernels},
            {"threads", threads},
            {"notes", eight_notes},
            {"flood", flood_of_notes},
            {"failures", flood_of_failures},
            {"leaks", leaks},
            {"nowhere", reporter_error_nowhere},
            {"stubs", through_stubs},
            {"library", sort_in_library},
            {"fault", fault},
            {"plugin", plugin},
            {"fork", split},
            {"pause", ready_and_pause},
            {"exhaust", use_all_descriptors},
            {"close", close_descriptors},
            {"descriptors", list_descriptors},
            {"clearenv", clear_environment},
            {"nobody", become_nobody},
            {"limits", reporter_set_limits}};

static void act_with(const char *name, const char *value)
{
    int number = (int)strtol(value, NULL, 10);
    if (strcmp(name, "kernel") == 0)
        kernel = value;
    else if (strcmp(name, "inside") == 0)
        reporter_in_kernel(value); /* line: inside */
    else if (strcmp(name, "say") == 0)
        dprintf(STDOUT_FILENO, "%s\n", value);
    else if (strcmp(name, "signal") == 0)
        raise(number);
    else if (strcmp(name, "stderr") == 0)
        dup2(open(value, O_WRONLY | O_CREAT | O_TRUNC, 0666), STDERR_FILENO);
    else if (strcmp(name, "exit") == 0)
        exit(number);
    else if (strcmp(name, "chdir") != 0 || chdir(value) != 0)
        abort();
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        size_t act = 0;
        while (act < FY_COUNT(acts) && strcmp(acts[act].name, argv[i]) != 0)
            act++;
        if (act < FY_COUNT(acts)) {
            acts[act].run(); /* line: main */
        } else if (i + 1 < argc) {
            act_with(argv[i], argv[i + 1]);
            i++;
        }
    }
    return EXIT_SUCCESS;
}

static void sort_in_library(void)
{
#line 2 "/usr/include/library/sort.h"
    const struct ck_stack *mapped = reporter_call();
    reporter_warning(mapped);
}
