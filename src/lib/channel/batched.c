/* The back end that needs only OpenCL 1.2: a write, a launch and a read for each batch, between the
 * pinned rings and two buffers. A batch is whatever was sent since the previous one. */
#include "lib/channel/channel.h"

#include <stdlib.h>
#include <string.h>

/* Fixed, since PoCL compiles a kernel again for each size. */
enum { GROUP = 64 };

static void publish(ferry_channel *channel)
{
    (void)channel; /* `tend` follows */
}

static uint64_t handled(ferry_channel *channel)
{
    return channel->way.batched.handled;
}

static cl_int enqueue_kernel(ferry_channel *channel, cl_uint count, cl_event *event)
{
    const struct fy_driver *cl = channel->cl;
    struct fy_attempt *way = &channel->way;
    const char *first = fy_slot(channel, &channel->messages, way->batched.submitted);
    size_t bytes = count * channel->messages.slot_bytes;
    bool single = count == 1 && way->single_kernel;
    cl_kernel kernel = single ? way->single_kernel : way->kernel;
    size_t group = single ? 1 : way->group;
    FY_TRY(fy_channel_set_common(channel, kernel, way->batched.submitted));
    if (single) {
        FY_TRY(FY_CALL(cl, clSetKernelArg, kernel, 0, bytes, first));
    } else {
        FY_TRY(FY_CALL(cl, clSetKernelArg, kernel, 5, sizeof count, &count));
        FY_TRY(FY_CALL(cl, clEnqueueWriteBuffer, way->queue, way->batched.messages, CL_FALSE, 0,
                       bytes, first, 0, NULL, NULL));
    }
    return FY_CALL(cl, clEnqueueNDRangeKernel, way->queue, kernel, 1, NULL,
                   &(size_t){fy_round_up(count, group)}, &group, 0, NULL, event);
}

static cl_int submit(ferry_channel *channel, cl_uint count)
{
    struct fy_batched *state = &channel->way.batched;
    struct fy_batch batch = {.end = state->submitted + count};
    state->has_partial_batch = true;
    FY_TRY(enqueue_kernel(channel, count, &batch.kernel));
    cl_int status =
        FY_CALL(channel->cl, clEnqueueReadBuffer, channel->way.queue, state->replies, CL_FALSE, 0,
                count * channel->replies.slot_bytes,
                fy_slot(channel, &channel->replies, state->submitted), 0, NULL, &batch.last);
    if (status != CL_SUCCESS) {
        channel->cl->clReleaseEvent(batch.kernel);
        return status;
    }
    state->has_partial_batch = false;
    state->batches[(state->oldest + state->count++) % FY_BATCHES] = batch;
    state->submitted = batch.end;
    channel->launches++;
    return FY_CALL(channel->cl, clFlush, channel->way.queue);
}

static void drop_oldest(ferry_channel *channel)
{
    struct fy_batched *state = &channel->way.batched;
    channel->cl->clReleaseEvent(state->batches[state->oldest].kernel);
    channel->cl->clReleaseEvent(state->batches[state->oldest].last);
    state->oldest = (state->oldest + 1) % FY_BATCHES;
    state->count--;
}

static cl_int tend(ferry_channel *channel, uint64_t now_ns)
{
    (void)now_ns;
    struct fy_batched *state = &channel->way.batched;
    for (uint64_t sent = channel->sent.ring;;) {
        if (state->submitted < sent && state->count < FY_BATCHES) {
            size_t to_end = channel->capacity - (state->submitted & (channel->capacity - 1));
            FY_TRY(submit(channel, (cl_uint)fy_min(sent - state->submitted, to_end)));
            continue;
        }
        const struct fy_batch *batch = &state->batches[state->oldest];
        if (state->count == 0 || fy_event_status(channel->cl, batch->last) > CL_COMPLETE)
            return CL_SUCCESS;
        FY_TRY(fy_channel_await(channel, batch->last, 0));
        /* A driver may perform the read although the kernel before it failed. */
        if (fy_event_status(channel->cl, batch->kernel) < 0)
            return fy_channel_await(channel, batch->kernel, 0);
        state->handled = batch->end;
        drop_oldest(channel);
    }
}

