/* The process around the checker: the shim, this thread, and what lies behind an address. */
#ifndef CK_HOST_H
#define CK_HOST_H

#include "check/rules/rules.h"
#include "check/shim/shim.h"

/* NULL in a plain layer. */
extern const struct ck_shim *ck_shim;

/* A callback of the program that the thread is running. */
struct ck_callback {
    struct ck_where registered;
    const void *dying; /* the object of a destructor callback */
};

enum ck_call_kind { CK_NO_CALL, CK_NON_BLOCKING_CALL, CK_BLOCKING_CALL };

/* It is kept small: the layer is loaded late, and its variables must fit in the room that the C
 * library keeps in each thread, or a first use would call malloc. */
struct ck_thread {
    unsigned number;       /* from 1 */
    struct ck_where place; /* the call that it is in, or made last */
    uint64_t calls_but_polls;
    const struct ck_callback *callback;
    enum ck_runner *runner;
    enum ck_runner own_runner; /* without a shim */
    struct ck_span stack;
    enum ck_call_kind call;
    char *failure; /* why the call that it is in will fail, or NULL */
    struct ck_scopes *scopes;
};

struct ck_thread *ck_this_thread(void);

static inline bool ck_program_has_threads(void)
{
    return !ck_shim || ck_shim->program_threads() > 0;
}

static inline bool ck_find_block(uintptr_t address, struct ck_block *block)
{
    return ck_shim && ck_shim->find_block(address, block);
}

bool ck_is_heap(uintptr_t address);
/* From now on the listener hears of it if the heap block at `address` is freed. */
void ck_mark_block(uintptr_t address);

/* It may take the dynamic linker's locks, so the caller does not hold ours. */
struct ck_host_object ck_host_object_at(struct ck_span span);

/* Remembers the frame of this thread that holds `span`. Returns its number, or 0 for no frame. */
uint64_t ck_scope_of(struct ck_span span);

struct ck_scope {
    uint64_t number;
    struct ck_span span;
    struct ck_frame frame;
};

/* Takes out one of those frames that has returned. `live` is an address in the newest frame. The
 * caller does not hold the lock. */
bool ck_scope_take_ended(uintptr_t live, struct ck_scope *ended);

/* Whether OpenCL has any claim on those addresses. */
bool ck_is_claimed(struct ck_span span);

#endif
