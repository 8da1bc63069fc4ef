/* Streams: host data of any size flows through kernels in chunks, on one link or several, with
 * upload, compute and download overlapped. */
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
    cl_mem input;  /* has the chunk's items from offset 0; NULL if the stream has no input */
    cl_mem output; /* is to get all of their results from offset 0; NULL likewise */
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

#ifdef __cplusplus
}
#endif

#endif
