/* ferry_write, ferry_read and their forms for rectangles and images: when the host's part of a path
 * is done. It is done inside the call once the transfer's turn has come, or else behind a gate or
 * not at all. */
#include "lib/transfer/images.h"
#include "lib/transfer/patience.h"
#include "lib/transfer/route.h"
#include "lib/transfer/scheduler.h"
#include "lib/transfer/tuner.h"
#include "lib/transfer/whole.h"

#include <clferry/transfer.h>
#include <string.h>

struct call {
    struct fy_request *request;
    ferry_path path;
    cl_bool blocking;
    struct fy_waits waits;
    cl_event *event;
    bool was_refused; /* by the driver, so that there is no plain call to fall back on */
    cl_event turn;    /* ends when the transfer could start; or NULL */
};

static bool has_unset_user_event(const struct call *call)
{
    for (cl_uint i = 0; i < call->waits.count; i++) {
        if (fy_is_unset_user_event(call->request->link->cl, call->waits.events[i]))
            return true;
    }
    return false;
}

/* CL_SUCCESS if it is safe to wait for the turn. */
static cl_int approach_turn(struct call *call)
{
    const struct fy_request *request = call->request;
    ferry_link *link = request->link;
    if (call->blocking) {
        /* A read's own copy finds its turn, but the device should be idle for tuning. */
        if (request->direction == FY_READ && call->path != FERRY_PATH_AUTO)
            return CL_SUCCESS;
        cl_int status = fy_enqueue_head(link, request->buffer, request->buffer_region.offset,
                                        call->waits, &call->turn);
        return status == CL_SUCCESS ? status : FY_UNAVAILABLE;
    }
    if ((!call->was_refused && has_unset_user_event(call)) ||
        fy_enqueue_ready_marker(link, call->waits, &call->turn) != CL_SUCCESS)
        return FY_UNAVAILABLE;
    struct fy_waits turn = {1, &call->turn};
    if (call->was_refused)
        return fy_await_or_gate(link->cl, fy_gating_of_transfers(link), turn);
    return fy_ends_soon(link, turn, fy_request_bytes(request)) ? CL_SUCCESS : FY_UNAVAILABLE;
}

static cl_int run_in_turn(void *argument)
{
    struct call *call = argument;
    ferry_link *link = call->request->link;
    if (call->turn)
        FY_TRY(fy_link_wait(link, call->turn));
    if (call->path == FERRY_PATH_AUTO) {
        fy_tuner_ensure(link);
        call->path = fy_route(call->request, call->blocking);
        if (call->path == FERRY_PATH_AUTO || fy_path_is_direct(call->path))
            return FY_UNAVAILABLE;
    }
    struct fy_whole whole = {call->request,  link->queue, call->path,
                             call->blocking, call->waits, call->event};
    FY_TRY(fy_whole_run(&whole));
    fy_link_count_transfer(link, whole.path, fy_request_bytes(call->request));
    return CL_SUCCESS;
}

/* May return FY_UNAVAILABLE. */
static cl_int run_with_help(struct call *call)
{
    ferry_link *link = call->request->link;
    FY_TRY(fy_check_unfailed(link->cl, call->waits));
    bool gates =
        !call->blocking && link->config.gating == FY_GATING_ALLOWED && link->context_has_one_device;
    cl_int status = gates ? FY_MUST_GATE : approach_turn(call);
    if (status == FY_MUST_GATE)
        status = fy_whole_submit(call->request, call->path, call->waits, call->event);
    else if (status == CL_SUCCESS)
        status =
            call->blocking ? run_in_turn(call) : fy_scheduler_call(link, NULL, run_in_turn, call);
    if (call->turn)
        link->cl->clReleaseEvent(call->turn);
    call->turn = NULL;
    return status;
}

/* A blocking call tests the tuner's figure for the plain path. Its time includes that of the
 * commands before it, so once the figure is in doubt those are waited for first. */
