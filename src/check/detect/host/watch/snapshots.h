/* Copies of host memory, to find out later what changed. */
#ifndef CK_SNAPSHOTS_H
#define CK_SNAPSHOTS_H

#include "check/core/support/bytes.h"

/* For one copy, and for all together. */
#define CK_SNAPSHOT_BYTES (16 * FY_MIB)
#define CK_ALL_SNAPSHOT_BYTES (32 * FY_MIB)

struct ck_snapshot;

/* Of `bytes` less `hole`, or as much from the start as the limits allow. NULL if it is nothing. */
struct ck_snapshot *ck_snapshot_take(const struct fy_region *bytes, struct fy_span hole);
bool ck_snapshot_has(const struct ck_snapshot *snapshot, uintptr_t address);
/* Runs of changed bytes. Those that lie at most `gap` apart count as one. */
struct ck_spans ck_snapshot_changes(const struct ck_snapshot *snapshot, size_t gap);
void ck_snapshot_free(struct ck_snapshot *snapshot);

#endif
