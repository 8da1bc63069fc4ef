/* Keeps the registered pages, and sees each system call that unmaps or protects memory before it
 * happens, whoever makes it. The caller waits meanwhile, so the supervising thread takes no lock
 * and makes none of those calls. A process that uses OpenCL can thus not `exec` without a `fork`.
 *
 * Giving a page full access is let through: it stops no queue for good, and programs do it. */
#include "stand_in.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ADDRESS_BITS = 48, GUARD_INSTALL = 102 /* advice of Linux 6.13 */ };
enum { FULL_ACCESS = PROT_READ | PROT_WRITE, NOT_YET = -1 };

static uintptr_t page_size;
static atomic_bool *registered; /* for each page of the address space */
static atomic_bool supervisor_runs;
static atomic_int listener = NOT_YET;
static int log_file = -1;

static void hang(const char *cause, uintptr_t page)
{
    char line[200];
    int size = snprintf(line, sizeof line, "ROCm would hang: %s the registered page %#lx\n", cause,
                        (unsigned long)(page * page_size));
    syscall(SYS_write, STDERR_FILENO, line, size);
    syscall(SYS_write, log_file, line, size);
    kill(getpid(), SIGKILL);
}

struct pages {
    uintptr_t first, end;
};

static struct pages pages_of(uintptr_t start, size_t size)
{
    if (!size || (start | size | (start + size)) >> ADDRESS_BITS)
        return (struct pages){0};
    return (struct pages){start / page_size, (start + size - 1) / page_size + 1};
}

void register_pages(const void *start, size_t size, enum device_access access)
{
    struct pages pages = pages_of((uintptr_t)start, start ? size : 0);
    for (uintptr_t page = pages.first; page < pages.end; page++)
        registered[page] = true;
    /* This fails as pinning would, where a page is protected already. */
    if (pages.first != pages.end &&
        syscall(SYS_madvise, pages.first * page_size, (pages.end - pages.first) * page_size,
                access == DEVICE_WRITES ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) &&
        errno == EINVAL)
        hang("the device lacks access at or after", pages.first);
}

static void judge(const struct seccomp_data *call)
{
    struct pages pages = pages_of(call->args[0], call->args[1]);
    bool protects = call->nr == SYS_mprotect || call->nr == SYS_pkey_mprotect;
    if (protects && (call->args[2] & FULL_ACCESS) == FULL_ACCESS)
        return;
    for (uintptr_t page = pages.first; page < pages.end; page++) {
        if (!registered[page])
            continue;
        if (protects || call->nr == SYS_madvise)
            hang("access is being taken from", page);
        registered[page] = false;
    }
}

static void *supervise(void *unused)
{
    supervisor_runs = true;
    while (listener == NOT_YET)
        sched_yield();
    for (pid_t process = getpid();;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call))
            continue;                                       /* a signal took the caller away */
        if (syscall(SYS_tgkill, process, call.pid, 0) == 0) /* and not a child */
            judge(&call.data);
        ioctl(
            listener, SECCOMP_IOCTL_NOTIF_SEND,
            &(struct seccomp_notif_resp){.id = call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
    }
    return unused;
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define NOTIFY BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define NOTIFY_IF(test, value) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, 0, 1), NOTIFY
#define NOTIFY_CALL_IF(call, argument, test, value)                                                \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 4), LOAD(args[argument]), NOTIFY_IF(test, value), \
        ALLOW

static int install_filter(void)
{
    struct sock_filter filter[] = {
        LOAD(nr),
        NOTIFY_IF(BPF_JEQ, SYS_mprotect),
        NOTIFY_IF(BPF_JEQ, SYS_pkey_mprotect),
        NOTIFY_IF(BPF_JEQ, SYS_munmap),
        NOTIFY_IF(BPF_JEQ, SYS_mremap),
        NOTIFY_CALL_IF(SYS_mmap, 3, BPF_JSET, MAP_FIXED),
        NOTIFY_CALL_IF(SYS_madvise, 2, BPF_JEQ, GUARD_INSTALL),
        ALLOW,
    };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL))
        return -1;
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC |
                            SECCOMP_FILTER_FLAG_TSYNC_ESRCH,
                        &(struct sock_fprog){sizeof filter / sizeof *filter, filter});
}

static void need(bool present, const char *what)
{
    if (!present) {
        fprintf(stderr, "skipped: needs %s\n", what);
        _exit(77);
    }
}

void start_supervisor(void)
{
    page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
    registered = mmap(NULL, ((size_t)1 << ADDRESS_BITS) / page_size, FULL_ACCESS,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    need(registered != MAP_FAILED, "leave to overcommit memory");
    need(madvise(registered, page_size, MADV_POPULATE_WRITE) == 0, "Linux 5.14");
    const char *log = getenv("ROCM_STAND_IN_LOG");
    if (log)
        log_file = open(log, O_WRONLY | O_APPEND | O_CLOEXEC);

    pthread_t thread;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    need(pthread_create(&thread, NULL, supervise, NULL) == 0, "a thread");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    while (!supervisor_runs)
        sched_yield();
    int descriptor = install_filter();
    need(descriptor >= 0, "seccomp with user notification");
    listener = descriptor;
}
