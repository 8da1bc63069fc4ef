/* Each link has a few slots, and each slot goes round: upload, the caller's kernels, download.
 * Uploads and downloads are jobs on the side queues, so they overlap the kernels and each other.
 * Kernels are enqueued only once their input has arrived, so no queue is ever gated. */
#include "lib/stream/stream.h"

#include "base/sized_struct.h"
#include "lib/buffer/budget.h"
#include "lib/buffer/residency.h"
#include "lib/transfer/route.h"
#include "lib/transfer/scheduler.h"

#include <stdlib.h>

enum slot_state { FREE, UPLOADING, UPLOADED, FINISHING };

struct slot {
    enum slot_state state;
    ferry_chunk chunk;
    cl_mem *mems; /* for each port */
};

struct pump {
    struct fy_stream stream;
    size_t slot_count;
    struct slot *slots;
    size_t next_item;
};

struct leg {
    struct fy_job job;
    struct pump *pump;
    struct slot *slot;
    enum fy_direction direction;
};

static cl_int transfer(const struct leg *leg, const struct fy_port *port, cl_mem mem)
{
    const ferry_chunk *chunk = &leg->slot->chunk;
    ferry_link *link = leg->job.links[0];
    size_t halo = fy_port_halo_bytes(port);
    size_t before = halo ? chunk->items_before * port->item_bytes : 0;
    size_t after = halo ? chunk->items_after * port->item_bytes : 0;
    size_t end = halo + chunk->item_count * port->item_bytes;
    FY_TRY(fy_clear_memory(link, mem, (struct fy_span){0, halo - before}));
    FY_TRY(fy_clear_memory(link, mem, (struct fy_span){end + after, end + halo}));
    struct fy_request request =
        fy_request_linear(link, leg->direction, mem, halo - before, end + after - (halo - before),
                          fy_port_memory(port, chunk->first_item) - before);
    request.may_map = true;
    return fy_route_run(&request, fy_route(&request, true));
}

static cl_int run_leg(struct fy_job *job)
{
    const struct leg *leg = (struct leg *)job;
    const struct fy_stream *stream = &leg->pump->stream;
    for (size_t i = 0; i < stream->port_count; i++) {
        if (stream->ports[i].direction == leg->direction)
            FY_TRY(transfer(leg, &stream->ports[i], leg->slot->mems[i]));
    }
    return CL_SUCCESS;
}

/* Links finish their chunks in any order, and the ports go by the first that is not done. */
static void set_state(struct pump *pump, struct slot *slot, enum slot_state state, cl_int status)
{
    struct fy_stream *stream = &pump->stream;
    if (status != CL_SUCCESS)
        fy_stream_fail(stream, slot->chunk.first_item, status);
    slot->state = status == CL_SUCCESS ? state : FREE;
    stream->uploaded = stream->downloaded = pump->next_item;
    for (const struct slot *other = pump->slots; other < pump->slots + pump->slot_count; other++) {
        if (other->state == UPLOADING)
            stream->uploaded = fy_min(stream->uploaded, other->chunk.first_item);
        if (other->state != FREE)
            stream->downloaded = fy_min(stream->downloaded, other->chunk.first_item);
    }
    pthread_cond_broadcast(&stream->changed);
}

static void end_leg(struct fy_job *job, cl_int status)
{
    struct leg *leg = (struct leg *)job;
    pthread_mutex_t *lock = &leg->pump->stream.lock;
    pthread_mutex_lock(lock);
    set_state(leg->pump, leg->slot, leg->direction == FY_WRITE ? UPLOADED : FREE, status);
    pthread_mutex_unlock(lock);
}

