/* The body of a move: a job that takes boxes of bytes from one copy to another. It keeps nothing
 * of the buffer but handles, and takes none of its locks. */
#ifndef FY_MOVE_JOB_H
#define FY_MOVE_JOB_H

#include "lib/buffer/shape.h"
#include "lib/transfer/job.h"
#include "lib/transfer/request.h"

struct fy_move_end {
    ferry_link *link; /* NULL for the host */
    cl_mem mem;
    struct fy_layout layout;
};

struct fy_move_job {
    struct fy_job job;
    struct fy_move_end from, to;
    char *host;
    bool same_memory; /* the device's end is the shared copy */
    bool is_rescue;   /* the source is going away, so take it whatever its kernels were given */
    struct fy_move_job *next_rescue;
    size_t box_count;
    struct fy_box boxes[];
};

/* The caller fills in the rest. NULL if memory ran out. */
struct fy_move_job *fy_move_job_new(const struct fy_driver *cl, struct fy_move_end from,
                                    struct fy_move_end to, size_t box_count);

/* One box of a move to or from the host, as a transfer. */
struct fy_request fy_move_job_request(const struct fy_move_job *move, struct fy_box box);

/* Enqueues one box of a move within a place. */
cl_int fy_move_job_enqueue_copy(const struct fy_move_job *move, struct fy_box box,
                                cl_command_queue queue, struct fy_waits waits, cl_event *event);

#endif
