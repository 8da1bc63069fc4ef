#include "check/detect/host/watch/tripwires.h"

#include "check/detect/host/watch/guards.h"
#include "check/detect/host/watch/snapshots.h"

#include <assert.h>

/* Each guard splits a mapping, of which a process may have only some tens of thousands. */
enum { MAX_TRIPWIRES = 2048 };

struct ck_tripwire {
    struct ck_range range; /* the bytes and the guard */
    struct ck_tripwire_spec spec;
    struct fy_span guard;
    struct ck_snapshot *snapshot;
    struct ck_watchpoints *points;
    struct ck_where since;
    struct ck_tripwire *next, **pointer_to;
    TAILQ_ENTRY(ck_tripwire) by_age;
};

struct ck_means ck_means;

static CK_GUARDED struct ck_ranges tripwires;
static TAILQ_HEAD(, ck_tripwire) oldest_first = TAILQ_HEAD_INITIALIZER(oldest_first);
static atomic_bool any;
static uint64_t guards_lifted;

bool ck_tripwires_none(void)
{
    return !atomic_load_explicit(&any, memory_order_relaxed);
}

uint64_t ck_guards_lifted(void)
{
    return guards_lifted;
}

static bool guards(const struct ck_tripwire *tripwire, uintptr_t address)
{
    return tripwire->guard.begin <= address && address < tripwire->guard.end;
}

static void lift_guard(struct ck_tripwire *tripwire)
{
    if (fy_span_is_empty(tripwire->guard))
        return;
    ck_guard_lift(tripwire->guard);
    tripwire->guard = (struct fy_span){0, 0};
    guards_lifted++;
}

static void disarm(struct ck_tripwire *tripwire)
{
    lift_guard(tripwire);
    ck_watchpoints_clear(tripwire->points, tripwire);
}

/* Returns whether there was a store. */
CK_LOCKED static bool report_stores(struct ck_tripwire *tripwire, struct ck_where found_at)
{
    if (!tripwire->snapshot)
        return false;
    struct ck_spans changes = ck_snapshot_changes(tripwire->snapshot, CK_UNCHANGED_BYTES);
    for (unsigned i = 0; i < changes.count; i++) {
        if (ck_judge_touch(&(struct ck_touch){.bytes = ck_region_of(changes.at[i]),
                                              .stores = true,
                                              .place = found_at,
                                              .since = tripwire->since,
                                              .near = tripwire->spec.near,
                                              .under = tripwire->spec.under}))
            break;
    }
    return changes.count;
}

CK_LOCKED static void discard(struct ck_tripwire *tripwire)
{
    disarm(tripwire);
    ck_snapshot_free(tripwire->snapshot);
    ck_ranges_remove(&tripwires, &tripwire->range);
    TAILQ_REMOVE(&oldest_first, tripwire, by_age);
    *tripwire->pointer_to = tripwire->next;
    if (tripwire->next)
        tripwire->next->pointer_to = tripwire->pointer_to;
    ck_free(tripwire);
    any = tripwires.count > 0;
}

void ck_tripwires_clear(struct ck_tripwire **list)
{
    for (struct ck_tripwire *tripwire = *list; tripwire; tripwire = tripwire->next)
        disarm(tripwire);
    for (struct ck_tripwire *tripwire = *list, *next; tripwire; tripwire = next) {
        next = tripwire->next;
        report_stores(tripwire, ck_this_thread()->place);
        discard(tripwire);
    }
}

bool ck_tripwires_see_stores(uintptr_t address)
{
    CK_EACH (ck_tripwire, tripwire, &tripwires, address, address + 1) {
        if (guards(tripwire, address) || ck_snapshot_has(tripwire->snapshot, address))
            return true;
    }
    return false;
}

bool ck_tripwires_clear_span(struct fy_span span)
{
    bool covered = ck_tripwires_see_stores(span.begin);
    bool stored = false;
    CK_EACH (ck_tripwire, tripwire, &tripwires, span.begin, span.end)
        disarm(tripwire);
    CK_EACH (ck_tripwire, tripwire, &tripwires, span.begin, span.end) {
        stored |= report_stores(tripwire, ck_this_thread()->place);
        discard(tripwire);
    }
    return covered && !stored;
}

void ck_tripwires_discard(struct fy_span span)
{
    CK_EACH (ck_tripwire, tripwire, &tripwires, span.begin, span.end)
        discard(tripwire);
}

static struct ck_tripwire *meets_guard(struct fy_span span)
{
    CK_EACH (ck_tripwire, other, &tripwires, span.begin, span.end) {
        if (fy_spans_meet(other->guard, span))
            return other;
    }
    return NULL;
}

static struct ck_tripwire *guard_at(uintptr_t address)
{
    return meets_guard((struct fy_span){address, address + 1});
}

bool ck_tripwires_guard(uintptr_t address)
{
    return guard_at(address);
}

static struct fy_span guard_for(const struct ck_tripwire_spec *spec)
{
    struct fy_span pages = fy_span_common(spec->guardable, ck_pages_around(ck_hull(&spec->bytes)));
    bool possible = ck_means.guards && !fy_span_is_empty(pages) &&
                    fy_region_is_linear(&spec->bytes) && !meets_guard(pages) &&
                    ck_pages_are_plain(pages);
    return possible ? pages : (struct fy_span){0, 0};
}

