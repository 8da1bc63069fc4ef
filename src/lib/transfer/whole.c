#include "lib/transfer/whole.h"

#include "lib/transfer/patience.h"
#include "lib/transfer/route.h"
#include "lib/transfer/scheduler.h"

#include <stdlib.h>
#include <string.h>

/* In place of a status. */
enum { COPY_IS_LATE = -10000 };

/* The same transfer, with the scratch buffer for the caller's and no gaps there. */
static struct fy_request aim_at(const struct fy_request *request, const struct fy_scratch *scratch)
{
    struct fy_request inner = *request;
    inner.buffer = scratch->buffer;
    inner.buffer_region = fy_region_linear(0, fy_request_bytes(request));
    memset(inner.rect.buffer_origin, 0, sizeof inner.rect.buffer_origin);
    inner.rect.buffer_row_pitch = inner.rect.buffer_slice_pitch = 0;
    return inner;
}

static cl_int call_copy(const struct fy_request *request, cl_mem scratch, cl_command_queue queue,
                        struct fy_waits waits, cl_event *event)
{
    const struct fy_driver *cl = request->link->cl;
    const struct fy_region *region = &request->buffer_region;
    const struct fy_rect *rect = &request->rect;
    const size_t zero[3] = {0};
    bool writing = request->direction == FY_WRITE;
    if (fy_region_is_linear(region))
        return FY_CALL(cl, clEnqueueCopyBuffer, queue, writing ? scratch : request->buffer,
                       writing ? request->buffer : scratch, writing ? 0 : region->offset,
                       writing ? region->offset : 0, region->width, waits.count, waits.events,
                       event);
    if (writing)
        return FY_CALL(cl, clEnqueueCopyBufferRect, queue, scratch, request->buffer, zero,
                       rect->buffer_origin, rect->extent, 0, 0, rect->buffer_row_pitch,
                       rect->buffer_slice_pitch, waits.count, waits.events, event);
    return FY_CALL(cl, clEnqueueCopyBufferRect, queue, request->buffer, scratch,
                   rect->buffer_origin, zero, rect->extent, rect->buffer_row_pitch,
                   rect->buffer_slice_pitch, 0, 0, waits.count, waits.events, event);
}

cl_int fy_whole_enqueue_copy(const struct fy_request *request, struct fy_scratch *scratch,
                             cl_command_queue queue, struct fy_waits waits)
{
    const struct fy_driver *cl = request->link->cl;
    cl_event *all = calloc(waits.count + 1, sizeof(cl_event));
    if (!all)
        return FY_OUT_OF_MEMORY();
    for (cl_uint i = 0; i < waits.count; i++)
        all[i] = waits.events[i];
    all[waits.count] = scratch->last_use;
    struct fy_waits list = {waits.count + 1, all};
    cl_event copied;
    cl_int status = fy_check_unfailed(cl, list);
    if (status == CL_SUCCESS)
        status = call_copy(request, scratch->buffer, queue, list, &copied);
    free(all);
    FY_TRY(status);
    fy_scratch_note_use(request->link, scratch, copied);
    cl->clReleaseEvent(copied);
    return CL_SUCCESS;
}

/* After `first`. It becomes the scratch buffer's last use. */
static cl_int enqueue_stamp(const struct fy_request *inner, struct fy_scratch *scratch,
                            cl_command_queue queue, cl_event first)
{
    static const char any_byte;
    ferry_link *link = inner->link;
    struct fy_request byte = fy_request_first_byte(inner);
    if (inner->direction == FY_WRITE)
        byte.host = (char *)&any_byte;
    else if (fy_request_host_is_foreign(inner) && link->head_bytes.buffer)
        byte.host = fy_link_spare_byte(link);
    cl_event stamp;
    FY_TRY(fy_request_enqueue(&byte, queue, CL_FALSE, (struct fy_waits){1, &first}, &stamp));
    fy_scratch_note_use(link, scratch, stamp);
    link->cl->clReleaseEvent(stamp);
    return CL_SUCCESS;
}

static void give_last_use(const ferry_link *link, const struct fy_scratch *scratch, cl_event *event)
{
    if (event) {
        link->cl->clRetainEvent(scratch->last_use);
        *event = scratch->last_use;
    }
}

/* Until the device copy of a write is enqueued, nothing of the caller's has changed, and a read can
 * always be made again. So a failure here leaves the plain call. */
static cl_int run_path(struct fy_whole *whole, const struct fy_request *inner)
{
    uint64_t began_ns = fy_now_ns();
    cl_int status = fy_route_try(inner, &whole->path);
    whole->path_ns = fy_now_ns() - began_ns;
    return status == CL_SUCCESS ? status : FY_UNAVAILABLE;
}

static cl_int write_whole(struct fy_whole *whole, const struct fy_request *inner,
                          struct fy_scratch *scratch)
{
    if (fy_link_wait(inner->link, scratch->last_use) != CL_SUCCESS ||
        run_path(whole, inner) != CL_SUCCESS ||
        fy_whole_enqueue_copy(whole->request, scratch, whole->queue, FY_NO_WAITS) != CL_SUCCESS)
        return FY_UNAVAILABLE;
    return CL_SUCCESS;
}

static cl_int read_whole(struct fy_whole *whole, const struct fy_request *inner,
                         struct fy_scratch *scratch)
{
    const ferry_link *link = inner->link;
    if (fy_whole_enqueue_copy(whole->request, scratch, whole->queue, whole->waits) != CL_SUCCESS)
        return FY_UNAVAILABLE;
    fy_queue_flush(link->cl, &link->quirks, whole->queue);
    /* Another thread may have put anything before the copy. */
    enum { SLOWEST_COPY_FACTOR = 64 };
    if (!whole->blocking && !fy_ends_soon(link, (struct fy_waits){1, &scratch->last_use},
                                          SLOWEST_COPY_FACTOR * fy_request_bytes(inner)))
        return COPY_IS_LATE;
    FY_TRY(fy_link_wait(link, scratch->last_use));
    return run_path(whole, inner);
}

