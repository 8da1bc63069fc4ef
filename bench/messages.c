/* Channels of 64-byte messages: the round trip against launches, and the rate of batches. */
#include "bench.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { WORDS = 8, TRIPS = 500, REPEATS = 15, BATCH = 4096, CAPACITY = 8 * BATCH };

#define BACKENDS FERRY_BACKEND_NVIDIA_HOST

struct message {
    cl_ulong words[WORDS];
};

#define HANDLER                                                                                    \
    "typedef struct { ulong words[8]; } ferry_message;"                                            \
    "typedef ferry_message ferry_reply;"                                                           \
    "void ferry_handle(const ferry_message *in, ferry_reply *out, ulong n, global void *data) {"   \
    "    for (int i = 0; i < 8; i++) out->words[i] = in->words[i] + n + 1;"                        \
    "}"

static const char launch_source[] =
    HANDLER "kernel void k(global const ferry_message *in, global ferry_reply *out, ulong n) {"
            "    ferry_message message = *in; ferry_reply reply;"
            "    ferry_handle(&message, &reply, n, 0); *out = reply;"
            "}";

/* An odd multiplier, so that most bytes change from one message to the next. */
#define SPREAD UINT64_C(0x9e3779b97f4a7c15)

static void compose(struct message *messages, size_t count, uint64_t first)
{
    for (size_t m = 0; m < count; m++) {
        for (size_t i = 0; i < WORDS; i++)
            messages[m].words[i] = (first + m + 1) * SPREAD + i;
    }
}

static void verify(const struct message *replies, size_t count, uint64_t first)
{
    uint64_t wrong_bits = 0;
    for (size_t m = 0; m < count; m++) {
        for (size_t i = 0; i < WORDS; i++)
            wrong_bits |= replies[m].words[i] ^ ((first + m + 1) * (SPREAD + 1) + i);
    }
    VERIFY(wrong_bits == 0);
}

struct talker {
    const struct connection *connection;
    cl_kernel kernel;
    cl_mem in, out;
    ferry_channel *channel;
    cl_ulong number;
    uint64_t count; /* of a stream */
};

static void launch(struct talker *talker)
{
    OK(clSetKernelArg(talker->kernel, 2, sizeof talker->number, &talker->number));
    OK(clEnqueueNDRangeKernel(talker->connection->queue, talker->kernel, 1, NULL, &(size_t){1},
                              NULL, 0, NULL, NULL));
}

static void launch_and_finish(void *state)
{
    struct talker *talker = state;
    for (size_t trip = 0; trip < TRIPS; trip++) {
        launch(talker);
        OK(clFinish(talker->connection->queue));
    }
}

static void write_launch_read(void *state)
{
    struct talker *talker = state;
    cl_command_queue queue = talker->connection->queue;
    for (size_t trip = 0; trip < TRIPS; trip++, talker->number++) {
        struct message message;
        struct message reply;
        compose(&message, 1, talker->number);
        OK(clEnqueueWriteBuffer(queue, talker->in, CL_FALSE, 0, sizeof message, &message, 0, NULL,
                                NULL));
        launch(talker);
        OK(clEnqueueReadBuffer(queue, talker->out, CL_TRUE, 0, sizeof reply, &reply, 0, NULL,
                               NULL));
        verify(&reply, 1, talker->number);
    }
}

static void exchange_one(void *state)
{
    struct talker *talker = state;
    struct message message;
    compose(&message, 1, talker->number);
    OK(ferry_channel_send(talker->channel, &message, 1, FERRY_FOREVER, NULL));
    OK(ferry_channel_receive(talker->channel, &message, 1, FERRY_FOREVER, NULL));
    verify(&message, 1, talker->number++);
}

static void exchange_many(void *state)
{
    for (size_t trip = 0; trip < TRIPS; trip++)
        exchange_one(state);
}

/* A kernel that still runs would slow the next variant. */
static void let_kernel_end(void *state)
{
    (void)state;
    usleep(5000);
}

/* NULL if the device lacks that back end. */
static ferry_channel *open_channel(struct bench *bench, ferry_backend backend, uint32_t capacity)
{
    ferry_channel *channel;
    ferry_channel_params params = {
        .source = HANDLER,
        .message_bytes = sizeof(struct message),
        .reply_bytes = sizeof(struct message),
        .backend = backend,
        .capacity = capacity,
    };
    ferry_channel_stats stats = {.struct_size = sizeof stats};
    OK(ferry_channel_create(bench->connection.link, &params, &channel));
    OK(ferry_channel_get_stats(channel, &stats));
    if (stats.backend == backend)
        return channel;
    printf("  skipped %s\n", stats.fallback_reason);
    ferry_channel_destroy(channel);
    return NULL;
}