static cl_int run_plain_timed(const struct call *call)
{
    const struct fy_request *request = call->request;
    ferry_link *link = request->link;
    cl_event turn;
    if (fy_tuner_has_doubts(link, request->direction) &&
        fy_check_unfailed(link->cl, call->waits) == CL_SUCCESS &&
        fy_enqueue_ready_marker(link, call->waits, &turn) == CL_SUCCESS) {
        cl_int status = fy_link_wait(link, turn);
        link->cl->clReleaseEvent(turn);
        FY_TRY(status);
    }
    uint64_t began_ns = link->cl->now_ns();
    FY_TRY(fy_request_enqueue(request, link->queue, CL_TRUE, call->waits, call->event));
    fy_tuner_observe(link, request->direction, FERRY_PATH_PLAIN, fy_request_bytes(request),
                     link->cl->now_ns() - began_ns);
    return CL_SUCCESS;
}

static cl_int run_directly(const struct call *call)
{
    const struct fy_request *request = call->request;
    ferry_link *link = request->link;
    if (call->path == FERRY_PATH_PLAIN && call->blocking && link->in_order &&
        fy_route_is_tuned(request))
        FY_TRY(run_plain_timed(call));
    else
        FY_TRY(fy_request_enqueue(request, link->queue, call->blocking, call->waits, call->event));
    fy_link_count_transfer(link, call->path, fy_request_bytes(request));
    return CL_SUCCESS;
}

struct turn_and_bounce {
    cl_event turn;
    struct fy_bounce *bounce;
    uint64_t handed_over_ns; /* to a runner, if at all */
};

static cl_int bounce_after(void *argument)
{
    const struct turn_and_bounce *both = argument;
    const ferry_link *link = both->bounce->request->link;
    /* The way back takes as long. */
    if (both->handed_over_ns)
        both->bounce->overhead_ns += 2 * (link->cl->now_ns() - both->handed_over_ns);
    FY_TRY(fy_link_wait(link, both->turn));
    return fy_bounce_run(both->bounce);
}

static cl_int await_turn_and_bounce(struct fy_bounce *bounce, cl_event turn)
{
    ferry_link *link = bounce->request->link;
    struct fy_waits waits = {1, &turn};
    if (bounce->blocking)
        return bounce_after(&(struct turn_and_bounce){turn, bounce});
    if (!fy_ends_soon(link, waits, fy_request_bytes(bounce->request)) &&
        !(bounce->wants_drain && fy_ends_within(link, waits, FY_DRAIN_NS))) {
        fy_bounce_give_up(bounce);
        return FY_UNAVAILABLE;
    }
    return fy_scheduler_call(link, NULL, bounce_after,
                             &(struct turn_and_bounce){turn, bounce, link->cl->now_ns()});
}

/* May return FY_UNAVAILABLE. */
static cl_int run_bounced(const struct call *call)
{
    const struct fy_request *request = call->request;
    ferry_link *link = request->link;
    struct fy_bounce bounce = {request, link->queue, call->blocking, call->event, true, FY_TURN_NS};
    fy_bounce_plan(&bounce);
    cl_event turn;
    if (bounce.plan == FY_PLAN_PLAIN || (!call->blocking && has_unset_user_event(call)) ||
        fy_check_unfailed(link->cl, call->waits) != CL_SUCCESS ||
        fy_enqueue_ready_marker(link, call->waits, &turn) != CL_SUCCESS)
        return FY_UNAVAILABLE;
    cl_int status = await_turn_and_bounce(&bounce, turn);
    link->cl->clReleaseEvent(turn);
    if (status == CL_SUCCESS)
        fy_link_count_transfer(
            link, bounce.plan == FY_PLAN_TIME_PLAIN ? FERRY_PATH_PLAIN : FERRY_PATH_STAGED,
            fy_request_bytes(request));
    return status;
}

/* Out of order, a marker may wait for more than the transfer would. With gating allowed, a
 * non-blocking call promises to return at once. */
