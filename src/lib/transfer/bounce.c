#include "lib/transfer/bounce.h"

#include "lib/transfer/patience.h"
#include "lib/transfer/workers.h"

#include <string.h>

/* A transfer in its turn that takes longer than this many times the fastest is held up. */
enum { SLOWEST_FACTOR = 64 };

/* Takes the link's lock. */
static struct fy_verdict *lock_verdict(const struct fy_bounce *bounce)
{
    const struct fy_request *request = bounce->request;
    size_t size = 0;
    while (size + 1 < FY_BOUNCE_SIZES && fy_request_bytes(request) >= FY_SMALLEST_BOUNCE_BYTES
                                                                          << (size + 1))
        size++;
    pthread_mutex_lock(&request->link->lock);
    return &request->link->verdicts[fy_request_object(request)][request->direction]
                                   [bounce->blocking != CL_FALSE][size];
}

void fy_bounce_plan(struct fy_bounce *bounce)
{
    const struct fy_request *request = bounce->request;
    ferry_link *link = request->link;
    size_t bytes = fy_request_bytes(request);
    ferry_path forced = link->forced_path;
    bounce->plan = FY_PLAN_PLAIN;
    if (request->plain_only || request->host_is_storage || fy_staging_ring_bytes(link) == 0)
        return;
    if (forced == FERRY_PATH_STAGED)
        bounce->plan = FY_PLAN_BOUNCE;
    if (forced != FERRY_PATH_AUTO || link->device->shares_host_memory || link->quirks.cannot_pin)
        return;
    struct fy_verdict *verdict = lock_verdict(bounce);
    bounce->plan = fy_verdict_plan(verdict, bytes);
    bounce->wants_drain = fy_verdict_wants_drain(verdict);
    bounce->plain_ns = (double)verdict->plain * (double)bytes;
    bounce->bounced_ns = (double)verdict->bounced * (double)bytes;
    pthread_mutex_unlock(&link->lock);
}

void fy_bounce_give_up(const struct fy_bounce *bounce)
{
    fy_verdict_note_turn(lock_verdict(bounce), false);
    pthread_mutex_unlock(&bounce->request->link->lock);
}

/* The same call, with the tray for the host's memory and no gaps there. */
static struct fy_request aim_at(const struct fy_request *request, const struct fy_tray *tray)
{
    struct fy_request packed = *request;
    packed.host = tray->memory.bytes;
    packed.host_region = fy_region_linear(0, fy_request_bytes(request));
    memset(packed.rect.host_origin, 0, sizeof packed.rect.host_origin);
    packed.rect.host_row_pitch = packed.rect.host_slice_pitch = 0;
    return packed;
}

static void copy(const struct fy_request *to, const struct fy_request *from)
{
    fy_workers_copy_briskly(to->link->config.threads, (struct fy_cursor){to->host, to->host_region},
                            (struct fy_cursor){from->host, from->host_region},
                            fy_request_bytes(to));
}

/* Another thread may have put anything before the command. */
static bool ends_in_time(const struct fy_bounce *bounce, cl_event event)
{
    return bounce->blocking || fy_ends_soon(bounce->request->link, (struct fy_waits){1, &event},
                                            SLOWEST_FACTOR * fy_request_bytes(bounce->request));
}

static cl_int enqueue(const struct fy_bounce *bounce, const struct fy_request *request,
                      cl_event *done)
{
    FY_TRY(fy_request_enqueue(request, bounce->queue, bounce->blocking, FY_NO_WAITS, done));
    if (!bounce->blocking)
        fy_queue_flush(request->link->cl, &request->link->quirks, bounce->queue);
    return CL_SUCCESS;
}

static cl_int bounce_off(struct fy_bounce *bounce, struct fy_tray *tray, cl_event *done)
{
    const struct fy_request *request = bounce->request;
    struct fy_request packed = aim_at(request, tray);
    if (request->direction == FY_WRITE)
        copy(&packed, request);
    FY_TRY(enqueue(bounce, &packed, done));
    fy_tray_note_use(tray, *done);
    if (request->direction == FY_WRITE)
        return CL_SUCCESS;

    bool is_late = !ends_in_time(bounce, *done);
    cl_int status = is_late ? CL_SUCCESS : fy_link_wait(request->link, *done);
    if (is_late || status != CL_SUCCESS)
        request->link->cl->clReleaseEvent(*done);
    else
        copy(request, &packed);
    if (!is_late)
        return status;
    /* After the other read, so that whatever waits for this one does not overlap that either. */
    bounce->plan = FY_PLAN_TIME_PLAIN;
    return fy_request_enqueue(request, bounce->queue, CL_FALSE,
                              (struct fy_waits){1, &tray->last_use}, done);
}

cl_int fy_bounce_run(struct fy_bounce *bounce)
{
    const struct fy_request *request = bounce->request;
    ferry_link *link = request->link;
    size_t bytes = fy_request_bytes(request);
    enum fy_plan plan = bounce->plan;
    struct fy_tray *tray = NULL;
    if (plan != FY_PLAN_TIME_PLAIN && !(tray = fy_tray_reuse(link, bytes, NULL)) &&
        !(bounce->may_pin && (tray = fy_tray_pin(link, bytes)))) {
        fy_bounce_give_up(bounce);
        return FY_UNAVAILABLE;
    }

    uint64_t began_ns = link->cl->now_ns();
    cl_event done;
    cl_int status = tray ? bounce_off(bounce, tray, &done) : enqueue(bounce, request, &done);
    if (tray)
        fy_tray_return(link, tray);
    if (status != CL_SUCCESS)
        return FY_UNAVAILABLE;
    bool is_timed = plan != FY_PLAN_BOUNCE && plan == bounce->plan && ends_in_time(bounce, done);
    uint64_t ns = link->cl->now_ns() - began_ns + (tray ? bounce->overhead_ns : 0);

    struct fy_verdict *verdict = lock_verdict(bounce);
    fy_verdict_note_turn(verdict, is_timed || bounce->plan == FY_PLAN_BOUNCE);
    if (is_timed)
        fy_verdict_learn(verdict, plan, bytes, ns);
    pthread_mutex_unlock(&link->lock);
    fy_event_hand_over(link->cl, done, bounce->event);
    return CL_SUCCESS;
}
