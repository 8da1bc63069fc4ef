/* The back end with a running kernel. The kernel may end at any poll: by itself when it has been
 * idle, or on request when it has run for long. Whoever next finds work waiting launches another.
 * Each store here pairs with a FERRY_LOAD of kernels.cl, and each load with a FERRY_STORE. */
#include "lib/channel/channel.h"

#include <string.h>

/* Display watchdogs allow two seconds or more. */
#define LIFETIME_NS (100 * FY_NS_PER_MS)
#define HEALTH_CHECK_NS FY_NS_PER_MS
#define CALIBRATION_NS FY_NS_PER_MS

/* Local memory has a tile of messages, a tile of replies and the words of a poll. */
enum { LARGEST_GROUP = 256, TILE_BYTES = 16 * 1024, POLL_BYTES = 1024 };

static uint32_t load(const ferry_channel *channel, size_t word)
{
    return atomic_load_explicit(&channel->way.persistent.words[word], memory_order_acquire);
}

static void store(ferry_channel *channel, size_t word, uint32_t value)
{
    atomic_store_explicit(&channel->way.persistent.words[word], value, memory_order_release);
}

/* Positions have 32 bits. They wrap after one turn of the ring, so that every test meets that. */
static uint32_t position(const ferry_channel *channel, uint64_t count)
{
    return (uint32_t)count - channel->capacity;
}

void fy_letter_send(ferry_channel *channel, const void *message)
{
    uint16_t halves[FY_LETTER_BYTES / 2] = {0};
    memcpy(halves, message, channel->messages.item_bytes);
    /* Counted first, so that no answer is ever newer than the count. */
    uint32_t tag = (uint32_t)++channel->sent.letters << 16;
    _Atomic uint32_t *words = channel->way.persistent.words + FY_WORD_LETTER;
    for (size_t i = 0, count = fy_letter_words(channel, &channel->messages); i < count; i++)
        atomic_store_explicit(&words[i], tag | halves[i], memory_order_release);
}

bool fy_letter_answered(ferry_channel *channel, uint64_t letters, void *reply)
{
    uint16_t halves[FY_LETTER_BYTES / 2];
    _Atomic uint32_t *words = channel->way.persistent.words + FY_WORD_ANSWER;
    for (size_t i = fy_letter_words(channel, &channel->replies); i-- > 0;) {
        uint32_t word = atomic_load_explicit(&words[i], memory_order_acquire);
        if (word >> 16 != (uint16_t)letters)
            return false;
        halves[i] = (uint16_t)word;
    }
    if (reply)
        memcpy(reply, halves, channel->replies.item_bytes);
    return true;
}

uint64_t fy_letters_handled(ferry_channel *channel)
{
    uint64_t letters = channel->sent.letters;
    if (letters == channel->received.letters)
        return letters;
    return fy_letter_answered(channel, letters, NULL) ? letters : letters - 1;
}

static void publish(ferry_channel *channel)
{
    store(channel, FY_WORD_HEAD, position(channel, channel->sent.ring));
}

static uint64_t handled(ferry_channel *channel)
{
    uint64_t received = channel->received.ring;
    uint32_t ahead = load(channel, FY_WORD_DONE) - position(channel, received);
    /* A handler that writes out of bounds must not make the host do so. */
    return ahead <= channel->sent.ring - received ? received + ahead : received;
}

static cl_int launch(ferry_channel *channel, double polls)
{
    struct fy_attempt *way = &channel->way;
    struct fy_persistent *state = &way->persistent;
    uint64_t done = handled(channel);
    uint64_t letters = fy_letters_handled(channel);
    cl_uint number = state->launch + 1;
    state->idle_polls = polls < UINT32_MAX - 2 ? (cl_uint)polls + 2 : UINT32_MAX;
    const cl_uint start[] = {
        position(channel, done), load(channel, FY_WORD_HEAD), (cl_uint)letters + 1,
        state->idle_polls,       channel->capacity,
    };
    FY_TRY(FY_CALL(channel->cl, clSetKernelArg, way->kernel, 1, sizeof number, &number));
    FY_TRY(fy_channel_set_common(channel, way->kernel, done + letters));
    for (cl_uint i = 0; i < FY_COUNT(start); i++)
        FY_TRY(
            FY_CALL(channel->cl, clSetKernelArg, way->kernel, 5 + i, sizeof(cl_uint), &start[i]));
    store(channel, FY_WORD_STOP, 0);
    state->launched_ns = state->checked_ns = fy_now_ns();
    cl_event running;
    FY_TRY(FY_CALL(channel->cl, clEnqueueNDRangeKernel, way->queue, way->kernel, 1, NULL,
                   &way->group, &way->group, 0, NULL, &running));
    state->running = running;
    state->launch = number;
    channel->launches++;
    return FY_CALL(channel->cl, clFlush, way->queue);
}

/* A kernel has no clock, so it counts polls, which take from a nanosecond to a microsecond. Each
 * launch that idled out shows a rate that the device at least has, and the fastest is the truest.
 */