static bool may_bounce(const struct call *call)
{
    const struct fy_request *request = call->request;
    const ferry_link *link = request->link;
    size_t bytes = fy_request_bytes(request);
    return bytes >= FY_SMALLEST_BOUNCE_BYTES &&
           (request->pixel_bytes || bytes < FY_SMALLEST_TUNED_BYTES) && link->in_order &&
           (call->blocking || link->config.gating != FY_GATING_ALLOWED) &&
           fy_route_directly(request) == FERRY_PATH_PLAIN;
}

static cl_int transfer(struct fy_request *request, cl_bool blocking, struct fy_waits waits,
                       cl_event *event)
{
    FY_TRY(fy_request_check(request, waits));
    request->must_be_whole = true;
    struct call call = {request, fy_route(request, blocking), blocking, waits, event};
    if (may_bounce(&call)) {
        cl_int status = run_bounced(&call);
        if (status != FY_UNAVAILABLE)
            return status;
    }
    if (!fy_path_is_direct(call.path)) {
        cl_int status = run_with_help(&call);
        if (status != FY_UNAVAILABLE)
            return status;
        request->link->counters.fallbacks += !fy_path_is_direct(call.path);
        call.path = FERRY_PATH_PLAIN;
    }
    cl_int status = run_directly(&call);
    if (status != CL_OUT_OF_RESOURCES || request->plain_only ||
        !fy_request_host_is_foreign(request))
        return status;

    /* The driver will not take another context's pinned memory. */
    request->link->counters.fallbacks++;
    call.path = FERRY_PATH_STAGED;
    call.was_refused = true;
    status = run_with_help(&call);
    if (status == FY_UNAVAILABLE)
        return FY_FAIL(CL_OUT_OF_RESOURCES,
                       "%s refuses memory that another context has pinned, and no other path was "
                       "to be had",
                       request->link->label);
    return status;
}

cl_int ferry_write(ferry_link *link, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                   const void *ptr, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct fy_request request = fy_request_linear(link, FY_WRITE, buffer, offset, size, ptr);
    return transfer(&request, blocking, (struct fy_waits){wait_count, waits}, event);
}

cl_int ferry_read(ferry_link *link, cl_mem buffer, cl_bool blocking, size_t offset, size_t size,
                  void *ptr, cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct fy_request request = fy_request_linear(link, FY_READ, buffer, offset, size, ptr);
    return transfer(&request, blocking, (struct fy_waits){wait_count, waits}, event);
}

static cl_int shape_rect(struct fy_request *request, const size_t *buffer_origin,
                         const size_t *host_origin, const size_t *region, const size_t pitches[4])
{
    if (!buffer_origin || !host_origin || !region)
        return FY_FAIL(CL_INVALID_VALUE, "%s is NULL",
                       !region ? "region" : (host_origin ? "buffer_origin" : "host_origin"));
    struct fy_rect *rect = &request->rect;
    memcpy(rect->buffer_origin, buffer_origin, sizeof rect->buffer_origin);
    memcpy(rect->host_origin, host_origin, sizeof rect->host_origin);
    memcpy(rect->extent, region, sizeof rect->extent);
    rect->buffer_row_pitch = pitches[0];
    rect->buffer_slice_pitch = pitches[1];
    rect->host_row_pitch = pitches[2];
    rect->host_slice_pitch = pitches[3];
    return fy_request_shape_rect(request);
}

cl_int ferry_write_rect(ferry_link *link, cl_mem buffer, cl_bool blocking,
                        const size_t *buffer_origin, const size_t *host_origin,
                        const size_t *region, size_t buffer_row_pitch, size_t buffer_slice_pitch,
                        size_t host_row_pitch, size_t host_slice_pitch, const void *ptr,
                        cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct fy_request request = fy_request_linear(link, FY_WRITE, buffer, 0, 0, ptr);
    size_t pitches[] = {buffer_row_pitch, buffer_slice_pitch, host_row_pitch, host_slice_pitch};
    FY_TRY(shape_rect(&request, buffer_origin, host_origin, region, pitches));
    return transfer(&request, blocking, (struct fy_waits){wait_count, waits}, event);
}