/* After the copy, so that whatever waits for this read does not overlap that either. */
static cl_int read_plainly(struct fy_whole *whole, const struct fy_scratch *scratch)
{
    whole->path = FERRY_PATH_PLAIN;
    whole->request->link->counters.fallbacks++;
    return fy_request_enqueue(whole->request, whole->queue, CL_FALSE,
                              (struct fy_waits){1, &scratch->last_use}, whole->event);
}

static cl_int conclude(const struct fy_whole *whole, const struct fy_request *inner,
                       struct fy_scratch *scratch)
{
    const ferry_link *link = inner->link;
    /* Without a stamp, the copy's event still says when the transfer is complete. */
    if (whole->event)
        enqueue_stamp(inner, scratch, whole->queue, scratch->last_use);
    if (whole->event || inner->direction == FY_WRITE) {
        fy_queue_flush(link->cl, &link->quirks, whole->queue);
        if (whole->blocking)
            FY_TRY(fy_link_wait(link, scratch->last_use));
    }
    give_last_use(link, scratch, whole->event);
    return CL_SUCCESS;
}

cl_int fy_whole_run(struct fy_whole *whole)
{
    const struct fy_request *request = whole->request;
    struct fy_scratch *scratch;
    if (fy_scratch_borrow(request->link, fy_request_bytes(request), false, &scratch) != CL_SUCCESS)
        return FY_UNAVAILABLE;
    struct fy_request inner = aim_at(request, scratch);
    cl_int status = request->direction == FY_WRITE ? write_whole(whole, &inner, scratch)
                                                   : read_whole(whole, &inner, scratch);
    if (status == CL_SUCCESS)
        status = conclude(whole, &inner, scratch);
    else if (status == COPY_IS_LATE)
        status = read_plainly(whole, scratch);
    fy_scratch_return(request->link, scratch);
    return status;
}

struct transfer_job {
    struct fy_job job;
    struct fy_request inner;
    struct fy_scratch *scratch;
    ferry_path path;
};

static cl_int run_job(struct fy_job *job)
{
    struct transfer_job *transfer = (struct transfer_job *)job;
    return fy_route_run(&transfer->inner, transfer->path);
}

static void release_job(struct fy_job *job, cl_int status)
{
    (void)status;
    fy_scratch_return(job->links[0], ((struct transfer_job *)job)->scratch);
}

static cl_int await_scratch(struct transfer_job *transfer)
{
    return fy_events_retain(transfer->job.cl, &transfer->job.prerequisites,
                            transfer->scratch->last_use,
                            transfer->inner.link->quirks.waiting_locks_queue);
}

/* Nothing may fail once a tail is enqueued, since that uses the caller's memory or buffer. */
static cl_int place_job(struct transfer_job *transfer, const struct fy_request *request,
                        struct fy_waits waits, bool wants_event)
{
    struct fy_job *job = &transfer->job;
    struct fy_scratch *scratch = transfer->scratch;
    ferry_link *link = request->link;
    cl_event gate;
    FY_TRY(fy_job_keep(job, request->buffer));
    FY_TRY(fy_job_add_gate(job, link->context, FY_GATE_RESULT, &gate));
    if (request->direction == FY_READ) {
        FY_TRY(fy_whole_enqueue_copy(request, scratch, link->queue, waits));
        fy_link_flush(link);
        FY_TRY(await_scratch(transfer));
        FY_TRY(enqueue_stamp(&transfer->inner, scratch, link->queue, gate));
        fy_job_add_tail(job, link, scratch->last_use);
        return CL_SUCCESS;
    }
    FY_TRY(await_scratch(transfer));
    cl_event head;
    FY_TRY(fy_events_reserve(&job->prerequisites));
    FY_TRY(fy_enqueue_head(link, request->buffer, request->buffer_region.offset, waits, &head));
    fy_events_push(&job->prerequisites, head, link->quirks.waiting_locks_queue);
    FY_TRY(fy_whole_enqueue_copy(request, scratch, link->queue, (struct fy_waits){1, &gate}));
    fy_job_add_tail(job, link, scratch->last_use);
    if (wants_event &&
        enqueue_stamp(&transfer->inner, scratch, link->queue, scratch->last_use) == CL_SUCCESS)
        fy_job_add_tail(job, link, scratch->last_use);
    return CL_SUCCESS;
}

cl_int fy_whole_submit(const struct fy_request *request, ferry_path path, struct fy_waits waits,
                       cl_event *event)
{
    ferry_link *link = request->link;
    struct transfer_job *transfer = malloc(sizeof *transfer);
    if (!transfer)
        return FY_UNAVAILABLE;
    *transfer = (struct transfer_job){
        .job = {.cl = link->cl, .run = run_job, .release = release_job, .links = {link}},
        .path = path,
    };
    cl_int status = fy_scheduler_start();
    if (status == CL_SUCCESS)
        status = fy_scratch_borrow(link, fy_request_bytes(request), false, &transfer->scratch);
    if (status == CL_SUCCESS) {
        transfer->inner = aim_at(request, transfer->scratch);
        status = place_job(transfer, request, waits, event != NULL);
    }
    if (status != CL_SUCCESS) {
        fy_job_abandon(&transfer->job);
        return FY_UNAVAILABLE;
    }
    give_last_use(link, transfer->scratch, event);
    fy_scheduler_submit(&transfer->job);
    return CL_SUCCESS;
}
