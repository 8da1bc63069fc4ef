/* The kernels around the caller's handler, whose source comes first. program.c defines the sizes,
 * and the positions of words that channel.h describes. Messages move as vectors of 16 bytes. */

typedef char ferry_message_must_have_message_bytes[sizeof(ferry_message) == FERRY_MESSAGE_BYTES ? 1 : -1];
typedef char ferry_reply_must_have_reply_bytes[sizeof(ferry_reply) == FERRY_REPLY_BYTES ? 1 : -1];

#define FERRY_IN_VECTORS ((FERRY_MESSAGE_BYTES + 15) / 16)
#define FERRY_OUT_VECTORS ((FERRY_REPLY_BYTES + 15) / 16)

typedef union {
    ferry_message message;
    uint4 vectors[FERRY_IN_VECTORS];
} ferry_input;

typedef union {
    ferry_reply reply;
    uint4 vectors[FERRY_OUT_VECTORS];
} ferry_output;

/* The self-test must not call the handler, which may have effects. */
static void ferry_answer(const ferry_input *in, ferry_output *out, ulong number, global void *data,
                         uint testing)
{
    for (uint k = 0; k < FERRY_OUT_VECTORS; k++)
        out->vectors[k] = testing ? ~in->vectors[k % FERRY_IN_VECTORS] : (uint4)(0);
    if (!testing)
        ferry_handle(&in->message, &out->reply, number, data);
}

#if !defined(FERRY_SVM_ATOMICS) && !defined(FERRY_NVIDIA_HOST)

kernel void ferry_batch(global const uint4 *messages, global uint4 *replies, ulong number,
                        global void *data, uint testing, uint count)
{
    size_t id = get_global_id(0);
    if (id >= count)
        return;
    ferry_input in;
    ferry_output out;
    for (uint k = 0; k < FERRY_IN_VECTORS; k++)
        in.vectors[k] = messages[id * FERRY_IN_VECTORS + k];
    ferry_answer(&in, &out, number + id, data, testing);
    for (uint k = 0; k < FERRY_OUT_VECTORS; k++)
        replies[id * FERRY_OUT_VECTORS + k] = out.vectors[k];
}

#if FERRY_MESSAGE_BYTES <= FERRY_ARGUMENT_BYTES
typedef struct {
    uint words[4 * FERRY_IN_VECTORS];
} ferry_argument;

/* A lone message travels as an argument, which saves a command. */
kernel void ferry_single(ferry_argument message, global uint4 *replies, ulong number,
                         global void *data, uint testing)
{
    ferry_input in;
    ferry_output out;
    /* rusticl 22.3 misreads an argument at an index that is not a constant. */
#pragma unroll
    for (uint k = 0; k < FERRY_IN_VECTORS; k++)
        in.vectors[k] = (uint4)(message.words[4 * k], message.words[4 * k + 1],
                                message.words[4 * k + 2], message.words[4 * k + 3]);
    ferry_answer(&in, &out, number, data, testing);
    for (uint k = 0; k < FERRY_OUT_VECTORS; k++)
        replies[k] = out.vectors[k];
}
#endif

#else

/* All that differs between the two back ends with a running kernel. Each load pairs with a release
 * store of the host's, and each store with an acquire load. */
#ifdef FERRY_SVM_ATOMICS
#define FERRY_SHARED global
#define FERRY_LOAD(word)                                                                           \
    atomic_load_explicit((global atomic_uint *)(word), memory_order_acquire,                       \
                         memory_scope_all_svm_devices)
#define FERRY_STORE(word, value)                                                                   \
    atomic_store_explicit((global atomic_uint *)(word), (value), memory_order_release,             \
                          memory_scope_all_svm_devices)
#define FERRY_FENCE
#else
#define FERRY_SHARED volatile global
#define FERRY_LOAD(word) (*(word))
#define FERRY_STORE(word, value) (*(word) = (value))
#ifndef FERRY_FENCE
#define FERRY_FENCE __asm__ volatile("membar.sys;" ::: "memory")
#endif
#endif

#define FERRY_SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define FERRY_TILE_VECTORS                                                                         \
    (FERRY_GROUP * (FERRY_IN_VECTORS > FERRY_OUT_VECTORS ? FERRY_IN_VECTORS : FERRY_OUT_VECTORS))

/* Messages pass through local memory, so that neighbouring work-items access neighbouring bytes of
 * the host's. */
typedef union {
    uint4 vectors[FERRY_TILE_VECTORS];
    ushort halves[8 * FERRY_TILE_VECTORS];
} ferry_tile;