cl_int ferry_read_rect(ferry_link *link, cl_mem buffer, cl_bool blocking,
                       const size_t *buffer_origin, const size_t *host_origin, const size_t *region,
                       size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch,
                       size_t host_slice_pitch, void *ptr, cl_uint wait_count,
                       const cl_event *waits, cl_event *event)
{
    struct fy_request request = fy_request_linear(link, FY_READ, buffer, 0, 0, ptr);
    size_t pitches[] = {buffer_row_pitch, buffer_slice_pitch, host_row_pitch, host_slice_pitch};
    FY_TRY(shape_rect(&request, buffer_origin, host_origin, region, pitches));
    return transfer(&request, blocking, (struct fy_waits){wait_count, waits}, event);
}

/* What is not certainly valid is left for the driver to judge. */
static bool check_image(struct fy_request *request, struct fy_waits waits)
{
    const ferry_link *link = request->link;
    cl_mem_flags flags;
    return request->host && fy_request_shape_image(link->cl, request) &&
           link->cl->clGetMemObjectInfo(request->buffer, CL_MEM_FLAGS, sizeof flags, &flags,
                                        NULL) == CL_SUCCESS &&
           !(flags & CL_MEM_USE_HOST_PTR) &&
           fy_check_waits(link->cl, waits, link->context, NULL) == CL_SUCCESS;
}

static cl_int transfer_image(struct call *call, const size_t *origin, const size_t *region,
                             size_t row_pitch, size_t slice_pitch)
{
    struct fy_request *request = call->request;
    FY_TRY(fy_check_link(request->link));
    if (!origin || !region)
        return FY_FAIL(CL_INVALID_VALUE, "%s is NULL", origin ? "region" : "origin");
    size_t pixel_bytes = fy_pixel_bytes(request->link->cl, request->buffer);
    if (pixel_bytes == 0)
        return FY_FAIL(CL_INVALID_MEM_OBJECT, "%p is not an image", (void *)request->buffer);
    fy_request_set_pixels(request, pixel_bytes, origin, region, row_pitch, slice_pitch);
    if (!check_image(request, call->waits)) {
        request->buffer_region = fy_region_linear(0, fy_box_bytes(origin, region, pixel_bytes));
        return run_directly(call);
    }
    cl_int status = may_bounce(call) ? run_bounced(call) : FY_UNAVAILABLE;
    call->path = fy_route_directly(request);
    return status == FY_UNAVAILABLE ? run_directly(call) : status;
}

cl_int ferry_write_image(ferry_link *link, cl_mem image, cl_bool blocking, const size_t *origin,
                         const size_t *region, size_t row_pitch, size_t slice_pitch,
                         const void *ptr, cl_uint wait_count, const cl_event *waits,
                         cl_event *event)
{
    struct fy_request request = fy_request_linear(link, FY_WRITE, image, 0, 0, ptr);
    struct call call = {&request, FERRY_PATH_PLAIN, blocking, {wait_count, waits}, event};
    return transfer_image(&call, origin, region, row_pitch, slice_pitch);
}

cl_int ferry_read_image(ferry_link *link, cl_mem image, cl_bool blocking, const size_t *origin,
                        const size_t *region, size_t row_pitch, size_t slice_pitch, void *ptr,
                        cl_uint wait_count, const cl_event *waits, cl_event *event)
{
    struct fy_request request = fy_request_linear(link, FY_READ, image, 0, 0, ptr);
    struct call call = {&request, FERRY_PATH_PLAIN, blocking, {wait_count, waits}, event};
    return transfer_image(&call, origin, region, row_pitch, slice_pitch);
}