static void learn_rate(struct fy_persistent *state)
{
    double rate = state->idle_polls / (double)(fy_now_ns() - state->launched_ns + 1);
    if (rate > state->polls_per_ns)
        state->polls_per_ns = rate;
}

static cl_int join(ferry_channel *channel, uint64_t limit_ns)
{
    struct fy_persistent *state = &channel->way.persistent;
    cl_int status = fy_channel_await(channel, state->running, limit_ns);
    if (status != CL_SUCCESS && fy_event_status(channel->cl, state->running) >= CL_COMPLETE)
        return status;
    channel->cl->clReleaseEvent(state->running);
    state->running = NULL;
    if (status == CL_SUCCESS && !load(channel, FY_WORD_STOP) &&
        load(channel, FY_WORD_ENDED) == state->launch)
        learn_rate(state);
    if (status == CL_SUCCESS && load(channel, FY_WORD_ENDED) != state->launch)
        return FY_FAIL(CL_OUT_OF_RESOURCES,
                       "the kernel ended, but the host does not see its stores");
    return status;
}

static cl_int tend(ferry_channel *channel, uint64_t now_ns)
{
    struct fy_persistent *state = &channel->way.persistent;
    if (state->running) {
        if (load(channel, FY_WORD_ENDED) != state->launch &&
            now_ns < state->checked_ns + HEALTH_CHECK_NS)
            return CL_SUCCESS;
        state->checked_ns = now_ns;
        if (!channel->testing && now_ns > state->launched_ns + LIFETIME_NS)
            store(channel, FY_WORD_STOP, 1);
        if (fy_event_status(channel->cl, state->running) > CL_COMPLETE)
            return CL_SUCCESS;
        FY_TRY(join(channel, 0));
    }
    if (handled(channel) == channel->sent.ring &&
        fy_letters_handled(channel) == channel->sent.letters)
        return CL_SUCCESS;
    return launch(channel, state->polls_per_ns * (double)channel->idle_ns);
}

static cl_int rest(ferry_channel *channel, uint64_t limit_ns)
{
    if (!channel->way.persistent.running)
        return CL_SUCCESS;
    store(channel, FY_WORD_STOP, 1);
    cl_int status = join(channel, limit_ns);
    channel->way.unsettled = channel->way.persistent.running != NULL;
    return status;
}

static void rewind_words(ferry_channel *channel)
{
    for (size_t word = 0; word < FY_CONTROL_WORDS; word++)
        store(channel, word, 0);
    store(channel, FY_WORD_HEAD, position(channel, 0));
    store(channel, FY_WORD_DONE, position(channel, 0));
}

/* Ever longer idle runs. Several must be long, since one may only have waited for a core. */
static cl_int calibrate(ferry_channel *channel)
{
    const struct fy_persistent *state = &channel->way.persistent;
    for (uint64_t polls = 256, long_runs = 0; long_runs < 4 && polls < UINT32_MAX; polls *= 2) {
        FY_TRY(launch(channel, (double)polls));
        FY_TRY(join(channel, channel->stall_ns));
        long_runs += (double)polls > state->polls_per_ns * CALIBRATION_NS;
    }
    return CL_SUCCESS;
}

static cl_int choose_group(const ferry_channel *channel, size_t *group)
{
    const struct fy_device *device = channel->link->device;
    cl_ulong local_bytes;
    FY_TRY(FY_CALL(channel->cl, clGetDeviceInfo, device->id, CL_DEVICE_LOCAL_MEM_SIZE,
                   sizeof local_bytes, &local_bytes, NULL));
    size_t tile_bytes = fy_min(TILE_BYTES, (fy_max(local_bytes, POLL_BYTES) - POLL_BYTES) / 2);
    size_t fitting = tile_bytes / fy_max(channel->messages.slot_bytes, channel->replies.slot_bytes);
    /* A CPU runs a group's work-items one after another. */
    *group = device->type & CL_DEVICE_TYPE_CPU ? 1 : fy_clamp(fitting, 1, LARGEST_GROUP);
    return CL_SUCCESS;
}

static cl_int open_engine(ferry_channel *channel, const ferry_channel_params *params)
{
    const char *options;
    size_t group;
    FY_TRY(fy_shared_check(channel, &options));
    FY_TRY(choose_group(channel, &group));
    /* Between cores a second read is cheap, and a letter's extra cache lines double the time. */
    channel->way.has_letters =
        !(channel->link->device->type & CL_DEVICE_TYPE_CPU) &&
        fy_max(channel->messages.item_bytes, channel->replies.item_bytes) <= FY_LETTER_BYTES;
    FY_TRY(fy_channel_build(channel, params, options, group, "ferry_serve", NULL));
    FY_TRY(fy_shared_open(channel));
    FY_TRY(fy_shared_set_argument(channel));
    rewind_words(channel);
    return calibrate(channel);
}

const struct fy_backend_ops fy_persistent_ops = {
    open_engine, publish, handled, tend, rest, rewind_words, fy_shared_close,
};
