/* The processor's debug registers: four words for each thread, on which only that thread traps. */
#ifndef CK_WATCHPOINTS_H
#define CK_WATCHPOINTS_H

#include "check/core/lock.h"
#include "check/core/support/bytes.h"
#include "check/core/support/context.h"

#include <pthread.h>
#include <signal.h>

struct ck_watchpoints; /* of one thread */

enum ck_trap_on {
    CK_TRAP_ON_STORE,
    CK_TRAP_ON_ACCESS,      /* a store that changes nothing is taken for a load */
    CK_TRAP_ON_EITHER_KIND, /* tells them apart, at the price of two registers */
};

/* Whether the system gives this process any. */
bool ck_watchpoints_open(void);

/* Watches the largest aligned word within `limits` that contains `address`. With no register free,
 * it takes the oldest of the highest rank, unless that rank is below `rank`. NULL if it got none.
 */
CK_LOCKED struct ck_watchpoints *ck_watchpoint_set(void *owner, uintptr_t address,
                                                   struct fy_span limits, enum ck_trap_on trap_on,
                                                   unsigned rank);
void ck_watchpoints_clear(struct ck_watchpoints *points, const void *owner);

/* Gives a new thread those of the thread that started it. */
CK_LOCKED void ck_watchpoints_inherit(pthread_t creator);

struct ck_hit {
    void *owner;
    struct fy_span word;
    bool stores;
    bool is_inferred; /* `stores` is, from a changed value, which the driver may have written */
};

bool ck_is_watchpoint_signal(const siginfo_t *info);
/* Clears the watchpoint that trapped. False if it had been cleared already, or if it is left
 * standing because the access may have been meant for a neighbour. `overreader` is NULL for code
 * that loads only what it needs. */
bool ck_watchpoint_take_hit(const siginfo_t *info, const struct ck_registers *overreader,
                            struct ck_hit *hit);

/* The child has none of the parent's. */
CK_LOCKED void ck_watchpoints_after_fork(void);

#endif
