/* Drivers report features that do not work, so a back end must deliver messages before it is
 * chosen. While `testing` is set, the kernel replies with the message's complement. */
#include "lib/channel/channel.h"

#include <stdlib.h>

/* Long enough for the kernel to outlast the host's waits for a core. */
#define TEST_IDLE_NS (100 * FY_NS_PER_MS)

enum { LARGEST_BATCH = 300, ATTEMPTS = 5 };

static cl_int verify(const ferry_channel *channel, const unsigned char *messages,
                     const unsigned char *replies, size_t count)
{
    const struct fy_slots *in = &channel->messages;
    for (size_t i = 0; i < count; i++) {
        for (size_t at = 0; at < channel->replies.item_bytes; at++) {
            size_t from = at % in->slot_bytes;
            unsigned char got = replies[i * channel->replies.item_bytes + at];
            if (from < in->item_bytes && (got ^ messages[i * in->item_bytes + from]) != 0xff)
                return FY_FAIL(CL_INVALID_OPERATION,
                               "in the self-test, byte %zu of reply %zu of %zu was wrong", at, i,
                               count);
        }
    }
    return CL_SUCCESS;
}

static cl_int round_trip(ferry_channel *channel, size_t count)
{
    count = fy_min(count, channel->capacity);
    size_t message_bytes = count * channel->messages.item_bytes;
    unsigned char *messages =
        calloc(count, channel->messages.item_bytes + channel->replies.item_bytes);
    if (!messages)
        return FY_OUT_OF_MEMORY();
    unsigned char *replies = messages + message_bytes;
    for (size_t at = 0; at < message_bytes; at++)
        messages[at] = 1 + (at + 7 * channel->sent.ring + 31 * channel->sent.letters) % 251;
    cl_int status = ferry_channel_send(channel, messages, count, FERRY_FOREVER, NULL);
    if (status == CL_SUCCESS)
        status = ferry_channel_receive(channel, replies, count, FERRY_FOREVER, NULL);
    if (status == CL_SUCCESS)
        status = verify(channel, messages, replies, count);
    free(messages);
    return status;
}

/* Memory that is in step only between launches would deliver every message too, by way of restarts.
 * So one launch must answer messages that were sent after its first reply was seen. */
static cl_int converse(ferry_channel *channel)
{
    for (unsigned attempt = 0; attempt < ATTEMPTS; attempt++) {
        FY_TRY(round_trip(channel, 1));
        uint64_t launches = channel->launches;
        FY_TRY(round_trip(channel, LARGEST_BATCH));
        FY_TRY(round_trip(channel, 1));
        if (channel->way.backend == FERRY_BACKEND_BATCHED || channel->launches == launches)
            return CL_SUCCESS;
    }
    return FY_FAIL(
        CL_INVALID_OPERATION,
        "in the self-test, the host and a running kernel did not see each other's stores");
}

cl_int fy_channel_test(ferry_channel *channel)
{
    uint64_t idle_ns = channel->idle_ns;
    channel->idle_ns = TEST_IDLE_NS;
    cl_int status = converse(channel);
    channel->idle_ns = idle_ns;
    if (status == CL_SUCCESS)
        status = channel->way.ops->rest(channel, channel->stall_ns);
    channel->sent.ring = channel->sent.letters = 0;
    channel->received.ring = channel->received.letters = 0;
    channel->launches = channel->progress_ns = 0;
    channel->failure.status = CL_SUCCESS;
    channel->failed = false;
    if (status == CL_SUCCESS)
        channel->way.ops->rewind(channel);
    return status;
}
