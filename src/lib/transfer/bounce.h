/* A bounced transfer: threads copy between the caller's memory and a tray, and the caller's own
 * call moves the bytes from there. That is one command with the right event, and no scratch buffer.
 * The copy and the command do not overlap, so for large buffers a ring is faster. */
#ifndef FY_BOUNCE_H
#define FY_BOUNCE_H

#include "lib/transfer/request.h"
#include "lib/transfer/verdicts.h"

#define FY_SMALLEST_BOUNCE_BYTES (256 * FY_KIB)

/* NVIDIA 580 takes some dozens of plain transfers ahead, each of up to half a millisecond. */
#define FY_DRAIN_NS (20 * FY_NS_PER_MS)

enum { FY_BOUNCE_SIZES = 8 }; /* each twice the one before */

/* By whether the call blocks, too. */
typedef struct fy_verdict fy_bounce_verdicts[FY_OBJECTS][FY_DIRECTIONS][2][FY_BOUNCE_SIZES];

struct fy_bounce {
    const struct fy_request *request;
    cl_command_queue queue;
    cl_bool blocking;
    cl_event *event;
    bool may_pin;
    uint64_t overhead_ns; /* of getting to fy_bounce_run, which the plain call would not have */

    enum fy_plan plan;
    bool wants_drain;            /* its turn is worth FY_DRAIN_NS */
    double plain_ns, bounced_ns; /* by the latest trial; zero before the first */
};

/* Sets the last four fields. Never blocks. */
void fy_bounce_plan(struct fy_bounce *bounce);

/* For a transfer whose turn has come, and whose plan is not FY_PLAN_PLAIN. With FY_UNAVAILABLE the
 * plain call must be made instead. A plan that ended in the plain call becomes FY_PLAN_TIME_PLAIN.
 */
cl_int fy_bounce_run(struct fy_bounce *bounce);

/* The turn did not come in time. */
void fy_bounce_give_up(const struct fy_bounce *bounce);

#endif