CK_LOCKED static void set_watchpoints(struct ck_tripwire *tripwire)
{
    static const enum ck_trap_on trap_on[] = {[CK_TRIPS_ON_STORES] = CK_TRAP_ON_STORE,
                                              [CK_TRIPS_ON_ALL] = CK_TRAP_ON_ACCESS,
                                              [CK_TRIPS_ON_FIRST_LOAD] = CK_TRAP_ON_EITHER_KIND};
    const struct ck_tripwire_spec *spec = &tripwire->spec;
    struct fy_span hull = ck_hull(&spec->bytes);
    size_t size = hull.end - hull.begin;
    const uintptr_t wanted[] = {hull.begin, hull.end - 1, hull.begin + size / 2,
                                hull.begin + size / 4};
    for (unsigned i = 0; i < fy_min(spec->points, FY_COUNT(wanted)); i++) {
        struct fy_span run = ck_region_run(&spec->bytes, wanted[i]);
        uintptr_t address = run.begin;
        if (fy_region_is_linear(&spec->bytes))
            run = hull;
        struct ck_watchpoints *points = NULL;
        if (!guards(tripwire, address) && !ck_tripwires_guard(address))
            points =
                ck_watchpoint_set(tripwire, address, run, trap_on[spec->trips], spec->rank + i);
        if (points)
            tripwire->points = points;
    }
}

void ck_tripwire_set(struct ck_tripwire **list, const struct ck_tripwire_spec *spec)
{
    struct fy_span hull = ck_hull(&spec->bytes);
    if (fy_span_is_empty(hull))
        return;
    if (tripwires.count == MAX_TRIPWIRES)
        ck_tripwires_clear_span(ck_span_of(&TAILQ_FIRST(&oldest_first)->range));
    struct ck_tripwire *tripwire = CK_NEW(struct ck_tripwire);
    tripwire->spec = *spec;
    tripwire->since = ck_this_thread()->place;
    struct fy_span guard = guard_for(spec);
    if (spec->snapshot && !meets_guard(hull))
        tripwire->snapshot = ck_snapshot_take(&spec->bytes, guard);
    if (!fy_span_is_empty(guard) && ck_guard_raise(guard, spec->trips != CK_TRIPS_ON_STORES)) {
        tripwire->guard = guard;
        hull = (struct fy_span){fy_min(hull.begin, guard.begin), fy_max(hull.end, guard.end)};
    }
    if (ck_means.watchpoints)
        set_watchpoints(tripwire);
    ck_mark_block(spec->bytes.offset);
    ck_ranges_add(&tripwires, &tripwire->range, hull.begin, hull.end);
    TAILQ_INSERT_TAIL(&oldest_first, tripwire, by_age);
    tripwire->next = *list;
    tripwire->pointer_to = list;
    if (*list)
        (*list)->pointer_to = &tripwire->next;
    *list = tripwire;
    any = true;
}

/* What else the tripwire has stays in place if the access was legal and changed nothing. */
CK_LOCKED static void judge(struct ck_tripwire *tripwire, struct ck_touch *touch)
{
    if (!touch) {
        ck_snapshot_free(tripwire->snapshot);
        tripwire->snapshot = NULL;
        return;
    }
    bool first_load = tripwire->spec.trips == CK_TRIPS_ON_FIRST_LOAD;
    bool stored = touch->stores;
    /* Another thread may have stored what this one reads. */
    if (first_load && !stored)
        stored = report_stores(tripwire, touch->place);
    /* Only a copy shows the stores of other threads and of the system. */
    touch->undisturbed =
        first_load && !stored &&
        (!tripwire->spec.snapshot || ck_snapshot_has(tripwire->snapshot, touch->bytes.offset));
    touch->near = tripwire->spec.near;
    if (ck_judge_touch(touch) || (first_load && stored))
        ck_tripwires_discard(ck_hull(&touch->bytes));
}

bool ck_tripwires_fault(uintptr_t address, struct ck_touch *touch)
{
    struct ck_tripwire *tripwire = guard_at(address);
    if (!tripwire)
        return false;
    lift_guard(tripwire);
    judge(tripwire, touch);
    return true;
}

void ck_tripwires_trap(const struct ck_hit *hit, struct ck_touch *touch)
{
    struct ck_tripwire *tripwire = hit->owner;
    /* Where no copy can be trusted, the driver may be writing. A load is the lesser offence. */
    if (touch && hit->is_inferred && !tripwire->spec.snapshot) {
        touch->stores = false;
        touch->may_store = true;
    }
    judge(tripwire, touch);
}

void ck_tripwires_system_access(struct fy_span span, bool stores, struct ck_touch *touch)
{
    bool undisturbed = false;
    CK_EACH (ck_tripwire, tripwire, &tripwires, span.begin, span.end) {
        if (!stores && tripwire->spec.trips == CK_TRIPS_ON_STORES)
            continue;
        if (touch && tripwire->spec.near)
            touch->near = tripwire->spec.near;
        if (touch && !stores && tripwire->spec.trips == CK_TRIPS_ON_FIRST_LOAD &&
            (guards(tripwire, span.begin) || ck_snapshot_has(tripwire->snapshot, span.begin)))
            undisturbed = !report_stores(tripwire, touch->place);
        discard(tripwire);
    }
    if (touch) {
        touch->undisturbed = undisturbed;
        ck_judge_touch(touch);
    }
}

bool ck_tripwires_open_guard(uintptr_t address)
{
    struct ck_tripwire *tripwire = guard_at(address);
    if (tripwire)
        lift_guard(tripwire);
    return tripwire;
}

void ck_tripwires_check(void)
{
    __attribute__((unused)) size_t count = 0;
    const struct ck_tripwire *tripwire;
    ck_ranges_check(&tripwires);
    TAILQ_FOREACH (tripwire, &oldest_first, by_age) {
        count++;
        assert(*tripwire->pointer_to == tripwire);
        assert(fy_span_is_empty(tripwire->guard) ||
               (ck_means.guards && meets_guard(tripwire->guard) == tripwire));
    }
    assert(count == tripwires.count && any == (count > 0));
}
