/* Feeding packets to a kernel that keeps running, and taking records from it.
 *
 * The tempting way is to poll fine-grain SVM until the record's fields look filled. That is a data
 * race, which sometimes reads zeros; a delay, or CL_MEM_SVM_ATOMICS with no atomic operations, only
 * makes it rarer. A channel hands each message over with release and acquire atomics, and uses
 * launches on a device that has none. The handler is the same either way. */
#include "example.h"

#include <inttypes.h>
#include <string.h>

enum { BATCH = 512, BATCHES = 200, PAYLOAD_BYTES = 56 };

struct packet {
    cl_ulong time_ns;
    cl_uchar payload[PAYLOAD_BYTES];
};

struct record {
    cl_ulong time_ns, number;
    cl_uchar source[6], destination[6], digest[4], body[44];
};

static const char source[] =
    "typedef struct { ulong time_ns; uchar payload[56]; } ferry_message;\n"
    "typedef struct {\n"
    "    ulong time_ns, number;\n"
    "    uchar source[6], destination[6], digest[4], body[44];\n"
    "} ferry_reply;\n"
    "void ferry_handle(const ferry_message *packet, ferry_reply *record, ulong number,\n"
    "                  global void *data) {\n"
    "    record->time_ns = packet->time_ns;\n"
    "    record->number = number;\n"
    "    for (int i = 0; i < 6; i++) {\n"
    "        record->destination[i] = packet->payload[i];\n"
    "        record->source[i] = packet->payload[6 + i];\n"
    "    }\n"
    "    for (int i = 0; i < 44; i++) {\n"
    "        record->body[i] = packet->payload[12 + i];\n"
    "        record->digest[i % 4] += packet->payload[12 + i];\n"
    "    }\n"
    "}\n";

static void capture(struct packet *packet, uint64_t number)
{
    packet->time_ns = (cl_ulong)(seconds_now() * 1e9);
    for (size_t i = 0; i < PAYLOAD_BYTES; i++)
        packet->payload[i] = (cl_uchar)(1 + (number * 7 + i * 13) % 255);
}

static bool is_right(const struct record *record, const struct packet *packet, uint64_t number)
{
    cl_uchar digest[4] = {0};
    for (size_t i = 0; i < sizeof record->body; i++)
        digest[i % 4] += packet->payload[12 + i];
    return record->time_ns == packet->time_ns && record->number == number &&
           memcmp(record->destination, packet->payload, 6) == 0 &&
           memcmp(record->source, packet->payload + 6, 6) == 0 &&
           memcmp(record->body, packet->payload + 12, sizeof record->body) == 0 &&
           memcmp(record->digest, digest, sizeof digest) == 0;
}

int main(void)
{
    struct gpu gpu = open_gpu(0);
    ferry_link *link;
    ferry_channel *channel;
    ferry_channel_params params = {
        .source = source,
        .message_bytes = sizeof(struct packet),
        .reply_bytes = sizeof(struct record),
    };
    FERRY(ferry_link_create(gpu.queue, NULL, &link));
    FERRY(ferry_channel_create(link, &params, &channel));

    static struct packet packets[BATCH];
    static struct record records[BATCH];
    size_t wrong = 0;
    double waited = 0;
    for (uint64_t first = 0; first < BATCHES * BATCH; first += BATCH) {
        for (size_t i = 0; i < BATCH; i++)
            capture(&packets[i], first + i);
        double began = seconds_now();
        FERRY(ferry_channel_send(channel, packets, BATCH, FERRY_FOREVER, NULL));
        FERRY(ferry_channel_receive(channel, records, BATCH, FERRY_FOREVER, NULL));
        waited += seconds_now() - began;
        for (size_t i = 0; i < BATCH; i++)
            wrong += !is_right(&records[i], &packets[i], first + i);
    }
    FERRY(ferry_channel_close(channel));

    ferry_channel_stats stats = {.struct_size = sizeof stats};
    FERRY(ferry_channel_get_stats(channel, &stats));
    printf("back end \"%s\" on %s\n", ferry_backend_name(stats.backend), gpu.name);
    if (stats.fallback_reason[0])
        printf("passed over %s\n", stats.fallback_reason);
    printf("%d batches of %d packets took %.0f us each, and %" PRIu64 " launches in all\n", BATCHES,
           BATCH, waited / BATCHES * 1e6, stats.launches);
    printf("%zu of %" PRIu64 " records are wrong\n", wrong, stats.received);

    ferry_channel_destroy(channel);
    ferry_link_destroy(link);
    close_gpu(&gpu);
    return wrong == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
