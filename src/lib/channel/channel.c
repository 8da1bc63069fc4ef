/* A channel's life, and the choice of its back end. */
#include "lib/channel/channel.h"

#include "base/settings.h"
#include "base/sized_struct.h"
#include "base/system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Some drivers compile a kernel at its first launch. */
#define OPENING_STALL_NS (30 * FY_NS_PER_S)
/* For a device that has already failed the channel. */
#define LAST_WAIT_NS FY_NS_PER_S

enum {
    DEFAULT_CAPACITY = 4096,
    LARGEST_CAPACITY = 1 << 24,
    DEFAULT_IDLE_US = 1000,
    LARGEST_IDLE_US = 500000,
    DEFAULT_STALL_MS = 10000,
    VECTOR_BYTES = 16
};

static const char *const backend_names[] = {"auto", "batched", "svm-atomics", "nvidia-host"};

const char *ferry_backend_name(ferry_backend backend)
{
    return (size_t)backend < FY_COUNT(backend_names) ? backend_names[backend] : NULL;
}

static cl_int size_ring(struct fy_slots *ring, const char *field, size_t bytes)
{
    if (bytes == 0 || bytes > FERRY_CHANNEL_MAX_MESSAGE_BYTES)
        return FY_FAIL(CL_INVALID_VALUE, "%s is %zu; it must be from 1 to %d", field, bytes,
                       FERRY_CHANNEL_MAX_MESSAGE_BYTES);
    *ring = (struct fy_slots){NULL, bytes, fy_round_up(bytes, VECTOR_BYTES)};
    return CL_SUCCESS;
}

static cl_int configure(ferry_channel *channel, const ferry_channel_params *given)
{
    static atomic_uint channels_made;
    if (!given->source)
        return FY_FAIL(CL_INVALID_VALUE, "the parameters or their source are NULL");
    FY_TRY(size_ring(&channel->messages, "message_bytes", given->message_bytes));
    FY_TRY(size_ring(&channel->replies, "reply_bytes", given->reply_bytes));
    if (!ferry_backend_name(given->backend))
        return FY_FAIL(CL_INVALID_VALUE, "%d is not a ferry_backend", (int)given->backend);
    if (given->capacity > LARGEST_CAPACITY)
        return FY_FAIL(CL_INVALID_VALUE, "capacity is %u; the most is %d", given->capacity,
                       LARGEST_CAPACITY);
    if (given->idle_us > LARGEST_IDLE_US)
        return FY_FAIL(CL_INVALID_VALUE,
                       "idle_us is %u; the most is %d, so that no display watchdog fires",
                       given->idle_us, LARGEST_IDLE_US);
    channel->capacity = given->capacity ? 1 : DEFAULT_CAPACITY;
    while (channel->capacity < given->capacity)
        channel->capacity *= 2;
    size_t slot_bytes = channel->messages.slot_bytes + channel->replies.slot_bytes;
    if (channel->capacity > channel->link->device->max_buffer_bytes / slot_bytes)
        return FY_FAIL(CL_INVALID_BUFFER_SIZE,
                       "%u messages and replies of %zu bytes pass the device's largest buffer",
                       channel->capacity, slot_bytes);
    channel->idle_ns = (given->idle_us ? given->idle_us : DEFAULT_IDLE_US) * FY_NS_PER_US;
    unsigned number = ++channels_made;
    if (given->name)
        snprintf(channel->label, sizeof channel->label, "channel \"%.48s\"", given->name);
    else
        snprintf(channel->label, sizeof channel->label, "channel #%u", number);
    return CL_SUCCESS;
}

static cl_int take_data(ferry_channel *channel, cl_mem data)
{
    ferry_link *link = channel->link;
    cl_context context;
    if (!data)
        return CL_SUCCESS;
    FY_TRY(FY_CALL(link->cl, clGetMemObjectInfo, data, CL_MEM_CONTEXT, sizeof(cl_context), &context,
                   NULL));
    if (context != link->context)
        return FY_FAIL(CL_INVALID_CONTEXT, "the data buffer is not of the context of %s",
                       link->label);
    FY_TRY(fy_queue_finish(link->cl, &link->quirks, link->queue));
    FY_TRY(FY_CALL(link->cl, clRetainMemObject, data));
    channel->data = data;
    return CL_SUCCESS;
}

/* Freeing the rings under a stalled command would let it corrupt the heap, and releasing its queue
 * may wait for it. Both are abandoned instead. */
static void end_attempt(ferry_channel *channel)
{
    struct fy_attempt *way = &channel->way;
    if (way->queue)
        way->ops->rest(channel, LAST_WAIT_NS);
    if (way->kernel)
        channel->cl->clReleaseKernel(way->kernel);
    if (way->single_kernel)
        channel->cl->clReleaseKernel(way->single_kernel);
    if (way->queue && !way->unsettled) {
        way->ops->close(channel);
        channel->cl->clReleaseCommandQueue(way->queue);
    }
    memset(way, 0, sizeof *way);
}

