/* Sending, receiving and closing, whatever the back end. */
#include "lib/channel/channel.h"

#include <inttypes.h>
#include <sched.h>
#include <string.h>

/* A waiting thread spins, then yields, then sleeps for ever longer. */
#define SPIN_NS (20 * FY_NS_PER_US)
#define YIELD_NS (500 * FY_NS_PER_US)
#define IDLE_SLEEP_NS FY_NS_PER_S

enum { TRIES_PER_TENDING = 16 };

static uint64_t total(const struct fy_end *end)
{
    return end->ring + end->letters;
}

/* The lock stills the received counts. The others only rise, and `handled` is read first. */
bool fy_channel_is_valid(ferry_channel *channel)
{
    pthread_mutex_lock(&channel->received.lock);
    uint64_t received = channel->received.ring;
    uint64_t handled = channel->way.ops->handled(channel);
    uint64_t sent = channel->sent.ring;
    bool valid = received <= handled && handled <= sent && sent - received <= channel->capacity &&
                 channel->sent.letters - channel->received.letters <= 1;
    pthread_mutex_unlock(&channel->received.lock);
    return valid;
}

static uint64_t total_handled(ferry_channel *channel)
{
    return channel->way.ops->handled(channel) + fy_letters_handled(channel);
}

static void announce_change(ferry_channel *channel)
{
    channel->changes++;
    if (channel->sleepers == 0)
        return;
    pthread_mutex_lock(&channel->sleep_lock);
    pthread_cond_broadcast(&channel->changed);
    pthread_mutex_unlock(&channel->sleep_lock);
}

static void sleep_until(ferry_channel *channel, unsigned seen_changes, uint64_t until_ns)
{
    struct timespec until = {(time_t)(until_ns / FY_NS_PER_S), (long)(until_ns % FY_NS_PER_S)};
    pthread_mutex_lock(&channel->sleep_lock);
    channel->sleepers++;
    if (channel->changes == seen_changes)
        // NOLINTNEXTLINE(bugprone-spuriously-wake-up-functions,cert-con36-c,cert-con54-cpp):
        // callers loop
        pthread_cond_timedwait(&channel->changed, &channel->sleep_lock, &until);
    channel->sleepers--;
    pthread_mutex_unlock(&channel->sleep_lock);
}

cl_int fy_channel_await(ferry_channel *channel, cl_event event, uint64_t limit_ns)
{
    cl_int status = fy_event_status(channel->cl, event);
    for (uint64_t began = fy_now_ns(); status > CL_COMPLETE;) {
        uint64_t waited = fy_now_ns() - began;
        if (waited > limit_ns)
            return FY_FAIL(CL_OUT_OF_RESOURCES, "the device has stalled for %" PRIu64 " ms",
                           waited / FY_NS_PER_MS);
        nanosleep(&(struct timespec){0, (long)fy_poll_pause_ns(waited)}, NULL);
        status = fy_event_status(channel->cl, event);
    }
    /* Polling is no synchronisation point. */
    if (status == CL_COMPLETE)
        status = fy_event_block(channel->cl, event);
    if (status != CL_SUCCESS)
        return FY_FAIL(CL_OUT_OF_RESOURCES, "the kernel died: a command ended with %s (%d)",
                       fy_status_name(status), status);
    return CL_SUCCESS;
}

/* A launch counts as progress, since work may have waited for a caller to come and start it. */
static cl_int check_progress(ferry_channel *channel, uint64_t now_ns)
{
    FY_ASSERT_LOCKED(&channel->backend_lock);
    uint64_t handled = total_handled(channel);
    uint64_t sent = total(&channel->sent);
    uint64_t progress = handled + channel->launches;
    if (handled >= sent || progress != channel->progress || channel->progress_ns == 0) {
        channel->progress = progress;
        channel->progress_ns = handled >= sent ? 0 : now_ns;
    } else if (now_ns > channel->progress_ns + channel->stall_ns) {
        return FY_FAIL(CL_OUT_OF_RESOURCES,
                       "the device has stalled for %" PRIu64 " ms, with %" PRIu64
                       " messages waiting; raise stall_ms if the handler is that slow",
                       (now_ns - channel->progress_ns) / FY_NS_PER_MS, sent - handled);
    }
    return CL_SUCCESS;
}