static cl_int start_leg(struct pump *pump, struct slot *slot, enum fy_direction direction)
{
    ferry_link *link = pump->stream.params.links[slot->chunk.link_index];
    struct leg *leg = malloc(sizeof *leg);
    if (!leg)
        return FY_OUT_OF_MEMORY();
    *leg = (struct leg){
        {.cl = link->cl, .run = run_leg, .ended = end_leg, .links = {link}, .is_awaited = true},
        pump,
        slot,
        direction,
    };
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

static cl_int process(struct pump *pump, struct slot *slot)
{
    ferry_chunk chunk = slot->chunk;
    cl_int status = pump->stream.params.process(pump->stream.params.user_data, &chunk);
    if (status != CL_SUCCESS)
        return FY_FAIL(status, "the stream's function returned %s (%d) for items %zu-%zu",
                       fy_status_name(status), status, chunk.first_item,
                       chunk.first_item + chunk.item_count - 1);
    return start_leg(pump, slot, FY_READ);
}

/* A link uploads one chunk at a time, which keeps its chunks in order. */
static bool may_upload(const struct pump *pump, const struct slot *slot)
{
    const struct slot *first = &pump->slots[slot->chunk.link_index * FY_SLOTS_PER_LINK];
    for (size_t i = 0; i < FY_SLOTS_PER_LINK; i++) {
        if (first[i].state == UPLOADING || first[i].state == UPLOADED)
            return false;
    }
    return pump->next_item < pump->stream.end && fy_ports_are_ready(&pump->stream, pump->next_item);
}

static void take_next_chunk(struct pump *pump, ferry_chunk *chunk)
{
    const struct fy_stream *stream = &pump->stream;
    chunk->first_item = pump->next_item;
    chunk->item_count = fy_min(stream->params.chunk_items, stream->end - pump->next_item);
    pump->next_item += chunk->item_count;
    chunk->items_before = fy_min(stream->params.halo_items, chunk->first_item);
    chunk->items_after = fy_min(stream->params.halo_items, stream->length - pump->next_item);
}

/* Takes the slot's next step if it is due. Unlocks meanwhile. */
static bool advance(struct pump *pump, struct slot *slot)
{
    struct fy_stream *stream = &pump->stream;
    bool uploading = slot->state == FREE && may_upload(pump, slot);
    if (!uploading && slot->state != UPLOADED)
        return false;
    if (uploading) {
        take_next_chunk(pump, &slot->chunk);
    } else if (slot->chunk.first_item >= stream->end) {
        set_state(pump, slot, FREE, CL_SUCCESS);
        return true;
    }
    slot->state = uploading ? UPLOADING : FINISHING;
    pthread_mutex_unlock(&stream->lock);
    cl_int status = uploading ? start_leg(pump, slot, FY_WRITE) : process(pump, slot);
    pthread_mutex_lock(&stream->lock);
    if (status != CL_SUCCESS)
        set_state(pump, slot, FREE, status);
    return true;
}

/* Has the lock. */
static void run_pump(struct pump *pump)
{
    for (;;) {
        bool advanced = false;
        bool busy = false;
        for (size_t i = 0; i < pump->slot_count; i++) {
            advanced |= advance(pump, &pump->slots[i]);
            busy |= pump->slots[i].state != FREE;
        }
        if (advanced)
            continue;
        if (!busy && pump->next_item >= pump->stream.end)
            return;
        pthread_cond_wait(&pump->stream.changed, &pump->stream.lock);
    }
}

static cl_int fill_slot(const struct fy_stream *stream, struct slot *slot, size_t link_index)
{
    ferry_link *link = stream->params.links[link_index];
    slot->chunk = (ferry_chunk){link_index, link->queue};
    slot->mems = calloc(stream->port_count, sizeof(cl_mem));
    if (!slot->mems)
        return FY_OUT_OF_MEMORY();
    for (size_t i = 0; i < stream->port_count; i++) {
        cl_mem mem;
        cl_event touched;
        FY_TRY(fy_allocate_evicting(link, fy_port_chunk_bytes(&stream->ports[i]), &mem, &touched));
        slot->mems[i] = mem;
        FY_TRY(touched ? fy_event_finish(link->cl, touched) : CL_SUCCESS);
    }
    if (stream->params.input_count) {
        slot->chunk.inputs = slot->mems;
        slot->chunk.input = slot->chunk.inputs[0];
    }
    if (stream->params.output_count) {
        slot->chunk.outputs = slot->mems + stream->params.input_count;
        slot->chunk.output = slot->chunk.outputs[0];
    }
    return CL_SUCCESS;
}

static void empty_slot(const struct fy_stream *stream, struct slot *slot)
{
    for (size_t i = 0; slot->mems && i < stream->port_count && slot->mems[i]; i++)
        fy_budget_free(stream->params.links[slot->chunk.link_index], slot->mems[i],
                       fy_port_chunk_bytes(&stream->ports[i]));
    free(slot->mems);
}

static void describe_ports(struct fy_stream *stream)
{
    const ferry_ports_params *params = &stream->params;
    struct fy_port *port = stream->ports;
    for (size_t i = 0; i < params->input_count; i++)
        *port++ = (struct fy_port){stream, FY_WRITE, i, params->inputs[i].item_bytes,
                                   (char *)params->inputs[i].memory};
    for (size_t i = 0; i < params->output_count; i++)
        *port++ = (struct fy_port){stream, FY_READ, i, params->outputs[i].item_bytes,
                                   params->outputs[i].memory};
}

static cl_int run_with_records(struct pump *pump)
{
    struct fy_stream *stream = &pump->stream;
    describe_ports(stream);
    cl_int status = fy_scheduler_start();
    for (size_t i = 0; i < pump->slot_count && status == CL_SUCCESS; i++)
        status = fill_slot(stream, &pump->slots[i], i / FY_SLOTS_PER_LINK);
    if (status == CL_SUCCESS)
        status = fy_ports_open(stream);
    pthread_mutex_lock(&stream->lock);
    if (status != CL_SUCCESS)
        fy_stream_fail(stream, 0, status);
    run_pump(pump);
    pthread_mutex_unlock(&stream->lock);
    fy_ports_close(stream);
    for (size_t i = 0; i < pump->slot_count; i++)
        empty_slot(stream, &pump->slots[i]);
    return fy_failure_report(&stream->failure);
}

cl_int ferry_stream_run_ports(const ferry_ports_params *params, size_t *items_done)
{
    struct pump pump = {{.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}};
    struct fy_stream *stream = &pump.stream;
    if (items_done)
        *items_done = 0;
    FY_TRY(fy_stream_import(params, &stream->params));
    if (stream->params.item_count == 0)
        return CL_SUCCESS;
    stream->length = stream->end = stream->params.item_count;
    stream->port_count = stream->params.input_count + stream->params.output_count;
    pump.slot_count = stream->params.link_count * FY_SLOTS_PER_LINK;
    stream->block_count = pump.slot_count + 1;
    stream->ports = calloc(stream->port_count, sizeof *stream->ports);
    pump.slots = calloc(pump.slot_count, sizeof *pump.slots);
    cl_int status = stream->ports && pump.slots ? run_with_records(&pump) : FY_OUT_OF_MEMORY();
    if (items_done)
        *items_done = fy_min(stream->end, pump.next_item);
    free(pump.slots);
    free(stream->ports);
    pthread_cond_destroy(&stream->changed);
    pthread_mutex_destroy(&stream->lock);
    return status;
}

cl_int ferry_stream_run(const ferry_stream_params *params)
{
    ferry_stream_params own;
    FY_TRY(fy_struct_import(&own, sizeof own, FY_SIZE_THROUGH(ferry_stream_params, user_data),
                            params));
    return ferry_stream_run_ports(
        &(ferry_ports_params){
            .links = own.links,
            .link_count = own.link_count,
            .item_count = own.item_count,
            .inputs = &(ferry_input_port){own.input_item_bytes, own.input},
            .input_count = own.input != NULL,
            .outputs = &(ferry_output_port){own.output_item_bytes, own.output},
            .output_count = own.output != NULL,
            .chunk_items = own.chunk_items,
            .process = own.process,
            .user_data = own.user_data,
        },
        NULL);
}
