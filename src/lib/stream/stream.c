/* Each link has a few slots, and each slot goes round: upload, the caller's kernels, download.
 * Uploads and downloads are jobs on the side queues, so they overlap the kernels and each other.
 * Kernels are enqueued only once their input has arrived, so no queue is ever gated. */
#include "base/sized_struct.h"
#include "lib/buffer/budget.h"
#include "lib/buffer/residency.h"
#include "lib/transfer/route.h"
#include "lib/transfer/scheduler.h"

#include <clferry/stream.h>
#include <stdlib.h>

enum { SLOTS_PER_LINK = 3, FEWEST_CHUNKS_PER_LINK = 8 };

#define LARGEST_CHUNK_BYTES (64 * FY_MIB)
#define SMALLEST_CHUNK_BYTES (4 * FY_MIB)

enum slot_state { FREE, UPLOADING, UPLOADED, FINISHING };

struct slot {
    enum slot_state state;
    ferry_chunk chunk;
};

struct stream {
    ferry_stream_params params;
    size_t slot_count;
    struct slot *slots;
    size_t next_item;

    pthread_mutex_t lock; /* guards the slots' states and the failure */
    pthread_cond_t changed;
    struct fy_failure failure;
};

struct leg {
    struct fy_job job;
    struct stream *stream;
    struct slot *slot;
    struct fy_request request; /* its buffer is NULL if the stream has nothing going that way */
};

static size_t item_bytes(const ferry_stream_params *params, enum fy_direction direction)
{
    if (direction == FY_WRITE)
        return params->input ? params->input_item_bytes : 0;
    return params->output ? params->output_item_bytes : 0;
}

static cl_mem *mem_of(struct slot *slot, enum fy_direction direction)
{
    return direction == FY_WRITE ? &slot->chunk.input : &slot->chunk.output;
}

static cl_int run_leg(struct fy_job *job)
{
    const struct fy_request *request = &((struct leg *)job)->request;
    return request->buffer ? fy_route_run(request, fy_route(request, true)) : CL_SUCCESS;
}

static void end_leg(struct fy_job *job, cl_int status)
{
    struct leg *leg = (struct leg *)job;
    pthread_mutex_lock(&leg->stream->lock);
    fy_failure_keep(&leg->stream->failure, status);
    leg->slot->state = leg->request.direction == FY_WRITE ? UPLOADED : FREE;
    pthread_cond_signal(&leg->stream->changed);
    pthread_mutex_unlock(&leg->stream->lock);
}

static cl_int start_leg(struct stream *stream, struct slot *slot, enum fy_direction direction)
{
    const ferry_stream_params *params = &stream->params;
    ferry_link *link = params->links[slot->chunk.link_index];
    struct leg *leg = malloc(sizeof *leg);
    if (!leg)
        return FY_OUT_OF_MEMORY();
    size_t bytes = item_bytes(params, direction);
    const char *host = direction == FY_WRITE ? params->input : params->output;
    *leg = (struct leg){
        .job =
            {.cl = link->cl, .run = run_leg, .ended = end_leg, .links = {link}, .is_awaited = true},
        .stream = stream,
        .slot = slot,
        .request = fy_request_linear(link, direction, *mem_of(slot, direction), 0,
                                     slot->chunk.item_count * bytes,
                                     host ? host + slot->chunk.first_item * bytes : NULL),
    };
    leg->request.may_map = true;
    if (direction == FY_READ) {
        cl_int status =
            fy_events_add_marker(link->cl, &link->quirks, &leg->job.prerequisites, link->queue);
        if (status != CL_SUCCESS) {
            fy_job_abandon(&leg->job);
            return status;
        }
    }
    /* Either way end_leg keeps a failure. */
    if (fy_job_may_run_in_background(&leg->job))
        fy_scheduler_submit(&leg->job);
    else
        fy_job_complete_here(&leg->job);
    return CL_SUCCESS;
}

static cl_int process(struct stream *stream, struct slot *slot)
{
    ferry_chunk chunk = slot->chunk;
    cl_int status = stream->params.process(stream->params.user_data, &chunk);
    if (status != CL_SUCCESS)
        return FY_FAIL(status, "the stream's function returned %s (%d) for items %zu-%zu",
                       fy_status_name(status), status, chunk.first_item,
                       chunk.first_item + chunk.item_count - 1);
    return start_leg(stream, slot, FY_READ);
}

/* A link uploads one chunk at a time, which keeps its chunks in order. */
static bool may_upload(const struct stream *stream, const struct slot *slot)
{
    const struct slot *first = &stream->slots[slot->chunk.link_index * SLOTS_PER_LINK];
    for (size_t i = 0; i < SLOTS_PER_LINK; i++) {
        if (first[i].state == UPLOADING || first[i].state == UPLOADED)
            return false;
    }
    return stream->next_item < stream->params.item_count;
}

/* Takes the slot's next step if it is due. Unlocks meanwhile. */
static bool advance(struct stream *stream, struct slot *slot)
{
    bool uploading = slot->state == FREE && may_upload(stream, slot);
    if (stream->failure.status != CL_SUCCESS || (!uploading && slot->state != UPLOADED))
        return false;
    if (uploading) {
        slot->chunk.first_item = stream->next_item;
        slot->chunk.item_count =
            fy_min(stream->params.chunk_items, stream->params.item_count - stream->next_item);
        stream->next_item += slot->chunk.item_count;
    }
    slot->state = uploading ? UPLOADING : FINISHING;
    pthread_mutex_unlock(&stream->lock);
    cl_int status = uploading ? start_leg(stream, slot, FY_WRITE) : process(stream, slot);
    pthread_mutex_lock(&stream->lock);
    fy_failure_keep(&stream->failure, status);
    if (status != CL_SUCCESS)
        slot->state = FREE;
    return true;
}

