/* What only a preloaded library can see: heap blocks, libc's I/O, signal handlers and threads.
 * The shim has no policy. It exports one table, through which the layer listens. */
#ifndef CK_SHIM_H
#define CK_SHIM_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CK_SHIM_SYMBOL "clferry_shim"

struct ck_block {
    uintptr_t begin;
    size_t size;    /* as the program asked for it, or as malloc_usable_size later told it */
    bool own_pages; /* nothing else lies on its pages, nor on the page after its last */
};

/* CK_UNMAPPED includes madvise that discards. CK_REALLOCATED includes mremap that may move.
 * CK_REPROTECTED loses no data, and includes mlock and mremap in place, which fail on guards. */
enum ck_loss { CK_FREED, CK_REALLOCATED, CK_UNMAPPED, CK_REPROTECTED };

/* Each is called before the act, on the acting thread, with no lock of the shim held. */
struct ck_shim_listener {
    /* For marked heap blocks, and for every munmap, mremap, mprotect and fixed mmap. */
    void (*losing)(uintptr_t begin, size_t size, enum ck_loss how);
    /* libc is about to hand the range to the kernel, which reports no fault to a handler. */
    void (*system_access)(uintptr_t begin, size_t size, bool stores, const char *function);
    /* SIGSEGV or SIGTRAP. False passes it to the program's handler, or to the default action. */
    /* Other signals are blocked. It runs on the alternate stack if the program's handler would. */
    bool (*signal)(int number, siginfo_t *info, void *context);
    /* On a thread that program code has started, before its routine. */
    void (*thread_started)(pthread_t creator);
};

/* Whose code a thread is running. A thread starts in the state of the one that created it. */
enum ck_runner {
    CK_PROGRAM,
    CK_DRIVER,
    /* These two are not passed to new threads. */
    CK_DRIVER_ALLOCATING, /* aligned allocations get their own pages */
    CK_DRIVER_QUEUEING,   /* small allocations are its own notes, and are not recorded */
};

struct ck_shim {
    void (*listen)(const struct ck_shim_listener *listener);
    /* From now on the listener gets both signals first, whatever handlers are installed later. */
    void (*claim_signals)(void);
    /* The live heap block that contains `address`. */
    bool (*find_block)(uintptr_t address, struct ck_block *block);
    void (*mark_block)(const struct ck_block *block);
    /* False if the executable has its own malloc, whose blocks are not seen. */
    bool (*sees_heap)(void);
    /* The calling thread's state, which the layer sets. */
    enum ck_runner *(*runner)(void);
    /* Threads that program code has started, finished ones included. */
    unsigned (*program_threads)(void);
    /* An address in the frame that started the calling thread, or 0 if that is not known. */
    uintptr_t (*stack_base)(void);
    /* Whether program code has a handler for SIGSEGV, which may repair a fault. */
    bool (*program_handles_faults)(void);
};

#endif
