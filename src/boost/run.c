/*   the program's queue   ─ earlier ─ head ───────────────── stamp ─ later ─
 *                                       │ complete            ▲
 *   the calling thread                  └── the chosen path ──┘
 *
 * The head is a marker with the call's wait list, and is harmless if it is left behind. The stamp
 * is the program's own call cut to one byte or pixel, and is there only to give it its event. */
#include "boost/boost.h"

#include "lib/transfer/paths.h"
#include "lib/transfer/whole.h"

#include <sched.h>

/* Opening a link costs about as much as bouncing saves on these. */
#define MEDIUM_BYTES_WORTH_A_LINK (16 * FY_MIB)
#define LEAST_PATIENCE_NS (200 * FY_NS_PER_US)
#define FORCED_PATIENCE_NS (50 * FY_NS_PER_MS)

static bool is_medium(const struct bo_call *call)
{
    return call->bytes >= FY_SMALLEST_BOUNCE_BYTES && call->bytes < BO_LARGE_BYTES &&
           bo_forced_path != FERRY_PATH_MAP;
}

static bool has_ended_well(const struct bo_call *call, cl_event event)
{
    return fy_event_wait(&bo_driver, event, call->access.engine->quirks.waiting_locks_queue) ==
           CL_SUCCESS;
}

/* Where a flush would cut another thread's wait short, the queue is closed meanwhile. */
static bool enqueue_head(const struct bo_call *call, cl_event *head)
{
    const struct fy_quirks *quirks = &call->access.engine->quirks;
    if (quirks->flush_hides_commands && !bo_queue_close(&call->access))
        return false;
    bool is_enqueued =
        fy_enqueue_marker(&bo_driver, quirks, call->queue, call->waits, head) == CL_SUCCESS;
    if (is_enqueued)
        fy_queue_flush(&bo_driver, quirks, call->queue);
    if (quirks->flush_hides_commands)
        bo_queue_open(&call->access);
    return is_enqueued;
}

/* A non-blocking call must return whatever is ahead of it. Out of order, a marker may wait for
 * commands that the transfer would not. */
static bool await_head(const struct bo_call *call, const struct bo_choice *choice, cl_event head)
{
    if (!call->blocking || !call->access.in_order) {
        double gain_ns = choice->plain_ns - choice->path_ns;
        uint64_t patience_ns =
            gain_ns > 2 * LEAST_PATIENCE_NS ? (uint64_t)(gain_ns / 2) : LEAST_PATIENCE_NS;
        if (call->bounce.wants_drain && !bo_kernels_may_run(&call->access, false))
            patience_ns = FY_DRAIN_NS;
        uint64_t limit_ns =
            fy_now_ns() + (bo_forced_path != FERRY_PATH_AUTO ? FORCED_PATIENCE_NS : patience_ns);
        while (fy_event_status(&bo_driver, head) > CL_COMPLETE) {
            if (fy_now_ns() > limit_ns)
                return false;
            sched_yield();
        }
    }
    return has_ended_well(call, head);
}

static bool head_follows_all(const struct bo_call *call)
{
    return call->access.in_order || call->waits.count == 0;
}

/* A running kernel may be waiting for the host, and keeping the device from our commands. */
static bool may_wait(struct bo_call *call)
{
    call->outcome = BO_HAZARD;
    call->request.must_be_whole = bo_callbacks_may_run();
    if (!bo_may_wait(call->blocking) ||
        (call->request.must_be_whole &&
         ((fy_request_object(&call->request) != FY_BUFFER && !is_medium(call)) ||
          call->access.engine->quirks.flush_hides_commands)))
        return false;
    call->outcome = BO_BUSY;
    return call->access.is_alone &&
           (call->blocking || !bo_kernels_may_run(&call->access, head_follows_all(call)));
}

static bool may_allocate(const struct bo_call *call)
{
    return bo_may_allocate(&call->access, head_follows_all(call));
}

