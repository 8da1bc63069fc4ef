/* The host's side of a stream. Each source and sink has a thread, since one that blocks must not
 * hold up another: the same producer may be feeding both. */
#include "base/system.h"
#include "lib/stream/stream.h"

#include <clferry/memory.h>
#include <stdlib.h>
#include <string.h>

size_t fy_port_halo_bytes(const struct fy_port *port)
{
    return port->direction == FY_WRITE ? port->stream->params.halo_items * port->item_bytes : 0;
}

size_t fy_port_chunk_bytes(const struct fy_port *port)
{
    return port->stream->params.chunk_items * port->item_bytes + 2 * fy_port_halo_bytes(port);
}

char *fy_port_memory(const struct fy_port *port, size_t first_item)
{
    const struct fy_stream *stream = port->stream;
    if (port->memory)
        return port->memory + first_item * port->item_bytes;
    return port->blocks[first_item / stream->params.chunk_items % stream->block_count] +
           fy_port_halo_bytes(port);
}

void fy_stream_fail(struct fy_stream *stream, size_t item, cl_int status)
{
    FY_ASSERT_LOCKED(&stream->lock);
    fy_failure_keep(&stream->failure, status);
    stream->end = fy_min(stream->end, item);
    pthread_cond_broadcast(&stream->changed);
}

/* Whether the chunk's block is free, if those before `finished` are done with theirs. */
static bool has_block(const struct fy_stream *stream, size_t first_item, size_t finished)
{
    size_t chunk_items = stream->params.chunk_items;
    return first_item / chunk_items < finished / chunk_items + stream->block_count;
}

bool fy_ports_are_ready(const struct fy_stream *stream, size_t first_item)
{
    for (size_t i = 0; i < stream->port_count; i++) {
        const struct fy_port *port = &stream->ports[i];
        if (port->memory)
            continue;
        if (port->direction == FY_READ ? !has_block(stream, first_item, port->items)
                                       : port->offered <= first_item)
            return false;
    }
    return true;
}

/* The items just before the gap lack some of their halo. */
static void fail_source(struct fy_stream *stream, size_t items, cl_int status)
{
    fy_stream_fail(stream, items - fy_min(items, stream->params.halo_items), status);
}

/* Once one source has ended, no other may go further or stop sooner. */
static void compare_lengths(struct fy_stream *stream)
{
    const struct fy_port *ports = stream->ports;
    for (size_t i = 0; i < stream->params.input_count; i++) {
        if (ports[i].items > stream->length)
            fail_source(
                stream, stream->length,
                FY_FAIL(CL_INVALID_VALUE,
                        "a source of the stream ended after %zu items, but input %zu has more",
                        stream->length, i));
    }
}

static void note_end(struct fy_port *port, size_t odd_bytes)
{
    struct fy_stream *stream = port->stream;
    if (odd_bytes) {
        fail_source(
            stream, port->items,
            FY_FAIL(CL_INVALID_VALUE,
                    "input %zu of the stream ended %zu bytes into item %zu, which needs %zu",
                    port->index, odd_bytes, port->items, port->item_bytes));
    } else if (stream->params.item_count != FERRY_UNTIL_END) {
        fail_source(stream, port->items,
                    FY_FAIL(CL_INVALID_VALUE,
                            "input %zu of the stream ended after %zu of %zu items", port->index,
                            port->items, stream->params.item_count));
    } else {
        stream->length = fy_min(stream->length, port->items);
        stream->end = fy_min(stream->end, port->items);
    }
}

/* The end of what a source is to give for the chunk that begins there. */
static size_t to_read_for(const struct fy_stream *stream, size_t first_item)
{
    size_t end = first_item + stream->params.chunk_items;
    if (stream->failure.status != CL_SUCCESS)
        end = fy_min(end, stream->end);
    return fy_min(end + stream->params.halo_items, stream->params.item_count);
}

/* Fills the chunk's block from the item that is next. False once the source has no more. */
static bool read_block_unlocking(struct fy_port *port, size_t first_item)
{
    struct fy_stream *stream = port->stream;
    const ferry_input_port *input = &stream->params.inputs[port->index];
    char *block = fy_port_memory(port, first_item);
    for (size_t filled = (port->items - first_item) * port->item_bytes;
         port->items < to_read_for(stream, first_item);) {
        size_t capacity =
            (to_read_for(stream, first_item) - first_item) * port->item_bytes - filled;
        size_t size = 0;
        pthread_mutex_unlock(&stream->lock);
        cl_int status = input->source(input->user_data, block + filled, capacity, &size);
        pthread_mutex_lock(&stream->lock);
        if (status != CL_SUCCESS)
            fail_source(stream, port->items,
                        FY_FAIL(status, "the source of input %zu returned %s (%d) at item %zu",
                                port->index, fy_status_name(status), status, port->items));
        else if (size > capacity)
            fail_source(stream, port->items,
                        FY_FAIL(CL_INVALID_VALUE,
                                "the source of input %zu gave %zu bytes, with room for %zu",
                                port->index, size, capacity));
        else if (size == 0)
            note_end(port, filled % port->item_bytes);
        if (status != CL_SUCCESS || size > capacity || size == 0)
            return false;
        filled += size;
        port->items = first_item + filled / port->item_bytes;
    }
    return true;
}