void bench_round_trip(struct bench *bench)
{
    const struct connection *connection = &bench->connection;
    struct talker plain = {connection, bench_kernel(connection, launch_source),
                           bench_buffer(connection, sizeof(struct message)),
                           bench_buffer(connection, sizeof(struct message))};
    OK(clSetKernelArg(plain.kernel, 0, sizeof(cl_mem), &plain.in));
    OK(clSetKernelArg(plain.kernel, 1, sizeof(cl_mem), &plain.out));
    struct variant variants[2 + BACKENDS] = {
        {"write + launch + read", &plain, NULL, write_launch_read},
        {"launch + finish", &plain, NULL, launch_and_finish},
    };
    struct talker talkers[1 + BACKENDS] = {0};
    size_t count = 2;
    puts("\nA round trip of 64 bytes");
    for (ferry_backend backend = FERRY_BACKEND_BATCHED; backend <= BACKENDS; backend++) {
        talkers[backend].channel = open_channel(bench, backend, 0);
        if (talkers[backend].channel)
            variants[count++] = (struct variant){ferry_backend_name(backend), &talkers[backend],
                                                 exchange_one, exchange_many, let_kernel_end};
    }
    compare_variants(variants, count, REPEATS);
    for (size_t i = 0; i < count; i++)
        print_per_operation(&variants[i], TRIPS);
    print_limit("times write + launch + read, for batched",
                variants[2].median.seconds / variants[0].median.seconds, 1.2);
    for (size_t i = 3; i < count; i++)
        print_ratio(&variants[i],
                    &variants[variants[i].state == &talkers[FERRY_BACKEND_SVM_ATOMICS]], 5);
    for (size_t i = 0; i < FY_COUNT(talkers); i++)
        ferry_channel_destroy(talkers[i].channel);
    OK(clReleaseKernel(plain.kernel));
    OK(clReleaseMemObject(plain.in));
    OK(clReleaseMemObject(plain.out));
}

static void *send_all(void *state)
{
    const struct talker *talker = state;
    static struct message messages[BATCH];
    for (uint64_t done = 0; done < talker->count; done += BATCH) {
        size_t count = fy_min(BATCH, talker->count - done);
        compose(messages, count, talker->number + done);
        OK(ferry_channel_send(talker->channel, messages, count, FERRY_FOREVER, NULL));
    }
    return NULL;
}

static void stream(void *state)
{
    struct talker *talker = state;
    static struct message replies[BATCH];
    pthread_t sender;
    VERIFY(pthread_create(&sender, NULL, send_all, talker) == 0);
    for (uint64_t done = 0; done < talker->count; done += BATCH) {
        size_t count = fy_min(BATCH, talker->count - done);
        OK(ferry_channel_receive(talker->channel, replies, count, FERRY_FOREVER, NULL));
        verify(replies, count, talker->number + done);
    }
    pthread_join(sender, NULL);
    talker->number += talker->count;
}

static void print_rate(const char *name, uint64_t count, struct timing timing)
{
    double millions = (double)count / timing.seconds / 1e6;
    printf("  %-40s %9.1f million a second (GPU target 50: %s)\n", name, millions,
           millions >= 50 ? "met" : "not met");
}

/* Returns the channel that was fastest, still open. */
static struct talker compare_rates(struct bench *bench, size_t repeats)
{
    enum { COUNT = 1 << 21 };
    struct talker talkers[BACKENDS];
    struct variant variants[BACKENDS];
    size_t count = 0;
    printf("\nMessages of 64 bytes in batches of %d; one thread sends and one verifies\n", BATCH);
    for (ferry_backend backend = FERRY_BACKEND_BATCHED; backend <= BACKENDS; backend++) {
        talkers[count] =
            (struct talker){.channel = open_channel(bench, backend, CAPACITY), .count = COUNT};
        variants[count] = (struct variant){ferry_backend_name(backend), &talkers[count], NULL,
                                           stream, let_kernel_end};
        count += talkers[count].channel != NULL;
    }
    compare_variants(variants, count, repeats);
    size_t best = 0;
    for (size_t i = 0; i < count; i++) {
        print_rate(variants[i].name, COUNT, variants[i].median);
        best = variants[i].median.seconds < variants[best].median.seconds ? i : best;
    }
    for (size_t i = 0; i < count; i++) {
        if (i != best)
            ferry_channel_destroy(talkers[i].channel);
    }
    return talkers[best];
}

void bench_messages(struct bench *bench)
{
    ferry_channel_destroy(compare_rates(bench, 5).channel);
}

void bench_billion(struct bench *bench)
{
    struct talker talker = compare_rates(bench, 1);
    talker.count = 1000000000;
    puts("A billion of them, on the fastest back end");
    struct timing start = stopwatch_start();
    stream(&talker);
    struct timing timing = stopwatch_stop(start);
    ferry_channel_stats stats = {.struct_size = sizeof stats};
    OK(ferry_channel_get_stats(talker.channel, &stats));
    print_rate(ferry_backend_name(stats.backend), talker.count, timing);
    printf("  => %" PRIu64 " replies were verified, with none wrong\n", stats.received);
    ferry_channel_destroy(talker.channel);
}
