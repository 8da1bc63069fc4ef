/* Coherent buffers: one array, usable from the host and from any number of links.
 *
 * The library keeps a copy wherever the array is used, and knows which bytes of each are current.
 * Every use is bracketed: acquire a range or a box, work on it, release it. A byte has many readers
 * or one writer. An acquire that conflicts with an open hold does not wait, but fails with
 * CL_INVALID_OPERATION and names the holder.
 */
#ifndef CLFERRY_BUFFER_H
#define CLFERRY_BUFFER_H

#include <clferry/link.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ferry_buffer ferry_buffer;

typedef enum ferry_access {
    FERRY_ACCESS_READ = 1,
    FERRY_ACCESS_WRITE = 2,    /* read and write */
    FERRY_ACCESS_OVERWRITE = 3 /* write every byte of the range; the old ones are not fetched */
} ferry_access;

/* As a size: from the offset to the end of the buffer. */
#define FERRY_TO_END SIZE_MAX

/* Give every device memory of its own, even one that could work in the host's. */
#define FERRY_BUFFER_NO_ZERO_COPY UINT64_C(0x1)

typedef struct ferry_buffer_params {
    size_t struct_size;
    uint64_t flags;   /* FERRY_BUFFER_* */
    const char *name; /* for error messages; copied */
    /* The size of the widest type that kernels access, a power of two. A device works in adopted
     * memory only if that is aligned so. The default is the device's own widest type. */
    size_t kernel_alignment_bytes;
} ferry_buffer_params;

/* An array of up to three dimensions. x comes first and varies fastest, and the dimensions end at
 * the first zero in `extent`. Padding between rows or slices is no part of the array, and never
 * moves. This struct will not change. */
typedef struct ferry_shape {
    size_t element_bytes;
    size_t extent[3];   /* in elements */
    size_t row_pitch;   /* zero: no padding */
    size_t slice_pitch; /* zero: no padding; else whole rows */
} ferry_shape;

/* Part of an array, in elements; of one that has only a size, in bytes. Leave the dimensions that
 * the array lacks zero. This struct will not change. */
typedef struct ferry_box {
    size_t origin[3];
    size_t extent[3];
    /* A margin on both sides, which is held for reading as far as the array goes. With
     * FERRY_ACCESS_OVERWRITE it is not held, and only shapes a tile. */
    size_t halo[3];
} ferry_box;

/* An open use of a range, a box or a tile. This struct will not change. */
typedef struct ferry_hold {
    void *host; /* of a host hold: the first byte of the range or box */
    cl_mem mem; /* of a link's hold: a tile, or the whole array with each byte at its own offset */
    ferry_buffer *buffer;
    uint64_t id;
} ferry_hold;

/* Bytes count from when their move is scheduled. Memory that is shared moves none. */
typedef struct ferry_buffer_stats {
    size_t struct_size;
    uint64_t host_to_device_bytes;
    uint64_t device_to_host_bytes;
    uint64_t device_to_device_bytes;
    uint64_t device_copies; /* that exist now, tiles too, but not one in the host's memory */
    uint64_t evictions;
    uint64_t failures;     /* moves and writes that failed and were undone */
    uint64_t device_bytes; /* that those copies take */
    /* Why a device that can work in the host's memory was last given a copy instead, or "". */
    char why_copied[256];
} ferry_buffer_stats;

