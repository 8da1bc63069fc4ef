/* Happens-before. Commands lie on chains, each in order, so what precedes a command is one tick per
 * chain: its clock. A chain is used again once the host has seen it end, and its ticks keep rising,
 * so a moment stays meaningful for ever and needs no owner. All host threads are one timeline. */
#ifndef CK_ORDER_H
#define CK_ORDER_H

#include "check/core/model/gates.h"

#include <sys/queue.h>

/* Past either limit, the commands of a chain are taken for finished. */
enum { CK_MAX_CHAINS = 1024, CK_MAX_REMINDERS = 1 << 16 };

/* The zero moment is before everything. */
struct ck_moment {
    uint32_t chain;
    uint64_t tick;
};

static inline bool ck_same_moment(struct ck_moment a, struct ck_moment b)
{
    return a.chain == b.chain && a.tick == b.tick;
}

/* A zeroed one is empty. */
struct ck_clock {
    uint32_t count, capacity;
    struct ck_moment *at;
    struct ck_gate *gate; /* the user events among what it follows */
};

/* How it is known that a command has ended. Each implies those above it. */
enum ck_evidence {
    CK_ENDED,  /* the checker saw it, but the program has not */
    CK_POLLED, /* the program read the event's status */
    CK_WAITED, /* the program synchronised */
};

CK_LOCKED bool ck_seen(struct ck_moment moment, enum ck_evidence evidence);
CK_LOCKED void ck_learn(const struct ck_clock *clock, enum ck_evidence evidence);
CK_LOCKED bool ck_everything_seen(enum ck_evidence evidence);
/* For commands that the program may have waited for in a way that cannot be seen. */
CK_LOCKED void ck_learn_everything(void);

bool ck_clock_has(const struct ck_clock *clock, struct ck_moment moment);
CK_LOCKED void ck_clock_add(struct ck_clock *clock, struct ck_moment moment);
CK_LOCKED void ck_clock_join(struct ck_clock *clock, const struct ck_clock *other);
CK_LOCKED void ck_clock_add_everything(struct ck_clock *clock);
CK_LOCKED void ck_clock_free(struct ck_clock *clock);
CK_LOCKED bool ck_clock_seen(const struct ck_clock *clock, enum ck_evidence evidence);

/* Whether `moment` comes before a command that is enqueued now with this clock. */
CK_LOCKED static inline bool ck_precedes(struct ck_moment moment, const struct ck_clock *clock)
{
    return ck_seen(moment, CK_POLLED) || ck_clock_has(clock, moment);
}

static inline bool ck_clock_is_gated(const struct ck_clock *clock)
{
    return clock->gate && ck_gate_is_closed(clock->gate);
}

/* The order within one queue. */
struct ck_queue_order {
    bool in_order;
    struct ck_clock barrier; /* what every later command follows */
    struct ck_clock all;
    uint64_t appended;
};

/* Adds what a new command follows because of its queue. `gathers`: it is a marker or a barrier
 * with an empty wait list. */
CK_LOCKED void ck_queue_order_predecessors(const struct ck_queue_order *order, bool gathers,
                                           struct ck_clock *clock);
/* Gives a command its moment, and adds that to its clock. */
CK_LOCKED struct ck_moment ck_queue_order_append(struct ck_queue_order *order, bool is_barrier,
                                                 struct ck_clock *clock);
CK_LOCKED void ck_queue_order_free(struct ck_queue_order *order);

/* Runs once the program has polled or waited for a moment. */
struct ck_reminder {
    void (*run)(struct ck_reminder *reminder);
    struct ck_moment moment;
    bool set;
    TAILQ_ENTRY(ck_reminder) entry;
};

/* Moves one that is already set. `moment` has not been polled. */
CK_LOCKED void ck_remind(struct ck_reminder *reminder, struct ck_moment moment);
CK_LOCKED void ck_reminder_cancel(struct ck_reminder *reminder);

/* These assert their invariants. */
CK_LOCKED void ck_clock_check(const struct ck_clock *clock);
CK_LOCKED void ck_chains_check(void);

#define CK_OWNER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* To bound memory: some commands were forgotten; some were even taken for finished. */
extern CK_GUARDED bool ck_history_dropped, ck_ends_assumed;

#endif
