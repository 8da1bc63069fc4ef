/* The program's threads, and what the shim knows of the process. */
#ifndef CK_THREAD_H
#define CK_THREAD_H

#include "check/core/model/objects.h"
#include "check/shim/shim.h"

/* NULL in a plain layer, and with --no-watch. */
extern const struct ck_shim *ck_shim;

/* Once, before the detectors start. */
void ck_threads_open(void);
/* The child of a fork has the model of its parent, and none of its commands. */
bool ck_is_forked_child(void);

/* Starts a detached thread of the checker's. As a driver's threads do, it leaves the program's
 * signals to the program's. With `stack_bytes` 0 it has the usual stack. */
bool ck_start_thread(void *(*run)(void *), void *argument, size_t stack_bytes);

/* A callback of the program that the thread is running. */
struct ck_callback {
    struct ck_where registered;
    const void *dying;   /* the object of a destructor callback */
    uintptr_t host_side; /* where the host memory of a command that has ended begins, or 0 */
};

enum ck_call_kind { CK_NO_CALL, CK_NON_BLOCKING_CALL, CK_BLOCKING_CALL };

/* All thread-local variables of the checker are kept small. The layer is loaded late, so they must
 * fit in the room that the C library keeps in each thread, or a first use would call malloc. */
struct ck_thread {
    unsigned number; /* from 1 */
    enum ck_call_kind call;
    struct ck_where place; /* the call that it is in, or made last */
    uint64_t calls_but_polls;
    const struct ck_callback *callback;
    enum ck_runner *runner;
    enum ck_runner own_runner; /* without a shim */
    char *failure;             /* why the call that it is in will fail, or NULL */
};

extern _Thread_local struct ck_thread ck_thread;
void ck_thread_start(void);

static inline struct ck_thread *ck_this_thread(void)
{
    if (!ck_thread.number)
        ck_thread_start();
    return &ck_thread;
}

static inline struct ck_where ck_here(void)
{
    return ck_thread.place;
}

static inline bool ck_program_has_threads(void)
{
    return !ck_shim || ck_shim->program_threads() > 0;
}

static inline bool ck_find_block(uintptr_t address, struct ck_block *block)
{
    return ck_shim && ck_shim->find_block(address, block);
}

static inline bool ck_is_heap(uintptr_t address)
{
    return ck_find_block(address, &(struct ck_block){0});
}

#endif
