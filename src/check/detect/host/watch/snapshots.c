#include "check/detect/host/watch/snapshots.h"

#include "check/core/support/memory.h"
#include "check/core/support/peek.h"

#include <string.h>

struct ck_snapshot {
    struct fy_region bytes;
    struct fy_span hole;
    uintptr_t end; /* of what was copied */
    size_t size;
    char data[];
};

static size_t total;

static struct fy_span next_run(const struct ck_snapshot *snapshot, uintptr_t from)
{
    struct fy_span run = ck_region_run(&snapshot->bytes, from);
    if (fy_spans_meet(run, snapshot->hole) && run.begin >= snapshot->hole.begin)
        run = ck_region_run(&snapshot->bytes, snapshot->hole.end);
    else if (fy_spans_meet(run, snapshot->hole))
        run.end = snapshot->hole.begin;
    return fy_span_common(run, (struct fy_span){0, snapshot->end});
}

struct ck_snapshot *ck_snapshot_take(const struct fy_region *bytes, struct fy_span hole)
{
    struct fy_span left_out = fy_span_common(hole, ck_hull(bytes));
    size_t size = fy_region_bytes(bytes);
    size -= fy_span_is_empty(left_out) ? 0 : left_out.end - left_out.begin;
    size = fy_min(size, fy_min(CK_SNAPSHOT_BYTES, CK_ALL_SNAPSHOT_BYTES - total));
    if (size == 0)
        return NULL;
    struct ck_snapshot *snapshot = ck_resize(NULL, sizeof *snapshot + size);
    *snapshot = (struct ck_snapshot){*bytes, hole, UINTPTR_MAX, size};
    total += size;
    struct fy_span run = {0, 0};
    for (size_t done = 0; done < size; done += run.end - run.begin) {
        run = next_run(snapshot, run.end);
        run.end = fy_min(run.end, run.begin + (size - done));
        if (fy_span_is_empty(run) ||
            !ck_peek(snapshot->data + done, run.begin, run.end - run.begin)) {
            ck_snapshot_free(snapshot);
            return NULL;
        }
    }
    snapshot->end = run.end;
    return snapshot;
}

bool ck_snapshot_has(const struct ck_snapshot *snapshot, uintptr_t address)
{
    return snapshot && next_run(snapshot, address).begin == address && address < snapshot->end;
}

struct comparison {
    struct ck_spans changes;
    struct fy_span open; /* the run that may still grow */
    size_t gap;
};

static void close_run(struct comparison *comparison)
{
    ck_spans_add(&comparison->changes, comparison->open, CK_ROUND_DOWN);
    comparison->open = (struct fy_span){0, 0};
}

static void compare(struct comparison *comparison, uintptr_t address, const char *old,
                    const char *now, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (old[i] == now[i])
            continue;
        if (address + i > comparison->open.end + comparison->gap)
            close_run(comparison);
        if (!comparison->open.end)
            comparison->open.begin = address + i;
        comparison->open.end = address + i + 1;
    }
}

struct ck_spans ck_snapshot_changes(const struct ck_snapshot *snapshot, size_t gap)
{
    struct comparison comparison = {.gap = gap};
    const char *old = snapshot->data;
    char now[1024]; /* the program may have little stack */
    for (struct fy_span run = next_run(snapshot, 0); !fy_span_is_empty(run);
         run = next_run(snapshot, run.end)) {
        for (uintptr_t at = run.begin; at < run.end; at += sizeof now) {
            size_t size = fy_min(sizeof now, run.end - at);
            if (comparison.changes.count == CK_MAX_SPANS || !ck_peek(now, at, size))
                return comparison.changes;
            if (memcmp(old, now, size) != 0)
                compare(&comparison, at, old, now, size);
            old += size;
        }
        close_run(&comparison);
    }
    return comparison.changes;
}

void ck_snapshot_free(struct ck_snapshot *snapshot)
{
    total -= snapshot ? snapshot->size : 0;
    ck_free(snapshot);
}
