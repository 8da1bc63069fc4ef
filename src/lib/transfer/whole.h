/* A transfer that needs the host's help, made whole: other commands of its queue see all of it or
 * none, whichever thread enqueues them. The path moves the bytes between the host and a scratch
 * buffer, and one device copy on the caller's queue does the rest.
 *
 *   write:  the queue  - earlier - head ------------- copy - stamp -
 *           the path                 \\- to scratch -/
 *   read:   the queue  - earlier - copy --------------- stamp -
 *           the path                 \\- from scratch -/
 *
 * The stamp is the caller's own call, cut to one byte and aimed at the scratch buffer. It is there
 * so that the caller's event has the right type. */
#ifndef FY_WHOLE_H
#define FY_WHOLE_H

#include "lib/transfer/request.h"
#include "lib/transfer/scratch.h"

struct fy_whole {
    const struct fy_request *request; /* of a buffer, not an image */
    cl_command_queue queue;
    ferry_path path; /* not FERRY_PATH_AUTO; receives the path that was taken */
    bool blocking;
    struct fy_waits waits; /* of a read. A write's turn must have come. */
    cl_event *event;
    uint64_t path_ns; /* out */
};

/* Does the host's part inside the call. With FY_UNAVAILABLE the plain call must be made instead.
 * Counts nothing. */
cl_int fy_whole_run(struct fy_whole *whole);

/* Leaves the host's part to a job, and the link's queue behind its gate. May return
 * FY_UNAVAILABLE. */
cl_int fy_whole_submit(const struct fy_request *request, ferry_path path, struct fy_waits waits,
                       cl_event *event);

/* Enqueues the copy between a request's buffer and a scratch buffer, after `waits` and the scratch
 * buffer's last use, which it becomes. */
cl_int fy_whole_enqueue_copy(const struct fy_request *request, struct fy_scratch *scratch,
                             cl_command_queue queue, struct fy_waits waits);

#endif
