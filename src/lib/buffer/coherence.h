/* Which copies of an array have the current value of each byte. No OpenCL calls and no locks.
 * Copies that do not overlap share a sheet (sheets.h), so a sheet and a byte name a copy.
 *
 * Moves and writes are recorded when they are scheduled, long before they run, so that the host
 * need not wait. Each stays on record as a change until it is known to have succeeded. Undoing a
 * change that failed brings back the last good copies. Every byte is always valid somewhere. */
#ifndef FY_COHERENCE_H
#define FY_COHERENCE_H

#include "base/box_map.h"

#include <sys/queue.h>

enum { FY_HOST = 0, FY_MOST_SHEETS = 64 };

/* A bit for each sheet. */
typedef uint64_t fy_sheet_set;

static inline fy_sheet_set fy_only(unsigned sheet)
{
    return (fy_sheet_set)1 << sheet;
}

struct fy_change {
    unsigned sheet; /* that was moved to or written */
    struct fy_box box;
    struct fy_box_map before; /* the valid sheets; zero for bytes that the change left alone */
    bool is_write;
    bool doomed;        /* a write that built on a change that failed */
    bool lost_its_past; /* the only copy of some bytes of `before` has been dropped */
    TAILQ_ENTRY(fy_change) entry;
};

struct fy_coherence {
    struct fy_box whole;
    struct fy_box_map valid;
    TAILQ_HEAD(, fy_change) changes; /* oldest first; they belong to the caller */
};

/* Only the host's copy is valid. */
cl_int fy_coherence_init(struct fy_coherence *coherence, struct fy_box whole);
void fy_coherence_finish(struct fy_coherence *coherence);

/* Every byte is valid in at least one of the `present` sheets, and in no other. */
bool fy_coherence_is_valid(const struct fy_coherence *coherence, fy_sheet_set present);

/* Finds the first run of `rest` that the sheet lacks, and takes off `rest` some of what lies before
 * that, so that a loop need not look at it again. */
bool fy_coherence_first_stale(const struct fy_coherence *coherence, unsigned sheet,
                              struct fy_box *rest, struct fy_run *stale);

/* Which bytes a move is for: those of the box that `from` has, and neither `to` nor `unless`. */
struct fy_need {
    struct fy_box box;
    unsigned from, to;
    fy_sheet_set unless;
};

/* Makes a map of the need's box, with 1 for those bytes. Even after a failure it is to be finished.
 */
cl_int fy_coherence_map_need(const struct fy_coherence *coherence, const struct fy_need *need,
                             struct fy_box_map *needed);

/* The sheets that have any of the box's bytes that `sheet` lacks. */
fy_sheet_set fy_coherence_suppliers(const struct fy_coherence *coherence, unsigned sheet,
                                    struct fy_box box);

/* Whether no other sheet has any of the box, and `sheet` has it all. */
bool fy_coherence_is_exclusive(const struct fy_coherence *coherence, unsigned sheet,
                               struct fy_box box);

/* Whether dropping the copy of that sheet and box would lose bytes. */
bool fy_coherence_is_dirty(const struct fy_coherence *coherence, unsigned sheet, struct fy_box box);

/* These put `change` on record, or change nothing if they fail. */
cl_int fy_coherence_move(struct fy_coherence *coherence, const struct fy_need *need,
                         struct fy_change *change);
cl_int fy_coherence_write(struct fy_coherence *coherence, unsigned sheet, struct fy_box box,
                          struct fy_change *change);

/* These three take a change off the record. If they fail, they can be called again. */
void fy_coherence_confirm(struct fy_coherence *coherence, struct fy_change *change);
/* The change's copy may hold anything. `lost` is set if written bytes go with it. */
cl_int fy_coherence_undo(struct fy_coherence *coherence, struct fy_change *change, bool *lost);
/* For a write that touched nothing, and that no later write overlaps. */
cl_int fy_coherence_cancel(struct fy_coherence *coherence, struct fy_change *change);

/* A copy that is not dirty ceases to exist. If this fails, it must stay. */
cl_int fy_coherence_drop(struct fy_coherence *coherence, unsigned sheet, struct fy_box box);

#endif
