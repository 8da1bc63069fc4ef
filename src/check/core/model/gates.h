/* What holds a command back. A gate is a user event, or the junction of two gates, which opens once
 * both have. So however many user events precede a command, it waits at one gate. */
#ifndef CK_GATES_H
#define CK_GATES_H

#include "check/core/lock.h"

/* Counted by reference. NULL is an open one. */
struct ck_gate;

struct ck_waiter {
    uint64_t serial;
    struct ck_waiter *next;
};

/* For a user event. */
CK_LOCKED struct ck_gate *ck_gate_create(void);
CK_LOCKED void ck_gate_release(struct ck_gate *gate);
/* Replaces `*gate` by one that also waits for `other`. */
CK_LOCKED void ck_gate_join(struct ck_gate **gate, struct ck_gate *other);

bool ck_gate_is_closed(const struct ck_gate *gate);
/* Whether a user event that it waited for was set to an error. */
bool ck_gate_has_failed(const struct ck_gate *gate);
CK_LOCKED bool ck_some_gate_is_closed(void);

/* The gate is closed, and the waiter keeps a reference to it. */
void ck_gate_add_waiter(struct ck_gate *gate, struct ck_waiter *waiter);
/* One of those that it holds back, or NULL. */
struct ck_waiter *ck_gate_find_waiter(const struct ck_gate *gate);
/* Sets a user event. Returns those that nothing holds back any more, in the order they came. */
CK_LOCKED struct ck_waiter *ck_gate_open(struct ck_gate *gate, bool failed);

/* Asserts its invariants. */
void ck_gate_check(const struct ck_gate *gate);

#endif
