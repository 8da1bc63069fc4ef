#include "layer/descriptors.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 256 << 10, KERNEL_SIGSET_BYTES = 8 };

/* glibc's other name for clone. ThreadSanitizer takes a call by the usual one for a fork, whatever
 * its flags, and ends the program when that next starts a thread. */
int clone_unobserved(int (*run)(void *), void *stack, int flags, void *argument,
                     ...) __asm__("__clone");

struct errand {
    int (*work)(void *);
    void *context;
    int result;
};

static int run_errand(void *argument)
{
    struct errand *errand = argument;
    /* Only this task's copy is closed. The table is full, so the lowest number is in use. */
    syscall(SYS_close, 0);
    errand->result = errand->work(errand->context);
    return 0;
}

/* By system call, so that the shim sees neither the stack nor the mask. */
int fy_with_descriptor(int (*work)(void *), void *context)
{
    struct errand errand = {work, context, work(context)};
    if (errand.result != EMFILE)
        return errand.result;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the system call returns an address */
    char *stack = (char *)syscall(SYS_mmap, NULL, (long)STACK_BYTES, (long)(PROT_READ | PROT_WRITE),
                                  (long)(MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK), -1L, 0L);
    if (stack == MAP_FAILED)
        return errand.result;
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, KERNEL_SIGSET_BYTES);
    /* It ends without a signal, so the program gets no SIGCHLD and its wait calls pass it by. */
    int task = clone_unobserved(run_errand, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, &errand);
    if (task > 0)
        syscall(SYS_wait4, task, NULL, __WCLONE, NULL);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, KERNEL_SIGSET_BYTES);
    syscall(SYS_munmap, stack, (long)STACK_BYTES);
    return errand.result;
}