static cl_int attempt(ferry_channel *channel, const ferry_channel_params *given,
                      ferry_backend backend)
{
    ferry_link *link = channel->link;
    struct fy_attempt *way = &channel->way;
    way->backend = backend;
    way->ops = backend == FERRY_BACKEND_BATCHED ? &fy_batched_ops : &fy_persistent_ops;
    cl_int status;
    way->queue = link->cl->clCreateCommandQueue(link->context, link->device->id, 0, &status);
    FY_TRY(fy_check(status, "clCreateCommandQueue"));
    FY_TRY(way->ops->open(channel, given));
    return fy_channel_test(channel);
}

static void note_fallback(ferry_channel *channel, ferry_backend backend, const char *reason)
{
    size_t length = strlen(channel->fallback_reason);
    snprintf(channel->fallback_reason + length, sizeof channel->fallback_reason - length,
             "%s%s: %s", length ? "; " : "", backend_names[backend], reason);
}

static cl_int choose_first(ferry_channel *channel, size_t *backend)
{
    if (*backend == FERRY_BACKEND_AUTO)
        FY_TRY(
            fy_setting_choice(FY_SETTING_CHANNEL, backend_names, FY_COUNT(backend_names), backend));
    if (*backend != FERRY_BACKEND_AUTO)
        return CL_SUCCESS;
    *backend = FERRY_BACKEND_SVM_ATOMICS;
    if (channel->link->device->type & CL_DEVICE_TYPE_CPU && fy_usable_cores() < 2) {
        note_fallback(channel, FERRY_BACKEND_SVM_ATOMICS,
                      "the kernel and the host would spin on the only core");
        *backend = FERRY_BACKEND_BATCHED;
    }
    return CL_SUCCESS;
}

static cl_int open_channel(ferry_channel *channel, const ferry_channel_params *params)
{
    ferry_channel_params given;
    FY_TRY(fy_struct_import(&given, sizeof given, FY_SIZE_THROUGH(ferry_channel_params, name),
                            params));
    FY_TRY(configure(channel, &given));
    size_t backend = given.backend;
    FY_TRY(choose_first(channel, &backend));
    FY_TRY(take_data(channel, given.data));
    uint64_t stall_ns = (given.stall_ms ? given.stall_ms : DEFAULT_STALL_MS) * FY_NS_PER_MS;
    channel->stall_ns = stall_ns > OPENING_STALL_NS ? stall_ns : OPENING_STALL_NS;
    channel->testing = true;
    for (;; backend--) {
        struct fy_failure failure = {0};
        fy_failure_keep(&failure, attempt(channel, &given, (ferry_backend)backend));
        if (failure.status == CL_SUCCESS)
            break;
        end_attempt(channel);
        if (backend == FERRY_BACKEND_BATCHED)
            return fy_failure_report(&failure);
        note_fallback(channel, (ferry_backend)backend, failure.message);
    }
    channel->testing = false;
    channel->stall_ns = stall_ns;
    return CL_SUCCESS;
}

/* Also takes a channel that is only partly built. */
static void free_channel(ferry_channel *channel)
{
    end_attempt(channel);
    if (channel->data)
        channel->cl->clReleaseMemObject(channel->data);
    pthread_cond_destroy(&channel->changed);
    pthread_mutex_destroy(&channel->sleep_lock);
    pthread_mutex_destroy(&channel->backend_lock);
    pthread_mutex_destroy(&channel->received.lock);
    pthread_mutex_destroy(&channel->sent.lock);
    free(channel);
}

cl_int ferry_channel_create(ferry_link *link, const ferry_channel_params *params,
                            ferry_channel **out)
{
    FY_TRY(fy_check_link(link));
    if (!out)
        return FY_FAIL(CL_INVALID_VALUE, "the place for the new channel is NULL");
    ferry_channel *channel = aligned_alloc(_Alignof(ferry_channel), sizeof *channel);
    if (!channel)
        return FY_OUT_OF_MEMORY();
    memset(channel, 0, sizeof *channel);
    channel->link = link;
    channel->cl = link->cl;
    pthread_mutex_init(&channel->sent.lock, NULL);
    pthread_mutex_init(&channel->received.lock, NULL);
    pthread_mutex_init(&channel->backend_lock, NULL);
    pthread_mutex_init(&channel->sleep_lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&channel->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);

    cl_int status = open_channel(channel, params);
    if (status != CL_SUCCESS) {
        free_channel(channel);
        return status;
    }
    *out = channel;
    return CL_SUCCESS;
}

void ferry_channel_destroy(ferry_channel *channel)
{
    if (!channel)
        return;
    cl_int status = ferry_channel_close(channel);
    (void)status; /* ferry_last_error has the cause */
    free_channel(channel);
}

cl_int ferry_channel_get_stats(ferry_channel *channel, ferry_channel_stats *stats)
{
    FY_TRY(fy_check_channel(channel));
    uint64_t received = channel->received.ring + channel->received.letters;
    ferry_channel_stats ours = {
        .backend = channel->way.backend,
        .capacity = channel->capacity,
        .fallback_reason = channel->fallback_reason,
        .sent = channel->sent.ring + channel->sent.letters,
        .received = received,
        .launches = channel->launches,
    };
    return fy_struct_export(&ours, sizeof ours, FY_SIZE_THROUGH(ferry_channel_stats, launches),
                            stats);
}
