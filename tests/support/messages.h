/* Channels whose every reply byte depends on the message's number and on a byte of the message, so
 * that loss, repetition, reordering and tearing all show. */
#ifndef TEST_MESSAGES_H
#define TEST_MESSAGES_H

#include "lib/transfer/driver.h"
#include "support.h"

#define PATIENCE_NS (20 * FY_NS_PER_S)

struct route {
    const char *name;
    ferry_backend backend;
    bool as_gpu; /* a CPU device passes for a GPU, so that its work-groups are as wide */
};

struct talk {
    struct connection connection;
    ferry_channel *channel;
    size_t message_bytes, reply_bytes;
    uint64_t sent, received;
};

/* `base`, with a CPU device passing for NVIDIA's: its mapped buffers are the device's own memory,
 * as those of CL_MEM_LOCATION_HOST_NV are. With `coherent` false, the host is given other memory.
 */
const struct fy_driver *nvidia_stand_in(const struct fy_driver *base, bool coherent);

/* Skips the test if the device lacks the back end, and fails it if another is chosen. With a data
 * buffer, the handler counts its calls there. */
struct talk open_talk(const struct fy_driver *driver, const struct route *route,
                      ferry_channel_params params);
cl_int create_channel(struct talk *talk, ferry_channel_params params);
void close_talk(struct talk *talk);

/* These count what moved. One thread may say while another hears. A wrong reply gives
 * CL_INVALID_VALUE. */
cl_int say(struct talk *talk, size_t count, uint64_t timeout_ns);
cl_int hear(struct talk *talk, size_t count, uint64_t timeout_ns);

ferry_channel_stats channel_stats(const struct talk *talk);

#endif
