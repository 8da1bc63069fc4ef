/* What a new thread inherits from the one that starts it. */
#include "check/shim/threads.h"

#include "check/shim/listener.h"
#include "check/shim/next.h"
#include "check/shim/signals.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

extern void *__libc_stack_end;

struct start {
    void *(*posix_routine)(void *);
    thrd_start_t c11_routine;
    void *argument;
    pthread_t creator;
    enum ck_runner runner;
    ck_signal_bits mask_detail;
};

/* Not on the heap: under a static sanitizer our part of a thread runs before it may call free. */
static struct handover {
    atomic_bool taken;
    struct start start;
} handovers[256];

_Thread_local enum ck_runner ck_runner;
static _Thread_local uintptr_t stack_base;
static atomic_uint program_threads;

enum ck_runner *ck_thread_runner(void)
{
    return &ck_runner;
}

uintptr_t ck_stack_base(void)
{
    enum { START_FRAME_BYTES = 64 }; /* _start pushes a few words */
    if (!stack_base && syscall(SYS_gettid) == getpid())
        stack_base = (uintptr_t)__libc_stack_end - START_FRAME_BYTES;
    return stack_base;
}

unsigned ck_program_threads(void)
{
    return program_threads;
}

/* Counts the thread before it can run. */
static struct handover *hand_over(struct start start)
{
    start.runner = ck_runner == CK_PROGRAM ? CK_PROGRAM : CK_DRIVER;
    start.creator = pthread_self();
    program_threads += ck_runner == CK_PROGRAM;
    for (;;) {
        for (size_t i = 0; i < sizeof handovers / sizeof *handovers; i++) {
            if (!atomic_exchange(&handovers[i].taken, true)) {
                handovers[i].start = start;
                return &handovers[i];
            }
        }
        /* Not libc's, which is a cancellation point. */
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = 100000}, NULL);
    }
}

static void give_back(struct handover *handover)
{
    handover->start.argument = NULL; /* or a leak checker would think it still in use */
    handover->taken = false;
}

static void withdraw(struct handover *handover)
{
    program_threads -= ck_runner == CK_PROGRAM;
    give_back(handover);
}

static struct start take_over(struct handover *handover, const void *frame)
{
    struct start start = handover->start;
    give_back(handover);
    ck_runner = start.runner;
    stack_base = (uintptr_t)frame;
    ck_mask_adopt(start.mask_detail);
    /* A sanitizer may have yet to set the thread up, and intercepts what the listener calls. */
    if (ck_runner == CK_PROGRAM && !__sanitizer_set_death_callback)
        ck_tell_thread_started(start.creator);
    return start;
}

static void *run_posix(void *handover)
{
    struct start start = take_over(handover, __builtin_frame_address(0));
    return start.posix_routine(start.argument);
}

static int run_c11(void *handover)
{
    struct start start = take_over(handover, __builtin_frame_address(0));
    return start.c11_routine(start.argument);
}

/* A mask in the attributes reaches the kernel as it is, and means what it says. */
static ck_signal_bits detail_for(const pthread_attr_t *attributes)
{
#ifdef PTHREAD_ATTR_NO_SIGMASK_NP
    sigset_t mask;
    if (attributes && pthread_attr_getsigmask_np(attributes, &mask) == 0)
        return ck_bits_of(&mask);
#endif
    (void)attributes;
    return ck_mask_detail();
}

FY_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                             void *(*routine)(void *), void *argument)
{
    struct handover *handover = hand_over((struct start){
        .posix_routine = routine, .argument = argument, .mask_detail = detail_for(attributes)});
    int error = NEXT(pthread_create)(thread, attributes, run_posix, handover);
    if (error)
        withdraw(handover);
    return error;
}

FY_EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct handover *handover = hand_over((struct start){
        .c11_routine = routine, .argument = argument, .mask_detail = ck_mask_detail()});
    int result = NEXT(thrd_create)(thread, run_c11, handover);
    if (result != thrd_success)
        withdraw(handover);
    return result;
}

/* The threads that were about to start do not exist in the child. */
static void clear_handovers(void)
{
    for (size_t i = 0; i < sizeof handovers / sizeof *handovers; i++)
        if (handovers[i].taken)
            give_back(&handovers[i]);
}

__attribute__((constructor)) static void prepare_for_fork(void)
{
    pthread_atfork(NULL, NULL, clear_handovers);
}
