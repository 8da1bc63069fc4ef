/*   the program's queue   ─ earlier ─ head ───────────────── tail ─ later ─
 *                                       │ complete            ▲
 *   the calling thread                  └── the engine's path ┘
 *
 * The head is a marker with the call's wait list, and is harmless if it is left behind. The tail
 * is the program's own call cut to one byte or pixel, and is there only to give it its event. */
#include "boost/boost.h"

#include "lib/transfer/paths.h"

#include <sched.h>

#define LEAST_PATIENCE_NS (200 * FY_NS_PER_US)
#define FORCED_PATIENCE_NS (50 * FY_NS_PER_MS)

/* A non-blocking call must return whatever is ahead of it. Out of order, a marker may wait for
 * commands that the transfer would not. */
static bool await_head(const struct bo_call *call, const struct bo_plan *plan, cl_event head)
{
    fy_queue_flush(&bo_driver, call->queue);
    if (!call->blocking || !call->visit.in_order) {
        double gain_ns = plan->plain_ns - plan->path_ns;
        uint64_t patience_ns =
            gain_ns > 2 * LEAST_PATIENCE_NS ? (uint64_t)(gain_ns / 2) : LEAST_PATIENCE_NS;
        uint64_t limit_ns =
            fy_now_ns() + (bo_forced_path != FERRY_PATH_AUTO ? FORCED_PATIENCE_NS : patience_ns);
        while (fy_event_status(&bo_driver, head) > CL_COMPLETE) {
            if (fy_now_ns() > limit_ns)
                return false;
            sched_yield();
        }
    }
    return fy_event_wait(&bo_driver, head) == CL_SUCCESS;
}

static bool head_follows_all(const struct bo_call *call)
{
    return call->visit.in_order || call->waits.count == 0;
}

/* A running kernel may be waiting for the host, and keeping the device from our commands. */
static bool may_wait(const struct bo_call *call, enum bo_outcome *outcome)
{
    *outcome = BO_HAZARD;
    if (!bo_may_wait(call->blocking))
        return false;
    *outcome = BO_BUSY;
    return call->visit.is_alone &&
           (call->blocking || !bo_kernels_may_run(&call->visit, head_follows_all(call)));
}

/* A driver may wait for running kernels when it pins or frees memory. */
static struct bo_plan make_plan(const struct bo_call *call)
{
    bool may_allocate =
        !bo_shares_memory || !bo_kernels_may_run(&call->visit, head_follows_all(call));
    return bo_station_plan(call->visit.station, &call->request, may_allocate);
}

static bool is_wanted(const struct bo_call *call, const struct bo_plan *plan,
                      enum bo_outcome *outcome)
{
    *outcome = call->visit.station->is_broken ? BO_FAILED : BO_NO_GAIN;
    if (plan->is_put_off)
        *outcome = BO_BUSY;
    if (plan->path == FERRY_PATH_PLAIN && !plan->is_baseline)
        return false;
    *outcome = BO_OVERLAPS;
    return call->blocking || bo_early_finish_pays(call->visit.station, &call->request, plan);
}

static bool enqueue_tail(const struct bo_call *call, cl_event *tail)
{
    struct fy_request byte = fy_request_first_byte(&call->request);
    if (fy_request_enqueue(&byte, call->queue, CL_TRUE, FY_NO_WAITS, tail) != CL_SUCCESS)
        return false;
    if (fy_event_wait(&bo_driver, *tail) == CL_SUCCESS)
        return true;
    bo_below.clReleaseEvent(*tail);
    return false;
}

/* A transfer that fails half way can simply be made again. */
static bool move(struct bo_call *call, struct bo_plan plan, cl_event head, uint64_t called_ns,
                 enum bo_outcome *outcome)
{
    struct bo_station *station = call->visit.station;
    if (plan.path == FERRY_PATH_AUTO) {
        bo_station_prepare(station);
        plan = make_plan(call);
        if (!is_wanted(call, &plan, outcome) || plan.path == FERRY_PATH_AUTO)
            return false;
    }
    call->request.link = station->link;
    if (plan.path == FERRY_PATH_STAGED)
        bo_station_pin(call->request.link);

    *outcome = BO_FAILED;
    uint64_t began_ns = fy_now_ns();
    if (fy_path_run(&call->request, plan.path) != CL_SUCCESS)
        return false;
    bo_station_learn(station, &call->request, &plan, fy_now_ns() - began_ns);
    if (call->event) {
        cl_event tail;
        if (!enqueue_tail(call, &tail))
            return false;
        if (call->visit.is_profiled)
            bo_times_record(head, tail, began_ns - called_ns, fy_now_ns() - began_ns);
        *call->event = tail;
    }
    *outcome = plan.path == FERRY_PATH_MAP ? BO_MAPPED : BO_STAGED;
    if (plan.is_baseline)
        *outcome = BO_NO_GAIN;
    return true;
}

static bool take_turn(struct bo_call *call, enum bo_outcome *outcome)
{
    const struct fy_request *request = &call->request;
    uint64_t called_ns = fy_now_ns();
    *outcome = BO_UNSUPPORTED;
    if (!bo_check(call))
        return false;
    *outcome = BO_PINNED;
    if (bo_is_pinned(request->host + request->host_region.offset,
                     fy_region_span(&request->host_region)))
        return false;
    *outcome = BO_TOO_FEW;
    if (!bo_station_count(call->visit.station, call->bytes))
        return false;
    struct bo_plan plan = make_plan(call);
    cl_event head;
    if (!is_wanted(call, &plan, outcome) || !may_wait(call, outcome) ||
        bo_below.clEnqueueMarkerWithWaitList(call->queue, call->waits.count, call->waits.events,
                                             &head) != CL_SUCCESS)
        return false;
    bool moved = false;
    /* If another thread got in meanwhile, the plain call takes its place after that one. */
    if (await_head(call, &plan, head) && may_wait(call, outcome) && bo_queue_close(&call->visit)) {
        moved = move(call, plan, head, called_ns, outcome);
        bo_queue_open(&call->visit);
    }
    bo_below.clReleaseEvent(head);
    return moved;
}

bool bo_carry(struct bo_call *call, enum bo_outcome *outcome)
{
    struct bo_station *station = call->visit.station;
    *outcome = station && !bo_is_off ? BO_BUSY : BO_UNSUPPORTED;
    if (!station || bo_is_off || pthread_rwlock_tryrdlock(&station->in_use) != 0)
        return false;
    /* The engine's threads work from this one's stack. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    bool moved = take_turn(call, outcome);
    pthread_setcancelstate(cancel_state, NULL);
    pthread_rwlock_unlock(&station->in_use);
    return moved;
}