static struct bo_choice choose_for_medium(struct bo_call *call)
{
    struct bo_engine *engine = call->access.engine;
    if (engine->is_broken || bo_forced_path == FERRY_PATH_PLAIN)
        return (struct bo_choice){FERRY_PATH_PLAIN};
    call->request.link = engine->link;
    if (!call->request.link)
        return may_allocate(call) ? (struct bo_choice){FERRY_PATH_AUTO}
                                  : (struct bo_choice){FERRY_PATH_PLAIN, .is_put_off = true};
    struct fy_bounce *bounce = &call->bounce;
    *bounce = (struct fy_bounce){&call->request, call->queue, call->blocking, call->event,
                                 .overhead_ns = FY_TURN_NS};
    fy_bounce_plan(bounce);
    bool is_trial = bounce->plan == FY_PLAN_TIME_PLAIN || bounce->plan == FY_PLAN_TIME_BOUNCE;
    return (struct bo_choice){bounce->plan == FY_PLAN_PLAIN ? FERRY_PATH_PLAIN : FERRY_PATH_STAGED,
                              is_trial, bounce->plain_ns, bounce->bounced_ns};
}

static struct bo_choice choose(struct bo_call *call)
{
    if (is_medium(call))
        return choose_for_medium(call);
    if (call->request.must_be_whole && !may_allocate(call))
        return (struct bo_choice){FERRY_PATH_PLAIN, .is_put_off = true};
    return bo_engine_choose(call->access.engine, &call->request, may_allocate(call));
}

static bool is_wanted(struct bo_call *call, const struct bo_choice *choice)
{
    call->outcome = call->access.engine->is_broken ? BO_FAILED : BO_NO_GAIN;
    if (choice->is_put_off)
        call->outcome = BO_BUSY;
    if (choice->path == FERRY_PATH_PLAIN && !choice->is_baseline)
        return false;
    call->outcome = BO_OVERLAPS;
    return call->blocking ||
           bo_early_finish_pays(call->access.engine, &call->request, choice, call->overlap_ns);
}

static bool enqueue_stamp(const struct bo_call *call, cl_event *stamp)
{
    struct fy_request byte = fy_request_first_byte(&call->request);
    if (fy_request_enqueue(&byte, call->queue, CL_TRUE, FY_NO_WAITS, stamp) != CL_SUCCESS)
        return false;
    if (has_ended_well(call, *stamp))
        return true;
    bo_below.clReleaseEvent(*stamp);
    return false;
}

/* A transfer that fails half way can simply be made again. `stamp` may be NULL. */
static bool move(struct bo_call *call, const struct bo_choice *choice, cl_event *stamp)
{
    const struct fy_request *request = &call->request;
    struct fy_whole whole = {request, call->queue, choice->path, .blocking = true, .event = stamp};
    uint64_t began_ns = fy_now_ns();
    if ((request->must_be_whole ? fy_whole_run(&whole) : fy_path_run(request, choice->path)) !=
        CL_SUCCESS)
        return false;
    /* The plain call itself has no device copy to pay for. */
    if (whole.path == choice->path)
        bo_engine_learn(call->access.engine, request, choice,
                        request->must_be_whole && choice->is_baseline ? whole.path_ns
                                                                      : fy_now_ns() - began_ns);
    if (stamp && !request->must_be_whole && !enqueue_stamp(call, stamp))
        return false;
    if (whole.path == choice->path)
        call->outcome = choice->path == FERRY_PATH_MAP ? BO_MAPPED : BO_STAGED;
    if (choice->is_baseline)
        call->outcome = BO_NO_GAIN;
    return true;
}

static void bounce(struct bo_call *call)
{
    struct fy_bounce *bounce = &call->bounce;
    bounce->may_pin = may_allocate(call);
    call->is_done = fy_bounce_run(bounce) == CL_SUCCESS;
    if (!call->is_done)
        call->outcome = bounce->may_pin ? BO_FAILED : BO_BUSY;
    else
        call->outcome = bounce->plan == FY_PLAN_TIME_PLAIN ? BO_NO_GAIN : BO_BOUNCED;
    /* Both figures are medians of this run's own transfers. */
    if (call->outcome == BO_BOUNCED && bounce->plan == FY_PLAN_BOUNCE)
        bo_tally->saved_ns += (int64_t)(bounce->plain_ns - bounce->bounced_ns);
}

