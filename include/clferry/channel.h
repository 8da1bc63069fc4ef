/* Channels: messages of a fixed size go to a handler on the device, and one reply to each comes
 * back, in order. The source defines two types and a function, in OpenCL C 1.2:
 *
 *     typedef ... ferry_message;
 *     typedef ... ferry_reply;
 *     void ferry_handle(const ferry_message *message, ferry_reply *reply, ulong number,
 *                       global void *data);
 *
 * `reply` starts as zeros, `number` counts messages from 0, and `data` may point to any type.
 * Handlers of different messages may run at once, so they use no barriers and no work-item ids.
 */
#ifndef CLFERRY_CHANNEL_H
#define CLFERRY_CHANNEL_H

#include <clferry/link.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_channel ferry_channel;

/* Later versions may add more. */
typedef enum ferry_backend {
    FERRY_BACKEND_AUTO = 0,        /* the fastest that the spec defines */
    FERRY_BACKEND_BATCHED = 1,     /* a launch for each batch; works on every device */
    FERRY_BACKEND_SVM_ATOMICS = 2, /* a running kernel, over fine-grain SVM with atomics */
    FERRY_BACKEND_NVIDIA_HOST = 3  /* the same over a buffer left mapped: outside the spec */
} ferry_backend;

/* Two outcomes that are not failures. They are positive, so OpenCL will never use them. */
#define FERRY_TIMED_OUT 1001
#define FERRY_CLOSED 1002

/* As a time-out. Zero does not wait at all. */
#define FERRY_FOREVER UINT64_MAX

#define FERRY_CHANNEL_MAX_MESSAGE_BYTES 4096

typedef struct ferry_channel_params {
    size_t struct_size;
    const char *source;
    size_t message_bytes; /* the sizeof of ferry_message, which the build checks */
    size_t reply_bytes;
    const char *build_options;
    cl_mem data; /* retained; no other command may use it until the channel is closed */
    /* CLFERRY_CHANNEL: the first to try. One that is missing or fails its self-test gives way to
     * the next lower. */
    ferry_backend backend;
    uint32_t capacity; /* messages sent and not received, rounded up to a power of two; 4096 */
    uint32_t idle_us;  /* a running kernel ends after about this long without a message; 1000 */
    uint32_t stall_ms; /* the channel fails after this long without progress; 10000 */
    const char *name;  /* for error messages; copied */
} ferry_channel_params;

typedef struct ferry_channel_stats {
    size_t struct_size;
    ferry_backend backend;
    uint32_t capacity;
    const char *fallback_reason; /* why others were passed over, or ""; owned by the channel */
    uint64_t sent;
    uint64_t received;
    uint64_t launches;
} ferry_channel_stats;

/* Builds the handler and tests the back end, without calling the handler. With `data`, it first
 * waits for the link's queue; the channel's own commands never go there. Destroy the channel before
 * the link. A source that does not build gives CL_BUILD_PROGRAM_FAILURE and the log's start. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_channel_create(ferry_link *link,
                                                       const ferry_channel_params *params,
                                                       ferry_channel **out);

/* Copies `count` messages in, waiting while the channel is full; only receiving makes room. Returns
 * CL_SUCCESS if all went, or else FERRY_TIMED_OUT, FERRY_CLOSED or the channel's failure. `sent`
 * may be NULL, and gets the number that went whatever the status. Each thread's messages keep their
 * order, but those of several threads may interleave. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_channel_send(ferry_channel *channel, const void *messages,
                                                     size_t count, uint64_t timeout_ns,
                                                     size_t *sent);

/* The same for `count` replies. FERRY_CLOSED, or a failure, comes only after the last reply that
 * there is. A kernel that dies or stalls fails the channel for good, with CL_OUT_OF_RESOURCES. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_channel_receive(ferry_channel *channel, void *replies,
                                                        size_t count, uint64_t timeout_ns,
                                                        size_t *received);

/* Refuses further messages, and waits until those sent are handled and the device is done. Their
 * replies can still be received. Other threads may be sending and receiving. Frees nothing. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_channel_close(ferry_channel *channel);

/* Closes the channel and frees it. Memory that a stalled device may still write is not freed. NULL
 * does nothing. */
FERRY_API void ferry_channel_destroy(ferry_channel *channel);

/* Set stats->struct_size first. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_channel_get_stats(ferry_channel *channel,
                                                          ferry_channel_stats *stats);

/* "auto", "batched", "svm-atomics" or "nvidia-host"; NULL for other values. */
FERRY_API const char *ferry_backend_name(ferry_backend backend);

#ifdef __cplusplus
}
#endif

#endif
