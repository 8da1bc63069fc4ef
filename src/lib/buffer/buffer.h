/* A coherent buffer.
 *
 * - place: the host, or a device in a context.
 * - copy: the array's bytes at a place, or only those of a box, and then it is a tile. A place has
 *   two alike only while links of different queues need it at once, which OpenCL forbids for one
 *   object if either writes.
 * - sheet: copies at one place that do not overlap (sheets.h).
 * - hold: a box that the caller has acquired and not yet released.
 * - use: a released hold or a move, which may still be running (uses.h).
 * - move: a transfer of stale bytes from one copy to another (move.h).
 *
 * One device copy may be shared: a CL_MEM_USE_HOST_PTR buffer over the host's copy. It keeps its
 * own validity, and its moves are reads and writes with the buffer's own pointer. Those are what
 * OpenCL prescribes, cost nothing where memory is shared, and need no mapping, which would shut
 * kernels out of the whole object.
 *
 * Each file calls only those before it: pages, shape, coherence, sheets, uses, holds, outcomes,
 * traffic, budget, order, move_job, move, residency, copies, and then acquire and buffer.
 *
 * Lock order: the list of buffers (residency.c), a buffer, then the transfer layer's locks.
 * Nothing waits for a command while it holds one of the first two. */
#ifndef FY_BUFFER_H
#define FY_BUFFER_H

#include "base/system.h"
#include "lib/buffer/coherence.h"
#include "lib/buffer/pages.h"
#include "lib/buffer/shape.h"
#include "lib/buffer/uses.h"
#include "lib/transfer/link.h"

#include <clferry/buffer.h>

struct fy_place {
    cl_context context; /* NULL for the host */
    struct fy_device *device;
};

static inline struct fy_place fy_place_of(const ferry_link *link)
{
    return link ? (struct fy_place){link->context, link->device} : (struct fy_place){0};
}

static inline bool fy_same_place(struct fy_place a, struct fy_place b)
{
    return a.context == b.context && a.device == b.device;
}

static inline bool fy_at_one_place(const ferry_link *a, const ferry_link *b)
{
    return fy_same_place(fy_place_of(a), fy_place_of(b));
}

struct fy_copy {
    unsigned sheet;
    struct fy_layout layout;
    cl_mem mem;
    ferry_link *link; /* the latest to use it, whose side queues serve it; NULL for the host */
    struct fy_uses uses;
    uint64_t last_used;
    TAILQ_ENTRY(fy_copy) entry;
};

/* A change (coherence.h), and what will tell whether it succeeded. */
struct fy_outcome {
    struct fy_change change; /* first, so that a change leads to its outcome */
    bool is_scheduled;       /* not yet, while the write's hold is open */
    cl_event event;
    bool must_poll; /* as in fy_event_wait */
};

struct fy_hold {
    uint64_t id;          /* a serial */
    struct fy_copy *copy; /* a link's has room promised among the copy's uses */
    ferry_link *link;
    struct fy_part part;
    pthread_t thread;
    const void
        *launch; /* the ferry_launch that it is of, which enqueues once it has all its holds */
    bool is_granted, is_awaited;
    bool closes_link; /* ferry_link_destroy waits for it */
    uint64_t ordered_at;
    struct fy_outcome *outcome; /* if the write made other copies stale */
    LIST_ENTRY(fy_hold) entry;
};

struct ferry_buffer {
    char label[FY_LABEL_BYTES]; /* such as: buffer "weights" */
    char *host;
    struct fy_pages *pages; /* NULL if the memory is adopted */
    struct fy_shape shape;
    bool may_share;
    size_t kernel_alignment_bytes;
    struct fy_claim adopted; /* empty if the library owns the memory */
    struct fy_claim backing; /* claimed while there is a shared copy */
    LIST_ENTRY(ferry_buffer) entry;

    pthread_mutex_t lock;
    pthread_cond_t hold_closed;
    const struct fy_driver *cl; /* NULL until a link uses it */
    struct fy_coherence coherence;
    struct fy_sheet *sheets[FY_MOST_SHEETS];
    fy_sheet_set present;
    struct fy_copy host_copy;
    struct fy_copy *shared;
    LIST_HEAD(, fy_hold) holds, spare_holds;
    uint64_t serial;
    struct fy_box lost;      /* where a write failed that the caller has yet to hear of */
    bool has_met_user_event; /* a hold was released with one */

    ferry_buffer_stats stats;
    struct fy_traffic *traffic;
};

/* Whether the buffer's records agree with each other. Takes its lock. */
bool fy_buffer_is_valid(ferry_buffer *buffer);

static inline bool fy_is_tile(const ferry_buffer *buffer, const struct fy_layout *layout)
{
    return !fy_same_layout(layout, &buffer->shape.layout);
}

static inline cl_int fy_check_buffer(const ferry_buffer *buffer)
{
    return buffer ? CL_SUCCESS : FY_FAIL(CL_INVALID_MEM_OBJECT, "the buffer is NULL");
}

/* Whether one is the host's copy and the other the shared one. */
static inline bool fy_share_memory(const ferry_buffer *buffer, const struct fy_copy *a,
                                   const struct fy_copy *b)
{
    return (a == buffer->shared && !b->link) || (b == buffer->shared && !a->link);
}

#endif
