/* Streams: data of any size flows through kernels in chunks, on one link or several, with
 * reading, upload, compute, download and writing overlapped. */
#ifndef CLFERRY_STREAM_H
#define CLFERRY_STREAM_H

#include <clferry/link.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Valid during the call that receives it. Later versions may add fields at the end. */
typedef struct ferry_chunk {
    size_t link_index;      /* in ferry_stream_params.links */
    cl_command_queue queue; /* that link's */
    size_t first_item;
    size_t item_count;
    cl_mem input;  /* the first of `inputs`, or NULL if the stream has none */
    cl_mem output; /* likewise */
    /* Each has the halo before the chunk, its items, and the halo after them. */
    const cl_mem *inputs;
    const cl_mem *outputs; /* each is to get all of the results, from offset 0 */
    /* How much of each halo the stream has. The rest lies beyond its ends, and is zeros. */
    size_t items_before;
    size_t items_after;
} ferry_chunk;

/* Enqueues the chunk's work on chunk->queue, and need not wait for it. Called on the thread that
 * runs the stream; each link's chunks come in rising order. A failure stops the stream. */
typedef cl_int (*ferry_chunk_function)(void *user_data, const ferry_chunk *chunk);

/* An item is the unit that is never split between chunks. */
typedef struct ferry_stream_params {
    size_t struct_size;
    ferry_link *const *links; /* a faster link gets more of the chunks */
    size_t link_count;
    size_t item_count;
    const void *input; /* may be NULL */
    size_t input_item_bytes;
    void *output; /* may be NULL; may equal `input` if the item sizes do */
    size_t output_item_bytes;
    size_t chunk_items; /* zero: up to 64 MiB, as the devices' budgets allow */
    ferry_chunk_function process;
    void *user_data;
} ferry_stream_params;

/* Blocks until all output has arrived. No unfinished command may use the host memory. After a
 * failure the output is incomplete, and the library no longer uses the memory. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_stream_run(const ferry_stream_params *params);

/* As read(2): stores up to `capacity` bytes, sets `size` to their number, and at the end to zero.
 * Items may come in pieces. */
typedef cl_int (*ferry_source_function)(void *user_data, void *bytes, size_t capacity,
                                        size_t *size);

/* Gets the results in order, as whole items. Success acknowledges them all. */
typedef cl_int (*ferry_sink_function)(void *user_data, const void *bytes, size_t size);

/* A port has either memory or a function. Each function is called on a thread of its own, which
 * gets no signals, and may block. These two structs will not change. */
typedef struct ferry_input_port {
    size_t item_bytes;
    const void *memory;
    ferry_source_function source;
    void *user_data;
} ferry_input_port;

typedef struct ferry_output_port {
    size_t item_bytes;
    void *memory; /* may equal an input's if the item sizes do and there is no halo */
    ferry_sink_function sink;
    void *user_data;
} ferry_output_port;

/* As an item count: until the sources end, which all must do at the same item. */
#define FERRY_UNTIL_END SIZE_MAX

typedef struct ferry_ports_params {
    size_t struct_size;
    ferry_link *const *links;
    size_t link_count;
    size_t item_count; /* FERRY_UNTIL_END only if no port has memory */
    const ferry_input_port *inputs;
    size_t input_count;
    const ferry_output_port *outputs;
    size_t output_count;
    size_t halo_items;  /* of each input, that a chunk also gets from before and after its own */
    size_t chunk_items; /* zero: as the devices' budgets allow */
    ferry_chunk_function process;
    void *user_data;
} ferry_ports_params;

/* ferry_stream_run with any number of ports. It takes memory for a few chunks, however long it is.
 *
 * `items_done` may be NULL. Even after a failure it gets the number of items, from the first on,
 * whose results every output has. What lies before the failure is still finished: after that of a
 * source, each item that had come with all of its halo. The call then returns the cause, once no
 * source or sink is in a call. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_stream_run_ports(const ferry_ports_params *params,
                                                         size_t *items_done);

#ifdef __cplusplus
}
#endif

#endif