static void use_turn(struct bo_call *call, struct bo_choice choice, cl_event head)
{
    struct bo_engine *engine = call->access.engine;
    if (choice.path == FERRY_PATH_AUTO) {
        bo_engine_prepare(engine);
        choice = choose(call);
        if (!is_wanted(call, &choice) || choice.path == FERRY_PATH_AUTO)
            return;
    }
    if (is_medium(call)) {
        bounce(call);
        return;
    }
    call->request.link = engine->link;
    if (choice.path == FERRY_PATH_STAGED)
        bo_engine_pin(call->request.link);

    call->outcome = BO_FAILED;
    uint64_t began_ns = fy_now_ns();
    cl_event stamp = NULL;
    call->is_done = move(call, &choice, call->event ? &stamp : NULL);
    if (!call->is_done)
        return;
    if (call->event && call->access.is_profiled)
        bo_events_retime(head, stamp, began_ns - call->called_ns, fy_now_ns() - began_ns);
    if (call->event)
        *call->event = stamp;
    if (may_allocate(call))
        bo_pins_note(&call->request);
}

struct attempt {
    struct bo_call *call;
    struct bo_choice choice;
};

static void take_turn(void *argument)
{
    struct bo_call *call = ((struct attempt *)argument)->call;
    struct bo_choice choice = ((struct attempt *)argument)->choice;
    cl_event head;
    if (!enqueue_head(call, &head))
        return;
    bool has_turn = await_head(call, &choice, head);
    if (!has_turn && call->bounce.request)
        fy_bounce_give_up(&call->bounce);
    if (has_turn && may_wait(call)) {
        /* If another thread got in meanwhile, the plain call takes its place after that one. */
        if (call->request.must_be_whole) {
            use_turn(call, choice, head);
        } else if (bo_queue_close(&call->access)) {
            use_turn(call, choice, head);
            bo_queue_open(&call->access);
        }
    }
    bo_below.clReleaseEvent(head);
}

static bool has_moved_enough(const struct bo_call *call)
{
    struct bo_engine *engine = call->access.engine;
    if (!is_medium(call))
        return bo_engine_count(engine, call->bytes, fy_request_object(&call->request) == FY_BUFFER);
    return atomic_fetch_add(&engine->medium_bytes, call->bytes) + call->bytes >=
               MEDIUM_BYTES_WORTH_A_LINK ||
           bo_forced_path != FERRY_PATH_AUTO;
}

static void consider(struct bo_call *call)
{
    const struct fy_request *request = &call->request;
    call->called_ns = fy_now_ns();
    call->outcome = BO_UNSUPPORTED;
    if (!bo_check(call))
        return;
    const char *begin = request->host + request->host_region.offset;
    call->outcome = BO_PINNED;
    if (bo_is_pinned(begin, fy_region_span(&request->host_region)))
        return;
    call->outcome = BO_KEPT;
    if (bo_pins_hold(begin, fy_region_span(&request->host_region)))
        return;
    call->outcome = BO_TOO_FEW;
    if (!has_moved_enough(call))
        return;
    call->overlap_ns = bo_overlap_ns(request->direction);
    call->request.must_be_whole = bo_callbacks_may_run();
    struct attempt attempt = {call, choose(call)};
    if (is_wanted(call, &attempt.choice) && may_wait(call) && !bo_call_deep(take_turn, &attempt))
        call->outcome = BO_FAILED;
}

void bo_run(struct bo_call *call)
{
    struct bo_engine *engine = call->access.engine;
    call->outcome = engine && !bo_is_off ? BO_BUSY : BO_UNSUPPORTED;
    if (!engine || bo_is_off || pthread_rwlock_tryrdlock(&engine->in_use) != 0)
        return;
    /* The library's threads work from this one's stack. */
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    consider(call);
    pthread_setcancelstate(cancel_state, NULL);
    pthread_rwlock_unlock(&engine->in_use);
    if (call->is_done && !call->blocking)
        bo_has_finished_early = true;
}