static cl_int pump(struct stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    for (;;) {
        bool advanced = false;
        bool busy = false;
        for (size_t i = 0; i < stream->slot_count; i++) {
            advanced |= advance(stream, &stream->slots[i]);
            busy |= stream->slots[i].state == UPLOADING || stream->slots[i].state == FINISHING;
        }
        if (advanced)
            continue;
        if (!busy)
            break;
        pthread_cond_wait(&stream->changed, &stream->lock);
    }
    pthread_mutex_unlock(&stream->lock);
    return fy_failure_report(&stream->failure);
}

static cl_int fill_slots(struct stream *stream)
{
    for (size_t i = 0; i < stream->slot_count; i++) {
        struct slot *slot = &stream->slots[i];
        ferry_link *link = stream->params.links[i / SLOTS_PER_LINK];
        slot->chunk.link_index = i / SLOTS_PER_LINK;
        slot->chunk.queue = link->queue;
        for (enum fy_direction direction = 0; direction < FY_DIRECTIONS; direction++) {
            size_t bytes = stream->params.chunk_items * item_bytes(&stream->params, direction);
            cl_mem mem;
            cl_event touched;
            if (bytes == 0)
                continue;
            FY_TRY(fy_allocate_evicting(link, bytes, &mem, &touched));
            *mem_of(slot, direction) = mem;
            FY_TRY(fy_event_finish(link->cl, touched));
        }
    }
    return CL_SUCCESS;
}

static void empty_slots(struct stream *stream)
{
    for (size_t i = 0; i < stream->slot_count; i++) {
        for (enum fy_direction direction = 0; direction < FY_DIRECTIONS; direction++) {
            cl_mem mem = *mem_of(&stream->slots[i], direction);
            if (mem)
                fy_budget_free(stream->params.links[i / SLOTS_PER_LINK], mem,
                               stream->params.chunk_items * item_bytes(&stream->params, direction));
        }
    }
}

/* Enough chunks to overlap, each large enough for full speed, in half of any device's budget. */
static size_t default_chunk_items(const ferry_stream_params *params)
{
    size_t input = item_bytes(params, FY_WRITE);
    size_t output = item_bytes(params, FY_READ);
    size_t both = fy_max(input + output, 1);
    size_t larger = fy_clamp(fy_max(input, output), 1, both);
    size_t items = fy_clamp(params->item_count / params->link_count / FEWEST_CHUNKS_PER_LINK,
                            SMALLEST_CHUNK_BYTES / larger, LARGEST_CHUNK_BYTES / larger);
    for (size_t i = 0; i < params->link_count; i++) {
        const ferry_link *link = params->links[i];
        size_t sharers = 0;
        for (size_t j = 0; j < params->link_count; j++)
            sharers += params->links[j]->device == link->device;
        size_t per_slot = fy_budget_bytes(link) / 2 / SLOTS_PER_LINK / fy_max(sharers, 1);
        items = fy_min(items, fy_min(per_slot / both, link->device->max_buffer_bytes / larger));
    }
    return fy_max(items, 1);
}

static cl_int check_side(const char *name, const void *memory, size_t item_bytes, size_t items)
{
    if (memory && (item_bytes == 0 || item_bytes > PTRDIFF_MAX / fy_max(items, 1)))
        return FY_FAIL(CL_INVALID_VALUE, "%s_item_bytes is %zu, for %zu items", name, item_bytes,
                       items);
    return CL_SUCCESS;
}

static cl_int check_params(const ferry_stream_params *params)
{
    if (!params->links || params->link_count == 0 || !params->process)
        return FY_FAIL(CL_INVALID_VALUE, "a stream needs at least one link, and a function");
    for (size_t i = 0; i < params->link_count; i++)
        FY_TRY(fy_check_link(params->links[i]));
    if (!params->input && !params->output)
        return FY_FAIL(CL_INVALID_VALUE, "a stream needs an input or an output");
    FY_TRY(check_side("input", params->input, params->input_item_bytes, params->item_count));
    FY_TRY(check_side("output", params->output, params->output_item_bytes, params->item_count));

    uintptr_t input = (uintptr_t)params->input;
    uintptr_t output = (uintptr_t)params->output;
    bool overlap = input < output + params->item_count * item_bytes(params, FY_READ) &&
                   output < input + params->item_count * item_bytes(params, FY_WRITE);
    if (overlap && (input != output || params->input_item_bytes != params->output_item_bytes))
        return FY_FAIL(CL_MEM_COPY_OVERLAP,
                       "the output at %p overlaps the input at %p, but not item for item",
                       params->output, params->input);
    return CL_SUCCESS;
}

cl_int ferry_stream_run(const ferry_stream_params *params)
{
    struct stream stream = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    ferry_stream_params *own = &stream.params;
    FY_TRY(fy_struct_import(own, sizeof *own, FY_SIZE_THROUGH(ferry_stream_params, user_data),
                            params));
    FY_TRY(check_params(own));
    if (own->item_count == 0)
        return CL_SUCCESS;
    own->chunk_items =
        fy_min(own->chunk_items ? own->chunk_items : default_chunk_items(own), own->item_count);
    FY_TRY(fy_scheduler_start());

    stream.slot_count = own->link_count * SLOTS_PER_LINK;
    stream.slots = calloc(stream.slot_count, sizeof *stream.slots);
    if (!stream.slots)
        return FY_OUT_OF_MEMORY();
    cl_int status = fill_slots(&stream);
    if (status == CL_SUCCESS)
        status = pump(&stream);
    empty_slots(&stream);
    free(stream.slots);
    pthread_cond_destroy(&stream.changed);
    pthread_mutex_destroy(&stream.lock);
    return status;
}
