/* A tripwire brings the host's first access to some memory before the rules. It combines what is
 * possible there: a guard on whole pages, watchpoints on a few other words, and a copy of the rest
 * that shows stores afterwards. */
#ifndef CK_TRIPWIRES_H
#define CK_TRIPWIRES_H

#include "check/detect/host/rules/rules.h"
#include "check/detect/host/watch/watchpoints.h"

/* Which of them the process can use at all. */
extern struct ck_means {
    bool guards, watchpoints;
} ck_means;

enum ck_trips {
    CK_TRIPS_ON_STORES,
    CK_TRIPS_ON_ALL,
    CK_TRIPS_ON_FIRST_LOAD, /* a store is legal, and makes later loads so */
};

struct ck_tripwire_spec {
    struct fy_region bytes;
    enum ck_trips trips;
    struct fy_span guardable; /* pages on which every access that trips it is a bug; or empty */
    bool snapshot;            /* nothing but the host can change the bytes */
    unsigned points;          /* watchpoints wanted: at its start, end, middle and first quarter */
    unsigned rank;            /* of the first; lower ones are kept longer */
    const struct ck_memory *near;
    struct ck_moment under; /* of a launch whose end takes it away */
};

CK_LOCKED void ck_tripwire_set(struct ck_tripwire **list, const struct ck_tripwire_spec *spec);

/* Both report the stores that they find. The second returns whether the first byte of `span` was
 * watched for stores and had none. */
CK_LOCKED void ck_tripwires_clear(struct ck_tripwire **list);
CK_LOCKED bool ck_tripwires_clear_span(struct fy_span span);
CK_LOCKED void ck_tripwires_discard(struct fy_span span);

/* Whether there are none. It needs no lock, and may be out of date by the time it returns. */
bool ck_tripwires_none(void);

bool ck_tripwires_see_stores(uintptr_t address);
bool ck_tripwires_guard(uintptr_t address);
/* These take a fault or a trap; `touch` is NULL where the program did not cause it. The first
 * returns false for an address that has no guard. */
CK_LOCKED bool ck_tripwires_fault(uintptr_t address, struct ck_touch *touch);
CK_LOCKED void ck_tripwires_trap(const struct ck_hit *hit, struct ck_touch *touch);
/* The system is about to touch `span`, which a guard would make it refuse. */
CK_LOCKED void ck_tripwires_system_access(struct fy_span span, bool stores, struct ck_touch *touch);
/* For a fault in the checker itself, which may be in the middle of using the tripwire. */
bool ck_tripwires_open_guard(uintptr_t address);
/* Rises with each guard that is lifted. */
uint64_t ck_guards_lifted(void);

CK_LOCKED void ck_tripwires_check(void);

#endif
