/* SIGSEGV and SIGTRAP, the "watched" signals, must reach the listener on every thread, while the
 * program seems to handle and block them as it likes.
 *
 * actions.c keeps the program's handlers and calls them from the one that the kernel knows.
 *
 * masks.c does not block a watched signal in the kernel, but a stand-in, SIGSTKFLT, which Linux
 * does not raise. So whatever saves and restores masks behind our back (sigreturn, siglongjmp,
 * swapcontext, vfork) takes the program's wish with it. The thread's "detail" says which of the
 * three signals the stand-in stands for; if it is empty, all of them. */
#ifndef CK_SHIM_SIGNALS_H
#define CK_SHIM_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* A mask in the kernel's form. */
typedef uint64_t ck_signal_bits;

#define CK_BIT(number) ((ck_signal_bits)1 << ((number)-1))
#define CK_WATCHED (CK_BIT(SIGSEGV) | CK_BIT(SIGTRAP))
#define CK_STAND_IN CK_BIT(SIGSTKFLT)
#define CK_DISGUISED (CK_WATCHED | CK_STAND_IN)

static inline ck_signal_bits ck_bits_of(const sigset_t *set)
{
    return set->__val[0];
}

static inline void ck_bits_put(sigset_t *set, ck_signal_bits bits)
{
    set->__val[0] = bits;
}

/* From what the program asks for to what the kernel is given, and back. */
ck_signal_bits ck_mask_disguise(ck_signal_bits asked);
ck_signal_bits ck_mask_reveal(ck_signal_bits real, ck_signal_bits detail);

ck_signal_bits ck_mask_detail(void);
void ck_mask_set_detail(ck_signal_bits detail);

/* The system call. Returns the old mask. */
ck_signal_bits ck_mask_change_real(int how, ck_signal_bits bits);

/* For a thread whose mask we did not set: if a watched signal is really blocked, disguises it. */
void ck_mask_adopt(ck_signal_bits inherited_detail);

/* Installs our handler, once. It is needed as soon as the program blocks a watched signal. */
void ck_actions_take_over(void);

bool ck_program_handles_faults(void);

/* exec keeps SIG_IGN but resets a handler. The first makes the program's SIG_IGN real, and returns
 * the signals to pass to the second. */
ck_signal_bits ck_actions_expose_ignored(void);
void ck_actions_cover(ck_signal_bits exposed);

#endif