/* All loads are issued before the first is needed, so a tile costs one trip over the link. */
static void ferry_fetch(local ferry_tile *tile, FERRY_SHARED const uint4 *messages, uint count)
{
    uint id = get_local_id(0), items = get_local_size(0);
    uint4 loaded[FERRY_IN_VECTORS];
    for (uint k = 0; k < FERRY_IN_VECTORS; k++)
        loaded[k] = k * items + id < count * FERRY_IN_VECTORS ? messages[k * items + id] : (uint4)(0);
    for (uint k = 0; k < FERRY_IN_VECTORS; k++)
        tile->vectors[k * items + id] = loaded[k];
}

static void ferry_answer_tile(local const ferry_tile *messages, local ferry_tile *replies,
                              ulong number, global void *data, uint testing)
{
    uint id = get_local_id(0);
    ferry_input in;
    ferry_output out;
    for (uint k = 0; k < FERRY_IN_VECTORS; k++)
        in.vectors[k] = messages->vectors[id * FERRY_IN_VECTORS + k];
    ferry_answer(&in, &out, number + id, data, testing);
    for (uint k = 0; k < FERRY_OUT_VECTORS; k++)
        replies->vectors[id * FERRY_OUT_VECTORS + k] = out.vectors[k];
}

/* One work-group, since OpenCL does not promise that two run at once. Every branch around a barrier
 * depends only on the arguments and on `seen`, so all work-items take it alike.
 *
 * `known` is the ring's head as of the previous poll. A letter is older than every message that is
 * in the ring with it, and only a poll made after the head was read is sure to see the letter. */
kernel void ferry_serve(FERRY_SHARED uint *shared, uint launch, ulong number, global void *data,
                        uint testing, uint done, uint known, uint tag, uint idle_polls,
                        uint capacity)
{
    local uint seen[FERRY_LETTER + FERRY_LETTER_WORDS];
    local ferry_tile in_tile, out_tile;
    FERRY_SHARED uint4 *messages = (FERRY_SHARED uint4 *)(shared + FERRY_CONTROL_WORDS);
    FERRY_SHARED uint4 *replies = messages + (size_t)capacity * FERRY_IN_VECTORS;
    uint id = get_local_id(0), items = get_local_size(0);

    for (uint idle = 0, stop = 0; idle < idle_polls && !stop; idle++) {
        for (uint w = id; w < FERRY_LETTER + FERRY_LETTER_WORDS; w += items)
            seen[w] = FERRY_LOAD(shared + w);
        FERRY_SYNC();
        uint head = seen[FERRY_HEAD];
        stop = seen[FERRY_STOP];
        uint strays = FERRY_LETTER_WORDS == 0;
        for (uint w = 0; w != FERRY_LETTER_WORDS; w++)
            strays |= (seen[FERRY_LETTER + w] >> 16) ^ (tag & 0xffff);
        bool letter = strays == 0;
        for (uint w = id; letter && w + 1 <= FERRY_LETTER_WORDS; w += items)
            in_tile.halves[w] = (ushort)seen[FERRY_LETTER + w];
        if (id == 0 && head != known)
            FERRY_FENCE;
        FERRY_SYNC();

        /* A quarter of the ring at a time, so that the host can work on the rest. */
        uint left = letter ? 1 : min(known - done, (capacity + 3) / 4);
        while (left > 0) {
            uint slot = done & (capacity - 1);
            uint count = min(min(left, items), capacity - slot);
            if (!letter)
                ferry_fetch(&in_tile, messages + (size_t)slot * FERRY_IN_VECTORS, count);
            FERRY_SYNC();
            if (id < count)
                ferry_answer_tile(&in_tile, &out_tile, number, data, testing);
            FERRY_SYNC();
            for (uint w = id; letter && w + 1 <= FERRY_ANSWER_WORDS; w += items)
                FERRY_STORE(shared + FERRY_ANSWER + w, tag << 16 | out_tile.halves[w]);
            for (uint v = id; !letter && v < count * FERRY_OUT_VECTORS; v += items)
                replies[(size_t)slot * FERRY_OUT_VECTORS + v] = out_tile.vectors[v];
            FERRY_SYNC();
            number += count;
            left -= count;
            tag += letter ? 1 : 0;
            done += letter ? 0 : count;
            idle = 0;
            if (id == 0 && !letter && left == 0) {
                FERRY_FENCE;
                FERRY_STORE(shared + FERRY_DONE, done);
            }
        }
        known = head;
    }
    if (id == 0) {
        FERRY_FENCE;
        FERRY_STORE(shared + FERRY_ENDED, launch);
    }
}

#endif