/* Called with the back end lock. */
static void fail(ferry_channel *channel, cl_int status)
{
    fy_error_set("%s: %s", channel->label, ferry_last_error());
    fy_failure_keep(&channel->failure, status);
    channel->failed = true;
    channel->way.ops->rest(channel, 0); /* asks a kernel that is still alive to end */
    announce_change(channel);
}

static void tend(ferry_channel *channel, uint64_t now_ns)
{
    pthread_mutex_lock(&channel->backend_lock);
    if (!channel->failed) {
        cl_int status = channel->way.ops->tend(channel, now_ns);
        if (status == CL_SUCCESS)
            status = check_progress(channel, now_ns);
        if (status != CL_SUCCESS)
            fail(channel, status);
    }
    pthread_mutex_unlock(&channel->backend_lock);
}

struct waiter {
    uint64_t timeout_ns;
    uint64_t deadline_ns; /* zero until the first wait */
    uint64_t since_ns;    /* of the latest change */
    unsigned seen_changes;
};

/* Lets some time pass. False once the time-out has. `changes` was read before the caller last
 * looked, so that no wake-up is missed. */
static bool pause_for_change(ferry_channel *channel, struct waiter *waiter, unsigned changes,
                             uint64_t now_ns)
{
    if (waiter->deadline_ns == 0 || changes != waiter->seen_changes)
        waiter->since_ns = now_ns;
    waiter->seen_changes = changes;
    if (waiter->deadline_ns == 0 &&
        __builtin_add_overflow(now_ns, waiter->timeout_ns, &waiter->deadline_ns))
        waiter->deadline_ns = UINT64_MAX;
    if (now_ns >= waiter->deadline_ns)
        return false;

    uint64_t waited = now_ns - waiter->since_ns;
    /* A CPU device's commands need the core that this thread would spin on. */
    bool needs_core = channel->link->device->type & CL_DEVICE_TYPE_CPU &&
                      channel->way.backend == FERRY_BACKEND_BATCHED;
    if (waited > YIELD_NS) {
        bool idle = total(&channel->received) == total(&channel->sent);
        uint64_t until = now_ns + (idle ? IDLE_SLEEP_NS : fy_poll_pause_ns(waited));
        sleep_until(channel, changes, until < waiter->deadline_ns ? until : waiter->deadline_ns);
    } else if (waited > SPIN_NS || needs_core) {
        sched_yield();
    }
    return true;
}

static void copy_items(char *to, size_t to_step, const char *from, size_t from_step, size_t bytes,
                       size_t count)
{
    if (to_step == from_step) {
        memcpy(to, from, count * bytes);
        return;
    }
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * to_step, from + i * from_step, bytes);
}

static size_t until_wrap(const ferry_channel *channel, uint64_t first, size_t count)
{
    return fy_min(count, channel->capacity - (first & (channel->capacity - 1)));
}

static size_t put(ferry_channel *channel, const char *messages, size_t count)
{
    const struct fy_slots *ring = &channel->messages;
    size_t under_way = total(&channel->sent) - total(&channel->received);
    if (channel->closed || channel->failed)
        return 0;
    if (count == 1 && under_way == 0 && channel->way.has_letters) {
        fy_letter_send(channel, messages);
        return 1;
    }
    uint64_t first = channel->sent.ring;
    count = until_wrap(channel, first, fy_min(count, channel->capacity - under_way));
    if (count == 0)
        return 0;
    copy_items(fy_slot(channel, ring, first), ring->slot_bytes, messages, ring->item_bytes,
               ring->item_bytes, count);
    channel->sent.ring = first + count;
    channel->way.ops->publish(channel);
    return count;
}

static size_t take(ferry_channel *channel, char *replies, size_t count)
{
    const struct fy_slots *ring = &channel->replies;
    uint64_t first = channel->received.ring;
    /* Read before the letters: a letter is older than whatever is in the ring with it. */
    uint64_t handled = channel->way.ops->handled(channel);
    uint64_t letters = channel->sent.letters;
    if (letters != channel->received.letters) {
        if (!fy_letter_answered(channel, letters, replies))
            return 0;
        channel->received.letters = letters;
        return 1;
    }
    count = until_wrap(channel, first, fy_min(count, handled - first));
    if (count == 0)
        return 0;
    copy_items(replies, ring->item_bytes, fy_slot(channel, ring, first), ring->slot_bytes,
               ring->item_bytes, count);
    channel->received.ring = first + count;
    return count;
}

