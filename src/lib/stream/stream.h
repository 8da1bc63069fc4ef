/* A running stream.
 *
 *   port    an input or an output: the caller's memory, or a source or sink with a thread
 *   chunk   `chunk_items` items, or fewer at the end
 *   slot    device memory for a chunk of every port
 *   block   host memory for a chunk of one source or sink, which goes round a ring of them
 *
 * Every stage counts the items that it has finished, and waits for the counts of its neighbours.
 * A failure lowers `end`, so what lies before it drains as at any other end.
 *
 * One lock guards all counts and states, and is held over no call to a driver or to the caller. */
#ifndef FY_STREAM_H
#define FY_STREAM_H

#include "lib/transfer/link.h"

#include <clferry/stream.h>

enum { FY_SLOTS_PER_LINK = 3 };

struct fy_port {
    struct fy_stream *stream;
    enum fy_direction direction; /* FY_WRITE for an input */
    size_t index;                /* among those of its direction */
    size_t item_bytes;
    char *memory; /* or NULL */

    char **blocks;
    pthread_t thread;
    bool has_thread;
    size_t items;   /* that its source has given, or its sink has acknowledged */
    size_t offered; /* the end of the chunks whose blocks its source has filled as far as it can */
};

struct fy_stream {
    ferry_ports_params params;
    struct fy_port *ports; /* the inputs, and then the outputs */
    size_t port_count, block_count;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t length; /* of the input, or FERRY_UNTIL_END while that is not known */
    size_t end;    /* of the items that are to get results */
    size_t uploaded, downloaded;
    struct fy_failure failure;
};

/* params.c. Checks the caller's parameters, and fills in the default size of a chunk. */
cl_int fy_stream_import(const ferry_ports_params *given, ferry_ports_params *params);

/* ports.c. After the first, the second is due whatever the result. */
cl_int fy_ports_open(struct fy_stream *stream);
void fy_ports_close(struct fy_stream *stream);

/* These need the lock. The first is for the calling thread's error, and items from `item` on get no
 * results. */
void fy_stream_fail(struct fy_stream *stream, size_t item, cl_int status);
/* Whether the sources have the chunk that begins there, and the sinks room for it. */
bool fy_ports_are_ready(const struct fy_stream *stream, size_t first_item);

/* What a slot or a block of the port has before a chunk's first item, and in all. */
size_t fy_port_halo_bytes(const struct fy_port *port);
size_t fy_port_chunk_bytes(const struct fy_port *port);

/* Where the host has the first item of the chunk that begins there. */
char *fy_port_memory(const struct fy_port *port, size_t first_item);

#endif
