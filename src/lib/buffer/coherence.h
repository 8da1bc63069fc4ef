/* Which copies of an array have the current value of each byte. No OpenCL calls and no locks.
 *
 * Moves and writes are recorded when they are scheduled, long before they run, so that the host
 * need not wait. Each stays on record as a change until it is known to have succeeded. Undoing a
 * change that failed brings back the last good copies. Every byte is always valid somewhere. */
#ifndef FY_COHERENCE_H
#define FY_COHERENCE_H

#include "base/range_map.h"

#include <sys/queue.h>

enum { FY_HOST = 0, FY_MOST_COPIES = 64 };

/* A bit for each copy. */
typedef uint64_t fy_copy_set;

static inline fy_copy_set fy_only(unsigned copy)
{
    return (fy_copy_set)1 << copy;
}

struct fy_change {
    unsigned copy; /* that was moved to or written */
    struct fy_span span;
    struct fy_range_map before; /* the valid copies; zero for bytes that the change left alone */
    bool is_write;
    bool doomed;        /* a write that built on a change that failed */
    bool lost_its_past; /* the only copy of some bytes of `before` has been dropped */
    TAILQ_ENTRY(fy_change) entry;
};

struct fy_coherence {
    struct fy_span whole;
    struct fy_range_map valid;
    TAILQ_HEAD(, fy_change) changes; /* oldest first; they belong to the caller */
};

/* Only the host's copy is valid. */
cl_int fy_coherence_init(struct fy_coherence *coherence, size_t size);
void fy_coherence_finish(struct fy_coherence *coherence);

/* Every byte is valid in at least one of the `present` copies, and in no other. */
bool fy_coherence_is_valid(const struct fy_coherence *coherence, fy_copy_set present);

/* Which bytes a move is for. */
struct fy_need {
    struct fy_span span;
    unsigned from, to;
    bool only_sole; /* just those that no copy but `from` has */
};

/* Takes the next stretch of bytes to move off `rest`. */
bool fy_coherence_next_needed(const struct fy_coherence *coherence, const struct fy_need *need,
                              struct fy_span *rest, struct fy_span *found);

/* The copies that have any of the span's bytes that `copy` lacks. */
fy_copy_set fy_coherence_suppliers(const struct fy_coherence *coherence, unsigned copy,
                                   struct fy_span span);

/* Whether no other copy has any of the span, and `copy` has it all. */
bool fy_coherence_is_exclusive(const struct fy_coherence *coherence, unsigned copy,
                               struct fy_span span);

/* Whether dropping the copy would lose bytes. */
bool fy_coherence_is_dirty(const struct fy_coherence *coherence, unsigned copy);

/* These put `change` on record, or change nothing if they fail. */
cl_int fy_coherence_move(struct fy_coherence *coherence, const struct fy_need *need,
                         struct fy_change *change);
cl_int fy_coherence_write(struct fy_coherence *coherence, unsigned copy, struct fy_span span,
                          struct fy_change *change);

/* These three take a change off the record. If they fail, they can be called again. */
void fy_coherence_confirm(struct fy_coherence *coherence, struct fy_change *change);
/* The change's copy may hold anything. `lost` is set if written bytes go with it. */
cl_int fy_coherence_undo(struct fy_coherence *coherence, struct fy_change *change, bool *lost);
/* For a write that touched nothing, and that no later write overlaps. */
cl_int fy_coherence_cancel(struct fy_coherence *coherence, struct fy_change *change);

/* The copy, which is not dirty, ceases to exist. */
void fy_coherence_drop(struct fy_coherence *coherence, unsigned copy);

#endif
