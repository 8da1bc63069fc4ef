/* A link: the caller's queue, and what the library keeps for it.
 *
 * Bulk data never travels on the caller's queue, which may be held by anything, but on the link's
 * two side queues. Nothing on those waits for a user event, so waiting for them always ends. */
#ifndef FY_LINK_H
#define FY_LINK_H

#include "base/error.h"
#include "lib/transfer/bounce.h"
#include "lib/transfer/config.h"
#include "lib/transfer/device.h"
#include "lib/transfer/events.h"
#include "lib/transfer/host_pool.h"
#include "lib/transfer/mem_pool.h"
#include "lib/transfer/path.h"
#include "lib/transfer/pinning.h"
#include "lib/transfer/scratch.h"
#include "lib/transfer/trays.h"

#include <stdatomic.h>

enum { FY_LABEL_BYTES = 128 };

struct fy_counters {
    _Atomic uint64_t transfers[FY_PATH_COUNT];
    _Atomic uint64_t bytes[FY_PATH_COUNT];
    _Atomic uint64_t copies, copied_bytes, fallbacks, failures, tuning_ns;
};

/* Jobs may fail for want of memory, so there is room that needs none. */
struct fy_failed_events {
    struct fy_events list;
    cl_event spare[32];
    size_t spare_count;
};

struct fy_link_tenant {
    /* Counts each open hold in `awaited_holds`, and has its release call fy_link_destroy_if_last.
     */
    void (*await_holds)(ferry_link *link);
    /* Failing keeps the link open. */
    cl_int (*leave)(ferry_link *link);
};

struct ferry_link {
    const struct fy_driver *cl;
    cl_command_queue queue;
    cl_context context;
    struct fy_device *device;
    bool in_order;
    bool context_has_one_device;
    struct fy_quirks quirks; /* the device's */
    struct fy_config config;
    char label[FY_LABEL_BYTES]; /* such as: link "left" (H100) */
    cl_command_queue side_queues[FY_DIRECTIONS];

    /* Where one-byte reads land whose value nobody needs. Absent if pinning failed. */
    struct fy_pinned head_bytes;
    _Atomic size_t heads;
    atomic_uint closed_gates; /* that commands of the queue wait for */

    _Atomic ferry_path forced_path;
    _Atomic ferry_path last_path;
    struct fy_counters counters;

    struct fy_host_pool host_pool;
    struct fy_mem_pool mem_pool;
    struct fy_scratch_pool scratch_pool;
    struct fy_tray_pool tray_pool;

    /* Set by the layer above once it keeps something here. */
    const struct fy_link_tenant *_Atomic tenant;
    atomic_size_t awaited_holds; /* that put off ferry_link_destroy, which itself counts as one */
    /* A move to this link failed, so its kernels may have used bad data. Cleared by
     * ferry_link_finish, which reports the failure. */
    atomic_bool input_failed;

    pthread_mutex_t lock; /* innermost; guards the fields below */
    bool tuned;
    struct fy_doubts doubts;
    struct fy_costs costs;
    fy_bounce_verdicts verdicts;
    struct fy_failure background_failure;
    struct fy_failed_events failed_events;
    void *empty_svm; /* declared to kernels that need nothing declared; or NULL */
};

cl_int fy_link_create(const struct fy_driver *cl, cl_command_queue queue,
                      const ferry_link_params *params, ferry_link **out);

static inline cl_int fy_check_link(const ferry_link *link)
{
    return link ? CL_SUCCESS : FY_FAIL(CL_INVALID_COMMAND_QUEUE, "the link is NULL");
}

/* Takes one off `awaited_holds`. */
void fy_link_destroy_if_last(ferry_link *link);

static inline char *fy_link_spare_byte(ferry_link *link)
{
    return link->head_bytes.bytes + link->heads++ % link->head_bytes.size;
}

static inline void fy_link_flush(const ferry_link *link)
{
    fy_queue_flush(link->cl, &link->quirks, link->queue);
}

/* For an event of the link's context. */
static inline cl_int fy_link_wait(const ferry_link *link, cl_event event)
{
    return fy_event_wait(link->cl, event, link->quirks.waiting_locks_queue);
}

/* Whether the link's pools and lists agree with their counts. */
bool fy_link_is_valid(ferry_link *link);

void fy_link_count_transfer(ferry_link *link, ferry_path path, size_t bytes);

/* Keeps the calling thread's error for ferry_link_finish. */
void fy_link_keep_failure(ferry_link *link, cl_int status);

/* Keeps the events of a failed job until ferry_link_finish. PoCL 3.1 goes on using a failed event,
 * without a reference, after other threads can see that it has failed. */
void fy_link_keep_events(ferry_link *link, const struct fy_events *events);

#endif