/* An array of zeros. It takes memory only where it is used. `params` may be NULL. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_create(size_t size,
                                                      const ferry_buffer_params *params,
                                                      ferry_buffer **out);

/* The caller's memory becomes the host's copy, with its present contents. Until the buffer is
 * destroyed, touch it only under a host hold, and lay no CL_MEM_USE_HOST_PTR buffer over it. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_adopt(void *memory, size_t size,
                                                     const ferry_buffer_params *params,
                                                     ferry_buffer **out);

/* The same two for an array with a shape. A range of its bytes stands for the least box around
 * them. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_create_shaped(const ferry_shape *shape,
                                                             const ferry_buffer_params *params,
                                                             ferry_buffer **out);
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_adopt_shaped(void *memory, const ferry_shape *shape,
                                                            const ferry_buffer_params *params,
                                                            ferry_buffer **out);

/* With its pitches filled in. An array that has only a size is one row of bytes. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_get_shape(const ferry_buffer *buffer,
                                                         ferry_shape *shape);

/* Waits for the buffer's commands, and brings adopted memory up to date. On failure, as with an
 * open hold, the buffer remains. NULL does nothing. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_destroy(ferry_buffer *buffer);

/* Blocks until the range is ready on the host. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_acquire_host(ferry_buffer *buffer,
                                                            ferry_access access, size_t offset,
                                                            size_t size, ferry_hold *hold);

/* Commands that are put on the link's queue from now until the release find the range ready in
 * hold->mem, which is not to be mapped or released, and may differ at the next acquire. `ready`
 * may be NULL; otherwise it receives an event, which the caller releases, for that moment.
 *
 * Bytes that need the host's help are moved inside the call, which then waits for the commands that
 * make them. With FERRY_LINK_ALLOW_GATING it blocks only to evict other copies. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_acquire(ferry_buffer *buffer, ferry_link *link,
                                                       ferry_access access, size_t offset,
                                                       size_t size, ferry_hold *hold,
                                                       cl_event *ready);

/* ferry_buffer_acquire for a box, or with a NULL link ferry_buffer_acquire_host. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_acquire_box(ferry_buffer *buffer, ferry_link *link,
                                                           ferry_access access,
                                                           const ferry_box *box, ferry_hold *hold,
                                                           cl_event *ready);

/* The same, but the device needs memory only for the box and its halo. hold->mem has just those,
 * with no padding: each side is extent + 2 * halo elements. Where the halo lies outside the array
 * it has zeros. The halo is never to be written. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_acquire_tile(ferry_buffer *buffer, ferry_link *link,
                                                            ferry_access access,
                                                            const ferry_box *box, ferry_hold *hold,
                                                            cl_event *ready);

/* Ends a hold. Blocks only to finish a ferry_link_destroy that waits for it. `done` is the event
 * that ends the use; the caller keeps its reference. NULL stands for all that is on the link's
 * queue, and is what a host hold takes. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_release(const ferry_hold *hold, cl_event done);

/* Ends a hold that was not used after all. The range keeps its contents, even after
 * FERRY_ACCESS_OVERWRITE. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_cancel(const ferry_hold *hold);

/* Starts moving the range to the link's device, or to the host if `link` is NULL, without holding
 * up the link's queue. Conflicts as acquiring it for reading does. Blocks only to evict, beside an
 * open hold that uses the same memory object, or on a device that runs commands on its callers. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_prefetch(ferry_buffer *buffer, ferry_link *link,
                                                        size_t offset, size_t size);

/* The same for a box, and for a tile, which needs a link. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_prefetch_box(ferry_buffer *buffer, ferry_link *link,
                                                            const ferry_box *box);
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_prefetch_tile(ferry_buffer *buffer, ferry_link *link,
                                                             const ferry_box *box);

/* Forgets the devices' copies of the range, so that nothing is written back. Whatever the host's
 * copy has becomes its contents. Waits for commands that use the host's copy. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_invalidate(ferry_buffer *buffer, size_t offset,
                                                          size_t size);

/* Set stats->struct_size first. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_get_stats(ferry_buffer *buffer,
                                                         ferry_buffer_stats *stats);

/* The bytes moved from one place to another. NULL is the host; links of one context and device
 * are one place. */
FERRY_API FERRY_MUST_CHECK cl_int ferry_buffer_bytes_moved(ferry_buffer *buffer,
                                                           const ferry_link *from,
                                                           const ferry_link *to, uint64_t *bytes);

#ifdef __cplusplus
}
#endif

#endif