/* A marker also covers the commands of a batch that was only partly enqueued. */
static cl_int await_marker(ferry_channel *channel, uint64_t limit_ns, bool *ended)
{
    struct fy_events marker = {0};
    cl_int status =
        fy_events_add_marker(channel->cl, &channel->link->quirks, &marker, channel->way.queue);
    if (status == CL_SUCCESS)
        status = fy_channel_await(channel, marker.items[0], limit_ns);
    *ended = marker.count > 0 && fy_events_ended(channel->cl, &marker);
    fy_events_release(channel->cl, &marker);
    return status;
}

static cl_int rest(ferry_channel *channel, uint64_t limit_ns)
{
    struct fy_batched *state = &channel->way.batched;
    bool ended = state->count == 0 && !state->has_partial_batch;
    cl_int status = ended ? CL_SUCCESS : await_marker(channel, limit_ns, &ended);
    while (ended && state->count > 0)
        drop_oldest(channel);
    state->has_partial_batch &= !ended;
    channel->way.unsettled = !ended;
    return status;
}

static void rewind_counts(ferry_channel *channel)
{
    channel->way.batched.submitted = 0;
    channel->way.batched.handled = 0;
}

static cl_int make_buffer(ferry_channel *channel, const struct fy_slots *ring, cl_mem_flags flags,
                          cl_mem *out)
{
    cl_int status;
    *out = channel->cl->clCreateBuffer(channel->link->context, flags,
                                       channel->capacity * ring->slot_bytes, NULL, &status);
    return fy_check(status, "clCreateBuffer");
}

static cl_int open_engine(ferry_channel *channel, const ferry_channel_params *params)
{
    struct fy_attempt *way = &channel->way;
    struct fy_batched *state = &way->batched;
    bool fits_argument = channel->messages.item_bytes <= FY_ARGUMENT_BYTES;
    FY_TRY(fy_channel_build(channel, params, "", GROUP, "ferry_batch",
                            fits_argument ? "ferry_single" : NULL));
    size_t bytes = fy_rings_bytes(channel);
    if (fy_pin(channel->link, NULL, bytes, &state->pinned) != CL_SUCCESS)
        state->pinned.bytes = malloc(bytes);
    if (!state->pinned.bytes)
        return FY_OUT_OF_MEMORY();
    memset(state->pinned.bytes, 0, bytes);
    fy_rings_place(channel, state->pinned.bytes);

    FY_TRY(make_buffer(channel, &channel->messages, CL_MEM_READ_ONLY, &state->messages));
    FY_TRY(make_buffer(channel, &channel->replies, CL_MEM_WRITE_ONLY, &state->replies));
    FY_TRY(FY_CALL(channel->cl, clSetKernelArg, way->kernel, 0, sizeof(cl_mem), &state->messages));
    FY_TRY(FY_CALL(channel->cl, clSetKernelArg, way->kernel, 1, sizeof(cl_mem), &state->replies));
    if (!way->single_kernel)
        return CL_SUCCESS;
    return FY_CALL(channel->cl, clSetKernelArg, way->single_kernel, 1, sizeof(cl_mem),
                   &state->replies);
}

static void close_engine(ferry_channel *channel)
{
    struct fy_batched *state = &channel->way.batched;
    if (state->messages)
        channel->cl->clReleaseMemObject(state->messages);
    if (state->replies)
        channel->cl->clReleaseMemObject(state->replies);
    if (state->pinned.buffer)
        fy_unpin(channel->link, &state->pinned);
    else
        free(state->pinned.bytes);
}

const struct fy_backend_ops fy_batched_ops = {
    open_engine, publish, handled, tend, rest, rewind_counts, close_engine,
};
