/* The staged path: the CPU and the device work on a ring of pinned memory at the same time.
 *
 * The CPU copies small pieces, so that all threads are busy from the start. The device moves
 * batches of many pieces, since each command has a fixed cost. Four positions advance:
 *
 *   write:  landed <= sent <= copied <= claimed <= landed + ring
 *   read:   copied <= claimed <= landed <= sent <= copied + ring
 *
 * Every thread runs the same loop and does whichever step is due, so one thread is enough. All
 * batches go to one in-order queue. That is also the fastest (H100: 49 GB/s, against 41 with two
 * queues), and leaves no doubt about concurrent commands on one buffer. */
#include "lib/transfer/staged.h"

#include "lib/transfer/link.h"
#include "lib/transfer/workers.h"

enum {
    MOST_BATCHES = 64,
    RING_PIECES = FY_RING_BYTES / FY_PIECE_BYTES,
    /* From this many threads on, one can be spared to watch the device. */
    THREADS_WITH_WATCHER = 4,
    /* More only slow a read down. */
    MOST_READING_THREADS = 12,
    THREADS_THAT_OUTRUN_DEVICE = 12,
};

#define SMALLEST_BATCH_BYTES (2 * FY_PIECE_BYTES)

struct batch {
    cl_event event;
    size_t end;
};

struct pipeline {
    const struct fy_request *request;
    cl_command_queue queue;
    struct fy_ring *ring;
    size_t bytes;
    unsigned threads;
    bool writing;
    pthread_t caller;

    pthread_mutex_t lock;
    pthread_cond_t progress;
    size_t claimed, copied; /* by the CPU: begun, and finished without a gap */
    size_t sent, landed;    /* by the device: enqueued, and known complete */
    bool piece_copied[RING_PIECES];
    struct batch batches[MOST_BATCHES];
    size_t batches_sent, batches_landed;
    bool sending, watching; /* a thread is doing so, outside the lock */
    bool was_refused;
    struct fy_failure failure;
};

static size_t ring_offset(const struct pipeline *pipeline, size_t position)
{
    return (pipeline->ring->start + position) % pipeline->ring->memory.size;
}

/* A write sends small batches while the device is about to run dry, and large ones otherwise. */
static size_t write_batch_bytes(const struct pipeline *pipeline, size_t most, size_t in_flight)
{
    size_t ring_bytes = pipeline->ring->memory.size;
    size_t full = fy_min(most, ring_bytes / 4);
    size_t ready = fy_min(pipeline->copied - pipeline->sent, full);
    bool is_due = ready == full || in_flight == 0 || (in_flight == 1 && ready >= ring_bytes / 16);
    return is_due ? ready : 0;
}

/* A read's batches start and end small, so that the threads start early and finish soon after the
 * device. */
static size_t read_batch_bytes(const struct pipeline *pipeline, size_t most, size_t in_flight)
{
    size_t ring_bytes = pipeline->ring->memory.size;
    size_t from_edge = fy_min(pipeline->sent, pipeline->bytes - pipeline->sent);
    size_t wanted = fy_clamp(from_edge / 2 / FY_PIECE_BYTES * FY_PIECE_BYTES, SMALLEST_BATCH_BYTES,
                             fy_min(most, ring_bytes / 8));
    size_t room = pipeline->copied + ring_bytes - pipeline->sent;
    return room >= wanted || in_flight == 0 ? fy_min(room, wanted) : 0;
}

/* Zero if no batch is due. */
static size_t next_batch_bytes(const struct pipeline *pipeline)
{
    size_t in_flight = pipeline->batches_sent - pipeline->batches_landed;
    if (pipeline->sending || in_flight == MOST_BATCHES)
        return 0;
    size_t to_ring_end = pipeline->ring->memory.size - ring_offset(pipeline, pipeline->sent);
    size_t most = fy_min(pipeline->bytes - pipeline->sent, to_ring_end);
    return pipeline->writing ? write_batch_bytes(pipeline, most, in_flight)
                             : read_batch_bytes(pipeline, most, in_flight);
}

static void send_batch(struct pipeline *pipeline, size_t most_bytes)
{
    const struct fy_request *whole = pipeline->request;
    struct fy_region box = fy_region_box(&whole->buffer_region, pipeline->sent, most_bytes);
    size_t bytes = fy_region_bytes(&box);
    char *staged = pipeline->ring->memory.bytes + ring_offset(pipeline, pipeline->sent);
    struct fy_request part = fy_request_part(whole, &box, staged);

    pipeline->sending = true;
    pthread_mutex_unlock(&pipeline->lock);
    cl_event event;
    cl_int status = fy_request_enqueue(&part, pipeline->queue, CL_FALSE, FY_NO_WAITS, &event);
    /* A failed flush only delays the batch: waiting for it flushes again. */
    whole->link->cl->clFlush(pipeline->queue);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->sending = false;

    pipeline->was_refused |= status == CL_OUT_OF_RESOURCES;
    fy_failure_keep(&pipeline->failure, status);
    if (status != CL_SUCCESS)
        return;
    pipeline->sent += bytes;
    pipeline->batches[pipeline->batches_sent++ % MOST_BATCHES] =
        (struct batch){event, pipeline->sent};
    if (!pipeline->watching)
        pthread_cond_broadcast(&pipeline->progress);
}

static void watch_batch(struct pipeline *pipeline)
{
    struct batch batch = pipeline->batches[pipeline->batches_landed % MOST_BATCHES];
    pipeline->watching = true;
    pthread_mutex_unlock(&pipeline->lock);
    cl_int status = fy_event_finish(pipeline->request->link->cl, batch.event);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->watching = false;

    fy_failure_keep(&pipeline->failure, status);
    pipeline->batches_landed++;
    pipeline->landed = batch.end;
    pthread_cond_broadcast(&pipeline->progress);
}

