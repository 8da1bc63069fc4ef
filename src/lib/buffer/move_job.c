#include "lib/buffer/move_job.h"

#include "lib/transfer/link.h"
#include "lib/transfer/relay.h"
#include "lib/transfer/route.h"

#include <stdlib.h>

/* Small commands are waited for together. */
enum { MOST_IN_FLIGHT = 256 };

static bool has_gaps(const struct fy_region *region)
{
    return fy_region_span(region) != fy_region_bytes(region);
}

/* The box at each end, as one run if it is that at both. */
static void regions_of(const struct fy_move_job *move, struct fy_box box, struct fy_region *from,
                       struct fy_region *to)
{
    *from = fy_layout_region(&move->from.layout, box);
    *to = fy_layout_region(&move->to.layout, box);
    if (has_gaps(from) || has_gaps(to))
        return;
    *from = fy_region_linear(from->offset, fy_box_bytes(box));
    *to = fy_region_linear(to->offset, fy_box_bytes(box));
}

static struct fy_rect rect_of(const struct fy_layout *device, const struct fy_layout *host,
                              struct fy_box box)
{
    struct fy_rect rect = {
        .extent = {fy_box_extent(box, FY_X), fy_box_extent(box, FY_Y), fy_box_extent(box, FY_Z)},
        .buffer_row_pitch = device->row_pitch,
        .buffer_slice_pitch = device->slice_pitch,
        .host_row_pitch = host->row_pitch,
        .host_slice_pitch = host->slice_pitch,
    };
    fy_layout_origin(device, box, rect.buffer_origin);
    fy_layout_origin(host, box, rect.host_origin);
    return rect;
}

cl_int fy_move_job_enqueue_copy(const struct fy_move_job *move, struct fy_box box,
                                cl_command_queue queue, struct fy_waits waits, cl_event *event)
{
    struct fy_region from;
    struct fy_region to;
    regions_of(move, box, &from, &to);
    if (fy_region_is_linear(&from))
        return FY_CALL(move->job.cl, clEnqueueCopyBuffer, queue, move->from.mem, move->to.mem,
                       from.offset, to.offset, from.width, waits.count, waits.events, event);
    size_t from_origin[FY_AXES];
    size_t to_origin[FY_AXES];
    const size_t extent[FY_AXES] = {from.width, from.height, from.depth};
    fy_layout_origin(&move->from.layout, box, from_origin);
    fy_layout_origin(&move->to.layout, box, to_origin);
    return FY_CALL(move->job.cl, clEnqueueCopyBufferRect, queue, move->from.mem, move->to.mem,
                   from_origin, to_origin, extent, from.row_pitch, from.slice_pitch, to.row_pitch,
                   to.slice_pitch, waits.count, waits.events, event);
}

struct fy_request fy_move_job_request(const struct fy_move_job *move, struct fy_box box)
{
    bool is_upload = move->to.link;
    const struct fy_move_end *device = is_upload ? &move->to : &move->from;
    const struct fy_move_end *host = is_upload ? &move->from : &move->to;
    struct fy_region on_device;
    struct fy_region on_host;
    regions_of(move, box, is_upload ? &on_host : &on_device, is_upload ? &on_device : &on_host);
    struct fy_request request =
        fy_request_linear(device->link, is_upload ? FY_WRITE : FY_READ, device->mem,
                          on_device.offset, on_device.width, move->host + on_host.offset);
    if (!fy_region_is_linear(&on_device)) {
        request.host = move->host;
        request.rect = rect_of(&device->layout, &host->layout, box);
        /* It cannot fail, since a layout's pitches are valid. */
        fy_request_shape_rect(&request);
    }
    /* Whatever a mapping would conflict with is ordered before or after the move. */
    request.may_map = true;
    request.host_is_storage = move->same_memory;
    request.host_backs_buffer = true;
    return request;
}

static cl_int land(const struct fy_driver *cl, struct fy_events *in_flight)
{
    struct fy_failure failure = {CL_SUCCESS};
    for (cl_uint i = 0; i < in_flight->count; i++)
        fy_failure_keep(&failure, fy_event_finish(cl, in_flight->items[i]));
    in_flight->count = 0;
    return fy_failure_report(&failure);
}

/* Either leaves a command in flight, which is then the only kind that is, or blocks. */
static cl_int start_host_box(struct fy_move_job *move, struct fy_box box,
                             struct fy_events *in_flight)
{
    struct fy_request request = fy_move_job_request(move, box);
    ferry_path path = fy_route(&request, true);
    if (!fy_path_is_direct(path) || fy_request_host_is_foreign(&request) ||
        fy_request_goes_by_rows(&request)) {
        FY_TRY(land(move->job.cl, in_flight));
        return fy_route_run(&request, path);
    }
    cl_event event;
    FY_TRY(fy_request_enqueue(&request, request.link->side_queues[request.direction], CL_FALSE,
                              FY_NO_WAITS, &event));
    fy_events_push(in_flight, event, false);
    fy_link_count_transfer(request.link, path, fy_box_bytes(box));
    return CL_SUCCESS;
}

static cl_int start_device_box(struct fy_move_job *move, struct fy_box box,
                               struct fy_events *in_flight)
{
    struct fy_relay_end from = {move->from.link, move->from.mem, .may_map = true};
    struct fy_relay_end to = {move->to.link, move->to.mem, .may_map = true};
    regions_of(move, box, &from.region, &to.region);
    /* Between devices of one context a driver would migrate the whole buffer. */
    if (from.link->context != to.link->context || from.link->device != to.link->device)
        return fy_relay_run(&from, &to);
    cl_event event;
    FY_TRY(
        fy_move_job_enqueue_copy(move, box, to.link->side_queues[FY_WRITE], FY_NO_WAITS, &event));
    fy_events_push(in_flight, event, false);
    return CL_SUCCESS;
}

static cl_int start_boxes(struct fy_move_job *move, struct fy_events *in_flight)
{
    for (size_t i = 0; i < move->box_count; i++) {
        if (in_flight->count == MOST_IN_FLIGHT)
            FY_TRY(land(move->job.cl, in_flight));
        FY_TRY(fy_events_reserve(in_flight));
        if (move->from.link && move->to.link)
            FY_TRY(start_device_box(move, move->boxes[i], in_flight));
        else
            FY_TRY(start_host_box(move, move->boxes[i], in_flight));
    }
    return CL_SUCCESS;
}

static cl_int run_move(struct fy_job *job)
{
    struct fy_move_job *move = (struct fy_move_job *)job;
    const ferry_link *source = move->from.link;
    if (source && source->input_failed && !move->is_rescue)
        return FY_FAIL(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
                       "a transfer to %s failed, so its results are in doubt; ferry_link_finish "
                       "gives the cause and clears this",
                       source->label);
    struct fy_events in_flight = {0};
    struct fy_failure failure = {CL_SUCCESS};
    fy_failure_keep(&failure, start_boxes(move, &in_flight));
    fy_failure_keep(&failure, land(job->cl, &in_flight));
    fy_events_release(job->cl, &in_flight);
    return fy_failure_report(&failure);
}

struct fy_move_job *fy_move_job_new(const struct fy_driver *cl, struct fy_move_end from,
                                    struct fy_move_end to, size_t box_count)
{
    struct fy_move_job *move = calloc(1, sizeof *move + box_count * sizeof move->boxes[0]);
    if (!move)
        return NULL;
    move->job = (struct fy_job){
        .cl = cl, .run = run_move, .links = {to.link ? to.link : from.link, from.link}};
    move->from = from;
    move->to = to;
    move->box_count = box_count;
    return move;
}