/* The block before has the halo, and this chunk's first items as its own halo. */
static void carry_over(const struct fy_port *port, size_t first_item)
{
    size_t chunk_items = port->stream->params.chunk_items;
    size_t before = fy_min(first_item, port->stream->params.halo_items) * port->item_bytes;
    memcpy(fy_port_memory(port, first_item) - before,
           fy_port_memory(port, first_item - chunk_items) + chunk_items * port->item_bytes - before,
           before + (port->items - first_item) * port->item_bytes);
}

/* A source reads on at the item where another has ended, to show that it ends there too. */
static bool is_wanted(const struct fy_stream *stream, size_t first_item)
{
    bool may_show_more = stream->failure.status == CL_SUCCESS && first_item == stream->length &&
                         stream->params.item_count == FERRY_UNTIL_END;
    return first_item < stream->end || may_show_more;
}

static void *run_source(void *argument)
{
    struct fy_port *port = argument;
    struct fy_stream *stream = port->stream;
    bool has_more = true;
    pthread_mutex_lock(&stream->lock);
    for (size_t first = 0; has_more || first < port->items; first += stream->params.chunk_items) {
        while (is_wanted(stream, first) && !has_block(stream, first, stream->uploaded))
            pthread_cond_wait(&stream->changed, &stream->lock);
        if (!is_wanted(stream, first))
            break;
        if (first > 0)
            carry_over(port, first);
        has_more = has_more && read_block_unlocking(port, first);
        compare_lengths(stream);
        port->offered = first + stream->params.chunk_items;
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

static void *run_sink(void *argument)
{
    struct fy_port *port = argument;
    struct fy_stream *stream = port->stream;
    const ferry_output_port *output = &stream->params.outputs[port->index];
    pthread_mutex_lock(&stream->lock);
    while (port->items < stream->end) {
        size_t first = port->items;
        size_t end = fy_min(first + stream->params.chunk_items, stream->end);
        if (stream->downloaded < end) {
            pthread_cond_wait(&stream->changed, &stream->lock);
            continue;
        }
        pthread_mutex_unlock(&stream->lock);
        cl_int status = output->sink(output->user_data, fy_port_memory(port, first),
                                     (end - first) * port->item_bytes);
        pthread_mutex_lock(&stream->lock);
        if (status == CL_SUCCESS)
            port->items = end;
        else
            fy_stream_fail(stream, first,
                           FY_FAIL(status,
                                   "the sink of output %zu returned %s (%d) for items %zu-%zu",
                                   port->index, fy_status_name(status), status, first, end - 1));
        pthread_cond_broadcast(&stream->changed);
    }
    pthread_mutex_unlock(&stream->lock);
    return NULL;
}

static cl_int allocate_blocks(struct fy_port *port)
{
    const struct fy_stream *stream = port->stream;
    port->blocks = calloc(stream->block_count, sizeof *port->blocks);
    if (!port->blocks)
        return FY_OUT_OF_MEMORY();
    for (size_t i = 0; i < stream->block_count; i++) {
        void *block;
        FY_TRY(ferry_host_alloc(stream->params.links[0], fy_port_chunk_bytes(port), &block));
        port->blocks[i] = block;
    }
    return CL_SUCCESS;
}

/* No source is asked for anything until there is memory for all. */
cl_int fy_ports_open(struct fy_stream *stream)
{
    for (size_t i = 0; i < stream->port_count; i++) {
        if (!stream->ports[i].memory)
            FY_TRY(allocate_blocks(&stream->ports[i]));
    }
    for (size_t i = stream->port_count; i-- > 0;) {
        struct fy_port *port = &stream->ports[i];
        if (port->memory)
            continue;
        port->has_thread = port->direction == FY_WRITE
                               ? fy_thread_start(&port->thread, "clferry-source", run_source, port)
                               : fy_thread_start(&port->thread, "clferry-sink", run_sink, port);
        if (!port->has_thread)
            return FY_FAIL(CL_OUT_OF_RESOURCES, "a thread for the stream could not be started");
    }
    return CL_SUCCESS;
}

void fy_ports_close(struct fy_stream *stream)
{
    for (size_t i = 0; i < stream->port_count; i++) {
        struct fy_port *port = &stream->ports[i];
        if (port->has_thread)
            pthread_join(port->thread, NULL);
        for (size_t j = 0; port->blocks && j < stream->block_count; j++) {
            /* It fails only for a block that is not the link's. */
            cl_int status = ferry_host_free(stream->params.links[0], port->blocks[j]);
            assert(status == CL_SUCCESS);
            (void)status;
        }
        free(port->blocks);
    }
}
