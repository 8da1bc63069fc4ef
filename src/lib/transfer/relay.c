#include "lib/transfer/relay.h"

#include "lib/transfer/link.h"
#include "lib/transfer/route.h"

#include <stdlib.h>

/* Reads run ahead of writes by half of the slots, so that neither device waits for the host. */
enum { SLOTS = 4, READ_AHEAD = SLOTS / 2 };

#define UNPINNED_BYTES (8 * FY_MIB)
/* What a fast bus would move in the time that a command costs. */
#define COMMAND_COST_BYTES (256 * FY_KIB)

struct relay {
    const struct fy_relay_end *ends[FY_DIRECTIONS]; /* the one written, the one read */
    size_t bytes;
    char *memory;
    size_t chunk_bytes;
    size_t positions[FY_DIRECTIONS];
    cl_event in_flight[SLOTS];
    bool was_refused;
};

static cl_int settle(struct relay *relay, size_t chunk)
{
    cl_event event = relay->in_flight[chunk % SLOTS];
    relay->in_flight[chunk % SLOTS] = NULL;
    return event ? fy_event_finish(relay->ends[FY_WRITE]->link->cl, event) : CL_SUCCESS;
}

/* A chunk is a box, and so may be shorter than a slot. */
static cl_int move_chunk(struct relay *relay, enum fy_direction direction, size_t chunk)
{
    const struct fy_relay_end *end = relay->ends[direction];
    cl_command_queue queue = end->link->side_queues[direction];
    struct fy_region box =
        fy_region_box(&end->region, relay->positions[direction], relay->chunk_bytes);
    relay->positions[direction] += fy_region_bytes(&box);
    struct fy_request request =
        fy_request_part(&(struct fy_request){end->link, direction, end->buffer}, &box,
                        relay->memory + chunk % SLOTS * relay->chunk_bytes);
    cl_event event;
    cl_int status = fy_request_enqueue(&request, queue, CL_FALSE, FY_NO_WAITS, &event);
    relay->was_refused = status == CL_OUT_OF_RESOURCES;
    FY_TRY(status);
    relay->in_flight[chunk % SLOTS] = event;
    return FY_CALL(end->link->cl, clFlush, queue);
}

/* The copy takes as long as its bytes plus one chunk, during which only one device works, and
 * each chunk has a fixed cost. The sum is least at the geometric mean of the two. */
static size_t chunk_bytes_for(size_t bytes, size_t slot_bytes)
{
    size_t chunk = COMMAND_COST_BYTES;
    while (chunk < bytes / chunk * COMMAND_COST_BYTES)
        chunk *= 2;
    return fy_min(chunk, slot_bytes);
}

static cl_int pump(struct relay *relay)
{
    relay->positions[FY_READ] = relay->positions[FY_WRITE] = 0;
    size_t chunks_read = 0;
    for (size_t chunk = 0; relay->positions[FY_WRITE] < relay->bytes; chunk++) {
        for (; chunks_read < chunk + READ_AHEAD && relay->positions[FY_READ] < relay->bytes;
             chunks_read++) {
            FY_TRY(settle(relay, chunks_read));
            FY_TRY(move_chunk(relay, FY_READ, chunks_read));
        }
        FY_TRY(settle(relay, chunk));
        FY_TRY(move_chunk(relay, FY_WRITE, chunk));
    }
    return CL_SUCCESS;
}

static cl_int relay_through(struct relay *relay, char *memory, size_t memory_bytes)
{
    relay->memory = memory;
    relay->chunk_bytes = chunk_bytes_for(relay->bytes, memory_bytes / SLOTS);
    struct fy_failure failure = {CL_SUCCESS};
    fy_failure_keep(&failure, pump(relay));
    for (size_t slot = 0; slot < SLOTS; slot++)
        fy_failure_keep(&failure, settle(relay, slot));
    /* After a failure a device may still be using the memory. */
    for (size_t i = 0; i < FY_DIRECTIONS && failure.status != CL_SUCCESS; i++) {
        const ferry_link *link = relay->ends[i]->link;
        fy_queue_finish(link->cl, &link->quirks, link->side_queues[i]);
    }
    return fy_failure_report(&failure);
}

static cl_int relay_in_chunks(struct relay *relay)
{
    /* Memory is pinned for one platform only, so pin it for a device that needs it. */
    ferry_link *lender = relay->ends[FY_READ]->link;
    if (lender->device->shares_host_memory)
        lender = relay->ends[FY_WRITE]->link;
    struct fy_ring *ring = NULL;
    if (lender->forced_path != FERRY_PATH_PLAIN && !lender->quirks.pins_for_one_context)
        ring = fy_staging_borrow(lender);
    if (ring) {
        cl_int status = relay_through(relay, ring->memory.bytes, ring->memory.size);
        fy_staging_return(lender, ring);
        /* One of the two contexts did not pin the ring, and may refuse it. */
        if (!relay->was_refused)
            return status;
        lender->counters.fallbacks++;
    }
    char *memory = malloc(UNPINNED_BYTES);
    if (!memory)
        return FY_OUT_OF_MEMORY();
    cl_int status = relay_through(relay, memory, UNPINNED_BYTES);
    free(memory);
    return status;
}

static bool is_worth_mapping(const struct fy_relay_end *end)
{
    ferry_path forced = end->link->forced_path;
    if (forced != FERRY_PATH_AUTO)
        return forced == FERRY_PATH_MAP;
    return end->may_map && end->link->device->shares_host_memory;
}

/* A buffer that lies in host memory is mapped, which leaves one ordinary transfer at the other
 * end. `mapped_for` is what happens to the mapped end. */
static cl_int relay_by_map(const struct relay *relay, enum fy_direction mapped_for)
{
    enum fy_direction direction = mapped_for == FY_READ ? FY_WRITE : FY_READ;
    const struct fy_relay_end *mapped = relay->ends[mapped_for];
    const struct fy_relay_end *other = relay->ends[direction];
    cl_command_queue queue = mapped->link->side_queues[mapped_for];
    cl_map_flags flags = mapped_for == FY_READ ? CL_MAP_READ : CL_MAP_WRITE_INVALIDATE_REGION;
    char *host;
    if (!is_worth_mapping(mapped) ||
        fy_map(mapped->link, queue, mapped->buffer, flags, mapped->region.offset, relay->bytes,
               &host) != CL_SUCCESS)
        return FY_UNAVAILABLE;

    struct fy_request request = fy_request_linear(other->link, direction, other->buffer,
                                                  other->region.offset, relay->bytes, host);
    request.may_map = other->may_map;
    request.host_backs_buffer = request.host_is_foreign_mapping = true;
    struct fy_failure failure = {CL_SUCCESS};
    fy_failure_keep(&failure, fy_route_run(&request, fy_route(&request, true)));
    fy_failure_keep(&failure, fy_unmap(mapped->link, queue, mapped->buffer, host));
    return fy_failure_report(&failure);
}

cl_int fy_relay_run(const struct fy_relay_end *source, const struct fy_relay_end *destination)
{
    size_t bytes = fy_region_bytes(&source->region);
    struct relay relay = {.ends = {[FY_READ] = source, [FY_WRITE] = destination}, .bytes = bytes};
    cl_int status = FY_UNAVAILABLE;
    if (bytes >= FY_SMALLEST_TUNED_BYTES && fy_region_is_linear(&source->region)) {
        status = relay_by_map(&relay, FY_READ);
        if (status == FY_UNAVAILABLE)
            status = relay_by_map(&relay, FY_WRITE);
    }
    return status == FY_UNAVAILABLE ? relay_in_chunks(&relay) : status;
}