static size_t next_piece_bytes(const struct pipeline *pipeline)
{
    size_t bytes = fy_min(FY_PIECE_BYTES, pipeline->bytes - pipeline->claimed);
    size_t limit = pipeline->landed + (pipeline->writing ? pipeline->ring->memory.size : 0);
    return pipeline->claimed + bytes <= limit ? bytes : 0;
}

static bool *piece_flag(struct pipeline *pipeline, size_t position)
{
    return &pipeline->piece_copied[position / FY_PIECE_BYTES % RING_PIECES];
}

/* A device reads fastest from the shared cache, more slowly from memory, and at 40% of the bus's
 * speed from a core's own cache (H100 on a Xeon). So a piece is best left in the cache only when
 * so many others follow it before the device comes that they push it out of the core. That is not
 * so at either end of a write, nor when the device keeps up with the threads. */
static bool should_stay_cached(const struct pipeline *pipeline, size_t position)
{
    return pipeline->threads >= THREADS_THAT_OUTRUN_DEVICE && pipeline->bytes > 2 * FY_RING_BYTES &&
           position >= FY_RING_BYTES / 2 && pipeline->bytes - position >= FY_RING_BYTES * 3 / 4;
}

static void copy_piece(struct pipeline *pipeline, size_t bytes)
{
    size_t position = pipeline->claimed;
    struct fy_cursor host = {pipeline->request->host, pipeline->request->host_region, position};
    struct fy_cursor staged = {pipeline->ring->memory.bytes,
                               fy_region_linear(ring_offset(pipeline, position), bytes), 0};
    pipeline->claimed += bytes;
    pthread_mutex_unlock(&pipeline->lock);
    if (pipeline->writing)
        fy_region_copy(staged, host, bytes, !should_stay_cached(pipeline, position));
    else
        fy_region_copy(host, staged, bytes, fy_outgrows_cache(pipeline->bytes));
    pthread_mutex_lock(&pipeline->lock);

    *piece_flag(pipeline, position) = true;
    while (pipeline->copied < pipeline->claimed && *piece_flag(pipeline, pipeline->copied)) {
        *piece_flag(pipeline, pipeline->copied) = false;
        pipeline->copied = fy_min(pipeline->copied + FY_PIECE_BYTES, pipeline->bytes);
    }
}

static void work(void *argument)
{
    struct pipeline *pipeline = argument;
    /* The caller watches the device and stays to the end, so that nobody has to wake it. */
    bool is_caller = pthread_equal(pthread_self(), pipeline->caller);
    bool has_watcher = pipeline->threads >= THREADS_WITH_WATCHER;
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->failure.status == CL_SUCCESS &&
           fy_min(pipeline->copied, pipeline->landed) < pipeline->bytes) {
        size_t batch_bytes = next_batch_bytes(pipeline);
        size_t piece_bytes = next_piece_bytes(pipeline);
        bool unwatched = !pipeline->watching && pipeline->batches_landed < pipeline->batches_sent;
        if (batch_bytes > 0)
            send_batch(pipeline, batch_bytes);
        else if (unwatched && (has_watcher ? is_caller : piece_bytes == 0))
            watch_batch(pipeline);
        else if (piece_bytes > 0)
            copy_piece(pipeline, piece_bytes);
        else if (pipeline->claimed == pipeline->bytes && !is_caller)
            break;
        else
            pthread_cond_wait(&pipeline->progress, &pipeline->lock);
    }
    pthread_cond_broadcast(&pipeline->progress);
    pthread_mutex_unlock(&pipeline->lock);
}

cl_int fy_staged_run(const struct fy_request *request)
{
    ferry_link *link = request->link;
    size_t bytes = fy_request_bytes(request);
    bool writing = request->direction == FY_WRITE;
    /* The threads call the driver, which such a one cannot take from several at once. */
    unsigned threads =
        link->quirks.runs_commands_on_callers ? 1 : fy_workers_for(bytes, link->config.threads);
    struct pipeline pipeline = {
        .request = request,
        .queue = link->side_queues[request->direction],
        .ring = fy_staging_borrow(link),
        .bytes = bytes,
        .threads = writing ? threads : fy_min(threads, MOST_READING_THREADS),
        .writing = writing,
        .caller = pthread_self(),
        .lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP,
        .progress = PTHREAD_COND_INITIALIZER,
    };
    if (!pipeline.ring)
        return FY_UNAVAILABLE;
    fy_workers_run(pipeline.threads, work, &pipeline);

    /* After a failure the device may still be using the ring. */
    if (pipeline.failure.status != CL_SUCCESS)
        fy_queue_finish(link->cl, &link->quirks, pipeline.queue);
    while (pipeline.batches_landed < pipeline.batches_sent)
        link->cl->clReleaseEvent(pipeline.batches[pipeline.batches_landed++ % MOST_BATCHES].event);
    pipeline.ring->start = ring_offset(&pipeline, fy_round_up(bytes, FY_PIECE_BYTES));
    bool ring_was_refused = pipeline.was_refused && pipeline.ring->maker->context != link->context;
    fy_staging_return(link, pipeline.ring);
    pthread_cond_destroy(&pipeline.progress);
    pthread_mutex_destroy(&pipeline.lock);
    return ring_was_refused ? FY_UNAVAILABLE : fy_failure_report(&pipeline.failure);
}