struct exchange {
    bool sends;
    char *items;
    size_t count, moved;
};

/* Moves what can move now. */
static void step(ferry_channel *channel, struct exchange *exchange, unsigned tries)
{
    struct fy_end *end = exchange->sends ? &channel->sent : &channel->received;
    size_t item_bytes = (exchange->sends ? &channel->messages : &channel->replies)->item_bytes;
    size_t before = exchange->moved;
    pthread_mutex_lock(&end->lock);
    while (exchange->moved < exchange->count && tries > 0) {
        char *items = exchange->items + exchange->moved * item_bytes;
        size_t left = exchange->count - exchange->moved;
        size_t moved = exchange->sends ? put(channel, items, left) : take(channel, items, left);
        exchange->moved += moved;
        tries -= moved == 0;
    }
    pthread_mutex_unlock(&end->lock);
    if (exchange->moved > before)
        announce_change(channel);
}

static cl_int run(ferry_channel *channel, struct exchange *exchange, uint64_t timeout_ns)
{
    struct waiter waiter = {timeout_ns};
    unsigned tries =
        timeout_ns && channel->way.backend != FERRY_BACKEND_BATCHED ? TRIES_PER_TENDING : 1;
    for (;;) {
        unsigned changes = channel->changes;
        bool failed = channel->failed;
        bool closed = channel->closed;
        if (exchange->sends)
            step(channel, exchange, 1);
        uint64_t now_ns = fy_now_ns();
        tend(channel, now_ns);
        if (!exchange->sends)
            step(channel, exchange, tries);

        if (exchange->moved == exchange->count)
            return CL_SUCCESS;
        if (failed)
            return fy_failure_report(&channel->failure);
        if (closed && (exchange->sends || total(&channel->received) == total(&channel->sent)))
            return FY_FAIL(FERRY_CLOSED, "%s is closed", channel->label);
        if (!channel->failed && !pause_for_change(channel, &waiter, changes, now_ns))
            return FY_FAIL(FERRY_TIMED_OUT, "%s: the time ran out after %zu of %zu %s",
                           channel->label, exchange->moved, exchange->count,
                           exchange->sends ? "messages; it is full" : "replies");
    }
}

static cl_int check_and_run(ferry_channel *channel, struct exchange exchange, uint64_t timeout_ns,
                            size_t *moved)
{
    cl_int status = fy_check_channel(channel);
    if (status == CL_SUCCESS && !exchange.items && exchange.count > 0)
        status = FY_FAIL(CL_INVALID_VALUE, "%s: the array of %zu is NULL", channel->label,
                         exchange.count);
    if (status == CL_SUCCESS)
        status = run(channel, &exchange, timeout_ns);
    if (moved)
        *moved = exchange.moved;
    return status;
}

cl_int ferry_channel_send(ferry_channel *channel, const void *messages, size_t count,
                          uint64_t timeout_ns, size_t *sent)
{
    return check_and_run(channel, (struct exchange){true, (char *)messages, count}, timeout_ns,
                         sent);
}

cl_int ferry_channel_receive(ferry_channel *channel, void *replies, size_t count,
                             uint64_t timeout_ns, size_t *received)
{
    return check_and_run(channel, (struct exchange){false, replies, count}, timeout_ns, received);
}

cl_int ferry_channel_close(ferry_channel *channel)
{
    FY_TRY(fy_check_channel(channel));
    pthread_mutex_lock(&channel->sent.lock);
    channel->closed = true;
    pthread_mutex_unlock(&channel->sent.lock);
    announce_change(channel);

    struct waiter waiter = {FERRY_FOREVER};
    for (;;) {
        unsigned changes = channel->changes;
        uint64_t now_ns = fy_now_ns();
        tend(channel, now_ns);
        if (channel->failed || total_handled(channel) == total(&channel->sent))
            break;
        pause_for_change(channel, &waiter, changes, now_ns);
    }
    pthread_mutex_lock(&channel->backend_lock);
    cl_int status =
        channel->failed ? CL_SUCCESS : channel->way.ops->rest(channel, channel->stall_ns);
    if (status != CL_SUCCESS)
        fail(channel, status);
    status = fy_failure_report(&channel->failure);
    pthread_mutex_unlock(&channel->backend_lock);
    return status;
}
