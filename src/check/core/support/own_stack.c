#include "check/core/support/own_stack.h"

#include "base/numbers.h"
#include "check/core/support/memory.h"

#include <signal.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef CLFERRY_ADDRESS_SANITIZER
#include <sanitizer/common_interface_defs.h>
#else
#define __sanitizer_start_switch_fiber(...)  /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
#define __sanitizer_finish_switch_fiber(...) /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */
#endif

/* Only the pages that are used take memory. */
#define STACK_BYTES (8 * FY_MIB - FY_KIB)

struct errand {
    void (*work)(void *);
    void *argument;
    char *stack;
};

static void run(struct errand *errand)
{
    __attribute__((unused)) const void *outer;
    __attribute__((unused)) size_t outer_bytes;
    __sanitizer_finish_switch_fiber(NULL, &outer, &outer_bytes);
    /* If we came from the alternate stack, the system would take it for unused, and put the frame
     * of a fault over ours. */
    stack_t alternate = {.ss_flags = SS_DISABLE};
    syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, &alternate);
    errand->work(errand->argument);
    if (!(alternate.ss_flags & SS_DISABLE))
        syscall(SYS_sigaltstack, &alternate, NULL);
    __sanitizer_start_switch_fiber(NULL, outer, outer_bytes);
}

#ifdef __x86_64__
/* swapcontext would leave the unwinder no way back. */
__attribute__((visibility("hidden"))) void
ck_call_on_stack(struct errand *errand, void (*function)(struct errand *), char *top);
__asm__(".pushsection .text\n"
        ".type ck_call_on_stack, @function\n"
        "ck_call_on_stack:\n"
        ".cfi_startproc\n"
        "push %rbp\n"
        ".cfi_def_cfa_offset 16\n"
        ".cfi_offset %rbp, -16\n"
        "mov %rsp, %rbp\n"
        ".cfi_def_cfa_register %rbp\n"
        "mov %rdx, %rsp\n"
        "call *%rsi\n"
        "leave\n"
        ".cfi_def_cfa %rsp, 8\n"
        "ret\n"
        ".cfi_endproc\n"
        ".popsection");

static void switch_and_run(struct errand *errand)
{
    ck_call_on_stack(errand, run, errand->stack + STACK_BYTES);
}
#else
static void switch_and_run(struct errand *errand)
{
    ucontext_t *contexts = ck_alloc(2 * sizeof *contexts);
    getcontext(&contexts[0]);
    contexts[0].uc_stack = (stack_t){.ss_sp = errand->stack, .ss_size = STACK_BYTES};
    contexts[0].uc_link = &contexts[1];
    makecontext(&contexts[0], (void (*)(void))run, 1, errand);
    swapcontext(&contexts[1], &contexts[0]);
    ck_free(contexts);
}
#endif

void ck_on_own_stack(void (*work)(void *), void *argument)
{
    enum { MASK_BYTES = _NSIG / 8 };
    static const int raised[] = {SIGSEGV, SIGBUS, SIGTRAP, SIGILL, SIGFPE, SIGSYS};
    sigset_t masks[2];
    sigfillset(&masks[0]);
    for (size_t i = 0; i < FY_COUNT(raised); i++)
        sigdelset(&masks[0], raised[i]);
    /* Not through the shim, which would take the mask for the program's wish. */
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &masks[0], &masks[1], MASK_BYTES);
    struct errand errand = {work, argument, ck_resize(NULL, STACK_BYTES)};
    __attribute__((unused)) void *fake_frames;
    __sanitizer_start_switch_fiber(&fake_frames, errand.stack, STACK_BYTES);
    switch_and_run(&errand);
    __sanitizer_finish_switch_fiber(fake_frames, NULL, NULL);
    ck_free(errand.stack);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &masks[1], NULL, MASK_BYTES);
}
