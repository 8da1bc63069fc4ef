/* A channel: two rings in host memory, and a back end that gets the device to turn the messages of
 * one into the replies of the other. A message and its reply have the same slot number, and a slot
 * is free once its reply is received, so the device never waits for room.
 *
 * With a running kernel on a GPU there is also a letter: a lone small message, sent when nothing
 * else is under way. Each of its words has 16 bits of data and a tag that counts letters, so it
 * needs no flag, no fence and no second read. Its answer comes back in the same form.
 *
 * There is no thread of the library's. Whoever calls in tends the back end.
 *
 * The send, receive and back end locks are never held together, nor while a call waits for room or
 * for replies. */
#ifndef FY_CHANNEL_H
#define FY_CHANNEL_H

#include "base/numbers.h"
#include "base/system.h"
#include "lib/transfer/link.h"

#include <clferry/channel.h>

/* The words before the rings, in memory that a running kernel shares. The host writes those before
 * FY_WORD_DONE, and the kernel the others. */
enum {
    FY_WORD_HEAD = 0, /* the position after the last message in the ring */
    FY_WORD_STOP = 1,
    FY_WORD_LETTER = 2,
    FY_WORD_DONE = 128,  /* the position after the last reply */
    FY_WORD_ENDED = 160, /* the number of the latest launch that has left its loop */
    FY_WORD_ANSWER = 192,
    FY_CONTROL_WORDS = 1024
};

enum {
    FY_LETTER_BYTES = 128,   /* the largest letter or answer */
    FY_ARGUMENT_BYTES = 128, /* every device takes 256 bytes of arguments */
    FY_BATCHES = 4,          /* under way at once */
    FY_CACHE_LINE_BYTES = 64
};

struct fy_slots {
    char *slots;
    size_t item_bytes, slot_bytes;
};

/* All but `publish` and `handled` are called with the back end lock, or before there are callers.
 */
struct fy_backend_ops {
    cl_int (*open)(ferry_channel *channel, const ferry_channel_params *params);
    /* `sent` has risen. Called with the send lock. */
    void (*publish)(ferry_channel *channel);
    /* The count of the ring's messages whose replies may be read. */
    uint64_t (*handled)(ferry_channel *channel);
    /* Notes what has ended, and starts what is needed. Never waits. */
    cl_int (*tend)(ferry_channel *channel, uint64_t now_ns);
    /* Ends the commands under way, or fails if that takes longer. */
    cl_int (*rest)(ferry_channel *channel, uint64_t limit_ns);
    /* Forgets the self-test's messages. The counts are zero and the back end rests. */
    void (*rewind)(ferry_channel *channel);
    /* Frees the rings of a back end that rests, or is only partly open. */
    void (*close)(ferry_channel *channel);
};

extern const struct fy_backend_ops fy_batched_ops, fy_persistent_ops;

struct fy_batched {
    struct fy_pinned pinned;
    cl_mem messages, replies;
    uint64_t submitted;
    _Atomic uint64_t handled;
    struct fy_batch {
        cl_event last; /* the read of its replies */
        cl_event kernel;
        uint64_t end;
    } batches[FY_BATCHES];
    size_t oldest, count;
    bool has_partial_batch; /* commands that are in none of `batches` may be running */
};

struct fy_persistent {
    _Atomic uint32_t *words;
    cl_mem buffer; /* NULL for SVM */
    cl_event running;
    uint32_t launch, idle_polls;
    uint64_t launched_ns, checked_ns;
    double polls_per_ns;
};

/* What each attempt at a back end starts afresh. */
struct fy_attempt {
    ferry_backend backend;
    const struct fy_backend_ops *ops;
    cl_command_queue queue;
    cl_kernel kernel, single_kernel;
    size_t group;
    bool has_letters;
    bool unsettled; /* `rest` failed, and a command may still use the rings */
    struct fy_batched batched;
    struct fy_persistent persistent;
};

/* One end's progress, on a cache line of its own. */
struct fy_end {
    _Alignas(FY_CACHE_LINE_BYTES) pthread_mutex_t lock;
    _Atomic uint64_t ring, letters;
};

struct ferry_channel {
    struct fy_end sent, received;

    ferry_link *link;
    const struct fy_driver *cl;
    char label[FY_LABEL_BYTES];
    char fallback_reason[2 * FY_ERROR_BYTES];
    cl_mem data;
    uint32_t capacity;
    uint64_t idle_ns, stall_ns;
    cl_uint testing;
    struct fy_slots messages, replies;
    struct fy_attempt way;

    pthread_mutex_t backend_lock; /* guards the back end's state, and these three */
    uint64_t progress, progress_ns;
    struct fy_failure failure;
    _Atomic uint64_t launches;
    atomic_bool failed, closed;

    pthread_mutex_t sleep_lock;
    pthread_cond_t changed;
    atomic_uint changes, sleepers;
};

static inline cl_int fy_check_channel(const ferry_channel *channel)
{
    return channel ? CL_SUCCESS : FY_FAIL(CL_INVALID_VALUE, "the channel is NULL");
}

static inline char *fy_slot(const ferry_channel *channel, const struct fy_slots *ring,
                            uint64_t count)
{
    return ring->slots + (count & (channel->capacity - 1)) * ring->slot_bytes;
}

static inline size_t fy_rings_bytes(const ferry_channel *channel)
{
    return channel->capacity * (channel->messages.slot_bytes + channel->replies.slot_bytes);
}

static inline void fy_rings_place(ferry_channel *channel, char *memory)
{
    channel->messages.slots = memory;
    channel->replies.slots = memory + channel->capacity * channel->messages.slot_bytes;
}

static inline size_t fy_letter_words(const ferry_channel *channel, const struct fy_slots *ring)
{
    return channel->way.has_letters ? (ring->item_bytes + 1) / 2 : 0;
}

/* exchange.c */

/* Whether the counts are in order: no more received than handled, or handled than sent, and no more
 * under way than there are slots. Other threads may be using the channel. */
bool fy_channel_is_valid(ferry_channel *channel);

/* Waits for the event, and fails if it does or takes longer. */
cl_int fy_channel_await(ferry_channel *channel, cl_event event, uint64_t limit_ns);

/* persistent.c */
void fy_letter_send(ferry_channel *channel, const void *message);
/* Whether the answer to the latest letter is whole. If so, copies it to `reply` unless that is
 * NULL. */
bool fy_letter_answered(ferry_channel *channel, uint64_t letters, void *reply);
uint64_t fy_letters_handled(ferry_channel *channel);

/* shared_memory.c: the memory of a running kernel. */
cl_int fy_shared_check(const ferry_channel *channel, const char **build_options);
cl_int fy_shared_open(ferry_channel *channel);
cl_int fy_shared_set_argument(ferry_channel *channel);
void fy_shared_close(ferry_channel *channel);

/* program.c. Sets the kernels and the group size, which is at most `group`. The second name may be
 * NULL. */
cl_int fy_channel_build(ferry_channel *channel, const ferry_channel_params *params,
                        const char *options, size_t group, const char *name,
                        const char *single_name);

/* The arguments that all kernels take, from the third on. */
cl_int fy_channel_set_common(ferry_channel *channel, cl_kernel kernel, cl_ulong number);

/* self_test.c. Leaves the channel as new. */
cl_int fy_channel_test(ferry_channel *channel);

#endif
